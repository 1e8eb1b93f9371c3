"""For how long a proof teaches the model before it freezes the labels, and with which rows.

A *lesson* is a row that is asked before the freeze. To *thaw* is to drop the frozen labels, and
teach again. ``validation/audit/plan.py`` explains the scouts.

The least sure rows are asked, since an answer there mends its row and, by the refit, others. Such
labels are harder than the other rows, so the model soon thinks itself worse than it is. Its doubts
are therefore corrected by how often its last guesses really turned out wrong.
"""

import numpy as np
from scipy.special import expit, logit

from .._base.arguments import Flags, Floats, Integers
from ..graph.build.copies import DistinctRows
from ..methods.problem import BLANK
from ..storage.audits import AuditRecord
from ..storage.proofs import Lesson, ProofNote
from ..validation.audit.plan import pays_to_mend
from ..validation.audit.state import AuditState
from ..validation.calibration import MarginCalibrator
from .answers import Answers
from .fit import LABEL_GAIN, Fit

# These were set by hand, on digits, letters, SST-2 and CLINC150.
# The usual suggestions come first: so many, and so many for each class. Until then the model may be
# sure only because it has not met some classes.
LEAST_LABELS, LEAST_A_CLASS = 20, 3
RECENT = 40  # answers, by which the model's doubts are corrected
SHIFT_SPREAD = 1.0  # of the prior on that correction, in log odds
# The share of the corrected doubts that is believed. Freezing too early costs only a scout.
BELIEVED_DOUBT = 0.65
# The labels are thawed for more teaching if a scout finds so many times the allowed errors, but
# only so often.
FAR_OFF, MAX_FREEZES = 1.3, 8


def knows_little(answers: Answers) -> bool:
    return answers.n_labels < max(LEAST_LABELS, LEAST_A_CLASS * answers.in_use.size)


def least_sure(record: AuditRecord, distinct: DistinctRows, is_shown: Flags, n: int) -> Integers:
    """A label for one copy of a row teaches the model all of them, so the others wait."""
    state = record.state
    rows = record.rows[state.is_askable & ~is_shown][::-1]
    is_first = (nodes := distinct.nodes[rows]) < 0
    is_first[np.unique(nodes, return_index=True)[1]] = True
    return np.r_[rows[is_first][:n], rows[~is_first][:n]][:n]


def lessons_for(rows: Integers, fit: Fit) -> list[Lesson]:
    guesses = fit.labels.numbers
    rows = rows[guesses[rows] != BLANK]
    return list(map(Lesson, rows.tolist(), guesses[rows].tolist(), fit.confidence[rows].tolist()))


def recent(lessons: list[Lesson], answers: Answers) -> list[Lesson]:
    """The last ones that have been answered."""
    return [lesson for lesson in lessons if answers.given[lesson.row] != BLANK][-RECENT:]


def corrected(confidence: Floats, answers: Answers, lessons: list[Lesson]) -> Floats:
    """Shifted in log odds, so that the order of the rows stays."""
    right = np.array([answers.given[lesson.row] == lesson.guess for lesson in lessons], bool)
    claimed = _log_odds(np.array([lesson.confidence for lesson in lessons]))
    prior = np.array([0.0, 1.0])
    spreads = np.array([SHIFT_SPREAD, 0.01])  # The slope stays, as all these rows were unsure.
    shift = MarginCalibrator(right, claimed, np.ones(right.size), prior, spreads).line[0]
    return np.where(confidence > 0, expit(shift + _log_odds(confidence)), confidence)


def pays(state: AuditState, answers: Answers, lessons: list[Lesson]) -> bool:
    """Whether one more lesson is expected to save more than one answer of the audit."""
    doubts = 1 - corrected(state.confidence[state.is_askable], answers, lessons)
    gain = max(doubts.max(), LABEL_GAIN * doubts.sum() / answers.n_labels)
    n_errors = BELIEVED_DOUBT * doubts.sum()
    return pays_to_mend(n_errors, gain, doubts.size, state.allowed_in_pool, state.alpha_left)


def _log_odds(confidence: Floats) -> Floats:
    return logit(np.clip(confidence, 1e-3, 1 - 1e-6))


def thaw_until(note: ProofNote, state: AuditState, answers: Answers) -> int:
    """The labels to teach if scouts show the model to be far worse than it said, or else 0."""
    is_due = state.samples and state.is_scouting and not state.pending().size
    if not is_due or note.n_freezes >= MAX_FREEZES:
        return 0
    plan = state.plan(state.is_askable)
    if plan is None or plan.fewest_errors < FAR_OFF * state.allowed_in_pool:
        return 0
    excess = plan.fewest_errors - state.allowed_in_pool
    return answers.n_labels + int(min(answers.n_labels, 2 * excess)) + 1
