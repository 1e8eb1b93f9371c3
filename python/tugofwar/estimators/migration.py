"""Opens estimators that earlier releases pickled.

Format 1 has no version mark, and names private classes of ``tugofwar.learners``. Each of those
unpickles as a ``Stored``, which only holds its attributes, and is then rebuilt as today's class.
What had been worked out before pickling is carried over, so labels and confidence stay the same.
"""

import sys
from dataclasses import fields
from types import ModuleType
from typing import Any

import tugofwar

from .._base.runtime import Runtime
from ..graph.build.copies import DistinctRows
from ..graph.build.domain import Domain
from ..graph.build.space import FeatureSpace
from ..graph.prepared import PreparedGraph
from ..graph.search.neighbors import Index
from ..inference.calibration import LeadCalibrator
from ..inference.selection import CANDIDATES, DEFAULT, Selection, Winner
from ..inference.validation import CrossValidation, HeldOut, Prediction
from ..methods.problem import Problem, Scores
from .labels import Labels

FORMAT = 2


class Stored:
    """Stands in for a private class of format 1."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


# The modules of format 1, and the classes that a pickle may name in each.
PUBLIC = {
    "learners.auto": ["AutoClassifier"],
    "learners.centered_kernel": ["CenteredKernelClassifier"],
    "learners.eikonal": ["EikonalClassifier"],
    "learners.laplace": ["LaplaceClassifier"],
    "learners.mbo": ["PoissonMBOClassifier", "VolumeMBOClassifier"],
    "learners.p_laplace": ["PLaplaceClassifier"],
    "learners.poisson": ["PoissonClassifier"],
    "learners.regressor": ["PLaplaceRegressor"],
    "learners.variational": ["VariationalPLaplaceClassifier"],
}
PRIVATE: dict[str, dict[str, type]] = {
    "learners.base": {"Points": Stored},
    "learners.blend": {"Blend": Stored},
    "learners.choice": {"Choice": Stored, "Trial": Stored, "Opinion": Prediction},
    "learners.confidence": {"Belief": Stored},
    "learners.problem": {"Problem": Stored, "Scores": Stored},
    "learners.targets": {"Labels": Stored},
    "learners.validation": {"CrossValidation": CrossValidation},
    "runtime": {"Runtime": Runtime},
}


def register_old_modules() -> None:
    public = {old: {name: getattr(tugofwar, name) for name in own} for old, own in PUBLIC.items()}
    for old, classes in (public | PRIVATE).items():
        module = sys.modules[f"tugofwar.{old}"] = ModuleType(f"tugofwar.{old}")
        vars(module).update(classes)
        parent, _, name = module.__name__.rpartition(".")
        setattr(sys.modules[parent], name, module)


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """An estimator's attributes in today's format."""
    state = dict(state)
    if (found := state.pop("_format", 1)) > FORMAT:
        raise ValueError(
            f"this estimator was pickled in format {found}, but this release reads up to {FORMAT}. "
            "Upgrade tugofwar."
        )
    if found == 1:
        if "_points" in state:
            points = state.pop("_points")
            state["_space"] = points and _space(points)
        if "_labels" in state:
            state["_labels"] = _rebuilt(Labels, state["_labels"])
        if "_belief" in state:
            state["_calibrator"] = _calibrator(state.pop("_belief"), state["_space"])
        if "transduction_" in state:
            state["_distinct"] = distinct = DistinctRows.identity(len(state["transduction_"]))
            if "_space" in state:
                graph = state["graph_"]
                state["_domain"] = Domain.of(graph, distinct, state.pop("_space"), graph._ids)
                state["_reachable"] = state["reachable_"]
                state["_node_values"] = state.get("label_distributions_", state["transduction_"])
    return state


def _rebuilt(kind: Any, stored: Stored, **changes: Any) -> Any:
    kept = {field.name for field in fields(kind)} & vars(stored).keys()
    return kind(**{name: getattr(stored, name) for name in kept} | changes)


def _space(points: Stored) -> FeatureSpace:
    """New rows were placed by an exact search. Its checksum is of another kind, so a warm refit
    builds the graph again."""
    index = Index(points.k, points.metric, "exact", 0)
    return FeatureSpace(points.table, index, points.kernel, points.checksum)


def _calibrator(belief: Stored, space: FeatureSpace | None) -> LeadCalibrator:
    old, choice = belief.problem, belief.choice
    graph = PreparedGraph(old.graph, old.runtime.n_jobs)
    selection = Selection(_rebuilt(Problem, old, graph=graph, space=space), choice.blend.tol)
    if hasattr(choice, "trial"):
        trial = choice.trial
        chosen = next(candidate for candidate in CANDIDATES if candidate.title == trial.method)
        selection.winner = Winner(chosen, trial.reason, HeldOut(trial.places, trial.opinion))
        if hasattr(choice, "scores"):
            logits = choice.blend.mean if chosen == DEFAULT else None
            selection.scores = _rebuilt(Scores, choice.scores, logits=logits)
    calibrator = LeadCalibrator(selection)
    for name in {"chances", "agreement", "_line"} & vars(belief).keys():
        setattr(calibrator, name, getattr(belief, name))
    return calibrator
