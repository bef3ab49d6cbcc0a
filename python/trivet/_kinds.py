"""What differs between NumPy with SciPy, CuPy and PyTorch. CuPy and PyTorch are imported only by their users."""

import copy
import functools
import sys
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from . import _core

#: A dense array of any of the libraries, or one that offers DLPack.
Array: TypeAlias = Any
#: A sparse or dense matrix of any of the libraries.
Matrix: TypeAlias = Any
DType: TypeAlias = np.dtype[Any]
#: A format, its two index arrays and its values.
Parts: TypeAlias = tuple[str, Array, Array, Array]

_DLPACK_HOSTS = (1, 3)  # kDLCPU and kDLCUDAHost
_PER_THREAD_STREAM = 2  # cudaStreamPerThread


def _shared_address(stream: int) -> int:
    """The per-thread stream has one address but is another stream in each thread, so a plan could not wait for it from
    the next. The default stream takes its place: that waits for every per-thread stream, and they wait for it."""
    return 0 if stream == _PER_THREAD_STREAM else stream


class Kind:
    """NumPy and SciPy, which the other libraries are described against."""

    name = "NumPy"
    #: The GPU that holds the arrays.
    ordinal: int | None = None
    #: For arrays of yet another library, which are viewed through DLPack: the module that takes the results.
    guest: Any = None

    def array(self, x: Array) -> Array:
        return np.from_dlpack(x) if _is_guest(x) else np.asarray(x)

    def result(self, x: Array) -> Array:
        return x if self.guest is None else self.guest.from_dlpack(x)

    def on_host(self, x: Array) -> Array:
        return x

    def snapshot(self, x: Array) -> Array:
        """The `result` of an array that will change again."""
        return self.result(self.cast(x, self.dtype(x), contiguous=False, fresh=True))

    def dtype(self, x: Array) -> DType:
        dtype: DType = x.dtype
        return dtype

    def strides(self, x: Array) -> tuple[float, ...]:
        """In elements."""
        return tuple(stride / x.itemsize for stride in x.strides)

    def cast(self, x: Array, dtype: DType, *, contiguous: bool = True, fresh: bool = False) -> Array:
        """``x`` itself if that will do. A contiguous array is in C order."""
        fresh = fresh or not x.flags.aligned
        if fresh and x.dtype == dtype and x.flags.carray and x.dtype.kind == "i" and x.dtype.isnative:
            _core.copy_array(x, made := np.empty(x.shape, dtype))  # a plan's indices, which NumPy copies on one thread
            return made
        return np.array(x, dtype, order="C" if contiguous else "K", copy=True if fresh else None)

    def cast_like(self, x: Array, model: Array) -> Array:
        return self.cast(x, self.dtype(model))

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return np.empty(shape, dtype)

    def equal(self, x: Array, y: Array) -> bool:
        return bool(np.array_equal(x, y))

    def bits(self, x: Array) -> Array:
        """A contiguous array of floating-point numbers as a vector of integers, in which a NaN equals itself."""
        return x.reshape(-1).view(np.int32)

    def export(self, x: Array) -> object:
        """What the extension reads as DLPack. It orders no streams, since the work goes to the current one."""
        return x

    def stream(self) -> tuple[int, object]:
        """The current stream's address, and an object that keeps it alive."""
        return 0, None

    def is_sparse(self, a: Matrix) -> bool:
        return bool(scipy.sparse.issparse(a))

    def parts(self, a: Matrix) -> Parts:
        # Other libraries' conversions trust the indices, so these four formats are passed on as they are.
        if not self.is_sparse(a):
            a = self.sparsify(a)
        elif a.format not in ("csr", "csc", "coo", "bsr"):
            a = a.tocsr()
        return ("coo", a.row, a.col, a.data) if a.format == "coo" else (a.format, a.indptr, a.indices, a.data)

    def sparsify(self, dense: Array) -> Matrix:
        return scipy.sparse.csr_array(self.cast(dense, np.result_type(dense.dtype, np.int8)))

    def sparse(self, parts: Parts, shape: tuple[int, int], model: Matrix = None) -> Matrix:
        form, offsets, indices, data = parts
        family = "matrix" if scipy.sparse.isspmatrix(model) else "array"
        return getattr(scipy.sparse, f"{form}_{family}")((data, indices, offsets), shape=shape)

    def hosting(self, guest: object) -> "Kind":
        kind = copy.copy(self)
        kind.guest = guest
        return kind


