"""cuSPARSE as a program calls it, with a record of everything that the program can see. It knows nothing of trivet."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ctypes.CDLL("libcusparse.so.12", ctypes.RTLD_GLOBAL)
try:
    ctypes.CDLL("libcudart.so.13", ctypes.RTLD_GLOBAL)
except OSError:
    ctypes.CDLL("libcudart.so.12", ctypes.RTLD_GLOBAL)
# The global scope, in which a preloaded library comes first.
PROCESS = ctypes.CDLL(None)
ARENA_BYTES = 1 << 28
JUNK = 0x7B


def invoke(name: str, *words: int) -> int:
    """Every argument is an integer or an address, and fills one register or one slot of the stack."""
    return int(getattr(PROCESS, name)(*map(ctypes.c_int64, words)))


def must(name: str, *words: int) -> None:
    status = invoke(name, *words)
    if status != 0:
        raise RuntimeError(f"{name} returned {status}")


def create(name: str, *words: int) -> int:
    made = ctypes.c_int64()
    must(name, ctypes.addressof(made), *words)
    return made.value


class Session:
    """One case: a handle on a stream of its own, device memory, and what was seen."""

    def __init__(self, handle: int, arena: int) -> None:
        self.handle, self.arena, self.used = handle, arena, 0
        self.stream = create("cudaStreamCreateWithFlags", 1)
        must("cusparseSetStream", handle, self.stream)
        self.point_to_device(False)
        self.seen: list[tuple[str, Any]] = []
        self.arrays: dict[int, Array] = {}
        self.outputs: list[int] = []
        self.spoilt: tuple[str, int] | None = None

    def point_to_device(self, on_device: bool) -> None:
        self.on_device = on_device
        must("cusparseSetPointerMode", self.handle, on_device)

    def scratch(self, size: int) -> int:
        address = self.arena + self.used
        self.used += size // 256 * 256 + 256
        assert self.used <= ARENA_BYTES
        return address

    def upload(self, values: Array, address: int = 0) -> int:
        values = np.ascontiguousarray(values)
        address = address or self.scratch(values.nbytes)
        must("cudaMemcpyAsync", address, values.ctypes.data, values.nbytes, 4, self.stream)
        must("cudaStreamSynchronize", self.stream)
        self.arrays[address] = values
        return address

    def output(self, count: int, dtype: Any) -> int:
        """An array of junk, which a refused call must leave."""
        self.outputs.append(self.upload(np.full(count * np.dtype(dtype).itemsize, JUNK, np.uint8).view(dtype)))
        return self.outputs[-1]

    def host(self, value: complex, dtype: Any) -> int:
        held = np.array([value], dtype)
        self.arrays[held.ctypes.data] = held
        return int(held.ctypes.data)

    def scalar(self, value: complex, dtype: Any) -> int:
        """Where the pointer mode says."""
        return self.upload(np.array([value], dtype)) if self.on_device else self.host(value, dtype)

    def read(self, address: int) -> Array:
        found = np.empty_like(self.arrays[address])
        must("cudaMemcpyAsync", found.ctypes.data, address, found.nbytes, 4, self.stream)
        must("cudaStreamSynchronize", self.stream)
        return found

    def note(self, label: str, value: object) -> None:
        self.seen.append((label, value))

    def call(self, name: str, *words: int) -> int:
        """Notes the status. The call that `spoilt` names is first made with one argument null, or -1."""
        if self.spoilt and self.spoilt[0] == name:
            index, self.spoilt = self.spoilt[1], None
            before = [self.read(output).tobytes() for output in self.outputs]
            wrong = 0 if words[index] > ARENA_BYTES // 256 else -1
            status = invoke("cusparse" + name, *words[:index], wrong, *words[index + 1 :])
            self.note("spoilt " + name, status)
            if status != 0:
                self.note("untouched", before == [self.read(output).tobytes() for output in self.outputs])
        status = invoke("cusparse" + name, *words)
        self.note(name, status)
        return status

    def buffer(self, name: str, *words: int, dtype: Any = np.int64) -> int:
        size = self.host(0, dtype)
        self.call(name, *words, size)
        return self.scratch(int(self.arrays[size][0]))

    @contextmanager
    def captured(self) -> Iterator[Callable[[], None]]:
        """Records the block as a graph, and yields what launches it afterwards."""
        graph = self.host(0, np.int64)

        def launch() -> None:
            if self.arrays[graph][0]:
                runnable = create("cudaGraphInstantiate", int(self.arrays[graph][0]), 0)
                must("cudaGraphLaunch", runnable, self.stream)
                must("cudaStreamSynchronize", self.stream)
                must("cudaGraphExecDestroy", runnable)

        must("cudaStreamBeginCapture", self.stream, 0)
        try:
            yield launch
        finally:
            self.note("end of capture", invoke("cudaStreamEndCapture", self.stream, graph))
