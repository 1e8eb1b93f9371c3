"""From ``X`` to a graph by scikit-learn's rules, and from new rows to predictions."""

import os
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from .._base import arguments
from .._base.arguments import Flags, Floats, Integers
from .._base.docstrings import documented
from .._base.messages import silenced, warn
from ..features.frames import as_table, is_frame
from ..features.part import EncodingReport, Resources
from ..features.recipe import Recipe
from ..features.request import Request, scaling_for
from ..features.tables.kinds import CONSTANT
from ..features.tables.leaks import LEAK, Targets
from ..features.tables.vectors import Vectors
from ..graph.build import precomputed
from ..graph.build.kernels import Kernel
from ..graph.build.precomputed import PRECOMPUTED
from ..graph.convert import matrices
from ..graph.convert.containers import Contents, unpack
from ..graph.convert.matrices import Features, Matrix
from ..graph.graph import same_weights
from ..graph.ids import Ids, of_frame, refuse_if_shuffled
from ..storage import models
from ..tasks.data import GraphOptions, Inputs, encode
from ..tasks.new_rows.outputs import Output
from ..tasks.new_rows.predictor import Intake, Predictor
from ..tasks.result import Result
from ..tasks.targets.guesses import read_guesses
from .base import Estimator
from .encoder import Encoder


