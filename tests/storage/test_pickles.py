"""Pickles hold plain data and public names, and come back whole."""

import importlib
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import tugofwar as tow
from reference.gallery import blobs
from tugofwar.storage import pickles

X, TRUTH, Y = blobs(n=60, labels=4)
GRAPH, VALUES = tow.knn_graph(X, 8), np.where(Y < 0, np.nan, X[:, 0])
TABLE = pd.DataFrame({"size": X[:, 0], "town": np.array(["x", "y", "z"])[TRUTH]})


def saved_model(folder):
    tow.AutoClassifier().fit(TABLE, Y).save(folder / "m.tow")
    return tow.load(folder / "m.tow")


def network(folder):
    return (
        pytest.importorskip("tugofwar.igt")
        .IGTClassifier(rank=2, max_epochs=5)
        .fit(X, Y, graph=GRAPH)
    )


OBJECTS = {
    "default": lambda _: tow.AutoClassifier().fit(TABLE, Y),
    "default with links": lambda _: tow.AutoClassifier().fit(TABLE, Y, graph=GRAPH),
    "method": lambda _: tow.PLaplaceClassifier().fit(X, Y),
    "regressor": lambda _: tow.AutoRegressor().fit(X, VALUES),
    "p-Laplace regressor": lambda _: tow.PLaplaceRegressor().fit(X, VALUES),
    "several labels": lambda _: tow.MultiLabelClassifier().fit(X, X > 0),
    "encoder": lambda _: tow.Encoder().fit(TABLE),
    "saved model": saved_model,
    "session": lambda folder: tow.Session.create(folder / "work.tow", X),
    "validation": lambda _: tow.PoissonClassifier().fit(X, Y).cross_validate(),
    "solution": lambda _: tow.solve(GRAPH, [0, 1], [0.0, 1.0]),
    "games": lambda _: tow.play(GRAPH, [0, 1], [0.0, 1.0], starts=[3], games=2),
    "data set": lambda _: tow.datasets.load("digits"),
    "network": network,
}


@pytest.mark.parametrize("name", OBJECTS)
def test_a_pickle_names_only_public_classes(name, tmp_path):
    named = set()

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            named.update([(module, name)] * module.startswith("tugofwar"))
            return super().find_class(module, name)

    Unpickler(io.BytesIO(pickle.dumps(OBJECTS[name](tmp_path)))).load()
    assert named
    for module, class_name in named:
        assert module in ("tugofwar", "tugofwar.igt", "tugofwar.datasets")
        assert class_name in importlib.import_module(module).__all__


def test_results_and_predictions_need_no_refit(monkeypatch):
    model = OBJECTS["default with links"](None)
    copy = pickle.loads(pickle.dumps(model))
    monkeypatch.setattr(tow.AutoClassifier, "_run", None)
    for name in "transduction_", "confidence_", "label_distributions_", "expected_accuracy_":
        assert_array_equal(getattr(copy, name), getattr(model, name))
    assert_array_equal(copy.predict_proba(TABLE), model.predict_proba(TABLE))


def test_advice_comes_from_the_parameters_of_the_fit():
    model = tow.LaplaceClassifier(order=2).fit(X, Y).set_params(order=1, n_neighbors=2)
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.cross_validate().predicted, model.cross_validate().predicted)
    assert_array_equal(copy._result.scores, model.scores_)


def test_a_pickle_from_a_later_release_is_refused(monkeypatch):
    data = pickle.dumps(tow.PoissonClassifier())
    monkeypatch.setattr(pickles, "VERSION", 2)
    with pytest.raises(ValueError, match="Upgrade tugofwar"):
        pickle.loads(data)
