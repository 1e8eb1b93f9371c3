import json
import os
import uuid
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs
import pytest

os.environ["MPLBACKEND"] = "Agg"
pytest_plugins = ["commands"]


@pytest.fixture(scope="session")
def data_folder():
    if not (folder := os.environ.get("TUGOFWAR_DATA")):
        pytest.skip("TUGOFWAR_DATA does not name a folder of data sets")
    return Path(folder)


@pytest.fixture
def small_wikics(tmp_path):
    """A folder with 60 nodes in the format of WikiCS: two rings, with links one way only."""
    nodes = np.arange(60)
    features = np.random.default_rng(0).normal(nodes[:, None] % 2, size=(60, 200))
    data = {
        "features": features.tolist(),
        "labels": (nodes % 2).tolist(),
        "links": [[(node + 2) % 60, node] for node in range(60)],
        "test_mask": (nodes >= 30).tolist(),
    }
    for third, part in enumerate(["train", "stopping", "val"]):
        masks = [((nodes + split) % 30 // 10 == third) & (nodes < 30) for split in range(20)]
        data[f"{part}_masks"] = np.array(masks).tolist()
    (tmp_path / "data.json").write_text(json.dumps(data))
    return tmp_path


@pytest.fixture
def geometric(monkeypatch):
    """The module ``torch_geometric.data``."""
    # Its import calls this, which recent releases of torch have dropped.
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch.jit, "script", lambda code: code, raising=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its own deprecations
        return pytest.importorskip("torch_geometric.data")


@pytest.fixture
def use_float64():
    """A function that makes it torch's default type for the rest of the test."""
    torch = pytest.importorskip("torch")
    yield lambda: torch.set_default_dtype(torch.float64)
    torch.set_default_dtype(torch.float32)


@pytest.fixture(autouse=True)
def embeddings_folder(tmp_path_factory, monkeypatch):
    """Each test has an empty cache of embeddings, and the user's own is left alone."""
    folder = tmp_path_factory.getbasetemp() / f"cache-{uuid.uuid4().hex}"
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: folder)
    return folder / "embeddings"


@pytest.fixture(scope="session")
def tickets():
    """90 texts on three topics, with a label in ``y`` for three of each."""
    topics = {
        "billing": (
            "invoice, payment, refund, bill, charge",
            "is wrong, was taken twice, costs too much",
        ),
        "delivery": (
            "parcel, package, shipment, delivery, courier",
            "is late, never arrived, got lost on the way",
        ),
        "login": (
            "password, login, account, username, sign-in",
            "is locked, needs a reset, is not accepted",
        ),
    }
    rows = [
        (f"{start} {thing} {fault}.", topic)
        for topic, (things, faults) in topics.items()
        for start in ("My", "Hello, the")
        for thing in things.split(", ")
        for fault in faults.split(", ")
    ]
    table = pd.DataFrame(rows, columns=["body", "topic"])
    return table.assign(y=table.topic.where(np.isin(table.index % 30, [0, 4, 23]), ""))


@pytest.fixture(scope="session")
def pictures():
    """Six of stripes and six of a disc, as bytes of shape (12, 40, 56, 3)."""
    down, across = np.mgrid[:40, :56]
    stripes = [across // (3 + k) % 2 for k in range(6)]
    discs = [np.hypot(down - 18, across - 22 - 2 * k) < 9 + k for k in range(6)]
    return (40 + 170 * np.array(stripes + discs, np.uint8))[..., None].repeat(3, axis=3)
