"""A connection to a Dask cluster whose workers can run this package."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from typing import Any

from .extras import needing

CONNECTING, WAITING = 10.0, 60.0  # seconds, for the scheduler and for its first worker
# Arguments are arrays, which Dask would take for a task graph that has grown by mistake.
CONFIG = {"distributed.admin.large-graph-warning-threshold": "1 TB"}


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client. Leaving the block cancels its tasks."""
    with needing("dask"):
        import dask
        import distributed

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            client = distributed.Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {address}. Check the address.") from error
    with client, dask.config.set(CONFIG):
        check_workers(client)
        yield client


def check_workers(client: Any) -> list[str]:
    """Waits for at least one, and gives their addresses."""
    try:
        client.wait_for_workers(1, timeout=WAITING)
    except TimeoutError:
        raise OSError(
            f"the Dask scheduler at {client.scheduler.address} has no worker. Start one, and run "
            "the same command again."
        ) from None
    own, found = (
        metadata.version("tugofwar"),
        client.run(metadata.version, "tugofwar", on_error="return"),
    )
    for worker, version in sorted(found.items()):
        if version != own and not isinstance(version, OSError):  # which means that it just died
            theirs = f"tugofwar {version}" if isinstance(version, str) else "no tugofwar"
            raise OSError(
                f"the worker {worker} has {theirs}, and this machine has {own}. Install the same "
                "version on every worker."
            )
    return sorted(found)
