"""A column that gives the labels away is left out, and a column that is merely strong is not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline

import tugofwar as tow
from tugofwar._base.messages import collected_warnings
from tugofwar.features.tables import leaks

N, RANDOM = 600, np.random.default_rng(0)
TRUTH = RANDOM.integers(3, size=N)
NAMES = np.array(["billing", "delivery", "login"], object)[TRUTH]
KNOWN = np.arange(N) % 15 == 0
CODES, Y = np.where(KNOWN, TRUTH, -1), np.where(KNOWN, NAMES, None)
X = pd.DataFrame(RANDOM.normal(2 * TRUTH[:, None], size=(N, 2)).round(3), columns=["a", "b"])
LEFT_OUT, WARNING = "left out, as a giveaway of the labels", "'old' gives the labels away"


def sometimes(share):
    return RANDOM.random(N) < share


def is_leak(column, codes=CODES):
    with collected_warnings():
        return leaks.find(pd.DataFrame({"old": column}), ["old"], [codes]) == ["old"]


LEAKS = {
    "a copy": Y,
    "a copy with mistakes": np.where(KNOWN & sometimes(0.15), "login", Y),
    "a copy of some": np.where(sometimes(0.6), Y, None),
    "a copy on a few other rows": np.where(KNOWN | sometimes(0.03), NAMES, ""),
    "a team for two classes": np.where(KNOWN, np.where(TRUTH == 0, "money", "tech"), "triage"),
    "two defaults": np.where(KNOWN, NAMES, np.where(sometimes(0.5), "new", "open")),
    "a code": CODES,
    "a code whose default is a class": np.where(KNOWN, TRUTH, 0),
    "a score": np.where(KNOWN, TRUTH + RANDOM.random(N) / 2, np.nan),
    "categories": pd.Categorical(Y),
    "integers with gaps": pd.array(np.where(KNOWN, TRUTH, None), "Int64"),
}
HONEST = {
    "the truth on all rows": NAMES,
    "the truth on half of the rows": np.where(sometimes(0.5), NAMES, None),
    "who labelled": np.where(KNOWN, RANDOM.choice(["ann", "bo"], N), None),
    "whether it is labelled": KNOWN,
    "lists": [[k] for k in CODES],
}


@pytest.mark.parametrize("name", LEAKS | HONEST)
def test_which_columns_leak(name):
    assert is_leak((LEAKS | HONEST)[name]) == (name in LEAKS)


@pytest.mark.parametrize("per_class", [1, 2, 10])
def test_a_few_labels_for_each_class(per_class):
    truth = (np.arange(2000) % 100 == 0).astype(int)
    codes = np.where(pd.Series(truth).groupby(truth).cumcount() < per_class, truth, -1)
    assert not is_leak(truth, codes)
    assert not is_leak(np.where(truth, "rare", None), codes)
    assert is_leak(np.where(codes < 0, np.nan, codes), codes)


def test_the_first_rows_of_a_sorted_file():
    truth = (np.arange(N) >= 20).astype(int)
    codes = np.where(np.arange(N) < 40, truth, -1)
    assert not is_leak(np.where(truth, "none", "foul"), codes)
    assert is_leak(codes, codes)


@pytest.mark.parametrize(
    ("kind", "y"),
    [
        (tow.AutoClassifier, Y),
        (tow.PoissonClassifier, Y),
        (tow.AutoRegressor, np.where(KNOWN, TRUTH + RANDOM.random(N), np.nan)),
        (tow.MultiLabelClassifier, np.where(KNOWN[:, None], np.eye(3)[TRUTH], np.nan)),
    ],
)
def test_estimators_fit_as_without_the_column(kind, y):
    with pytest.warns(UserWarning, match=WARNING) as warnings:
        model = kind().fit(X.assign(old=Y), y)
    assert (len(warnings), model.columns_["old"]) == (1, LEFT_OUT)
    assert_array_equal(model.transduction_, kind().fit(X, y).transduction_)
    assert_array_equal(model.predict(X), model.predict(X.assign(old=Y)))


def test_an_encoder_leaves_it_out_unless_it_is_declared():
    with pytest.warns(UserWarning, match=WARNING):
        assert tow.Encoder().fit(X.assign(old=Y), Y).columns_["old"] == LEFT_OUT
    pipeline = make_pipeline(tow.Encoder(kinds={"old": "categories"}), tow.AutoClassifier())
    assert pipeline.fit(X.assign(old=Y), Y)[0].columns_["old"] == "as categories, with gaps"


def test_the_commands(run):
    X.assign(old=Y, y=Y, size=np.where(KNOWN, TRUTH, None)).to_csv("in.csv", index=False)
    line = "label in.csv --label-column y --ignore size"
    result = run(f"{line} --save-model m.tow")
    assert WARNING in result.warnings
    assert "--kind old=categories" in result.warnings
    assert f"'old' {LEFT_OUT}" in result.err
    assert result.labels == run(f"{line} --ignore old").labels
    assert len(run("predict m.tow new.csv", {"new.csv": X.to_csv(index=False)}).table) == N
    assert "'old' as categories" in run(f"{line} --kind old=categories").err
    for other in (
        f"{line} --multi-label",
        "label in.csv --label-column size --ignore y --regress",
        "rank in.csv --label-column y --positive login",
    ):
        assert WARNING in run(other).warnings


def test_shards(run, tmp_path):
    (tmp_path / "in").mkdir()
    for k in range(2):
        X.assign(old=Y, y=Y).iloc[k::2].to_parquet(f"in/{k}.parquet", index=False)
    result = run("label in --label-column y -o out")
    assert WARNING in result.warnings
    assert f"'old' {LEFT_OUT}" in result.err


@pytest.mark.parametrize("from_file", [False, True])
def test_sessions(tmp_path, from_file):
    (frame := X.assign(old=Y, y=Y)).to_csv(path := tmp_path / "in.csv", index=False)
    with pytest.warns(UserWarning, match=WARNING):
        session = tow.Session.create(tmp_path / "s", path if from_file else frame, label_column="y")
    assert session._work.data.intake.recipe.titles["old"] == LEFT_OUT
