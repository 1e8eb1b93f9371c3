"""What every estimator has: its seed, its threads, its result, and a pickle with a version."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._base.arguments import Seed
from .._base.messages import silenced
from .._base.runtime import Runtime
from ..storage import pickles
from ..storage.pickles import StoredFit
from ..tasks.data import GraphData
from ..tasks.result import Result


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator, ABC):
    """The base of all estimators.

    Parameters
    ----------
    random_state : int, numpy.random.Generator or None
        Fixes the random draws. None takes fresh ones.
    """

    random_state: Seed = 0
    n_jobs: int | None = None
    progress: bool = False

    @abstractmethod
    def _run(self, data: GraphData, targets: Any, earlier: Result | None) -> Result:
        """Runs the task. ``earlier`` is the last result, if ``warm_start`` allows its use."""

    @property
    def _runtime(self) -> Runtime:
        return Runtime(self.n_jobs, self.progress)

    def _keep(self, result: Result, **attributes: Any) -> Self:
        """Ends a fit. Results that take time are cached properties, which start empty again."""
        for name in [*vars(self)]:
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)
        self._fit: Result | StoredFit = result
        self._fit_params = self.get_params(deep=False)
        self.transduction_, self.status_ = result.answers, result.status
        self.graph_ = result.data.domain.row_graph
        self.__dict__.update(attributes)
        return self

    @property
    def _result(self) -> Any:
        """The task's result. A pickle holds none of its internals, so then it is run again."""
        check_is_fitted(self)
        if isinstance(stored := self._fit, StoredFit):
            with silenced(UserWarning):  # the fit has said all that
                result = self._as_fitted()._run(
                    replace(stored.data, runtime=self._runtime), stored.targets, None
                )
            self._fit = stored.restore(result)
        return self._fit

    def _as_fitted(self) -> Self:
        """An unfitted copy with the parameters of the fit, which may have been set anew since."""
        return type(self)(**self._fit_params)

    def _results_to_pickle(self) -> list[str]:
        """The cached properties that are quick enough to be worked out for a pickle."""
        return []

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "transduction_")

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(getattr(self, "_fit", None), Result):
            for name in self._results_to_pickle():
                getattr(self, name)
        return pickles.pack(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(pickles.unpack(state, type(self).__name__))
        if "_fit" in vars(self) and "_fit_params" not in vars(self):  # older formats had none
            self._fit_params = self.get_params(deep=False)
