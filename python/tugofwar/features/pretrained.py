"""A pretrained model by its name and exact version, which are known without loading it."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from .._base.extras import needing
from .._base.messages import Argument, Message
from .cache import Cache
from .part import Resources

# For each kind of model, the cure that needs none.
OTHERWISE = {
    "text": Message("\nOr pass ", Argument("encoder", "tfidf"), ", which needs no model."),
    "image": Message(),
}


# A kind's name in the cache. Change it whenever its items are prepared in another way.
CACHE_NAMES = {"text": "text", "image": "image 2"}


@dataclass(frozen=True)
class Pretrained:
    kind: str
    name: str  # on the hub, or the full path of a folder
    revision: str  # the hub's commit, or a hash of the folder's files
    width: int

    @classmethod
    def find(cls, kind: str, name: str, resources: Resources) -> Self:
        """The version on this machine. It is loaded only if nothing of it is in the cache."""
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        if (revision := _revision(kind, name)) is None:
            network = _load(kind, name, None, resources.device, resources.runtime.progress)
            return cls(kind, name, _revision(kind, name) or "main", network.width)
        model = cls(kind, name, revision, 0)
        width = model.cache(resources).width() or model.network(resources).width
        return cls(kind, name, revision, width)

    def cache(self, resources: Resources) -> Cache:
        name = "" if Path(self.name).is_absolute() else self.name  # a folder may be moved
        return Cache(f"{CACHE_NAMES[self.kind]} {name} {self.revision}", resources)

    def network(self, resources: Resources) -> Any:
        shown = resources.runtime.progress
        return _load(self.kind, self.name, self.revision, resources.device, shown)


def _revision(kind: str, name: str) -> str | None:
    if (folder := Path(name)).is_dir():
        whole = hashlib.sha256()
        for path in sorted(own.relative_to(folder) for own in folder.rglob("*") if own.is_file()):
            if not any(part.startswith(".") for part in path.parts):
                with (folder / path).open("rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()
    if folder.is_absolute() or name.startswith("."):
        raise _refusal(kind, name, "there is no such folder")
    with needing("torch", OTHERWISE[kind]):
        from huggingface_hub import try_to_load_from_cache
    try:
        # sentence-transformers looks for a name without an owner among its own.
        found = (
            try_to_load_from_cache(own, file)
            for own in [name, *[f"sentence-transformers/{name}"] * ("/" not in name)]
            for file in ("config.json", "modules.json")
        )
        return next((Path(path).parent.name for path in found if isinstance(path, str)), None)
    except ValueError as error:
        raise _refusal(kind, name, str(error)) from None


@lru_cache(maxsize=2)
def _load(kind: str, name: str, revision: str | None, device: str, progress: bool) -> Any:
    with needing("torch", OTHERWISE[kind]):
        import torch  # noqa: F401  # so that this message comes first

        from .._base import devices
        from ..embeddings.hub import ImageModel

        loader: Any = ImageModel
        if kind == "text":
            from ..embeddings.sentences import TextModel

            loader = TextModel
    if Path(name).is_absolute():
        if _revision(kind, name) != revision:
            raise _refusal(kind, name, "its files have changed since the fit")
        revision = None
    place = devices.choose_dense(device)
    try:
        return loader(name, revision, place, progress)
    except (ModuleNotFoundError, MemoryError):
        raise
    except Exception as error:  # the hub, the tokenizers and safetensors each have their own
        raise _refusal(kind, name, str(error)) from error


def _refusal(kind: str, name: str, reason: str) -> ValueError:
    reason = " ".join(reason.split())[:300].removesuffix(".")
    if "trust_remote_code" in reason or "third-party code" in reason or "custom code" in reason:
        reason = "it brings code of its own, which is never run"
    return ValueError(
        Message(
            f"the {kind} model {name!r} cannot be loaded ({reason}). Check the network, or name "
            "a folder or a model on the Hugging Face hub with ",
            Argument("encoder"),
            ".",
            OTHERWISE[kind],
        )
    )
