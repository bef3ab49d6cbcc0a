"""Runs an ordinary PETSc program with trivet as its preconditioner. PETSc's own factors and SciPy are the oracles.

TRIVET_BUILD names the folder that holds bin/petsc-app and lib/libtrivet_petsc.so.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.io
import scipy.sparse

BUILD = Path(os.environ.get("TRIVET_BUILD", "build/release")).resolve()
PLUGIN = BUILD / "lib/libtrivet_petsc.so"
RTOL = 1e-8
FACTOR_PREFIXES = ["", "sub_", "redundant_", "mg_coarse_sub_"]
# More ranks than cores, and perhaps as root.
ENVIRONMENT = os.environ | {
    "OMP_NUM_THREADS": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def lacking(reason, variable):
    (pytest.fail if os.environ.get(variable) else pytest.skip)(reason)


def launch(ranks, *command, folder=None):
    return subprocess.run(
        ["mpirun", "-n", str(ranks), *map(str, command)],
        env=ENVIRONMENT,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=200,
    )


def grid(n, dimensions, wind=0.0):
    line = scipy.sparse.diags([-1 - wind, 2 + wind, -1.0], [-1, 0, 1], (n, n))
    a = line
    for _ in range(dimensions - 1):
        a = scipy.sparse.kronsum(a, line)
    return a.tocsr()


def scattered(seed, symmetric):
    """Random in size, pattern and values, with a dominant diagonal."""
    random = np.random.default_rng(seed)
    n = random.integers(1, 400)
    count = n * random.integers(0, 9)
    a = scipy.sparse.csr_matrix((random.standard_normal(count), random.integers(0, n, (2, count))), (n, n))
    a = a + a.T if symmetric else a
    return (a + scipy.sparse.diags(0.01 + 2 * abs(a.diagonal()) + abs(a) @ np.ones(n))).tocsr()


def real(*names):
    if not os.environ.get("TRIVET_DATA"):
        lacking("TRIVET_DATA is not set", "CI")
    folder = Path(os.environ["TRIVET_DATA"], "sparse")
    return [scipy.io.mmread(next(folder.glob(f"{name}.mtx*"))).tocsr() for name in names]


class Program:
    def __init__(self, folder, device, in_place=False):
        self.folder, self.device, self.in_place = folder, device, in_place

    def run(self, ranks, options, matrices):
        """Solves with each matrix. Under right preconditioning, or CG's own norm, PETSc tests the true residual."""
        files = [self.folder / f"{k}" for k in range(len(matrices))]
        sides = [a @ np.random.default_rng(1).standard_normal(a.shape[0]) for a in matrices]
        for file, a, b in zip(files, matrices, sides, strict=True):
            parts = [np.int64([a.shape[0], a.nnz]), a.indptr.astype(np.int64), a.indices.astype(np.int64)]
            file.write_bytes(b"".join(part.tobytes() for part in [*parts, a.data + 0j, b + 0j]))
        # An option that PETSc is given twice has its later value.
        usual = f"-ksp_rtol {RTOL} -ksp_norm_type unpreconditioned -ksp_gmres_restart 200 -options_left 0"
        # The classical form loses orthogonality on orsirr_1, so that counts and residuals follow the rounding. Refining
        # it is no cure on a GPU: in PETSc 3.24, the warps of VecMDot's last kernel race with 33 to 127 vectors.
        usual += " -ksp_gmres_modifiedgramschmidt"
        if self.in_place:
            usual += " -mat_type aijcusparse -use_gpu_aware_mpi 0"
        usual += "".join(f" -{prefix}pc_trivet_device {self.device}" for prefix in ["", "sub_", "mg_levels_sub_"])
        usual += "".join(f" -{prefix}mat_trivet_device {self.device}" for prefix in FACTOR_PREFIXES)
        arguments = ["-dll_append", PLUGIN, "-systems", ",".join(file.name for file in files), *usual.split()]
        done = launch(ranks, BUILD / "bin/petsc-app", *arguments, *options.split(), folder=self.folder)
        self.output = done.stdout
        if done.returncode:
            return None
        return [self.result(ranks, *each, "-transpose" in options) for each in zip(files, matrices, sides, strict=True)]

    @staticmethod
    def result(ranks, file, a, b, transposed):
        text = file.with_suffix(".x").read_text()
        verdicts = re.findall(r"# (\w+) (\d+)", text)
        assert verdicts == ranks * verdicts[:1]
        x = np.loadtxt(text.splitlines(), ndmin=2).view(complex).ravel()
        with np.errstate(invalid="ignore"):
            residual = np.linalg.norm(b - (a.T if transposed else a) @ x) / np.linalg.norm(b)
        return SimpleNamespace(reason=verdicts[0][0], iterations=int(verdicts[0][1]), residual=residual)

    def solve(self, ranks, options, matrices):
        results = self.run(ranks, options, matrices)
        assert results, self.output
        for result in results:
            assert result.reason.startswith("CONVERGED")
            assert result.residual <= RTOL
        return [result.iterations for result in results]

    def assert_matches_petsc(self, ranks, options, matrices, factor="ilu0", prefix="sub_"):
        theirs = {"ilu0": "ilu", "ic0": "icc"}[factor]
        wanted = self.solve(ranks, f"{options} -{prefix}pc_type {theirs} -{prefix}pc_factor_shift_type none", matrices)
        ours = f"-{prefix}pc_type trivet -{prefix}pc_trivet_type {factor} -{prefix}pc_trivet_shift false"
        found = self.solve(ranks, f"{options} {ours} -ksp_view", matrices)
        assert "type: trivet" in self.output
        assert all(abs(f - w) <= max(1, 0.02 * w) for f, w in zip(found, wanted, strict=True)), (found, wanted)

    def assert_refuses(self, ranks, options, message, a=None):
        assert self.run(ranks, options, [grid(4, 2) if a is None else a]) is None
        assert message in self.output


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("probe"), "auto")
    program.solve(1, "-pc_type trivet -ksp_view", [grid(4, 2)])
    return program.output


