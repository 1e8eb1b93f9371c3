"""The ``tugofwar`` command. Each subcommand is imported only when it runs."""

import importlib
import os
import sys
import warnings
from collections.abc import Sequence

from .parser import build

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141  # argparse exits with 2 on a wrong flag
# The library's messages name its arguments, and here they are flags.
WORDING = {
    "; if -1 is a class, pass unlabeled=None": "",
    "Label a row in each part.": "Label a row in each part, or for points raise --neighbors.",
    "or build the graph with method='exact'": "or build the graph in Python",
    "y has only one class": "there is only one class",
    "but y has labels": "but there are labels",
    "class_prior ": "--class-prior ",
    "n_neighbors": "--neighbors",
    "n_jobs": "--jobs",
    "max_iter": "--max-iter",
    'metric="cosine"': "--metric cosine",
    'metric="euclidean"': "--metric euclidean",
    "reweighting='properly'": "--method properly",
    "reweighting='poisson'": "--method pwll",
}


def _say(kind: str, message: object) -> None:
    text = str(message)
    for argument, flag in WORDING.items():
        text = text.replace(argument, flag)
    print(f"{kind}: {text}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    flags = build().parse_args(argv)
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_: _say("warning", message)
        try:
            importlib.import_module(f"{__name__}.{flags.command}").run(flags)
        except BrokenPipeError:  # as after `| head`. Python would complain again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        except MemoryError as error:
            _say("error", f"out of memory. {error}")
            return FAILED
        except (ValueError, OSError, ModuleNotFoundError) as error:
            _say("error", error)
            return FAILED
        except KeyboardInterrupt:
            print("interrupted", file=sys.stderr)
            return INTERRUPTED
    return 0
