"""cases.py GROUP FIRST FILE: runs a group of cases from the FIRST on, and pickles what each saw into FILE.

served    trivet should take every call
left      trivet should leave some call to cuSPARSE
refused   one argument of one call is spoilt
"""

import pickle
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from binding import ARENA_BYTES, Array, Session, create, invoke, must
from routines import TYPE_CODES, TYPES, Blocks, BlockSolver, Factor, Matrix, Solver, System, dominant, general, numbers

Case = partial[None]
BOTH = (0, 3)  # the columns that choose SpSV and SpSM
KINDS = ("ilu", "ic")


def analysed(s: Session, **system: Any) -> Solver:
    solver = Solver(s, System(**system))
    solver.size()
    solver.analyse()
    return solver


def solve(s: Session, **system: Any) -> None:
    solver = Solver(s, System(**system))
    solver.size()
    if solver.analyse() == 0:
        solver.solve()
    solver.destroy()


def other_values(solver: Solver) -> Array:
    return np.asarray(solver.s.arrays[solver.a.values] * (2 + numbers("S", solver.a.nnz) / 4))


def like_nvidias_samples(s: Session, kind: str) -> None:
    """The buffers are sized before the values are factored, and one matrix serves two solves."""
    a = Matrix(s, dominant("D", mesh=True, hermitian=True))
    second = System(on_a=1) if kind == "ic" else System(upper=1)
    solvers = Solver(s, System(unit=kind == "ilu"), a), Solver(s, second, a)
    for solver in solvers:
        solver.size()
    f = Factor(s, kind, "D", a, policy=0)
    for step in (f.size, f.analyse, f.pivot, f.factor, f.destroy):
        step()
    for solver in solvers:
        solver.analyse()
    for solver in solvers * 2:
        solver.solve()


def like_petsc(s: Session, elsewhere: bool, **system: Any) -> None:
    """New values come through updateMatrix, and new vectors through the old descriptors."""
    solver = analysed(s, bits=64, **system)
    solver.solve()
    solver.update(s.upload(other_values(solver), 0 if elsewhere else solver.a.values))
    solver.b, solver.x = solver.x, solver.b
    for descriptor, values in zip(solver.dense, (solver.b, solver.x), strict=True):
        must("cusparseDnMatSetValues" if solver.system.columns else "cusparseDnVecSetValues", descriptor, values)
    solver.solve()
    s.note("the matrix", s.read(solver.a.values))


def like_hypre(s: Session, **system: Any) -> None:
    """Each solve has new descriptors of the whole, unsorted matrix, in which an infinite diagonal skips a row."""
    a = dominant(system["letter"])
    a[[3, 17], [3, 17]] = np.inf
    solver = analysed(s, pattern=a, order="rows unsorted", **system)
    for _ in range(2):
        solver.forget_descriptors()
        solver.describe()
        solver.solve()


def analyse_without_vectors(s: Session) -> None:
    solver = Solver(s, System())
    vectors, solver.dense = solver.dense, (0, 0)
    solver.size()
    solver.analyse()
    solver.dense = vectors
    solver.solve()


def change_values_unannounced(s: Session, moved: bool, **system: Any) -> None:
    solver = analysed(s, **system)
    first = solver.solve()
    solver.a.values = s.upload(other_values(solver), 0 if moved else solver.a.values)
    must("cusparseSpMatSetValues", solver.sparse, solver.a.values)
    s.note("the old values hold", bool(np.allclose(first, solver.solve())))
    solver.analyse()
    solver.solve()


def solve_in_a_graph(s: Session, **system: Any) -> None:
    solver = analysed(s, **system)
    with s.captured() as launch:
        solver.queue()
    solver.result()
    for seed in (5, 6):
        s.upload(numbers("D", len(s.arrays[solver.b]), seed=seed), solver.b)
        launch()
        solver.result()


def update_in_a_graph(s: Session, part: int, **system: Any) -> None:
    solver = analysed(s, **system)
    values = s.upload(other_values(solver) if part == 0 else 20 + numbers("D", solver.a.m))
    with s.captured() as launch:
        solver.update(values, part)
        solver.queue()
    launch()
    solver.result()


