"""The first derivatives of the lowest eigenpairs of K v = w M v."""

import dataclasses
from typing import Any

import numpy as np
import torch

from . import _modes, _solve
from ._failure import failure_of
from ._kinds import Array, default_rtol
from ._result import SolveResult
from ._torch_first_order import Tensors
from ._torch_pattern import Pattern

#: Two eigenvalues count as one if they are within so many roundings of their Rayleigh quotients.
_ROUNDINGS = 8
#: GMRES on the other modes gains a factor in about sqrt(spread / gap) iterations, so this serves gaps of 1e-4 or so.
_RESTART, _MOST_ITERATIONS = 100, 500
#: The least residual that is asked of the solves inside it.
_TIGHTEST = 1e-13


class _Pairs:
    """Computed modes, in double precision.

    With c_j = (dK - w_j dM) v_j, the vector v_j changes by v_i (v_i^H c_j) / (w_j - w_i) for each other mode i, and by
    -v_i (v_i^H dM v_j) / 2 for each with the same eigenvalue.
    """

    def __init__(self, modes: "Modes", values: Tensors, w: torch.Tensor, v: torch.Tensor) -> None:
        self.patterns, self.options, self.dtype = modes.patterns, modes.options, v.dtype
        self.epsilon = torch.finfo(v.dtype).eps
        wide = torch.promote_types(v.dtype, torch.float64)
        self.w, self.v, self.values = w.double(), v.to(wide), [x.to(wide) for x in values]

    def mass(self, x: torch.Tensor) -> torch.Tensor:
        return self.patterns[1].times(self.values[1], x) if len(self.values) > 1 else x

    def sizes(self) -> torch.Tensor:
        """|v|^T |K| |v|, of which rounding leaves an eigenvalue uncertain by epsilon."""
        sizes: torch.Tensor = (self.v.abs() * self.patterns[0].times(self.values[0].abs(), self.v.abs())).sum(0)
        return sizes

    def same(self) -> torch.Tensor:
        """Which pairs of modes have one eigenvalue."""
        noise = _ROUNDINGS * self.epsilon * self.sizes()
        return (self.w - self.w[:, None]).abs() <= noise + noise[:, None]

    def resolvent(self, c: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
        """Column j sums v_i (v_i^H c_j) / (w_j - w_i) over all modes of another eigenvalue, computed or not."""
        within = torch.where(same, 0, self.v.mH @ c / (self.w - self.w[:, None]))
        return self.v @ within - self._beyond(c)

    def _beyond(self, c: torch.Tensor) -> torch.Tensor:
        """Solves (K - w_j M) z = c_j among the modes that were not computed.

        With S the inverse of K - shift M there, for a shift below all eigenvalues, that is (I - (w_j - shift) S M) z =
        S c_j. So one definite set-up serves every column, and only the gap to the next mode conditions the rest.
        """
        v, mv, z = self.v, self.mass(self.v), torch.zeros_like(c)
        columns = c.any(0).nonzero()[:, 0].tolist()
        if not c.isfinite().all():
            return z + torch.nan
        if not columns or v.shape[1] == len(v):
            return z
        rtol = self.options.get("tol") or default_rtol(self.epsilon)
        # This keeps the condition number within 1 / epsilon^(1/3), or that of the computed modes' spread.
        margin = max(float(self.w[-1] - self.w[0]), self.epsilon ** (1 / 3) * float(self.sizes()[0]))
        shift = float(self.w[0]) - (margin or 1)
        solver, dual = self._shifted(shift, max(rtol / 100, _TIGHTEST)), torch.linalg.solve(v.mH @ mv, mv.mH)

        def solution(r: SolveResult, advice: str = "") -> Array:
            # Rounding may hold a residual above so tight a tolerance.
            if not r.relative_residual <= rtol**0.5:
                raise np.linalg.LinAlgError(failure_of(r, "the solve for a mode's derivative") + advice)
            return r.x

        def inverse(x: torch.Tensor) -> Array:
            y = solution(solver.solve(x - dual.mH @ (v.mH @ x)))
            return y - v @ (dual @ y)

        for j in columns:

            def product(x: torch.Tensor, factor: float = float(self.w[j]) - shift) -> Array:
                return x - factor * inverse(self.mass(x[:, None])[:, 0])

            limits: dict[str, Any] = {"rtol": rtol, "restart": _RESTART, "maxiter": _MOST_ITERATIONS}
            r = _solve.solve(product, inverse(c[:, j]), method="gmres", **limits)
            z[:, j] = solution(r, f"; a mode beyond the first {len(self.w)} may have the same eigenvalue, so raise k")
        return z

    def _shifted(self, shift: float, rtol: float) -> _solve.Solver:
        n, device = len(self.v), self.v.device
        places = [torch.stack(pattern.positions()) for pattern in self.patterns]
        mass = self.values[1] if len(places) > 1 else self.v.new_ones(n)
        places = [*places, torch.arange(n, device=device).expand(2, n)][:2]
        values = torch.cat([self.values[0], -shift * mass])
        a = torch.sparse_coo_tensor(torch.cat(places, 1), values, (n, n), check_invariants=False)
        route = self.options.get("route", "auto")
        names = ["lu_options", "device", *([] if route == "lu" else ["coordinates", "near_nullspace", "amg_options"])]
        return _solve.Solver(a, rtol=rtol, precond=route, **{name: self.options.get(name) for name in names})


@dataclasses.dataclass(frozen=True)
class Modes:
    """An eigenvalue w with the vector v changes by v^H (dK - w dM) v. `_Pairs` has the change of v."""

    patterns: tuple[Pattern, ...]
    options: dict[str, Any]

    def outputs(self, inputs: Tensors) -> Tensors:
        stiffness, *mass = (a.holding(x) for a, x in zip(self.patterns, inputs, strict=True))
        return tuple(x.clone() for x in _modes.modes(stiffness, mass[0] if mass else None, **self.options))

    def gradients(self, inputs: Tensors, outputs: Tensors, incoming: Tensors) -> Tensors:
        pairs, (dw, dv) = _Pairs(self, inputs, *outputs), incoming
        w, v, dv = pairs.w, pairs.v, dv.to(pairs.v.dtype)
        for_k, stretch = v * dw, torch.zeros_like(v)
        if dv.any():
            same, overlaps = pairs.same(), v.mH @ dv
            bounds = default_rtol(pairs.epsilon) ** 0.5 * v.norm(dim=0).max() * dv.norm(dim=0).max()
            if (torch.where(same, overlaps - overlaps.mH, 0).abs() > bounds).any():
                raise np.linalg.LinAlgError(
                    "the loss depends on the phase of a complex mode, or on the choice of modes for a repeated"
                    " eigenvalue, so it has no derivative"
                )
            for_k, stretch = for_k + pairs.resolvent(dv, same), v @ torch.where(same, overlaps, 0) / 2
        return tuple(
            ((pattern.outer(left, v) + pattern.outer(v, left)) / 2).to(pairs.dtype)
            for pattern, left in zip(self.patterns, (for_k, -w * for_k - stretch), strict=False)
        )

    def tangents(self, inputs: Tensors, outputs: Tensors, incoming: Tensors) -> Tensors:
        pairs = _Pairs(self, inputs, *outputs)
        v, same = pairs.v, pairs.same()
        dk, *mass = (
            (pattern.times(x.to(v.dtype), v) + pattern.times(x.to(v.dtype), v, True)) / 2
            for pattern, x in zip(self.patterns, incoming, strict=True)
        )
        dm = mass[0] if mass else torch.zeros_like(v)
        c = dk - pairs.w * dm
        dv = pairs.resolvent(c, same) - v @ torch.where(same, v.mH @ dm, 0) / 2
        return (v.conj() * c).sum(0).real.to(pairs.dtype.to_real()), dv.to(pairs.dtype)
