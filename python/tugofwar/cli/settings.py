"""From flags to the settings of a job."""

import sys
from argparse import Namespace
from dataclasses import fields, replace
from typing import Any, TypeVar

from ..io.options import Columns, EdgeOptions, Format
from ..jobs.settings import (
    DataSettings,
    EncoderSettings,
    LabelJob,
    LabelSettings,
    MethodSettings,
    OutputSettings,
    PredictJob,
    RunSettings,
)
from .spelling import RENAMED

T = TypeVar("T")


def _fill(kind: type[T], flags: Namespace, prefix: str = "", **values: Any) -> T:
    """Each field that is not among ``values`` comes from the flag of its name."""
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name not in values:
            value = getattr(flags, prefix + RENAMED.get(field.name, field.name))
            values[field.name] = tuple(value) if isinstance(value, list) else value
    return kind(**values)


def data(flags: Namespace) -> DataSettings:
    return _fill(
        DataSettings,
        flags,
        format=_fill(Format, flags),
        nodes_format=_fill(Format, flags, "nodes_"),
        edges_format=_fill(Format, flags, "edges_"),
        columns=_fill(Columns, flags),
        encoding=_fill(EncoderSettings, flags),
        edge_options=_fill(EdgeOptions, flags),
    )


def run(flags: Namespace) -> RunSettings:
    return _fill(RunSettings, flags, progress=sys.stderr.isatty())


def label_job(flags: Namespace) -> LabelJob:
    return LabelJob(
        data=data(flags),
        labels=_fill(LabelSettings, flags, format=_fill(Format, flags, "labels_")),
        method=_fill(MethodSettings, flags, class_prior=_prior(flags.class_prior)),
        outputs=_fill(OutputSettings, flags),
        run=run(flags),
    )


def review_job(flags: Namespace) -> LabelJob:
    labels = _fill(LabelSettings, flags, format=_fill(Format, flags, "labels_"))
    return LabelJob(data=data(flags), labels=labels, run=run(flags))


def table_job(flags: Namespace) -> LabelJob:
    """For a command that writes one table, and may have no flags for labels."""
    job = review_job(flags) if "labels" in flags else LabelJob(data=data(flags), run=run(flags))
    keep = None if flags.keep_columns is None else tuple(flags.keep_columns)
    outputs = OutputSettings(output=flags.output, save_model=flags.save_model, keep_columns=keep)
    return replace(job, outputs=outputs)


def predict_job(flags: Namespace) -> PredictJob:
    return _fill(
        PredictJob,
        flags,
        rows_suffix=None,
        format=_fill(Format, flags),
        columns=_fill(Columns, flags, label_column=None),
        run=_fill(RunSettings, flags, seed=0, progress=sys.stderr.isatty()),
    )


def _prior(text: str | None) -> str | dict[str, float] | None:
    if text is None or text == "uniform":
        return text
    try:
        pairs = [part.rsplit("=", 1) for part in text.split(",")]
        return {name.strip(): float(size) for name, size in pairs}
    except ValueError:
        raise ValueError(
            f"--class-prior is {text!r}, but must be uniform, or like cat=30,dog=70."
        ) from None
