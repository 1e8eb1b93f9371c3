import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tugofwar.cli import main


class Workdir:
    """An empty folder, in which to write shards and run commands."""

    def __init__(self, capsys):
        self._capsys = capsys

    def write(self, table, folder, count=4, **options):
        Path(folder).mkdir(exist_ok=True)
        for number, rows in enumerate(np.array_split(np.arange(len(table)), count)):
            table.iloc[rows].to_parquet(f"{folder}/s{number}.parquet", **{"index": False} | options)

    def labels(self, labels):
        pd.DataFrame({"id": list(labels), "label": list(labels.values())}).to_csv(
            "y.csv", index=False
        )

    def run(self, line, code=0):
        status, said = main(shlex.split(line)), self._capsys.readouterr().err
        assert status == code, said
        return said

    def start(self, line, until, before=""):
        """Returns once a file matches ``until``. ``before`` is code that sets the process up."""
        code = f"import sys, tugofwar.cli\n{before}\nsys.exit(tugofwar.cli.main(sys.argv[1:]))"
        process = subprocess.Popen([sys.executable, "-c", code, *shlex.split(line)])
        while not any(Path().glob(until)):
            assert process.poll() is None
            time.sleep(0.002)
        return process


@pytest.fixture
def workdir(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return Workdir(capsys)


@pytest.fixture
def cluster():
    """Two worker processes for each test, as Dask does not always restart one that was killed."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