@pytest.fixture(scope="session")
def has_gpu(probe):
    return "device: CPU" not in probe


@pytest.fixture(params=["cpu", "gpu-copied", "gpu-in-place"])
def program(request, tmp_path, probe, has_gpu):
    device, _, vectors = request.param.partition("-")
    if device == "gpu" and not has_gpu:
        lacking("no GPU", "TRIVET_REQUIRE_GPU")
    if vectors == "in-place" and "CUDA: yes" not in probe:
        pytest.skip("this PETSc has no CUDA")
    return Program(tmp_path, device, vectors == "in-place")


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize("source", ["generated", "real"])
def test_ilu0_takes_as_many_iterations_as_petsc_s(program, ranks, source):
    if source == "real":
        matrices = real("sherman5", "orsirr_1", "jpwh_991", "add32", "epb1", "cage9", "bcsstk16", "ani5_crop")
    else:
        matrices = [grid(60, 2), grid(16, 3, wind=2), *(scattered(seed, False) for seed in range(20))]
    program.assert_matches_petsc(ranks, "-separate -pc_type bjacobi", matrices)


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize("source", ["generated", "real"])
def test_ic0_takes_as_many_iterations_as_petsc_s(program, ranks, source):
    if source == "real":
        matrices = real("nos4", "494_bus", "1138_bus", "bcsstk16", "Trefethen_2000")
    else:
        matrices = [grid(60, 2), grid(16, 3), *(scattered(seed, True) for seed in range(20))]
    program.assert_matches_petsc(ranks, "-separate -ksp_type cg -pc_type bjacobi", matrices, "ic0")


@pytest.mark.parametrize(
    ("ranks", "options", "prefix"),
    [
        (1, "", ""),
        (1, "-pc_trivet_threads 2", ""),
        (1, "-transpose", ""),
        (4, "-pc_type asm -pc_asm_overlap 2", "sub_"),
        (2, "-pc_type bjacobi -pc_bjacobi_blocks 6", "sub_"),
        (2, "-pc_type bjacobi -transpose", "sub_"),
        (4, "-pc_type bjacobi -idle_ranks", "sub_"),
        (4, "-pc_type asm -idle_ranks", "sub_"),
        (2, "-pc_type bjacobi -mat_type baij", "sub_"),
    ],
)
def test_it_stands_wherever_petsc_s_ilu_does(program, ranks, options, prefix):
    program.assert_matches_petsc(ranks, options, [grid(40, 2, wind=1)], prefix=prefix)


