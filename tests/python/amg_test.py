"""Multigrid from Python. Residuals are recomputed by SciPy."""

import importlib

import numpy as np
import pytest
import scipy.sparse.linalg
from hypothesis import given, settings, strategies
from problems import assert_close, diagonal, dtypes, grid, laplacian, line, noise, residual, rim, seeds, untidy

import trivet

MOST_ITERATIONS = 30


def solve(lib, a, b, rtol=1e-8, **options):
    """Checks that multigrid converges."""
    options = {name: lib.dense(v) if isinstance(v, np.ndarray) else v for name, v in options.items()}
    r = trivet.solve(lib.sparse(a.tocsr()), lib.dense(b), rtol=rtol, **{"precond": "amg"} | options, **lib.options)
    assert (r.converged, r.strategy.precond) == (True, "amg"), r.notes
    assert residual(a, lib.host(r.x), b) <= 1.1 * rtol
    return r


def wave(n):
    return np.cos(np.arange(n) ** 2.0)


def rigid_body_modes(points):
    shifts = [np.broadcast_to(axis, points.shape) for axis in np.eye(3)]
    return np.column_stack([motion.ravel() for motion in shifts + [np.cross(axis, points) for axis in np.eye(3)]])


@settings(max_examples=12)
@given(seeds, dtypes, strategies.integers(1, 45))
def test_every_type_converges_in_its_own_precision(lib, seed, dtype, n):
    rng = np.random.default_rng(seed)
    phases = diagonal(np.exp(1j * rng.uniform(-0.1, 0.1, n * n)) if np.dtype(dtype).kind == "c" else np.ones(n * n))
    a = untidy(rng, (phases.conj() @ grid(n) @ phases).astype(dtype).toarray())
    r = solve(lib, a, noise(rng, n * n, dtype), 1e-4 if np.finfo(dtype).bits == 32 else 1e-8)
    assert (lib.host(r.x).dtype, r.strategy.method) == (dtype, "cg")
    assert r.iterations <= MOST_ITERATIONS


def test_the_report_describes_the_hierarchy(lib):
    a = grid(100)
    m = trivet.amg(lib.sparse(a), **lib.options)
    report = m.report
    rows, entries = [level.rows for level in report.levels], [level.entries for level in report.levels]
    assert (rows[0], entries[0], report.levels[-1].smoother) == (10_000, a.nnz, "exact")
    assert len(rows) > 2
    assert rows == sorted(set(rows), reverse=True)
    assert report.grid_complexity == pytest.approx(sum(rows) / rows[0])
    assert report.operator_complexity == pytest.approx(sum(entries) / entries[0])
    assert [int(text.split()[1]) for text in str(report).splitlines()[2:-1]] == rows
    assert str(report) in repr(m)
    assert solve(lib, a, wave(10_000)).hierarchy == report
    assert trivet.solve(a, wave(10_000), precond="jacobi", maxiter=1).hierarchy is None


def test_trivet_s_solvers_apply_the_cycle_without_python(lib, monkeypatch):
    a, b = grid(60), wave(3600)
    stored = lib.sparse(a)
    m = trivet.amg(stored, **lib.options)
    monkeypatch.setattr(m, "_multiply", None)
    for method in trivet.cg, trivet.bicgstab, trivet.gmres:
        limit = 1 if method is trivet.gmres else MOST_ITERATIONS
        x, info = method(stored, lib.dense(b), M=m, maxiter=limit, **lib.options)
        assert info == 0
        assert residual(a, lib.host(x), b) <= 1e-5
    assert trivet.solve(stored, lib.dense(b), M=m, **lib.options).hierarchy == m.report


