"""What every function takes, and what every function refuses."""

import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from hypothesis import given, strategies
from problems import assert_close, laplacian, seeds

import trivet

USERS = {
    "spsolve_triangular": lambda a, b, **o: trivet.spsolve_triangular(a, b, **o),
    "TriangularSolver": lambda a, b, **o: trivet.TriangularSolver(a, **o).solve(b),
    "sweeps": lambda a, b, **o: trivet.TriangularSolver(a, method="jacobi", **o).solve(b),
    "solve": lambda a, b, **o: trivet.solve(a, b, **o).x,
    "gmres": lambda a, b, **o: trivet.gmres(a, b, **o)[0],
    "ilu0": lambda a, b, **o: trivet.ilu0(a, **o) @ b,
}
MATRIX_USERS = USERS | {
    "M": lambda a, b, **o: trivet.cg(lambda x: x, b, M=a, **o),
    "eigsh": lambda a, b, **o: trivet.eigsh(a, 1, **o),
    "tocsc": lambda a, b, **o: trivet.tocsc(a, **o),
    "tobsr": lambda a, b, **o: trivet.tobsr(a, 2, **o),
}
A, B = laplacian(4, 3), np.arange(12.0)


class Foreign:
    """An array that offers DLPack and a namespace, and nothing else."""

    def __init__(self, array):
        self.array, self.__dlpack__, self.__dlpack_device__ = array, array.__dlpack__, array.__dlpack_device__

    def __array_namespace__(self):
        return self

    def from_dlpack(self, x):
        return Foreign(np.from_dlpack(x))


def frozen(x):
    x = x.copy()
    x.flags.writeable = False
    return x


def matrices():
    for form in "csr", "csc", "coo", "bsr", "dia", "lil", "dok":
        yield A.asformat(form)
        yield scipy.sparse.csr_matrix(A).astype(np.int16).asformat(form)
    yield from [A.tobsr((2, 3)), A.toarray(), A.toarray().tolist(), Foreign(A.toarray())]
    for change in frozen, lambda x: np.repeat(x, 2)[::2], lambda x: x.astype(x.dtype.newbyteorder()):
        a = A.copy()
        a.indptr, a.indices, a.data = change(a.indptr), change(a.indices), change(a.data)
        yield a
    a = A.copy()
    a.indptr, a.indices = a.indptr.astype(np.int64), a.indices.astype(np.uint8)
    yield a


def vectors():
    unaligned = np.frombuffer(b"\0" + B.tobytes(), offset=1)
    yield from [frozen(B), B[::-1].copy()[::-1], np.repeat(B, 3)[::3], B.astype(">f8"), unaligned]
    yield from [B.astype(int), B.astype(np.float16), B.tolist()]


@pytest.mark.parametrize("user", USERS)
def test_every_form_of_the_data_gives_the_same_answer(user):
    wanted = USERS[user](A, B)
    for a in matrices():
        # Blocks store zeros, and ILU(0) fills those in.
        blocked = user == "ilu0" and getattr(a, "format", None) == "bsr"
        assert_close(
            USERS[user](a, B),
            USERS[user](a.tocsr(), B) if blocked else wanted,
            epsilons=1e9 if user == "solve" else 100,
        )
    for b in vectors():
        np.testing.assert_array_equal(USERS[user](A, b), wanted)
    np.testing.assert_array_equal(USERS[user](A, Foreign(B)).array, wanted)


@pytest.mark.parametrize("user", USERS)
def test_spare_capacity_past_the_last_offset_is_ignored(lib, user):
    a = A.copy()
    a.indices, a.data = np.append(a.indices, np.int32([-7, 99])), np.append(a.data, [np.nan, 5])
    if lib.name == "torch":
        pytest.skip("PyTorch's matrices have none")
    found, wanted = (USERS[user](lib.sparse(m), lib.dense(B), **lib.options) for m in (a, A))
    np.testing.assert_array_equal(lib.host(found), lib.host(wanted))


