"""Optional dependencies: importing them, and knowing their objects without importing them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .messages import Message


@contextmanager
def requires_extra(extra: str, otherwise: str = "") -> Iterator[None]:
    """Turns a missing module into a message that says what to install, or what else to do."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            Message(
                f"this needs {error.name}, which comes with the extra '{extra}'. In a clone of "
                f'tugofwar run: pip install ".[{extra}]"',
                otherwise,
            ),
            name=error.name,
        ) from error


def is_instance(value: object, module: str, *classes: str) -> bool:
    """``isinstance`` without an import: if ``value`` is of that library, it is loaded already."""
    kinds = (getattr(sys.modules.get(module), name, None) for name in classes)
    return any(isinstance(kind, type) and isinstance(value, kind) for kind in kinds)
