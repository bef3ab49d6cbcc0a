// With Q = diag(F), the product P(W) = D W G - E and P = P(Q^-1), the approximations of N^-1 are
//   diagonal     diag(P)^-1
//   product      P^-1
//   additive     P(W)^-1 + diag(P)^-1 - diag(P(W))^-1, with W = max(1, |F^-1 Q 1|) Q^-1
//   commutator   P^-1 (D Q^-1 F Q^-1 G - E) P^-1
// F^-1 Q 1 is the flow under a uniform force, so W is a permeability. If F is a symmetric M-matrix, F - W^-1 is
// semidefinite, and P(W) bounds N from above, closely on smooth pressures. Where F is like a mass matrix, W is about
// Q^-1 and the diagonal terms cancel.
// Sources: Cahouet and Chabard, Int. J. Numer. Methods Fluids 8, 1988, for the sum of two inverses; Elman, Howle,
// Shadid, Shuttleworth and Tuminaro, SIAM J. Sci. Comput. 27(5), 2006, for the commutator.
#include "precond/schur/complement.hpp"

#include "core/schur/schur_steps.hpp"
#include "matrix/gram_schmidt.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/gemv.hpp"

namespace trivet::precond::schur {
namespace {

using core::to_native;
using std::int32_t;
using std::int64_t;

/// On a mesh the product has fewer entries than the whole matrix. One of so many times more comes from dense rows of G,
/// and would cost more than all the rest. A product of `few_entries` costs nothing either way.
constexpr int64_t most_growth = 8, few_entries = 1'000'000;

/// The product is singular where the pressure is free up to a constant, so its diagonal grows by this share. That is
/// far above the 2^-48 that multigrid's interpolation, in single precision, adds to a null vector's energy, and above
/// the product's own rounding.
template <class R>
constexpr R diagonal_shift = std::max<R>(0x1p-35, 8 * std::numeric_limits<R>::epsilon());

/// The first steps of GMRES remove what any approximation captures. Convection shows in the later ones.
constexpr int trial_steps = 10;

/// Queues y = factor (d x + c), as the step `weigh` has it.
template <class T>
void weigh(const context& ctx, const T* d, in_vector<T> x, vector_view<T> y, bool conjugate = false,
           const in<T>* c = nullptr, in<T> factor = 1) {
    run(ctx, y.size,
        core::schur::weigh<core::native<T>>{to_native(d), to_native(x.data), to_native(y.data), conjugate, to_native(c),
                                            to_native(factor)});
}

/// Returns the norm that v had. Waits.
template <class T>
real_of<T> normalise(const context& ctx, vector_view<T> v) {
    const real_of<T> norm = norm2<T>(ctx, v);
    if (std::isnormal(norm)) update_vector<T>(ctx, core::update_kind::scale, 1 / norm, {}, v);
    return norm;
}

}  // namespace

template <scalar T>
complement_inverse<T>::complement_inverse(saddle_point<T>& saddle, schur_approximation kind,
                                          const block_options& options, const bool& rounding_allowed)
    : saddle_(saddle), ctx_(saddle.ctx), kind_(kind), inverse_("the Schur complement", options, rounding_allowed) {}

template <scalar T>
complement_inverse<T>::complement_inverse(saddle_point<T>& saddle, sorted_matrix<T, int32_t> given,
                                          const block_options& options, const bool& rounding_allowed)
    : complement_inverse(saddle, schur_approximation::automatic, options, rounding_allowed) {
    sorted_ = std::move(given);
}

template <scalar T>
std::string complement_inverse<T>::description() const {
    if (kind_ == schur_approximation::automatic) return "the given matrix";
    return fmt::format("the {} approximation", name_of(kind_));
}

template <scalar T>
buffer<T> complement_inverse<T>::inverted(const buffer<T>& diagonal, const T* times, const T* less) const {
    buffer<T> result(ctx_, diagonal.size());
    run(ctx_, result.size(),
        core::schur::invert_diagonal<core::native<T>>{to_native(diagonal.data()), to_native(times), to_native(less),
                                                      to_native(result.data())});
    return result;
}

/// Makes the product with the present weights. Its pattern is found once.
template <scalar T>
void complement_inverse<T>::multiply_out() {
    const view<T> g = saddle_.g.cview(), bottom = saddle_.bottom.cview();
    auto right = csr_matrix<T>::allocate(ctx_, g.rows + g.cols, g.cols, g.nnz + g.cols);
    run_rows(ctx_, rows_of(right.rows, right.nnz()),
             core::schur::stack_weighted<core::native<T>>{to_native(g), to_native(weights_.cview().data),
                                                          to_native(right.view())});
    const sparse_product<T, T, T, int32_t> product(ctx_, bottom, right.cview());
    if (product_) return product.fill(product_->view(), longest_, core::column_order::given);
    const int64_t entries = saddle_.f.cview().nnz + g.nnz + bottom.nnz;
    auto made =
        product.finish(core::column_order::sorted, std::clamp<int64_t>(most_growth * entries, few_entries, INT32_MAX));
    if (!made.matrix)
        throw unsuitable(
            "unknowns of the first field are coupled to so many of the second that the Schur complement's "
            "approximation would be dense");
    product_ = std::move(made.matrix);
    longest_ = made.longest;
    sorted_.emplace(ctx_, product_->cview(), core::renumbering{}, ownership::borrow);
}

template <scalar T>
void complement_inverse<T>::make_definite() {
    csr_matrix<T>& product = product_.value();
    const vector_view<T> ones = saddle_.second_of(saddle_.u), sums = saddle_.second_of(saddle_.v);
    update_vector<T>(ctx_, core::update_kind::fill, 1, {}, ones);
    spmv<T>(ctx_, op::none, 1, product.cview(), ones, 0, sums);
    reducer{ctx_}(product.rows,
                  core::schur::make_definite<core::native<T>>{sorted_.value().pattern(), diagonal_shift<real_of<T>>,
                                                              to_native(product.values.data()), to_native(sums.data)});
}

template <scalar T>
void complement_inverse<T>::refresh() {
    const auto diagonal_of_product = [this] {
        multiply_out();
        make_definite();
        return saddle_.diagonal_of(product_.value().cview(), saddle_.split.first,
                                   "is in the second field, and the first gives it no diagonal entry");
    };
    if (kind_ != schur_approximation::automatic) {
        weights_ = inverted(saddle_.f_diagonal);
        diagonal_ = diagonal_of_product();
    }
    if (kind_ == schur_approximation::diagonal) added_ = inverted(diagonal_);
    if (kind_ == schur_approximation::additive) {
        saddle_.f_inverse.apply(saddle_.f_diagonal, saddle_.first_of(saddle_.u));
        weights_ = inverted(saddle_.f_diagonal, saddle_.u.data());
        added_ = inverted(diagonal_, nullptr, diagonal_of_product().data());
    }
    if (kind_ != schur_approximation::diagonal) inverse_.take(sorted_.value());
    // The commutator has the right scale on all but a few smooth pressures, which would mislead the measurement.
    if (kind_ != schur_approximation::commutator) calibrate();
}

/// What the first block leaves of a rough right-hand side: D F^-1 times noise. It is in the range of N.
template <scalar T>
buffer<T> complement_inverse<T>::smooth_residual() {
    saddle_point<T>& s = saddle_;
    run(ctx_, s.split.first,
        core::schur::root_of_diagonal<core::native<T>>{to_native(s.f_diagonal.data()), true, to_native(s.v.data())});
    ctx_.fill_bytes(s.u.data(), 0, s.u.bytes());
    s.f_inverse.apply(s.first_of(s.v), s.first_of(s.u));
    buffer<T> r(ctx_, s.split.second);
    s.bottom.multiply(s.u, r);
    return r;
}

/// The first block's eigenvalues lie about 1, and GMRES is fastest if the second's do too. So the factor makes one
/// Rayleigh quotient 1.
template <scalar T>
void complement_inverse<T>::calibrate() {
    factor_ = 1;
    const int64_t n = saddle_.split.second;
    buffer<T> r = smooth_residual(), p(ctx_, n), y(ctx_, n), dots(ctx_, 2);
    apply(r, p);
    const real_of<T> norm = normalise(ctx_, p.view());
    saddle_.multiply_by_complement(p, y);
    const matrix_view<const T> column{p.data(), n, 1, n};
    gemv<T>(ctx_, op::conjugate_transpose, 1, column, r, 0, vector_view(dots.data(), 1));
    gemv<T>(ctx_, op::conjugate_transpose, 1, column, y, 0, vector_view(dots.data() + 1, 1));
    const std::vector<T> found = dots.to_host();
    if (const T factor = found[0] / found[1] / norm; std::isnormal(std::abs(factor))) factor_ = factor;
}

template <scalar T>
void complement_inverse<T>::apply(vector_view<const T> x, vector_view<T> y, bool adjoint) {
    if (kind_ == schur_approximation::diagonal) return weigh(ctx_, added_.data(), x, y, adjoint, nullptr, factor_);
    if (kind_ == schur_approximation::commutator)
        apply_commutator(x, y, adjoint);
    else
        inverse_.apply(x, y, adjoint);
    if (kind_ == schur_approximation::additive)
        weigh(ctx_, added_.data(), x, y, adjoint, y.data, factor_);
    else
        weigh<T>(ctx_, nullptr, y, y, adjoint, nullptr, factor_);
}

template <scalar T>
void complement_inverse<T>::apply_commutator(vector_view<const T> x, vector_view<T> y, bool adjoint) {
    saddle_point<T>& s = saddle_;
    const vector_view<T> u = s.first_of(s.u), v = s.first_of(s.v), p = s.second_of(s.u);
    const auto weigh_around_f = [&](vector_view<T> from, vector_view<T> to) {
        weigh(ctx_, weights_.data(), from, from, adjoint);
        s.f.multiply(from, to, adjoint);
        weigh(ctx_, weights_.data(), to, to, adjoint);
    };
    inverse_.apply(x, y, adjoint);
    if (adjoint) {
        s.bottom.multiply(y, s.u, true);
        weigh_around_f(u, v);
        s.g.multiply(v, p, true, 1, -1);
    } else {
        s.g.multiply(y, v);
        weigh_around_f(v, u);
        weigh<T>(ctx_, nullptr, y, p, false, nullptr, -1);
        s.bottom.multiply(s.u, s.second_of(s.v));
    }
    inverse_.apply(adjoint ? p : s.second_of(s.v), y, adjoint);
}

/// In the form of generalised conjugate residuals, which needs no small problem where no solution is wanted. The norm
/// is that of diag(P)^-1, and so free of the equations' units.
template <scalar T>
double complement_inverse<T>::try_out() {
    const int64_t n = saddle_.split.second;
    buffer<T> r = smooth_residual(), roots(ctx_, n), p(ctx_, n), basis(ctx_, n * trial_steps);
    run(ctx_, n,
        core::schur::root_of_diagonal<core::native<T>>{to_native(diagonal_.data()), false, to_native(roots.data())});
    const buffer<T> scales = inverted(roots);
    const matrix_view<T> images{basis.data(), n, trial_steps, n};
    gram_schmidt<T> passes(ctx_, trial_steps);
    weigh(ctx_, scales.data(), r, r.view());
    normalise(ctx_, r.view());
    for (int64_t j = 0; j < std::min<int64_t>(trial_steps, n); ++j) {
        const vector_view<T> image = images.column(j);
        weigh(ctx_, roots.data(), r, image);
        apply(image, p);
        saddle_.multiply_by_complement(p, image);
        weigh(ctx_, scales.data(), image, image);
        for (int pass = 0; pass < 2; ++pass) passes.take_off(images.block(0, 0, n, j), image);
        normalise(ctx_, image);
        passes.take_off(images.block(0, j, n, 1), r);
    }
    const double left = norm2<T>(ctx_, r);
    return std::isfinite(left) ? left : 1;
}

#define INSTANTIATE(T) template class complement_inverse<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::precond::schur
