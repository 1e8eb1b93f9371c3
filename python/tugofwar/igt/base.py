"""What the classifiers of attributed graphs share: labels, and training with early stopping."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from tqdm import trange

from .._base import arguments, devices
from .._base.arguments import Floats, Integers
from .._base.docstrings import documented, documented_like
from ..estimators.classifier import Classifier
from ..graph import Graph
from ..graph.build.copies import DistinctRows
from ..graph.build.domain import Domain
from ..graph.convert.matrices import Features, Matrix, plain
from ..methods.decision import Decision
from ..methods.problem import BLANK, FeatureProblem, Problem
from ..tasks.classification import Classification
from ..tasks.data import GraphData
from ..tasks.learners import NodeFit
from ..tasks.result import Result
from ..tasks.targets.labels import Labels, PerRow
from ..tasks.targets.slips import read_checked_classes
from ..validation.confidence import MarginConfidence, Prediction
from ..validation.folds import HeldOut, hold_out
from . import inputs
from .network import Examples, TrainingSet

FOLDS = 5  # of the labels, for the confidence


@dataclass(kw_only=True, eq=False, repr=False)
class NodeClassifier(Classifier):
    """The base of the classifiers that train a network on features and a graph.

    Parameters
    ----------
    normalize : bool or "auto"
        Whether to scale the rows of ``X`` to sum to 1. "auto" does so for a bag of words: a table
        with no negative entry that is over four fifths zeros.
    learning_rate : float
        Adam's step size.
    max_epochs : int
        The most passes over the labelled rows.
    patience : int
        With ``validation``, training stops after this many epochs without a gain.
    device : str or torch.device
        Where to train. "auto" is a CUDA GPU if there is one.

    Attributes
    ----------
    graph_ : Graph
        The graph of the fit.
    n_features_in_ : int
        The number of columns.
    n_iter_ : int
        The epochs that training took.
    validation_score_ : float or None
        The best accuracy on ``validation``, if there was one.
    """

    normalize: bool | str = "auto"
    dropout: float = 0.0
    learning_rate: float = 0.01
    max_epochs: int = 200
    patience: int = 30
    device: str | torch.device = "auto"

    @abstractmethod
    def _learn(self, table: Features, graph: Graph, training: TrainingSet) -> Tensor:
        """Trains, and returns the logits of every row."""

    def _relearn(self, table: Features, graph: Graph, training: TrainingSet) -> Tensor:
        """Trains again on the same data with other labels, keeping what needs none."""
        return self._learn(table, graph, training)

    @abstractmethod
    def _infer(self, table: Features, graph: Graph, device: torch.device) -> Tensor: ...

    @documented
    def fit(
        self,
        X: Matrix,
        y: PerRow | None = None,
        *,
        graph: Graph | None = None,
        validation: inputs.Validation = None,
    ) -> Self:
        """Labels every node.

        Parameters
        ----------
        X : table, torch_geometric.data.Data or AnnData
            A row of features for each node. A ``Data`` can stand for the other arguments too.
        y : array-like of shape (n,), Series, mapping or None
            A class for some rows, and a blank for the others. A mapping, or a Series with an
            index of its own, goes by id and may leave rows out.
        graph : Graph or None
            The links between the rows: also a networkx or igraph graph, or an adjacency matrix.
            Its nodes meet a frame's rows by id.
        validation : tuple of two array-likes, or None
            Positions and their labels. They only decide when to stop, and without them training
            takes ``max_epochs``.

        Returns
        -------
        self

        Examples
        --------
        >>> from tugofwar.igt import GCNClassifier
        >>> X, pairs = np.eye(4), Graph.from_edges([0, 2], [1, 3])
        >>> model = GCNClassifier(max_epochs=30).fit(X, [3, -1, -1, 7], graph=pairs)
        >>> model.transduction_.tolist()
        [3, 3, 7, 7]
        """
        table, graph, ids = inputs.attributed(X, graph)
        y, validation = inputs.supervision(X, y, validation)
        labels = read_checked_classes(y, graph.n_nodes, ids, self.unlabeled, self.keep_spellings)
        if not 0 <= arguments.number("dropout", self.dropout) < 1:
            raise arguments.refusal("dropout", self.dropout, "at least 0 and below 1")
        held_out = None if validation is None else _held_out(validation, labels)
        domain = Domain.of(graph, DistinctRows.identity(graph.n_nodes), None, ids)
        data = GraphData(
            domain, None, None, arguments.seed("random_state", self.random_state), self._runtime
        )
        as_shares = inputs.rows_as_shares(table, self.normalize)
        # A new model learns, so that an interrupted fit leaves the last one whole.
        fresh = type(self)(**self.get_params(deep=False))
        trainer = Trainer(fresh, inputs.shares(table) if as_shares else table, held_out)
        chances = trainer.train(_problem(data, labels), fresh._learn)
        self.__dict__.update(vars(fresh))
        self._as_shares = as_shares
        result = fresh._run(data, (labels, chances, trainer.table, held_out), None)
        return self._keep(result, classes_=labels.classes, n_features_in_=table.shape[1])

    def _run(self, data: GraphData, targets: Any, earlier: Result | None) -> Classification:
        """``targets`` holds the trained network's chances, and what it takes to train again."""
        labels, chances, table, held_out = targets
        result = Classification(
            data,
            labels,
            NetworkFit(_problem(data, labels), chances, Trainer(self, table, held_out)),
        )
        result.targets = targets
        return result

    def _as_fitted(self) -> Self:
        model = super()._as_fitted()
        model.__dict__.update({name: value for name, value in vars(self).items() if name == "igt_"})
        return model

    @documented
    def predict_proba(self, X: Matrix, *, graph: Graph | None = None) -> Floats:
        """The network's probabilities for the nodes of any graph with features of this kind.

        Parameters
        ----------
        X : table, torch_geometric.data.Data or AnnData
            A row of features for each node.
        graph : Graph or None
            The links between the rows, unless ``X`` holds them.

        Returns
        -------
        ndarray of shape (len(X), c)

        Examples
        --------
        >>> from tugofwar.igt import GCNClassifier
        >>> X, pairs = np.eye(4), Graph.from_edges([0, 2], [1, 3])
        >>> model = GCNClassifier(max_epochs=30).fit(X, [3, -1, -1, 7], graph=pairs)
        >>> model.predict_proba(X, graph=pairs).shape
        (4, 2)
        """
        check_is_fitted(self)
        table, graph, _ = inputs.attributed(X, graph)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but the fit had {self.n_features_in_}. "
                "Give the same columns."
            )
        table = inputs.shares(table) if self._as_shares else table
        with devices.threads(self._runtime), torch.no_grad():
            return _chances(self._infer(table, graph, devices.choose_sparse(self.device)))

    @documented_like(predict_proba)
    def predict(self, X: Matrix, *, graph: Graph | None = None) -> NDArray[Any]:
        """The class of each node of any graph with features of this kind.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> from tugofwar.igt import GCNClassifier
        >>> X, pairs = np.eye(4), Graph.from_edges([0, 2], [1, 3])
        >>> model = GCNClassifier(max_epochs=30).fit(X, [3, -1, -1, 7], graph=pairs)
        >>> model.predict(X[::-1], graph=pairs).tolist()
        [7, 7, 3, 3]
        """
        codes = self.predict_proba(X, graph=graph).argmax(axis=1)
        return self._fit.targets[0].decode(codes)

    @documented_like(predict_proba)
    def score(
        self,
        X: Matrix,
        y: PerRow,
        sample_weight: PerRow | None = None,
        *,
        graph: Graph | None = None,
    ) -> float:
        """The accuracy of :meth:`predict` on the rows of ``y`` that are not blank.

        Parameters
        ----------
        y : array-like of shape (n,), Series or mapping
            The true classes, or blanks.
        sample_weight : array-like of shape (n,), Series, mapping or None
            The weight of each row.

        Returns
        -------
        float

        Examples
        --------
        >>> from tugofwar.igt import GCNClassifier
        >>> X, pairs = np.eye(4), Graph.from_edges([0, 2], [1, 3])
        >>> model = GCNClassifier(max_epochs=30).fit(X, [3, -1, -1, 7], graph=pairs)
        >>> model.score(X, [-1, 3, 7, -1], graph=pairs)
        1.0
        """
        table, graph, ids = inputs.attributed(X, graph)
        predicted = self.predict(table, graph=Graph._wrap(graph._core))
        return self._fit.targets[0].accuracy(predicted, y, sample_weight, ids)

    def _train(
        self,
        network: nn.Module,
        decay: float,
        losses: Callable[[], Any],
        held_out: Callable[[], Tensor],
        training: TrainingSet,
    ) -> None:
        """Each epoch takes a step for each of ``losses()``. The best epoch's weights are kept."""
        if not 0 <= arguments.number("weight_decay", decay) < np.inf:
            raise ValueError(f"weight_decay is {decay}, but must be 0 or more.")
        rate = arguments.positive("learning_rate", self.learning_rate)
        weights = list(network.parameters())
        optimizer = torch.optim.Adam(weights, rate, weight_decay=decay, fused=True)
        epochs = arguments.count("max_epochs", self.max_epochs)
        patience = arguments.count("patience", self.patience)
        kept: list[Tensor] = [*weights]
        best, best_epoch = (-1, 0.0), 0
        for epoch in trange(1, epochs + 1, desc="Training", disable=not self.progress):
            for loss in losses():
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            if training.validation is None:
                continue
            with torch.no_grad():
                logits, codes = held_out().contiguous(), training.validation.codes
                right = int(torch.sum(logits.argmax(dim=1) == codes))
                # The loss breaks ties, or an easy task would keep its first, barely trained epoch.
                score = right, -float(cross_entropy(logits, codes)) if right >= best[0] else 0.0
            best_epoch = epoch if right > best[0] else best_epoch
            if score > best:
                best, kept = score, [part.detach().clone() for part in weights]
            if epoch - best_epoch >= patience:
                break
        for weight, value in zip(weights, kept, strict=True):
            weight.data = value.data
        self.n_iter_ = epoch
        self.validation_score_ = (
            None if training.validation is None else best[0] / len(training.validation.rows)
        )


