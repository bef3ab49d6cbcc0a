"""Solves and eigenvalues that PyTorch can differentiate.

A matrix is a sparse CSR tensor, and gets a gradient at its stored entries. PyTorch's own way back from a sparse tensor
to the values that it was made from passes through a dense matrix. So for a large A give those as ``values``; A then
supplies only the pattern.

>>> import torch, trivet.torch
>>> A = torch.tensor([[2.0, 0.0], [1.0, 4.0]]).to_sparse_csr()
>>> values = A.values().clone().requires_grad_()
>>> trivet.torch.spsolve_triangular(A, torch.tensor([2.0, 9.0]), values=values)[1].backward()
>>> values.grad
tensor([ 0.1250, -0.2500, -0.5000])
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from . import _modes, _solve, _triangular, _tridiagonal
from ._kinds import float_type
from ._operands import Dense, Sparse

__all__ = ["eigvalsh_tridiagonal", "modes", "solve", "spsolve_triangular"]


@dataclasses.dataclass(frozen=True)
class _System:
    pattern: Sparse
    #: Solves with a matrix, or with its adjoint.
    solver: Callable[[Sparse, torch.Tensor, bool], torch.Tensor]
    #: Which entries, given their rows and columns, the solver uses.
    uses: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] | None = None


def _positions(pattern: Sparse) -> tuple[torch.Tensor, torch.Tensor]:
    columns = pattern.second.long()
    return torch.repeat_interleave(pattern.first.diff().long(), output_size=len(columns)), columns


class _Solve(torch.autograd.Function):
    """For x = A^-1 b and y = A^-H dx, the gradients are db = y and dA = -y x^H, taken on the pattern."""

    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, b: torch.Tensor, system: _System, adjoint: bool) -> torch.Tensor:
        x = system.solver(system.pattern.with_data(values.detach()), b.detach(), adjoint)
        ctx.save_for_backward(values, x)
        ctx.system, ctx.adjoint = system, adjoint
        return x

    @staticmethod
    def backward(ctx: Any, dx: torch.Tensor) -> tuple[torch.Tensor | None, torch.Tensor, None, None]:
        (values, x), system = ctx.saved_tensors, ctx.system
        y = _Solve.apply(values, dx, system, not ctx.adjoint)
        if not ctx.needs_input_grad[0]:
            return None, y, None, None
        rows, columns = _positions(system.pattern)
        left, right = (x, y) if ctx.adjoint else (y, x)
        gradient = -left[rows] * right[columns].conj()
        if gradient.ndim == 2:
            gradient = gradient.sum(1)
        return (
            (gradient if system.uses is None else torch.where(system.uses(rows, columns), gradient, 0)),
            y,
            None,
            None,
        )


def _stored(A: torch.Tensor, values: torch.Tensor | None, name: str) -> tuple[Sparse, torch.Tensor]:
    if not isinstance(A, torch.Tensor) or A.layout != torch.sparse_csr:
        raise TypeError(f"{name} must be a sparse CSR tensor")
    values = A.values() if values is None else values
    if not isinstance(values, torch.Tensor):
        raise TypeError("the values must be a tensor")
    if A.device != values.device:
        raise ValueError(f"{name} and its values are on {A.device} and {values.device}; use one device")
    return Sparse.of(A.detach(), name), values


def _operands(
    A: torch.Tensor, values: torch.Tensor | None, b: torch.Tensor
) -> tuple[Sparse, torch.Tensor, torch.Tensor]:
    pattern, values = _stored(A, values, "A")
    if not isinstance(b, torch.Tensor):
        raise TypeError("b must be a tensor")
    if A.device != b.device:
        raise ValueError(f"A and b are on {A.device} and {b.device}; use one device")
    dtype = getattr(torch, float_type(pattern.kind.dtype(values), pattern.kind.dtype(b)).name)
    return pattern, values.to(dtype), b.to(dtype)


def spsolve_triangular(
    A: torch.Tensor,
    b: torch.Tensor,
    lower: bool = True,
    *,
    unit_diagonal: bool = False,
    values: torch.Tensor | None = None,
) -> torch.Tensor:
    """`trivet.spsolve_triangular`, with gradients to the values and to b."""

    def solver(a: Sparse, right: torch.Tensor, adjoint: bool) -> torch.Tensor:
        trans = "C" if adjoint else "N"
        x: torch.Tensor = _triangular.solve_once(a, Dense(right, "b", 1, 2), lower, unit_diagonal, trans, None)
        return x

    def uses(rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
        return (rows - columns if lower else columns - rows) >= int(unit_diagonal)

    pattern, values, b = _operands(A, values, b)
    x: torch.Tensor = _Solve.apply(values, b, _System(pattern, solver, uses), False)
    return x


def solve(A: torch.Tensor, b: torch.Tensor, *, values: torch.Tensor | None = None, **options: Any) -> torch.Tensor:
    """The x of `trivet.solve`, with gradients to the values and to b. It raises ``LinAlgError`` unless it converges.

    The gradient is a second solve, with the adjoint, by the same `trivet.Solver`. So the set-up is made once, and
    ``rtol`` sets the gradient's accuracy too. ``b`` may have several columns.

    >>> import torch, trivet.torch
    >>> b = torch.tensor([2.0, 4.0], dtype=torch.float64, requires_grad=True)
    >>> trivet.torch.solve(torch.diag(b.detach()).to_sparse_csr(), b).sum().backward()
    >>> b.grad
    tensor([0.5000, 0.2500], dtype=torch.float64)
    """
    for name in ("M", "x0"):
        if name in options:
            raise NotImplementedError(f"{name} is not supported here, since it would not fit the adjoint solve")

    progress = options.pop("progress", False)
    pattern, values, b = _operands(A, values, b)
    kept = _solve.Solver(pattern.with_data(values.detach()), **options)

    def solver(_: Sparse, right: torch.Tensor, adjoint: bool) -> torch.Tensor:
        r = kept.solve(right, adjoint=adjoint, progress=progress)
        if not r.converged:
            raise np.linalg.LinAlgError(
                f"the {'adjoint ' * adjoint}solve ended in {r.stop}, at relative residual {r.relative_residual:.3g}"
            )
        x: torch.Tensor = r.x.reshape(right.shape)
        return x

    x: torch.Tensor = _Solve.apply(values, b, _System(pattern, solver), False)
    return x


class _Modes(torch.autograd.Function):
    """An eigenvalue w with the vector v changes by conj(v_i) v_j with K_ij, and by -w times that with M_ij."""

    @staticmethod
    def forward(
        ctx: Any, patterns: list[Sparse], options: dict[str, Any], *values: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        stiffness, *mass = (a.with_data(x.detach()) for a, x in zip(patterns, values, strict=True))
        w, v = _modes.modes(stiffness, mass[0] if mass else None, **options)
        ctx.save_for_backward(w, v)
        ctx.mark_non_differentiable(v)
        ctx.patterns = patterns
        return w, v

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dw: torch.Tensor, _: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        w, v = ctx.saved_tensors
        gradients: list[torch.Tensor | None] = []
        for pattern, weights, needed in zip(ctx.patterns, (dw, -w * dw), ctx.needs_input_grad[2:], strict=False):
            rows, columns = _positions(pattern)
            terms = (weight * x[rows] * x[columns].conj() for weight, x in zip(weights, v.T, strict=True))
            gradients.append(functools.reduce(torch.add, terms) if needed else None)
        return None, None, *gradients


def modes(
    K: torch.Tensor,
    M: torch.Tensor | None = None,
    k: int = 6,
    coordinates: torch.Tensor | None = None,
    *,
    values: torch.Tensor | None = None,
    mass_values: torch.Tensor | None = None,
    **options: Any,
) -> tuple[torch.Tensor, torch.Tensor]:
    """`trivet.modes`, with the eigenvalues' first derivatives to the values of K and of M. The vectors have none.

    Of a repeated eigenvalue, only the sum over all its copies has a derivative.

    >>> import torch, trivet.torch
    >>> K = torch.tensor([[2.0, -1.0], [-1.0, 2.0]]).to_sparse_csr()
    >>> values = K.values().clone().requires_grad_()
    >>> trivet.torch.modes(K, k=1, values=values)[0].sum().backward()
    >>> values.grad
    tensor([0.5000, 0.5000, 0.5000, 0.5000])
    """
    if M is None and mass_values is not None:
        raise ValueError("mass_values needs M, for its pattern")
    given = [_stored(K, values, "K"), *([] if M is None else [_stored(M, mass_values, "M")])]
    dtype = getattr(torch, float_type(*(pattern.kind.dtype(x) for pattern, x in given)).name)
    options |= {"k": k, "coordinates": None if coordinates is None else torch.as_tensor(coordinates).detach()}
    w, v = _Modes.apply([pattern for pattern, _ in given], options, *(x.to(dtype) for _, x in given))
    return w, v


class _Eigenvalues(torch.autograd.Function):
    """An eigenvalue with the vector z changes by z_i^2 with d_i, and by 2 z_i z_(i+1) with e_i."""

    @staticmethod
    def forward(ctx: Any, d: torch.Tensor, e: torch.Tensor, selection: dict[str, Any]) -> torch.Tensor:
        w: torch.Tensor
        w, z = _tridiagonal.eigh_tridiagonal(d, e, **selection)
        ctx.save_for_backward(z)
        return w

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dw: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        (z,), weights = ctx.saved_tensors, dw[..., None, :]
        return (z * z * weights).sum(-1), 2 * (z[..., :-1, :] * z[..., 1:, :] * weights).sum(-1), None


def eigvalsh_tridiagonal(
    d: torch.Tensor, e: torch.Tensor, select: str | int = "a", select_range: Sequence[float] | None = None
) -> torch.Tensor:
    """`trivet.eigvalsh_tridiagonal`, with first derivatives to d and e. For those it keeps the eigenvectors.

    >>> import torch, trivet.torch
    >>> d = torch.tensor([2.0, 2.0], requires_grad=True)
    >>> trivet.torch.eigvalsh_tridiagonal(d, torch.tensor([-1.0]))[0].backward()
    >>> d.grad
    tensor([0.5000, 0.5000])
    """
    w: torch.Tensor
    if torch.is_grad_enabled() and (d.requires_grad or e.requires_grad):
        w = _Eigenvalues.apply(d, e, {"select": select, "select_range": select_range})
    else:
        w = _tridiagonal.eigvalsh_tridiagonal(d, e, select, select_range)
    return w
