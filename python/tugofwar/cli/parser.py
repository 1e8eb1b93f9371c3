"""The commands and their flags. Nothing heavy is imported here, to keep --help quick.

Throughout, ``add`` is the ``add_argument`` of the group under which the help lists a flag.
"""

import argparse
import codecs
import os
import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..experiments import CATALOG
from ..io.options import REPEATS
from ..methods import registry

ROW_FORMATS = "CSV, TSV, .xlsx, .parquet, .jsonl, .json, .npy, .npz, .h5ad, or a folder of images"
DATA_USAGE = "%(prog)s [points | --edges FILE]"
METHODS = (*registry.AUTOMATIC, *registry.METHODS)
MAX_COUNT = 2**62  # Larger numbers are cut to this, so that they fit the core's 64-bit integers.

EXAMPLES = """examples:
  tugofwar label tickets.csv --text-column body --classes billing,delivery,login -o out.csv
  tugofwar label tickets.csv --text-column body --guess-column llm --label-column y -o out.csv
  tugofwar label tickets.csv --text-column body --label-column y -o out.csv --save-model m.tow
  tugofwar label people.csv --label-column y -o out.csv
  tugofwar label photos/ --labels known.csv -o out.csv
  tugofwar label points.csv --label-column species --id-column name -o out.csv
  tugofwar label embeddings.npy --labels known.csv -o out.csv --suggest 10
  tugofwar label embeddings.npy --suggest 20 --suggest-file first.csv
  tugofwar label nodes.csv --edges edges.csv --label-column team -o out.csv
  tugofwar label --edges edges.txt --labels known.csv -o out.csv --plot map.png
  tugofwar label shards/ --labels known.csv --scheduler tcp://127.0.0.1:8786 -o out/"""


