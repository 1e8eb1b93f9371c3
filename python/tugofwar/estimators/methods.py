"""A classifier for each published method."""

from dataclasses import dataclass
from functools import partial

from .._base import arguments
from .._base.docstrings import documented, public
from ..methods import registry
from ..methods.decision import until_certified
from ..tasks.learners import Learner, MethodLearner, learner_named
from .classifier import GraphClassifier

REWEIGHTINGS = {None: "laplace", "wnll": "wnll", "properly": "properly", "poisson": "pwll"}


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PLaplaceClassifier(GraphClassifier):
    """Solves the p-Laplace equation for each class against the rest, with a proven error bound.

    Parameters
    ----------
    p : float
        From 2, which is Laplace learning, to infinity. A larger p suits fewer labels.
    weighted : bool
        Whether the maximum and the minimum take the weights into account, as in :func:`solve`.
    tol : float
        The error to prove in the scores.
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.
    stop_early : bool
        Whether to stop short of ``tol`` once every label is certified. ``error_bound_`` says how
        far the solver got.

    References
    ----------
    [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> model = PLaplaceClassifier(p=3.0).fit(path, [3, -1, -1, 7])
    >>> model.transduction_.tolist(), bool(model.certified_.all())
    ([3, 3, 7, 7], True)
    """

    p: float = registry.defaults("p-laplace")["p"]
    weighted: bool = False
    tol: float = registry.defaults("p-laplace")["tol"]
    max_iter: int = registry.defaults("p-laplace")["max_iter"]
    stop_early: bool = False

    def _learner(self) -> Learner:
        if not self.stop_early:
            return learner_named(
                "p-laplace",
                self.balance,
                p=self.p,
                weighted=self.weighted,
                tol=self.tol,
                max_iter=self.max_iter,
            )
        solve = partial(registry.find("p-laplace"), p=self.p, weighted=self.weighted)
        method = partial(
            until_certified,
            method=solve,
            tol=self.tol,
            max_iter=self.max_iter,
            balance=self.balance,
        )
        return MethodLearner(method, self.balance, self.max_iter)


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class LaplaceClassifier(GraphClassifier):
    """Solves ``L^order u = 0`` off the labels, on weights that may be raised near them.

    Parameters
    ----------
    reweighting : {None, "wnll", "properly", "poisson"}
        Weighted nonlocal, properly weighted (which needs features), or Poisson-weighted (PWLL).
    order : int
        The power of the Laplacian, from 1 to 8. High orders can be too ill-conditioned to converge.
    radius : float or None
        How far "properly" reaches from a label. None is a tenth of the widest feature's range.
    tol : float
        The error in the scores. It is proven at order 1, except with "poisson".
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.

    References
    ----------
    Surveyed in [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1], [1, 2], [1, 3])
    >>> LaplaceClassifier().fit(path, ["A", None, "B"]).scores_[1].round(2).tolist()
    [0.25, 0.75]
    """

    reweighting: str | None = None
    radius: float | None = None
    order: int = registry.defaults("laplace")["order"]
    tol: float = registry.defaults("laplace")["tol"]
    max_iter: int = registry.defaults("laplace")["max_iter"]

    def _learner(self) -> Learner:
        arguments.choice("reweighting", self.reweighting, REWEIGHTINGS)
        options = {"order": self.order, "tol": self.tol, "max_iter": self.max_iter}
        radius = {"radius": self.radius} if self.reweighting == "properly" else {}
        return learner_named(REWEIGHTINGS[self.reweighting], self.balance, **options, **radius)


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PoissonClassifier(GraphClassifier):
    """Solves ``L u = B`` with the labels as sources, which works with very few of them.

    Parameters
    ----------
    tol : float
        The largest residual, as a share of the mean size of the sources.
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.

    References
    ----------
    Calder, Cook, Thorpe and Slepčev, "Poisson Learning: Graph Based Semi-Supervised Learning at
    Very Low Label Rates", ICML 2020.

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> PoissonClassifier().fit(path, [3, -1, -1, 7]).scores_[:, 0].round(2).tolist()
    [0.75, 0.25, -0.25, -0.75]
    """

    tol: float = registry.defaults("poisson")["tol"]
    max_iter: int = registry.defaults("poisson")["max_iter"]

    def _learner(self) -> Learner:
        return learner_named("poisson", self.balance, tol=self.tol, max_iter=self.max_iter)


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PoissonMBOClassifier(GraphClassifier):
    """Sharpens Poisson learning into a cut with the sizes of ``class_prior``, which is required.

    Parameters
    ----------
    n_rounds : int
        The most rounds. Each diffuses, and then gives the rows to classes of the right sizes.
    n_steps : int
        The steps of ``u += (B - L u) / max(degree)`` in a round.

    References
    ----------
    Calder, Cook, Thorpe and Slepčev, "Poisson Learning: Graph Based Semi-Supervised Learning at
    Very Low Label Rates", ICML 2020.

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> PoissonMBOClassifier(class_prior=[3, 1]).fit(path, [3, -1, -1, 7]).transduction_.tolist()
    [3, 3, 3, 7]
    """

    n_rounds: int = registry.defaults("poisson-mbo")["n_rounds"]
    n_steps: int = registry.defaults("poisson-mbo")["n_steps"]

    def _learner(self) -> Learner:
        return learner_named(
            "poisson-mbo", self.balance, n_rounds=self.n_rounds, n_steps=self.n_steps
        )


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class VolumeMBOClassifier(GraphClassifier):
    """Looks for a small cut with the sizes of ``class_prior``, which is required.

    Parameters
    ----------
    n_rounds : int
        From Poisson's labels, each round diffuses twice, adds noise, and reassigns the rows by
        auction. The smallest cut is kept.
    temperature : float
        The standard deviation of the noise, from 0 to 1.
    slack : float
        The fraction by which a class may miss its size, from 0 to 1.

    References
    ----------
    Surveyed in [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> VolumeMBOClassifier(class_prior=[1, 3]).fit(path, [3, -1, -1, 7]).transduction_.tolist()
    [3, 7, 7, 7]
    """

    n_rounds: int = registry.defaults("volume-mbo")["n_rounds"]
    temperature: float = registry.defaults("volume-mbo")["temperature"]
    slack: float = 0.0

    def _learner(self) -> Learner:
        return learner_named(
            "volume-mbo", self.balance, n_rounds=self.n_rounds, temperature=self.temperature
        )


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class CenteredKernelClassifier(GraphClassifier):
    """Spreads the labels with ``H W H``, the weights with their row and column means removed.

    Parameters
    ----------
    tol : float
        The largest residual. Scores fall off quickly away from the labels, so it is small.
    max_iter : int
        The most iterations. If ``tol`` is not reached by then, the fit warns.

    References
    ----------
    Surveyed in [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> CenteredKernelClassifier().fit(path, [3, -1, -1, 7]).transduction_.tolist()
    [3, 3, 7, 7]
    """

    tol: float = registry.defaults("centered-kernel")["tol"]
    max_iter: int = registry.defaults("centered-kernel")["max_iter"]

    def _learner(self) -> Learner:
        return learner_named("centered-kernel", self.balance, tol=self.tol, max_iter=self.max_iter)


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class EikonalClassifier(GraphClassifier):
    """Gives each node the nearest class, by a distance that many paths shorten.

    For each class ``Σ_j w_ij max(u_i - u_j, 0)^p = 1`` off its labels. ``scores_`` is ``-u``, so
    the largest wins, and is ``-inf`` where the class does not reach.

    Parameters
    ----------
    p : float
        The exponent, at least 1.

    References
    ----------
    Surveyed in [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1, 2], [1, 2, 3])
    >>> EikonalClassifier().fit(path, [3, -1, -1, 7]).scores_[1].tolist()
    [-1.0, -2.0]
    """

    p: float = registry.defaults("eikonal")["p"]

    def _learner(self) -> Learner:
        return learner_named("eikonal", self.balance, p=self.p)


@public
@documented
@dataclass(kw_only=True, eq=False, repr=False)
class VariationalPLaplaceClassifier(GraphClassifier):
    """Minimises ``Σ w_xy |u(x) - u(y)|^p`` for each class, by Newton's method.

    Each step is a linear solve, so this is far slower than :class:`PLaplaceClassifier`.

    Parameters
    ----------
    p : float
        The exponent: finite, and at least 2.
    tol : float
        The largest estimated error in the scores.
    max_iter : int
        The most Newton steps for a class. If ``tol`` is not reached by then, the fit warns.

    References
    ----------
    Surveyed in [Calder and Drenska].

    Examples
    --------
    >>> from tugofwar import Graph
    >>> path = Graph.from_edges([0, 1], [1, 2], [1, 4])
    >>> VariationalPLaplaceClassifier().fit(path, [0, -1, 1]).scores_[1].round(2).tolist()
    [0.33, 0.67]
    """

    p: float = registry.defaults("variational")["p"]
    tol: float = registry.defaults("variational")["tol"]
    max_iter: int = registry.defaults("variational")["max_iter"]

    def _learner(self) -> Learner:
        return learner_named(
            "variational", self.balance, p=self.p, tol=self.tol, max_iter=self.max_iter
        )
