#!/usr/bin/env python3
"""Draws the ratios in a benchmark's JSON: a bar for the geometric mean of each job, and a dot for each workload."""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure


def draw(run: dict[str, Any], routines: list[str], title: str | None) -> Figure:
    jobs: defaultdict[str, list[float]] = defaultdict(list)
    for row in run["rows"]:
        if row.get("ratio") and (not routines or row["routine"] in routines):
            jobs[f"{row['routine']} {row['variant']}\nbeside {row['peer']}"].append(row["ratio"])
    if not jobs:
        raise ValueError("no chosen row has a peer's time")
    rcParams.update({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "trivet"})
    figure = Figure(figsize=(7, 1.1 + 0.5 * len(jobs)), layout="constrained")
    ax = figure.subplots()
    for y, ratios in enumerate(jobs.values()):
        mean = statistics.geometric_mean(ratios)
        ax.barh(y, mean - 1, left=1, height=0.6, color="#9ecae1")
        ax.plot(ratios, len(ratios) * [y], ".", color="#08519c")
        ax.annotate(f"{mean:.1f}x", (1.01, y), xycoords=("axes fraction", "data"), va="center")
    ax.axvline(1, color="black", linewidth=1)
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}x")
    ax.set_yticks(range(len(jobs)), list(jobs))
    ax.invert_yaxis()
    ax.set(title=title or run["device"], xlabel="times as fast; dots are matrices, bars their geometric mean")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, metavar="JSON")
    parser.add_argument("picture", type=Path, help="an .svg or .png file")
    parser.add_argument("--routine", action="append", default=[], help="only this routine; may be repeated")
    parser.add_argument("--title", help="in place of the device's name")
    options = parser.parse_args()
    try:
        figure = draw(json.loads(options.results.read_bytes()), options.routine, options.title)
        figure.savefig(options.picture, metadata={"Date": None})
    except (OSError, ValueError, KeyError, TypeError) as failure:
        sys.exit(f"{options.results}: cannot draw these results: {failure!r}")


if __name__ == "__main__":
    main()
