import gzip
import io
import shutil

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given, strategies
from problems import assert_close, dtypes, flags, noise, scattered, seeds, untidy

import trivet

sizes = strategies.integers(0, 30)


def assert_same(parts, wanted):
    for found, theirs in zip(parts, (wanted.indptr, wanted.indices, wanted.data), strict=True):
        np.testing.assert_array_equal(found, theirs)
    assert parts[2].dtype == wanted.dtype


@given(seeds, dtypes, sizes, sizes)
def test_tocsc_is_scipy_s(lib, seed, dtype, rows, columns):
    rng = np.random.default_rng(seed)
    a = untidy(rng, scattered(rng, (rows, columns), dtype))
    assert_same(lib.parts(trivet.tocsc(lib.sparse(a), **lib.options), "csc"), a.tocsc())


@pytest.mark.parametrize("family", ["array", "matrix"])
def test_tocsc_gives_a_working_object_of_the_input_s_family(lib, family):
    if lib.name == "torch":
        pytest.skip("PyTorch has one class of tensor")
    module = scipy.sparse if lib.name == "scipy" else pytest.importorskip("cupyx.scipy.sparse")
    dense = scattered(np.random.default_rng(3), (7, 9), np.float64)
    found = trivet.tocsc(getattr(module, f"csr_{family}")(scipy.sparse.csr_matrix(dense)), **lib.options)
    assert type(found) is getattr(module, f"csc_{family}")
    assert_close(lib.host(found @ lib.dense(np.arange(9.0))), dense @ np.arange(9.0))
    np.testing.assert_array_equal(lib.host(found.tocsr().toarray()), dense)


@given(seeds, dtypes, sizes, sizes, strategies.integers(1, 5), strategies.integers(1, 5))
def test_tobsr_is_scipy_s_on_the_padded_matrix(lib, seed, dtype, rows, columns, height, width):
    rng = np.random.default_rng(seed)
    dense = scattered(rng, (rows, columns), dtype)
    padded = np.pad(dense, [(0, -rows % height), (0, -columns % width)])
    wanted = scipy.sparse.csr_array(padded).tobsr((height, width))
    wanted.sort_indices()
    found = trivet.tobsr(lib.sparse(untidy(rng, dense)), (height, width), **lib.options)
    assert tuple(found.shape) == padded.shape
    assert_same(lib.parts(found, "bsr"), wanted)


@pytest.mark.parametrize(
    "values", [[True, False], np.int8([-128, 127]), [-(2**63), 2**63 - 1], np.uint64([2**64 - 1, 7])]
)
def test_integers_keep_their_type_and_every_digit(values):
    a = scipy.sparse.csr_matrix((values, [1, 0], [0, 1, 2]))
    for found, wanted in (trivet.tocsc(a), a.tocsc()), (trivet.tobsr(a, 2), a.tobsr((2, 2))):
        assert type(found) is type(wanted)
        assert_same((found.indptr, found.indices, found.data), wanted)


@given(seeds, dtypes, sizes, sizes, strategies.sampled_from("NTC"), flags, strategies.sampled_from([1, 1, 2, -1]))
def test_gemv_agrees_with_numpy(lib, seed, dtype, rows, columns, trans, by_columns, step):
    rng = np.random.default_rng(seed)
    whole = noise(rng, (rows + 3, 2 * columns + 2), dtype).copy("F" if by_columns else "C")
    step = abs(step) if lib.name == "torch" else step
    a, stored = (m[2 : 2 + rows, ::step][:, 1 : 1 + columns] for m in (whole, lib.dense(whole)))
    applied = {"N": a, "T": a.T, "C": a.conj().T}[trans].astype(complex)
    x, y = noise(rng, applied.shape[1], dtype), noise(rng, applied.shape[0], dtype)
    given_y = lib.dense(y.copy())
    found = lib.host(trivet.gemv(stored, lib.dense(x), alpha=2, beta=-3, y=given_y, trans=trans, **lib.options))
    assert found.dtype == dtype
    assert (abs(found - (2 * applied @ x - 3 * y)) <= 40 * np.finfo(dtype).eps * (abs(applied) @ abs(x) + abs(y))).all()
    np.testing.assert_array_equal(lib.host(given_y), y)


