"""Lets one command create a session, and the same command go on with it later."""

from pathlib import Path

import pandas as pd

from .._base.messages import Argument, Message
from .._base.runtime import Runtime
from ..features.tables.conventions import ORDERS_AND_MARKS
from ..io.ids import NodeIds
from ..io.names import some
from ..io.options import Columns
from ..jobs.settings import LabelJob, MethodSettings, no_effect
from ..storage.sessions import SessionFile, Step, new_key
from .answers import as_answer
from .importing import new_labels
from .open_session import OpenSession
from .options import stored_settings

# The readers of files are imported where they are needed, so that a session reopens sooner.


def _opened(path: Path, job: LabelJob) -> OpenSession:
    return OpenSession(SessionFile(path), Runtime(job.run.n_jobs, job.run.progress))


def open_or_create(path: Path, job: LabelJob, annotator: str) -> tuple[OpenSession, list[str]]:
    """The session, and notes on what was assumed about the files that were read."""
    if path.exists() or not job.data.paths:
        _check_same(session := _opened(path, job), job)
        return session, _import_new_labels(session, job, annotator) if job.labels.labels else []
    from .creating import from_files

    SessionFile.check_free(path)
    (draft := from_files(job, job.method.multi_label)).write(path, annotator)
    return _opened(path, job), draft.rows.notes


def open_and_add(
    path: Path, job: LabelJob, annotator: str, edited: str | None
) -> tuple[OpenSession, list[str]]:
    """The first add makes the session, so that a recurring job can always run the same command."""
    if not job.data.paths:
        raise no_effect("add", "without a file of rows")
    if not path.exists():
        return open_or_create(path, job, annotator)
    from ..jobs.encoding import naming_file, resources
    from .adding import add
    from .reencoding import OPTIONS
    from .rereading import read_again

    session, given = _opened(path, job), stored_settings(job.data)
    fixed = {name for name in (*OPTIONS, "classes") if name != "ignore"}
    if all(kind in ORDERS_AND_MARKS for _, kind in given.get("kinds", ())):
        fixed.remove("kinds")  # They only say how this file is written.
    _check_settings(session, job, fixed)
    options = {name: value for name, value in given.items() if name not in fixed}
    rows = read_again(session, job.data.points, job.data.edges, options, job.labels)
    keep_spellings = job.data.keep_spellings or session.keeps_spellings
    with naming_file(job.data.points):
        added = add(
            session,
            rows,
            annotator,
            resources(job.run),
            edited,
            keep_spellings,
            job.labels.overrule,
        )
    counts = f"{_counted(added.ids.size, 'new row')}, and {added.n_present:,} that the session had"
    counts += f", of which {added.n_replaced:,} were edited and replaced" * bool(added.n_replaced)
    return session.current(), [*rows.notes, counts, f"took {_counted(added.n_labels, 'new label')}"]


def open_and_reencode(path: Path, job: LabelJob, annotator: str) -> tuple[OpenSession, list[str]]:
    from ..jobs.encoding import resources
    from .reencoding import OPTIONS, read_for_reencoding, reencode

    session, given = _opened(path, job), stored_settings(job.data)
    if job.labels.labels:
        raise no_effect("labels", "with ", Argument("reencode"))
    options = {name: dict(value) if name == "kinds" else value for name, value in given.items()}
    if "ignore" in options:  # An empty name stands for none.
        options["ignore"] = list(filter(None, options["ignore"]))
    rows = read_for_reencoding(session, job.data.points, options) if job.data.points else None
    options = {name: value for name, value in options.items() if name in OPTIONS}
    reencode(session, rows, options, annotator, resources(job.run))
    session = session.current()
    return session, session.data.intake.recipe.summary()


def _check_same(session: OpenSession, job: LabelJob) -> None:
    """Refuses data or settings other than those that the session was made from."""
    for path in job.data.paths:
        if not session.sources.is_input(path, session.file.path):
            inputs = some([*session.sources.earlier, *session.sources.inputs]) or "data in Python"
            raise ValueError(
                Message(
                    f"{session.file.name} was made from {inputs}, not {path}. To add its rows, "
                    "pass ",
                    Message(Argument("add"), ", or else start a session with a new "),
                    Message(Argument("project"), "."),
                )
            )
    for_labels_files = {"id_column", "label_column"} if job.labels.labels else set()
    _check_settings(session, job, stored_settings(job.data).keys() - for_labels_files)


def _check_settings(session: OpenSession, job: LabelJob, names: set[str]) -> None:
    stored = session.origin.get("settings", {}) | (
        {"multi_label": session.mark} if session.mark else {}
    )
    given = {name: value for name, value in stored_settings(job.data).items() if name in names}
    others = {"seed": job.run.seed, "multi_label": job.method.multi_label}
    for name, value in (given | {k: v for k, v in others.items() if v}).items():
        if stored.get(name) != value:
            made = (
                f"{session.file.name} was made {'with another' if name in stored else 'without'} "
            )
            cure = Message("Leave it out, change the encoding with ", Argument("reencode"))
            other = Message(", or start another session with a new ", Argument("project"), ".")
            raise ValueError(Message(made, Argument(name), ". ", cure, other))


def _import_new_labels(session: OpenSession, job: LabelJob, annotator: str) -> list[str]:
    from ..jobs.data import Data, labels_files

    style, columns = session.origin.get("ids", {}), job.data.columns
    texts = pd.Index(list(map(str, session.ids.tolist())), dtype=str)
    data = Data(NodeIds(texts, tuple(style.get("sides", ())), style.get("are_paths", False)))
    shared = Columns(columns.id_column, columns.label_column)
    files = labels_files(job.data, job.labels, data.notes)
    data.content = session.content
    data.given = [file.given(data.ids, shared, True, data.content) for file in files]
    given = data.labels(
        job.labels, job.data.keep_spellings, MethodSettings(multi_label=session.mark)
    )
    labels = [(row, as_answer(label, texts[row], session.mark)) for row, label in given.items()]
    new = new_labels(session, labels, job.data.keep_spellings, job.labels.overrule)
    session.file.write([Step(new_key(), "import", new, annotator=annotator)] * bool(new))
    return [*data.notes, f"took {_counted(len(new), 'new label')}"]


def _counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + "s" * (n != 1)
