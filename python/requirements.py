"""Tells scikit-build-core that a wheel with the CUDA back end needs NVIDIA's libraries."""

import os
import shutil
from collections.abc import Mapping


def dynamic_metadata(settings: Mapping[str, list[str]], project: object) -> dict[str, list[str]]:
    """Decides as CMake does for TRIVET_GPU."""
    choice = os.environ.get("TRIVET_GPU", "auto")
    cuda = choice == "cuda" or (choice == "auto" and shutil.which(os.environ.get("CUDACXX", "nvcc")))
    return {"dependencies": settings["always"] + (settings["cuda"] if cuda else [])}


def dynamic_wheel(settings: object) -> dict[str, bool]:
    return {"dependencies": True}
