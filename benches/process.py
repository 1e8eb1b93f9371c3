"""Time and peak memory of a fresh process. Linux only."""

import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

# The kernel's own count for a child starts from the memory of its parent, and this one does not.
REPORT = """
import pathlib, re
print(re.search(r"VmHWM:\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    printed: list[float]


def measure(script: str, folder: Path | None = None) -> Cost:
    """The script may print numbers, and nothing else."""
    command, start = [sys.executable, "-c", script + REPORT], time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    *printed, kilobytes = map(float, done.stdout.split())
    return Cost(time.perf_counter() - start, kilobytes * 1024 / 1e6, printed)
