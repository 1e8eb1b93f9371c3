import os
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session")
def data_folder():
    if not (folder := os.environ.get("TUGOFWAR_DATA")):
        pytest.skip("TUGOFWAR_DATA does not name a folder of data sets")
    return Path(folder)
