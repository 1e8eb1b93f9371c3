"""Quiet loading of pretrained models."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._base.extras import needing


@contextmanager
def quietly(progress: bool) -> Iterator[None]:
    """Keeps transformers from printing its reports and, without ``progress``, its bars."""
    with needing("torch"):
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