class _Version(argparse.Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # It is slow to import.

        print(parser.prog, version("tugofwar"))
        parser.exit()


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return min(int(text), MAX_COUNT)


def _positive(text: str) -> int:
    if (number := _natural(text)) == 0:
        raise ArgumentTypeError("it must be at least 1")
    return number


def _port(text: str) -> int:
    if (number := _natural(text)) >= 2**16:
        raise ArgumentTypeError("it must be below 65536")
    return number


def _chance(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(text)) <= 1:
            return number
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 < (number := float(text)) <= 1:
            return number
    raise ArgumentTypeError(f"{text!r} is no share above 0 and at most 1; try 0.95")


def _separator(text: str) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n' or mark.isdigit():
        raise ArgumentTypeError("give one character, or tab, or space")
    return mark


def _bytes(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([MGT])(i?)B?", text, re.IGNORECASE)):
        raise ArgumentTypeError(f"{text!r} is no amount of memory; try 800MB or 16GB")
    amount, prefix, is_binary = match.groups()
    unit = (1024 if is_binary else 1000) ** {"M": 2, "G": 3, "T": 4}[prefix.upper()]
    return max(int(float(amount) * unit), 1)


def _label_separator(text: str) -> str:
    if not text:
        raise ArgumentTypeError("give what stands between two labels, such as ';'")
    if os.path.isfile(text):
        raise ArgumentTypeError(f"{text} is a file. Name the data before this flag, or give a mark")
    return text


def _kind(text: str) -> tuple[str, str]:
    column, _, kind = text.rpartition("=")
    if not column:
        raise ArgumentTypeError(f"{text!r} is no column with its kind; try store=categories")
    return column, kind.strip()


def _classes(text: str) -> list[tuple[str, str]]:
    if "," not in text and os.path.isfile(text):
        raise ArgumentTypeError(f"{text} is a file. Give it with --classes-file")
    return [(name.strip(), "") for name in text.split(",") if name.strip()]


def _encoding(text: str) -> str:
    try:
        "a".encode(text)  # This refuses codecs that are not for text, such as hex.
        return codecs.lookup(text).name
    except LookupError:
        raise ArgumentTypeError(f"{text!r} is no encoding; try cp1252 or utf-16") from None


FORMAT_FLAGS: dict[str, dict[str, Any]] = {
    "header": {"action": BooleanOptionalAction, "help": "whether the first row names the columns"},
    "separator": {"type": _separator, "metavar": "MARK", "help": "a character, tab or space"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark: . or ,"},
    "skip-rows": {"type": _natural, "metavar": "N", "help": "how many rows are above the table"},
    "comments": {"action": BooleanOptionalAction, "help": "whether # and %% start comment lines"},
    "sheet": {"metavar": "NAME", "help": "of an .xlsx workbook"},
    "encoding": {"type": _encoding, "metavar": "NAME", "help": "of text (default: UTF-8)"},
}


def build() -> ArgumentParser:
    parser = ArgumentParser(
        prog="tugofwar",
        description="Label a whole data set from a handful of labels.",
        epilog=f"{EXAMPLES}\n\nEach command has its own --help.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=SUPPRESS, help="show the version and exit"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    _label(commands)
    _predict(commands)
    _review(commands)
    _audit(commands)
    _rank(commands)
    _cluster(commands)
    _graph(commands)
    _experiment(commands)
    _add_command(commands, "demo", "label scikit-learn's digits from three labels a class", "")
    return parser


def _add_data(parser: ArgumentParser) -> Any:
    add = parser.add_argument_group("data").add_argument
    add("points", nargs="?", type=Path, help=ROW_FORMATS)
    graphs = "an edge list, .mtx, .gml, .graphml, .gexf, .net, .sif or a saved graph"
    add("--edges", type=Path, metavar="FILE", help=graphs)
    add("--label-column", metavar="NAME", help="holds the labels, and is empty where there is none")
    _add_columns(add)
    encoders = "for texts or images, a model's name or folder, or tfidf"
    encoders += "; table adds the columns that are not named"
    _add_repeatable(add, "--encoder", "NAME", encoders)
    add("--prefix", metavar="TEXT", help="goes before each text (default: the model's own)")
    scales = "give every column the same spread (default: unless they share a scale)"
    add("--standardize", action=BooleanOptionalAction, help=scales)
    add("-k", "--neighbors", type=_positive, metavar="N", help="of each point (default: 10)")
    add("--metric", choices=["euclidean", "cosine"], help="default: euclidean")
    add("--source-column", metavar="NAME", help="of an edge list (default: by name, or the first)")
    add("--target-column", metavar="NAME", help="of an edge list (default: by name, or the second)")
    add("--weight-column", metavar="NAME", help="of an edge list (default: by name, or the third)")
    add("--unweighted", action="store_true", help="give every edge the weight 1")
    add("--repeats", choices=REPEATS, help="the weight of a pair with several rows (default: max)")
    sides = "sources and targets are two kinds of node"
    add("--bipartite", action=BooleanOptionalAction, help=sides)
    direction = "links go from source to target (default: only if the file says so)"
    add("--directed", action=BooleanOptionalAction, help=direction)
    spellings = "take ids and classes as they are spelt: Cat and cat, 1 and 1.0, or NA"
    add("--keep-spellings", action="store_true", help=spellings)
    add("--seed", type=_natural, default=0, metavar="N", help="default: 0")
    _add_resources(add)
    return add


def _add_repeatable(add: Any, flag: str, metavar: str, about: str, kind: Any = None) -> None:
    add(flag, action="append", default=[], type=kind, metavar=metavar, help=about)


def _add_columns(add: Any) -> None:
    add("--id-column", metavar="NAME", help="default: id, the row names, or the row from 0")
    _add_repeatable(add, "--ignore", "NAME", "leave out a column; may repeat")
    _add_repeatable(add, "--text-column", "NAME", "holds texts; may repeat")
    add("--image-column", metavar="NAME", help="holds the paths of images")
    kinds = (
        "declare a column as numbers, decimal-point, decimal-comma, categories, dates, "
        "dates-day-first, dates-month-first, text or ids; may repeat"
    )
    _add_repeatable(add, "--kind", "NAME=KIND", kinds, _kind)


def _add_resources(add: Any) -> None:
    add("--jobs", type=int, metavar="N", help="threads (default: all cores)")
    add("--device", help="for the encoder (default: a GPU if any); cuda also searches there")
    add("--cache", action=BooleanOptionalAction, default=True, help="keep embeddings on disk")


def _add_labels(add: Any) -> None:
    about = "ids and labels, or a labelling tool's export; may repeat"
    _add_repeatable(add, "--labels", "FILE", about, Path)
    add("--overrule", action="store_true", help="a later labels file corrects an earlier one")
    add("--skip-unknown", action="store_true", help="skip labels for ids that the data lacks")
    _add_repeatable(add, "--blank", "TEXT", "a label that means none, such as NA; may repeat")


def _add_hints(parser: ArgumentParser) -> None:
    about = "To start with no labels, or beside a few."
    add = parser.add_argument_group("names and guesses", about).add_argument
    about = "the classes' names, like billing,login; texts are compared with them"
    add("--classes", type=_classes, action="extend", default=[], metavar="NAMES", help=about)
    add("--classes-file", type=Path, metavar="FILE", help="their names, each with a description")
    about = "holds labels that may be wrong, as from a language model; may repeat"
    _add_repeatable(add, "--guess-column", "NAME", about)
    about = "says how sure those guesses are; may repeat, in the same order"
    _add_repeatable(add, "--guess-confidence-column", "NAME", about)


def _add_output(parser: ArgumentParser) -> Any:
    add = parser.add_argument_group("output").add_argument
    formats = ".csv, .tsv, .xlsx or .parquet (default: standard output)"
    add("-o", "--output", type=Path, metavar="FILE", help=formats)
    kept = "copy these columns of the input beside the labels, or with no name all"
    add("--keep-columns", nargs="*", action="extend", metavar="NAME", help=kept)
    return add


def _add_abstain(add: Any) -> None:
    about = "leave blank the rows of no known class, and those less sure than this (0.5)"
    add("--abstain", nargs="?", const=0.5, type=_chance, metavar="LEVEL", help=about)


def _add_multi_label(add: Any) -> None:
    several = "a row may have several labels, with this between them in a cell (default: ;)"
    add("--multi-label", nargs="?", const=";", type=_label_separator, metavar="MARK", help=several)


def _add_shards(parser: ArgumentParser) -> Any:
    about = "For a folder of Parquet files. -o then names a folder, and the same command resumes."
    add = parser.add_argument_group("shards", about).add_argument
    add("--scheduler", metavar="ADDRESS", help="work on this Dask cluster (default: here)")
    return add


def _add_save_model(add: Any) -> None:
    add("--save-model", type=Path, metavar="FILE", help="also save the model, for predict")


def _add_formats(parser: ArgumentParser, *files: str) -> None:
    """Adds the format flags, and for each of ``files`` a copy of them that the help leaves out."""
    about = "Needed only where a file leaves it open."
    if "nodes" in files:
        about += " With both a node table and --edges,\n"
        about += "--nodes-header, --edges-header and so on apply to one of them."
    for file in {"labels", "answers"}.intersection(files):
        about += f"\nFor {file} files they are --{file}-header and so on."
    add = parser.add_argument_group("format", about).add_argument
    for name, options in FORMAT_FLAGS.items():
        add(f"--{name}", **options)
        hidden: dict[str, Any] = options | {"help": SUPPRESS}
        for file in files:
            add(f"--{file}-{name}", **hidden)


def _label(commands: Any) -> None:
    parser = _add_command(commands, "label", "give every row a label and a confidence", EXAMPLES)
    parser.usage = f"{DATA_USAGE} [--label-column NAME | --labels FILE] [options]"
    _add_labels(_add_data(parser))
    _add_hints(parser)
    _add_abstain(add := _add_output(parser))
    add("--doubts", action="store_true", help="add the chance that each given label is wrong")
    add("--suggest", type=_natural, metavar="N", help="write the N rows to label next, or first")
    add("--suggest-file", type=Path, metavar="FILE", help="default: out.suggest.csv for out.csv")
    add("--plot", type=Path, metavar="FILE", help="also draw a map: .png, .pdf, .svg or .jpg")
    add("--save-graph", type=Path, metavar="FILE", help="also save the graph as .npz, for --edges")
    _add_save_model(add)
    add = parser.add_argument_group("method").add_argument
    add("--method", choices=METHODS, metavar="NAME", help=f"{', '.join(METHODS)} (default: auto)")
    add("-p", type=float, help="for p-laplace (2 to inf; default: 3), eikonal and variational")
    add("--weighted", action="store_true", help="p-laplace's maximum and minimum use the weights")
    add("--order", type=_positive, metavar="N", help="the power of the Laplacian")
    add("--tol", type=float, help="the solver's tolerance")
    add("--max-iter", type=_positive, metavar="N", help="the solver's most iterations")
    add("--class-prior", metavar="SIZES", help="uniform, or like cat=30,dog=70")
    add("--balance", action="store_true", help="correct for uneven label counts, as auto does")
    add("--regress", action="store_true", help="the labels are quantities, not classes")
    _add_multi_label(add)
    add = _add_shards(parser)
    add("--memory", type=_bytes, metavar="SIZE", help="for the fit on a sample (default: 4GB)")
    add("--parts", type=_positive, metavar="N", help="of a graph (default: one for each worker)")
    _add_formats(parser, "nodes", "edges", "labels")


def _predict(commands: Any) -> None:
    epilog = """examples:
  tugofwar label tickets.csv --text-column body --label-column y -o out.csv --save-model m.tow
  tugofwar predict m.tow more.jsonl -o new.csv

Columns are matched by name. --text-column and --image-column stand in for the model's."""
    parser = _add_command(commands, "predict", "label new rows with a saved model", epilog)
    parser.usage = "%(prog)s model rows [options]"
    add = parser.add_argument_group("data").add_argument
    add("model", type=Path, help="from --save-model")
    add("rows", type=Path, help=ROW_FORMATS)
    _add_columns(add)
    drift = "go on, with a low confidence, where a column is unlike the fitted one"
    add("--allow-drift", action="store_true", help=drift)
    _add_resources(add)
    _add_abstain(_add_output(parser))
    _add_shards(parser)
    _add_formats(parser)


def _review(commands: Any) -> None:
    epilog = """examples:
  tugofwar review tickets.csv --text-column body --project work.tow
  tugofwar review photos/ --labels known.csv --project work.tow
  tugofwar review --project work.tow
  tugofwar review week2.csv --project work.tow --add
  tugofwar review --project work.tow --export labelled.jsonl --min-confidence 0.9

Each label is saved as it is given. The same command, or the last one, goes on where you stopped."""
    summary = "label in the browser, and see all rows follow"
    parser = _add_command(commands, "review", summary, epilog)
    parser.usage = f"{DATA_USAGE} [--project FILE] [options]"
    add = parser.add_argument_group("session").add_argument
    about = "made if new (default: the data's name + .tow)"
    add("--project", type=Path, metavar="FILE", help=about)
    add("--port", type=_port, metavar="N", help="on 127.0.0.1 (default: the last, or a free one)")
    add("--browser", action=BooleanOptionalAction, default=True, help="open the page")
    add(
        "--prove", type=_share, metavar="SHARE", help="ask for the rows that prove this share right"
    )
    add("--annotator", metavar="NAME", help="who labels (default: your login name)")
    _add_multi_label(add)
    add("--page", action=BooleanOptionalAction, help="serve the page (default: unless exporting)")
    group = parser.add_argument_group("a project that goes on")
    add = group.add_mutually_exclusive_group().add_argument
    add("--add", action="store_true", help="take in the data's rows that the session lacks")
    add("--reencode", action="store_true", help="change the encoder, the columns or the graph")
    add = group.add_argument
    about = "with --add: keep an edited row's old content, replace it, or also label it again"
    add("--edited", choices=["keep", "replace", "relabel"], help=about)
    about = "write the labelled rows with their content: .csv, .tsv, .xlsx, .parquet or .jsonl"
    add("--export", type=Path, metavar="FILE", help=about)
    add("--min-confidence", type=_chance, metavar="LEVEL", help="export no row that is less sure")
    _add_labels(_add_data(parser))
    _add_hints(parser)
    _add_formats(parser, "nodes", "edges", "labels")


def _audit(commands: Any) -> None:
    epilog = """examples:
  tugofwar audit out.csv --accuracy 0.95 --ask 100 -o final.csv
  tugofwar audit out.csv --accuracy 0.95 --ask 100 --answers final.ask.csv -o final.csv

Fill in the column label of each file of questions, with ? where you cannot tell, and run again."""
    summary = "prove that a share of any model's labels is right"
    parser = _add_command(commands, "audit", summary, epilog)
    parser.usage = "%(prog)s predictions [--accuracy SHARE] [--ask N] [--answers FILE] [options]"
    add = parser.add_argument_group("predictions").add_argument
    add("predictions", type=Path, help="a table of ids, labels and confidences")
    add("--id-column", metavar="NAME", help="default: id, the row names, or the row from 0")
    add("--label-column", metavar="NAME", help="default: label")
    add("--confidence-column", metavar="NAME", help="default: confidence")
    add = parser.add_argument_group("audit").add_argument
    add("--accuracy", type=_share, metavar="SHARE", help="to prove (default: only measure)")
    add("--alpha", type=_chance, metavar="CHANCE", help="of a false proof (default: 0.05)")
    add("--ask", type=_natural, default=0, metavar="N", help="write up to N rows to answer next")
    about = "questions that you have filled in; a later file corrects an earlier one"
    add("--answers", nargs="+", action="extend", default=[], type=Path, metavar="FILE", help=about)
    add("--keep-spellings", action="store_true", help="take answers as they are spelt")
    add("--record", type=Path, metavar="FILE", help="default: out.audit.json for out.csv")
    add("--seed", type=_natural, metavar="N", help="default: 0")
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="the labels with the answers in them")
    add("--ask-file", type=Path, metavar="FILE", help="default: final.ask.csv for final.csv")
    shown = "to show with the questions (default: all that do not give the label away)"
    add("--keep-columns", nargs="*", action="extend", metavar="NAME", help=shown)
    add("--report", type=Path, metavar="FILE", help="also write a report, as .html")
    _add_formats(parser, "answers")


def _rank(commands: Any) -> None:
    epilog = """examples:
  tugofwar rank tickets.csv --text-column body --like 17 204 911 --keep-columns -o out.csv
  tugofwar rank --edges edges.txt --labels known.csv --positive fraud -o out.csv"""
    summary = "find more rows like some, from positives alone"
    parser = _add_command(commands, "rank", summary, epilog)
    parser.usage = f"{DATA_USAGE} [--like ID ... | --labels FILE] [options]"
    add = parser.add_argument_group("positives").add_argument
    add("--like", nargs="+", action="extend", default=[], metavar="ID", help="rows to find more of")
    add("--positive", metavar="LABEL", help="the class to find more of (default: the only one)")
    _add_labels(_add_data(parser))
    _add_save_model(_add_output(parser))
    _add_formats(parser, "nodes", "edges", "labels")


def _cluster(commands: Any) -> None:
    epilog = """examples:
  tugofwar cluster tickets.csv --text-column body --clusters 20 --keep-columns -o out.csv"""
    parser = _add_command(commands, "cluster", "group the rows, with no labels", epilog)
    parser.usage = f"{DATA_USAGE} --clusters N [options]"
    about = "how many groups to make"
    parser.add_argument("-n", "--clusters", type=_positive, required=True, metavar="N", help=about)
    _add_data(parser)
    _add_save_model(_add_output(parser))
    _add_formats(parser, "nodes", "edges")


def _graph(commands: Any) -> None:
    epilog = """examples:
  tugofwar graph embeddings.npy --metric cosine -o graph.npz
  tugofwar label --edges graph.npz --labels known.csv -o out.csv"""
    summary = "build a graph once, for several runs of label"
    parser = _add_command(commands, "graph", summary, epilog)
    parser.usage = f"{DATA_USAGE} -o FILE [options]"
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help=".npz")
    _add_data(parser)
    _add_formats(parser, "nodes", "edges")


def _add_command(commands: Any, name: str, summary: str, epilog: str) -> ArgumentParser:
    return commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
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
    parser = _add_command(commands, "experiment", "run one of the papers' experiments", epilog)
    add = parser.add_argument
    add("name", choices=CATALOG, metavar="NAME")
    add("--trials", type=int, metavar="N", help="trials of each case (default: the experiment's)")
    add("--out", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    add("--scheduler", metavar="ADDRESS", help="run the trials on this Dask cluster")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add("--jobs", type=int, metavar="N", help="local threads (default: all cores)")
    add("--tiny", action="store_true", help="shrink everything, to check the set-up")
    embeddings = ["dinov2", "simclr", "pixels"]
    add("--embedding", choices=embeddings, help="for CIFAR-10 (default: dinov2)")
    add("--device", help="for torch, such as cpu or cuda (default: a GPU if there is one)")
    add("--root", type=Path, metavar="DIR", help="read the data sets from here")
    curves = "draw the published curves in this folder too"
    add("--reference", type=Path, metavar="DIR", help=curves)
