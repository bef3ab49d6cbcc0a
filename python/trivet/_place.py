"""Where a call runs: on the CPU, or on a GPU and a stream."""

import contextlib
import functools
import re
import threading

from . import _core
from ._kinds import HOST, Kind


def gpu_available() -> bool:
    """Whether this build has the CUDA back end, and this machine a GPU for it.

    >>> device = "gpu" if trivet.gpu_available() else "cpu"
    """
    return _core.gpu_count() > 0


def release_gpu_memory() -> None:
    """Hands back the GPU memory that trivet keeps for later calls, so that other libraries can have it. Waits.

    Plans and solvers keep theirs until they are deleted. Without a GPU it does nothing.

    >>> trivet.release_gpu_memory()
    """
    _core.release_gpu_memory()


@functools.lru_cache(maxsize=64)
def _shared_context(ordinal: int, stream: int, thread: int) -> _core.Context:
    """A GPU context keeps pinned memory and a cuBLAS handle, which are slow to make."""
    return _core.Context.gpu(ordinal, stream)


class Place:
    """The GPU of any operand that is on one, else the one that ``device`` names, else the CPU."""

    def __init__(self, device: str | None, *kinds: Kind) -> None:
        named = re.fullmatch(r"gpu(?::(\d{1,4}))?", device) if isinstance(device, str) else None
        if device not in (None, "cpu") and not named:
            raise ValueError(f"device is {device!r}; use None, 'cpu', 'gpu' or 'gpu:N'")
        on_gpus = {(kind.name, kind.ordinal): kind for kind in kinds if kind.ordinal is not None}
        if len(on_gpus) > 1:
            where = " and ".join(f"{name} on GPU {ordinal}" for name, ordinal in on_gpus)
            raise ValueError(f"the operands are in {where}; move them to one library and one GPU")
        self.leader = next(iter(on_gpus.values()), HOST)
        self.ordinal = self.leader.ordinal
        if self.ordinal is None:
            self.ordinal = int(named[1] or 0) if named else None
        elif device == "cpu" or (named and named[1] and int(named[1]) != self.ordinal):
            raise ValueError(f"device is {device!r}, but the data is on GPU {self.ordinal}; move it, or omit device")

    def context(self, *, shared: bool = True) -> _core.Context:
        if self.ordinal is None:
            return _core.Context.cpu()
        stream, _ = self.leader.stream()
        if shared:
            return _shared_context(self.ordinal, stream, threading.get_ident())
        return _core.Context.gpu(self.ordinal, stream)


class Home:
    """A plan's own context, which follows its caller from stream to stream. Hold ``lock`` while you use it."""

    def __init__(self, place: Place) -> None:
        self.context = place.context(shared=False)
        self.ordinal = place.ordinal
        self.lock = threading.RLock()
        self._stream = place.leader.stream()

    def follow(self, kind: Kind) -> None:
        if kind.ordinal is None:
            return
        if kind.ordinal != self.ordinal:
            here = "the CPU" if self.ordinal is None else f"GPU {self.ordinal}"
            raise ValueError(f"the data is on GPU {kind.ordinal}, but the plan was made for {here}")
        self.move_to(kind.stream())

    def move_to(self, stream: tuple[int, object]) -> None:
        if stream[0] != self._stream[0]:
            self.context.synchronize()  # work on the old stream may still use the plan's memory
            self.context.set_stream(stream[0])
            self._stream = stream

    def __del__(self) -> None:
        """The plan's memory is freed in stream order, perhaps after the stream object is gone."""
        if getattr(self, "_stream", (0,))[0] != 0:
            with contextlib.suppress(RuntimeError):  # a forked child has no GPU to wait for
                self.context.synchronize()
            self.context.set_stream(0)
