"""Texts by the default model, which is downloaded once, and by TF-IDF."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import tugofwar as tow
from tugofwar.features.texts import words
from tugofwar.features.texts.catalog import E5_SMALL


def test_any_container_gives_the_same_vectors(tickets):
    texts = tickets.body.tolist()
    expected = tow.Encoder().fit_transform(texts)
    for X in tickets.body, np.array(texts), tickets[["body"]], iter(texts):
        assert_array_equal(tow.Encoder().fit(texts).transform(X), expected)


def test_cut_and_empty_texts_are_counted_also_from_the_cache():
    texts = [
        "word " * 2000,
        "word " * 2200,
        "word " * 10**5,
        "",
        " \n",
        None,
        np.nan,
        "half \ud83d",
    ]
    for _ in range(2):
        with pytest.warns(UserWarning, match="2 cut to 2,048 tokens, 4 empty"):
            features = tow.Encoder().fit_transform(texts)
        assert features.any(axis=1).tolist() == [True] * 3 + [False] * 4 + [True]


def test_tfidf_counts_the_texts_that_it_cuts():
    with pytest.warns(UserWarning, match="1 cut to 100,000 characters, 0 empty"):
        tow.Encoder("tfidf").fit_transform(["word " * 19_000, "word " * 21_000])


@pytest.mark.parametrize("name", [None, "tfidf"])
@pytest.mark.parametrize("n_words", [500, 6000])
@pytest.mark.filterwarnings("ignore:some texts are not encoded in full")
def test_what_comes_late_in_a_text_counts(name, n_words):
    filler = " ".join(np.random.default_rng(0).choice(["so", "then", "well", "again"], n_words))
    endings = ["my parcel is late", "reset my password"]
    texts = [f"{filler} {f'{ending}. ' * 20}" for ending in endings]
    features = tow.Encoder(name).fit_transform(texts + endings)
    assert (features[:2] @ features[2:].T).argmax(axis=0).tolist() == [0, 1]


def test_many_texts_get_their_own_words_beside_the_default_model(tickets, monkeypatch):
    monkeypatch.setattr("tugofwar.features.texts.topics.MIN_TEXTS", 90)
    features = tow.Encoder().fit_transform(tickets.body)
    alone = tow.Encoder(E5_SMALL.name).fit_transform(tickets.body)
    assert_allclose(features[:, :384] * np.hypot(1, 0.6 * 0.47), alone, atol=1e-6)
    model = tow.AutoClassifier().fit(features[:, 384:], tickets.y)
    assert np.mean(model.transduction_ == tickets.topic) > 0.9


def test_several_columns_are_joined():
    table = pd.DataFrame({"a": ["one", None], "n": [1, 2], "b": ["two", "three"]})
    encoder = tow.Encoder(text_column=["a", "b"])
    joined = tow.Encoder().fit_transform(["one\ntwo", "three"])
    assert_array_equal(encoder.fit_transform(table), joined)
    assert encoder.columns_["n"].startswith("left out")


def test_counting_each_word_once_gives_scikit_learn_s_counts():
    texts = ["Aa  bb\tAa, aa", "", "İstanbul ΟΔΟΣ\x1cnext", "密码 reset密码", "x"]
    for kind in words.STEMS, words.LETTERS:
        counter = words._counter(kind).fit(texts)
        assert_array_equal(
            words._counts(texts, counter.transform).toarray(), counter.transform(texts).toarray()
        )


@pytest.mark.parametrize("name", [None, "tfidf"])
def test_a_pipeline_labels_texts(tickets, name):
    model = make_pipeline(tow.Encoder(name), tow.AutoClassifier()).fit(tickets.body, tickets.y)
    assert np.mean(model[-1].transduction_ == tickets.topic) > 0.9
    assert model.predict(["the parcel is late again"]).tolist() == ["delivery"]


@pytest.mark.parametrize("names", [None, ["table", "tfidf"]])
def test_texts_and_fields_both_count(tickets, names):
    table = tickets[["body"]].assign(plan=["free", "paid"] * 45)
    features = tow.Encoder(names).fit_transform(table)
    rows = np.flatnonzero(np.arange(90) % 30 < 16)
    for truth in tickets.topic, table.plan:
        model = tow.AutoClassifier().fit(features, dict(truth[rows]))
        assert np.mean(model.transduction_ == truth) > 0.9


def test_tfidf_needs_no_spaces_between_words():
    features = tow.Encoder("tfidf").fit_transform(
        ["我的包裹迟到了", "包裹还没有到", "忘记密码", "重置密码"]
    )
    likeness = (features @ features.T).toarray() - np.eye(4)
    assert likeness.argmax(axis=1).tolist() == [1, 0, 3, 2]


def test_stems_end_where_the_script_changes_and_keep_their_vowel_signs():
    stems = words.STEM_PATTERNS[words.STEMS].findall("新しいiphoneを買 हिन्दी unbelievable")
    assert stems == ["新", "し", "い", "iphon", "を", "買", "हिन्द", "unbel"]
