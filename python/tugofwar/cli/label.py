"""``tugofwar label``."""

import sys
from argparse import Namespace

from ..io.output import write_text
from ..workflow.label import LabelResult, label
from . import settings
from .spelling import say
from .summary import describe, describe_start


def run(flags: Namespace) -> None:
    result = label(settings.label_job(flags))
    if isinstance(result, LabelResult) and flags.output is None:
        write_text([result.table], sys.stdout.buffer, ",")
        sys.stdout.flush()
    lines = describe(result) if isinstance(result, LabelResult) else describe_start(result)
    for title, text in lines:
        say(f"{title:13}", text, flags)