def change_after_capture(s: Session, how: str, **system: Any) -> None:
    """A graph that was captured earlier solves with the new values, and later with the old ones again."""
    pattern, singular = with_bad_diagonal("D", stored=True)
    solver = analysed(s, pattern=pattern, **system)
    with s.captured() as launch:
        solver.queue()
    if how == "analysis":
        s.upload(other_values(solver), solver.a.values)
        solver.analyse()
    elif how == "diagonal":
        solver.update(s.upload(20 + numbers("D", solver.a.m)), 1)
    else:
        solver.update(s.upload(other_values(solver) if how == "update" else singular[solver.a.entries]))
    launch()
    solver.result()
    solver.update(s.upload(pattern[solver.a.entries]))
    launch()
    solver.result()


def destroy_after_the_stream(s: Session, **system: Any) -> None:
    solver = analysed(s, **system)
    solver.solve()
    old, s.stream = s.stream, create("cudaStreamCreateWithFlags", 1)
    must("cusparseSetStream", s.handle, s.stream)
    must("cudaStreamDestroy", old)
    with s.captured():
        solver.destroy()


def update_diagonal(s: Session, after_update: bool, **system: Any) -> None:
    solver = analysed(s, **system)
    if after_update:
        solver.update(values := s.upload(other_values(solver)))
        solver.solve()
        s.upload(np.zeros(solver.a.nnz), values)
    solver.update(s.upload(20 + numbers("D", solver.a.m)), 1)
    solver.solve()


def with_bad_diagonal(letter: str, stored: bool, value: float = 0, hermitian: bool = False) -> tuple[Array, Array]:
    """A pattern and its values. Row 20 has nothing left of its diagonal, which is then its pivot."""
    pattern = dominant(letter, hermitian=hermitian)
    pattern[20, :20] = pattern[:20, 20] = 0
    values = pattern.copy()
    values[20, 20] = value
    return pattern if stored else values, values


def solve_singular(s: Session, stored: bool, **system: Any) -> None:
    pattern, values = with_bad_diagonal("D", stored)
    solve(s, pattern=pattern, values=values, **system)


def update_to_singular(s: Session, **system: Any) -> None:
    pattern, values = with_bad_diagonal("D", stored=True)
    solver = analysed(s, pattern=pattern, **system)
    for each in (values, pattern):
        solver.update(s.upload(each[solver.a.entries]))
        solver.solve()


def solve_another_system(s: Session, change: dict[str, Any], **system: Any) -> None:
    solver = analysed(s, **system)
    solver.describe(**change)
    solver.solve()


def solve_too_early(s: Session, steps: tuple[str, ...], **system: Any) -> None:
    solver = Solver(s, System(**system))
    solver.buffer = s.scratch(1 << 20)
    for step in steps:
        getattr(solver, step)()


def solve_empty(s: Session, **system: Any) -> None:
    solve(s, pattern=np.zeros((5, 5)), unit=1, **system)


def solve_oblong(s: Session, **system: Any) -> None:
    solve(s, pattern=dominant("D")[:50], **system)


def every_solver_call(s: Session, **system: Any) -> None:
    solver = analysed(s, **system)
    solver.update(s.upload(other_values(solver)))
    solver.solve()


def factor(
    s: Session,
    kind: str,
    letter: str = "D",
    base: int = 0,
    mesh: bool = False,
    on_device: bool = False,
    side: int = 0,
    direction: int = 0,
    **options: int,
) -> None:
    s.point_to_device(on_device)
    dense = dominant(letter, mesh=mesh, hermitian=kind == "ic")
    a = Blocks(s, dense, side, direction, base) if side else Matrix(s, dense, base)
    f = Factor(s, kind, letter, a, **options)
    for step in (f.size, f.analyse, f.pivot, f.factor, f.pivot, f.result):
        step()
    s.upload(s.arrays[a.values] * 3, a.values)
    for step in (f.factor, f.result, f.destroy):
        step()


def factor_badly(s: Session, kind: str, letter: str, stored: bool, value: float, base: int) -> None:
    pattern, values = with_bad_diagonal(letter, stored, value, hermitian=True)
    f = Factor(s, kind, letter, Matrix(s, pattern, base, values=values))
    for step in (f.size, f.analyse, f.pivot):
        step()
    if stored or value:
        for step in (f.factor, f.pivot, f.result):
            step()
        s.upload(pattern[f.a.entries], f.a.values)
        for step in (f.factor, f.pivot, f.result):
            step()


def factor_boosted(s: Session, early: bool, enable: int) -> None:
    pattern, values = with_bad_diagonal("D", stored=True, value=1e-3)
    f = Factor(s, "ilu", "D", Matrix(s, pattern, values=values))
    boost = partial(f.boost, enable, 0.01)
    for step in (f.size, *((boost, f.analyse) if early else (f.analyse, boost)), f.factor, f.pivot, f.result):
        step()


