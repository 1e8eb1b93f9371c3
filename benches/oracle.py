"""A session from no labels, answered from the truth: its suggestions against random rows."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import tugofwar as tow

from .corpus import task
from .harness import header, row

# The labels at which it is scored, how many are asked for at a time, and the seeds.
PLANS = {"mnist-10k": ([10, 20, 30, 40, 60], 1, 3), "banking77": ([40, 80, 160, 320], 10, 2)}


def curve(name: str, seed: int, at_random: bool) -> list[tuple[float, float]]:
    """The accuracy on the unlabelled rows, and their mean confidence."""
    (X, _, truth), (marks, batch, _), found = task(name), PLANS[name], []
    others = np.random.default_rng(seed).permutation(truth.size)
    with TemporaryDirectory() as folder:
        session = tow.Session.create(Path(folder, "work.tow"), X, seed=seed)
        for count in range(batch, marks[-1] + 1, batch):
            rows = others[count - batch : count] if at_random else session.suggest(batch)
            session.label({own: truth[own] for own in rows})
            if count in marks:
                table = session.table()
                table = table[table.status != "given"]
                found.append((np.mean(table.label == truth[table.id]), table.confidence.mean()))
    return found


def run() -> None:
    header("Data", "Labels", "Suggested", "Worst seed", "Expected", "Random")
    for name, (marks, _, seeds) in PLANS.items():
        chosen, random = (
            100 * np.array([curve(name, seed, own) for seed in range(seeds)])
            for own in (False, True)
        )
        columns = chosen[..., 0].mean(0), chosen[..., 0].min(0), chosen[..., 1].mean(0)
        for mark, *figures in zip(marks, *columns, random[..., 0].mean(0), strict=True):
            row(name, mark, *(f"{x:.1f}" for x in figures))
