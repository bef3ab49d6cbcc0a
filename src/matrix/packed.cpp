#include "matrix/packed.hpp"

#include "cpu/matrix/selection.hpp"
#include "gpu/matrix/selection.hpp"
#include "gpu/product/spmv.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

using std::int64_t;

template <class I>
selection<I> select_side(const context& ctx, core::pattern<I> a, core::side wanted, core::renumbering numbers,
                         int64_t first_column) {
    const core::side_of<I> side{a, numbers, wanted, first_column};
    return dispatch(ctx, [&](const auto& on) { return select_entries(on, side); });
}

template <class I>
selection<I> select_all(const context& ctx, core::pattern<I> a) {
    selection<I> s{buffer<int64_t>(ctx, a.rows + 1), buffer<std::int32_t>(ctx, a.nnz), buffer<I>(ctx, a.nnz)};
    run(ctx, a.rows + 1, core::copy_indices<I, int64_t>{a.offsets, a.offsets ? -a.base : 0, s.offsets.data()});
    run(ctx, a.nnz, core::copy_indices<I, std::int32_t>{a.indices, -a.base, s.columns.data()});
    run(ctx, a.nnz, core::copy_indices<I, I>{nullptr, 0, s.sources.data()});
    return s;
}

template <class V, class I>
packed_matrix<V, I>::packed_matrix(const context& ctx, selection<I> entries)
    : ctx_(ctx), rows_(entries.rows()), entries_(std::move(entries)), values_(ctx, entries_.sources.size()), add_(ctx) {
    dispatch(ctx, [&]<class Backend>(const Backend& on) {
        if constexpr (std::is_same_v<Backend, gpu::backend>) {
            slices_.emplace(slice_pattern(on, entries_.pattern(), 0, entries_.sources));
            entries_.offsets = buffer<int64_t>(ctx);
            entries_.columns = buffer<std::int32_t>(ctx);
        } else {
            windows_ = interleave(on, entries_.pattern(), entries_.sources.cview().data, entries_.columns.data(),
                                  entries_.sources.data());
        }
    });
}

template <class V, class I>
packed_matrix<V, I>::packed_matrix(const context& ctx, core::pattern<I> a, const V* values)
    : ctx_(ctx),
      rows_(a.rows),
      entries_{buffer<int64_t>(ctx, a.rows + 1), buffer<std::int32_t>(ctx), buffer<I>(ctx)},
      values_(ctx, a.nnz),
      add_(ctx) {
    run(ctx, a.rows + 1, core::copy_indices<I, int64_t>{a.offsets, a.offsets ? -a.base : 0, entries_.offsets.data()});
    const bool converts = sizeof(I) != sizeof(std::int32_t) || a.base != 0;
    if (converts || !ctx.is_gpu()) entries_.columns = buffer<std::int32_t>(ctx, a.nnz);
    if (converts) run(ctx, a.nnz, core::copy_indices<I, std::int32_t>{a.indices, -a.base, entries_.columns.data()});
    const core::dependencies given{
        a.rows, a.nnz, entries_.offsets.data(),
        converts ? entries_.columns.data() : reinterpret_cast<const std::int32_t*>(a.indices)};
    dispatch(ctx, [&]<class Backend>(const Backend& on) {
        if constexpr (std::is_same_v<Backend, gpu::backend>) {
            slices_.emplace(slice_pattern(on, given, 0, values, values_.data()));
            entries_.offsets = buffer<int64_t>(ctx);
            entries_.columns = buffer<std::int32_t>(ctx);
        } else {
            windows_ = interleave(on, given, values, entries_.columns.data(), values_.data());
        }
    });
}

template <class V, class I>
void packed_matrix<V, I>::take(vector_view<const V> values, bool conjugate) {
    run(ctx_, values_.size(), core::gather_values<V, I>{values, entries_.sources.data(), values_.data(), conjugate});
}

template <class V, class I>
void packed_matrix<V, I>::multiply(const core::fused_product<V>& job, core::row_range rows) {
    // Which warp finishes a long row depends on timing, and so would the order of its dots.
    if (job.request.dots && ((slices_ && slices_->pieces.size() > 0) || rows.size() == 0)) {
        core::fused_product<V> bare = job;
        bare.request.dots = nullptr;
        multiply(bare, rows);
        return add_(rows.size(), core::take_dots<V>{job.request, job.y});
    }
    if (rows.size() == 0) return;
    dispatch(ctx_, [&]<class Backend>(const Backend& on) {
        if constexpr (std::is_same_v<Backend, gpu::backend>)
            multiply_packed(on, *slices_, values_.data(), rows, job, add_.space());
        else
            multiply_packed(on, entries_.pattern(), windows_.data(), values_.data(), rows, job);
    });
}

template <class V, class I>
std::size_t packed_matrix<V, I>::bytes() const {
    return entries_.offsets.bytes() + entries_.columns.bytes() + entries_.sources.bytes() + values_.bytes() +
           windows_.bytes() + (slices_ ? slices_->bytes() : 0);
}

#define INSTANTIATE_SELECT(I)                         \
    template decltype(select_side<I>) select_side<I>; \
    template decltype(select_all<I>) select_all<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_SELECT)
#define INSTANTIATE(T, I) template class packed_matrix<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
