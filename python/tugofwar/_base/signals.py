"""Turns the signals that stop a program into exceptions, so that it can tidy up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# Each signal with the handler that Python starts with. A program's own handlers are left alone.
DEFAULT_HANDLERS = {signal.SIGINT: signal.default_int_handler} | {
    getattr(signal, name): signal.SIG_DFL for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
}


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C leaves the block as ``KeyboardInterrupt``, and SIGTERM and SIGHUP as ``SystemExit``.

    Compiled libraries may swallow such an exception, or report it as a damaged file. It is then
    raised again when the block ends.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[BaseException] = []

    def stop(number: int, frame: FrameType | None) -> None:
        # A shell reports a process that a signal has ended as 128 plus the signal's number.
        received.append(
            KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
        )
        raise received[-1]

    replaced = [n for n, handler in DEFAULT_HANDLERS.items() if signal.getsignal(n) is handler]
    for number in replaced:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in replaced:
            signal.signal(number, DEFAULT_HANDLERS[number])
        if received:
            raise received[0] from None
