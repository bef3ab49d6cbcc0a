#!/usr/bin/env python3
"""Prints the results of `trivet-bench --json` as Markdown tables: the summaries, then a table for each routine."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Column = tuple[str, str, Callable[[Any], str]]


def text(value: object) -> str:
    """A file's name may hold anything, so Markdown's own characters are escaped."""
    return re.sub(r"([\\|*`<\[&]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(str(value).split()))


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def times(value: float) -> str:
    return f"{figure(value)}x"


def megabytes(value: float) -> str:
    return figure(value / 1e6)


def count(value: float) -> str:
    return f"{value:.0f}"


def percent(value: float) -> str:
    return f"{value:.0%}"


SUMMARY_COLUMNS: Sequence[Column] = (
    ("routine", "routine", text),
    ("variant", "variant", text),
    ("set", "set", text),
    ("threads", "threads", count),
    ("peer", "peer", text),
    ("count", "rows", count),
    ("geometric_mean", "geometric mean", times),
    ("least", "least", times),
    ("least_at", "at", text),
)

ROW_COLUMNS: Sequence[Column] = (
    ("workload", "workload", text),
    ("variant", "variant", text),
    ("threads", "threads", count),
    ("levels", "levels", count),
    ("steps", "steps", count),
    ("peer_steps", "peer steps", count),
    ("ms", "ms", figure),
    ("of_limit", "of the limit", percent),
    ("peer", "peer", text),
    ("peer_ms", "peer ms", figure),
    ("ratio", "ratio", times),
    ("analysis_ms", "analysis ms", figure),
    ("peer_analysis_ms", "peer analysis ms", figure),
    ("update_ms", "update ms", figure),
    ("triangle_bytes", "triangle MB", megabytes),
    ("workspace", "workspace MB", megabytes),
    ("peer_workspace", "peer MB", megabytes),
    ("fault", "fault", text),
    ("peer_fault", "peer fault", text),
)


def table(records: Sequence[Record], columns: Iterable[Column]) -> str:
    """Leaves out the columns that no record fills."""
    shown = [column for column in columns if any(record.get(column[0]) for record in records)]
    lines = [
        [title for _, title, _ in shown],
        ["---" if show is text else "--:" for _, _, show in shown],
        *([show(record[key]) if record.get(key) else "" for key, _, show in shown] for record in records),
    ]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def sections(run: Record, routines: Sequence[str], sets: Sequence[str]) -> Iterable[str]:
    def chosen(records: Iterable[Record]) -> list[Record]:
        return [record for record in records if not routines or record["routine"] in routines]

    origin = f", commit {text(run['commit'])}; a copy moves {run['copy_gbs']:.0f} GB/s" if "commit" in run else ""
    yield f"{text(run['device'])}{origin}.\n"
    if summaries := chosen(run["summaries"]):
        yield table(summaries, SUMMARY_COLUMNS)
    rows = [row for row in chosen(run["rows"]) if not sets or row["set"] in sets]
    for routine in dict.fromkeys(row["routine"] for row in rows):
        yield f"### {text(routine)}\n"
        yield table([row for row in rows if row["routine"] == routine], ROW_COLUMNS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="JSON")
    parser.add_argument("--routine", action="append", default=[], help="only this routine; may be repeated")
    parser.add_argument("--set", action="append", default=[], help="list only this set's rows; may be repeated")
    arguments = parser.parse_args()
    for path in arguments.files:
        try:
            print("\n".join(sections(json.loads(path.read_bytes()), arguments.routine, arguments.set)))
        except (OSError, ValueError, KeyError, TypeError) as failure:
            sys.exit(f"{path}: cannot read results of trivet-bench: {failure!r}")


if __name__ == "__main__":
    main()
