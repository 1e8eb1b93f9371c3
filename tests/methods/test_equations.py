"""Every learner against its dense twin."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning

import tugofwar as tow
from reference import learners as twins
from reference.gallery import blobs, path, random_connected

PAIRS = [
    (tow.LaplaceClassifier(), twins.laplace),
    (tow.LaplaceClassifier(order=2), partial(twins.laplace, order=2)),
    (tow.LaplaceClassifier(order=3), partial(twins.laplace, order=3)),
    (tow.LaplaceClassifier(reweighting="wnll"), twins.wnll),
    (tow.LaplaceClassifier(reweighting="poisson"), twins.pwll),
    (tow.PoissonClassifier(), twins.poisson),
    (tow.CenteredKernelClassifier(), twins.centered_kernel),
    (tow.EikonalClassifier(), partial(twins.eikonal, p=1)),
    (tow.EikonalClassifier(p=2), partial(twins.eikonal, p=2)),
    (tow.EikonalClassifier(p=1.5), partial(twins.eikonal, p=1.5)),
    (tow.VariationalPLaplaceClassifier(), partial(twins.variational, p=3)),
    (tow.VariationalPLaplaceClassifier(p=4.5), partial(twins.variational, p=4.5)),
]
each_pair = pytest.mark.parametrize(("model", "twin"), PAIRS, ids=[repr(pair[0]) for pair in PAIRS])


def labelled(n, classes):
    """Uneven counts: class 0 has two labels more than the others."""
    y = np.full(n, -1)
    y[: classes + 2] = [0, 0, *range(classes)]
    return y, np.arange(classes + 2), np.eye(classes)[y[: classes + 2]]


@each_pair
@pytest.mark.parametrize("classes", [2, 3, 18])
def test_scores_solve_the_equation(model, twin, classes):
    graph, (y, nodes, Y) = random_connected(40, seed=classes), labelled(40, classes)
    expected = twin(graph.to_scipy().toarray(), nodes, Y)
    assert_allclose(model.fit(graph, y).scores_, expected, atol=1e-3)
    assert model.converged_


@each_pair
def test_each_component_is_its_own_problem(model, twin):
    W, (y, nodes, Y) = random_connected(30, seed=0).to_scipy().toarray(), labelled(30, 3)
    both = np.zeros((65, 65))
    both[:30, :30], both[30:, 30:] = W, 3 * random_connected(35, seed=1).to_scipy().toarray()
    model.fit(tow.Graph(both), np.r_[y, labelled(35, 2)[0]])
    assert_allclose(model.scores_[:30], twin(W, nodes, Y), atol=1e-3)
    assert set(model.transduction_[30:]) == {0, 1}


def test_properly_weighted():
    X, _, y = blobs()
    model, nodes = tow.LaplaceClassifier(reweighting="properly", radius=0.5), np.flatnonzero(y >= 0)
    W = model.fit(X, y).graph_.to_scipy().toarray()
    assert_allclose(model.scores_, twins.properly(W, nodes, np.eye(3)[y[nodes]], X, 0.5), atol=2e-4)
    with pytest.raises(ValueError, match="features"):
        model.fit(model.graph_, y)


@pytest.mark.parametrize("order", [2, 4, 8])
def test_high_orders_on_two_moons(order):
    X, truth = make_moons(300, noise=0.15, random_state=0)
    y, nodes = np.full(300, -1), np.array([truth.argmin(), truth.argmax()])
    y[nodes] = 0, 1
    model = tow.LaplaceClassifier(order=order).fit(X, y)
    expected = twins.two_label_power(model.graph_.to_scipy().toarray(), nodes, order)
    assert_allclose(model.scores_[:, 1], expected, atol=1e-4)


def test_a_round_of_poisson_mbo():
    graph, (y, nodes, Y) = random_connected(60, seed=0), labelled(60, 3)
    model = tow.PoissonMBOClassifier(class_prior="uniform", n_rounds=1).fit(graph, y)
    assert_allclose(model.scores_, twins.mbo_round(graph.to_scipy().toarray(), nodes, Y), atol=1e-2)


@pytest.mark.parametrize("kind", [tow.PoissonMBOClassifier, tow.VolumeMBOClassifier])
def test_mbo_finds_the_planted_cut(kind):
    graph, blocks = tow.sbm_graph([200, 120, 80], within=0.15, between=0.01)
    y = np.where(np.isin(np.arange(400), [0, 200, 320]), blocks, -1)
    assert_array_equal(kind(class_prior=[200, 120, 80]).fit(graph, y).transduction_, blocks)
    with pytest.raises(ValueError, match="needs class_prior"):
        kind().fit(graph, y)


def test_volume_mbo_follows_its_seed():
    X, _, y = blobs(600)
    first, again, other = (
        tow.VolumeMBOClassifier(class_prior="uniform", temperature=0.2, random_state=seed).fit(X, y)
        for seed in (1, 1, 2)
    )
    assert_array_equal(first.scores_, again.scores_)
    assert not np.array_equal(first.scores_, other.scores_)


@pytest.mark.parametrize(
    "model",
    [
        tow.LaplaceClassifier(max_iter=1),
        tow.LaplaceClassifier(order=2, max_iter=1),
        tow.LaplaceClassifier(reweighting="poisson", max_iter=1),
        tow.PoissonClassifier(max_iter=1),
        tow.CenteredKernelClassifier(max_iter=1),
        tow.VariationalPLaplaceClassifier(max_iter=1),
    ],
    ids=repr,
)
def test_stopping_early_is_reported(model):
    X, _, y = blobs(3000)
    with pytest.warns(ConvergenceWarning, match="Raise max_iter"):
        model.fit(X, y)
    assert not model.converged_


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (tow.LaplaceClassifier(reweighting="wnl"), "reweighting"),
        (tow.LaplaceClassifier(order=9), "order"),
        (tow.LaplaceClassifier(order=1.5), "order"),
        (tow.PoissonClassifier(tol=0), "tol"),
        (tow.EikonalClassifier(p=0.5), "p is"),
        (tow.EikonalClassifier(p=np.nan), "p is"),
        (tow.VariationalPLaplaceClassifier(p=np.inf), "p is"),
        (tow.VolumeMBOClassifier(class_prior="uniform", slack=2), "slack"),
    ],
)
def test_bad_arguments_are_named(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(path(3), [0, -1, 1])
