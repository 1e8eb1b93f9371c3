"""A model that only predicts, and its file."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import Floats, Integers
from .._base.atomic import ANYONE, SQLITE_HEADER, replacing
from .._base.docstrings import documented, documented_like
from .._base.messages import silenced
from .._base.runtime import Runtime
from ..features.part import Findings, Resources
from ..features.recipe import Recipe
from ..features.tables.vectors import Vectors
from ..graph.build.copies import DistinctRows
from ..graph.build.precomputed import Distances, Similarities
from ..graph.build.space import FeatureSpace
from ..graph.convert.matrices import Features, Matrix
from ..graph.principal import DenseAxes, WordAxes
from ..graph.search.neighbors import Index
from ..inference.carrying import Continuation
from ..inference.extension import Extension, Split
from ..inference.induction import Induced, Induction
from ..inference.novelty import Nearness, Strangeness
from ..inference.sureness import Sureness
from ..inference.tags import Chances
from ..inference.verdict import RESOLUTION
from ..methods.problem import BLANK
from ..methods.regression.kernels import Kernel, Term
from ..methods.sources.ridge import KernelRidge
from ..storage.archive import ArchiveFormat
from ..storage.errors import reading
from ..storage.recipes import RECIPE, node_attributes_1
from .intake import Intake
from .labels import Labels
from .readings import Clusters, Intervals, Ranks, Reading, Tags, framed, less_sure

BLOCK = 2**14  # rows to predict at a time
UNLIKE = 0.5  # what is left of the confidence for each cell that is unlike the fitted ones


@dataclass(frozen=True)
class Classes:
    """What a classifier adds to an ``Induction``."""

    labels: Labels
    sureness: Sureness
    strangeness: Strangeness | None = None


@dataclass(frozen=True)
class Stored:
    """The root of the file."""

    intake: Intake
    induction: Induction
    classes: Classes | None  # None but for one class a row
    reading: Reading | None = None  # with neither, the values are plain quantities


def _intake_1(
    width: int,
    columns: list[Hashable] | None,
    recipe: Recipe | None,
    attributes: Recipe | None,
    scaling: dict[str, Any] | None,
    fitted_ids: Any,
    id_column: str | None,
) -> Intake:
    """In format 1, plain numbers had no recipe."""
    numbers = Vectors(columns or [], width, **(scaling or {}))
    plain = Recipe([numbers], [1.0], {}, columns or [])
    return Intake(recipe or attributes or plain, fitted_ids, id_column)


FORMAT = ArchiveFormat(
    "tugofwar model",
    2,
    {
        **RECIPE.records,
        "model": Stored,
        "intake": Intake,
        "induction": Induction,
        "feature space": FeatureSpace,
        "index": Index,
        "similarities": Similarities,
        "distances": Distances,
        "distinct rows": DistinctRows,
        "extension": Extension,
        "split": Split,
        "kernel ridge": KernelRidge,
        "dense axes": DenseAxes,
        "word axes": WordAxes,
        "classes": Classes,
        "labels": Labels,
        "sureness": Sureness,
        "strangeness": Strangeness,
        "nearness": Nearness,
        "continuation": Continuation,
        "term": Term,
        "kernel": Kernel,
        "chances": Chances,
        "intervals": Intervals,
        "tags": Tags,
        "clusters": Clusters,
        "ranks": Ranks,
    },
    upgrades={
        1: {
            **RECIPE.upgrades[1],
            "intake": _intake_1,
            "attributes": node_attributes_1,
            "scaling": dict,
        }
    },
)


@dataclass(frozen=True, repr=False, eq=False)
class SavedModel:
    """What :func:`load` returns. It predicts as the model did that was saved.

    Examples
    --------
    >>> import tugofwar as tow
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
    ...     model.save(f"{folder}/m.tow")
    ...     tow.load(f"{folder}/m.tow")
    <SavedModel with 2 classes>
    """

    _stored: Stored
    _resources: Resources = field(default_factory=Resources)
    _allow_drift: bool = False

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, sorted, or the labels of a model with several a row."""
        if isinstance(self._stored.reading, Tags):
            return self._stored.reading.classes
        return self._classes.labels.classes

    @property
    def _classes(self) -> Classes:
        if self._stored.classes is None:
            raise AttributeError(f"this is a model {self._title}, and has no classes.")
        return self._stored.classes

    @documented
    def predict(self, X: Matrix) -> NDArray[Any]:
        """The class or quantity of each new row, or a blank if it has no labelled neighbour.

        Parameters
        ----------
        X : table, texts or paths
            Rows as the encoder took them, or features if there is no encoder. A frame's columns
            are matched by name, and it may have others.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> import tugofwar as tow
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        ...     model.save(f"{folder}/m.tow")
        ...     tow.load(f"{folder}/m.tow").predict([[2], [7]]).tolist()
        [3, 7]
        """
        return np.concatenate([self._decoded(own) for _, own in self._blocks(self._features(X)[0])])

    @documented_like(predict)
    def predict_proba(self, X: Matrix) -> Floats:
        """The chance of each class, in the order of ``classes_``.

        Returns
        -------
        ndarray of shape (len(X), c)

        Examples
        --------
        >>> import tugofwar as tow
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     model = tow.LaplaceClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, 3, 7, 7])
        ...     model.save(f"{folder}/m.tow")
        ...     tow.load(f"{folder}/m.tow").predict_proba([[2]]).tolist()
        [[1.0, 0.0]]
        """
        even = 1 / self.classes_.size
        blocks = (found for _, found in self._blocks(self._features(X)[0]))
        if isinstance(tags := self._stored.reading, Tags):
            return np.concatenate([tags.probabilities(own.values, own.known) for own in blocks])
        return np.concatenate([np.where(own.known[:, None], own.values, even) for own in blocks])

    @documented_like(predict)
    def table(self, X: Matrix) -> pd.DataFrame:
        """The predictions, with how sure they are.

        Returns
        -------
        DataFrame
            ``label``, ``confidence``, ``status`` and ``novelty`` for each row, with a frame's
            index. What the model cannot tell is NaN. Intervals, the chances of several labels,
            clusters and ranks have the columns that ``tugofwar predict`` writes.

        Examples
        --------
        >>> import tugofwar as tow
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as folder:
        ...     model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        ...     model.save(f"{folder}/m.tow")
        ...     tow.load(f"{folder}/m.tow").table([[2]]).status.tolist()
        ['predicted']
        """
        table = self._table(*self._features(X))
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame | pd.Series) else table

    def _features(self, X: Matrix) -> tuple[Features, Integers]:
        """The features, and for each row how many of its cells are unlike the fitted ones."""
        features = self._stored.intake.features(X, self._resources, findings := Findings())
        if not self._allow_drift:
            findings.drift.refuse_if_found()
        findings.warn()
        return features, findings.drift.by_row

    def _blocks(self, features: Features) -> Iterator[tuple[slice, Induced]]:
        """So that the chances of many classes need little memory."""
        for rows in (slice(start, start + BLOCK) for start in range(0, features.shape[0], BLOCK)):
            yield rows, self._stored.induction(features[rows], self._resources.runtime)

    def _decoded(self, found: Induced) -> NDArray[Any]:
        if self._stored.reading is not None:
            return self._stored.reading.decode(found.values, found.known)
        if (classes := self._stored.classes) is None:
            return np.where(found.known, found.values, np.nan)
        return classes.labels.decode(np.where(found.known, found.values.argmax(axis=1), BLANK))

    def _table(self, features: Features, n_unlike: Integers) -> pd.DataFrame:
        tables, induction, runtime = [], self._stored.induction, self._resources.runtime
        for rows, found in self._blocks(features):
            familiarity = induction.familiarity(features[rows], found, runtime)
            tables.append(self._judged(found, familiarity * UNLIKE ** n_unlike[rows]))
        return pd.concat(tables, ignore_index=True)

    def _judged(self, found: Induced, familiarity: Floats) -> pd.DataFrame:
        status = np.where(found.known, "predicted", "unreachable")
        if self._stored.reading is not None:
            columns = self._stored.reading.columns(found.values, found.known)
            return framed(less_sure(columns, familiarity), status)
        confidence = novelty = np.full(status.size, np.nan)
        if (classes := self._stored.classes) is not None:
            tops = found.values.max(axis=1)
            rivals = np.count_nonzero(found.values >= tops[:, None] - RESOLUTION, axis=1)
            status[found.known & (rivals > 1)] = "tied"
            confidence = np.where(found.known, classes.sureness(tops) * familiarity, 0.0)
            if classes.strangeness is not None:
                novelty = classes.strangeness(found, self._resources.runtime)
        columns = {"confidence": confidence, "status": status, "novelty": novelty}
        return pd.DataFrame({"label": self._decoded(found)} | columns)

    def _check(self) -> None:
        """Predicts a row, so that parts that do not fit together show at once."""
        intake = self._stored.intake
        with silenced(Warning), np.errstate(all="ignore"):
            if intake.blank().shape[1] != intake.recipe.width:
                raise ValueError("its columns do not match its features")
            row = np.ones((1, intake.recipe.width), np.float32)
            self._decoded(found := self._stored.induction(row, self._resources.runtime.silent))
            self._judged(found, np.ones(1))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (FORMAT.dumps(self._stored), self._resources, self._allow_drift)

    def __repr__(self) -> str:
        return f"<SavedModel {self._title}>"

    @property
    def _title(self) -> str:
        if self._stored.classes is not None:
            return f"with {self.classes_.size} classes"
        return (self._stored.reading or Intervals).title


