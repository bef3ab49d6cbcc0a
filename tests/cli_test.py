"""Runs the program that TRIVET_PROGRAM names as a user would. SciPy judges its answers."""

import bz2
import functools
import gzip
import io
import json
import os
import resource
import runpy
import subprocess
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse
from numpy.typing import NDArray

PROGRAM = Path(os.environ["TRIVET_PROGRAM"]).resolve()
DATA = Path(os.environ["TRIVET_DATA"]).resolve() if "TRIVET_DATA" in os.environ else None
GENERAL = "%%MatrixMarket matrix coordinate real general\n"
Array = NDArray[Any]


def run(*words: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:  # noqa: ANN401
    done = subprocess.run(
        [str(PROGRAM), *map(str, words)], capture_output=True, errors="replace", timeout=300, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert bool(done.stderr) == (status != 0), done.stderr
    return done


def report(device: str, line: str, *files: object, status: int = 0) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(run(*line.split(), *files, "--device", device, "--json", status=status).stdout)
    assert (found["device"], found["ok"]) == (device, status == 0)
    return found


@functools.cache
def has_gpu() -> bool:
    return bool(json.loads(run("info", "laplace2d:1", "--json").stdout)["device"] == "gpu")


@pytest.fixture(params=["cpu", "gpu"])
def device(request: pytest.FixtureRequest) -> str:
    if request.param == "gpu" and "TRIVET_REQUIRE_GPU" not in os.environ and not has_gpu():
        pytest.skip("no GPU")
    return str(request.param)


@pytest.fixture
def data() -> Path:
    if DATA is None:
        assert "CI" not in os.environ, "CI needs TRIVET_DATA"
        pytest.skip("set TRIVET_DATA to the folder of test matrices")
    return DATA


@pytest.fixture(autouse=True)
def _work_in_scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def read(name: str | Path) -> Array:
    a = scipy.io.mmread(str(name))
    return np.asarray(a.toarray() if scipy.sparse.issparse(a) else a)


def write(name: str, a: Array, sparse: bool = False) -> Array:
    scipy.io.mmwrite(name, scipy.sparse.coo_matrix(a) if sparse else a, precision=17)
    return a


def random(rows: int, cols: int, is_complex: bool = False, density: float = 1) -> Array:
    dice = np.random.default_rng([rows, cols])
    a: Array = dice.uniform(-1, 1, (rows, cols))
    if is_complex:
        a = a + 1j * dice.uniform(-1, 1, (rows, cols))
    return np.where(dice.random((rows, cols)) < density, a, 0)


def applied(op: str, a: Array) -> Array:
    return {"N": a, "T": a.T, "C": a.conj().T}[op]


def assert_close(found: Array, expected: Array, precision: str = "double", at_least: float = 0) -> None:
    assert found.shape == expected.shape
    tolerance = max(at_least, 1e-5 if precision == "single" else 1e-13)
    assert abs(found - expected).max() <= tolerance * abs(expected).max()


@pytest.mark.parametrize(
    ("flags", "op", "precision", "complex_a", "complex_b"),
    [
        ("", "N", "double", False, False),
        ("--upper", "T", "single", False, True),
        ("--unit", "C", "double", True, False),
        ("--upper --unit --method jacobi", "N", "single", False, False),
        ("--method jacobi --tol 1e-12", "C", "double", True, True),
    ],
)
def test_trsv_agrees_with_scipy(
    device: str, flags: str, op: str, precision: str, complex_a: bool, complex_b: bool
) -> None:
    a = write("a.mtx", random(150, 150, complex_a, 0.05) / 8 + 2 * np.eye(150), sparse=True)
    b = write("b.mtx", 1e-20 * random(150, 1, complex_b))
    found = report(device, f"trsv a.mtx -b b.mtx -o x.mtx {flags} --op {op} --precision {precision}")
    m = np.triu(a) if "--upper" in flags else np.tril(a)
    if "--unit" in flags:
        np.fill_diagonal(m, 1)
    swept = 0 if "jacobi" not in flags else 1e-11 if "--tol" in flags else 1e-3
    assert_close(read("x.mtx"), np.linalg.solve(applied(op, m), b), precision, swept)
    assert found["checked"]
    assert found["ms"] > 0


@pytest.mark.parametrize(("method", "entry", "cause"), [("direct", "2 2 0", "is zero"), ("jacobi", "1 2 5", "missing")])
def test_zero_pivot_names_its_row_and_spares_the_output(device: str, method: str, entry: str, cause: str) -> None:
    Path("a.mtx").write_text(f"{GENERAL}3 3 5\n1 1 2\n2 1 1\n{entry}\n3 2 1\n3 3 4\n")
    Path("x.mtx").write_text("precious")
    found = report(device, f"trsv a.mtx -o x.mtx --method {method}", status=1)
    assert found["zero_pivot"] == 2
    assert found["error"].startswith("a.mtx: zero pivot in row 2")
    assert cause in found["error"]
    assert Path("x.mtx").read_text() == "precious"
    assert sorted(os.listdir()) == ["a.mtx", "x.mtx"]


def test_sweeps_count_their_updates(device: str) -> None:
    # Each sweep makes one more unknown exact, and until the last the residual stays 1.
    write("a.mtx", np.eye(700) - np.eye(700, k=-1), sparse=True)
    found = report(device, "trsv a.mtx --method jacobi -o x.mtx")
    assert (found["iterations"], found["history"]) == (700, [1] * 700 + [0])
    assert read("x.mtx").ravel().tolist() == list(range(1, 701))
    found = report(device, "trsv a.mtx --method jacobi --maxiter 699", status=1)
    assert (found["converged"], found["iterations"]) == (False, 699)


def test_hopeless_solves_say_why() -> None:
    write("a.mtx", np.eye(900) - 30 * np.eye(900, k=-1), sparse=True)
    assert "overflows in row 210" in report("cpu", "trsv a.mtx -o x.mtx", status=1)["error"]
    assert "diverge" in report("cpu", "trsv a.mtx -o x.mtx --method jacobi", status=1)["error"]
    assert not Path("x.mtx").exists()


def test_zero_right_hand_side_takes_no_sweep() -> None:
    write("b.mtx", np.zeros((1, 9)))
    found = report("cpu", "trsv laplace2d:3 -b b.mtx --method jacobi")
    assert (found["iterations"], found["relative_residual"]) == (0, 0)


@pytest.mark.parametrize(
    ("to", "block", "dtype"),
    [("csr", 1, "float32"), ("csc", 1, "complex128"), ("bsr", 3, "float64"), ("bsr", 16, "complex64")],
)
def test_convert_opens_in_scipy(device: str, to: str, block: int, dtype: str) -> None:
    a = write("a.mtx", random(50, 71, "complex" in dtype, 0.05), sparse=True)
    precision = "single" if dtype in ("float32", "complex64") else "double"
    report(device, f"convert a.mtx --to {to} --block {block} -o b.npz --precision {precision}")
    b = scipy.sparse.load_npz("b.npz")
    b.check_format()
    assert (b.format, b.dtype, getattr(b, "blocksize", (1, 1))) == (to, dtype, (block, block))
    assert np.array_equal(b.toarray(), np.pad(a, [(0, -50 % block), (0, -71 % block)]).astype(dtype))


def test_empty_matrices_pass_through_every_command() -> None:
    Path("a.mtx").write_text(f"{GENERAL}3 4 0\n")
    for to, shape in [("csr", (3, 4)), ("csc", (3, 4)), ("bsr", (4, 4))]:
        report("cpu", f"convert a.mtx --to {to} --block 2 -o b.npz")
        b = scipy.sparse.load_npz("b.npz")
        assert (b.shape, b.nnz) == (shape, 0)
    Path("a.mtx").write_text(f"{GENERAL}0 0 0\n")
    for line in ["info", "solve", "trsv", "trsv --method jacobi", "gemv", "tridiag", "tridiag --vectors z.mtx", "demo"]:
        assert report("cpu", line, "a.mtx")["rows"] == 0


@pytest.mark.parametrize(
    ("selection", "precision"),
    [("", "double"), ("--index 3:17", "single"), ("--range -0.5:0.75", "double"), ("--range -inf:0", "double")],
)
def test_tridiag_agrees_with_scipy(device: str, selection: str, precision: str) -> None:
    d, e = random(60, 2).T
    Path("t.dat").write_text("60\n" + "".join(f"{i + 1} {d[i]:.17g} {e[i]:.17g}\n" for i in range(60)))
    t = np.diag(d) + np.diag(e[:-1], 1) + np.diag(e[:-1], -1)
    w = scipy.linalg.eigvalsh(t)
    if "--index" in selection:
        w = w[2:17]
    elif selection:
        low, high = map(float, selection.split()[1].split(":"))
        w = w[(low < w) & (w <= high)]
    found = report(device, f"tridiag t.dat {selection} -o w.mtx --vectors z.mtx --precision {precision}")
    assert found["eigenvalues"] == read("w.mtx").ravel().tolist()
    assert_close(read("w.mtx").ravel(), w, precision)
    z = read("z.mtx")
    assert_close(t @ z, z * w, precision)
    assert_close(z.T @ z, np.eye(len(w)), precision)


def test_tridiag_range_is_open_below_and_closed_above(device: str) -> None:
    write("t.mtx", np.diag([3.0, 1, 2, 4]), sparse=True)
    assert report(device, "tridiag t.mtx --range 1:3")["eigenvalues"] == pytest.approx([2, 3], rel=1e-15)
    assert report(device, "tridiag t.mtx --range 7:8 --vectors z.mtx")["count"] == 0
    assert Path("z.mtx").read_text().splitlines()[1:] == ["4 0"]


@pytest.mark.parametrize(
    ("op", "precision", "is_complex"), [("N", "double", False), ("T", "single", True), ("C", "double", True)]
)
def test_gemv_agrees_with_numpy(device: str, op: str, precision: str, is_complex: bool) -> None:
    part = applied(op, write("a.mtx", random(40, 70, is_complex))[1:33, 4:70])
    x = write("x.mtx", random(part.shape[1], 1, is_complex))
    report(device, f"gemv a.mtx -x x.mtx -o y.mtx --op {op} --rows 2:33 --cols 5:70 --precision {precision}")
    assert_close(read("y.mtx"), part @ x, precision)


def test_info_without_a_file_describes_the_installation(device: str) -> None:
    found = report(device, "info")
    assert run("--version").stdout.split() == ["trivet", found["version"]]
    assert found["back_ends"] in (["cpu"], ["cpu", "cuda"])
    assert any(gpu["usable"] for gpu in found["gpus"]) == has_gpu()
    text = run("info").stdout
    assert all(words in text for words in [found["version"], "back ends", *(gpu["name"] for gpu in found["gpus"])])
    hidden = json.loads(run("info", "--json", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).stdout)
    assert (hidden["device"], hidden["gpus"]) == ("cpu", [])
    assert hidden["problem"] in hidden["no_gpu"]


def test_info_describes_the_matrix(device: str) -> None:
    write("a.mtx", np.kron(np.eye(20) + np.eye(20, k=4), np.ones((3, 3))), sparse=True)
    expected = {"rows": 60, "cols": 60, "nnz": 324, "symmetry": "general", "longest_row": 6, "frobenius": 18}
    expected |= {"lower_bandwidth": 2, "upper_bandwidth": 14, "diagonal_zeros": 0, "block_size": 3, "block_fill": 1}
    assert expected.items() <= report(device, "info a.mtx").items()
    expected = {"rows": 216, "nnz": 1296, "symmetry": "symmetric", "block_size": 1}
    assert expected.items() <= report(device, "info laplace3d:6").items()


@pytest.mark.parametrize(
    ("name", "symmetry", "side", "percent"),
    [
        ("bcsstk14.mtx.gz", "symmetric", 6, 86),
        ("bcsstk16.mtx.gz", "symmetric", 3, 98),
        ("sherman5.mtx.gz", "general", 3, 61),
        ("plskz362.mtx", "skew-symmetric", 1, 100),
        ("mhd1280b.mtx.gz", "hermitian", 4, 75),
    ],
)
def test_info_finds_natural_blocks(data: Path, name: str, symmetry: str, side: int, percent: int) -> None:
    found = report("cpu", "info", data / "sparse" / name)
    assert (found["symmetry"], found["block_size"], round(100 * found["block_fill"])) == (symmetry, side, percent)


def test_every_form_reads_as_in_scipy(data: Path) -> None:
    # io_test.cpp has the files that SciPy refuses or misreads.
    beyond_scipy = ("vector_", "cr_only", "russell", "fortran_d")
    names = [name for name in (data / "formats").glob("*.mtx") if not name.name.startswith(beyond_scipy)]
    assert len(names) > 30
    for name in names:
        report("cpu", "convert --to csr -o a.npz", name)
        # Older versions of SciPy also need the banner in its usual spelling, and no blank lines.
        banner, *lines = filter(None, map(str.strip, name.read_text().splitlines()))
        Path("plain.mtx").write_text("\n".join([" ".join(["%%MatrixMarket", *banner.lower().split()[1:]]), *lines, ""]))
        assert np.array_equal(scipy.sparse.load_npz("a.npz").toarray(), read("plain.mtx")), name


@pytest.mark.parametrize(
    ("choices", "is_complex"),
    [
        ("", False),
        ("--method gmres --restart 5 --precond jacobi", True),
        ("--method bicgstab --precond ilu0 --ordering multicolour --sweeps 2", False),
        ("--precond ilu0 --single-factors --x0 b.mtx", True),
    ],
)
def test_solve_agrees_with_scipy(device: str, choices: str, is_complex: bool) -> None:
    a = write("a.mtx", random(50, 50, is_complex, 0.1) + 6 * np.eye(50), sparse=True)
    b = write("b.mtx", random(50, 1))
    found = report(device, f"solve a.mtx -b b.mtx -o x.mtx --rtol 1e-10 {choices}")
    residual = np.linalg.norm(a @ read("x.mtx") - b) / np.linalg.norm(b)
    assert residual <= 1e-10
    assert found["relative_residual"] == pytest.approx(residual, abs=1e-15)
    assert found["converged"]
    assert len(found["history"]) == found["iterations"] + 1


def test_multigrid_reports_its_hierarchy(device: str) -> None:
    small, large = (report(device, f"solve laplace2d:{n} --precond amg") for n in [50, 200])
    assert (large["precond"], large["checked"]) == ("amg", True)
    assert large["iterations"] <= min(30, 1.5 * small["iterations"])
    hierarchy = large["hierarchy"]
    rows, entries = ([level[key] for level in hierarchy["levels"]] for key in ["rows", "entries"])
    assert (rows[0], entries[0]) == (large["rows"], large["nnz"])
    assert rows == sorted(set(rows), reverse=True)
    assert hierarchy["grid_complexity"] == pytest.approx(sum(rows) / rows[0])
    assert hierarchy["operator_complexity"] == pytest.approx(sum(entries) / entries[0])
    text = run("solve", "laplace2d:200", "--precond", "amg", "--device", device).stdout
    assert all(str(count) in text.partition("hierarchy")[2] for count in rows)


def test_schur_takes_its_fields_its_matrix_and_its_options(device: str) -> None:
    n = 200
    f = scipy.sparse.diags([-1.0, 2.5, -1.0], [-1, 0, 1], (n, n))
    d = scipy.sparse.diags([-1.0, 1.0], [0, 1], (n - 1, n))
    a = scipy.sparse.bmat([[f, d.T], [-d, 0.1 * scipy.sparse.identity(n - 1)]], "csr")
    scipy.sparse.save_npz("a.npz", a)
    scipy.sparse.save_npz("s.npz", (d @ d.T + 0.05 * scipy.sparse.identity(n - 1)).tocsr())
    np.save("fields.npy", 1.0 * (np.arange(2 * n - 1) >= n))
    assert "name the fields" in run("solve", "a.npz", "--precond", "schur", "--device", device, status=1).stderr
    found = report(device, f"solve a.npz --schur-options split={n},first_amg_sweeps=3 -o x.npy")
    assert (found["precond"], found["hierarchy"]["levels"][0]["sweeps"]) == ("schur", 3)
    assert np.linalg.norm(a @ np.load("x.npy") - 1) < 1e-8 * (2 * n) ** 0.5
    assert (
        "the given matrix" in report(device, "solve a.npz --schur-fields fields.npy --schur-matrix s.npz")["notes"][0]
    )
    assert "not NAME=VALUE" in run("solve", "a.npz", "--schur-options", "split", status=2).stderr


def test_experts_can_name_the_parts_of_multigrid(device: str) -> None:
    named = "--amg-coarsening aggregation --amg-smoother chebyshev --amg-sweeps 3 --amg-max-levels 2"
    hierarchy = report(device, f"solve laplace2d:60 {named} --amg-single-precision false")["hierarchy"]
    assert (hierarchy["coarsening"], hierarchy["single_precision"]) == ("aggregation", False)
    assert len(hierarchy["levels"]) == 2
    assert {"smoother": "chebyshev", "sweeps": 3}.items() <= hierarchy["levels"][0].items()


@pytest.mark.parametrize("precision", ["double", "single"])
def test_multigrid_takes_coordinates_or_a_near_null_space(device: str, precision: str) -> None:
    systems = runpy.run_path(str(Path(__file__).parents[1] / "bench/systems.py"))
    a, xyz = systems["beam"](6), systems["beam_coordinates"](6)
    scipy.sparse.save_npz("a.npz", a)
    np.save("b.npy", a @ random(a.shape[0], 1))
    np.savetxt("xyz.csv", xyz, delimiter=",", header="x,y,z", comments="")
    motions = [motion.ravel() for axis in np.eye(3) for motion in [axis + 0 * xyz, np.cross(axis, xyz)]]
    np.save("modes.npy", np.column_stack(motions))
    solve = f"solve a.npz -b b.npy --precision {precision}"
    without = report(device, f"{solve} --precond amg")
    for option in ["--coordinates xyz.csv", "--precond amg --near-nullspace modes.npy"]:
        found = report(device, f"{solve} {option}")
        assert (found["hierarchy"]["block_size"], found["hierarchy"]["near_nullspace"]) == (3, 6)
        assert found["iterations"] <= min(30, without["iterations"])


def test_multigrid_says_why_it_cannot_serve(device: str) -> None:
    write("a.mtx", np.block([[np.eye(9), np.eye(9, 3)], [np.eye(3, 9), np.zeros((3, 3))]]), sparse=True)
    assert "diagonal" in report(device, "solve a.mtx --precond amg", status=1)["error"]


def test_solve_fails_with_its_reason_and_still_plots() -> None:
    name = os.fsdecode(b"<a&\xff>\x01\xed\xa0\x80" + "\ufffe\uffff]]>.mtx".encode())
    write("a.mtx", np.diag(np.arange(1.0, 40)), sparse=True)
    Path("a.mtx").rename(name)
    Path("x.mtx").write_text("kept")
    found = report("cpu", "solve --precond none --maxiter 7 -o x.mtx --plot h.svg", name, status=1)
    assert (found["converged"], found["stop"], found["iterations"]) == (False, "limit", 7)
    assert "--maxiter" in found["error"]
    assert Path("x.mtx").read_text() == "kept"
    chart = ElementTree.parse("h.svg")
    assert chart.findtext("{*}text", "").startswith("<a&")
    assert [len(line.attrib["points"].split()) for line in chart.findall("{*}polyline")] == [8]


@pytest.mark.parametrize(
    ("line", "words"), [("solve laplace2d:20", b"iteration "), ("eigs laplace2d:20 -k 2", b"pairs")]
)
def test_progress_shows_on_a_terminal(line: str, words: bytes) -> None:
    screen, terminal = os.openpty()
    subprocess.run([PROGRAM, *line.split()], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    assert words in os.read(screen, 1000)
    os.close(screen)


@pytest.mark.parametrize(("which", "is_complex"), [("largest", False), ("smallest", True), ("magnitude", False)])
def test_eigs_agrees_with_scipy(device: str, which: str, is_complex: bool) -> None:
    half = random(90, 90, is_complex, 0.05)
    a = write("a.mtx", half + half.conj().T, sparse=True)
    w = scipy.linalg.eigvalsh(a)
    wanted = np.sort(w[np.argsort({"largest": -w, "smallest": w, "magnitude": -abs(w)}[which])[:4]])
    found = report(device, f"eigs a.mtx -k 4 --which {which} -o w.mtx --vectors z.mtx")
    z = read("z.mtx")
    np.testing.assert_allclose([read("w.mtx").ravel(), found["eigenvalues"]], [wanted, wanted], rtol=1e-8)
    np.testing.assert_allclose(np.linalg.norm(a @ z - z * wanted, axis=0), found["residuals"], atol=1e-13)


@pytest.mark.parametrize("options", ["", "--which largest", "--sigma 0.1", "--mass m.mtx"])
def test_eigs_takes_an_unsymmetric_matrix(device: str, options: str) -> None:
    a = write("a.mtx", random(70, 70, True, 0.2), sparse=True)
    m = write("m.mtx", np.diag(np.linspace(1, 2, 70)), sparse=True) if "mass" in options else np.eye(70)
    w = scipy.linalg.eigvals(a, m)
    keys = {"": -abs(w), "--which largest": -w.real, "--sigma 0.1": abs(w - 0.1), "--mass m.mtx": abs(w)}
    wanted = w[np.argsort(keys[options])[:3]]
    found = report(device, f"eigs a.mtx -k 3 {options} -o w.mtx --vectors z.mtx")
    np.testing.assert_allclose(read("w.mtx").ravel(), wanted, rtol=1e-7)
    np.testing.assert_allclose(np.add(found["eigenvalues"], 1j * np.array(found["imaginary_parts"])), wanted, rtol=1e-7)
    np.testing.assert_allclose(a @ read("z.mtx"), m @ read("z.mtx") * wanted, atol=1e-7)


@pytest.mark.parametrize(("rows", "cols"), [(60, 20), (20, 60)])
def test_solve_takes_a_rectangular_matrix(device: str, rows: int, cols: int) -> None:
    a, b = write("a.mtx", random(rows, cols, density=0.4), sparse=True), write("b.mtx", random(rows, 2, True))
    found = report(device, "solve a.mtx -b b.mtx -o x.mtx")
    assert found["stop"] == ("minimised" if rows > cols else "solved")
    np.testing.assert_allclose(read("x.mtx"), np.linalg.pinv(a) @ b, atol=1e-5)
    assert report(device, "solve a.mtx --maxiter 2", status=1)["stop"] == "iteration limit"
    assert "least squares takes only" in run("solve", "a.mtx", "--precond", "amg", status=2).stderr


def test_eigs_names_what_went_wrong() -> None:
    assert report("cpu", "eigs laplace2d:90 -k 2 --maxiter 10", status=1)["unconverged"] == [1, 2]
    assert "not symmetric" in run("eigs", "convect-4", "-k", 2, "--which", "lowest", status=2).stderr
    assert "-k is required" in run("eigs", "laplace2d:4", status=2).stderr
    assert "has 6 eigenvalues" in run("eigs", "laplace3d:1x2x3", "-k", 7, status=2).stderr


STEPS = ["factorize", "trsv", "itsv", "csr2csc", "csr2bsr", "tridiag", "gemv"]


def test_demo_checks_every_step(device: str) -> None:
    found = report(device, "demo laplace3d:9")
    assert all(found[step]["checked"] and found[step]["ms"] > 0 for step in STEPS)
    assert found["solve"]["ic0"]["iterations"] < found["solve"]["none"]["iterations"]
    assert found["solve"]["amg"]["iterations"] < found["solve"]["none"]["iterations"]
    assert found["solve"]["amg"]["hierarchy"]["levels"][0]["rows"] == 729
    assert found["factorize"]["inertia"] == [2 * 27 * 28, 27 * 27, 0]
    assert not {"lu", "ilut"} & found["solve"].keys()  # the default matrix is far too large for them


def test_demo_says_what_does_not_apply() -> None:
    write("wide.mtx", random(5, 9, density=0.5), sparse=True)
    found = report("cpu", "demo wide.mtx")
    assert [step for step in STEPS if "skipped" in found[step]] == ["trsv", "itsv", "tridiag"]
    write("hollow.mtx", 1j * (1 - np.eye(6)), sparse=True)
    text = run("demo", "hollow.mtx", "--device", "cpu").stdout
    assert "zero pivot in row 1" in text
    assert "8 steps passed" in text


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "Usage"),
        ("invert a.mtx", "invert"),
        ("trsv", "A is required"),
        ("info none.mtx", "none.mtx: there is no such file"),
        ("info broken.mtx", "broken.mtx, line 4: the value is 'x'"),
        ("info huge.mtx", "huge.mtx, line 2"),
        ("info laplace2d:0", "laplace2d"),
        ("info laplace3d:1000000", "memory"),
        ("info a.mtx --device tpu", "give auto|cpu|gpu"),
        ("trsv a.mtx", "needs a square matrix"),
        ("trsv laplace2d:2 -b a.mtx", "a.mtx: it is 2 x 3, but the matrix needs a vector of 4"),
        ("trsv laplace2d:2 --op X", "give N, T or C"),
        ("trsv laplace2d:2 --tol nan", "--tol is 'nan'"),
        ("trsv laplace2d:2 --maxiter -1", "--maxiter is '-1'"),
        ("trsv laplace2d:2 -o none/x.mtx", "cannot write none/x.mtx"),
        ("convert a.mtx -o b.npz", "--to is required"),
        ("convert a.mtx --to bsr --block 0 -o b.npz", "--block is '0'"),
        ("convert a.mtx --to bsr --block 2000000000 -o b.npz", "give a smaller --block"),
        ("tridiag laplace2d:3", "off the three diagonals"),
        ("tridiag toeplitz-5 --index 0:2", "1 <= I <= J"),
        ("tridiag toeplitz-5 --index 2:6", "--index ends at 6, but the matrix has 5"),
        ("tridiag toeplitz-5 --range 2:1", "LO < HI"),
        ("tridiag toeplitz-5 --range 1:2 --index 1:2", "not both"),
        ("tridiag toeplitz-5 -o w.mtx --vectors ./w.mtx", "two results"),
        ("solve laplace2d:2 --precond sor", "jacobi|ilu0|ic0"),
        ("solve laplace2d:2 --amg-smoother sor", "chebyshev"),
        ("solve laplace2d:2 --precond ic0 --amg-sweeps 2", "--amg-sweeps needs --precond amg"),
        ("solve laplace2d:3 --coordinates a.mtx", "a.mtx: it is 2 x 3, but coordinates"),
        ("solve laplace2d:3 --near-nullspace a.mtx", "a.mtx: it is 2 x 3, but the near-null space needs 9 rows"),
        ("solve laplace2d:2 -o x.xlsx", "end it in .mtx, .npy"),
        ("solve laplace2d:2 -o x.npz", "x.npz: an array cannot be written"),
        ("solve laplace2d:2 -o x.mtx.xz", "x.mtx.xz: an array cannot be written"),
        ("eigs laplace2d:2 -k 1 --vectors z.MAT.gz", "an array cannot be written"),
        ("solve laplace2d:2 --plot p.png", "end it in .svg"),
        ("solve laplace2d:2 --plot p.csv", "end it in .svg"),
        ("convert a.mtx --to csr -o b.npy", "end it in .npz"),
        ("convert a.mtx --to csr -o b.npz.gz", "end it in .npz"),
        ("convert a.mtx --to bsr -o b.mtx", "holds no bsr"),
        ("tridiag toeplitz-2000000 --vectors z.mtx", "choose fewer"),
        ("gemv a.mtx --cols 2:4", "--cols ends at 4"),
        ("gemv a.mtx --precision single", "too large for single precision"),
        ("gemv toeplitz-2000000", "choose a part with --rows and --cols"),
    ],
)
def test_bad_usage_and_input_exit_with_2(line: str, words: str) -> None:
    Path("a.mtx").write_text(f"{GENERAL}2 3 1\n1 1 1e300\n")
    Path("broken.mtx").write_text(f"{GENERAL}2 2 2\n1 1 1\n2 2 x\n")
    Path("huge.mtx").write_text(f"{GENERAL}3 3 4000000000000\n")
    done = run(*line.split(), status=2, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert words in done.stderr
    assert not done.stdout
    assert sorted(os.listdir()) == ["a.mtx", "broken.mtx", "huge.mtx"]


@pytest.mark.parametrize(
    "line",
    [
        "solve a -o a",
        "solve a --plot ./a",
        "solve a -b b -o b",
        "solve a --x0 b -o folder/../b",
        "solve a --coordinates b -o b",
        "solve a --near-nullspace b --plot b",
        "solve a -o soft",
        "solve soft -o a",
        "solve a -o hard",
        "solve /dev/stdin -o a",
        "eigs a -k 1 --vectors here/a",
        "trsv a -b b -o b",
        "tridiag a -o w --vectors a",
        "gemv a -x b -o b",
        "convert a --to csr -o a",
    ],
)
def test_no_output_overwrites_an_input(line: str) -> None:
    inputs = {"a": f"{GENERAL}2 2 2\n1 1 1\n2 2 2\n", "b": "3\n4\n"}
    for name, text in inputs.items():
        Path(name).write_text(text)
    os.mkdir("folder")
    os.symlink("a", "soft")
    os.symlink(".", "here")
    os.link("a", "hard")
    with open("a") as redirected:
        assert "would overwrite the input" in run(*line.split(), status=2, stdin=redirected).stderr
    assert {name: Path(name).read_text() for name in inputs} == inputs


@pytest.mark.parametrize("is_complex", [False, True])
def test_results_have_the_format_of_their_name(is_complex: bool) -> None:
    half = random(9, 9, is_complex)
    a = write("a.mtx", half + half.conj().T, sparse=True)
    report("cpu", "eigs a.mtx -k 2 -o w.txt --vectors z.mtx")
    w, z = read("w.txt").ravel(), read("z.mtx")
    readers: dict[str, Callable[[str], Array]] = {
        "npy": np.load,
        "NPY.gz": lambda name: np.load(gzip.open(name)),  # noqa: SIM115
        "csv": lambda name: np.loadtxt(name, complex, delimiter=","),
        "tsv.bz2": lambda name: np.loadtxt(name, complex, delimiter="\t"),
    }
    for ending, load in readers.items():
        report("cpu", f"eigs a.mtx -k 2 -o w.{ending} --vectors z.{ending}")
        assert np.array_equal(load(f"w.{ending}"), w)
        assert np.array_equal(load(f"z.{ending}"), z)
    report("cpu", "eigs a.mtx -k 1 --vectors z.npy")
    assert np.load("z.npy").shape == (9, 1)
    report("cpu", "convert a.mtx --to csr -o b.mtx.bz2")
    assert np.array_equal(read("b.mtx.bz2"), a)
    report("cpu", "solve laplace2d:2 --plot p.svgz")
    assert ElementTree.fromstring(gzip.decompress(Path("p.svgz").read_bytes())).tag.endswith("svg")


def as_read(name: str) -> Array:
    report("cpu", "convert --to csr -o read.npz", name)
    a = scipy.sparse.load_npz("read.npz")
    assert a.has_canonical_format
    return np.asarray(a.toarray())


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_archives_of_scipy_are_read(form: str) -> None:
    for seed, dtype in enumerate(["float64", "float32", "complex128", "int64", "bool"]):
        a = (9 * random(4 + 2 * seed, 15 - 3 * seed, "complex" in dtype, 0.3)).astype(dtype)
        stored = scipy.sparse.bsr_matrix(a, blocksize=(2, 3)).asformat(form)
        scipy.sparse.save_npz("a.npz", stored, compressed=seed % 2)
        assert np.array_equal(as_read("a.npz"), a), dtype
    if form in ("csr", "csc", "bsr"):
        report("cpu", f"convert a.npz --to {form} --block 3 -o b.npz")
        assert np.array_equal(as_read("b.npz"), a)


def save_archive(**arrays: object) -> None:
    csr = {"format": "csr", "shape": [2, 3], "indptr": [0, 3, 4], "indices": [2, 0, 2, 1], "data": [1.0, 2, 3, 4]}
    members: dict[str, Any] = {name: array for name, array in (csr | arrays).items() if array is not None}
    np.savez("a.npz", **members)


def test_archives_need_not_be_canonical() -> None:
    save_archive()
    assert as_read("a.npz").tolist() == [[2, 0, 4], [0, 4, 0]]
    save_archive(indptr=[0, 1, 2], indices=[2, 0, 99, -1])
    assert as_read("a.npz").tolist() == [[0, 0, 1], [2, 0, 0]]
    save_archive(format="coo", coords=np.array([[1, 2], [0, 0], [1, 2], [0, 1]]).T)
    assert as_read("a.npz").tolist() == [[2, 4, 0], [0, 0, 4]]
    save_archive(format="coo", shape=[3], coords=[[2, 0, 2, 1]])
    assert as_read("a.npz").tolist() == [[2, 4, 4]]
    save_archive(format="bsr", shape=[2, 2], indptr=[0, 1], indices=[0], data=np.asfortranarray([[[1, 2], [3, 4]]]))
    assert as_read("a.npz").tolist() == [[1, 2], [3, 4]]
    save_archive(format="dia", offsets=[1, -1, 2**62], data=np.arange(1, 13).reshape(3, 4))
    assert as_read("a.npz").tolist() == [[0, 2, 0], [5, 0, 3]]


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"format": None}, "scipy.sparse.save_npz"),
        ({"format": "lil"}, "its format is 'lil'"),
        ({"indices": None}, "cannot open its member 'indices.npy'"),
        ({"shape": [2, 3, 4]}, "3 dimensions"),
        ({"shape": [2, -3]}, "cannot be negative"),
        ({"shape": [2, 2**60]}, "of memory"),
        ({"shape": [3, 3]}, "'indptr' has 3 elements, but should have 4"),
        ({"indptr": [0, 5, 4]}, "never fall"),
        ({"indptr": [0, 3, 5]}, "end at or before 4"),
        ({"indices": [2, 0, 3, 1]}, "indices[2] is 3, outside 0 to 2"),
        ({"indices": [2.0, 0, 2, 1]}, "must be integers"),
        ({"data": [1.0, 2]}, "'indices' has 4 elements, but should have 2"),
        ({"data": [1, np.nan, 3, 4]}, "element 2 of 4 is not finite"),
        ({"data": np.array([1, 2, 3, None])}, "are not numbers"),
        ({"format": "bsr", "data": np.ones((4, 2, 2))}, "do not tile"),
        ({"format": "coo", "row": [0, 0, 1, 2], "col": [0, 0, 0, 0]}, "row[3] is 2"),
    ],
)
def test_broken_archives_give_the_cause(arrays: dict[str, object], words: str) -> None:
    save_archive(**arrays)
    assert words in run("info", "a.npz", status=2).stderr


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "longdouble", ">c8", "c16", "i1", ">i2", "u8", "bool"])
def test_arrays_of_numpy_are_read(dtype: str) -> None:
    a = 9 * random(4, 7, "c" in dtype, 0.7) + 1e-6
    a = (abs(a) if dtype == "u8" else a).astype(dtype)
    for array, version in [(a, (1, 0)), (a.T, (2, 0)), (a[0], (3, 0))]:
        with open("a.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
        assert np.array_equal(as_read("a.npy"), array.reshape(len(array), -1))


@pytest.mark.parametrize("is_complex", [False, True])
def test_vectors_are_read_as_people_save_them(is_complex: bool) -> None:
    b = random(6, 1, is_complex).ravel()
    write("a.mtx", np.eye(6), sparse=True)
    Path("a.mtx.bz2").write_bytes(bz2.compress(Path("a.mtx").read_bytes().replace(b"real", b"float")))
    np.save("b.npy", b)
    np.savez_compressed("b.npz", loads=b)
    np.savetxt("b.txt", b, header="loads")
    np.savetxt("b.csv", [b], delimiter=",")
    np.savetxt("b.csv.gz", b, header="load in kN", comments="", newline="\r\n")
    for name in ["b.npy", "b.npz", "b.txt", "b.csv", "b.csv.gz"]:
        report("cpu", f"gemv a.mtx.bz2 -x {name} -o y.npy")
        assert np.array_equal(np.load("y.npy"), b), name
    Path("b.csv").write_text("1,5\n" * 6)
    assert "write decimal points" in run("gemv", "a.mtx", "-x", "b.csv", status=2).stderr


def test_loads_are_one_column_whatever_stands_beside_them() -> None:
    Path("b.csv").write_text("node,load,remark\n,kN,\n2,4.5,free end\n1,1.5,\n3,-2,\n")
    report("cpu", "solve laplace3d:3x1x1 -b b.csv -o x.npy --rtol 1e-12")
    assert_close(
        (6 * np.eye(3) - np.eye(3, k=1) - np.eye(3, k=-1)) @ np.load("x.npy"), np.array([1.5, 4.5, -2]), "single"
    )
    for text, words in {"1,50E-03\n" * 3: "decimal commas", "1,0.5\n2,0.5\n3,0.5\n": "labels"}.items():
        Path("b.csv").write_text(text)
        for option in ["-b", "--nullspace", "--coordinates"]:
            assert words in run("solve", "laplace3d:3x1x1", option, "b.csv", status=2).stderr


def test_a_lone_triangle_needs_the_option() -> None:
    Path("k.txt").write_text("row col value\n1 1 2\n2 1 -1\n2 2 2\n")
    for command in ["solve", "tridiag", "info"]:
        assert "--symmetry" in run(command, "k.txt", status=2).stderr
    assert report("cpu", "tridiag k.txt --symmetry symmetric")["eigenvalues"] == pytest.approx([1, 3])
    assert report("cpu", "info k.txt --symmetry general")["nnz"] == 3


def pack(mode: Any, members: dict[str, str], form: int = tarfile.GNU_FORMAT) -> bytes:  # noqa: ANN401
    with tarfile.open("a.tgz", mode, format=form) as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(text), 0.5
            archive.addfile(member, io.BytesIO(text.encode()))
    return Path("a.tgz").read_bytes()


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT, tarfile.USTAR_FORMAT])
def test_the_archives_of_suitesparse_are_read(form: int) -> None:
    matrix, other = f"{GENERAL}1 2 1\n1 2 7\n" + "%\n" * 50_000, f"{GENERAL}1 1 0\n" + "%\n" * 70_000
    collection = {"k/k_b.mtx": other, "k/k_coord.mtx": other, "k/k.mtx": matrix, "k/k_x.mtx": other}
    for mode, members in [("w:bz2", collection), ("w", {"._a.mtx": "", "a.mtx": matrix}), ("w:gz", collection)]:
        packed = pack(mode, members, form)
        assert as_read("a.tgz").tolist() == [[0, 7]]
    assert "4 files; unpack it, and give one: 'k_b.mtx'" in run("solve", "toeplitz-1", "-b", "a.tgz", status=2).stderr
    Path("a.tgz").write_bytes(packed[:-8] + bytes(4) + packed[-4:])
    assert "gzip data is damaged" in run("info", "a.tgz", status=2).stderr
    for members in [{"k/k.mtx": matrix}, {"a.mtx": matrix}]:
        Path("a.tgz").write_bytes(pack("w", members, form)[:9000])
        assert "tar data is cut short" in run("info", "a.tgz", status=2).stderr


