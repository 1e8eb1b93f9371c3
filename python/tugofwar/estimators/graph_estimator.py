"""What the graph learners keep of their graph, and how they place new points in it."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from .._base.arguments import Flags, Floats
from .._base.docstrings import documented
from .._base.messages import Advice, Argument, Message, warn
from ..features.frames import is_frame
from ..features.part import Findings, Resources
from ..features.recipe import Recipe
from ..graph import Graph
from ..graph.build import precomputed
from ..graph.build.domain import Domain
from ..graph.build.precomputed import Distances, Similarities
from ..graph.build.space import FeatureSpace
from ..graph.convert.containers import unpack
from ..graph.convert.matrices import Features, Matrix
from ..graph.graph import same_weights
from ..graph.ids import Ids
from ..inference.induction import Induction
from . import saved
from .encoder import Encoder
from .graph_builder import GraphBuilder
from .inputs import Inputs
from .intake import Intake
from .readings import Reading
from .saved import Classes, Stored


@dataclass(kw_only=True, eq=False, repr=False)
class GraphEstimator(GraphBuilder, ABC):
    """The base of the estimators that solve an equation on a graph.

    Attributes
    ----------
    graph_ : Graph
        The graph that was given or built, with a node for each row. A copy of a row is joined to
        that row alone, and an empty row to none.
    reachable_ : ndarray of bool, shape (n,)
        Whether each row's part of the graph has a label. The others are left blank.
    error_bound_ : float
        The proven error in the solution. It is infinite where the method proves none.
    converged_ : bool
        Whether the solver reached its tolerance.
    n_iter_ : int
        The iterations that it took.
    columns_ : dict
        How each column of a frame was taken, or why it was left out.
    n_features_in_ : int
        The number of columns, after a fit on features.
    feature_names_in_ : ndarray of str
        Their names, after a fit on a frame.
    """

    if TYPE_CHECKING:  # set by a subclass's fit, and no parameters
        transduction_: NDArray[Any] = field(init=False)
        _node_values: Floats = field(init=False)  # what predict averages

    @abstractmethod
    def predict(self, X: Matrix) -> NDArray[Any]: ...

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._is_pairwise
        return tags

    def _is_warm(self, domain: Domain) -> bool:
        return self.warm_start and hasattr(self, "_domain") and domain.graph is self._domain.graph

    def _keep_domain(self, domain: Domain, data: Inputs, reachable: Flags, given: Flags) -> None:
        """``reachable`` marks nodes, and ``given`` rows."""
        if lost := np.count_nonzero(domain.distinct.expand(~reachable, False)):
            self._warn_of_unreachable(domain, int(lost))
        self._domain, self._recipe, self._reachable = domain, data.recipe, reachable
        self.columns_ = {} if data.recipe is None else data.recipe.titles
        self.graph_: Graph = domain.row_graph
        self.reachable_ = domain.distinct.expand(reachable, False) | given

    def _warn_of_unreachable(self, domain: Domain, lost: int) -> None:
        built, n = isinstance(domain.space, FeatureSpace | Distances), domain.distinct.nodes.size
        warn(
            Message(
                f"{lost} of {n} rows are unreachable: their part of the graph "
                "has no label, so they are left blank. Label a row in each part",
                Advice(", or raise ", Argument("n_neighbors")) if built else "",
                ".",
            )
        )

    @property
    def _has_features(self) -> bool:
        return self._recipe is not None

    @property
    def _induction(self) -> Induction:
        return Induction(self._domain.space, self._reachable, np.nan_to_num(self._node_values))

    def _new_rows(self, table: Matrix) -> Features:
        assert self._recipe is not None
        if isinstance(self._domain.space, Similarities | Distances):
            return self._read(precomputed.in_order(table, self._domain.ids), reset=False)
        # Plain numbers follow scikit-learn's rules. Any other frame's columns go by their names.
        if self._recipe.vectors and is_frame(table):
            validate_data(self, table, reset=False, skip_check_array=True)
        elif not is_frame(table) and (self._recipe.vectors or self._domain.space):
            table = self._read(table, reset=False)
        features = self._recipe.encode(table, Resources(self._runtime), findings := Findings())
        findings.warn()
        return features

    def _interpolate(self, X: Matrix) -> tuple[Floats, Flags]:
        """The values of new rows, and which rows have one."""
        check_is_fitted(self)
        if (table := unpack(X, n_jobs=self.n_jobs).features) is None or not self._has_features:
            raise ValueError(
                "predict compares features, and a graph has none. The labels of the fitted "
                "nodes are in transduction_."
            )
        found = self._induction(self._new_rows(table), self._runtime)
        return found.values, found.known

    @documented
    def save(self, path: str | os.PathLike[str], *, encoder: Encoder | None = None) -> None:
        """Writes all that ``predict`` needs, atomically and with no pickle, for :func:`load`.

        Parameters
        ----------
        path : str or path-like
            The file to write or replace. No suffix is added.
        encoder : Encoder or None
            The one that made the fitted features. The loaded model then takes raw rows.

        Examples
        --------
        >>> import tugofwar as tow
        >>> from tempfile import TemporaryDirectory
        >>> texts, encoder = ["red rose", "red roses", "blue sky", "blue skies"], Encoder("tfidf")
        >>> model = tow.AutoClassifier().fit(encoder.fit_transform(texts), {0: "plant", 2: "air"})
        >>> with TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/m.tow", encoder=encoder)
        ...     tow.load(f"{folder}/m.tow").predict(["a rose"]).tolist()
        ['plant']
        """
        saved.save(self._stored(None if encoder is None else encoder._fitted_recipe), path)

    def _stored(self, recipe: Recipe | None) -> Stored:
        check_is_fitted(self)
        if not self._has_features:
            raise ValueError(
                "a saved model predicts from features, and this one was fitted on links alone. "
                "Keep transduction_, or pickle the estimator."
            )
        fitted = self._recipe
        assert fitted is not None
        if recipe is not None and not (fitted.vectors and fitted.vectors.units is None):
            raise ValueError(
                "the fit has scaled the encoder's features again. Fit with standardize=False."
            )
        if recipe is not None and recipe.width != fitted.width:
            raise ValueError(
                f"the encoder makes {recipe.width:,} features, but the model was fitted on "
                f"{fitted.width:,}. Give the encoder that made them."
            )
        is_pairwise = isinstance(self._domain.space, Similarities | Distances)
        intake = Intake(recipe or fitted, self._domain.ids if is_pairwise else None)
        return Stored(intake, self._induction, self._saved_classes(), self._saved_reading())

    def _saved_classes(self) -> Classes | None:
        return None

    def _saved_reading(self) -> Reading | None:
        return None

    def _predictions(self, X: Matrix) -> tuple[NDArray[Any], Ids | None]:
        """What to score for new rows or for the fitted graph, with the ids that ``y`` may name."""
        check_is_fitted(self)
        if X is self.graph_:
            return self.transduction_, self._domain.ids
        data = unpack(X, n_jobs=self.n_jobs)
        if data.links is not None and same_weights(data.links, self.graph_):
            return self.transduction_, data.ids
        return self.predict(X), data.ids
