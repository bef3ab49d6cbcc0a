// Dealing out work among threads.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>

#include "core/pattern.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// Calls body(part) for each part below `parts`, which the threads draw in order. With one part for each, a part
/// stays on its thread from call to call, and so do its data. Rethrows the first exception.
template <class Body>
void for_each_part(const backend& cpu, int threads, std::int64_t parts, const Body& body) {
    if (threads == 1) {
        for (std::int64_t part = 0; part < parts; ++part) body(part);
        return;
    }
    std::exception_ptr failure;
    std::atomic_flag failed;
    const auto guarded = [&](std::int64_t part) {
        try {
            body(part);
        } catch (...) {
            if (!failed.test_and_set()) failure = std::current_exception();
        }
    };
    std::atomic<std::int64_t> next = 0;
#pragma omp parallel num_threads(cpu.team(threads))
    if (const int thread = omp_get_thread_num(); thread < threads) {
        if (parts == threads)
            for (std::int64_t part = thread; part < parts; part += omp_get_num_threads()) guarded(part);
        else
            for (std::int64_t part = 0; (part = next++) < parts;) guarded(part);
    }
    if (failure) std::rethrow_exception(failure);
}

/// Waits until another thread has released `least` or more in `progress`.
inline void await(std::uint8_t& progress, int least = 1) {
    // Some microseconds, the length of a task. After that, the thread that has the task may well be off its core.
    constexpr int spins = 8192;
    for (int tries = 0; std::atomic_ref(progress).load(std::memory_order_acquire) < least; tries += tries < spins)
        if (tries == spins) std::this_thread::yield();
}

/// Where part `part` of `parts` equal ones of `count` items starts.
inline std::int64_t share_start(std::int64_t count, std::int64_t part, std::int64_t parts) {
    return count / parts * part + std::min(part, count % parts);
}

/// The first row of part `part`, when rows are dealt out by their entries.
template <class I>
std::int64_t first_row_of(core::pattern<I> a, std::int64_t part, std::int64_t parts) {
    if (part == parts) return a.rows;
    return std::lower_bound(a.offsets, a.offsets + a.rows, share_start(a.nnz, part, parts) + a.base) - a.offsets;
}

}  // namespace trivet::cpu
