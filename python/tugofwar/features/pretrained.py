"""Finds pretrained models, and loads those that run on torch.

A model is known by its name and exact version, which are found without loading it. So a run whose
vectors are all in the cache never loads the model.
"""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .._base.extras import requires_extra
from .._base.messages import Advice, Argument, Message
from .cache import Cache
from .part import Resources

# What an error suggests when a model of each kind cannot be had.
ALTERNATIVES = {
    "text": Advice("\nOr pass ", Argument("encoder", "tfidf"), ", which needs no model."),
    "image": Message(),
}

# The latest model of each kind, with its name, revision and device.
_loaded: dict[str, tuple[tuple[str, str | None, str], Any]] = {}


@dataclass(frozen=True)
class Pretrained:
    kind: str
    name: str  # on the hub, or the full path of a folder
    revision: str  # the hub's commit, or a hash of the folder's files
    width: int

    @classmethod
    def find(cls, kind: str, name: str, resources: Resources, variant: str = "") -> Self:
        """The version on this machine. The model is loaded only if no cache tells its width."""
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        if (revision := local_revision(kind, name)) is None:
            network = _load(kind, name, None, resources)
            revision = local_revision(kind, name) or "main"
            _loaded[kind] = (name, revision, resources.device), network
        model = cls(kind, name, revision, 0)
        width = model.cache(resources, variant).width() or model.network(resources).width
        return cls(kind, name, revision, width)

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_absolute()

    def cache(self, resources: Resources, variant: str = "") -> Cache:
        """``variant`` names whatever else decides the vectors, such as a prefix."""
        name = "" if self.is_folder else self.name  # a folder may be moved
        return Cache(f"{self.kind} {name} {self.revision} {variant}", resources)

    def network(self, resources: Resources) -> Any:
        key = self.name, self.revision, resources.device
        if self.kind not in _loaded or _loaded[self.kind][0] != key:
            self.check_unchanged()
            revision = None if self.is_folder else self.revision
            _loaded[self.kind] = key, _load(self.kind, self.name, revision, resources)
        return _loaded[self.kind][1]

    def check_unchanged(self) -> None:
        # A model stored in format 1 has a hash that leaves out linked subfolders.
        hashes = (_folder_hash(Path(self.name), follow_links) for follow_links in (True, False))
        if self.is_folder and self.revision not in hashes:
            fault = "its files have changed" if Path(self.name).is_dir() else "it is gone"
            raise ValueError(
                f"the fit used the {self.kind} model in {self.name}, but {fault}. Restore that "
                "folder as it was, or fit again."
            )


def local_revision(kind: str, name: str) -> str | None:
    """A hash of a folder's files, or the commit downloaded from the hub. None if there is none."""
    if (folder := Path(name)).is_dir():
        return _folder_hash(folder, follow_links=True)
    if folder.is_absolute() or name.startswith("."):
        raise refusal(kind, name, "there is no such folder")
    from huggingface_hub import try_to_load_from_cache

    try:
        # sentence-transformers looks for a name without an owner among its own.
        paths = (
            try_to_load_from_cache(repository, file)
            for repository in [name, *[f"sentence-transformers/{name}"] * ("/" not in name)]
            for file in ("config.json", "modules.json")
        )
        return next((Path(path).parent.name for path in paths if isinstance(path, str)), None)
    except ValueError as error:
        raise refusal(kind, name, str(error)) from None


def _folder_hash(folder: Path, follow_links: bool) -> str:
    walk, whole = os.walk(folder, followlinks=follow_links), hashlib.sha256()
    for path in sorted(Path(parent, name) for parent, _, names in walk for name in names):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not is_hidden:
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def _load(kind: str, name: str, revision: str | None, resources: Resources) -> Any:
    with requires_extra("torch", ALTERNATIVES[kind]):
        import torch  # noqa: F401  # If the whole extra is missing, the error should name torch.

        from .._base import devices
        from ..embeddings.hub import ImageModel

        loader: Any = ImageModel
        if kind == "text":
            from ..embeddings.sentences import TextModel

            loader = TextModel
    place = devices.choose_dense(resources.device)
    try:
        return loader(name, revision, place, resources.runtime.progress)
    except (ModuleNotFoundError, MemoryError):
        raise
    except Exception as error:  # The hub, tokenizers and safetensors share no class of error.
        raise refusal(kind, name, str(error)) from error


def refusal(kind: str, name: str, reason: str) -> ValueError:
    reason = " ".join(reason.split())[:300].removesuffix(".")
    # The libraries would advise trusting the model's code, for which we have no option.
    if "trust_remote_code" in reason or "third-party code" in reason or "custom code" in reason:
        reason = "it brings code of its own, which is never run"
    return ValueError(
        Message(
            f"the {kind} model {name!r} cannot be loaded ({reason}). Check the network",
            Advice(
                ", or name a folder or a model on the Hugging Face hub with ", Argument("encoder")
            ),
            ".",
            ALTERNATIVES[kind],
        )
    )
