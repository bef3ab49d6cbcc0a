import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, strategies
from problems import assert_close, dtypes, laplacian, scattered, seeds, untidy

import trivet

shapes = strategies.tuples(*3 * [strategies.integers(1, 40)])


def assert_is_product(lib, found, left, right, dtype):
    c = scipy.sparse.csr_array(tuple(lib.parts(found, "csr")[::-1]), tuple(found.shape))
    assert (c.dtype, c.has_canonical_format) == (dtype, True)
    assert c.nnz == np.count_nonzero((left != 0) @ (right != 0))
    assert_close(c.toarray(), left.astype(complex) @ right, dtype)


@given(seeds, dtypes, dtypes, shapes)
def test_spgemm_agrees_with_the_dense_product(lib, seed, a_type, b_type, shape):
    rng = np.random.default_rng(seed)
    left, right = scattered(rng, shape[:2], a_type), scattered(rng, shape[1:], b_type)
    found = trivet.spgemm(lib.sparse(untidy(rng, left)), lib.sparse(untidy(rng, right)), **lib.options)
    assert_is_product(lib, found, left, right, np.result_type(a_type, b_type))


@given(seeds, dtypes, shapes)
def test_a_plan_takes_new_values_and_new_patterns(lib, seed, dtype, shape):
    rng = np.random.default_rng(seed)
    left, right, other = (scattered(rng, sides, dtype) for sides in (shape[:2], shape[1:], shape[1:]))
    a, b = untidy(rng, left), untidy(rng, right)
    plan = trivet.SpgemmPlan(lib.sparse(a), lib.sparse(b), **lib.options)
    first = plan.product()
    plan.update(lib.dense(2 * a.data), lib.dense(-b.data))
    assert_is_product(lib, first, left, right, dtype)
    assert_is_product(lib, plan.product(), 2 * left, -right, dtype)
    np.testing.assert_array_equal(lib.host(plan.values()), -2 * lib.parts(first, "csr")[2])
    plan.update(lib.dense(a.data), lib.sparse(untidy(rng, other)))
    assert_is_product(lib, plan.product(), left, other, dtype)


def test_any_format_goes_in_and_the_family_of_a_comes_out():
    a = laplacian(3, 4)
    found = trivet.spgemm(scipy.sparse.csc_matrix(a, dtype=int), a.todia())
    assert isinstance(found, scipy.sparse.csr_matrix)
    np.testing.assert_array_equal(found.toarray(), (a @ a).toarray())
    assert trivet.spgemm(np.array([[1, 1]]), np.array([[1], [-1]])).data.tolist() == [0]
    assert trivet.spgemm(np.zeros((3, 0)), np.zeros((0, 2))).shape == (3, 2)


@pytest.mark.parametrize("multiply", [trivet.spgemm, trivet.SpgemmPlan])
def test_bad_factors_are_named(multiply):
    a, corrupt = laplacian(4), laplacian(4)
    corrupt.indices[2] = 77
    with pytest.raises(ValueError, match="as many columns"):
        multiply(a, laplacian(5))
    with pytest.raises(ValueError, match="77"):
        multiply(a, corrupt)


def test_two_libraries_do_not_mix(torch_lib):
    with pytest.raises(TypeError, match="one library"):
        trivet.spgemm(laplacian(4), torch_lib.sparse(laplacian(4)))
