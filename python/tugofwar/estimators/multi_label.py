"""Several labels a row."""

from dataclasses import dataclass
from typing import Any, Self

from .._base.arguments import Floats
from .._base.docstrings import documented, documented_like, public
from ..features.tables.leaks import Targets
from ..graph.convert.matrices import Matrix
from ..graph.ids import Ids
from ..tasks.data import GraphData
from ..tasks.result import Result
from ..tasks.tagging import Tagging, read_tags
from ..tasks.targets.as_classes import of_tags
from .auto import AutoClassifier
from .classifier import GraphClassifier
from .graph_estimator import GraphEstimator


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class MultiLabelClassifier(GraphEstimator):
    """Says for every row which of several labels it has. An unknown is not a no.

    Each label is regressed as :class:`AutoRegressor` does, on the rows where it is known, and
    calibrated on hidden answers.

    Attributes
    ----------
    classes_ : ndarray of shape (c,)
        The labels: a frame's columns, or else their positions.
    transduction_ : ndarray of shape (n, c)
        1 or 0, and NaN where the row is unreachable. Given answers are never changed.
    chances_ : ndarray of shape (n, c)
        The estimated chance that each row has each label.
    thresholds_ : ndarray of shape (c,)
        The chance from which a label is given. It is the one with the best expected F1, which
        for a rare label is far below a half.
    confidence_ : ndarray of shape (n, c)
        The estimated chance that each answer is right: 1 if given, 0 if unreachable.
    status_ : ndarray of str, shape (n,)
        "given" where all of a row's answers are, and else "predicted" or "unreachable".

    References
    ----------
    Lipton, Elkan and Naryanaswamy, "Thresholding classifiers to maximize F1 score".

    Examples
    --------
    >>> Y = [[1, 0], [1, None], [None, 0], [0, None], [None, 1], [0, 1]]
    >>> MultiLabelClassifier().fit([[0], [1], [2], [7], [8], [9]], Y).transduction_[2:4].tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags

    @documented_like(AutoClassifier.fit)
    def fit(self, X: Matrix, Y: Any, *, graph: Matrix = None) -> Self:
        """Answers for every row and label.

        Parameters
        ----------
        Y : array-like of shape (n, c), or frame
            1 for yes, 0 for no, and NaN or None for unknown. A frame with an index of its own
            goes by id, and may leave rows out.

        Examples
        --------
        >>> MultiLabelClassifier().fit([[0], [1], [9]], [[1], [None], [0]]).status_.tolist()
        ['given', 'predicted', 'given']
        """
        inputs = self._inputs(X, Y, graph)
        result = self._fit_task(inputs, read_tags(Y, inputs.n_rows, inputs.ids))
        return self._keep(
            result,
            classes_=result.output.classes,
            thresholds_=result.output.thresholds,
            chances_=result.chances,
            confidence_=result.confidence,
        )

    def _as_classes(self, y: Any, n_rows: int, ids: Ids | None) -> Targets:
        return of_tags(read_tags(y, n_rows, ids)[1])

    def _run(self, data: GraphData, targets: Any, earlier: Result | None) -> Tagging:
        return Tagging(data, targets)

    @documented_like(GraphClassifier.predict_proba)
    def predict_proba(self, X: Matrix) -> Floats:
        """The chance that each new row has each label.

        Examples
        --------
        >>> model = MultiLabelClassifier().fit([[0], [1], [8], [9]], [[1], [1], [0], [0]])
        >>> model.predict_proba([[2], [7]]).round().tolist()
        [[1.0], [0.0]]
        """
        values, known = self._induce(X)
        return self._fit.output.probabilities(values, known)
