"""Translates flags into the settings of a job, and the arguments in a message back into flags."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from .._base.messages import Argument, Message, spell
from ..io.options import Format
from ..jobs import settings
from .parser import METHODS

# The flags whose names differ from those of their arguments in Python.
FLAG_NAMES = {
    "k": "neighbors",
    "kinds": "kind",
    "n_neighbors": "neighbors",
    "n_clusters": "clusters",
    "n_jobs": "jobs",
    "random_state": "seed",
    "unlabeled": "blank",
    "y": "label_column",
}


def _from_flags(kind: Any, flags: Namespace, prefix: str = "", **values: Any) -> Any:
    """Builds a dataclass of settings, and those within it, from the flags named like its fields.

    ``values`` overrides the flags. A field for which this command has no flag keeps its default.
    """
    for field in (field for field in fields(kind) if field.name not in values):
        name = prefix + FLAG_NAMES.get(field.name, field.name)
        if field.type is Format:  # The flags of nodes_format are --nodes-header and so on.
            values[field.name] = _from_flags(Format, flags, name.removesuffix("format"))
        elif is_dataclass(field.type):
            values[field.name] = _from_flags(field.type, flags)
        elif name in flags:
            value = getattr(flags, name)
            values[field.name] = tuple(value) if isinstance(value, list) else value
    return kind(**values)


def label_job(flags: Namespace) -> settings.LabelJob:
    prior = _class_prior(getattr(flags, "class_prior", None))
    method = _from_flags(settings.MethodSettings, flags, class_prior=prior)
    labels = _from_flags(
        settings.LabelSettings, flags, format=_from_flags(Format, flags, "labels_")
    )
    return _from_flags(settings.LabelJob, flags, labels=labels, method=method, run=_run(flags))


def predict_job(flags: Namespace) -> settings.PredictJob:
    return _from_flags(settings.PredictJob, flags, run=_run(flags))


def audit_job(flags: Namespace) -> settings.AuditJob:
    return _from_flags(settings.AuditJob, flags)


def _run(flags: Namespace) -> settings.RunSettings:
    return _from_flags(settings.RunSettings, flags, progress=sys.stderr.isatty())


def _class_prior(text: str | None) -> str | dict[str, float] | None:
    if text is None or text == "uniform":
        return text
    try:
        pairs = [part.rsplit("=", 1) for part in text.split(",")]
        return {name.strip(): float(size) for name, size in pairs}
    except ValueError:
        raise ValueError(
            f"--class-prior is {text!r}, but must be uniform, or like cat=30,dog=70."
        ) from None


def _as_flag(argument: Argument, available: Collection[str]) -> str | None:
    """The argument as it is typed, or None if the command has no such flag or value."""
    name, value = FLAG_NAMES.get(argument.name, argument.name), argument.value
    # The neighbour search has an argument called method too, whose values --method does not take.
    is_other_method = name == "method" and value not in (..., *METHODS)
    if name not in available or value is None or is_other_method:
        return None
    words = name.replace("_", "-")
    if isinstance(value, Mapping):
        pairs = (shlex.quote(f"{key}={entry}") for key, entry in value.items())
        return " ".join(f"--{words} {pair}" for pair in pairs)
    if value is False:
        return f"--no-{words}"
    flag = f"-{words}" if len(words) == 1 else f"--{words}"
    return flag if value is ... or value is True else f"{flag} {shlex.quote(str(value))}"


def say(title: str, message: object, flags: Namespace) -> None:
    """Prints text, an error or a warning on standard error, with flags in place of arguments."""
    if isinstance(message, Exception) and message.args and isinstance(message.args[0], Message):
        message = message.args[0]
    print(title + spell(message, lambda argument: _as_flag(argument, vars(flags))), file=sys.stderr)
