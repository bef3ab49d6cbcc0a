// The host's threads, as the orderings use them.
#pragma once

#include <cstdint>

#include "cpu/shares.hpp"
#include "runtime/cpu.hpp"

namespace trivet::order {

inline constexpr std::int64_t edges_for_a_thread = 1 << 15;

inline const monitor& monitor_of(const context& ctx) {
    struct opened : context {
        const monitor& listener() const { return device().listener; }
    };
    return opened{ctx}.listener();
}

/// Tells the context's monitor, whose exception passes on.
inline void report(const context& ctx, std::int64_t done, std::int64_t total) {
    if (const monitor& listener = monitor_of(ctx)) listener("ordering", done, total);
}

/// For a GPU, all the host's threads, with the same monitor.
inline cpu::backend host_of(const context& ctx) {
    if (!ctx.is_gpu()) return cpu::backend(ctx);
    const context host = context::cpu();
    host.set_monitor(monitor_of(ctx));
    return cpu::backend(host);
}

/// Calls body(begin, end) on ranges that make up 0 to `count`, several for each thread.
template <class Body>
void for_each_range(const cpu::backend& cpu, int threads, std::int64_t count, const Body& body) {
    const int parts = threads == 1 ? 1 : 8 * threads;
    cpu::for_each_part(cpu, threads, parts, [&](std::int64_t part) {
        body(static_cast<std::int32_t>(cpu::share_start(count, part, parts)),
             static_cast<std::int32_t>(cpu::share_start(count, part + 1, parts)));
    });
}

template <class Body>
void for_each_index(const cpu::backend& cpu, int threads, std::int64_t count, const Body& body) {
    for_each_range(cpu, threads, count, [&](std::int32_t begin, std::int32_t end) {
        for (std::int32_t i = begin; i < end; ++i) body(i);
    });
}

}  // namespace trivet::order
