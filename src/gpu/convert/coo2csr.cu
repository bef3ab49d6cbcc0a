// Canonical CSR by two stable sorts, by column and then by row. The first of each run of equal entries sums the run in
// storage order.
#include <bit>

#include "core/search.hpp"
#include "gpu/convert/coo2csr.hpp"
#include "gpu/launch.cuh"
#include "gpu/primitives.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

template <class I>
struct sorted_entries {
    buffer<I> rows, positions;
    /// How many distinct entries come before each entry, and before the end.
    buffer<I> places;
};

template <class I>
void sort_by(const backend& gpu, const I* keys, std::int64_t most, const buffer<I>& in, I* sorted_keys, I* out) {
    using U = std::make_unsigned_t<I>;
    sort_pairs(gpu, reinterpret_cast<const U*>(keys), reinterpret_cast<U*>(sorted_keys),
               reinterpret_cast<const U*>(in.data()), reinterpret_cast<U*>(out), in.size(),
               static_cast<int>(std::bit_width(static_cast<std::uint64_t>(most) | 1)));
}

template <class I>
sorted_entries<I> sort_entries(const backend& gpu, std::int64_t height, std::int64_t width, std::int64_t nnz,
                               const I* row_indices, const I* col_indices) {
    sorted_entries<I> sorted{buffer<I>(gpu, nnz), buffer<I>(gpu, nnz), buffer<I>(gpu, nnz + 1)};
    buffer<I> by_column(gpu, nnz);
    I *rows = sorted.rows.data(), *positions = sorted.positions.data(), *places = sorted.places.data();
    I *keys = places, *order = by_column.data();
    for_each(gpu, nnz, [=] __device__(std::int64_t k) { positions[k] = k; });
    sort_by(gpu, col_indices, width, sorted.positions, keys, order);
    for_each(gpu, nnz, [=] __device__(std::int64_t k) { keys[k] = row_indices[order[k]]; });
    sort_by(gpu, keys, height, by_column, rows, positions);
    for_each(gpu, nnz + 1, [=] __device__(std::int64_t k) {
        places[k] =
            k < nnz && (k == 0 || rows[k] != rows[k - 1] || col_indices[positions[k]] != col_indices[positions[k - 1]]);
    });
    exclusive_sum(gpu, places, places, nnz + 1);
    return sorted;
}

template <class V, class I>
__global__ void write_merged(std::int64_t nnz, const I* rows, const I* positions, const I* places, const I* col_indices,
                             const V* values, int base, csr_view<V, I> out) {
    const std::int64_t t = thread_index();
    if (t <= out.rows)
        out.offsets[t] =
            places[core::first_not(std::int64_t{0}, nnz, [&](std::int64_t k) { return rows[k] - base < t; })] +
            out.base;
    if (t >= nnz || places[t] == places[t + 1]) return;
    V sum = values[positions[t]];
    for (std::int64_t k = t + 1; k < nnz && places[k] == places[k + 1]; ++k) sum += values[positions[k]];
    out.indices[places[t]] = col_indices[positions[t]] - base + out.base;
    out.values[places[t]] = sum;
}

}  // namespace

template <class I>
buffer<I> row_numbers(const backend& gpu, core::pattern<I> a) {
    buffer<I> numbers(gpu, a.nnz);
    I* rows = numbers.data();
    for_each(gpu, a.nnz, [=] __device__(std::int64_t k) {
        rows[k] = core::first_not(std::int64_t{0}, a.rows, [&](std::int64_t i) { return a.end(i) <= k; }) + a.base;
    });
    return numbers;
}

template <class T, class I>
void merge_entries(const backend& gpu, coo_view<T, I> a, const core::csr_provider<T, I>& provide) {
    const sorted_entries<I> sorted = sort_entries(gpu, a.rows, a.cols, a.nnz, a.row_indices, a.col_indices);
    const auto out = core::to_native(provide(detail::read_value(gpu, sorted.places.data() + a.nnz)));
    launch(gpu, write_merged<core::native<T>, I>, threads_for(std::max(a.nnz, a.rows + 1)), a.nnz, sorted.rows.data(),
           sorted.positions.data(), sorted.places.data(), a.col_indices, core::to_native(a.values), a.base, out);
}

#define INSTANTIATE_ROWS(I) template decltype(row_numbers<I>) row_numbers<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_ROWS)
#define INSTANTIATE(T, I) template decltype(merge_entries<T, I>) merge_entries<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
