import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tugofwar as tow
from reference import game
from reference.gallery import SHAPES, path, random_connected, weighted

GAMES = 20_000


def assert_near(result, expected):
    assert np.all(np.abs(result.mean - expected) <= 5 * result.stderr + 5e-4)


@pytest.mark.parametrize("p", [2, 2.5, 6, np.inf])
@pytest.mark.parametrize("shape", SHAPES)
def test_optimal_play_pays_the_solution(shape, p):
    graph = SHAPES[shape]()
    nodes, values = [1, 7, graph.n_nodes - 1], [-1.0, 0.5, 2.0]
    result = tow.play(graph, nodes, values, p=p, starts=range(15), games=4000)
    assert not result.unfinished.any()
    assert_near(result, tow.solve(graph, nodes, values, p=p).values[:15])


@pytest.mark.parametrize("values", [[1, 1], [0, 1]])
def test_games_end_where_the_solution_is_flat(values):
    graph = weighted(nx.lollipop_graph(12, 12))
    result = tow.play(graph, [22, 23], values, p=np.inf, starts=range(12), games=200)
    assert_array_equal(result.mean, values[0])


@pytest.mark.parametrize("p", [2, 3, np.inf])
@pytest.mark.parametrize("seed", range(3))
def test_given_moves_against_the_exact_chain(seed, p):
    graph, nodes, values = random_connected(20, seed), [0, 1, 2], np.array([0.0, 3.0, 1.0])
    W = graph.to_scipy().toarray()
    moves = W.argmax(axis=1)
    result = tow.play(
        graph,
        nodes,
        values,
        p=p,
        starts=range(20),
        games=GAMES,
        maximizer=moves,
        minimizer="random",
    )
    chances, steps = game.absorption(game.chain(W, p, [moves, None]), nodes)
    assert_near(result, chances @ values)
    assert_allclose(result.endings.toarray()[:, nodes], chances, atol=2.5 / np.sqrt(GAMES))
    assert_allclose(result.mean_steps, steps, rtol=0.05, atol=1e-9)
    spread = np.sqrt(np.maximum(chances @ values**2 - (chances @ values) ** 2, 0))
    assert_allclose(result.stderr, spread / np.sqrt(GAMES), rtol=0.1, atol=1e-9)


def test_a_fair_walk_on_a_path():
    result = tow.play(path(11), [0, 10], [0, 1], p=np.inf, starts=[3], games=GAMES)
    assert_near(result, 0.3)
    assert_allclose(result.mean_steps, 3 * 7, rtol=0.03)


def test_nearest_label_takes_its_best_label_or_a_shortest_path():
    graph = tow.Graph.from_edges([0, 1, 2, 2], [1, 2, 3, 4])
    both = {"maximizer": "nearest_label", "minimizer": "nearest_label"}
    result = tow.play(graph, [3, 4], [0, 1], p=np.inf, starts=[0], **both)
    assert_array_equal(result.steps, 3)
    assert_near(result, 0.5)


@pytest.mark.parametrize("p", [2, 3, np.inf])
@pytest.mark.parametrize("seed", [0, 2, 4])  # graphs with (A1), and with games of several steps
def test_lemmas_4_2_and_4_3_and_the_tail(seed, p):
    random, graph = np.random.default_rng(seed), tow.sbm_graph([30, 30], 0.6, 0.1, seed=seed)[0]
    nodes, truth = np.arange(0, 60, 3), random.random(60)
    report = tow.theory.consistency(graph, nodes, truth, p=p)
    assert report.has_labeled_neighbors
    u, free = report.solution.values, np.arange(1, 60, 3)
    rules = {"p": p, "starts": free, "games": GAMES, "minimizer": "nearest_label"}
    whole = tow.play(graph, nodes, truth[nodes], **rules)
    assert np.all(whole.mean >= u[free] - 5 * whole.stderr)
    for k in range(1, 6):
        assert np.max(np.mean(whole.steps > k, axis=1)) <= (1 - report.exit_chance) ** k + 0.015
    # Cut off after one step, a game pays u(X_1).
    with pytest.warns(UserWarning, match="cut off"):
        step = tow.play(graph, nodes, truth[nodes], max_steps=1, **rules)
    assert np.all(step.mean >= u[free] - 5 * step.stderr)
    assert_array_equal(step.unfinished, np.sum(whole.steps > 1, axis=1))


def test_endless_games_are_counted():
    circle = np.array([0, 2, 1, 0])
    rules = {"maximizer": circle, "minimizer": circle, "games": 7, "max_steps": 50}
    with pytest.warns(UserWarning, match="7 of 14 games were cut off"):
        result = tow.play(path(4), [0, 3], [0, 3], p=np.inf, starts=[1, 3], **rules)
    assert (result.unfinished.tolist(), result.mean_steps.tolist()) == ([7, 0], [50, 0])
    assert result.endings.sum(axis=1).tolist() == [0, 1]
    assert_allclose(result.mean, [1, 3], atol=1e-3)


def test_recorded_paths_are_the_games_that_were_counted():
    graph = random_connected(40, seed=0)
    result = tow.play(graph, [0, 1], [0, 1], starts=[5, 0, 9], games=10, record=3)
    assert [len(paths) for paths in result.paths] == [3, 3, 3]
    for row, paths in enumerate(result.paths):
        for column, nodes in enumerate(paths):
            assert (nodes[0], nodes[-1]) == (result.starts[row], result.ends[row, column])
            assert nodes.size == result.steps[row, column] + 1
            assert graph.to_scipy().toarray()[nodes[:-1], nodes[1:]].all()


def test_the_seed_alone_decides():
    graph = random_connected(100, seed=0)
    first, again, other = (
        tow.play(graph, [0, 1], [0, 1], starts=[5, 6], seed=seed, n_jobs=n_jobs).steps
        for seed, n_jobs in [(1, 1), (1, 5), (2, 1)]
    )
    assert_array_equal(first, again)
    assert abs(np.corrcoef(first[0], other[0])[0, 1]) < 0.05


def test_no_start_and_one_game():
    assert tow.play(path(3), [0], [1], starts=[]).mean.size == 0
    assert np.isnan(tow.play(path(3), [0], [1], starts=[2], games=1).stderr).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"p": 1.5, "maximizer": "random", "minimizer": "random"}, "p is 1.5"),
        ({"starts": [9]}, r"starts\[0\]"),
        ({"starts": [1, 4]}, r"starts\[1\] is node 4, which has no path"),
        ({"values": [[0], [1]]}, "one number"),
        ({"values": [0, np.nan]}, r"values\[1\]"),
        ({"nodes": [0, 0]}, "node 0 twice"),
        ({"games": 0}, "games"),
        ({"max_steps": 2**40}, "max_steps"),
        ({"minimizer": "best"}, "minimizer"),
        ({"minimizer": [0, 3, 0, 0, 0]}, r"minimizer\[1\] is 3"),
        ({"maximizer": [0, 0]}, "maximizer has 2 moves"),
        ({"maximizer": [0.5] * 5}, "maximizer must be"),
    ],
)
def test_bad_arguments(change, message):
    graph = tow.Graph.from_edges([0, 1, 3], [1, 2, 4])
    with pytest.raises(ValueError, match=message):
        tow.play(graph, **{"nodes": [0, 2], "values": [0, 1], "starts": [1], **change})


def test_too_many_games_are_refused():
    with pytest.raises(MemoryError, match="fewer games"):
        tow.play(path(3), [0], [1], starts=[1], games=10**15)
