"""The file of a saved model. The fields of the records that it lists are part of the format."""

import os
from collections.abc import Hashable
from typing import Any

from .._base.atomic import ANYONE, SQLITE_HEADER, replacing
from .._base.runtime import Runtime
from ..auto.columns import Scaler
from ..auto.hints.guesses import GuessTables
from ..auto.sources.kernel_ridge import KernelRidge
from ..auto.sources.trees import TreeScores
from ..features.recipe import Recipe
from ..features.tables.vectors import Vectors
from ..graph.build.copies import DistinctRows
from ..graph.build.precomputed import Distances, Similarities
from ..graph.build.space import FeatureSpace
from ..graph.principal import DenseAxes, WordAxes
from ..graph.search.neighbors import Index
from ..methods.forest import Forest
from ..tasks.gaussian_process.kernels import Kernel, Term
from ..tasks.new_rows import outputs
from ..tasks.new_rows.guesses import NewRowGuesses
from ..tasks.new_rows.induction import (
    Extension,
    Induction,
    LogChanceModel,
    QuantityExtension,
    WeightedTrees,
)
from ..tasks.new_rows.novelty import Angles, Isolation, NewRowNovelty
from ..tasks.new_rows.predictor import Intake, Predictor
from ..tasks.new_rows.released_novelty import Nearness, ReleasedNovelty
from ..tasks.new_rows.trees import TreeInduction, Trees
from ..tasks.targets.labels import Hints, Labels
from ..validation.calibration import NewRowCalibrator, TagCalibrator
from .archive import ArchiveFormat
from .errors import reading
from .recipes import RECIPE, node_attributes_1


def _model_from_format_1(
    intake: Intake, induction: Induction, classes: Any, reading: Any = None
) -> Predictor:
    return Predictor(intake, induction, classes or reading or outputs.Quantities())


def _classes_from_format_1(
    labels: Labels, sureness: NewRowCalibrator, strangeness: Any
) -> outputs.Classes:
    return outputs.Classes(labels, sureness, strangeness)


def _intake_from_format_1(
    width: int,
    columns: list[Hashable] | None,
    recipe: Recipe | None,
    attributes: Recipe | None,
    scaling: dict[str, Any] | None,
    fitted_ids: Any,
    id_column: str | None,
) -> Intake:
    """In format 1, plain numbers had no recipe."""
    numbers = Vectors(columns or [], width, **(scaling or {}))
    plain = Recipe([numbers], [1.0], {}, columns or [])
    return Intake(recipe or attributes or plain, fitted_ids, id_column)


MODEL = ArchiveFormat(
    "tugofwar model",
    2,
    {
        **RECIPE.records,
        "model": Predictor,
        "intake": Intake,
        "induction": Induction,
        "feature space": FeatureSpace,
        "index": Index,
        "similarities": Similarities,
        "distances": Distances,
        "distinct rows": DistinctRows,
        "extension": Extension,
        "split": LogChanceModel,
        "weighted trees": WeightedTrees,
        "tree scores": TreeScores,
        "scaler": Scaler,
        "kernel ridge": KernelRidge,
        "dense axes": DenseAxes,
        "word axes": WordAxes,
        "classes": outputs.Classes,
        "labels": Labels,
        "hints": Hints,
        "new row guesses": NewRowGuesses,
        "guess tables": GuessTables,
        "new row calibrator": NewRowCalibrator,
        "new row novelty": NewRowNovelty,
        "isolation": Isolation,
        "angles": Angles,
        "released novelty": ReleasedNovelty,
        "nearness": Nearness,
        "continuation": QuantityExtension,
        "tree induction": TreeInduction,
        "trees": Trees,
        "forest": Forest,
        "term": Term,
        "kernel": Kernel,
        "chances": TagCalibrator,
        "quantities": outputs.Quantities,
        "intervals": outputs.Intervals,
        "tags": outputs.Tags,
        "clusters": outputs.Clusters,
        "ranks": outputs.Ranks,
    },
    upgrades={
        1: {
            **RECIPE.upgrades[1],
            "model": _model_from_format_1,
            "classes": _classes_from_format_1,
            "sureness": NewRowCalibrator,
            "strangeness": ReleasedNovelty,
            "intake": _intake_from_format_1,
            "attributes": node_attributes_1,
            "scaling": dict,
        }
    },
)


def save(predictor: Predictor, path: str | os.PathLike[str], permissions: int = ANYONE) -> None:
    with replacing(path, permissions, is_table=False) as file:
        MODEL.write(predictor, file)


def load(path: str | os.PathLike[str], runtime: Runtime) -> Predictor:
    with open(path, "rb") as file:
        if file.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
            raise ValueError(
                f"{path} is a session, and no saved model. Export its model from the review page, "
                "or with Session.save_model."
            )
        with reading(
            path, "a model's save", "Check that this is the model's file, or save it again."
        ):
            predictor: Predictor = MODEL.read(file)
            predictor.check(runtime)
    return predictor
