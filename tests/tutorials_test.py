"""Runs the Python blocks of each tutorial, in order. With TRIVET_RENEW_TUTORIALS set, it rewrites their output."""

import contextlib
import io
import os
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

FOLDER = Path(__file__).parents[1] / "docs" / "tutorials"
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
PAGES = [page for page in sorted(FOLDER.glob("*.md")) if BLOCK.search(page.read_text())]


def wording(text):
    """Counts differ a little between processors. The blocks' own assertions judge the numbers."""
    return re.sub(r"[\d.]+(e[-+]?\d+)?", "#", text).split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_tutorial_prints_and_draws_what_it_shows(page, tmp_path, monkeypatch):
    renew = "TRIVET_RENEW_TUTORIALS" in os.environ
    monkeypatch.chdir(FOLDER if renew else tmp_path)
    plt.switch_backend("agg")
    names = {}

    def run(block):
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(block[1], names)
        printed = output.getvalue()
        assert renew or wording(printed) == wording(block[2] or "")
        return f"```python\n{block[1]}```\n" + (f"\n```text\n{printed}```\n" if printed else "")

    text = BLOCK.sub(run, page.read_text())
    assert Path(f"{page.stem}.png").stat().st_size > 0
    if renew:
        page.write_text(text)
