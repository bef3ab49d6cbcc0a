import dataclasses

import numpy as np
import pytest
import scipy.sparse
from problems import diagonal, dominant, grid, laplacian, line, noise

import trivet


@pytest.fixture
def torch(torch_lib):
    __import__("trivet.torch")
    return torch_lib.module


def system(lib, dtype, columns=(), hermitian=False):
    rng = np.random.default_rng(5)
    a = scipy.sparse.csr_array(dominant(rng, 7, dtype, hermitian))
    return (
        lib.sparse(a),
        lib.dense(a.data).requires_grad_(),
        lib.dense(noise(rng, (7, *columns), dtype)).requires_grad_(),
    )


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize(("lower", "unit", "columns"), [(True, False, ()), (False, False, (2,)), (False, True, ())])
def test_triangular_solves_pass_gradcheck(torch, torch_lib, dtype, lower, unit, columns):
    a, *inputs = system(torch_lib, dtype, columns)

    def function(values, b):
        return trivet.torch.spsolve_triangular(a, b, lower, unit_diagonal=unit, values=values)

    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, inputs)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("hermitian", [False, True])
def test_solve_passes_gradcheck(torch, torch_lib, dtype, hermitian):
    a, *inputs = system(torch_lib, dtype, hermitian=hermitian)

    def function(values, b):
        return trivet.torch.solve(a, b, values=values, rtol=1e-13)

    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)


def test_gradients_reach_a_sparse_tensor_and_its_values(torch, torch_lib):
    a, values, b = system(torch_lib, np.float64)
    dense = a.to_dense().requires_grad_()
    torch.linalg.solve(dense, b.detach()).square().sum().backward()
    wanted = dense.grad[dense != 0]
    leaf = a.clone().requires_grad_()
    made = torch.sparse_csr_tensor(a.crow_indices(), a.col_indices(), values, a.shape)
    for matrix in leaf, made:
        trivet.torch.solve(matrix, b, rtol=1e-13).square().sum().backward()
    torch.testing.assert_close(leaf.grad.values(), wanted)
    torch.testing.assert_close(values.grad, wanted)


def test_a_large_gradient_needs_no_dense_matrix(torch, torch_lib):
    a = laplacian(600, 600)
    values = torch_lib.dense(a.data).requires_grad_()
    x = trivet.torch.spsolve_triangular(torch_lib.sparse(a), torch_lib.dense(np.ones(360_000)), values=values)
    x.sum().backward()
    # Scaling all the values by t scales x by 1 / t.
    torch.testing.assert_close(values.grad @ values, -x.sum())


@pytest.mark.parametrize("selection", [(), ("i", (1, 3)), ("v", (-0.5, 9))])
def test_eigenvalues_pass_gradcheck(torch, torch_lib, selection):
    d, e = (torch_lib.dense(noise(np.random.default_rng(n), n)).requires_grad_() for n in (8, 7))
    assert torch.autograd.gradcheck(
        lambda d, e: trivet.torch.eigvalsh_tridiagonal(d, e, *selection), (d, e), check_forward_ad=True
    )


@pytest.mark.parametrize("precond", ["lu", "amg", "ilu0"])
def test_blocks_pass_gradcheck_with_the_kept_set_up(torch, torch_lib, precond):
    a, *inputs = system(torch_lib, np.complex128, (3,))

    def function(values, b):
        return trivet.torch.solve(a, b, values=values, rtol=1e-13, precond=precond)

    assert torch.autograd.gradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_modes_have_the_gradients_of_the_dense_problem(torch, torch_lib, dtype):
    rng = np.random.default_rng(6)
    k, m = (scipy.sparse.csr_array(dominant(rng, 12, dtype, hermitian=True)) for _ in range(2))
    stored = [torch_lib.sparse(a) for a in (k, m)]
    values = [torch_lib.dense(a.data).requires_grad_() for a in (k, m)]
    weights = torch_lib.dense(np.array([1.0, -2.0, 0.5]))
    (trivet.torch.modes(*stored, 3, values=values[0], mass_values=values[1], tol=1e-13)[0] @ weights).backward()
    dense = [a.to_dense().requires_grad_() for a in stored]
    root = torch.linalg.inv(torch.linalg.cholesky(dense[1]))
    (torch.linalg.eigvalsh(root @ dense[0] @ root.mH)[:3] @ weights).backward()
    for sparse, whole in zip(values, dense, strict=True):
        torch.testing.assert_close(sparse.grad, whole.grad[whole != 0])


