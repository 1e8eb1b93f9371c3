"""From the raw columns of a job's data to features, with what the summary says of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._base.messages import Message, warn
from .._base.runtime import Runtime
from ..features.images.pictures import Pictures
from ..features.part import EncodingReport, Resources
from ..features.recipe import Recipe
from ..features.request import Request, scaling_for
from ..features.tables.conventions import ColumnError, Conventions
from ..features.tables.kinds import RECORDS
from ..features.tables.leaks import Targets
from ..features.texts.sentences import Sentences
from ..features.texts.words import Words
from ..graph.convert.containers import Contents
from ..io.options import RawOptions
from ..io.rows.raw import RawTable
from ..tasks.data import Inputs, encode
from .settings import DataSettings, EncoderSettings, RunSettings


def request(settings: EncoderSettings) -> Request:
    return Request.of(
        settings.encoder, settings.text_column, settings.image_column, settings.prefix
    )


def raw_options(settings: EncoderSettings, keep: tuple[str, ...] | None) -> RawOptions:
    takes_all, kinds = request(settings).takes_all_columns, dict(settings.kinds)
    return RawOptions(settings.text_column, settings.image_column, takes_all, kinds, keep)


def resources(run: RunSettings) -> Resources:
    return Resources(Runtime(run.n_jobs, run.progress), run.device or "auto", run.cache)


def encoded(
    data: Contents,
    settings: DataSettings,
    run: RunSettings,
    notes: list[str],
    targets: Targets = (),
) -> Inputs:
    """``data`` has a ``RawTable`` or an array in place of its features."""
    asked, findings, raw = request(settings.encoding), EncodingReport(), data.features
    if not asked.table:
        # Beside links no model is loaded unless it is asked for, as in Python.
        is_plain_table = data.links is not None and not (asked.named or asked.model)
        asked = replace(asked, table=is_plain_table, scaling=scaling_for(settings.standardize))
    if isinstance(raw, RawTable):
        decimal = raw.source.format.decimal if raw.source else None
        findings = EncodingReport(conventions=Conventions.of(raw.kinds, decimal))
        asked = replace(asked, texts=raw.texts, image=raw.image)
        data = data._replace(features=raw.frame)
    with naming_file(getattr(getattr(raw, "source", None), "path", None)):
        inputs = encode(data, asked, resources(run), findings, targets)
    if (recipe := inputs.recipe) is not None:
        notes += recipe.summary()
        for name in (name for name, kind in recipe.left_out.items() if kind == RECORDS):
            warn(f"column {name!r} holds records, and is left out. Give each field a column.")
        report(recipe, findings, notes)
    return inputs


@contextmanager
def naming_file(path: Path | None) -> Iterator[Any]:
    try:
        yield
    except ColumnError as error:
        raise ValueError(Message(f"{path}: " * bool(path), error.args[0])) from None


def report(recipe: Recipe, findings: EncodingReport, notes: list[str]) -> None:
    for fault in findings.faults():
        warn(fault)
    if recipe.columns_of(Sentences, Words):
        notes.append(f"texts: {findings.lengths}")
    if recipe.columns_of(Pictures):
        missing = f", {findings.n_no_path:,} rows with no path" * bool(findings.n_no_path)
        notes.append(f"images: {len(findings.unreadable):,} unreadable{missing}")
    if recipe.columns_of(Sentences, Pictures):
        notes.append(
            f"encoded {findings.n_encoded:,}, and took {findings.n_cached:,} from the cache"
        )
