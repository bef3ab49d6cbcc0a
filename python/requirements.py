"""Finds the CUDA toolkit for a wheel, and says which other wheels then hold the libraries that it links.

scikit-build-core asks for the dependencies, and wheel.cmake runs this file to learn the rest, so the two agree.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from typing import NamedTuple


class Toolkit(NamedTuple):
    nvcc: str
    requirements: list[str]
    libraries: list[str]  # from site-packages, each after those that it needs


def find_toolkit() -> Toolkit | None:
    """CMake reports an nvcc that was asked for and is missing, or is too old."""
    if os.environ.get("TRIVET_GPU") == "none":
        return None
    folders = [*os.get_exec_path(), *([f"{root}/bin"] if (root := os.environ.get("CUDA_PATH")) else [])]
    nvcc = shutil.which(os.environ.get("CUDACXX") or "nvcc", path=os.pathsep.join(folders))
    if not nvcc:
        return None
    banner = subprocess.run([nvcc, "--version"], check=True, stdout=subprocess.PIPE, text=True).stdout
    if not (release := re.search(r"release (\d+)\.(\d+)", banner)):
        raise ValueError(f"{nvcc} is not nvcc: its version is {banner!r}")
    major, minor = map(int, release.groups())
    # Before CUDA 13 the version was part of a wheel's name, and each wheel had a folder of its own.
    suffix, runtime, blas = (
        (f"-cu{major}", "cuda_runtime", "cublas") if major < 13 else ("", f"cu{major}", f"cu{major}")
    )
    return Toolkit(
        nvcc,
        [f"nvidia-cuda-runtime{suffix}>={major}.{minor},<{major + 1}", f"nvidia-cublas{suffix}>={major},<{major + 1}"],
        [
            f"nvidia/{runtime}/lib/libcudart.so.{major}",
            f"nvidia/{blas}/lib/libcublasLt.so.{major}",
            f"nvidia/{blas}/lib/libcublas.so.{major}",
        ],
    )


def dynamic_metadata(settings: Mapping[str, list[str]], project: object) -> dict[str, list[str]]:
    toolkit = find_toolkit()
    return {"dependencies": settings["always"] + (toolkit.requirements if toolkit else [])}


def dynamic_wheel(settings: object) -> dict[str, bool]:
    return {"dependencies": True}


if __name__ == "__main__" and (found := find_toolkit()):
    print(found.nvcc, *found.libraries, sep=";", end="")
