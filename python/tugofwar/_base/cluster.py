"""A connection to a Dask cluster whose workers can run this package."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from typing import Any

from .extras import requires_extra

# Judgements: the seconds to wait for the scheduler, and for its first worker.
CONNECT_TIMEOUT, WORKER_TIMEOUT = 10.0, 60.0
# Our tasks take large arrays on purpose, so Dask's warning about large task graphs is turned off.
CONFIG = {"distributed.admin.large-graph-warning-threshold": "1 TB"}


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Yields a Dask client. Leaving the block cancels its tasks."""
    with requires_extra("dask"):
        import dask
        import distributed

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            client = distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"no Dask scheduler answers at {address}. Check the address.") from error
    with client, dask.config.set(CONFIG):
        check_workers(client)
        yield client


def check_workers(client: Any) -> list[str]:
    """Waits for a worker, checks that all run this version, and returns their addresses."""
    try:
        client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
    except TimeoutError:
        raise OSError(
            f"the Dask scheduler at {client.scheduler.address} has no worker. Start one, and run "
            "the same command again."
        ) from None
    ours = metadata.version("tugofwar")
    versions = client.run(metadata.version, "tugofwar", on_error="return")
    for worker, version in sorted(versions.items()):
        # An OSError means that the worker has just died, which the job can survive.
        if version != ours and not isinstance(version, OSError):
            theirs = f"tugofwar {version}" if isinstance(version, str) else "no tugofwar"
            raise OSError(
                f"the worker {worker} has {theirs}, and this machine has {ours}. Install the same "
                "version on every worker."
            )
    return sorted(versions)
