"""The rule for `vmap`, which JAX and PyTorch share. `_kept_direct` has the shapes."""

from collections.abc import Callable, Sequence

from ._kinds import Array


def mapped(
    move_axis: Callable[..., Array],
    broadcast_to: Callable[..., Array],
    call: Callable[..., Sequence[Array]],
    operands: Sequence[Array],
    axes: Sequence[int | None],
) -> tuple[list[Array], list[int]]:
    """The results of call(values) or call(values, b) along the given axes, and their own such axes, by one call.

    Right-hand sides for the same values become columns, and values become a batch.
    """
    size = next(x.shape[axis] for x, axis in zip(operands, axes, strict=True) if axis is not None)
    if axes[0] is None:
        b = move_axis(operands[1], axes[1], -1)
        (x,) = call(operands[0], b.reshape(*b.shape[:-2], b.shape[-2] * size))
        return [x.reshape(b.shape)], [b.ndim - 1]
    stacks = [
        broadcast_to(x, (size, *x.shape)) if axis is None else move_axis(x, axis, 0)
        for x, axis in zip(operands, axes, strict=True)
    ]
    batch = stacks[0].shape[:-1]
    if len(batch) == 2:
        stacks = [x.reshape(batch[0] * batch[1], *x.shape[2:]) for x in stacks]
    found = call(*stacks)
    return [x.reshape(*batch, *x.shape[1:]) for x in found], [0] * len(found)
