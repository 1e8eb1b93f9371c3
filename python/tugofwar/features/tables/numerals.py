"""Numbers as people write them: ``$2,896.15``, ``2.896,15 €``, ``(12)``, ``45%``, ``12 kg``.

A cell such as ``1,234`` can be read in two ways, so the whole column decides its decimal mark.
"""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.arguments import Flags, Floats
from ..._base.messages import Advice, Argument, Message
from ..cells import are_gaps, cell_texts, flags, matches, spread_sample
from .conventions import DECIMAL_KINDS, ColumnError, Conventions, declare

# Words may not stand before a number, or "shop 17" would be one. Currencies may.
CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR"
    r"|Rs\.?|kr\.?|Fr\.)"
)
# Naming all of Unicode's letters would make the pattern slow to compile.
UNIT = r"(?:[A-Za-z$%/]|[^\x00-\x7f])(?:[A-Za-z$/. ]|[^\x00-\x7f]){0,14}[23]?"
NUMERAL = (
    r"^(?:[<>≤≥~≈]=?|ca\.|approx\.)? ?(?P<sign>[-+−–(]?) ?"
    rf"(?P<currency>(?:{CURRENCY})?) ?(?P<inner_sign>[-−–(]?)"
    r"(?P<digits>\d+(?:[.,]\d+|[ '’]\d{3})*\.?|[.,]\d+)(?P<exponent>(?:[eE][-+]?\d+)?)"
    rf" ?(?P<unit>(?:{UNIT})?)(?P<last_sign>[-)]?)$"
)
CLOCK = r"^(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>(?i:[ap]m)?)$"  # noqa: E501
TRUE_WORDS, FALSE_WORDS = ("true", "yes", "y", "t"), ("false", "no", "n", "f")
# Units that can be converted, each in multiples of the first of its family.
FAMILIES: list[dict[str, float]] = [
    {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "mn": 1e6, "B": 1e9, "bn": 1e9},
    {"g": 1, "mg": 1e-3, "kg": 1e3, "t": 1e6, "lb": 453.59237, "oz": 28.349523125},
    {"m": 1, "mm": 1e-3, "cm": 1e-2, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"l": 1, "ml": 1e-3, "cl": 1e-2},
    {"s": 1, "ms": 1e-3, "sec": 1, "min": 60, "h": 3600, "hr": 3600, "hour": 3600}
    | {"d": 86400, "day": 86400, "week": 604800, "month": 2629746, "year": 31556952},
    {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
]
# These are judgements.
MIN_EVIDENCE = (
    3  # So many cells like 987, and as many like 1,234, show that the comma groups digits.
)
SAMPLE_ROWS, SAMPLE_COLUMNS = 200, 50  # These are searched for the decimal mark of a whole table.


@dataclass(frozen=True)
class Notation:
    """How a column's numbers were written."""

    decimal: str = "."
    unit: str = ""


class Numerals(NamedTuple):
    values: Floats  # NaN for gaps and invalid cells
    invalid: pa.Array  # the cells that are neither numbers nor gaps
    notation: Notation


def read_numbers(
    frame: pd.DataFrame, column: Any, conventions: Conventions, fitted: Notation | None = None
) -> Numerals:
    """One column of the frame. With ``fitted``, its values come in the unit of the fitted rows."""
    series, nothing = frame[column], pa.array([], pa.large_string())
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    if series.dtype.kind in "biuf":
        return Numerals(_finite(series.to_numpy(np.float64, na_value=np.nan)), nothing, Notation())
    texts = cell_texts(series)
    filled = ~are_gaps(texts)
    cells, values = texts.filter(filled), np.full(len(texts), np.nan)
    declared = DECIMAL_KINDS.get(conventions.kinds.get(column, ""), conventions.decimal)
    if declared != "," and not may_group_thousands(spread_sample(cells), "."):
        with suppress(pa.ArrowInvalid):  # most columns are plain, and this is far quicker
            values[filled] = cells.cast(pa.float64()).to_numpy()
            return Numerals(_finite(values), nothing, Notation())
    parts = _parts(cells)
    mark = declared or _decimal_mark(frame, column, parts, conventions, fitted)
    numbers, unit = _converted(_signed_values(parts, mark), parts, column, fitted)
    if (unread := np.isnan(numbers)).any():
        numbers[unread] = _other_forms(cells.filter(unread), with_yes=fitted is not None)
    values[filled] = numbers
    return Numerals(_finite(values), cells.filter(np.isnan(numbers)), Notation(mark, unit))


def look_like_numbers(cells: pa.Array) -> Flags:
    """Which cells are numbers under either decimal mark. It never raises an error."""
    is_number = matches(cells, r"(?i)^([-+]?(\d+\.?\d*(e[-+]?\d+)?|inf|infinity)|true|false)$")
    if (is_undecided := ~is_number & matches(cells, r"\d")).any():
        parts = _parts(rest := cells.filter(is_undecided))
        readings = [
            _signed_values(parts, ","),
            _signed_values(parts, "."),
            _other_forms(rest, False),
        ]
        is_number[is_undecided] = ~np.isnan(readings).all(axis=0)
    return is_number


def written_units(cells: pa.Array) -> Counter[str]:
    """How often each unit or currency is written. The empty one counts the bare numbers."""
    return Counter(_units(_parts(cells)).drop_null().to_pylist())


def is_known_unit(unit: str) -> bool:
    """A lone letter, as in 007x, is more likely part of an id."""
    is_letter = len(unit) == 1 and unit.isalpha()
    return bool(unit) and (not is_letter or any(unit in family for family in FAMILIES[1:]))


def may_group_thousands(cells: pa.Array, mark: str) -> bool:
    """Whether there are cells with the mark, and all of them are like ``1,234``."""
    marked = cells.filter(flags(pc.match_substring(cells, mark)))
    return bool(len(marked)) and bool(matches(marked, rf"^-?[1-9]\d{{0,2}}\{mark}\d{{3}}$").all())


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def _parts(cells: pa.Array) -> dict[str, pa.Array]:
    """The groups of ``NUMERAL``, which are null where a cell is no numeral."""
    groups = pc.extract_regex(cells, NUMERAL)
    return {field.name: part for field, part in zip(groups.type, groups.flatten(), strict=True)}


def _readable(digits: pa.Array, mark: str) -> Flags:
    """Which digits suit this decimal mark. Other marks must separate thousands, or lakhs."""
    groups = rf"[1-9]\d{{0,2}}(?:(?:,\d\d)*[{',' if mark == '.' else '.'} '’]\d{{3}})+"
    return matches(digits, rf"^(?:{groups}|\d*)(?:\{mark}\d*)?$")


def _signed_values(parts: dict[str, pa.Array], mark: str) -> Floats:
    digits = pc.replace_substring_regex(parts["digits"], rf"[^\d{mark}]", "")
    empty = pa.scalar("", digits.type)
    plain = pc.binary_join_element_wise(
        pc.replace_substring(digits, ",", "."), parts["exponent"], empty
    )
    plain = pc.if_else(_readable(parts["digits"], mark), plain, None)
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    signs = [matches(parts[name], "[-−–(]") for name in ("sign", "inner_sign", "last_sign")]
    return np.where(np.any(signs, axis=0), -values, values)


def _proven_marks(parts: dict[str, pa.Array]) -> dict[str, int]:
    """For each decimal mark, the number of cells that only it can read."""
    point, comma = (_readable(parts["digits"], mark) for mark in ".,")
    counts = {".": int(np.sum(point & ~comma)), ",": int(np.sum(comma & ~point))}
    return {mark: count for mark, count in counts.items() if count}


def _decimal_mark(
    frame: pd.DataFrame,
    column: Any,
    parts: dict[str, pa.Array],
    conventions: Conventions,
    fitted: Notation | None,
) -> str:
    """The column's decimal mark. A cell that only one mark can read decides it.

    Otherwise all marked cells are like ``1,234``. We then go by the column's other numbers, by the
    table's other columns, and by the fitted rows, in that order. Last, a point is taken as decimal.
    """
    digits, kinds = parts["digits"].drop_null(), {m: kind for kind, m in DECIMAL_KINDS.items()}
    for_table = Advice(" For all columns at once, see ", Argument("decimal"), ".")
    cure = Message(declare(column, *DECIMAL_KINDS), for_table)
    if len(proven := _proven_marks(parts)) == 2:
        problem = f"in column {column!r} some numbers have a decimal comma and others a point. "
        raise ColumnError(Message(problem, cure))
    unclear = digits.filter(matches(digits, "[.,]"))
    shown, assumed = next(iter(proven), None), None
    if not (shown or len(unclear)):
        return "."
    if not shown:
        used = "," if "," in unclear[0].as_py() else "."
        # Beside 987, or after a currency, 1,234 is hardly a fraction.
        hundreds = int(np.sum(matches(digits, r"^\d{3}$")))
        is_money = matches(parts["currency"], ".").any() or matches(parts["unit"], r"\p{Sc}").any()
        if is_money or min(hundreds, len(unclear)) >= MIN_EVIDENCE:
            assumed = "." if used == "," else ","
        assumed = assumed or _mark_of_table(frame, column) or (fitted.decimal if fitted else None)
        assumed = assumed or ("." if used == "." else None)
    if not (kind := conventions.settle(column, kinds.get(shown or ""), kinds.get(assumed or ""))):
        problem = f"in column {column!r}, {unclear[0].as_py()!r} may be a fraction or thousands. "
        raise ColumnError(Message(problem, cure))
    return DECIMAL_KINDS[kind]


def _mark_of_table(frame: pd.DataFrame, besides: Any) -> str | None:
    """The decimal mark on which the table's other columns of numbers agree."""
    marks, rows = set[str](), frame.iloc[:: 1 + len(frame) // SAMPLE_ROWS, :SAMPLE_COLUMNS]
    for name, series in rows.items():
        if name != besides and series.dtype.kind in "fO":
            cells = cell_texts(series)
            proven = _proven_marks(parts := _parts(cells.filter(~are_gaps(cells))))
            marks.update(proven if parts["digits"].null_count <= len(parts["digits"]) / 2 else ())
    return marks.pop() if len(marks) == 1 else None


def _units(parts: dict[str, pa.Array]) -> pa.Array:
    empty = pa.scalar("", parts["unit"].type)
    return pc.binary_join_element_wise(parts["currency"], parts["unit"], empty)


def _converted(
    values: Floats, parts: dict[str, pa.Array], column: Any, fitted: Notation | None
) -> tuple[Floats, str]:
    """The values in the fitted unit, or else the commonest. A rare foreign unit gives NaN."""
    coded = _units(parts).fill_null("").dictionary_encode()
    units, codes = coded.dictionary.to_pylist(), coded.indices.to_numpy()
    counts = np.bincount(codes[~np.isnan(values)], minlength=len(units))
    written = [units[k] for k in np.argsort(-counts, kind="stable") if units[k] and counts[k]]
    if not written:
        return values, ""
    target = (fitted and fitted.unit) or _without_multiplier(written[0])[0]
    factors = np.array([_factor(unit, target) for unit in units])
    if counts[np.isnan(factors)].sum() > counts.sum() / 10:
        other = next(unit for unit in written if np.isnan(_factor(unit, target)))
        problem = f"column {column!r} has numbers in {other!r} where others are in {target!r}. "
        cure = Message(
            "Convert them to one unit.",
            "" if fitted else Message(" Or: ", declare(column, "categories")),
        )
        raise ColumnError(Message(problem, cure))
    return values * factors[codes], target


def _without_multiplier(unit: str) -> tuple[str, float]:
    """``$1.2M`` has the unit ``$`` and the multiplier a million."""
    match = re.fullmatch(r"(\W?)(k|K|M|mn|B|bn)", unit)
    return (match[1], FAMILIES[0][match[2]]) if match else (unit, 1.0)


def _factor(unit: str, target: str) -> float:
    """What turns ``unit`` into ``target``, or NaN. A bare number is in the column's unit."""
    unit, multiplier = _without_multiplier(unit)
    names = [re.sub(r"(?<=\w\w)s?\.?$", "", name.lower()) for name in (unit, target)]
    if not unit or names[0] == names[1]:
        return multiplier
    family = next((sizes for sizes in FAMILIES[1:] if sizes.keys() >= set(names)), None)
    return np.nan if family is None else family[names[0]] / family[names[1]]


def _other_forms(cells: pa.Array, with_yes: bool) -> Floats:
    """Times of day or durations, in seconds; true and false; and NaN for anything else."""
    *fields, half = pc.extract_regex(cells, CLOCK).flatten()
    hours, minutes, seconds = (
        pc.utf8_lpad(part, 1, "0").cast(pa.float64()).to_numpy(zero_copy_only=False)
        for part in fields
    )
    hours = np.where(matches(half, "."), hours % 12 + 12 * matches(half, "[pP]"), hours)
    values = 3600 * hours + 60 * minutes + seconds
    for value, words in enumerate([FALSE_WORDS, TRUE_WORDS]):
        values[matches(cells, f"(?i)^(?:{'|'.join(words if with_yes else words[:1])})$")] = value
    return values
