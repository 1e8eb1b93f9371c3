"""An open session, by positions of rows. Any thread may call it."""

import io
import json
import threading
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import Integers, Singles
from .._base.runtime import Runtime, serial_blas
from ..estimators.representatives import typical_rows
from ..estimators.saved import Stored
from ..estimators.slips import refuse_respellings
from ..graph.layout import layout
from ..graph.prepared import PreparedGraph
from ..io.labels.content import Content, row_checks
from ..methods.problem import BLANK
from ..storage.sessions import Label, Project, Step, append, new_key, read_steps
from . import order
from .fit import Fit
from .history import Answers, History
from .material import FORMAT, Material
from .sources import Sources


class Work:
    def __init__(self, project: Project, runtime: Runtime) -> None:
        self.project, self.runtime = project, runtime
        self.material: Material = project.read_part("material", FORMAT.read)
        self.sources: Sources = project.read_part(
            "sources", lambda file: Sources(**json.load(file))
        )
        self.ids, self.change = self.material.ids, self.sources.change(project.path)
        self._history, self._logging = History(self.ids.size), threading.RLock()
        self._fit: Fit | None = None
        self._fitting, self._typical = threading.Lock(), dict[int, Integers]()

    def answers(self) -> Answers:
        """With all that any process has written so far."""
        with self._logging:
            self._history.extend(self.project.steps(len(self._history.steps)))
            return self._history.answers

    def steps(self) -> list[Step]:
        with self._logging:
            self.answers()
            return list(self._history.steps)

    def undoable(self) -> list[Step]:
        with self._logging:
            self.answers()
            return self._history.undoable()

    def undo(self, own: Collection[str]) -> Step | None:
        """Takes back the last of the steps with these keys, or with none left the last of all."""
        with self._logging, self.project.transaction(writing=True) as base:
            self._history.extend(read_steps(base, len(self._history.steps)))
            steps = self._history.undoable()
            if not (steps := [step for step in steps if step.key in own] or steps):
                return None
            append(base, [Step(new_key(), "undo", [], steps[-1].key)])
            return steps[-1]

    def refuse_respellings(self, labels: list[tuple[int, Label | None]]) -> None:
        """Refuses a new class that differs only by a slip from one that other rows have."""
        answers = self.answers()
        others = np.unique(np.delete(answers.given, [row for row, _ in labels]))
        in_use = {str(answers.names[number]) for number in np.unique(answers.given) if number >= 0}
        new = {label for _, label in labels if isinstance(label, str)} - in_use
        refuse_respellings(sorted(new), [str(answers.names[k]) for k in others if k >= 0])

    def fit(self, answers: Answers) -> Fit | None:
        """None until a row with features has a label."""
        if not np.any((answers.given != BLANK) & (self.material.distinct.nodes >= 0)):
            return None
        with self._fitting:
            if self._fit is None or not np.array_equal(self._fit.given, answers.given):
                self._fit = Fit(self.material, answers, self._fit, self.runtime.n_jobs)
                self.project.keep_point(answers.n_labels, self._fit.expected)
            return self._fit

    def suggest(self, n: int, answers: Answers, shown: Iterable[int] = ()) -> Integers:
        n, rows = min(n, self.ids.size), np.fromiter(shown, np.intp)
        return order.next_rows(n, answers, self.fit(answers), self.typical, rows)

    def typical(self, n: int) -> Integers:
        def make() -> Integers:
            own = self.material
            return typical_rows(own.domain, own.described, n, own.seed, self.runtime)

        if n not in self._typical:
            self._typical[n] = self._kept(f"typical {n}", make)
        return self._typical[n]

    def table(self) -> pd.DataFrame:
        answers, n = self.answers(), self.ids.size
        given = answers.given != BLANK
        if (fit := self.fit(answers)) is None:
            guesses, confidence, novelty = answers.given, given * 1.0, 1.0 - given
            status = np.where(given, "given", "unreachable")
        else:
            guesses, confidence, novelty = fit.guesses, fit.confidence, fit.novelty
            status = fit.model.status_
        labels = pd.Series(np.array([*answers.names, None], object)[guesses], range(n), object)
        labels = labels if (guesses == BLANK).any() else labels.infer_objects()
        columns = {"confidence": confidence, "status": status, "novelty": novelty}
        return pd.DataFrame({"id": self.ids, "label": labels} | columns)

    def model(self) -> Stored:
        if self.material.features is None:
            raise ValueError(
                "a saved model predicts from features, and this session has links alone. Export "
                "the table."
            )
        if (fit := self.fit(self.answers())) is None:
            raise ValueError("there is no model yet. Label a row of each class.")
        return Stored(self.material.intake, fit.model._induction, fit.model._saved_classes())

    @cached_property
    def fields(self) -> Any:
        """What a person reads of each row, as an Arrow table of texts."""
        import pyarrow.parquet  # slow to import

        return self.project.read_part(
            "fields", lambda file: pyarrow.parquet.ParquetFile(io.BytesIO(file.read())).read()
        )

    @cached_property
    def content(self) -> Content:
        """What a labels file may repeat of the rows."""
        frame = self.fields.to_pandas().reindex(range(self.ids.size)).rename(columns={"": "text"})
        if self.project.has_part("checks"):
            checks = self.project.read_part("checks", FORMAT.read).astype(str)
            return Content(frame, list(frame), lambda rows: checks[rows].tolist())
        # A session of format 1 has no checks, but holds the numbers themselves if it kept their
        # scale.
        numbers, features = self.material.intake.recipe.vectors, self.material.features
        if frame.shape[1] or features is None or not numbers or numbers.units is not None:
            return Content(frame, list(frame))
        nodes = self.material.distinct.nodes
        return Content(frame, [], lambda rows: row_checks(features[nodes[rows]]))

    def has_places(self) -> bool:
        return self.project.has_part("map")

    def places(self) -> Singles:
        """Of each row on a map, in the unit square. Empty rows lie in a corner."""

        def make() -> Singles:
            graph = PreparedGraph(self.material.domain.graph, self.runtime.n_jobs)
            with serial_blas():
                return self.material.distinct.expand(layout(graph, self.material.seed), 0.0)

        return self._kept("map", make)

    def _kept(self, name: str, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """Made once, and then read from the file."""
        if self.project.has_part(name):
            return self.project.read_part(name, FORMAT.read)
        self.project.keep_part(name, FORMAT.dumps(made := make()))
        return made
