"""The direct solver, against dense LAPACK."""

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import assume, given, strategies
from problems import assert_close, diagonal, dominant, dtypes, flags, grid, line, noise, scattered, seeds, untidy

import trivet

structures = strategies.sampled_from(["definite", "indefinite", "saddle", "symmetric", "general"])
orderings = strategies.sampled_from(["auto", "natural", "minimum_degree", "nested_dissection", "own"])


def matrix_of(rng, structure, dtype):
    n = rng.integers(2, 40)
    a = scattered(rng, (n, n), dtype) + noise(rng, n, dtype) * np.eye(n, dtype=dtype)[rng.permutation(n)]
    if structure == "definite":
        return dominant(rng, n, dtype, hermitian=True)
    if structure == "saddle":
        b = a[: rng.integers(1, n)]
        return np.block([[dominant(rng, n, dtype, hermitian=True), b.conj().T], [b, np.zeros((len(b),) * 2, dtype)]])
    return {"indefinite": a + a.conj().T, "symmetric": a + a.T, "general": a}[structure]


def well_conditioned(rng, structure, dtype):
    a = matrix_of(rng, structure, dtype)
    assume(np.linalg.cond(a.astype(complex)) < np.finfo(dtype).eps ** -0.5)
    return a


def backward_error(a, x, b):
    a, x = a.astype(np.clongdouble), x.astype(np.clongdouble)
    return (abs(b - a @ x) / (abs(a) @ abs(x) + abs(b))).max()


def assert_solves(a, x, b):
    assert x.dtype == a.dtype
    assert backward_error(a, x, b) <= (1e-12 if np.finfo(a.dtype).bits == 64 else 6e-6)


@given(seeds, dtypes, structures, orderings)
def test_solves_vectors_blocks_and_transposes(lib, seed, dtype, structure, ordering):
    rng = np.random.default_rng(seed)
    a = well_conditioned(rng, structure, dtype)
    ordering = lib.dense(rng.permutation(len(a))) if ordering == "own" else ordering
    f = trivet.factorize(lib.sparse(untidy(rng, a)), ordering=ordering, **lib.options)
    for trans, matrix in {"N": a, "T": a.T, "H": a.conj().T}.items():
        for b in noise(rng, len(a), dtype), noise(rng, (len(a), 3), dtype), noise(rng, (5, len(a)), dtype).T:
            assert_solves(matrix, lib.host(f.solve(lib.dense(b), trans)), b)
    assert f.report.backward_error <= (1e-12 if np.finfo(dtype).bits == 64 else 3e-6)
    symmetric = (a == a.T).all() or (a == a.conj().T).all()
    definite = (a == a.conj().T).all() and np.linalg.eigvalsh(a).min() > 0
    assert f.report.kind == ("cholesky" if definite else "ldl" if symmetric else "lu")


@given(seeds, dtypes, structures)
def test_inertia_determinant_and_condition(device, seed, dtype, structure):
    a = well_conditioned(np.random.default_rng(seed), structure, dtype)
    f, wide = trivet.factorize(a, device=device), a.astype(complex)
    condition, (sign, logarithm) = np.linalg.cond(wide, 1), np.linalg.slogdet(wide)
    allowed = 100 * len(a) * condition * np.finfo(dtype).eps
    assert f.slogdet() == pytest.approx((sign, logarithm), abs=allowed)
    assert isinstance(f.slogdet().sign, complex) == (a.dtype.kind == "c")
    assert 0.99 < f.rcond() * condition < 10
    if (a == a.conj().T).all():
        values = np.linalg.eigvalsh(wide)
        assert f.inertia == ((values > 0).sum(), (values < 0).sum(), 0)
    else:
        with pytest.raises(ValueError, match="Hermitian"):
            _ = f.inertia


@given(seeds, dtypes, flags, flags, strategies.sampled_from(["csr", "csc", "coo"]))
def test_one_triangle_stands_for_the_matrix(device, seed, dtype, lower, symmetric, form):
    rng = np.random.default_rng(seed)
    a = well_conditioned(rng, "symmetric" if symmetric else "indefinite", dtype)
    junk = np.triu(scattered(rng, a.shape, dtype), 1)
    given_part = scipy.sparse.coo_array(np.tril(a) + junk if lower else np.triu(a) + junk.T).asformat(form)
    f = trivet.factorize(given_part, triangle="lower" if lower else "upper", complex_symmetric=symmetric, device=device)
    b = noise(rng, len(a), dtype)
    assert_solves(a, f.solve(b), b)


@given(seeds, dtypes)
def test_update_takes_values_of_any_kind_and_other_patterns(lib, seed, dtype):
    rng = np.random.default_rng(seed)
    definite = dominant(rng, 20, dtype, hermitian=True)
    stored, b = scipy.sparse.csr_array(definite), noise(rng, 20, dtype)
    f = trivet.factorize(lib.sparse(stored), **lib.options)
    signs = np.resize(np.array([1, -1], dtype), 20)
    indefinite = definite + np.diag((signs - 1) * definite.diagonal())
    for a in indefinite, signs[:, None] * definite, 2 * definite:
        f.update(lib.dense(a[definite != 0]))
        assert_solves(a, lib.host(f.solve(lib.dense(b))), b)
    other = dominant(rng, 20, dtype)
    f.update(lib.sparse(untidy(rng, other)))
    assert_solves(other, lib.host(f.solve(lib.dense(b))), b)


