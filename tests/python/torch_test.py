import numpy as np
import pytest
import scipy.sparse
from problems import dominant, laplacian, noise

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

    assert torch.autograd.gradcheck(function, inputs)
    assert torch.autograd.gradgradcheck(function, inputs)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("hermitian", [False, True])
def test_solve_passes_gradcheck(torch, torch_lib, dtype, hermitian):
    a, *inputs = system(torch_lib, dtype, hermitian=hermitian)
    assert torch.autograd.gradcheck(lambda values, b: trivet.torch.solve(a, b, values=values, rtol=1e-13), inputs)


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
    assert torch.autograd.gradcheck(lambda d, e: trivet.torch.eigvalsh_tridiagonal(d, e, *selection), (d, e))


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
