"""The transform and its expected form."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch
from numpy.polynomial.chebyshev import chebmul
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor
from tqdm import trange

from .._base import arguments, devices
from .._base.arguments import Floats, Seed
from .._base.docstrings import documented, documented_like, public
from .._base.runtime import Runtime
from ..graph import Graph
from ..graph.convert.matrices import Features, Matrix, as_dense, plain
from . import inputs, products
from .smoothing import low_pass, normalized_adjacency

Map = Callable[[Tensor], Tensor]
# Adam's settings in Grinsztajn et al. The betas are the decay of the gradient's first two moments.
LEARNING_RATE, BETA_1, BETA_2 = 0.01, 0.9, 0.999


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class IGT(TransformerMixin, BaseEstimator):
    """Smoothed features, and the smoothed sizes of what the smoothing took away.

    With ``U_0 = X`` and ``U_(n+1) = |(I - A_J) U_n W_n|``, the result is
    ``[A_J U_0, ..., A_J U_N]``.

    Parameters
    ----------
    order : int
        N, the number of isometries ``W_n``.
    scale : int
        J, how far the smoothing ``A_J`` reaches.
    rank : int
        The number of columns of each isometry.
    operator : {"normalized", "lazy", "pagerank"}
        With ``A`` the normalised adjacency, ``A_J`` is ``A^J``, ``((I + A) / 2)^J``, or
        ``(1 - damping) / (I - damping A)``, which has no scale. The transform never expands
        distances, except with "normalized" at an odd scale.
    damping : float
        The damping of "pagerank".
    isometries : {"learned", "random"}
        How the isometries are found.
    n_steps : int
        The steps of learning for each isometry.
    device : str or torch.device
        Where to compute. "auto" is a CUDA GPU if there is one.
    random_state : int, numpy.random.Generator or None
        Fixes the isometries that learning starts from. None takes fresh ones.

    Attributes
    ----------
    isometries_ : list of ndarray
        The ``W_n``.
    n_features_in_ : int
        The number of columns, d.

    References
    ----------
    [Grinsztajn et al.].

    Examples
    --------
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> IGT(order=2, rank=2).fit_transform(np.eye(4), graph=path).shape
    (4, 8)
    """

    order: int = 2
    scale: int = 4
    rank: int = 10
    operator: str = "normalized"
    damping: float = 0.9
    isometries: str = "learned"
    n_steps: int = 50
    device: str | torch.device = "auto"
    random_state: Seed = 0
    n_jobs: int | None = None
    progress: bool = False

    @documented
    def fit(self, X: Matrix, y: None = None, *, graph: Graph | None = None) -> Self:
        """Finds the isometries, without labels.

        Parameters
        ----------
        X : array-like, sparse matrix, tensor or torch_geometric.data.Data
            A row of features for each node.
        y : None
            Ignored.
        graph : Graph or None
            The links between the rows, unless ``X`` holds them.

        Returns
        -------
        self

        Examples
        --------
        >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
        >>> [W.shape for W in IGT(rank=2).fit(np.eye(4), graph=path).isometries_]
        [(4, 2), (2, 2)]
        """
        self.fit_transform(X, graph=graph)
        return self

    @documented_like(fit)
    def fit_transform(
        self, X: Matrix, y: None = None, *, graph: Graph | None = None
    ) -> NDArray[np.float32]:
        """:meth:`fit` and :meth:`transform` in one pass.

        Returns
        -------
        ndarray of float32, shape (n, d + order * rank)

        Examples
        --------
        >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
        >>> IGT(order=1, rank=2).fit_transform(np.eye(4), graph=path).shape
        (4, 6)
        """
        table, graph, _ = inputs.attributed(X, graph)
        order = arguments.count("order", self.order, least=0)
        rank = arguments.count("rank", self.rank)
        arguments.choice("isometries", self.isometries, ["learned", "random"])
        if order and rank > table.shape[1]:
            raise ValueError(
                f"rank is {rank}, but X has only {table.shape[1]} features. Lower rank to that."
            )
        steps = arguments.count("n_steps", self.n_steps) * (self.isometries == "learned")
        series = low_pass(self.operator, self.scale, self.damping)
        random = devices.generator("random_state", self.random_state, torch.device("cpu"))
        starts = [
            _random_isometry(rank if n else table.shape[1], rank, random).numpy()
            for n in range(order)
        ]
        result, self.isometries_ = self._cascade(table, graph, series, starts, steps)
        self._series, self.n_features_in_ = series, table.shape[1]
        return result

    @documented_like(fit)
    def transform(self, X: Matrix, *, graph: Graph | None = None) -> NDArray[np.float32]:
        """The transform of any features of the fitted width, on any graph.

        Returns
        -------
        ndarray of float32, shape (len(X), d + order * rank)

        Examples
        --------
        >>> igt = IGT(rank=2).fit(np.eye(4), graph=Graph.from_edges([0, 1, 2], [1, 2, 3]))
        >>> igt.transform(np.ones((2, 4)), graph=Graph.from_edges([0], [1])).shape
        (2, 8)
        """
        table, graph, _ = inputs.attributed(X, graph)
        return self._cascade(self._checked(table), graph, self._series, self.isometries_, 0)[0]

    @documented_like(fit)
    def expected(self, X: Matrix, *, communities: ArrayLike | None = None) -> Floats:
        """The expected transform (E-IGT), in which the mean over the rows stands for ``A_J``.

        Parameters
        ----------
        communities : array-like of shape (len(X),), or None
            A community for each row, to take the means within. None takes all rows together.

        Returns
        -------
        ndarray
            One row of the transform's width, or one for each of ``numpy.unique(communities)``.

        Examples
        --------
        >>> igt = IGT(rank=2).fit(np.eye(4), graph=Graph.from_edges([0, 1, 2], [1, 2, 3]))
        >>> igt.expected(np.eye(4), communities=["a", "a", "b", "b"]).shape
        (2, 8)
        """
        table = self._checked(inputs.features(X))
        if communities is None:
            return self._expected(table)
        if (groups := np.asarray(plain(communities))).shape != table.shape[:1]:
            raise ValueError(
                f"communities has shape {groups.shape}, but needs an entry for each of the "
                f"{table.shape[0]} rows."
            )
        names, codes = np.unique(groups, return_inverse=True)
        return np.array([self._expected(table[codes == code]) for code in range(names.size)])

    def _expected(self, table: Any) -> Floats:
        means = [table.mean(axis=0, dtype=np.float64)]
        for W in self.isometries_:
            table = np.abs(table @ W - means[-1] @ W)
            means.append(table.mean(axis=0))
        return np.concatenate(means)

    def _checked(self, table: Features) -> Features:
        check_is_fitted(self)
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but the fit had {self.n_features_in_}. "
                "Give the same columns."
            )
        return table

    def _cascade(
        self,
        table: Features,
        graph: Graph,
        series: Floats,
        starts: list[NDArray[np.float32]],
        steps: int,
    ) -> tuple[NDArray[np.float32], list[NDArray[np.float32]]]:
        """The transform and its isometries, each learned from ``starts`` for ``steps`` steps."""
        device, runtime = devices.choose_sparse(self.device), Runtime(self.n_jobs)
        adjacency = products.on_device(normalized_adjacency(graph), device, runtime)
        smooth = partial(adjacency.apply, series=series.tolist())
        twice = partial(adjacency.apply, series=chebmul(series, series).tolist())
        with devices.threads(runtime):
            U: Tensor = torch.from_numpy(as_dense(table)).to(device)
            parts, isometries = [smooth(U)], []
            for n, start in enumerate(starts):
                times: Map = partial(torch.mm, U)
                transposed: Map = partial(torch.mm, U.T)
                if n == 0 and isinstance(table, sp.csr_array):
                    times = products.on_device(table, device, runtime).apply
                    transposed = products.on_device(table.T.tocsr(), device, runtime).apply
                shown = trange(
                    1, steps + 1, desc=f"Order {n + 1}", disable=not (self.progress and steps)
                )
                W = torch.tensor(start, device=device)
                W = _learn_isometry(W, times, transposed, smooth, twice, shown)
                U = times(W)
                parts.append(smooth(U.sub_(smooth(U)).abs_()))
                isometries.append(W.cpu().numpy())
            return torch.cat(parts, dim=1).cpu().numpy(), isometries


def _random_isometry(rows: int, rank: int, random: torch.Generator) -> Tensor:
    draws = torch.randn((rows, rank), generator=random, dtype=torch.float32)
    return torch.linalg.qr(draws)[0].contiguous()


def _learn_isometry(
    W: Tensor, times: Map, transposed: Map, smooth: Map, twice: Map, steps: Iterable[int]
) -> Tensor:
    """Climbs ``‖A_J |(I - A_J) U W|‖`` with Adam, keeping the singular values of ``W`` within 1.

    ``times`` and ``transposed`` multiply by ``U`` and its transpose, and ``smooth`` and ``twice``
    by ``A_J`` and its square. The gradient is written out, so autograd is not needed.
    """
    mean, square = torch.zeros_like(W), torch.zeros_like(W)
    for step in steps:
        detail = times(W)
        detail -= smooth(detail)
        pull = twice(detail.abs()).mul_(detail.sign_())
        gradient = transposed(pull.sub_(smooth(pull)))
        # Adam uses only the direction, so we rescale to keep any unit of the features in range.
        gradient /= gradient.abs().max().clamp(min=1e-37)
        mean.lerp_(gradient, 1 - BETA_1)
        square.lerp_(gradient.square_(), 1 - BETA_2)
        rate = LEARNING_RATE * (1 - BETA_2**step) ** 0.5 / (1 - BETA_1**step)
        W = _clip_singular_values(W.addcdiv(mean, square.sqrt().add_(1e-10), value=rate))
    return W


def _clip_singular_values(W: Tensor) -> Tensor:
    """Caps them at 1 through the small Gram matrix, which is far quicker than an SVD."""
    squares, axes = torch.linalg.eigh(W.T @ W)
    return W @ (axes * squares.clamp(min=1).rsqrt() @ axes.T)
