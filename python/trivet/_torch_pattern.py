"""A matrix on a fixed pattern, as a function of its values that PyTorch can differentiate."""

import dataclasses

import torch

from ._operands import Sparse


@dataclasses.dataclass(frozen=True)
class Pattern:
    """That of a CSR tensor. Blocks have one vector a column."""

    stored: Sparse

    def holding(self, values: torch.Tensor) -> Sparse:
        return self.stored.with_data(values.detach())

    def positions(self) -> tuple[torch.Tensor, torch.Tensor]:
        columns = self.stored.second.long()
        return torch.repeat_interleave(self.stored.first.diff().long(), output_size=len(columns)), columns

    def times(self, values: torch.Tensor, x: torch.Tensor, adjoint: bool = False) -> torch.Tensor:
        """A X or A^H X."""
        rows, columns = self.positions()
        rows, columns, values = (columns, rows, values.conj()) if adjoint else (rows, columns, values)
        terms = values[:, None] * x[columns]
        y = terms.new_zeros(x.shape)
        # Each of these sums in a fixed order on its own device alone.
        return y.index_put((rows,), terms, accumulate=True) if y.is_cuda else y.index_add(0, rows, terms)

    def outer(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        """The entries of L R^H, a column at a time to bound the memory."""
        rows, columns = self.positions()
        terms = (x[rows] * y[columns].conj() for x, y in zip(left.T, right.T, strict=True))
        return sum(terms, left.new_zeros(len(rows)))


def pattern_and_values(A: torch.Tensor, values: torch.Tensor | None, name: str) -> tuple[Pattern, torch.Tensor]:
    if not isinstance(A, torch.Tensor) or A.layout != torch.sparse_csr:
        raise TypeError(f"{name} must be a sparse CSR tensor")
    values = A.values() if values is None else values
    if not isinstance(values, torch.Tensor):
        raise TypeError("the values must be a tensor")
    if A.device != values.device:
        raise ValueError(f"{name} and its values are on {A.device} and {values.device}; use one device")
    return Pattern(Sparse.of(A.detach(), name)), values
