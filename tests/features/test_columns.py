"""Columns as people write them, and the right features for each."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import tugofwar as tow

N = 400
RANDOM = np.random.default_rng(0)
TRUTH = np.arange(N) % 2
Y = np.where(np.arange(N) < 20, TRUTH, -1)
PRICES = RANDOM.normal(900 + 2000 * TRUTH, 200).round(2)
NOISE = RANDOM.normal(size=N)


def features(cells, name="a", **options):
    return tow.Encoder(**options).fit_transform({name: cells})


def title(cells, name="a", **options):
    return (
        tow.Encoder("table", **options)
        .fit({name: cells, "z": np.resize(NOISE, len(cells))})
        .columns_[name]
    )


def accuracy(X, y=Y, truth=TRUTH, model=tow.AutoClassifier):
    return np.mean(model().fit(X, y).transduction_ == truth)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "write",
    [
        "${:.2f}".format,
        "{:,.2f}".format,
        "${:,.2f}".format,
        "{:.2f}%".format,
        "{:.2f} kg".format,
        "USD {:,.2f}".format,
        "{:.6e}".format,
        lambda number: f"{german(number)} €",
        lambda number: f"{number:,.2f}".replace(",", "'"),
        lambda number: german(number).replace(".", "\u202f"),
        lambda number: f"{number / 1000:.5f} kg" if number > 2000 else f"{number:.2f} g",
        lambda number: f"${number / 1000:.5f}k" if number > 2000 else f"${number:.2f}",
    ],
)
def test_numbers_as_people_write_them(write):
    assert_allclose(features(list(map(write, PRICES))), features(PRICES), atol=1e-5)


def test_signs_clocks_and_thousands():
    assert_allclose(features(["($2.00)", "-$1.00", "$-3.00", "$4.00"]), features([-2, -1, -3, 4]))
    assert_allclose(features(["−1.5", "2.5", "+3"]), features([-1.5, 2.5, 3]))
    assert_allclose(features(["9:30", "1:15 PM", "23:00"]), features([9.5, 13.25, 23]), atol=1e-6)
    whole = PRICES.astype(int)
    for mark in ",.":
        written = [f"{number:,}".replace(",", mark) for number in whole]
        assert_allclose(features(written), features(whole))


def test_one_leading_zero_makes_no_code():
    cells = [f"{number:.0f}" for number in PRICES]
    assert title([f"0{cells[0]}", *cells[1:]]) == "as numbers"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "2,345", "3,456"], "may be a fraction or thousands.*decimal-comma"),
        (["1,5", "2.5", "3"], "decimal comma and others a point"),
        ([f"{'$€'[k % 2]}{k}.50" for k in range(30)], "Convert them to one unit"),
        ([f"{k}.5 x {k}.25" for k in range(30)], "cannot be read as numbers"),
        (["31/01/2024", "01/31/2024", "02/02/2024"], "both orders"),
    ],
)
def test_an_open_question_is_refused(cells, message):
    with pytest.raises(ValueError, match=f"'a'.*{message}"):
        features(cells)


def test_a_kind_can_be_declared():
    assert_allclose(
        features(["1,234", "2,5", "3"], kinds={"a": "decimal-comma"}), features([1.234, 2.5, 3])
    )
    assert title(TRUTH * 7, kinds={"a": "categories"}) == "as categories"
    assert title(np.arange(N), kinds={"a": "numbers"}) == "as numbers"
    assert title(PRICES, kinds={"a": "ids"}) == "left out, as ids"
    for kinds, message in [
        ({"a": "colours"}, "the kinds are"),
        ({"b": "ids"}, "lacks"),
        ({"a": "dates"}, "declared"),
    ]:
        with pytest.raises(ValueError, match=message):
            features(["x", "y"], kinds=kinds)


def test_a_number_for_no_data_is_a_gap():
    assert_array_equal(features([1, 2, 8, 9, -9999]), features([1, 2, 8, 9, None]))
    ages = RANDOM.integers(18, 90, N)
    assert title(np.where(TRUTH, ages, 999)) == "as numbers, with gaps written as 999"
    assert title(np.r_[PRICES, 999]) == "as numbers"
    encoder = tow.Encoder().fit({"a": [*ages, None]})
    assert_array_equal(encoder.transform({"a": [-999]}), encoder.transform({"a": [None]}))
    table = np.c_[np.where(np.arange(N) % 10 == 7, -9999, NOISE + 8 * TRUTH), NOISE + 8 * TRUTH]
    assert accuracy(table) > 0.98


def test_one_outlier_does_not_flatten_a_column():
    assert_allclose(features([*PRICES, 1e9])[:-1], features(PRICES), atol=1e-6)


@pytest.mark.parametrize("model", [tow.AutoClassifier, tow.PoissonClassifier])
@pytest.mark.parametrize(
    "container", [np.array, pd.DataFrame, lambda X: pd.DataFrame(X).add_prefix("c")]
)
def test_columns_on_wild_scales(model, container):
    X = np.c_[RANDOM.normal(TRUTH, 0.1), RANDOM.normal(0, 25_000, (N, 2))]
    assert accuracy(container(X), model=model) >= accuracy(scale(X), model=model) - 0.01 > 0.9
    fitted = model().fit(container(X), Y)
    assert np.mean(fitted.predict(container(X * 1.01)) == TRUTH) > 0.9


@pytest.mark.parametrize("kind", ["pixels", "embedding", "components", "far clusters"])
def test_numbers_on_one_scale_stay_as_they_are(kind):
    X = {
        "pixels": lambda: np.unique(load_digits().data[:N], axis=0),
        "embedding": lambda: RANDOM.normal(size=(N, 96)) * np.r_[1e-30, 8, np.ones(94)],
        "components": lambda: RANDOM.normal(size=(N, 40)) * np.geomspace(100, 0.01, 40),
        "far clusters": lambda: np.c_[NOISE + 60 * TRUTH, RANDOM.normal(size=N)],
    }[kind]()
    expected = tow.knn_graph(X).to_scipy()
    for table in X, pd.DataFrame(X).add_prefix("c"):
        assert (tow.PoissonClassifier().fit(table, Y).graph_.to_scipy() != expected).nnz == 0


def test_an_encoder_s_features_are_not_scaled_again():
    table = {"a": np.exp(3 * NOISE), "b": np.where(np.arange(N) == 5, "rare", "usual"), "c": TRUTH}
    X = tow.Encoder().fit_transform(table)
    graphs = [
        tow.PoissonClassifier(standardize=s).fit(X, Y).graph_.to_scipy() for s in (None, False)
    ]
    assert (graphs[0] != graphs[1]).nnz == 0


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("store_id", RANDOM.integers(100, 118, N), "as categories"),
        ("level", pd.Categorical(RANDOM.choice(list("123"), N)), "as categories"),
        ("zip", RANDOM.choice([1103, 94110, 60614], N), "as categories"),
        ("area", RANDOM.choice([10115, 94110, 60614], N), "as categories"),
        ("place", RANDOM.choice(["01103", "04109", "01067"], N), "as categories"),
        ("salary", RANDOM.choice([35000, 52500, 81000], N), "as numbers"),
        ("price", RANDOM.permutation(N) + 100, "as numbers"),
        ("worth", RANDOM.permutation(700_000)[:N] + 200_000, "as numbers"),
        (
            "sku",
            [f"{'AB' if k % 2 else 'XY'}-{k}" for k in range(N)],
            "as text, by its commonest words",
        ),
        ("token", [RANDOM.bytes(8).hex() for _ in range(N)], "left out, as ids or names"),
        ("ordered", RANDOM.choice([20240131, 20230215, 20220704], N), "as dates"),
    ],
)
def test_codes_ids_and_quantities(name, cells, expected):
    assert title(cells, name) == expected


def test_all_of_many_categories_count():
    shop, kinds = np.arange(4000) % 400, RANDOM.integers(0, 2, 400)
    table = pd.DataFrame({"shop": [f"s{k}" for k in shop], "z": RANDOM.normal(size=4000)})
    assert accuracy(table, np.where(np.arange(4000) < 1200, kinds[shop], -1), kinds[shop]) > 0.97
    # Past the widest block, each still has a code of its own.
    codes = features([f"s{k % 1500}" for k in range(4500)])
    assert (codes.shape[1], len(np.unique(codes, axis=0))) == (1024, 1500)


def test_none_is_no_gap_beside_empty_cells():
    codes = features(["none", "", "some", None, "N/A", "NA"], encoder="table")
    assert len(np.unique(codes, axis=0)) == 4
    assert_array_equal(codes[[1, 1]], codes[[3, 4]])


def test_the_whole_column_decides_the_order_of_dates():
    days = pd.date_range("2024-01-01", periods=3000, freq="15min")
    for form in "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%y %H:%M", "%d %b %Y %I:%M %p":
        assert_allclose(features(days.strftime(form)), features(days), atol=1e-5)
    declared = features(["01/02/2024", "02/03/2024", "05/03/2024"], kinds={"a": "dates-day-first"})
    assert_allclose(declared, features(["2024-02-01", "2024-03-02", "2024-03-05"]))


@pytest.mark.parametrize("far", ["9999-12-31", "0001-01-01", "1900-01-01", "2199-12-31"])
def test_a_far_date_is_a_gap(far):
    days = pd.date_range("2020-01-01", periods=50, freq="9D").strftime("%Y-%m-%d").tolist()
    assert_array_equal(features([*days, far]), features([*days, ""]))


def test_an_encoder_tells_a_pipeline_its_columns():
    table = pd.DataFrame({"a": PRICES, "b": TRUTH})
    pipeline = make_pipeline(tow.Encoder(), tow.AutoClassifier()).fit(table, Y)
    assert (pipeline.n_features_in_, pipeline.feature_names_in_.tolist()) == (2, ["a", "b"])
    assert not hasattr(tow.Encoder().fit(table.to_numpy()), "feature_names_in_")
    assert not hasattr(tow.Encoder(), "n_features_in_")


def test_an_estimator_takes_a_mixed_frame():
    table = pd.DataFrame({"price": [f"${price:,.2f}" for price in PRICES], "z": NOISE})
    model = tow.AutoClassifier().fit(table.assign(z=table.z.mask(NOISE > 1)), Y)
    assert model.columns_ == {"price": "as numbers in $", "z": "as numbers, with gaps"}
    assert np.mean(model.predict(table[["z", "price"]]) == TRUTH) > 0.99


@pytest.mark.parametrize("copies", [3, 11, 15, 40])
@pytest.mark.parametrize("form", ["{} Ref {}", "[#{1}] {0}", "{} (case AB-{})"])
def test_texts_with_reference_numbers_are_as_good_as_once_each(tickets, copies, form):
    def labels(texts, y):
        return tow.AutoClassifier().fit(tow.Encoder("tfidf").fit_transform(texts), y).transduction_

    numbers = iter(RANDOM.permutation(900_000) + 100_000)
    texts = [form.format(text, next(numbers)) for _ in range(copies) for text in tickets.body]
    predicted = labels(texts, [*tickets.y, *[None] * (len(texts) - 90)])
    once = np.mean(labels(tickets.body, tickets.y.tolist()) == tickets.topic)
    assert np.mean(predicted == np.tile(tickets.topic, copies)) >= once - 0.02 > 0.8


def test_four_texts_eleven_times_each():
    bodies = ["my parcel is late", "my bill is wrong", "the parcel is lost", "the bill is high"]
    texts = [f"{body}, ref {4 * k + j}" for k in range(11) for j, body in enumerate(bodies)]
    model = tow.AutoClassifier().fit(tow.Encoder("tfidf").fit_transform(texts), {0: "a", 1: "b"})
    assert model.transduction_.tolist() == ["a", "b"] * 22


def test_numbers_that_mean_something_stay_in_their_texts():
    texts = [f"I give it {stars} stars" for stars in range(1, 6)] * 20
    assert len(np.unique(tow.Encoder("tfidf").fit_transform(texts).toarray(), axis=0)) == 5


@pytest.mark.parametrize("copies", [5, 15, 40])
def test_noisy_copies_of_vectors_are_as_good_as_once_each(copies):
    X, truth = (part[:300] for part in load_digits(return_X_y=True))
    y = np.where(np.arange(300) < 20, truth, -1)
    noisy = np.tile(X, (copies, 1)) + RANDOM.normal(0, 0.3, (300 * copies, 64))
    with_copies = accuracy(noisy, np.r_[y, [-1] * (300 * copies - 300)], np.tile(truth, copies))
    assert with_copies >= accuracy(X, y, truth) - 0.02 > 0.85


def test_tight_classes_are_no_copies():
    X, truth = make_blobs(1200, 32, centers=40, random_state=0)
    model = tow.AutoClassifier().fit(X, np.where(np.arange(1200) < 400, truth, -1))
    assert model.cross_validate().accuracy == 1


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_vectors_beside_categories_in_a_frame(library):
    truth = np.arange(60) % 2
    vectors = np.random.default_rng(0).normal(4 * truth[:, None], size=(60, 5)).tolist()
    frame = pytest.importorskip(library).DataFrame(
        {"vector": vectors, "town": ["x", "y", "z"] * 20}
    )
    model = tow.AutoClassifier().fit(frame, {0: 0, 1: 1})
    assert model.columns_["town"] == "as categories"
    assert model.transduction_.tolist() == model.predict(frame).tolist() == truth.tolist()
