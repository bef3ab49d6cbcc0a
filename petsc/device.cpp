#include "device.hpp"

#include <string_view>

#include "placement.hpp"

namespace trivet::petsc {
namespace {

int node_rank = 0, node_ranks = 1;

int gpus_for(device_choice choice) { return choice.place == device::cpu ? 0 : gpu_count(); }

}  // namespace

PetscErrorCode locate_rank() {
    MPI_Comm node;
    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    PetscCallMPI(MPI_Comm_rank(node, &node_rank));
    PetscCallMPI(MPI_Comm_size(node, &node_ranks));
    PetscCallMPI(MPI_Comm_free(&node));
    PetscFunctionReturn(success);
}

context open_context(device_choice choice, bool petsc_on_gpu) {
    const int gpus = gpus_for(choice);
    if (gpus == 0) return choice.place == device::gpu ? context::gpu() : context::cpu(static_cast<int>(choice.threads));
    // A PETSc that computes on a GPU has spread the ranks already, and made that GPU the current one.
    return context::gpu(nullptr, petsc_on_gpu ? -1 : gpu_for_rank(node_rank, node_ranks, gpus));
}

PetscErrorCode with_block(Mat a, device_choice choice, const std::function<void(block_matrix, bool)>& use) {
    VecType vectors;
    PetscFunctionBegin;
    PetscCall(MatGetVecType(a, &vectors));
    const bool petsc_on_gpu = std::string_view(vectors).ends_with("cuda");
    PetscCall(with_entries(a, petsc_on_gpu && gpus_for(choice) > 0, [&](block_matrix b) { use(b, petsc_on_gpu); }));
    PetscFunctionReturn(success);
}

}  // namespace trivet::petsc
