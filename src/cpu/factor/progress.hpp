#pragma once

#include <cstdint>

#include "runtime/cpu.hpp"

namespace trivet::cpu {

/// Tells a context's monitor how far a factorisation has come.
class factor_progress : context {
public:
    /// The entries that the calling thread takes between two reports.
    static constexpr std::int64_t entries = 1 << 15;

    explicit factor_progress(const context& ctx) : context(ctx) {}

    /// Throws what the monitor throws.
    void report(std::int64_t done, std::int64_t rows) const {
        if (device().listener) device().listener("factors", done, rows);
    }
};

}  // namespace trivet::cpu
