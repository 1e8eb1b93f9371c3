"""Turns the state of an estimator that an earlier release pickled into today's.

Formats 1 and 2 held the private objects of a fit, which ``old_modules`` loads as stand-ins. What
the fit was given is read from those, and so is what ``predict`` needs. Format 1 has no number.
"""

from dataclasses import fields, replace
from typing import Any

import numpy as np

import tugofwar

from .._base.runtime import Runtime
from ..auto.scores import AllClasses, CombinedScores, Shortlists
from ..auto.views import Views
from ..features.part import Resources
from ..features.recipe import Recipe
from ..features.tables.vectors import Vectors
from ..graph.build.copies import DistinctRows
from ..graph.build.domain import Domain
from ..graph.build.space import FeatureSpace
from ..graph.search.neighbors import Index
from ..methods.problem import BLANK
from ..tasks.data import GraphData
from ..tasks.new_rows.induction import Extension, Induction, LogChanceModel
from ..tasks.new_rows.outputs import Classes, Quantities
from ..validation.calibration import TagCalibrator
from .models import MODEL
from .old_modules import StandIn
from .pickles import RECORDS, ProjectedFeatures, StoredFit
from .recipes import node_attributes_1

# The records that had the same name and fields then, and those that have been renamed.
CLASSES = {kind.__name__: kind for kind in RECORDS.values()}
CLASSES |= {"Chances": TagCalibrator, "Continuation": RECORDS["continuation"]}
NETWORK_STATE = ("_network", "_center", "_gain", "_as_shares")  # of the classifiers in igt


def saved_model_2(data: bytes, resources: Any) -> Any:
    return tugofwar.SavedModel(
        MODEL.loads(data), Resources(_rebuilt(resources.runtime), resources.device, resources.cache)
    )


def upgraded(state: dict[str, Any], version: int, class_name: str) -> dict[str, Any]:
    kept = {name: value for name, value in state.items() if name[0] != "_" or name in NETWORK_STATE}
    if "transduction_" not in state:
        return kept
    if version == 1 and class_name == "AutoClassifier":
        kept["method"] = "blend"  # which was all that it could do
    data = _data(state, version)
    if "_labels" not in state:
        values = (
            _rebuilt(state["_carried"])
            if "_carried" in state
            else _means(data, state, state.get("_node_values", state["transduction_"]))
        )
        output = _rebuilt(state["_reading"]) if "_reading" in state else Quantities()
        return kept | {"_fit": StoredFit(data, state.get("_values"), None, values, output)}
    labels = _rebuilt(state["_labels"])
    places = {name: code for code, name in enumerate(labels.classes.tolist())}
    codes = np.array([places.get(name, BLANK) for name in state["transduction_"].tolist()])
    codes[state["status_"] == "unreachable"] = BLANK
    targets, output = labels, Classes(replace(labels, codes=codes[:0]))
    if "_network" in state:
        trainer = vars(state["_trainer"]) if "_trainer" in state else {}
        targets = (
            labels,
            state["label_distributions_"],
            trainer.get("table"),
            trainer.get("held_out"),
        )
    return kept | {"_fit": StoredFit(data, targets, codes, _class_induction(data, state), output)}


def _rebuilt(value: Any) -> Any:
    """Today's record for a stand-in, with all the stand-ins in it rebuilt too."""
    if isinstance(value, list):
        return [_rebuilt(entry) for entry in value]
    if not isinstance(value, StandIn):
        return value
    kind = CLASSES[type(value).__name__]
    names = {field.name for field in fields(kind) if field.init} & vars(value).keys()
    return kind(*value.args, **{name: _rebuilt(getattr(value, name)) for name in names})


def _data(state: dict[str, Any], version: int) -> GraphData:
    if "_domain" in state:
        domain = _rebuilt(state["_domain"])
    else:
        graph, points = state["graph_"], state.get("_points")
        # Format 1 placed new rows by an exact search.
        space = points and FeatureSpace(
            points.table, Index(points.k, points.metric, "exact", 0), points.kernel, points.checksum
        )
        domain = Domain.of(graph, DistinctRows.identity(graph.n_nodes), space, graph._ids)
    recipe = features = None
    if domain.space is not None or state.get("_node_features"):
        names = list(state.get("feature_names_in_", []))
        recipe = Recipe([Vectors(names, state["n_features_in_"])], [1.0], {}, names)
    if node_features := state.get("_node_features"):
        if node_features.attributes is not None:
            recipe = node_attributes_1(**vars(node_features.attributes))
        views = state["_setting"].args[0] if "_setting" in state else state["_learner"].views
        features = ProjectedFeatures(views.points, views.known, views.axes, views.words)
    judge = state.get("_calibrator") or state.get("_belief")
    return GraphData(
        domain, features, recipe, judge.problem.seed if judge else state.get("_seed", 0), Runtime()
    )


def _means(data: GraphData, state: dict[str, Any], values: Any) -> Induction:
    usable = state.get("_reachable", state["status_"] != "unreachable")
    return Induction(
        data.domain.space,
        usable,
        np.nan_to_num(values) if isinstance(values, np.ndarray) else values,
    )


def _class_induction(data: GraphData, state: dict[str, Any]) -> Induction:
    if "_outcome" not in state:
        return _means(data, state, state.get("_node_values", state["label_distributions_"]))
    outcome, learner = vars(state["_outcome"]), state["_learner"]
    if not hasattr(learner, "ensemble"):
        return _means(data, state, outcome["distributions"])
    # The default worked these out on first use, from its logits.
    ensemble, views = learner.ensemble, learner.views
    problem, verdict = ensemble.problem, ensemble.verdict
    if (values := outcome.get("distributions")) is None:
        n = problem.n_classes
        columns = AllClasses(n) if verdict.classes is None else Shortlists(n, verdict.classes)
        parts = verdict.nodes, verdict.logits, columns, verdict.codes, verdict.tied
        values = CombinedScores(problem, *parts, *verdict.clues.T).distributions()
    views, split = Views(views.kind, views.graph, None, views.axes, views.points, views.words), None
    if views.points is not None and verdict.classes is None:
        split = LogChanceModel.fit(views, problem, float(ensemble.ridge_weight), values)
    return replace(_means(data, state, values), extension=Extension.of(views, split))
