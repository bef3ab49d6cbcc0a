#pragma once

#include <optional>

#include "cpu/row_step.hpp"
#include "gpu/step.hpp"
#include "runtime/dispatch.hpp"
#include "trivet/buffer.hpp"

namespace trivet {

template <class Step>
void run_in(const context& ctx, std::int64_t count, const Step& step, core::sum_space space) {
    dispatch(ctx, [&](const auto& on) {
        if constexpr (core::row_step<Step>)
            run_row_step(on, count, step, space);
        else
            run_step(on, count, step, space);
    });
}

/// Queues a step of core/step.hpp that adds nothing up, for every index below `count`.
template <class Step>
requires(!core::adds_up<Step>) void run(const context& ctx, std::int64_t count, const Step& step) {
    run_in(ctx, count, step, {});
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
        run_in(memory_.context(), count, step, space());
    }

private:
    buffer<double> memory_;
};

/// Places in which steps name the first row of some kind.
class first_rows {
public:
    explicit first_rows(const context& ctx, std::int64_t kinds = 1) : rows_(ctx, kinds) {
        ctx.fill_bytes(rows_.data(), 0xff, rows_.bytes());
    }
    std::uint32_t* place(int kind = 0) { return rows_.data() + kind; }
    /// Waits, the first time.
    std::optional<std::int64_t> get(std::int64_t kind = 0) {
        if (found_.empty()) found_ = rows_.to_host();
        return found_[kind] == core::no_row ? std::nullopt : std::optional<std::int64_t>(found_[kind]);
    }

private:
    buffer<std::uint32_t> rows_;
    std::vector<std::uint32_t> found_;
};

template <class I>
core::entry_walk<I> walk_of(const context& ctx, core::pattern<I> a) {
    return {a, ctx.is_gpu()};
}

}  // namespace trivet
