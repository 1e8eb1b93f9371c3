"""A loaded model, which only predicts."""

import os
from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import Floats, Integers
from .._base.docstrings import documented, documented_like, public
from .._base.runtime import Runtime
from ..features.part import EncodingReport, Resources
from ..graph.convert.matrices import Features, Matrix
from ..graph.ids import of_frame
from ..storage import models, pickles
from ..tasks.new_rows.predictor import Predictor
from ..tasks.targets.guesses import RawGuesses, read_guesses
from ..tasks.targets.labels import PerRow


@public
@dataclass(repr=False, eq=False)
class SavedModel:
    """What :func:`load` returns. It predicts as the model did that was saved.

    Examples
    --------
    >>> import tugofwar as tow
    >>> model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
    >>> model.save("m.tow")
    >>> tow.load("m.tow")
    <SavedModel with 2 classes>
    """

    _predictor: Predictor
    _resources: Resources
    _allow_drift: bool = False

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, sorted, or the labels of a model with several a row."""
        return self._predictor.output.class_names()

    @documented
    def predict(
        self, X: Matrix, *, guesses: PerRow | None = None, guess_confidence: PerRow | None = None
    ) -> NDArray[Any]:
        """The class or quantity of each new row, or a blank if it has no labelled neighbour.

        Parameters
        ----------
        X : table, texts or paths
            Rows as the encoder took them, or features if there is no encoder. A frame's columns
            are matched by name, and it may have others.
        guesses : array-like, Series, DataFrame or None
            For these rows, if the fit had guesses. None takes a frame's columns that are named as
            the fitted guesses were, and works without them too.
        guess_confidence : array-like of the same shape, or None
            As in :meth:`AutoClassifier.fit`.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> import tugofwar as tow
        >>> model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.save("m.tow")
        >>> tow.load("m.tow").predict([[2], [7]]).tolist()
        [3, 7]
        """
        decode = self._predictor.output.decode
        features, _, raw = self._read(X, guesses, guess_confidence)
        return self._predictor.answers(features, decode, self._resources.runtime, raw)

    @documented_like(predict)
    def predict_proba(
        self, X: Matrix, *, guesses: PerRow | None = None, guess_confidence: PerRow | None = None
    ) -> Floats:
        """The chance of each class, in the order of ``classes_``.

        Returns
        -------
        ndarray of shape (len(X), c)

        Examples
        --------
        >>> import tugofwar as tow
        >>> model = tow.LaplaceClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, 3, 7, 7])
        >>> model.save("m.tow")
        >>> tow.load("m.tow").predict_proba([[2]]).tolist()
        [[1.0, 0.0]]
        """
        decode = self._predictor.output.probabilities
        features, _, raw = self._read(X, guesses, guess_confidence)
        return self._predictor.answers(features, decode, self._resources.runtime, raw)

    @documented_like(predict)
    def table(
        self, X: Matrix, *, guesses: PerRow | None = None, guess_confidence: PerRow | None = None
    ) -> pd.DataFrame:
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
        >>> model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.save("m.tow")
        >>> tow.load("m.tow").table([[2]]).status.tolist()
        ['predicted']
        """
        features, n_unlike, raw = self._read(X, guesses, guess_confidence)
        table = self._predictor.table(features, n_unlike, self._resources.runtime, raw)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame | pd.Series) else table

    def _read(
        self, X: Matrix, guesses: Any, confidence: Any
    ) -> tuple[Features, Integers, RawGuesses | None]:
        """The features, how many cells of each row are unlike the fitted ones, and the guesses."""
        features = self._predictor.intake.features(X, self._resources, findings := EncodingReport())
        if not self._allow_drift:
            findings.drift.refuse_if_drifted()
        findings.warn()
        raw = read_guesses(guesses, confidence, features.shape[0], of_frame(X))
        if raw is None and isinstance(X, pd.DataFrame):
            raw = self._predictor.guesses_in(X)
        return features, findings.drift.by_row, raw

    def __getstate__(self) -> dict[str, Any]:
        return pickles.pack(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickles.unpack(state, "SavedModel"))

    def __repr__(self) -> str:
        return f"<SavedModel {self._predictor.output.title}>"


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
    >>> model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
    >>> model.save("m.tow")
    >>> tow.load("m.tow").classes_.tolist()
    [3, 7]
    """
    resources = Resources(Runtime(n_jobs, progress), device, cache)
    return SavedModel(models.load(path, resources.runtime), resources, allow_drift)
