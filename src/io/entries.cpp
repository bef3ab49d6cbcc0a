#include "io/entries.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "io/memory.hpp"

namespace trivet::io {

void require_memory_for_entries(std::int64_t rows, std::int64_t cols, double count, std::string_view place) {
    // An entry is held as read, as a place in the sorted order, and in the result. Each row and each column costs an
    // offset and an element of a vector or two, here or in whatever uses the matrix.
    constexpr double bytes_per_entry = sizeof(entry) + 8 + 24, bytes_per_line = 32;
    require_memory(count * bytes_per_entry + (static_cast<double>(rows) + static_cast<double>(cols)) * bytes_per_line,
                   fmt::format("{}: a {} x {} matrix with {:.0f} entries", place, rows, cols, count));
}

host_csr compress(const std::vector<entry>& entries, host_csr empty, std::string_view file) {
    host_csr a = std::move(empty);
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
                throw error(errc::invalid_input,
                            fmt::format("{}: the sum of the entries at ({}, {}) overflows", file, i + 1, sum.col + 1));
            a.indices.push_back(sum.col);
            a.real.push_back(sum.value.real());
            if (a.is_complex) a.imag.push_back(sum.value.imag());
        }
        a.offsets.push_back(a.nnz());
    }
    return a;
}

}  // namespace trivet::io
