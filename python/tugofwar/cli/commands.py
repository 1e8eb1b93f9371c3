"""A function for each subcommand. Each imports its own job, so that none waits for the others'."""

import gc
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.extras import requires_extra
from .._base.messages import Argument, Message, warn
from ..jobs.settings import LabelJob, no_effect
from .settings import audit_job, label_job, predict_job, say

if TYPE_CHECKING:
    from ..session.open_session import OpenSession

TITLE_WIDTH = 13  # The longest title in a summary, and two spaces.
DEMO_LABELS = 3  # For each class, as the demo's help says.


@contextmanager
def _importing() -> Iterator[None]:
    """Pauses the garbage collector, which would only slow imports down: they leave no garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _print_summary(lines: Iterable[tuple[str, str]], flags: Namespace) -> None:
    for title, text in lines:
        say(title.ljust(TITLE_WIDTH), text, flags)


def _print_table(table: Any, flags: Namespace) -> None:
    """Writes the results to standard output, unless the job has written them to a file."""
    from ..io.output import write_text

    if flags.output is None:
        write_text([table], sys.stdout.buffer, ",")
        sys.stdout.flush()


def _refuse_flags(flags: Namespace, reason: str, *names: str) -> None:
    for name in names:
        if getattr(flags, name) is not None:
            raise no_effect(name, reason)


def label(flags: Namespace) -> None:
    with _importing():
        from ..io.folders import holds_shards
        from ..jobs.label import LabelResult, label
        from . import summary

    job = label_job(flags)
    if flags.edges and holds_shards(flags.edges):
        from ..sharded.edges.job import label_edges

        _refuse_flags(flags, "on a folder of edges", "memory")
        return _print_summary(summary.shards(label_edges(job, flags.scheduler, flags.parts)), flags)
    _refuse_flags(flags, "without a folder of edges", "parts")
    if flags.points and holds_shards(flags.points):
        from ..sharded.rows.label import label_rows

        _refuse_flags(flags, "on a folder of rows", "edges")
        return _print_summary(summary.shards(label_rows(job, flags.scheduler, flags.memory)), flags)
    _refuse_flags(flags, "without a folder of Parquet files", "scheduler", "memory")
    if isinstance(result := label(job), LabelResult):
        _print_table(result.table, flags)
        _print_summary(summary.labelling(result), flags)
    else:
        _print_summary(summary.first_suggestions(result), flags)


def predict(flags: Namespace) -> None:
    with _importing():
        import shutil
        import tempfile

        from ..io.folders import holds_shards
        from ..io.output import write_tables, write_text
        from ..jobs.predict import Prediction
        from . import summary

    job = predict_job(flags)
    if holds_shards(flags.rows):
        from ..sharded.rows.predict import predict_rows

        return _print_summary(summary.shards(predict_rows(job, flags.scheduler)), flags)
    _refuse_flags(flags, "without a folder of Parquet files", "scheduler")
    prediction = Prediction(job)
    if flags.output is None:
        # A file may be refused at its very end, and then none of its rows must have been printed.
        with tempfile.TemporaryFile() as draft:
            write_text(prediction.tables(), draft, ",")
            draft.seek(0)
            shutil.copyfileobj(draft, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        write_tables(prediction.tables(), flags.output, prediction.permissions)
    _print_summary(summary.prediction(prediction), flags)


def rank(flags: Namespace) -> None:
    with _importing():
        from ..jobs.unsupervised import rank
        from . import summary

    result = rank(label_job(flags), flags.like, flags.positive)
    _print_table(result.table, flags)
    _print_summary(summary.ranking(result), flags)


def cluster(flags: Namespace) -> None:
    with _importing():
        from ..jobs.unsupervised import cluster
        from . import summary

    result = cluster(label_job(flags), flags.clusters)
    _print_table(result.table, flags)
    _print_summary(summary.clustering(result), flags)


def graph(flags: Namespace) -> None:
    with _importing():
        from ..jobs.unsupervised import save_graph

    job = label_job(flags)
    result = save_graph(job.data, flags.output, job.run)
    for note in result.notes:
        say("", note, flags)
    sizes = f"{result.graph.n_nodes:,} nodes, {result.graph.n_edges:,} edges"
    sizes += ", directed" * result.graph.directed
    say(f"Wrote {flags.output}: ", f"{sizes}, connected parts: {result.n_components:,}.", flags)


def review(flags: Namespace) -> None:
    with _importing():
        from ..session.annotators import as_annotator
    job, annotator = label_job(flags), as_annotator(flags.annotator)
    if not (flags.project or (job.data.paths and not (flags.add or flags.reencode))):
        problem = (
            "name the session with " if job.data.paths else "give the data, or a session with "
        )
        raise ValueError(Message(problem, Argument("project"), "."))
    for name, needed in ("edited", "add"), ("min_confidence", "export"):
        if getattr(flags, name) is not None and not getattr(flags, needed):
            raise no_effect(name, "without ", Argument(needed))
    if flags.page is False or (flags.export and not flags.page):
        _work_on_session(flags, job, annotator)
        return
    with _importing():
        import threading
        import webbrowser

        with requires_extra("review"):
            from ..review.server import Listener, Server
    with Listener(flags.port) as listener:
        server = Server(_work_on_session(flags, job, annotator), listener, annotator)
        page = f"for {annotator}, at the address below. Ctrl-C stops it, and loses nothing."
        _print_summary([("page", page)], flags)
        print(server.address, flush=True)
        if flags.browser:  # With some browsers the call returns only when they are closed.
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.run_until_stopped()


def _work_on_session(flags: Namespace, job: LabelJob, annotator: str) -> "OpenSession":
    """All that ``review`` does before it serves the page."""
    with _importing():
        from ..session import opening
        from ..session.exporting import export
    path = flags.project or Path(f"{job.data.paths[0].resolve().stem}.tow")
    if flags.add:
        session, notes = opening.open_and_add(path, job, annotator, flags.edited)
    elif flags.reencode:
        session, notes = opening.open_and_reencode(path, job, annotator)
    else:
        session, notes = opening.open_or_create(path, job, annotator)
    lines = [("read", note) for note in notes]
    count = f"{session.answers().n_labels:,} of {session.ids.size:,} rows labelled"
    _print_summary([*lines, ("session", f"{path}, with {count}")], flags)
    if session.source_warning:
        warn(session.source_warning)
    if flags.prove:
        session.set_target(flags.prove)
    if flags.export:
        n_rows = export(session, flags.export, flags.min_confidence or 0.0)
        _print_summary([("wrote", f"{flags.export}, with {n_rows:,} rows")], flags)
    return session


def audit(flags: Namespace) -> None:
    with _importing():
        from ..jobs.audit import audit
        from . import summary

    _print_summary(summary.audit(audit(audit_job(flags))), flags)


def experiment(flags: Namespace) -> None:
    with _importing():
        from ..experiments import runner
        from ..experiments.experiment import Settings

    flags.progress = sys.stderr.isatty()
    settings = Settings(**{field.name: getattr(flags, field.name) for field in fields(Settings)})
    table, figure = runner.run(
        flags.name, settings, trials=flags.trials, scheduler=flags.scheduler, n_jobs=flags.jobs
    )
    print(f"Wrote {table} and {figure}.", file=sys.stderr)


def demo(flags: Namespace) -> None:
    with _importing():
        from .. import datasets
        from ..estimators.auto import AutoClassifier

    digits = datasets.load("digits")
    y, began = digits.few_labels(DEMO_LABELS), time.perf_counter()
    model = AutoClassifier().fit(digits.features, y)
    low, estimate, high = model.expected_accuracy_
    seconds, blank = time.perf_counter() - began, y == -1
    print(f"Labelled {blank.sum():,} images of digits from {DEMO_LABELS} labels a class.")
    print(f"expected   {estimate:.0%} right, likely {low:.0%} to {high:.0%}")
    print(f"accuracy   {(model.transduction_ == digits.labels)[blank].mean():.1%}")
    print(f"time       {seconds:.3f} s")