def factor_oddly(s: Session, kind: str, how: str) -> None:
    f = Factor(s, kind, "D", Matrix(s, dominant("D", hermitian=True)), policy=how != "levels only to factor")
    f.size()
    f.buffer += 8 * (how == "misaligned")
    if how != "without analysis":
        f.analyse()
    f.policy = how != "levels only to analyse"
    if how == "in a graph":
        with s.captured() as launch:
            f.factor()
        launch()
    else:
        f.factor()
    f.result()


def solve_blocks(
    s: Session,
    letter: str = "D",
    side: int = 3,
    direction: int = 0,
    base: int = 0,
    on_device: bool = False,
    **options: int,
) -> None:
    s.point_to_device(on_device)
    solver = BlockSolver(s, letter, Blocks(s, dominant(letter, mesh=True), side, direction, base), **options)
    for step in (solver.size, solver.analyse, solver.pivot, solver.queue, solver.pivot, solver.result, solver.destroy):
        step()


def like_a_reservoir_code(s: Session, kind: str, columns: int) -> None:
    """Everything is analysed before the values are factored, and again serves new values."""
    a = Blocks(s, dominant("D", mesh=True, hermitian=True), 3)
    f = Factor(s, kind, "D", a)
    lower = BlockSolver(s, "D", a, columns, unit=kind == "ilu")
    upper = BlockSolver(s, "D", a, columns, on_a=kind == "ic", fill=kind == "ilu")
    for each in (f, lower, upper):
        each.size()
        each.analyse()
    for _ in range(2):
        for step in (f.factor, lower.queue, lower.result, upper.queue, upper.result):
            step()
        s.upload(s.arrays[a.values] * 3, a.values)


def blocks_with_a_zero_pivot(s: Session, kind: str, columns: int = 0) -> None:
    pattern, values = with_bad_diagonal("D", stored=True, hermitian=True)
    a = Blocks(s, pattern, 4, values=values)
    each = BlockSolver(s, "D", a, columns) if kind == "solve" else Factor(s, kind, "D", a)
    compute = each.queue if isinstance(each, BlockSolver) else each.factor
    for step in (each.size, each.analyse, each.pivot, compute, each.pivot):
        step()
    s.upload(pattern[a.entries], a.values)
    compute()
    each.result()


def solve_blocks_in_a_graph(s: Session, columns: int) -> None:
    solver = BlockSolver(s, "D", Blocks(s, dominant("D", mesh=True), 3), columns)
    solver.size()
    solver.analyse()
    with s.captured() as launch:
        solver.queue()
    launch()
    solver.result()


def transpose(
    s: Session,
    letter: str = "D",
    base: int = 0,
    action: int = 1,
    order: str = "sorted",
    empty: bool = False,
    half: bool = False,
) -> None:
    dense = (dominant(letter)[:45] * (not empty)).astype(np.float16 if half else TYPES[letter])
    a = Matrix(s, dense, base, order=order)
    out = s.output(a.nnz, dense.dtype), s.output(a.n + 1, np.int32), s.output(a.nnz, np.int32)
    code = 2 if half else TYPE_CODES[letter]
    words = s.handle, a.m, a.n, a.nnz, a.values, a.offsets, a.columns, *out, code, action, base, 1
    buffer = s.buffer("Csr2cscEx2_bufferSize", *words)
    s.call("Csr2cscEx2", *words, buffer)
    for each in out:
        s.note("bytes", s.read(each).view(np.uint8))


