"""The exports of labelling tools, as plain tables with a column of labels for each question.

Only what a person has submitted counts as a label: no model's suggestion, and nothing that was
rejected, skipped, discarded or left as a draft. doccano's exports, and the short ones of Label
Studio, are plain tables already.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import pyarrow as pa

from ...features.cells import as_text
from ..input_file import InputFile

Record = dict[str, Any]
ANSWERS = b"tugofwar answers"  # the key of the metadata that lists the columns of labels
# Columns that a tool adds to a plain table. They are neither content nor labels.
LABEL_STUDIO_COLUMNS = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
DOCCANO_COLUMNS = {"Comments"}
# The keys of a nested export that are not the content of its row.
ARGILLA_KEYS = {"status", "_server_id", "fields", "metadata", "responses", "suggestions", "vectors"}
PRODIGY_KEYS = {
    "label",
    "answer",
    "accept",
    "options",
    "config",
    "meta",
    "spans",
    "tokens",
    "score",
}


class Task(NamedTuple):
    content: Record
    # For each question, the list of labels that each person gave.
    answers: dict[str, list[list[Any]]]


def bookkeeping_columns(names: Collection[str]) -> set[str]:
    if {"annotation_id", "annotator"} <= set(names):
        return LABEL_STUDIO_COLUMNS & set(names)
    return DOCCANO_COLUMNS & set(names) if {"id", "label"} <= set(names) else set()


def exporting_tool(keys: Iterable[str]) -> str | None:
    """The tool whose nested export has these keys, if any."""
    names = set(keys)
    if {"data", "annotations"} <= names:
        return "Label Studio"
    if {"fields", "responses"} <= names or any(name.endswith(".responses") for name in names):
        return "Argilla"
    if {"_server_id", "status"} <= names:
        return "Argilla"
    if {"annotation", "annotation_agent", "status"} <= names:
        return "Argilla 1"
    has_task = bool({"_input_hash", "_task_hash", "accept"} & names) or {"text", "label"} <= names
    return "Prodigy" if "answer" in names and has_task else None


def table_of_records(source: InputFile, records: list[Record]) -> pa.Table:
    """The records as a table, which is flattened if they are a labelling tool's export."""
    tool = exporting_tool(name for record in records for name in record)
    # Prodigy has only these answers. Others are in a column that just happens to be so called.
    answers = (record.get("answer") for record in records if tool == "Prodigy")
    if tool is None or any(a not in ("accept", "reject", "ignore", None) for a in answers):
        return _typed_table(records)
    read = {"Label Studio": _label_studio, "Argilla": _argilla, "Argilla 1": _argilla_1}
    with source.parsing(f"an export of {tool}"):
        tasks = _prodigy(records) if tool == "Prodigy" else [*map(read[tool], records)]
    questions = list(dict.fromkeys(name for task in tasks for name in task.answers)) or ["label"]
    rows = []
    for number, task in enumerate(tasks, 1):
        labels = {name: _agreed(source, task.answers.get(name, []), number) for name in questions}
        rows.append(task.content | labels)
    source.note(f"read it as an export of {tool}")
    return _typed_table(rows).replace_schema_metadata({ANSWERS: json.dumps(questions)})


def _typed_table(records: list[Record]) -> pa.Table:
    """A column for each key. It holds text if its values have no type in common."""

    def column(values: list[Any]) -> pa.Array:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError, UnicodeError):
            texts = (None if value is None else as_text(value) for value in values)
            return pa.array([text and text.encode(errors="replace").decode() for text in texts])

    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({name: column([record.get(name) for record in records]) for name in names})


def _agreed(source: InputFile, answers: list[list[Any]], row: int) -> list[str] | None:
    distinct = sorted({tuple(sorted(map(as_text, labels))) for labels in answers})
    if len(distinct) > 1:
        raise source.error(
            f"the annotators disagree: one has {list(distinct[0])}, and another "
            f"{list(distinct[1])}. Keep one answer, and export again.",
            row=row,
        )
    return list(distinct[0]) if distinct else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _label_studio(task: Record) -> Task:
    annotations = [a for a in task.get("annotations") or [] if not a.get("was_cancelled")]
    answers = defaultdict(list)
    for annotation in [a for a in annotations if a.get("ground_truth")] or annotations:
        for result in annotation.get("result") or []:
            value = result.get("value") or {}
            # A taxonomy gives each label as its path from the root.
            paths = ["/".join(path) for path in value.get("taxonomy") or []]
            numbers = [value[key] for key in ("rating", "number") if value.get(key) is not None]
            if labels := value.get("choices") or paths or numbers:
                answers[result.get("from_name") or "label"].append(labels)
    return Task(task["data"], answers)


def _argilla(record: Record) -> Task:
    """A nested record, or a flat one with ``NAME.responses`` and ``NAME.responses.status``."""
    responses = {name: given or [] for name, given in (record.get("responses") or {}).items()}
    for key in [key for key in record if key.endswith(".responses")]:
        values = [] if record[key] is None else _listed(record[key])
        statuses = _listed(record.get(f"{key}.status") or [None] * len(values))
        pairs = zip(values, statuses, strict=True)
        responses[key.removesuffix(".responses")] = [{"value": v, "status": s} for v, s in pairs]
    answers = {
        name: [
            _listed(response["value"])
            for response in given
            if response.get("status") in ("submitted", None) and response["value"] is not None
        ]
        for name, given in responses.items()
    }
    flat = {
        key: value
        for key, value in record.items()
        if key not in ARGILLA_KEYS and ".responses" not in key and ".suggestion" not in key
    }
    return Task(flat | (record.get("metadata") or {}) | (record.get("fields") or {}), answers)


def _argilla_1(record: Record) -> Task:
    is_given = record["annotation"] is not None and record["status"] in ("Validated", None)
    content = record.get("inputs") or {"text": record.get("text")}
    ids = {"id": record["id"]} if record.get("id") is not None else {}
    return Task(ids | content, {"label": [_listed(record["annotation"])] * is_given})


def _prodigy(records: list[Record]) -> list[Task]:
    """A task offers options to choose from, or asks whether one label is right."""

    def input_of(record: Record) -> str:
        return as_text(record.get("_input_hash") or record.get("text") or record.get("image"))

    confirmed = defaultdict(list)
    for record in records:
        if record.get("answer") == "accept" and record.get("label") is not None:
            confirmed[input_of(record)].append(record["label"])
    tasks = []
    for record in records:
        labels = record.get("accept")
        labels = sorted(set(confirmed[input_of(record)])) if labels is None else labels
        # An accepted task with no option chosen says that none applies.
        is_given = record.get("answer") == "accept" and (labels or record.get("accept") is not None)
        content = {
            k: v for k, v in record.items() if k not in PRODIGY_KEYS and not k.startswith("_")
        }
        meta = {k: v for k, v in (record.get("meta") or {}).items() if k not in PRODIGY_KEYS}
        tasks.append(Task(meta | content, {"label": [labels] * bool(is_given)}))
    return tasks
