"""Threads, signals, progress bars, streams and the docstrings."""

import concurrent.futures
import doctest
import importlib
import os
import pkgutil
import signal
import threading

import numpy as np
import pytest
import scipy.sparse
from problems import assert_close, laplacian

import trivet

# Each would take hours.
ENDLESS = {
    "solve": lambda **o: trivet.cg(laplacian(2_000_000), np.ones(2_000_000), rtol=1e-12, **o),
    "eigsh": lambda **o: trivet.eigsh(laplacian(500_000), which="SA", **o),
    "eigenvalues": lambda **o: trivet.eigvalsh_tridiagonal(np.ones(1_000_000), np.ones(999_999), **o),
    "sweeps": lambda **o: trivet.TriangularSolver(
        laplacian(10**6) - scipy.sparse.eye_array(10**6), method="jacobi"
    ).solve(np.ones(10**6), maxiter=10**6, **o),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_long_calls_show_progress_release_the_gil_and_stop_on_ctrl_c(name, monkeypatch):
    class Terminal:
        text, advanced = "", threading.Event()

        def write(self, text):
            self.text += text
            if "it/s" in text or "/s" in text and "?" not in text:
                self.advanced.set()

        def flush(self):
            pass

    def interrupt():
        Terminal.advanced.wait(60)
        os.kill(os.getpid(), signal.SIGINT)

    terminal, presser = Terminal(), threading.Thread(target=interrupt)
    monkeypatch.setattr("sys.stderr", terminal)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    presser.start()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS[name](progress=True)
    presser.join()
    signal.signal(signal.SIGINT, previous)
    assert Terminal.advanced.is_set()
    assert name in terminal.text


def long_factorisation():
    """Ten billion multiplications, which start within a few passes over the matrix."""
    n = 3000
    values = np.ones((n, n)) + n * np.eye(n)
    columns, offsets = np.tile(np.arange(n, dtype=np.int32), n), n * np.arange(n + 1, dtype=np.int32)
    a = scipy.sparse.csr_array((values.ravel(), columns, offsets))
    return lambda: trivet.ilu0(a)


def many_free_sweeps():
    plan = trivet.TriangularSolver(laplacian(10**5), method="jacobi")
    return lambda: plan.solve(np.ones(10**5), free_sweeps=10**12)


@pytest.mark.parametrize("prepare", [long_factorisation, many_free_sweeps])
def test_a_signal_is_heard_inside_a_call_without_iterations(prepare):
    """The handler interrupts on its third run within one call, which it can reach only if the call lets it run."""
    call, places = prepare(), []

    def handler(number, frame):
        places.append((frame.f_code, frame.f_lasti))
        if frame.f_code.co_name in ("_analyse", "sweep") and places.count(places[-1]) == 3:
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_free_sweeps_that_come_in_batches_are_all_taken():
    n, count = 20_000, 3000
    plan = trivet.TriangularSolver(laplacian(n) - scipy.sparse.eye_array(n), method="jacobi")
    x = plan.solve(np.ones(n), free_sweeps=count, tol=1)
    np.testing.assert_array_equal(x, np.minimum(np.arange(1, n + 1), count))


def test_threads_share_plans(lib):
    a = laplacian(60, 60)
    stored = lib.sparse(a)
    plan, m = trivet.TriangularSolver(stored, **lib.options), trivet.ic0(stored, **lib.options)

    def work(scale):
        b = lib.dense(np.full(3600, float(scale)))
        return lib.host(plan.solve(b)), lib.host(trivet.cg(stored, b, M=m, **lib.options)[0])

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, range(12))), [work(scale) for scale in range(12)])


def test_work_is_ordered_with_the_current_stream(gpu_lib):
    a, xp = laplacian(300, 300), gpu_lib.module
    wanted = scipy.sparse.linalg.spsolve_triangular(scipy.sparse.tril(a, format="csr"), np.full(90_000, 4096.0))
    stored = gpu_lib.sparse(a)
    plan, ones = trivet.TriangularSolver(stored), gpu_lib.dense(np.ones((4096, 4096)))
    for solve in plan.solve, plan.solve, lambda b: trivet.spsolve_triangular(stored, b):
        b = gpu_lib.dense(np.zeros(90_000))
        (xp.cuda.synchronize if gpu_lib.name == "torch" else xp.cuda.Device().synchronize)()
        with xp.cuda.stream(xp.cuda.Stream()) if gpu_lib.name == "torch" else xp.cuda.Stream(non_blocking=True):
            b += (ones @ ones)[0, 0]  # b is ready only after some milliseconds
            found = gpu_lib.host(solve(b))
        assert_close(found, wanted)


def test_a_plan_waits_for_the_own_gpu_stream_of_the_thread_that_used_it_last(gpu_lib):
    if gpu_lib.name != "cupy":
        pytest.skip("only CuPy has per-thread streams")
    cupy, a = gpu_lib.module, laplacian(100, 100)
    wanted = scipy.sparse.linalg.spsolve_triangular(scipy.sparse.tril(a, format="csr"), np.ones(10_000))
    plan, b, ones = trivet.TriangularSolver(gpu_lib.sparse(a)), cupy.ones(10_000), cupy.ones((8192, 8192))
    cupy.cuda.Device().synchronize()
    finished = cupy.cuda.Event()

    def first():
        with cupy.cuda.Stream.ptds:
            ones @ ones  # holds this stream up for some milliseconds
            x = plan.solve(b)
            finished.record()
            return x

    def second():
        with cupy.cuda.Stream.ptds:
            x = plan.solve(2 * b)
            return x.get(), finished.done

    with concurrent.futures.ThreadPoolExecutor(1) as one, concurrent.futures.ThreadPoolExecutor(1) as other:
        early = one.submit(first).result()
        late, waited = other.submit(second).result()
    assert waited
    assert_close(early.get(), wanted)
    assert_close(late, 2 * wanted)


def test_data_on_a_gpu_is_not_moved_unasked(gpu_lib):
    a, b = laplacian(5), gpu_lib.dense(np.ones(5))
    assert_close(gpu_lib.host(trivet.solve(a, b).x), np.linalg.solve(a.toarray(), np.ones(5)))
    with pytest.raises(ValueError, match="on GPU 0"):
        trivet.solve(a, b, device="cpu")
    with pytest.raises(ValueError, match="made for the CPU"):
        trivet.TriangularSolver(a).solve(b)


@pytest.mark.parametrize("name", ["", *(f".{module.name}" for module in pkgutil.iter_modules(trivet.__path__))])
def test_the_docstrings_examples(name, doctest_names):
    for framework in "torch", "jax":
        if framework in name:
            pytest.importorskip(framework)
    assert doctest.testmod(importlib.import_module(f"trivet{name}"), extraglobs=doctest_names).failed == 0