@dataclass(kw_only=True, eq=False, repr=False)
class GraphEstimator(Estimator):
    """The base of the estimators that build a graph, or take one.

    Parameters
    ----------
    n_neighbors : int
        How many nearest rows each row of a feature table is joined to.
    metric : {"euclidean", "cosine", "precomputed"}
        The distance between rows. With "precomputed", ``X`` holds the distances: all of them, or
        in a sparse matrix those to near neighbours.
    kernel : str or callable
        How a distance becomes a weight, as in :func:`knn_graph`. With "precomputed", ``X`` holds
        the weights: symmetric similarities, none of them negative.
    search : {"auto", "exact", "approximate"}
        How neighbours are found, as ``method`` in :func:`knn_graph`.
    device : str, torch.device or None
        Where the fit searches for them, as in :func:`knn_graph`.
    standardize : bool or None
        Whether to give every column of numbers the same spread. None does so unless they share a
        scale, as coordinates, pixels and embeddings do, and normalises raw counts. False keeps all
        numbers as they are.
    warm_start : bool
        Whether a refit on the same data reuses the graph and starts from the last solution.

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
        How each column of a frame or of raw counts was taken, or why it was left out.
    n_features_in_ : int
        The number of columns, after a fit on features.
    feature_names_in_ : ndarray of str
        Their names, after a fit on a frame.
    """

    n_neighbors: int = 10
    metric: str = "euclidean"
    kernel: Kernel = "gaussian"
    search: str = "auto"
    device: Any = None
    standardize: bool | None = None
    warm_start: bool = False

    @property
    def _is_pairwise(self) -> bool:
        return PRECOMPUTED in (self.kernel, self.metric)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._is_pairwise
        return tags

    def _graph_options(self) -> GraphOptions:
        return GraphOptions(
            n_neighbors=self.n_neighbors,
            metric=self.metric,
            kernel=self.kernel,
            search=self.search,
            device=self.device,
            seed=arguments.seed("random_state", self.random_state),
            runtime=self._runtime,
        )

    def _inputs(
        self, X: Matrix, y: object = None, graph: Matrix = None, *, uses_node_features: bool = True
    ) -> Inputs:
        """Checks and encodes ``X``, so that ``y`` can be checked before the graph is built."""
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if isinstance(X, pd.DataFrame) and isinstance(y, pd.Series) and y.equals(X.get(y.name)):
            raise ValueError(
                f"y is the column {y.name!r} of X, where it would give the answers away. Pass "
                f"X.drop(columns={y.name!r})."
            )
        data = unpack(X, graph, n_jobs=self.n_jobs)
        if graph is not None and (data.features is None or self._is_pairwise):
            raise ValueError(
                "graph= adds links to a table of features. To use links alone, pass them as X."
            )
        if data.links is not None and data.ids is None:
            refuse_if_shuffled(y)
        if data.links is not None and (data.features is None or not uses_node_features):
            return Inputs(None, data.links, data.ids)
        if data.links is None and self._is_pairwise:
            return self._pairwise(data)
        if data.links is None and not is_frame(data.features):
            if isinstance(X, list | tuple) and X and isinstance(X[0], str):
                raise ValueError("X is a list of texts or paths. Pass Encoder().fit_transform(X).")
            data = data._replace(features=self._read(data.features, reset=True))
        else:
            self._check_columns(data.features, reset=True)
        targets: Targets = ()
        if y is not None and is_frame(data.features):
            with silenced(Warning):  # The fit reads y again, and warns then.
                targets = self._as_classes(y, len(as_table(data.features)), data.ids)
        return self._encoded(data, targets)

    def _as_classes(self, y: Any, n_rows: int, ids: Ids | None) -> Targets:
        """``y`` in the form in which columns that give it away are looked for."""
        return ()

    def _read(self, X: Matrix, *, reset: bool) -> Features:
        # The core checks for NaN as it reads the features, and names the row.
        return matrices.features(
            validate_data(self, X, reset=reset, accept_sparse=True, ensure_all_finite=False)
            if not sp.issparse(X)
            else validate_data(self, X, reset=reset, skip_check_array=True)
        )

    def _check_columns(self, table: Any, *, reset: bool) -> None:
        """Before release 1.9, scikit-learn sees the columns' names only in a pandas frame."""
        header = as_table(table.head(1)) if is_frame(table) else table
        validate_data(self, header, reset=reset, skip_check_array=True)

    def _pairwise(self, data: Contents) -> Inputs:
        if self.kernel == self.metric:
            raise ValueError(
                "kernel and metric are both 'precomputed'. Keep it as kernel if X holds "
                "similarities, or as metric if it holds distances."
            )
        matrix = self._read(precomputed.align_columns(data.features, data.ids), reset=True)
        return Inputs(matrix, None, data.ids, Recipe([Vectors([], matrix.shape[1])], [1.0], {}, []))

    def _encoded(self, data: Contents, targets: Targets) -> Inputs:
        if self.standardize is not None:
            arguments.flag("standardize", self.standardize)
        request = Request(table=True, scaling=scaling_for(self.standardize))
        findings = EncodingReport()
        inputs = encode(data, request, Resources(self._runtime), findings, targets)
        findings.warn()
        left_out = inputs.recipe.left_out if inputs.recipe else {}
        if names := [name for name, kind in left_out.items() if kind not in (CONSTANT, LEAK)]:
            warn(
                f"the columns {names[:8]} of X are left out, as ids, names, paths or records. Drop "
                "them, "
                "or to use one, name it or declare its kind in an Encoder."
            )
        return inputs

    def _fit_task(self, inputs: Inputs, targets: Any, codes: Integers | None = None) -> Any:
        """Builds the graph and runs the task. ``codes`` are the rows' classes, if they have any."""
        last = getattr(self, "_fit", None) if self.warm_start else None
        data = self._graph_options().build(inputs, codes, last and last.data.domain)
        result = self._run(data, targets, last if isinstance(last, Result) else None)
        result.warn()
        return result

    def _keep(self, result: Result, **attributes: Any) -> Self:
        recipe = result.data.recipe
        self.reachable_, self.columns_ = result.reachable, {} if recipe is None else recipe.titles
        self.error_bound_, self.converged_ = result.error_bound, result.converged
        self.n_iter_ = result.iterations
        return super()._keep(result, **attributes)

    @documented
    def predict(self, X: Matrix) -> NDArray[Any]:
        """The label of each new row, or a blank if all its nearest fitted rows are unreachable.

        A single method takes the weighted mean of those rows. ``AutoClassifier``, ``AutoRegressor``
        and ``MultiLabelClassifier`` also apply their models of the features.

        Parameters
        ----------
        X : table
            New rows, with the fitted columns. With "precomputed", a column for each fitted row.

        Returns
        -------
        ndarray
            With an entry, or for several labels a row, for each new row, as in ``transduction_``.

        Examples
        --------
        >>> import tugofwar as tow
        >>> model = tow.AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.predict([[2], [7]]).tolist()
        [3, 7]
        """
        values, known = self._induce(X)
        return self._fit.output.decode(values, known)

    def _induce(
        self, X: Matrix, guesses: Any = None, confidence: Any = None
    ) -> tuple[Floats, Flags]:
        """The values of new rows, and which rows have one."""
        check_is_fitted(self)
        data, table = self._fit.data, unpack(X, n_jobs=self.n_jobs).features
        if table is None or (recipe := data.recipe) is None:
            raise ValueError(
                "predict compares features, and a graph has none. The labels of the fitted "
                "nodes are in transduction_."
            )
        if data.is_pairwise:
            features = self._read(precomputed.align_columns(table, data.domain.ids), reset=False)
        else:
            # Plain numbers follow scikit-learn's rules. Any other frame's columns go by their
            # names. So do those of a fit that left out a giveaway, which new rows may well lack.
            if recipe.vectors and is_frame(table) and LEAK not in recipe.left_out.values():
                self._check_columns(table, reset=False)
            elif not is_frame(table) and (recipe.vectors or data.domain.space):
                table = self._read(table, reset=False)
            features = recipe.encode(table, Resources(self._runtime), findings := EncodingReport())
            findings.warn()
        raw = read_guesses(guesses, confidence, features.shape[0], of_frame(X))
        output, induced = self._fit.output, self._fit.induction(features, self._runtime)
        return output.with_guesses(induced, output.coded(raw))[:2]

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
        >>> texts, encoder = ["red rose", "red roses", "blue sky", "blue skies"], Encoder("tfidf")
        >>> model = tow.AutoClassifier().fit(encoder.fit_transform(texts), {0: "plant", 2: "air"})
        >>> model.save("m.tow", encoder=encoder)
        >>> tow.load("m.tow").predict(["a rose"]).tolist()
        ['plant']
        """
        check_is_fitted(self)
        data = self._fit.data
        if (recipe := data.recipe) is None:
            raise ValueError(
                "a saved model predicts from features, and this one was fitted on links alone. "
                "Keep transduction_, or pickle the estimator."
            )
        if encoder is not None:
            recipe = _in_place_of(recipe, encoder._fitted_recipe)
        intake = Intake(recipe, data.domain.ids if data.is_pairwise else None)
        models.save(Predictor(intake, self._fit.induction, self._saved_output()), path)

    def _saved_output(self) -> Output:
        return self._fit.output

    def _predictions(self, X: Matrix) -> tuple[NDArray[Any], Ids | None]:
        """What to score for new rows or for the fitted graph, with the ids that ``y`` may name."""
        check_is_fitted(self)
        if X is self.graph_:
            return self.transduction_, self._fit.data.domain.ids
        data = unpack(X, n_jobs=self.n_jobs)
        # The nodes are the fitted ones whether or not their links come with a direction.
        if data.links and same_weights(data.links._undirected(), self.graph_._undirected()):
            return self.transduction_, data.ids
        return self.predict(X), data.ids


def _in_place_of(fitted: Recipe, encoder: Recipe) -> Recipe:
    """The encoder's recipe, if the estimator took the features that it made as they were."""
    if not (type(fitted.vectors) is Vectors and fitted.vectors.units is None):
        raise ValueError(
            "the fit has scaled the encoder's features again. Fit with standardize=False."
        )
    if encoder.width != fitted.width:
        raise ValueError(
            f"the encoder makes {encoder.width:,} features, but the model was fitted on "
            f"{fitted.width:,}. Give the encoder that made them."
        )
    return encoder