def _unpickled(data: bytes, resources: Resources, allow_drift: bool = False) -> SavedModel:
    return SavedModel(FORMAT.loads(data), resources, allow_drift)


def save(stored: Stored, path: str | os.PathLike[str], permissions: int = ANYONE) -> None:
    with replacing(path, permissions, is_table=False) as file:
        FORMAT.write(stored, file)


@documented
def load(
    path: str | os.PathLike[str],
    *,
    allow_drift: bool = False,
    device: str = "auto",
    cache: bool | str | os.PathLike[str] = True,
    n_jobs: int | None = None,
    progress: bool = False,
) -> SavedModel:
    """Reads a model that ``save`` or ``--save-model`` wrote. No code in the file is run.

    Parameters
    ----------
    path : str or path-like
        The file.
    allow_drift : bool
        Whether to go on, with a low confidence, where most of a column is unlike the fitted one,
        as after a change of unit. Otherwise that column is refused by name.
    device : str
        Where the encoder runs, as in :class:`Encoder`.
    cache : bool or path-like
        Where it keeps embeddings, as in :class:`Encoder`.

    Returns
    -------
    SavedModel

    Examples
    --------
    >>> import tugofwar as tow
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
    ...     model.save(f"{folder}/m.tow")
    ...     tow.load(f"{folder}/m.tow").classes_.tolist()
    [3, 7]
    """
    resources = Resources(Runtime(n_jobs, progress), device, cache)
    with open(path, "rb") as file:
        if file.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
            raise ValueError(
                f"{path} is a session, and no saved model. Export its model from the review page, "
                "or with Session.save_model."
            )
        with reading(path, "a model's save", "Save the model again."):
            model = SavedModel(FORMAT.read(file), resources, allow_drift)
            model._check()
    return model
