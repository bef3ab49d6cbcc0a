"""Forks, and the end of the interpreter. Each needs a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

PREAMBLE = f"""
import multiprocessing, sys, threading
import numpy as np, trivet
sys.path.append({str(Path(__file__).parent)!r})
from problems import grid, line
"""


def run(program):
    command = [sys.executable, "-B", "-W", "ignore::DeprecationWarning", "-c", PREAMBLE + textwrap.dedent(program)]
    done = subprocess.run(
        command, env=os.environ | {"OMP_NUM_THREADS": "2"}, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_a_forked_child_solves_and_so_does_its_parent():
    said = run("""
        a, b = grid(300), np.ones(90_000)
        def total():
            return trivet.solve(a, b, rtol=1e-2).x.sum()
        print(total())
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(total).get(120))
        print(total())
    """)
    assert float(said[0]) > 0
    assert said == 3 * said[:1]


def test_a_forked_child_is_told_that_the_gpu_is_out_of_reach(gpu):
    said = run("""
        a, b = grid(30), np.ones(900)
        plan = trivet.ic0(a, device="gpu")
        trivet.solve(a, b, device="gpu")
        def attempts():
            for attempt in lambda: trivet.solve(a, b, device="gpu"), lambda: plan @ b:
                try:
                    attempt()
                except RuntimeError as error:
                    print("fork" in str(error), flush=True)
            return trivet.solve(a, b).converged
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(attempts).get(120))
        print(trivet.solve(a, b, device="gpu").converged)
    """)
    assert said == 4 * ["True"]


def test_the_interpreter_exits_while_daemon_threads_compute(device):
    said = run(f"""
        import time
        a, b, small, on = line(100_000), np.ones(100_000), line(3), {{"device": {device!r}}}
        def in_python(x):
            for _ in range(100_000):
                pass
            return a @ x
        calls = [
            lambda: trivet.cg(a, b, rtol=1e-14, **on),
            lambda: trivet.cg(in_python, b, rtol=1e-14, **on),
            lambda: trivet.cg(a, b, rtol=1e-14, callback=in_python, **on),
            lambda: trivet.eigsh(a, which="SA", **on),
            lambda: trivet.spsolve_triangular(small, b[:3], **on),
        ]
        started = threading.Barrier(len(calls) + 1)
        def repeat(call):
            started.wait()
            while True:
                call()
        for call in calls:
            threading.Thread(target=repeat, args=[call], daemon=True).start()
        started.wait()
        time.sleep(0.5)

        class SlowToEnd:
            def __del__(self, sleep=time.sleep):
                sleep(0.5)  # every thread asks for the GIL meanwhile
        sys.slow = SlowToEnd()
        print("leaving")
    """)
    assert said == ["leaving"]


def test_singular_matrices_raise_and_print_nothing():
    said = run("""
        import warnings
        warnings.simplefilter("ignore")
        for factor in trivet.spilu, trivet.splu:
            try:
                factor(np.array([[1j, 0], [0, 0]]))
            except RuntimeError:
                print("raised")
        a = (1j * grid(20)).tolil()
        a[7] = 0
        print(trivet.solve(a, np.ones(400)).converged)
    """)
    assert said == ["raised", "raised", "False"]


def test_factors_that_run_out_of_memory_raise_and_print_nothing():
    said = run("""
        import resource
        a, b, limits = grid(200), np.ones(40_000), resource.getrlimit(resource.RLIMIT_AS)
        trivet.splu(a).solve(b)  # starts the threads, and gives BLAS its buffers
        for factor in trivet.splu, trivet.spilu:
            for spare in range(0, 49, 8):
                used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + spare * 2**20, limits[1]))
                try:
                    outcome = "solved" if np.isfinite(factor(a).solve(b)).all() else "wrong"
                except MemoryError:
                    outcome = "raised"
                resource.setrlimit(resource.RLIMIT_AS, limits)
                print(outcome)
    """)
    assert "raised" in said
    assert set(said) <= {"raised", "solved"}


def test_the_process_grows_by_no_more_than_max_bytes():
    said = run("""
        import ctypes, re
        libc = ctypes.CDLL(None)
        libc.mallopt(-3, 2**16)  # freed arrays go back to the system,
        libc.prctl(41, 1, 0, 0, 0)  # and none is rounded up to huge pages
        def status(name):
            return 1024 * int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
        trivet.factorize(grid(60).astype(np.float32), device="cpu")  # loads the code
        a, limit = grid(300).astype(np.float32), 42e6
        before = status("VmRSS")
        trivet.factorize(a, max_bytes=limit, device="cpu")
        print((status("VmHWM") - before) / limit)
    """)
    assert 0.5 < float(said[0]) <= 1


def test_factorisations_leave_signals_to_the_program_and_hear_them():
    """A signal comes in each hundredth of a second of work. Python runs its handler in a call only if that asks."""
    said = run("""
        import signal
        from problems import laplacian
        a = laplacian(45, 45, 45)
        b = np.ones(a.shape[0])
        def count(number, frame):
            places.append((frame.f_code, frame.f_lasti))
            if places[-4:] == 4 * places[-1:]:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                raise KeyboardInterrupt
        signal.signal(signal.SIGVTALRM, count)
        for call in (
            lambda: trivet.factorize(a, ordering="nested_dissection"),
            lambda: trivet.factorize(a, ordering="natural"),
            lambda: trivet.spsolve(a, b, "NATURAL"),
            lambda: trivet.solve(a, b, precond="lu", lu_options={"ordering": "natural"}),
            lambda: trivet.spilu(a, 0, 1000),
        ):
            places = []
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
            try:
                call()
            except KeyboardInterrupt:
                print("heard")
    """)
    assert said == 5 * ["heard"]
