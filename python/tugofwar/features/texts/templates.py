"""Texts that are the same but for a reference number, an order number or a time.

Such near copies would fill each other's lists of neighbours, and so cut themselves off from all
labels. Without those numbers they are exact copies, which share one node and are encoded once.
"""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Sequence

# A word that has a digit in it, with the punctuation inside it: 4711, A-17/b, 2024-01-31T09:30.
NUMBER = re.compile(
    r"(?<![\w/-])(?:[A-Za-z_]+[-/])*[A-Za-z_]*+\d(?:[-/:.]?[A-Za-z_\d])*+|\d+", re.ASCII
)
# A reference, once it is marked by NUL, with the word that introduces it and its brackets.
REFERENCE = re.compile(r"(?i)[(\[]?(\b(ref|reference|no|nr|id|ticket|case)\b[.:]? ?)?#?\x00[)\]]?")
# These are judgements. "1 star" to "5 stars" differ in their meaning, so a number is taken for a
# reference only if it takes many values, or if it has many digits and takes a few.
MANY_VALUES, FEW_VALUES, MANY_DIGITS = 7, 3, 5
# A number that repeats, such as a date, counts too if it takes so many values. But in a template
# that has more than this share of the rows it is what tells them apart, as a status code does.
REPEATING_VALUES, MAX_SHARE = 22, 0.2
MIN_LETTERS = 4  # A text with fewer letters would be left with nothing, so it keeps its numbers.

# By the digest of a text without its numbers: which of those numbers are references.
Templates = dict[str, list[int]]


def find_templates(texts: Sequence[str]) -> Templates:
    numbers_by_template: dict[str, list[list[str]]] = defaultdict(list)
    for text in texts:
        if numbers := NUMBER.findall(text):
            numbers_by_template[NUMBER.sub("0", text)].append(numbers)
    templates = {}
    for template, rows in numbers_by_template.items():
        may_repeat, by_slot = len(rows) <= MAX_SHARE * len(texts), zip(*rows, strict=True)
        slots = [k for k, values in enumerate(by_slot) if _are_references(values, may_repeat)]
        if slots and sum(map(str.isalpha, template)) >= MIN_LETTERS:
            templates[_digest(template)] = slots
    # If all texts have one template, its numbers are all that there is to go by.
    return templates if len(numbers_by_template) > 1 or not all(map(NUMBER.search, texts)) else {}


def _are_references(values: Sequence[str], may_repeat: bool) -> bool:
    """Whether the numbers in one place of a template mostly differ from row to row."""
    distinct = set(values)
    is_long = all(sum(map(str.isdigit, value)) >= MANY_DIGITS for value in distinct)
    if len(distinct) < (FEW_VALUES if is_long else MANY_VALUES):
        return False
    return len(distinct) > len(values) / 2 or (may_repeat and len(distinct) >= REPEATING_VALUES)


def without_references(texts: list[str], templates: Templates) -> list[str]:
    return [_without_references(text, templates) for text in texts] if templates else texts


def _without_references(text: str, templates: Templates) -> str:
    if not (slots := templates.get(_digest(NUMBER.sub("0", text)))):
        return text
    is_kept = iter(k not in slots for k in itertools.count())
    marked = NUMBER.sub(lambda number: number[0] if next(is_kept) else "\0", text)
    return REFERENCE.sub("", marked).strip()


def _digest(template: str) -> str:
    """Saved models hold this in place of the template, so that they reveal no text."""
    return hashlib.sha256(template.encode()).hexdigest()[:16]
