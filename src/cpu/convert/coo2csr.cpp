// Entries are dealt into their rows by a counting sort; each row is then sorted by column and position.
#include "cpu/convert/coo2csr.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

constexpr std::int64_t grain = 1 << 14;

template <class I>
struct sorted_rows {
    struct entry {
        I column, position;
        auto operator<=>(const entry&) const = default;
    };

    sorted_rows(const backend& cpu, std::int64_t rows, std::int64_t nnz, const I* row_indices, const I* col_indices,
                int base)
        : starts(cpu, rows + 2), merged_starts(cpu, rows + 1), entries(cpu, nnz) {
        std::ranges::fill(starts, 0);
        for (std::int64_t k = 0; k < nnz; ++k) ++starts[std::int64_t{row_indices[k]} - base + 2];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (I k = 0; k < nnz; ++k) entries[starts[row_indices[k] - base + 1]++] = {col_indices[k] - base, k};

        merged_starts[0] = 0;
#pragma omp parallel for schedule(dynamic, 256) num_threads(cpu.team_for(nnz, grain))
        for (std::int64_t i = 0; i < rows; ++i) {
            std::sort(entries.begin() + starts[i], entries.begin() + starts[i + 1]);
            I distinct = 0;
            for (I k = starts[i]; k < starts[i + 1]; ++k) distinct += !repeats(i, k);
            merged_starts[i + 1] = distinct;
        }
        std::partial_sum(merged_starts.begin(), merged_starts.end(), merged_starts.begin());
    }

    bool repeats(std::int64_t row, I k) const { return k > starts[row] && entries[k].column == entries[k - 1].column; }

    buffer<I> starts, merged_starts;
    buffer<entry> entries;
};

}  // namespace

template <class I>
buffer<I> row_numbers(const backend& cpu, core::pattern<I> a) {
    buffer<I> rows(cpu, a.nnz);
#pragma omp parallel for num_threads(cpu.team_for(a.nnz, grain))
    for (std::int64_t i = 0; i < a.rows; ++i) std::fill(rows.begin() + a.begin(i), rows.begin() + a.end(i), i + a.base);
    return rows;
}

template <class T, class I>
void merge_entries(const backend& cpu, coo_view<T, I> a, const core::csr_provider<T, I>& provide) {
    const sorted_rows<I> sorted(cpu, a.rows, a.nnz, a.row_indices, a.col_indices, a.base);
    const auto out = core::to_native(provide(sorted.merged_starts[a.rows]));
    const auto* values = core::to_native(a.values);
#pragma omp parallel for num_threads(cpu.team_for(a.nnz, grain))
    for (std::int64_t i = 0; i < a.rows; ++i) {
        out.offsets[i] = sorted.merged_starts[i] + out.base;
        I to = sorted.merged_starts[i] - 1;
        for (I k = sorted.starts[i]; k < sorted.starts[i + 1]; ++k) {
            const auto [column, position] = sorted.entries[k];
            if (sorted.repeats(i, k)) {
                out.values[to] += values[position];
            } else {
                out.indices[++to] = column + out.base;
                out.values[to] = values[position];
            }
        }
    }
    out.offsets[a.rows] = out.nnz + out.base;
}

#define INSTANTIATE_ROWS(I) template decltype(row_numbers<I>) row_numbers<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_ROWS)
#define INSTANTIATE(T, I) template decltype(merge_entries<T, I>) merge_entries<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
