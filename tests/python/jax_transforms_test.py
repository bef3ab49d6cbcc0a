"""trivet.jax. The oracles are NumPy's and JAX's dense routines, on the CPU."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from problems import assert_close, dominant, grid, noise, untidy

import trivet

jax = __import__("jax") if os.environ.get("TRIVET_REQUIRE_JAX") else pytest.importorskip("jax")
jnp, sparse, _ = map(importlib.import_module, ("jax.numpy", "jax.experimental.sparse", "trivet.jax"))
N = 9


@pytest.fixture
def place(device):
    if device == "gpu" and not os.environ.get("TRIVET_REQUIRE_GPU"):
        pytest.importorskip("cupy")
        if jax.default_backend() != "gpu":
            pytest.skip("JAX has no GPU")
    where = jax.devices(device)[0]
    with jax.default_device(where), jax.enable_x64():
        yield where


@pytest.fixture
def host():
    """For what does not depend on the device."""
    with jax.default_device(jax.devices("cpu")[0]), jax.enable_x64():
        yield


class Problem:
    """Its rows are not sorted, and it has duplicates."""

    def __init__(self, dtype=np.float64, form="csr"):
        self.rng, self.dtype, self.form = np.random.default_rng(3), dtype, form
        self.a = untidy(self.rng, dominant(self.rng, N, dtype))
        entries = self.a.tocoo()
        order = self.rng.permutation(entries.nnz) if form == "coo" else slice(None)
        self.rows, self.columns, self.values = entries.row[order], entries.col[order], entries.data[order]

    def noise(self, *shape):
        return noise(self.rng, shape, self.dtype)

    def batch(self, *shape):
        return self.values + 0.1 * self.noise(*shape, len(self.values))

    def matrix(self, values):
        return (values, (self.rows, self.columns)) if self.form == "coo" else (values, self.columns, self.a.indptr)

    def dense(self, values):
        return jnp.zeros((N, N), values.dtype).at[self.rows, self.columns].add(values)

    def compare(self, program, *inputs, place=None):
        """Of program(solve, logdet, *inputs), where solve takes the values and b, and logdet the values."""
        ours = lambda v, b: trivet.jax.solve(self.matrix(v), b), lambda v: trivet.jax.logdet(self.matrix(v), n=N)
        dense = lambda v, b: jnp.linalg.solve(self.dense(v), b), lambda v: jnp.linalg.slogdet(self.dense(v))[1]
        found = jax.tree.leaves(jax.jit(lambda *x: program(*ours, *x))(*inputs))
        with jax.default_device(jax.devices("cpu")[0]):
            wanted = jax.tree.leaves(jax.jit(lambda *x: program(*dense, *x))(*inputs))
        for x, y in zip(found, wanted, strict=True):
            assert x.dtype == y.dtype
            assert place is None or x.devices() == {place}
            assert_close(np.asarray(x), np.asarray(y), self.dtype, 200 if self.dtype == np.float32 else 1e4)


def loss_of(solve, logdet):
    return lambda values, b: jnp.sum(abs(solve(values, b) + 1) ** 2) + logdet(values)


def gradients(solve, logdet, values, b):
    return jax.value_and_grad(loss_of(solve, logdet), (0, 1))(values, b)


@pytest.mark.parametrize(
    ("dtype", "form", "columns"), [(np.float64, "coo", ()), (np.complex128, "csr", (2,)), (np.float32, "csr", ())]
)
def test_gradients_take_one_factorisation(place, work, dtype, form, columns):
    p = Problem(dtype, form)
    p.compare(gradients, p.values, p.noise(N, *columns), place=place)
    assert work() == (1, 1)


@pytest.mark.parametrize(("dtype", "form"), [(np.float64, "csr"), (np.complex128, "coo")])
def test_tangents(host, dtype, form):
    p = Problem(dtype, form)

    def program(solve, logdet, values, b, dvalues, db):
        both = jax.jvp(lambda v, b: (solve(v, b), logdet(v)), (values, b), (dvalues, db))
        return (
            both,
            jax.jvp(lambda b: solve(values, b), (b,), (db,)),
            jax.jvp(lambda v: solve(v, b), (values,), (dvalues,)),
        )

    p.compare(program, p.values, p.noise(N), p.batch(), p.noise(N))


@pytest.mark.parametrize("outer", [jax.jacfwd, jax.jacrev])
@pytest.mark.parametrize("inner", [jax.jacfwd, jax.jacrev])
def test_second_derivatives_take_one_factorisation(host, work, outer, inner):
    p = Problem()
    p.compare(lambda solve, _, *x: outer(inner(loss_of(solve, jnp.sum), (0, 1)), (0, 1))(*x), p.values, p.noise(N))
    assert work() == (1, 1)


def test_logdet_refuses_second_derivatives(host):
    p = Problem()
    with pytest.raises(NotImplementedError, match="second derivatives"):
        jax.hessian(lambda values: trivet.jax.logdet(p.matrix(values)))(p.values)


def test_mapped_values_are_one_batch(place, work):
    p = Problem(form="coo")
    p.compare(lambda *x: jax.vmap(lambda v, b: gradients(*x[:2], v, b))(*x[2:]), p.batch(5), p.noise(5, N), place=place)
    assert work() == (1, 1)


@pytest.mark.parametrize(
    ("axes", "batch", "shape"),
    [
        ([(None, 1)], (), (N, 4)),
        ([(None, 0), (None, 2)], (), (4, N, 2, 3)),
        ([(0, None)], (4,), (N, 2)),
        ([(0, None), (None, 0)], (4,), (3, N)),
        ([(None, 0), (0, None)], (4,), (3, N)),
        ([(1, 0), (0, 0)], (3, 4), (4, 3, N)),
    ],
)
def test_gradients_of_maps_along_any_axes(host, work, axes, batch, shape):
    p = Problem()

    def program(solve, logdet, values, b):
        f = loss_of(solve, logdet)
        for each in reversed(axes):
            f = jax.vmap(f, each)
        return jax.value_and_grad(lambda *x: jnp.sin(f(*x)).sum(), (0, 1))(values, b)

    p.compare(program, p.batch(*batch), p.noise(*shape))
    assert work() == (1, 1)


@pytest.mark.parametrize("columns", [(), (2,)])
def test_a_batch_needs_no_map(host, columns):
    p = Problem()
    values, b = p.batch(4), p.noise(4, N, *columns)
    dense = np.array([p.dense(v) for v in values])
    wanted = np.linalg.solve(dense, b.reshape(4, N, -1)).reshape(b.shape)
    assert_close(np.asarray(trivet.jax.solve(p.a, b, values=values)), wanted, epsilons=1e4)
    assert_close(np.asarray(trivet.jax.logdet(p.a, values=values)), np.linalg.slogdet(dense)[1])


def stepped(solve, values, b, scales, wrap=lambda step: step):
    step = wrap(lambda x, scale: (solve(scale * values, x + b), None))
    return jax.lax.scan(step, b, scales)[0].sum()


def test_a_scan_keeps_each_step_s_factors(place, work):
    p = Problem()
    inputs = p.values, p.noise(N), np.linspace(1, 2, 7)
    p.compare(lambda solve, _, *x: jax.grad(stepped, (1, 2, 3))(solve, *x), *inputs, place=place)
    assert work() == (1, 7)


@pytest.mark.parametrize("wrap", [lambda step: step, jax.checkpoint])
def test_a_scan_is_right_with_no_room_for_factors(host, work, wrap):
    p, trivet.jax.factor_cache.max_bytes = Problem(), 0
    inputs = p.values, p.noise(N), np.linspace(1, 2, 7)
    p.compare(lambda solve, _, *x: jax.grad(stepped, (1, 2, 3))(solve, *x, wrap), *inputs)
    assert (work()[0], trivet.jax.factor_cache.info().plans) == (1, 2)


def test_loops_branches_and_unused_calls(host):
    p = Problem()

    def program(solve, logdet, values, b):
        solve(0 * values, b)
        x = jax.lax.fori_loop(1, 9, lambda i, x: solve(i * values, x + b), b)
        return jax.lax.cond(x[0] > 0, lambda: solve(values, x), lambda: logdet(values) * x)

    p.compare(program, p.values, p.noise(N))


def test_a_backward_pass_may_come_after_other_calls(host, work):
    p = Problem()
    b = p.noise(N)
    _, back = jax.vjp(lambda v: trivet.jax.solve(p.matrix(v), b), p.values)
    for values in p.batch(8):
        trivet.jax.solve(p.matrix(values), b).block_until_ready()
    (wanted,) = jax.vjp(lambda v: jnp.linalg.solve(p.dense(v), b), p.values)[1](b)
    assert_close(np.asarray(back(b)[0]), np.asarray(wanted), epsilons=1e4)
    assert work() == (1, 9)
    trivet.jax.factor_cache.clear()
    assert_close(np.asarray(back(b)[0]), np.asarray(wanted), epsilons=1e4)


@pytest.mark.parametrize("family", ["BCOO", "BCSR"])
def test_sparse_arrays_may_be_traced_and_padded(place, work, family):
    rng = np.random.default_rng(4)
    dense, b = dominant(rng, N), noise(rng, N)
    rows, columns = dense.nonzero()
    with jax.default_device(jax.devices("cpu")[0]):
        a = getattr(sparse, family).fromdense(dense, nse=len(rows) + 3)
    arrays, tree = jax.tree.flatten(a)

    @jax.jit
    @jax.value_and_grad
    def loss(values, *indices):
        a = jax.tree.unflatten(tree, [values, *indices])
        return trivet.jax.solve(a, b).sum() + trivet.jax.logdet(a)

    for scale in 1, 2:
        value, gradient = loss(scale * np.asarray(a.data), *map(np.asarray, arrays[1:]))
        inverse = np.linalg.inv(scale * dense)
        wanted = (inverse.T - np.outer(inverse.sum(0), inverse @ b))[rows, columns]
        assert value == pytest.approx((inverse @ b).sum() + np.linalg.slogdet(scale * dense)[1], rel=1e-11)
        assert_close(np.asarray(gradient), np.r_[wanted, 0, 0, 0], epsilons=1e4)
    assert work() == (1, 2)


def test_mapped_sparse_arrays_may_differ_in_their_patterns(host):
    rng = np.random.default_rng(5)
    dense, b = np.array([dominant(rng, N) for _ in range(3)]), noise(rng, (3, N))
    a = sparse.BCOO.fromdense(dense, n_batch=1)
    found = sparse.grad(lambda a: jax.vmap(trivet.jax.solve)(a, b).sum())(a).todense()
    wanted = jax.grad(lambda a: jax.vmap(jnp.linalg.solve)(a, b).sum())(dense) * (dense != 0)
    assert_close(np.asarray(found), np.asarray(wanted), epsilons=1e4)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
def test_scipy_s_matrices_without_doubles(host, form):
    a, b = scipy.sparse.csr_array(dominant(np.random.default_rng(6), N)).asformat(form), np.arange(N)
    with jax.enable_x64(False):
        x = trivet.jax.solve(a, b, values=None if form == "lil" else 1 * a.data)
    assert x.dtype == np.float32
    assert_close(np.asarray(x), np.linalg.solve(a.toarray(), b), np.float32)


def test_a_bad_matrix_gives_nan_and_spoils_no_other(place):
    p = Problem()
    b, values = p.noise(N), np.array([p.values, np.where(p.rows == 2, 0, p.values), np.nan * p.values])
    wanted = np.linalg.solve(p.a.toarray(), b)
    solve = jax.jit(lambda v: trivet.jax.solve(p.matrix(v), b))
    with pytest.warns(RuntimeWarning, match="singular"):
        assert np.isnan(np.asarray(solve(values[1]))).all()
    assert np.isnan(np.asarray(solve(values[2]))).all()
    assert_close(np.asarray(solve(values[0])), wanted, epsilons=1e4)
    with pytest.warns(RuntimeWarning):
        x = np.asarray(jax.vmap(solve)(values))
    assert np.isnan(x[1:]).all()
    assert_close(x[0], wanted, epsilons=1e4)


def test_the_logarithm_of_a_singular_or_an_indefinite_matrix(host):
    a = grid(3, free=True)
    value, gradient = jax.value_and_grad(lambda v: trivet.jax.logdet(a, values=v))(0 * a.data)
    assert value == -np.inf
    assert np.isnan(gradient).all()
    assert trivet.jax.logdet(-grid(3)) == pytest.approx(np.linalg.slogdet(grid(3).toarray())[1])
    with pytest.warns(RuntimeWarning, match="not positive definite"):
        assert np.isnan(trivet.jax.logdet(-grid(3), kind="cholesky"))


def test_empty_operands(host):
    p, none = Problem(), np.zeros(0, int)
    assert trivet.jax.solve(p.a, np.zeros((N, 0))).shape == (N, 0)
    assert trivet.jax.solve(p.a, np.zeros((0, N)), values=p.batch(0)).shape == (0, N)
    assert trivet.jax.logdet((np.zeros(0), (none, none)), n=0) == 0


def test_mistakes_get_errors_that_say_so(host):
    p, solve, logdet = Problem(form="coo"), trivet.jax.solve, trivet.jax.logdet
    b, a = np.ones(N), p.matrix(p.values)
    for call, error, text in [
        (lambda: solve(p.a, b[1:]), ValueError, r"b has the shape \(8,\), but a matrix with 9 rows"),
        (lambda: solve(p.a, b, values=p.values[1:]), ValueError, f"A stores {p.a.nnz} entries"),
        (lambda: solve(p.a, np.ones((3, N)), values=p.batch(4)), ValueError, r"batch of 4 .* needs \(4, 9\)"),
        (lambda: solve(p.a[:, 1:], b), ValueError, "square"),
        (lambda: solve((p.values, (p.rows[1:], p.columns)), b), ValueError, "indices of rows"),
        (lambda: solve((p.values, (p.values, p.columns)), b), TypeError, "integers"),
        (lambda: solve(np.eye(N), b), TypeError, "BCOO"),
        (lambda: solve(p.a, b, triangle="lower"), TypeError, "triangle is no option"),
        (lambda: logdet(a), ValueError, "give n"),
        (lambda: logdet(p.a, n=4), ValueError, "n is 4, but A has 9 rows"),
        (lambda: solve(a, b[1:]).block_until_ready(), Exception, "row 8, but its rows are 0 to 7"),
        (lambda: logdet((p.values, (p.rows, p.columns + 1)), n=N).block_until_ready(), Exception, "column|ind"),
    ]:
        with pytest.raises(error, match=text):
            call()


def test_neither_framework_is_imported_unasked():
    code = "import sys, trivet; assert not {'jax', 'torch'} & set(sys.modules); import trivet.jax"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)
