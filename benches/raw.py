"""The command on raw texts: its accuracy, its time, and a saved model's accuracy."""

import contextlib
import io
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from tugofwar._base.arguments import Flags
from tugofwar.cli import main
from tugofwar.features.texts.catalog import E5_SMALL, MINILM_L12

from .corpus import codes, draw, path
from .harness import header, row
from .process import measure

DRAWS = 10
COMMAND = "from tugofwar.cli import main\nassert main({!r}) == 0"
ALONE = """
import pandas
from sentence_transformers import SentenceTransformer
SentenceTransformer({!r}).encode(pandas.read_csv("rows.csv").text.tolist(), prompt={!r})
"""


def _write(table: pd.DataFrame, target: str, per_class: int, seed: int) -> Flags:
    """Writes rows.csv with a few labels, and says which rows have none."""
    blank = ~np.isin(np.arange(len(table)), draw(codes(table[target]), per_class, False, seed))
    table.assign(**{target: table[target].mask(blank, "")}).to_csv("rows.csv", index=False)
    return blank


def _labels(line: str) -> pd.Series:
    with contextlib.redirect_stderr(io.StringIO()) as said:
        if main([*line.split(), "-o", "out.csv"]):
            raise RuntimeError(said.getvalue())
    return pd.read_csv("out.csv").label


def _mean(values: list[float]) -> str:
    return f"{100 * np.mean(values):.1f} ± {100 * np.std(values, ddof=1) / len(values) ** 0.5:.1f}"


def _times() -> None:
    table = pd.read_csv(path("text/banking77/train.csv"))
    blank = _write(table, "category", 5, 0)
    line = "label rows.csv --text-column text --label-column category -o out.csv"
    first, second = (measure(COMMAND.format(line.split())) for _ in range(2))
    accuracy = np.mean((pd.read_csv("out.csv").label == table.category)[blank])
    header("Banking77's 10,003 texts, in a fresh process", "Time", "Memory", "Ratio")
    costs = {f"`label`, first run, {accuracy:.1%} right": first, "second run": second}
    for model in E5_SMALL, MINILM_L12:
        peer = measure(ALONE.format(model.name, model.prefix))
        costs[f"sentence-transformers only encodes, with {model.name.split('/')[1]}"] = peer
    for title, cost in costs.items():
        ratio = f"{cost.seconds / first.seconds:.2f}"
        row(title, f"{cost.seconds:.1f} s", f"{cost.megabytes:.0f} MB", ratio)


def _texts() -> None:
    train, test = (path(f"text/banking77/{part}.csv") for part in ("train", "test"))
    table, truth = pd.read_csv(train), pd.read_csv(test).category
    header("Banking77, five labels a class", "Unlabelled rows", "Test part", "Its mean confidence")
    for encoder in "", "--encoder tfidf":
        own, new, sure = [], [], []
        for seed in range(DRAWS):
            blank = _write(table, "category", 5, seed)
            flags = f"--label-column category {encoder} --save-model m.tow"
            found = _labels(f"label rows.csv --text-column text {flags}")
            own.append(np.mean((found == table.category)[blank]))
            new.append(np.mean(_labels(f"predict m.tow {test}") == truth))
            sure.append(pd.read_csv("out.csv").confidence.mean())
        row(f"`{encoder}`" if encoder else "the default", _mean(own), _mean(new), _mean(sure))


def run() -> None:
    warnings.simplefilter("ignore")
    # An empty cache of embeddings, beside the models that are downloaded already.
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["XDG_CACHE_HOME"] = folder
        for table in _times, _texts:
            table()
            print()