def test_device_vectors_can_meet_factors_on_the_cpu(program):
    if not program.in_place:
        pytest.skip("needs device vectors")
    program.assert_matches_petsc(2, "-pc_type bjacobi -sub_pc_trivet_device cpu", [grid(40, 2, wind=1)])
    assert "device: CPU" in program.output


def test_complex_scalars(program):
    program.solve(1, "", [grid(2, 1)])
    if "scalars: complex" not in program.output:
        pytest.skip("this PETSc has real scalars")
    for options in "", "-transpose":
        matrices = [grid(30, 2, wind=1 + 1j), *real("young1c")]
        program.assert_matches_petsc(2, f"-separate -pc_type bjacobi {options}", matrices)


@pytest.mark.parametrize("outer", ["bjacobi", "asm"])
def test_only_a_new_pattern_is_analysed_again(program, outer):
    wider = grid(30, 2) + 0.1 * scipy.sparse.eye(900, k=2)
    program.assert_matches_petsc(2, f"-pc_type {outer}", [grid(30, 2), grid(30, 2, wind=9), wider.tocsr()])
    counts = re.findall(r"analyses: (\d+), factorisations: (\d+)", program.output)
    # On a new pattern, the outer preconditioner may make the inner one afresh.
    assert counts in [[("1", "1"), ("1", "2"), last] for last in [("2", "3"), ("1", "1")]]


@pytest.mark.parametrize("how", ["-by_axpy", "-by_replacing", "-mat_type dense", "-mat_type sell"])
def test_a_pattern_that_changes_unannounced_is_analysed_again(program, how):
    # ILU(0) of a triangle is exact. The first three have as many entries as one another.
    rows = np.arange(10, 30)
    patterns = [scipy.sparse.csr_matrix((rows / 9, (rows, rows - gap)), (30, 30)) for gap in [1, 4, 9]]
    matrices = [(a + 2 * scipy.sparse.eye(30)).tocsr() for a in [*patterns, sum(patterns), 3 * sum(patterns)]]
    assert program.solve(1, f"-pc_type trivet {how}", matrices) == [1] * 5
    assert program.solve(1, f"-pc_type bjacobi -sub_pc_type trivet {how}", matrices) == [1] * 5


@pytest.mark.parametrize(("ranks", "outer", "prefix"), [(1, "", ""), (2, "-pc_type bjacobi", "sub_")])
def test_the_symmetric_side_is_that_of_petsc_s_icc(program, ranks, outer, prefix):
    matrices = [grid(30, 2), (grid(30, 2) + scipy.sparse.diags(np.arange(900) / 90)).tocsr()]
    options = f"{outer} -ksp_pc_side symmetric -ksp_norm_type preconditioned -ksp_rtol 1e-11"
    # PETSc's ICC has no symmetric side on a GPU.
    wanted = program.solve(ranks, f"{options} -{prefix}pc_type icc -mat_type aij", matrices)
    ours = f"{options} -{prefix}pc_type trivet -{prefix}pc_trivet_type"
    assert program.solve(ranks, f"{ours} ic0", matrices) == pytest.approx(wanted, abs=1)
    assert program.solve(ranks, f"{ours} ilu0", matrices) == pytest.approx(wanted, abs=2)


def test_jacobi_takes_as_many_iterations_as_petsc_s(program):
    matrices = [scattered(seed, False) for seed in range(5)]
    wanted = program.solve(1, "-separate -pc_type jacobi", matrices)
    assert program.solve(1, "-separate -pc_type trivet -pc_trivet_type jacobi", matrices) == pytest.approx(
        wanted, abs=1
    )


AMG = "-pc_type trivet -pc_trivet_type amg -ksp_view"


def test_amg_needs_few_iterations_on_any_mesh_and_keeps_its_hierarchy(program):
    small, large = program.solve(1, f"-separate -ksp_type cg {AMG}", [grid(50, 2), grid(200, 2)])
    assert large <= min(30, 1.5 * small)
    assert program.solve(1, f"-ksp_type cg {AMG}", [grid(50, 2), 4 * grid(50, 2)]) == [small, small]
    assert "analyses: 1, factorisations: 2" in program.output
    assert program.solve(1, f"{AMG} -pc_trivet_amg_smoother chebyshev", [grid(50, 2)])[0] <= 30
    assert "chebyshev" in program.output
    for method in "cg", "fgmres":
        program.solve(1, f"{AMG} -ksp_type {method} -pc_trivet_amg_single_precision", [grid(50, 2)])
        assert "single precision" in program.output
    assert program.solve(1, f"{AMG} -transpose", [grid(50, 2, wind=1)])[0] <= 30


