"""The labels that the page last showed, which a reopened session shows before it has a fit."""

import numpy as np

from ..session.answers import Answers, RowLabels
from ..session.open_session import Guesses, OpenSession
from ..storage.session_data import SESSION

PART = "last guesses"


def store(session: OpenSession, answers: Answers, guesses: Guesses) -> None:
    """It stores the arrays of ``RowLabels``, with the state of the session that they are for."""
    if session.proof.note() is None and not guesses.is_drawn.any():
        (numbers, tags), key = guesses.labels, [session.revision, answers.n_steps]
        arrays = [key, numbers.astype(np.int32), tags, guesses.confidence]
        session.file.cache_part(PART, SESSION.dumps(arrays), session.revision)


def recall(session: OpenSession, answers: Answers) -> Guesses | None:
    """None if the session has changed since. A proof's labels are never taken from here."""
    if not session.file.has_part(PART) or session.proof.note() is not None:
        return None
    key, numbers, tags, confidence = session.file.read_part(PART, SESSION.read)
    if key != [session.revision, answers.n_steps]:
        return None
    return Guesses(
        RowLabels(numbers.astype(np.intp), tags), confidence, session.proof.drawn_rows(answers)
    )
