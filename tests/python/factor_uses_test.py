"""Batches, selected inverses, samples and Schur complements, against dense LAPACK."""

import numpy as np
import pytest
import scipy.sparse
from factorize_test import assert_solves, structures, well_conditioned
from hypothesis import given, strategies
from problems import dominant, dtypes, grid, line, noise, seeds, untidy

import trivet

formats = strategies.sampled_from(["csr", "csc", "coo", "bsr"])


def assert_near_inverse(found, wanted, a):
    backward_error = 1e-12 if np.finfo(a.dtype).bits == 64 else 1e-5
    assert found.dtype == a.dtype
    assert abs(found - wanted).max(initial=0) <= backward_error * np.linalg.cond(a) * abs(wanted).max(initial=1e-9)


def stored_as(rng, a, form):
    """With duplicates and in any order. Also returns the row and the column of each value."""
    m = untidy(rng, a)
    m = m.tobsr((len(a), 1) if len(a) % 2 else (2, 2)) if form == "bsr" else m.asformat(form)
    numbered = m.copy()
    numbered.data = np.arange(1, m.data.size + 1).reshape(m.data.shape)
    entries = numbered.tocoo()
    order = np.argsort(entries.data)
    return m, entries.row[order].reshape(m.data.shape), entries.col[order].reshape(m.data.shape)


@given(seeds, dtypes, structures)
def test_the_selected_inverse_has_each_entry_once(lib, seed, dtype, structure):
    rng = np.random.default_rng(seed)
    a = well_conditioned(rng, structure, dtype)
    m, inverse = scipy.sparse.csr_array(a) if lib.name == "torch" else untidy(rng, a), np.linalg.inv(a.astype(complex))
    stored = scipy.sparse.csr_array((np.ones(m.nnz), m.indices, m.indptr), m.shape).toarray() != 0
    f = trivet.factorize(lib.sparse(m), **lib.options)
    for trans, wanted in {"N": inverse, "T": inverse.T, "H": inverse.conj().T}.items():
        found = scipy.sparse.csr_array(tuple(lib.parts(f.selected_inverse(trans), "csr")[::-1]), m.shape)
        assert found.nnz == stored.sum()
        assert_near_inverse(found.toarray(), stored * wanted, a)
    assert_near_inverse(np.where(np.eye(len(a)), lib.host(f.inverse_diagonal()), 0), np.diag(inverse.diagonal()), a)


@given(seeds, dtypes, structures, formats)
def test_values_keep_the_order_of_any_format(device, seed, dtype, structure, form):
    rng = np.random.default_rng(seed)
    a = well_conditioned(rng, structure, dtype)
    m, rows, columns = stored_as(rng, a, form)
    inverse = np.linalg.inv(a.astype(complex))
    f = trivet.factorize(m, device=device)
    halved = f.refactored(m.data / 2)
    assert_near_inverse(f.selected_inverse_values(), inverse[rows, columns], a)
    assert_near_inverse(halved.selected_inverse_values("T"), 2 * inverse[columns, rows], a)

    batch = trivet.factorize(m, values=np.stack([m.data, 4 * m.data]), device=device)
    assert_near_inverse(batch.selected_inverse_values("T"), np.multiply.outer([1, 0.25], inverse[columns, rows]), a)
    b = noise(rng, (2, len(a)), dtype)
    for scale, x, side in zip([1, 4], batch.solve(b), b, strict=True):
        assert_solves(scale * a, x, side)