def converted(contents: bytes, words: str, ending: str = "") -> Array:
    """Runs the command that the refusal gives, on a file whose name is a trap for a shell and for Python."""
    name = "a'; touch x; '\"$(touch x)`touch x`{0}\\ \u00e9"
    Path(name).write_bytes(contents)
    cause, command = run("info", name, status=2).stderr.splitlines()
    assert words in cause
    shell = functools.partial(subprocess.run, command.replace("python3", sys.executable, 1), shell=True)
    assert shell().returncode == 0
    assert not Path("x").exists()
    return as_read(f"{name}{ending}.npz")


def test_matlab_files_are_named_with_their_conversion() -> None:
    a, file = random(5, 4, True, 0.5), io.BytesIO()
    scipy.io.savemat(file, {"Problem": {"A": scipy.sparse.csc_matrix(a), "name": "text"}, "b": a[:, :1]})
    assert np.array_equal(converted(file.getvalue(), "MATLAB", ".Problem.A"), a)
    assert np.array_equal(as_read(str(next(Path().glob("*.b.npz")))), a[:, :1])


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("RSA", " 4.0000D+00-1.0000E+00 2.5000-100", [[4, -1], [-1, 2.5e-100]]),
        ("rua", " 4.0000E 00-1.0000E+00        2.5", [[4, 0], [-1, 2.5]]),
        ("CHA", "".join(f"{x:11.4E}" for x in [4, 0, 1, 2, 5, 0]), [[4, 1 - 2j], [1 + 2j, 5]]),
        ("PSA", "", [[1, 1], [1, 1]]),
    ],
)
def test_harwell_boeing_files_are_named_with_their_conversion(kind: str, values: str, expected: object) -> None:
    has_b = kind == "RSA"
    counts = [3, 1, 1, int(bool(values))] + [1] * has_b
    cards = ["A title", "".join(f"{n:14}" for n in counts), f"{kind:14}{2:14}{2:14}{3:14}{0:14}"]
    cards += [f"{'(16I1)':16}{'(16I1)':16}{'(1P,6E11.4)' if values else ''}", *["F   1"] * has_b, "134", "122", values]
    text = "\r\n".join([*cards, *[" 1.0 1.0"] * has_b, ""])
    assert converted(text.encode(), "Harwell-Boeing").tolist() == expected


