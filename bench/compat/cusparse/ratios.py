"""ratios.py PLAIN PRELOADED: the speed-ups between two outputs of cusparse-solvers, or of torch_solve.py."""

import statistics
import sys
from collections import defaultdict
from pathlib import Path


def read(file: str) -> dict[tuple[str, str], float]:
    return {(task, mesh): float(ms) for task, mesh, ms, *_ in map(str.split, Path(file).read_text().splitlines())}


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    plain, preloaded = map(read, sys.argv[1:])
    tasks: dict[str, dict[str, float]] = defaultdict(dict)
    for (task, mesh), ms in preloaded.items():
        tasks[task][mesh] = plain[task, mesh] / ms
    for task, ratios in tasks.items():
        each = ", ".join(f"{mesh} {ratio:.3g}x" for mesh, ratio in ratios.items())
        print(f"{task}: {statistics.geometric_mean(ratios.values()):.3g}x in the geometric mean of {each}")


if __name__ == "__main__":
    main()
