#include "trivet/eigs.hpp"

#include "eigen/basis.hpp"
#include "eigen/lanczos.hpp"
#include "eigen/rounding.hpp"
#include "matrix/survey.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

using std::int64_t;

template <class T>
void check_request(const context& ctx, int64_t rows, int64_t k, const eigs_options& o, vector_view<const T> start) {
    require(k >= 0 && k <= rows, "eigs", "k is {}, but A has {} eigenvalues", k, rows);
    require(o.which >= spectrum_end::largest && o.which <= spectrum_end::magnitude, "eigs", "`which` is out of range");
    require(o.tolerance.value_or(0) >= 0, "eigs", "the tolerance must be 0 or more");
    require(o.max_products.value_or(0) >= 0 && o.max_restarts.value_or(0) >= 0, "eigs", "a limit is negative");
    require(o.basis.value_or(rows) >= std::min(k + 2, rows), "eigs", "a basis of {} vectors is too small for k = {}",
            o.basis.value_or(0), k);
    if (start.size == 0) return;
    check_vector("eigs", "the start", start, rows, "rows");
    if (!std::isfinite(norm2(ctx, start))) fail(errc::invalid_input, "eigs", "the start holds NaN or Inf");
}

template <class T>
[[noreturn]] void refuse_unsymmetric() {
    fail(errc::invalid_input, "eigs", "A is not {}; for its symmetric part, pass (A + A^{}) / 2",
         real_scalar<T> ? "symmetric" : "Hermitian", real_scalar<T> ? "T" : "H");
}

template <class T>
[[noreturn]] void refuse_noise(double norm) {
    fail(errc::invalid_input, "eigs",
         "the wanted eigenvalues are lost in rounding: they lie near or below eps |A| = {:.1e}, as rows of A differ "
         "widely in size; remove the rows that a penalty fixes{}",
         std::numeric_limits<real_of<T>>::epsilon() * norm, sizeof(real_of<T>) == 4 ? ", or use double precision" : "");
}

template <class T>
eigs_result<T> no_pairs(const context& ctx, int64_t rows) {
    return {.rows = rows, .values = {}, .vectors = buffer<T>(ctx), .complete = true};
}

/// Compares x^H A y with y^H A x, for random x and y.
template <class T>
void test_symmetry(const context& ctx, const linear_operator<T>& a, int64_t rows) {
    if (rows < 2) return;
    solvers::basis<T> q(ctx, rows, 3);
    q.draw(0);
    q.draw(1);
    a(q.view(0), q.view(2));
    const T one_way = q.project(2, q.view(2))[1];
    a(q.view(1), q.view(2));
    const double typical = norm2<T>(ctx, q.view(2)) / std::sqrt(static_cast<double>(rows));
    const std::complex<double> gap =
        std::complex<double>(one_way) - std::conj(std::complex<double>(q.project(1, q.view(2))[0]));
    if (std::abs(gap) > 10 * std::sqrt(std::numeric_limits<real_of<T>>::epsilon()) * typical) refuse_unsymmetric<T>();
}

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
    if (!solvers::survey("eigs", sorted).hermitian()) refuse_unsymmetric<T>();
    packed_matrix<core::native<T>, I> packed(ctx, select_all(ctx, core::pattern_of(a)));
    packed.take({core::to_native(a.values), a.nnz});
    return packed;
}

}  // namespace

template <scalar T, sparse_index I>
eigs_result<T> eigs(const context& ctx, csr_view<const T, I> a, int64_t k, const eigs_options& options,
                    in_vector<T> start) {
    using V = core::native<T>;
    check_square("eigs", a);
    check_request(ctx, a.rows, k, options, start);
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
    using V = core::native<T>;
    require(bool(a), "eigs", "A is an empty callable");
    check_request(ctx, rows, k, options, start);
    if (k == 0) return no_pairs<T>(ctx, rows);
    test_symmetry<T>(ctx, a, rows);
    buffer<T> product(ctx, rows);
    const auto multiply = [&](const core::shifted_product<V>& p) {
        a({reinterpret_cast<const T*>(p.x), rows}, product);
        run(ctx, rows, core::combine_product<V>{p, core::to_native(product.data())});
    };
    const solvers::hermitian_operator<V> map{rows, 20 * rows, multiply};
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
