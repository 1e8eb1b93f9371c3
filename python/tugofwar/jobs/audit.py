"""The audit through files: take the answers, keep the record, and write the next questions."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._base.atomic import check_replaceable, permissions_of, replacing
from .._base.messages import Argument, Message
from ..audit.audit import Audit
from ..features.cells import GAP_WORDS
from ..io import output
from ..io.input_file import InputFile
from ..io.labels.labels_file import LabelsFile
from ..io.names import locate, some
from ..io.options import Columns
from ..io.predictions import Predictions, read_predictions
from ..io.targets import check_targets, unused_beside
from ..methods.problem import BLANK
from ..storage.audits import AuditRecord
from ..tasks.targets.slips import find_classes, folded
from ..validation.audit.state import USUAL_ALPHA, read_target
from .data import Data
from .settings import AuditJob, LabelSettings, no_effect

MARK = "audit"  # the column of the questions that says which audit asked them
MARK_DIGITS = 10


@dataclass(frozen=True)
class AuditResult:
    record: AuditRecord
    record_path: Path
    questions: Path | None
    n_asked: int
    notes: list[str]


def audit(job: AuditJob) -> AuditResult:
    record_path = job.record or job.predictions.with_name(f"{job.predictions.stem}.audit.json")
    questions = _check(job, record_path)
    notes: list[str] = []
    source = InputFile(job.predictions, job.format, "", notes)
    table = read_predictions(source, job.columns, job.confidence_column, job.keep_columns)
    output.check_rows(job.output, len(table.ids))
    current = _opened(job, table, record_path)
    record, mark = current._record, _mark(table, current._record.seed)
    for path in job.answers:
        file = InputFile(path, job.answers_format, "answers_", notes)
        _take(current, _read_answers(file, job, table, mark, record_path), file, job.keep_spellings)
    asked = table.ids.texts.get_indexer(_next_ids(current, job.ask))

    # The record comes first, so that no row is ever asked by a sample that was not kept.
    permissions = permissions_of([job.predictions, *job.answers])
    current._save(record_path, permissions)
    if questions and asked.size:
        if not table.shown.shape[1]:
            cure = (
                "To show the rows' content, add it to the predictions, as with label --keep-columns"
            )
            source.warn(f"it has no column to show, so the questions have only ids. {cure}")
        shown = table.shown.iloc[asked].reset_index(drop=True).assign(**{MARK: mark})
        blank = output.answers_table(table.ids.texts[asked], "", shown)
        output.write_table(blank, questions, permissions)
    if job.output:
        output.write_table(_delivered(current, table), job.output, permissions)
    if job.report:
        with replacing(job.report, permissions) as page:
            page.write(current.report().encode())
    return AuditResult(record, record_path, questions if asked.size else None, asked.size, notes)


def _next_ids(current: Audit, n: int) -> list[str]:
    """If skips block the proof, the skipped rows are what it needs."""
    record = current._record
    if record.state.blockage:
        return record.ids[record.rows[record.state.skipped][:n]].tolist()
    return current.ask(n)


def _check(job: AuditJob, record: Path) -> Path | None:
    """Refuses what it can before any work is done, and gives the file for the questions."""
    read_target(job.accuracy, USUAL_ALPHA if job.alpha is None else job.alpha)
    if job.ask_file and not job.ask:
        raise no_effect("ask_file", "without ", Argument("ask"))
    questions = job.ask_file or unused_beside(job.output or job.predictions, "ask")
    tables = [(path, output.TABLES) for path in (job.output, questions if job.ask else None)]
    check_targets([*tables, (job.report, (".html",))], [job.predictions, record, *job.answers])
    check_replaceable(record)
    return questions if job.ask else None


def _opened(job: AuditJob, table: Predictions, path: Path) -> Audit:
    labels = pd.Series(table.labels.to_numpy(object), table.ids.texts)
    if not path.exists():
        options = {"alpha": job.alpha, "seed": job.seed}
        given: dict[str, Any] = {
            name: value for name, value in options.items() if value is not None
        }
        return Audit(labels, table.confidence, accuracy=job.accuracy, **given)
    current = Audit.load(path)
    record, state = current._record, current._record.state
    frozen = np.array([*map(str, record.classes), ""], object)[state.labels]
    ids = map(str, record.ids[record.rows].tolist())
    another = Message("or start a separate audit with another ", Argument("record"), ".")
    if dict(zip(ids, frozen, strict=True)) != labels.to_dict():
        problem = f"{path} is the record of other predictions than those in {job.predictions}. "
        raise ValueError(Message(problem, "Restore the file that was audited, ", another))
    for name, recorded in {"alpha": state.alpha, "seed": record.seed}.items():
        if getattr(job, name) not in (None, recorded):
            made = Message(
                f"{path} was begun with ", Argument(name, recorded), ". Leave that out, "
            )
            raise ValueError(Message(made, another))
    state.accuracy = job.accuracy or state.accuracy
    return current


def _mark(table: Predictions, seed: int) -> str:
    """It starts with letters, so that a spreadsheet leaves it alone."""
    pairs = sorted(zip(table.ids.texts.tolist(), table.labels.tolist(), strict=True))
    return f"tow-{hashlib.sha256(json.dumps([seed, pairs]).encode()).hexdigest()[:MARK_DIGITS]}"


def _read_answers(
    source: InputFile, job: AuditJob, table: Predictions, mark: str, record: Path
) -> pd.Series:
    """By id."""
    ids, shared = table.ids, Columns(job.columns.id_column, job.columns.label_column)
    given = LabelsFile(source, shared).given(ids, shared, True)
    if given.others is not None and MARK in given.others:
        marks = given.others[MARK]
        if (is_foreign := ~marks.isin(["", mark])).any():
            problem = f"it belongs to the audit of other predictions than {job.predictions}. "
            raise source.error(problem, "Give the file that was audited", row=is_foreign.idxmax())
        if not record.exists():
            problem = f"its questions were asked by an audit whose record is not at {record}. "
            raise source.error(problem, "Put it back, or name it with ", Argument("record"))
    answers = Data(ids, given=[given]).labels(LabelSettings(), keep_spellings=True)
    rows = answers.index.to_numpy(np.intp)
    others = [] if given.others is None else list(given.others)
    is_copy = (
        locate(others, job.confidence_column or "confidence")
        or answers.tolist() == table.labels[rows].tolist()
    )
    if MARK not in others and rows.size > len(ids) / 2 and is_copy:
        raise source.error(
            "it looks like the predictions, whose labels would then count as your answers. Give "
            "the questions that you have filled in, or only the rows that you have checked."
        )
    return answers.set_axis(ids.texts[rows])


def _take(current: Audit, answers: pd.Series, source: InputFile, keep_spellings: bool) -> None:
    """A word for a gap, such as "?", skips its row. A spreadsheet's TRUE or 1.0 finds its class."""
    classes, texts = list(map(str, current._record.classes)), answers.unique().tolist()
    if not keep_spellings:
        places = dict(zip(texts, find_classes(texts, classes), strict=True))
        answers = answers.map(lambda text: text if places[text] == BLANK else classes[places[text]])
    gaps = {"?"} if keep_spellings else GAP_WORDS | {"skip"}
    is_skip = np.array([text not in classes and folded(text) in gaps for text in answers], bool)
    if new := sorted(set(answers[~is_skip]).difference(classes)):
        source.warn(
            f"it has classes that the predictions lack: {some(new)}. If one is a slip, mend it and "
            "run again"
        )
    if answers.empty:
        source.warn("it has no answer. Fill in its column of labels, and save it")
    current.answer(answers.astype(object).mask(is_skip, None), keep_spellings=keep_spellings)
    current.skip(answers.index[is_skip])


def _delivered(current: Audit, table: Predictions) -> pd.DataFrame:
    record = current._record
    ids = pd.Index(list(map(str, record.ids[record.rows].tolist())), dtype=str)
    places = ids.get_indexer(table.ids.texts)
    labels = np.array([*map(str, record.classes), ""], object)[record.state.delivered[places]]
    is_given = ~record.state.is_open[places]
    columns = {
        "id": table.ids.texts,
        "label": pd.Series(labels, dtype=str),
        "confidence": np.where(is_given, 1.0, table.confidence),
        "status": pd.Series(np.where(is_given, "given", table.status), dtype=str),
    }
    return output.beside(pd.DataFrame(columns), table.others)
