"""The text models that run without torch, and what their files do not say about them.

All are BERT models whose vector for a text is the mean over its tokens.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

WIDTH = 384  # of the vectors of every model here
ENGLISH = ("en",)
# From the documentation of sentence-transformers, with the codes that py3langid gives.
MANY_LANGUAGES = (
    "ar bg bs ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn "
    "mr ms my nl nn no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
# The cards of the E5 models ask for this before any text that is used as features.
E5_NAME, E5_PREFIX = re.compile(r"(?i)\be5-(small|base|large)(-v2|-unsupervised)?$"), "query: "
USUAL_SPREAD = 0.9


@dataclass(frozen=True)
class KnownModel:
    name: str
    revision: str
    fingerprint: str  # of its weights, by which it is recognised in a folder
    max_tokens: int
    languages: tuple[str, ...]
    prefix: str = ""
    # How far a text's vector lies from the mean of all, as a root mean square. It was measured on
    # the sets of `make bench ONLY=texts`. What we put beside the vectors is scaled to match.
    spread: float = USUAL_SPREAD


E5_SMALL = KnownModel(
    name="intfloat/e5-small-v2",
    revision="ffb93f3bd4047442299a41ebb6fa998a38507c52",
    fingerprint="40dea1ac34eb42c6",
    max_tokens=512,
    languages=ENGLISH,
    prefix=E5_PREFIX,
    spread=0.47,
)
MULTILINGUAL_MINILM = KnownModel(
    name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    fingerprint="25667532c2299e0c",
    max_tokens=128,
    languages=tuple(MANY_LANGUAGES.split()),
)
MINILM_L12 = KnownModel(
    name="sentence-transformers/all-MiniLM-L12-v2",
    revision="a50ef00143b4d5391434df20ae11632588ac25be",
    fingerprint="e80468a7b322ebcb",
    max_tokens=128,
    languages=ENGLISH,
)
MINILM_L6 = KnownModel(
    name="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    fingerprint="2386fe2f9d990b30",
    max_tokens=256,
    languages=ENGLISH,
)
MODELS = (E5_SMALL, MULTILINGUAL_MINILM, MINILM_L12, MINILM_L6)


def find(name: str) -> KnownModel | None:
    """The model of that name, or in that folder."""
    return _in_folder(Path(name)) if Path(name).is_dir() else by_name(name)


def by_name(name: str) -> KnownModel | None:
    """sentence-transformers lets its own models go without the owner's name, and so do we."""
    names = name, f"sentence-transformers/{name}"
    return next((model for model in MODELS if model.name in names), None)


def _in_folder(folder: Path) -> KnownModel | None:
    """The model that a folder holds, unless its weights or the way to use them were changed."""
    try:
        fingerprint = _fingerprint(folder) if _pools_by_mean(folder) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError):
        return None  # sentence-transformers may know this layout, or will say what is wrong.
    return next((model for model in MODELS if model.fingerprint == fingerprint), None)


def _fingerprint(folder: Path) -> str | None:
    """A hash of the last matrix. That of the whole file would change on saving the model anew."""
    if (config := json.loads((folder / "config.json").read_bytes()))["model_type"] != "bert":
        return None
    last = config["num_hidden_layers"] - 1
    with safe_open(folder / "model.safetensors", "np") as file:
        weights = file.get_tensor(f"encoder.layer.{last}.output.dense.weight")
    return hashlib.sha256(weights.tobytes()).hexdigest()[:16]


def _pools_by_mean(folder: Path) -> bool:
    """Whether the folder asks for the plain mean of the tokens, with no prompt or further layer."""

    def read(name: str, default: object) -> Any:
        return json.loads(path.read_bytes()) if (path := folder / name).exists() else default

    stock = re.compile(r"sentence_transformers\..*\.(Transformer|Pooling|Normalize)")
    pooling = read("1_Pooling/config.json", {})
    modes = [name for name, is_on in pooling.items() if "pooling_mode_" in name and is_on]
    return (
        (folder / "tokenizer.json").is_file()
        and all(stock.fullmatch(module["type"]) for module in read("modules.json", []))
        and pooling.get("pooling_mode", "mean") == "mean"
        and modes in ([], ["pooling_mode_mean_tokens"])
        and not read("config_sentence_transformers.json", {}).get("default_prompt_name")
    )


def trained_prefix(name: str) -> str | None:
    """For a model outside the catalog. None leaves it to the prompt in the model's own files."""
    return E5_PREFIX if E5_NAME.search(name) else None
