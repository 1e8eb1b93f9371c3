"""The job that labels new rows with a saved model, a batch at a time."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._base.atomic import permissions_of
from .._base.messages import Argument, Message, silenced, warn
from ..features.cells import as_text
from ..features.images.pictures import Pictures
from ..features.part import EncodingReport
from ..features.tables.conventions import ORDERS_AND_MARKS, Conventions
from ..features.tables.numbers import Numbers
from ..features.tables.vectors import Vectors
from ..features.texts.sentences import Sentences
from ..features.texts.words import Words
from ..graph.build.copies import EmptyWarning
from ..io import folders, output
from ..io.input_file import InputFile
from ..io.names import locate
from ..io.rows.arrays import ARRAYS
from ..io.rows.new_rows import BATCH, Batch, ModelColumns, batches
from ..io.targets import check_targets
from ..storage import models
from ..tasks.new_rows.outputs import Classes
from ..tasks.new_rows.predictor import Predictor
from ..tasks.targets.guesses import RawGuesses
from .encoding import naming_file, report, resources
from .hints import guesses_in, without_aside
from .settings import PredictJob, no_effect
from .tables import abstaining, with_ids


class Prediction:
    """Iterating over ``tables`` does the work. The other attributes then describe it."""

    def __init__(self, job: PredictJob, model: Predictor | None = None) -> None:
        """``model`` is that of the job, if it has been loaded."""
        self._began, self._job = time.perf_counter(), job
        check_targets([(job.output, output.TABLES)], [job.model, job.rows])
        if not job.model.is_file():
            raise ValueError(f"{job.model}: there is no such file. Check the path.")
        self._resources = resources(job.run)
        self.model = model or models.load(job.model, self._resources.runtime)
        self._intake, self._has_classes = self.model.intake, isinstance(self.model.output, Classes)
        if job.abstain is not None and not self._has_classes:
            raise no_effect("abstain", f"on a model {self.model.output.title}")
        self.notes: list[str] = []
        self.statuses: Counter[str] = Counter()
        self.labels: Counter[str] = Counter()
        self.confidence = self.seconds = 0.0  # the first is a sum over the rows

    def tables(self) -> Iterator[pd.DataFrame]:
        """Drift is judged on the whole file, so nothing may be used before the last has come."""
        job, recipe = self._job, self._intake.recipe
        conventions = Conventions.of(self._declared_kinds(), job.format.decimal)
        findings = EncodingReport(conventions=conventions)
        for batch in self._batches():
            rows, (guesses, kept) = batch.rows, self._split_off_guesses(batch.kept)
            if isinstance(rows, pd.DataFrame):
                rows = rows.set_axis(
                    range(rows.shape[1]) if self._by_place else recipe.columns, axis=1
                )
            with naming_file(job.rows), silenced(*[EmptyWarning] * (not recipe.vectors)):
                features = self._intake.features(rows, self._resources, findings)
                answers = self.model.table(
                    features, findings.drift.by_row, self._resources.runtime, guesses
                )
            yield output.beside(self._table(batch.ids, answers), kept)
        if not job.allow_drift:
            with naming_file(job.rows):
                findings.drift.refuse_if_drifted()
        elif finding := findings.drift.finding:
            warn(f"{finding}.")
        report(recipe, findings, self.notes)
        self.seconds = time.perf_counter() - self._began

    @property
    def permissions(self) -> int:
        return permissions_of([self._job.rows, self._job.model])

    @property
    def _by_place(self) -> bool:
        """Whether the model's columns had no names."""
        recipe = self._intake.recipe
        has_names = any(isinstance(name, str) for name in recipe.columns)
        return self._intake.by_place or not (
            has_names or recipe.columns_of(Sentences, Words, Pictures)
        )

    @property
    def _guess_columns(self) -> tuple[str, ...]:
        fitted = self.model.output.guesses
        return (*fitted.columns, *fitted.confidence_columns) if fitted else ()

    def _split_off_guesses(
        self, kept: pd.DataFrame | None
    ) -> tuple[RawGuesses | None, pd.DataFrame | None]:
        job, fitted = self._job, self.model.output.guesses
        if fitted is None or not fitted.columns or job.rows.is_dir():
            return None, kept
        source = InputFile(job.rows, job.format, notes=self.notes, suffix=job.rows_suffix)
        cells = pd.DataFrame() if kept is None else kept
        guesses = guesses_in(cells, fitted.columns, fitted.confidence_columns, source)
        source.note(f"{'used the' if guesses else 'went without the'} guesses in {fitted.columns}")
        return guesses, without_aside(cells, self._guess_columns, job.keep_columns)

    def _declared_kinds(self) -> dict[Hashable, str]:
        columns, kinds = self._intake.recipe.columns, {}
        for name, kind in self._job.kinds:
            if not (places := locate(list(map(str, columns)), name)):
                problem = f" names {name!r}, but the model reads the columns {columns[:12]}."
                raise ValueError(Message(Argument("kinds"), problem))
            if kind not in ORDERS_AND_MARKS:
                raise no_effect(
                    "kinds", "on a saved model, but for a decimal mark or an order of dates"
                )
            kinds[columns[places[0]]] = kind
        return kinds

    def _table(self, ids: pd.Index, answers: pd.DataFrame) -> pd.DataFrame:
        table = with_ids(answers.drop(columns="novelty", errors="ignore"), ids)
        if self._has_classes:
            names = np.where(answers.status == "unreachable", "", answers.label.map(as_text))
            table["label"] = names.astype(object)
            if self._job.abstain is not None:
                table = abstaining(table, answers.novelty.to_numpy(), self._job.abstain)
            self.labels.update(table.label[table.label != ""])
            self.confidence += table.confidence.sum()
        self.statuses.update(table.status)
        return table

    def _batches(self) -> Iterator[Batch]:
        job, needs = self._job, replace(self._needs(), optional=self._guess_columns)
        if job.rows.is_dir():
            if needs.columns != [needs.image]:
                raise ValueError(
                    f"{job.rows} is a folder, but the model needs a table. Name a file."
                )
            paths = folders.list_images(job.rows, self.notes)
            for start in range(0, len(paths), BATCH):
                some = paths[start : start + BATCH]
                kept = None if job.keep_columns is None else folders.shown(some)
                yield Batch(some.index, some.reset_index(drop=True).to_frame(), kept)
            return
        source = InputFile(job.rows, job.format, notes=self.notes, suffix=job.rows_suffix)
        if source.kind in ARRAYS and job.keep_columns is not None:
            raise no_effect("keep_columns", "on an array")
        yield from batches(source, needs, job.columns, job.keep_columns)

    def _needs(self) -> ModelColumns:
        job, recipe = self._job, self._intake.recipe
        prose, images = recipe.columns_of(Sentences, Words), recipe.columns_of(Pictures)
        renamed = _renaming("text_column", job.text_column, prose)
        renamed |= _renaming("image_column", [job.image_column] * bool(job.image_column), images)
        if self._by_place:
            return ModelColumns(None, id_column=self._intake.id_column)

        def names(columns: list[Hashable]) -> list[str]:
            # A column that had no name in Python is numbered from 1 in a file.
            usual = (
                str(column + 1) if isinstance(column, int) else str(column) for column in columns
            )
            return [renamed.get(column, name) for column, name in zip(columns, usual, strict=True)]

        numeric = set(recipe.columns_of(Numbers, Vectors)).difference(self._declared_kinds())
        texts = tuple(names([name for name in recipe.columns if name not in numeric]))
        image = next(iter(names(images)), None)
        return ModelColumns(
            names(recipe.columns), texts, tuple(names(prose)), image, self._intake.id_column
        )


def _renaming(
    argument: str, given: Sequence[str | None], fitted: list[Hashable]
) -> dict[Hashable, Any]:
    if given and len(given) != len(fitted):
        problem = f" is given {len(given)} times, but the model's columns for it are {fitted}."
        raise ValueError(
            Message(Argument(argument), problem, " Give it once for each, in that order.")
        )
    return dict(zip(fitted, given, strict=False))
