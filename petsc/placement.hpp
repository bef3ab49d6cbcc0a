#pragma once

namespace trivet::petsc {

/// The GPU for rank `rank` of the `ranks` on a node that has `gpus`. No GPU gets two ranks more than another, and
/// neighbouring ranks, which launchers put on one socket, get the same GPU or the next.
constexpr int gpu_for_rank(int rank, int ranks, int gpus) {
    return ranks <= gpus ? rank : static_cast<int>(static_cast<long long>(rank) * gpus / ranks);
}

}  // namespace trivet::petsc
