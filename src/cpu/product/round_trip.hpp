#pragma once

#include <optional>

#include "core/pattern.hpp"
#include "runtime/cpu.hpp"
#include "trivet/buffer.hpp"

namespace trivet::cpu {

/// ax = A x, and y = A^H (of_product ax + of_u u). Without x, ax counts as zero. Each of the other three may be null.
template <class V>
struct round_trip {
    const V* x = nullptr;
    V* ax = nullptr;
    core::real<V> of_product = 1;
    const V* u = nullptr;
    core::real<V> of_u = 1;
    V* y = nullptr;
};

/// A real matrix whose entries each hold two neighbouring columns, of which the first is listed. The rows of a window
/// are sorted by length and cut into slices. Those of a slice are padded to one length, and their pairs take turns.
/// Source: Kreutzer, Hager, Wellein, Fehske and Bishop, SIAM J. Sci. Comput. 36(5), 2014.
struct paired_entries {
    static constexpr std::int64_t window = 256, slice = 4;
    /// Of each slice.
    buffer<std::int64_t> offsets;
    /// The place that each sorted row had in its window. Empty rows fill the last window.
    buffer<std::uint8_t> places;
    buffer<std::int32_t> columns;
    buffer<double> values;
};

/// Nothing unless so many entries have a neighbour that the pairs are faster. `a` counts from 0.
template <class I>
std::optional<paired_entries> in_pairs(const backend& cpu, csr_view<const double, I> a);

/// `a` counts from 0, and `pairs` is null or stands for it. It works in `parts` shares of the rows. `spare` has room
/// for a y of each share but the first.
template <class V, class I>
void multiply_both_ways(const backend& cpu, csr_view<const V, I> a, const paired_entries* pairs, round_trip<V> job,
                        int parts, V* spare);

}  // namespace trivet::cpu