@dataclass(frozen=True)
class Trainer:
    """A fitted network as a method: from a problem on its graph to every row's probabilities."""

    model: NodeClassifier
    table: Features
    held_out: tuple[Integers, Integers] | None

    def __call__(self, problem: Problem) -> Floats:
        if self.table is None:
            raise AttributeError("this model was pickled without its features. Fit it again.")
        model = object.__new__(type(self.model))  # a copy, so that the fitted network is kept
        model.__dict__.update(vars(self.model), progress=False)
        return self.train(problem, model._relearn)

    def train(
        self, problem: Problem, learn: Callable[[Features, Graph, TrainingSet], Tensor]
    ) -> Floats:
        device = devices.choose_sparse(self.model.device)

        def examples(rows: Integers, codes: Integers) -> Examples:
            return Examples(torch.tensor(rows, device=device), torch.tensor(codes, device=device))

        training = TrainingSet(
            examples(problem.nodes, problem.codes),
            None if self.held_out is None else examples(*self.held_out),
            problem.n_classes,
            devices.generator("random_state", problem.seed, device),
        )
        with devices.threads(problem.runtime), torch.enable_grad():
            chances = _chances(learn(self.table, problem.graph.original, training))
        chances[problem.nodes] = problem.indicators
        return chances


class NetworkFit(NodeFit):
    """The confidence comes from networks that are trained again with some labels hidden."""

    def __init__(self, problem: Problem, chances: Floats, trainer: Trainer) -> None:
        def predict(part: Problem, table: Floats, nodes: Integers | slice) -> Prediction:
            codes = np.where(part.allowed[nodes], table[nodes], -np.inf).argmax(axis=1)
            return Prediction.of_probabilities(codes, table[nodes])

        def hide_labels() -> HeldOut[Prediction]:
            join = partial(Prediction.concatenate, n_classes=problem.n_classes)
            return hold_out(
                problem, FOLDS, lambda rest, nodes: predict(rest, trainer(rest), nodes), join
            )

        self.problem, self.decision, self._trainer = problem, _decision(chances), trainer
        self.confidence = MarginConfidence(
            problem, lambda: predict(problem, chances, slice(None)), hide_labels
        )

    def relabel(self, problem: Problem) -> Decision:
        return _decision(self._trainer(problem))


