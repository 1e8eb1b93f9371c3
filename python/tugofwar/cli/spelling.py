"""Messages as the command line shows them, with flags in place of arguments."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Collection, Mapping

from .._base.messages import Argument, Message, spell
from ..methods.registry import AUTOMATIC, METHODS

# Any other argument has the name of its flag.
RENAMED = {
    "k": "neighbors",
    "kinds": "kind",
    "n_neighbors": "neighbors",
    "n_clusters": "clusters",
    "n_jobs": "jobs",
    "random_state": "seed",
    "unlabeled": "blank",
    "y": "label_column",
}


def flag(argument: Argument, available: Collection[str]) -> str | None:
    """The argument as it is typed, or None if the command has no such flag or value."""
    name, value = RENAMED.get(argument.name, argument.name), argument.value
    # The neighbour search has an argument called method too.
    if (
        name not in available
        or value is None
        or (name == "method" and value not in (..., *AUTOMATIC, *METHODS))
    ):
        return None
    words = name.replace("_", "-")
    if isinstance(value, Mapping):
        pairs = (shlex.quote(f"{key}={entry}") for key, entry in value.items())
        return " ".join(f"--{words} {pair}" for pair in pairs)
    if value is False:
        return f"--no-{words}"
    typed = f"-{words}" if len(words) == 1 else f"--{words}"
    return typed if value is ... or value is True else f"{typed} {shlex.quote(str(value))}"


def say(title: str, message: object, flags: Namespace) -> None:
    """Prints text, an error or a warning on standard error."""
    if isinstance(message, Exception) and message.args and isinstance(message.args[0], Message):
        message = message.args[0]
    print(title + spell(message, lambda argument: flag(argument, vars(flags))), file=sys.stderr)
