"""JAX's arrays never change, and without x64 hold no doubles."""

import os

import numpy as np
import pytest
from problems import grid, noise, residual

import trivet

jax = __import__("jax") if os.environ.get("TRIVET_REQUIRE_JAX") else pytest.importorskip("jax")
pytestmark = pytest.mark.filterwarnings("error::trivet.ConvergenceWarning")


def on_host(x):
    return jax.device_put(x, jax.devices("cpu")[0])


def solvers(a, **options):
    return lambda b: trivet.solve(a, b, **options), trivet.Solver(a, **options).solve


@pytest.mark.parametrize("columns", [(), (2,)])
def test_the_verdict_is_of_the_x_that_is_returned(device, columns):
    a, b = grid(20), noise(np.random.default_rng(0), (400, *columns), np.float32)

    def check(r, converged):
        assert (isinstance(r.x, jax.Array), r.x.dtype, r.converged) == (True, np.float32, converged)
        x, right = np.asarray(r.x).reshape(400, -1), b.reshape(400, -1).astype(float)
        true = [residual(a, *pair) for pair in zip(x.T, right.T, strict=True)]
        assert [c.relative_residual for c in r.columns or [r]] == pytest.approx(true, rel=1e-6)
        assert r.relative_residual == r.history[-1] == pytest.approx(max(true), rel=1e-6)
        exact = np.linalg.solve(a.toarray(), right)
        assert r.error_estimate >= max(np.linalg.norm(x - exact, axis=0) / np.linalg.norm(exact, axis=0))

    for solve in *solvers(a, device=device), *solvers(a, rtol=0, atol=1e-3, device=device):
        check(solve(on_host(b)), True)
    for solve in solvers(a, rtol=1e-10, device=device):
        with pytest.warns(trivet.ConvergenceWarning, match="jax_enable_x64"):
            r = solve(on_host(b))
        check(r, False)
        with jax.enable_x64():
            r = solve(on_host(b))
            assert residual(a, np.asarray(r.x), b) <= 1e-10


def test_scipy_s_info_is_of_that_x_too():
    a, b = grid(20), on_host(noise(np.random.default_rng(0), 400, np.float32))
    assert trivet.cg(a, b)[1] == 0
    assert trivet.cg(a, b, rtol=1e-10)[1] > 0


def test_the_residual_of_a_singular_system_is_that_of_the_range():
    a, b = grid(10, free=True), on_host(noise(np.random.default_rng(0), 100, np.float32) + 1)
    for solve in solvers(a, nullspace=np.ones(100)):
        assert 1e-9 < solve(b).relative_residual < 1e-5


def test_arrays_that_a_function_keeps_do_not_change():
    a, kept = grid(40).astype(np.float32), []

    def keep(x):
        kept.append((x, np.array(x)))
        return x

    for size in range(1, 9):  # JAX shares only memory that happens to be aligned
        b = on_host(np.ones(1600, np.float32) * size)
        trivet.cg(lambda x: a @ np.asarray(keep(x)), b, M=keep, callback=keep, maxiter=3)
    assert all(isinstance(x, jax.Array) and np.array_equal(x, then) for x, then in kept)
