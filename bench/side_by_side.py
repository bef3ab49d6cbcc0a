"""What the benchmarks that run trivet and a peer from Python share. The JSON is that of `trivet-bench --json`."""

import contextlib
import ctypes
import json
import re
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

clock: Callable[[], float] = time.perf_counter


@contextlib.contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Zero is no limit."""

    def ring(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def best_ms(work: Callable[[], Result], enough_ms: float = 300) -> tuple[float, Result]:
    """The least time of up to nine runs, which end once they have taken ``enough_ms``."""
    times: list[float] = []
    while True:
        start = clock()
        result = work()
        times.append(1e3 * (clock() - start))
        if len(times) == 9 or sum(times) > enough_ms:
            return min(times), result


def host_memory_gauge() -> Callable[[], float]:
    """Of the bytes that the process takes at its peak, from now on."""

    def peak() -> float:
        return 1024 * float(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    return lambda: peak() - before


class Table:
    def __init__(self, device: str) -> None:
        self.device = device
        self.rows: list[dict[str, Any]] = []

    def add(self, routine: str, workload: str, ms: float, peer: str, peer_ms: float, remark: str = "") -> None:
        row = {"routine": routine, "workload": workload, "ms": ms, "peer": peer, "peer_ms": peer_ms}
        self.rows.append(row | {"ratio": peer_ms / ms, "remark": remark})
        print(
            f"{routine:<9}{workload:<18}{ms:>10.2f}  {peer:<7}{peer_ms:>10.2f}{peer_ms / ms:>8.2f}x  {remark}",
            flush=True,
        )

    def finish(self, file: Path | None) -> None:
        for routine, peer in dict.fromkeys((row["routine"], row["peer"]) for row in self.rows):
            ratios = {
                row["workload"]: row["ratio"] for row in self.rows if (row["routine"], row["peer"]) == (routine, peer)
            }
            least = min(ratios, key=ratios.__getitem__)
            mean = statistics.geometric_mean(ratios.values())
            print(
                f"{routine} beside {peer}: {mean:.2f}x on {len(ratios)}, with a median of "
                f"{statistics.median(ratios.values()):.2f}x; the least is {ratios[least]:.2f}x, on {least}"
            )
        if file:
            file.write_text(json.dumps({"device": self.device, "rows": self.rows}, indent=1))
