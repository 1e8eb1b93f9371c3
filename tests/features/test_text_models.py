"""The two ways to run a text model, against sentence-transformers itself."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sentence_transformers import SentenceTransformer

import tugofwar as tow
from tugofwar.embeddings.sentences import TextModel
from tugofwar.features import pretrained
from tugofwar.features.part import EncodingReport, Resources
from tugofwar.features.texts import catalog, engine
from tugofwar.features.texts.catalog import E5_SMALL, MINILM_L12
from tugofwar.features.texts.pieces import Pooler
from tugofwar.features.texts.reader import Reader

TEXTS = ["Where is my card?", "Ünïcödé, 密码 and 🙂", "a", "the parcel never came " * 12]


def vectors(reader, texts):
    return reader.vectors(texts, Resources(cache=False), EncodingReport())


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture(scope="module")
def reference():
    return SentenceTransformer(E5_SMALL.name, device="cpu")


@pytest.fixture(scope="module")
def saved(reference, tmp_path_factory):
    reference.save(str(path := tmp_path_factory.mktemp("model")), create_model_card=False)
    return path


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "model")


@pytest.mark.parametrize("known", catalog.MODELS, ids=lambda known: known.name)
def test_the_engine_computes_the_model(known):
    model = SentenceTransformer(known.name, device="cpu", revision=known.revision)
    expected = model.encode(TEXTS, prompt=known.prefix, normalize_embeddings=True)
    reader = Reader.of_known(known, known.name, None)
    assert (vectors(reader, TEXTS) * expected).sum(axis=1).min() > 0.98
    assert_allclose(vectors(replace(reader, precision="float32"), TEXTS), expected, atol=1e-5)
    assert model.max_seq_length == known.max_tokens
    assert catalog.find(str(engine._download(reader.model))) == known


def test_a_vector_depends_neither_on_its_batch_nor_on_the_threads(tickets):
    texts = [*tickets.body, "the parcel never came " * 70]
    encoder = tow.Encoder(cache=False).fit(texts)
    together = encoder.transform(texts)
    encoder.set_params(n_jobs=1)
    for row in 0, 17, 90:
        assert_array_equal(encoder.transform([texts[row]])[0], together[row])


def test_a_stored_model_of_format_1_reads_the_start_of_a_long_text():
    text = " ".join(map(str, range(300)))
    reader = replace(Reader.of_known(MINILM_L12, MINILM_L12.name, None), precision="float32")
    expected = SentenceTransformer(MINILM_L12.name, device="cpu").encode([text])
    assert_allclose(vectors(replace(reader, max_pieces=1), [text]), expected, atol=1e-5)


def test_the_pieces_of_a_text_fit_the_model_and_leave_nothing_out():
    network = engine.load(
        Reader.of_known(E5_SMALL, E5_SMALL.name, None).model, "int8", 128, Resources()
    )
    random = np.random.default_rng(0)
    words = ["a", "unbelievably", "密码", "x7#q9", "\n", "z" * 90]
    texts = [" ".join(random.choice(words, size)) for size in (1, 40, 90, 150)]
    texts += ["密码" * 300, "word " * 300 + "!?" * 400]
    split, is_cut = Pooler(network, "query: ", 128, 2048).split(texts)
    assert ["".join(pieces) for pieces in split] == texts
    assert not is_cut.any()
    assert max(network.lengths(pieces, "query: ").max() for pieces in split) <= 128


def test_a_prefix_takes_the_place_of_the_model_s():
    plain = tow.Encoder(prefix="").fit_transform(["query: hello", "passage: hello"])
    assert_array_equal(tow.Encoder().fit_transform(["hello"]), plain[:1])
    assert_array_equal(tow.Encoder(prefix="passage: ").fit_transform(["hello"]), plain[1:])
    with pytest.raises(ValueError, match=r"prefix takes 202 of the 128 tokens.*Shorten"):
        tow.Encoder(prefix="word " * 200).fit_transform(["hello"])
    with pytest.raises(ValueError, match="prefix is only for texts that go through a model"):
        tow.Encoder("tfidf", prefix="query: ").fit(["hello"])


def test_larger_e5_models_get_their_prefix_too():
    names = "intfloat/multilingual-e5-large", "intfloat/e5-base-v2", "intfloat/e5-mistral-7b"
    assert [catalog.trained_prefix(name) for name in names] == ["query: ", "query: ", None]


def test_a_gpu_gets_the_same_pieces_and_prefix_through_torch(monkeypatch):
    texts = [*TEXTS, " ".join(map(str, range(300)))]
    reader = replace(Reader.of_known(E5_SMALL, E5_SMALL.name, None), precision="float32")
    expected = vectors(reader, texts)
    monkeypatch.setattr(engine, "runs_on", lambda device: False)
    monkeypatch.setattr(engine, "load", None)
    assert_allclose(vectors(reader, texts), expected, atol=1e-5)


def test_no_default_imports_torch(saved):
    code = f"""import sys, tugofwar as tow
