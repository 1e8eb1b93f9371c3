"""From flags to an estimator."""

import sys
from argparse import Namespace
from typing import Any

import tugofwar as tow

from .parser import METHODS


def choose(flags: Namespace) -> tuple[str, Any]:
    """``-p`` and ``--regress`` imply p-Laplace learning, unless a method is named."""
    method = flags.method or ("p-laplace" if flags.regress or flags.p is not None else "auto")
    kind, options = METHODS[method]
    if flags.regress and method != "p-laplace":
        raise ValueError("--regress works with --method p-laplace, where -p 2 is Laplace learning.")
    model = getattr(tow, "PLaplaceRegressor" if flags.regress else kind)(
        **options, random_state=flags.seed, n_jobs=flags.jobs, progress=sys.stderr.isatty()
    )
    wanted = {
        "-p": ("p", flags.p),
        "--order": ("order", flags.order),
        "--tol": ("tol", flags.tol),
        "--max-iter": ("max_iter", flags.max_iter),
        "--balance": ("balance", flags.balance or None),
        "--class-prior": ("class_prior", _prior(flags.class_prior)),
    }
    chosen = "--regress" if flags.regress else method
    for flag, (name, value) in wanted.items():
        if value is not None:
            if not hasattr(model, name):
                raise ValueError(f"{flag} has no effect on {chosen}. Leave it out.")
            model.set_params(**{name: value})
    if flags.regress and (flags.suggest or flags.plot):
        raise ValueError("--suggest and --plot need classes, so they do not go with --regress.")
    if "mbo" in method and not flags.class_prior:
        raise ValueError(f"{method} needs the sizes of the classes. Pass --class-prior.")
    return method, model if flags.regress else model.set_params(unlabeled=None)


def _prior(text: str | None) -> str | dict[str, float] | None:
    if text is None or text == "uniform":
        return text
    try:
        pairs = [part.rsplit("=", 1) for part in text.split(",")]
        return {name.strip(): float(size) for name, size in pairs}
    except ValueError:
        raise ValueError(
            f"--class-prior is {text!r}, but must be uniform, or like cat=30,dog=70."
        ) from None
