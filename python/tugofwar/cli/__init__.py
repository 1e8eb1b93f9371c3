"""The ``tugofwar`` command. Each subcommand is imported only when it runs, to keep --help quick."""

import argparse
import importlib
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tugofwar", description="Label a whole data set from a handful of labels."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="label scikit-learn's digits from three labels a class")
    options = vars(parser.parse_args(argv))
    importlib.import_module(f"{__name__}.{options.pop('command')}").run(**options)
    return 0
