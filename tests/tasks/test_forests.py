"""Trees find thresholds among columns of noise, for the fitted rows and for new ones."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score, f1_score, r2_score

import tugofwar as tow
from tugofwar._base.runtime import Runtime
from tugofwar.tasks.ranking import Ranking

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(2, 1000, 20))
NOISE = RANDOM.normal(scale=0.5, size=1000)
IS_GIVEN = np.arange(1000) < 150


def steps(rows):
    return 3.0 * (rows[:, 0] > 0.3) + 2.0 * (rows[:, 1] > 0) * (rows[:, 2] < 0.5)


def tags(rows):
    return 1.0 * np.c_[rows[:, 0] > 0.5, np.abs(rows[:, 1]) > 1]


def stored(model, folder):
    model.save(folder / "m.tow")
    return tow.load(folder / "m.tow"), pickle.loads(pickle.dumps(model))


def test_a_quantity_with_thresholds(tmp_path):
    truth = steps(X) + NOISE
    model = tow.AutoRegressor().fit(X, np.where(IS_GIVEN, truth, np.nan))
    assert r2_score(truth[~IS_GIVEN], model.transduction_[~IS_GIVEN]) > 0.8
    assert model.cross_validate().r2 > 0.75
    low, high = model.interval_.T
    assert 0.84 < np.mean(((low <= truth) & (truth <= high))[~IS_GIVEN]) < 0.96
    assert r2_score(steps(NEW), model.predict(NEW)) > 0.85
    assert_allclose(model.predict(X), model.transduction_, atol=1e-5)
    saved, unpickled = stored(model, tmp_path)
    assert_allclose(unpickled.predict(NEW), model.predict(NEW))
    table, later = saved.table(NEW), steps(NEW) + NOISE
    assert_allclose(table.label, model.predict(NEW))
    assert 0.84 < np.mean((table.low <= later) & (later <= table.high)) < 0.96


def test_trees_see_the_columns_beside_links():
    links = tow.Graph.from_edges(np.arange(1000), np.arange(1, 1001) % 1000)
    model = tow.AutoRegressor().fit(X, np.where(IS_GIVEN, steps(X), np.nan), graph=links)
    assert r2_score(steps(NEW), model.predict(NEW)) > 0.85


def test_trees_do_not_bend_a_line():
    model = tow.AutoRegressor().fit(X, np.where(IS_GIVEN, X.sum(axis=1), np.nan))
    assert r2_score(2 * NEW.sum(axis=1), model.predict(2 * NEW)) > 0.999


def test_tags_with_thresholds(tmp_path):
    given = np.where(IS_GIVEN[:, None], tags(X), np.nan)
    given[:40, 1] = np.nan
    model = tow.MultiLabelClassifier().fit(X, given)
    right = (model.transduction_ == tags(X))[~IS_GIVEN]
    assert right.mean() > 0.95
    assert model.confidence_[~IS_GIVEN].mean() == pytest.approx(right.mean(), abs=0.03)
    assert f1_score(tags(NEW), model.predict(NEW), average=None).min() > 0.9
    for again in stored(model, tmp_path):
        assert_allclose(again.predict_proba(NEW), model.predict_proba(NEW))


def test_a_rank_with_thresholds():
    is_wanted, later = (np.abs(rows[:, 0]) > 1.3 for rows in (X, NEW))
    reader = tow.AutoClassifier()
    data = reader._graph_options().build(reader._inputs(X))
    result = Ranking(data, np.flatnonzero(is_wanted)[:40])
    rest = ~result.is_given
    assert average_precision_score(is_wanted[rest], result.answers[rest]) > 0.8
    assert average_precision_score(later, result.induction(NEW, Runtime()).values) > 0.8
    assert_allclose(result.induction(X, Runtime()).values, result.answers, atol=1e-6)
