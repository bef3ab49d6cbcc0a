"""How a solve that fails is told to its caller."""

import sys
import warnings

from ._result import SolveResult

_CAUSES = {
    "limit": "maxiter was reached",
    "stagnation": "the residual stopped falling",
    "breakdown": "the method could not go on",
    "bad pivot": "the preconditioner does not exist",
    "inaccurate": "the residual is small, but A is too ill-conditioned for x to be trusted",
}


class ConvergenceWarning(RuntimeWarning):
    """`solve` or `Solver.solve` returns an x that has not converged."""


def failure_of(r: SolveResult, what: str = "the solve") -> str:
    failed = sum(not column.converged for column in r.columns)
    where = f" for {failed} of {len(r.columns)} columns" if r.columns else ""
    figures = f"after {r.iterations} iterations, at relative residual {r.relative_residual:.3g}"
    return "; ".join([f"{what} ended in {r.stop!r}{where} {figures}: {_CAUSES.get(r.stop, r.stop)}", *r.notes])


def announced(r: SolveResult) -> SolveResult:
    """Warns the caller's caller of a failure, unless that is one of trivet's functions, which have their own ways."""
    if not r.converged and sys._getframe(2).f_globals.get("__package__") != __package__:
        warnings.warn(failure_of(r), ConvergenceWarning, stacklevel=3)
    return r
