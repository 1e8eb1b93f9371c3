"""Classes that are valid, but probably not what was meant.

Where taking them as they stand would give a wrong result, they are refused.
"""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..._base.messages import Advice, Argument, Message, warn
from ...features.cells import GAP_WORDS, POSSIBLE_GAPS
from ...graph.ids import Ids
from ...methods.problem import BLANK
from .labels import Labels, read_classes

ENOUGH = 20  # rows, for their shares to say anything
DOMINANT = 0.9  # the share from which one class, where no row is blank, looks like the blank
AS_SPELT = Argument("keep_spellings", True)


def check_classes(labels: Labels, keep_spellings: bool, warn_too: bool = True) -> None:
    codes, names = labels.codes, labels.classes.tolist()
    counts = dict(
        zip(names, np.bincount(codes[codes != BLANK], minlength=len(names)).tolist(), strict=True)
    )
    if not keep_spellings:
        # The reader of y has asked about these two already, and unlabeled=None was the answer.
        declared = ("nan", "-1") if labels.unlabeled is None else ()
        refuse_slips({name: n for name, n in counts.items() if name not in declared}, codes.size)
    if not warn_too:
        return
    if len(names) == 1:
        warn(
            Message(
                Argument("y"),
                f" has only one class, {names[0]!r}, so all rows get it. Label a row of each class",
                Advice("; if -1 is a class, pass ", Argument("unlabeled", None)),
                ". To find more rows like these, use rank.",
            )
        )
    elif codes.size >= ENOUGH and len(names) > codes.size / 2:
        warn(
            Message(
                Argument("y"),
                f" has {len(names):,} classes for {codes.size:,} rows, so it looks like ids or a "
                "quantity. Check that it is the column of classes.",
            )
        )
    elif not keep_spellings:
        for name in [*_words_for_gaps(counts), *dominant_class(counts, codes.size)][:1]:
            warn(
                Message(
                    f"{name!r} is taken as a class, on {counts[name]:,} of {codes.size:,} rows. ",
                    Message("Pass ", Argument("unlabeled", name), " if it means no label."),
                )
            )


def refuse_slips(counts: Mapping[Any, int], n_rows: int) -> None:
    """``counts`` has the number of rows of each class."""
    texts = [name for name in counts if isinstance(name, str)]
    for name in _words_for_gaps(counts):
        # "none" may be a class, unless it marks the rows that would otherwise be left blank.
        may_be_class = folded(name) in POSSIBLE_GAPS | {"-1"}
        if not may_be_class or counts[name] > n_rows - sum(counts.values()):
            raise blank_or_class(name, counts[name], n_rows)
    refuse_respellings(texts)
    _refuse_lists(texts)


def blank_or_class(name: Any, count: int, n_rows: int) -> ValueError:
    return ValueError(
        Message(
            f"{name!r} is the label of {count:,} of {n_rows:,} rows, but may mean that they have ",
            Message("none. If so, pass ", Argument("unlabeled", name), ". If it is a class, pass "),
            Message(AS_SPELT, "."),
        )
    )


def dominant_class(counts: Mapping[Any, int], n_rows: int) -> list[Any]:
    """The class that looks like a mark for no label, by its share alone, if there is one."""
    # With two classes, the rare one may simply be rare.
    if n_rows < ENOUGH or sum(counts.values()) < n_rows or len(counts) <= 2:
        return []
    return [name for name, count in counts.items() if count >= DOMINANT * n_rows]


def folded(text: str) -> str:
    """Without the differences that are usually slips. Leading zeros, and signs as in A+, count."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if text in GAP_WORDS:
        return text
    text = re.sub(r"""^["'“‘]*(.*?\w.*?)["'”’.,;:!\s]*$""", r"\1", text)
    text = re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", " ", text)
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def is_sure_gap(value: str | int) -> bool:
    """Whether it is a word for a missing value that could hardly be the name of a class."""
    return folded(str(value)) in GAP_WORDS - POSSIBLE_GAPS


def _words_for_gaps(classes: Iterable[Any]) -> list[str]:
    spelt = {name: folded(name) for name in classes if isinstance(name, str)}
    # A sign is a class beside its opposite, and -1 beside 1 alone.
    words = GAP_WORDS - {"-", "--"} if "+" in spelt.values() else GAP_WORDS
    words = words if {*spelt.values()} <= {"-1", "1", "+1"} else words | {"-1"}
    return [name for name, key in spelt.items() if key in words]


def refuse_respellings(texts: Iterable[str], known: Iterable[str] = ()) -> None:
    """Refuses a class that differs by a slip from another, or from one of the ``known``."""
    seen = {folded(text): text for text in known}
    for text in texts:
        if (other := seen.setdefault(folded(text), text)) != text:
            raise ValueError(
                Message(
                    f"the classes {other!r} and {text!r} differ only in case, punctuation or "
                    "Unicode "
                    "characters that look alike. Spell them alike, or if they are two, pass ",
                    AS_SPELT,
                    ".",
                )
            )


def _refuse_lists(texts: list[str]) -> None:
    known = {text.strip(" []'\"") for text in texts}
    for text in texts:
        parts = [part.strip(" []'\"") for part in re.split("[;|,#]", text)]
        # Commas, bars and hashes also occur within a name, so there the parts must be classes too.
        is_list = ";" in text or text.startswith("[") or known.issuperset(parts)
        if len(parts) > 1 and all(parts) and is_list:
            mark = re.findall("[;|,#]", text)[0]
            raise ValueError(
                Message(
                    f"the class {text!r} looks like several labels. For those see "
                    "MultiLabelClassifier",
                    Advice(" and ", Argument("multi_label", mark)),
                    Message(". If it is one class, pass ", AS_SPELT, "."),
                )
            )


def read_checked_classes(
    y: object, n: int, ids: Ids | None, unlabeled: Hashable, keep_spellings: bool
) -> Labels:
    labels = read_classes(y, n, unlabeled, ids)
    check_classes(labels, keep_spellings)
    return labels


def loose(text: str) -> str:
    """Also without a language model's markup, or what a spreadsheet does to a number or to true."""
    text = folded(
        re.sub(
            r"^[\s*_`(\[{<]+(.*?\w.*?)[\s*_`)\]}>?.]*$|^(.*?\w.*?)[\s?]+$",
            r"\1\2",
            text,
            flags=re.S,
        )
    )
    return {"true": "1", "false": "0"}.get(text, re.sub(r"^0+(?=\d+$)", "", text))


def find_classes(texts: Iterable[str], classes: Sequence[str]) -> list[int]:
    """The place of each text's class, or BLANK. A closer spelling wins over a looser one."""
    spellings: list[Callable[[str], str]] = [str, folded, loose]
    tables = [{spell(name): place for place, name in enumerate(classes)} for spell in spellings]

    def find(text: str) -> int:
        places = (table.get(spell(text)) for spell, table in zip(spellings, tables, strict=True))
        return next((place for place in places if place is not None), BLANK)

    return list(map(find, texts))
