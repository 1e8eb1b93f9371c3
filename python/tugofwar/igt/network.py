"""The parts that the networks are built and trained from."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .._base import devices


class Examples(NamedTuple):
    rows: Tensor
    codes: Tensor


class TrainingSet(NamedTuple):
    train: Examples
    validation: Examples | None
    n_classes: int
    random: torch.Generator


def layers(widths: list[int], random: torch.Generator) -> nn.ModuleList:
    stack = nn.ModuleList(nn.Linear(*pair, device="meta") for pair in pairwise(widths))
    devices.initialize(stack, random)
    return stack


def drop(values: Tensor, rate: float, random: torch.Generator | None) -> Tensor:
    """Dropout that draws from ``random``. With None, as in prediction, nothing is dropped."""
    if random is None or rate == 0:
        return values
    draws = torch.rand(values.shape, generator=random, dtype=values.dtype, device=values.device)
    return values * draws.ge_(rate).div_(1 - rate)