class CupyKind(Kind):
    name = "CuPy"

    def __init__(self, ordinal: int) -> None:
        import cupy
        import cupyx.scipy.sparse

        self.ordinal, self._cupy, self._sparse = ordinal, cupy, cupyx.scipy.sparse

    def array(self, x: Array) -> Array:
        with self._cupy.cuda.Device(self.ordinal):
            return self._cupy.from_dlpack(x) if _is_guest(x) else self._cupy.asarray(x)

    def cast(self, x: Array, dtype: DType, *, contiguous: bool = True, fresh: bool = False) -> Array:
        if not fresh and x.dtype == dtype and (x.flags.c_contiguous or not contiguous):
            return x
        with self._cupy.cuda.Device(self.ordinal):
            return x.astype(dtype, order="C" if contiguous else "K")

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        with self._cupy.cuda.Device(self.ordinal):
            return self._cupy.empty(shape, dtype)

    def equal(self, x: Array, y: Array) -> bool:
        with self._cupy.cuda.Device(self.ordinal):
            return bool(self._cupy.array_equal(x, y))

    def on_host(self, x: Array) -> Array:
        return x.get()

    def export(self, x: Array) -> object:
        return x.__dlpack__(stream=-1)

    def stream(self) -> tuple[int, object]:
        stream = self._cupy.cuda.get_current_stream(self.ordinal)
        return _shared_address(stream.ptr), stream

    def is_sparse(self, a: Matrix) -> bool:
        return bool(self._sparse.issparse(a))

    def sparsify(self, dense: Array) -> Matrix:
        with self._cupy.cuda.Device(self.ordinal):
            return self._sparse.csr_matrix(self.cast(dense, float_type(dense.dtype)))

    def sparse(self, parts: Parts, shape: tuple[int, int], model: Matrix = None) -> Matrix:
        form, offsets, indices, data = parts
        family = "array" if type(model).__name__.endswith("_array") else "matrix"
        with self._cupy.cuda.Device(self.ordinal):
            # Given the arrays, the constructor would wait for the GPU and check them.
            made = getattr(self._sparse, f"{form}_{family}")(shape, dtype=data.dtype)
        made.indptr, made.indices, made.data = offsets, indices, data
        return made


