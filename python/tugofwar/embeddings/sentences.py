"""A text encoder that is already trained.

Texts of the same number of tokens share a batch, so that next to no work goes into padding.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from .._base import devices
from .._base.arguments import Flags, Integers, Singles
from .._base.runtime import Runtime
from .loading import quietly

CPU_TOKENS, GPU_TOKENS = 2**10, 2**15  # in a batch
SORTED = 2**13  # texts that are sorted together
KEPT = 2**14  # tokens' worth of results to gather before they are handed on
LONGEST = 2**13  # tokens, for a model that states no limit
CHARACTERS = 32  # that a token is taken to have at most. What lies beyond is not even read.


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
            self.width: int = self._encode(["text"]).shape[1]
        self.max_tokens = int(min(network.max_seq_length or LONGEST, LONGEST))
        self._budget = CPU_TOKENS if device.type == "cpu" else GPU_TOKENS

    def batches(
        self, texts: Sequence[str], runtime: Runtime
    ) -> Iterator[tuple[Integers, Singles, Flags]]:
        """Places among the texts, their vectors of length 1, and whether each was cut."""
        most = self.max_tokens
        for first in range(0, len(texts), SORTED):
            whole = texts[first : first + SORTED]
            some = [text[: CHARACTERS * most] for text in whole]
            lengths = self._lengths(some)
            cut = (lengths > most) | (np.array([len(text) for text in whole]) > CHARACTERS * most)
            batches = list(_by_length(np.minimum(lengths, most), self._budget))
            for start in range(0, len(batches), step := max(KEPT // self._budget, 1)):
                group = batches[start : start + step]
                with devices.threads(runtime):
                    vectors = [
                        part
                        for places in group
                        for part in devices.in_halves(self._encode, [some[k] for k in places])
                    ]
                places = np.concatenate(group)
                yield first + places, np.concatenate(vectors), cut[places]

    def _lengths(self, texts: list[str]) -> Integers:
        tokenizer, lengths = self._network.tokenizer, list[int]()
        for start in range(0, len(texts), 256):
            some = texts[start : start + 256]
            if callable(tokenizer):
                options = {"truncation": True, "max_length": self.max_tokens + 1}
                lengths += map(len, tokenizer(some, verbose=False, **options)["input_ids"])
            else:  # a model of static vectors
                lengths += (len(text.split()) for text in some)
        return np.array(lengths, np.intp)

    def _encode(self, texts: list[str]) -> Singles:
        return self._network.encode(
            texts, batch_size=len(texts), normalize_embeddings=True, show_progress_bar=False
        )


def _by_length(lengths: Integers, budget: int) -> Iterator[Integers]:
    """Places in batches of at most ``budget`` tokens with their padding, or of one text."""
    order, start = np.argsort(-lengths, kind="stable"), 0
    while start < order.size:
        size = max(budget // max(lengths[order[start]], 1), 1)
        yield order[start : start + size]
        start += size
