// Sparse products on CPU threads, which share the rows by their entries.
#include "cpu/spmv.hpp"

#include "core/instantiate.hpp"
#include "core/search.hpp"
#include "cpu/step.hpp"

namespace trivet::cpu {
namespace {

using std::int64_t;

constexpr int64_t entries_per_thread = 1 << 14;

template <bool Dots, class V>
auto multiply_rows(core::dependencies a, const V* values, int64_t first, core::row_range rows,
                   const core::fused_product<V> job) {
    std::array<double, core::product_dots<V>::sums> sums{};
    for (int64_t row = rows.first, k = a.offsets[row]; row < rows.end; ++row) {
        const int64_t end = a.offsets[row + 1];
        V even = 0, odd = 0;
        for (; k + 1 < end; k += 2) {
            even += values[k] * job.x[a.columns[k]];
            odd += values[k + 1] * job.x[a.columns[k + 1]];
        }
        if (k < end) even += values[k] * job.x[a.columns[k]], ++k;
        const V y = job.with(job.own(row - first), even + odd);
        job.y[row - first] = y;
        if constexpr (Dots) core::product_dots<V>::add(sums.data(), job.request.w[row - first], y);
    }
    return sums;
}

}  // namespace

template <class V>
void multiply_packed(const backend& cpu, core::dependencies a, const V* values, core::row_range rows,
                     core::fused_product<V> job) {
    if (!job.prepare()) return;
    const auto work_before = [&](int64_t row) {
        return a.offsets[row] - a.offsets[rows.first] + 2 * (row - rows.first);
    };
    const int64_t work = work_before(rows.end);
    const int parts = cpu.threads_for(work, entries_per_thread);
    const auto start = [&](int part) {
        const int64_t share = share_start(work, part, parts);
        return core::first_not(rows.first, rows.end, [&](int64_t row) { return work_before(row) < share; });
    };
    const auto totals = sum_on_threads<core::product_dots<V>::sums>(parts, [&](int part) {
        const core::row_range own{start(part), start(part + 1)};
        return job.request.dots ? multiply_rows<true>(a, values, rows.first, own, job)
                                : multiply_rows<false>(a, values, rows.first, own, job);
    });
    if (job.request.dots) job.request.dots->take(totals.data());
}

template <class V, class I>
void multiply_directly(const backend& cpu, const core::direct_product<V, I>& job) {
    const int parts = cpu.threads_for(job.blocks.nnz * job.shape.size() + job.y.size, entries_per_thread);
    on_threads(parts, [&](int part) {
        const core::direct_product<V, I> own = job;
        const int64_t end = first_row_of(own.blocks, part + 1, parts) * own.shape.rows;
        for (int64_t row = first_row_of(own.blocks, part, parts) * own.shape.rows; row < end; ++row)
            own.finish(row, own.sum(row, 0, 1));
    });
}

#define INSTANTIATE_PACKED(T) template decltype(multiply_packed<core::native<T>>) multiply_packed<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_PACKED)
#define INSTANTIATE(T, I) \
    template decltype(multiply_directly<core::native<T>, I>) multiply_directly<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
