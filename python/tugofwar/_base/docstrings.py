"""Decorators for public names. Shared text of docstrings, and defaults, are each written once."""

import inspect
import re
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

Documented = TypeVar("Documented", bound=Callable[..., Any])

COMMON = """
n_jobs : int or None
    The number of threads. None or -1 takes all cores. Results do not depend on it.
progress : bool
    Whether to show progress bars.
seed : int, numpy.random.Generator or None
    Fixes the random draws. None takes fresh ones.
"""
# A docstring cites one of these as ``[key]``.
PAPERS = {
    "Calder and Drenska": "Consistency of semi-supervised learning, stochastic tug-of-war games, "
    "and the p-Laplacian",
    "Grinsztajn et al.": "Interferometric Graph Transform for Community Labeling",
}
PUBLIC_PACKAGES = ("tugofwar.igt", "tugofwar.theory", "tugofwar.datasets")
ORDER = ("Parameters", "Returns", "Attributes", "Raises", "See Also", "Notes", "References")


def public(target: Documented) -> Documented:
    """Makes a class known by the module that exports it, so that pickles name no private one."""
    package = ".".join(target.__module__.split(".")[:2])
    target.__module__ = package if package in PUBLIC_PACKAGES else "tugofwar"
    return target


def documented(target: Documented) -> Documented:
    """Fills in the Parameters, Attributes and References of a function or class.

    A parameter that the docstring leaves out takes its entry from a base class, or from
    ``COMMON``. Defaults come from the signature. A class also lists the attributes of its bases.
    """
    return _completed(target, COMMON)


def documented_like(other: object) -> Callable[[Documented], Documented]:
    """As ``documented``, and ``other`` supplies the parameters and returns that are left out."""
    shared = sections(other.__doc__ or "")[1]
    return lambda target: _completed(
        target, COMMON + shared.get("Parameters", ""), shared.get("Returns", "")
    )


def _completed(target: Documented, shared: str, returns: str = "") -> Documented:
    if target.__doc__ is None:  # python -OO
        return target
    summary, parts = sections(target.__doc__)
    parts.setdefault("Returns", returns)
    bases = target.__mro__[:0:-1] if isinstance(target, type) else ()
    parameters = entries(shared)
    attributes: dict[str, str] = {}
    for base in bases:
        if base.__module__.startswith("tugofwar."):
            inherited = sections(base.__doc__ or "")[1]
            parameters |= entries(inherited.get("Parameters", ""))
            attributes |= entries(inherited.get("Attributes", ""))
    parameters |= entries(parts.get("Parameters", ""))
    parts["Parameters"] = "\n".join(
        _with_default(parameters[name], parameter.default)
        for name, parameter in inspect.signature(target).parameters.items()
        if name in parameters
    )
    parts["Attributes"] = "\n".join((attributes | entries(parts.get("Attributes", ""))).values())
    parts["References"] = "\n\n".join(map(_cited, parts.get("References", "").split("\n\n")))
    titles = sorted(parts, key=lambda title: ORDER.index(title) if title in ORDER else len(ORDER))
    texts = (f"{title}\n{'-' * len(title)}\n{parts[title]}" for title in titles if parts[title])
    target.__doc__ = "\n\n".join([summary, *texts])
    return target


def sections(docstring: str) -> tuple[str, dict[str, str]]:
    """The text before the first heading, and the text under each."""
    summary, *rest = re.split(r"\n+^(\w[\w ]*)\n-{3,}\n", inspect.cleandoc(docstring), flags=re.M)
    return summary, dict(zip(rest[::2], rest[1::2], strict=True))


def entries(section: str) -> dict[str, str]:
    """Each ``name : type`` line with its indented description, by name."""
    matches = re.finditer(r"^\**(\w+) : .*(?:\n+ .*)*", textwrap.dedent(section), flags=re.M)
    return {entry[1]: entry[0] for entry in matches}


def _with_default(entry: str, default: object) -> str:
    head, _, description = entry.partition("\n")
    head = head.partition(", default=")[0]
    if default is not inspect.Parameter.empty:
        head += f", default={default!r}"
    return f"{head}\n{description}"


def _cited(reference: str) -> str:
    return textwrap.fill(
        re.sub(r"\[(.*?)]", lambda key: f'{key[1]}, "{PAPERS[key[1]]}"', reference), 88
    )
