import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tugofwar as tow
from reference import game
from reference.chance import FALSE_ALARM, SEED, seeds
from reference.gallery import SHAPES, path
from tugofwar import theory

EVERY_P = pytest.mark.parametrize("p", [2, 2.5, 5, np.inf])


def strip(seed):
    """An ε-graph that satisfies (A1) with δ > 1/12, whatever the seed.

    Each cell of a 200 by 6 grid holds one random point, and the labels include a checkerboard.
    Any 3 by 3 cells lie within ε of each other, which gives every node labelled neighbours.
    """
    random, cells = np.random.default_rng(seed), np.argwhere(np.ones((200, 6)))
    X = (cells + random.random((1200, 2))) * [0.04, 0.05]
    labeled = (cells.sum(axis=1) % 2 == 0) | (random.random(1200) < 0.2)
    return X, tow.epsilon_graph(X, 0.2, kernel="uniform"), np.flatnonzero(labeled)


@EVERY_P
@pytest.mark.parametrize("seed", seeds(4))
def test_every_bound_holds_for_smooth_and_rough_functions(seed, p):
    X, graph, nodes = strip(seed)
    for truth in np.sin(X[:, 0]), np.random.default_rng(seed).normal(size=1200):
        report = theory.consistency(graph, nodes, truth, p=p)
        errors = np.abs(report.solution.values - truth)
        assert report.has_labeled_neighbors
        assert 0 < report.error == errors.max() <= report.error_bound < np.inf
        assert report.edge_difference <= report.edge_bound
        assert np.all(errors <= report.local_bounds)
        assert report.local_bounds.max() <= 1.001 * report.sharp_bound
        assert report.guaranteed is None
    smooth = theory.consistency(graph, nodes, np.sin(X[:, 0]), p=p)
    assert smooth.error <= theory.geometric_bound(
        0.2, lipschitz=1, largest=1, delta=smooth.delta, p=p
    )


@EVERY_P
@pytest.mark.parametrize("seed", seeds(4))
def test_guaranteed_nodes_are_classified_correctly(seed, p):
    X, graph, nodes = strip(seed)
    report = theory.consistency(graph, nodes, np.where(X[:, 0] > 4, 1, -1), p=p)
    assert 300 < report.guaranteed.sum() < 1200
    assert not report.misclassified[report.guaranteed].any()


def test_the_figures_of_a_path():
    nodes = [node for node in range(20) if node % 4 in (1, 2)]
    report = theory.consistency(path(20), nodes, np.arange(20), p=3)
    assert (report.delta, report.exit_chance, report.gradient_norm) == (0.5, 0.5, 1)
    k = 6  # 2 log 19, rounded up
    assert (report.error_bound, report.edge_bound, report.sharp_bound) == (k + 2, 2 * k + 5, 2)
    classes = theory.consistency(path(20), nodes, np.arange(20) >= 10, p=3)
    assert classes.safe_distance == 2
    assert np.flatnonzero(~classes.guaranteed).tolist() == [8, 9, 10, 11]
    assert "guarantees the class of 16 nodes; 20 of 20" in str(classes)


def test_a_gradient_above_the_largest_value_gives_no_negative_bound():
    report = theory.consistency(path(4, [1, 1e-3, 1]), [1, 2], [1, -1, 1, -1], p=2)
    assert (report.error, report.error_bound) == (2, 4)


@EVERY_P
@pytest.mark.parametrize("shape", SHAPES)
def test_without_labelled_neighbours_the_local_bound_remains(shape, p):
    graph = SHAPES[shape]()
    truth = np.random.default_rng(SEED).random(graph.n_nodes)
    report = theory.consistency(graph, [3], truth, p=p)
    assert (report.error_bound, report.delta) == (np.inf, 0)
    assert "(A1) fails" in str(report)
    assert np.all(np.abs(report.solution.values - truth) <= report.local_bounds)
    assert np.isfinite(report.local_bounds).all()


@EVERY_P
def test_game_lengths_against_value_iteration(p):
    uneven = path(9, np.arange(1, 9)), np.arange(9) - 1
    for graph, homeward in [(SHAPES["complete"](), np.zeros(37, int)), uneven]:
        report = theory.consistency(graph, [0], np.arange(graph.n_nodes) % 2, p=p)
        expected = game.stalled_length(graph.to_scipy().toarray(), [0], homeward, p)
        assert_allclose(report.local_bounds, expected, rtol=1e-3)


def test_unreachable_nodes_are_promised_nothing():
    graph = tow.Graph.from_edges([0, 2], [1, 3], ids=range(5))
    report = theory.consistency(graph, [0], [1, 1, 0, 0, 0])
    assert report.local_bounds.tolist() == [0, 0, np.inf, np.inf, np.inf]
    assert not report.guaranteed.any()
    assert "3 nodes are unreachable" in str(report)


def test_the_block_formulas():
    promise = theory.block_guarantee([40_000, 20_000], 0.5, 0.002, rate=0.1, sigmas=(1.0, 0.3))
    assert_allclose(promise.threshold, 2 * 1.3 / 0.49 * 40_000 / 19_999)
    failure = 4e4 * (np.exp(-15) + 3 * np.exp(-22.5)) + 2e4 * (np.exp(-30) + 3 * np.exp(-11.25))
    assert_allclose(promise.probability, 1 - failure)
    assert_allclose(
        promise.crossing_bounds, [80 / (80 + 0.35 * 39_999), 160 / (160 + 0.35 * 19_999)]
    )
    best = theory.block_guarantee([40_000, 20_000], 0.5, 0.002, rate=0.1)
    assert best.holds
    assert best.probability > promise.probability


@pytest.mark.parametrize("seed", seeds(3))
def test_a_guaranteed_block_model_is_classified_exactly(seed):
    """The theorem itself bounds the chance of a false alarm."""
    promise = theory.block_guarantee([1700, 1400], 0.9, 0.01, rate=0.5)
    assert promise.holds
    assert promise.probability > 1 - FALSE_ALARM
    graph, blocks = tow.sbm_graph([1700, 1400], 0.9, 0.01, seed=seed)
    nodes = np.flatnonzero(np.random.default_rng(seed).random(blocks.size) < 0.5)
    crossing, labeled = theory.block_shares(graph, nodes, blocks)
    assert np.all(crossing <= np.array(promise.crossing_bounds)[blocks])
    assert labeled.min() >= promise.labeled_bound
    for p in (2, 5):
        assert_array_equal(tow.solve(graph, nodes, blocks[nodes], p=p).values > 0.5, blocks)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.consistency(path(3), [0], [1]), "all 3 nodes"),
        (lambda: theory.consistency(path(3), [0], [1, np.nan, 0]), r"truth\[1\]"),
        (lambda: theory.consistency(path(3), [0], [1, 0, 0], p=1), "p is 1"),
        (lambda: theory.block_guarantee([5, 5, 5], 0.5, 0.1, rate=0.1), "two blocks"),
        (lambda: theory.block_guarantee([5, 5], 0.5, 0.1, rate=2), "rate"),
        (lambda: theory.block_guarantee([5, 5], 0.5, 0.1, rate=1, sigmas=(0, 1)), "sigmas"),
        (lambda: theory.geometric_bound(0.1, lipschitz=1, largest=1, delta=0), "delta"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
