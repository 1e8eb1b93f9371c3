"""The errors for a stored file that cannot be opened."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._base.signals import interruptible


class NewerFormatError(ValueError):
    """The file is whole, but was written by a later release."""


def check_version(name: str, version: int, newest: int) -> None:
    if version > newest:
        raise NewerFormatError(
            f"the {name} was stored in format {version}, and this release reads up to {newest}. "
            "Upgrade tugofwar."
        )


@contextmanager
def reading(path: object, writer: str, cure: str) -> Iterator[None]:
    """Reports damage in one way. zipfile, zlib, NumPy and json raise a dozen errors for it."""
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