@pytest.mark.parametrize(("index", "scalar"), [(">i4", ">f8"), (">i8", ">c16")])
@pytest.mark.parametrize("is_matrix", [True, False])
def test_petsc_files_are_named_with_their_conversion(index: str, scalar: str, is_matrix: bool) -> None:
    a, b = scipy.sparse.csr_matrix(random(5, 4, "c" in scalar, 0.5)), random(5, 1, "c" in scalar)
    pattern = np.concatenate([[1211216, 5, 4, a.nnz], np.diff(a.indptr), a.indices])
    matrix = pattern.astype(index).tobytes() + a.data.astype(scalar).tobytes()
    vector = np.array([1211214, 5], index).tobytes() + b.astype(scalar).tobytes()
    assert np.array_equal(converted(matrix * is_matrix + vector, "PETSc"), a.toarray() if is_matrix else b)


@pytest.mark.parametrize(("more", "above"), [("", -1), ("7,3, 12,1,  5.0e+00\n", 5)])
def test_abaqus_files_are_named_with_their_conversion(more: str, above: int) -> None:
    text = f"7,3, 7,3,  4.000000000000000e+00\n12,1, 7,3, -1.000000000000000e+00\n12,1, 12,1,  2.0e+00\n{more}"
    assert converted(text.encode(), "Abaqus").tolist() == [[4, above], [-1, 2]]


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (b"MATLAB 7.3 MAT-file, Platform: GLNXA64", "with -v7"),
        (gzip.compress(b"MATLAB 5.0 MAT-file"), "Unpack it to a FILE"),
        (b"**\n** ELEMENT NUMBER 1\n*USER ELEMENT, NODES= 8, LINEAR\n", "*MATRIX GENERATE"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"\xfd7zXZ\0", "xz"),
    ],
)
def test_other_formats_are_named(start: bytes, words: str) -> None:
    Path("a").write_bytes(start)
    assert words in run("info", "a", status=2).stderr
    assert words in run("solve", "toeplitz-1", "-b", "a", status=2).stderr


