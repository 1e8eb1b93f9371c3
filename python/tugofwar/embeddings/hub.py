"""An image encoder that is already trained."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn import functional

from .._base import arguments, devices
from .._base.docstrings import documented_like
from .._base.extras import requires_extra
from .._base.runtime import Runtime
from .autoencoder import vae
from .images import Images

# DINOv2 was trained on pixels standardised by ImageNet's statistics.
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SIZE, PATCH_SIZE = 224, 14  # The sides, in pixels, of DINOv2's usual input and of its patches.

Name: TypeAlias = str | os.PathLike[str]


@documented_like(vae)
def pretrained(
    images: ArrayLike,
    *,
    model: Name = "facebook/dinov2-small",
    size: int = SIZE,
    batch_size: int = 64,
    device: str | torch.device = "auto",
    n_jobs: int | None = None,
    progress: bool = False,
) -> NDArray[np.float32]:
    """Embeds images with a model that is already trained: DINOv2, ViT, ResNet, CLIP and the like.

    Parameters
    ----------
    model : str or path-like
        A name on the Hugging Face hub, which is downloaded once, or a folder.
    size : int
        For DINOv2, images are resized to ``size`` by ``size``. Smaller is quicker, and the features
        are worse. Other models prepare images as their own image processor says.

    Returns
    -------
    ndarray of float32, shape (n, the model's width)
        Rows of unit length.

    References
    ----------
    Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision".

    Examples
    --------
    A tiny untrained model in a folder stands in for the download.

    >>> from transformers import Dinov2Config, Dinov2Model
    >>> Dinov2Model(Dinov2Config(hidden_size=12, num_hidden_layers=1)).save_pretrained("tiny")
    >>> pretrained(np.zeros((4, 8, 8)), model="tiny", size=28).shape
    (4, 12)
    """
    place, size = devices.choose(device), arguments.count("size", size, least=PATCH_SIZE)
    # Images are resized on the CPU, since "mps" lacks the filter.
    data = Images(images, torch.device("cpu"), progress)
    network = ImageModel(model, None, place, progress, size)
    with devices.threads(Runtime(n_jobs)):
        return data.embed(lambda batch: network.encode(network.prepare(batch)), batch_size)


class ImageModel:
    def __init__(
        self,
        name: Name,
        revision: str | None,
        device: torch.device,
        progress: bool,
        size: int = SIZE,
    ) -> None:
        self._name, self._device = name, device
        with quietly(progress):
            self._network, self._has_pooler = _load(name, revision)
            self._prepare = _preparation(name, revision, self._network.config.model_type, size)
        self._network.to(device).eval()

    @cached_property
    def width(self) -> int:
        return self.pictures([np.zeros((SIZE, SIZE, 3), np.uint8)], Runtime()).shape[1]

    def prepare(self, batch: Tensor) -> Tensor:
        return self._prepare(batch.expand(-1, 3, -1, -1))

    def encode(self, pixels: Tensor) -> Tensor:
        network, pixels = self._network, pixels.to(self._device, torch.float32)
        # A model of both images and text, such as CLIP, has a method for the images alone.
        output = getattr(network, "get_image_features", network)(pixel_values=pixels)
        if not isinstance(output, Tensor):  # Without a trained pooler, we take the class token.
            by_token = not self._has_pooler and output.last_hidden_state.ndim == 3
            output = output.last_hidden_state[:, 0] if by_token else output.get("pooler_output")
        if output is None:
            raise _refusal(self._name, "gives no single vector for an image")
        return functional.normalize(output.flatten(1))

    def pictures(self, images: list[Any], runtime: Runtime) -> NDArray[np.float32]:
        """The vectors of RGB images of any sizes."""
        with devices.threads(runtime), torch.inference_mode():
            tensors = (torch.from_numpy(np.array(image)).permute(2, 0, 1)[None] for image in images)
            batches = [self.prepare(tensor.float() / 255) for tensor in tensors]
            if len({batch.shape for batch in batches}) == 1:
                batches = [torch.cat(batches)]
            parts = [part for batch in batches for part in devices.in_halves(self.encode, batch)]
            return torch.cat(parts).cpu().numpy()


def _load(model: Name, revision: str | None) -> tuple[Any, bool]:
    """The network, and whether its pooler is trained: ViT classifiers are saved without theirs."""
    from transformers import AutoModel  # slow to import

    network, report = AutoModel.from_pretrained(
        model,
        revision=revision,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if network.main_input_name != "pixel_values" and not hasattr(network, "get_image_features"):
        raise _refusal(model, f"is a {network.config.model_type} model, which takes no images")
    # Older files lack this counter, which only training reads.
    missing = [key for key in report["missing_keys"] if not key.endswith("num_batches_tracked")]
    if untrained := sorted(key for key in missing if not key.startswith("pooler.")):
        raise _refusal(model, f"has no trained weights for {untrained[0]}")
    return network.float(), not missing


def _preparation(
    model: Name, revision: str | None, kind: str, size: int
) -> Callable[[Tensor], Tensor]:
    """From pixels between 0 and 1 to what the model was trained on."""
    if kind == "dinov2":  # it takes any size, so the whole image is kept and not cropped
        mean, deviation = torch.tensor([MEAN, DEVIATION], dtype=torch.float32)[:, :, None, None]
        resize = partial(functional.interpolate, size=(size, size), mode="bicubic", antialias=True)
        return lambda batch: (resize(batch) - mean) / deviation
    if size != SIZE:
        raise ValueError(f"size is for DINOv2, and a {kind} model sets its own. Leave it out.")
    from transformers import AutoImageProcessor

    try:
        processor = AutoImageProcessor.from_pretrained(
            model, revision=revision, trust_remote_code=False
        )
    except OSError as error:
        raise _refusal(model, "has no image processor that says how to prepare images") from error

    def prepare(batch: Tensor) -> Tensor:
        pictures = list((255 * batch).round().byte().numpy())
        inputs = processor(images=pictures, input_data_format="channels_first", return_tensors="pt")
        return inputs["pixel_values"]

    return prepare


def _refusal(model: Name, fault: str) -> ValueError:
    return ValueError(
        f"model {os.fspath(model)!r} {fault}. Choose an image encoder such as "
        "'facebook/dinov2-small' or 'microsoft/resnet-50'."
    )


@contextmanager
def quietly(progress: bool) -> Iterator[None]:
    """Keeps transformers from printing its reports and, without ``progress``, its bars."""
    with requires_extra("torch"):
        from transformers.utils import logging

    level, hidden = logging.get_verbosity(), not progress and logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if hidden:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if hidden:
            logging.enable_progress_bar()
