#include "krylov/residual.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/krylov/state.hpp"
#include "core/krylov/system_steps.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using core::to_native;
using std::int64_t;

template <class T>
constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

double or_infinite(double norm) { return std::isnan(norm) ? HUGE_VAL : norm; }

template <class T, class I>
class matrix_meter final : public residual_meter<T> {
public:
    using V = core::native<T>;

    matrix_meter(const sorted_matrix<T, I>& a, double typical, bool hermitian)
        : residual_meter<T>(a.ctx(), a.rows()), a_(a), typical_(typical), hermitian_(hermitian) {}

    quality measure(right_side<T> side, const T* x, T* r, find_rounding /*when*/) override {
        const core::residual_sums sums = this->sums_of(core::take_residual<V, I>{
            a_.pattern(), a_.values(), to_native(side.b), to_native(x), to_native(r), epsilon<T> / side.norm, {}});
        quality found{or_infinite(sums.norm(0) / side.norm),
                      sums.norm(1) == 0 ? 0 : or_infinite(sums.norm(1) / sums.norm(2)),
                      std::sqrt(sums.of[sums.count - 1])};
        if (found.rounding > std::max(side.tolerance, found.residual))
            found.residual = std::max(found.residual, or_infinite(precise_norm(side.b, x, r) / side.norm));
        return found;
    }
    bool measure_precisely(const T* b, const T* x, T* r) override {
        precise_norm(b, x, r);
        return true;
    }

private:
    double precise_norm(const T* b, const T* x, T* r) {
        using step = core::take_precise_residual<V, I>;
        return this->sums_of(step{a_.pattern(), a_.values(), to_native(b), to_native(x), to_native(r), {}}).norm(0);
    }
    void find_sizes() override {
        this->margins_ = buffer<real_of<T>>(this->ctx_, this->rows_);
        this->found_ = buffer<core::row_survey>(this->ctx_, 1);
        this->add_(this->rows_, core::survey_couplings<V, I>{a_.pattern(), a_.pattern().middle, a_.values(),
                                                             1 / typical_, hermitian_, this->sizes_.data(),
                                                             this->margins_.data(), this->found_.data()});
    }

    const sorted_matrix<T, I>& a_;
    double typical_;
    bool hermitian_;
};

template <class T>
class operator_meter final : public residual_meter<T> {
public:
    using V = core::native<T>;

    operator_meter(const context& ctx, basic_operator<T>& a, bool scales)
        : residual_meter<T>(ctx, a.rows()), a_(a), scales_(scales) {}

    quality measure(right_side<T> side, const T* x, T* r, find_rounding when) override {
        a_.apply({x, a_.rows()}, {r, a_.rows()});
        const core::complete_residual<V> step{to_native(side.b), to_native(x), to_native(r), {}};
        const double norm = or_infinite(this->sums_of(step).norm(0) / side.norm);
        quality found{norm, norm, std::nullopt};
        if (!std::isfinite(norm)) return found;
        if (scales_) {
            // As for a matrix, the rows are excused their rounding.
            const weighted_norms own = this->weigh(x, r);
            const double beyond = own.residual - core::excused_roundings * epsilon<T> * own.x;
            found.scaled = beyond > 0 ? beyond / this->weigh(x, side.b).residual : 0;
        }
        if (when == find_rounding::never || (when == find_rounding::if_met && norm > side.tolerance)) return found;
        // The estimate is rough, and a residual below it may well be right. It overrules one only if x is huge.
        const double rounding = rounding_of(x) / side.norm;
        found.rounding = rounding;
        if (rounding > std::cbrt(epsilon<T>)) found.residual = std::max(norm, rounding);
        return found;
    }

private:
    /// Random errors in x have about a third of the effect that errors with the worst signs have.
    double rounding_of(const T* x) {
        const context& ctx = this->ctx_;
        buffer<T> errors(ctx, a_.rows()), effect(ctx, a_.rows());
        V* error = to_native(errors.data());
        ctx.fill_bytes(effect.data(), 0, effect.bytes());
        run(ctx, a_.rows(), core::fill_with_noise<V>{error, 1});
        run(ctx, a_.rows(), core::add_scaled<V>{to_native(effect.data()), error, to_native(x), error});
        a_.apply(errors, effect);
        return 3 * epsilon<T> * norm2<T>(ctx, effect);
    }
    /// The largest of three random sums of a row is under a tenth of its largest entry once in a thousand rows.
    void find_sizes() override {
        constexpr std::uint64_t samples = 3;
        const context& ctx = this->ctx_;
        buffer<T> v(ctx, a_.rows()), product(ctx, a_.rows());
        ctx.fill_bytes(this->sizes_.data(), 0, this->sizes_.bytes());
        for (std::uint64_t seed = 1; seed <= samples; ++seed) {
            run(ctx, a_.rows(), core::fill_with_noise<V>{to_native(v.data()), seed});
            a_.apply(v, product);
            run(ctx, a_.rows(), core::keep_larger<V>{to_native(product.data()), this->sizes_.data()});
        }
    }

