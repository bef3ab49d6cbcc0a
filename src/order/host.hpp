// The host's threads, as the orderings use them.
#pragma once

#include <cstdint>

#include "cpu/shares.hpp"
#include "runtime/cpu.hpp"

namespace trivet::order {

inline cpu::backend host_of(const context& ctx) { return cpu::backend(ctx.is_gpu() ? context::cpu() : ctx); }

/// Calls body(begin, end) on ranges that make up 0 to `count`, several for each thread.
template <class Body>
void for_each_range(const cpu::backend& cpu, int threads, std::int64_t count, const Body& body) {
    const int parts = threads == 1 ? 1 : 8 * threads;
    cpu::for_each_part(cpu, threads, parts, [&](std::int64_t part) {
        body(static_cast<std::int32_t>(cpu::share_start(count, part, parts)),
             static_cast<std::int32_t>(cpu::share_start(count, part + 1, parts)));
    });
}

}  // namespace trivet::order
