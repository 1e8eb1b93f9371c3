"""From a job's settings to an estimator."""

from typing import Any

from .._base.messages import Argument, Message
from ..estimators.auto_regressor import AutoRegressor
from ..estimators.by_name import classifier
from ..estimators.multi_label import MultiLabelClassifier
from ..estimators.regressor import PLaplaceRegressor
from ..methods import registry
from .settings import LabelJob, MethodSettings, no_effect

OPTIONS = ("p", "weighted", "order", "tol", "max_iter", "balance", "class_prior")


def method_name(settings: MethodSettings) -> str:
    """The options that only p-Laplace learning has imply it, unless a method is named."""
    has_solver_options = settings.tol is not None or settings.max_iter is not None
    implied = (
        settings.weighted or settings.p is not None or (settings.regress and has_solver_options)
    )
    return settings.method or ("p-laplace" if implied else "auto")


def exponent(settings: MethodSettings) -> float | None:
    """The ``p`` in force, if the method has one."""
    method = method_name(settings)
    if settings.p is not None or method in registry.AUTOMATIC:
        return settings.p
    return registry.defaults(method).get("p")


def graph_options(job: LabelJob) -> dict[str, Any]:
    chosen = {
        "n_neighbors": job.data.n_neighbors,
        "metric": job.data.metric,
        "device": None if job.run.device in ("auto", "cpu") else job.run.device,
        "random_state": job.run.seed,
        "n_jobs": job.run.n_jobs,
        "progress": job.run.progress,
    }
    return _given(chosen)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: own for name, own in options.items() if own is not None and own is not False}


def estimator(job: LabelJob) -> Any:
    settings, method = job.method, method_name(job.method)
    options = _given({name: getattr(settings, name) for name in OPTIONS}) | graph_options(job)
    if settings.multi_label:
        for name in ["regress"] * settings.regress + ["method"] * (
            settings.method not in (None, "auto")
        ):
            raise no_effect(name, "with ", Argument("multi_label"))
        return _taking(MultiLabelClassifier, options, "multi_label")
    if settings.regress:
        return _regressor(method, options)
    model = classifier(method, unlabeled=None, keep_spellings=job.data.keep_spellings, **options)
    if "mbo" in method and not settings.class_prior:
        raise ValueError(
            Message(f"{method} needs the sizes of the classes. Pass ", Argument("class_prior"), ".")
        )
    return model


def _regressor(method: str, options: dict[str, Any]) -> Any:
    if method not in ("auto", "p-laplace"):
        raise ValueError(
            Message(
                Argument("regress"),
                " works with ",
                Argument("method", "auto"),
                " or ",
                Argument("method", "p-laplace"),
                ", where ",
                Argument("p", 2),
                " is Laplace learning.",
            )
        )
    return _taking(AutoRegressor if method == "auto" else PLaplaceRegressor, options, "regress")


def _taking(kind: Any, options: dict[str, Any], job: str) -> Any:
    if unused := [name for name in options if name not in kind().get_params()]:
        raise no_effect(unused[0], "on ", Argument(job))
    return kind(**options)
