"""Sphinx's settings, for `make docs`."""

import sys
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "python"))

project = html_title = "trivet"
html_theme = "furo"
html_show_copyright = False
extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc"]
myst_heading_anchors = 4

# The extension need not be built.
sys.modules["trivet._core"] = mock.MagicMock()
autodoc_mock_imports = ["torch", "tqdm"]
autodoc_default_options = {"members": True, "inherited-members": "LinearOperator,tuple"}
autodoc_typehints = "none"
default_role = "code"

breathe_projects = {"trivet": str(ROOT / "build/doxygen/xml")}
breathe_default_project = "trivet"
breathe_domain_by_extension = {"h": "c"}
