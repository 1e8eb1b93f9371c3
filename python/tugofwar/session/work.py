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

from .._base.arguments import Flags, Integers, Singles
from .._base.runtime import Runtime, serial_blas
from ..graph.layout import layout
from ..graph.prepared import PreparedGraph
from ..io.labels.content import Content, row_checks
from ..methods.problem import BLANK
from ..storage.sessions import Label, Project, Step, append, new_key, read_steps
from ..tasks.new_rows.predictor import Predictor
from ..tasks.suggestions import Limits, typical_rows
from ..tasks.targets.slips import refuse_respellings
from .fit import Fit
from .history import Answers, History
from .material import SESSION, Material
from .sources import Sources

FIRST = 20  # typical rows of clusters, before the model chooses


class Work:
    def __init__(self, project: Project, runtime: Runtime) -> None:
        self.project, self.runtime = project, runtime
        self.material: Material = project.read_part("material", SESSION.read)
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

    def undo(self, keys: Collection[str]) -> Step | None:
        """Takes back the last of the steps with these keys, or with none left the last of all."""
        with self._logging, self.project.transaction(writing=True) as base:
            self._history.extend(read_steps(base, len(self._history.steps)))
            steps = self._history.undoable()
            if not (steps := [step for step in steps if step.key in keys] or steps):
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
                self._fit = Fit(self.material, answers, self._fit, self.runtime)
                self.project.keep_point(answers.n_labels, self._fit.expected)
            return self._fit

    def suggest(self, n: int, answers: Answers, shown: Iterable[int] = ()) -> Integers:
        n, rows = min(n, self.ids.size), np.fromiter(shown, np.intp)
        return _next_rows(n, answers, self.fit(answers), self.typical, rows)

    def typical(self, n: int) -> Integers:
        def make() -> Integers:
            return typical_rows(self.material.graph_data(self.runtime), n)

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
            status = fit.result.status
        labels = pd.Series(np.array([*answers.names, None], object)[guesses], range(n), object)
        labels = labels if (guesses == BLANK).any() else labels.infer_objects()
        columns = {"confidence": confidence, "status": status, "novelty": novelty}
        return pd.DataFrame({"id": self.ids, "label": labels} | columns)

    def model(self) -> Predictor:
        if self.material.features is None:
            raise ValueError(
                "a saved model predicts from features, and this session has links alone. Export "
                "the table."
            )
        if (fit := self.fit(self.answers())) is None:
            raise ValueError("there is no model yet. Label a row of each class.")
        return Predictor(self.material.intake, fit.result.induction, fit.result.calibrated_output())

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
            checks = self.project.read_part("checks", SESSION.read).astype(str)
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
            return self.project.read_part(name, SESSION.read)
        self.project.keep_part(name, SESSION.dumps(made := make()))
        return made


def _next_rows(
    n: int, answers: Answers, fit: Fit | None, typical: Callable[[int], Integers], shown: Integers
) -> Integers:
    """``typical(k)`` gives rows of ``k`` clusters. The ``shown`` rows are about to be answered."""
    is_open, rows = answers.open, np.empty(0, np.intp)
    is_open[shown] = False
    if fit is None or answers.n_labels < FIRST:
        rows = typical(FIRST if fit else max(n, FIRST))
        rows = rows[is_open[rows]][:n]
    if fit is not None and rows.size < n:
        distinct = fit.material.distinct
        taken = distinct.nodes[np.r_[np.flatnonzero(answers.skipped), shown, rows]]
        limits = Limits(taken[taken >= 0], _too_small(fit))
        chosen = distinct.firsts[fit.default.suggest(n - rows.size, limits)]
        rows = np.r_[rows, chosen[is_open[chosen]]]
    return filled(rows, n, is_open)


def filled(rows: Integers, n: int, is_open: Flags) -> Integers:
    """Those that are open, and then other open rows in a fixed random order, up to ``n``."""
    if (rows := rows[is_open[rows]]).size >= n:
        return rows[:n]
    others = np.random.default_rng(0).permutation(is_open.size)
    others = others[is_open[others]][: n + rows.size]
    return np.r_[rows, others[~np.isin(others, rows)]][:n]


def _too_small(fit: Fit) -> Flags:
    """The nodes of parts without a label, where one would mend fewer rows than elsewhere."""
    problem, guessed = fit.default.problem, fit.result.status == "predicted"
    gain = np.sum(1 - fit.confidence[guessed]) / (4 * problem.nodes.size)
    return ~problem.reachable & (np.bincount(problem.component)[problem.component] < gain)
