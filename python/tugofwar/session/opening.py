"""From a command's files and flags to a session, whether or not its file exists."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .._base.messages import Argument, Message
from .._base.runtime import Runtime
from ..io.ids import NodeIds
from ..io.names import some
from ..io.options import Columns
from ..jobs.data import Data, labels_files
from ..jobs.settings import LabelJob
from ..storage.sessions import Project, Step, new_key
from .history import as_label
from .making import described, from_files
from .work import Work


@dataclass(frozen=True)
class Opened:
    work: Work
    notes: list[str]  # what was assumed about the files


def open_or_create(path: Path, job: LabelJob) -> Opened:
    """The same command opens the session that it made."""
    runtime = Runtime(job.run.n_jobs, job.run.progress)
    if path.exists() or not job.data.paths:
        work = Work(Project(path), runtime)
        _check_same(work, job)
        return Opened(work, _import_new(work, job))
    Project.check_free(path)
    draft = from_files(job)
    return Opened(Work(draft.write(path), runtime), draft.notes)


def _check_same(work: Work, job: LabelJob) -> None:
    project = work.project
    cure = Message("Leave it out, or start another session with a new ", Argument("project"), ".")
    for path in job.data.paths:
        if not work.sources.is_input(path, project.path):
            inputs = some(work.sources.inputs) or "data in Python"
            raise ValueError(Message(f"{project.name} was made from {inputs}, not {path}. ", cure))
    stored = (project.note("origin") or {}).get("settings", {})
    given = described(job.data) | ({"seed": job.run.seed} if job.run.seed else {})
    for name, value in given.items():
        names_labels = name in ("id_column", "label_column") and job.labels.labels
        if stored.get(name) != value and not names_labels:
            made = f"{project.name} was made {'with another' if name in stored else 'without'} "
            raise ValueError(Message(made, Argument(name), ". ", cure))


def _import_new(work: Work, job: LabelJob) -> list[str]:
    """Labels that were imported before are not again, as they may have been corrected since."""
    if not job.labels.labels:
        return []
    kinds, columns = (work.project.note("origin") or {}).get("ids", {}), job.data.columns
    texts = pd.Index(list(map(str, work.ids.tolist())), dtype=str)
    data = Data(NodeIds(texts, tuple(kinds.get("sides", ())), kinds.get("are_paths", False)))
    shared = Columns(columns.id_column, columns.label_column)
    files = labels_files(job.data, job.labels, data.notes)
    data.content = work.content
    data.given = [file.given(data.ids, shared, True, data.content) for file in files]
    given = data.labels(job.labels, job.data.keep_spellings)
    imports = (step for step in work.steps() if step.kind == "import")
    seen = {(row, str(label)) for step in imports for row, label in step.answers}
    new = [
        (row, as_label(label, texts[row]))
        for row, label in given.items()
        if (row, label) not in seen
    ]
    answers = work.answers()
    for row, label in new:
        number = answers.given[row]
        if number >= 0 and str(answers.names[number]) != label and not job.labels.overrule:
            both = f"{answers.names[number]!r} in {work.project.name}, and {label!r} in a file"
            cure = Message("Keep one, or pass ", Argument("overrule"), " to let the file's count.")
            raise ValueError(Message(f"the id {texts[row]!r} has the label {both}. ", cure))
    if not job.data.keep_spellings:
        work.refuse_respellings(new)
    work.project.write([Step(new_key(), "import", new)] * bool(new))
    return [*data.notes, f"took {len(new):,} new labels"]
