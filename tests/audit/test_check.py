"""The check against SciPy, and against every possible sample of tiny sets."""

from itertools import combinations, product
from math import comb

import numpy as np
import pytest
from scipy.stats import chisquare, hypergeom

from tugofwar.validation.audit import plan
from tugofwar.validation.audit.check import Sample, chance_of_at_most, most_in_pool, most_wrong
from tugofwar.validation.audit.state import allowed_wrong


@pytest.mark.parametrize("seed", range(20))
def test_the_chance_is_scipys_rounded_up(seed):
    random = np.random.default_rng(seed)
    n_pool = int(random.choice([5, 100, 3000, 10**6]))
    n_wrong, n_draws = random.integers(1, min(n_pool, 5000) + 1, 2).tolist()
    n_found = max(round(n_wrong * n_draws / n_pool) - int(random.integers(3)), 0)
    exact = hypergeom.cdf(n_found, n_pool, n_wrong, n_draws)
    assert exact <= chance_of_at_most(n_found, n_pool, n_wrong, n_draws) <= exact * (1 + 2e-6)


def test_no_error_in_59_draws_proves_95_percent():
    assert most_in_pool(0, 10**6, 59, 0.05) < 50_000 < most_in_pool(0, 10**6, 58, 0.05)


@pytest.mark.parametrize(("size", "limit", "alpha"), [(3, 3, 0.2), (4, 1, 0.25), (3, 0, 0.3)])
def test_exactly_at_most_alpha_of_all_samples_mislead(size, limit, alpha):
    """Wherever the errors lie. A sample misleads if some set of answers gets a false bound."""
    n, rates = 7, []
    subsets = [np.array(flags) for flags in product([False, True], repeat=n)]
    pool = np.ones(n, bool)
    for is_wrong in subsets[::3]:
        n_misleading = 0
        for draws in combinations(range(n), size):
            sample = Sample(pool, np.array(draws), limit, alpha, 0)
            is_drawn = np.isin(np.arange(n), draws)
            some = [~is_drawn, *(~is_drawn & flags for flags in subsets[::9]), *subsets[::9]]
            n_misleading += any(
                most_wrong([sample], is_open, is_wrong & ~is_open) < np.sum(is_wrong & is_open)
                for is_open in some
            )
        rates.append(n_misleading / comb(n, size))
    assert alpha / 2 < max(rates) <= alpha


def test_an_open_draw_counts_as_wrong():
    sample = Sample.draw(np.ones(1000, bool), 100, 100, 0.05, 0, 2)
    is_open, was_wrong = np.ones(1000, bool), np.zeros(1000, bool)
    is_open[sample.draws[3:]] = False
    assert most_wrong([sample], is_open, was_wrong) == most_in_pool(3, 1000, 100, 0.05)


def test_rows_outside_the_pool_count_as_wrong():
    sample = Sample.draw(np.arange(1000) < 900, 100, 100, 0.05, 0, 2)
    is_open = ~np.isin(np.arange(1000), sample.draws)
    assert most_wrong([sample], is_open, np.zeros(1000, bool)) == 100 + most_in_pool(
        0, 900, 100, 0.05
    )


def test_a_sample_that_the_answers_contradict_proves_nothing():
    sample = Sample.draw(np.ones(1000, bool), 100, 100, 0.05, 0, 2)
    is_drawn = np.isin(np.arange(1000), sample.draws)
    was_wrong = ~is_drawn & (np.arange(1000) < 200)
    is_open = ~is_drawn & ~was_wrong
    assert most_wrong([sample], is_open, was_wrong) == is_open.sum()


def test_every_row_of_the_pool_is_drawn_equally_often():
    pool = np.arange(30) % 3 > 0
    draws = [Sample.draw(pool, 5, 5, 0.05, seed, 2).draws for seed in range(2000)]
    counts = np.bincount(np.concatenate(draws), minlength=30)
    assert not counts[~pool].any()
    assert chisquare(counts[pool]).pvalue > 1e-3


def test_the_stages_of_a_measurement_keep_to_their_share_of_alpha():
    assert sum(plan.stage(k, 10**9, 0.05).alpha for k in range(200)) < plan.MEASURING_SHARE * 0.05


def test_the_target_is_taken_as_it_is_written():
    assert [allowed_wrong(share, 1000) for share in (0.9, 0.95, 0.9995, 1.0)] == [100, 50, 0, 0]
