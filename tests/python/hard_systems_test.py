"""Ordinary inputs on which a solver can be wrong in silence: rounded symmetry, penalties, singularity and scale."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
from hypothesis import given
from problems import assert_close, diagonal, grid, line, residual, rim, seeds

import trivet


def solve(lib, a, b, **options):
    r = trivet.solve(lib.sparse(scipy.sparse.csr_array(a)), lib.dense(b), **options, **lib.options)
    return r, lib.host(r.x)


def eigenvalues(lib, a, k, **options):
    return lib.host(trivet.eigsh(lib.sparse(scipy.sparse.csr_array(a)), k, **options, **lib.options)[0])


def test_an_entry_of_rounding_noise_leaves_a_matrix_symmetric(lib):
    a = np.array([[2, -1, 1e-17], [-1, 2, -1], [0, -1, 2]])
    assert eigenvalues(lib, a, 2) == pytest.approx([2, 2 + 2**0.5])
    assert solve(lib, a, np.ones(3))[0].strategy.method == "cg"


@given(seeds)
def test_a_matrix_made_from_its_spectrum_counts_as_symmetric(lib, seed):
    q = np.linalg.qr(np.random.default_rng(seed).standard_normal((30, 30))).Q
    assert eigenvalues(lib, q * np.arange(1, 31) @ q.T, 2) == pytest.approx([29, 30])


def test_assembled_elasticity_counts_as_symmetric(lib, fem):
    a, b, _ = fem.beam(3)
    assert (a != a.T).nnz > 0
    assert eigenvalues(lib, a, 3) == pytest.approx(scipy.linalg.eigvalsh(a.toarray())[-3:], rel=1e-10)
    r, x = solve(lib, a, b, precond="jacobi")
    assert (r.converged, r.strategy.method) == (True, "cg")
    assert_close(x, np.linalg.solve(a.toarray(), b), epsilons=1e9)


def test_a_nearly_incompressible_beam_is_solved(lib, fem):
    a, b, _ = fem.beam(4, 0.4999)
    r, x = solve(lib, a, b, rtol=1e-6)
    assert r.converged
    assert solve(lib, a, b, rtol=1e-6, precond="ic0")[0].strategy.method == "cg"
    assert residual(a, x, b) <= 1e-6


@pytest.mark.parametrize(("n", "penalty"), [(6, 1e30), (20, 1e8)])
@pytest.mark.parametrize("precond", ["auto", "jacobi"])
def test_penalty_rows_do_not_hide_the_others(lib, n, penalty, precond):
    r, x = solve(lib, grid(n, free=True) + diagonal(penalty * rim(n)), penalty * rim(n), precond=precond)
    assert r.converged
    assert abs(x - 1).max() < 1e-6


def test_the_assembler_s_penalty_gives_the_boundary_values(lib, fem):
    a, b, points = fem.disc(4, "penalize")
    r, x = solve(lib, a, b)
    assert r.converged
    assert abs(x - 2 - points.sum(1)).max() < 1e-5


def test_scipy_s_names_keep_scipy_s_test_under_a_penalty(lib):
    a, b = grid(20, free=True) + diagonal(1e8 * rim(20)), 1e8 * rim(20)
    wanted, _ = scipy.sparse.linalg.cg(a, b)
    x, info = trivet.cg(lib.sparse(a), lib.dense(b), **lib.options)
    assert info == 0
    assert_close(lib.host(x), wanted, epsilons=1e6)


@pytest.mark.parametrize("penalty", [1e13, 1e30])
def test_modes_under_a_penalty_are_right_or_refused(lib, penalty):
    a = line(100)
    a[0, 0] = a[-1, -1] = penalty
    try:
        found = eigenvalues(lib, a, 3, which="SA")
    except ValueError as error:
        found = str(error)
    wanted = 2 - 2 * np.cos(np.pi * np.arange(1, 4) / 99)
    assert "lost in rounding" in found if isinstance(found, str) else found == pytest.approx(wanted, rel=1e-3)


def test_a_residual_that_is_lost_in_rounding_proves_nothing(lib):
    assert not solve(lib, np.array([[0.1, 0.3], [0.3, 0.9]]), np.array([1.0, 0]))[0].converged


def test_an_inconsistent_system_keeps_its_best_iterate(lib):
    a, b = grid(40, free=True), np.random.default_rng(0).standard_normal(1600)
    b += 1e-6 - b.mean()
    r, x = solve(lib, a, b)
    assert not r.converged
    assert residual(a, x, b) < 1e-5
    assert abs(x).max() < 100
    assert any("looks singular" in note for note in r.notes)


@pytest.mark.parametrize("method", ["cg", "gmres", "bicgstab"])
@pytest.mark.parametrize(("a_scale", "b_scale"), [(1e-170, 1e-170), (1e155, 1)])
def test_the_scale_of_a_system_does_not_matter(lib, method, a_scale, b_scale):
    a, b = grid(10), np.cos(np.arange(100))
    x, info = getattr(trivet, method)(lib.sparse(a_scale * a), lib.dense(b_scale * b), rtol=1e-10, **lib.options)
    assert info == 0
    assert_close(lib.host(x) * (a_scale / b_scale), np.linalg.solve(a.toarray(), b), epsilons=1e8)


@pytest.mark.parametrize("scale", [1e40, 1e-60])
@pytest.mark.parametrize("factor", [trivet.ilu0, trivet.ic0])
def test_single_precision_factors_have_the_range_of_double(lib, factor, scale):
    a, b = lib.sparse(scale * grid(5)), lib.dense(np.ones(25))
    found, wanted = (lib.host(factor(a, single_precision=single, **lib.options) @ b) for single in (True, False))
    np.testing.assert_allclose(found, wanted, rtol=1e-4)


def test_lanczos_finishes_on_a_star_and_in_a_small_basis(lib):
    n = 30_000
    spokes = scipy.sparse.coo_array(
        (np.ones(n - 1), (np.zeros(n - 1, np.int32), np.arange(1, n, dtype=np.int32))), (n, n)
    )
    assert eigenvalues(lib, spokes + spokes.T, 1, which="LA") == pytest.approx([(n - 1) ** 0.5])
    along = 2 - 2 * np.cos(np.pi * np.arange(1, 31) / 31)
    wanted = np.sort(np.add.outer(along, along), axis=None)[-6:]
    assert eigenvalues(lib, grid(30), 6, ncv=13) == pytest.approx(wanted)
