"""The extension, which only this package calls. An array is anything that offers DLPack, and the caller allocates."""

import enum
import os
from collections.abc import Callable
from typing import TypeAlias

_Array: TypeAlias = object
_Listener: TypeAlias = Callable[..., object] | None
_Arrays: TypeAlias = tuple[_Array, _Array, _Array, _Array, Matrix | None]
_Operand: TypeAlias = tuple[Matrix | None, LinearMap | None]
_Verdict: TypeAlias = tuple[list[int], bool, list[str]]

def version() -> str: ...
def gpu_count() -> int: ...
def release_gpu_memory() -> None: ...

class Op(enum.Enum):
    N = ...
    T = ...
    C = ...

class Context:
    @staticmethod
    def cpu() -> Context: ...
    @staticmethod
    def gpu(ordinal: int, stream: int, /) -> Context: ...
    @property
    def name(self) -> str: ...
    def synchronize(self) -> None: ...
    def set_stream(self, stream: int, /) -> None: ...

class Matrix:
    @property
    def sizes(self) -> tuple[int, int, int]: ...
    def multiply(self, x: _Array, y: _Array, /) -> None: ...
    def to_csr(self, offsets: _Array, indices: _Array, values: _Array, /) -> None: ...
    def copy_values(self, values: _Array, /) -> None: ...
    def to_csc(self, offsets: _Array, indices: _Array, values: _Array, /) -> None: ...
    def count_blocks(self, height: int, width: int, offsets: _Array, /) -> int: ...
    def to_bsr(self, height: int, width: int, offsets: _Array, indices: _Array, values: _Array, /) -> None: ...

def load(
    context: Context, form: str, rows: int, columns: int, first: _Array, second: _Array, data: _Array, /
) -> Matrix: ...
def copy_array(source: _Array, target: _Array, /) -> None: ...
def load_values(context: Context, rows: int, columns: int, offsets: _Array, data: _Array, /) -> Matrix: ...
def read(path: str | bytes | os.PathLike[str], symmetry: str, /) -> tuple[Matrix, bool, bool, bool]: ...

class Entries:
    sizes: tuple[int, int, int]
    type: str
    is_array: bool
    @staticmethod
    def read(path: str | bytes | os.PathLike[str], symmetry: str, /) -> Entries: ...
    def copy(self, rows: _Array, columns: _Array, values: _Array, /) -> None: ...

def solve_once(a: Matrix, lower: bool, unit: bool, op: Op, b: _Array, x: _Array, /) -> None: ...

class Substitution:
    @staticmethod
    def analyse(a: Matrix, lower: bool, unit: bool, op: Op, /) -> Substitution: ...
    def update(self, a: Matrix, /) -> None: ...
    def zero_pivot(self) -> int | None: ...
    def solve(self, b: _Array, x: _Array, /) -> None: ...

class Sweeps:
    @staticmethod
    def analyse(a: Matrix, lower: bool, unit: bool, op: Op, /) -> Sweeps: ...
    def update(self, a: Matrix, /) -> None: ...
    def zero_pivot(self) -> int | None: ...
    def solve(
        self, b: _Array, x: _Array, tolerance: float, steps: int, free_sweeps: int, listener: _Listener
    ) -> list[float]: ...

def nested_dissection(a: Matrix, quick: bool, order: _Array, /) -> None: ...
def spgemm(a: Matrix, b: Matrix, /) -> Matrix: ...

class PlannedProduct:
    product: Matrix
    @staticmethod
    def analyse(a: Matrix, b: Matrix, /) -> PlannedProduct: ...
    def update(self, a: Matrix, b: Matrix, /) -> None: ...

class LinearMap: ...

def product(a: Matrix, /) -> LinearMap: ...
def callback(
    context: Context, rows: int, cols: int, argument: _Array, function: Callable[[int, bool], _Array], /
) -> LinearMap: ...

class FactorReport:
    shift: float
    bad_pivot: int | None
    missing_diagonal: int | None
    usable: bool
    sweeps_diverge: bool

class Factors:
    map: LinearMap
    @staticmethod
    def analyse(a: Matrix, cholesky: bool, sweeps: int, single_precision: bool, shift: bool, /) -> Factors: ...
    def update(self, a: Matrix, /) -> None: ...
    def report(self) -> FactorReport: ...
    def stored(self) -> Matrix: ...
    def solve(self, b: _Array, x: _Array, op: Op, /) -> None: ...

class AmgOptions:
    def set(self, name: str, text: str, /) -> None: ...

class SchurOptions:
    def set(self, name: str, text: str, /) -> None: ...

class AmgReport:
    levels: list[tuple[int, int, str, int]]
    coarsening: str
    block_size: int
    near_nullspace: int
    single_precision: bool
    grid_complexity: float
    operator_complexity: float
    table: str

