"""Runs the blocks of each tutorial, in order. With TRIVET_RENEW_TUTORIALS set, it rewrites their output."""

import contextlib
import io
import os
import re
import subprocess
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import trivet

FOLDER = Path(__file__).parents[1] / "docs" / "tutorials"
PROGRAM = Path(os.environ["TRIVET_PROGRAM"]).resolve()
BLOCK = re.compile(r"^```(python|cpp)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)
PAGES = [page for page in sorted(FOLDER.glob("*.md")) if BLOCK.search(page.read_text())]


def wording(text):
    """Counts differ a little between processors. The blocks' own assertions judge the numbers."""
    return re.sub(r"[\d.]+(e[-+]?\d+)?", "#", text).split()


def output_of_cpp(source, folder):
    libraries = PROGRAM.parents[1] / "lib"
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    flags = [f"-I{FOLDER.parents[1] / 'include'}", *eigen, f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-ltrivet"]
    subprocess.run(
        ["c++", "-std=c++20", "-x", "c++", "-", *flags, "-o", folder / "a"], input=source, text=True, check=True
    )
    return subprocess.check_output([folder / "a"], text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_tutorial_prints_and_draws_what_it_shows(page, tmp_path, monkeypatch):
    renew = "TRIVET_RENEW_TUTORIALS" in os.environ
    monkeypatch.chdir(FOLDER if renew else tmp_path)
    plt.switch_backend("agg")
    names = {}

    def run(block):
        language, source, shown = block.groups("")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(source, names) if language == "python" else print(output_of_cpp(source, tmp_path), end="")
        printed = output.getvalue()
        assert renew or wording(printed) == wording(shown)
        return f"```{language}\n{source}```\n" + (f"\n```text\n{printed}```\n" if printed else "")

    text = BLOCK.sub(run, page.read_text())
    assert Path(f"{page.stem}.png").stat().st_size > 0
    if renew:
        page.write_text(text)


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """A folder in which the page's first command has run, and what runs the others."""
    folder = tmp_path_factory.mktemp("checkout")
    (folder / "bench").symlink_to(FOLDER.parents[1] / "bench")
    path = f"{PROGRAM.parent}:{os.environ['PATH']}"
    commands = re.findall(r"^```sh\n(.*?)^```", (FOLDER / "cusparse.md").read_text(), re.MULTILINE | re.DOTALL)

    def run(number):
        words = ["bash", "-ec", commands[number]]
        return subprocess.check_output(
            words, cwd=folder, env=os.environ | {"PATH": path}, text=True, stderr=subprocess.STDOUT
        )

    run(0)
    return folder, run


def test_the_cusparse_program_builds_without_trivet(shell):
    libraries = subprocess.check_output(["readelf", "--dynamic", shell[0] / "solvers"], text=True)
    assert "libcusparse" in libraries
    assert "libtrivet" not in libraries


@pytest.mark.skipif(not trivet.gpu_available(), reason="no GPU")
def test_gpu_trivet_takes_every_call_of_the_cusparse_program(shell):
    plain, preloaded = map(shell[1], (1, 2))
    assert len(re.findall("iterations", plain)) == len(re.findall("iterations", preloaded)) == 2
    assert re.search(r"cusparseSpSV_solve +\d+ taken", preloaded)
    assert "passed on" not in preloaded
