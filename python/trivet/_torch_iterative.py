"""A solve of `trivet.torch` by a kept `Solver`."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ._factor_cache import FactorCache, Method, Role
from ._failure import failure_of
from ._kinds import default_rtol
from ._torch_pattern import Pattern


def iterative_solution(
    cache: FactorCache,
    pattern: Pattern,
    options: Mapping[str, Any],
    adjoint: bool,
    role: Role,
    values: torch.Tensor,
    b: torch.Tensor,
) -> torch.Tensor:
    """What is not finite gives NaN, as a scaler of gradients expects."""
    if b.numel() == 0 or not values.isfinite().all():
        return torch.full_like(b, torch.nan)
    options, derivative, finite = dict(options), role == "derivative", b.isfinite().all(0)
    progress = options.pop("progress", False)
    options.setdefault("repeatable", True)  # as gradcheck demands of a backward pass
    b = torch.where(finite, b, 0)
    scales = _scales(b, options.get("atol"), options.get("rtol")) if derivative else []
    with cache._lend(pattern.indices(), values, Method(False, options), role) as kept:
        r = kept.plan.solve(functools.reduce(torch.div, scales, b), adjoint=adjoint, progress=progress)
        if r.lu:
            kept.bytes = max(kept.bytes, r.lu.entries * values.itemsize)
    if not r.converged:
        raise np.linalg.LinAlgError(failure_of(r, "the solve for a derivative" if derivative else "the solve"))
    return torch.where(finite, functools.reduce(torch.mul, scales[::-1], r.x.reshape(b.shape)), torch.nan)


def _scales(b: torch.Tensor, atol: float | None, rtol: float | None) -> list[torch.Tensor]:
    """``atol`` has the units of the caller's b, so a derivative is scaled until it means no more than ``rtol``."""
    if not atol:
        return []
    largest = b.abs().amax(0)
    largest = torch.where(largest > 0, largest, 1)
    norms = torch.linalg.vector_norm(b / largest, dim=0).clamp(min=1)
    factors = norms * (rtol or default_rtol(torch.finfo(b.dtype).eps)) / atol
    return [largest, factors if rtol == 0 else factors.clamp(max=1)]
