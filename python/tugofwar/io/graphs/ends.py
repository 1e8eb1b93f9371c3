"""Which columns of an edge list hold the two ends, and which the weights.

The ends are those that the user or the header names. Failing that they are the first two, unless
the cells speak against it: the two ends of a graph share more ids than other columns do.
"""

import re
from itertools import combinations

import pandas as pd

from ..._base.messages import Argument, Message
from ...features.tables.ids import FEW_ROWS
from ..input_file import FileError, listed
from ..names import IDS, SOURCES, TARGETS, WEIGHTS, bare_name, counts_rows, words
from ..options import EdgeOptions
from ..tables.table import Table

# The numbers and the lists of words are all judgements.
SAMPLE, MAX_COMPARED = 20_000, 8  # the rows and the columns whose ids are compared
# Pairs of whole names for the ends. As mere words they would match start_time and end_time.
PAIRS = [("start_id", "end_id"), ("_start", "_end"), ("start_node", "end_node"), ("head", "tail")]
PAIRS += [("subject", "object"), ("u", "v"), ("origin", "dest"), ("origin", "destination")]
PAIRS += [("sender", "receiver"), ("sender", "recipient"), ("citing", "cited")]
EDGE_IDS = {"id", "edge", "link", "key", "row"}  # of a column that numbers the edges
QUANTITIES = WEIGHTS | {"rating", "time", "timestamp", "date", "distance", "length", "cost"}
# A p-value, a rank or a distance is smaller for a closer pair, and so is no weight.
DISSIMILARITIES = {"p", "q", "e", "rank", "distance", "cost"}
# Words that say which end a column holds, and not what kind of node.
ROLES = SOURCES | TARGETS | {"start", "end", "id", "ids", "node", "vertex", "name", "key", "index"}
# If either end's name holds one of these, both ends are the same kind of node.
PEERS = re.compile(
    "friend|follow|parent|child|neighbo|cit(ed|ing)|send|receiv|recipient|call|head|left|"
    "first|other|origin|subject|manager|partner|contact|refer|trust|vote[re]|rate[re]|winner"
)
WHICH_ENDS = Message("Name them with ", listed("and", "source_column", "target_column"))


def find_ends(table: Table, cells: pd.DataFrame, options: EdgeOptions) -> tuple[int, int]:
    given = [_given_column(table, cells, options, f"{end}_column") for end in ("source", "target")]
    weight = _given_column(table, cells, options, "weight_column")
    columns = [k for k in cells if k != weight and _is_filled(table, cells, k)]
    if given == [None, None]:
        candidates = _candidates(table, columns)
        if (named := _by_name(table, columns)) is None:
            placed = _by_place(table, cells, candidates)
            _refuse_stand_in(table, placed, _by_name(table, list(cells)) or (), columns)
            return placed
        if set(named) != set(candidates[:2]) and _has_rival(
            cells, named, candidates[:MAX_COMPARED]
        ):
            raise _which_ends(table)
        return named
    ends = [k for k in given if k is not None]
    if len(ends) == 1:
        pair = list(_by_name(table, columns) or ())
        candidates = pair if ends[0] in pair else _candidates(table, columns)
        others = [k for k in candidates if k != ends[0]]
        ends.insert(given.index(None), others[0] if len(others) == 1 else ends[0])
    if ends[0] == ends[1] or weight in ends:
        raise table.source.error("the two ends need a column each, of their own. ", WHICH_ENDS)
    return ends[0], ends[1]


def _given_column(
    table: Table, cells: pd.DataFrame, options: EdgeOptions, argument: str
) -> int | None:
    if (name := getattr(options, argument)) is None:
        return None
    if (place := table.find(name, argument)) not in cells:
        raise table.source.error(Argument(argument), f" is {name!r}, which is empty.")
    return place


def _is_filled(table: Table, cells: pd.DataFrame, column: int) -> bool:
    return any(table.sample(column)) or (cells[column] != "").any()


def _stem(name: str) -> frozenset[str]:
    """The words without the letter or the number that tells two columns apart."""
    return frozenset(word for word in words(name) if len(word) > 1)


def _by_name(table: Table, columns: list[int]) -> tuple[int, int] | None:
    if not table.has_header:
        return None
    names = {k: table.names[k] for k in columns}
    places = {bare_name(name): k for k, name in reversed(names.items())}
    # Pairs such as from_id and to_id, each with the other words in its two names.
    froms = {k: words(name) - SOURCES for k, name in names.items() if words(name) & SOURCES}
    tos = {k: words(name) - TARGETS for k, name in names.items() if words(name) & TARGETS}
    directed = [(i, j, froms[i] | tos[j]) for i in froms for j in tos if i != j]
    stems: dict[frozenset[str], list[int]] = {}
    for k, name in names.items():
        stems.setdefault(_stem(name), []).append(k)
    # From the clearest to the least clear: from and to, head and tail, from_id and to_id, and
    # node1 and node2.
    choices = [(i, j) for i, j, rest in directed if not rest]
    choices += [(places[a], places[b]) for a, b in PAIRS if a in places and b in places]
    choices += [(i, j) for i, j, rest in directed if rest <= IDS and froms[i] == tos[j]]
    choices += [
        (pair[0], pair[1])
        for stem, pair in stems.items()
        if stem & IDS and len(pair) == 2 and all(bare_name(names[k]) not in stem for k in pair)
    ]
    # A lone directed pair will do, unless it is a range such as valid_from and valid_to.
    if not choices and len(directed) == 1 and not directed[0][2] & (QUANTITIES | {"valid", "year"}):
        return directed[0][:2]
    return next(iter(choices), None)


