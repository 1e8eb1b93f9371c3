"""The default classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd
from numpy.typing import NDArray

from .._base import arguments
from .._base.arguments import Floats
from .._base.docstrings import documented, documented_like, public
from ..auto.columns import MAX_COLUMNS
from ..features.part import Resources
from ..graph.convert.matrices import Matrix
from ..tasks import explanations
from ..tasks.learners import Learner, learner_named
from ..tasks.targets.guesses import read_guesses
from ..tasks.targets.hints import read_hinted, read_names
from ..tasks.targets.labels import PerRow
from ..validation.accuracy import CrossValidation
from .classifier import GraphClassifier


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class AutoClassifier(GraphClassifier):
    """Combines the graph with models of the features, each weighted by how well it does.

    It estimates the sizes of the classes unless ``class_prior`` gives them, and corrects for uneven
    label counts by itself. It warns if hidden labels show its result to be near chance.

    Parameters
    ----------
    method : {"combined", "blend"}
        "blend" looks at the graph alone: it averages Poisson and PWLL learning, unless hidden
        labels show another of the graph methods to be better.

    Attributes
    ----------
    evidence_ : dict of str to float
        Each source's share of the decision, the largest first.
    class_shares_ : ndarray of shape (c,)
        The estimated share of each class among the rows.
    expected_accuracy_ : tuple of float
        The low end, the estimate and the high end of the accuracy on the unlabelled rows.
    novelty_ : ndarray of shape (n,)
        How likely each row is to belong to none of the labelled classes.
    method_ : str
        What it relied on.
    reason_ : str
        Why.
    validation_ : CrossValidation or None
        How it did on hidden labels, or None if none could be hidden.

    References
    ----------
    The graph methods are surveyed in [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> model = AutoClassifier().fit(path, [3, -1, -1, 7])
    >>> model.transduction_.tolist(), model.class_shares_.round(2).tolist()
    ([3, 3, 7, 7], [0.5, 0.5])
    """

    method: str = "combined"

    def _learner(self) -> Learner:
        return learner_named("blend" if self.method == "blend" else "auto", self.balance)

    @documented_like(GraphClassifier.fit)
    def fit(
        self,
        X: Matrix,
        y: PerRow | None = None,
        *,
        graph: Matrix = None,
        prototypes: Mapping[Any, Any] | Sequence[Any] | None = None,
        guesses: PerRow | None = None,
        guess_confidence: PerRow | None = None,
    ) -> Self:
        """Labels every row.

        Parameters
        ----------
        graph : graph, square matrix or None
            Links between the rows of ``X``, which meet them by id if both have ids. ``X`` may then
            hold categories, names and gaps. A PyTorch Geometric or AnnData object brings its own.
        prototypes : mapping, list or None
            For each class a vector like a row of ``X``, such as an encoder's for its name. If ``X``
            is a frame with texts, a description or a plain list of names will do. A class then
            needs no label, and ``y`` may be None.
        guesses : array-like of shape (n,) or (n, k), Series, DataFrame or None
            Labels that may be wrong, from a language model or from rules, with blanks as in ``y``.
            With neither labels nor prototypes, their values are the classes.
        guess_confidence : array-like of the same shape, or None
            Numbers that are larger for surer guesses, or NaN.

        Examples
        --------
        >>> from tugofwar import Graph
        >>> links = Graph.from_edges([0, 1, 2, 6, 7], [1, 2, 3, 7, 8], ids=range(10))
        >>> X = [[0], [1], [2], [1], [0], [9], [8], [9], [7], [8]]
        >>> AutoClassifier().fit(X, {0: "low", 8: "high"}, graph=links).transduction_[4:6].tolist()
        ['low', 'high']
        >>> model = AutoClassifier().fit(X, guesses=["a", "a", None, "a", "a", *"bbbbb"])
        >>> model.transduction_[2], model.status_[0].item()
        ('a', 'predicted')
        """
        arguments.choice("method", self.method, ["combined", "blend"])
        if graph is not None and self.method == "blend":
            raise ValueError(
                "graph= adds links to a table of features, for method='combined'. To use links "
                "alone, pass them as X."
            )
        inputs = self._inputs(X, y, graph, uses_node_features=self.method != "blend")
        if self.method == "blend" and not (prototypes is None and guesses is None):
            raise ValueError("prototypes and guesses need method='combined'. Leave them out.")
        raw = read_guesses(guesses, guess_confidence, inputs.n_rows, inputs.ids, self.unlabeled)
        names = read_names(prototypes, inputs.recipe, Resources(self._runtime))
        self._fit_labels(
            inputs, read_hinted(y, inputs, self.unlabeled, self.keep_spellings, names, raw)
        )
        self._cells = explanations.kept_cells(X, inputs.recipe)
        return self

    @documented_like(GraphClassifier.predict)
    def predict(
        self, X: Matrix, *, guesses: PerRow | None = None, guess_confidence: PerRow | None = None
    ) -> NDArray[Any]:
        """The label of each new row, or a blank if all its nearest fitted rows are unreachable.

        Parameters
        ----------
        guesses : array-like, Series, DataFrame or None
            For the new rows, if the fit had guesses. It also works without them.
        guess_confidence : array-like of the same shape, or None
            As in :meth:`fit`.

        Examples
        --------
        >>> model = AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.predict([[2], [7]]).tolist()
        [3, 7]
        """
        values, known = self._induce(X, guesses, guess_confidence)
        return self._fit.output.decode(values, known)

    @documented_like(predict)
    def predict_proba(
        self, X: Matrix, *, guesses: PerRow | None = None, guess_confidence: PerRow | None = None
    ) -> Floats:
        """The chance of each class, from the nearest fitted rows and the models of the features.

        Returns
        -------
        ndarray of shape (len(X), c)

        Examples
        --------
        >>> model = AutoClassifier(n_neighbors=1).fit([[0], [1], [8], [9]], [3, -1, -1, 7])
        >>> model.predict_proba([[2], [7]]).argmax(axis=1).tolist()
        [0, 1]
        """
        values, known = self._induce(X, guesses, guess_confidence)
        return self._fit.output.probabilities(values, known)

    @cached_property
    def method_(self) -> str:
        """What the labels rest on, in a few words."""
        return self._result.fit.title

    @cached_property
    def reason_(self) -> str:
        """Why, in a sentence."""
        return self._result.fit.reason

    @cached_property
    def validation_(self) -> CrossValidation | None:
        """These labels also helped to weigh the sources. ``cross_validate`` has no such bias."""
        return self._result.validation

    @cached_property
    def evidence_(self) -> dict[str, float]:
        """Each source's share of the gap in score between a row's two best classes."""
        return self._result.evidence

    @cached_property
    def class_shares_(self) -> Floats:
        """The mean of the rows' chances, in the order of ``classes_``, or else ``class_prior``."""
        return self._result.class_shares

    @cached_property
    def expected_accuracy_(self) -> tuple[float, float, float]:
        """The range is meant to hold nine times in ten. A row left blank counts as wrong."""
        return self._result.expected_accuracy

    @cached_property
    def novelty_(self) -> Floats:
        """From 0 for a row like the labelled ones to 1 for a stranger. A given label has 0."""
        return self._result.novelty.copy()

    @documented
    def explain(self, row: int, n: int = 5, *, by: str = "row") -> pd.DataFrame:
        """The labelled rows, and a table's columns, that weigh most for and against a row's label.

        A labelled row weighs by how near it is in the view of each source, and by that source's
        share in ``evidence_``. That ranks the labels, but does not say what removing one would do.
        A column weighs by how far its value moves rows of other classes toward the row's class.
        Weights against the label are scaled down where they would outweigh those for it.

        Parameters
        ----------
        row : int
            The row's position.
        n : int
            How many to give on each side, at most.
        by : {"row", "column"}
            Whether a line is a labelled row, or a column. "column" needs a table of at most 200
            columns. A block of numbers beside other columns may count as one.

        Returns
        -------
        DataFrame
            The largest ``weight`` comes first, and it is negative against the label. A row without
            a label has no lines. By row, there are also the position in ``row``, ``id`` and
            ``label``, and for a table ``deciding_columns``: a text with the explained row's cells
            that take the same side as the line. By column, there are ``column`` and the explained
            row's ``value``.

        Examples
        --------
        >>> import pandas as pd
        >>> from tugofwar import Graph
        >>> path = Graph.from_edges(["a", "b", "c"], ["b", "c", "d"])
        >>> why = AutoClassifier().fit(path, {"a": "red", "d": "blue"}).explain(1)
        >>> why.id.tolist(), (why.weight > 0).tolist()
        (['a', 'd'], [True, False])
        >>> X = pd.DataFrame({"skin": ["Fur", "Scales"] * 4, "age": [1, 1, 2, 2, 3, 3, 5, 5]})
        >>> model = AutoClassifier().fit(X, {0: "cat", 1: "fish", 6: "cat", 7: "fish"})
        >>> model.explain(2, by="column").loc[0, ["column", "value"]].tolist()
        ['skin', 'Fur']
        """
        arguments.choice("by", by, ["row", "column"])
        labels, result = self._result.explain(row, n), self._result
        if explanations.has_columns(result.data):
            columns = explanations.deciding_columns(
                result.data, result.induction, result.codes, getattr(self, "_cells", {}), row, n
            )
            return columns if by == "column" else explanations.beside_labels(labels, columns)
        if by == "column":
            raise ValueError(
                f"by='column' needs a fit on a table of at most {MAX_COLUMNS} "
                "columns. Leave it out, to see the labelled rows that decided this one."
            )
        return labels

    def _results_to_pickle(self) -> list[str]:
        names = ["confidence_", "expected_accuracy_", "novelty_", "class_shares_", "evidence_"]
        return [*super()._results_to_pickle(), *names, "method_", "reason_"]
