"""A variational autoencoder."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from .._base import arguments, devices
from .._base.arguments import Seed
from .._base.docstrings import documented
from .._base.runtime import Runtime
from .images import Images

# Judgements: the width of the hidden layers, and the images to embed at a time after training.
HIDDEN, EMBEDDING_BATCH = 400, 4096


@documented
def vae(
    images: ArrayLike,
    *,
    dimensions: int = 20,
    epochs: int = 50,
    batch_size: int = 128,
    device: str | torch.device = "auto",
    seed: Seed = 0,
    n_jobs: int | None = None,
    progress: bool = False,
) -> NDArray[np.float32]:
    """Trains a variational autoencoder with one hidden layer each way, and embeds the images.

    Parameters
    ----------
    images : array-like of shape (n, height, width) or (n, height, width, 3)
        Integers from 0 to 255, or floats from 0 to 1.
    dimensions : int
        The number of latent dimensions.
    epochs : int
        The number of passes over the images.
    batch_size : int
        About how many images go through the network at once.
    device : str or torch.device
        Where to compute. "auto" is a CUDA GPU if there is one.
    n_jobs : int or None
        The number of torch's threads. None leaves torch's own setting, and -1 takes all cores.

    Returns
    -------
    ndarray of float32, shape (n, dimensions)
        The latent means.

    References
    ----------
    Kingma and Welling, "Auto-Encoding Variational Bayes".

    Examples
    --------
    >>> vae(np.zeros((4, 8, 8)), dimensions=2, epochs=1).shape
    (4, 2)
    """
    place, width = devices.choose(device), arguments.count("dimensions", dimensions)
    data, random = Images(images, place, progress), devices.generator("seed", seed, place)
    pixels = data.shape[1:].numel()
    with torch.device("meta"):
        encoder = nn.Sequential(nn.Linear(pixels, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 2 * width))
        decoder = nn.Sequential(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, pixels))
    devices.initialize(both := nn.ModuleList([encoder, decoder]), random)
    optimizer = torch.optim.Adam(both.parameters(), fused=True)
    with devices.threads(Runtime(n_jobs)):
        for batch in data.shuffled(epochs, batch_size, random):
            mean, log_variance = encoder(flat := batch.flatten(1)).chunk(2, dim=1)
            noise = torch.randn(mean.shape, generator=random, dtype=mean.dtype, device=place)
            logits = decoder(mean + noise * torch.exp(log_variance / 2))
            divergence = torch.sum(mean**2 + log_variance.exp() - 1 - log_variance) / 2
            loss = binary_cross_entropy_with_logits(logits, flat, reduction="sum") + divergence
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
        return data.embed(lambda batch: encoder(batch.flatten(1))[:, :width], EMBEDDING_BATCH)
