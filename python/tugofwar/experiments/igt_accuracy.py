"""The accuracy table. "Tuned" is the variant that is best on its trial's validation rows."""

from typing import Any

import numpy as np
import pandas as pd

from ..igt import GCNClassifier, IGTClassifier
from .citations import OPTIONS, Bench, bench, compare, evaluate, names
from .experiment import Experiment, Figure, Row, Settings, grid

TRANSFORMS: dict[str, Row] = {
    "defaults": {},
    "scale 2": {"scale": 2},
    "PageRank at order 0": {"operator": "pagerank", "order": 0},
}


def _trial(bench: Bench, case: Row, random: np.random.Generator) -> list[Row]:
    data = bench.data[case["data"]]
    split = data.split(case["split"], seed=random)
    variants: dict[str, Any] = {
        f"{head}, {name}": IGTClassifier(head=head, **options)
        for head in ("linear", "mlp")
        for name, options in TRANSFORMS.items()
    }
    variants |= {
        "GCN, defaults": GCNClassifier(),
        "GCN, decay 5e-5": GCNClassifier(weight_decay=5e-5),
    }
    rows = [
        {"variant": name, **evaluate(bench.set_up(model, random), data, split)}
        for name, model in variants.items()
    ]
    contests = {
        "IGT, linear": rows[0:1],
        "IGT, MLP": rows[3:4],
        "IGT, tuned": rows[:6],
        "GCN, tuned": rows[6:],
    }
    return [
        {"method": method, **max(entries, key=lambda row: row["validation"])}
        for method, entries in contests.items()
    ]


def _draw(table: pd.DataFrame, figure: Figure, settings: Settings) -> None:
    figure.set_size_inches(10, 2.2 * table.data.nunique())
    axes = figure.subplots(table.data.nunique(), 3, sharey=True, squeeze=False).flat
    for ax, (key, trials) in zip(axes, table.groupby(["data", "split"], sort=False), strict=True):
        compare(ax, trials, "method", "test")
        ax.set_title("{}, {} split: test accuracy (%)".format(*key), fontsize=9)


ACCURACY = Experiment(
    lambda settings: grid(data=names(settings), split=["predefined", "random", "full"]),
    _trial,
    _draw,
    trials=5,
    prepare=bench,
    options=OPTIONS,
)
