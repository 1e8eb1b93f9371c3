"""From the keyword arguments of ``Session.create`` to the settings of a job on files."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from ..io.options import Columns, EdgeOptions, Format
from ..jobs.settings import DataSettings, EncoderSettings, LabelJob, LabelSettings, RunSettings

T = TypeVar("T")
LISTS = ("ignore", "encoder", "text_column", "blank", "labels")


def job_of(data: Any, graph: Any, run: RunSettings, options: dict[str, Any]) -> LabelJob:
    if not all(own is None or isinstance(own, str | os.PathLike) for own in (data, graph)):
        raise ValueError("give data and graph both as files, or both as objects in memory.")
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() & LISTS:
        values = options[name] if isinstance(options[name], list | tuple) else [options[name]]
        options[name] = tuple(map(Path if name == "labels" else str, values))

    if "kinds" in options:
        options["kinds"] = tuple((str(name), kind) for name, kind in dict(options["kinds"]).items())

    def filled(kind: type[T], prefix: str = "", **values: Any) -> T:
        names = [own.name for own in fields(kind) if own.name not in values]  # type: ignore[arg-type]
        given = {name: options.pop(prefix + name) for name in names if prefix + name in options}
        return kind(**given, **values)

    settings = filled(
        DataSettings,
        points=data and Path(data),
        edges=graph and Path(graph),
        format=filled(Format),
        nodes_format=filled(Format, "nodes_"),
        edges_format=filled(Format, "edges_"),
        columns=filled(Columns),
        encoding=filled(EncoderSettings),
        edge_options=filled(EdgeOptions),
    )
    labels = filled(LabelSettings, format=filled(Format, "labels_"))
    if options:
        raise TypeError(f"Session.create has no option {next(iter(options))!r}.")
    return LabelJob(data=settings, labels=labels, run=run)