@pytest.mark.parametrize("is_complex", [False, True])
def test_info_allows_for_rounding_as_solve_does(device: str, is_complex: bool) -> None:
    half, noise = 2e11 * random(9, 9, is_complex), np.triu(np.ones((9, 9)), 1)
    exact = {"symmetric": half + half.T, "skew-symmetric": half - half.T}
    exact |= {"hermitian" if is_complex else "symmetric": half + half.conj().T + 4e12 * np.eye(9)}
    for symmetry, a in exact.items():
        for size, expected in [(1e-4, symmetry), (1e3, "general")]:
            np.save("a.npy", a + size * noise)
            assert report(device, "info a.npy")["symmetry"] == expected
            if symmetry == ("hermitian" if is_complex else "symmetric"):
                notes = report(device, "solve a.npy --method cg --precond none --rtol 1e-4").get("notes", [])
                assert any("not symmetric" in note for note in notes) == (expected == "general")


def test_a_residual_lost_in_rounding_proves_nothing(device: str) -> None:
    write("a.mtx", np.array([[0.1, 0.3], [0.3, 0.9]]), sparse=True)
    np.save("b.npy", [1, 0])
    for precond in ["auto", "none", "jacobi", "ilu0"]:
        report(device, f"solve a.mtx -b b.npy -o x.npy --precond {precond}", status=1)
    assert not Path("x.npy").exists()


