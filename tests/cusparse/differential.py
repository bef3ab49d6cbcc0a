"""Runs a group of cases.py under some launcher, and compares what two runs saw."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

Seen = dict[str, list[tuple[str, Any]]]
CRASH = [("crash", True)]


def load(file: Path) -> Seen:
    seen: Seen = {}
    with file.open("rb") as stream:
        while stream.peek(1):
            name = pickle.load(stream)
            seen[name] = pickle.load(stream) if stream.peek(1) else CRASH
    return seen


def observe(launcher: list[str], group: str, folder: Path) -> tuple[Seen, str]:
    """What each case saw, and stderr. After a case that ends its process, a new one goes on with the next."""
    seen: Seen = {}
    messages = ""
    while True:
        (file := folder / f"{group}-{len(seen):04}").touch(exist_ok=False)
        command = [*launcher, sys.executable, "-B", Path(__file__).with_name("cases.py"), group, str(len(seen)), file]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert "Traceback" not in done.stderr, done.stderr
        messages += done.stderr
        found = load(file)
        seen |= found
        if done.returncode == 0:
            return seen, messages
        assert found, done.stderr


def agree(a: Any, b: Any) -> bool:
    """Integers are equal. Other numbers are finite in the same places, and there differ only by rounding."""
    if not isinstance(a, np.ndarray) or a.dtype.kind in "iu":
        return np.array_equal(a, b)
    finite = np.isfinite(a)
    bound = 32 * np.finfo(a.dtype).eps * abs(a[finite]).max(initial=0)
    return np.array_equal(finite, np.isfinite(b)) and bool((abs(a[finite] - b[finite]) <= bound).all())


def brief(seen: list[tuple[str, Any]]) -> str:
    return ", ".join(
        f"{label} {np.array2string(value[:3], precision=4) if isinstance(value, np.ndarray) else value}"
        for label, value in seen
    )


def differences(plain: Seen, preloaded: Seen) -> Iterator[str]:
    for name in plain | preloaded:
        a, b = plain.get(name, []), preloaded.get(name, [])
        if [label for label, _ in a] == [label for label, _ in b]:
            unlike = [k for k in range(len(a)) if not agree(a[k][1], b[k][1])]
            a, b = ([(f"{k}:{each[k][0]}", each[k][1]) for k in unlike] for each in (a, b))
        if a or b:
            yield f"{name}\n    cuSPARSE:  {brief(a)}\n    preloaded: {brief(b)}"