    basic_operator<T>& a_;
    bool scales_;
};

}  // namespace

template <scalar T>
const real_of<T>* residual_meter<T>::sizes() {
    if (!has_sizes_) {
        sizes_ = buffer<real_of<T>>(ctx_, rows_);
        find_sizes();
        has_sizes_ = true;
    }
    return sizes_.data();
}

template <scalar T>
const std::optional<core::row_survey>& residual_meter<T>::survey() {
    sizes();
    if (!survey_ && found_.size() > 0) survey_ = detail::read_value(ctx_, found_.data());
    return survey_;
}

template <scalar T>
weighted_norms residual_meter<T>::weigh(const T* x, const T* r, double noise) {
    const real_of<T>* known = sizes();
    const core::residual_sums sums = sums_of(core::weigh_residual<V>{
        to_native(x), to_native(r), known, margins_.size() > 0 ? margins_.data() : nullptr, noise, {}});
    return {sums.norm(0), or_infinite(sums.norm(1)), or_infinite(sums.norm(2))};
}

template <scalar T>
void residual_meter<T>::unweigh(const T* v, T* to) {
    run(ctx_, rows_, core::scale_by_sizes<V>{to_native(v), sizes(), to_native(to)});
}

template <scalar T>
unsolved_rows residual_meter<T>::isolate(T* r, double enough) {
    const double root = std::sqrt(static_cast<double>(rows_));
    // The residuals of rows that are coupled stiffly nearly cancel. To clear some would leave a load on the soft rows.
    const std::optional<core::row_survey>& rows = survey();
    const double negligible = enough / root / (rows ? rows->spread() : 1);
    const core::residual_sums sums = sums_of(core::clear_solved_rows<V>{sizes(), negligible, to_native(r), {}});
    return {sums.norm(0), enough / (sums.norm(1) / root)};
}

template <scalar T, sparse_index I>
std::unique_ptr<residual_meter<T>> meter_of(const sorted_matrix<T, I>& a, double typical, bool hermitian) {
    return std::make_unique<matrix_meter<T, I>>(a, typical, hermitian);
}

template <scalar T>
std::unique_ptr<residual_meter<T>> meter_of(const context& ctx, basic_operator<T>& a, bool scales) {
    return std::make_unique<operator_meter<T>>(ctx, a, scales);
}

#define INSTANTIATE_OPERATOR(T)       \
    template class residual_meter<T>; \
    template std::unique_ptr<residual_meter<T>> meter_of(const context&, basic_operator<T>&, bool);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_OPERATOR)
#define INSTANTIATE(T, I) \
    template std::unique_ptr<residual_meter<T>> meter_of(const sorted_matrix<T, I>&, double, bool);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::solvers
