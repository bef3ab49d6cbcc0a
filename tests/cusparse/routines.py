"""Each family of cuSPARSE as an object whose methods are its calls."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from binding import Array, Session, create, must

TYPES: dict[str, Any] = {"S": np.float32, "D": np.float64, "C": np.complex64, "Z": np.complex128}
TYPE_CODES = {"S": 0, "D": 1, "C": 4, "Z": 5}


def numbers(letter: str, *shape: int, seed: int = 1) -> Array:
    parts = np.random.default_rng(seed).uniform(-1, 1, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if letter in "CZ" else parts[0], TYPES[letter])


def dominant(letter: str, n: int = 60, *, mesh: bool = False, hermitian: bool = False) -> Array:
    """A dense matrix with zeros where the sparse one stores nothing."""
    i, j = np.indices((n, n))
    keep = np.isin(abs(i - j), (1, 8)) if mesh else np.random.default_rng(2).random((n, n)) < 0.15
    a = numbers(letter, n, n) * keep * (i != j)
    if hermitian:
        a = a + a.conj().T
    turn = 1 if hermitian or letter in "SD" else 1 + 0.5j
    return np.asarray(a + np.diag(turn * (1 + abs(a).sum(0) + abs(a).sum(1))), TYPES[letter])


class Matrix:
    """The entries of `dense` that are not zero, with the values of `values` there."""

    def __init__(
        self,
        s: Session,
        dense: Array,
        base: int = 0,
        bits: int = 32,
        order: str = "sorted",
        values: Array | None = None,
    ) -> None:
        rows, columns = np.nonzero(dense)
        shuffled = np.random.default_rng(3).permutation(len(rows))
        places = {
            "sorted": np.arange(len(rows)),
            "rows unsorted": shuffled[np.argsort(rows[shuffled], kind="stable")],
        }[order]
        index = np.dtype(f"int{bits}")
        self.m, self.n, self.nnz, self.base = *dense.shape, len(rows), base
        self.entries = rows[places], columns[places]
        self.offsets = s.upload((np.searchsorted(rows, np.arange(self.m + 1)) + base).astype(index))
        self.rows, self.columns = (s.upload((each + base).astype(index)) for each in self.entries)
        self.values = s.upload((dense if values is None else values)[self.entries])


class Blocks:
    """The blocks of `dense` that are not all zero, stored by rows (direction 0) or by columns."""

    def __init__(
        self, s: Session, dense: Array, side: int, direction: int = 0, base: int = 0, values: Array | None = None
    ) -> None:
        self.m, self.side, self.direction, self.base = len(dense) // side, side, direction, base
        places = (
            np.arange(dense.size)
            .reshape(self.m, side, self.m, side)
            .transpose(0, 2, 1 + 2 * direction, 3 - 2 * direction)
        )
        rows, columns = np.nonzero(dense.ravel()[places].any((2, 3)))
        self.nnz, self.entries = len(rows), np.unravel_index(places[rows, columns].ravel(), dense.shape)
        self.offsets = s.upload((np.searchsorted(rows, np.arange(self.m + 1)) + base).astype(np.int32))
        self.columns = s.upload((columns + base).astype(np.int32))
        self.values = s.upload((dense if values is None else values)[self.entries])


def general(base: int, matrix_type: int = 0, fill: int = 0, unit: int = 0) -> int:
    descr = create("cusparseCreateMatDescr")
    for name, value in (("IndexBase", base), ("Type", matrix_type), ("FillMode", fill), ("DiagType", unit)):
        must("cusparseSetMat" + name, descr, value)
    return descr


@dataclass
class System:
    """op(A) X = alpha op(B). No columns means SpSV."""

    letter: str = "D"
    upper: int = 0
    unit: int = 0
    on_a: int = 0
    base: int = 0
    bits: int = 32
    form: str = "csr"
    order: str = "sorted"
    columns: int = 0
    on_b: int = 0
    layouts: tuple[int, int] = (1, 1)
    in_place: bool = False
    device_alpha: bool = False
    pattern: Array | None = field(default=None, repr=False)
    values: Array | None = field(default=None, repr=False)


class Solver:
    def __init__(self, s: Session, system: System, a: Matrix | None = None) -> None:
        self.s, self.system, self.family = s, system, "SpSM" if system.columns else "SpSV"
        s.point_to_device(system.device_alpha)
        pattern = dominant(system.letter) if system.pattern is None else system.pattern
        self.a = a or Matrix(s, pattern, system.base, system.bits, system.order, system.values)
        self.alpha = s.scalar(-1.5 + 0.5j if system.letter in "CZ" else -1.5, TYPES[system.letter])
        room = (self.a.m + 3) * (system.columns + 3)
        self.b = s.upload(numbers(system.letter, room))
        self.x = self.b if system.in_place else s.upload(numbers(system.letter, room, seed=4))
        s.outputs.append(self.x)
        self.descr = create(f"cusparse{self.family}_createDescr")
        self.describe()

    def describe(self, **changes: Any) -> None:
        """Makes new descriptors for the matrix and the dense operands."""
        y = self.system = replace(self.system, **changes)
        a, index, code = self.a, {32: 2, 64: 3}[y.bits], TYPE_CODES[y.letter]
        name, first, indices = {
            "csr": ("Csr", a.offsets, (index, index)),
            "csc": ("Csc", a.offsets, (index, index)),
            "coo": ("Coo", a.rows, (index,)),
            "bsr": ("Bsr", a.offsets, (index, index)),
        }[y.form]
        blocks, block_order = ((1, 1), (2,)) if y.form == "bsr" else ((), ())
        arrays = first, a.columns, a.values
        self.sparse = create(
            "cusparseCreate" + name, a.m, a.n, a.nnz, *blocks, *arrays, *indices, y.base, code, *block_order
        )
        for attribute, value in enumerate((y.upper, y.unit)):
            must("cusparseSpMatSetAttribute", self.sparse, attribute, self.s.host(value, np.int32), 4)

        def dense(address: int, layout: int, turned: int) -> int:
            if not y.columns:
                return create("cusparseCreateDnVec", a.m, address, code)
            rows, cols = (y.columns, a.m) if turned else (a.m, y.columns)
            return create("cusparseCreateDnMat", rows, cols, (rows if layout == 1 else cols) + 2, address, code, layout)

        self.dense = dense(self.b, y.layouts[0], y.on_b), dense(self.x, y.layouts[1], 0)

    def forget_descriptors(self) -> None:
        must("cusparseDestroySpMat", self.sparse)
        for each in self.dense:
            must("cusparseDestroyDnMat" if self.system.columns else "cusparseDestroyDnVec", each)

    def arguments(self) -> tuple[int, ...]:
        y = self.system
        operations = (y.on_a, y.on_b) if y.columns else (y.on_a,)
        return self.s.handle, *operations, self.alpha, self.sparse, *self.dense, TYPE_CODES[y.letter], 0, self.descr

    def size(self) -> None:
        self.buffer = self.s.buffer(self.family + "_bufferSize", *self.arguments())

    def analyse(self) -> int:
        return self.s.call(self.family + "_analysis", *self.arguments(), self.buffer)

    def queue(self) -> None:
        self.s.call(self.family + "_solve", *self.arguments())

    def result(self) -> Array:
        self.s.note("x", found := self.s.read(self.x))
        return found

    def solve(self) -> Array:
        self.queue()
        return self.result()

    def update(self, values: int, part: int = 0) -> None:
        self.s.call(self.family + "_updateMatrix", self.s.handle, self.descr, values, part)

    def destroy(self) -> None:
        self.s.call(self.family + "_destroyDescr", self.descr)


class WithInfo:
    """A family with an info and a policy, such as "csrilu02"."""

    def __init__(
        self, s: Session, family: str, letter: str, a: Matrix | Blocks, policy: int, **descriptor: int
    ) -> None:
        self.s, self.family, self.letter, self.name, self.a, self.policy = s, family, letter, letter + family, a, policy
        self.info = create(f"cusparseCreate{family.capitalize()}Info")
        self.descr = general(a.base, **descriptor)

    def shape(self) -> tuple[int, ...]:
        a = self.a
        return self.s.handle, *([a.direction] if isinstance(a, Blocks) else []), a.m, a.nnz

    def matrix(self) -> tuple[int, ...]:
        a = self.a
        return self.descr, a.values, a.offsets, a.columns, *([a.side] if isinstance(a, Blocks) else []), self.info

    def size(self) -> None:
        self.buffer = self.s.buffer(self.name + "_bufferSize", *self.shape(), *self.matrix(), dtype=np.int32)

    def analyse(self) -> None:
        self.s.call(self.name + "_analysis", *self.shape(), *self.matrix(), self.policy, self.buffer)

    def pivot(self) -> int:
        position = self.s.scalar(-7, np.int32)
        status = self.s.call(f"X{self.family}_zeroPivot", self.s.handle, self.info, position)
        self.s.note("position", int(self.s.read(position)[0]))
        return status

    def destroy(self) -> None:
        self.s.call(f"Destroy{self.family.capitalize()}Info", self.info)


class Factor(WithInfo):
    """`kind` is "ilu" or "ic"."""

    def __init__(
        self, s: Session, kind: str, letter: str, a: Matrix | Blocks, policy: int = 1, **descriptor: int
    ) -> None:
        super().__init__(s, f"{'bsr' if isinstance(a, Blocks) else 'csr'}{kind}02", letter, a, policy, **descriptor)
        s.outputs.append(a.values)

    def factor(self) -> None:
        self.s.call(self.name, *self.shape(), *self.matrix(), self.policy, self.buffer)

    def boost(self, enable: int, tolerance: float) -> None:
        numbers = self.s.scalar(tolerance, np.float64), self.s.scalar(3, TYPES[self.letter])
        self.s.call(self.name + "_numericBoost", self.s.handle, self.info, enable, *numbers)

    def result(self) -> None:
        self.s.note("factors", self.s.read(self.a.values))


class BlockSolver(WithInfo):
    """bsrsv2 or, with columns, bsrsm2."""

    def __init__(
        self,
        s: Session,
        letter: str,
        a: Blocks,
        columns: int = 0,
        on_a: int = 0,
        on_x: int = 0,
        policy: int = 1,
        **descriptor: int,
    ) -> None:
        super().__init__(s, "bsrsm2" if columns else "bsrsv2", letter, a, policy, **descriptor)
        self.sizes = (a.direction, on_a, *((on_x, a.m, columns) if columns else (a.m,)), a.nnz)
        self.alpha = s.scalar(-1.5 + 0.5j if letter in "CZ" else -1.5, TYPES[letter])
        rows = a.m * a.side
        self.b, self.x = (s.upload(numbers(letter, (rows + 2) * (columns + 2), seed=seed)) for seed in (1, 4))
        self.pitch = [(columns if on_x else rows) + 2] if columns else []
        s.outputs.append(self.x)

    def shape(self) -> tuple[int, ...]:
        return self.s.handle, *self.sizes

    def queue(self) -> None:
        dense = self.b, *self.pitch, self.x, *self.pitch
        self.s.call(self.name + "_solve", *self.shape(), self.alpha, *self.matrix(), *dense, self.policy, self.buffer)

    def result(self) -> None:
        self.s.note("x", self.s.read(self.x))
