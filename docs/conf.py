"""Sphinx's settings, for `make docs`."""

import sys
from pathlib import Path
from unittest import mock

from sphinx.application import Sphinx

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

project = html_title = "trivet"
html_theme = "furo"
html_show_copyright = False
extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc"]
myst_heading_anchors = 4

# The extension need not be built. Sphinx's own mocks cannot stand in annotations such as `Tensor | None`.
JAX = "jax jax.numpy jax.extend.core jax.interpreters jax.experimental.buffer_callback jax.experimental.sparse"
for name in "trivet._core", "tqdm", "torch", "torch.fx.experimental.symbolic_shapes", *JAX.split():
    sys.modules[name] = mock.MagicMock()
sys.modules["torch"].compiler.disable = lambda function: function
autodoc_default_options = {"members": True, "inherited-members": "LinearOperator,tuple"}
autodoc_typehints = "none"
default_role = "code"

breathe_projects = {"trivet": str(ROOT / "build/doxygen/xml")}
breathe_default_project = "trivet"
breathe_domain_by_extension = {"h": "c"}


def adapt(_app: Sphinx, _what: str, _name: str, _object: object, _options: object, lines: list[str]) -> None:
    """In a docstring |x| is a norm, not one of reStructuredText's substitutions. A tuple's fields have none."""
    if lines and lines[0].startswith("Alias for field"):
        lines.clear()
    lines[:] = [line if line.lstrip().startswith(">>>") else line.replace("|", r"\|") for line in lines]


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", adapt)
