"""The first derivatives of log |det A|."""

import functools
from typing import Any, NoReturn

import torch

from . import _torch_operators
from ._kept_direct import NO_SECOND_DERIVATIVES
from ._torch_pattern import mapped_on_pattern, needs_gradient, saved_for_tangent


def log_determinant(offsets: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, how: str) -> torch.Tensor:
    role = "forward" if needs_gradient(values) else "plain"
    logarithm: torch.Tensor = _LogDeterminant.apply(offsets, columns, values, role, how)
    return logarithm


class _LogDeterminant(torch.autograd.Function):
    """d log |det A| = Re trace(A^-1 dA)."""

    @staticmethod
    def forward(offsets: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, role: str, how: str) -> Any:
        return _torch_operators.logdet(offsets, columns, values.detach(), role, how)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], _output: torch.Tensor) -> None:
        *a, _, ctx.how = inputs
        ctx.save_for_backward(*a)
        ctx.save_for_forward(*a)

    @staticmethod
    def backward(ctx: Any, slope: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, None, slope[..., None] * _TransposedInverse.apply(*ctx.saved_tensors, ctx.how).conj(), None, None

    @staticmethod
    def jvp(ctx: Any, _offsets: None, _columns: None, dvalues: torch.Tensor, *_: None) -> Any:
        with saved_for_tangent(ctx) as saved:
            return (_TransposedInverse.apply(*saved, ctx.how) * dvalues).real.sum(-1)

    @staticmethod
    def vmap(_info: Any, axes: tuple[int | None, ...], *inputs: Any) -> tuple[torch.Tensor, int]:
        return mapped_on_pattern(functools.partial(log_determinant, how=inputs[-1]), inputs[:3], axes)


class _TransposedInverse(torch.autograd.Function):
    """At A's positions."""

    @staticmethod
    def forward(offsets: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, how: str) -> Any:
        return _torch_operators.transposed_inverse(offsets, columns, values.detach(), how)

    @staticmethod
    def setup_context(*_: Any) -> None:
        pass

    @staticmethod
    def backward(*_: Any) -> NoReturn:
        raise NotImplementedError(NO_SECOND_DERIVATIVES)

    jvp = backward

    @staticmethod
    def vmap(_info: Any, axes: tuple[int | None, ...], *inputs: Any) -> tuple[torch.Tensor, int]:
        return mapped_on_pattern(lambda *a: _TransposedInverse.apply(*a, inputs[-1]), inputs[:3], axes)
