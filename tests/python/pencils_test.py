"""Random pencils with wells, constraints, penalties, massless unknowns and repeated values.

The oracle is dense LAPACK, once the penalties, the massless unknowns and the constraints are eliminated.
"""

import re

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from problems import grid, line

import trivet

PENCILS, BATCHES = 1000, 4


def mesh(rng):
    size = 16 if rng.random() < 0.04 else rng.integers(3, 8)
    kind = rng.integers(3)
    one = line(size * size) if kind == 0 else grid(size)
    return (scipy.sparse.block_diag(3 * [grid(size // 2 + 1)]) if kind == 2 else one).toarray()


class Pencil:
    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        k = mesh(rng)
        n, has = len(k), rng.random(7) < 0.3
        m = [np.eye(n), np.diag(rng.uniform(0.2, 2, n)), abs(k) + np.diag(k.diagonal())][rng.integers(3)]
        rows = rng.permutation(n)
        fixed, massless = np.split(rows[: int(0.7 * n)], [rng.integers(1, int(0.7 * n))])
        fixed, massless = fixed[: n * has[0]], massless[: n * has[1]]
        kept = np.setdiff1d(rows, np.r_[fixed, massless])
        m[massless] = m[:, massless] = 0
        for well in rng.choice(kept, has[2] * rng.integers(1, 4)):
            k[well, well] -= 10 ** rng.uniform(-1, 5)
        k -= has[3] * rng.uniform(0, 2) * m

        ties = np.zeros((has[4] * min(rng.integers(1, 4), len(kept) // 2), n))
        for tie, ends in zip(ties, rng.permutation(kept)[: 2 * len(ties)].reshape(-1, 2), strict=True):
            tie[ends] = 1, -rng.uniform(0.5, 2)
        coupling = k[np.ix_(massless, kept)]
        condensed = k[np.ix_(kept, kept)] - coupling.T @ np.linalg.solve(k[np.ix_(massless, massless)], coupling)
        free = scipy.linalg.null_space(ties[:, kept]) if len(ties) else np.eye(len(kept))
        self.values = scipy.linalg.eigvalsh(free.T @ condensed @ free, free.T @ m[np.ix_(kept, kept)] @ free)
        self.size, self.is_plain = abs(k).max(), not (len(fixed) or len(ties) or has[2])

        # A change of basis hides the null vectors of M, and makes the pencil complex.
        basis = np.diag(np.exp(1j * rng.uniform(0, 6, n))) if has[5] else np.eye(n)
        for pair in zip(massless[: n * has[6]], kept, strict=False):
            basis[:, pair] = basis[:, pair] @ np.array([[0.6, 0.8], [-0.8, 0.6]])
        k, m, ties = basis.conj().T @ k @ basis, basis.conj().T @ m @ basis, ties @ basis
        k[fixed, fixed] += 10 ** rng.uniform(20, 30)
        zeros = np.zeros((len(ties), len(ties)))
        k, m = np.block([[k, ties.conj().T], [ties, zeros]]), scipy.linalg.block_diag(m, zeros)
        self.k, self.m = (scipy.sparse.csr_array((a + a.conj().T) / 2) for a in (k, m))
        self.count = rng.integers(1, max(1, min(len(self.values), n // 2)) + 1)

    def check(self, found, wanted):
        w, v = found
        np.testing.assert_allclose(w, wanted, rtol=1e-8, atol=1e-13 * self.size)
        mv = self.m @ v
        np.testing.assert_allclose(v.conj().T @ mv, np.eye(len(w)), atol=1e-9)
        terms = abs(self.k) @ abs(v) + abs(w) * (abs(self.m) @ abs(v)) + abs(v)
        residuals, masses, terms = (np.linalg.norm(x, axis=0) for x in (self.k @ v - mv * w, mv, terms))
        assert (residuals <= 1e-8 * abs(w) * masses + 1e-12 * terms).all()


def each_pencil(batch):
    return map(Pencil, range(batch, PENCILS, BATCHES))


@pytest.mark.parametrize("batch", range(BATCHES))
def test_factors_find_the_lowest_pairs_and_count_them(device, batch):
    for p in each_pencil(batch):
        found = trivet.modes(p.k, p.m, p.count, route="lu", device=device)
        p.check(found, p.values[: p.count])
        assert (p.values < found.counted_below - 1e-13 * p.size).sum() <= p.count
        assert found.counted_below > found[0][-1] - 1e-3 * abs(found[0][-1]) - 1e-4


@pytest.mark.parametrize("batch", range(BATCHES))
def test_multigrid_is_right_or_refuses(device, batch):
    """It cannot smooth multipliers, and penalties or deep wells may stall it in so small a problem."""
    for p in each_pencil(batch):
        count = min(p.count, 8)
        try:
            found = trivet.modes(p.k, p.m, count, route="amg", device=device)
        except (ValueError, scipy.sparse.linalg.ArpackNoConvergence) as refusal:
            if p.is_plain or not re.search(r"zero on the diagonal|stalled|\d{4} iterations", str(refusal)):
                raise
            found = trivet.modes(p.k, p.m, count, device=device)
        p.check(found, p.values[:count])


def test_an_interval_gives_every_pair_in_it(device):
    for p in each_pencil(0):
        gaps = np.flatnonzero(np.diff(p.values) > 1e-6)
        ends = np.r_[p.values[0] - 1, (p.values[gaps] + p.values[gaps + 1]) / 2, p.values[-1] + 1]
        low, high = np.sort(p.rng.choice(ends, 2, replace=False))
        found = trivet.modes(p.k, p.m, between=(low, high), device=device)
        p.check(found, p.values[(low < p.values) & (p.values < high)])
