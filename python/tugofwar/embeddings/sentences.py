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
from .hub import quietly

# These are judgements.
CPU_TOKENS, GPU_TOKENS = 2**10, 2**15  # The size of a batch.
SORTED_TEXTS = 2**13  # So many texts are sorted by length together.
YIELDED_TOKENS = 2**14  # Vectors go to the caller, who caches them, after about so many tokens.
MAX_TOKENS = 2**13  # The limit on a text's length, for a model that states none.
TOKEN_CHARACTERS = 32  # No token is taken to be longer, so a long text's tail need not be read.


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
        self.max_tokens = int(min(network.max_seq_length or MAX_TOKENS, MAX_TOKENS))
        self._budget = CPU_TOKENS if device.type == "cpu" else GPU_TOKENS

    def batches(
        self, texts: Sequence[str], runtime: Runtime
    ) -> Iterator[tuple[Integers, Singles, Flags]]:
        """Places among the texts, their vectors of length 1, and whether each was cut."""
        max_tokens, max_characters = self.max_tokens, TOKEN_CHARACTERS * self.max_tokens
        for first in range(0, len(texts), SORTED_TEXTS):
            whole = texts[first : first + SORTED_TEXTS]
            heads = [text[:max_characters] for text in whole]
            lengths = self._lengths(heads)
            cut = (lengths > max_tokens) | (np.array([*map(len, whole)]) > max_characters)
            batches = list(_by_length(np.minimum(lengths, max_tokens), self._budget))
            for start in range(0, len(batches), step := max(YIELDED_TOKENS // self._budget, 1)):
                group = batches[start : start + step]
                with devices.threads(runtime):
                    vectors = [
                        part
                        for places in group
                        for part in devices.in_halves(self._encode, [heads[k] for k in places])
                    ]
                places = np.concatenate(group)
                yield first + places, np.concatenate(vectors), cut[places]

    def _lengths(self, texts: list[str]) -> Integers:
        tokenizer, lengths = self._network.tokenizer, list[int]()
        for start in range(0, len(texts), 256):
            chunk = texts[start : start + 256]
            if callable(tokenizer):
                options = {"truncation": True, "max_length": self.max_tokens + 1}
                lengths += map(len, tokenizer(chunk, verbose=False, **options)["input_ids"])
            else:  # a model of static vectors
                lengths += (len(text.split()) for text in chunk)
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
