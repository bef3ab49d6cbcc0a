"""The plans that JAX and PyTorch keep, tested without either."""

import concurrent.futures
import weakref

import numpy as np
import pytest
import scipy.sparse
from problems import assert_close, dominant, grid, noise

from trivet._factor_cache import Method, factor_cache
from trivet._kept_direct import DirectCalls
from trivet._kept_pattern import Indices

A = scipy.sparse.csr_array(dominant(np.random.default_rng(0), 12))
B = noise(np.random.default_rng(1), (12, 2))


def check(values, role="plain", a=A, **options):
    x = np.empty_like(B)
    DirectCalls(factor_cache, Indices("csr", 12, a.indptr, a.indices), values, options, role).solve(B, "N", x)
    assert_close(x, np.linalg.solve(scipy.sparse.csr_array((values, a.indices, a.indptr)).toarray(), B), epsilons=1e4)


def test_a_plan_is_found_by_its_contents(lib, work):
    if lib.options:
        pytest.skip("the frameworks keep their data on the device")
    offsets, columns, values, b = (lib.dense(x.copy()) for x in (A.indptr, A.indices, A.data, B))

    def solution():
        x = lib.dense(np.empty_like(B))
        DirectCalls(factor_cache, Indices("csr", 12, offsets + 0, columns), values, {}, "plain").solve(b, "T", x)
        held = scipy.sparse.csr_array(tuple(map(lib.host, (values, columns, offsets))))
        assert_close(lib.host(x), np.linalg.solve(held.toarray().T, B), epsilons=1e4)

    solution()
    solution()
    assert work() == (1, 1)
    values[:2] = lib.dense(A.data[1::-1].copy())  # the checksum stays
    solution()
    assert work() == (1, 2)
    columns[:2] = lib.dense(A.indices[1::-1].copy())
    solution()
    assert work() == (2, 3)


def test_options_keep_plans_apart(work):
    check(A.data, kind="lu")
    with pytest.raises(ValueError, match="Hermitian|symmetr"):
        check(A.data, kind="cholesky")


@pytest.mark.parametrize("roles", [["plain"], ["forward", "forward", "derivative"], ["derivative", "forward"]])
def test_a_loop_over_new_values_keeps_few_factors(work, roles):
    for step in range(30):
        for role in roles:
            check(A.data * (1 + step), role)
    assert work() == (1, 30)
    assert factor_cache.info().plans == 4


def test_a_loop_may_take_turns_between_matrices(work):
    for step in range(30):
        check(A.data * (1 + step % 3))
    assert work() == (1, 3)


def test_factors_await_their_derivatives(work):
    for step in range(30):
        check(A.data * (1 + step), "forward")
    for step in reversed(range(30)):
        check(A.data * (1 + step), "derivative")
    assert work() == (1, 30)


def test_the_memory_is_bounded_and_answers_stay_right(work):
    check(A.data)
    factor_cache.max_bytes = 5.5 * factor_cache.info().bytes
    for step in range(30):
        check(A.data * (1 + step), "forward")
        assert factor_cache.info().bytes <= factor_cache.max_bytes
    for step in reversed(range(30)):
        check(A.data * (1 + step), "derivative")
    assert work() == (1, 55)


def test_old_patterns_are_freed(work):
    factor_cache.max_bytes, plans = 0, []
    for seed in range(6):
        a = scipy.sparse.csr_array(dominant(np.random.default_rng(seed), 12))
        with factor_cache._lend(Indices("csr", 12, a.indptr, a.indices), a.data, Method(True, {}), "forward") as kept:
            plans.append(weakref.ref(kept.plan))
    del kept
    assert [plan() is not None for plan in plans] == [False] * 4 + [True] * 2
    factor_cache.clear()
    assert not any(plan() for plan in plans)


def test_a_failed_update_leaves_no_stale_factors_and_keeps_the_analysis(work):
    a = scipy.sparse.csr_array(grid(4)[:12, :12])
    for step in range(1, 5):
        check(a.data * step, a=a, kind="cholesky")
    for _ in range(2):
        with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
            check(-a.data, a=a, kind="cholesky")
    for step in range(1, 5):
        check(a.data * step, a=a, kind="cholesky")
    assert work() == (1, 5)


def test_threads_share_the_cache(work):
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda step: check(A.data * (1 + step % 7)), range(200)))
    assert work()[0] == 1
