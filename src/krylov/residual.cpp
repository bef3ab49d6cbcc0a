#include "krylov/residual.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/krylov/residual_steps.hpp"
#include "core/krylov/state.hpp"
#include "core/krylov/system_steps.hpp"
#include "matrix/vector.hpp"
#include "runtime/device.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

/// Runs the steps of core/krylov/residual_steps.hpp.
class summing {
public:
    summing(const context& ctx, int64_t rows) : rows_(rows), add_(ctx), sums_(ctx, 1) {}

    template <class Step>
    core::residual_sums operator()(Step step) {
        step.result = sums_.data();
        add_(rows_, step);
        return detail::read_value(sums_.context(), sums_.data());
    }

private:
    int64_t rows_;
    reducer add_;
    buffer<core::residual_sums> sums_;
};

double or_infinite(double norm) { return std::isnan(norm) ? HUGE_VAL : norm; }

template <class T, class I>
class matrix_meter final : public residual_meter<T> {
public:
    using V = core::native<T>;
    using typename residual_meter<T>::right_side;

    matrix_meter(const context& ctx, csr_view<const T, I> a)
        : ctx_(ctx), a_(core::pattern_of(a)), values_(core::to_native(a.values)), sums_of_(ctx, a.rows) {}

    residual_norms measure(right_side side, const V* x, V* r, std::optional<bool> /*careful*/) override {
        const core::residual_sums sums = take(side, x, r, nullptr);
        residual_norms found{or_infinite(sums.norm(0) / side.norm),
                             sums.norm(1) == 0 ? 0 : or_infinite(sums.norm(1) / sums.norm(2)),
                             std::sqrt(sums.of[sums.count - 1])};
        if (*found.rounding > std::max(side.tolerance, found.plain)) {
            const double precise = sums_of_(core::take_precise_residual<V, I>{a_, values_, side.b, x, r, {}}).norm(0);
            found.plain = std::max(found.plain, or_infinite(precise / side.norm));
        }
        return found;
    }

    unsolved_rows isolate(right_side side, const V* x, V* r) override {
        buffer<real_of<T>> largest(ctx_, a_.rows);
        const double root = std::sqrt(static_cast<double>(a_.rows));
        const double allowed = side.tolerance * take(side, x, r, largest.data()).norm(2);
        const core::residual_sums sums = sums_of_(core::clear_solved_rows<V>{largest.data(), allowed / root, r, {}});
        return {sums.norm(0) / side.norm, allowed / (sums.norm(1) / root) / side.norm};
    }

private:
    core::residual_sums take(right_side side, const V* x, V* r, real_of<T>* largest) {
        return sums_of_(core::take_residual<V, I>{a_, values_, side.b, x, r, epsilon<T> / side.norm, largest, {}});
    }

    context ctx_;
    core::pattern<I> a_;
    const V* values_;
    summing sums_of_;
};

template <class T>
class operator_meter final : public residual_meter<T> {
public:
    using V = core::native<T>;
    using typename residual_meter<T>::right_side;

    operator_meter(const context& ctx, basic_operator<T>& a) : ctx_(ctx), a_(a), sums_of_(ctx, a.rows()) {}

    residual_norms measure(right_side side, const V* x, V* r, std::optional<bool> careful) override {
        a_.apply({reinterpret_cast<const T*>(x), a_.rows()}, {reinterpret_cast<T*>(r), a_.rows()});
        const double plain = or_infinite(sums_of_(core::complete_residual<V>{side.b, x, r, {}}).norm(0) / side.norm);
        if (!std::isfinite(plain) || !careful.value_or(plain <= side.tolerance)) return {plain, plain, std::nullopt};
        // The estimate is rough, and a residual below it may well be right. It overrules one only if x is huge.
        const double rounding = rounding_of(x) / side.norm;
        const double known = rounding > std::cbrt(epsilon<T>) ? std::max(plain, rounding) : plain;
        return {known, known, rounding};
    }

private:
    /// Random errors in x have about a third of the effect that errors with the worst signs have.
    double rounding_of(const V* x) {
        buffer<T> errors(ctx_, a_.rows()), effect(ctx_, a_.rows());
        V* error = core::to_native(errors.data());
        ctx_.fill_bytes(effect.data(), 0, effect.bytes());
        run(ctx_, a_.rows(), core::fill_with_noise<V>{error, 1});
        run(ctx_, a_.rows(), core::add_scaled<V>{core::to_native(effect.data()), error, x, error});
        a_.apply(errors, effect);
        return 3 * epsilon<T> * norm2<T>(ctx_, effect);
    }

    context ctx_;
    basic_operator<T>& a_;
    summing sums_of_;
};

}  // namespace

template <scalar T, sparse_index I>
std::unique_ptr<residual_meter<T>> meter_of(const context& ctx, csr_view<const T, I> a) {
    return std::make_unique<matrix_meter<T, I>>(ctx, a);
}

template <scalar T>
std::unique_ptr<residual_meter<T>> meter_of(const context& ctx, basic_operator<T>& a) {
    return std::make_unique<operator_meter<T>>(ctx, a);
}

#define INSTANTIATE_OPERATOR(T) \
    template std::unique_ptr<residual_meter<T>> meter_of(const context&, basic_operator<T>&);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_OPERATOR)
#define INSTANTIATE(T, I) template std::unique_ptr<residual_meter<T>> meter_of(const context&, csr_view<const T, I>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::solvers
