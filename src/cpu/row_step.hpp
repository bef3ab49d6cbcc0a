// Runs the row steps of core/row_step.hpp on CPU threads, which share the rows by their entries.
#pragma once

#include <array>
#include <cstdint>

#include "core/row_step.hpp"
#include "cpu/step.hpp"

namespace trivet::cpu {

/// By halves, so that rounding errors grow with the logarithm of the length.
template <class Step>
[[gnu::noinline]] typename Step::partial gather_long_row(const Step& step, std::int64_t row, std::int64_t first,
                                                         std::int64_t end) {
    if (end - first <= core::row_piece_length) return step.gather(row, {first, end, 1});
    const std::int64_t middle = first + (end - first) / 2;
    typename Step::partial whole = gather_long_row(step, row, first, middle);
    whole.merge(gather_long_row(step, row, middle, end));
    return whole;
}

template <class Step>
void run_row_step(const backend& cpu, std::int64_t rows, Step step, core::sum_space /*space*/) {
    if (!core::prepare(step)) return;
    const std::int64_t work = step.a.nnz + rows;
    const int parts = cpu.threads_for(work, 1 << 14);
    const auto first_row = [&](int part) {
        if (part == 0 || part == parts) return part == 0 ? 0 : rows;
        const std::int64_t share = share_start(work, part, parts);
        return core::first_not<std::int64_t>(0, rows, [&](std::int64_t i) { return step.a.begin(i) + i < share; });
    };
    const auto run_part = [&](int part, auto... totals) {
        const Step own = step;
        for (std::int64_t row = first_row(part), last = first_row(part + 1); row < last; ++row) {
            const std::int64_t first = own.a.begin(row), end = own.a.end(row);
            const bool is_long = end - first > core::row_piece_length;
            own(row, is_long ? gather_long_row(step, row, first, end) : own.gather(row, {first, end, 1}), totals...);
        }
    };
    if constexpr (core::adds_up<Step>) {
        const auto totals = sum_on_threads<Step::sums>(cpu, parts, [&](int part) {
            std::array<double, Step::sums> sums{};
            run_part(part, sums.data());
            return sums;
        });
        step.finish(totals.data());
    } else {
        for_each_part(cpu, parts, parts, [&](int part) { run_part(part); });
    }
}

}  // namespace trivet::cpu
