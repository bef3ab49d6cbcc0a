#include "precond/schur/fields.hpp"

#include "core/schur/schur_steps.hpp"
#include "matrix/team_runner.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::precond::schur {
namespace {

using namespace core::schur;
using std::int32_t;
using std::int64_t;

/// `marks` has a 1 for each row of the second field, and one more place.
fields from_marks(buffer<int32_t> marks) {
    const context& ctx = marks.context();
    const auto rows = static_cast<int32_t>(marks.size() - 1);
    const auto second = static_cast<int32_t>(lengths_to_offsets(marks, 1).entries);
    fields found{rows - second, second, buffer<int32_t>(ctx, rows), buffer<int32_t>(ctx, rows)};
    run(ctx, rows, number_by_field{marks.data(), found.first, found.order.data(), found.rank.data()});
    return found;
}

template <class T, class I>
diagonal_signs signs_of(const sorted_matrix<T, I>& a) {
    buffer<diagonal_signs> counts(a.ctx(), 1);
    reducer{a.ctx()}(a.rows(), count_signs<core::native<T>, I>{a.pattern(), a.values(), counts.data()});
    return detail::read_value(a.ctx(), counts.data());
}

}  // namespace

std::optional<fields> named_fields(const context& ctx, int64_t rows, const schur_options& options) {
    const bool has_labels = options.fields.index() > 0;
    if (!has_labels && !options.split) return {};
    require(!has_labels || !options.split, "schur", "give split or fields, not both");
    buffer<int32_t> marks(ctx, rows + 1);
    first_rows bad(ctx);
    const auto mark = [&]<class R>(const matrix_view<const R>& labels) {
        check_matrix("schur", "fields", labels);
        require(labels.rows == rows && labels.cols == 1, "schur",
                "fields is {} x {}, but must be one column with the {} rows of A", labels.rows, labels.cols, rows);
        run(ctx, rows, mark_as_named<R>{labels.column(0), 0, marks.data(), bad.place()});
    };
    if (const auto* singles = std::get_if<matrix_view<const float>>(&options.fields)) {
        mark(*singles);
    } else if (const auto* doubles = std::get_if<matrix_view<const double>>(&options.fields)) {
        mark(*doubles);
    } else {
        require(!has_labels, "schur", "fields is complex, but must be real");
        run(ctx, rows, mark_as_named<float>{{}, options.split.value_or(0), marks.data(), bad.place()});
    }
    if (const auto row = bad.get())
        fail(errc::invalid_argument, "schur", "entry {} of fields is neither 0 nor 1", *row);
    fields named = from_marks(std::move(marks));
    require(named.first > 0 && named.second > 0, "schur", "{} puts all {} unknowns in one field",
            has_labels ? "fields" : "split", rows);
    return named;
}

template <scalar T, sparse_index I>
fields find_fields(const sorted_matrix<T, I>& a) {
    using V = core::native<T>;
    using R = real_of<T>;
    const context& ctx = a.ctx();
    const auto [zero, positive, negative, beside_positive, beside_negative] = signs_of(a).of;
    // Sizes depend on the fields' units, so they are asked only where signs say nothing.
    const R share = zero + std::min(positive, negative) > 0 ? 0 : std::sqrt(std::numeric_limits<R>::epsilon());
    buffer<int32_t> marks(ctx, a.rows() + 1);
    run_rows(ctx, rows_of(a.rows(), a.view().nnz),
             mark_by_diagonal<V, I>{a.pattern(), a.values(), R(positive >= negative ? 1 : -1), share, marks.data()});
    return from_marks(std::move(marks));
}

template <scalar T, sparse_index I>
double couplings_of_first(const sorted_matrix<T, I>& a) {
    const auto [zero, positive, negative, beside_positive, beside_negative] = signs_of(a).of;
    return positive >= negative ? beside_positive : beside_negative;
}

template <scalar T, sparse_index I>
buffer<T> constant_pressure(const sorted_matrix<T, I>& a) {
    buffer<T> v(a.ctx(), a.rows());
    run(a.ctx(), a.rows(),
        indicate_zero_diagonal<core::native<T>, I>{a.pattern(), a.values(), core::to_native(v.data())});
    return v;
}

#define INSTANTIATE(T, I)                                               \
    template decltype(constant_pressure<T, I>) constant_pressure<T, I>; \
    template decltype(find_fields<T, I>) find_fields<T, I>;             \
    template decltype(couplings_of_first<T, I>) couplings_of_first<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::precond::schur
