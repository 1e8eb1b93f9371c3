"""A session's file with its history and its latest fit, for ``Session`` and the review page."""

import json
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
from ..graph.ids import Lookup
from ..graph.layout import extended, layout
from ..graph.prepared import PreparedGraph
from ..io.labels.content import Content, row_checks
from ..methods.problem import BLANK
from ..storage import sessions
from ..storage.session_data import SESSION, SessionData, read_data
from ..storage.sessions import Answer, Label, SessionFile, Step, new_key, open_part
from ..tasks.new_rows.predictor import Predictor
from ..tasks.suggestions import typical_rows
from ..tasks.targets.slips import refuse_respellings
from .annotators import Claims, Vote, disagreements
from .answers import Answers, RowLabels, as_label, classes_in, widened
from .fields import from_parquet
from .fit import Fit, TagFit, refit
from .history import History
from .matching import are_row_numbers
from .notation import migrated
from .proof import Proof
from .source_files import SourceFiles

# A judgement: until there are this many labels, the suggestions are typical rows of clusters.
N_TYPICAL = 20
TYPICAL = "typical"  # the name of the parts that cache them


class Guesses(NamedTuple):
    """Each row's given label, or else the one that it would be delivered with."""

    labels: RowLabels
    confidence: Floats
    is_drawn: Flags  # at random, by the proof

    def equals(self, other: "Guesses") -> bool:
        arrays: Any = ([*one.labels, *one[1:]] for one in (self, other))
        return all(map(np.array_equal, *arrays))