def test_amg_takes_the_near_null_space_and_the_block_size(program):
    systems = runpy.run_path(str(Path(__file__).parents[2] / "bench/systems.py"))
    systems["beam_coordinates"](6).tofile(program.folder / "xyz")
    options, beam = f"-ksp_type cg {AMG}", systems["beam"](6)
    [without] = program.solve(1, options, [beam])
    [with_modes] = program.solve(1, f"{options} -mat_block_size 3 -coordinates xyz", [beam])
    assert with_modes <= min(30, without - 5)
    program.solve(1, f"{options} -mat_block_size 5", [grid(50, 2)])
    assert "5 unknowns a node" in program.output


def test_amg_serves_as_a_block_and_says_when_it_cannot(program):
    options = "-ksp_type cg -pc_type bjacobi -sub_pc_type trivet -sub_pc_trivet_type"
    for ranks, more in [(2, ""), (4, "-idle_ranks")]:
        multigrid, cholesky = (program.solve(ranks, f"{more} {options} {m}", [grid(150, 2)])[0] for m in ["amg", "ic0"])
        assert multigrid < cholesky / 2
    stokes = scipy.sparse.bmat(
        [[grid(40, 2), scipy.sparse.eye(1600, 400)], [scipy.sparse.eye(400, 1600), None]]
    ).tocsr()
    assert program.run(1, AMG, [stokes])[0].reason == "DIVERGED_PC_FAILED"
    assert "diagonal" in program.output
    program.assert_refuses(1, f"{AMG} -ksp_error_if_not_converged", "diagonal", stokes)
    program.assert_refuses(1, f"{AMG} -pc_trivet_amg_smoother sor", "chebyshev")
    program.assert_refuses(1, f"{AMG} -ksp_pc_side symmetric -ksp_norm_type preconditioned", "no two factors")


def test_more_sweeps_come_closer_to_substitution(program):
    options = "-ksp_type cg -pc_type bjacobi -sub_pc_type trivet -sub_pc_trivet_type ic0 -ksp_view"
    exact, few, many = (program.solve(2, f"{options} -sub_pc_trivet_sweeps {k}", [grid(50, 2)])[0] for k in [0, 2, 30])
    assert "applied by: 30 Jacobi sweeps" in program.output
    assert few > many + 3
    assert abs(many - exact) <= 1


GAMG = "-ksp_type cg -pc_type gamg -mg_levels_ksp_type richardson -mg_levels_pc_type bjacobi"


def test_it_smooths_for_multigrid(program):
    program.assert_matches_petsc(4, GAMG, [grid(24, 3)], "ic0", "mg_levels_sub_")


def test_iterations_under_gamg_do_not_grow_with_the_ranks(program):
    options = f"{GAMG} -mg_levels_sub_pc_type trivet -mg_levels_sub_pc_trivet_type ic0 -ksp_view"
    counts = []
    for ranks in 1, 2, 4:
        counts.append(program.solve(ranks, f"-separate {options}", [grid(32, 3), grid(200, 2)]))
        assert "type: trivet" in program.output
    assert np.all(np.array(counts) <= counts[0]), counts


def with_a_zero_pivot():
    """Only the last of four ranks meets it, in its first row."""
    a = grid(8, 2)
    a[48, 48] = 0
    return a


@pytest.mark.parametrize("outer", ["bjacobi", "asm -pc_asm_overlap 0"])
def test_a_bad_pivot_stops_all_ranks_together(program, outer):
    matrices = [grid(8, 2), with_a_zero_pivot(), grid(8, 2)]
    ours, theirs = (
        [result.reason for result in program.run(4, f"-pc_type {outer} -sub_pc_type {inner}", matrices)]
        # PETSc's ILU reports a bad pivot only on the CPU.
        for inner in ["trivet -sub_pc_trivet_shift false", "ilu -mat_type aij"]
    )
    assert ours[:2] == ["CONVERGED_RTOL", "DIVERGED_PC_FAILED"]
    assert ours == theirs