class TorchKind(Kind):
    name = "PyTorch"

    def __init__(self, device: Any) -> None:
        if device.type not in ("cpu", "cuda"):
            raise ValueError(f"a tensor is on {device}; trivet runs on the CPU and on CUDA devices")
        torch: Any = sys.modules["torch"]
        self.ordinal = device.index if device.type == "cuda" else None
        self._torch, self._device, self._to_dlpack = torch, device, torch.utils.dlpack.to_dlpack
        names = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
        self._theirs = {np.dtype(name): getattr(torch, name) for name in names.split()}
        self._ours = {theirs: ours for ours, theirs in self._theirs.items()} | {torch.bfloat16: np.dtype("float32")}

    def array(self, x: Array) -> Array:
        if not isinstance(x, self._torch.Tensor):
            return self._torch.as_tensor(x, device=self._device)
        if x.layout == self._torch.strided and self._torch.autograd.forward_ad.unpack_dual(x).tangent is not None:
            raise ValueError("a tensor has a tangent, which would be lost; use trivet.torch, or detach it")
        if not x.requires_grad:
            return x
        if self._torch.is_grad_enabled():
            raise ValueError("a tensor requires a gradient, which would be lost; use trivet.torch, or detach it")
        return x.detach()

    def dtype(self, x: Array) -> DType:
        if x.dtype not in self._ours:
            raise TypeError(f"{x.dtype} is not supported")
        return self._ours[x.dtype]

    def strides(self, x: Array) -> tuple[float, ...]:
        return tuple(x.stride())

    def cast(self, x: Array, dtype: DType, *, contiguous: bool = True, fresh: bool = False) -> Array:
        theirs = self._theirs[dtype]
        if fresh or x.dtype != theirs or x.is_conj() or x.is_neg() or (contiguous and not x.is_contiguous()):
            return self.empty(x.shape, dtype).copy_(x)
        return x

    def cast_like(self, x: Array, model: Array) -> Array:
        return x.to(model.dtype)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return self._torch.empty(shape, dtype=self._theirs[dtype], device=self._device)

    def equal(self, x: Array, y: Array) -> bool:
        return bool(self._torch.equal(x, y))

    def on_host(self, x: Array) -> Array:
        return x.cpu().numpy()

    def bits(self, x: Array) -> Array:
        return x.as_strided((x.numel(),), (1,)).view(self._torch.int32)

    def export(self, x: Array) -> object:
        return self._to_dlpack(x)

    def stream(self) -> tuple[int, object]:
        stream = self._torch.cuda.current_stream(self.ordinal)
        return _shared_address(stream.cuda_stream), stream

    def is_sparse(self, a: Matrix) -> bool:
        return bool(a.layout != self._torch.strided)

    def parts(self, a: Matrix) -> Parts:
        torch, a = self._torch, self.array(a)
        if a.layout == torch.sparse_csc:
            return "csc", a.ccol_indices(), a.row_indices(), a.values()
        if a.layout == torch.sparse_bsr:
            return "bsr", a.crow_indices(), a.col_indices(), a.values()
        if a.layout == torch.sparse_csr:
            return "csr", a.crow_indices(), a.col_indices(), a.values()
        if a.layout == torch.strided:
            rows, columns = a.nonzero(as_tuple=True)
            return "coo", rows, columns, a[rows, columns]
        if a.layout != torch.sparse_coo or a.sparse_dim() != 2:
            raise TypeError(f"this {a.layout} tensor is not supported; convert it with to_sparse_csr()")
        return "coo", a._indices()[0], a._indices()[1], a._values()

    def sparse(self, parts: Parts, shape: tuple[int, int], model: Matrix = None) -> Matrix:
        form, offsets, indices, data = parts
        make = getattr(self._torch, f"sparse_{form}_tensor")
        return make(offsets, indices, data, shape, device=self._device, check_invariants=False)


HOST = Kind()
_cupy_kind = functools.cache(CupyKind)
_torch_kind = functools.cache(TorchKind)


def _is_guest(x: object) -> bool:
    cupy = sys.modules.get("cupy")
    return hasattr(x, "__dlpack__") and not isinstance(x, np.ndarray) and not (cupy and isinstance(x, cupy.ndarray))


def kind_of(x: Array) -> Kind:
    """The library and the device of a dense or sparse array. Lists and the like count as NumPy's."""
    if type(x) is np.ndarray:
        return HOST
    torch, cupy, sparse = sys.modules.get("torch"), sys.modules.get("cupy"), sys.modules.get("cupyx.scipy.sparse")
    if torch and isinstance(x, torch.Tensor):
        return _torch_kind(x.device)
    if cupy and isinstance(x, cupy.ndarray):
        return _cupy_kind(x.device.id)
    if sparse and sparse.issparse(x):
        return _cupy_kind(x.data.device.id)
    if not _is_guest(x):
        return HOST
    place, ordinal = x.__dlpack_device__()
    kind = HOST if place in _DLPACK_HOSTS else _cupy_kind(ordinal)
    return kind.hosting(x.__array_namespace__()) if hasattr(x, "__array_namespace__") else kind


@functools.cache
def float_type(*dtypes: DType) -> DType:
    """The type to compute in. Integers alone give float64."""
    for dtype in dtypes:
        if dtype.kind not in "biufc" or dtype.char in "gG":
            raise TypeError(f"{dtype} is not supported; use float32, float64, complex64 or complex128")
    return np.result_type(*dtypes, np.float32 if any(dtype.kind in "fc" for dtype in dtypes) else np.float64)


def default_rtol(epsilon: float) -> float:
    """The library's, for a type with this machine epsilon."""
    return 1e-4 if epsilon > np.finfo(np.float64).eps else 1e-8
