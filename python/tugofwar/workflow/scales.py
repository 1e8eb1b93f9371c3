"""The scales of a table's columns."""

from .._base.messages import Argument
from ..estimators.intake import Scaling
from ..graph.matrices import Features
from ..graph.scales import uneven_scales
from ..io.input_file import InputFile


def scaled(
    features: Features, names: list[str] | None, source: InputFile, standardize: bool
) -> tuple[Features, Scaling | None]:
    if standardize:
        return (scaling := Scaling.fit(features))(features), scaling
    if finding := uneven_scales(features, names):
        source.warn(f"{finding} If their units differ, pass ", Argument("standardize"), ".")
    return features, None
