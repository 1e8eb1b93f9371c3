"""What ``label`` says about its result."""

import math
from collections.abc import Iterator
from pathlib import Path

from .._base.messages import Argument, Message
from ..io.names import some
from ..jobs.label import LabelResult, StartResult
from ..jobs.predict import Prediction
from ..jobs.results import ClassSummary


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(result: LabelResult) -> Iterator[tuple[str, str]]:
    """The title and the text of each line."""
    summary = result.summary
    given, classes = summary.given, summary.classes
    yield from (("read", note) for note in result.notes)
    yield "rows", f"{summary.n_rows:,}, joined by {_count(summary.n_edges, 'edge')}"
    if classes:
        counts = [f"{name} ({count})" for name, count in given.value_counts().sort_index().items()]
        yield "labels", f"{len(given):,}: {some(counts)}"
    elif summary.tags is not None:
        sizes = summary.tags.sort_values(ascending=False, kind="stable").items()
        yield "labels", f"{len(summary.tags):,}, given for {_count(len(given), 'row')}"
        yield "rows with", some([f"{name} ({size:,.0f})" for name, size in sizes])
    else:
        yield "labels", f"{len(given):,}, from {given.min():g} to {given.max():g}"
    yield "method", summary.method
    if classes:
        yield from _checks(classes)
    if own := summary.validation:
        yield "accuracy", f"R² {own.r2:.2f} and a typical error of {own.rmse:.3g}, on hidden values"
    yield "unreachable", _count(summary.n_unreachable, "row")
    if summary.n_tied:
        yield "tied", _count(summary.n_tied, "row")
    if summary.n_abstained:
        yield "left blank", f"{_count(summary.n_abstained, 'row')}, as unsure or novel"
    if summary.error_bound == math.inf:
        yield "error bound", "none for this method (p-laplace and laplace prove one)"
    else:
        certified = f"; {classes.n_certified:,} labels certified" if classes else ""
        yield "error bound", f"{summary.error_bound:.1e}, proven{certified}"
    if path := result.suggestions:
        yield "label next", _fill_in(path)
    yield "time", f"{result.seconds:.1f} s"


def describe_start(result: StartResult) -> Iterator[tuple[str, str]]:
    yield from (("read", note) for note in result.notes)
    yield "rows", f"{result.n_rows:,}"
    yield "labels", f"none yet, so it only chose {_count(result.n_suggested, 'typical row')}"
    yield "label first", _fill_in(result.suggestions)


def describe_prediction(result: Prediction) -> Iterator[tuple[str, str]]:
    yield from (("read", note) for note in result.notes)
    statuses, n_rows = result.statuses, result.statuses.total()
    yield "rows", f"{n_rows:,}"
    if result.labels:
        yield "labels", some([f"{name} ({count:,})" for name, count in result.labels.most_common()])
        yield (
            "expected",
            f"{result.confidence / n_rows:.0%} right, if they are like the fitted rows",
        )
    yield "unreachable", _count(statuses["unreachable"], "row")
    if blank := statuses["unsure"] + statuses["novel"]:
        yield "left blank", f"{_count(blank, 'row')}, as unsure or novel"
    yield "time", f"{result.seconds:.1f} s"


def _fill_in(path: Path) -> Message:
    return Message(f"fill in {path}, and run again adding ", Argument("labels", str(path)))


def _checks(classes: ClassSummary) -> Iterator[tuple[str, str]]:
    if parts := [f"{name} {part:.0%}" for name, part in classes.evidence.items() if part >= 0.05]:
        yield "evidence", ", ".join(parts)
    if classes.expected:
        low, estimate, high = classes.expected
        yield "expected", f"{estimate:.0%} of the other rows right, likely {low:.0%} to {high:.0%}"
    if classes.n_novel:
        yield "novel", f"{_count(classes.n_novel, 'row')} may be of a class that has no label"
    if classes.accuracy is None:
        yield "accuracy", "too few labels to cross-validate"
    else:
        yield (
            "accuracy",
            f"{classes.accuracy:.0%}, cross-validated on {classes.n_validated:,} labels",
        )
    if classes.doubtful is None:
        yield "doubtful", "too few labels to check"
    elif names := [f"{name} ({label})" for name, label in classes.doubtful.items()]:
        yield "doubtful", f"{_count(len(names), 'given label')}: {some(names)}"
    else:
        yield "doubtful", "none found"
