"""What a kept solver learns, and the choices that options and hints must not spoil."""

import importlib
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from problems import grid, line, residual

import trivet

pytestmark = pytest.mark.filterwarnings("error::trivet.ConvergenceWarning")


@pytest.fixture
def systems(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    return importlib.import_module("direct_systems")


def shifted(a, shift):
    return (a + shift * scipy.sparse.eye_array(a.shape[0])).tocsr()


def load(a):
    return np.random.default_rng(0).standard_normal(a.shape[0])


def test_each_solve_may_have_its_own_tolerance(device):
    a = grid(40)
    solver, b = trivet.Solver(a, precond="jacobi", rtol=1e-6, device=device), load(a)
    for rtol in 1e-2, 1e-11, None:
        wanted = rtol or 1e-6
        assert wanted / 1e3 < residual(a, solver.solve(b, rtol=rtol).x, b) <= wanted
    with pytest.raises(ValueError, match="rtol"):
        solver.solve(b, rtol=-1)


def test_an_option_leaves_the_best_methods(device):
    a = shifted(grid(100), -0.1)
    assert residual(a, trivet.solve(a, load(a), single_precision_factors=True, device=device).x, load(a)) <= 1e-8


def test_a_stale_hierarchy_is_made_anew(device):
    a, b = shifted(grid(150), 0.001), load(grid(150))
    fresh = trivet.solve(a, b, precond="amg", device=device).iterations
    solver = trivet.Solver(shifted(a, 1000), precond="amg", device=device)
    solver.solve(b)
    solver.update(a)
    first = solver.solve(b)
    assert any("made anew" in note for note in first.notes)
    assert first.iterations <= 3 * fresh
    assert solver.solve(b).iterations == fresh


def test_so_is_one_that_another_solver_applies(device):
    a, b = shifted(grid(150), 0.001), load(grid(150))
    m = trivet.amg(shifted(a, 1000), device=device)
    counts = []
    for _ in range(2):
        m.update(a)
        counts.append(trivet.solve(a, b, M=m, method="cg", check_scaled_residual=False, device=device).iterations)
    assert counts[0] > 5 * counts[1]


def test_a_sweep_keeps_to_the_factors(device):
    a = grid(80)
    solver = trivet.Solver(shifted(a, -0.5), device=device)
    solver.solve(load(a))
    for shift in -0.4, -0.1, -0.01:
        solver.update(shifted(a, shift))
        result = solver.solve(load(a))
        assert result.strategy.precond == "lu"
        assert not any("took over" in note for note in result.notes)


def test_many_solves_buy_the_set_up_that_one_would_not():
    a = scipy.sparse.kronsum(grid(16), line(16)).tocsr()
    solver = trivet.Solver(a, device="cpu")
    used = [solver.solve(load(a)).strategy.precond for _ in range(100)]
    assert used[0] == trivet.solve(a, load(a), device="cpu").strategy.precond != "lu"
    assert used[-1] == "lu"


def test_a_repeatable_solver_learns_only_with_new_values():
    a = grid(60)
    solver, b = trivet.Solver(shifted(a, 0.5), repeatable=True, device="cpu"), load(a)
    first = solver.solve(b)
    assert all(np.array_equal(solver.solve(b).x, first.x) for _ in range(100))
    solver.update(shifted(a, 0.5))
    assert solver.solve(b).strategy != first.strategy


def test_old_factors_serve_values_that_are_near():
    rng = np.random.default_rng(1)
    a = scipy.sparse.random_array((4000, 4000), density=0.003, rng=rng, data_sampler=rng.standard_normal).tocsr()
    solver, b = trivet.Solver(a, device="cpu"), load(a)
    solver.solve(b)
    for change, renewed in (1e-7, False), (1, True):
        a.data *= 1 + change * rng.standard_normal(a.nnz)
        solver.update(a)
        result = solver.solve(b)
        assert residual(a, result.x, b) <= 1e-8
        assert (result.strategy.precond, result.iterations > 1) == ("lu", True)
        assert any("made anew" in note for note in result.notes) == renewed


def test_too_few_near_null_vectors_do_no_harm(device, fem):
    a, b, _ = fem.beam(4)
    along_x = (np.arange(len(b)) % 3 == 0).astype(float)
    hinted = trivet.solve(a, b, near_nullspace=along_x, device=device)
    assert hinted.iterations <= trivet.solve(a, b, precond="amg", device=device).iterations
    assert any("left out the near-null space" in note for note in hinted.notes)


def test_a_design_loop_does_not_repeat_what_failed(device, systems):
    solver, changes, iterations = None, 0, []
    for a, b in systems.design_steps(6):
        if solver:
            solver.update(a)
        else:
            solver = trivet.Solver(a, device=device)
        result = solver.solve(b)
        assert residual(a, result.x, b) <= 1.01e-8
        changes += sum("took over" in note for note in result.notes)
        iterations.append(result.iterations)
    assert changes <= 2
    assert result.strategy.precond == "lu"
    assert max(iterations[len(iterations) // 2 :]) <= 30


def test_a_kept_solver_starts_as_one_solve_does(device):
    n, hubs = 20_000, 81
    spokes = scipy.sparse.coo_array((np.ones(n), (np.arange(n), np.random.default_rng(2).integers(hubs, size=n))))
    degrees = scipy.sparse.diags_array(spokes.sum(0))
    chain = scipy.sparse.block_array([[shifted(line(n), 1), -spokes], [-spokes.T, degrees]], format="csr")
    for a in chain, scipy.sparse.kronsum(grid(30), line(30)).tocsr():
        once, kept = trivet.solve(a, load(a), device=device), trivet.Solver(a, device=device).solve(load(a))
        assert (kept.strategy, kept.iterations) == (once.strategy, once.iterations)


@pytest.mark.parametrize("viscosity", [0, 0.1])
def test_a_flow_in_space_goes_to_schur_at_once(systems, viscosity):
    a, b = systems.with_solution(systems.flow(28, 3, viscosity))
    result = trivet.solve(a, b, device="cpu")
    assert residual(a, result.x, b) <= 1.01e-8
    assert result.strategy.precond == "schur"
    assert result.iterations <= 80
