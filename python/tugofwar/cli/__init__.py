"""The ``tugofwar`` command. Each subcommand is imported only when it runs."""

import gc
import importlib
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from types import ModuleType

from .._base.signals import interruptible
from .parser import build
from .spelling import say

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141  # argparse exits with 2 on a wrong flag


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(build().parse_args(argv))
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED


def _imported(command: str) -> ModuleType:
    """Imports leave no garbage, and looking for some takes a twentieth of their time."""
    gc.disable()
    try:
        return importlib.import_module(f"{__name__}.{command}")
    finally:
        gc.enable()


def _run(flags: Namespace) -> int:
    try:
        with interruptible(), warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_: say("warning: ", message, flags)
            _imported(flags.command).run(flags)
    except BrokenPipeError:  # as after `| head`. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except MemoryError as error:
        say("error: out of memory. ", error, flags)
        return FAILED
    except (ValueError, OSError, ModuleNotFoundError) as error:
        say("error: ", error, flags)
        return FAILED
    return 0
