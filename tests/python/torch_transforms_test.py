"""trivet.torch's logdet and batches, and its calls under torch.func and torch.compile. torch.linalg is the oracle."""

import numpy as np
import pytest
from problems import dominant, grid, line, noise, residual, untidy

import trivet

N = 8


@pytest.fixture
def torch(torch_lib):
    __import__("trivet.torch")
    torch_lib.module.compiler.reset()
    return torch_lib.module


class Problem:
    """Its rows are not sorted, and it has duplicates."""

    def __init__(self, lib, dtype=np.float64, as_arrays=False, **options):
        self.lib, self.rng, self.dtype, self.options = lib, np.random.default_rng(3), dtype, options
        a = untidy(self.rng, dominant(self.rng, N, dtype))
        self.a = tuple(map(lib.dense, (a.data, a.indices, a.indptr))) if as_arrays else lib.sparse(a)
        self.values, self.places = lib.dense(a.data), lib.dense(N * a.tocoo().row.astype(int) + a.indices)

    def noise(self, *shape):
        return self.lib.dense(noise(self.rng, shape, self.dtype))

    def batch(self, *shape):
        return self.values + 0.1 * self.noise(*shape, len(self.values))

    def dense(self, values):
        return values.new_zeros(*values.shape[:-1], N * N).index_add(-1, self.places, values).unflatten(-1, (N, N))

    def solve(self, values, b):
        return trivet.torch.solve(self.a, b, values=values, **self.options)

    def logdet(self, values):
        return trivet.torch.logdet(self.a, values=values)

    def compare(self, program, *inputs, wrap=lambda f: f):
        """Of program(solve, logdet, *inputs), where solve takes the values and b, and logdet the values."""
        torch = self.lib.module

        # PyTorch's own solve and slogdet have wrong rules for some of the nested transforms.
        def solve(values, b):
            inverse = torch.linalg.inv(self.dense(values))
            return inverse @ b if b.ndim > values.ndim else (inverse @ b[..., None])[..., 0]

        found = wrap(program)(self.solve, self.logdet, *inputs)
        wanted = program(solve, lambda values: torch.linalg.slogdet(self.dense(values))[1], *inputs)
        tolerance = 1e-4 if self.dtype == np.float32 else 1e-10
        torch.testing.assert_close(found, wanted, rtol=tolerance, atol=tolerance)


def loss(solve, logdet, values, b):
    return (solve(values, b) + 1).abs().square().sum() + logdet(values).sin().sum()


def with_backward(f):
    def gradients(solve, logdet, *inputs):
        inputs = [x.detach().requires_grad_() for x in inputs]
        value = f(solve, logdet, *inputs)
        value.backward()
        return value, [x.grad for x in inputs]

    return gradients


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
@pytest.mark.parametrize(("batch", "columns"), [((), ()), ((), (2,)), ((3,), ()), ((3,), (2,))])
def test_a_pattern_is_analysed_once_and_the_gradient_reuses_the_factors(torch, torch_lib, work, dtype, batch, columns):
    p = Problem(torch_lib, dtype, direct=None if batch else True)
    for _ in range(2):
        p.compare(with_backward(loss), p.batch(*batch), p.noise(*batch, N, *columns))
    assert work() == (1, 2)


def test_the_automatic_solver_is_kept_too(torch, torch_lib, work):
    p = Problem(torch_lib, rtol=1e-13)
    for _ in range(3):
        p.compare(with_backward(lambda solve, _, *x: solve(*x).square().sum()), p.batch(), p.noise(N))
    assert work() == (1, 3)


@pytest.mark.parametrize("batch", [(), (2,)])
def test_logdet_passes_gradcheck(torch, torch_lib, batch):
    p = Problem(torch_lib, np.complex128)
    assert torch.autograd.gradcheck(p.logdet, p.batch(*batch).requires_grad_(), check_forward_ad=True, fast_mode=True)


