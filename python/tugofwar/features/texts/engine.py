"""Runs the models of the catalog on the CPU with CTranslate2, which needs no torch.

CTranslate2 rounds to int8 with a separate scale for each token, and a batch here holds texts of
exactly the same length. So a text's vector never depends on the others, which the cache relies on.
Each thread works on a small batch of its own, which is faster than sharing one large batch.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import platformdirs
from tokenizers import Tokenizer

from ..._base.arguments import Integers, Singles
from ..._base.atomic import replacing
from ..._base.runtime import Runtime
from ..part import Resources
from ..pretrained import Pretrained, refusal

FILES = ("config.json", "tokenizer.json", "model.safetensors")
BATCH_TOKENS = 320  # Timed on Banking77: 256 to 512 are within a few percent of each other.
YIELDED_BATCHES = 64  # A judgement: vectors go to the caller, who caches them, after so many.


def runs_on(device: str) -> bool:
    """Whether this engine serves the device. A GPU goes through torch, if torch can use it."""
    if device != "auto":
        return str(device) == "cpu"
    if not (ctranslate2.get_cuda_device_count() and find_spec("sentence_transformers")):
        return True
    import torch

    return not torch.cuda.is_available()


def load(model: Pretrained, precision: str, max_tokens: int, resources: Resources) -> "Engine":
    threads, may_store = resources.runtime.threads, resources.cache is not False
    # A forked process lacks its parent's threads, so it needs an engine of its own.
    return _load(model, precision, max_tokens, threads, may_store, os.getpid())


@lru_cache(maxsize=2)
def _load(
    model: Pretrained, precision: str, max_tokens: int, threads: int, may_store: bool, process: int
) -> "Engine":
    model.check_unchanged()
    source = Path(model.name) if model.is_folder else _download(model)
    stored = platformdirs.user_cache_path("tugofwar") / "models" / f"{model.revision}-{precision}"
    with suppress(OSError, RuntimeError):  # If it is missing or damaged, it is made anew.
        return Engine(source, stored, precision, max_tokens, threads)
    with tempfile.TemporaryDirectory() as converted:
        _convert(model, source, converted, precision)
        if may_store:
            with suppress(OSError):  # Without a place to keep it, each run converts the model.
                _store(Path(converted), stored)
        return Engine(source, Path(converted), precision, max_tokens, threads)


def _download(model: Pretrained) -> Path:
    """The folder of the model's files. Those that are on this machine need no network."""
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(model.name, file, revision=model.revision) for file in FILES]
    except Exception as error:  # The hub and its HTTP client share no class of error.
        reason = f"it is not on this machine, and its download ended in {type(error).__name__}"
        raise refusal("text", model.name, reason) from error
    return Path(paths[0]).parent


def _convert(model: Pretrained, source: Path, target: str, precision: str) -> None:
    program = Path(__file__).with_name("conversion.py")
    command = [sys.executable, "-P", str(program), str(source), target, precision]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise refusal("text", model.name, last_line or "its conversion was killed")


def _store(converted: Path, stored: Path) -> None:
    """Each file appears whole and the weights come last, since other processes may be reading."""
    stored.mkdir(parents=True, exist_ok=True)
    for path in sorted(converted.iterdir(), key=lambda path: path.name == "model.bin"):
        with path.open("rb") as original, replacing(stored / path.name) as file:
            shutil.copyfileobj(original, file)


class Engine:
    def __init__(
        self, source: Path, converted: Path, precision: str, max_tokens: int, threads: int
    ) -> None:
        self._encoder = ctranslate2.Encoder(
            str(converted), compute_type=precision, inter_threads=threads, intra_threads=1
        )
        self._tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.max_tokens = max_tokens

    def _tokens(self, texts: Sequence[str], prefix: str | None) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch_fast([(prefix or "") + text for text in texts])
        return [encoding.ids for encoding in encodings]

    def lengths(self, texts: Sequence[str], prefix: str | None) -> Integers:
        return np.array([len(tokens) for tokens in self._tokens(texts, prefix)], np.intp)

    def batches(
        self, texts: Sequence[str], prefix: str | None, runtime: Runtime
    ) -> Iterator[tuple[Integers, Singles]]:
        # A text that is cut keeps its last token, which marks the end.
        rows = [ids[:-1][: self.max_tokens - 1] + ids[-1:] for ids in self._tokens(texts, prefix)]
        batches = list(_by_length(np.array([len(ids) for ids in rows])))

        def run(places: Integers) -> Any:
            output = self._encoder.forward_batch([rows[place] for place in places])
            means = np.asarray(output.last_hidden_state).mean(axis=1)
            return means / np.linalg.norm(means, axis=1, keepdims=True)

        pool = ThreadPoolExecutor(runtime.threads)
        try:
            results = pool.map(run, batches)
            for start in range(0, len(batches), YIELDED_BATCHES):
                group = batches[start : start + YIELDED_BATCHES]
                yield np.concatenate(group), np.concatenate([next(results) for _ in group])
        finally:
            pool.shutdown(cancel_futures=True)


def _by_length(lengths: Integers) -> Iterator[Integers]:
    """Batches of places whose lengths are equal."""
    for length in np.unique(lengths)[::-1]:
        places = np.flatnonzero(lengths == length)
        n_batches = -(-places.size * length // BATCH_TOKENS)
        yield from np.array_split(places, min(n_batches, places.size))
