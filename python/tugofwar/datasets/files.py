"""Finds a data set's files, or downloads them."""

import hashlib
import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pooch

Root: TypeAlias = str | os.PathLike[str] | None


@dataclass(frozen=True)
class PublishedFiles:
    folder: str
    url: str
    checksums: Mapping[str, str]

    def find(self, root: Root) -> list[Path] | None:
        """The files, in the order of ``checksums``, if the user has them all."""
        if base := root or os.environ.get("TUGOFWAR_DATA"):
            base = Path(base).expanduser()
            # MNIST and Fashion-MNIST share their file names, so a general folder must say which.
            for folder in (base / self.folder, base) if root else (base / self.folder,):
                paths = [_packed_or_not(folder / name) for name in self.checksums]
                if all(path.is_file() for path in paths):
                    return paths
        return None

    def fetch(self, root: Root, progress: bool) -> list[Path]:
        """The user's files, or downloads. Only the user's cache is ever written to."""
        if paths := self.find(root):
            return paths
        if root:
            raise FileNotFoundError(
                f"neither {Path(root) / self.folder} nor {root} holds all of "
                f"{', '.join(self.checksums)}. Put them there, or leave out root to download."
            )
        cache = pooch.os_cache("tugofwar") / self.folder
        try:
            return [
                Path(pooch.retrieve(self.url + name, checksum, name, cache, progressbar=progress))
                for name, checksum in self.checksums.items()
            ]
        except OSError as error:
            raise OSError(
                f"could not download from {self.url} to {cache} ({type(error).__name__}). Put "
                f"{', '.join(self.checksums)} in a folder, and pass it as root."
            ) from error

    def check(self, name: str, path: Path, file: Any) -> None:
        """A pickle can run code, so it is opened only if it is exactly the published file."""
        algorithm, _, checksum = self.checksums[name].rpartition(":")
        if hashlib.file_digest(file, algorithm or "sha256").hexdigest() != checksum:
            raise ValueError(f"{path} fails its checksum. Get it again from {self.url}{name}.")
        file.seek(0)


def _packed_or_not(path: Path) -> Path:
    return path.with_suffix("") if path.suffix == ".gz" and not path.exists() else path


class Unpickler(pickle.Unpickler):
    """The files were written by Python 2, and name modules that have moved since."""

    def find_class(self, module: str, name: str) -> Any:
        moved = {
            "scipy.sparse.csr": "scipy.sparse",
            "numpy.core.multiarray": "numpy._core.multiarray",
        }
        return super().find_class(moved.get(module, module), name)