def test_real_factors_take_complex_and_whole_numbers(device):
    f = trivet.factorize(line(4).astype(int), device=device)
    assert_close(f.solve([1j, 1j, 1j, 1j]), 1j * np.array([2, 3, 3, 2]))
    assert_close(f.solve(np.ones(8, int)[::2]), np.array([2.0, 3, 3, 2]))


def test_a_singular_matrix_is_called_singular(device):
    f = trivet.factorize(scipy.sparse.block_diag([grid(6, free=True), -line(5, free=True), line(3)]), device=device)
    assert f.inertia == (38, 4, 2)
    assert (f.inertia.zero, f.report.rank_deficiency) == (2, 2)
    assert f.report.singular_row < 41
    assert f.rcond() < 1e-14
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        f.solve(np.arange(44.0))
    assert trivet.factorize(np.ones((2, 2)), device=device).slogdet() == (0, -np.inf)


def test_a_named_kind_is_kept_or_refused(device):
    assert [trivet.factorize(line(5), kind, device=device).report.kind for kind in ("ldl", "lu")] == ["ldl", "lu"]
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        trivet.factorize(-line(5), "cholesky", device=device)
    with pytest.raises(ValueError, match=r"symmetric|Hermitian"):
        trivet.factorize(scipy.sparse.triu(line(5)), "ldl", device=device)
    f = trivet.factorize(line(5), "cholesky", device=device)
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        f.update(-line(5))
    with pytest.raises((ValueError, np.linalg.LinAlgError), match="update"):
        f.solve(np.ones(5))
    f.update(line(5))
    assert_close(f.solve(line(5) @ np.ones(5)), np.ones(5))


def test_the_factors_precondition_and_invert(device):
    a = grid(12)
    f, b = trivet.factorize(a, device=device), np.ones(144)
    assert trivet.solve(a, b, M=f, device=device).iterations == 1
    x, info = scipy.sparse.linalg.cg(a, b, M=f, maxiter=2)
    assert info == 0
    assert_close(x, f.solve(b))
    values, _ = trivet.eigsh(a, 3, sigma=0, OPinv=f, device=device)
    assert_close(values, np.linalg.eigvalsh(a.toarray())[:3], epsilons=1e6)


def test_the_same_input_gives_the_same_bits(device):
    a, b = grid(70) - 0.3 * scipy.sparse.eye_array(4900), noise(np.random.default_rng(0), 4900)
    assert np.array_equal(*(trivet.factorize(a, device=device).solve(b) for _ in range(2)))


def control_problem(n):
    """The KKT matrix of an interior-point step for the box-constrained control of Poisson's equation."""
    one = scipy.sparse.eye_array(n * n)
    a = scipy.sparse.block_array([[grid(n), -100 / n**2 * one, None], [None, one, one]])
    weights = diagonal(np.repeat([2, 1.001, 1], n * n))
    return scipy.sparse.block_array([[weights, a.T], [a, -1e-9 * scipy.sparse.eye_array(2 * n * n)]], format="csr")


def bordered(n):
    ones = np.ones((n * n, 1))
    return scipy.sparse.block_array([[grid(n, free=True), ones], [ones.T, None]], format="csr")


@pytest.mark.parametrize("build", [control_problem, bordered])
def test_pivoting_keeps_near_the_predicted_fill(device, build):
    a = build(80)
    x = noise(np.random.default_rng(0), a.shape[0])
    for kind in "auto", "lu":
        f = trivet.factorize(a, kind, device=device)
        assert abs(f.solve(a @ x) - x).max() < 1e-6
        assert f.report.entries <= 2 * f.report.predicted_entries


def test_max_bytes_is_a_limit(device):
    a = control_problem(40)
    needed = trivet.factorize(a, device=device).report.bytes
    assert trivet.factorize(a, max_bytes=needed, device=device).report.bytes <= needed
    with pytest.raises(MemoryError, match="need"):
        trivet.factorize(a, max_bytes=needed / 2, device=device)


def test_progress_draws_a_bar(capsys):
    trivet.factorize(grid(30), progress=True)
    assert "factors" in capsys.readouterr().err


def test_bad_arguments():
    a = line(3)
    for keywords, kind, words in [
        ({"kind": "qr"}, ValueError, "cholesky, ldl, lu"),
        ({"triangle": "left"}, ValueError, "lower, upper"),
        ({"ordering": "best"}, ValueError, "nested_dissection"),
        ({"ordering": [0, 1, 1]}, ValueError, "permutation"),
        ({"ordering": [0, 1]}, ValueError, "permutation"),
        ({"ordering": [0, 1, 2**32 + 2]}, ValueError, "permutation"),
        ({"ordering": [0.0, 1.0, 2.0]}, TypeError, "float64"),
        ({"pivot_threshold": 2}, ValueError, "pivot_threshold"),
        ({"tolerance": -1}, ValueError, "tolerance"),
    ]:
        with pytest.raises(kind, match=words):
            trivet.factorize(a, **keywords)
    with pytest.raises(ValueError, match="NaN"):
        trivet.factorize(a * np.nan)
    with pytest.raises(ValueError, match="needs 3 rows"):
        trivet.factorize(a).solve(np.ones(4))
    with pytest.raises(ValueError, match="trans is 'X'"):
        trivet.factorize(a).solve(np.ones(3), "X")
