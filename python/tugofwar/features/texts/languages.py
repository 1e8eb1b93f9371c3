"""Tells which languages some texts are in."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..tables.drift import Drift

# These are judgements. With them, no other language is found in the English sets of
# `make bench ONLY=texts`.
SAMPLE_TEXTS, HEAD_CHARACTERS = 500, 300
MIN_PROBABILITY = 0.9  # A text that is less clearly in one language is not counted.
MIN_SHARE = 0.03  # A language is present if this share of the counted texts is in it.
GROUP_TEXTS = 10  # So many very short texts are read together.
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


def _language_of(text: str, min_probability: float = MIN_PROBABILITY) -> str | None:
    """The ISO 639 code, or None if the text leaves it open."""
    if not text:
        return None
    code, probability = identifier().classify(head := text[:HEAD_CHARACTERS])
    # A short text in another script may be Russian or Bulgarian, but it is surely not English.
    n_foreign = 0 if head.isascii() else sum(char.isalpha() and char > LAST_LATIN for char in head)
    is_clear = probability >= min_probability or n_foreign > len(head) / 2
    return DIALECTS.get(code, code) if is_clear and code != NO_LANGUAGE else None


def languages_of(texts: Sequence[str]) -> list[str]:
    """The languages that are present, the commonest first."""
    distinct = [text for text in dict.fromkeys(texts) if text]
    # They are drawn at random, since a stride could miss a language that takes turns with another.
    rows = np.random.default_rng(0).permutation(len(distinct))[:SAMPLE_TEXTS]
    sample = [distinct[row] for row in rows]
    counts = Counter(filter(None, map(_language_of, sample)))
    if counts.total() < len(sample) / 4:  # Very short texts are seldom clear one by one.
        for start in range(0, len(sample), GROUP_TEXTS):
            if code := _language_of(" ".join(group := sample[start : start + GROUP_TEXTS])):
                counts[code] += len(group)
    least = MIN_SHARE * max(counts.total(), len(sample) / 2)
    return [code for code, count in counts.most_common() if count >= least]


def report_unknown_languages(
    texts: Sequence[str], known: Sequence[str], column: Hashable, drift: Drift
) -> None:
    """Counts as drift the texts that are in none of the ``known`` languages."""
    if not (unknown := [code for code in languages_of(texts) if code not in known]):
        return
    # Now that another language is present, a text's likeliest language is evidence enough.
    codes = (_language_of(text, 0.0) for text in texts)
    is_unknown = np.array([code is not None and code not in known for code in codes])
    drift.by_row += is_unknown
    example = f"is in the language {unknown[0]!r}, which the model's encoder does not know"
    drift.add(column, int(is_unknown.sum()), example, "Fit a new model on texts in that language")
