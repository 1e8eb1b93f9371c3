"""The options by which a session reads its data, as keyword arguments and as it stores them."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

from .._base.messages import Argument, Message
from ..features.request import several
from ..io.options import Format
from ..jobs.settings import DataSettings, LabelJob, LabelSettings, RunSettings

USUAL_MARK = ";"  # between the labels of a row that has several
# These options take lists.
REPEATABLE: tuple[str, ...] = ("ignore", "encoder", "text_column", "blank", "labels")
REPEATABLE += ("guess_column", "guess_confidence_column")


def stored_settings(settings: DataSettings) -> dict[str, Any]:
    """The settings that were given, apart from paths, by their arguments' names and as JSON."""
    flat: dict[str, Any] = {}
    for name, value in asdict(settings).items():
        prefix = name.removesuffix("format") if name.endswith("format") else ""
        entries = value if isinstance(value, dict) else {name: value}
        # Most settings are off by default, but header=False and the like are a choice.
        for key, entry in entries.items():
            is_choice = name.endswith("format") or key in ("standardize", "directed")
            if entry not in ((None,) if is_choice else (None, False, ())):
                flat[prefix + key] = entry
    return json.loads(json.dumps({k: v for k, v in flat.items() if not isinstance(v, Path)}))


def _as_pairs(classes: Any) -> tuple[tuple[str, str], ...]:
    """A file's labels are text, so its classes are too."""
    is_list = isinstance(classes, Iterable) and not isinstance(classes, str | Mapping)
    described = dict.fromkeys(classes) if is_list else classes
    if not (
        isinstance(described, Mapping)
        and all(isinstance(k, str | None) for k in described.values())
    ):
        raise ValueError("classes must list names, or for a file map each to a description.")
    return tuple((str(name), text or "") for name, text in described.items())


def job_of(data: Any, graph: Any, run: RunSettings, options: dict[str, Any]) -> LabelJob:
    """From the keyword arguments of ``Session.create`` to the settings of a job on files."""
    if not all(part is None or isinstance(part, str | os.PathLike) for part in (data, graph)):
        raise ValueError("give data and graph both as files, or both as objects in memory.")
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() & REPEATABLE:
        values = options[name] if isinstance(options[name], list | tuple) else [options[name]]
        options[name] = tuple(map(Path if name == "labels" else str, values))
    if "classes" in options:
        options["classes"] = _as_pairs(options["classes"])
    if "classes_file" in options:
        options["classes_file"] = Path(options["classes_file"])
    if "kinds" in options:
        options["kinds"] = tuple((str(name), kind) for name, kind in dict(options["kinds"]).items())

    def take(kind: Any, prefix: str = "", **values: Any) -> Any:
        """Builds a dataclass of settings, and those within it, and uses up their options."""
        for entry in (entry for entry in fields(kind) if entry.name not in values):
            if is_dataclass(entry.type):  # The options of nodes_format are nodes_header and so on.
                inner = entry.name.removesuffix("format") if entry.type is Format else ""
                values[entry.name] = take(entry.type, inner)
            elif prefix + entry.name in options:
                values[entry.name] = options.pop(prefix + entry.name)
        return kind(**values)

    settings = take(DataSettings, points=data and Path(data), edges=graph and Path(graph))
    labels = take(LabelSettings, format=take(Format, "labels_"))
    if options:
        raise TypeError(f"there is no option {next(iter(options))!r} for files.")
    return LabelJob(data=settings, labels=labels, run=run)


def as_stored(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options for data in memory, in the form of ``stored_settings``."""
    given = {name: value for name, value in options.items() if value is not None}
    if "kinds" in given:
        given["kinds"] = list(given["kinds"].items())
    for name in given.keys() & REPEATABLE:
        given[name] = several(given[name])
    return json.loads(json.dumps(given, default=str))


def is_file(data: Any, graph: Any) -> bool:
    return any(isinstance(part, str | os.PathLike) for part in (data, graph))


def as_mark(multi_label: Any) -> str | None:
    if not isinstance(multi_label, bool | str | None) or multi_label == "":
        problem = f" is {multi_label!r}, but must be True, or the mark between a row's labels."
        raise ValueError(Message(Argument("multi_label"), problem))
    return USUAL_MARK if multi_label is True else multi_label or None
