"""Tells ids, which name the rows, from codes, which name categories, and both from quantities."""

import re
from collections.abc import Hashable

import numpy as np
import pyarrow as pa

from ..._base.arguments import Floats, Integers
from ..cells import matches

# The numbers and the lists of words in this file are judgements.
FEW_ROWS = 10  # Fewer values may count the rows, or all differ, by chance.
SINGLE_SHARE = 0.9  # Values hardly repeat if this share of the rows has one that no other row has.
MIN_RANDOM_ID = 10**7  # Ids that are drawn at random have at least eight digits.
MIN_PADDED_SHARE, CODE_DIGITS = 0.03, 5  # Codes show by their leading zeros, or by their length.
ROUND_ENDINGS = [0, 50, 90, 95, 99]  # Prices and salaries end in these digits, and codes seldom do.
MOSTLY = 0.8  # This share of a column must look like codes, or like names.
ID_WORDS = {"id", "uuid", "guid", "key"}
# What a number is called when it only names something. These count as the last word of a name.
CODE_WORDS = {"code", "no", "nr", "number", "sku", "ref", "reference", "account", "phone"}
POSTCODE_WORDS = {"zip", "zipcode", "postcode", "postal", "postalcode", "plz", "fips"}
# A column with such a word in its name is a quantity, even if its values happen to count the rows.
QUANTITY_WORDS = {
    *("x", "y", "z", "t", "time", "timestamp", "date", "year", "month", "week", "day", "hour"),
    *("age", "price", "cost", "amount", "income", "salary", "revenue", "value", "total", "count"),
    *("score", "rank", "weight", "size", "height", "length", "distance", "population", "sales"),
}
CONTACT = re.compile(r"(?i)(first|last|full|sur|given|family|user)[\W_]?name|e?[\W_]?mail")
THING_WORDS = {"product", "item", "title", "job", "description", "model", "brand", "company"}
PERSON = r"^(\p{Lu}[\p{Ll}'’.-]*,? ){1,2}\p{Lu}[\p{L}'’.-]+$"  # two or three capitalised words


def name_words(name: Hashable) -> list[str]:
    """The words in names such as FromNodeId, node_1 and Class label, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))]


def is_named_id(name: Hashable) -> bool:
    words = name_words(name)
    is_index = re.fullmatch(r"Unnamed: \d+", str(name)) is not None  # as pandas reads one back
    return is_index or (bool(words) and (words[-1] in ID_WORDS or words[0] == "id"))


def _is_named_code(name: Hashable) -> bool:
    words = name_words(name)
    return is_named_id(name) or bool(CODE_WORDS & {*words[-1:]} or POSTCODE_WORDS & {*words})


def _is_named_quantity(name: Hashable) -> bool:
    return not QUANTITY_WORDS.isdisjoint(name_words(name))


def hardly_repeat(counts: Integers) -> bool:
    """Whether nearly every value is unique, given how often each occurs."""
    return bool(np.sum(counts == 1) >= SINGLE_SHARE * counts.sum())


def are_numeric_ids(name: Hashable, numbers: Floats) -> bool:
    """Whether whole numbers without gaps are ids."""
    distinct, counts = np.unique(numbers, return_counts=True)
    if is_named_id(name):
        return hardly_repeat(counts)
    if numbers.size < FEW_ROWS or distinct.size < numbers.size or _is_named_quantity(name):
        return False
    # Ids count the rows, in any order. In a long table some may have been deleted.
    if np.ptp(distinct) < (2 if numbers.size >= 10 * FEW_ROWS else 1) * numbers.size:
        return True
    if _is_named_code(name):
        return not POSTCODE_WORDS & {*name_words(name)}
    # Or they are drawn at random: long, of one length, and spread more evenly than measurements.
    # The test of that is Kolmogorov and Smirnov's, against the uniform distribution.
    even = np.linspace(distinct[0], distinct[-1], distinct.size)
    is_even = np.abs(distinct - even).max() < 1.5 * np.ptp(distinct) / np.sqrt(distinct.size)
    is_long = distinct[0] >= MIN_RANDOM_ID and distinct[-1] < 10 * distinct[0]
    return bool(is_even and is_long and numbers.size >= 5 * FEW_ROWS)


def are_codes(name: Hashable, numbers: Floats, padded_share: float) -> bool:
    """Whether whole numbers stand for categories. ``padded_share`` of them have a leading zero."""
    distinct, counts = np.unique(numbers, return_counts=True)
    if hardly_repeat(counts) or distinct[0] < 0:
        return False
    if _is_named_code(name):
        return True
    if _is_named_quantity(name):
        return False
    # 07 may be a month, but nobody pads a quantity to 01103.
    if padded_share >= MIN_PADDED_SHARE and distinct[-1] >= 1000:
        return True
    # Postcodes and the like: a few long numbers of one length, far apart, and not round.
    lengths = np.floor(np.log10(np.maximum(numbers, 1))) + 1
    is_long = np.median(lengths) >= CODE_DIGITS and np.mean(lengths == np.median(lengths)) >= MOSTLY
    is_round = np.mean(np.isin(distinct % 100, ROUND_ENDINGS)) > 0.5
    are_few = distinct.size <= min(numbers.size / 4, np.ptp(distinct) / 10)
    return bool(is_long and are_few and not is_round)


def name_people(name: Hashable, cells: pa.Array) -> bool:
    """Whether a column whose cells hardly repeat holds people's names or e-mail addresses."""
    if CONTACT.fullmatch(str(name)):
        return True
    return not THING_WORDS & {*name_words(name)} and bool(matches(cells, PERSON).mean() > MOSTLY)
