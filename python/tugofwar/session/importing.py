"""Chooses which of the labels that come with more data a session takes."""

from collections.abc import Collection

import numpy as np

from .._base.messages import Argument, Message
from ..storage.sessions import Answer, Label
from .answers import Answers, as_answer, classes_in
from .open_session import OpenSession


def new_labels(
    session: OpenSession,
    labels: list[tuple[int, Answer]],
    keep_spellings: bool,
    overrule: bool,
    cleared: Collection[int] = (),
) -> list[tuple[int, Answer]]:
    """``cleared`` rows are losing their labels. A class that was renamed gets its present name.

    A label that is the last one imported for its row is passed over, as it may have been corrected
    since.
    """
    answers, cleared = session.answers(), set(cleared)
    names = _present_names(answers)

    def renamed(answer: Answer) -> Answer:
        classes = [names.get(str(name), name) for name in classes_in(answer)]
        return as_answer(classes, None, session.mark) if session.mark else classes[0]

    imports = (step for step in session.steps() if step.kind == "import")
    last = {row: label for step in imports for row, label in step.answers if label is not None}
    new = [(row, renamed(label)) for row, label in labels]
    new = [(k, one) for k, one in new if k not in last or _texts(renamed(last[k])) != _texts(one)]
    old = [(k, one) for k, one in new if k < session.ids.size and k not in cleared]
    given = answers.checked.labels.named(np.array([k for k, _ in old], np.intp), answers.names)
    for (row, label), own in zip(old, given, strict=True):
        if own is not None and _texts(own) != _texts(label) and not overrule:
            both = f"{own!r} in {session.file.name}, and {label!r} in the data"
            cure = Message("Keep one, or pass ", Argument("overrule", True), " to take the data's.")
            raise ValueError(
                Message(f"the id {session.ids.item(row)!r} has the label {both}. ", cure)
            )
    if not keep_spellings:
        session.refuse_respellings(new)
    return new


def _present_names(answers: Answers) -> dict[str, Label]:
    """What each class that is no longer in use has become."""
    gone = np.setdiff1d(np.arange(len(answers.names)), answers.in_use)
    pairs = zip(gone, answers.renamed(gone), strict=True)
    return {str(answers.names[old]): answers.names[new] for old, new in pairs if old != new}


def _texts(answer: Answer) -> set[str]:
    return set(map(str, classes_in(answer)))
