"""Solves and eigenpairs that PyTorch can differentiate, backwards and forwards.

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

from collections.abc import Sequence
from typing import Any

import torch

from . import _triangular, _tridiagonal
from ._kinds import float_type
from ._operands import Dense
from ._torch_modes import Modes
from ._torch_pattern import Pattern, pattern_and_values
from ._torch_solve import KeptSolver, Solve, System

__all__ = ["eigvalsh_tridiagonal", "modes", "solve", "spsolve_triangular"]


def _in_one_type(pattern: Pattern, *tensors: torch.Tensor) -> list[torch.Tensor]:
    dtype = getattr(torch, float_type(*map(pattern.stored.kind.dtype, tensors)).name)
    return [x.to(dtype) for x in tensors]


def _solution(system: System, values: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    if not isinstance(b, torch.Tensor):
        raise TypeError("b must be a tensor")
    if values.device != b.device:
        raise ValueError(f"A and b are on {values.device} and {b.device}; use one device")
    Dense(b.detach(), "b", 1, 2).expect_rows(system.pattern.stored.shape[0])
    values, b = _in_one_type(system.pattern, values, b)
    x: torch.Tensor = Solve.apply(values, b if b.ndim == 2 else b[:, None], system, False, False)
    # The derivatives need x, and the caller may change it in place.
    return x.reshape(b.shape).clone()


def spsolve_triangular(
    A: torch.Tensor,
    b: torch.Tensor,
    lower: bool = True,
    *,
    unit_diagonal: bool = False,
    values: torch.Tensor | None = None,
) -> torch.Tensor:
    """`trivet.spsolve_triangular`, with gradients to the values and to b."""

    pattern, values = pattern_and_values(A, values, "A")

    def solves(entries: torch.Tensor, right: torch.Tensor, adjoint: bool, _: bool) -> torch.Tensor:
        side = Dense(right[:, 0] if right.shape[1] == 1 else right, "b")
        trans = "C" if adjoint else "N"
        x: torch.Tensor = _triangular.solve_once(pattern.holding(entries), side, lower, unit_diagonal, trans, None)
        return x.reshape(right.shape)

    def uses(rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
        return (rows - columns if lower else columns - rows) >= int(unit_diagonal)

    return _solution(System(pattern, solves, uses), values, b)


def solve(A: torch.Tensor, b: torch.Tensor, *, values: torch.Tensor | None = None, **options: Any) -> torch.Tensor:
    """The x of `trivet.solve`, with gradients to the values and to b. It raises ``LinAlgError`` unless it converges.

    The gradient is a second solve, with the adjoint, by the same `trivet.Solver`. So the set-up is made once, and
    ``rtol`` sets the gradient's accuracy too; ``atol`` applies to x alone. ``b`` may have several columns. With
    ``nullspace`` the derivatives are those of the pseudoinverse, for changes of A that keep its rank. NaN or Inf, in
    the values, in b or in an incoming gradient, gives NaN.

    >>> import torch, trivet.torch
    >>> b = torch.tensor([2.0, 4.0], dtype=torch.float64, requires_grad=True)
    >>> trivet.torch.solve(torch.diag(b.detach()).to_sparse_csr(), b).sum().backward()
    >>> b.grad
    tensor([0.5000, 0.2500], dtype=torch.float64)
    """
    for name in ("M", "x0"):
        if name in options:
            raise NotImplementedError(f"{name} is not supported here, since it would not fit the adjoint solve")

    pattern, values = pattern_and_values(A, values, "A")
    system = System(pattern, KeptSolver(pattern, options), singular=options.get("nullspace") is not None)
    return _solution(system, values, b)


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
    """`trivet.modes`, with the first derivatives of eigenvalues and vectors to the values of K and of M.

    Of a repeated eigenvalue, only the sum over all its copies and the space of their vectors have derivatives, so ``k``
    must take in every copy. Each vector that the loss depends on costs some tens of solves, on one set-up.

    >>> import torch, trivet.torch
    >>> K = torch.tensor([[2.0, -1.0], [-1.0, 2.0]]).to_sparse_csr()
    >>> values = K.values().clone().requires_grad_()
    >>> trivet.torch.modes(K, k=1, values=values)[0].sum().backward()
    >>> values.grad
    tensor([0.5000, 0.5000, 0.5000, 0.5000])
    """
    if M is None and mass_values is not None:
        raise ValueError("mass_values needs M, for its pattern")
    given = [pattern_and_values(K, values, "K"), *([] if M is None else [pattern_and_values(M, mass_values, "M")])]
    patterns, entries = zip(*given, strict=True)
    options |= {"k": k, "coordinates": None if coordinates is None else torch.as_tensor(coordinates).detach()}
    w, v = Modes.apply(patterns, options, *_in_one_type(patterns[0], *entries))
    return w.clone(), v.clone()


class _Eigenvalues(torch.autograd.Function):
    """An eigenvalue with the vector z changes by z_i^2 with d_i, and by 2 z_i z_(i+1) with e_i."""

    @staticmethod
    def forward(ctx: Any, d: torch.Tensor, e: torch.Tensor, selection: dict[str, Any]) -> torch.Tensor:
        w: torch.Tensor
        w, z = _tridiagonal.eigh_tridiagonal(d.detach(), e.detach(), **selection)
        ctx.save_for_backward(z)
        ctx.save_for_forward(z)
        return w.clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dw: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        (z,), weights = ctx.saved_tensors, dw[..., None, :]
        return (z * z * weights).sum(-1), 2 * (z[..., :-1, :] * z[..., 1:, :] * weights).sum(-1), None

    @staticmethod
    def jvp(ctx: Any, dd: torch.Tensor, de: torch.Tensor, _: None) -> torch.Tensor:
        (z,) = ctx.saved_tensors
        dw: torch.Tensor = (z * z * dd[..., None]).sum(-2) + 2 * (z[..., :-1, :] * z[..., 1:, :] * de[..., None]).sum(
            -2
        )
        return dw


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
    has_tangent = any(torch.autograd.forward_ad.unpack_dual(x).tangent is not None for x in (d, e))
    if has_tangent or (torch.is_grad_enabled() and (d.requires_grad or e.requires_grad)):
        w = _Eigenvalues.apply(d, e, {"select": select, "select_range": select_range})
    else:
        w = _tridiagonal.eigvalsh_tridiagonal(d, e, select, select_range)
    return w
