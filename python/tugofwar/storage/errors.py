"""The errors for a stored file that cannot be opened."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._base.signals import interruptible


class NewerFormatError(ValueError):
    pass


@contextmanager
def reading(path: object, writer: str, cure: str) -> Iterator[None]:
    """Damage comes up as a dozen kinds of error, from zipfile, zlib, NumPy and json."""
    try:
        with interruptible():
            yield
    except NewerFormatError as error:
        raise ValueError(f"{path}: {error}") from None
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise ValueError(
            f"{path} is damaged, or was not written by {writer} ({reason}). {cure}"
        ) from error
