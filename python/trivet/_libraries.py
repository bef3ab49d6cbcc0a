"""Loads the libraries of OpenBLAS's and NVIDIA's wheels that do not lie beside the package.

The run path finds those that do. After ``pip install --user`` or ``--target`` they may be anywhere on ``sys.path``.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from pathlib import Path


def _elsewhere() -> Iterator[Path]:
    # An editable install has two folders, of which the build's holds the list.
    for folder in map(Path, sys.modules["trivet"].__path__):
        if (folder / "libraries.txt").exists():
            for name in (folder / "libraries.txt").read_text().split():
                if not (folder.parent / name).exists():
                    yield from [path for site in sys.path if (path := Path(site, name).absolute()).exists()][:1]


def environment() -> dict[str, str]:
    """The variables with which the ``trivet`` program finds them too."""
    folders = [*(str(library.parent) for library in _elsewhere()), os.environ.get("LD_LIBRARY_PATH")]
    return dict(os.environ, LD_LIBRARY_PATH=os.pathsep.join(filter(None, folders)))


for _library in _elsewhere():
    ctypes.CDLL(str(_library))
