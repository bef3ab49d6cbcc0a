"""`trivet run` and libtrivet-cusparse. TRIVET_PROGRAM names the command, beside which lies cusparse-solvers."""

import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from differential import differences, observe

PROGRAM = Path(os.environ["TRIVET_PROGRAM"]).resolve()
LIBRARY = PROGRAM.parent.parent / "lib/libtrivet-cusparse.so"
RUN = [str(PROGRAM), "run", "--report", "--"]
HERE = Path(__file__).parent
needs_library = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no libtrivet-cusparse")

# It loads cuSPARSE outside the global scope, as Python's modules do. None of these calls needs a GPU.
WITHOUT_A_HANDLE = """
import ctypes
ctypes.CDLL("libcusparse.so.12")
process, descr = ctypes.CDLL(None), ctypes.c_void_p()
original = process if hasattr(process, "cusparseSpSV_solve") else ctypes.CDLL("libcusparse.so.12")
print(original.cusparseSpSV_createDescr(ctypes.byref(descr)))
print(original.cusparseSpSV_solve(None, 0, None, None, None, None, 1, 0, descr))
print(original.cusparseSpSV_destroyDescr(descr))
"""


def run(*words: object, status: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=300, env=os.environ | variables
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def calls(report: str, outcome: str) -> set[str]:
    return set(re.findall(rf"^trivet: cusparse(\w+) +\d+ {outcome}", report, re.MULTILINE))


@pytest.fixture(scope="module")
def _gpu() -> None:
    if "TRIVET_REQUIRE_GPU" in os.environ:
        return
    if json.loads(run(PROGRAM, "info", "laplace2d:1", "--json").stdout)["device"] != "gpu" or not LIBRARY.exists():
        pytest.skip("no GPU")


@pytest.mark.parametrize("words", [[], ["--"], ["true"], ["--colour", "--", "true"]])
def test_run_wants_a_program_after_two_dashes(words: list[str]) -> None:
    assert "trivet run [--report] -- PROGRAM" in run(PROGRAM, "run", *words, status=2).stderr


def test_run_says_what_is_missing() -> None:
    cause = "cannot start 'no-such-program'" if LIBRARY.exists() else "build trivet with CUDA"
    assert cause in run(*RUN, "no-such-program", status=2).stderr


@needs_library
def test_run_hands_over_the_words_the_status_and_the_signals() -> None:
    words = ["--help", "[a,b]", "", "--", "two words"]
    assert run(*RUN, "printf", "%s\\n", *words).stdout.splitlines() == words
    run(*RUN, "sh", "-c", "exit 42", status=42)
    run(*RUN, "sh", "-c", "ulimit -c 0; kill -XFSZ $$", status=-signal.SIGXFSZ)
    preload = run(*RUN, "printenv", "LD_PRELOAD", LD_PRELOAD="libm.so.6").stdout
    assert preload == f"libm.so.6:{LIBRARY}\n"


@needs_library
def test_a_program_that_never_calls_it_gets_no_other_library() -> None:
    def libraries(*launcher: str) -> set[str]:
        return set(re.findall(r"/(lib[\w+-]+)\.so", run(*launcher, "cat", "/proc/self/maps").stdout))

    assert libraries(*RUN) - libraries() == {"libtrivet-cusparse"}


@needs_library
def test_a_refusal_is_cusparses_and_the_report_says_why() -> None:
    plain, preloaded = (run(*launcher, sys.executable, "-c", WITHOUT_A_HANDLE) for launcher in ([], RUN))
    assert preloaded.stdout == plain.stdout
    assert re.search(r"cusparseSpSV_solve +1 passed on: the analysis is not trivet's", preloaded.stderr)
    assert "trivet" not in run(PROGRAM, "run", "--", sys.executable, "-c", WITHOUT_A_HANDLE).stderr


@needs_library
def test_linking_it_first_does_as_well_as_preloading(tmp_path: Path) -> None:
    source, program = tmp_path / "main.c", tmp_path / "main"
    source.write_text(
        "int cusparseSpSV_updateMatrix(); int main(void) { return !cusparseSpSV_updateMatrix(0L, 0L, 0L, 0); }"
    )
    run("cc", "-std=c99", source, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-o", program)
    assert calls(run(program, TRIVET_REPORT="1").stderr, "passed on") == {"SpSV_updateMatrix"}


@needs_library
def test_cusparse_keeps_every_call_if_trivet_cannot_load(tmp_path: Path) -> None:
    alone = run(sys.executable, "-c", WITHOUT_A_HANDLE, LD_PRELOAD=str(shutil.copy(LIBRARY, tmp_path)))
    assert alone.stdout == run(sys.executable, "-c", WITHOUT_A_HANDLE).stdout
    assert alone.stderr.count("trivet: cuSPARSE keeps every call") == 1


@pytest.mark.usefixtures("_gpu")
@pytest.mark.parametrize("group", ["served", "left", "refused"])
def test_gpu_programs_see_what_cusparse_shows(group: str, tmp_path_factory: pytest.TempPathFactory) -> None:
    plain, _ = observe([], group, tmp_path_factory.mktemp("plain"))
    preloaded, report = observe(RUN, group, tmp_path_factory.mktemp("preloaded"))
    assert not (unlike := "\n".join(differences(plain, preloaded))), unlike
    assert not [name for name, seen in plain.items() if {"failure", "crash"} & dict(seen).keys()]
    if group == "served":
        factors, solves = ("csrilu02", "csric02", "bsrilu02", "bsric02"), ("bsrsv2", "bsrsm2")
        names = ["Csr2cscEx2", "Xcsr2bsrNnz", *(f"X{family}_zeroPivot" for family in factors + solves)]
        names += [f"Sp{family}_{stage}" for family in ("SV", "SM") for stage in ("analysis", "solve", "updateMatrix")]
        typed = ["csr2bsr", *factors, *(family + "_solve" for family in solves)]
        typed += [family + "_analysis" for family in factors + solves]
        assert calls(report, "taken") == {*names, *(letter + name for letter in "SDCZ" for name in typed)}
        assert not calls(report, "passed on"), report


@pytest.mark.usefixtures("_gpu")
def test_gpu_whole_programs_take_the_same_iterations() -> None:
    solvers = PROGRAM.with_name("cusparse-solvers")
    plain, preloaded = (run(*launcher, solvers, "2d-40", "3d27-12") for launcher in ([], RUN))
    counts = [list(map(int, re.findall(r"(\d+) iterations", each.stdout))) for each in (plain, preloaded)]
    assert len(counts[0]) == 4
    assert counts[1] == pytest.approx(counts[0], abs=1)
    assert calls(preloaded.stderr, "taken") >= {"SpSV_solve", "Dcsric02", "Dcsrilu02"}
    assert not calls(preloaded.stderr, "passed on")


@pytest.mark.usefixtures("_gpu")
@pytest.mark.parametrize(("client", "names"), [("torch", {"SpSV_solve", "SpSM_solve"}), ("cupy", {"Csr2cscEx2"})])
def test_gpu_unmodified_libraries_reach_trivet(client: str, names: set[str]) -> None:
    if not importlib.util.find_spec(client):
        pytest.skip(f"no {client}")
    report = run(*RUN, sys.executable, HERE / "clients.py", client).stderr
    assert calls(report, "taken") >= names
    assert not calls(report, "passed on")
