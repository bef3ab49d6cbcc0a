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


def lowest_of(k, count):
    return np.linalg.eigvalsh(k.toarray())[:count]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_many_modes_with_massless_unknowns(device, dtype):
    k, m, epsilon = grid(8), diagonal(rim(8)), np.finfo(dtype).eps
    wanted = 1 / scipy.linalg.eigh(m.toarray(), k.toarray(), eigvals_only=True)[:-21:-1]
    k, m = k.astype(dtype), m.astype(dtype)
    for found in trivet.modes(k, m, 20, device=device), trivet.eigsh(k, 20, m, sigma=0, device=device):
        assert_pairs(k, m, *found, wanted, max(1e-8, 1000 * epsilon), 1000 * epsilon)


def test_many_modes_with_fixed_rows(device):
    inner = diagonal(1 - rim(40))
    k = inner @ grid(40) @ inner + diagonal(rim(40))
    along = 2 - 2 * np.cos(np.arange(1, 39) * np.pi / 39)
    assert_pairs(k, inner, *trivet.modes(k, inner, 100, device=device), np.sort(along + along[:, None], None)[:100])


@pytest.mark.parametrize("route", ["auto", "amg"])
@pytest.mark.parametrize(("width", "depth"), [(1, 100), (1, 5), (5, 1)])
def test_the_ground_state_of_a_well(device, route, width, depth):
    well = np.zeros((18, 18, 18))
    well[9 : 9 + width, 9 : 9 + width, 9 : 9 + width] = depth
    k = laplacian(18, 18, 18) - diagonal(well.ravel())
    wanted = np.sort(scipy.sparse.linalg.eigsh(k, 8, which="SA", v0=noise(np.random.default_rng(0), 18**3))[0])[:3]
    assert wanted[0] < 0
    assert_pairs(k, None, *trivet.modes(k, k=3, route=route, device=device), wanted)


