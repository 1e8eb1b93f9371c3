"""``tugofwar review``."""

import threading
import webbrowser
from argparse import Namespace
from pathlib import Path

from .._base.extras import needing
from .._base.messages import Argument, Message, warn
from ..session.opening import open_or_create
from . import settings
from .spelling import say


def run(flags: Namespace) -> None:
    with needing("review"):
        from ..review.server import Listener, Server

    job = settings.review_job(flags)
    if not (flags.project or job.data.paths):
        raise ValueError(Message("give the data, or a session with ", Argument("project"), "."))
    path = flags.project or Path(f"{job.data.paths[0].resolve().stem}.tow")
    with Listener(flags.port) as listener:
        work, notes = open_or_create(path, job)
        for note in notes:
            say(f"{'read':13}", note, flags)
        if work.source_warning:
            warn(work.source_warning)

        def announce(address: str) -> None:
            count = f"{work.answers().n_labels:,} of {work.ids.size:,} rows labelled"
            say(f"{'session':13}", f"{path}, with {count}", flags)
            say(f"{'page':13}", "at the address below. Ctrl-C stops it, and loses nothing.", flags)
            print(address, flush=True)
            if flags.browser:  # some browsers keep the call waiting until they close
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        announce((server := Server(work, listener)).address)
        server.run_until_stopped()
