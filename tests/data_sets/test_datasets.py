import gzip
import hashlib
import io
import pickle
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tugofwar import datasets
from tugofwar.datasets import catalog, idx


def idx_bytes(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


@pytest.fixture
def tiny(tmp_path):
    """A folder with five images in MNIST's format."""
    pixels = np.arange(20, dtype=np.uint8).reshape(5, 2, 2)
    arrays = pixels[:3], pixels[:3, 0, 0], pixels[3:], pixels[3:, 0, 0]
    (folder := tmp_path / "tiny").mkdir()
    for name, array in zip(idx.FILES, arrays, strict=True):
        (folder / name).write_bytes(gzip.compress(idx_bytes(array)))
    return folder


@pytest.fixture
def server(tiny, tmp_path, monkeypatch):
    """Serves that folder on loopback in place of MNIST's address."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tiny)) as served:
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setitem(idx.URLS, "mnist", f"http://127.0.0.1:{served.server_port}/")
        monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
        monkeypatch.delenv("TUGOFWAR_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield served
        served.shutdown()


def test_a_folder_of_idx_files_packed_or_not(tiny):
    packed = tiny / idx.FILES[0]
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    data = datasets.load("fashion-mnist", root=tiny)
    assert_array_equal(data.features, np.arange(20).reshape(5, 4))
    assert data.labels.tolist() == [0, 4, 8, 12, 16]
    assert [part.tolist() for part in data.split("predefined")] == [[0, 1, 2], [], [3, 4]]


@pytest.mark.parametrize(
    "content",
    [b"", b"<html>", idx_bytes(np.ones((4, 4), "u1"))[:-1], b"\0\0\x08\x02" + b"\xff" * 9],
)
def test_damaged_idx_files(content, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ValueError, match="not a whole IDX file"):
        datasets.read_idx(tmp_path / "file")


@pytest.mark.usefixtures("server")
def test_downloads_are_checked_and_kept(tiny, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="does not match"):
        datasets.load("mnist")
    assert not list((tmp_path / "cache" / "mnist").iterdir())
    sums = [hashlib.md5((tiny / name).read_bytes()).hexdigest() for name in idx.FILES]
    monkeypatch.setitem(idx.MD5, "mnist", sums)
    assert datasets.load("mnist").labels.size == 5
    shutil.rmtree(tiny)
    assert datasets.load("mnist").labels.size == 5
    shutil.rmtree(tmp_path / "cache")
    with pytest.raises(OSError, match="pass it as root"):
        datasets.load("mnist")


def test_a_wrong_root_or_name(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"ind\.cora\.allx"):
        datasets.load("cora", root=tmp_path)
    with pytest.raises(ValueError, match="citeseer"):
        datasets.load("cite")


def test_mnist(data_folder):
    data = datasets.load("mnist")
    assert data.features.shape == (70_000, 784)
    assert data.labels[:5].tolist() == [5, 0, 4, 1, 9]
    files = [(data_folder / "mnist" / name).read_bytes() for name in idx.FILES]
    assert [hashlib.md5(content).hexdigest() for content in files] == idx.MD5["mnist"]


@pytest.mark.parametrize(
    ("name", "shape", "edges", "classes", "unknown"),
    [
        ("cora", (2708, 1433), 5278, 7, 0),
        ("citeseer", (3327, 3703), 4552, 6, 15),
        ("pubmed", (19717, 500), 44324, 3, 0),
    ],
)
def test_planetoid(data_folder, name, shape, edges, classes, unknown):
    data = datasets.load(name, root=data_folder)
    assert (data.features.shape, data.graph.n_edges) == (shape, edges)
    assert np.sum(data.labels < 0) == unknown
    ends = data.labels[np.array(data.graph.to_scipy().nonzero())]
    assert np.mean(ends[0] == ends[1]) > 0.7  # the test rows are in their right places
    rest = shape[0] - unknown - 1500
    for split, train in [("predefined", 20 * classes), ("random", 20 * classes), ("full", rest)]:
        parts = data.split(split, seed=1)
        assert [part.size for part in parts] == [train, 500, 1000]
        assert np.unique(rows := np.concatenate(parts)).size == train + 1500
        assert data.labels[rows].min() == 0


def test_a_changed_pickle_is_not_opened(data_folder, tmp_path):
    for file in (data_folder / "planetoid").glob("ind.cora.*"):
        (tmp_path / file.name).write_bytes(file.read_bytes() + b" " * (file.suffix == ".y"))
    with pytest.raises(ValueError, match="checksum"):
        datasets.load("cora", root=tmp_path)


def test_an_archive_in_the_format_of_cifar_10(tmp_path, monkeypatch):
    planes = np.random.default_rng(0).integers(256, size=(6, 10, 3, 32, 32), dtype=np.uint8)
    with tarfile.open(path := tmp_path / catalog.CIFAR_ARCHIVE, "w:gz") as archive:
        for name, batch in list(zip(catalog.CIFAR_BATCHES, planes, strict=True))[::-1]:
            content = pickle.dumps({"data": batch.reshape(10, -1), "labels": list(range(10))}, 2)
            member = tarfile.TarInfo(f"cifar-10-batches-py/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    with pytest.raises(ValueError, match="checksum"):
        datasets.load("cifar10", root=tmp_path)
    monkeypatch.setattr(catalog, "CIFAR_MD5", hashlib.md5(path.read_bytes()).hexdigest())
    data = datasets.load("cifar10", root=tmp_path)
    assert_array_equal(data.features.reshape(6, 10, 32, 32, 3), np.moveaxis(planes, 2, 4))
    assert data.split("predefined")[2].tolist() == list(range(50, 60))
    assert datasets.load("cifar10-deer-dog", root=tmp_path).labels.tolist() == [4, 5] * 5


def test_a_file_in_the_format_of_wikics(small_wikics):
    data = datasets.load("wikics", root=small_wikics)
    assert (data.features.shape, data.graph.n_edges) == ((60, 200), 60)
    train, validation, test = data.split("predefined", seed=1)
    assert (train.tolist(), test.tolist()) == ([*range(9), 29], [*range(30, 60)])
    assert (data.stopping(1).tolist(), validation.tolist()) == ([*range(9, 19)], [*range(19, 29)])
    with pytest.raises(ValueError, match="from 0 to 19"):
        data.split("predefined", seed=20)
    (small_wikics / "data.json").write_text("{}")
    with pytest.raises(ValueError, match="not WikiCS"):
        datasets.load("wikics", root=small_wikics)