@pytest.mark.parametrize("options", [{"direct": True}, {"rtol": 1e-13}])
def test_batches_have_second_derivatives(torch, torch_lib, options):
    p = Problem(torch_lib, np.complex128, **options)
    inputs = p.batch(2).requires_grad_(), p.noise(2, N).requires_grad_()
    assert torch.autograd.gradcheck(p.solve, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(p.solve, inputs, fast_mode=True)


@pytest.mark.parametrize("options", [{"direct": True}, {"rtol": 1e-13}])
@pytest.mark.parametrize("name", ["grad", "jacrev", "jacfwd"])
def test_transforms(torch, torch_lib, options, name):
    p = Problem(torch_lib, **options)
    p.compare(getattr(torch.func, name)(loss, (2, 3)), p.values, p.noise(N))


@pytest.mark.parametrize(
    ("outer", "inner"), [("jacfwd", "jacrev"), ("jacrev", "jacrev"), ("jacrev", "jacfwd"), ("jacfwd", "jacfwd")]
)
def test_second_derivatives_take_one_factorisation(torch, torch_lib, work, outer, inner):
    p, outer, inner = Problem(torch_lib, direct=True), getattr(torch.func, outer), getattr(torch.func, inner)
    p.compare(outer(inner(lambda solve, _, *x: solve(*x).sin().sum(), (2, 3)), (2, 3)), p.values, p.noise(N))
    assert work() == (1, 1)
    with pytest.raises(NotImplementedError, match="second derivatives"):
        outer(inner(p.logdet))(p.values)


@pytest.mark.parametrize(
    ("axes", "batch", "shape"),
    [
        ([(None, 1)], (), (N, 4)),
        ([(0, None)], (4,), (N, 2)),
        ([(0, None), (None, 0)], (4,), (3, N)),
        ([(None, 0), (0, None)], (4,), (3, N)),
        ([(1, 0), (0, 0)], (3, 4), (4, 3, N)),
    ],
)
def test_maps_of_gradients_and_gradients_of_maps(torch, torch_lib, work, axes, batch, shape):
    p = Problem(torch_lib, direct=True)

    def over_axes(f):
        for each in reversed(axes):
            f = torch.func.vmap(f, (None, None, *each))
        return f

    inputs = p.batch(*batch), p.noise(*shape)
    p.compare(over_axes(torch.func.grad(loss, (2, 3))), *inputs)
    p.compare(with_backward(lambda *x: over_axes(loss)(*x).sin().sum()), *inputs)
    assert work() == (1, 1)


def test_triangular_solves_are_mapped_too(torch, torch_lib):
    p = Problem(torch_lib)
    values, b = p.batch(3), p.noise(N, 1)

    def ours(v):
        return trivet.torch.spsolve_triangular(p.a, b, values=v)

    def dense(v):
        return torch.linalg.solve_triangular(p.dense(v), b, upper=False)

    torch.testing.assert_close(*(torch.func.vmap(torch.func.jacrev(f))(values) for f in (ours, dense)))


@pytest.mark.parametrize("name", ["jacrev", "jacfwd"])
def test_eigenvalues_and_modes_take_the_transforms(torch, torch_lib, name):
    a, transform = torch_lib.sparse(line(4)), getattr(torch.func, name)
    values = torch_lib.dense(
        line(4).data + 0.1 * noise(np.random.default_rng(1), (2, 4))[:, sum(line(4).nonzero()) // 2]
    )
    places = tuple(a.to_sparse_coo().indices())

    def ours(values):
        w, v = trivet.torch.modes(a, k=2, values=values, tol=1e-12)
        d, e = values[::3], (values[1::3] + values[2::3]) / 2
        return w + v[0] ** 2, trivet.torch.eigvalsh_tridiagonal(d, e)

    def dense(values):
        whole = values.new_zeros(4, 4).index_put(places, values)
        w, v = torch.linalg.eigh((whole + whole.T) / 2)
        return w[:2] + v[0, :2] ** 2, w

    torch.testing.assert_close(*(torch.vmap(transform(f))(values) for f in (ours, dense)))
    torch.testing.assert_close(*(transform(torch.vmap(f))(values) for f in (ours, dense)))
    for output in range(2):
        with pytest.raises(NotImplementedError, match="second derivatives"):
            transform(transform(lambda x, output=output: ours(x)[output]))(values[0])


def test_steps_keep_their_factors_until_the_backward_pass(torch, torch_lib, work):
    p = Problem(torch_lib, direct=True)

    def steps(solve, _, values, x):
        for step in range(1, 8):
            x = solve(step * values, x + 1)
        return x.sum()

    p.compare(with_backward(steps), p.values, p.noise(N))
    assert work() == (1, 7)
    trivet.torch.factor_cache.max_bytes = 0
    for p.options in {"direct": True}, {"rtol": 1e-13}:
        p.compare(with_backward(steps), p.batch(), p.noise(N))
        assert trivet.torch.factor_cache.info().plans == 2


def test_values_that_change_in_place_are_factored_again(torch, torch_lib):
    p = Problem(torch_lib, direct=True)
    b = p.noise(N)
    x = p.solve(p.values, b)
    p.values.data *= 2  # this leaves the tensor's version as it is
    torch.testing.assert_close(p.solve(p.values, b), x / 2)


def compare_compiled(p, batch, **how):
    torch = p.lib.module
    compiled = torch.compile(lambda values, b: loss(p.solve, p.logdet, values, b), **how)
    gradients = with_backward(lambda _solve, _logdet, *x: compiled(*x))
    for _ in range(2):
        p.compare(with_backward(loss), p.batch(*batch), p.noise(*batch, N), wrap=lambda _: gradients)


@pytest.mark.parametrize(
    ("batch", "options", "counts"), [((), {"direct": True}, (1, 2)), ((3,), {}, (1, 2)), ((), {"rtol": 1e-13}, (2, 4))]
)
def test_arrays_compile_to_one_graph(torch, torch_lib, work, batch, options, counts):
    compare_compiled(Problem(torch_lib, as_arrays=True, **options), batch, fullgraph=True, backend="aot_eager")
    assert work() == counts


def test_a_sparse_tensor_and_an_array_as_an_option_compile_with_breaks(torch, torch_lib):
    p = Problem(torch_lib, rtol=1e-13, precond="amg", near_nullspace=torch_lib.dense(np.ones(N)))
    compare_compiled(p, (), backend="aot_eager")


def test_a_compiled_call_heeds_an_option_that_varies(torch, torch_lib):
    a, b = tuple(map(torch_lib.dense, (grid(9).data, grid(9).indices, grid(9).indptr))), torch_lib.dense(np.ones(81))
    solve = torch.compile(
        lambda rtol: trivet.torch.solve(a, b, rtol=rtol, precond="jacobi"), fullgraph=True, backend="aot_eager"
    )
    misses = [residual(grid(9), torch_lib.host(solve(rtol)), np.ones(81)) for rtol in (1e-1, 1e-12)]
    assert misses[1] <= 1e-12 < 1e-6 < misses[0] <= 1e-1


def test_transforms_compile(torch, torch_lib):
    p = Problem(torch_lib, as_arrays=True)
    program = torch.func.vmap(torch.func.grad(loss, 2), (None, None, 0, None))
    p.compare(program, p.batch(3), p.noise(N), wrap=lambda f: torch.compile(f, fullgraph=True, backend="aot_eager"))


def test_the_default_compiler_takes_sizes_that_vary(torch, torch_lib, work):
    compare_compiled(Problem(torch_lib, as_arrays=True, direct=True), (), fullgraph=True, dynamic=True)
    assert work() == (1, 2)


def test_a_singular_system_raises_alone_and_gets_nan_in_a_batch(torch, torch_lib):
    p = Problem(torch_lib, direct=True)
    values, b = torch.stack([p.values, p.values * (p.places // N != 2), p.values * np.nan]), p.noise(3, N)
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        p.solve(values[1], b[1])
    assert p.logdet(values[1]) == -np.inf
    assert p.solve(values[2], b[2]).isnan().all()
    assert p.logdet(values[2]).isnan()
    assert p.solve(values[2:], b[2:]).isnan().all()
    with pytest.warns(RuntimeWarning):
        x = p.solve(values, b)
    assert x[1:].isnan().all()
    torch.testing.assert_close(x[0], torch.linalg.solve(p.dense(p.values), b[0]))
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        trivet.torch.logdet(torch_lib.sparse(-grid(3)), kind="cholesky")


def test_mistakes_get_errors_that_say_so(torch, torch_lib):
    p = Problem(torch_lib, as_arrays=True)
    b, (values, columns, offsets) = p.noise(N), p.a
    for call, error, text in [
        (lambda: p.solve(values, b[1:]), ValueError, r"b has the shape \(7,\), but a matrix with 8 rows"),
        (lambda: p.logdet(values[1:]), ValueError, f"A stores {len(values)} entries"),
        (lambda: p.solve(p.batch(4), p.noise(3, N)), ValueError, r"batch of 4 .* needs \(4, 8\)"),
        (lambda: trivet.torch.logdet(torch_lib.sparse(grid(3)[:, 1:])), ValueError, "square"),
        (lambda: trivet.torch.logdet((values, values, offsets)), TypeError, "int32"),
        (lambda: trivet.torch.logdet((values, columns + 1, offsets)), ValueError, "column|ind"),
        (lambda: trivet.torch.solve(p.a, b, direct=True, rtol=1e-3), TypeError, "rtol is no option"),
        (lambda: torch.vmap(lambda c: trivet.torch.logdet((values, c, offsets)))(columns[None]), ValueError, "indices"),
    ]:
        with pytest.raises(error, match=text):
            call()
