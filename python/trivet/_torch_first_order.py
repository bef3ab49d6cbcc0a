"""Functions with first derivatives alone, whose rules need plain tensors, under PyTorch's transforms."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Protocol, TypeAlias

import torch

from ._torch_pattern import saved_for_tangent

Tensors: TypeAlias = tuple[torch.Tensor, ...]


class Rules(Protocol):
    def outputs(self, inputs: Tensors) -> Tensors: ...

    def gradients(self, inputs: Tensors, outputs: Tensors, incoming: Tensors) -> Tensors: ...

    def tangents(self, inputs: Tensors, outputs: Tensors, incoming: Tensors) -> Tensors: ...


def _one_by_one(apply: Callable[..., Tensors], info: Any, axes: Sequence[int | None], *arguments: Any) -> Any:
    found = [
        apply(*(x if axis is None else x.select(axis, i) for x, axis in zip(arguments, axes, strict=True)))
        for i in range(info.batch_size)
    ]
    return tuple(map(torch.stack, zip(*found, strict=True))), (0,) * len(found[0])


class FirstOrder(torch.autograd.Function):
    """Call it as FirstOrder.apply(rules, *inputs)."""

    @staticmethod
    def forward(rules: Rules, *inputs: torch.Tensor) -> Tensors:
        return rules.outputs(tuple(x.detach() for x in inputs))

    @staticmethod
    def setup_context(ctx: Any, arguments: tuple[Any, ...], outputs: Tensors) -> None:
        ctx.rules, *inputs = arguments
        ctx.counts = len(inputs), len(outputs)
        ctx.save_for_backward(*inputs, *outputs)
        ctx.save_for_forward(*inputs, *outputs)

    @staticmethod
    def backward(ctx: Any, *incoming: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, *_derivative(ctx.rules.gradients, ctx.counts, *ctx.saved_tensors, *incoming)

    @staticmethod
    def jvp(ctx: Any, _: None, *incoming: torch.Tensor) -> Any:
        with saved_for_tangent(ctx) as saved:
            return _derivative(ctx.rules.tangents, ctx.counts, *saved, *incoming)

    @staticmethod
    def vmap(*arguments: Any) -> Any:
        return _one_by_one(FirstOrder.apply, *arguments)


@torch.compiler.disable
def _derivative(rule: Callable[..., Tensors], counts: tuple[int, int], *tensors: torch.Tensor) -> Tensors:
    first, second = counts[0], sum(counts)
    found: Tensors = _Final.apply(lambda x: rule(x[:first], x[first:second], x[second:]), *tensors)
    return found


class _Final(torch.autograd.Function):
    """A derivative that has none of its own."""

    @staticmethod
    def forward(function: Callable[[Tensors], Tensors], *tensors: torch.Tensor) -> Tensors:
        return function(tuple(x.detach() for x in tensors))

    @staticmethod
    def setup_context(*_: Any) -> None:
        pass

    @staticmethod
    def backward(*_: Any) -> NoReturn:
        raise NotImplementedError("trivet's eigenvalues and modes have no second derivatives")

    jvp = backward

    @staticmethod
    def vmap(*arguments: Any) -> Any:
        return _one_by_one(_Final.apply, *arguments)
