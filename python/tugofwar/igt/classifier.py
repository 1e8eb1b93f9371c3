"""A small network on top of the transform."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from .._base import arguments
from .._base.docstrings import documented_like, public
from ..graph import Graph
from ..graph.convert.matrices import Features
from .base import NodeClassifier
from .network import TrainingSet, drop, layers
from .transform import IGT

# The weight decay for up to FEW labels. More labels need less, in proportion.
DECAY, FEW = {"linear": 0.005, "mlp": 0.02}, 140
CHUNK = 2**16


@public
@documented_like(IGT)
@dataclass(kw_only=True, eq=False, repr=False)
class IGTClassifier(NodeClassifier):
    """Learns :class:`IGT` without labels, and then trains a head on the labelled rows.

    Parameters
    ----------
    head : {"linear", "mlp"}
        "mlp" has one layer of ``hidden`` ReLUs.
    scaling : {"global", "columns"}
        The transform is centred, and divided by one number or by each column's deviation.
    hidden : int
        The width of the "mlp" head.
    dropout : float
        The share of the last layer's inputs that are dropped in training.
    weight_decay : float or None
        None is 0.005 for "linear" and 0.02 for "mlp", and less past 140 labels.
    batch_size : int
        The most labelled rows in one step.

    Attributes
    ----------
    igt_ : IGT
        The fitted transform.

    References
    ----------
    [Grinsztajn et al.].

    Examples
    --------
    >>> pairs = Graph.from_edges([0, 2], [1, 3])
    >>> X, y = [[0.0], [0.7], [0.4], [1.0]], ["a", None, None, "b"]
    >>> IGTClassifier(order=0).fit(X, y, graph=pairs).transduction_.tolist()
    ['a', 'a', 'b', 'b']
    """

    head: str = "linear"
    order: int = IGT.order
    scale: int = IGT.scale
    rank: int = IGT.rank
    operator: str = IGT.operator
    damping: float = IGT.damping
    isometries: str = IGT.isometries
    n_steps: int = IGT.n_steps
    scaling: str = "global"
    hidden: int = 128
    weight_decay: float | None = None
    batch_size: int = 2048

    def _learn(self, table: Features, graph: Graph, training: TrainingSet) -> Tensor:
        arguments.choice("head", self.head, DECAY)
        arguments.choice("scaling", self.scaling, ["global", "columns"])
        arguments.count("batch_size", self.batch_size)
        arguments.count("hidden", self.hidden)
        self.igt_ = IGT(**{field.name: getattr(self, field.name) for field in fields(IGT)})
        return self._learn_head(self.igt_.fit_transform(table, graph=graph), training)

    def _relearn(self, table: Features, graph: Graph, training: TrainingSet) -> Tensor:
        return self._learn_head(self.igt_.transform(table, graph=graph), training)

    def _learn_head(self, transform: NDArray[np.float32], training: TrainingSet) -> Tensor:
        size, hidden = int(self.batch_size), int(self.hidden)
        random, (rows, codes) = training.random, training.train
        S = torch.from_numpy(transform).to(random.device)
        self._center = S.mean(dim=0)
        S -= self._center
        variances = sum(
            (part.square().sum(dim=0) / len(S) for part in torch.split(S, 64)), 0 * S[0]
        )
        # What is left of a constant column is rounding, which must not be blown up.
        variances = torch.where(variances > (1e-5 * self._center) ** 2, variances, 0)
        spread = (variances.sum() if self.scaling == "global" else variances).sqrt()
        self._gain = torch.where(spread > 0, 1 / spread, 0)
        S *= self._gain
        widths = [S.shape[1], *[hidden] * (self.head == "mlp"), training.n_classes]
        self._network = layers(widths, random)
        if self.head == "linear":  # the problem is convex, and a random start is only noise
            for weights in self._network.parameters():
                torch.nn.init.zeros_(weights)
        train = S[rows]
        held = S[rows[:0] if training.validation is None else training.validation.rows]

        def losses() -> Iterator[Tensor]:
            if len(rows) <= size:
                yield cross_entropy(self._forward(train, random), codes)
                return
            order = torch.randperm(len(rows), generator=random, device=random.device)
            for batch in order.tensor_split(-(-len(rows) // size)):
                yield cross_entropy(self._forward(train[batch], random), codes[batch])

        decay = DECAY[self.head] * min(1, FEW / len(rows))
        decay = decay if self.weight_decay is None else self.weight_decay
        self._train(self._network, decay, losses, lambda: self._forward(held), training)
        return self._logits(S)

    def _infer(self, table: Features, graph: Graph, device: torch.device) -> Tensor:
        self.igt_.set_params(device=device, n_jobs=self.n_jobs)
        self._network.to(device)
        S = torch.from_numpy(self.igt_.transform(table, graph=graph)).to(device)
        return self._logits(S.sub_(self._center.to(device)).mul_(self._gain.to(device)))

    def _forward(self, rows: Tensor, random: torch.Generator | None = None) -> Tensor:
        last: Any
        *inner, last = self._network
        for layer in inner:
            rows = layer(rows).relu()
        # With so few outputs, BLAS takes a third of the time this way round.
        return torch.addmm(last.bias[:, None], last.weight, drop(rows, self.dropout, random).T).T

    def _logits(self, S: Tensor) -> Tensor:
        with torch.no_grad():
            return torch.cat([self._forward(part) for part in torch.split(S, CHUNK)])
