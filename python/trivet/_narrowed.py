"""The verdict on an x that the caller's library rounds to single precision, as JAX does unless x64 is enabled."""

import dataclasses
from collections.abc import Callable

import numpy as np

from . import _core
from ._kinds import Array, DType, default_rtol, float_type
from ._operands import Dense
from ._result import SolveResult

_NOTE = "x was rounded to single precision, since b's library holds no doubles; in JAX, set jax_enable_x64"


def as_returned(
    r: SolveResult, computed: DType, b: Dense, options: _core.SolveOptions, residuals: Callable[[Array], list[float]]
) -> SolveResult:
    """``residuals`` gives the relative residual of each column of an x."""
    if b.kind.guest is None or Dense(r.x, "x").dtype == computed:
        return r
    eps = float(np.finfo(np.float32).eps)
    rtol = default_rtol(eps) if options.rtol is None else options.rtol
    moduli = abs(b.kind.cast(b.array, float_type(b.dtype, computed)))
    norms = ((moduli**2).sum(0) ** 0.5).reshape(-1).tolist()
    finite = bool((abs(Dense(r.x, "x").array) < np.inf).all())

    def judged(column: SolveResult, residual: float, norm: float) -> SolveResult:
        history, error = np.r_[column.history[:-1], residual], column.error_estimate + eps if finite else np.inf
        column = dataclasses.replace(column, relative_residual=residual, error_estimate=error, history=history)
        if not column.converged or residual <= rtol or residual * norm <= options.atol:
            return column
        return dataclasses.replace(column, stop="stagnation", notes=[*column.notes, _NOTE])

    columns = list(map(judged, r.columns or [r], residuals(r.x) if finite else [np.inf] * len(norms), norms))
    worst = max(columns, key=lambda column: (not column.converged, column.relative_residual))
    if not r.columns:
        return worst
    notes = list(dict.fromkeys(r.notes + worst.notes))
    error = max(column.error_estimate for column in columns)
    return dataclasses.replace(
        worst, x=r.x, iterations=r.iterations, error_estimate=error, notes=notes, columns=columns
    )
