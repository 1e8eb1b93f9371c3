"""The columns that decided a row, and that an explanation agrees with the label."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import tugofwar as tow
from tugofwar.tasks.explanations import label_weights

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "Plan": RANDOM.choice(["Basic", "Gold Plus"], 400),
        "price": [f"${price:,.2f}" for price in RANDOM.uniform(1000, 2000, 400)],
        "town": RANDOM.choice(["Ayr", "Bath", "Cork"], 400),
        "age": RANDOM.normal(40, 10, 400).round(1),
    }
)
IS_GIVEN = np.arange(400) < 100
LINKS = tow.Graph.from_edges(np.arange(400), np.arange(1, 401) % 400)


def fitted(table, truth, **options):
    return tow.AutoClassifier().fit(table, np.where(IS_GIVEN, truth, -1), **options)


@pytest.mark.parametrize("graph", [None, LINKS])
@pytest.mark.parametrize("name", ["Plan", "price"])
def test_the_deciding_column_comes_first_as_it_was_written(name, graph):
    truth = TABLE.Plan.eq("Basic") if name == "Plan" else TABLE.price > "$1,500"
    model = fitted(TABLE, truth, graph=graph)
    for row in 0, TABLE.price[100:].idxmax(), TABLE.price[100:].idxmin():
        why = model.explain(row, by="column")
        assert why.columns.tolist() == ["column", "value", "weight"]
        assert (why.column[0], why.value[0]) == (name, TABLE[name][row])
        assert why.weight[0] > why.weight[1:].abs().sum()
        labels = model.explain(row)
        assert labels.columns.tolist() == ["row", "id", "label", "weight", "deciding_columns"]
        assert labels.row.is_unique
        assert labels.deciding_columns[0].startswith(f"{name} = {TABLE[name][row]}")


def test_the_cells_outlast_a_change_a_failed_fit_and_a_pickle():
    table = TABLE.copy()
    model = fitted(table, TABLE.Plan == "Basic")
    before = model.explain(200, by="column")
    table.loc[200, "Plan"] = "Other"
    with pytest.raises(ValueError, match="400"):
        model.fit(table, [0, 1])
    for again in model, pickle.loads(pickle.dumps(model)):
        pd.testing.assert_frame_equal(again.explain(200, by="column"), before)


@pytest.mark.parametrize("standardize", [None, True])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, lambda X: X * [1, 1, 1000]])
def test_the_columns_of_an_array_go_by_position(form, standardize):
    truth = np.arange(400) % 2
    X = form(np.random.default_rng(0).normal(truth[:, None] * [0, 5, 0]))
    model = tow.AutoClassifier(standardize=standardize).fit(X, np.where(IS_GIVEN, truth, -1))
    why = model.explain(201, by="column")
    assert (why.column[0], why.value[0]) == (1, pytest.approx(X[201, 1]))


def test_the_weights_agree_with_the_label_of_unsure_rows():
    digits = tow.datasets.load("digits")
    model = tow.AutoClassifier().fit(digits.features[:600], digits.few_labels(10)[:600])
    for row in np.argsort(model.confidence_)[:4]:
        for n in 1, 5, 100:
            labels = model.explain(row, n)
            assert ((labels.weight > 0) == (labels.label == model.transduction_[row])).all()
            assert labels.weight.sum() > 0
            assert model.explain(row, n, by="column").weight.sum() > 0


def test_only_weights_that_contradict_the_label_are_scaled():
    agrees = np.array([True, False, False])
    assert label_weights(np.array([0.7, 0.2, 0.1]), agrees) == pytest.approx([0.7, -0.2, -0.1])
    expected = np.array([1, -0.475, -0.475]) / 1.95
    assert label_weights(np.array([0.2, 0.4, 0.4]), agrees) == pytest.approx(expected)
    assert label_weights(np.array([0.0, 0.5, 0.5]), agrees) == pytest.approx(expected)


@pytest.mark.parametrize("X", [LINKS, np.random.default_rng(0).normal(size=(400, 201))])
@pytest.mark.filterwarnings("ignore:the result is near chance")
def test_links_and_embeddings_have_no_columns(X):
    model = fitted(X, np.arange(400) // 50 % 2)
    assert model.explain(120).columns.tolist() == ["row", "id", "label", "weight"]
    with pytest.raises(ValueError, match="needs a fit on a table"):
        model.explain(120, by="column")


def test_one_class_leaves_nothing_to_decide():
    with pytest.warns(UserWarning, match="only one class"):
        model = fitted(TABLE[["age"]], 0)
    assert model.explain(200, by="column").empty
    assert model.explain(200).deciding_columns.eq("").all()
