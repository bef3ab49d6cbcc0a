"""What `solve` does with its defaults, with many right-hand sides and with singular systems."""

import importlib
import itertools
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from problems import (
    assert_close,
    diagonal,
    dominant,
    dtypes,
    flags,
    grid,
    laplacian,
    line,
    noise,
    residual,
    seeds,
    untidy,
)

import trivet


@pytest.fixture
def hard(fem, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    return importlib.import_module("finite_elements")


def assert_solved(a, device):
    b = a @ np.random.default_rng(0).standard_normal(a.shape[0])
    result = trivet.solve(a, b, device=device)
    assert result.converged, result.notes
    assert residual(a, result.x, b) < 1.01e-8
    assert not any("singular" in note for note in result.notes)
    return result


def test_every_real_matrix_with_values(data, device):
    files = [(file, scipy.io.mminfo(file)) for file in sorted((data / "sparse").glob("*.mtx*"))]
    square = [file for file, info in files if info[0] == info[1] and info[4] != "pattern"]
    assert len(square) > 5
    for file in square:
        assert_solved(trivet.mmread(file), device)


def test_hard_finite_elements(hard, device):
    waves = hard.helmholtz(40, False), hard.helmholtz(40, True)
    for a in hard.plate(16), hard.stokes(12), *waves, hard.convection(40), hard.beam(3, 0.49)[0]:
        assert_solved(a, device)


def test_rows_out_of_place(device):
    a = scipy.sparse.csr_array(np.roll((line(100) + 2 * scipy.sparse.eye_array(100)).toarray(), 2, 0))
    x = np.arange(1.0, 101)
    result = trivet.solve(a, a @ x, device=device)
    assert_close(result.x, x)
    assert "lu, as the diagonal has zeros" in result.notes[0]


def test_the_choice_follows_the_cost(device):
    held_at_a_corner = scipy.sparse.kronsum(grid(60, free=True), line(60, free=True)) + diagonal(np.eye(1, 60**3)[0])
    assert assert_solved(held_at_a_corner.tocsr(), device).strategy.precond == "amg"
    easy = assert_solved(grid(500) + 4 * scipy.sparse.eye_array(250_000), device)
    assert easy.strategy.precond in ("jacobi", "ic0")
    assert assert_solved(grid(60) - 0.5 * scipy.sparse.eye_array(3600), device).strategy.precond == "lu"


def test_a_wrong_guess_gives_way_alike_on_every_run_and_says_why(device):
    order = np.random.default_rng(2).permutation(250_000)
    band = scipy.sparse.diags_array([1.0, 1, 1], offsets=[-1, 0, 1], shape=(500, 500))
    a = (9 * scipy.sparse.eye_array(250_000) - scipy.sparse.kron(band, band)).tocsr()[order][:, order]
    result, again = (trivet.solve(a, np.ones(250_000), device=device) for _ in range(2))
    assert result.notes == again.notes
    assert np.array_equal(result.x, again.x)
    assert result.converged
    assert result.iterations < 200
    assert any(re.search("more, so (cg with amg|fgmres with lu) took over", note) for note in result.notes)


@given(seeds, dtypes, flags)
def test_blocks_and_kept_solvers(lib, seed, dtype, hermitian):
    rng = np.random.default_rng(seed)
    n, precond = rng.integers(2, 40), rng.choice(["auto", "lu", "amg", "ilu0", "jacobi", "ilut"])
    a, b = dominant(rng, n, dtype, hermitian), noise(rng, (n, rng.integers(2, 7)), dtype)
    b = np.asfortranarray(b) if seed % 2 else b
    stored, rtol = untidy(rng, a), 100 * float(np.finfo(dtype).eps)
    solver = trivet.Solver(lib.sparse(stored), rtol=rtol, precond=precond, **lib.options)
    once = trivet.solve(lib.sparse(stored), lib.dense(b), rtol=rtol, precond=precond, **lib.options)
    found = [(once, a), (solver.solve(lib.dense(b)), a), (solver.solve(lib.dense(b), adjoint=True), a.conj().T)]
    solver.update(lib.dense(2 * stored.data))
    found += [
        (solver.solve(lib.dense(b), x0=once.x), 2 * a),
        (solver.solve(lib.dense(b), adjoint=True), 2 * a.conj().T),
    ]
    for result, matrix in found:
        assert [column.converged for column in result.columns] == [True] * b.shape[1]
        assert_close(lib.host(result.x), np.linalg.solve(matrix, b), dtype, 3000)


@pytest.mark.parametrize("precond", ["amg", "lu"])
def test_each_history_starts_with_the_residual_of_its_guess(device, precond):
    rng = np.random.default_rng(5)
    a, b, guess = grid(40), rng.standard_normal((1600, 5)), rng.standard_normal((1600, 5))
    result = trivet.solve(a, b, x0=guess, precond=precond, device=device)
    expected = [residual(a, *pair) for pair in zip(guess.T, b.T, strict=True)]
    assert [column.history[0] for column in result.columns] == pytest.approx(expected)


def test_each_column_has_its_verdict(device):
    a, b = line(6, free=True), np.array([[1.0, 0, 0, 0, 0, -1], [1, 0, 0, 0, 0, 0]]).T
    result = trivet.solve(a, b, device=device)
    assert [column.converged for column in result.columns] == [True, False]
    assert not result.converged
    assert residual(a, result.x[:, 0], b[:, 0]) < 1e-8


def test_a_kept_solver_takes_complex_sides_and_a_preconditioner(device):
    a, b = grid(12), noise(np.random.default_rng(3), 144, np.complex128)
    for m in trivet.ic0(a, device=device), lambda v: v / 4:
        result = trivet.Solver(a, M=m, device=device).solve(b)
        assert result.strategy.precond == "callable"
        assert residual(a, result.x, b) < 1.01e-8


@pytest.mark.parametrize(
    ("precond", "symmetric"), [("amg", True), *itertools.product(["auto", "lu", "jacobi"], [True, False])]
)
def test_least_squares_of_least_norm(device, precond, symmetric):
    rng = np.random.default_rng(4)
    a = scipy.sparse.block_diag([grid(12, free=True), line(20, free=True)], "csr")
    a = a if symmetric else diagonal(rng.uniform(1, 3, 164)) @ a
    null = np.column_stack([np.ones(164), np.arange(164) < 144])
    b = rng.standard_normal((164, 2))
    result = trivet.solve(a, b, nullspace=null, precond=precond, rtol=1e-11, device=device)
    assert result.converged
    assert_close(result.x, np.linalg.pinv(a.toarray(), rcond=1e-10) @ b, epsilons=1e8)
    assert any("outside the range" in note for note in result.notes)


def test_a_wrong_null_space_is_refused():
    a = line(9, free=True)
    for null, words in (
        (np.arange(9.0), "is not zero"),
        (np.ones((9, 2)), "depends on the others"),
        (np.ones(8), "8 x 1"),
    ):
        with pytest.raises(ValueError, match=words):
            trivet.solve(a, np.ones(9), nullspace=null)


@given(seeds, dtypes, flags)
def test_minres(lib, seed, dtype, shifted):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 40)
    a, b = dominant(rng, n, dtype, hermitian=True), noise(rng, n, dtype)
    np.fill_diagonal(a, a.diagonal() * rng.choice([-1, 1], n))
    m = lib.sparse(diagonal(1 / abs(a.diagonal()))) if seed % 2 else None
    shift = 0.25 * shifted
    x, info = trivet.minres(
        lib.sparse(scipy.sparse.csr_array(a)), lib.dense(b), shift=shift, M=m, check=True, **lib.options
    )
    assert info == 0
    assert residual(a - shift * np.eye(n), lib.host(x), b) < 1.1e-5


def test_minres_checks_symmetry_on_request():
    with pytest.raises(ValueError, match="A is not symmetric"):
        trivet.minres(laplacian(9) + scipy.sparse.eye_array(9, k=1), np.ones(9), check=True)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_a_missing_diagonal_adds_no_fill(device, dtype):
    rng = np.random.default_rng(6)
    a = scipy.sparse.csr_array(grid(20))[rng.permutation(400)].astype(dtype)
    b, wide = a @ noise(rng, 400, dtype), a.astype(np.result_type(dtype, float))
    solver = trivet.Solver(a, precond="lu", device=device)
    for factor in 1, 3:
        solver.update(factor * a.data)
        result = solver.solve(b)
        assert residual(factor * a, result.x, b) < 1e-5
        assert result.lu.entries == trivet.factorize(wide, device=device).report.entries
