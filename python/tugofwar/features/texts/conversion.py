"""A program that writes a BERT model's weights in CTranslate2's format, with NumPy alone.

Its arguments are the model's folder, the folder to write, and "int8" or "float32". It runs in a
process of its own, since CTranslate2's converters import torch wherever that is installed.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file


def convert(source: Path, target: Path, precision: str) -> None:
    from ctranslate2 import specs

    config = json.loads((source / "config.json").read_bytes())
    weights = load_file(source / "model.safetensors")

    def fill(layer: Any, *names: str, fields: tuple[str, str] = ("weight", "bias")) -> None:
        """The layers with several names are joined into one."""
        for field, suffix in zip(fields, ("weight", "bias"), strict=True):
            setattr(layer, field, np.concatenate([weights[f"{name}.{suffix}"] for name in names]))

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of the first type, so that type's vector is added to each position's.
    positions = weights["embeddings.position_embeddings.weight"]
    first_type = weights["embeddings.token_type_embeddings.weight"][0]
    encoder.position_encodings.encodings = positions + first_type
    norm = "gamma", "beta"
    fill(encoder.layernorm_embedding, "embeddings.LayerNorm", fields=norm)
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        projections = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        fill(attention.linear[0], *projections)
        fill(attention.linear[1], f"{name}.attention.output.dense")
        fill(attention.layer_norm, f"{name}.attention.output.LayerNorm", fields=norm)
        fill(layer.ffn.linear_0, f"{name}.intermediate.dense")
        fill(layer.ffn.linear_1, f"{name}.output.dense")
        fill(layer.ffn.layer_norm, f"{name}.output.LayerNorm", fields=norm)
    model = specs.TransformerEncoderModelSpec(encoder)
    # The engine is given token numbers, so it needs no names for them.
    model.register_vocabulary(list(map(str, range(config["vocab_size"]))))
    model.config.unk_token, model.config.layer_norm_epsilon = "0", config["layer_norm_eps"]
    model.validate()
    model.optimize(precision)
    model.save(str(target))


if __name__ == "__main__":
    sys.modules["torch"] = None  # type: ignore[assignment]  # This makes its import fail at once.
    convert(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
