"""Calls from one worker straight to another, which pass neither the scheduler nor the user.

A Dask task costs milliseconds in the scheduler, which is too much for work that goes back and forth
hundreds of times. So one long task leads, and calls the other workers over the connections that
Dask keeps between them, as Dask's own shuffle does.
"""

import asyncio
import pickle
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

HANDLER = "tugofwar_call"  # The name under which a worker's server takes these calls.


class WorkerLostError(Exception):
    """A worker has died or cannot be reached, and what it held in memory is gone."""


class Reply(NamedTuple):
    """What a call returns. Its worker sends the ``deliveries`` before the caller gets ``value``.

    A delivery is a worker's address and a call to make there. That call must be quick, since it
    does not wait for a free thread.
    """

    value: Any
    deliveries: Sequence[tuple[str, Callable[[], None]]] = ()


class Peers:
    """Stands for the workers where there is no cluster, and makes the calls in this process."""

    def call(self, workers: Sequence[str], calls: Sequence[Callable[[], Reply]]) -> list[Any]:
        """Makes each call on the worker at its place, and returns the values of the replies."""
        replies = [call() for call in calls]
        for reply in replies:
            for _, deliver in reply.deliveries:
                deliver()
        return [reply.value for reply in replies]


class ClusterPeers(Peers):
    """Make it within the leading task, once every worker has run ``listen``."""

    def __init__(self) -> None:
        import distributed

        self._worker = distributed.get_worker()
        self._task = self._worker.state.tasks[self._worker.get_current_task()]
        distributed.secede()  # The calls to this worker need the thread that the task occupies.

    def call(self, workers: Sequence[str], calls: Sequence[Callable[[], Reply]]) -> list[Any]:
        # Dask cannot interrupt a task, so without this it would outlive a command that was killed.
        if self._task.state == "cancelled":
            raise OSError("the command that started this work has gone.")
        sending = _send_all(self._worker, list(zip(workers, calls, strict=True)), False)
        return asyncio.run_coroutine_threadsafe(sending, self._worker.loop.asyncio_loop).result()


def listen(dask_worker: Any) -> None:
    async def receive(call: bytes, is_delivery: bool) -> bytes:
        """Sends an error back as data, so that a full disk is not taken for a broken connection."""
        try:
            return pickle.dumps((await _make(dask_worker, pickle.loads(call), is_delivery), None))
        except Exception as error:
            return pickle.dumps((None, error))

    dask_worker.handlers[HANDLER] = receive


async def _send_all(worker: Any, calls: Sequence[tuple[str, Any]], is_delivery: bool) -> list[Any]:
    return await asyncio.gather(*(_send(worker, *pair, is_delivery) for pair in calls))


async def _send(worker: Any, address: str, call: Any, is_delivery: bool) -> Any:
    if address == worker.address:
        return await _make(worker, call, is_delivery)
    remote = getattr(worker.rpc(address), HANDLER)
    try:
        answer = await remote(call=pickle.dumps(call), is_delivery=is_delivery)
    except OSError:
        answer = None
    if answer is None:  # A new worker at a dead one's address answers so, as it does not listen.
        raise WorkerLostError(f"{worker.address} got no answer from {address}")
    value, error = pickle.loads(answer)
    if error is not None:
        raise error
    return value


async def _make(worker: Any, call: Any, is_delivery: bool) -> Any:
    if is_delivery:
        return call()
    reply = await asyncio.get_running_loop().run_in_executor(worker.executor, call)
    await _send_all(worker, reply.deliveries, True)
    return reply.value
