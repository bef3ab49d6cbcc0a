// Runs the steps of core/step.hpp on CPU threads.
#pragma once

#include <array>
#include <vector>

#include "core/step.hpp"
#include "cpu/shares.hpp"
#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// The totals of the arrays that body(part) returns, added in order.
template <int Count, class Body>
std::array<double, Count> sum_on_threads(const backend& cpu, int parts, const Body& body) {
    if (parts == 1) return body(0);
    std::vector<std::array<double, Count>> partials(parts);
    for_each_part(cpu, parts, parts, [&](int part) { partials[part] = body(part); });
    std::array<double, Count> totals{};
    for (const auto& partial : partials)
        for (int s = 0; s < Count; ++s) totals[s] += partial[s];
    return totals;
}

template <class Step>
void run_step(const backend& cpu, std::int64_t count, Step step, core::sum_space /*space*/) {
    if (!core::prepare(step)) return;
    const int parts = cpu.threads_for(count, 1 << 13);
    if constexpr (core::adds_up<Step>) {
        const auto totals = sum_on_threads<Step::sums>(cpu, parts, [&](int part) {
            const Step own = step;
            // Two sets of sums halve the chain of additions.
            std::array<double, Step::sums> even{}, odd{};
            std::int64_t i = share_start(count, part, parts);
            const std::int64_t end = share_start(count, part + 1, parts);
            for (; i + 1 < end; i += 2) own(i, even.data()), own(i + 1, odd.data());
            if (i < end) own(i, even.data());
            for (int s = 0; s < Step::sums; ++s) even[s] += odd[s];
            return even;
        });
        step.finish(totals.data());
    } else {
        for_each_part(cpu, parts, parts, [&](int part) {
            const Step own = step;
            const std::int64_t end = share_start(count, part + 1, parts);
            for (std::int64_t i = share_start(count, part, parts); i < end; ++i) own(i);
        });
    }
}

}  // namespace trivet::cpu