@pytest.mark.parametrize("method", ["cg", "gmres"])
def test_the_cycle_preconditions_the_library_s_own_solvers(lib, method):
    if lib.name == "torch":
        pytest.skip("PyTorch has no such solvers")
    solver = getattr(importlib.import_module(f"{'cupyx.' * (lib.name == 'cupy')}scipy.sparse.linalg"), method)
    a, b = grid(60), wave(3600)
    m = trivet.amg(lib.sparse(a), **lib.options)
    limit = 2 if (lib.name, method) == ("scipy", "gmres") else 40  # SciPy's gmres counts cycles of 20
    x, info = solver(lib.sparse(a), lib.dense(b), M=m, maxiter=limit)
    assert info == 0
    assert residual(a, lib.host(x), b) <= 1e-4


def test_the_cycle_is_linear_and_has_an_adjoint(lib):
    rng = np.random.default_rng(0)
    a = scipy.sparse.csr_array(
        grid(40) + 0.3 * scipy.sparse.diags_array([-1.0, 1.0], offsets=[-1, 0], shape=(1600, 1600))
    )
    m, x, y = trivet.amg(lib.sparse(a), **lib.options), noise(rng, (1600, 2)), noise(rng, 1600)
    applied = lib.host(m @ lib.dense(x))
    assert_close(lib.host(m @ lib.dense(x @ [2, -3j])), applied @ [2, -3j], np.float32)
    assert_close(lib.host(m.rmatvec(lib.dense(y))) @ x, y @ applied, np.float32, 1000)


def test_an_update_keeps_the_hierarchy_unless_the_pattern_changes(lib):
    a, b = grid(50), wave(2500)
    m = trivet.amg(lib.sparse(a), **lib.options)
    levels, before = m.report.levels, lib.host(m @ lib.dense(b))
    m.update(lib.dense(4 * a.data))
    assert_close(lib.host(m @ lib.dense(b)), before / 4, np.float32)
    for new in a + diagonal(np.linspace(0, 1, 2500)), laplacian(25, 100):
        m.update(lib.sparse(new))
        assert (m.report.levels == levels) == (new.nnz == a.nnz)
        assert trivet.cg(lib.sparse(new), lib.dense(b), M=m, maxiter=MOST_ITERATIONS, **lib.options)[1] == 0


def test_experts_name_what_they_like(lib):
    a, options = grid(60), {"coarsening": "aggregation", "smoother": "chebyshev", "sweeps": 2, "max_levels": 3}
    options |= {"single_precision": False, "strength": np.float32(0.125), "coarse_rows": 10, "block_size": None}
    report = trivet.amg(lib.sparse(a), **options, **lib.options).report
    assert (report.coarsening, report.single_precision, len(report.levels)) == ("aggregation", False, 3)
    assert report.levels[0][2:] == ("chebyshev", 2)
    assert solve(lib, a, wave(3600), amg_options=options).hierarchy == report


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"smother": "jacobi"}, "smother.*smoother"),
        ({"smoother": "sor"}, "sor.*chebyshev"),
        ({"sweeps": 1.5}, "sweeps"),
        ({"strength": 2}, "strength"),
        ({"coordinates": np.ones((7, 2))}, "coordinates"),
        ({"coordinates": np.ones((100, 2, 1))}, "coordinates"),
        ({"coordinates": np.full((50, 2), np.nan)}, "NaN"),
        ({"near_nullspace": np.ones((2, 100))}, "near.null"),
    ],
)
def test_bad_options_are_named(options, named):
    with pytest.raises(ValueError, match=named):
        trivet.amg(grid(10), **options)


def test_there_may_be_nothing_to_coarsen(lib):
    twos = diagonal(np.full(100_000, 2.0))
    for a in twos, scipy.sparse.block_diag([twos, grid(30)], format="csr"):
        b = wave(a.shape[0])
        r = solve(lib, a, b)
        assert_close(lib.host(r.x)[:100_000], b[:100_000] / 2, epsilons=1e10)
        assert r.hierarchy.operator_complexity < 1.1


