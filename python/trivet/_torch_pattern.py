"""A matrix on a fixed pattern, as a function of its values that PyTorch can differentiate."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import torch

from ._kept_pattern import Indices
from ._kinds import float_type, kind_of
from ._mapped import mapped
from ._operands import Sparse

#: A sparse CSR tensor, or its values, columns and offsets.
TorchMatrix: TypeAlias = torch.Tensor | tuple[torch.Tensor, torch.Tensor, torch.Tensor]


@dataclasses.dataclass(frozen=True)
class Pattern:
    """That of a CSR tensor. Blocks have one vector a column, and a batch has one more axis in front."""

    offsets: torch.Tensor
    columns: torch.Tensor

    @property
    def order(self) -> int:
        order: int = self.offsets.shape[0] - 1
        return order

    def indices(self) -> Indices:
        return Indices("csr", self.order, self.offsets, self.columns)

    def holding(self, values: torch.Tensor) -> Sparse:
        return Sparse(kind_of(values), (self.order, self.order), "csr", self.offsets, self.columns, values.detach())

    def positions(self) -> tuple[torch.Tensor, torch.Tensor]:
        columns = self.columns.long()
        return torch.repeat_interleave(self.offsets.diff().long(), output_size=columns.shape[0]), columns

    def times(self, values: torch.Tensor, x: torch.Tensor, adjoint: bool = False) -> torch.Tensor:
        """A X or A^H X."""
        rows, columns = self.positions()
        rows, columns, values = (columns, rows, values.conj()) if adjoint else (rows, columns, values)
        terms = (values[..., None] * x[..., columns, :]).movedim(-2, 0)
        y = terms.new_zeros((self.order, *terms.shape[1:]))
        # Each of these sums in a fixed order on its own device alone.
        y = y.index_put((rows,), terms, accumulate=True) if y.is_cuda else y.index_add(0, rows, terms)
        return y.movedim(0, -2)

    def outer(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        """The entries of L R^H. The columns take turns to bound the memory, unless a compiler will fuse them."""
        rows, columns = self.positions()
        if torch.compiler.is_compiling():
            return (left[..., rows, :] * right[..., columns, :].conj()).sum(-1)
        pairs = zip(left.unbind(-1), right.unbind(-1), strict=True)
        terms = (x[..., rows] * y[..., columns].conj() for x, y in pairs)
        return sum(terms, left.new_zeros((*left.shape[:-2], rows.shape[0])))


def _arrays_of_tensor(A: torch.Tensor, values: torch.Tensor | None, name: str) -> tuple[torch.Tensor, ...]:
    if not isinstance(A, torch.Tensor) or A.layout != torch.sparse_csr:
        raise TypeError(f"{name} must be a sparse CSR tensor, or (values, columns, offsets)")
    if A.ndim != 2 or A.shape[0] != A.shape[1]:
        raise ValueError(f"{name} has the shape {tuple(A.shape)}, but must be a square matrix")
    with torch._C._DisableFuncTorch():  # the transforms cannot look into a sparse tensor
        return A.values() if values is None else values, A.col_indices(), A.crow_indices()


def arrays_of(
    A: TorchMatrix, values: torch.Tensor | None, name: str
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The offsets, the columns and the values."""
    own, columns, offsets = A if isinstance(A, tuple) and len(A) == 3 else _arrays_of_tensor(A, values, name)
    values = own if values is None else values
    if not isinstance(values, torch.Tensor):
        raise TypeError("the values must be a tensor")
    for indices in offsets, columns:
        if not isinstance(indices, torch.Tensor) or indices.dtype not in (torch.int32, torch.int64):
            raise TypeError(f"{name}'s columns and offsets must be tensors of int32 or int64")
        if indices.device != values.device:
            raise ValueError(f"{name} and its values are on {indices.device} and {values.device}; use one device")
    if columns.ndim != 1 or offsets.ndim != 1 or offsets.shape[0] == 0:
        raise ValueError(f"{name}'s columns and offsets must be vectors, with one more offset than there are rows")
    return offsets, columns, values


def in_one_type(*tensors: torch.Tensor) -> list[torch.Tensor]:
    dtype = getattr(torch, float_type(*map(kind_of(tensors[0]).dtype, tensors)).name)
    return [x.to(dtype) for x in tensors]


def needs_gradient(*tensors: torch.Tensor) -> bool:
    return bool(torch.is_grad_enabled()) and any(x.requires_grad for x in tensors)


@contextlib.contextmanager
def saved_for_tangent(ctx: Any) -> Iterator[list[torch.Tensor]]:
    """PyTorch turns all tangents off inside a rule for one, so that the tangent of a tangent would be zero."""
    with torch.autograd.forward_ad._set_fwd_grad_enabled(True):
        yield [torch.autograd.forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]


@torch.compiler.disable  # a backward pass that compiled code starts would be traced too
def in_turns(solve: Callable[..., torch.Tensor], values: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """solve(values, b), for one system or for each of a batch, in a new contiguous tensor."""
    x = b.new_empty(b.shape)
    for entries, right, found in zip(values, b, x, strict=True) if values.ndim == 2 else [(values, b, x)]:
        found.copy_(solve(entries, right))
    return x


def mapped_on_pattern(
    call: Callable[..., torch.Tensor], operands: Sequence[torch.Tensor], axes: Sequence[int | None]
) -> tuple[torch.Tensor, int]:
    """`mapped`, where the offsets and the columns come first."""
    if axes[0] is not None or axes[1] is not None:
        raise ValueError("vmap may run over A's values and over b, but not over A's indices")
    (found,), (axis,) = mapped(
        torch.movedim, torch.broadcast_to, lambda *x: [call(*operands[:2], *x)], operands[2:], axes[2 : len(operands)]
    )
    return found, axis
