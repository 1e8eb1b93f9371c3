"""How far a session's proof is, for the page."""

from typing import Any

from ..audit.report import claim, percent
from ..session.history import Answers
from ..session.open_session import OpenSession


def progress(session: OpenSession, answers: Answers) -> dict[str, Any] | None:
    if (record := session.proof.record(answers)) is None:
        return None
    state = record.state
    if state.proven or state.blockage:
        phase = "proven" if state.proven else "blocked"
    elif not session.proof.is_frozen(answers):
        phase = "teaching"
    else:
        phase = "drawing" if state.pending().size else "correcting"
    return {
        "phase": phase,
        "accuracy": state.accuracy,
        "bound": state.lower_bound,
        "shown": percent(state.lower_bound),
        "left": state.answers_left(),
        "message": state.blockage or claim(state),
    }
