import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment

import tugofwar as tow
from reference.gallery import blobs, path, random_connected

UNEVEN = tow.Graph.from_edges([0, 1, 2, 3, 4, 5], [3, 3, 3, 4, 5, 6])
GIVEN = ["A", "A", "A", None, None, None, "B"]


@pytest.mark.parametrize(
    "prior", [[4, 3], [4 / 7, 3 / 7], {"B": 3, "A": 4}, pd.Series({"B": 3, "A": 4})]
)
def test_class_sizes_move_the_border(prior):
    assert "".join(tow.LaplaceClassifier().fit(UNEVEN, GIVEN).transduction_) == "AAAAABB"
    model = tow.LaplaceClassifier(class_prior=prior).fit(UNEVEN, GIVEN)
    assert "".join(model.transduction_) == "AAAABBB"
    assert_allclose(model.scores_[3:6, 1], [0.1, 0.4, 0.7], atol=1e-4)
    assert model.certified_.all()


@pytest.mark.parametrize("prior", [[1], [1, 0], [1, np.nan], {"A": 1, "C": 1}, "even", [[1, 2]]])
def test_bad_priors(prior):
    with pytest.raises(ValueError, match="class_prior"):
        tow.LaplaceClassifier(class_prior=prior).fit(UNEVEN, GIVEN)


@pytest.mark.parametrize("seed", range(10))
def test_the_sizes_are_met_with_the_largest_total_score(seed):
    sizes, y = np.random.default_rng(seed).multinomial(56, [0.25] * 4), np.r_[range(4), [-1] * 56]
    model = tow.PoissonClassifier(class_prior=sizes + 1).fit(random_connected(60, seed), y)
    seats = np.repeat(range(4), sizes)
    best = seats[linear_sum_assignment(model.scores_[4:, seats], maximize=True)[1]]
    clear = model.status_[4:] != "tied"
    assert clear.sum() > 50
    assert_array_equal(model.transduction_[4:][clear], best[clear])


def test_given_labels_outrank_impossible_sizes():
    model = tow.LaplaceClassifier(class_prior=[1, 99]).fit(path(5), [0, 0, -1, -1, 1])
    assert model.transduction_.tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize("rule", [{"balance": True}, {"class_prior": [2, 1, 1]}])
@pytest.mark.parametrize("seed", range(4))
def test_certificates_hold_under_each_rule(rule, seed):
    X, _, y = blobs(200, seed=seed)
    exact = tow.PLaplaceClassifier(tol=1e-10, **rule).fit(X, y).transduction_
    rough = tow.PLaplaceClassifier(tol=0.02, **rule).fit(X, y)
    assert 30 < rough.certified_.sum() < 200
    assert_array_equal(rough.transduction_[rough.certified_], exact[rough.certified_])


@pytest.mark.parametrize(
    "model",
    [
        tow.PLaplaceClassifier(balance=True),
        tow.LaplaceClassifier(balance=True),
        tow.LaplaceClassifier(reweighting="poisson", balance=True),
        tow.PoissonClassifier(balance=True),
        tow.EikonalClassifier(balance=True),
        tow.AutoClassifier(),
    ],
    ids=repr,
)
def test_thirty_labels_against_one(model):
    def accuracy(model, seed):
        graph, blocks = tow.sbm_graph([200] * 3, within=0.1, between=0.005, seed=seed)
        y = np.where(np.isin(np.arange(600), [*range(30), 200, 400]), blocks, -1)
        return model.fit(graph, y).score(graph, blocks)

    assert max(accuracy(tow.LaplaceClassifier(), seed) for seed in range(4)) < 0.4
    assert np.mean([accuracy(model, seed) for seed in range(4)]) > 0.8
