"""The baseline: a graph convolutional network on torch's sparse products."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from .._base import arguments
from .._base.docstrings import documented, public
from ..graph import Graph
from ..graph.convert.matrices import Features
from .base import NodeClassifier
from .network import TrainingSet, drop, layers
from .products import csr_tensor
from .smoothing import normalized_adjacency

Forward: TypeAlias = Callable[[torch.Generator | None], Tensor]


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class GCNClassifier(NodeClassifier):
    """A GCN with a layer of ReLUs for each width in ``hidden``, trained on the whole graph.

    Parameters
    ----------
    hidden : sequence of int
        The width of each hidden layer.
    dropout : float
        The share of each layer's inputs that are dropped in training.
    weight_decay : float
        Adam's weight decay.

    References
    ----------
    [Grinsztajn et al.], has it as its baseline.

    Examples
    --------
    >>> pairs = Graph.from_edges([0, 2], [1, 3])
    >>> GCNClassifier().fit(np.eye(4), ["a", None, None, "b"], graph=pairs).transduction_.tolist()
    ['a', 'a', 'b', 'b']
    """

    hidden: Sequence[int] = (64,)
    dropout: float = 0.5
    weight_decay: float = 5e-4

    def _learn(self, table: Features, graph: Graph, training: TrainingSet) -> Tensor:
        hidden = [arguments.count("each of hidden", width) for width in np.atleast_1d(self.hidden)]
        self._network = layers([table.shape[1], *hidden, training.n_classes], training.random)
        # Glorot's start. torch's smaller one leaves a GCN idle for longer than `patience`.
        for weights in self._network.parameters():
            if weights.ndim == 2:
                torch.nn.init.xavier_uniform_(weights, generator=training.random)
            else:
                torch.nn.init.zeros_(weights)
        forward, (rows, codes) = self._forward(table, graph, training.random.device), training.train
        held = (training.validation or training.train).rows
        self._train(
            self._network,
            self.weight_decay,
            lambda: [cross_entropy(forward(training.random)[rows], codes)],
            lambda: forward(None)[held],
            training,
        )
        return forward(None)

    def _infer(self, table: Features, graph: Graph, device: torch.device) -> Tensor:
        self._network.to(device)
        return self._forward(table, graph, device)(None)

    def _forward(self, table: Features, graph: Graph, device: torch.device) -> Forward:
        adjacency = _Sparse(normalized_adjacency(graph), device)
        start = (
            _Sparse(table, device)
            if isinstance(table, sp.csr_array)
            else torch.from_numpy(table).to(device)
        )

        def forward(random: torch.Generator | None) -> Tensor:
            values: Any = start
            layer: Any
            for depth, layer in enumerate(self._network):
                if isinstance(values, _Sparse):
                    values = values.times(layer.weight.T, self.dropout, random)
                else:
                    values = (
                        drop(values.relu() if depth else values, self.dropout, random)
                        @ layer.weight.T
                    )
                values = adjacency.times(values) + layer.bias
            return values

        return forward


class _Sparse:
    """Keeps its transpose, which torch would otherwise build anew for every gradient."""

    def __init__(self, matrix: sp.csr_array, device: torch.device) -> None:
        places = sp.csr_array((np.arange(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
        self._order = torch.tensor(places.T.tocsr().data, device=device)
        self._values = torch.tensor(matrix.data, dtype=torch.float32, device=device)
        self._whole, self._thinned = (
            (csr_tensor(matrix, device), csr_tensor(matrix.T.tocsr(), device)) for _ in range(2)
        )

    def times(self, table: Any, rate: float = 0.0, random: torch.Generator | None = None) -> Tensor:
        if random is not None:
            self._thinned[0].values().copy_(values := drop(self._values, rate, random))
            self._thinned[1].values().copy_(values[self._order])
        return _Product.apply(table, self._whole if random is None else self._thinned)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, matrices: tuple[Tensor, Tensor]) -> Tensor:
        context.transpose = matrices[1]
        return matrices[0] @ table.contiguous()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.transpose @ gradients[0].contiguous(), None