def test_sweeps_to_a_huge_x_are_judged_by_their_backward_error(device: str) -> None:
    # In single precision 1 + 2^30 rounds to 2^30, so the second row's residual seems to be 0, and is 1.
    write("a.mtx", np.array([[1, 0], [-(2.0**30), 1]]), sparse=True)
    done = subprocess.run(
        [PROGRAM, "trsv", "a.mtx", "--method=jacobi", "--precision=single", f"--device={device}", "--json"],
        capture_output=True,
    )
    found = json.loads(done.stdout)
    # A back end that sums in another order sees the residual, and does not converge.
    assert found["ok"] == found["converged"]
    if found["converged"]:
        assert found["relative_residual"] == 1
        assert "relative_residual_bound" not in found
        assert found["backward_error"] <= found["backward_error_bound"]


def test_a_few_huge_rows_do_not_hide_the_others(device: str) -> None:
    a = 2 * np.eye(20) - np.eye(20, k=1) - np.eye(20, k=-1)
    a[0, 0] = a[-1, -1] = 1e30
    write("a.mtx", a, sparse=True)
    np.save("b.npy", a.sum(1))
    np.save("start.npy", a.sum(1) / 1e30)
    found = report(device, "solve a.mtx -b b.npy --x0 start.npy --maxiter 0", status=1)
    assert found["scaled_residual"] == pytest.approx(0.5)
    assert "scaled to equal size" in found["warning"]
    assert "warning" not in report(device, "solve a.mtx -b b.npy")


