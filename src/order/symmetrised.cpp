#include "order/symmetrised.hpp"

#include <algorithm>
#include <numeric>

#include "order/host.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::order {
namespace {

/// A square pattern that counts from 0.
template <class I>
struct owned_pattern {
    buffer<I> offsets, indices;

    core::pattern<I> view() const {
        return {offsets.size() - 1, offsets.size() - 1, indices.size(), offsets.data(), indices.data(), 0};
    }
    void move_to(const context& host) {
        if (offsets.context().is_gpu()) offsets = offsets.to(host), indices = indices.to(host);
    }
};

/// Its rows are sorted.
template <class I>
owned_pattern<I> transposed(const context& ctx, core::pattern<I> a) {
    owned_pattern<I> t{buffer<I>(ctx, a.rows + 1), buffer<I>(ctx, a.nnz)};
    csr2csc_pattern<float, I>(ctx, {a.rows, a.rows, a.nnz, a.offsets, a.indices, nullptr, a.base},
                              {a.rows, a.rows, a.nnz, t.offsets.data(), t.indices.data(), nullptr, 0});
    return t;
}

/// Calls visit(j) once for each column of either sorted row i, but the diagonal.
template <class I, class Visit>
void merge_rows(core::pattern<I> a, core::pattern<I> b, std::int32_t i, Visit visit) {
    std::int64_t p = a.begin(i), q = b.begin(i), last = -1;
    for (const std::int64_t p_end = a.end(i), q_end = b.end(i); p < p_end || q < q_end;) {
        const std::int64_t left = p < p_end ? a.column(p) : a.cols, right = q < q_end ? b.column(q) : a.cols;
        const std::int64_t j = std::min(left, right);
        p += left == j, q += right == j;
        if (j != last && j != i) visit(static_cast<std::int32_t>(j));
        last = j;
    }
}

}  // namespace

template <class I>
symmetrised::symmetrised(const context& ctx, core::pattern<I> a)
    : offsets(host_of(ctx), a.rows + 1), neighbours(offsets.context()) {
    const cpu::backend cpu(offsets.context());
    owned_pattern<I> columns = transposed(ctx, a), rows = transposed(ctx, columns.view());
    columns.move_to(cpu), rows.move_to(cpu);
    const int threads = cpu.threads_for(a.rows + a.nnz, edges_for_a_thread);
    for_each_index(cpu, threads, a.rows, [&](std::int32_t i) {
        std::int64_t degree = 0;
        merge_rows(rows.view(), columns.view(), i, [&](std::int32_t /*j*/) { ++degree; });
        offsets[i + 1] = degree;
    });
    offsets[0] = 0;
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    neighbours = buffer<std::int32_t>(cpu, offsets[a.rows]);
    for_each_index(cpu, threads, a.rows, [&](std::int32_t i) {
        std::int32_t* next = neighbours.data() + offsets[i];
        merge_rows(rows.view(), columns.view(), i, [&](std::int32_t j) { *next++ = j; });
    });
}

#define INSTANTIATE(I) template symmetrised::symmetrised(const context&, core::pattern<I>);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::order
