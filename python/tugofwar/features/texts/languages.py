"""Tells which languages some texts are in."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..tables.drift import Drift
from .catalog import MULTILINGUAL_MINILM

# These are judgements. With them, no other language is found in the English sets of
# `make bench ONLY=texts`.
SAMPLE_TEXTS, HEAD_CHARACTERS = 500, 300
MIN_PROBABILITY = 0.9  # A text that is less clearly in one language is not counted.
MIN_SHARE = 0.03  # A language is present if this share of the counted texts is in it.
# Very short texts are never clear. A widespread language is also present if it is the likeliest one
# for this share of all texts, and for at least so many.
MIN_LIKELY_SHARE, MIN_LIKELY_TEXTS = 0.1, 5
LAST_LATIN = "\u036f"
NO_LANGUAGE = "zxx"  # py3langid's code for numbers, markup and the like
# Dialects that py3langid tells apart, and often takes their standard language for.
DIALECTS = {
    "pcm": "en",
    "ext": "es",
    "an": "es",
    "ary": "ar",
    "arz": "ar",
    "wuu": "zh",
    "yue": "zh",
}


@cache
def identifier() -> Any:
    """It takes most of a second to unpack, during which other threads can run."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _language_of(text: str) -> tuple[str | None, bool]:
    """The ISO 639 code of the likeliest language, if it has any, and whether that is clear."""
    if not any(map(str.isalpha, head := text[:HEAD_CHARACTERS])):
        return None, False
    code, probability = identifier().classify(head)
    if code == NO_LANGUAGE:
        return None, False
    # A short text in another script may be Russian or Bulgarian, but it is surely not English.
    n_not_latin = 0 if head.isascii() else sum(c.isalpha() and c > LAST_LATIN for c in head)
    return DIALECTS.get(code, code), probability >= MIN_PROBABILITY or n_not_latin > len(head) / 2


def languages_of(texts: Sequence[str]) -> list[str]:
    """The languages that are present, the commonest first."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    # They are drawn at random, since a stride could miss a language that takes turns with another.
    rows = np.random.default_rng(0).permutation(len(distinct))[:SAMPLE_TEXTS]
    guesses = [_language_of(distinct[row]) for row in rows]
    likely = Counter(code for code, _ in guesses if code)
    clear = Counter(code for code, is_clear in guesses if is_clear)
    min_clear = MIN_SHARE * max(clear.total(), rows.size / 2)
    min_likely = max(MIN_LIKELY_SHARE * rows.size, MIN_LIKELY_TEXTS)
    return [
        code
        for code, count in likely.most_common()
        if clear[code] >= min_clear
        or (count >= min_likely and code in MULTILINGUAL_MINILM.languages)
    ]


def report_unknown_languages(
    texts: Sequence[str], known: Sequence[str], column: Hashable, drift: Drift
) -> None:
    """Counts as drift the texts that are in none of the ``known`` languages."""
    if not (unknown := [code for code in languages_of(texts) if code not in known]):
        return
    # Now that another language is present, a text's likeliest language is evidence enough.
    codes = (_language_of(text)[0] for text in texts)
    is_unknown = np.array([code is not None and code not in known for code in codes])
    drift.by_row += is_unknown
    example = f"is in the language {unknown[0]!r}, which the model's encoder does not know"
    drift.add(column, int(is_unknown.sum()), example, "Fit a new model on texts in that language")
