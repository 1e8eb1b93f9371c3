"""From a job's settings to the task that it runs."""

from collections.abc import Callable
from typing import Any, TypeAlias

from .._base import arguments
from .._base.messages import Argument, Message
from .._base.runtime import Runtime
from ..methods import registry
from ..tasks.classification import classify
from ..tasks.data import GraphOptions, Inputs
from ..tasks.learners import learner_named
from ..tasks.regression import Interpolation, Regression
from ..tasks.result import Result
from ..tasks.tagging import Tagging, read_tags
from ..tasks.targets.guesses import RawGuesses
from ..tasks.targets.hints import Names, read_hinted
from ..tasks.targets.labels import read_numbers, read_prior
from .settings import LabelJob, MethodSettings, no_effect

HintPair: TypeAlias = tuple[Names | None, RawGuesses | None]
Task: TypeAlias = Callable[[Inputs, Any, HintPair], Result]  # from the inputs, y and any hints
SOLVER_OPTIONS = ("p", "weighted", "tol", "max_iter")
OPTIONS = (*SOLVER_OPTIONS, "order", "balance", "class_prior")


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


def graph_options(job: LabelJob) -> GraphOptions:
    run = job.run
    return GraphOptions(
        **_given(job.data, ("n_neighbors", "metric")),
        device=None if run.device in ("auto", "cpu") else run.device,
        seed=arguments.seed("seed", run.seed),
        runtime=Runtime(run.n_jobs, run.progress),
    )


def _given(settings: object, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(settings, name) for name in names}
    return {
        name: value for name, value in values.items() if value is not None and value is not False
    }


def choose_task(job: LabelJob) -> Task:
    """It refuses settings that do not go together, before any file is read."""
    settings, options, build = job.method, _given(job.method, OPTIONS), graph_options(job).build
    other_task = "multi_label" if settings.multi_label else "regress" * settings.regress
    if other_task and (name := job.data.hints.given or "doubts" * job.outputs.doubts):
        raise no_effect(name, "with ", Argument(other_task))
    if job.data.hints.given and method_name(settings) != "auto":
        raise no_effect(job.data.hints.given, "but with ", Argument("method", "auto"))
    if separator := settings.multi_label:
        for name in ["regress"] * settings.regress + ["method"] * (
            settings.method not in (None, "auto")
        ):
            raise no_effect(name, "with ", Argument("multi_label"))
        _refuse_others(options, (), "multi_label")

        def tag(inputs: Inputs, y: Any, _: HintPair) -> Result:
            tags = read_tags(y, inputs.n_rows, inputs.ids)
            return Tagging(build(inputs), tags, separator)

        return tag
    return _regression(job, options) if settings.regress else _classification(job, options)


def _classification(job: LabelJob, options: dict[str, Any]) -> Task:
    method, prior = method_name(job.method), options.pop("class_prior", None)
    learner = learner_named(method, **options)
    if "mbo" in method and not prior:
        raise ValueError(
            Message(f"{method} needs the sizes of the classes. Pass ", Argument("class_prior"), ".")
        )

    def task(inputs: Inputs, y: Any, hints: HintPair) -> Result:
        labels = read_hinted(y, inputs, None, job.data.keep_spellings, *hints)
        shares = read_prior(prior, labels.classes)
        return classify(graph_options(job).build(inputs, labels.codes), labels, learner, shares)

    return task


def _regression(job: LabelJob, options: dict[str, Any]) -> Task:
    if (method := method_name(job.method)) not in ("auto", "p-laplace"):
        either = Message(Argument("method", "auto"), " or ", Argument("method", "p-laplace"))
        laplace = Message(", where ", Argument("p", 2), " is Laplace learning.")
        raise ValueError(Message(Argument("regress"), " works with ", either, laplace))
    _refuse_others(options, () if method == "auto" else SOLVER_OPTIONS, "regress")

    def task(inputs: Inputs, y: Any, _: HintPair) -> Result:
        values = read_numbers(y, inputs.n_rows, inputs.ids)
        data = graph_options(job).build(inputs)
        if method == "auto":
            return Regression(data, values, writes_intervals=job.method.method == "auto")
        return Interpolation(data, values, **options)

    return task


def _refuse_others(options: dict[str, Any], usable: tuple[str, ...], task: str) -> None:
    for name in (name for name in options if name not in usable):
        raise no_effect(name, "on ", Argument(task))
