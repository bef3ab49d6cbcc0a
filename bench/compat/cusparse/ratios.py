"""ratios.py PLAIN PRELOADED: the speed-ups between two outputs of cusparse-solvers, or of torch_solve.py.

It prints the JSON of `trivet-bench --json`, for chart.py.
"""

import json
import sys
from pathlib import Path


def read(file: str) -> dict[tuple[str, str], float]:
    lines = map(str.split, Path(file).read_text().splitlines())
    return {(task, mesh): float(ms) for task, mesh, ms, *_ in lines if task != "start"}


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    plain, preloaded = map(read, sys.argv[1:])
    rows = [
        {"routine": task, "variant": "preloaded", "workload": mesh, "set": "meshes", "peer": "cuSPARSE"}
        | {"ms": ms, "peer_ms": plain[task, mesh], "ratio": plain[task, mesh] / ms}
        for (task, mesh), ms in preloaded.items()
    ]
    print(json.dumps({"device": "GPU", "rows": rows}, indent=1))


if __name__ == "__main__":
    main()
