"""The first derivatives of a tridiagonal matrix's eigenvalues."""

import dataclasses
from typing import Any

import torch

from . import _tridiagonal
from ._torch_first_order import Tensors


@dataclasses.dataclass(frozen=True)
class Eigenvalues:
    """An eigenvalue with the vector z changes by z_i^2 with d_i, and by 2 z_i z_(i+1) with e_i."""

    selection: dict[str, Any]
    #: Whether the vectors are a second output, for the derivatives alone. If not, those compute them.
    keeps_vectors: bool

    def outputs(self, inputs: Tensors) -> Tensors:
        if self.keeps_vectors:
            return tuple(_tridiagonal.eigh_tridiagonal(*inputs, **self.selection))
        return (_tridiagonal.eigvalsh_tridiagonal(*inputs, **self.selection),)

    def _slopes(self, inputs: Tensors, outputs: Tensors) -> tuple[torch.Tensor, torch.Tensor]:
        _, z = outputs if self.keeps_vectors else _tridiagonal.eigh_tridiagonal(*inputs, **self.selection)
        return z * z, 2 * z[..., :-1, :] * z[..., 1:, :]

    def gradients(self, inputs: Tensors, outputs: Tensors, incoming: Tensors) -> Tensors:
        return tuple((slope * incoming[0][..., None, :]).sum(-1) for slope in self._slopes(inputs, outputs))

    def tangents(self, inputs: Tensors, outputs: Tensors, incoming: Tensors) -> Tensors:
        by_d, by_e = (
            (x * dx[..., None]).sum(-2) for x, dx in zip(self._slopes(inputs, outputs), incoming, strict=True)
        )
        return by_d + by_e, *map(torch.zeros_like, outputs[1:])
