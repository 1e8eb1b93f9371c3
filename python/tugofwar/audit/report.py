"""An audit in plain words, and as one page of HTML that needs no other file."""

import math
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ..validation.audit.state import AuditState

MAX_CLASSES = 20  # the largest ones, which fit on a page
MAX_NAME = 60  # characters of a class that are shown
STYLE = """
body { font: 14px/1.45 system-ui, sans-serif; color: #1b1f27; background: #fff;
  max-width: 760px; margin: 28px auto; padding: 0 16px; }
h1 { font-size: 22px; margin: 0 0 6px; } h2 { font-size: 15px; margin: 20px 0 6px; }
p, ul { margin: 6px 0; } .quiet { color: #5b6372; font-size: 12px; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 2px 10px 2px 0; border-bottom: 1px solid #dcdfe6; }
td:first-child { overflow-wrap: anywhere; } td + td { white-space: nowrap; }
svg { display: block; overflow: visible; } svg text { font-size: 12px; fill: #5b6372; }
"""
ASSUMPTIONS = [
    "A label is right if the person who answered would give it. Every answer is taken to be right.",
    "The rows that were drawn at random were answered without a look at their labels.",
    "The claim is for these rows with these labels, and says nothing of new rows or of the model.",
    "This is the only audit of these labels. Trying again until one succeeds would be no proof.",
]


def percent(share: float) -> str:
    """Rounded down, so that a bound stays one."""
    return f"{math.floor(1000 * share + 1e-9) / 10:g}%"


def as_given(share: float) -> str:
    return f"{100 * share:.10g}%"


def claim(state: AuditState) -> str:
    bound = percent(state.lower_bound)
    if state.proven and state.accuracy and float(bound[:-1]) < 100 * state.accuracy:
        bound = as_given(state.accuracy)  # a target with more digits than are shown
    labels = f"of the {state.labels.size:,} labels are right"
    return f"at least {bound} {labels}, with {as_given(1 - state.alpha)} confidence"


def page(state: AuditState, classes: pd.DataFrame) -> str:
    title = "What the answers show"
    if state.accuracy is not None:
        verdict = "Proven" if state.proven else "Not proven yet"
        title = f"{verdict}: {as_given(state.accuracy)} of the labels are right"
    answered, drawn = ~state.is_open, state.is_drawn
    counts = (
        f"{np.sum(answered):,} rows have an answer, and {np.sum(answered & drawn):,} of those were "
        f"drawn at random. The other {np.sum(state.is_open):,} labels are the model's."
    )
    if n_skipped := np.sum(state.skipped & state.is_open):
        counts += f" {n_skipped:,} rows were skipped, and the claim allows for their being wrong."
    largest = classes.sort_values("share", ascending=False, kind="stable")[:MAX_CLASSES]
    rest = f" The {len(classes) - MAX_CLASSES:,} smaller classes are not shown."
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>{STYLE}</style></head>
<body><h1>{title}</h1>
<p>With the answers put in, {claim(state)}. That is, an audit like this one claims too much with a
chance of at most {as_given(state.alpha)}, whatever the model and however wrong its confidence.</p>
{_bound_plot(state)}
<p>{counts}</p>
<h2>What it assumes</h2>
<ul>{"".join(f"<li>{text}</li>" for text in ASSUMPTIONS)}</ul>
<h2>The classes</h2>
<table><tr><th>Class</th><th>True share of the rows</th><th></th>
<th>Its labels that are right</th></tr>
{"".join(_class_row(row, largest.share_high.max()) for row in largest.itertuples())}</table>
<p class="quiet">These are estimates, and no part of the proof. Each range is meant to hold with
{as_given(1 - state.alpha)} confidence.{rest * (len(classes) > MAX_CLASSES)}</p>
</body></html>
"""


def _bound_plot(state: AuditState) -> str:
    answered, bound = 100 * np.mean(~state.is_open), 100 * state.lower_bound
    target = ""
    if state.accuracy is not None:
        at = f"{100 * state.accuracy:.2f}%"
        target = (
            f'<line x1="{at}" x2="{at}" y1="16" y2="44" stroke="#1b1f27" stroke-width="2"/>'
            f'<text x="{at}" y="12" text-anchor="end">target {as_given(state.accuracy)}</text>'
        )
    return f"""<svg width="100%" height="62" role="img" aria-label="The share that is proven right">
<rect y="20" width="100%" height="20" fill="#e4e6eb"/>
<rect y="20" width="{bound:.2f}%" height="20" fill="#8fb0f0"/>
<rect y="20" width="{answered:.2f}%" height="20" fill="#2458c5"/>{target}
<text y="58"><tspan fill="#2458c5">■</tspan> answered, {answered:.1f}%
<tspan dx="12" fill="#8fb0f0">■</tspan> proven without an answer, {bound - answered:.1f}%
<tspan dx="12" fill="#cfd3db">■</tspan> may be wrong, {100 - bound:.1f}%</text></svg>"""


def _class_row(row: Any, widest: float) -> str:
    def ranged(estimate: float, low: float, high: float) -> str:
        ends = f'<span class="quiet">{100 * low:.1f} to {100 * high:.1f}</span>'
        return "–" if np.isnan(estimate) else f"{estimate:.1%} {ends}"

    share, low, high = (f"{100 * x / widest:.2f}%" for x in row[1:4])
    plot = (
        f'<svg width="200" height="12" aria-hidden="true"><rect width="{share}" height="12" '
        f'fill="#8fb0f0"/><line x1="{low}" x2="{high}" y1="6" y2="6" stroke="#1b1f27"/></svg>'
    )
    name = escape(str(row.Index)[:MAX_NAME].encode(errors="replace").decode())
    cells = f"<bdi>{name}</bdi>", ranged(*row[1:4]), plot, ranged(*row[4:7])
    return f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>\n"
