// Where a rank computes.
#pragma once

#include <petscmat.h>

#include <functional>
#include <string>

#include "matrix.hpp"

namespace trivet::petsc {

inline constexpr const char* device_names[] = {"auto", "cpu", "gpu"};
enum class device { automatic, cpu, gpu };

struct device_choice {
    device place = device::automatic;
    PetscInt threads = 1;

    bool operator==(const device_choice&) const = default;
};

/// Reads the options `stem`device and `stem`threads. PETSc's macros need this name for the first argument, whose type
/// depends on its release.
template <class Items>
PetscErrorCode read_device_options(Items PetscOptionsObject,  // NOLINT(readability-identifier-naming)
                                   const std::string& stem, device_choice& choice) {
    constexpr int most_threads = 1024;
    auto place = static_cast<PetscInt>(choice.place);
    PetscFunctionBegin;
    PetscCall(PetscOptionsEList((stem + "device").c_str(), "Where it is set up and applied", "None", device_names,
                                std::size(device_names), device_names[place], &place, nullptr));
    PetscCall(PetscOptionsInt((stem + "threads").c_str(), "CPU threads for each rank", "None", choice.threads,
                              &choice.threads, nullptr));
    PetscCheck(choice.threads >= 1 && choice.threads <= most_threads, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "%sthreads is %" PetscInt_FMT "; use 1 to %d", stem.c_str(), choice.threads, most_threads);
    choice.place = static_cast<device>(place);
    PetscFunctionReturn(success);
}

/// Finds this rank's place among those of its node. All ranks call it on loading, since only some may use trivet later.
PetscErrorCode locate_rank();

context open_context(device_choice choice, bool petsc_on_gpu);

/// Calls `use`, guarded, with the entries of `a`, and whether PETSc computes with it on a GPU.
PetscErrorCode with_block(Mat a, device_choice choice, const std::function<void(block_matrix, bool)>& use);

}  // namespace trivet::petsc