def to_blocks(
    s: Session,
    letter: str = "D",
    side: int = 4,
    direction: int = 0,
    bases: tuple[int, int] = (0, 0),
    on_device: bool = False,
) -> None:
    s.point_to_device(on_device)
    a = Matrix(s, dominant(letter)[:45], bases[0])
    start = s.handle, direction, a.m, a.n, general(bases[0])
    offsets, count, target = s.output(-(-a.m // side) + 1, np.int32), s.scalar(-7, np.int32), general(bases[1])
    if s.call("Xcsr2bsrNnz", *start, a.offsets, a.columns, side, target, offsets, count) != 0:
        return
    s.note("blocks", blocks := int(s.read(count)[0]))
    out = s.output(blocks * side * side, TYPES[letter]), offsets, s.output(blocks, np.int32)
    s.call(letter + "csr2bsr", *start, a.values, a.offsets, a.columns, side, target, *out)
    for each in out:
        s.note("bytes", s.read(each).view(np.uint8))


def grid(body: Callable[..., None], **choices: Any) -> Iterator[Case]:
    for point in product(*choices.values()):
        yield partial(body, **dict(zip(choices, point, strict=True)))


def served() -> Iterator[Case]:
    two, layouts = (0, 1), list(product((1, 2), repeat=2))
    yield from grid(solve, columns=BOTH, letter=TYPES, upper=two, unit=two, on_a=two, base=two)
    yield from grid(solve, columns=BOTH, letter="CZ", upper=two, unit=two, on_a=[2], base=two)
    yield from grid(
        solve, columns=BOTH, form=("csr", "coo"), bits=(32, 64), base=two, order=("sorted", "rows unsorted")
    )
    yield from grid(solve, columns=BOTH, letter=TYPES, device_alpha=[True], in_place=(False, True))
    yield from grid(solve, columns=(1, 9), letter="DC", form=("csr", "coo"), on_b=two, layouts=layouts)
    yield from grid(solve_singular, columns=BOTH, stored=two, unit=[1])
    yield from grid(like_nvidias_samples, kind=KINDS)
    yield from grid(like_petsc, columns=BOTH, elsewhere=two, on_a=two, form=("csr", "coo"))
    yield from grid(like_hypre, columns=BOTH, letter="SD", upper=two)
    yield partial(analyse_without_vectors)
    yield from grid(change_values_unannounced, columns=BOTH, moved=two, on_a=two, unit=two, form=("csr", "coo"))
    yield from grid(destroy_after_the_stream, columns=BOTH)
    yield from grid(factor, kind=KINDS, letter=TYPES, base=two, mesh=two, on_device=two)
    yield from grid(factor, kind=KINDS, policy=two, fill=two, unit=two)
    yield from grid(factor_oddly, kind=KINDS, how=["levels only to analyse"])
    yield from grid(factor, kind=KINDS, letter=TYPES, mesh=[True], side=(2, 5, 12), direction=two)
    yield from grid(factor, kind=KINDS, side=[3], base=two, policy=two, on_device=two)
    yield from grid(solve_blocks, columns=BOTH, letter=TYPES, fill=two, unit=two, on_a=two)
    yield from grid(solve_blocks, columns=BOTH, side=(2, 5, 12), direction=two, base=two)
    yield from grid(solve_blocks, columns=(1, 9), on_x=two, policy=two, on_device=two)
    yield from grid(like_a_reservoir_code, kind=KINDS, columns=BOTH)
    yield from grid(transpose, letter=TYPES, base=two, action=two, order=("sorted", "rows unsorted"))
    yield from grid(to_blocks, letter=TYPES, side=(2, 7, 33), direction=two)
    yield from grid(to_blocks, bases=list(product(two, two)), on_device=two)


def left() -> Iterator[Case]:
    two = (0, 1)
    yield from grid(solve_singular, columns=BOTH, stored=two, on_a=two)
    yield from grid(update_to_singular, columns=BOTH)
    yield from grid(update_diagonal, columns=BOTH, after_update=two, device_alpha=two)
    yield from grid(solve, columns=BOTH, letter="SD", on_a=[2])
    yield from grid(factor_badly, kind=KINDS, letter="DC", stored=two, value=(0, -2), base=two)
    yield from grid(factor_boosted, early=two, enable=two)
    yield from grid(factor, kind=KINDS, matrix_type=(1, 3))
    yield from grid(factor, kind=KINDS, side=[1])
    yield from grid(solve_blocks, columns=BOTH, side=[1])
    yield from grid(solve_blocks, columns=BOTH, letter="DZ", on_a=[2])
    yield from grid(blocks_with_a_zero_pivot, kind=KINDS)
    yield from grid(blocks_with_a_zero_pivot, kind=["solve"], columns=BOTH)
    yield from grid(solve_blocks_in_a_graph, columns=BOTH)
    yield from grid(transpose, empty=[True], base=two)
    yield from grid(transpose, half=[True])
    yield from grid(to_blocks, side=(1, 50, 70))
    yield from grid(solve, columns=BOTH, form=("csc", "bsr"))
    yield from grid(solve, columns=[3], letter="DZ", on_b=[2])
    yield from grid(solve_oblong, columns=BOTH)
    yield from grid(solve_empty, columns=BOTH)
    yield from grid(solve_in_a_graph, columns=BOTH, device_alpha=two)
    yield from grid(update_in_a_graph, columns=BOTH, part=two)
    yield from grid(change_after_capture, columns=BOTH, how=("analysis", "update", "diagonal", "zero pivot"))
    yield from grid(factor_oddly, kind=KINDS, how=("in a graph", "levels only to factor", "without analysis"))
    yield from grid(solve_another_system, columns=BOTH, change=({"on_a": 1}, {"upper": 1}, {"unit": 1}))
    yield from grid(solve_another_system, columns=[3], change=({"columns": 2}, {"layouts": (2, 2)}))
    yield from grid(solve_too_early, columns=BOTH, steps=(("analyse", "solve"), ("size", "solve")))
    yield from grid(factor_oddly, kind=KINDS, how=["misaligned"])


def spoil(s: Session, body: Case, name: str, argument: int) -> None:
    s.spoilt = name, argument
    body(s)
    assert s.spoilt is None, "the case never made that call"


def refused() -> Iterator[Case]:
    stages = "_bufferSize", "_analysis", "_solve", "_updateMatrix"
    calls = [
        (partial(every_solver_call), dict(zip(("SpSV" + each for each in stages), (10, 10, 9, 4), strict=True))),
        (
            partial(every_solver_call, columns=3),
            dict(zip(("SpSM" + each for each in stages), (11, 11, 10, 4), strict=True)),
        ),
        (partial(factor_boosted, early=True, enable=0), {"Dcsrilu02_numericBoost": 5}),
        (partial(transpose), {"Csr2cscEx2_bufferSize": 15, "Csr2cscEx2": 15}),
        (partial(to_blocks), {"Xcsr2bsrNnz": 11, "Dcsr2bsr": 13}),
    ]
    # cuSPARSE follows these pointers without a test, and ends the process or its context. Those of the block
    # routines are taken to be such too.
    unchecked = {"SpSV_analysis": {9}, "Xcsr2bsrNnz": {5, 6, 9}, "Dcsr2bsr": {5, 6, 7, 10, 11, 12}}
    for kind in KINDS:
        name = f"Dcsr{kind}02"
        unchecked |= {name + "_bufferSize": {3, 7, 8}, name + "_analysis": {3, 5, 6, 7}, name: {3, 4, 5, 6, 7}}
        unchecked[f"Xcsr{kind}02_zeroPivot"] = {2}
        counts = {name + "_bufferSize": 9, name + "_analysis": 10, name: 10, f"Xcsr{kind}02_zeroPivot": 3}
        calls.append((partial(factor, kind=kind), counts))
        name = f"Dbsr{kind}02"
        unchecked |= {name + "_analysis": {4, 5, 6, 7, 9}, name: {4, 5, 6, 7, 9}}
        calls.append((partial(factor, kind=kind, side=3), {name + "_analysis": 11, name: 11}))
    unchecked |= {"Dbsrsv2_analysis": {5, 6, 7, 8, 10}, "Dbsrsv2_solve": {5, 6, 7, 8, 9, 11, 12, 13}}
    unchecked |= {"Dbsrsm2_analysis": {7, 8, 9, 10, 12}, "Dbsrsm2_solve": {7, 8, 9, 10, 11, 13, 14, 16}}
    calls.append((partial(solve_blocks), {"Dbsrsv2_analysis": 12, "Dbsrsv2_solve": 15}))
    calls.append((partial(solve_blocks, columns=3), {"Dbsrsm2_analysis": 14, "Dbsrsm2_solve": 19}))
    for body, counts in calls:
        for name, count in counts.items():
            arguments = [k for k in range(count) if k not in unchecked.get(name, ())]
            yield from grid(partial(spoil, body=body), name=[name], argument=arguments)


def main() -> None:
    group, first, file = sys.argv[1:]
    handle, arena = create("cusparseCreate"), create("cudaMalloc", ARENA_BYTES)
    with open(file, "ab", buffering=0) as out:
        for case in list({"served": served, "left": left, "refused": refused}[group]())[int(first) :]:
            choices = " ".join(f"{key}={value}" for key, value in case.keywords.items() if key != "body")
            pickle.dump(f"{case.func.__name__} {choices}", out)
            session = Session(handle, arena)
            try:
                case(session)
            except RuntimeError as failure:
                session.note("failure", str(failure))
            broken = invoke("cudaDeviceSynchronize")
            session.note("errors of the runtime", (broken, invoke("cudaGetLastError")))
            pickle.dump(session.seen, out)
            if broken:
                sys.exit(1)


if __name__ == "__main__":
    main()
