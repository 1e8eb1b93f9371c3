"""Graph cuts with known class sizes, by turns of diffusion and rounding (MBO)."""

from dataclasses import dataclass

from .._base.docstrings import documented
from ..methods import registry
from ..methods.problem import Problem, Scores
from .method_classifier import MethodClassifier


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class PoissonMBOClassifier(MethodClassifier):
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

    def _scores(self, problem: Problem) -> Scores:
        return registry.find("poisson-mbo")(problem, n_rounds=self.n_rounds, n_steps=self.n_steps)


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class VolumeMBOClassifier(MethodClassifier):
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
    [Calder and Drenska], surveys it.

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

    def _scores(self, problem: Problem) -> Scores:
        return registry.find("volume-mbo")(
            problem, n_rounds=self.n_rounds, temperature=self.temperature
        )
