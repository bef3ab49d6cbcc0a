#include "direct/stored_pattern.hpp"

#include <numeric>

#include "core/front/inverse_steps.hpp"
#include "core/front/value_steps.hpp"
#include "direct/repeated.hpp"
#include "matrix/contiguous.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {
namespace {

/// The source of a term that only keeps a place.
constexpr int32_t no_source = INT32_MIN;

struct term {
    int32_t column, source;

    auto operator<=>(const term&) const = default;
};

/// The terms of each row, sorted, with those that a lone triangle stands for.
std::vector<term> list_terms(const host& on, core::pattern<int32_t> a, const factorize_options& options, padding added,
                             std::vector<int64_t>& starts) {
    const auto for_terms = [&](const auto& visit) {
        for (int32_t i = 0; i < a.rows && added != padding::none; ++i) visit(i, term{i, no_source});
        for (int32_t i = 0; i < a.rows; ++i)
            for (int32_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
                const int32_t j = a.indices[k];
                if (options.triangle && (*options.triangle == uplo::lower ? j > i : j < i)) continue;
                visit(i, term{j, k});
                if (options.triangle && j != i) visit(j, term{i, options.complex_symmetric ? k : ~k});
                if (added != padding::none) visit(j, term{i, no_source});
            }
    };
    starts.assign(a.rows + 2, 0);
    for_terms([&](int32_t row, term /*t*/) { ++starts[row + 2]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    if (starts.back() > INT32_MAX)
        fail(errc::too_large, routine, "A stands for {} entries; the limit is {}", starts.back(), INT32_MAX);
    std::vector<term> terms(starts.back());
    for_terms([&](int32_t row, term t) { terms[starts[row + 1]++] = t; });
    on.for_ranges(a.rows, std::ssize(terms), [&](int32_t first, int32_t end) {
        for (int32_t i = first; i < end; ++i) std::sort(terms.begin() + starts[i], terms.begin() + starts[i + 1]);
    });
    return terms;
}

bool is_sorted(const host& on, core::pattern<int32_t> a) {
    std::atomic<bool> sorted = true;
    on.for_ranges(a.rows, a.nnz, [&](int32_t first, int32_t end) {
        bool ascend = true;
        for (int32_t i = first; i < end; ++i)
            for (int32_t k = a.offsets[i] + 1; k < a.offsets[i + 1]; ++k) ascend &= a.indices[k - 1] < a.indices[k];
        if (!ascend) sorted = false;
    });
    return sorted;
}

bool are_all_present(const buffer<int32_t>& positions) {
    first_rows found(positions.context());
    run(positions.context(), positions.size(), core::find_absent{positions.data(), found.place()});
    return !found.get();
}

}  // namespace

template <sparse_index I>
stored_pattern::stored_pattern(const host& on, core::pattern<I> given, const factorize_options& options, padding added)
    : rows_(static_cast<int32_t>(given.rows)),
      triangle_(options.triangle),
      given_entries_(given.nnz),
      offsets_(on.caller(), given.rows + 1),
      indices_(on.caller()),
      device_offsets_(on.caller()),
      device_indices_(on.caller()),
      starts_(on.caller()),
      sources_(on.caller()),
      mirrors_(on.caller()),
      diagonal_(on.caller(), given.rows) {
    if (given.nnz > INT32_MAX)
        fail(errc::too_large, routine, "A has {} entries; the limit is {}", given.nnz, INT32_MAX);
    const context& ctx = on.caller();
    indices_ = buffer<int32_t>(ctx, given.nnz);
    run(ctx, offsets_.size(),
        core::copy_indices<I, int32_t>{given.offsets, given.offsets ? -given.base : 0, offsets_.data()});
    run(ctx, given.nnz, core::copy_indices<I, int32_t>{given.indices, -given.base, indices_.data()});
    if (ctx.is_gpu()) {
        device_offsets_ = std::exchange(offsets_, offsets_.to(on));
        device_indices_ = std::exchange(indices_, indices_.to(on));
    }
    if (options.triangle || added != padding::none || !is_sorted(on, on_host())) sort_and_merge(on, options, added);
    mirrors_ = buffer<int32_t>(ctx, entries());
    ctx.fill_bytes(diagonal_.data(), 0xff, diagonal_.bytes());
    const auto walk = walk_of(ctx, on_device());
    run(ctx, walk.indices(), core::find_mirrors{walk, mirrors_.data(), diagonal_.data()});
}

stored_pattern::stored_pattern(const stored_pattern& one, int64_t systems)
    : rows_(in_all(one.rows_, systems)),
      systems_(static_cast<int32_t>(systems)),
      triangle_(one.triangle_),
      given_entries_(one.given_entries_ * systems),
      offsets_(one.offsets_.context()),
      indices_(one.offsets_.context()),
      device_offsets_(repeated(one.mirrors_.context(), one.on_device().offsets, one.rows_ + 1, systems,
                               core::index_shift{one.entries()}, repetition::of_offsets)),
      device_indices_(repeated(one.mirrors_.context(), one.on_device().indices, one.entries(), systems,
                               core::index_shift{one.rows_})),
      starts_(repeated(one.starts_, systems, core::index_shift{one.sources_.size()}, repetition::of_offsets)),
      sources_(repeated(one.sources_, systems, core::index_shift{one.given_entries_, true})),
      mirrors_(repeated(one.mirrors_, systems, core::index_shift{one.entries()})),
      diagonal_(repeated(one.diagonal_, systems, core::index_shift{one.entries()})) {}

bool stored_pattern::is_mirrored() const { return are_all_present(mirrors_); }
bool stored_pattern::has_whole_diagonal() const { return are_all_present(diagonal_); }

void stored_pattern::sort_and_merge(const host& on, const factorize_options& options, padding added) {
    const context& ctx = on.caller();
    std::vector<int64_t> row_starts;
    const std::vector<term> terms = list_terms(on, on_host(), options, added, row_starts);
    std::vector<int32_t> columns, starts, sources;
    for (int32_t i = 0; i < rows_; offsets_[++i] = static_cast<int32_t>(columns.size()))
        for (auto k = static_cast<int32_t>(row_starts[i]); k < row_starts[i + 1]; ++k) {
            if (k == row_starts[i] || terms[k].column != terms[k - 1].column) {
                columns.push_back(terms[k].column);
                starts.push_back(static_cast<int32_t>(sources.size()));
            }
            if (terms[k].source != no_source) sources.push_back(terms[k].source);
        }
    starts.push_back(static_cast<int32_t>(sources.size()));
    indices_ = buffer(context(on), columns);
    starts_ = on.hand_over(starts);
    sources_ = on.hand_over(sources);
    if (!ctx.is_gpu()) return;
    device_offsets_ = offsets_.to(ctx);
    device_indices_ = indices_.to(ctx);
}

template <scalar T>
void stored_pattern::store(vector_view<const T> given, buffer<T>& stored) const {
    if (starts_.size() == 0) return copy_values(stored.context(), given, stored.view());
    run(stored.context(), entries(),
        core::sum_given_entries<core::native<T>>{core::to_native(given), starts_.data(), sources_.data(),
                                                 core::to_native(stored.data())});
}

template <scalar T>
void stored_pattern::give_back(const buffer<T>& stored, vector_view<T> given, bool mirrored, bool conjugate) const {
    using V = core::native<T>;
    const context& ctx = stored.context();
    const int side = !triangle_ ? 0 : *triangle_ == uplo::lower ? 1 : -1;
    if (triangle_) run(ctx, given.size, core::clear_values<V>{core::to_native(given)});
    const auto walk = walk_of(ctx, on_device());
    run(ctx, walk.indices(),
        core::return_entries<V>{walk, core::to_native(stored.data()), mirrored ? mirrors_.data() : nullptr,
                                starts_.size() > 0 ? starts_.data() : nullptr, sources_.data(), side, conjugate,
                                core::to_native(given)});
}

#define INSTANTIATE_INDEX(I) \
    template stored_pattern::stored_pattern(const host&, core::pattern<I>, const factorize_options&, padding);
TRIVET_FOR_EACH_INDEX(INSTANTIATE_INDEX)
#define INSTANTIATE(T)                                                           \
    template void stored_pattern::store(vector_view<const T>, buffer<T>&) const; \
    template void stored_pattern::give_back(const buffer<T>&, vector_view<T>, bool, bool) const;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
