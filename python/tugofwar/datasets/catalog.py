"""The published data sets: where each is found, and how its files are read."""

import io
import json
import tarfile

import numpy as np
import scipy.sparse as sp

from .._base import arguments
from .._base.docstrings import documented
from ..graph import Graph
from . import idx
from .dataset import VALIDATION, Dataset
from .files import PublishedFiles, Root, Unpickler

CIFAR_URL = "https://www.cs.toronto.edu/~kriz/"
CIFAR_ARCHIVE, CIFAR_MD5 = "cifar-10-python.tar.gz", "c58f30108f718f92721af3b95e74349a"
CIFAR_BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
DEER, DOG = 4, 5  # Their labels in CIFAR-10.
WIKICS_URL = "https://github.com/pmernyei/wiki-cs-dataset/raw/master/dataset/"
WIKICS_SHA256 = "9bf8cb3ef8eeae81b25e6ccbe0ea195600c205d7edf63ce04f2ec8d9c7dcb3d8"
PLANETOID_URL = "https://github.com/kimiyoung/planetoid/raw/master/data/"


PLANETOID_SHA256 = {
    "cora": {
        "allx": "9419ba2f26f5c35243db64aba110e0f35a04851609e0dc5433450676ca6b8543",
        "tx": "b9afbaa4a400df991f6f02ef677e1e44da55ffc04801fd02f9e673987829226a",
        "ally": "2b998f5cc7fedc86e7f97ca2498f47a1ffc1462c29e2d578b23bf3f62b6e7d71",
        "ty": "41f5ac76596a1699cc33f53084a2419e92961c42bb75f36fc38e616d348532ad",
        "y": "94465c14eb53e04ca262198dcbb2521ee8af60fb3f3d546cd6ca24a511b0e7d1",
        "graph": "58f13302f39dde8852dad6fe6d15b89b077b6d7f837626bce671ef80344b383d",
        "test.index": "297ce89af2b51a6a194181c7dbe1796c6a1cf9cd9349a88383b1b1e227867875",
    },
    "citeseer": {
        "allx": "2ac30345d95c9ec933a817ee0bdd6a5f077f8c184a20e696910192d534414668",
        "tx": "539a8906a2da97628d212f2fdd668c109a8b3f0d36574b59e5d3fd5b5303da21",
        "ally": "f704b2d986dde6c2669934de1f3ae5696a6cf9455c0f6b2646a2d135ea0a1c95",
        "ty": "55e5bd1ba1e733a04598753ad1a8d57957f4b8f89e74519f41f4f4938767e4ce",
        "y": "8ba87e515d8e3ee3cf52f6d2c5b86aa73f11ecad825a808455209ec26cd54924",
        "graph": "d79a4ef9d3e7169aee8946145f6b7306e35bc79bffad26346cfb94e10e9912a7",
        "test.index": "2af990671580b6b2df5d158d1038f8292e30c9cd821b5453f399659b25b723d4",
    },
    "pubmed": {
        "allx": "508e538e2abdccdd54c4d3e9f49d638b4af7107d85845f66ddea5a5152658b7e",
        "tx": "4eb5f5d0f30f26497eb0ac6ac9719d09c67e284f1ed0385c93f3ef27a671da3d",
        "ally": "0c37bbe3b5014ec365e9d393cf4791925e5ed94fb194305d74f064a8d7b50f0e",
        "ty": "ee2e0d4819d9fbcc403689c3bf2e49face401b605932f093bc58ab6461130fdd",
        "y": "e6c807633307a07ed659249006536a147c7999c797f11a2560752990181b41b3",
        "graph": "5b89f0036ca22909471f1e6558eb42fa06e0c730a577bde5b058b40638f81dc9",
        "test.index": "b101d421688bbaecbd82e8a18f1e282378d6830f3a37666f28ebc47f844341b5",
    },
}


@documented
def load(name: str, root: Root = None, *, progress: bool = False) -> Dataset:
    """Loads a published data set. docs/reference/datasets.md describes each, with its credits.

    Parameters
    ----------
    name : str
        "digits", "mnist", "fashion-mnist", "cifar10", "cifar10-deer-dog", "cora", "citeseer",
        "pubmed" or "wikics".
    root : str, path-like or None
        A folder with the files. With None they are read from a folder under ``TUGOFWAR_DATA``, or
        else downloaded once into the user's cache and checked. "digits" needs no files.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> load("digits").features.shape
    (1797, 64)
    """
    loaders = {
        "digits": _digits,
        "cifar10": _cifar,
        "cifar10-deer-dog": _deer_and_dogs,
        **dict.fromkeys(idx.URLS, idx.load),
        **dict.fromkeys(PLANETOID_SHA256, _planetoid),
        "wikics": _wikics,
    }
    name = str(name).lower().replace("_", "-")
    arguments.choice("name", name, loaders)
    return loaders[name](name, root, progress)


