"""What each command says about its result, as pairs of a title and a text."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from .._base.messages import Argument, Message
from ..io.names import some

if TYPE_CHECKING:  # A command must not load the jobs of the others.
    from ..jobs.audit import AuditResult
    from ..jobs.label import LabelResult, StartResult
    from ..jobs.predict import Prediction
    from ..jobs.results import ClassSummary
    from ..jobs.unsupervised import JobResult
    from ..sharded.output import ShardsResult

Lines: TypeAlias = Iterator[tuple[str, str]]

# Judgements: the least share of the evidence that is worth naming, and how many ranks to show.
MIN_EVIDENCE, TOP_RANKS = 0.05, 5
UNKNOWN = "unknown without labels"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _notes(notes: Iterable[str]) -> Lines:
    return (("read", note) for note in notes)


def _fill_in(path: Path, kept: str = "") -> Message:
    return Message(f"fill in {path}, and run again adding ", Argument("labels", str(path)), kept)


def labelling(result: "LabelResult") -> Lines:
    summary = result.summary
    given, classes = summary.given, summary.classes
    yield from _notes(result.notes)
    yield "rows", f"{summary.n_rows:,}, joined by {_count(summary.n_edges, 'edge')}"
    if summary.directed:
        yield (
            "links",
            "directed" + ", but this method takes them both ways" * (not summary.uses_direction),
        )
    if given.empty:
        yield "labels", "none yet"
        yield "classes", some(classes.names if classes else [])
    elif classes:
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
        yield from _reliability(classes) if len(given) else _unchecked(classes, result.suggestions)
    if fit := summary.validation:
        yield "accuracy", f"R² {fit.r2:.2f} and a typical error of {fit.rmse:.3g}, on hidden values"
    yield "unreachable", _count(summary.n_unreachable, "row")
    if summary.n_tied:
        yield "tied", _count(summary.n_tied, "row")
    if summary.n_abstained:
        yield "left blank", f"{_count(summary.n_abstained, 'row')}, as unsure or novel"
    if summary.error_bound == math.inf:
        yield "error bound", "none for this method (p-laplace and laplace prove one)"
    else:
        yield _error_bound(summary.error_bound, classes.n_certified if classes else None)
    if result.suggestions:
        yield "label next", _fill_in(result.suggestions, " to the labels that this run had")
    yield "time", f"{result.seconds:.1f} s"


def _error_bound(bound: float, n_certified: int | None) -> tuple[str, str]:
    certified = "" if n_certified is None else f"; {n_certified:,} labels certified"
    return "error bound", f"{bound:.1e}, proven{certified}"


def _reliability(classes: "ClassSummary") -> Lines:
    shares = classes.evidence.items()
    if sources := [f"{name} {share:.0%}" for name, share in shares if share >= MIN_EVIDENCE]:
        yield "evidence", ", ".join(sources)
    if classes.expected:
        low, estimate, high = classes.expected
        yield "expected", f"{estimate:.0%} of the other rows right, likely {low:.0%} to {high:.0%}"
    if classes.n_novel:
        yield "novel", f"{_count(classes.n_novel, 'row')} may be of a class that has no label"
    if (accuracy := classes.accuracy) is None:
        yield "accuracy", "too few labels to cross-validate"
    else:
        yield "accuracy", f"{accuracy:.0%}, cross-validated on {classes.n_validated:,} labels"
    if classes.doubtful is None:
        yield "doubtful", "too few labels to check"
    elif names := [f"{name} ({label})" for name, label in classes.doubtful.items()]:
        yield "doubtful", f"{_count(len(names), 'given label')}: {some(names)}"
    else:
        yield "doubtful", "none found"


def _unchecked(classes: "ClassSummary", suggestions: Path | None) -> Lines:
    if classes.expected:
        low, _, high = classes.expected
        yield "expected", f"{UNKNOWN}: anything from {low:.0%} to {high:.0%} right"
    if not suggestions:
        ask = Message("add ", Argument("suggest", 30), " and label those rows, ")
        yield "next", Message(ask, "to learn the accuracy and to raise it")


def first_suggestions(result: "StartResult") -> Lines:
    yield from _notes(result.notes)
    yield "rows", f"{result.n_rows:,}"
    yield "labels", f"none yet, so it only chose {_count(result.n_suggested, 'typical row')}"
    yield "label first", _fill_in(result.suggestions)


def prediction(result: "Prediction") -> Lines:
    yield from _notes(result.notes)
    statuses, n_rows = result.statuses, result.statuses.total()
    yield "rows", f"{n_rows:,}"
    if result.labels:
        yield "labels", some([f"{name} ({count:,})" for name, count in result.labels.most_common()])
        share = result.confidence / n_rows
        expected = f"{share:.0%} right, if they are like the fitted rows"
        yield "expected", expected if result.model.output.had_labels else UNKNOWN
    yield "unreachable", _count(statuses["unreachable"], "row")
    if n_blank := statuses["unsure"] + statuses["novel"]:
        yield "left blank", f"{_count(n_blank, 'row')}, as unsure or novel"
    yield "time", f"{result.seconds:.1f} s"


def audit(result: "AuditResult") -> Lines:
    from ..audit.report import as_given, claim

    state = result.record.state
    yield from _notes(result.notes)
    n_open, n_skipped = int(state.is_open.sum()), int(state.skipped.sum())
    answers = (
        f"{state.labels.size - n_open:,}, of which {state.was_wrong.sum():,} corrected a label"
    )
    yield "answers", answers + f"; {_count(n_skipped, 'row')} skipped" * bool(n_skipped)
    if state.proven:
        yield "proven", claim(state)
    else:
        yield "so far", claim(state)
        if state.blockage:
            yield "not proven", state.blockage
        elif state.accuracy:
            left = _count(state.answers_left() or 0, "more answer")
            yield "not proven", f"{as_given(state.accuracy)} takes about {left}"
    if result.questions:
        rows, again = _count(result.n_asked, "row"), Argument("answers", str(result.questions))
        yield (
            "answer next",
            Message(f"fill in the {rows} of {result.questions}, and run again with ", again),
        )
    elif n_open > n_skipped and not (state.proven or state.blockage):
        yield "answer next", Message("get rows to answer with ", Argument("ask", 100))
    yield "record", str(result.record_path)


def ranking(result: "JobResult") -> Lines:
    table = result.table
    best = some(table[table.status == "predicted"].nlargest(TOP_RANKS, "score").id.tolist())
    return _table(result, ("positives", f"{sum(table.status == 'given'):,}"), ("most alike", best))


def clustering(result: "JobResult") -> Lines:
    sizes = result.table.cluster[result.table.cluster != ""].value_counts()
    return _table(result, ("clusters", some([f"{k} ({size:,})" for k, size in sizes.items()])))


def _table(result: "JobResult", *details: tuple[str, str]) -> Lines:
    yield from _notes(result.notes)
    yield "rows", f"{len(result.table):,}"
    yield from details
    yield "unreachable", f"{sum(result.table.status == 'unreachable'):,}"
    yield "time", f"{result.seconds:.1f} s"


def shards(result: "ShardsResult") -> Lines:
    statuses = result.tally.statuses
    yield from _notes(result.notes)
    for title, text in labelling(result.fit) if result.fit else ():
        # These figures would describe only the sample, so those of all rows replace them below.
        if title not in ("time", "expected", "unreachable", "tied", "left blank"):
            yield "sample" if title == "rows" else title, text
    resumed = f"; {result.n_resumed:,} files were done already" if result.n_resumed else ""
    yield "rows", f"{statuses.total():,}, from {result.n_shards:,} shards{resumed}"
    if proof := result.proof:
        borders, size = f"{proof.n_boundary:,} border nodes", f"{proof.exchanged / 1e6:,.1f} MB"
        yield "graph", f"{proof.n_edges:,} edges in {proof.n_parts:,} parts, with {borders}"
        yield "rounds", f"{proof.rounds:,} in {proof.seconds:.1f} s, which exchanged {size}"
        yield _error_bound(proof.error_bound, proof.n_certified)
        if proof.n_hidden:
            yield "confidence", f"calibrated on {proof.n_hidden:,} hidden labels"
        elif proof.n_certified is not None:
            yield "confidence", "a rough guess from each row's lead, as no label was hidden"
    elif not result.had_labels:
        yield "expected", UNKNOWN
    elif result.tally.confidence:
        share = result.tally.confidence / (statuses.total() - statuses["given"])
        yield "expected", f"{share:.0%} of the rows without a label right"
    yield "unreachable", f"{statuses['unreachable']:,}"
    if n_blank := statuses["unsure"] + statuses["novel"]:
        yield "left blank", f"{n_blank:,}, as unsure or novel"
    yield "time", f"{result.seconds:.1f} s"
