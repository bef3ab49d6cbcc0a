"""The calls on kept plans, as operators that PyTorch's compiler can place in a graph.

An operator takes no objects, so its options travel as JSON.
"""

import functools
import json
from collections.abc import Callable, Mapping
from typing import Any, cast

import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

from ._factor_cache import FactorCache, Role, factor_cache
from ._kept_direct import DirectCalls, check_options
from ._torch_iterative import iterative_solution
from ._torch_pattern import Pattern, in_turns

#: Solves op(A) X = B, given A's offsets, columns and values, B, whether op is the adjoint, and the call's role.
Solves = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor, bool, Role], torch.Tensor]

# The solvers wait for the GPU, which a captured graph cannot.
_operator = functools.partial(torch.library.custom_op, mutates_args=(), tags=(torch.Tag.cudagraph_unsafe,))


def _is_plain(option: object) -> bool:
    """Whether JSON can hold it."""
    if isinstance(option, dict):
        return all(_is_plain(value) for value in option.values())
    return option is None or isinstance(option, (str, int, float))


def _fixed(option: Any) -> Any:
    """The compiler would make a symbol of a number that varies between calls."""
    if isinstance(option, dict):
        return {name: _fixed(value) for name, value in option.items()}
    return guard_scalar(option) if isinstance(option, (int, float)) else option


def placed_for_compiler(function: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    """For function(A, ..., options). It is part of the graph unless A is a sparse tensor, or an option is an array.

    The compiler's front end refuses whatever has a rule for tangents, but its next stage traces through that.
    """
    inside = torch.compiler.allow_in_graph(function)
    outside = torch.compiler.disable(lambda *arguments: function(*arguments))

    def call(*arguments: Any) -> torch.Tensor:
        *operands, options = arguments
        fits = torch.compiler.is_compiling() and isinstance(operands[0], tuple) and _is_plain(options)
        found: torch.Tensor = inside(*operands, _fixed(options)) if fits else outside(*arguments)
        return found

    return call


def _solution(
    cache: FactorCache,
    direct: bool | None,
    options: Mapping[str, Any],
    offsets: torch.Tensor,
    columns: torch.Tensor,
    values: torch.Tensor,
    b: torch.Tensor,
    adjoint: bool,
    role: Role,
) -> torch.Tensor:
    pattern, values, b = Pattern(offsets, columns), values.detach(), b.detach()
    if direct or (direct is None and values.ndim == 2 and not options):
        x = b.new_empty(b.shape)
        DirectCalls(cache, pattern.indices(), values, options, role).solve(b, "H" if adjoint else "N", x)
        return x
    return in_turns(lambda *one: iterative_solution(cache, pattern, options, adjoint, role, *one), values, b)


@_operator("trivet::solve")
def _solve(
    offsets: torch.Tensor,
    columns: torch.Tensor,
    values: torch.Tensor,
    b: torch.Tensor,
    adjoint: bool,
    role: str,
    how: str,
) -> torch.Tensor:
    direct, options = json.loads(how)
    return _solution(factor_cache, direct, options, offsets, columns, values, b, adjoint, cast(Role, role))


def solves_by(direct: bool | None, options: Mapping[str, Any]) -> Solves:
    """Options that hold arrays cannot be compared with those of other calls, so their plans have a cache apart."""
    if direct:
        check_options(options)
    if not _is_plain(options):
        return functools.partial(_solution, FactorCache(), direct, options)
    how = json.dumps([direct, options])
    return lambda *arguments: _solve(*arguments, how)


def _calls(offsets: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, role: str, how: str) -> DirectCalls:
    indices = Pattern(offsets, columns).indices()
    return DirectCalls(factor_cache, indices, values.detach(), json.loads(how), cast(Role, role))


def _like_logdet(_offsets: torch.Tensor, _columns: torch.Tensor, values: torch.Tensor, *_: str) -> torch.Tensor:
    return values.new_empty(values.shape[:-1], dtype=values.dtype.to_real())


@_operator("trivet::logdet")
def logdet(offsets: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, role: str, how: str) -> torch.Tensor:
    logarithm = _like_logdet(offsets, columns, values)
    _calls(offsets, columns, values, role, how).logdet(logarithm)
    return logarithm


@_operator("trivet::transposed_inverse")
def transposed_inverse(offsets: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, how: str) -> torch.Tensor:
    entries = values.new_empty(values.shape)
    _calls(offsets, columns, values, "derivative", how).logdet(None, entries)
    return entries


_solve.register_fake(lambda _offsets, _columns, _values, b, *_: b.new_empty(b.shape))
logdet.register_fake(_like_logdet)
transposed_inverse.register_fake(lambda _offsets, _columns, values, _how: values.new_empty(values.shape))
