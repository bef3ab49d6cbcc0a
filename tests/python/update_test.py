"""New values and new matrices for a plan, also after the old matrix was reordered in place."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, strategies
from problems import assert_close, dominant, laplacian, noise, seeds, untidy

import trivet

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PLANS = {
    "direct": trivet.TriangularSolver,
    "sweeps": lambda a, **o: trivet.TriangularSolver(a, method="jacobi", **o),
    "ilu0": trivet.ilu0,
    "ic0": trivet.ic0,
}
plans = strategies.sampled_from(sorted(PLANS))
forms = strategies.sampled_from(["csr", "csc", "coo", "bsr"])


def shuffled(rng, dense, form):
    """Unsorted, in the given format."""
    a = untidy(rng, dense.T if form == "csc" else dense)
    if form == "bsr":
        return scipy.sparse.bsr_array((a.data.reshape(-1, 1, 1), a.indices, a.indptr), a.shape)
    return a.T if form == "csc" else a.asformat(form)


def assert_solves_like_a_new_plan(plan, name, dense, b):
    assert_close(plan.solve(b), PLANS[name](dense).solve(b), epsilons=1e8 if name == "sweeps" else 1000)


@pytest.mark.parametrize("name", PLANS)
def test_a_product_that_a_sum_sorts(name):
    factor, b = scipy.sparse.csr_array([[2.0, 1], [0, 3]]), np.ones(2)
    a = factor.T.tocsr() @ factor
    plan, before = PLANS[name](a), a.indices.copy()
    a.sum()
    assert list(a.indices) != list(before)
    plan.update(a.data)
    assert_close(plan.solve(b), np.array([0.25, 0.05]) if name in ("direct", "sweeps") else np.array([4, 1]) / 18)


def test_values_in_an_unknown_order_are_refused_by_every_kind_of_plan():
    for make in trivet.Solver, trivet.amg, trivet.splu, lambda a: trivet.SpgemmPlan(a, a):
        a = laplacian(6) @ laplacian(6)
        plan = make(a)
        a.sum()
        with pytest.raises(ValueError, match="order of these values is unknown"):
            plan.update(*[a.data**3] * (2 if isinstance(plan, trivet.SpgemmPlan) else 1))


@given(seeds, plans, forms)
def test_values_follow_a_matrix_that_was_sorted_in_place(seed, name, form):
    rng = np.random.default_rng(seed)
    dense, b = dominant(rng, 20, hermitian=True), noise(rng, 20)
    a = shuffled(rng, dense, form)
    plan, original = PLANS[name](a), a.data.copy()
    a.sum_duplicates()
    plan.update(0.3 * a.data)
    assert_solves_like_a_new_plan(plan, name, 0.3 * dense, b)
    for unknown in 5 * original, a.data**3:
        with pytest.raises(ValueError, match=r"pass the whole matrix"):
            plan.update(unknown)
    assert_solves_like_a_new_plan(plan, name, 0.3 * dense, b)
    a.data[a.data > 1] *= 3
    plan.update(a.data)
    assert_solves_like_a_new_plan(plan, name, a.toarray(), b)


@given(seeds, plans, forms, forms)
def test_a_whole_matrix_is_always_right(seed, name, first_form, second_form):
    rng = np.random.default_rng(seed)
    dense, other, b = dominant(rng, 20, hermitian=True), dominant(rng, 20, hermitian=True), noise(rng, 20)
    plan = PLANS[name](shuffled(rng, dense, first_form))
    for new in 2 * dense, other:
        a = shuffled(rng, new, second_form)
        plan.update(a)
        assert_solves_like_a_new_plan(plan, name, new, b)
        plan.update(a.data / 7)
        assert_solves_like_a_new_plan(plan, name, new / 7, b)
    plan.update(dense)
    assert_solves_like_a_new_plan(plan, name, dense, b)


@pytest.mark.parametrize("name", PLANS)
def test_every_library_s_matrices_update_a_plan(lib, name):
    rng = np.random.default_rng(3)
    dense, b = dominant(rng, 30, hermitian=True), noise(rng, 30)
    a = untidy(rng, dense)
    a.indptr, a.indices = a.indptr.astype(np.int32), a.indices.astype(np.int32)
    stored, wanted = lib.sparse(a.copy()), PLANS[name](dense).solve(b)
    plan = PLANS[name](stored, **lib.options)
    if lib.name != "torch":
        stored.sort_indices()
        plan.update(stored.data * 3)
        assert_close(lib.host(plan.solve(lib.dense(b))), wanted / 3, epsilons=1e8)
    for scale, new in (2, a), (4, scipy.sparse.csr_array(dense)):
        new = scipy.sparse.csr_array((scale * new.data, new.indices, new.indptr), new.shape)
        plan.update(lib.sparse(new))
        assert_close(lib.host(plan.solve(lib.dense(b))), wanted / scale, epsilons=1e8)


def test_the_same_pattern_is_not_analysed_again():
    a = laplacian(5, 5)
    m = trivet.ilu0(a)
    analysed = m._factors
    m.update(2 * a)
    m.update(3 * a.data)
    assert m._factors is analysed


@pytest.mark.parametrize("name", PLANS)
def test_a_refused_update_leaves_the_plan_as_it_was(name):
    a, b = laplacian(5), np.ones(5)
    plan, corrupt = PLANS[name](a), a.copy()
    corrupt.indices[3] = 99
    for new, kind, named in (
        (laplacian(6), ValueError, "shape"),
        (1j * a, TypeError, "complex"),
        (corrupt, ValueError, "99"),
    ):
        with pytest.raises(kind, match=named):
            plan.update(new)
        assert_solves_like_a_new_plan(plan, name, a, b)
    plan.update(2 * a.data)
    assert_solves_like_a_new_plan(plan, name, 2 * a, b)
