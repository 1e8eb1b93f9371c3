"""With the default model, which is downloaded once."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sentence_transformers import SentenceTransformer
from sklearn.pipeline import make_pipeline

import tugofwar as tow
from tugofwar.embeddings import sentences
from tugofwar.features import pretrained
from tugofwar.features.texts.sentences import DEFAULT


@pytest.fixture(scope="module")
def reference():
    return SentenceTransformer(DEFAULT, device="cpu")


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    reference.save(str(path := tmp_path_factory.mktemp("model")), create_model_card=False)
    return path


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach the model, in small groups."""
    tow.Encoder(cache=False).fit(["loads it"])
    seen, encode = [], sentences.TextModel._encode
    monkeypatch.setattr(sentences, "YIELDED_TOKENS", 1)
    monkeypatch.setattr(
        sentences.TextModel,
        "_encode",
        lambda model, texts: seen.extend(texts) or encode(model, texts),
    )
    return seen


def test_the_vectors_are_the_model_s(reference, tickets):
    texts = tickets.body.tolist()
    expected = reference.encode(texts)
    for X in texts, tickets.body, np.array(texts), tickets[["body"]], iter(texts):
        assert_allclose(tow.Encoder().fit(texts).transform(X), expected, atol=1e-5)


@pytest.mark.parametrize("name", [None, "tfidf"])
def test_a_pipeline_labels_texts(tickets, name):
    model = make_pipeline(tow.Encoder(name), tow.AutoClassifier()).fit(tickets.body, tickets.y)
    assert np.mean(model[-1].transduction_ == tickets.topic) > 0.9
    assert model.predict(["the parcel is late again"]).tolist() == ["delivery"]


def test_cut_and_empty_texts_are_counted_also_from_the_cache(reference):
    texts = ["word " * 126, "word " * 127, "word " * 10**5, "", " \n", None, np.nan, "half \ud83d"]
    for _ in range(2):
        with pytest.warns(UserWarning, match="2 cut to the model's 128 tokens, 4 empty"):
            features = tow.Encoder().fit_transform(texts)
        assert features.any(axis=1).tolist() == [True] * 3 + [False] * 4 + [True]
        assert_allclose(features[:3], reference.encode(texts[:1] * 3), atol=1e-5)


def test_many_texts_get_their_own_words_beside_the_default_model(reference, tickets, monkeypatch):
    monkeypatch.setattr("tugofwar.features.texts.sentences.MIN_TEXTS", 90)
    texts = [f"{'. ' * 130}{text}" for text in tickets.body]  # alike to the model
    with pytest.warns(UserWarning, match="90 cut"):
        features = tow.Encoder().fit_transform(texts)
    assert_allclose(features[0, :384] * np.hypot(1, 0.55), reference.encode(texts[0]), atol=1e-5)
    assert (
        np.mean(
            tow.AutoClassifier().fit(features[:, 384:], tickets.y).transduction_ == tickets.topic
        )
        > 0.9
    )
    assert tow.Encoder(DEFAULT).fit_transform(tickets.body).shape == (90, 384)


def test_several_columns_are_joined(reference):
    table = pd.DataFrame({"a": ["one", None], "n": [1, 2], "b": ["two", "three"]})
    encoder = tow.Encoder(text_column=["a", "b"])
    assert_allclose(
        encoder.fit_transform(table), reference.encode(["one\ntwo", "three"]), atol=1e-5
    )
    assert encoder.columns_["n"].startswith("left out")


@pytest.mark.parametrize("names", [None, ["table", "tfidf"]])
def test_texts_and_fields_both_count(tickets, names):
    table = tickets[["body"]].assign(plan=["free", "paid"] * 45)
    features = tow.Encoder(names).fit_transform(table)
    rows = np.flatnonzero(np.arange(90) % 30 < 16)
    for truth in tickets.topic, table.plan:
        model = tow.AutoClassifier().fit(features, dict(truth[rows]))
        assert np.mean(model.transduction_ == truth) > 0.9


def test_only_what_is_new_is_encoded(encoded):
    first = tow.Encoder().fit_transform(["a", "b", "a"])
    assert sorted(encoded) == ["a", "b"]
    grown = tow.Encoder().fit_transform(["c", "b", "a"])
    assert encoded[2:] == ["c"]
    assert_array_equal(grown[1:], first[1:])


def test_an_interrupted_run_keeps_what_it_had_done(encoded, monkeypatch):
    texts, encode = [f"{'long ' * 100}{'a' * k}" for k in range(1, 51)], sentences.TextModel._encode

    def interrupted(model, some):
        if encoded:
            raise KeyboardInterrupt
        return encode(model, some)

    with monkeypatch.context() as patch:
        patch.setattr(sentences.TextModel, "_encode", interrupted)
        with pytest.raises(KeyboardInterrupt):
            tow.Encoder().fit_transform(texts)
    assert 0 < len(encoded) < 50
    tow.Encoder().fit_transform(texts)
    assert sorted(encoded) == sorted(texts)


def test_a_cached_run_and_tfidf_import_no_torch(tmp_path):
    tow.Encoder(cache=tmp_path).fit_transform(["a"])
    code = f"""import sys, tugofwar as tow
tow.Encoder(cache={str(tmp_path)!r}).fit_transform(["a"]), tow.Encoder("tfidf").fit_transform(["a"])
print("torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"False"]


def test_a_damaged_cache_costs_only_time(embeddings_folder):
    expected = tow.Encoder().fit_transform(["a"])
    next(embeddings_folder.iterdir()).write_bytes(b"not a database" * 100)
    with pytest.warns(UserWarning, match="cannot be used.*Delete it"):
        assert_allclose(tow.Encoder().fit_transform(["a"]), expected, atol=1e-6)


def test_no_cache_writes_nothing(embeddings_folder):
    tow.Encoder(cache=False).fit_transform(["a"])
    assert not embeddings_folder.exists()


def test_a_changed_folder_is_another_model(folder, tmp_path):
    path = shutil.copytree(folder, tmp_path / "model")
    old = tow.Encoder(path).fit(["a text"])
    before = old.transform(["a text"])
    assert_allclose(before, tow.Encoder().fit_transform(["a text"]), atol=1e-5)
    config = json.loads((path / "config.json").read_text())
    (path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 1}))
    assert np.abs(tow.Encoder(path).fit_transform(["a text"]) - before).max() > 0.01
    pretrained._load.cache_clear()
    with pytest.raises(ValueError, match="its files have changed"):
        old.transform(["another text"])


@pytest.mark.parametrize("where", ["modules.json", "config.json"])
def test_a_model_s_own_code_is_never_run(folder, tmp_path, where):
    path, mark = shutil.copytree(folder, tmp_path / "model"), tmp_path / "ran"
    (path / "own.py").write_text(f"open({str(mark)!r}, 'w').close()\nclass Own: pass")
    config = json.loads((path / where).read_text())
    if where == "modules.json":
        config[0]["type"] = "own.Own"
    else:
        config |= {
            "model_type": "own",
            "auto_map": {"AutoConfig": "own.Own", "AutoModel": "own.Own"},
        }
    (path / where).write_text(json.dumps(config))
    with pytest.raises(ValueError, match="code of its own, which is never run"):
        tow.Encoder(path).fit(["a"])
    assert not mark.exists()


def test_tfidf_needs_no_spaces_between_words():
    features = tow.Encoder("tfidf").fit_transform(
        ["我的包裹迟到了", "包裹还没有到", "忘记密码", "重置密码"]
    )
    likeness = (features @ features.T).toarray() - np.eye(4)
    assert likeness.argmax(axis=1).tolist() == [1, 0, 3, 2]
