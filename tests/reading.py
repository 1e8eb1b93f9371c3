"""Reads a file of points as the command does, up to its features."""

from types import SimpleNamespace

from tugofwar.jobs.data import load
from tugofwar.jobs.settings import DataSettings, LabelSettings, RunSettings


def read_features(source, columns):
    """With the numbers left on their own scales."""
    settings = DataSettings(
        points=source.path, format=source.format, columns=columns, standardize=False
    )
    data = load(settings, LabelSettings())
    inputs = data.inputs(settings, RunSettings())
    return SimpleNamespace(
        features=inputs.features,
        ids=data.ids.texts,
        names=inputs.recipe.columns,
        given=next(iter(data.given), None),
    )