def test_a_coarse_level_may_be_empty(lib):
    a = line(30_000) + diagonal(np.full(30_000, 30.0))
    assert_close(lib.host(solve(lib, a, a @ np.ones(30_000)).x), np.ones(30_000), epsilons=1e10)


def test_the_last_level_may_be_singular(lib):
    b = np.concatenate([[1], np.zeros(4998), [-1]])
    assert_close(np.diff(lib.host(solve(lib, line(5000, free=True), b).x)), -np.ones(4999), epsilons=1e10)


def test_the_sign_does_not_matter(lib):
    plus, minus = (solve(lib, sign * grid(64), wave(4096)) for sign in (1, -1))
    assert (minus.hierarchy, minus.iterations) == (plus.hierarchy, plus.iterations)


def test_boundary_rows_cost_few_iterations(lib):
    a, edge, b = grid(60), rim(60), wave(3600)
    plain = solve(lib, a, b).iterations
    assert solve(lib, diagonal(1 - edge) @ a + diagonal(edge), b).iterations <= 1.5 * plain
    assert solve(lib, a + diagonal(1e30 * edge), b * (1 + 1e30 * edge)).iterations <= 1.5 * plain


def test_two_set_ups_give_the_same_bits(lib):
    first, second = (trivet.amg(lib.sparse(grid(50)), **lib.options) @ lib.dense(wave(2500)) for _ in range(2))
    np.testing.assert_array_equal(lib.host(first), lib.host(second))


def test_zeros_on_the_diagonal_are_named(lib, fem):
    a, b = fem.stokes(2)
    with pytest.raises(np.linalg.LinAlgError, match="diagonal"):
        trivet.amg(lib.sparse(a), **lib.options)
    named, chosen = (trivet.solve(lib.sparse(a), lib.dense(b), precond=p, **lib.options) for p in ("amg", "auto"))
    assert not named.converged
    assert "diagonal" in " ".join(named.notes)
    assert chosen.strategy.precond != "amg"
    assert np.isfinite([lib.host(named.x), lib.host(chosen.x)]).all()


@pytest.mark.parametrize("element", ["ElementTriP1", "ElementTriP2"])
@pytest.mark.parametrize("boundary", ["condense", "enforce", "penalize"])
def test_assembled_diffusion_with_any_boundary_rows(lib, fem, boundary, element):
    a, b, points = fem.disc(5, boundary, element)
    r = solve(lib, a, b)
    assert r.iterations <= MOST_ITERATIONS
    assert r.hierarchy.coarsening == "classical"
    assert abs(lib.host(r.x) - 2 - points.sum(1)).max() < 1e-5


def test_assembled_elasticity_gains_from_its_rigid_body_modes(lib, fem):
    a, b, points = fem.beam(6)
    blind = solve(lib, a, b)
    assert blind.hierarchy.block_size == 3
    for told in {"coordinates": points}, {"near_nullspace": rigid_body_modes(points).astype(np.float32)}:
        r = solve(lib, a, b, precond="auto", **told)
        assert r.hierarchy.near_nullspace == 6
        assert r.iterations <= min(MOST_ITERATIONS, 0.8 * blind.iterations)


def test_a_vector_is_a_near_null_space_of_one_column(lib):
    scales = np.random.default_rng(1).choice([-10.0, 0.1, 1], 3600)
    a = diagonal(scales) @ grid(60) @ diagonal(scales)
    assert solve(lib, a, scales * wave(3600), near_nullspace=1 / scales).iterations <= MOST_ITERATIONS


def test_a_matrix_without_a_smooth_vector_of_one_sign_gets_aggregation(data, device):
    a = trivet.mmread(data / "sparse" / "mhd1280b.mtx.gz")
    result = trivet.solve(a, a @ np.ones(1280), precond="amg", device=device)
    assert (result.converged, result.hierarchy.coarsening) == (True, "aggregation")
    with pytest.raises(np.linalg.LinAlgError, match="no smooth vector"):
        trivet.amg(a, coarsening="classical", device=device)
