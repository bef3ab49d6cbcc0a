import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given, strategies
from problems import dtypes, laplacian, scattered, seeds, untidy

import trivet


def entries_of_factors(a, order):
    ordered = scipy.sparse.csc_array(a[order][:, order])
    return scipy.sparse.linalg.splu(ordered, permc_spec="NATURAL", diag_pivot_thresh=0).L.nnz


@given(seeds, dtypes, strategies.integers(1, 150), strategies.sampled_from(["least_fill", "quick"]))
def test_the_order_is_a_permutation_that_depends_on_the_graph_alone(lib, seed, dtype, n, effort):
    rng = np.random.default_rng(seed)
    a = untidy(rng, scattered(rng, (n, n), dtype))
    order = lib.host(trivet.nested_dissection(lib.sparse(a), effort=effort, **lib.options))
    assert order.dtype == a.indices.dtype
    np.testing.assert_array_equal(np.sort(order), np.arange(n))
    stored = scipy.sparse.csr_array((np.ones(a.nnz), a.indices, a.indptr), a.shape)
    np.testing.assert_array_equal(order, trivet.nested_dissection(scipy.sparse.tril(stored + stored.T), effort=effort))


def test_a_cube_fills_less_than_in_superlus_minimum_degree_order(lib):
    a = scipy.sparse.csr_array(laplacian(18, 18, 18))
    order = lib.host(trivet.nested_dissection(lib.sparse(a), **lib.options))
    theirs = scipy.sparse.linalg.splu(a.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
    assert entries_of_factors(a, order) < theirs.L.nnz


def test_any_format_and_type_gives_the_same_order():
    a = scipy.sparse.csr_array(laplacian(12, 13))
    zeros = scipy.sparse.csr_array((np.zeros(a.nnz), a.indices, a.indptr), a.shape)
    for same in (a.tocsc(), a.tocoo(), a.astype(bool), a.astype(int), a.toarray(), zeros, np.nan * a):
        np.testing.assert_array_equal(trivet.nested_dissection(same), trivet.nested_dissection(a))
    assert trivet.nested_dissection(scipy.sparse.csr_array((0, 0))).shape == (0,)


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="square"):
        trivet.nested_dissection(np.ones((2, 3)))
    with pytest.raises(ValueError, match="use 'least_fill' or 'quick'"):
        trivet.nested_dissection(np.eye(2), effort="best")
    broken = scipy.sparse.csr_array(np.eye(3))
    broken.indices[1] = 7
    with pytest.raises(ValueError, match="7"):
        trivet.nested_dissection(broken)