def test_a_small_residual_with_a_wrong_x_is_a_failure(device: str) -> None:
    write("a.mtx", np.array([[1e10, 0, 0], [0, 1, -1], [0, -1, 1]]), sparse=True)
    np.save("b.npy", [1e10, 1.0, 1.0])
    found = report(device, "solve a.mtx -b b.npy", status=1)
    assert (found["stop"], found["converged"]) == ("inaccurate", False)
    write("a.mtx", np.diag([1.0, 2.0, 4.0]), sparse=True)
    assert 0 < report(device, "solve a.mtx -b b.npy")["error_estimate"] <= 1e-4


def test_missing_card_is_never_a_silent_switch() -> None:
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert "no GPU" in run("trsv", "laplace2d:2", "--device", "gpu", status=2, env=hidden).stderr
    assert "chosen by auto, which found no GPU" in run("trsv", "laplace2d:2", env=hidden).stdout


@pytest.mark.parametrize(
    "line", ["trsv laplace2d:50", "convert laplace2d:50 --to csc", "tridiag toeplitz-40 --vectors z"]
)
def test_full_disk_spares_the_old_output(line: str) -> None:
    Path("out").write_text("precious")
    limit: Callable[[], None] = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, 4096))
    assert "cannot write" in run(*line.split(), "-o", "out", "--device", "cpu", status=2, preexec_fn=limit).stderr
    assert Path("out").read_text() == "precious"
    assert os.listdir() == ["out"]


