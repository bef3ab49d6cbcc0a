#include "trivet/eigs.hpp"

#include "api/callable.hpp"
#include "api/eigs.hpp"
#include "eigen/pencil.hpp"
#include "eigen/rounding.hpp"
#include "matrix/survey.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/modes.hpp"

namespace trivet {
namespace {

using std::int64_t;

template <class T>
[[noreturn]] void refuse_noise(double norm) {
    fail(errc::invalid_input, "eigs",
         "the wanted eigenvalues are lost in rounding: they lie near or below eps |A| = {:.1e}, as rows of A differ "
         "widely in size; remove the rows that a penalty fixes{}",
         std::numeric_limits<real_of<T>>::epsilon() * norm, sizeof(real_of<T>) == 4 ? ", or use double precision" : "");
}

bool needs_pencil(const eigs_options& o) { return o.which > spectrum_end::magnitude; }

/// If the matrix and the basis stay in one core's cache, more threads only pass the vectors back and forth.
template <class T, class I>
bool fits_one_core(csr_view<const T, I> a, int64_t columns) {
    const double numbers =
        1.5 * static_cast<double>(a.nnz) + static_cast<double>(a.rows) * static_cast<double>(columns);
    return numbers * sizeof(T) < 1.5e6;
}

template <class T, class I>
packed_matrix<core::native<T>, I> pack_hermitian(const context& ctx, csr_view<const T, I> a) {
    const sorted_matrix<T, I> sorted(ctx, a, {}, ownership::borrow);
    if (!solvers::survey("eigs", sorted).hermitian()) solvers::refuse_unhermitian<T>("A");
    return {ctx, core::pattern_of(a), core::to_native(a.values)};
}

}  // namespace

template <scalar T, sparse_index I>
eigs_result<T> eigs(const context& ctx, csr_view<const T, I> a, int64_t k, const eigs_options& options,
                    in_vector<T> start) {
    using V = core::native<T>;
    check_square("eigs", a);
    check_request(ctx, a.rows, k, options, start);
    if (needs_pencil(options)) {
        solvers::stored_operator<T> stored(ctx, a, ownership::borrow);
        return eigs<T>(ctx, eigenproblem<T>{stored}, k, options, start);
    }
    if (ctx.threads() > 1 && fits_one_core(a, std::min(a.rows, options.basis.value_or(2 * k + 20)))) {
        eigs_result<T> found = eigs(context::cpu(1), a, k, options, start);
        found.vectors = buffer<T>(ctx, found.vectors.to_host());
        return found;
    }
    auto packed = pack_hermitian(ctx, a);
    if (k == 0) return no_pairs<T>(ctx, a.rows);
    const auto multiply = [&](const core::shifted_product<V>& p) {
        packed.multiply({.x = p.x,
                         .y = p.y,
                         .alpha = {p.alpha, nullptr},
                         .c = p.c,
                         .gamma = p.gamma,
                         .b = p.x,
                         .beta = {p.beta, nullptr}});
    };
    const solvers::hermitian_operator<V> map{a.rows, a.nnz + 2 * a.rows, multiply};
    eigs_result<T> found = solvers::lanczos<T>(ctx, map, k, options, start);
    if (!solvers::lost_in_rounding(ctx, map, found, options)) return found;
    const sorted_matrix<T, I> sorted(ctx, a, {}, ownership::borrow);
    std::optional<eigs_result<T>> mended = solvers::without_penalties(ctx, sorted.view(), k, options);
    if (!mended) refuse_noise<T>(found.norm);
    mended->products += found.products;
    mended->norm = found.norm;
    return std::move(*mended);
}

template <scalar T>
eigs_result<T> eigs(const context& ctx, const in<linear_operator<T>>& a, int64_t rows, int64_t k,
                    const eigs_options& options, in_vector<T> start) {
    require(bool(a), "eigs", "A is an empty callable");
    check_request(ctx, rows, k, options, start);
    if (k == 0) return no_pairs<T>(ctx, rows);
    callable<T> function(std::cref(a), rows);
    if (needs_pencil(options)) return eigs<T>(ctx, eigenproblem<T>{function}, k, options, start);
    solvers::check_hermitian<T>(ctx, function, "A");
    buffer<T> product(ctx, rows);
    const auto map = solvers::for_lanczos<T>(product, std::cref(a));
    eigs_result<T> found = solvers::lanczos<T>(ctx, map, k, options, start);
    if (solvers::lost_in_rounding(ctx, map, found, options)) refuse_noise<T>(found.norm);
    return found;
}

#define INSTANTIATE_OPERATOR(T)                                                                                       \
    template eigs_result<T> eigs<T>(const context&, const linear_operator<T>&, int64_t, int64_t, const eigs_options&, \
                                    in_vector<T>);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_OPERATOR)
#define INSTANTIATE(T, I) \
    template eigs_result<T> eigs(const context&, csr_view<const T, I>, int64_t, const eigs_options&, in_vector<T>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
