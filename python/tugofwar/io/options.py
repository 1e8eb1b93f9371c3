"""What a user can say about a file. None leaves the answer to the reader."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

REPEATS = ("max", "sum", "mean")


@dataclass(frozen=True, kw_only=True)
class Format:
    """How a table is laid out in its file."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    skip_rows: int | None = None
    comments: bool | None = None
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Columns:
    """The columns of a table of points or nodes that are no features."""

    id_column: str | None = None
    label_column: str | None = None
    ignore: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class EdgeOptions:
    """How the edges in a file become a graph."""

    source_column: str | None = None
    target_column: str | None = None
    weight_column: str | None = None
    unweighted: bool = False
    repeats: str | None = None  # one of REPEATS
    bipartite: bool | None = None
    directed: bool | None = None


@dataclass(frozen=True)
class RawOptions:
    """What a job needs from a table, beside its ids and labels."""

    texts: tuple[str, ...] = ()  # the columns of free text
    image: str | None = None  # the column of paths to images
    others: bool = True  # whether the columns that are not named are features too
    kinds: Mapping[str, str] = field(default_factory=dict)  # as declared, by column
    keep: tuple[str, ...] | None = None  # to copy to the output. An empty tuple means all.
    shown: bool = False  # whether to ignore ``keep``, and keep the columns that a person reads
    aside: tuple[str, ...] = ()  # columns that are no features, and are read with the kept ones

    @property
    def named(self) -> list[str]:
        return [name for name in (*self.texts, self.image) if name is not None]


@dataclass(frozen=True)
class Context:
    """What a reader may know from the rest of the job."""

    ids: Set[str] = frozenset()  # that the job's other files mention
    id_columns: Set[str] = frozenset()  # what the labels files call their ids
    columns: Set[str] = frozenset()  # of the labels files, so the data need not have them
    keep_spellings: bool = False
    raw: RawOptions = RawOptions()