@pytest.mark.parametrize(("route", "rows", "free"), [("auto", 100, 39), ("amg", 1000, 399)])
def test_penalties_in_most_rows(device, route, rows, free):
    k = line(rows) + diagonal(1e20 * (abs(np.arange(rows) - rows // 2) > free // 2))
    np.testing.assert_allclose(trivet.modes(k, route=route, device=device)[0], lowest_of(line(free), 6), rtol=1e-8)


def test_the_default_tolerance_of_lobpcg_heeds_small_values(device):
    k = grid(50).astype(np.float32)
    start = noise(np.random.default_rng(0), (2500, 3), np.float32)
    w, _ = trivet.lobpcg(k, start, M=trivet.amg(k, device=device), largest=False, device=device)
    along = 2 - 2 * np.cos(np.array([1, 2]) * np.pi / 51)
    np.testing.assert_allclose(w, along[0] + along[[0, 1, 1]], rtol=1e-3)


@pytest.mark.parametrize("options", [{"sigma": 0}, {"which": "SM"}])
def test_a_shift_on_a_repeated_eigenvalue(device, options):
    k = grid(4) - 4 * scipy.sparse.eye_array(16)
    w, v = trivet.eigsh(k, 5, device=device, **options)
    assert_pairs(k, None, w, v, np.sort([0, 0, 0, 0, np.sign(w.sum())]))


@given(seeds, strategies.sampled_from([np.float64, np.complex128]))
def test_a_shift_on_each_eigenvalue(device, seed, dtype):
    rng = np.random.default_rng(seed)
    a = dominant(rng, 12, dtype, hermitian=True) + np.diag(rng.random(12))
    every = np.linalg.eigvalsh(a)
    for sigma in every:
        wanted = np.sort(every[np.argsort(abs(every - sigma))[:3]])
        assert_pairs(a, None, *trivet.eigsh(a, 3, sigma=sigma, device=device), wanted)


def test_one_very_negative_value(device):
    k = line(100).tolil()
    k[40, 40] = -1e5
    found = trivet.modes(k, device=device)
    assert_pairs(k.tocsr(), None, *found, lowest_of(k, 6), floor=1e-15)
    assert found.route == "lu"
    assert found[0][-2] < found.counted_below < found[0][-1]
    assert "inertia" in found.notes[-1]


@routes
def test_a_mass_that_is_semidefinite_but_for_printing(device, route):
    u = np.array([[1, 2 / 3]])
    exact, printed = (scipy.sparse.block_diag(30 * [block], "csr") for block in (u.T @ u, (u.T @ u).round(8)))
    assert lowest_of(printed, 1) < -1e-9
    wanted = 1 / scipy.linalg.eigh(exact.toarray(), line(60).toarray(), eigvals_only=True)[:-5:-1]
    np.testing.assert_allclose(trivet.modes(line(60), printed, 4, route=route, device=device)[0], wanted, rtol=1e-7)


def test_an_unsymmetric_matrix_is_sent_to_eigs():
    with pytest.raises(ValueError, match=r"not symmetric; use .* eigs"):
        trivet.eigsh(scipy.sparse.triu(line(9)), 2)


def test_an_interval_holds_its_ends_and_may_be_empty(lib):
    k = lib.sparse(diagonal(np.arange(30.0) // 2))
    for between, most, wanted in [((3, 5), None, [3, 3, 4, 4, 5, 5]), ((3, 5), 3, [3, 3, 4]), ((3.2, 3.8), None, [])]:
        w, v = map(lib.host, trivet.modes(k, k=most, between=between, **lib.options))
        np.testing.assert_allclose(w, wanted)
        assert v.shape == (30, len(wanted))


def test_bad_intervals():
    for keywords, words in [
        ({"between": (2, 1)}, "ascend"),
        ({"between": (0, np.inf)}, "finite"),
        ({"between": 3}, "two ends"),
        ({"between": (0, 1), "route": "amg"}, "route lu"),
    ]:
        with pytest.raises(ValueError, match=words):
            trivet.modes(line(9), **keywords)


def growing(kind, n):
    """A line with a full last row and column, with twenty long ones, or in pieces of 30."""
    if kind == "pieces":
        return scipy.sparse.kron(diagonal(1 + np.arange(n // 30) / 10), line(30), "csr")
    width, rng = 1 if kind == "arrow" else 20, np.random.default_rng(0)
    border = scipy.sparse.random_array((width, n), density=1 / width, rng=rng) / n
    return scipy.sparse.block_array([[line(n), border.T], [border, diagonal(np.full(width, n**2.0))]], format="csr")


@pytest.mark.parametrize("kind", ["arrow", "border", "pieces"])
def test_the_shifts_do_not_grow_with_the_order(device, kind):
    matrices = [growing(kind, n) for n in (6000, 60000)]
    small, large = (trivet.modes(k, route="lu", device=device) for k in matrices)
    assert small.notes[0] == large.notes[0]
    wanted = scipy.sparse.linalg.eigsh(matrices[0], 6, sigma=0, v0=np.ones(matrices[0].shape[0]))[0]
    assert_pairs(matrices[0], None, *small, np.sort(wanted))


@pytest.mark.parametrize(("dtype", "copies"), [(np.float64, 1), (np.complex128, 12), (np.float32, 2)])
def test_many_modes_by_blocks(device, dtype, copies):
    """A dense K makes blocks pay. Twelve copies are more than a block holds."""
    rng, n = np.random.default_rng(0), 1104
    values, roots = np.repeat(np.sort(rng.uniform(1, 50, n // copies)), copies), rng.uniform(1, 2, n)
    q = roots[:, None] * np.linalg.qr(noise(rng, (n, n), np.result_type(dtype, float)))[0]
    k, m = scipy.sparse.csr_array((q * values) @ q.conj().T, dtype=dtype), diagonal(roots**2).astype(dtype)
    found, epsilon = trivet.modes((k + k.conj().T) / 2, m, 90, route="lu", device=device), np.finfo(dtype).eps
    assert found.notes[0].startswith("block Lanczos")
    assert_pairs(k, m, *found, values[:90], max(1e-8, 1000 * epsilon), 1000 * epsilon)