def test_good_values_clear_a_failure(program):
    matrices = [a[48:, 48:] for a in [with_a_zero_pivot(), grid(8, 2)]]
    results = program.run(1, "-pc_type trivet -pc_trivet_shift false", matrices)
    assert [result.reason for result in results] == ["DIVERGED_PC_FAILED", "CONVERGED_RTOL"]


@pytest.mark.parametrize("kind", ["jacobi", "ilu0", "ic0", "lu", "ilut", "amg"])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_fails_the_solve_and_not_the_program(program, kind, value):
    good, bad = grid(8, 2), grid(8, 2)
    bad[60, 60] = value
    results = program.run(1, f"-pc_type trivet -pc_trivet_type {kind}", [bad, good, bad, good])
    assert [result.reason for result in results] == 2 * ["DIVERGED_PC_FAILED", "CONVERGED_RTOL"]
    results = program.run(2, f"-pc_type bjacobi -sub_pc_type trivet -sub_pc_trivet_type {kind}", [good, bad])
    assert [result.reason for result in results] == ["CONVERGED_RTOL", "DIVERGED_PC_FAILED"]


def test_a_bad_pivot_is_shifted_or_named(program):
    a = with_a_zero_pivot()[48:, 48:]
    program.solve(1, "-pc_type trivet -ksp_view", [a])
    assert "row 0 has a bad pivot; the diagonal is shifted by" in program.output
    strict = "-pc_type trivet -pc_trivet_shift false"
    assert program.run(1, f"{strict} -ksp_converged_reason", [a])[0].reason == "DIVERGED_PC_FAILED"
    assert "FACTOR_NUMERIC_ZEROPIVOT" in program.output
    program.assert_refuses(1, f"{strict} -ksp_error_if_not_converged", "row 0 of this rank's block has a bad pivot", a)


def test_help_lists_the_options_and_the_view_shows_them(program):
    program.solve(1, "-pc_type trivet -pc_trivet_type ic0 -pc_trivet_shift 0 -help -ksp_view", [grid(4, 2)])
    for option in "type", "amg_smoother", "sweeps", "shift", "device", "threads":
        assert re.search(rf"^ +-pc_trivet_{option}\b", program.output, re.MULTILINE)
    for line in "factor: ic0", "applied by: substitution", "shift after a bad pivot: off":
        assert line in program.output
    vectors = "vectors: used in place" if program.in_place else "vectors: copied from the host"
    assert ("device: CPU, 1 thread" if program.device == "cpu" else vectors) in program.output


def test_factors_with_fill_need_fewer_iterations(program):
    matrices = [grid(30, 2), 3 * grid(30, 2)]
    exact, threshold, plain = (
        program.solve(1, f"-ksp_type gmres -pc_type trivet -pc_trivet_type {kind}", matrices)
        for kind in ("lu", "ilut", "ilu0")
    )
    assert exact == [1, 1]
    assert 3 * max(threshold) < min(plain)


def test_mistakes_are_named(program, has_gpu):
    program.assert_refuses(2, "-pc_type trivet", "use -pc_type bjacobi -sub_pc_type trivet")
    program.assert_refuses(1, "-pc_type trivet -pc_trivet_type qr", "ilu0 ic0")
    program.assert_refuses(1, "-pc_type trivet -pc_trivet_sweeps -1", "-pc_trivet_sweeps is -1")
    program.assert_refuses(1, "-pc_type trivet -pc_trivet_threads 0", "-pc_trivet_threads is 0")
    if not has_gpu:
        program.assert_refuses(1, "-pc_type trivet -pc_trivet_device gpu", "GPU")


def test_petsc4py(program):
    options = f"-pc_type bjacobi -sub_pc_type trivet -sub_pc_trivet_device {program.device} -ksp_view"
    done = launch(2, sys.executable, Path(__file__).with_name("app.py"), "-dll_append", PLUGIN, *options.split())
    assert done.returncode == 0, done.stdout
    assert "type: trivet" in done.stdout
    assert float(re.search(r"error (\S+)", done.stdout)[1]) < 1e-8


