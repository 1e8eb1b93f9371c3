"""Lets ``pickle`` find the private modules that pickles of formats 1 and 2 name.

Those modules are gone. Importing one gives a stand-in, in which a public name is today's class,
and any other name is a class that only holds attributes. ``old_pickles`` then reads those.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Self

# Each of these stands for the modules below it too.
GONE = {
    "tugofwar": "encoders inference learners runtime workflow",
    "tugofwar.estimators": "auto_regressor centered_kernel eikonal field_estimator labels laplace "
    "mbo node_features p_laplace poisson readings regressor saved variational",
    "tugofwar.graph": "attributes distinct domain neighbors precomputed space",
    "tugofwar.methods": "regression sources",
}
PREFIXES = tuple(f"{package}.{name}." for package, names in GONE.items() for name in names.split())


class StandIn:
    """An object of a class that is gone. ``args`` has the fields of a named tuple."""

    args: tuple[Any, ...]

    def __new__(cls, *args: Any) -> Self:
        instance = super().__new__(cls)
        instance.args = args
        return instance


def _old_name(name: str) -> Any:
    package = import_module("tugofwar")
    if name in package.__all__:
        return getattr(package, name)
    if name == "_unpickled":
        return import_module("tugofwar.storage.old_pickles").saved_model_2
    if not name[0].isupper():
        raise AttributeError(name)
    return type(name, (StandIn,), {})


class _Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        is_gone = f"{name}.".startswith(PREFIXES)
        return ModuleSpec(name, self, is_package=True) if is_gone else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The import system makes a plain module."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _old_name


def install() -> None:
    """It goes last, so that a real module may take an old name."""
    sys.meta_path.append(_Finder())
