"""The ``tugofwar`` command. Each subcommand is imported only when it runs."""

import importlib
import sys
import warnings
from collections.abc import Sequence

from .parser import build

FAILED, INTERRUPTED = 1, 130  # argparse exits with 2 on a wrong flag


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(build().parse_args(argv))
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
        try:
            importlib.import_module(f"{__name__}.{options.pop('command')}").run(**options)
        except (ValueError, OSError, MemoryError, ModuleNotFoundError) as error:
            print(f"error: {error}", file=sys.stderr)
            return FAILED
        except KeyboardInterrupt:
            print("interrupted", file=sys.stderr)
            return INTERRUPTED
    return 0
