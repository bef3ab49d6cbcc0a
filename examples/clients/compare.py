"""Runs a job with a package's default solver and with trivet, and compares the answers and the times."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np


def compare(title: str, default: Callable[[], Any], with_trivet: Callable[[], Any], tolerance: float) -> None:
    answers, seconds = [], []
    for job in default, with_trivet:
        start = time.perf_counter()
        answers.append(np.asarray(job()))
        seconds.append(time.perf_counter() - start)
    difference = abs(answers[1] - answers[0]).max() / abs(answers[0]).max()
    times = f"default {seconds[0]:.3g} s, trivet {seconds[1]:.3g} s, {seconds[0] / seconds[1]:.2g}x"
    print(f"{title}: {times}; the answers differ by {difference:.0e}", flush=True)
    assert difference <= tolerance
