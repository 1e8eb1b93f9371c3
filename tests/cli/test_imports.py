"""A command loads only the libraries that its job needs."""

import subprocess
import sys

import numpy as np
import pandas as pd

SCRIPT = """
import sys
from tugofwar.cli import main
assert main(sys.argv[1:]) == 0
print(*sys.modules)
"""


def loaded(folder, words):
    command = [sys.executable, "-c", SCRIPT, *words.split(), "-o", "out.csv"]
    return set(subprocess.check_output(command, cwd=folder, text=True).split())


def test_a_table_is_labelled_and_predicted_without_the_slow_imports(tmp_path):
    random, codes = np.random.default_rng(0), np.arange(200) % 2
    table = pd.DataFrame(
        {"age": random.normal(30 + 20 * codes), "plan": np.array(["a", "b"])[codes]}
    )
    table.to_csv(tmp_path / "new.csv", index=False)
    table.assign(y=pd.Series(codes[:10])).to_csv(tmp_path / "rows.csv", index=False)
    slow = {"sklearn", "scipy.stats", "scipy.ndimage", "torch", "matplotlib"}
    assert not loaded(tmp_path, "label rows.csv --label-column y --save-model m.tow") & slow
    assert not loaded(tmp_path, "predict m.tow new.csv") & {*slow, "scipy.optimize", "scipy.linalg"}
