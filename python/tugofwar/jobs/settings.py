"""The settings of a job. A field has the name by which messages refer to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .._base.messages import Argument, Message
from ..io.options import Columns, EdgeOptions, Format


@dataclass(frozen=True, kw_only=True)
class EncoderSettings:
    """With none of them, each column of a table is taken by its look."""

    encoder: tuple[str, ...] = ()
    text_column: tuple[str, ...] = ()
    image_column: str | None = None
    kinds: tuple[tuple[str, str], ...] = ()  # pairs of a column and its kind
    prefix: str | None = None


@dataclass(frozen=True, kw_only=True)
class HintSettings:
    classes: tuple[tuple[str, str], ...] = ()  # pairs of a name and a description, or ""
    classes_file: Path | None = None
    guess_column: tuple[str, ...] = ()
    guess_confidence_column: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.guess_column, *self.guess_confidence_column)

    @property
    def given(self) -> str | None:
        """The name of a setting that gives hints, if any does."""
        return next(
            (k for k in ("classes_file", "classes", "guess_column") if getattr(self, k)), None
        )


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    """A file of points, a folder of images, a graph, or a graph and a table of its nodes."""

    points: Path | None = None
    edges: Path | None = None
    format: Format = field(default_factory=Format)
    nodes_format: Format = field(default_factory=Format)  # where it differs from the edges'
    edges_format: Format = field(default_factory=Format)
    columns: Columns = field(default_factory=Columns)
    edge_options: EdgeOptions = field(default_factory=EdgeOptions)
    encoding: EncoderSettings = field(default_factory=EncoderSettings)
    hints: HintSettings = field(default_factory=HintSettings)
    keep_spellings: bool = False
    standardize: bool | None = None
    n_neighbors: int | None = None
    metric: str | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.points, self.edges) if path]


@dataclass(frozen=True, kw_only=True)
class LabelSettings:
    """Files of ids and labels, and how to take the labels, also those in a column of the data."""

    labels: tuple[Path, ...] = ()
    format: Format = field(default_factory=Format)
    blank: tuple[str, ...] = ()  # texts that mean no label
    skip_unknown: bool = False
    overrule: bool = False  # whether a later file may correct an earlier one


@dataclass(frozen=True, kw_only=True)
class MethodSettings:
    """The method, and those of its options that are not left at their defaults."""

    method: str | None = None
    regress: bool = False
    multi_label: str | None = None  # what stands between the labels in a cell
    p: float | None = None
    weighted: bool = False
    order: int | None = None
    tol: float | None = None
    max_iter: int | None = None
    balance: bool = False
    class_prior: str | Mapping[str, float] | None = None


@dataclass(frozen=True, kw_only=True)
class OutputSettings:
    """The files to write. With none, the job only returns its result."""

    output: Path | None = None
    abstain: float | None = None  # the least confidence for which a label is written
    doubts: bool = False  # whether to add the chance that each given label is wrong
    suggest: int | None = None
    suggest_file: Path | None = None
    plot: Path | None = None
    save_graph: Path | None = None
    save_model: Path | None = None
    keep_columns: tuple[str, ...] | None = None  # an empty tuple means all


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    seed: int = 0
    n_jobs: int | None = None
    progress: bool = False
    device: str | None = None
    cache: bool = True


@dataclass(frozen=True, kw_only=True)
class LabelJob:
    data: DataSettings
    labels: LabelSettings = field(default_factory=LabelSettings)
    method: MethodSettings = field(default_factory=MethodSettings)
    outputs: OutputSettings = field(default_factory=OutputSettings)
    run: RunSettings = field(default_factory=RunSettings)


@dataclass(frozen=True, kw_only=True)
class PredictJob:
    model: Path
    rows: Path
    rows_suffix: str | None = None  # that names their format, if their own name need not
    format: Format = field(default_factory=Format)
    columns: Columns = field(default_factory=Columns)
    text_column: tuple[str, ...] = ()  # in place of the model's, in their order
    image_column: str | None = None
    kinds: tuple[tuple[str, str], ...] = ()  # for a decimal mark, or an order of dates
    allow_drift: bool = False
    output: Path | None = None
    abstain: float | None = None
    keep_columns: tuple[str, ...] | None = None
    run: RunSettings = field(default_factory=RunSettings)


@dataclass(frozen=True, kw_only=True)
class AuditJob:
    """``accuracy``, ``alpha`` and ``seed`` are those of the record, unless they are given."""

    predictions: Path
    format: Format = field(default_factory=Format)
    columns: Columns = field(default_factory=Columns)
    confidence_column: str | None = None
    accuracy: float | None = None
    alpha: float | None = None
    seed: int | None = None
    answers: tuple[Path, ...] = ()
    answers_format: Format = field(default_factory=Format)
    keep_spellings: bool = False
    ask: int = 0
    ask_file: Path | None = None
    keep_columns: tuple[str, ...] | None = None  # to show beside the questions
    record: Path | None = None
    output: Path | None = None
    report: Path | None = None


def no_effect(name: str, *reason: str | Argument) -> ValueError:
    """The error for a setting that would otherwise be ignored in silence."""
    return ValueError(Message(Argument(name), " has no effect ", *reason, ". Leave it out."))