def test_pipes_and_odd_names_work() -> None:
    text = f"{GENERAL}1 2 2\n1 1 3\n1 2 4\n"
    piped = run("gemv", "/dev/stdin", "-o", "/dev/stdout", "--device", "cpu", input=text).stdout
    assert piped.startswith("%%MatrixMarket matrix array real general\n1 1\n7\n")
    name = 'é "{0}" $(x)\\\n.mtx'
    Path(name).write_bytes(gzip.compress(text.encode()))
    assert report("cpu", "info", name)["matrix"] == name


def test_help_lists_every_command_and_its_options() -> None:
    overview = run("--help").stdout
    assert "laplace2d:N" in overview
    for command, option in [
        ("info", "--json"),
        ("trsv", "--unit"),
        ("convert", "--block"),
        ("tridiag", "--range"),
        ("gemv", "--rows"),
    ]:
        assert command in overview
        assert option in run(command, "--help").stdout


def test_solve_takes_several_columns_and_a_null_space(device: str) -> None:
    rng = np.random.default_rng(1)
    a = np.roll(np.diag(np.full(9, 4.0)) - np.eye(9, k=1), 2, 0)
    b = write("b.mtx", rng.standard_normal((9, 3)))
    write("a.mtx", a, sparse=True)
    found = report(device, "solve a.mtx -b b.mtx -o x.mtx --lu-ordering natural")
    assert (found["precond"], found["lu_ordering"]) == ("lu", "natural")
    assert [column["converged"] for column in found["columns"]] == [True] * 3
    np.testing.assert_allclose(a @ read("x.mtx"), b, atol=1e-13)

    write("free.mtx", np.diag([1.0, *[2] * 7, 1]) - np.eye(9, k=1) - np.eye(9, k=-1), sparse=True)
    assert "A is singular: row" in run("solve", "free.mtx", "-b", "b.mtx", "--device", device, status=1).stderr
    write("ones.mtx", np.ones((9, 1)))
    report(device, "solve free.mtx -b b.mtx --nullspace ones.mtx -o x.mtx")
    np.testing.assert_allclose(read("x.mtx"), np.linalg.pinv(read("free.mtx"), rcond=1e-10) @ b, atol=1e-6)


