"""The ``tugofwar`` command. It imports only the parser at first, so that ``--help`` is quick."""

import gc
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence

from .._base.signals import interruptible
from .parser import build

# Exit codes. The last two follow the shell's rule of 128 plus the number of the signal.
FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(build().parse_args(argv))
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED
    finally:
        # The process ends now, and need not search its modules for garbage. But torch's compiler
        # would report its own objects as leaked.
        if argv is None and "torch" not in sys.modules:
            gc.freeze()


def _run(flags: Namespace) -> int:
    from . import commands
    from .settings import say

    try:
        with interruptible(), warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_: say("warning: ", message, flags)
            getattr(commands, flags.command)(flags)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except MemoryError as error:
        say("error: out of memory. ", error, flags)
        return FAILED
    except (ValueError, OSError, ModuleNotFoundError) as error:
        say("error: ", error, flags)
        return FAILED
    return 0
