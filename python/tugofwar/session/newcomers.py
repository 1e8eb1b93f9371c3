"""Which rows of the last add look like a class that the session does not have.

A new row of a known kind has old and new neighbours in the proportion in which the session has
them. Rows of a new kind have mostly one another. That needs no labels, and so also works where the
classes overlap too much for the model's own novelty.
"""

import numpy as np

from .._base.arguments import Floats, Integers
from ..features.tables.dates import Dates
from ..graph.convert.matrices import normalize
from ..methods.problem import BLANK
from ..storage.session_data import SessionData
from ..tasks.new_rows.novelty import NOVEL
from .answers import Answers
from .fit import Fit

# A judgement. A row stands out if the share of new rows around it has gone this much of the way
# from their usual share to all.
CROWDED = 0.5


def crowding(data: SessionData, added: Integers) -> Floats:
    """For each added row: 0 if its surroundings are new as often as by chance, and 1 if always."""
    is_new = (data.distinct.firsts >= added.min()) * 1.0
    walk, usual = normalize(data.weights, "l1"), is_new.mean()
    around = (walk @ is_new + walk @ (walk @ is_new)) / 2
    by_node = is_new * (around - usual) / max(1 - usual, 1e-9)
    return data.distinct.expand(by_node, 1.0)[added]  # An empty row is like no other.


def unfamiliar(data: SessionData, answers: Answers, fit: Fit | None) -> Integers:
    """The unlabelled ones among the added rows that look like a new class, the most so first."""
    if not (added := answers.added).size:
        return added
    # Later dates bring all new rows together, so with dates crowding is no sign of a new class.
    scores = crowding(data, added) / CROWDED * (not data.intake.recipe.columns_of(Dates))
    if fit is not None:
        # Once one of them has a label, the others that follow it are explained.
        explained = answers.given[added[scores > 1]]
        scores[np.isin(fit.labels.numbers[added], explained[explained != BLANK])] = 0.0
        scores = np.maximum(scores, fit.result.novelty[added] / NOVEL)
    order = np.argsort(-scores, kind="stable")
    return added[order[(scores[order] > 1) & (answers.given[added[order]] == BLANK)]]
