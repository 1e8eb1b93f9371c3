"""From the raw columns of a job's data to features, with what the summary says of them."""

from collections import defaultdict
from dataclasses import replace

from .._base.runtime import Runtime, warn
from ..encoders.part import Findings, Resources
from ..encoders.pictures import Pictures
from ..encoders.plan import Request, plan
from ..encoders.recipe import Recipe
from ..encoders.sentences import Sentences
from ..encoders.words import Words
from ..graph.matrices import Features
from ..io.names import some
from ..io.options import RawOptions
from ..io.raw import RawTable
from .settings import EncoderSettings, RunSettings


def request(settings: EncoderSettings) -> Request:
    return Request.of(settings.encoder, settings.text_column, settings.image_column)


def raw_options(settings: EncoderSettings, keep: tuple[str, ...] | None) -> RawOptions:
    return RawOptions(settings.text_column, settings.image_column, request(settings).table, keep)


def resources(run: RunSettings) -> Resources:
    return Resources(Runtime(run.n_jobs, run.progress), run.device or "auto", run.cache)


def encode(
    raw: RawTable, settings: EncoderSettings, run: RunSettings, notes: list[str]
) -> tuple[Features, Recipe]:
    wanted = replace(request(settings), texts=raw.texts, image=raw.image)
    recipe, findings = plan(raw.frame, wanted, resources(run)), Findings()
    features = recipe.encode(raw.frame, resources(run), findings)
    by_title = defaultdict(list)
    for name, title in recipe.titles.items():
        by_title[title].append(repr(name))
    notes += [f"{some(names)} {title}" for title, names in by_title.items()]
    report(recipe, findings, notes)
    return features, recipe


def report(recipe: Recipe, findings: Findings, notes: list[str]) -> None:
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
