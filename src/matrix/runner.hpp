#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "cpu/step.hpp"
#include "gpu/step.hpp"
#include "runtime/dispatch.hpp"
#include "trivet/buffer.hpp"

namespace trivet {

/// Queues a step of core/step.hpp that adds nothing up, for every index below `count`.
template <class Step>
requires(!core::adds_up<Step>) void run(const context& ctx, std::int64_t count, const Step& step) {
    dispatch(ctx, [&](const auto& on) { run_step(on, count, step, {}); });
}

/// Queues the steps that add things up, one at a time.
class reducer {
public:
    explicit reducer(const context& ctx)
        : memory_(ctx, ctx.is_gpu() ? core::sum_space::most_blocks * core::sum_space::most_sums + 1 : 0) {
        if (ctx.is_gpu()) ctx.fill_bytes(memory_.data(), 0, sizeof(double));
    }
    core::sum_space space() {
        if (memory_.size() == 0) return {};
        return {memory_.data() + 1, reinterpret_cast<unsigned*>(memory_.data())};
    }
    template <core::adds_up Step>
    void operator()(std::int64_t count, const Step& step) {
        dispatch(memory_.context(), [&](const auto& on) { run_step(on, count, step, space()); });
    }

private:
    buffer<double> memory_;
};

/// Places in which steps name the first row of some kind.
class first_rows {
public:
    explicit first_rows(const context& ctx, int kinds = 1) : rows_(ctx, kinds) {
        ctx.fill_bytes(rows_.data(), 0xff, rows_.bytes());
    }
    std::uint32_t* place(int kind = 0) { return rows_.data() + kind; }
    /// Waits, the first time.
    std::optional<std::int64_t> get(int kind = 0) {
        if (found_.empty()) found_ = rows_.to_host();
        return found_[kind] == core::no_row ? std::nullopt : std::optional<std::int64_t>(found_[kind]);
    }

private:
    buffer<std::uint32_t> rows_;
    std::vector<std::uint32_t> found_;
};

/// The lanes for a row, as a power of two: about its mean length on a GPU, and one on a CPU.
inline int lane_bits_for(const context& ctx, std::int64_t rows, std::int64_t entries) {
    const auto mean = static_cast<std::uint64_t>(entries / std::max<std::int64_t>(rows, 1));
    return ctx.is_gpu() ? std::min(5, static_cast<int>(std::bit_width(mean / 2))) : 0;
}

template <class I>
core::entry_walk<I> walk_of(const context& ctx, core::pattern<I> a) {
    return {a, lane_bits_for(ctx, a.rows, a.nnz)};
}

}  // namespace trivet