def _problem(data: GraphData, labels: Labels) -> Problem:
    nodes = np.flatnonzero(labels.codes != BLANK)
    graph, n_classes = data.prepared_graph(), labels.classes.size
    return FeatureProblem(
        graph, nodes, labels.codes[nodes], n_classes, data.runtime, seed=data.seed
    )


def _decision(chances: Floats) -> Decision:
    tied = np.count_nonzero(chances == chances.max(axis=1, keepdims=True), axis=1) > 1
    return Decision(
        chances.argmax(axis=1), tied, np.zeros_like(tied), lambda: chances, lambda: chances
    )


def _chances(logits: Tensor) -> Floats:
    if not logits.isfinite().all():
        raise ValueError("training diverged. Lower learning_rate, or scale the features down.")
    return logits.detach().cpu().double().softmax(dim=1).numpy()


def _held_out(validation: tuple[Any, Any], labels: Labels) -> tuple[Integers, Integers]:
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise ValueError("validation must be a pair: positions, and their labels.")
    rows = arguments.positions("validation[0]", plain(validation[0]), labels.codes.size)
    names = np.asarray(plain(validation[1]), dtype=object)
    if names.shape != rows.shape or not rows.size:
        raise ValueError(
            f"validation has {rows.size} positions and {names.size} labels, but needs a label for "
            "each position, and at least one. Pass None to train without it."
        )
    if len(bad := rows[labels.codes[rows] != BLANK]):
        row = bad[0]
        raise ValueError(
            f"row {row} is labelled in y and is in validation too. Leave it blank in y."
        )
    known = {name: code for code, name in enumerate(labels.classes.tolist())}
    for place, name in enumerate(names.tolist()):
        if name not in known:
            raise ValueError(
                f"validation[1][{place}] is {name!r}, which is no class in y. Label a row of that "
                "class, or leave this one out."
            )
    return rows.astype(np.intp), np.array([known[name] for name in names.tolist()])
