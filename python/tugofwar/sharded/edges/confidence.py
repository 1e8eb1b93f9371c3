"""Calibrates the confidence on hidden labels. Each fold is a rough solve of the whole graph."""

import shutil
from dataclasses import replace
from functools import partial

import numpy as np

from ..._base.arguments import Flags, Floats, Integers
from ...auto.blend import LARGE_FOLDS
from ...methods.problem import by_class
from ...storage import checkpoints
from ...storage.checkpoints import Partition
from ...validation.calibration import MarginCalibrator
from ...validation.confidence import Prediction, margin_calibrator
from ...validation.folds import deal
from ..output import Folder
from ..pools import Pool
from .part import Equation, PartFiles
from .solving import solve

# A margin compares the logarithms of two scores plus 0.01, so a finer solve would hardly move it.
FOLD_TOL = 1e-3


def calibrate(
    pool: Pool,
    folder: Folder,
    parts: list[PartFiles],
    equation: Equation,
    codes: Integers,
    seed: int,
    n_jobs: int | None,
) -> tuple[MarginCalibrator, int]:
    """The calibrator for labels of the classes ``codes``, and how many of them were hidden.

    As on one machine, the only label of a class is never hidden, nor is one that no other label
    would reach.
    """
    partition, scratch, n_classes = parts[0].partition, parts[0].scratch, int(codes.max()) + 1
    predictions, hidden_codes = [], np.empty(0, np.intp)
    for number, fold in enumerate(deal(codes, LARGE_FOLDS, seed) if n_classes > 1 else []):
        rest, cells = _without(partition, fold), partition.label_cells[fold]
        if not (is_reached := rest.is_free[cells]).any():
            continue
        cells, home = cells[is_reached], scratch / f"fold-{number}"
        if not (path := scratch / f"hidden-{number}").exists():
            given, tol = np.delete(equation.given, fold, axis=0), max(equation.tol, FOLD_TOL)
            rough = replace(equation, given=given, tol=tol)
            fold_parts = [replace(part, home=home, partition=rest) for part in parts]
            solve(pool, folder, fold_parts, rough, n_jobs)
            read = partial(_scores_at, cells, rough.n_batches)
            checkpoints.save(path, sum(pool.map("Reading the hidden labels", read, fold_parts)))
        shutil.rmtree(home, ignore_errors=True)
        scores = checkpoints.load(path)
        scores = by_class(n_classes, scores, scores, scores)[0]
        allowed = allowed_classes(rest, np.delete(codes, fold), cells)
        predicted = np.where(allowed, scores, -np.inf).argmax(axis=1)
        predictions.append(Prediction.of_probabilities(predicted, scores))
        hidden_codes = np.r_[hidden_codes, codes[fold[is_reached]]]
    hidden = Prediction.concatenate(predictions, n_classes)
    return margin_calibrator(hidden, hidden_codes, codes.size), hidden_codes.size


def allowed_classes(partition: Partition, codes: Integers, cells: Integers) -> Flags:
    """A node can only get a class that has a label in its component. Component -1 has none."""
    present = np.zeros((partition.component.max() + 2, codes.max() + 1), bool)
    present[partition.component[partition.label_cells], codes] = True
    return present[partition.component[cells]]


def _without(partition: Partition, hidden: Integers) -> Partition:
    """The same parts, less the labels at these places."""
    label_cells, component = np.delete(partition.label_cells, hidden), partition.component
    component = np.where(np.isin(component, component[label_cells]), component, -1)
    is_free = component >= 0
    is_free[label_cells] = False
    return replace(partition, is_free=is_free, component=component, label_cells=label_cells)


def _scores_at(cells: Integers, n_batches: int, part: PartFiles) -> Floats:
    """The scores in these cells of one node each, with zeros for the cells of other parts."""
    starts, values = part.partition.cell_starts, part.bounds(n_batches)[1]
    is_here = (cells >= part.cells.start) & (cells < part.cells.stop)
    scores = np.zeros((cells.size, values.shape[1]))
    scores[is_here] = values[starts[cells[is_here]] - starts[part.cells.start]]
    return scores
