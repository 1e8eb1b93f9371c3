"""Runs any text model through sentence-transformers, on any device.

Texts of the same number of tokens share a batch, so that next to no work goes into padding.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from .._base import devices
from .._base.arguments import Integers, Singles
from .._base.runtime import Runtime
from .hub import quietly

# These are judgements.
CPU_TOKENS, GPU_TOKENS = 2**10, 2**15  # The size of a batch.
YIELDED_TOKENS = 2**14  # Vectors go to the caller, who caches them, after about so many tokens.
MAX_TOKENS = 2**13  # The limit on a text's length, for a model that states none.


class TextModel:
    def __init__(
        self, name: str, revision: str | None, device: torch.device, progress: bool
    ) -> None:
        with quietly(progress):
            network = SentenceTransformer(
                name, revision=revision, device=str(device), trust_remote_code=False
            )
            # Half precision is slow on a CPU, and would give other vectors on each device.
            self._network = network.float()
            self.width: int = self._encode(["text"], None).shape[1]
        self.max_tokens = int(min(network.max_seq_length or MAX_TOKENS, MAX_TOKENS))
        self._budget = CPU_TOKENS if device.type == "cpu" else GPU_TOKENS

    def batches(
        self, texts: Sequence[str], prefix: str | None, runtime: Runtime
    ) -> Iterator[tuple[Integers, Singles]]:
        """Places among the texts, and their vectors of length 1."""
        lengths = np.minimum(self.lengths(texts, prefix), self.max_tokens)
        batches = list(_by_length(lengths, self._budget))
        encode = partial(self._encode, prefix=prefix)
        for start in range(0, len(batches), step := max(YIELDED_TOKENS // self._budget, 1)):
            group = batches[start : start + step]
            with devices.threads(runtime):
                vectors = [
                    part
                    for places in group
                    for part in devices.in_halves(encode, [texts[k] for k in places])
                ]
            yield np.concatenate(group), np.concatenate(vectors)

    def lengths(self, texts: Sequence[str], prefix: str | None) -> Integers:
        """A ``prefix`` of None stands for the model's default prompt, which takes tokens too."""
        network, lengths = self._network, list[int]()
        if prefix is None:
            prefix = network.prompts.get(network.default_prompt_name, "")
        for start in range(0, len(texts), 256):
            chunk = [prefix + text for text in texts[start : start + 256]]
            if callable(network.tokenizer):
                lengths += map(len, network.tokenizer(chunk, verbose=False)["input_ids"])
            else:  # a model of static vectors
                lengths += (len(text.split()) for text in chunk)
        return np.array(lengths, np.intp)

    def _encode(self, texts: list[str], prefix: str | None) -> Singles:
        return self._network.encode(
            texts,
            prompt=prefix,
            batch_size=len(texts),
            normalize_embeddings=True,
            show_progress_bar=False,
        )


def _by_length(lengths: Integers, budget: int) -> Iterator[Integers]:
    """Places in batches of at most ``budget`` tokens with their padding, or of one text."""
    order, start = np.argsort(-lengths, kind="stable"), 0
    while start < order.size:
        size = max(budget // max(lengths[order[start]], 1), 1)
        yield order[start : start + size]
        start += size
