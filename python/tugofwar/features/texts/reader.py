"""A text model, with all the settings that decide its vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..._base.arguments import Integers, Singles
from ..cache import Embedded, digest
from ..part import EncodingReport, Resources
from ..pretrained import Pretrained, local_revision
from . import catalog
from .catalog import KnownModel
from .pieces import Network, Pooler

# A model of the catalog reads pieces of this length, since longer ones cost more for each token.
# Any other model reads pieces as long as it can.
PIECE_TOKENS = 128
MAX_PIECES = 16  # A judgement, which bounds the time for one text. See ``max_pieces``.


@dataclass(frozen=True)
class Reader:
    model: Pretrained
    prefix: str | None  # None stands for the prompt in the model's files.
    precision: str | None  # On a CPU: "int8" or "float32" for CTranslate2, or None for torch.
    piece_tokens: int | None  # None is as many as the model takes.
    max_pieces: int  # At most about so many times ``piece_tokens`` of a text are read.

    @classmethod
    def of_known(cls, known: KnownModel, name: str, prefix: str | None) -> Self:
        """``name`` is the model's name, or a folder that holds it."""
        model = Pretrained("text", known.name, known.revision, catalog.WIDTH)
        if Path(name).is_dir():
            folder = str(Path(name).resolve())
            model = Pretrained("text", folder, local_revision("text", folder) or "", catalog.WIDTH)
        prefix = known.prefix if prefix is None else prefix
        return cls(model, prefix, "int8", PIECE_TOKENS, MAX_PIECES)

    @classmethod
    def of_other(cls, name: str, prefix: str | None, resources: Resources) -> Self:
        prefix = catalog.trained_prefix(name) if prefix is None else prefix
        settings = prefix, None, None, MAX_PIECES
        return cls(Pretrained.find("text", name, resources, repr(settings)), *settings)

    def vectors(self, texts: list[str], resources: Resources, findings: EncodingReport) -> Singles:
        """A vector of length 1 for each text, and zeros for an empty one."""
        from . import engine  # TF-IDF and tables have no use for its libraries.

        precision = self.precision if self.precision and engine.runs_on(resources.device) else None

        def embed(rows: Integers) -> Iterator[Embedded]:
            network: Network
            if precision and self.piece_tokens:
                network = engine.load(self.model, precision, self.piece_tokens, resources)
            else:
                network = self.model.network(resources)
            piece_tokens = min(self.piece_tokens or network.max_tokens, network.max_tokens)
            pooler = Pooler(network, self.prefix, piece_tokens, piece_tokens * self.max_pieces)
            return pooler.embed([texts[row] for row in rows], resources.runtime)

        settings = self.prefix, precision, self.piece_tokens, self.max_pieces
        keys = [digest(text.encode()) if text else None for text in texts]
        cache = self.model.cache(resources, repr(settings))
        return cache.fill(keys, self.model.width, embed, findings)
