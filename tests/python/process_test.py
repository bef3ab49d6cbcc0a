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
