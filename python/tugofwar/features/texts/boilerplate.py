"""Finds and removes boilerplate: footers, disclaimers and openings that many texts share.

A shingle is a run of SHINGLE_LETTERS letters, or else a whole line of a text that has several.
Case, digits, spaces and punctuation are passed over, so a footer is found however it is wrapped and
whatever date it bears, and in scripts without spaces too. A shingle is boilerplate if many texts
have it, and if those texts have something else to say. Otherwise it is their content, as with
automatic messages that differ only in a name.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._base.arguments import Flags, Integers

Hashes: TypeAlias = NDArray[np.uint64]

# These are judgements.
SHINGLE_LETTERS = 40  # About nine words, which two writers seldom share by chance.
MIN_LINE_LETTERS = 6
MIN_CONTENT_LETTERS = 20  # What a typical text must have left, once its shared passages are gone.
# There are two searches, each with the share of the texts that must have a shingle, and the letters
# that a text must share in all. A short passage has to be common, since a rarer one may be a stock
# sentence of one class. The second search also finds footers behind such stock sentences.
SEARCHES, MIN_TEXTS = ((0.02, 70), (0.15, 0)), 5
WORD_LETTERS = 15  # In a script without spaces, we look no further for the end of a word.
SAMPLE_TEXTS, END_CHARACTERS = 1500, 2500  # We search so many texts, and so far from both ends.
# From here on nearly all letters are Chinese, Japanese or Korean, and each counts as two.
FIRST_CJK, CJK_LETTERS = 0x3040, 2
BASE = 0x9E3779B97F4A7C15  # Of the polynomial hash. It is odd, so it has an inverse modulo 2**64.
FIELD = re.compile(r"[^:\n]{1,40}:[^\S\n]*\w")  # A form's line with its answer, which is content.
RULE = re.compile(r"[-_=*~\s]*")  # a line that only sets a footer off
CLOSING = re.compile(r"^[^\w\s]+")  # The marks that close a passage go with it.


class Shingles(NamedTuple):
    """Those of one text: first the runs in their order, and then the lines."""

    hashes: Hashes
    starts: Integers  # among the letters
    ends: Integers
    n_runs: int
    places: Integers  # of the letters, in the text

    def cover(self, chosen: Flags) -> Flags:
        """Which letters lie in a chosen shingle."""
        opened = np.bincount(self.starts[chosen], minlength=self.places.size + 1)
        closed = np.bincount(self.ends[chosen], minlength=self.places.size + 1)
        return np.cumsum(opened - closed)[:-1] > 0


@cache
def _letters() -> NDArray[np.uint16]:
    """The lower case of each letter in Unicode's basic plane, and 0 for any other character."""
    characters = map(chr, range(2**16))
    return np.array([ord(char.lower()[0]) * char.isalpha() for char in characters], np.uint16)


def shingles(text: str) -> Shingles:
    codes = np.minimum(np.frombuffer(text.encode("utf-32-le"), np.uint32), 2**16 - 1)
    letters = _letters()[codes]
    weights = np.where(letters >= FIRST_CJK, CJK_LETTERS, letters > 0)
    places = np.repeat(np.arange(codes.size), weights)
    breaks = np.searchsorted(places, np.flatnonzero(codes == ord("\n")))
    bounds = np.unique(np.concatenate([[0, places.size], breaks]))
    lines = np.flatnonzero((np.diff(bounds) >= MIN_LINE_LETTERS) & (bounds.size > 2))
    lines = lines[[not FIELD.match(text, place) for place in places[bounds[lines]].tolist()]]
    runs = np.arange(max(places.size - SHINGLE_LETTERS + 1, 0))
    starts = np.concatenate([runs, bounds[lines]])
    ends = np.concatenate([runs + SHINGLE_LETTERS, bounds[lines + 1]])
    # The sum of letter k times BASE**k over a shingle, divided by BASE**start, is its hash.
    powers, inverses = (
        np.cumprod(np.full(places.size, base, np.uint64)) for base in (BASE, pow(BASE, -1, 2**64))
    )
    sums = np.zeros(places.size + 1, np.uint64)
    np.cumsum(letters[places] * powers, out=sums[1:])
    return Shingles((sums[ends] - sums[starts]) * inverses[starts], starts, ends, runs.size, places)


