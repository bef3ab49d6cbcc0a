// Arnoldi's method runs on M^-1 A or, with a shift, on S = (A - sigma M)^-1 M, and its pairs are tested on A and M
// themselves. A shift that is very close to one eigenvalue blurs the others, so the factors may be made at another
// point. The pairs are still chosen by their distance from the shift that was asked for.
#include "eigen/general.hpp"

#include "eigen/arnoldi.hpp"
#include "eigen/inverses.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/gemv.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;
using complex = std::complex<double>;
using enum core::update_kind;

template <class T>
class general_search {
public:
    general_search(const context& ctx, const general_eigenproblem<T>& problem, int64_t k,
                   const general_eigs_options& options)
        : ctx_(ctx), problem_(problem), k_(k), options_(options) {
        if (!sigma_ && which_ == plane_end::smallest_magnitude && is_stored() && !problem.inverse)
            sigma_ = 0, which_ = plane_end::largest_magnitude;
    }

    general_eigs_result<T> run(vector_view<const T> start) {
        if (!problem_.inverse && (sigma_ ? is_stored() : m_ != nullptr)) factor_near(0);
        for (int round = 1;; ++round) {
            arnoldi_pairs<T> raw = search(start);
            general_eigs_result<T> found = tested(raw);
            const auto [least, most] = std::ranges::minmax(raw.values, {}, [](complex z) { return std::abs(z); });
            const bool blurred = std::abs(most) > fair_spread * std::abs(least) && std::abs(least) > 0;
            if (found.unconverged.empty() || !raw.complete || !blurred || !may_move() || round == most_rounds)
                return found;
            factor_near(offset_ + 2 / (fair_spread * std::abs(least)));
        }
    }

private:
    using R = real_of<T>;
    using C = std::complex<R>;
    static constexpr double epsilon = std::numeric_limits<R>::epsilon();
    /// The ratio of the distances of the farthest and the nearest value from the shift that costs no needed digit.
    static constexpr double fair_spread = 30;
    static constexpr int most_rounds = 4;

    bool is_stored() const { return a_ && (m_ || !problem_.mass); }
    bool may_move() const { return sigma_ && factors_ && problem_.part == inverse_part::whole; }

    /// Returns whether the factors are far enough from singular.
    bool factor(double offset) {
        offset_ = offset;
        if (!factors_) factors_.emplace(ctx_, factorize_options{.one_solve = true});
        if (sigma_) {
            const T point = *sigma_ + static_cast<R>(offset);
            offset_ = std::real(point) - std::real(*sigma_);
            const csr_matrix<T> shifted = combination_of<T>(*a_, m_, 1, -point);
            factors_->take(sorted_matrix<T, std::int32_t>(ctx_, shifted.cview(), {}, ownership::borrow));
        } else {
            factors_->take(m_->matrix());
        }
        return is_regular<double>(factors_->report(), rows_);
    }

    void factor_near(double offset) {
        if (factor(offset)) return;
        if (!sigma_) fail(errc::invalid_input, "eigs", "M is singular, so a shift is needed");
        const double size = std::abs(*sigma_), nudge = std::sqrt(std::numeric_limits<double>::epsilon());
        for (const double share : {nudge, std::sqrt(nudge)})
            if (may_move() && factor(offset + share * a_norm_ / m_norm_ + std::max(share, 4 * epsilon) * size)) return;
        fail(errc::invalid_input, "eigs", "{}",
             may_move() ? "the pencil is singular: A and M have a null vector in common"
                        : "sigma is an eigenvalue; move it");
    }

    void invert(vector_view<const T> x, vector_view<T> y) {
        if (problem_.inverse) return problem_.inverse->apply(x, y);
        if (factors_) return factors_->apply(as_block(x), as_block(y), op::none);
        buffer<T> work(ctx_, rows_);
        const linear_operator<T> product = [&](vector_view<const T> from, vector_view<T> to) {
            if (!sigma_) return problem_.mass->apply(from, to);
            problem_.matrix.apply(from, to);
            if (problem_.mass) problem_.mass->apply(from, work);
            update_vector<T>(ctx_, axpy, -*sigma_, problem_.mass ? work.cview() : from, to);
        };
        solve_options settings{.rtol = 8 * epsilon};
        settings.strategy.method = krylov::gmres;
        check_inner_solve<T>(solve<T>(ctx_, product, x, y, settings), sigma_.has_value());
    }