class Multigrid:
    map: LinearMap
    @staticmethod
    def analyse(a: Matrix, options: AmgOptions, coordinates: _Array, near_nullspace: _Array) -> Multigrid: ...
    @staticmethod
    def analyse_by_fields(
        a: Matrix,
        options: SchurOptions,
        coordinates: _Array,
        near_nullspace: _Array,
        fields: _Array,
        matrix: Matrix | None,
    ) -> Multigrid: ...
    def update(self, a: Matrix, /) -> None: ...
    def apply(self, b: _Array, x: _Array, adjoint: bool, /) -> None: ...
    def report(self) -> tuple[bool, list[str], AmgReport]: ...

class LuOptions:
    def set(self, name: str, text: str, /) -> None: ...

class LuReport:
    ordering: str
    entries: int
    predicted_entries: float
    singular_row: int | None
    least_pivot: float

class ThresholdFactors:
    map: LinearMap
    @staticmethod
    def analyse(a: Matrix, transposed: bool, options: LuOptions, /) -> ThresholdFactors: ...
    def update(self, a: Matrix, /) -> None: ...
    def report(self) -> LuReport: ...
    def solve(self, b: _Array, x: _Array, op: Op, /) -> None: ...
    def triangle(self, lower: bool, /) -> Matrix: ...
    def orders(self, rows: _Array, columns: _Array, /) -> None: ...

class FactorizeOptions:
    def set(self, name: str, text: str, /) -> None: ...

class FactorizationReport:
    kind: str
    hermitian: bool
    ordering: str
    entries: int
    predicted_entries: int
    flops: float
    bytes: float
    two_by_two_pivots: int
    perturbed_pivots: int
    pivoted: bool
    least_pivot: float
    least_pivot_row: int
    singular_row: int | None
    rank_deficiency: int
    exactly_singular: bool

class Factorization:
    map: LinearMap
    @staticmethod
    def analyse(
        a: Matrix, options: FactorizeOptions, permutation: _Array, listener: Callable[..., None] | None, /
    ) -> Factorization: ...
    def update(self, a: Matrix, listener: Callable[..., None] | None, /) -> None: ...
    def solve(self, b: _Array, x: _Array, op: Op, refine: bool, /) -> None: ...
    def report(self) -> FactorizationReport: ...
    def last_solve(self) -> tuple[float, int]: ...
    def inertia(self) -> tuple[int, int, int]: ...
    def slogdet(self) -> tuple[complex, float]: ...
    def rcond(self) -> float: ...
    def triangles(self, rows: _Array, columns: _Array, /) -> tuple[Matrix, Matrix]: ...
    def selected_inverse(self, values: _Array, op: Op, /) -> None: ...
    def inverse_diagonal(self, diagonal: _Array, /) -> None: ...
    def sample(self, z: _Array, x: _Array, /) -> None: ...
    def sibling(self) -> Factorization: ...

def schur_complement(
    a: Matrix,
    rows: _Array,
    options: FactorizeOptions,
    permutation: _Array,
    s: _Array,
    listener: Callable[..., None] | None,
    /,
) -> None: ...

class Batch:
    @staticmethod
    def analyse(
        a: Matrix,
        values: _Array,
        options: FactorizeOptions,
        permutation: _Array,
        listener: Callable[..., None] | None,
        /,
    ) -> Batch: ...
    def refactored(self, values: _Array, listener: Callable[..., None] | None, /) -> Batch: ...
    def update(self, values: _Array, listener: Callable[..., None] | None, /) -> None: ...
    def solve(self, b: _Array, x: _Array, op: Op, /) -> None: ...
    def selected_inverse(self, values: _Array, op: Op, /) -> None: ...
    def inertia(self) -> list[tuple[int, int, int]]: ...
    def slogdet(self) -> list[tuple[complex, float]]: ...
    def failures(self) -> list[tuple[int, str]]: ...
    def verdicts(self) -> list[tuple[float, int, bool]]: ...
    def prediction(self) -> FactorizationReport: ...

class SolveOptions:
    rtol: float | None
    atol: float
    max_iterations: int | None
    restart: int
    use_guess: bool
    sweeps: int
    single_precision_factors: bool
    shift: bool
    check_scaled_residual: bool
    repeatable: bool
    run_to_limit: bool
    amg: AmgOptions
    schur: SchurOptions
    lu: LuOptions
    def set(self, name: str, text: str, /) -> None: ...

class SolveResult:
    stop: str
    iterations: int
    relative_residual: float
    scaled_residual: float
    error_estimate: float
    history: list[float]
    strategy: tuple[str, str, str, str]
    hierarchy: AmgReport
    factors: FactorReport
    lu: LuReport
    notes: list[str]

