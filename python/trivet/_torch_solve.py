"""The derivatives of x = A^-1 b, and of x = A^+ b."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ._failure import failure_of
from ._kinds import default_rtol
from ._solve import Solver
from ._torch_pattern import Pattern

#: Solves op(A) X = B, given A's values, B, whether op is the adjoint, and whether B is a derivative.
Solves = Callable[[torch.Tensor, torch.Tensor, bool, bool], torch.Tensor]


@dataclasses.dataclass(frozen=True)
class System:
    pattern: Pattern
    solves: Solves
    #: Which entries, given their rows and columns, the solver uses.
    uses: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] | None = None
    singular: bool = False

    def used(self, values: torch.Tensor) -> torch.Tensor:
        return values if self.uses is None else torch.where(self.uses(*self.pattern.positions()), values, 0)


class Solve(torch.autograd.Function):
    """For x = A^-1 b and y = A^-H dx, the gradients are db = y and dA = -y x^H, taken on the pattern.

    The pseudoinverse's, at constant rank, add (b - A x) (A^+ y)^H + (A^+H x) (dx - A^H y)^H to dA (Golub and Pereyra,
    1973).
    """

    @staticmethod
    def forward(values: torch.Tensor, b: torch.Tensor, system: System, adjoint: bool, derivative: bool) -> torch.Tensor:
        # PyTorch's rules for an output that is a view are stricter.
        return system.solves(values.detach(), b.detach(), adjoint, derivative).clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], x: torch.Tensor) -> None:
        values, b, system, adjoint, _ = inputs
        saved = values, x, *([b] if system.singular else [])
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)
        ctx.system, ctx.adjoint = system, adjoint

    @staticmethod
    def backward(ctx: Any, dx: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (values, x, *b), system, adjoint = ctx.saved_tensors, ctx.system, ctx.adjoint
        y = Solve.apply(values, dx, system, not adjoint, True)
        if not ctx.needs_input_grad[0]:
            return None, y, None, None, None
        pairs, times = [(-y, x)], functools.partial(system.pattern.times, values)
        if system.singular:
            pairs += [
                (b[0] - times(x, adjoint), Solve.apply(values, y, system, adjoint, True)),
                (Solve.apply(values, x, system, not adjoint, True), dx - times(y, not adjoint)),
            ]
        gradient = sum(system.pattern.outer(*pair[:: -1 if adjoint else 1]) for pair in pairs)
        return system.used(gradient), y, None, None, None

    @staticmethod
    def jvp(ctx: Any, dvalues: torch.Tensor, db: torch.Tensor, *_: None) -> torch.Tensor:
        (values, x, *b), system, adjoint = ctx.saved_tensors, ctx.system, ctx.adjoint
        times, change = (functools.partial(system.pattern.times, v) for v in (values, system.used(dvalues)))

        def inverse(right: torch.Tensor, flipped: bool) -> torch.Tensor:
            found: torch.Tensor = Solve.apply(values, right, system, flipped, True)
            return found

        right = db - change(x, adjoint)
        if not system.singular:
            return inverse(right, adjoint)
        turn = change(inverse(x, not adjoint), not adjoint)
        right = right + inverse(change(b[0] - times(x, adjoint), not adjoint), not adjoint) - times(turn, adjoint)
        return inverse(right, adjoint) + turn


class KeptSolver:
    """`Solves` by one `Solver`. What is not finite gives NaN, as a scaler of gradients expects."""

    def __init__(self, pattern: Pattern, options: dict[str, Any]) -> None:
        self._pattern, self._options = pattern, dict(options)
        self._progress = self._options.pop("progress", False)
        self._solver: Solver | None = None

    def __call__(self, values: torch.Tensor, b: torch.Tensor, adjoint: bool, derivative: bool) -> torch.Tensor:
        if self._solver is None:
            if not values.isfinite().all():
                return torch.full_like(b, torch.nan)
            self._solver = Solver(self._pattern.holding(values), **self._options)
        if b.numel() == 0:
            return b
        finite = b.isfinite().all(0)
        b, scales = torch.where(finite, b, 0), self._scales(b, finite) if derivative else []
        r = self._solver.solve(functools.reduce(torch.div, scales, b), adjoint=adjoint, progress=self._progress)
        if not r.converged:
            raise np.linalg.LinAlgError(failure_of(r, "the solve for a derivative" if derivative else "the solve"))
        return torch.where(finite, functools.reduce(torch.mul, scales[::-1], r.x.reshape(b.shape)), torch.nan)

    def _scales(self, b: torch.Tensor, finite: torch.Tensor) -> list[torch.Tensor]:
        """``atol`` has the units of the caller's b, so a derivative is scaled until it means no more than ``rtol``."""
        atol, rtol = self._options.get("atol"), self._options.get("rtol")
        if not atol:
            return []
        largest = b.abs().amax(0)
        largest = torch.where(finite & (largest > 0), largest, 1)
        norms = torch.linalg.vector_norm(torch.where(finite, b, 0) / largest, dim=0).clamp(min=1)
        factors = norms * (rtol or default_rtol(torch.finfo(b.dtype).eps)) / atol
        return [largest, factors if rtol == 0 else factors.clamp(max=1)]
