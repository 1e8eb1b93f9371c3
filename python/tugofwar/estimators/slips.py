"""Warnings about classes that are valid, but probably not what was meant."""

import re
import unicodedata

import numpy as np

from .._base.messages import Advice, Argument, Message
from .._base.runtime import warn
from ..methods.problem import BLANK
from .labels import Labels

# What people and programs write for no label, as `_folded` spells it.
BLANK_WORDS = {"", "-", "--", ".", "?", "??", "???", "\\n", "#n/a", "<na>", "n/a", "n.a.", "na"}
BLANK_WORDS |= {"nan", "nil", "none", "null", "missing", "tbd", "todo", "undefined", "unassigned"}
BLANK_WORDS |= {"unk", "unknown", "unlabeled", "unlabelled", "not labeled", "not labelled"}
ENOUGH = 20  # rows, for their shares to say anything
DOMINANT = 0.9  # the share from which one class, where no row is blank, looks like the blank


class SpellingWarning(UserWarning):
    """Two classes look alike. A caller that has asked its user about that filters it out."""


def warn_of_slips(labels: Labels) -> None:
    names, n_rows = labels.classes.tolist(), labels.codes.size
    if len(names) == 1:
        warn(
            Message(
                Argument("y"),
                f" has only one class, {names[0]!r}, so all rows get it. Label a row of each class",
                Advice("; if -1 is a class, pass ", Argument("unlabeled", None)),
                ". To find more rows like these, use rank.",
            )
        )
    elif n_rows >= ENOUGH and len(names) > n_rows / 2:
        warn(
            Message(
                Argument("y"),
                f" has {len(names):,} classes for {n_rows:,} rows, so it looks like ids or a "
                "quantity. Check that it is the column of classes.",
            )
        )
        return
    _warn_of_blank_words(labels)
    texts = [name for name in names if isinstance(name, str)]
    warn_of_spellings(texts)
    _warn_of_lists(texts)


def _folded(text: str) -> str:
    """Without the differences that are usually slips. Leading zeros are kept."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def _warn_of_blank_words(labels: Labels) -> None:
    codes = labels.codes
    counts = np.bincount(codes[codes != BLANK], minlength=labels.classes.size)
    # With two classes, the rare one may simply be rare.
    telling = codes.size >= ENOUGH and counts.sum() == codes.size and counts.size > 2
    names = labels.classes.tolist()
    spelled = {_folded(name) for name in names if isinstance(name, str)}
    # A sign is a class beside its opposite, and -1 beside 1 alone.
    words = BLANK_WORDS - {"-", "--"} if "+" in spelled else BLANK_WORDS
    words = words if spelled <= {"-1", "1", "+1"} else words | {"-1"}
    for name, count in zip(names, counts.tolist(), strict=True):
        is_word = isinstance(name, str) and _folded(name) in words
        if is_word or (telling and count >= DOMINANT * codes.size):
            warn(
                Message(
                    f"{name!r} is taken as a class, on {count:,} of {codes.size:,} rows. Pass ",
                    Argument("unlabeled", name),
                    " if it means no label.",
                )
            )


def warn_of_spellings(texts: list[str]) -> None:
    seen: dict[str, str] = {}
    for text in texts:
        if (other := seen.setdefault(_folded(text).removesuffix("."), text)) != text:
            warn(
                f"{other!r} and {text!r} are taken as two classes. If they are one, spell them "
                "alike.",
                SpellingWarning,
            )
            return


def _warn_of_lists(texts: list[str]) -> None:
    known = {text.strip(" []'\"") for text in texts}
    for text in texts:
        parts = [part.strip(" []'\"") for part in re.split("[;|,]", text)]
        # Commas and bars also occur within one name, so there a part must be a class as well.
        if len(parts) > 1 and all(parts) and (";" in text or known.intersection(parts)):
            warn(
                Message(
                    f"{text!r} is taken as one class, but looks like several labels for a row. "
                    "Give one class a row in ",
                    Argument("y"),
                    ", or see MultiLabelClassifier",
                    Advice(" and ", Argument("multi_label", ";")),
                    ".",
                )
            )
            return
