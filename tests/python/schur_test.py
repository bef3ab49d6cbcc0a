"""Saddle points from Python. Residuals are recomputed by SciPy."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from problems import grid, residual

import trivet


def solve(lib, a, b, **options):
    r = trivet.solve(lib.sparse(a.tocsr()), lib.dense(b), precond="schur", **options, **lib.options)
    assert (r.converged, r.strategy.precond) == (True, "schur"), r.notes
    assert residual(a, lib.host(r.x), b) <= 1.1e-8
    return r


def test_taylor_hood_needs_about_as_many_iterations_on_a_finer_mesh(lib, fem):
    coarse, fine = (solve(lib, *fem.stokes(refinements)).iterations for refinements in (3, 5))
    assert fine <= min(80, 1.4 * coarse)


def test_options_nest_and_take_arrays(lib, fem):
    a, b = fem.stokes(3)
    pressures = a.diagonal() == 0
    mass = scipy.sparse.identity(pressures.sum(), dtype=np.float32, format="csr")
    options = {"fields": lib.dense(pressures), "matrix": lib.sparse(mass), "first": {"amg": {"sweeps": 3}}}
    r = solve(lib, a, b, schur_options=options)
    assert "the given matrix" in r.notes[0]
    assert r.hierarchy.levels[0].sweeps == 3
    with pytest.raises(ValueError, match="no option 'sweeps'"):
        solve(lib, a, b, schur_options={"first": {"sweeps": 3}})


def test_coordinates_describe_the_first_field(lib, fem):
    stiffness, _, points = fem.beam(3)
    held = scipy.sparse.identity(stiffness.shape[0], format="csr")[-30:]
    a = scipy.sparse.bmat([[stiffness / stiffness.max(), held.T], [held, None]], "csr")
    r = solve(lib, a, a @ np.cos(np.arange(a.shape[0])), coordinates=lib.dense(points))
    assert (r.hierarchy.near_nullspace, r.hierarchy.levels[0].rows) == (6, stiffness.shape[0])


def test_a_kept_solver_takes_new_values_and_the_adjoint(lib, fem):
    a, b = fem.stokes(3)
    solver = trivet.Solver(lib.sparse(a), precond="schur", schur_options={"approximation": "diagonal"}, **lib.options)
    a = a.copy()
    a.data *= 1 + 0.01 * np.cos(np.arange(a.nnz))
    solver.update(lib.dense(a.data))
    for adjoint in (False, True):
        r = solver.solve(lib.dense(b), adjoint=adjoint)
        assert residual(a.T if adjoint else a, lib.host(r.x), b) <= 1.1e-8
        assert r.iterations <= 100


def test_scipy_takes_it_as_m(device, fem):
    a, b = fem.stokes(4)
    m = trivet.schur(a, device=device)
    x, info = scipy.sparse.linalg.gmres(a, b, M=m, rtol=1e-9, restart=80, maxiter=3)
    assert info == 0
    assert residual(a, x, b) <= 1e-9
    assert "fields of 1922 and 288 unknowns" in repr(m)


def test_it_says_why_it_cannot_serve(device):
    with pytest.raises(np.linalg.LinAlgError, match="shows no second field"):
        trivet.schur(grid(5), device=device)
