"""What the users of torch share: devices, seeded layers, and thread counts."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import arguments
from .arguments import Seed
from .extras import requires_extra
from .messages import Argument, Message, warn
from .runtime import Runtime

with requires_extra("torch"):
    import torch


def choose(device: "str | torch.device") -> torch.device:
    """The device, checked. "auto" is a CUDA GPU if there is one."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, dtype=torch.float32, device=device).device
    # Which of these comes up depends on the device and on how torch was built.
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise ValueError(f"device {device!r} cannot be used ({reason}). Try 'cpu'.") from None


def choose_dense(device: "str | torch.device") -> torch.device:
    """As ``choose``, for work that Apple's GPUs can do too."""
    return choose("mps" if device == "auto" and torch.backends.mps.is_available() else device)


def choose_sparse(device: "str | torch.device") -> torch.device:
    """As ``choose``, for work with sparse matrices in compressed rows."""
    if (chosen := choose(device)).type != "mps":
        return chosen
    warn("the device 'mps' has no sparse products, so this runs on the CPU. Pass device='cpu'.")
    return torch.device("cpu")


def generator(name: str, seed: Seed, device: torch.device) -> torch.Generator:
    """A separate random stream, so that torch's global one is neither read nor changed."""
    return torch.Generator(device).manual_seed(arguments.seed(name, seed))


def initialize(network: torch.nn.Module, random: torch.Generator) -> None:
    """Allocates and initialises a network that was built on the "meta" device.

    torch's layers would initialise themselves from the global random stream. This draws the same
    distributions from ``random``, in ``float32`` whatever torch's default type is.
    """
    network.float().to_empty(device=random.device)
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
            limit = 1 / math.sqrt(layer.weight[0].numel())
            for parameter in layer.parameters():
                torch.nn.init.uniform_(parameter, -limit, limit, generator=random)
        elif isinstance(layer, torch.nn.BatchNorm1d | torch.nn.BatchNorm2d):
            layer.reset_parameters()


@contextmanager
def threads(runtime: Runtime) -> Iterator[None]:
    """Holds torch to ``n_jobs``, if that was given."""
    before = torch.get_num_threads()
    try:
        if runtime.n_jobs is not None:
            torch.set_num_threads(runtime.threads)
        yield
    finally:
        torch.set_num_threads(before)


def in_halves(work: Callable[[Any], Any], batch: Any) -> list[Any]:
    """The results for a batch, which is split as often as it takes to fit the device's memory."""
    try:
        return [work(batch)]
    except RuntimeError as error:  # Apple's GPUs have no class of error for it
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise
    # We retry outside the handler, because its traceback would keep the failed batch on the device.
    if (half := len(batch) // 2) == 0:
        raise MemoryError(
            Message("The device cannot hold even one item. Pass ", Argument("device", "cpu"), ".")
        )
    return in_halves(work, batch[:half]) + in_halves(work, batch[half:])


def has_full_precision() -> bool:
    """Whether products of ``float32`` keep all their bits, by any of torch's settings for that."""
    try:
        return torch.get_float32_matmul_precision() == "highest"
    except RuntimeError:  # torch raises this once a backend's fp32_precision has been set.
        return False
