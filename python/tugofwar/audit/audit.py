"""The audit as an object."""

import os
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base import arguments
from .._base.arguments import Flags, Floats, Integers, Seed
from .._base.atomic import ANYONE
from .._base.docstrings import documented, public
from .._base.messages import warn
from ..graph import ids as naming
from ..graph.convert.matrices import plain
from ..methods.problem import BLANK
from ..storage import audits
from ..storage.audits import AuditRecord
from ..tasks.targets.labels import as_class
from ..tasks.targets.slips import is_sure_gap, refuse_respellings
from ..validation.audit.check import key_for
from ..validation.audit.shares import class_table
from ..validation.audit.state import USUAL_ALPHA, AuditState, read_target, surest_first
from . import report


@public
@documented
class Audit:
    """Proves that a share of some labels is right, from your answers for a few rows.

    Answer the rows that :meth:`ask` gives until :attr:`proven` is true. The chance of a false
    proof is at most ``alpha``, whatever model made the labels and however wrong its confidence is.

    Parameters
    ----------
    labels : array-like of shape (n,) or Series
        A class for each row: text or an integer. None, NaN, "" and a -1 with the confidence 0
        mean no label. Rows go by a Series' index, or else by their positions.
    confidence : array-like of shape (n,), Series or None
        Any numbers that are larger for surer labels. The better they are, the fewer answers it
        takes. None takes all rows alike.
    accuracy : float or None
        The share of the labels to prove right. None only measures.
    alpha : float
        The chance that the proof, or ``lower_bound`` at any moment, is false.

    Examples
    --------
    >>> truth = ["cat", "dog"] * 500
    >>> audit = Audit(["cat", "cat"] + truth[2:], accuracy=0.9)
    >>> while not audit.proven:
    ...     audit.answer({row: truth[row] for row in audit.ask(10)})
    >>> audit.lower_bound >= 0.9, audit.n_answers < 200
    (True, True)
    """

    def __init__(
        self,
        labels: Any,
        confidence: Any = None,
        *,
        accuracy: float | None = 0.95,
        alpha: float = USUAL_ALPHA,
        seed: Seed = 0,
    ) -> None:
        target, seed = read_target(accuracy, alpha), arguments.seed("seed", seed)
        codes, classes = _read_labels(labels)
        ids = naming.of_frame(labels)
        scores = _read_confidence(confidence, ids, codes.size)
        if -1 in classes and not scores[codes == (blank := classes.index(-1))].any():
            codes = np.where(codes == blank, BLANK, codes - (codes > blank))  # as we mark blanks
            classes.remove(-1)
        rows = surest_first(codes, scores, key := key_for(seed, codes, scores))
        state = AuditState(codes[rows], scores[rows], *target, key)
        self._record = AuditRecord(
            np.arange(rows.size) if ids is None else ids, rows, classes, state, seed
        )
        self._index = None if ids is None else labels.index
        if self._index is not None and not self._index.is_unique:
            raise ValueError(
                f"labels has the id {self._index[self._index.duplicated()][0]!r} twice. Give each "
                "row an id of its own, or pass labels.to_numpy() to go by position."
            )

    @classmethod
    def _of(cls, record: AuditRecord) -> Self:
        audit = cls.__new__(cls)
        audit._record = record
        audit._index = None if naming.are_positions(record.ids) else pd.Index(record.ids.tolist())
        return audit

    @classmethod
    @documented
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Opens a record, to go on with the same draws.

        Parameters
        ----------
        path : str or path-like
            From :meth:`save`, ``tugofwar audit`` or the review page.

        Returns
        -------
        Audit

        Examples
        --------
        >>> Audit(["a", "b"]).save("audit.json")
        >>> Audit.load("audit.json").labels.tolist()
        ['a', 'b']
        """
        return cls._of(audits.load(path))

    @documented
    def ask(self, n: int = 10) -> list[Any]:
        """The rows to answer next. Answer them without looking at their labels.

        Rows with no label come first. A row comes again until it is answered or skipped. Near the
        end there may be fewer than ``n``. There are none once the target is proven, or with a
        warning if too many were skipped.

        Parameters
        ----------
        n : int
            How many to give, at most.

        Returns
        -------
        list
            Their ids.

        Examples
        --------
        >>> Audit(["a", None, "b"]).ask(1)
        [1]
        """
        state = self._record.state
        places = state.ask(arguments.count("n", n, least=0))
        if not places.size and state.blockage:
            warn(state.blockage)
        return self._record.ids[self._record.rows[places]].tolist()

    @documented
    def answer(
        self, answers: Mapping[Any, Any] | pd.Series, *, keep_spellings: bool = False
    ) -> None:
        """Gives or corrects answers, in any order. If any is refused, none is taken.

        An answer for a row that was not asked for corrects that row, and is no evidence on others.

        Parameters
        ----------
        answers : mapping or Series
            The right class for each id. It may be new. None takes an answer back.
        keep_spellings : bool
            Whether to take a new class that differs from another only in case or punctuation.
            Otherwise it is refused as a slip.

        Examples
        --------
        >>> audit = Audit(["a", "a", "b"])
        >>> audit.answer({1: "b"})
        >>> audit.labels.tolist()
        ['a', 'b', 'b']
        """
        if not isinstance(answers, Mapping | pd.Series):
            raise arguments.refusal("answers", type(answers), "a mapping from ids to classes")
        pairs, classes, state = list(answers.items()), self._record.classes, self._record.state
        places = self._places[self._lookup.rows(name for name, _ in pairs)]
        equal = {name: name for name in classes}  # so that 1 finds the class True
        values = [as_class(value, name) for name, value in pairs]
        values = [value if value is None else equal.get(value, value) for value in values]
        codes = {str(name): code for code, name in enumerate(classes)}
        new = {str(v): v for v in values if v is not None and str(v) not in codes}
        if new and not keep_spellings:
            refuse_respellings(new, codes)
            for text in filter(is_sure_gap, new):
                raise ValueError(
                    f"the answer {text!r} looks like none. Use skip for such rows, or if it is a "
                    "class, pass keep_spellings=True."
                )
        self._taken_back[places] |= state.answers[places] != BLANK
        codes |= {text: code for code, text in enumerate(new, len(classes))}
        classes += new.values()
        state.answers[places] = [BLANK if value is None else codes[str(value)] for value in values]
        state.skipped[places] = False

    @documented
    def skip(self, ids: Iterable[Hashable] | Hashable) -> None:
        """Keeps rows from being asked again. The bound allows for their being wrong.

        Parameters
        ----------
        ids : list of ids, or one id
            The rows.

        Examples
        --------
        >>> audit = Audit(["a", "a", "b"], accuracy=0.6)
        >>> audit.skip(0)
        >>> sorted(audit.ask())
        [1, 2]
        """
        places, state = self._places[self._lookup.rows(naming.as_list(ids))], self._record.state
        state.skipped[places] = state.answers[places] == BLANK

    @property
    def accuracy(self) -> float | None:
        """The target. Set it to go on to another, with the same answers and draws."""
        return self._record.state.accuracy

    @accuracy.setter
    def accuracy(self, share: float) -> None:
        state = self._record.state
        state.accuracy = read_target(arguments.number("accuracy", share), state.alpha)[0]

    @property
    def proven(self) -> bool:
        """Whether at least the share ``accuracy`` of :attr:`labels` is proven right."""
        return self._record.state.proven

    @property
    def lower_bound(self) -> float:
        """The share of :attr:`labels` that is proven right so far. Read it whenever you like."""
        return self._record.state.lower_bound

    @property
    def labels(self) -> NDArray[Any] | pd.Series:
        """The labels to deliver, with the answers in them. A Series if the rows have ids."""
        codes, classes = self._record.state.delivered[self._places], self._record.classes
        names = np.array([*classes, None], object)
        if codes.min() >= 0 and {*map(type, classes)} in ({int}, {bool}):
            names = np.array(classes)
        if self._index is None:
            return names[codes]
        return pd.Series(names[codes], self._index, names.dtype, "label")

    @property
    def n_answers(self) -> int:
        """How many rows have an answer."""
        return int(np.count_nonzero(~self._record.state.is_open))

    @property
    def answers_left(self) -> int | None:
        """An estimate of the answers still needed, rough at first. None if there is no target."""
        return self._record.state.answers_left()

    @documented
    def classes(self) -> pd.DataFrame:
        """Each class's true share of the rows, and the share of its :attr:`labels` that is right.

        Each interval is meant to hold with a chance of ``1 - alpha``. They are wide until a sample
        has been answered in full.

        Returns
        -------
        DataFrame
            By class: ``share``, ``share_low``, ``share_high``, ``precision``, ``precision_low`` and
            ``precision_high``.

        Examples
        --------
        >>> audit = Audit(["a", "a", "a", "b"])
        >>> audit.answer({0: "a", 1: "a", 2: "b", 3: "b"})
        >>> audit.classes().share.to_dict()
        {'a': 0.5, 'b': 0.5}
        """
        names, state = self._record.classes, self._record.state
        table = pd.DataFrame(class_table(state, len(names)), pd.Index(names, name="class"))
        in_use = np.unique(np.r_[state.labels, state.answers]).tolist()
        in_use.sort(key=lambda code: (isinstance(names[code], str), names[code]) if names else 0)
        return table.iloc[[code for code in in_use if code != BLANK]]

    @documented
    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the record, from which :meth:`load` goes on and anyone can check the proof.

        Parameters
        ----------
        path : str or path-like
            A new JSON file, or an earlier record of this audit.

        Examples
        --------
        >>> audit = Audit(["a", "b"])
        >>> audit.answer({0: "a"})
        >>> audit.save("audit.json")
        >>> Audit.load("audit.json").n_answers
        1
        """
        self._save(path, ANYONE)

    def _save(self, path: str | os.PathLike[str], permissions: int) -> None:
        audits.save(self._record, path, permissions, self._taken_back | ~self._record.state.is_open)

    @documented
    def report(self) -> str:
        """One page of HTML: the claim, what it assumes, and the classes with a plot.

        Returns
        -------
        str

        Examples
        --------
        >>> "Not proven yet" in Audit(["a", "b"]).report()
        True
        """
        return report.page(self._record.state, self.classes())

    @cached_property
    def _taken_back(self) -> Flags:
        """The places whose answers this object has replaced, and so may drop from a file."""
        return np.zeros(self._record.rows.size, bool)

    @cached_property
    def _lookup(self) -> naming.Lookup:
        return naming.Lookup(self._record.ids)

    @cached_property
    def _places(self) -> Integers:
        return np.argsort(self._record.rows)

    def __getstate__(self) -> dict[str, Any]:
        return {"record": audits.as_plain(self._record), "index": self._index}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._record, self._index = audits.from_plain(state["record"]), state["index"]

    def __repr__(self) -> str:
        state = self._record.state
        counts = f"{self.n_answers:,} of {state.labels.size:,} rows answered"
        return f"<Audit: {counts}, at least {report.percent(state.lower_bound)} right>"