def find_boilerplate(texts: Sequence[str]) -> Hashes:
    """The sorted hashes of the shingles that are boilerplate."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    rows = np.random.default_rng(0).permutation(len(distinct))[:SAMPLE_TEXTS]
    sample = [shingles(_both_ends(distinct[row])) for row in rows]
    found = [np.zeros(0, np.uint64)]
    each_once = [pd.unique(text.hashes) for text in sample]
    hashes, counts = np.unique(np.concatenate(found + each_once), return_counts=True)
    for share, min_shared in SEARCHES:
        if (is_common := counts >= max(MIN_TEXTS, share * len(sample))).any():
            found.append(_removable(sample, hashes[is_common], counts[is_common], min_shared))
    return np.unique(np.concatenate(found))


def _both_ends(text: str) -> str:
    is_long = len(text) > 2 * END_CHARACTERS
    return f"{text[:END_CHARACTERS]}\n{text[-END_CHARACTERS:]}" if is_long else text


def _removable(sample: list[Shingles], common: Hashes, counts: Integers, min_shared: int) -> Hashes:
    """Those of the ``common`` shingles that most of their texts can do without."""
    from scipy.ndimage import maximum_filter1d  # It is slow to import, and seldom needed.

    votes = np.zeros(common.size)
    for text in sample:
        slots, is_common = _look_up(text.hashes, common)
        # A run across the edge of a footer is common too, if many texts end in the same letters.
        # It gives itself away by being much rarer than the runs that it overlaps.
        frequency, is_shared = (counts[slots] * is_common)[: text.n_runs], is_common.copy()
        highest_nearby = maximum_filter1d(frequency, 2 * SHINGLE_LETTERS - 1)
        is_shared[: text.n_runs] &= 2 * frequency > highest_nearby
        n_shared = np.count_nonzero(text.cover(is_shared))
        can_go = min_shared <= n_shared <= text.places.size - MIN_CONTENT_LETTERS
        votes[slots[is_common]] += np.where(is_shared[is_common] & can_go, 1, -1)
    return common[votes > 0]


def _look_up(hashes: Hashes, table: Hashes) -> tuple[Integers, Flags]:
    slots = np.minimum(np.searchsorted(table, hashes), table.size - 1)
    return slots, table[slots] == hashes


def without_boilerplate(text: str, boilerplate: Hashes) -> str:
    """A text that is nothing but boilerplate stays as it is."""
    found = shingles(text)
    is_covered = found.cover(_look_up(found.hashes, boilerplate)[1])
    if is_covered.all() or not is_covered.any():
        return text
    edges = np.flatnonzero(np.diff(is_covered, prepend=False, append=False))
    starts, ends = found.places[edges[::2]].tolist(), (found.places[edges[1::2] - 1] + 1).tolist()
    # A passage may by chance reach a few letters into the next word, which is then kept whole.
    starts = [_word_edge(text, place, 1) for place in starts]
    ends = [_word_edge(text, place, -1) for place in ends]
    gaps = zip(ends, [*starts[1:], len(text)], strict=True)
    parts = [text[: starts[0]], *(CLOSING.sub("", text[end:start]) for end, start in gaps)]
    # A part without a letter is a passage's date or number.
    lines = (line for part in parts if any(map(str.isalpha, part)) for line in part.splitlines())
    return "\n".join(line.strip() for line in lines if not RULE.fullmatch(line))


def _word_edge(text: str, place: int, step: int) -> int:
    """The nearest place in this direction that does not lie within a word."""
    for edge in range(place, place + step * WORD_LETTERS, step):
        pair = text[edge - 1 : edge + 1] if 0 < edge < len(text) else " "
        if not pair.isalpha() or ord(max(pair)) >= FIRST_CJK:
            return edge
    return place