    void transform(vector_view<const T> x, vector_view<T> y) {
        if (!sigma_ && !problem_.mass) return problem_.matrix.apply(x, y);
        basic_operator<T>* first = sigma_ ? problem_.mass : &problem_.matrix;
        if (first) first->apply(x, between_);
        const vector_view<const T> b = first ? between_.cview() : x;
        invert(b, y);
        if constexpr (core::is_complex<T>) {
            if (problem_.part == inverse_part::whole) return;
            // The inverse at the conjugate shift is the conjugate of this one.
            const bool real = problem_.part == inverse_part::real;
            buffer<T> mirrored(ctx_, rows_), other(ctx_, rows_);
            copy_values(ctx_, b, mirrored.view(), true);
            invert(mirrored, other);
            copy_values(ctx_, other.cview(), mirrored.view(), true);
            update_vector<T>(ctx_, axpy, real ? 1 : -1, mirrored, y);
            update_vector<T>(ctx_, scale, real ? T(0.5) : T(0, -0.5), {}, y);
        }
    }

    double merit(complex theta) const {
        if (const complex change = 1.0 + offset_ * theta; offset_ != 0) theta /= change == 0.0 ? epsilon : change;
        const bool in_pairs = real_scalar<T> || problem_.part != inverse_part::whole;
        const double measure = which_ <= plane_end::smallest_magnitude ? std::abs(theta)
                               : which_ <= plane_end::smallest_real    ? theta.real()
                               : in_pairs                              ? std::abs(theta.imag())
                                                                       : theta.imag();
        const bool largest = which_ == plane_end::largest_magnitude || which_ == plane_end::largest_real ||
                             which_ == plane_end::largest_imaginary;
        return largest ? measure : -measure;
    }

    arnoldi_pairs<T> search(vector_view<const T> start) {
        general_eigs_options stage = options_;
        stage.tolerance = aim_ / 4;
        stage.progress = [&](int64_t products, int64_t converged) {
            return !options_.progress || options_.progress(products_ + products, converged);
        };
        if (options_.max_products) stage.max_products = std::max<int64_t>(*options_.max_products - products_, 0);
        const int64_t entries = factors_ ? factors_->report().entries : a_ ? a_->matrix().view().nnz : 20 * rows_;
        arnoldi_pairs<T> raw = arnoldi<T>(ctx_,
                                          {rows_, [&](vector_view<const T> x, vector_view<T> y) { transform(x, y); },
                                           [&](complex theta) { return merit(theta); }, static_cast<double>(entries)},
                                          k_, stage, start);
        products_ += raw.products;
        return raw;
    }

    /// The real and the imaginary parts of a complex vector if T is real, and else the vector itself.
    template <class Element>
    static auto parts_of(vector_view<Element> x) {
        using part = std::conditional_t<std::is_const_v<Element>, const T, T>;
        constexpr int64_t count = real_scalar<T> ? 2 : 1;
        std::array<vector_view<part>, count> parts;
        for (int64_t p = 0; p < count; ++p) parts[p] = {reinterpret_cast<part*>(x.data) + p, x.size, count};
        return parts;
    }

    void multiply(basic_operator<T>& a, vector_view<const C> x, vector_view<C> y) {
        buffer<T> product(ctx_, rows_);
        for (std::size_t p = 0; p < parts_of(x).size(); ++p) {
            copy_values(ctx_, parts_of(x)[p], between_.view());
            a.apply(between_, product);
            copy_values(ctx_, product.cview(), parts_of(y)[p]);
        }
    }

    void form_vector(arnoldi_pairs<T>& raw, int64_t j, vector_view<C> x) {
        std::vector<C> y;
        for (int64_t i = 0; i < raw.coordinates.rows; ++i) y.emplace_back(raw.coordinates(i, j));
        const buffer<C> factors(ctx_, y);
        for (std::size_t p = 0; p < parts_of(x).size(); ++p)
            gemv<T>(ctx_, op::none, 1, raw.schur_vectors.columns(0, factors.size()), parts_of(factors.cview())[p], 0,
                    parts_of(x)[p]);
        if (const R norm = norm2<C>(ctx_, x); std::isnormal(norm)) update_vector<C>(ctx_, scale, 1 / norm, {}, x);
    }

