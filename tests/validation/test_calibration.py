"""Folds and calibrators, against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from tugofwar.validation import accuracy
from tugofwar.validation.calibration import MarginCalibrator, interval_factor
from tugofwar.validation.folds import importance_weights


def test_hidden_labels_stand_for_all_rows():
    assert_allclose(importance_weights(np.array([0, 0, 0, 1]), np.array([0.75, 0.25])), 1)
    uneven = importance_weights(np.array([0, 0, 1, 1]), np.array([0.9, 0.1]))
    assert_allclose(uneven / uneven.sum(), [0.45, 0.45, 0.05, 0.05])
    assert uneven.sum() == pytest.approx(2 / 0.82)  # Kish's effective size


def test_the_range_is_a_binomial_one_if_the_confidence_is_certain():
    expected = 0.8 + np.array([-1, 0, 1]) * accuracy.WIDTH * np.sqrt(0.8 * 0.2 / 400)
    assert_allclose(
        accuracy.accuracy_range(np.full(400, 0.8), 0.0, accuracy.UnseenShare()), expected
    )


def test_the_range_covers_the_share_of_classes_without_a_label():
    found = accuracy.accuracy_range(np.full(10**6, 0.4), 0.0, accuracy.UnseenShare(0.25, 0.5, 0.6))
    assert_allclose(found, [0.8 * 0.4, 0.4, 0.8 * 0.75], atol=1e-3)


def test_classes_with_one_label_tell_the_share_of_those_with_none():
    random, errors, holds = np.random.default_rng(0), [], []
    for _ in range(300):
        shares = random.dirichlet(np.full(77, 3.0))
        counts = random.multinomial(60, shares)
        low, estimate, high = accuracy.unseen_share(counts[counts > 0], 0.0)
        errors.append(estimate - (true := shares[counts == 0].sum()))
        holds.append(low <= true <= high)
    assert abs(np.mean(errors)) < 0.02
    assert np.mean(holds) > 0.85
    assert accuracy.unseen_share(np.ones(77, int), 0.0) == (0, 0, 0)


def test_always_guessing_the_largest_class_is_near_chance():
    codes = np.repeat([0, 1], [90, 10])
    assert accuracy.is_near_chance(codes, codes == 0, 2)
    assert not accuracy.is_near_chance(codes, np.arange(100) % 5 > 0, 2)


@pytest.mark.parametrize(("n_hidden", "line"), [(0, [0.5, 1.0]), (50_000, [-1.0, 2.0])])
def test_the_line_starts_at_its_prior_and_follows_the_hidden_labels(n_hidden, line):
    random = np.random.default_rng(0)
    margins, probes = random.uniform(0, 3, n_hidden), np.array([0.5, 1.0, 2.0])
    right = random.random(n_hidden) < expit(-1 + 2 * margins)
    calibrator = MarginCalibrator(
        right, margins, np.ones(n_hidden), np.array([0.5, 1.0]), np.ones(2)
    )
    assert_allclose(
        calibrator.chance_right(probes, 10), expit(line[0] + line[1] * probes), atol=0.01
    )


def test_intervals_hold_nine_errors_in_ten():
    random = np.random.default_rng(0)
    for n_hidden in 5, 19, 200:
        errors = random.normal(size=(4000, n_hidden + 1))
        held = [abs(row[0]) <= interval_factor(row[1:]) for row in errors]
        assert np.mean(held) == pytest.approx(0.9 if n_hidden > 5 else 0.914, abs=0.02)
