"""The scikit-learn transformer for raw data."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._base.docstrings import documented, documented_like, public
from .._base.runtime import Runtime
from ..features.frames import as_table, is_frame
from ..features.part import EncodingReport, Resources
from ..features.plan import plan
from ..features.recipe import Recipe
from ..features.request import Request
from ..features.tables.conventions import Conventions
from ..graph.convert.matrices import Features
from ..storage.recipes import RECIPE
from ..tasks.targets.as_classes import of_unknown_kind


@public
@documented
@dataclass(eq=False, repr=False)
class Encoder(TransformerMixin, BaseEstimator):
    """Makes features of texts, image files, or a table with categories, dates and gaps.

    With no column named, each is taken by its look, unless ``kinds`` declares it. An empty text or
    an unreadable image gives a row of zeros, with a warning, and the estimators leave such a row
    blank.

    Parameters
    ----------
    encoder : str, path-like, list of them, or None
        A model on the Hugging Face hub or in a folder, for the texts, or for the images if there
        are no texts. None picks a model by the texts' languages, and "tfidf" needs no model.
        "table" uses the columns that are not named too, and takes texts among them by their words.
        A list may hold "table" and one other.
    text_column : column name, list of them, or None
        The texts. Those of a row are joined.
    image_column : column name or None
        The paths of image files.
    prefix : str or None
        What goes before each text. None is the prefix that the model was trained with.
    kinds : mapping or None
        The kind of any column, by its name: "numbers", "decimal-point", "decimal-comma",
        "categories", "dates", "dates-day-first", "dates-month-first", "text", or "ids" to leave
        it out.
    device : str
        Where a model runs. "auto" is a GPU if there is one.
    cache : bool or path-like
        Whether to keep a model's embeddings in the user's cache folder, or another folder for them.

    Attributes
    ----------
    columns_ : dict
        How each column is taken, or why it is left out.
    n_features_in_ : int
        The number of fitted columns.
    feature_names_in_ : ndarray of str
        Their names, if all of them are text.

    References
    ----------
    Reimers and Gurevych, "Sentence-BERT: Sentence Embeddings using Siamese BERT-Networks".

    Examples
    --------
    >>> import pandas as pd
    >>> people = pd.DataFrame({"id": [7, 8, 9], "age": [30, None, 50], "job": ["a", "b", "a"]})
    >>> Encoder().fit(people).columns_
    {'age': 'as numbers, with gaps', 'job': 'as categories', 'id': 'left out, as ids'}
    """

    encoder: str | os.PathLike[str] | Sequence[str] | None = None
    _: KW_ONLY
    text_column: Hashable | Sequence[Hashable] | None = None
    image_column: Hashable | None = None
    prefix: str | None = None
    kinds: Mapping[Hashable, str] | None = None
    device: str = "auto"
    cache: bool | str | os.PathLike[str] = True
    n_jobs: int | None = None
    progress: bool = False

    @documented
    def fit(self, X: Any, y: object = None) -> Self:
        """Decides how to take each column, and learns its scale or its words.

        Parameters
        ----------
        X : frame, or list of texts or paths
            The raw rows.
        y : array-like, Series, mapping or None
            The labels that a pipeline hands on. They serve only to leave out a column that gives
            them away.

        Returns
        -------
        self

        Examples
        --------
        >>> Encoder("tfidf").fit(["red rose", "red roses"]).columns_
        {0: 'as text, by TF-IDF'}
        """
        self._refuse_to_lose_ids(X, y)
        request = Request.of(self.encoder, self.text_column, self.image_column, self.prefix)
        table = as_table(X)
        # Only a column with a name can have been filled in along with the labels.
        targets = of_unknown_kind(y, len(table)) if is_frame(X) or isinstance(X, dict) else []
        self._recipe = plan(table, request, self._resources, self._findings(), targets)
        return self

    @documented_like(fit)
    def transform(self, X: Any) -> Features:
        """The features of any rows with the fitted columns, which are matched by name.

        Returns
        -------
        ndarray of float32, or a sparse array with "tfidf"

        Examples
        --------
        >>> Encoder().fit({"age": [30, 50]}).transform({"age": [40, 60]}).tolist()
        [[0.0], [2.0]]
        """
        recipe, findings = self._fitted_recipe, self._findings()
        features = recipe.encode(as_table(X), self._resources, findings)
        findings.warn()
        return features

    @documented
    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """For each feature, its columns and its number among theirs.

        Parameters
        ----------
        input_features : None
            Not used.

        Returns
        -------
        ndarray of str

        Examples
        --------
        >>> Encoder().fit({"age": [30, 50], "job": ["a", "b"]}).get_feature_names_out().tolist()
        ['age_0', 'job_0', 'job_1']
        """
        parts = self._fitted_recipe.parts
        names = (
            f"{'+'.join(map(str, part.columns))}_{k}" for part in parts for k in range(part.width)
        )
        return np.fromiter(names, object)

    @property
    def columns_(self) -> dict[Hashable, str]:
        """How each column is taken, or why it is left out."""
        return self._fitted_recipe.titles

    @property
    def n_features_in_(self) -> int:
        """The number of fitted columns."""
        return len(self._fitted_recipe.inputs)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """Their names, if all of them are text."""
        if not all(isinstance(name, str) for name in self._fitted_recipe.inputs):
            raise AttributeError("the fitted columns had no names.")
        return np.array(self._fitted_recipe.inputs, object)

    def _refuse_to_lose_ids(self, X: Any, y: object) -> None:
        """An array of features has no index, so the next step would take ``y`` by position."""
        if not isinstance(X, pd.DataFrame | pd.Series) or not isinstance(y, Mapping | pd.Series):
            return
        is_aligned = (
            y.index.equals(X.index)
            if isinstance(y, pd.Series)
            else X.index.equals(pd.RangeIndex(len(X)))
        )
        output = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        if not is_aligned and output != "pandas":
            raise ValueError(
                "y goes by the ids in the index of X, which the features will not have. Give a "
                "label "
                "for each row, in their order: pandas.Series(y).reindex(X.index)."
            )

    def _findings(self) -> EncodingReport:
        return EncodingReport(conventions=Conventions.of(self.kinds))

    @property
    def _fitted_recipe(self) -> Recipe:
        check_is_fitted(self)
        return self._recipe

    @property
    def _resources(self) -> Resources:
        return Resources(Runtime(self.n_jobs, self.progress), self.device, self.cache)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_recipe")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.input_tags.allow_nan = True
        tags.input_tags.one_d_array, tags.transformer_tags.preserves_dtype = True, ["float32"]
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The recipe goes in its stored form, which has a version."""
        stored = {"_recipe": RECIPE.dumps(self._recipe)} if hasattr(self, "_recipe") else {}
        return super().__getstate__() | stored

    def __setstate__(self, state: dict[str, Any]) -> None:
        stored = {"_recipe": RECIPE.loads(state["_recipe"])} if "_recipe" in state else {}
        super().__setstate__({"kinds": None, "prefix": None} | state | stored)
