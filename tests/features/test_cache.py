"""The cache of embeddings."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tugofwar as tow
from tugofwar.features.cache import Cache, Embedded, digest
from tugofwar.features.part import EncodingReport, Resources
from tugofwar.features.texts import engine


@pytest.fixture
def encoded(monkeypatch):
    """The texts whose vectors the model has delivered, in small groups."""
    seen, batches = [], engine.Engine.batches

    def watched(self, texts, *others):
        for places, vectors in batches(self, texts, *others):
            seen.extend(texts[place] for place in places)
            yield places, vectors

    monkeypatch.setattr(engine, "YIELDED_BATCHES", 1)
    monkeypatch.setattr(engine.Engine, "batches", watched)
    return seen


def test_an_interrupted_run_keeps_what_it_had_done(encoded, monkeypatch):
    texts, batches = ["long " * k + "text" for k in range(1, 21)], engine.Engine.batches

    def interrupted(*given):
        yield next(batches(*given))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(engine.Engine, "batches", interrupted)
        with pytest.raises(KeyboardInterrupt):
            tow.Encoder().fit_transform(texts)
    assert 0 < len(encoded) < 20
    tow.Encoder().fit_transform(texts)
    assert sorted(encoded) == sorted(texts)


def test_what_was_used_longest_ago_is_dropped_first(embeddings_folder, monkeypatch):
    def n_encoded(model):
        def embed(rows):
            yield Embedded(np.arange(rows.size), np.ones((rows.size, 384), "f4"), 0 * rows)

        keys, report = [digest(bytes([k])) for k in range(180)], EncodingReport()
        assert Cache(model, Resources()).fill(keys, 384, embed, report).all()
        assert sum(path.stat().st_size for path in embeddings_folder.iterdir()) <= 10**6
        return report.n_encoded

    monkeypatch.setenv("TUGOFWAR_CACHE_MB", "1")  # room for two and a half such sets
    assert [n_encoded(model) for model in "abacac"] == [180, 180, 0, 180, 0, 0]
    assert n_encoded("b") > 0
    monkeypatch.setenv("TUGOFWAR_CACHE_MB", "1GB")
    with pytest.raises(ValueError, match="TUGOFWAR_CACHE_MB is '1GB', but must be a whole number"):
        n_encoded("a")


def test_only_what_is_new_is_encoded(encoded):
    first = tow.Encoder().fit_transform(["a", "b", "a"])
    assert sorted(encoded) == ["a", "b"]
    grown = tow.Encoder().fit_transform(["c", "b", "a"])
    assert encoded[2:] == ["c"]
    assert_array_equal(grown[1:], first[1:])


def test_a_damaged_cache_costs_only_time(embeddings_folder):
    expected = tow.Encoder().fit_transform(["a"])
    next(embeddings_folder.iterdir()).write_bytes(b"not a database" * 100)
    with pytest.warns(UserWarning, match="cannot be used.*Delete it"):
        assert_allclose(tow.Encoder().fit_transform(["a"]), expected, atol=1e-6)


def test_no_cache_writes_nothing(embeddings_folder):
    tow.Encoder(cache=False).fit_transform(["a"])
    assert not embeddings_folder.exists()
