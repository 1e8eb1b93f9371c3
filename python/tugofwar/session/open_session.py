"""A session's file with its history and its latest fit, for ``Session`` and the review page."""

import io
import threading
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import Flags, Floats, Integers, Singles
from .._base.runtime import Runtime, serial_blas
from ..audit.audit import Audit
from ..graph.layout import layout
from ..graph.prepared import PreparedGraph
from ..io.labels.content import Content, row_checks
from ..methods.problem import BLANK
from ..storage import sessions
from ..storage.sessions import SESSION, Label, SessionData, SessionFile, Step
from ..tasks.new_rows.predictor import Predictor
from ..tasks.suggestions import typical_rows
from ..tasks.targets.slips import refuse_respellings
from .fit import Coding, Fit
from .history import Answers, History
from .proof import Proof
from .source_files import SourceFiles

# A judgement: until there are this many labels, the suggestions are typical rows of clusters.
N_TYPICAL = 20


class Guesses(NamedTuple):
    """Each row's given label, or else the one that it would be delivered with."""

    numbers: Integers  # of the classes
    confidence: Floats
    is_drawn: Flags  # at random, by the proof


class OpenSession:
    """Rows go by their positions here, and not by their ids. Any thread may call any method."""

    def __init__(self, file: SessionFile, runtime: Runtime) -> None:
        self.file, self.runtime = file, runtime
        self.data: SessionData = file.read_part("material", SESSION.read)
        self.sources: SourceFiles = file.read_part("sources", SourceFiles.read)
        self.ids, self.source_warning = self.data.ids, self.sources.warning(file.path)
        named = self.data.hints.names.classes if self.data.hints.names else []
        self._history, self._history_lock = History(self.ids.size, named), threading.RLock()
        self._fit: Fit | None = None
        self._fit_lock, self._typical = threading.Lock(), dict[int, Integers]()
        self.proof = Proof(file, self.data, self.fit)

    def answers(self) -> Answers:
        """The state after all steps that any process has written so far."""
        with self._history_lock:
            self._history.extend(self.file.steps(len(self._history.steps)))
            return self._history.answers

    def steps(self) -> list[Step]:
        with self._history_lock:
            self.answers()
            return list(self._history.steps)

    def undoable(self) -> list[Step]:
        with self._history_lock:
            self.answers()
            return self._history.undoable()

    def undo(self, keys: Collection[str]) -> Step | None:
        """Takes back the last of the steps with these keys, or with none left the last of all."""
        with self._history_lock, self.file.transaction(writing=True) as database:
            self._history.extend(sessions.read_steps(database, len(self._history.steps)))
            steps = self._history.undoable()
            if not (steps := [step for step in steps if step.key in keys] or steps):
                return None
            sessions.append(database, [Step(sessions.new_key(), "undo", [], steps[-1].key)])
            return steps[-1]

    def refuse_respellings(self, labels: list[tuple[int, Label | None]]) -> None:
        """Refuses a new class that differs only by a slip from one that other rows have."""
        answers = self.answers()
        others = np.unique(np.delete(answers.given, [row for row, _ in labels]))
        others = np.union1d(others, answers.renamed(np.array(answers.named, np.intp)))
        in_use = {str(answers.names[number]) for number in answers.in_use}
        new = {label for _, label in labels if isinstance(label, str)} - in_use
        refuse_respellings(sorted(new), [str(answers.names[k]) for k in others if k >= 0])

    def fit(self, answers: Answers) -> Fit | None:
        """Fits anew if the labels have changed. It is None until there is a label or a hint."""
        with self._fit_lock:
            if self._fit is None or not self._fit.is_for(answers):
                if (coding := Coding.of(self.data, answers)) is None:
                    return None
                self._fit = Fit(self.data, answers, coding, self._fit, self.runtime)
                self.file.end_curve_at(answers.n_labels, self._fit.expected_accuracy)
            return self._fit

    def suggest(self, n: int, answers: Answers, shown: Iterable[int] = ()) -> Integers:
        """The rows to label next. Those that are ``shown`` are about to be answered anyway."""
        n, on_screen = min(n, self.ids.size), np.fromiter(shown, np.intp)
        if (needed := self.proof.ask(n, answers, on_screen)) is not None:
            return needed
        fit, is_open, rows = self.fit(answers), answers.is_open, np.empty(0, np.intp)
        is_open[on_screen] = False
        if fit is None or (answers.n_labels < N_TYPICAL and not fit.has_hints):
            rows = self._typical_rows(N_TYPICAL if fit else max(n, N_TYPICAL))
            rows = rows[is_open[rows]][:n]
        if fit is not None and rows.size < n:
            offered = np.r_[np.flatnonzero(answers.skipped), on_screen, rows]
            rows = np.r_[rows, fit.suggest(n - rows.size, offered)]
        return fill_up(rows, n, is_open)

    def _typical_rows(self, n: int) -> Integers:
        def compute() -> Integers:
            return typical_rows(self.data.graph_data(self.runtime), n)

        if n not in self._typical:
            self._typical[n] = self._cached(f"typical {n}", compute)
        return self._typical[n]

    def guesses(self, answers: Answers, fit: Fit | None) -> Guesses:
        """Those of the fit, unless the proof has frozen others."""
        is_given, is_drawn = answers.given != BLANK, self.proof.drawn_rows(answers)
        if self.proof.is_frozen(answers) and (record := self.proof.record(answers)):
            numbers, confidence = np.empty_like(answers.given), np.empty(is_given.size)
            numbers[record.rows], confidence[record.rows] = (
                record.state.delivered,
                record.state.confidence,
            )
            return Guesses(numbers, np.where(is_given, 1.0, np.nan_to_num(confidence)), is_drawn)
        if fit is None:
            return Guesses(answers.given, is_given * 1.0, is_drawn)
        return Guesses(fit.guesses, fit.confidence, is_drawn)

    def table(self) -> pd.DataFrame:
        answers, n = self.answers(), self.ids.size
        fit, is_given = self.fit(answers), answers.given != BLANK
        guesses, confidence, _ = self.guesses(answers, fit)
        status = np.select([is_given, guesses == BLANK], ["given", "unreachable"], "predicted")
        if fit is not None and not self.proof.is_frozen(answers):
            status = fit.result.status
        labels = pd.Series(np.array([*answers.names, None], object)[guesses], range(n), object)
        labels = labels if (guesses == BLANK).any() else labels.infer_objects()
        novelty = fit.result.novelty if fit else 1.0 - is_given
        columns = {"confidence": confidence, "status": status, "novelty": novelty}
        return pd.DataFrame({"id": self.ids, "label": labels} | columns)

    def audit(self) -> Audit:
        if (record := self.proof.record(self.answers())) is None:
            raise ValueError("the session has no target, or its proof is paused. Call prove first.")
        return Audit._of(record)

    def model(self) -> Predictor:
        if self.data.features is None:
            raise ValueError(
                "a saved model predicts from features, and this session has links alone. Export "
                "the table."
            )
        if (fit := self.fit(self.answers())) is None:
            raise ValueError("there is no model yet. Label a row of each class.")
        return Predictor(self.data.intake, fit.result.induction, fit.result.calibrated_output())

    @cached_property
    def fields(self) -> Any:
        """What a person reads of each row, as an Arrow table of texts."""
        import pyarrow.parquet  # It is slow to import.

        return self.file.read_part(
            "fields", lambda part: pyarrow.parquet.ParquetFile(io.BytesIO(part.read())).read()
        )

    @cached_property
    def content(self) -> Content:
        """What the rows hold, by which a labels file is checked to mean these very rows."""
        frame = self.fields.to_pandas().reindex(range(self.ids.size)).rename(columns={"": "text"})
        if self.file.has_part("checks"):
            checks = self.file.read_part("checks", SESSION.read).astype(str)
            return Content(frame, list(frame), lambda rows: checks[rows].tolist())
        # A session of format 1 has no checks. They follow from its features, if those are the
        # data's own numbers and were not rescaled.
        numbers, features = self.data.intake.recipe.vectors, self.data.features
        if frame.shape[1] or features is None or not numbers or numbers.units is not None:
            return Content(frame, list(frame))
        return Content(frame, [], lambda rows: row_checks(features[self.data.distinct.nodes[rows]]))

    def map_points(self) -> Singles:
        """Where each row lies on the map, in the unit square. Empty rows lie in a corner."""

        def compute() -> Singles:
            graph = PreparedGraph(self.data.domain.graph, self.runtime.n_jobs)
            with serial_blas():
                return self.data.distinct.expand(layout(graph, self.data.seed), 0.0)

        return self._cached("map", compute)

    def has_map(self) -> bool:
        return self.file.has_part("map")

    def _cached(self, name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """Computes the array once, and from then on reads it from the session's file."""
        if self.file.has_part(name):
            return self.file.read_part(name, SESSION.read)
        self.file.cache_part(name, SESSION.dumps(array := compute()))
        return array


def fill_up(rows: Integers, n: int, is_open: Flags) -> Integers:
    """The open ones of ``rows``, and then other open rows in a fixed random order, up to ``n``."""
    if (rows := rows[is_open[rows]]).size >= n:
        return rows[:n]
    others = np.random.default_rng(0).permutation(is_open.size)
    others = others[is_open[others]][: n + rows.size]
    return np.r_[rows, others[~np.isin(others, rows)]][:n]
