#include "krylov/driver.hpp"

#include "krylov/attempt.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

/// The scaled residual may be so many times the tolerance. It then asks nothing more of a matrix whose rows differ in
/// size by less than that.
constexpr double scaled_slack = 10;

}  // namespace

template <scalar T>
iteration<T>::iteration(const context& ctx, residual_meter<T>& meter, vector_view<const T> b, vector_view<T> x,
                        const solve_options& options, const head_start<T>* start)
    : ctx_(ctx),
      meter_(meter),
      output_(x),
      options_(options),
      b_(ctx, b.size),
      best_(ctx, b.size),
      limit_(options.max_iterations.value_or(1000 + 10 * b.size)) {
    copy_values(ctx, b, b_.view());
    b_norm_ = norm2(ctx, b);
    if (!std::isfinite(b_norm_)) fail(errc::invalid_input, "solve", "b holds NaN or Inf, or its norm overflows");
    tolerance_ = options.rtol.value_or(sizeof(real_of<T>) == 4 ? 1e-4 : 1e-8);
    if (b_norm_ > 0) tolerance_ = std::max(tolerance_, options.atol / b_norm_);
    if ((start || options.use_guess) && b_norm_ > 0) {
        copy_values(ctx, start ? start->x : vector_view<const T>(x), best_.x.view());
        measure(best_, std::nullopt);
        if (!std::isfinite(best_.plain))
            fail(errc::invalid_input, "solve", "the guess, or A times it, holds NaN or Inf");
    } else {
        if (b.size > 0) ctx.fill_bytes(best_.x.data(), 0, best_.x.bytes());
        copy_values(ctx, b, best_.r.view());
        best_.plain = best_.scaled = b_norm_ > 0 ? 1 : 0;
    }
    if (start) result_ = start->so_far;
    result_.history.resize(result_.iterations + 1);
    result_.history.back() = best_.plain;
}

template <scalar T>
void iteration<T>::measure(iterate& it, std::optional<bool> careful) {
    static_cast<residual_norms&>(it) = meter_.measure(side(), it.x.data(), it.r.data(), careful);
}

template <scalar T>
bool iteration<T>::passes(const iterate& it) const {
    return passes_plain(it) && (!options_.check_scaled_residual || it.scaled <= scaled_slack * tolerance_ ||
                                it.plain <= options_.atol / b_norm_);
}

template <scalar T>
bool iteration<T>::at_floor() {
    // A huge x from a failed method also has a high floor, but then the residual is not small.
    if (passes_plain(best_) || best_.plain > std::cbrt(std::numeric_limits<real_of<T>>::epsilon())) return false;
    if (!best_.rounding) measure(best_, true);
    return best_.plain <= 1.5 * best_.rounding.value_or(0);
}

template <scalar T>
void iteration<T>::show(const buffer<V>& x) const {
    if (!options_.on_iterate) return;
    copy_values(ctx_, x.cview(), output_);
    ctx_.synchronize();
    options_.on_iterate();
}

template <scalar T>
solve_stop iteration<T>::run(precond::linear_system<T>& system, const turn& rules) {
    return result_.iterations >= limit_ ? solve_stop::limit : attempt(*this, system, rules).run();
}

template <scalar T>
solve_result iteration<T>::finish(solve_stop stop, const solve_strategy& strategy,
                                  const preconditioner_report& report) {
    copy_values(ctx_, best_.x.cview(), output_);
    ctx_.synchronize();
    if (passes_plain(best_) && !converged()) {
        note(
            fmt::format("the residual meets the tolerance, but with the rows scaled to equal size it is {:.2g}: large "
                        "rows hide small ones, where x may be wrong",
                        best_.scaled));
        if (stop != solve_stop::limit && stop != solve_stop::cancelled) stop = solve_stop::converged;
    }
    if (stop == solve_stop::stagnation && at_floor())
        note(fmt::format("the tolerance is below what rounding allows, which is about {:.2g}", best_.plain));
    if (on_rank_ && !on_rank_->empty() && !passes_plain(best_) && !at_floor()) note(*on_rank_);
    if (singular_ && !passes_plain(best_) && !(on_rank_ && (on_rank_->empty() || at_floor())))
        note("A looks singular, and b not in its range: x grew without lowering the residual");
    result_.stop = stop;
    result_.relative_residual = result_.history.back() = best_.plain;
    result_.scaled_residual = best_.scaled;
    result_.strategy = strategy;
    result_.factors = report.factors;
    result_.hierarchy = report.hierarchy;
    result_.lu = report.lu;
    return std::move(result_);
}

#define INSTANTIATE(T) template class iteration<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
