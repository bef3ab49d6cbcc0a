"""The preconditioner for saddle points."""

from typing import Any

from . import _core
from ._amg import Cycle, Modes, schur_settings
from ._kinds import Array, Matrix


class SchurPreconditioner(Cycle):
    """What `schur` returns: the operator M^-1, which trivet's, SciPy's and CuPy's GMRES take as ``M``."""

    def __init__(
        self,
        A: Matrix,
        *,
        coordinates: Array | None = None,
        near_nullspace: Array | None = None,
        device: str | None = None,
        **options: Any,  # noqa: ANN401 (settings, arrays and dictionaries)
    ) -> None:
        self._options, self._modes = schur_settings(options), Modes(coordinates, near_nullspace, schur_options=options)
        super().__init__(A, device, *self._modes.kinds)
        self._check()

    def _set_up(self, a: _core.Matrix) -> _core.Multigrid:
        arrays = self._modes.export_schur(self._home.context, self.dtype)
        return _core.Multigrid.analyse_by_fields(a, self._options, *self._modes.export(), *arrays)

    def __repr__(self) -> str:
        return f"SchurPreconditioner on {self.device}, {self.dtype}: {self.notes[0]}"


def schur(
    A: Matrix,
    *,
    coordinates: Array | None = None,
    near_nullspace: Array | None = None,
    device: str | None = None,
    **options: Any,  # noqa: ANN401 (settings, arrays and dictionaries)
) -> SchurPreconditioner:
    """A block-triangular preconditioner for a saddle-point matrix, as of Stokes or Darcy flow. It needs no settings.

    ``coordinates`` and ``near_nullspace`` are as for `amg`, and describe the first field alone. A matrix that it cannot
    serve raises ``LinAlgError`` with the reason.

    ``options`` override what is otherwise found from the matrix. ``split``, the number of leading unknowns that form
    the first field, or ``fields``, with 0 or 1 for each unknown, name the fields. ``approximation`` is "additive",
    "commutator", "diagonal" or "product"; or ``matrix`` is a multiple of your own approximation of the Schur
    complement. ``first`` and ``second`` set each block's preconditioner, as in
    ``first={"precond": "amg", "amg": {"sweeps": 2}}``.

    >>> A = scipy.sparse.csr_array([[2.0, -1.0, 1.0], [-1.0, 2.0, -1.0], [1.0, -1.0, 0.0]])
    >>> M = trivet.schur(A)
    >>> trivet.solve(A, [3.0, 0.0, -1.0], M=M).x.round(6)
    array([1., 2., 3.])
    """
    return SchurPreconditioner(A, coordinates=coordinates, near_nullspace=near_nullspace, device=device, **options)
