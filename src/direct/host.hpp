// The host's part in a direct solve, whichever device factors.
#pragma once

#include <span>

#include "order/host.hpp"
#include "runtime/checks.hpp"
#include "trivet/buffer.hpp"

namespace trivet::direct {

using std::int32_t;
using std::int64_t;

inline constexpr int32_t none = -1;
inline constexpr std::string_view routine = "factorize";

/// The host's threads, and the caller's monitor.
class host : public cpu::backend {
public:
    explicit host(const context& ctx) : cpu::backend(order::host_of(ctx)), caller_(ctx) {}

    const context& caller() const { return caller_; }
    /// May throw. Only the calling thread may report.
    void report(const char* stage, int64_t done, int64_t total) const {
        if (device().listener) device().listener(stage, done, total);
    }
    void begin(const char* stage) const { report(stage, 0, 1); }

    /// Calls body(first, end) on equal ranges of `count` items, which together are `work` entries of a matrix.
    template <class Body>
    void for_ranges(int64_t count, int64_t work, const Body& body) const {
        constexpr int64_t entries_for_a_thread = 1 << 14, ranges_for_a_thread = 8;
        const int wanted = threads_for(work, entries_for_a_thread);
        const int64_t parts = wanted == 1 ? 1 : wanted * ranges_for_a_thread;
        cpu::for_each_part(*this, wanted, parts, [&](int64_t part) {
            body(static_cast<int32_t>(cpu::share_start(count, part, parts)),
                 static_cast<int32_t>(cpu::share_start(count, part + 1, parts)));
        });
    }

    /// An array of the host's, in the caller's memory.
    template <class U>
    buffer<U> hand_over(buffer<U> array) const {
        return caller_.is_gpu() ? array.to(caller_) : std::move(array);
    }
    template <class U>
    buffer<U> hand_over(const std::vector<U>& array) const {
        return buffer<U>(caller_, array);
    }

    /// An array of the caller's where the host can read it: itself, or a copy that `kept` then holds.
    template <class U>
    const U* fetch(const U* array, int64_t size, buffer<U>& kept) const {
        if (!caller_.is_gpu()) return array;
        kept = buffer<U>(*this, size);
        caller_.copy(kept.data(), array, kept.bytes());
        caller_.synchronize();
        return kept.data();
    }

private:
    context caller_;
};

/// Between the groups of a wide block.
inline void report_columns(const context& ctx, int64_t done, int64_t total) {
    if (const monitor& listener = order::monitor_of(ctx); listener && done > 0) listener("columns", done, total);
}

/// For each thread of a parallel region, a number for each row: made when first asked for, and filled with `none`.
class thread_maps {
public:
    thread_maps(const host& on, int64_t rows) : on_(on), rows_(rows) {
        for (int thread = 0; thread < on.threads(); ++thread) maps_.emplace_back(on);
    }
    int32_t* own() {
        buffer<int32_t>& map = maps_[omp_get_level() > level_ ? omp_get_thread_num() : 0];
        if (map.size() < rows_) std::ranges::fill(map = buffer<int32_t>(on_, rows_), none);
        return map.data();
    }

private:
    const host& on_;
    int64_t rows_;
    int level_ = omp_get_level();
    std::vector<buffer<int32_t>> maps_;
};

}  // namespace trivet::direct