def test_gemv_promotes_and_checks():
    assert_close(trivet.gemv([[1, 2]], [3, 4], alpha=1j), np.array([11j]))
    assert_close(trivet.gemv(np.broadcast_to([1.0, 2.0], (3, 2)), [1, 1], y=[1, 2, 3]), np.array([4.0, 5, 6]))
    with pytest.raises(ValueError, match="needs 2 rows"):
        trivet.gemv([[1, 2]], [3])
    with pytest.raises(ValueError, match="beta needs a y"):
        trivet.gemv([[1]], [3], beta=2)


def test_mmread_agrees_with_scipy(data):
    paths = [path for path in (data / "sparse").glob("*.mtx*") if path.stat().st_size < 500_000]
    assert len(paths) > 20
    for path in paths:
        found, wanted = trivet.mmread(path), scipy.sparse.csr_array(scipy.io.mmread(path))
        assert found.has_canonical_format
        assert found.shape == wanted.shape
        assert (found != wanted).nnz == 0


@pytest.mark.parametrize("spmatrix", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "coordinate integer general\n2 3 3\n1 3 9007199254740993\n1 1 -4\n1 1 2",
        "coordinate complex hermitian\n2 2 1\n2 1 1 2",
        "coordinate pattern general\n3000000000 2 1\n3000000000 1",
        "coordinate real general\n2 2 0",
        "array unsigned-integer symmetric\n2 2\n1\n18446744073709551615\n3",
    ],
)
def test_mmread_with_spmatrix_returns_what_scipy_does(text, spmatrix):
    found, wanted = (
        read(io.StringIO(f"%%MatrixMarket matrix {text}\n"), spmatrix=spmatrix)
        for read in (trivet.mmread, scipy.io.mmread)
    )
    assert (type(found), found.shape, found.dtype) == (type(wanted), wanted.shape, wanted.dtype)
    for part in ["row", "col", "data"] if "coordinate" in text else ["T"]:
        np.testing.assert_array_equal(getattr(found, part), getattr(wanted, part), strict=True)


def test_mmread_takes_open_files_and_names_faults(tmp_path):
    text = "%%MatrixMarket matrix array complex general\r\n2 1\r\n1 2\r\n0 0\r\n"
    for source in io.StringIO(text), io.BytesIO(text.encode()), io.BytesIO(gzip.compress(text.encode())):
        np.testing.assert_array_equal(trivet.mmread(source), [[1 + 2j], [0]])
    with pytest.raises(FileNotFoundError):
        trivet.mmread(tmp_path / "absent.mtx")
    (tmp_path / "bad.mtx").write_bytes(b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 \xff\n")
    with pytest.raises(ValueError, match=r"bad\.mtx.*3"):
        trivet.mmread(tmp_path / "bad.mtx")


@pytest.mark.parametrize("spmatrix", [None, True])
def test_mmread_reads_exported_matrices_and_refuses_ambiguous_ones(tmp_path, spmatrix):
    def read(source, **keywords):
        return trivet.mmread(source, spmatrix=spmatrix, **keywords).toarray().tolist()

    lower = "i,j,value\n0,0,4\n1,0,-1.5\n1,1,3\n"
    with pytest.raises(ValueError, match=r"lower triangle.*symmetry="):
        read(io.StringIO(lower))
    assert read(io.StringIO(lower), symmetry="symmetric") == [[4, -1.5], [-1.5, 3]]
    assert read(io.StringIO(lower), symmetry="general") == [[4, 0], [-1.5, 3]]

    (tmp_path / "k").mkdir()
    (tmp_path / "k" / "k.mtx").write_text("%% MatrixMarket matrix coordinate integer general\n2 2 1\n2 1 7\n")
    (tmp_path / "k" / "k_b.mtx").write_text("%%MatrixMarket matrix array real general\n2 1\n1\n1\n")
    archive = shutil.make_archive(tmp_path / "k", "gztar", tmp_path, "k")
    assert read(archive) == [[0, 0], [7, 0]]
    assert read(archive, symmetry="skew-symmetric") == [[0, -7], [7, 0]]

    scipy.io.savemat(tmp_path / "k.mat", {"K": np.eye(2)})
    with pytest.raises(ValueError, match=r"a MATLAB file.*\npython3 -c .*loadmat"):
        read(tmp_path / "k.mat")
