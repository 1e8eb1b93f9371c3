"""A session's class names and guesses, carried over to the classes that it has now."""

import numpy as np

from .._base.arguments import Integers
from ..storage.session_data import SessionHints
from ..tasks.targets.guesses import RawGuesses
from ..tasks.targets.hints import (
    Names,
    say_that_names_only_declare,
    spelt_like,
    with_guesses,
)
from ..tasks.targets.labels import Hints
from .answers import Answers, as_label


def to_store(names: Names | None, guesses: RawGuesses | None, labels: list[object]) -> SessionHints:
    """With neither names nor labels, the guesses name the classes for good."""
    given = list(dict.fromkeys(labels))
    if names and names.prototypes is None:
        say_that_names_only_declare(can_go_on=True)
    if names is None and guesses and not given:
        classes = guesses.as_classes()
        names = Names(classes, None, np.zeros(len(classes), bool))
    if names:
        spelt = [as_label(name, "a named class") for name in spelt_like(names.classes, given)]
        names = Names(
            [name for name in spelt if name is not None], names.prototypes, names.is_named
        )
    if guesses:
        guesses.warn_of_strays(guesses.places_among([*(names.classes if names else []), *given]))
    return SessionHints(names, guesses)


def current_hints(stored: SessionHints, answers: Answers, codes: Integers) -> Hints | None:
    """``codes`` gives the learner's code for each class number, and ends in BLANK."""
    is_named, prototypes = np.zeros(codes.max() + 1, bool), None
    if stored.names and stored.names.prototypes is not None:
        at_first = np.array(answers.named)[stored.names.is_named]
        numbers = answers.renamed(at_first)
        # Of classes that were merged, the one that kept its name keeps its prototype.
        order = np.argsort(numbers != at_first, kind="stable")
        named, firsts = np.unique(codes[numbers[order]], return_index=True)
        is_named[named], prototypes = True, stored.names.prototypes[order[firsts]]
    hints = Hints(prototypes, is_named, None, None, [], [])
    if stored.guesses:
        numbers = answers.renamed(stored.guesses.places_among(answers.names))
        hints = with_guesses(hints, stored.guesses, stored.guesses.coded(codes[numbers]))
    return hints if hints.say_anything and is_named.size > 1 else None
