"""Python functions inside XLA's programs, which work on XLA's own memory and stream."""

import atexit
import contextlib
import dataclasses
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from ._factor_cache import factor_cache
from ._kinds import Array

_DLPACK_CPU = 1

# A plan waits for its stream as it is freed. This runs before JAX's own handler destroys the streams.
atexit.register(factor_cache.clear)


@dataclasses.dataclass(frozen=True)
class _Stream:
    address: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.address


@contextlib.contextmanager
def _viewer(context: Any, buffer: Any) -> Iterator[Callable[[Any], Array]]:
    """Gives the function that views a buffer as NumPy's array or as CuPy's, whose current stream is then XLA's."""
    place, ordinal = buffer.__dlpack_device__()
    if place == _DLPACK_CPU:
        yield np.asarray
        return
    try:
        import cupy
    except ImportError as error:
        raise ImportError("on a GPU, trivet.jax needs CuPy") from error
    with cupy.cuda.Device(ordinal):
        if hasattr(cupy.cuda.Stream, "from_external"):
            stream = cupy.cuda.Stream.from_external(_Stream(context.stream))
        else:
            stream = cupy.cuda.ExternalStream(context.stream, ordinal)
        with stream:
            yield cupy.asarray


def call_in_place(function: Callable[..., None], results: Sequence[Any], *operands: jax.Array) -> list[jax.Array]:
    """Calls function(*operands, *outputs) when the program runs. It must keep none of those arrays.

    A program should not end for one bad matrix, so ``LinAlgError`` becomes NaN and a warning.
    """

    def callback(context: Any, outputs: list[Any], *inputs: Any) -> None:
        with _viewer(context, inputs[0]) as view:
            filled = [view(buffer) for buffer in outputs]
            try:
                function(*map(view, inputs), *filled)
            except np.linalg.LinAlgError as error:
                for output in filled:
                    output[...] = math.nan
                warnings.warn(f"the result is NaN: {error}", RuntimeWarning, stacklevel=1)

    found: list[jax.Array] = buffer_callback(callback, list(results))(*operands)
    return found
