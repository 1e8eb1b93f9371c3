"""Describes the public names, their arguments, and the commands' flags."""

import argparse
import dataclasses
import importlib
import inspect
from functools import cached_property

from tugofwar.cli.parser import build

MODULES = ["tugofwar", "tugofwar.datasets", "tugofwar.embeddings", "tugofwar.igt"]
MODULES += ["tugofwar.plots", "tugofwar.theory"]


def public():
    """Every public function, class, and member of a class, by its full name."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            if inspect.ismodule(value := getattr(module, name)):
                continue
            yield f"{module.__name__}.{name}", value
            for member, found in inspect.getmembers(value) if inspect.isclass(value) else []:
                code = getattr(found, "fget", getattr(found, "func", found))
                ours = str(getattr(code, "__module__", "")).startswith("tugofwar")
                if inspect.isroutine(code) and ours and not member.startswith("_"):
                    yield f"{module.__name__}.{name}.{member}", found


def parameters(value):
    """The name, kind and default of each."""
    if isinstance(value, property | cached_property):
        return []
    return [
        [own.name, own.kind.name, None if own.default is own.empty else repr(own.default)]
        for own in inspect.signature(value).parameters.values()
    ]


def flags():
    (commands,) = (a for a in build()._actions if isinstance(a, argparse._SubParsersAction))
    return {
        f"{command} {flag}": {
            "values": action.nargs,
            "default": str(action.default),
            "choices": sorted(action.choices or []),
        }
        for command, parser in commands.choices.items()
        for action in parser._actions
        for flag in action.option_strings or [action.dest]
    }


def describe():
    found = dict(public())
    return {
        "parameters": {name: parameters(value) for name, value in found.items()},
        "defined_in": {
            name: value.__module__
            for name, value in found.items()
            if name.rsplit(".")[-2].islower()
        },
        "fields": {
            name: [field.name for field in dataclasses.fields(value)]
            for name, value in found.items()
            if dataclasses.is_dataclass(value)
        },
        "flags": flags(),
    }