def _read_labels(labels: Any) -> tuple[Integers, list[str | int]]:
    """The code of each row's class, and the classes. These go by their text, so "7" is 7."""
    values = np.asarray(plain(labels), None if isinstance(labels, np.ndarray) else object)
    if values.ndim != 1 or not values.size:
        raise ValueError(
            f"labels has the shape {values.shape}, but must be a list, array or Series with a "
            "class for each row."
        )
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise ValueError("labels holds lists or records. Give one class for each row.") from None
    found, firsts = np.unique(codes, return_index=True)
    names = list(map(as_class, distinct.tolist(), firsts[found >= 0].tolist()))
    classes = {str(name): name for name in names if name is not None}
    by_text = {text: code for code, text in enumerate(classes)}
    merged = [BLANK if name is None else by_text[str(name)] for name in names]
    return np.array([*merged, BLANK])[codes], list(classes.values())


def _read_confidence(confidence: Any, ids: naming.Ids | None, n_rows: int) -> Floats:
    if confidence is None:
        return np.full(n_rows, np.nan)
    places = naming.locate("confidence", confidence, ids, n_rows)
    if isinstance(confidence, Mapping):
        confidence = list(confidence.values())
    elif isinstance(confidence, pd.Series):
        confidence = confidence.to_numpy(object, na_value=np.nan)
    scores = arguments.floats("confidence", plain(confidence))
    if scores.ndim != 1 or (places is None and scores.size != n_rows):
        raise ValueError(
            f"confidence has the shape {scores.shape}, but there are {n_rows:,} labels. Give one "
            "number for each, such as the largest of a row's probabilities."
        )
    return np.nan_to_num(
        scores if places is None else np.append(scores, np.nan)[places], nan=np.nan
    )
