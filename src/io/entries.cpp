#include "io/entries.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "io/byte_source.hpp"
#include "io/memory.hpp"

namespace trivet::io {

void require_memory_for_entries(const entry_list& shape, double count, std::string_view place) {
    // An entry is held as read, as a place in the sorted order, and in the result. Each row and each column costs an
    // offset and an element of a vector or two, here or in whatever uses the matrix.
    constexpr double bytes_per_entry = sizeof(entry) + 8 + 24, bytes_per_line = 32;
    require_memory((1.0 * shape.rows + shape.cols) * bytes_per_line + count * bytes_per_entry,
                   fmt::format("{}: a {} x {} matrix with {:.0f} entries", place, shape.rows, shape.cols, count));
}

void add_mirror_images(entry_list& list) {
    if (list.mirror <= symmetry::general) return;
    const bool skew = list.mirror == symmetry::skew;
    const std::size_t stored = list.entries.size();
    list.entries.reserve(2 * stored);
    for (std::size_t k = 0; k < stored; ++k) {
        const auto [row, col, z] = list.entries[k];
        if (row == col) continue;
        list.entries.push_back({col, row, skew ? -z : list.mirror == symmetry::hermitian ? std::conj(z) : z});
        if (!list.whole.empty()) list.whole.push_back(static_cast<std::uint64_t>(list.whole[k]) * (skew ? -1 : 1));
    }
}

host_csr compress(const entry_list& list, std::string_view file) {
    const std::vector<entry>& entries = list.entries;
    require_memory_for_entries(list, static_cast<double>(entries.size()), file);
    host_csr a{
        .rows = list.rows, .cols = list.cols, .is_complex = list.values == field::complex, .from_array = list.is_array};
    std::vector<std::int64_t> ends(a.rows + 1), order(entries.size());
    for (const entry& e : entries) ++ends[e.row + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (std::int64_t k = 0; k < std::ssize(entries); ++k) order[ends[entries[k].row]++] = k;

    a.offsets.reserve(a.rows + 1);
    a.indices.reserve(entries.size());
    a.real.reserve(entries.size());
    a.imag.reserve(a.is_complex ? entries.size() : 0);
    auto next = order.begin();
    for (std::int64_t i = 0; i < a.rows; ++i) {
        const auto end = order.begin() + ends[i];
        std::sort(next, end, [&](auto p, auto q) { return std::tie(entries[p].col, p) < std::tie(entries[q].col, q); });
        while (next != end) {
            entry sum = entries[*next];
            while (++next != end && entries[*next].col == sum.col) sum.value += entries[*next].value;
            if (!std::isfinite(sum.value.real()) || !std::isfinite(sum.value.imag()))
                refuse(file, "the sum of the entries at ({}, {}) overflows", i + 1, sum.col + 1);
            a.indices.push_back(sum.col);
            a.real.push_back(sum.value.real());
            if (a.is_complex) a.imag.push_back(sum.value.imag());
        }
        a.offsets.push_back(a.nnz());
    }
    return a;
}

}  // namespace trivet::io