@given(seeds, dtypes)
def test_a_batch_solves_each_system(lib, seed, dtype):
    rng = np.random.default_rng(seed)
    a = dominant(rng, rng.integers(1, 30), dtype)
    pattern = scipy.sparse.csr_array(a)
    systems = [a * rng.uniform(0.9, 1, a.shape).astype(a.real.dtype) for _ in range(rng.integers(1, 6))]
    values = np.stack([each[a != 0] for each in systems])
    pattern.data[:] = 0
    old = trivet.factorize(lib.sparse(pattern), values=lib.dense(2 * values), **lib.options)
    batch = old.refactored(lib.dense(np.asfortranarray(values)))
    assert len(batch) == len(systems)
    for b in noise(rng, (len(systems), len(a)), dtype), noise(rng, (len(systems), len(a), 3), dtype):
        for k, x in enumerate(lib.host(batch.solve(lib.dense(b), "H"))):
            assert_solves(systems[k].conj().T, x, b[k])
    assert_solves(2 * systems[-1], lib.host(old.solve(lib.dense(b)))[-1], b[-1])
    old.update(lib.dense(values))
    np.testing.assert_allclose(old.slogdet(), np.linalg.slogdet(np.stack(systems)), rtol=1e-4, atol=1e-4)
    assert not batch.failures
    assert batch.report.backward_errors.shape == (len(systems),)


def test_a_system_that_fails_gets_nan_and_a_cause(device):
    a, free = line(6), line(6, free=True)
    values = np.stack([a.data, free.data, np.nan * a.data, -a.data])
    batch = trivet.factorize(a, values=values, device=device)
    b = np.arange(24).reshape(4, 6) * (1 + 2j)
    with pytest.warns(RuntimeWarning, match="2 of 4 systems failed.*number 1.*singular"):
        x = batch.solve(b)
    assert np.isnan(x[1:3]).all()
    np.testing.assert_allclose([a @ x[0], -a @ x[3]], b[[0, 3]], atol=1e-11)
    assert list(batch.failures) == [1, 2]
    assert "NaN" in batch.failures[2]
    assert list(batch.report.apart) == [False, True, True, False]
    with pytest.warns(RuntimeWarning, match="1 of 4"):
        assert batch.inertia.tolist() == [[6, 0, 0], [5, 0, 1], [0, 0, 0], [0, 6, 0]]


def test_shapes_that_disagree_are_named():
    a = line(4)
    batch = trivet.factorize(a, values=np.stack([a.data] * 3))
    for call, words in [
        (lambda: trivet.factorize(a, values=a.data), r"values has the shape \(10,\), but needs \(systems, 10\)"),
        (lambda: trivet.factorize(a, values=np.empty((0, 10))), "not 0"),
        (lambda: batch.update(np.ones((2, 10))), r"needs \(3, 10\)"),
        (lambda: batch.solve(np.ones(4)), r"b has the shape \(4,\), but needs \(3, 4\)"),
        (lambda: trivet.factorize(a).sample(np.ones(3)), "z has the shape"),
        (lambda: trivet.schur_complement(a, [4]), "among A's 4"),
        (lambda: trivet.schur_complement(a, [1, 1]), "twice"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
    with pytest.raises(TypeError, match="known order"):
        trivet.factorize(a.toarray(), values=np.ones((2, 10)))
    with pytest.raises(TypeError, match="complex"):
        batch.update(1j * np.ones((3, 10)))
    with pytest.raises(TypeError, match="numbers of rows"):
        trivet.schur_complement(a, np.ones(4, bool))


def test_samples_have_the_inverse_as_their_covariance(lib):
    a = grid(7)
    f = trivet.factorize(lib.sparse(a), **lib.options)
    root = lib.host(f.sample(lib.dense(np.eye(49))))
    np.testing.assert_allclose(root @ root.T, np.linalg.inv(a.toarray()), atol=1e-13)
    np.testing.assert_allclose(lib.host(f.sample(lib.dense(np.ones(49)))), root.sum(1), atol=1e-13)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        f.refactored(lib.dense(-a.data)).sample(lib.dense(np.ones(49)))


@given(seeds, dtypes)
def test_the_schur_complement_has_the_order_of_its_rows(lib, seed, dtype):
    rng = np.random.default_rng(seed)
    a = dominant(rng, rng.integers(1, 80), dtype)
    rows, others = np.split(rng.permutation(len(a)), [rng.integers(0, len(a) + 1)])
    wanted = a[rows][:, rows] - a[rows][:, others] @ np.linalg.solve(a[others][:, others], a[others][:, rows])
    found = trivet.schur_complement(lib.sparse(untidy(rng, a)), lib.dense(rows), **lib.options)
    assert_near_inverse(lib.host(found), wanted, a)
