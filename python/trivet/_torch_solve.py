"""The derivatives of x = A^-1 b, and of x = A^+ b."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from ._factor_cache import Role
from ._torch_operators import Solves
from ._torch_pattern import Pattern, mapped_on_pattern, needs_gradient, saved_for_tangent


@dataclasses.dataclass(frozen=True)
class System:
    solves: Solves
    #: Which entries, given their rows and columns, the solver uses.
    uses: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] | None = None
    singular: bool = False

    def used(self, pattern: Pattern, values: torch.Tensor) -> torch.Tensor:
        return values if self.uses is None else torch.where(self.uses(*pattern.positions()), values, 0)

    def solution(
        self,
        offsets: torch.Tensor,
        columns: torch.Tensor,
        values: torch.Tensor,
        b: torch.Tensor,
        adjoint: bool = False,
        role: Role = "plain",
    ) -> torch.Tensor:
        role = "forward" if role == "plain" and needs_gradient(values, b) else role
        x: torch.Tensor = Solve.apply(offsets, columns, values, b, self, adjoint, role)
        return x


class _Solved:
    """What the derivatives of one solve are made of. An operand that is flipped stands for its adjoint."""

    def __init__(self, ctx: Any, saved: Sequence[torch.Tensor]) -> None:
        offsets, columns, self.values, self.x, *self.b = saved
        self.pattern, self.system, self.adjoint = Pattern(offsets, columns), ctx.system, ctx.adjoint

    def times(self, values: torch.Tensor, x: torch.Tensor, flipped: bool = False) -> torch.Tensor:
        return self.pattern.times(values, x, self.adjoint != flipped)

    def inverse(self, b: torch.Tensor, flipped: bool = False) -> torch.Tensor:
        a = self.pattern.offsets, self.pattern.columns, self.values
        x: torch.Tensor = self.system.solution(*a, b, self.adjoint != flipped, "derivative")
        return x

    def residual(self) -> torch.Tensor:
        r: torch.Tensor = self.b[0] - self.times(self.values, self.x)
        return r


class Solve(torch.autograd.Function):
    """For x = A^-1 b and y = A^-H dx, the gradients are db = y and dA = -y x^H, taken on the pattern.

    The pseudoinverse's, at constant rank, add (b - A x) (A^+ y)^H + (A^+H x) (dx - A^H y)^H to dA (Golub and Pereyra,
    1973).
    """

    @staticmethod
    def forward(
        offsets: torch.Tensor,
        columns: torch.Tensor,
        values: torch.Tensor,
        b: torch.Tensor,
        system: System,
        adjoint: bool,
        role: Role,
    ) -> torch.Tensor:
        return system.solves(offsets, columns, values, b, adjoint, role)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], x: torch.Tensor) -> None:
        *a, b, ctx.system, ctx.adjoint, _ = inputs
        saved = *a, x, *([b] if ctx.system.singular else [])
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)

    @staticmethod
    def backward(ctx: Any, dx: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        s, gradient = _Solved(ctx, ctx.saved_tensors), None
        y = s.inverse(dx, True)
        if ctx.needs_input_grad[2]:
            pairs = [(-y, s.x)]
            if s.system.singular:
                pairs += [(s.residual(), s.inverse(y)), (s.inverse(s.x, True), dx - s.times(s.values, y, True))]
            terms = (s.pattern.outer(*pair[:: -1 if s.adjoint else 1]) for pair in pairs)
            gradient = s.system.used(s.pattern, functools.reduce(torch.add, terms))
        return None, None, gradient, y, None, None, None

    @staticmethod
    def jvp(
        ctx: Any, _offsets: None, _columns: None, dvalues: torch.Tensor, db: torch.Tensor, *_: None
    ) -> torch.Tensor:
        with saved_for_tangent(ctx) as saved:
            s = _Solved(ctx, saved)
            change = functools.partial(s.times, s.system.used(s.pattern, dvalues))
            right = db - change(s.x)
            if not s.system.singular:
                return s.inverse(right)
            turn = change(s.inverse(s.x, True), True)
            return s.inverse(right + s.inverse(change(s.residual(), True), True) - s.times(s.values, turn)) + turn

    @staticmethod
    def vmap(_info: Any, axes: tuple[int | None, ...], *inputs: Any) -> tuple[torch.Tensor, int]:
        *operands, system, adjoint, role = inputs
        return mapped_on_pattern(functools.partial(system.solution, adjoint=adjoint, role=role), operands, axes)