def _candidates(table: Table, columns: list[int]) -> list[int]:
    """The columns without the quantities and a writer's index, as long as two remain."""
    index = [k for k in table.index if k in columns]
    ordered = [*index, *(k for k in columns if k not in index)]
    plain = [k for k in ordered if not (words(table.names[k]) & QUANTITIES)]
    plain = plain if len(plain) >= 2 else ordered
    named = [k for k in plain if table.names[k] and bare_name(table.names[k]) != "index"]
    return named if len(named) >= 2 else plain


def _by_place(table: Table, cells: pd.DataFrame, columns: list[int]) -> tuple[int, int]:
    if len(columns) < 2:
        problem = "an edge list has two ids in each row, but this has one. See "
        raise table.source.error(problem, table.source.option("separator"))
    if len(columns) > 2 and not _first_two_fit(table, cells, columns[:MAX_COMPARED]):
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
    """Whether the first two columns can be the ends, to judge by the ids that columns share."""
    sample = cells.iloc[:: 1 + len(cells) // SAMPLE]
    ids = {k: set(sample[k].tolist()) - {""} for k in columns}
    overlaps = {  # Jaccard's index
        (i, j): len(ids[i] & ids[j]) / (len(ids[i] | ids[j]) or 1)
        for i, j in combinations(columns, 2)
    }
    first, second, third, *_ = columns
    overlap, best_rival = overlaps.pop((first, second)), max(overlaps.values())
    is_long = len(cells) >= FEW_ROWS
    is_counter = len(cells) > 1 and counts_rows(table.sample(first))
    texts = [k for k in columns[2:] if not any(re.match(r"[-+.]?\d", cell) for cell in ids[k])]
    if texts and (not overlap or any(overlaps[end, k] for end in (first, second) for k in texts)):
        return False
    # The other usual layouts are "edge id, source, target" and "source, relation, target".
    last_two, outer_two = overlaps[second, third], overlaps[first, third]
    if not _follows_convention(table):
        is_edge_id = is_counter and (is_long or last_two > 0)
        is_edge_id |= words(table.names[first]) <= EDGE_IDS
        return not is_edge_id and (overlap > best_rival or not best_rival)
    # Weights may equal ids by chance, so the cells must also have the shape of another layout.
    # The factors of 2 and the overlap of a half are judgements of what is too much for chance.
    if not is_long:
        is_edge_id = is_counter and last_two > overlap == 0
    elif is_counter:
        is_edge_id = last_two >= overlap
    else:
        is_edge_id = len(ids[first]) == len(sample) and last_two > 2 * overlap
    has_few_values = 2 * len(ids[second]) <= len(ids[third])
    is_relation = outer_two > overlap and has_few_values and (is_long or not overlap)
    return not (is_edge_id or is_relation or (is_long and best_rival > max(overlap, 0.5)))


def _follows_convention(table: Table) -> bool:
    """With no header, or one in a comment, the columns are source, target and weight."""
    return not table.has_header or table.reader.starts_with_mark


def find_weights(
    table: Table, cells: pd.DataFrame, ends: tuple[int, int], options: EdgeOptions
) -> int | None:
    if options.unweighted:
        return None
    if options.weight_column is not None:
        return table.find(options.weight_column, "weight_column")
    rest = [k for k in cells if k not in (*ends, *table.index) and _is_filled(table, cells, k)]
    strengths = [k for k in rest if words(table.names[k]) & WEIGHTS]
    named = [k for k in rest if bare_name(table.names[k]) == "weight"]
    named = named or [k for k in strengths if not words(table.names[k]) & DISSIMILARITIES]
    possible = named or [k for k in rest if _may_be_weights(table, k)]
    if not possible:
        return None
    is_third = _follows_convention(table) and [*sorted(ends), *possible] == list(cells)[:3]
    if len(possible) == 1 and (named or is_third):
        return possible[0]
    question = f"which of the columns {table.listing} holds weights? Pass "
    raise table.source.error(question, listed("or", "weight_column", "unweighted"))


def _may_be_weights(table: Table, column: int) -> bool:
    cells = [cell for cell in table.sample(column) if cell]
    if words(table.names[column]) & {"id", "key"} or not table.names[column]:
        return False
    if not table.has_header and len(cells) > 1 and column == 0 and counts_rows(cells):
        return False
    return not cells or any(re.match(r"\W?\s?[-+.]?\d", cell) for cell in cells)


def are_two_kinds(source: str, target: str) -> bool:
    """Whether the names of the two ends, such as user_id and item_id, are of different things."""
    one, other = (_stem(name) - ROLES for name in (source, target))
    peers = PEERS.search(f"{source} {target}".lower()) or f"co{source}".lower() == target.lower()
    return bool(one and other) and one.isdisjoint(other) and not peers
