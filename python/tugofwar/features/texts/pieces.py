"""Gives a text of any length one vector: the mean of the vectors of its pieces."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..._base.arguments import Flags, Integers, Singles
from ..._base.messages import Argument, Message
from ..._base.runtime import Runtime
from ..cache import Embedded

# These are judgements.
CHUNK_CHARACTERS = 2**20  # Texts are split and sorted by length in chunks of about this size.
TOKEN_CHARACTERS = 32  # No token is taken to be longer, which bounds the characters of a piece.
FILL = 0.85  # Pieces are planned this full, since the length of their tokens varies.
WORD_CHARACTERS = 20  # The end of a piece moves at most this far, to fall between words.
SPACE = re.compile(r"\s")


class Network(Protocol):
    """A loaded text model. A ``prefix`` of None stands for the prompt in the model's files."""

    max_tokens: int

    def lengths(self, texts: Sequence[str], prefix: str | None) -> Integers:
        """The tokens of each text, with the prefix and the marks at both ends."""

    def batches(
        self, texts: Sequence[str], prefix: str | None, runtime: Runtime
    ) -> Iterator[tuple[Integers, Singles]]:
        """Places among the texts, and their vectors of length 1. A long text is cut."""


@dataclass(frozen=True)
class Pooler:
    network: Network
    prefix: str | None
    piece_tokens: int
    text_tokens: int  # The limit for a whole text. If it is one piece, only the start is read.

    def embed(self, texts: Sequence[str], runtime: Runtime) -> Iterator[Embedded]:
        """Yields each text once all its pieces are encoded."""
        chunks = np.cumsum([len(text) for text in texts]) // CHUNK_CHARACTERS
        for rows in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(chunks)) + 1):
            split, is_cut = self.split([texts[row] for row in rows])
            pieces = [piece for some in split for piece in some]
            n_waiting = np.array([len(some) for some in split])
            owners, starts = np.repeat(np.arange(rows.size), n_waiting), np.cumsum([0, *n_waiting])
            vectors: dict[int, Singles] = {}
            for places, batch in self.network.batches(pieces, self.prefix, runtime):
                vectors.update(zip(places.tolist(), batch, strict=True))
                np.subtract.at(n_waiting, touched := owners[places], 1)
                if (done := np.unique(touched[n_waiting[touched] == 0])).size:
                    pooled = [
                        _mean(
                            [vectors.pop(k) for k in range(*starts[text : text + 2])], split[text]
                        )
                        for text in done
                    ]
                    cuts = np.where(is_cut[done], self.text_tokens, 0)
                    yield Embedded(rows[done], np.array(pooled), cuts)

    def split(self, texts: list[str]) -> tuple[list[list[str]], Flags]:
        """The pieces of each text, and whether they leave some of it out."""
        overhead = int(self.network.lengths([""], self.prefix)[0])
        if (room := self.piece_tokens - overhead) < self.piece_tokens / 4:
            problem = f" takes {overhead} of the {self.piece_tokens} tokens of a piece. Shorten it."
            raise ValueError(Message(Argument("prefix"), problem))
        head_size = TOKEN_CHARACTERS * self.piece_tokens
        split, is_cut = [[text[:head_size]] for text in texts], np.zeros(len(texts), bool)
        # No token is shorter than a byte, so most short texts need not be measured.
        rows = [row for row, (head,) in enumerate(split) if len(head.encode()) >= room]
        lengths = self.network.lengths([split[row][0] for row in rows], self.prefix) - overhead
        for row, length in zip(rows, lengths.tolist(), strict=True):
            text = texts[row]
            if length <= room and len(text) <= head_size:
                continue
            if self.text_tokens <= self.piece_tokens:
                is_cut[row] = True
                continue
            n_tokens = length * len(text) / len(split[row][0])  # to judge by its head
            n_pieces = math.ceil(max(n_tokens / (FILL * room), len(text) / head_size))
            # If the pieces are too many, an evenly spaced choice of them stands for the text.
            n_kept = min(n_pieces, math.ceil(self.text_tokens / (FILL * room)))
            chosen = np.linspace(0, n_pieces - 1, n_kept).round().astype(int).tolist()
            split[row] = self._fitting([_piece(text, number, n_pieces) for number in chosen])
            is_cut[row] = n_kept < n_pieces
        return split, is_cut

    def _fitting(self, pieces: list[str]) -> list[str]:
        """Halves each piece that has too many tokens, until none has."""
        fitting = []
        for piece, length in zip(pieces, self.network.lengths(pieces, self.prefix), strict=True):
            if length > self.piece_tokens and len(piece) > 1:
                fitting += self._fitting([_piece(piece, 0, 2), _piece(piece, 1, 2)])
            else:
                fitting.append(piece)
        return fitting


def _piece(text: str, number: int, n_pieces: int) -> str:
    """One of ``n_pieces`` parts of about the same length."""

    def boundary(number: int) -> int:
        place = len(text) * number // n_pieces
        reach = min(WORD_CHARACTERS, len(text) // n_pieces // 2)
        space = SPACE.search(text, place, place + reach) if number else None
        return space.start() if space else place

    return text[boundary(number) : boundary(number + 1)]


def _mean(vectors: list[Singles], pieces: list[str]) -> Singles:
    """Each piece weighs as much as it is long, and the result has length 1."""
    if len(vectors) == 1:
        return vectors[0]
    total = np.average(vectors, axis=0, weights=[len(piece) for piece in pieces])
    return (total / (np.linalg.norm(total) or 1)).astype(np.float32)
