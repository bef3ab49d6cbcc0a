"""Pencils, shifts, LOBPCG and the lowest modes. LAPACK and closed forms are the oracles."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given, settings, strategies
from problems import diagonal, dominant, dtypes, flags, grid, laplacian, line, noise, rim, seeds, untidy

import trivet

routes = pytest.mark.parametrize("route", ["lu", "amg"])


def assert_pairs(k, m, w, v, wanted, tolerance=1e-8, floor=1e-12):
    mv = v if m is None else m @ v
    size = abs(k).max() * np.linalg.norm(v, axis=0)
    np.testing.assert_allclose(w, wanted, rtol=tolerance, atol=floor * (size * np.linalg.norm(v, axis=0)).max())
    assert (
        np.linalg.norm(k @ v - mv * w, axis=0) <= tolerance * abs(w) * np.linalg.norm(mv, axis=0) + floor * size
    ).all()
    np.testing.assert_allclose(v.conj().T @ mv, np.eye(len(w)), atol=max(floor, 1e-10))


def line_mass(n):
    return abs(line(n, free=True)) / 6 + diagonal(line(n, free=True).diagonal() / 6)


@pytest.mark.parametrize("options", [{"which": "SM"}, {"sigma": -1e-5}, {"sigma": 0}])
def test_the_smallest_modes_of_a_singular_matrix(device, options):
    k = line(50, free=True)
    assert_pairs(
        k, None, *trivet.eigsh(k, 6, device=device, **options), 2 - 2 * np.cos(np.arange(6) * np.pi / 50), 1e-11
    )


def test_a_mass_matrix(device):
    k, m, c = line(50, free=True), line_mass(50), np.cos(np.arange(6) * np.pi / 49)
    for options in {"sigma": -0.1}, {"which": "SA"}, {"which": "SM"}:
        assert_pairs(k, m, *trivet.eigsh(k, 6, m, device=device, **options), 6 * (1 - c) / (2 + c))
    assert_pairs(k, m, *trivet.modes(k, m, device=device), 6 * (1 - c) / (2 + c))


def test_the_low_end_of_a_small_pencil_is_not_blurred_by_the_high_end(device):
    errors = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        q = np.linalg.qr(random.standard_normal((8, 8)))[0]
        k, m = np.diag(np.arange(1.0, 9)), (q * np.geomspace(1, 1e-4, 8)) @ q.T
        w, v = trivet.eigsh(k, 2, scipy.sparse.linalg.aslinearoperator((m + m.T) / 2), which="SA", device=device)
        largest = scipy.linalg.eigvalsh(k, m)[-1]
        errors.append(np.linalg.norm(k @ v - m @ v * w, axis=0).max() / (np.finfo(float).eps * largest))
    assert max(errors) < 1


def test_a_shift_on_an_eigenvalue(device):
    k = diagonal(np.arange(1.0, 51))
    assert_pairs(k, None, *trivet.eigsh(k, 3, sigma=3, device=device), [2, 3, 4], 1e-12)


def test_every_copy_near_a_shift(device):
    k = laplacian(7, 7, 7)
    every = np.linalg.eigvalsh(k.toarray())
    wanted = np.sort(every[np.argsort(abs(every - 2.01))[:12]])
    assert_pairs(k, None, *trivet.eigsh(k, 12, sigma=2.01, device=device), wanted)


@settings(max_examples=25)
@given(
    seeds,
    dtypes,
    flags,
    strategies.sampled_from(["LM", "SM", "LA", "SA", "BE"]),
    strategies.sampled_from([None, "normal", "cayley", "buckling"]),
)
def test_eigsh_selects_as_scipy_documents(lib, seed, dtype, with_mass, which, mode):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(8, 70), rng.integers(1, 5)
    a, m = (dominant(rng, n, dtype, hermitian=True) + np.diag(rng.random(n)).astype(dtype) for _ in range(2))
    m = m if with_mass else np.eye(n, dtype=dtype)
    every = scipy.linalg.eigh(a.astype(complex), m.astype(complex), eigvals_only=True)
    gap = np.diff(every[2:-2]).argmax() + 2
    sigma = mode and 0.6 * every[gap] + 0.4 * every[gap + 1]
    numerator = {"normal": 1, "buckling": every, "cayley": every + (sigma or 0)}
    theta = numerator[mode] / (every - sigma) if mode else every
    order = np.argsort(abs(theta) if which[1] == "M" else theta)
    chosen = (
        np.r_[order[: k // 2], order[k // 2 - k :]] if which == "BE" else order[-k:] if which[0] == "L" else order[:k]
    )
    mass = lib.sparse(untidy(rng, m)) if with_mass else None
    w, v = map(
        lib.host, trivet.eigsh(lib.sparse(untidy(rng, a)), k, mass, sigma, which, mode=mode or "normal", **lib.options)
    )
    assert v.dtype == dtype
    epsilon = np.finfo(dtype).eps
    assert_pairs(
        a,
        m,
        w,
        v * np.sqrt(w) if mode == "buckling" else v,
        np.sort(every[chosen]),
        max(1e-8, 1000 * epsilon),
        1000 * epsilon,
    )


def test_given_inverses_are_used(device):
    k, m = line(80), line_mass(80)
    wanted, calls = scipy.linalg.eigh(k.toarray(), m.toarray(), eigvals_only=True), []

    def inverse_of(a):
        factors = scipy.sparse.linalg.splu(a.tocsc())
        return scipy.sparse.linalg.LinearOperator(a.shape, lambda v: calls.append(1) or factors.solve(v), dtype=float)

    operators = [scipy.sparse.linalg.aslinearoperator(a) for a in (k, m)]
    for given_inverse in {"sigma": 0, "OPinv": inverse_of(k)}, {"which": "SA", "Minv": inverse_of(m)}:
        calls.clear()
        assert_pairs(k, m, *trivet.eigsh(operators[0], 4, operators[1], device=device, **given_inverse), wanted[:4])
        assert calls
    assert_pairs(k, m, *trivet.eigsh(k, 4, m, sigma=0, OPinv=trivet.splu(k, device=device), device=device), wanted[:4])


@routes
def test_a_free_body(fem, device, route):
    k, _, coordinates = fem.beam(3, clamped=False)
    m = diagonal(np.ones(k.shape[0]))
    wanted = scipy.linalg.eigh(k.toarray(), eigvals_only=True, subset_by_index=(0, 11))
    w, v = trivet.modes(k, m, 12, coordinates, route=route, device=device)
    assert_pairs(k, m, w, v, wanted)
    assert abs(w[:6]).max() < 1e-9 * w[6]


@routes
def test_a_graph_in_pieces(lib, route):
    k = scipy.sparse.block_diag(
        [grid(20, free=True), line(30, free=True), scipy.sparse.csr_array((2, 2)), grid(20, free=True)], "csr"
    )
    w, v = map(lib.host, trivet.modes(lib.sparse(k), k=10, route=route, **lib.options))
    assert_pairs(k, None, w, v, np.linalg.eigvalsh(k.toarray())[:10])


def test_a_graph_in_more_pieces_than_modes(device):
    k = scipy.sparse.block_diag([line(3 + size, free=True) for size in range(30)], "csr")
    m = diagonal(k.diagonal())
    assert_pairs(k, m, *trivet.modes(k, m, 7, device=device), np.zeros(7))


@routes
@pytest.mark.parametrize("lumped", [True, False])
def test_massless_unknowns_give_no_spurious_values(device, route, lumped):
    k = grid(20)
    carried = diagonal(1.0 * (np.arange(400) % 7 == 0))
    carried = carried if lumped else carried @ (scipy.sparse.eye_array(400) + scipy.sparse.eye_array(400, k=1))
    m = carried.T @ carried
    wanted = 1 / scipy.linalg.eigh(m.toarray(), k.toarray(), eigvals_only=True)[:-9:-1]
    assert_pairs(k, m, *trivet.modes(k, m, 8, route=route, device=device), wanted)
    assert_pairs(k, m, *trivet.eigsh(k, 8, m, sigma=0, device=device), wanted)


@routes
def test_negative_values_and_penalties(device, route):
    well = grid(24) - diagonal(3 * np.exp(-(((np.arange(576) % 24 - 12) ** 2 + (np.arange(576) // 24 - 11) ** 2) / 30)))
    assert_pairs(well, None, *trivet.modes(well, route=route, device=device), np.linalg.eigvalsh(well.toarray())[:6])
    w, _ = trivet.modes(grid(26) + diagonal(1e30 * rim(26)), route=route, device=device)
    np.testing.assert_allclose(w, np.linalg.eigvalsh(grid(24).toarray())[:6], rtol=1e-8)


@given(seeds, dtypes, flags)
def test_modes_of_any_small_pencil(lib, seed, dtype, by_multigrid):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 50)
    k, m, count = (
        dominant(rng, n, dtype, hermitian=True),
        dominant(rng, n, dtype, hermitian=True),
        rng.integers(1, min(n, 9) + 1),
    )
    stored = (lib.sparse(untidy(rng, a)) for a in (k, m))
    w, v = map(lib.host, trivet.modes(*stored, count, route="amg" if by_multigrid else "auto", **lib.options))
    epsilon = np.finfo(dtype).eps
    wanted = scipy.linalg.eigh(k.astype(complex), m.astype(complex), eigvals_only=True)[:count]
    assert_pairs(k, m, w, v, wanted, max(1e-8, 1000 * epsilon), 1000 * epsilon)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("largest", [True, False])
def test_lobpcg_from_a_block_that_nearly_loses_rank(lib, dtype, largest):
    rng = np.random.default_rng(5)
    k = grid(14).astype(dtype)
    start = noise(rng, (196, 1), dtype) + (1e-7 * noise(rng, (196, 4), dtype)).astype(dtype)
    m = None if largest else trivet.amg(lib.sparse(k), **lib.options)
    epsilon = np.finfo(dtype).eps
    found = trivet.lobpcg(lib.sparse(k), lib.dense(start), M=m, tol=1e-30, maxiter=400, largest=largest, **lib.options)
    wanted = np.linalg.eigvalsh(grid(14).toarray())[:: -1 if largest else 1][:4]
    assert_pairs(k, None, *map(lib.host, found), wanted, 0, 500 * epsilon)


def test_lobpcg_with_functions_constraints_and_histories(device):
    k, m, rng = line(100, free=True), line_mass(100), np.random.default_rng(6)
    factors, shapes = scipy.sparse.linalg.splu((k + 0.01 * m).tocsc()), set()

    def precondition(block):
        shapes.add(block.ndim)
        return factors.solve(block)

    w, v, values, residuals = trivet.lobpcg(
        lambda block: k @ block,
        rng.standard_normal((100, 3)),
        scipy.sparse.linalg.aslinearoperator(m),
        precondition,
        np.ones((100, 1)),
        1e-11,
        60,
        False,
        retLambdaHistory=True,
        retResidualNormsHistory=True,
        device=device,
    )
    c = np.cos(np.arange(1, 4) * np.pi / 99)
    assert_pairs(k, m, w, v, 6 * (1 - c) / (2 + c), floor=1e-11)
    assert shapes == {2}
    assert len(values) == len(residuals) > 2
    assert np.array_equal(values[-1], w)
    assert residuals[-1].max() <= 1e-11 < residuals[0].max()


def test_lobpcg_warns_when_it_runs_out():
    with pytest.warns(UserWarning, match="Exited at iteration 2"):
        trivet.lobpcg(line(300), np.eye(300, 2), maxiter=2, largest=False)


def test_progress_is_shown(capsys):
    trivet.modes(grid(20), progress=True)
    assert "modes" in capsys.readouterr().err


def test_bad_pencils():
    k = line(30)
    with pytest.raises(ValueError, match="K is 30 x 30, but M is 29 x 29"):
        trivet.modes(k, line(29))
    with pytest.raises(ValueError, match="M is not positive semidefinite"):
        trivet.eigsh(k, 2, diagonal(np.r_[np.ones(29), -1e-3]), sigma=0)
    with pytest.raises(ValueError, match="pencil is singular"):
        trivet.eigsh(line(30, free=True), 2, line(30, free=True), sigma=0.5)
    with pytest.raises(ValueError, match="coordinates has 7 rows"):
        trivet.modes(k, coordinates=np.zeros((7, 3)))
    with pytest.raises(ValueError, match="OPinv needs sigma"):
        trivet.eigsh(k, OPinv=k)


def test_a_multiplier_hides_no_negative_value(device):
    tie = np.array([[1.0, 0, 0, 0, 0, -1]])
    inner = line(6).toarray() - np.eye(6)
    k, m = scipy.sparse.block_array([[inner, tie.T], [tie, scipy.sparse.csr_array((1, 1))]]), diagonal([1.0] * 6 + [0])
    free = scipy.linalg.null_space(tie)
    w, _ = trivet.modes(k, m, 2, device=device)
    np.testing.assert_allclose(w, np.linalg.eigvalsh(free.T @ inner @ free)[:2])
