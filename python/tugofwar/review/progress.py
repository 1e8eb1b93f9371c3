"""How far a session's proof is, for the page."""

from typing import Any

from ..audit.report import claim, percent
from ..session.answers import Answers
from ..session.open_session import OpenSession


def progress(session: OpenSession, answers: Answers) -> dict[str, Any] | None:
    if (record := session.proof.record(answers)) is None:
        return None
    state, n_frozen = record.state, session.proof.n_frozen(answers)
    if state.proven or state.blockage:
        phase = "proven" if state.proven else "blocked"
    elif not n_frozen:
        phase = "teaching"
    else:
        phase = "drawing" if state.pending().size else "correcting"
    return {
        "phase": phase,
        "uncovered": n_frozen and session.ids.size - n_frozen,  # rows that were added since
        "accuracy": state.accuracy,
        "bound": state.lower_bound,
        "shown": percent(state.lower_bound),
        "left": state.answers_left(),
        "message": state.blockage or claim(state),
    }
