import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import tugofwar as tow

N = 120
RANDOM = np.random.default_rng(0)
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(0, 1500, N), "D")
COLUMNS = {
    "height": (RANDOM.normal(170, 10, N), "as numbers"),
    "income": (RANDOM.normal(500_000, 90_000, N).astype(int), "as numbers"),
    "weight": (RANDOM.permutation(4000)[:N] + 2000, "as numbers"),
    "paid": (RANDOM.random(N) < 0.5, "as numbers"),
    "grid": (RANDOM.normal(size=N), "as numbers"),
    "spelled": ([" 1.5", "NA", "2e1", "?"] * 30, "as numbers, with gaps"),
    "nullable": (pd.array([1, None, 3] * 40, "Int64"), "as numbers, with gaps"),
    "wealth": (np.exp(3 * RANDOM.normal(size=N)), "as numbers on a log scale"),
    "wait": (DAYS - DAYS[0], "as numbers"),
    "colour": (["rosé", "Rose\u0301", "blue"] * 40, "as categories"),
    "job": (["a", None, "b"] * 40, "as categories, with gaps"),
    "postcode": (["01234", "98765"] * 60, "as categories"),
    "level": (pd.Categorical([1, 2, 3] * 40), "as categories"),
    "joined": (DAYS, "as dates"),
    "zoned": (DAYS.tz_localize("Asia/Tokyo"), "as dates"),
    "british": (DAYS.strftime("%d/%m/%Y"), "as dates, day first"),
    "american": (DAYS.strftime("%m/%d/%Y"), "as dates, month first"),
    "german": (DAYS.strftime("%d.%m.%Y"), "as dates, day first"),
    "worded": (DAYS.strftime("%d %b %Y"), "as dates"),
    "customer_id": (RANDOM.integers(0, 9, N), "as categories"),
    "PassengerId": (RANDOM.permutation(10**6)[:N], "left out, as ids"),
    "number": (RANDOM.permutation(N) + 1000, "left out, as ids"),
    "account": (RANDOM.integers(10**7, 10**8, N), "left out, as ids"),
    "mail": ([f"user{k}@example.org" for k in range(N)], "left out, as ids or names"),
    "note": ([f"a remark of many words, {k}" for k in range(N)], "left out, as ids or names"),
    "photo": ([f"{k}.JPG" for k in range(N)], "left out, as paths of images"),
    "same": (["x"] * N, "left out, as empty or constant"),
    "void": ([None] * N, "left out, as empty or constant"),
    "tags": ([["red", "big"], ["red"], ["old"]] * 40, "as text, by its commonest words"),
    "record": ([{"a": 1}] * N, "left out, as records"),
}
TABLE = pd.DataFrame({name: cells for name, (cells, _) in COLUMNS.items()})


def test_each_column_is_taken_by_its_look():
    encoder = tow.Encoder("table").fit(TABLE)
    assert encoder.columns_ == {name: title for name, (_, title) in COLUMNS.items()}
    features = encoder.transform(TABLE)
    assert np.isfinite(features).all()
    assert features.shape == (N, encoder.get_feature_names_out().size)


def test_numbers_are_standardized_and_a_gap_gets_the_mean():
    features = tow.Encoder().fit_transform({"a": [1e300, 3e300, np.nan, np.inf]})
    assert_allclose(features, [[-1, 0], [1, 0], [0, 0.5], [0, 0.5]], atol=1e-6)


def test_units_do_not_matter():
    table = TABLE[["height", "wealth"]]
    features = [tow.Encoder().fit_transform(frame) for frame in (table, table * [1e-6, 1e9])]
    assert_allclose(*features, atol=1e-5)


def test_every_spelling_of_a_date_gives_the_same_features():
    names = ["joined", "british", "american", "german", "worded"]
    encoders = [tow.Encoder().fit(TABLE[[name]]) for name in names]
    expected = encoders[0].transform(TABLE)
    assert expected.shape[1] == 5  # the time, the year and the week
    for name, encoder in zip(names, encoders, strict=True):
        assert_array_equal(encoder.transform(TABLE), expected)
        for other in DAYS, TABLE.british, TABLE.american:
            assert_array_equal(encoder.transform({name: other}), expected)


def test_dates_that_read_both_ways_are_refused():
    with pytest.raises(
        ValueError, match=r"day or the month first.*kinds={'day': 'dates-day-first'}"
    ):
        tow.Encoder().fit({"day": ["01/02/2024", "03/04/2024"]})
    for days in ["2024-01-02", "2024-03-04"], ["2024/01/02", "2024/03/04"]:
        assert tow.Encoder().fit({"day": days}).columns_["day"] == "as dates"


def test_new_rows_go_by_name_and_may_hold_anything():
    encoder = tow.Encoder().fit({"age": [30, 50], "job": ["a", "b"]})
    new = pd.DataFrame({"more": 0, "job": ["B", "new", None], "age": ["50", "old", 1e9]})
    with pytest.warns(
        UserWarning, match="'age' has 1 cells that are not of its kind, such as 'old'"
    ):
        assert encoder.transform(new).tolist() == [[1, 0, 1], [0, 0, 0], [6, 0, 0]]
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\]"):
        encoder.transform(new[["job"]])


def test_a_row_does_not_depend_on_the_others():
    encoder = tow.Encoder("table").fit(TABLE)
    assert_array_equal(encoder.transform(TABLE.iloc[[7, 1]]), encoder.transform(TABLE)[[7, 1]])


def test_other_containers():
    table = TABLE[["height", "colour"]]
    expected = tow.Encoder().fit_transform(table)
    records = table.to_dict("records")
    for X in pl.from_pandas(table), table.to_numpy(), records, table.set_axis([5] * N):
        assert_array_equal(tow.Encoder().fit_transform(X), expected)


def test_it_is_a_transformer():
    y = np.where(np.arange(N) < 9, np.arange(N) % 3 == 2, -1)
    pipeline = make_pipeline(tow.Encoder(), tow.AutoClassifier())
    fitted = pickle.loads(pickle.dumps(clone(pipeline).fit(TABLE[["colour", "job", "grid"]], y)))
    assert_array_equal(fitted.predict(TABLE), np.arange(N) % 3 == 2)
    frame = tow.Encoder().set_output(transform="pandas").fit_transform(TABLE[["colour"]])
    assert frame.columns.tolist() == ["colour_0", "colour_1"]
    with pytest.raises(NotFittedError):
        tow.Encoder().transform(TABLE)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({}, "one text", "Put it in a list"),
        ({}, [], "no rows"),
        ({}, np.zeros((2, 8, 8)), "embeddings.pretrained"),
        ({}, ["", None], "every text"),
        ({}, ["nowhere.png"], "names a file, such as 'nowhere.png'"),
        ({}, TABLE[["height", "height"]], "two columns named 'height'"),
        ({"encoder": "table"}, TABLE[["note", "same"]], "'note' holds ids or names.*text_column"),
        ({"encoder": "tfidf"}, TABLE[["height", "job"]], "nothing to encode"),
        ({"encoder": ["tfidf", "other"]}, ["a"], "one model"),
        ({"encoder": 5}, ["a"], "encoder is 5"),
        ({"encoder": "./nowhere"}, ["a"], "no such folder"),
        ({"text_column": "body"}, TABLE, r"lacks the columns \['body'\]"),
    ],
)
def test_refusals(options, X, message):
    with pytest.raises(ValueError, match=message):
        tow.Encoder(**options).fit(X)
