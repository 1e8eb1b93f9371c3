"""Which columns of an edge list hold the two ends, and which the weights.

The ends are those that the user or the header names. Failing that they are the first two, unless
the cells speak against it: the two ends of a graph share more ids than other columns do.
"""

import re
from itertools import combinations

import pandas as pd

from ..._base.messages import Argument, Message
from ...features.tables.ids import FEW_ROWS
from ..input_file import FileError
from ..names import IDS, SOURCES, TARGETS, WEIGHTS, meaning, words
from ..options import EdgeOptions
from ..tables.cells import counts_rows
from ..tables.table import Table

SAMPLE = 20_000  # rows by which to compare columns
WIDEST = 8  # columns to compare
# These name the ends only as a whole, since start_time and end_time do not.
PAIRS = [("start_id", "end_id"), ("_start", "_end"), ("start_node", "end_node"), ("head", "tail")]
PAIRS += [("subject", "object"), ("u", "v"), ("origin", "dest"), ("origin", "destination")]
PAIRS += [("sender", "receiver"), ("sender", "recipient"), ("citing", "cited")]
EDGE_IDS = {"id", "edge", "link", "key", "row"}
QUANTITIES = WEIGHTS | {"rating", "time", "timestamp", "date", "distance", "length", "cost"}
# Words that say which end a column holds, and not what kind of node.
ROLES = SOURCES | TARGETS | {"start", "end", "id", "ids", "node", "vertex", "name", "key", "index"}
# With one of these at either end, the other is of the same kind.
PEERS = re.compile(
    "friend|follow|parent|child|neighbo|cit(ed|ing)|send|receiv|recipient|call|head|left|"
    "first|other|origin|subject|manager|partner|contact|refer|trust|vote[re]|rate[re]|winner"
)
WHICH_ENDS = Message(
    "Name them with ", Argument("source_column"), " and ", Argument("target_column"), "."
)


def find_ends(table: Table, cells: pd.DataFrame, options: EdgeOptions) -> tuple[int, int]:
    given = [
        None if name is None else _filled(table, cells, name, argument)
        for name, argument in [
            (options.source_column, "source_column"),
            (options.target_column, "target_column"),
        ]
    ]
    weight = options.weight_column and _filled(table, cells, options.weight_column, "weight_column")
    columns = [k for k in cells if k != weight and (any(table.sample(k)) or (cells[k] != "").any())]
    if given == [None, None]:
        candidates = _candidates(table, columns)
        if (named := _by_name(table, columns)) is None:
            placed = _by_place(table, cells, candidates)
            _refuse_stand_in(table, placed, _by_name(table, list(cells)) or (), columns)
            return placed
        if set(named) != set(candidates[:2]) and _has_rival(cells, named, candidates[:WIDEST]):
            raise _which_ends(table)
        return named
    ends = [k for k in given if k is not None]
    if len(ends) == 1:
        pair = _by_name(table, columns) or ()
        others = [
            k for k in (pair if ends[0] in pair else _candidates(table, columns)) if k != ends[0]
        ]
        ends.insert(given.index(None), others[0] if len(others) == 1 else ends[0])
    if ends[0] == ends[1] or weight in ends:
        raise table.source.error("the two ends need a column each, of their own. ", WHICH_ENDS)
    return ends[0], ends[1]


def _filled(table: Table, cells: pd.DataFrame, name: str, argument: str) -> int:
    if (place := table.find(name, argument)) not in cells:
        raise table.source.error(Argument(argument), f" is {name!r}, which is empty.")
    return place


def _stem(name: str) -> frozenset[str]:
    """The words without the letter or the number that tells two columns apart."""
    return frozenset(word for word in words(name) if len(word) > 1)


def _by_name(table: Table, columns: list[int]) -> tuple[int, int] | None:
    if not table.headed:
        return None
    names = {k: table.names[k] for k in columns}
    places = {meaning(name): k for k, name in reversed(names.items())}
    directed = [
        (i, j, (words(names[i]) - SOURCES) | (words(names[j]) - TARGETS))
        for i in columns
        if words(names[i]) & SOURCES
        for j in columns
        if words(names[j]) & TARGETS and i != j
    ]
    stems: dict[frozenset[str], list[int]] = {}
    for k, name in names.items():
        stems.setdefault(_stem(name), []).append(k)
    choices = [
        *((i, j) for i, j, rest in directed if not rest),
        *((places[a], places[b]) for a, b in PAIRS if a in places and b in places),
        *((i, j) for i, j, rest in directed if rest <= IDS and _twins(names[i], names[j])),
        *(
            (pair[0], pair[1])
            for stem, pair in stems.items()
            if stem & IDS and len(pair) == 2 and all(meaning(names[k]) not in stem for k in pair)
        ),
    ]
    if not choices and len(directed) == 1 and not directed[0][2] & (QUANTITIES | {"valid", "year"}):
        return directed[0][:2]
    return next(iter(choices), None)


def _twins(source: str, target: str) -> bool:
    return words(source) - SOURCES == words(target) - TARGETS


def _candidates(table: Table, columns: list[int]) -> list[int]:
    """Without the quantities and a writer's index, as long as two columns remain."""
    index = [k for k in table.index if k in columns]
    ordered = [*index, *(k for k in columns if k not in index)]
    plain = [k for k in ordered if not (words(table.names[k]) & QUANTITIES)]
    plain = plain if len(plain) >= 2 else ordered
    named = [k for k in plain if table.names[k] and meaning(table.names[k]) != "index"]
    return named if len(named) >= 2 else plain


