"""The job that labels new rows with a saved model, a batch at a time."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._base.messages import Argument, Message
from ..encoders.numbers import Numbers, parse_numbers
from ..encoders.part import Findings
from ..encoders.pictures import Pictures
from ..encoders.sentences import Sentences
from ..encoders.words import Words
from ..estimators.saved import SavedModel, load
from ..io import folders, output
from ..io.arrays import ARRAYS
from ..io.cells import as_text
from ..io.input_file import InputFile
from ..io.new_rows import BATCH, Batch, Needs, batches
from .data import checked_already
from .encoding import report, resources
from .settings import PredictJob, no_effect
from .tables import abstaining, with_ids


class Prediction:
    """Iterating over ``tables`` does the work. The other attributes then describe it."""

    def __init__(self, job: PredictJob, model: SavedModel | None = None) -> None:
        """``model`` is that of the job, if it has been loaded."""
        self._began, self._job = time.perf_counter(), job
        output.check_targets([(job.output, output.TABLES)], [job.model, job.rows])
        if not job.model.is_file():
            raise ValueError(f"{job.model}: there is no such file. Check the path.")
        self.model = replace(model or load(job.model), _resources=resources(job.run))
        self._intake = self.model._stored.intake
        if job.abstain is not None and self.model._stored.classes is None:
            raise no_effect("abstain", f"on a model {self.model._title}")
        self.notes: list[str] = []
        self.statuses: Counter[str] = Counter()
        self.labels: Counter[str] = Counter()
        self.confidence = self.seconds = 0.0  # the first is a sum over the rows

    def tables(self) -> Iterator[pd.DataFrame]:
        recipe, findings, count = self._intake.recipe, Findings(), 0
        for batch in self._batches():
            with checked_already(is_encoded=recipe is not None):
                if recipe is None:
                    features = self._intake.features(self._named(batch.rows), count)
                else:
                    frame = batch.rows.set_axis(recipe.columns, axis=1)
                    features = recipe.encode(frame, self.model._resources, findings)
                table = self._table(batch.ids, self.model._table(features))
            count += len(table)
            yield output.beside(table, batch.kept)
        self.notes[:] = dict.fromkeys(self.notes)
        if recipe is not None:
            report(recipe, findings, self.notes)
        self.seconds = time.perf_counter() - self._began

    def _named(self, rows: pd.DataFrame) -> pd.DataFrame:
        attributes = self._intake.attributes
        if attributes is None:
            return rows
        rows = rows.set_axis(attributes.used, axis=1)
        for name in attributes.means.index:
            rows[name] = parse_numbers(rows[name])[0]
        return rows

    def _table(self, ids: pd.Index, found: pd.DataFrame) -> pd.DataFrame:
        table = with_ids(found.drop(columns="novelty", errors="ignore"), ids)
        if self.model._stored.classes is not None:
            names = np.where(found.status == "unreachable", "", found.label.map(as_text))
            table["label"] = names.astype(object)
            if self._job.abstain is not None:
                table = abstaining(table, found.novelty.to_numpy(), self._job.abstain)
            self.labels.update(table.label[table.label != ""])
            self.confidence += table.confidence.sum()
        self.statuses.update(table.status)
        return table

    def _batches(self) -> Iterator[Batch]:
        job, needs = self._job, self._needs()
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
        source = InputFile(job.rows, job.format, notes=self.notes)
        if source.kind in ARRAYS and job.keep_columns is not None:
            raise no_effect("keep_columns", "on an array")
        yield from batches(source, needs, job.columns, job.keep_columns)

    def _needs(self) -> Needs:
        job, intake = self._job, self._intake
        recipe, id_column = intake.recipe, intake.id_column
        texts = recipe.columns_of(Sentences, Words) if recipe else []
        images = recipe.columns_of(Pictures) if recipe else []
        renamed = _renaming("text_column", job.text_column, texts)
        renamed |= _renaming("image_column", [job.image_column] * bool(job.image_column), images)

        def names(columns: list[Hashable]) -> list[str]:
            # A column that had no name in Python is numbered from 1 in a file.
            usual = (str(own + 1) if isinstance(own, int) else str(own) for own in columns)
            return [renamed.get(own, name) for own, name in zip(columns, usual, strict=True)]

        if recipe is not None:
            numbers, image = (
                frozenset(names(recipe.columns_of(Numbers))),
                next(iter(names(images)), None),
            )
            return Needs(
                names(recipe.columns), True, numbers, tuple(names(texts)), image, id_column
            )
        if (attributes := intake.attributes) is not None:
            numbers = frozenset(names(attributes.means.index.tolist()))
            return Needs(names(attributes.used), True, numbers, id_column=id_column)
        return Needs(names(intake.columns or []) or None, id_column=id_column)


def _renaming(
    argument: str, given: Sequence[str | None], fitted: list[Hashable]
) -> dict[Hashable, Any]:
    if given and len(given) != len(fitted):
        problem = f" is given {len(given)} times, but the model's columns for it are {fitted}."
        raise ValueError(
            Message(Argument(argument), problem, " Give it once for each, in that order.")
        )
    return dict(zip(fitted, given, strict=False))
