"""The commands and their flags. Nothing heavy is imported here, to keep --help quick."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any

from ..experiments import CATALOG


def build() -> ArgumentParser:
    parser = ArgumentParser(
        prog="tugofwar", description="Label a whole data set from a handful of labels."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    _command(commands, "demo", "label scikit-learn's digits from three labels a class", "")
    _experiment(commands)
    return parser


def _command(commands: Any, name: str, summary: str, epilog: str) -> ArgumentParser:
    return commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=epilog,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def _experiment(commands: Any) -> None:
    listing = "".join(f"  {name:19}{about}\n" for name, (_, about) in CATALOG.items())
    epilog = f"""experiments:
{listing}
examples:
  tugofwar experiment figure4 --trials 10
  tugofwar experiment figure6 --scheduler tcp://127.0.0.1:8786

After an interruption, the same command goes on where it stopped."""
    add = _command(
        commands, "experiment", "run one of the papers' experiments", epilog
    ).add_argument
    add("name", choices=CATALOG, metavar="NAME")
    add("--trials", type=int, metavar="N", help="trials of each case (default: the experiment's)")
    add("--out", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    add("--scheduler", metavar="ADDRESS", help="run the trials on this Dask cluster")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--jobs", type=int, dest="n_jobs", metavar="N", help="local threads (default: all cores)")
    add("--tiny", action="store_true", help="shrink everything, to check the set-up")
    add(
        "--embedding", choices=["dinov2", "simclr", "pixels"], help="for CIFAR-10 (default: dinov2)"
    )
    add("--device", help="for torch, such as cpu or cuda (default: a GPU if there is one)")
    add("--root", type=Path, metavar="DIR", help="read the data sets from here")
    add(
        "--reference", type=Path, metavar="DIR", help="draw the published curves in this folder too"
    )
