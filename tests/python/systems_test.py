"""The generator of the multigrid benchmark, judged by what the equations imply."""

import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse

SCRIPT = Path(__file__).parents[2] / "bench/systems.py"
systems = SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.mark.parametrize("name", systems.SYSTEMS)
def test_every_system_is_canonical_and_definite(name):
    family = systems.SYSTEMS[name]
    assert family.size_for(family.rows(family.size)) == family.size
    size = family.size_for(400)
    a = family.make(size)
    assert a.shape[0] == family.rows(size) or name == "triangles-1m"
    a.check_format()
    assert a.has_canonical_format
    assert (a.indices.dtype, a.indptr.dtype) == (np.int32, np.int32)
    assert ((a != a.T).nnz > 0) == (name == "convect-128")
    assert np.linalg.eigvalsh((a + a.T).toarray())[0] > 0
    assert (family.make(size) != a).nnz == 0


def test_the_laplacian_has_its_known_eigenvalues():
    line = 2 - 2 * np.cos(np.pi * np.arange(1, 6) / 6)
    for a, across in [(systems.laplace(5, 2), 1), (systems.aniso(5), 1e-3)]:
        assert np.linalg.eigvalsh(a.toarray()) == pytest.approx(np.sort(np.add.outer(line, across * line), axis=None))


def test_rotated_diffusion_is_exact_on_quadratics():
    x, y = np.indices((3, 3)).reshape(2, -1)
    along, across = x * 3**0.5 / 2 + y / 2, y * 3**0.5 / 2 - x / 2
    centre = systems.rotated(3).toarray()[4]
    assert [centre @ along**2, centre @ across**2] == pytest.approx([-2, -2e-3])


def test_shaken_tetrahedra_pass_the_patch_test():
    n = 5
    nodes = np.moveaxis(np.indices((n + 2,) * 3), 0, -1) + np.random.default_rng(3).uniform(-0.2, 0.2, (7, 7, 7, 3))
    forces = systems.tetrahedra(n) @ (1 + nodes[1:-1, 1:-1, 1:-1] @ [1, 2, 3]).ravel()
    assert abs(forces.reshape(n, n, n)[1:-1, 1:-1, 1:-1]).max() < 1e-12


def test_rigid_motions_strain_the_beam_only_at_the_clamp():
    a, xyz = systems.beam(2), systems.beam_coordinates(2)
    assert a.nnz == a.tobsr((3, 3)).nnz
    forces = abs(a @ ([1, 2, 3] + np.cross([4, 5, 6], xyz)).ravel()).reshape(-1, 3).max(1)
    assert np.array_equal(forces > 1e-12, xyz[:, 0] == 1)


def test_the_script_writes_each_system_with_its_vectors(tmp_path):
    subprocess.run([sys.executable, SCRIPT, tmp_path, "beam-40", "2d-2000", "--rows", "200", "--jobs", "2"], check=True)
    assert len(list(tmp_path.iterdir())) == 6
    assert scipy.sparse.load_npz(tmp_path / "beam-40.npz").shape == (216, 216)
    assert np.load(tmp_path / "beam-40-coordinates.npy").shape == (72, 3)
    assert np.load(tmp_path / "2d-2000-b.npy").shape == (196,)


def test_the_triangles_are_lower_with_a_full_diagonal(tmp_path):
    script = SCRIPT.with_name("triangles.py")
    subprocess.run([sys.executable, "-B", script, tmp_path, "--fraction", "0.004"], check=True)
    triangles = {path.stem: scipy.sparse.load_npz(path) for path in tmp_path.iterdir()}
    assert set(triangles) == {"delaunay", "tetrahedra", "lu-2d", "lu-3d", "ilut"}
    for lower in triangles.values():
        assert scipy.sparse.triu(lower, 1).nnz == 0
        assert lower.diagonal().all()
    for name, least in [("lu-2d", 3), ("lu-3d", 4), ("ilut", 3)]:  # the stencil's own entries a row
        assert triangles[name].nnz > least * triangles[name].shape[0]