def test_eigs_takes_a_mass_matrix_and_a_shift(device: str) -> None:
    neighbours = np.eye(50, k=1) + np.eye(50, k=-1)
    write("k.mtx", np.diag(neighbours.sum(1)) - neighbours, sparse=True)
    write("m.mtx", (2 * np.diag(neighbours.sum(1)) + neighbours) / 6, sparse=True)
    c = np.cos(np.arange(50) * np.pi / 49)
    wanted = 6 * (1 - c) / (2 + c)
    for words, first in {"": 0, f"--sigma {wanted[20]}": 19, "--sigma=-1e-5": 0, "--which largest": 47}.items():
        found = report(device, f"eigs k.mtx -k 3 --mass m.mtx {words}")
        np.testing.assert_allclose(found["eigenvalues"], wanted[first : first + 3], rtol=1e-9, atol=1e-13)
    assert report(device, "eigs laplace2d:20 -k 3 --which lowest")["converged"]
    found = report(device, "eigs k.mtx --mass m.mtx --between 1:2")
    np.testing.assert_allclose(found["eigenvalues"], wanted[(wanted > 1) & (wanted < 2)], rtol=1e-9)
    assert (found["route"], found["counted_below"]) == ("lu", 2)
    assert report(device, "eigs k.mtx --between 8:9")["eigenvalues"] == []
    assert "is 9 x 9, but" in run("eigs", "k.mtx", "-k", 1, "--mass", "laplace2d:3", status=2).stderr
    assert "not a finite number" in run("eigs", "k.mtx", "-k", 1, "--sigma", "1,5", status=2).stderr
