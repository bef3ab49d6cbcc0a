// What this build can run on, and what this machine has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace trivet {

struct gpu_info {
    int ordinal = 0;  ///< for `context::gpu`
    std::string name;
    int compute_capability = 0;  ///< 75 for 7.5
    int multiprocessors = 0;
    std::int64_t memory_bytes = 0;
    /// Why trivet cannot use it, and the way out. Empty if it can.
    std::string problem;

    bool usable() const { return problem.empty(); }
};

struct device_list {
    /// "cpu", and "cuda" if the build has it.
    std::vector<std::string> back_ends;
    /// The compute capabilities that the kernels were compiled for, in ascending order.
    std::vector<int> architectures;
    std::vector<gpu_info> gpus;
    /// Why `gpus` is empty, if it is.
    std::string problem;
};

/// Tries to load a kernel on each GPU, which makes a CUDA context there. `gpu_count` makes none.
device_list list_devices();

/// Hands back the memory that trivet's pools keep for later calls, up to a sixteenth of each GPU's, so that other
/// libraries can have it. Waits for the GPUs that trivet has used, and touches no other.
void release_gpu_memory();

/// The most that a job on the host may take: the least of the machine's memory, the limits of the process's control
/// groups as they were at the first call, and what RLIMIT_AS and RLIMIT_DATA leave now.
double host_memory_bytes();

}  // namespace trivet