    general_eigs_result<T> tested(arnoldi_pairs<T>& raw) {
        // A residual in S that is small may be large in A. One more product with S mends that, and removes what a
        // singular M does not see.
        buffer<T> product(ctx_, sigma_ ? rows_ : 0);
        for (int64_t j = 0; sigma_ && j < raw.coordinates.rows; ++j, ++products_) {
            transform(raw.schur_vectors.view(j), product);
            copy_values(ctx_, product.cview(), raw.schur_vectors.view(j));
        }
        general_eigs_result<T> r{.values = {}, .vectors = buffer<C>(ctx_, rows_ * k_), .complete = raw.complete};
        buffer<C> ax(ctx_, rows_), own_mx(ctx_, problem_.mass ? rows_ : 0), dot(ctx_, 1);
        for (int64_t j = 0; j < k_; ++j) {
            const vector_view<C> x(r.vectors.data() + j * rows_, rows_), mx = problem_.mass ? own_mx.view() : x;
            form_vector(raw, j, x);
            multiply(problem_.matrix, x, ax);
            if (problem_.mass) multiply(*problem_.mass, x, mx);
            const R mass = norm2<C>(ctx_, mx);
            const bool finite = mass > 100 * epsilon * (sigma_ ? m_norm_ : 0);
            // The value that leaves the least residual.
            if (finite) update_vector<C>(ctx_, scale, 1 / mass, {}, mx);
            gemv<C>(ctx_, op::conjugate_transpose, 1, {mx.data, rows_, 1, rows_}, ax, 0, dot);
            const C along = dot.to_host()[0];
            update_vector<C>(ctx_, axpy, -along, mx, ax);
            r.values.push_back(finite ? along / mass : C(std::numeric_limits<R>::infinity()));
            r.residuals.push_back(norm2<C>(ctx_, ax));
            const double rounding = 100 * epsilon * (a_norm_ + std::abs(r.values[j]) * m_norm_);
            if (!finite || !(r.residuals[j] <= std::max(demand_ * std::abs(along), rounding)))
                r.unconverged.push_back(j);
        }
        r.products = products_;
        if (offset_ != 0)
            r.notes.push_back(
                fmt::format("the shift is at or near an eigenvalue, so it was raised by {:.2g}", offset_));
        return r;
    }

    static const stored_operator<T>* stored(basic_operator<T>* map, const char* name) {
        const auto* found = dynamic_cast<stored_operator<T>*>(map);
        if (found && found->matrix().not_finite()) fail(errc::invalid_input, "eigs", "{} holds NaN or Inf", name);
        return found;
    }

    context ctx_;
    const general_eigenproblem<T>& problem_;
    int64_t k_, rows_ = problem_.matrix.rows(), products_ = 0;
    const general_eigs_options& options_;
    const stored_operator<T>*a_ = stored(&problem_.matrix, "A"), *m_ = stored(problem_.mass, "M");
    double a_norm_ = norm_of(ctx_, problem_.matrix), m_norm_ = problem_.mass ? norm_of(ctx_, *problem_.mass) : 1;
    double aim_ = options_.tolerance.value_or(default_tolerance<T>), demand_ = std::max(aim_, default_tolerance<T>);
    plane_end which_ = options_.which;
    std::optional<T> sigma_ = problem_.sigma;
    /// From sigma to the point of the factors.
    double offset_ = 0;
    std::optional<precond::lu::exact_factors<T>> factors_;
    buffer<T> between_{ctx_, rows_};
};

}  // namespace

template <scalar T>
general_eigs_result<T> general_pairs(const context& ctx, const general_eigenproblem<T>& problem, int64_t k,
                                     const general_eigs_options& options, vector_view<const T> start) {
    return general_search<T>(ctx, problem, k, options).run(start);
}

#define INSTANTIATE(T) template decltype(general_pairs<T>) general_pairs<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
