"""``tugofwar predict``."""

import shutil
import sys
import tempfile
from argparse import Namespace

from ..io.output import write_tables, write_text
from ..jobs.predict import Prediction
from . import settings, shards
from .spelling import say
from .summary import describe_prediction


def run(flags: Namespace) -> None:
    job = settings.predict_job(flags)
    if shards.are_shards(flags.rows):
        from ..sharded.rows.predict import predict_rows

        return shards.report(predict_rows(job, flags.scheduler), flags)
    shards.refuse(flags, "without a folder of Parquet files", "scheduler")
    prediction = Prediction(job)
    if flags.output is None:
        with tempfile.TemporaryFile() as held:  # so that a refused file prints no rows
            write_text(prediction.tables(), held, ",")
            held.seek(0)
            shutil.copyfileobj(held, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        write_tables(prediction.tables(), flags.output, prediction.permissions)
    for title, text in describe_prediction(prediction):
        say(f"{title:13}", text, flags)
