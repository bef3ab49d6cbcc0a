// Queues the copies of one system's array that make a batch's.
#pragma once

#include "core/front/repeat_steps.hpp"
#include "direct/host.hpp"
#include "matrix/runner.hpp"

namespace trivet::direct {

/// Offsets have one more, for their end. Tasks that wait for earlier ones of their list are interleaved.
enum class repetition { in_turn, of_offsets, interleaved };

/// @throws error with errc::too_large unless so many things of each system have 32 bits in all.
inline int32_t in_all(int64_t count, int64_t systems) {
    if (count > 0 && systems > (INT32_MAX - 1) / count)
        fail(errc::too_large, routine, "{} systems have {} rows, entries or tasks each; the limit is {} in all",
             systems, count, INT32_MAX - 1);
    return static_cast<int32_t>(count * systems);
}

template <class Item, class Shift>
buffer<Item> repeated(const context& ctx, const Item* one, int64_t size, int64_t systems, Shift shift,
                      repetition how = repetition::in_turn) {
    const int64_t ends = how == repetition::of_offsets && size > 0, length = size - ends;
    buffer<Item> all(ctx, in_all(length, systems) + ends);
    run(ctx, all.size(),
        core::repeat_items<Item, Shift>{one, static_cast<std::uint32_t>(std::max<int64_t>(length, 1)),
                                        static_cast<std::uint32_t>(how == repetition::interleaved ? systems : 0), shift,
                                        all.data()});
    return all;
}

template <class Item, class Shift>
buffer<Item> repeated(const buffer<Item>& one, int64_t systems, Shift shift, repetition how = repetition::in_turn) {
    return repeated(one.context(), one.data(), one.size(), systems, shift, how);
}

}  // namespace trivet::direct
