"""``tugofwar predict``."""

import sys
from argparse import Namespace

from ..io.output import write_tables, write_text
from ..workflow.predict import Prediction
from . import settings
from .spelling import say
from .summary import describe_prediction


def run(flags: Namespace) -> None:
    prediction = Prediction(settings.predict_job(flags))
    if flags.output is None:
        write_text(prediction.tables(), sys.stdout.buffer, ",")
        sys.stdout.flush()
    else:
        write_tables(prediction.tables(), flags.output)
    for title, text in describe_prediction(prediction):
        say(f"{title:13}", text, flags)
