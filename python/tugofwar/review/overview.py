"""What the page shows of all rows: the progress, the map's colours, and the lists."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import Integers
from ..methods.problem import BLANK
from ..session.history import Answers
from ..session.work import Work
from .follower import News

GIVEN = 255  # in place of a confidence, which goes up to 100


def overview(work: Work, news: News, with_colors: bool) -> dict[str, Any]:
    answers, fit = news.answers or work.answers(), news.fit
    guesses, count = fit.guesses if fit else answers.given, len(answers.names)
    given, sizes = (np.bincount(own + 1, minlength=count + 1) for own in (answers.given, guesses))
    notices = [work.change, news.problem and f"the refit failed: {news.problem}"]
    found = {
        "serial": news.serial,
        "serials": {"fit": news.fit_serial, "plan": news.plan_serial, "lists": news.lists_serial},
        "steps": answers.n_steps if news.answers else -1,
        "names": list(map(str, answers.names)),
        "given": given[1:].tolist(),
        "sizes": sizes[1:].tolist(),
        "blank": int(sizes[0]),
        "counts": {
            "doubtful": len(news.doubtful),
            "novel": news.novel.size,
            "given": answers.n_labels,
            "skipped": int(answers.skipped.sum()),
        },
        "expected": fit and fit.expected,
        "curve": work.project.curve(),
        "notices": list(filter(None, [*notices, fit and fit.near_chance])),
        "mapped": news.places is not None,
    }
    if with_colors:
        percents = np.rint(100 * fit.confidence) if fit else 0
        found["colors"] = {
            "classes": _packed(guesses.astype("<i4")),
            "sureness": _packed(np.where(answers.given == BLANK, percents, GIVEN).astype(np.uint8)),
        }
    return found


def listed(name: str, news: News, answers: Answers) -> Integers:
    """The rows of a list. That of a class goes by its number, and has the least sure first."""
    match name:
        case "all":
            return np.arange(answers.given.size)
        case "doubtful":
            return np.fromiter(news.doubtful, np.intp)
        case "novel":
            return news.novel
        case "given":
            return np.flatnonzero(answers.given != BLANK)
        case "skipped":
            return np.flatnonzero(answers.skipped)
    if not name.isdecimal():
        raise ValueError(f"there is no list {name!r}.")
    if news.fit is None:
        return np.flatnonzero(answers.given == int(name))
    rows = np.flatnonzero(news.fit.guesses == int(name))
    return rows[np.argsort(news.fit.confidence[rows], kind="stable")]


def _packed(values: NDArray[Any]) -> str:
    return base64.b64encode(values.tobytes()).decode()
