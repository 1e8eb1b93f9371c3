"""Lets one command create a session, and the same command go on with it later."""

from pathlib import Path

import pandas as pd

from .._base.messages import Argument, Message
from .._base.runtime import Runtime
from ..io.ids import NodeIds
from ..io.names import some
from ..io.options import Columns
from ..jobs.data import Data, labels_files
from ..jobs.settings import LabelJob
from ..storage.sessions import SessionFile, Step, new_key
from .creating import from_files, stored_settings
from .history import as_label
from .open_session import OpenSession


def open_or_create(path: Path, job: LabelJob) -> tuple[OpenSession, list[str]]:
    """The session, and notes on what was assumed about the files that were read."""
    runtime = Runtime(job.run.n_jobs, job.run.progress)
    if path.exists() or not job.data.paths:
        session = OpenSession(SessionFile(path), runtime)
        _check_same(session, job)
        return session, _import_new_labels(session, job)
    SessionFile.check_free(path)
    draft = from_files(job)
    return OpenSession(draft.write(path), runtime), draft.notes


def _check_same(session: OpenSession, job: LabelJob) -> None:
    """Refuses data or settings other than those that the session was made from."""
    file = session.file
    cure = Message("Leave it out, or start another session with a new ", Argument("project"), ".")
    for path in job.data.paths:
        if not session.sources.is_input(path, file.path):
            inputs = some(session.sources.inputs) or "data in Python"
            raise ValueError(Message(f"{file.name} was made from {inputs}, not {path}. ", cure))
    stored = (file.note("origin") or {}).get("settings", {})
    given = stored_settings(job.data) | ({"seed": job.run.seed} if job.run.seed else {})
    for name, value in given.items():
        is_for_labels_file = name in ("id_column", "label_column") and job.labels.labels
        if stored.get(name) != value and not is_for_labels_file:
            made = f"{file.name} was made {'with another' if name in stored else 'without'} "
            raise ValueError(Message(made, Argument(name), ". ", cure))


def _import_new_labels(session: OpenSession, job: LabelJob) -> list[str]:
    """A label that was imported before is passed over, as it may have been corrected since."""
    if not job.labels.labels:
        return []
    style, columns = (session.file.note("origin") or {}).get("ids", {}), job.data.columns
    texts = pd.Index(list(map(str, session.ids.tolist())), dtype=str)
    data = Data(NodeIds(texts, tuple(style.get("sides", ())), style.get("are_paths", False)))
    shared = Columns(columns.id_column, columns.label_column)
    files = labels_files(job.data, job.labels, data.notes)
    data.content = session.content
    data.given = [file.given(data.ids, shared, True, data.content) for file in files]
    given = data.labels(job.labels, job.data.keep_spellings)
    imports = (step for step in session.steps() if step.kind == "import")
    seen = {(row, str(label)) for step in imports for row, label in step.answers}
    unseen = (pair for pair in given.items() if pair not in seen)
    new = [(row, as_label(label, texts[row])) for row, label in unseen]
    answers = session.answers()
    for row, label in new:
        number = answers.given[row]
        if number >= 0 and str(answers.names[number]) != label and not job.labels.overrule:
            both = f"{answers.names[number]!r} in {session.file.name}, and {label!r} in a file"
            cure = Message("Keep one, or pass ", Argument("overrule"), " to let the file's count.")
            raise ValueError(Message(f"the id {texts[row]!r} has the label {both}. ", cure))
    if not job.data.keep_spellings:
        session.refuse_respellings(new)
    session.file.write([Step(new_key(), "import", new)] * bool(new))
    return [*data.notes, f"took {len(new):,} new labels"]
