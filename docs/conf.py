"""Sphinx's settings for the manual. ``make docs`` builds it, with no network."""

import importlib.metadata
import inspect
from functools import cached_property

from pygments.lexers.shell import BashLexer

project = "tugofwar"
release = importlib.metadata.version("tugofwar")

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
nitpicky = True  # a reference to a name that the manual lacks is a warning

# With these, a link to a heading is written as in plain Markdown.
myst_heading_anchors = 3
smartquotes = False  # which would turn the two hyphens of a flag into a dash

autodoc_typehints = "none"  # the docstrings give the types, and the hints name private aliases
numpydoc_show_class_members = False
# Some file systems cannot tell this page from that of the function `consistency`.
autosummary_filename_map = {"tugofwar.theory.Consistency": "tugofwar.theory.Consistency-class"}

html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["tables.css"]
html_title = "tugofwar"
html_show_copyright = html_copy_source = False


def skip_foreign_members(app, what, name, member, skip, options):
    """Leaves out what scikit-learn adds to a class, and fields, which its docstring lists."""
    if isinstance(member, property):
        member = member.fget
    elif isinstance(member, cached_property):
        member = member.func
    module = getattr(member, "__module__", None) or ""
    return skip or not (inspect.isroutine(member) and module.startswith("tugofwar."))


def hide_private_arguments(app, what, name, member, options, signature, returns):
    """Users get the objects of such a class from a function, and never make one."""
    if what == "class" and any(key[0] == "_" for key in inspect.signature(member).parameters):
        return "", None
    return None


def resolve_top_level_name(app, env, node, text):
    """Lets a docstring in a submodule refer to ``tugofwar.sbm_graph`` as ``sbm_graph``."""
    if node.get("refdomain") != "py":
        return None
    target = f"tugofwar.{node['reftarget']}"
    return env.domains["py"].resolve_xref(
        env, node["refdoc"], app.builder, node["reftype"], target, node, text
    )


def setup(app):
    app.connect("autodoc-skip-member", skip_foreign_members)
    app.connect("autodoc-process-signature", hide_private_arguments, priority=100)
    app.connect("missing-reference", resolve_top_level_name)
    # The tests run `sh` blocks and not `console` blocks, but a reader need not see a difference.
    app.add_lexer("console", BashLexer)
