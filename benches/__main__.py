"""Runs the named benchmarks, or those of speed, and prints Markdown tables."""

import argparse
import importlib

from .harness import machine

SPEED = ["wait", "growth", "solver", "shapes", "scale", "search", "roofline", "memory", "learners"]
SPEED += ["game", "figure4", "igt", "command", "overhead", "raw", "review", "project"]
SPEED += ["shards"]
ALL = [*SPEED, "accuracy", "active", "default", "gains", "advice", "fine_tuning", "oracle", "jobs"]
ALL += ["texts", "unseen", "audit", "hints"]

parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(ALL)}")
names = parser.parse_args().names or SPEED
if unknown := set(names) - set(ALL):
    parser.error(f"no such benchmark: {', '.join(unknown)}")
print(machine())
for name in names:
    print(f"\n## {name}\n")
    importlib.import_module(f"{__package__}.{name}").run()
