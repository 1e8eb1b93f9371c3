"""``help()`` describes every public name. pytest runs the examples, as doctests."""

import dataclasses
import doctest
import importlib
import inspect
import re
import subprocess
import sys
from functools import cached_property

import numpy as np
import pytest
from sklearn.base import BaseEstimator, is_regressor

import tugofwar as tow
from tugofwar._base.docstrings import documented, documented_like, entries, sections

MODULES = ["", ".datasets", ".embeddings", ".igt", ".plots", ".theory"]
EXPORTS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (importlib.import_module(f"tugofwar{suffix}") for suffix in MODULES)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}
CLASSES = [export for export in EXPORTS.values() if isinstance(export, type)]
ESTIMATORS = [kind for kind in CLASSES if issubclass(kind, BaseEstimator)]
# Users read these and do not build them, so their fields are attributes and not parameters.
RESULTS = [kind for kind in CLASSES if dataclasses.is_dataclass(kind) and kind not in ESTIMATORS]


def members(is_wanted):
    """The public members of the exported classes, less those that scikit-learn supplies."""
    found = {}
    for kind in CLASSES:
        for name, member in inspect.getmembers(kind, is_wanted):
            function = getattr(member, "fget", getattr(member, "func", member))
            if not name.startswith("_") and function.__module__.startswith("tugofwar."):
                found[function.__qualname__] = member
    return found


PROPERTIES = members(lambda member: isinstance(member, property | cached_property))
CALLABLES = EXPORTS | {k: v for k, v in members(inspect.isroutine).items() if k not in PROPERTIES}


def each(targets):
    named = targets if isinstance(targets, dict) else {kind.__name__: kind for kind in targets}
    return pytest.mark.parametrize("target", named.values(), ids=named.keys())


def section(target, title):
    return sections(target.__doc__ or "")[1].get(title, "")


def described(target, title):
    """The ``name : type`` lines that have a description under them, by name."""
    parts = {name: entry.partition("\n") for name, entry in entries(section(target, title)).items()}
    return {name: head for name, (head, _, description) in parts.items() if description.strip()}


@each(CALLABLES | PROPERTIES)
def test_a_summary(target):
    assert sections(target.__doc__ or "")[0].partition("\n")[0].endswith(".")


@each(CALLABLES)
def test_an_example_that_runs_and_shows_a_result(target):
    examples = doctest.DocTestParser().get_examples(section(target, "Examples"))
    assert any(example.want for example in examples)
    assert not any(doctest.SKIP in example.options for example in examples)


@each({name: target for name, target in CALLABLES.items() if target not in RESULTS})
def test_every_parameter_with_its_type_and_default(target):
    heads, parameters = described(target, "Parameters"), inspect.signature(target).parameters
    assert list(heads) == [name for name in parameters if name != "self"]
    for name, head in heads.items():
        kind, _, shown = head.removeprefix(f"{name} : ").partition(", default=")
        default = parameters[name].default
        assert kind
        assert shown == ("" if default is inspect.Parameter.empty else repr(default))


@each({name: target for name, target in CALLABLES.items() if target not in CLASSES})
def test_what_is_returned(target):
    returns_nothing = inspect.signature(target).return_annotation is None
    assert bool(section(target, "Returns")) != returns_nothing


@each(RESULTS)
def test_every_field_of_a_result(target):
    fields = [field.name for field in dataclasses.fields(target) if field.name[0] != "_"]
    assert list(described(target, "Attributes")) == fields


@each(ESTIMATORS)
def test_every_fitted_attribute_and_the_paper(target):
    X, model = np.random.default_rng(0).random((20, 10)), target()
    y = np.r_[0, 0, 1, 1, np.full(16, np.nan if is_regressor(model) else -1)]
    if target.__name__ == "MultiLabelClassifier":
        y = np.where(y < 0, np.nan, y)[:, None]
    if "MBO" in target.__name__:
        model.set_params(class_prior="uniform")
    needs_graph = target.__module__ == "tugofwar.igt"
    model.fit(X, y, **({"graph": tow.knn_graph(X)} if needs_graph else {}))
    fitted = {name for name in dir(model) if name.endswith("_") and not name.startswith("_")}
    # Only a fit on a frame sets feature_names_in_.
    assert described(target, "Attributes").keys() - {"feature_names_in_"} == fitted - {
        "feature_names_in_"
    }
    assert section(target, "References")


def test_shared_text_takes_the_order_and_defaults_of_the_signature():
    @documented
    def first(a=1, b=2):
        """First.

        Parameters
        ----------
        a : int
            Shared.
        b : int
            Replaced.
        """

    @documented_like(first)
    def second(b, a=3, progress=False):
        """Second.

        Parameters
        ----------
        b : str
            Own.

        References
        ----------
        [Grinsztajn et al.].
        """

    assert section(second, "Parameters").splitlines() == [
        "b : str",
        "    Own.",
        "a : int, default=3",
        "    Shared.",
        "progress : bool, default=False",
        "    Whether to show progress bars.",
    ]
    assert section(second, "References").startswith('Grinsztajn et al., "Interferometric')


def test_the_package_loads_without_docstrings():
    code = "import tugofwar as tow; print(tow.play.__doc__, tow.knn_graph([[0], [1]]).n_edges)"
    assert subprocess.check_output([sys.executable, "-OO", "-c", code]).split() == [b"None", b"1"]


@each(CLASSES)
def test_the_examples_of_a_class_run(target, tmp_path_factory, monkeypatch):
    """pytest does not collect them, as a public class names its package as its module."""
    (module,) = (
        module
        for name, module in list(sys.modules.items())
        if name.startswith("tugofwar.")
        and vars(module).get("__file__", "").endswith(".py")
        and re.search(rf"\nclass {target.__name__}\b", inspect.getsource(module))
        and vars(module).get(target.__name__) is target
    )
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(target, module=module, globs=dict(vars(module))):
        monkeypatch.chdir(tmp_path_factory.mktemp("example"))
        assert not runner.run(test).failed
