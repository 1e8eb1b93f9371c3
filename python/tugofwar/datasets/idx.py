"""The IDX format, and the data sets that come in it."""

import gzip
import math
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.docstrings import documented
from .dataset import Dataset
from .files import PublishedFiles, Root

# The format's codes for the type of its numbers.
TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
FILES = [
    f"{part}-{kind}-ubyte.gz"
    for part in ("train", "t10k")
    for kind in ("images-idx3", "labels-idx1")
]
URLS = {
    "mnist": "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "fashion-mnist": (
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"
    ),
}
MD5 = {
    "mnist": [
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "9fb629c4189551a2d022fa330f9573f3",
        "ec29112dd5afa0611ce80d1b7f02629c",
    ],
    "fashion-mnist": [
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bef4ecab320f06d8554ea6380940ec79",
        "bb300cfdad3c16e7a12a480ee83cd310",
    ],
}


@documented
def read_idx(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Reads an IDX file, the format of MNIST.

    Parameters
    ----------
    path : str or path-like
        The file, which is unpacked first if its name ends in .gz.

    Returns
    -------
    ndarray
        Of the shape and type that the file states.

    Examples
    --------
    >>> _ = Path("labels").write_bytes(bytes([0, 0, 8, 1, 0, 0, 0, 2, 4, 9]))
    >>> read_idx("labels").tolist()
    [4, 9]
    """
    content = Path(path).read_bytes()
    try:
        if Path(path).suffix == ".gz":
            content = gzip.decompress(content)
        if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in TYPES:
            raise ValueError("it does not start like one")
        shape = np.frombuffer(content, ">u4", count=content[3], offset=4).tolist()
        values = np.frombuffer(content, TYPES[content[2]], offset=4 + 4 * len(shape))
        if values.size != math.prod(shape):
            raise ValueError(f"its header says {shape}, but it holds {values.size} numbers")
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is not a whole IDX file: {error}. Get it again.") from None
    return values.reshape(shape).astype(values.dtype.newbyteorder("="))


def load(name: str, root: Root, progress: bool) -> Dataset:
    # Only downloads are held to the checksums: distributions pack the same data differently.
    checksums = {file: f"md5:{md5}" for file, md5 in zip(FILES, MD5[name], strict=True)}
    paths = PublishedFiles(name, URLS[name], checksums).fetch(root, progress)
    train, train_labels, test, test_labels = map(read_idx, paths)
    if (len(train), len(test)) != (train_labels.size, test_labels.size):
        raise ValueError(f"the images and labels in {paths[0].parent} differ in number.")
    rows = np.arange(len(train) + len(test))
    return Dataset(
        name,
        np.concatenate([train, test]).reshape(rows.size, -1),
        np.concatenate([train_labels, test_labels]).astype(np.intp),
        _splits=[(rows[: len(train)], rows[:0], rows[len(train) :])],
    )