def test_pytorch_s_other_layouts_and_lazy_views(torch_lib):
    dense, b = torch_lib.dense(A.toarray()), torch_lib.dense(B * (1 + 1j))
    wanted = scipy.linalg.solve_triangular(A.toarray(), B * (1 - 1j), lower=True)
    for a in dense, dense.to_sparse_coo(), dense.to_sparse_csc(), dense.to_sparse_bsr((2, 2)), dense.bfloat16():
        assert_close(torch_lib.host(trivet.spsolve_triangular(a, b.conj())), wanted)
    assert_close(torch_lib.host(trivet.spsolve_triangular(dense, b.conj().imag)), wanted.imag)
    with pytest.raises(ValueError, match=r"trivet\.torch"):
        trivet.spsolve_triangular(dense, b.requires_grad_())


@pytest.mark.parametrize("user", MATRIX_USERS)
def test_the_caller_s_data_is_never_changed(lib, user):
    a = scipy.sparse.csr_array(([1.0, 2, 2, 3, 1], [1, 0, 0, 1, 0], [0, 3, 5]))
    given_a, given_b = lib.sparse(a.copy()), lib.dense(np.array([1.0, 2]))
    MATRIX_USERS[user](given_a, given_b, **lib.options)
    assert [list(part) for part in lib.parts(given_a, "csr")] == [list(a.indptr), list(a.indices), list(a.data)]
    assert list(lib.host(given_b)) == [1, 2]


def test_matching_data_is_not_copied():
    a, b, dense = laplacian(40, 40, 40), np.ones(64_000), np.ones((2000, 2000))
    tracemalloc.start()
    trivet.spsolve_triangular(a, b)
    trivet.gemv(dense[1:, 5:], b[:1995])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert b.nbytes <= peak < 1.1 * b.nbytes


@pytest.mark.parametrize("user", USERS)
def test_an_empty_system_has_an_empty_answer(lib, user):
    x = USERS[user](lib.sparse(scipy.sparse.csr_array((0, 0))), lib.dense(np.zeros(0)), **lib.options)
    assert lib.host(x).shape == (0,)


def test_other_empty_problems():
    assert trivet.spsolve_triangular(A, np.zeros((12, 0))).shape == (12, 0)
    assert [part.shape for part in trivet.eigh_tridiagonal([], [])] == [(0,), (0, 0)]
    assert list(trivet.spsolve_triangular(scipy.sparse.csr_array((2, 2)), [1, 2], unit_diagonal=True)) == [1, 2]


@pytest.mark.parametrize("user", USERS)
def test_wrong_shapes_and_types_are_named(user):
    for a, b, kind, named in [
        (A[:, 1:], B, ValueError, "square"),
        (B, B, ValueError, "2 dimensions"),
        (A, B[1:], ValueError, "needs 12 rows"),
        (A, B.reshape(12, 1, 1), ValueError, "dimensions"),
        (A, None, ValueError, "dimensions"),
        (A, A, TypeError, "sparse"),
        (A, B.astype(str), TypeError, "not supported"),
        (A.astype(np.longdouble), B, TypeError, "not supported"),
    ]:
        with pytest.raises(kind, match=named):
            USERS[user](a, b)


@given(seeds, strategies.sampled_from(sorted(MATRIX_USERS)), strategies.sampled_from([-1, 999, 2**31 - 1, None]), seeds)
def test_corrupt_indices_are_an_error(lib, seed, user, junk, place):
    rng = np.random.default_rng(seed)
    form = rng.choice(["csr", "csc", "coo", "bsr"]) if lib.name == "scipy" else "csr"
    a = A.tobsr((2, 2)) if form == "bsr" else A.asformat(form, copy=True)
    name = rng.choice(["row", "col"] if form == "coo" else ["indptr", "indices"])
    if junk is None:
        setattr(a, name, getattr(a, name)[:-1])
    else:
        getattr(a, name)[place % len(getattr(a, name))] = junk
    with pytest.raises(ValueError, match="offset|ind(ex|ices)"):
        MATRIX_USERS[user](lib.sparse(a), lib.dense(B), **lib.options)


def test_an_absent_gpu_is_an_error():
    with pytest.raises(RuntimeError, match="no GPU"):
        trivet.solve(A, B, device="gpu:999")