def exact(kind, prefix=""):
    return f"-{prefix}pc_type {kind} -{prefix}pc_factor_mat_solver_type trivet"


def saddle(n):
    """Its diagonal has zeros, which PETSc's own factors do not take."""
    b = scipy.sparse.eye(n, n * n) - scipy.sparse.eye(n, n * n, n)
    return scipy.sparse.bmat([[None, b], [b.T, grid(n, 2)]]).tocsr()


@pytest.mark.parametrize(
    ("kind", "more"),
    [("lu", ""), ("lu", "-transpose"), ("lu", "-mat_type mpiaij"), ("cholesky", ""), ("cholesky", "-transpose")],
)
def test_the_package_solves_with_no_iteration(program, probe, kind, more):
    matrices = [saddle(9), *(scattered(seed, kind == "cholesky") for seed in range(10))]
    if "scalars: complex" in probe:
        matrices = [a + 0.3j * a.multiply(a) for a in matrices]
    options = f"-separate -ksp_type preonly -ksp_norm_type none {exact(kind)} {more} -ksp_view"
    assert max(result.residual for result in program.run(1, options, matrices)) < 1e-12
    assert "package used to perform factorization: trivet" in program.output


@pytest.mark.parametrize("how", ["", "-by_axpy"])
def test_the_package_analyses_a_pattern_once(program, how):
    a = grid(12, 2, wind=1)
    other = a + scipy.sparse.eye(144, k=30)
    assert program.solve(1, f"{exact('lu')} {how} -ksp_view", [a, 2 * a, other.tocsr()]) == [1, 1, 1]
    assert how or "analyses: 1, factorisations: 2" in program.output


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize("kind", ["lu", "cholesky"])
@pytest.mark.parametrize(
    ("outer", "prefix"), [("asm", "sub_"), ("gamg", "mg_coarse_sub_"), ("redundant", "redundant_")]
)
def test_the_package_serves_as_petsc_s_factors_do(program, ranks, kind, outer, prefix):
    matrices = [grid(40, 2), 3 * grid(40, 2)]
    options = f"-pc_type {outer} -pc_gamg_coarse_eq_limit 200"
    wanted = program.solve(ranks, f"{options} -{prefix}pc_type {kind} -ksp_view", matrices)
    assert "package used to perform factorization: petsc" in program.output
    assert program.solve(ranks, f"{options} {exact(kind, prefix)} -ksp_view", matrices) == wanted
    assert "trivet's factors" in program.output


def test_the_package_calls_a_singular_matrix_so_unless_a_shift_allows_it(program):
    a = grid(10, 2)
    free = (a - scipy.sparse.diags(a @ np.ones(100))).tocsr()
    results = program.run(1, f"{exact('lu')} -ksp_converged_reason", [a, free, a * np.nan, a])
    assert [result.reason[:9] for result in results] == ["CONVERGED", "DIVERGED_", "DIVERGED_", "CONVERGED"]
    assert "FACTOR_NUMERIC_ZEROPIVOT" in program.output
    program.assert_refuses(1, f"{exact('lu')} -ksp_error_if_not_converged", "the matrix is singular", free)
    assert program.solve(1, f"{exact('lu')} -pc_factor_shift_type inblocks", [free]) == [1]
    program.assert_refuses(2, exact("lu"), "use -pc_type redundant")


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_slepc_slices_the_spectrum_by_the_package_s_inertia(program, ranks):
    prefix = "st_" if ranks == 1 else "st_redundant_"
    options = f"-st_pc_type redundant {exact('cholesky', prefix)} -{prefix}mat_trivet_device {program.device}"
    options += " -eps_interval 0.5,1.5 -st_type sinvert -st_ksp_type preonly -eps_view"
    done = launch(ranks, sys.executable, Path(__file__).with_name("modes.py"), "-dll_append", PLUGIN, *options.split())
    assert done.returncode == 0, done.stdout
    assert "trivet's factors" in done.stdout
    every = 2 - 2 * np.cos(np.pi * np.arange(1, 201) / 201)
    found = np.float64(re.findall(r"^eigenvalue (\S+)", done.stdout, re.MULTILINE))
    np.testing.assert_allclose(np.sort(found), every[(every > 0.5) & (every < 1.5)], rtol=1e-9)
