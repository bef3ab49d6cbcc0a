#include "precond/lu/factors.hpp"

#include "matrix/blocks.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::precond::lu {

void check_options(const lu_options& o) {
    name_of(o.order);
    const double threshold = o.pivot_threshold.value_or(0);
    require(threshold >= 0 && threshold <= 1, "lu", "pivot_threshold is {}; it must be from 0 to 1", threshold);
    require(o.drop_tolerance >= 0 && o.drop_tolerance <= 1, "lu", "drop_tolerance is {}; it must be from 0 to 1",
            o.drop_tolerance);
    require(o.fill_factor >= 1, "lu", "fill_factor is {}; it must be 1 or more", o.fill_factor);
    require(o.max_bytes.value_or(0) >= 0, "lu", "max_bytes must be 0 or more");
}

template <scalar T>
factors<T>::factors(const context& ctx, lu_kind kind, const lu_options& options, const analysis* known)
    : ctx_(ctx), kind_(kind), options_(options) {
    check_options(options);
    if (known) plan_ = *known;
}

template <scalar T>
void factors<T>::check_room(const sized_pattern& a) const {
    const bool exact = kind_ == lu_kind::exact;
    const double predicted = plan_.value().entries;
    const double entries = exact ? predicted : std::min(predicted, options_.fill_factor * a.offsets.back());
    const auto refuse = [&](const std::string& limit) {
        fail(errc::out_of_memory, exact ? "lu" : "ilut",
             "the factors would have about {:.3g} entries and need {:.3g} GiB, {}; use {}", entries,
             bytes_for(entries, sizeof(widened<T>)) / 0x1p30, limit, exact ? "amg or ilut" : "a lower fill_factor");
    };
    if (const double most = most_entries(options_, sizeof(widened<T>)); entries > most)
        refuse(fmt::format("but may take {:.3g} GiB", bytes_for(most, sizeof(widened<T>)) / 0x1p30));
    try {
        if (ctx_.is_gpu()) const buffer<char> room(ctx_, static_cast<std::int64_t>(bytes_for(entries, sizeof(T))));
    } catch (const error& e) {
        if (e.code() != errc::out_of_memory) throw;
        refuse("which the GPU does not have free");
    }
}

/// Two transposes sort the rows, so that the unknowns that are known last come last.
template <scalar T>
csr_matrix<T> factors<T>::on_gpu(csr_view<const T, std::int32_t> m) const {
    auto copy = csr_matrix<T>::allocate(ctx_, m.rows, m.cols, m.nnz);
    ctx_.copy(copy.offsets.data(), m.offsets, copy.offsets.bytes());
    ctx_.copy(copy.indices.data(), m.indices, copy.indices.bytes());
    ctx_.copy(copy.values.data(), m.values, copy.values.bytes());
    csr2csc(ctx_, csr2csc(ctx_, copy.cview()).cview(), copy.view());
    ctx_.synchronize();
    return copy;
}

template <scalar T>
void factors<T>::take(const host_matrix<widened<T>>& a) {
    made_.reset();
    plans_ = {};
    report_ = {};
    if (a.rows() == 0) {
        const auto empty = [&] {
            return csr_matrix<T>{0, 0, {ctx_, std::vector{0}}, buffer<int>(ctx_), buffer<T>(ctx_)};
        };
        made_.emplace(triangles<T>{empty(), empty(), {}, {}});
        return;
    }
    if (!plan_) plan_ = analyse(a, options_.order, kind_ == lu_kind::exact ? most_entries(options_, sizeof(T)) : 0);
    check_room(a);
    triangles<T> made = factor_on_host<T>(a, *plan_, kind_, options_);
    report_ = made.report;
    if (report_.entries == 0) return;
    lower_entries_ = made.lower.offsets[a.rows()];
    if (ctx_.is_gpu()) {
        made.lower = on_gpu(view_of(made.lower, lower_entries_));
        made.upper = on_gpu(view_of(made.upper, report_.entries - lower_entries_));
    }
    row_order_ = buffer(ctx_, plan_->order);
    column_order_ = buffer(ctx_, std::exchange(made.column_order, {}));
    made_ = std::move(made);
}

template <scalar T>
void factors<T>::apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
    if (b.rows == 0 || b.cols == 0) return;
    const bool transposed = operation != op::none;
    std::vector<trsv_plan<T>>& pair = plans_[transposed];
    if (pair.size() < 2) {
        const op analysed = transposed ? op::transpose : op::none;
        pair.clear();
        pair.emplace_back(ctx_, lower(), uplo::lower, diag::stored, analysed);
        pair.emplace_back(ctx_, upper(), uplo::upper, diag::unit, analysed);
        if (transposed) std::swap(pair[0], pair[1]);
    }
    // A row's unknowns lie side by side, so that one read serves them all. More than 64 would no longer gain from that.
    const bool conjugate = operation == op::conjugate_transpose;
    for (std::int64_t first = 0; first < b.cols; first += 64) {
        const std::int64_t count = std::min<std::int64_t>(64, b.cols - first);
        if (work_.size() < b.rows * count) work_ = buffer<T>(ctx_, b.rows * count);
        const matrix_view<T> work{work_.data(), b.rows, count, count, layout::row_major};
        copy_block<T>(ctx_, b.block(0, first, b.rows, count), work,
                      {.from_rows = (transposed ? column_order_ : row_order_).data(), .conjugate = conjugate});
        for (trsv_plan<T>& plan : pair)
            count == 1 ? plan.solve(work.column(0), work.column(0)) : plan.solve(work, work);
        copy_block<T>(ctx_, work, x.block(0, first, b.rows, count),
                      {.to_rows = (transposed ? row_order_ : column_order_).data(), .conjugate = conjugate});
    }
}

#define INSTANTIATE(T) template class factors<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::precond::lu
