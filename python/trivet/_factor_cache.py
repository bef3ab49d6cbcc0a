"""The analyses and the factors that `trivet.jax` and `trivet.torch` keep between calls.

A compiled program can hold nothing but arrays, and its compiler may move, repeat or drop any call. So a plan is found
by the contents of the indices and the values, and what is kept decides only how long a call takes.
"""

import contextlib
import dataclasses
import threading
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from ._direct import factorize
from ._kept_pattern import Indices, KeptPattern
from ._kinds import Array
from ._solve import Solver

#: A "forward" call has a "derivative" to come, with the same matrix. A "plain" one says nothing of that.
Role: TypeAlias = Literal["plain", "forward", "derivative"]

_DEFAULT_BYTES = 2**31
#: So many plans stay whatever their size: a likelihood takes turns between a prior and a posterior.
_LEAST_PLANS = 2
#: Each has a context, whose memory is not counted.
_MOST_PLANS = 256
#: A pattern's factors that no derivative awaits are overwritten once there are so many. Up to then, a loop may take
#: turns between fixed matrices.
_IDLE_FACTORS = 4
#: A `Solver` does not tell its size, so it counts as this many times its values, and more once it has factors.
_SOLVER_SHARE = 8


class CacheInfo(NamedTuple):
    """The counts run from the start of the process. A batch counts as one."""

    analyses: int
    #: Those on a kept analysis too.
    factorizations: int
    #: The plans that are kept now, and their memory.
    plans: int
    bytes: int


@dataclasses.dataclass(frozen=True)
class Method:
    """`factorize` or else `Solver`, and its keywords."""

    direct: bool
    options: Mapping[str, Any]


@dataclasses.dataclass(eq=False)
class Kept:
    """A plan, and what it was made from."""

    pattern: KeptPattern
    method: Method
    #: The type and the shape of the values.
    form: tuple[object, ...]
    plan: Any
    #: Of the values that the plan holds. There is no checksum while it holds none.
    bits: Array = None
    checksum: int | None = None
    bytes: int = 0
    #: Of the calls with these values.
    roles: set[Role] = dataclasses.field(default_factory=set)

    @property
    def awaited(self) -> bool:
        """The adjoint of a linear loss does not need x, so a compiler may put the derivative first."""
        return "forward" in self.roles and "derivative" not in self.roles


class FactorCache:
    """What `trivet.jax` and `trivet.torch` keep. Both have the same one, as ``factor_cache``."""

    def __init__(self) -> None:
        #: Beyond this memory, on all devices together, the plans that were used longest ago go. The last two stay.
        self.max_bytes: float = _DEFAULT_BYTES
        self._lock = threading.RLock()
        #: The latest comes last.
        self._kept: list[Kept] = []
        self._analyses = self._factorizations = 0

    def info(self) -> CacheInfo:
        """The numbers of ``analyses`` and ``factorizations`` so far, and the ``plans`` and ``bytes`` that are kept."""
        with self._lock:
            return CacheInfo(self._analyses, self._factorizations, len(self._kept), _bytes_of(self._kept))

    def clear(self) -> None:
        """Frees everything. A backward pass that is still to come then factors again."""
        with self._lock:
            self._kept.clear()

    @contextlib.contextmanager
    def _lend(self, indices: Indices, values: Array, method: Method, role: Role) -> Iterator[Kept]:
        """The plan for these values, which are one row for each system or a vector."""
        with self._lock:
            try:
                kept = self._find(indices, values, method)
            except MemoryError:
                if not self._kept:
                    raise
                self._kept.clear()
                kept = self._find(indices, values, method)
            self._kept.remove(kept)
            self._kept.append(kept)
            try:
                yield kept
                kept.roles.add(role)
            finally:
                while len(self._kept) > _LEAST_PLANS and not self._holds(self._kept):
                    del self._kept[0]

    def _holds(self, plans: list[Kept]) -> bool:
        return len(plans) <= _MOST_PLANS and _bytes_of(plans) <= self.max_bytes

    def _find(self, indices: Indices, values: Array, method: Method) -> Kept:
        patterns = dict.fromkeys(kept.pattern for kept in reversed(self._kept))
        pattern = next((p for p in patterns if p.is_that_of(indices)), None) or KeptPattern(indices)
        kind = pattern.kind
        dtype = kind.dtype(values)
        values, form = kind.cast(values, dtype), (dtype, *values.shape)
        alike = [k for k in self._kept if k.pattern is pattern and k.form == form and k.method == method]
        bits = kind.bits(values)
        checksum = int(bits.sum(dtype=bits.dtype))
        for kept in reversed(alike):
            if kept.checksum == checksum and kind.equal(kept.bits, bits):
                return kept

        values = kind.cast(values, dtype, fresh=True)
        entries = pattern.gathered(values)
        if spare := self._spare(alike):
            kept, spare.checksum, spare.roles = spare, None, set()
            kept.plan.update(entries)
        else:
            kept = Kept(pattern, method, form, self._plan(pattern, entries, method, alike))
            self._kept.append(kept)
        self._factorizations += 1
        kept.bits, kept.checksum = kind.bits(values), checksum
        kept.bytes = values.nbytes + int(kept.plan.report.bytes if method.direct else _SOLVER_SHARE * values.nbytes)
        return kept

    def _spare(self, alike: list[Kept]) -> Kept | None:
        """One to overwrite, of the plans that differ only in their values."""
        if failed := [kept for kept in alike if kept.checksum is None]:
            return failed[0]
        idle = [kept for kept in alike if not kept.awaited]
        # A second `Solver` would not share the first's analysis.
        if idle and (len(idle) >= _IDLE_FACTORS or not idle[0].method.direct):
            return idle[0]
        full = len(alike) >= _LEAST_PLANS and not self._holds([*alike, alike[-1]])
        return (idle or alike)[0] if full else None

    def _plan(self, pattern: KeptPattern, entries: Array, method: Method, alike: list[Kept]) -> object:
        if alike and method.direct:
            return alike[-1].plan.refactored(entries)
        if entries.ndim == 2:
            plan: object = factorize(pattern.matrix(entries[0]), values=entries, **method.options)
        else:
            plan = (factorize if method.direct else Solver)(pattern.matrix(entries), **method.options)
        self._analyses += 1
        return plan


def _bytes_of(plans: list[Kept]) -> int:
    return sum(kept.bytes for kept in plans)


factor_cache = FactorCache()