def _digits(name: str, root: Root, progress: bool) -> Dataset:
    from sklearn.datasets import load_digits  # slow to import

    return Dataset(name, *load_digits(return_X_y=True))


def _cifar(name: str, root: Root, progress: bool) -> Dataset:
    """CIFAR-10, by Krizhevsky, Nair and Hinton. A row holds 32 by 32 pixels of three colours."""
    files = PublishedFiles("cifar10", CIFAR_URL, {CIFAR_ARCHIVE: f"md5:{CIFAR_MD5}"})
    (path,) = files.fetch(root, progress)
    with path.open("rb") as file:
        files.check(CIFAR_ARCHIVE, path, file)
        with tarfile.open(fileobj=file) as archive:
            batches = {
                part: Unpickler(content, encoding="latin1").load()
                for member in archive
                if (part := member.name.rpartition("/")[2]) in CIFAR_BATCHES
                and (content := archive.extractfile(member))
            }
    planes = np.concatenate([batches[part]["data"] for part in CIFAR_BATCHES]).reshape(-1, 3, 1024)
    labels = np.concatenate([batches[part]["labels"] for part in CIFAR_BATCHES]).astype(np.intp)
    train, test = np.split(np.arange(labels.size), [-len(batches["test_batch"]["labels"])])
    pixels = planes.transpose(0, 2, 1).reshape(labels.size, -1)
    return Dataset(name, pixels, labels, _splits=[(train, train[:0], test)])


def _deer_and_dogs(name: str, root: Root, progress: bool) -> Dataset:
    """The training images of those two classes, from a file of just them if there is one."""
    if paths := PublishedFiles("cifar10", CIFAR_URL, {"deer_dog_train.npz": ""}).find(root):
        with np.load(paths[0]) as arrays:
            images, labels = arrays["images"], arrays["labels"].astype(np.intp)
        return Dataset(name, images.reshape(labels.size, -1), labels)
    whole = _cifar(name, root, progress)
    train = whole.split("predefined")[0]
    rows = train[np.isin(whole.labels[train], [DEER, DOG])]
    return Dataset(name, whole.features[rows], whole.labels[rows])


def _planetoid(name: str, root: Root, progress: bool) -> Dataset:
    """Cora, CiteSeer or PubMed, as Yang, Cohen and Salakhutdinov published them."""
    checksums = {
        f"ind.{name}.{part}": checksum for part, checksum in PLANETOID_SHA256[name].items()
    }
    files, contents = PublishedFiles("planetoid", PLANETOID_URL, checksums), []
    for path in files.fetch(root, progress):
        contents.append(path.read_bytes())
        files.check(path.name, path, io.BytesIO(contents[-1]))
    rest_x, test_x, rest_y, test_y, train_y, links = (
        Unpickler(io.BytesIO(content), encoding="latin1").load() for content in contents[:-1]
    )
    test = np.array(contents[-1].split(), dtype=np.intp)
    # Some CiteSeer nodes are in the graph alone. They get no features and the label -1.
    n, rows = len(links), np.r_[np.arange(len(rest_y)), test]
    stacked = sp.coo_array(sp.vstack([rest_x, test_x]))
    features = sp.csr_array((stacked.data, (rows[stacked.row], stacked.col)), (n, stacked.shape[1]))
    labels = np.full(n, -1)
    labels[rows] = np.r_[rest_y, test_y].argmax(axis=1)
    edges = np.array([(source, target) for source in links for target in links[source]])
    train = np.arange(len(train_y))
    split = train, train.size + np.arange(VALIDATION), np.sort(test)
    graph = Graph.from_edges(edges[:, 0], edges[:, 1], ids=np.arange(n))
    return Dataset(name, features, labels, graph, [split])


def _wikics(name: str, root: Root, progress: bool) -> Dataset:
    """WikiCS, as Mernyei and Cangea published it."""
    (path,) = PublishedFiles("wikics", WIKICS_URL, {"data.json": WIKICS_SHA256}).fetch(
        root, progress
    )
    try:
        data = json.loads(path.read_bytes())
        features, labels = np.array(data["features"], np.float32), np.array(data["labels"], np.intp)
        sources = [source for source, targets in enumerate(data["links"]) for _ in targets]
        targets = [target for targets in data["links"] for target in targets]
        graph = Graph.from_edges(sources, targets, ids=np.arange(labels.size))
        train, validation, stopping = (
            [np.flatnonzero(mask) for mask in data[f"{part}_masks"]]
            for part in ("train", "val", "stopping")
        )
        test = np.flatnonzero(data["test_mask"])
        splits = [(first, second, test) for first, second in zip(train, validation, strict=True)]
    except (ValueError, KeyError, TypeError) as error:
        cure = f"Get it again from {WIKICS_URL}."
        raise ValueError(f"{path} is not WikiCS ({error!r}). {cure}") from None
    return Dataset(name, features, labels, graph, splits, stopping)
