"""A classifier for any method of the registry, for the front ends."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from .._base import arguments
from .._base.messages import Argument, Message
from ..methods import registry
from ..methods.linear import MAX_STEPS
from ..methods.problem import Problem, Scores
from ..methods.registry import AUTOMATIC
from .auto import AutoClassifier
from .method_classifier import MethodClassifier


@dataclass(kw_only=True, eq=False, repr=False)
class RegistryClassifier(MethodClassifier):
    method: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def _scores(self, problem: Problem) -> Scores:
        return registry.find(self.method)(problem, **self.options)

    @property
    def _iteration_limit(self) -> int:
        return {**registry.defaults(self.method), **self.options}.get("max_iter", MAX_STEPS)


def classifier(name: str, **options: Any) -> MethodClassifier:
    """``options`` are those of all graph classifiers, and the method's own."""
    arguments.choice("method", name, [*AUTOMATIC, *registry.METHODS])
    shared = {f.name: options.pop(f.name) for f in fields(MethodClassifier) if f.name in options}
    own = {} if name in AUTOMATIC else registry.defaults(name)
    if unused := [option for option in options if option not in own]:
        raise ValueError(Message(Argument(unused[0]), f" has no effect on {name}. Leave it out."))
    if name in AUTOMATIC:
        return AutoClassifier(method=AUTOMATIC[name], **shared)
    return RegistryClassifier(method=name, options=options, **shared)
