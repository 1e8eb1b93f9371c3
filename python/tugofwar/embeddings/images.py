"""Images as tensors, and passes over them."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from tqdm import tqdm, trange

from .._base import arguments, devices
from ..graph.convert.matrices import plain


class Images:
    """Checked images. Bytes stay bytes, to save memory, and become floats a batch at a time."""

    def __init__(self, images: ArrayLike, device: torch.device, progress: bool) -> None:
        array = arguments.reals("images", plain(images))
        array = array[..., None] if array.ndim == 3 else array
        if array.ndim != 4 or array.shape[3] not in (1, 3) or 0 in array.shape:
            raise ValueError(
                f"images has shape {np.shape(images)}, but must be (n, height, width) or "
                "(n, height, width, 3). Reshape flat rows, and move the channels last."
            )
        self._unit = 255 if array.dtype.kind in "iu" else 1
        inside = ((array >= 0) & (array <= self._unit)).all(axis=(1, 2, 3))
        if (bad := np.flatnonzero(~inside)).size:
            raise ValueError(
                f"image {bad[0]} has a pixel outside 0 to {self._unit}. Give integers up to 255, "
                "or floats up to 1."
            )
        kind = np.float32 if self._unit == 1 else np.uint8
        self._pixels = torch.from_numpy(array.astype(kind)).permute(0, 3, 1, 2).to(device)
        self.shape, self._progress = self._pixels.shape, progress

    def shuffled(self, epochs: int, size: int, random: torch.Generator) -> Iterator[Tensor]:
        """Batches of about ``size``, and never a small remainder."""
        n, size = self.shape[0], arguments.count("batch_size", size, least=2)
        epochs = arguments.count("epochs", epochs)
        for _ in trange(epochs, desc="Training", disable=not self._progress):
            order = torch.randperm(n, generator=random, device=random.device)
            for rows in order.tensor_split(max(1, n // size)):
                yield self._pixels[rows].float() / self._unit

    def embed(self, encode: Callable[[Tensor], Tensor], size: int) -> NDArray[np.float32]:
        n_batches = -(-self.shape[0] // arguments.count("batch_size", size))
        batches = self._pixels.tensor_split(n_batches)
        with torch.inference_mode():
            shown = tqdm(batches, "Embedding", disable=not self._progress)
            codes = [
                part.cpu().numpy()
                for batch in shown
                for part in devices.in_halves(lambda raw: encode(raw.float() / self._unit), batch)
            ]
        return np.concatenate(codes)
