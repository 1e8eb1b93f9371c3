"""SimCLR: a residual network that learns to tell which distorted views show the same image."""

import math

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn
from torch.nn import functional

from .._base import arguments, devices
from .._base.arguments import Seed
from .._base.docstrings import documented_like
from .._base.runtime import Runtime
from .autoencoder import vae
from .images import Images

TEMPERATURE = 0.5  # A judgement, as are the head's sizes and the strengths of the distortions.


@documented_like(vae)
def simclr(
    images: ArrayLike,
    *,
    width: int = 64,
    epochs: int = 300,
    batch_size: int = 512,
    device: str | torch.device = "auto",
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> NDArray[np.float32]:
    """Trains a ResNet-18 for small images by SimCLR, and embeds them.

    The defaults take days on a CPU. There, use :func:`pretrained`.

    Parameters
    ----------
    width : int
        The number of channels in the first layer.

    Returns
    -------
    ndarray of float32, shape (n, 8 * width)
        Rows of unit length.

    References
    ----------
    Chen et al., "A Simple Framework for Contrastive Learning of Visual Representations".

    Examples
    --------
    >>> simclr(np.zeros((4, 16, 16, 3)), width=2, epochs=1).shape
    (4, 16)
    """
    place, width = devices.choose(device), arguments.count("width", width)
    data, random = Images(images, place, progress), devices.generator("seed", seed, place)
    with torch.device("meta"):
        encoder = _resnet(data.shape[1], width)
        head = nn.Sequential(
            nn.Linear(8 * width, 512), nn.BatchNorm1d(512), nn.ReLU(), nn.Linear(512, 128)
        )
    devices.initialize(network := nn.Sequential(encoder, head), random)
    optimizer = torch.optim.Adam(network.parameters(), weight_decay=1e-6)
    with devices.threads(Runtime(n_jobs)):
        for batch in data.shuffled(epochs, batch_size, random):
            loss = contrastive_loss(network(_distort(batch.repeat(2, 1, 1, 1), random)))
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
        encoder.eval()
        return data.embed(lambda batch: functional.normalize(encoder(batch)), batch_size)


def contrastive_loss(views: Tensor) -> Tensor:
    """How poorly each row picks out its partner, half the table away, by cosine similarity."""
    unit, count = functional.normalize(views), len(views)
    itself = torch.eye(count, dtype=torch.bool, device=views.device)
    partners = torch.arange(count, device=views.device).roll(count // 2)
    logits = (unit @ unit.T / TEMPERATURE).masked_fill(itself, -math.inf)
    return functional.cross_entropy(logits, partners)


def _distort(images: Tensor, random: torch.Generator) -> Tensor:
    """A random crop, mirror image and change of colour for each image."""
    n = len(images)

    def between(low: float, high: float, channels: int = 1) -> Tensor:
        shape = n, channels, 1, 1
        draws = torch.rand(shape, generator=random, dtype=images.dtype, device=images.device)
        return low + (high - low) * draws

    area, aspect = between(0.15, 1).flatten(), between(-0.29, 0.29).flatten().exp()
    sides = torch.stack([area * aspect, area / aspect], dim=1).sqrt().clamp(max=1)
    centers = (1 - sides) * between(-1, 1, 2).flatten(1)
    sides[:, 0] *= torch.where(between(0, 1).flatten() < 0.5, -1, 1)
    frames = torch.cat([torch.diag_embed(sides), centers[:, :, None]], dim=2)
    grid = functional.affine_grid(frames, list(images.shape), align_corners=False)
    # Stopping at the centres of the outer pixels is border padding, which "mps" may lack.
    limits = 1 - 1 / grid.new_tensor([images.shape[3], images.shape[2]])
    crops = functional.grid_sample(images, grid.clamp(-limits, limits), align_corners=False)

    tinted = crops * between(0.6, 1.4) * between(0.85, 1.15, images.shape[1])
    tinted = tinted.mean((1, 2, 3), keepdim=True).lerp(tinted, between(0.6, 1.4))
    tinted = tinted.mean(1, keepdim=True).lerp(tinted, between(0.6, 1.4)).clamp(0, 1)
    colored = torch.where(between(0, 1) < 0.8, tinted, crops)
    return torch.where(between(0, 1) < 0.2, colored.mean(1, keepdim=True), colored)


def _convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs  # twice the channels at half the resolution
        self.body = nn.Sequential(
            _convolution(inputs, outputs, 3, stride),
            nn.ReLU(),
            _convolution(outputs, outputs, 3, 1),
        )
        self.shortcut = nn.Identity() if stride == 1 else _convolution(inputs, outputs, 1, stride)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.body(maps) + self.shortcut(maps))


def _resnet(channels: int, width: int) -> nn.Module:
    widths = [width * factor for factor in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
    return nn.Sequential(
        _convolution(channels, width, 3, 1),
        nn.ReLU(),
        *map(_Residual, widths, widths[1:]),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
    )