for name in None, "tfidf", {str(saved)!r}:
    tow.Encoder(name, cache=False).fit_transform(["a"])
print("torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"False"]


def test_with_no_network_and_no_model_one_message_gives_the_choices(tmp_path, tickets):
    tickets.to_csv(rows := tmp_path / "rows.csv")
    places = {"HF_HUB_CACHE": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-m", "tugofwar", "label", rows, "--text-column=body", "--label-column=y"],
        env=os.environ | places | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode
    assert "Traceback" not in done.stderr
    for words in "is not on this machine", "Check the network", "a folder", "--encoder tfidf":
        assert done.stderr.count(words) == 1


def test_a_damaged_conversion_is_made_anew(embeddings_folder):
    engine._load.cache_clear()
    expected = tow.Encoder().fit_transform(["a"])
    (weights,) = embeddings_folder.parent.glob("models/*/model.bin")
    whole = weights.read_bytes()
    weights.write_bytes(whole[:1000])
    engine._load.cache_clear()
    assert_array_equal(tow.Encoder().fit_transform(["A"]), expected)
    assert weights.read_bytes() == whole


def test_a_changed_folder_is_another_model(folder):
    old = tow.Encoder(folder).fit(["a text"])
    before = old.transform(["a text"])
    assert_array_equal(before, tow.Encoder().fit_transform(["a text"]))
    edit(folder / "config.json", num_hidden_layers=1)
    assert np.abs(tow.Encoder(folder).fit_transform(["a text"]) - before).max() > 0.01
    engine._load.cache_clear()
    with pytest.raises(ValueError, match="its files have changed"):
        old.transform(["another text"])


def test_a_linked_subfolder_is_part_of_the_model(folder, tmp_path):
    (folder / "1_Pooling").symlink_to((folder / "1_Pooling").rename(tmp_path / "pooling"))
    edit(tmp_path / "pooling/config.json", pooling_mode="max")
    before = tow.Encoder(folder).fit_transform(["a text"])
    edit(tmp_path / "pooling/config.json", pooling_mode="cls")
    assert np.abs(tow.Encoder(folder).fit_transform(["a text"]) - before).max() > 0.01


def test_a_default_prompt_is_used_and_counted(folder, reference):
    prompt = {"prompts": {"long": "well " * 300}, "default_prompt_name": "long"}
    edit(folder / "config_sentence_transformers.json", **prompt)
    texts = ["word " * 200 + ending for ending in ("", "now " * 20 + "cat", "now " * 20 + "dog")]
    features = tow.Encoder(folder).fit_transform(texts)
    assert_allclose(features[0], reference.encode("well " * 300 + texts[0]), atol=1e-5)
    assert np.abs(features[1] - features[2]).max() > 1e-3


def test_a_first_download_loads_the_model_once(monkeypatch):
    loads, load, revision = [], TextModel.__init__, pretrained.local_revision
    monkeypatch.setattr(TextModel, "__init__", lambda *given: loads.append(load(*given)))
    monkeypatch.setattr(
        pretrained, "local_revision", lambda *given: revision(*given) if loads else None
    )
    monkeypatch.setattr(catalog, "MODELS", ())
    tow.Encoder(MINILM_L12.name).fit_transform(["a"])
    assert len(loads) == 1


@pytest.mark.parametrize("where", ["modules.json", "config.json"])
def test_a_model_s_own_code_is_never_run(folder, tmp_path, where):
    path, mark = folder, tmp_path / "ran"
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