def _by_place(table: Table, cells: pd.DataFrame, columns: list[int]) -> tuple[int, int]:
    if len(columns) < 2:
        raise table.source.error(
            "an edge list has two ids in each row, but this has one. See ",
            table.source.option("separator"),
            ".",
        )
    if len(columns) > 2 and not _first_two_fit(table, cells, columns[:WIDEST]):
        raise _which_ends(table)
    return columns[0], columns[1]


def _refuse_stand_in(
    table: Table, ends: tuple[int, int], named: tuple[int, ...], filled: list[int]
) -> None:
    """If the header pairs one end with an empty column, the other end is not known."""
    empty = [k for k in named if k not in filled]
    if empty and set(named) & set(ends):
        raise table.source.error(
            f"{table.title(empty[0])} is empty. Fill it in, or are the ends in other columns? ",
            WHICH_ENDS,
        )


def _which_ends(table: Table) -> FileError:
    question = f"which of the columns {table.listing} hold the two ends of an edge? "
    return table.source.error(question, WHICH_ENDS)


def _has_rival(cells: pd.DataFrame, named: tuple[int, int], columns: list[int]) -> bool:
    """A column called source may say where a row is from, and target what to predict."""
    ids = {k: set(cells[k].iloc[:SAMPLE].tolist()) - {""} for k in {*named, *columns}}
    fewest = min(len(ids[k]) for k in named)
    if len(cells) < FEW_ROWS or fewest >= FEW_ROWS or ids[named[0]] & ids[named[1]]:
        return False
    return any(len(ids[i] & ids[j]) > fewest for i, j in combinations(columns, 2))


def _first_two_fit(table: Table, cells: pd.DataFrame, columns: list[int]) -> bool:
    sample = cells.iloc[:: 1 + len(cells) // SAMPLE]
    ids = {k: set(sample[k].tolist()) - {""} for k in columns}
    shared = {
        (i, j): len(ids[i] & ids[j]) / (len(ids[i] | ids[j]) or 1)
        for i, j in combinations(columns, 2)
    }
    first, second, third, *_ = columns
    own, many = shared.pop((first, second)), len(cells) >= FEW_ROWS
    counts = len(cells) > 1 and counts_rows(table.sample(first))
    texts = [k for k in columns[2:] if not any(re.match(r"[-+.]?\d", cell) for cell in ids[k])]
    if texts and (not own or any(shared[end, k] for end in (first, second) for k in texts)):
        return False
    after, around = shared[second, third], shared[first, third]
    if not by_convention(table):
        is_index = (counts and (many or after > 0)) or words(table.names[first]) <= EDGE_IDS
        return not is_index and (own > max(shared.values()) or not any(shared.values()))
    # Weights may equal ids by chance, so the cells must also have the shape of another layout.
    if many:
        is_index = after >= own if counts else len(ids[first]) == len(sample) and after > 2 * own
    else:
        is_index = counts and after > own == 0
    is_relation = around > own and 2 * len(ids[second]) <= len(ids[third]) and (many or not own)
    return not (is_index or is_relation or (many and max(shared.values()) > max(own, 0.5)))


def by_convention(table: Table) -> bool:
    """With no header, or one in a comment, the columns are source, target and weight."""
    return not table.headed or table.commented


def find_weights(
    table: Table, cells: pd.DataFrame, ends: tuple[int, int], options: EdgeOptions
) -> int | None:
    if options.unweighted:
        return None
    if options.weight_column is not None:
        return table.find(options.weight_column, "weight_column")
    rest = [k for k in cells if k not in ends and k not in table.index]
    rest = [k for k in rest if any(table.sample(k)) or (cells[k] != "").any()]
    named = [k for k in rest if meaning(table.names[k]) == "weight"]
    named = named or [k for k in rest if _is_strength(words(table.names[k]))]
    possible = named or [k for k in rest if _may_weigh(table, k)]
    if not possible:
        return None
    follows = by_convention(table) and [*sorted(ends), *possible] == list(cells)[:3]
    if len(possible) == 1 and (named or follows):
        return possible[0]
    raise table.source.error(
        f"which of the columns {table.listing} holds weights? Pass ",
        Argument("weight_column"),
        " or ",
        Argument("unweighted"),
        ".",
    )


def _is_strength(name: set[str]) -> bool:
    """A p-value, a rank or a distance is smaller for a closer pair."""
    return bool(name & WEIGHTS) and name.isdisjoint({"p", "q", "e", "rank", "distance", "cost"})


def _may_weigh(table: Table, column: int) -> bool:
    cells = [cell for cell in table.sample(column) if cell]
    if words(table.names[column]) & {"id", "key"} or not table.names[column]:
        return False
    if not table.headed and len(cells) > 1 and column == 0 and counts_rows(cells):
        return False
    return not cells or any(re.match(r"\W?\s?[-+.]?\d", cell) for cell in cells)


def are_two_kinds(source: str, target: str) -> bool:
    """Whether the names of the two ends, such as user_id and item_id, are of different things."""
    one, other = (_stem(name) - ROLES for name in (source, target))
    peers = PEERS.search(f"{source} {target}".lower()) or f"co{source}".lower() == target.lower()
    return bool(one and other) and one.isdisjoint(other) and not peers
