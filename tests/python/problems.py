"""Seeded matrices and vectors."""

import numpy as np
import scipy.sparse
from hypothesis import strategies

seeds = strategies.integers(0, 2**32)
dtypes = strategies.sampled_from([np.float32, np.float64, np.complex64, np.complex128])
flags = strategies.booleans()


def noise(rng, shape, dtype=np.float64):
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def scattered(rng, shape, dtype):
    return noise(rng, shape, dtype) * (rng.random(shape) < rng.uniform(0.02, 0.4))


def dominant(rng, n, dtype=np.float64, hermitian=False):
    a = scattered(rng, (n, n), dtype)
    a = a + a.conj().T if hermitian else a
    np.fill_diagonal(a, 1 + abs(a).sum(0) + abs(a).sum(1))
    return a


def untidy(rng, dense):
    """CSR with shuffled rows, some entries split in halves, and indices of either width."""
    rows, columns = dense.nonzero()
    copies = rng.integers(1, 3, len(rows))
    values = np.repeat(dense[rows, columns] / copies, copies).astype(dense.dtype)
    rows, columns = np.repeat(rows, copies), np.repeat(columns, copies)
    order, width = np.lexsort((rng.random(len(rows)), rows)), rng.choice([np.int32, np.int64])
    offsets = np.searchsorted(rows[order], np.arange(dense.shape[0] + 1))
    return scipy.sparse.csr_array((values[order], columns[order].astype(width), offsets.astype(width)), dense.shape)


def laplacian(*sides):
    a = scipy.sparse.csr_array((1, 1))
    for side in sides:
        a = scipy.sparse.kronsum(a, scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side)))
    return scipy.sparse.csr_array(a)


def assert_close(found, wanted, dtype=np.float64, epsilons=100):
    assert found.shape == wanted.shape
    assert abs(found - wanted).max(initial=0) <= epsilons * np.finfo(dtype).eps * abs(wanted).max(initial=0)


def line(n, free=False):
    """The (-1, 2, -1) matrix; with free ends it is singular."""
    a = laplacian(n)
    if free:
        a[0, 0] = a[-1, -1] = 1
    return a


def grid(n, free=False):
    return scipy.sparse.csr_array(scipy.sparse.kronsum(line(n, free), line(n, free)))


def rim(n):
    """1 on the boundary of an n x n grid, and 0 inside."""
    return np.pad(np.zeros((n - 2, n - 2)), 1, constant_values=1).ravel()


def diagonal(values):
    return scipy.sparse.diags_array(values, format="csr")


def residual(a, x, b):
    return np.linalg.norm(b - a @ x.astype(complex)) / np.linalg.norm(b)