class OpenSession:
    """Rows go by their positions here, and not by their ids. Any thread may call any method.

    Its rows never change. After an add or a new encoding, ``current`` gives another object.
    """

    def __init__(self, file: SessionFile, runtime: Runtime) -> None:
        self.file, self.runtime = file, runtime
        with file.reading() as database:
            self.revision = sessions.read_revision(database)
            self.data: SessionData = read_data(database, runtime)
            self.sources = SourceFiles.read(open_part(database, "sources"))
            # How the rows were read and encoded.
            self.origin: dict[str, Any] = sessions.read_note(database, "origin") or {}
            # What stands between a row's labels, or None if a row has one class.
            self.mark: str | None = sessions.read_note(database, "mark")
        self.ids, self.source_warning = self.data.ids, self.sources.warning(file.path)
        named = self.data.hints.names.classes if self.data.hints.names else []
        self._history = History(self.ids.size, named, has_tags=self.mark is not None)
        self._history_lock = threading.RLock()
        self._fit: Fit | None = None
        self._fit_lock, self._typical = threading.Lock(), dict[int, Integers]()
        self.proof = Proof(file, self.data, self.fit)

    def current(self) -> "OpenSession":
        is_current = self.file.revision() == self.revision
        return self if is_current else OpenSession(self.file, self.runtime)

    @property
    def id_column(self) -> str | None:
        return self.data.intake.id_column or self.origin.get("id_column")

    @property
    def has_real_ids(self) -> bool:
        """Whether an id names a row, and does not just count the rows."""
        return self.origin.get(
            "has_real_ids", bool(self.id_column) or not are_row_numbers(self.ids)
        )

    @property
    def keeps_spellings(self) -> bool:
        return self.origin.get("settings", {}).get("keep_spellings", False)

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.ids)

    def answers(self) -> Answers:
        """The state after all steps that any process has written so far."""
        with self._history_lock:
            self._history.extend(self.file.steps(len(self._history.steps)))
            return self._history.answers

    def steps(self) -> list[Step]:
        with self._history_lock:
            self.answers()
            return list(self._history.steps)

    def keys(self, answers: Answers) -> list[int] | None:
        with self._history_lock:
            return self._history.keys(answers)

    def undoable(self, annotator: str) -> list[Step]:
        with self._history_lock:
            self.answers()
            return self._history.undoable(annotator)

    def disagreements(self) -> dict[int, list[Vote]]:
        with self._history_lock:
            self.answers()
            steps = self._history.in_force()
        return disagreements(steps, self.ids.size)

    def undo(self, keys: Collection[str], annotator: str) -> Step | None:
        """Takes back the last of the steps with these keys, or else the annotator's last."""
        with self._history_lock, self.file.transaction(writing=True) as database:
            self._history.extend(sessions.read_steps(database, len(self._history.steps)))
            steps = self._history.undoable(annotator)
            if not (steps := [step for step in steps if step.key in keys] or steps):
                return None
            sessions.write(database, [Step(new_key(), "undo", [], steps[-1].key, None, annotator)])
            return steps[-1]

    def renaming(self, key: str, old: Label, new: Any) -> Step:
        answers = self.answers()
        if (number := answers.number_of(old)) == BLANK:
            classes = [answers.names[k] for k in answers.in_use[:12]]
            raise ValueError(f"there is no class {old!r}. The classes are {classes}.")
        name = as_label(new, old)
        if name is None or (self.mark and self.mark in str(name)):
            raise ValueError(f"the class {old!r} cannot be called {new!r}. Choose another name.")
        rows = np.flatnonzero(answers.labels.have(number)).tolist()
        target = json.dumps([answers.names[number], name])
        return Step(key, "rename", [(row, name) for row in rows], target)

    def refuse_respellings(self, labels: list[tuple[int, Answer]], old: int = BLANK) -> None:
        """Refuses a new class that differs only by a slip from one that other rows have.

        ``old`` is the number of a class that is being renamed.
        """
        answers = self.answers()
        is_other = np.ones(self.ids.size, bool)
        is_other[[row for row, _ in labels if row < is_other.size]] = False
        numbers = np.flatnonzero(answers.labels.of_rows(is_other).counts(len(answers.names)))
        numbers = np.union1d(numbers, answers.renamed(np.array(answers.named, np.intp)))
        in_use = {str(answers.names[number]) for number in answers.in_use}
        new = {name for _, one in labels for name in classes_in(one) if isinstance(name, str)}
        refuse_respellings(
            sorted(new - in_use), [str(answers.names[k]) for k in numbers if k != old]
        )

    def fit(self, answers: Answers) -> Fit | None:
        """Fits anew if the labels have changed. It is None until there is a label or a hint."""
        taught = answers.taught
        with self._fit_lock:
            if self._fit is None or not self._fit.is_for(taught):
                if (fit := refit(self.data, taught, self.mark, self._fit, self.runtime)) is None:
                    return None
                self._fit = fit
                self.file.end_curve_at(taught.n_labels, fit.expected_accuracy)
            return self._fit

    def suggest(
        self, n: int, answers: Answers, annotator: str, shown: Iterable[int] = ()
    ) -> Integers:
        """The rows to label next, which are then kept from other annotators while others are left.

        Those that are ``shown`` are about to be answered anyway.
        """
        claims, on_screen = Claims(self.file, annotator), np.fromiter(shown, np.intp)
        n, on_screen = min(n, self.ids.size), on_screen[on_screen < self.ids.size]
        while True:
            others = claims.of_others()
            others = others[others < self.ids.size]
            rows = self._suggest(n, answers, np.r_[on_screen, others])
            if others.size and not rows.size:
                return self._suggest(n, answers, on_screen)
            if claims.take(rows):
                return rows

    def filled_up(self, rows: Integers, n: int, answers: Answers, annotator: str) -> Integers:
        """With any open rows that no other annotator has, for one who types faster than a fit."""
        claims = Claims(self.file, annotator)
        while True:
            is_open, others = answers.is_open, claims.of_others()
            is_open[others[others < is_open.size]] = False
            if not (filled := _fill_up(rows, n, is_open)).size:
                return rows
            if claims.take(filled):
                return filled

    def _suggest(self, n: int, answers: Answers, taken: Integers) -> Integers:
        needed, is_open = self.proof.ask(n, answers, taken), answers.is_open
        if needed is not None:
            n_frozen = self.proof.n_frozen(answers)
            if needed.size or n_frozen in (0, self.ids.size):
                return needed
            is_open[:n_frozen] = False  # Only the rows that came after the proof are left.
        fit, rows = self.fit(answers), np.empty(0, np.intp)
        taken, is_open[taken] = taken[is_open[taken]], False
        if fit is None or (answers.taught.n_labels < N_TYPICAL and not fit.has_hints):
            rows = self._typical_rows(N_TYPICAL if fit else max(n + taken.size, N_TYPICAL))
            rows = rows[is_open[rows]][:n]
        if fit is not None and rows.size < n:
            offered = np.r_[np.flatnonzero(answers.skipped), taken, rows]
            rows = np.r_[rows, fit.suggest(n - rows.size, offered, is_open)]
        return _fill_up(rows, n, is_open)

    def _typical_rows(self, n: int) -> Integers:
        def compute() -> Integers:
            return typical_rows(self.data.graph_data(self.runtime), n)

        if n not in self._typical:
            self._typical[n] = self._cached(f"{TYPICAL} {n}", compute)
        return self._typical[n]

    def guesses(self, answers: Answers, fit: Fit | None) -> Guesses:
        """Those of the fit, unless the proof has frozen others."""
        is_given, n = answers.given != BLANK, self.ids.size
        numbers = fit.labels.numbers.copy() if fit else np.full(n, BLANK)
        confidence = fit.confidence.copy() if fit else np.zeros(n)
        if self.proof.n_frozen(answers) and (record := self.proof.record(answers)):
            numbers[record.rows] = record.state.delivered
            confidence[record.rows] = np.nan_to_num(record.state.confidence)
        tags = answers.tags
        if tags is not None and fit and fit.labels.tags is not None:
            tags = np.where(is_given[:, None], tags, widened(fit.labels.tags, tags.shape[1]))
        labels = RowLabels(np.where(is_given, answers.given, numbers), tags)
        return Guesses(labels, np.where(is_given, 1.0, confidence), self.proof.drawn_rows(answers))

    def table(self) -> pd.DataFrame:
        answers, n = self.answers(), self.ids.size
        fit, is_given = self.fit(answers), answers.given != BLANK
        guesses, confidence, _ = self.guesses(answers, fit)
        is_blank = guesses.numbers == BLANK
        is_tied = fit is not None and (fit.result.status == "tied") & (
            np.arange(n) >= self.proof.n_frozen(answers)
        )
        status = np.select(
            [is_given, is_blank, is_tied], ["given", "unreachable", "tied"], "predicted"
        )
        labels = pd.Series(guesses.named(np.arange(n), answers.names), range(n), object)
        labels = labels if is_blank.any() else labels.infer_objects()
        novelty = np.where(is_given, 0.0, fit.result.novelty if fit else 1.0)
        columns = {"confidence": confidence, "status": status, "novelty": novelty}
        if isinstance(fit, TagFit):
            columns |= fit.chance_columns(answers)
        return pd.DataFrame({"id": self.ids, "label": labels} | columns)

    def set_target(self, accuracy: float | None, alpha: float | None = None) -> None:
        if self.mark is not None and accuracy is not None:
            raise ValueError(
                "a proof needs one class a row, and this session has several labels a row. Export "
                "the table, and audit one label's yes and no with Audit."
            )
        self.proof.set_target(accuracy, alpha)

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
        fields = self.file.read_part("fields", from_parquet).slice(0, self.ids.size)
        return migrated(fields, self.data.intake.recipe)

    @cached_property
    def checks(self) -> NDArray[np.bytes_]:
        """A checksum of each row's numbers, if the fields do not show them. Else it is empty."""
        if self.file.has_part("checks"):
            return self.file.read_part("checks", SESSION.read)[: self.ids.size]
        # A session of format 1 has none. They follow from its features, if those are the data's
        # own numbers and were not rescaled.
        numbers, features = self.data.intake.recipe.vectors, self.data.features
        if self.fields.num_columns or features is None or not numbers or numbers.units is not None:
            return np.empty(0, "S")
        return np.array(row_checks(features), "S")[self.data.distinct.nodes]

    @cached_property
    def content(self) -> Content:
        """What the rows hold, by which a labels file is checked to mean these very rows."""
        frame = self.fields.to_pandas().reindex(range(self.ids.size)).rename(columns={"": "text"})
        if not self.checks.size:
            return Content(frame, list(frame))
        return Content(frame, list(frame), lambda rows: self.checks[rows].astype(str).tolist())

    def map_points(self) -> Singles:
        """Where each row lies on the map, in the unit square. Empty rows lie in a corner.

        Rows that were added are put among the others, which stay where they are.
        """
        data, n = self.data, self.ids.size
        stored = self.file.read_part("map", SESSION.read) if self.has_map() else None
        if stored is not None and len(stored) >= n:
            return stored[:n]
        if stored is None:
            with serial_blas():
                places = layout(PreparedGraph(data.domain.graph, self.runtime.n_jobs), data.seed)
            points = data.distinct.expand(places, 0.0)
        else:
            known = np.r_[stored, np.full((n - len(stored), 2), np.nan, np.float32)]
            places = extended(known[data.distinct.firsts], data.weights, data.seed)
            points = np.r_[stored, data.distinct.expand(places, 0.0)[len(stored) :]]
        self.file.cache_part("map", SESSION.dumps(points), self.revision)
        return points

    def has_map(self) -> bool:
        return self.file.has_part("map")

    def _cached(self, name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """Computes the array once, and from then on reads it from the session's file."""
        if self.file.has_part(name):
            return self.file.read_part(name, SESSION.read)
        self.file.cache_part(name, SESSION.dumps(array := compute()), self.revision)
        return array


def _fill_up(rows: Integers, n: int, is_open: Flags) -> Integers:
    """The open ones of ``rows``, and then others in a fixed random order, up to ``n``."""
    if (rows := rows[is_open[rows]]).size >= n:
        return rows[:n]
    others = np.random.default_rng(0).permutation(is_open.size)
    others = others[is_open[others]][: n + rows.size]
    return np.r_[rows, others[~np.isin(others, rows)]][:n]