def test_a_solve_that_fails_raises(torch, torch_lib):
    a, b = torch_lib.sparse(laplacian(30, 30)), torch_lib.dense(np.ones(900))
    with pytest.raises(np.linalg.LinAlgError, match="limit"):
        trivet.torch.solve(a, b, maxiter=1, precond="jacobi")
    with pytest.raises(TypeError, match="CSR"):
        trivet.torch.solve(a.to_dense(), b)


def test_an_inaccurate_x_raises_with_the_cause(torch, torch_lib, monkeypatch):
    solve = trivet.Solver.solve
    monkeypatch.setattr(trivet.Solver, "solve", lambda *a, **o: dataclasses.replace(solve(*a, **o), stop="inaccurate"))
    with pytest.raises(np.linalg.LinAlgError, match=r"inaccurate.*ill-conditioned"):
        trivet.torch.solve(torch_lib.sparse(line(5)), torch_lib.dense(np.ones(5)))


def densely(torch, a, values):
    return a.to_dense().new_zeros(a.shape).index_put(tuple(a.to_sparse_coo().indices()), values)


def assert_same_derivatives(torch, ours, theirs, inputs, tolerance=1e-7):
    """Of two scalar functions, backwards and forwards."""
    inputs = [x.detach().requires_grad_() for x in inputs]
    found, wanted = (torch.autograd.grad(f(*inputs), inputs) for f in (ours, theirs))
    for x, y in zip(found, wanted, strict=True):
        assert (x - y).norm() <= tolerance * y.norm()
    tangents = [y.new_tensor(noise(np.random.default_rng(1), y.shape)) * y.abs() for y in wanted]
    with torch.autograd.forward_ad.dual_level():
        duals = [torch.autograd.forward_ad.make_dual(x.detach(), t) for x, t in zip(inputs, tangents, strict=True)]
        slope = torch.autograd.forward_ad.unpack_dual(ours(*duals)).tangent
    terms = torch.cat([(y.conj() * t).real.flatten() for y, t in zip(wanted, tangents, strict=True)])
    assert abs(slope - terms.sum()) <= tolerance * terms.abs().sum()


@pytest.mark.parametrize("options", [{}, {"rtol": 0}, {"precond": "jacobi"}])
@pytest.mark.parametrize("weight", [1e-20, 1, 1e30])
def test_atol_does_not_apply_to_derivatives(torch, torch_lib, options, weight):
    a, b = torch_lib.sparse(1e10 * line(10)), torch_lib.dense(np.c_[np.ones(10), np.arange(10.0)])
    assert_same_derivatives(
        torch,
        lambda values, b: weight * trivet.torch.solve(a, b, values=values, atol=1e-6, **options).square().sum(),
        lambda values, b: weight * torch.linalg.solve(densely(torch, a, values), b).square().sum(),
        (a.values(), b),
    )


@pytest.mark.parametrize("drift", [0, 0.5, 0.5 + 0.2j])
def test_a_singular_solve_has_the_derivatives_of_the_pseudoinverse(torch, torch_lib, drift):
    steps = np.diag([1 + drift] * 3, 1) + np.diag([1 - drift] * 3, -1) + 0.0
    a = torch_lib.sparse(scipy.sparse.csr_array(steps - np.diag(steps.sum(1))))
    b, weights = (torch_lib.dense(noise(np.random.default_rng(seed), 4, steps.dtype)) for seed in (1, 2))
    options = {"nullspace": torch_lib.dense(np.ones(4)), "rtol": 1e-12}
    assert_same_derivatives(
        torch,
        lambda values, b: (trivet.torch.solve(a, b, values=values, **options) @ weights).real,
        lambda values, b: (torch.linalg.pinv(densely(torch, a, values), rtol=1e-10) @ b @ weights).real,
        (a.values(), b),
    )


