// Sparse products on CPU threads, which share the rows by their entries.
#include "cpu/spmv.hpp"

#include "core/instantiate.hpp"
#include "core/search.hpp"
#include "cpu/simd.hpp"
#include "cpu/step.hpp"

namespace trivet::cpu {
namespace {

using std::int64_t;

constexpr int64_t entries_per_thread = 1 << 14;

constexpr int lanes = row_slice::lanes;

template <class V>
using lane_array = std::array<V, lanes>;

template <class V>
struct sliced_product {
    using totals = std::array<double, core::product_dots<V>::sums>;
    core::dependencies a;
    const row_slice* slices;
    const V* values;
    core::row_range rows;
    core::fused_product<V> job;

    TRIVET_INLINE lane_array<V> products(int64_t top) const {
        const row_slice slice = slices[top / lanes];
        const std::int32_t* column = a.columns + slice.start;
        const V* value = values + slice.start;
        lane_array<V> sums{};
        if (slice.consecutive) {
            for (int step = 0; step < slice.steps; ++step, value += lanes) {
                const V* x = job.x + column[step];
#pragma omp simd
                for (int l = 0; l < lanes; ++l) sums[l] += value[l] * x[l];
            }
        } else {
            for (int step = 0; step < slice.steps; ++step, value += lanes, column += lanes)
                for (int l = 0; l < lanes; ++l) sums[l] += value[l] * job.x[column[l]];
        }
        if (!slice.has_rest) return sums;
        lane_array<V> rest{};
        column = a.columns + (value - values);
        for (int l = 0; l < lanes && top + l < a.rows; ++l) {
            V even = 0, odd = 0;
            int64_t left = a.length(top + l) - slice.steps;
            for (; left > 1; left -= 2, value += 2, column += 2)
                even += value[0] * job.x[column[0]], odd += value[1] * job.x[column[1]];
            if (left > 0) even += *value++ * job.x[*column++];
            rest[l] = even + odd;
        }
        for (int l = 0; l < lanes; ++l) sums[l] += rest[l];
        return sums;
    }

    /// As `fused_product::own` and `with` have it, but with each test outside the lanes' loop.
    TRIVET_INLINE void finish(int64_t i, lane_array<V> y) const {
        const auto each = [](auto body) TRIVET_INLINE {
#pragma omp simd
            for (int l = 0; l < lanes; ++l) body(l);
        };
        if (job.alpha.value == V{0}) y = {};
        each([&](int l) { y[l] *= job.alpha.value; });
        if (job.c) each([&](int l) { y[l] += core::scaled(job.c[i + l], job.gamma); });
        if (job.b && job.d) each([&](int l) { y[l] += job.beta.value * job.d[i + l] * job.b[i + l]; });
        if (job.b && !job.d) each([&](int l) { y[l] += job.beta.value * job.b[i + l]; });
        each([&](int l) { job.y[i + l] = y[l]; });
    }

    TRIVET_INLINE totals run(int64_t first_slice, int64_t end_slice) const {
        totals sums{};
        for (int64_t top = first_slice * lanes; top < end_slice * lanes; top += lanes) {
            const lane_array<V> found = products(top);
            const int64_t begin = std::max(top, rows.first) - rows.first,
                          end = std::min(top + lanes, rows.end) - rows.first;
            if (end - begin == lanes)
                finish(begin, found);
            else
                for (int64_t i = begin; i < end; ++i) job.y[i] = job.with(job.own(i), found[i + rows.first - top]);
            if (!job.request.dots) continue;
            totals own{};
            for (int64_t i = begin; i < end; ++i) core::product_dots<V>::add(own.data(), job.request.w[i], job.y[i]);
            for (std::size_t s = 0; s < own.size(); ++s) sums[s] += own[s];
        }
        return sums;
    }
};

}  // namespace

template <class I>
buffer<row_slice> interleave(const backend& cpu, core::dependencies a, std::int32_t* columns, I* sources) {
    buffer<row_slice> slices(cpu, core::ceil_div(a.rows, lanes));
    const int parts = cpu.threads_for(a.entries + a.rows, entries_per_thread);
    for_each_part(parts, parts, [&](int part) {
        std::vector<std::pair<std::int32_t, I>> old;
        for (int64_t s = share_start(slices.size(), part, parts); s < share_start(slices.size(), part + 1, parts);
             ++s) {
            const int64_t top = s * lanes, bottom = std::min(top + lanes, a.rows), start = a.offsets[top],
                          end = a.offsets[bottom];
            int64_t steps = bottom - top == lanes ? INT32_MAX : 0;
            for (int64_t row = top; row < bottom; ++row) steps = std::min(steps, a.length(row));
            row_slice& slice = slices[s] = {start, static_cast<std::int32_t>(steps), true, end - start > steps * lanes};
            if (steps == 0) continue;
            old.resize(end - start);
            for (int64_t k = start; k < end; ++k) old[k - start] = {columns[k], sources[k]};
            for (int64_t l = 0, from = 0, rest = start + steps * lanes; l < lanes; ++l)
                for (int64_t k = 0; k < a.length(top + l); ++k, ++from) {
                    const int64_t to = k < steps ? start + k * lanes + l : rest++;
                    std::tie(columns[to], sources[to]) = old[from];
                    if (k < steps && old[from].first != old[k].first + l) slice.consecutive = false;
                }
            for (int64_t k = 0; k < steps && slice.consecutive; ++k) columns[start + k] = old[k].first;
        }
    });
    return slices;
}

template <class V>
void multiply_packed(const backend& cpu, core::dependencies a, const row_slice* slices, const V* values,
                     core::row_range rows, core::fused_product<V> job) {
    if (!job.prepare()) return;
    const int64_t first = rows.first / lanes, end = core::ceil_div(rows.end, lanes);
    const auto work_before = [&](int64_t slice) {
        return a.offsets[std::min(slice * lanes, a.rows)] - slices[first].start + 2 * lanes * (slice - first);
    };
    const int64_t work = work_before(end);
    const int parts = cpu.threads_for(work, entries_per_thread);
    const auto start = [&](int part) {
        const int64_t share = share_start(work, part, parts);
        return core::first_not(first, end, [&](int64_t slice) { return work_before(slice) < share; });
    };
    const auto totals = sum_on_threads<core::product_dots<V>::sums>(parts, [&](int part) {
        typename sliced_product<V>::totals sums{};
        with_widest_vectors([&]<int Bytes>() TRIVET_INLINE {
            sums = sliced_product<V>{a, slices, values, rows, job}.run(start(part), start(part + 1));
        });
        return sums;
    });
    if (job.request.dots) job.request.dots->take(totals.data());
}

template <class V, class I>
void multiply_directly(const backend& cpu, const core::direct_product<V, I>& job) {
    const int parts = cpu.threads_for(job.blocks.nnz * job.shape.size() + job.y.size, entries_per_thread);
    for_each_part(parts, parts, [&](int part) {
        const core::direct_product<V, I> own = job;
        const int64_t end = first_row_of(own.blocks, part + 1, parts) * own.shape.rows;
        for (int64_t row = first_row_of(own.blocks, part, parts) * own.shape.rows; row < end; ++row)
            own.finish(row, own.sum(row, 0, 1));
    });
}

#define INSTANTIATE_PATTERN(I) template decltype(interleave<I>) interleave<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_PATTERN)
#define INSTANTIATE_PACKED(T) template decltype(multiply_packed<core::native<T>>) multiply_packed<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_PACKED)
#define INSTANTIATE(T, I) \
    template decltype(multiply_directly<core::native<T>, I>) multiply_directly<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
