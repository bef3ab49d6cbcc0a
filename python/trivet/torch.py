"""Solves, log-determinants and eigenpairs that PyTorch can differentiate, backwards and forwards.

A matrix is a sparse CSR tensor, and gets a gradient at its stored entries. PyTorch's own way back from a sparse tensor
to the values that it was made from passes through a dense matrix. So for a large A give those as ``values``; A then
supplies only the pattern. A may also be its arrays in SciPy's order, ``(values, columns, offsets)``, and then `solve`
and `logdet` compile with no break in the graph.

>>> import torch, trivet.torch
>>> A = torch.tensor([[2.0, 0.0], [1.0, 4.0]]).to_sparse_csr()
>>> values = A.values().clone().requires_grad_()
>>> trivet.torch.spsolve_triangular(A, torch.tensor([2.0, 9.0]), values=values)[1].backward()
>>> values.grad
tensor([ 0.1250, -0.2500, -0.5000])
"""

import functools
import json
from collections.abc import Sequence
from typing import Any

import torch

from . import _triangular
from ._factor_cache import factor_cache
from ._kept_direct import check_options, check_shapes
from ._operands import Dense
from ._torch_first_order import FirstOrder
from ._torch_logdet import log_determinant
from ._torch_modes import Modes
from ._torch_operators import placed_for_compiler, solves_by
from ._torch_pattern import Pattern, TorchMatrix, arrays_of, in_one_type, in_turns, needs_gradient
from ._torch_solve import System
from ._torch_tridiagonal import Eigenvalues

__all__ = ["eigvalsh_tridiagonal", "factor_cache", "logdet", "modes", "solve", "spsolve_triangular"]


def _solution(
    system: System, offsets: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, b: torch.Tensor
) -> torch.Tensor:
    if not isinstance(b, torch.Tensor) or b.layout != torch.strided:
        raise TypeError("b must be a dense tensor")
    if values.device != b.device:
        raise ValueError(f"A and b are on {values.device} and {b.device}; use one device")
    check_shapes(offsets.shape[0] - 1, columns.shape[0], tuple(values.shape), tuple(b.shape))
    values, b = in_one_type(values, b)
    x = system.solution(offsets, columns, values, b if b.ndim > values.ndim else b[..., None])
    # The derivatives need x, and the caller may change it in place.
    return x.reshape(b.shape).clone()


@torch.compiler.disable
def spsolve_triangular(
    A: TorchMatrix,
    b: torch.Tensor,
    lower: bool = True,
    *,
    unit_diagonal: bool = False,
    values: torch.Tensor | None = None,
) -> torch.Tensor:
    """`trivet.spsolve_triangular`, with gradients to the values and to b."""

    def solve_one(pattern: Pattern, entries: torch.Tensor, right: torch.Tensor, adjoint: bool) -> torch.Tensor:
        side = Dense(right[:, 0] if right.shape[1] == 1 else right, "b")
        trans = "C" if adjoint else "N"
        x: torch.Tensor = _triangular.solve_once(pattern.holding(entries), side, lower, unit_diagonal, trans, None)
        return x.reshape(right.shape)

    def solves(
        offsets: torch.Tensor, columns: torch.Tensor, entries: torch.Tensor, right: torch.Tensor, adjoint: bool, _: str
    ) -> torch.Tensor:
        return in_turns(functools.partial(solve_one, Pattern(offsets, columns), adjoint=adjoint), entries, right)

    def uses(rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
        return (rows - columns if lower else columns - rows) >= int(unit_diagonal)

    return _solution(System(solves, uses), *arrays_of(A, values, "A"), b)


@placed_for_compiler
def _solve(
    A: TorchMatrix, values: torch.Tensor | None, b: torch.Tensor, direct: bool | None, options: dict[str, Any]
) -> torch.Tensor:
    system = System(solves_by(direct, options), singular=options.get("nullspace") is not None)
    return _solution(system, *arrays_of(A, values, "A"), b)


def solve(
    A: TorchMatrix, b: torch.Tensor, *, values: torch.Tensor | None = None, direct: bool | None = None, **options: Any
) -> torch.Tensor:
    """x with A x = b, with gradients to the values and to b. It raises ``LinAlgError`` unless x is right.

    x and the options are those of `trivet.solve` or, with ``direct=True``, of `trivet.factorize`. The values may have
    a row for each system of a batch, and b then has the shape (batch, n) or (batch, n, k). A batch with no options is
    factored, and a singular system in it gets NaN and a ``RuntimeWarning``.

    A pattern's set-up is kept for later calls. The gradient is a second solve, with the adjoint, on the same set-up, so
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
    return _solve(A, values, b, direct, options)


@placed_for_compiler
def _logdet(A: TorchMatrix, values: torch.Tensor | None, options: dict[str, Any]) -> torch.Tensor:
    offsets, columns, values = arrays_of(A, values, "A")
    check_options(options)
    check_shapes(offsets.shape[0] - 1, columns.shape[0], tuple(values.shape))
    return log_determinant(offsets, columns, in_one_type(values)[0], json.dumps(options))


def logdet(A: TorchMatrix, *, values: torch.Tensor | None = None, **options: Any) -> torch.Tensor:
    """log |det A|, for one matrix or for each row of ``values``, with its first derivatives to the values.

    Those are the entries of A^-H at A's positions. The options are those of `trivet.factorize`, and it shares its
    factors with a direct `solve` of the same matrix and options. Unlike ``torch.logdet`` it ignores the sign.

    >>> import torch, trivet.torch
    >>> values = torch.tensor([2.0, 4.0], requires_grad=True)
    >>> trivet.torch.logdet((values, torch.tensor([0, 1]), torch.tensor([0, 1, 2]))).backward()
    >>> values.grad
    tensor([0.5000, 0.2500])
    """
    return _logdet(A, values, options)


@torch.compiler.disable
def modes(
    K: TorchMatrix,
    M: TorchMatrix | None = None,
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
    given = [arrays_of(K, values, "K"), *([] if M is None else [arrays_of(M, mass_values, "M")])]
    patterns, entries = tuple(Pattern(*a[:2]) for a in given), [a[2] for a in given]
    options |= {"k": k, "coordinates": None if coordinates is None else torch.as_tensor(coordinates).detach()}
    w, v = FirstOrder.apply(Modes(patterns, options), *in_one_type(*entries))
    return w.clone(), v.clone()


@torch.compiler.disable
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
    rules = Eigenvalues({"select": select, "select_range": select_range}, needs_gradient(d, e))
    return FirstOrder.apply(rules, d, e)[0].clone()