def dense_modes(torch, k, m):
    root = torch.linalg.inv(torch.linalg.cholesky((m + m.mH) / 2))
    w, v = torch.linalg.eigh(root @ (k + k.mH) @ root.mH / 2)
    return w, root.mH @ v


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("free", "k"), [(False, 1), (False, 3), (False, 6), (True, 2)])
def test_a_mode_s_shape_has_derivatives(torch, torch_lib, dtype, free, k):
    a, j = torch_lib.sparse(line(6, free).astype(dtype)), int(free)

    def loss(w, v):
        return w[j] + v[1, j] ** 2

    assert_same_derivatives(
        torch,
        lambda values: loss(*trivet.torch.modes(a, k=k, values=values)),
        lambda values: loss(*dense_modes(torch, densely(torch, a, values), torch.eye(6).to(values))),
        [a.values()],
        tolerance=1e-3 if dtype == np.float32 else 1e-7,
    )


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("route", ["lu", "amg"])
def test_shapes_have_derivatives_to_the_mass_too(torch, torch_lib, dtype, route):
    rng = np.random.default_rng(7)
    k, m = (torch_lib.sparse(scipy.sparse.csr_array(dominant(rng, 40, dtype, hermitian=True))) for _ in range(2))
    weights = torch_lib.dense(noise(rng, (40, 3)))

    def loss(w, v):
        return w[1] + (v[:, :3].abs().square() * weights).sum()

    assert_same_derivatives(
        torch,
        lambda x, y: loss(*trivet.torch.modes(k, m, 3, values=x, mass_values=y, tol=1e-11, route=route)),
        lambda x, y: loss(*dense_modes(torch, densely(torch, k, x), densely(torch, m, y))),
        (k.values(), m.values()),
    )


def test_of_repeated_modes_only_their_space_has_derivatives(torch, torch_lib):
    a, weights = grid(7), noise(np.random.default_rng(8), 49)
    values = torch_lib.dense(a.data).requires_grad_()
    v = trivet.torch.modes(torch_lib.sparse(a), k=3, values=values, tol=1e-12)[1]
    (gradient,) = torch.autograd.grad(v[:, 1:].square().sum(1) @ torch_lib.dense(weights), values, retain_graph=True)
    step = 1e-5 * diagonal(noise(np.random.default_rng(9), 49))
    ahead, behind = ((np.linalg.eigh((a + s).toarray())[1][:, 1:3] ** 2).sum(1) @ weights for s in (step, -step))
    found = torch_lib.host(gradient) @ step.toarray()[a.nonzero()]
    assert found == pytest.approx((ahead - behind) / 2, rel=1e-6)
    with pytest.raises(np.linalg.LinAlgError, match="repeated"):
        (v[:, 1].square() @ torch_lib.dense(weights)).backward()
    v = trivet.torch.modes(torch_lib.sparse(a), k=2, values=values)[1]
    with pytest.raises(np.linalg.LinAlgError, match="raise k"):
        (v[:, 1].square() @ torch_lib.dense(weights)).backward()


def functions_of(a):
    """Of the values and b."""
    return [
        lambda values, b: trivet.torch.solve(a, b, values=values),
        lambda values, b: trivet.torch.spsolve_triangular(a, b, values=values),
        lambda values, b: trivet.torch.modes(a, k=2, values=values)[0],
        lambda values, b: trivet.torch.modes(a, k=2, values=values)[1],
        lambda values, b: trivet.torch.eigvalsh_tridiagonal(values[:4], values[4:7]),
    ]


@pytest.mark.parametrize("columns", [(), (1,), (2,)])
def test_results_may_be_changed_in_place(torch, torch_lib, columns):
    a, values, b = system(torch_lib, np.float64, columns, hermitian=True)
    for function in functions_of(a):
        x = function(values, b)
        x += 1
        found, wanted = (torch.autograd.grad(y.square().sum(), values) for y in (x, function(values, b) + 1))
        torch.testing.assert_close(found, wanted)


@pytest.mark.parametrize("bad", [np.inf, np.nan])
def test_what_is_not_finite_passes_through(torch, torch_lib, bad):
    a, values, b = system(torch_lib, np.float64, (2,), hermitian=True)
    for function in functions_of(a):
        x = function(values, b)
        assert not torch.autograd.grad(x, values, torch.full_like(x, bad))[0].isfinite().all()
    spoilt = b.detach().clone()
    spoilt[3, 0] = bad
    x = trivet.torch.solve(a, b, rtol=1e-12, atol=1e-20)
    for found in torch.autograd.grad(x, b, spoilt)[0], trivet.torch.solve(a, spoilt, rtol=1e-12):
        assert found[:, 0].isnan().all()
        torch.testing.assert_close(found[:, 1], x[:, 1])
    assert trivet.torch.solve(a, b, values=values * bad).isnan().all()
    assert trivet.torch.solve(a, b[:, :0]).shape == (7, 0)


def test_no_tangent_is_dropped(torch, torch_lib):
    a, b = torch_lib.sparse(line(5)), torch_lib.dense(np.ones(5))
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(b, b)
        for call in trivet.solve, trivet.cg, trivet.spsolve_triangular:
            with pytest.raises(ValueError, match="tangent"):
                call(a, dual)
        torch.testing.assert_close(*torch.autograd.forward_ad.unpack_dual(trivet.torch.solve(a, dual)))