def solve(
    context: Context,
    matrix: Matrix | None,
    operator: LinearMap | None,
    m: LinearMap | None,
    b: _Array,
    x: _Array,
    options: SolveOptions,
    arrays: _Arrays,
    listener: _Listener,
    on_iterate: _Listener,
    every_time: bool,
) -> list[SolveResult]: ...

class Solver:
    @staticmethod
    def analyse(a: Matrix, options: SolveOptions, arrays: _Arrays, has_m: bool, /) -> Solver: ...
    def update(self, a: Matrix, /) -> None: ...
    def solve(
        self,
        m: LinearMap | None,
        b: _Array,
        x: _Array,
        guessed: bool,
        adjoint: bool,
        rtol: float | None,
        listener: _Listener,
    ) -> list[SolveResult]: ...

class End(enum.Enum):
    LA = ...
    SA = ...
    LM = ...
    SM = ...
    BE = ...

class Transform(enum.Enum):
    normal = ...
    buckling = ...
    cayley = ...

class EigsOptions:
    which: End
    tolerance: float
    basis: int
    max_restarts: int

def eigs(
    context: Context,
    a: _Operand,
    m: _Operand,
    inverse: _Operand,
    sigma: float | None,
    transform: Transform,
    start: _Array,
    values: _Array,
    vectors: _Array,
    options: EigsOptions,
    listener: _Listener,
) -> _Verdict: ...

class PlaneEnd(enum.Enum):
    LM = ...
    SM = ...
    LR = ...
    SR = ...
    LI = ...
    SI = ...

class InversePart(enum.Enum):
    whole = ...
    r = ...
    i = ...

class GeneralEigsOptions:
    which: PlaneEnd
    tolerance: float
    basis: int
    max_restarts: int

def general_eigs(
    context: Context,
    a: _Operand,
    m: _Operand,
    inverse: _Operand,
    sigma: complex | None,
    part: InversePart,
    start: _Array,
    values: _Array,
    vectors: _Array,
    options: GeneralEigsOptions,
    listener: _Listener,
) -> _Verdict: ...
def svds(
    context: Context,
    a: _Operand,
    start: _Array,
    values: _Array,
    left: _Array,
    right: _Array,
    options: EigsOptions,
    listener: _Listener,
) -> _Verdict: ...

class LeastSquaresMethod(enum.Enum):
    lsmr = ...
    lsqr = ...

class LeastSquaresOptions:
    method: LeastSquaresMethod
    damping: float
    a_tolerance: float
    b_tolerance: float
    most_condition: float
    max_iterations: int
    use_guess: bool

class LeastSquaresResult:
    stop: int
    reason: str
    iterations: int
    undamped_residual: float
    residual: float
    normal_residual: float
    solution_norm: float
    norm: float
    condition: float

def least_squares(
    context: Context,
    a: _Operand,
    b: _Array,
    x: _Array,
    variances: _Array,
    options: LeastSquaresOptions,
    listener: _Listener,
) -> LeastSquaresResult: ...

class FoundModes:
    count: int
    route: str
    counted_below: float | None
    def deliver(self, values: _Array, vectors: _Array, /) -> _Verdict: ...

def modes(
    stiffness: Matrix,
    mass: Matrix | None,
    k: int,
    options: SolveOptions,
    between: tuple[float, float] | None,
    coordinates: _Array,
    near_nullspace: _Array,
    listener: _Listener,
) -> FoundModes: ...
def lobpcg(
    context: Context,
    a: _Operand,
    b: _Operand,
    m: _Operand,
    start: _Array,
    constraints: _Array,
    largest: bool,
    tolerance: float,
    loosest: float | None,
    limit: int,
    values: _Array,
    vectors: _Array,
    listener: _Listener,
) -> tuple[list[int], list[list[float]], list[list[float]]]: ...
def gemv(context: Context, op: Op, alpha: complex, a: _Array, x: _Array, beta: complex, y: _Array, /) -> None: ...

class Range:
    @staticmethod
    def all() -> Range: ...
    @staticmethod
    def by_index(first: int, count: int, /) -> Range: ...
    @staticmethod
    def by_value(low: float, high: float, /) -> Range: ...

def tridiag_count(context: Context, d: _Array, e: _Array, range: Range, /) -> int: ...
def tridiag_values(
    context: Context, d: _Array, e: _Array, range: Range, tolerance: float, values: _Array, listener: _Listener
) -> None: ...
def tridiag_pairs(
    context: Context, d: _Array, e: _Array, range: Range, values: _Array, vectors: _Array, listener: _Listener
) -> list[int]: ...
