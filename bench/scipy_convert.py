#!/usr/bin/env python3
"""Times SciPy's tocsc and tobsr beside trivet on one CPU thread, and prints JSON as `trivet-bench --json` does."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import scipy.sparse

GENERATED = ["2d-100", "2d-2000", "3d7-160", "3d27-100", "fem3-50", "random", "rmat"]
LONG_RUN_MS = 500


def scipy_ms(a: scipy.sparse.csr_array, variant: str, repeats: int) -> float:
    """The median time. SciPy needs whole blocks, so the matrix is padded beforehand; it leaves its blocks unsorted."""
    block = 0 if variant == "direct" else int(variant.removeprefix("block-"))
    if block:
        a = a.copy()
        a.resize(*(size + -size % block for size in a.shape))
    times: list[float] = []
    while len(times) < repeats and not (times and times[0] > LONG_RUN_MS):
        start = time.perf_counter()
        result = a.tobsr((block, block)) if block else a.tocsc()
        times.append(1e3 * (time.perf_counter() - start))
        del result
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder that holds trivet and trivet-bench")
    parser.add_argument("matrices", nargs="*", default=GENERATED, help="files or generated problems")
    parser.add_argument("--variant", default="direct,block-3,block-4,block-8")
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()

    def run(program: str, *arguments: str | Path) -> None:
        command = [options.programs.resolve() / program, *arguments, "--device=cpu"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    rows: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as folder:
        arrays, figures = Path(folder, "a.npz"), Path(folder, "figures.json")
        choices = ["--threads=1", "--peer=none", f"--variant={options.variant}", f"--repeats={options.repeats}"]
        for matrix in options.matrices:
            run("trivet", "convert", matrix, "--to=csr", "-o", arrays)
            run("trivet-bench", "csr2csc", "csr2bsr", f"--matrix={matrix}", f"--json={figures}", *choices)
            a, report = scipy.sparse.load_npz(arrays), json.loads(figures.read_text())
            for row in report["rows"]:
                peer_ms = scipy_ms(a, row["variant"], options.repeats)
                rows.append(row | {"peer": "SciPy", "peer_ms": peer_ms, "ratio": peer_ms / row["ms"]})

    summaries = []
    for routine, variant in dict.fromkeys((row["routine"], row["variant"]) for row in rows):
        ratios = {row["workload"]: row["ratio"] for row in rows if row["variant"] == variant}
        summaries.append(
            {"routine": routine, "variant": variant, "peer": "SciPy", "threads": 1, "count": len(ratios)}
            | {"set": "generated" if options.matrices == GENERATED else "other"}
            | {"geometric_mean": statistics.geometric_mean(ratios.values()), "least": min(ratios.values())}
            | {"least_at": min(ratios, key=ratios.__getitem__)}
        )
    print(json.dumps(report | {"rows": rows, "summaries": summaries}, indent=1))


if __name__ == "__main__":
    main()
