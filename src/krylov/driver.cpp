// A method solves for a correction to x, from the true residual. When it believes that it is done, the true residual
// is taken again. If that is still too large, either the method's norm was only off by a factor, and it resumes, or its
// residual has drifted from the true one, and it starts again from there.
#include "krylov/driver.hpp"

#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;
using state = core::krylov_progress;

/// Starts in a row that bring too little, before a method gives up.
constexpr int most_strikes = 3;

template <class T>
double norm_of(const context& ctx, const core::native<T>* v, int64_t size) {
    return norm2<T>(ctx, {reinterpret_cast<const T*>(v), size});
}

/// Reading the state stalls a GPU, and iterations past the end still cost their launches. So a batch grows while the
/// end is far.
int64_t next_batch(int64_t last_batch, double before, const state& now) {
    const double needed =
        static_cast<double>(last_batch) * std::log(now.aim / now.estimate) / std::log(now.estimate / before);
    const auto most = static_cast<double>(std::min<int64_t>(2 * last_batch, state::window));
    return static_cast<int64_t>(needed > 0 ? std::min(0.75 * needed + 1, most) : most);
}

}  // namespace

template <scalar T>
class iteration<T>::attempt {
public:
    attempt(iteration& whole, precond::linear_system<T>& system, krylov kind, bool impatient)
        : whole_(whole),
          system_(system),
          kind_(*method_registry::find(kind)),
          impatient_(impatient),
          method_(kind_.make<T>({system.ctx, system, system.m, system.weights,
                                 std::min(whole.options_.restart, whole.limit_), impatient})) {}

    solve_stop run() {
        int strikes = 0;
        for (std::uint64_t seed = 0;;) {
            const double start = whole_.relative_;
            const ending end = run_from_start(seed);
            const bool cut_short = end == ending::limit || end == ending::cancelled;
            if (trial_relative_ < start || (cut_short && kind_.lowers_error && std::isfinite(trial_relative_)))
                accept();
            whole_.result_.history.back() = whole_.relative_;
            if (whole_.converged()) return solve_stop::converged;
            if (cut_short) return end == ending::limit ? solve_stop::limit : solve_stop::cancelled;

            const double gain = whole_.relative_ / start;
            if (end == ending::stalled) return solve_stop::stagnation;
            if (end == ending::indefinite) {
                whole_.note(fmt::format("{} found that A is not definite", kind_.title));
                return solve_stop::breakdown;
            }
            const double enough = end != ending::cycle ? 0.7 : impatient_ ? 0.99 : 0.9999;
            strikes = gain < enough ? 0 : strikes + 1;
            const solve_stop reason = end == ending::broke_down ? solve_stop::breakdown : solve_stop::stagnation;
            const bool new_path = kind_.has_shadow && end != ending::cycle;
            if (strikes == most_strikes || (gain >= 1 && !new_path)) return reason;
            if (strikes > 0 && whole_.tolerance_ < 0.1 * whole_.relative_ && whole_.at_floor()) return reason;
            if (end == ending::broke_down && new_path && seed == 0)
                whole_.note(fmt::format("{} broke down after iteration {}, and went on with another shadow vector",
                                        kind_.title, whole_.result_.iterations));
            if (new_path && (end == ending::broke_down || gain >= 1)) ++seed;
            if (end == ending::reached) margin_ = 0.25;
        }
    }

private:
    enum class ending { reached, cycle, broke_down, indefinite, stalled, limit, cancelled };

    /// Leaves the outcome in the trial.
    ending run_from_start(std::uint64_t seed) {
        const double start = whole_.relative_;
        // After a miss, the true residual is watched more closely.
        const double deepest = margin_ < 1 ? 0.01 : 0.1 * std::numeric_limits<real_of<T>>::epsilon();
        enter(whole_.r_, entered_);
        method_->start(entered_.data() + system_.solved_rows, start * system_.unit,
                       std::max(whole_.tolerance_ * margin_, start * deepest), seed);
        now_ = method_->read_state();
        for (;;) {
            const ending end = advance();
            form_trial();
            if (method_->cycle() > 0) whole_.show(trial_);
            trial_relative_ = whole_.relative_residual(trial_, trial_residual_);
            if (end != ending::reached || trial_relative_ <= whole_.tolerance_ || method_->cycle() > 0 || drifted())
                return end;
            method_->resume(trial_relative_ / now_.estimate, std::max(0.8 * whole_.tolerance_, trial_relative_ * 1e-3));
            now_ = method_->read_state();
        }
    }

    ending advance() {
        solve_result& result = whole_.result_;
        const solve_options& options = whole_.options_;
        const int64_t cycle = method_->cycle() > 0 ? method_->cycle() : INT64_MAX;
        const bool shows = options.on_iterate && method_->cycle() == 0;
        const bool one_by_one = options.on_iterate || !whole_.ctx_.is_gpu();
        // Information needs about so many iterations to cross a mesh.
        const auto patience = static_cast<int64_t>(200 + 2 * std::sqrt(static_cast<double>(system_.unknowns)));
        double least = now_.estimate;
        for (int64_t batch = 4, least_at = now_.steps; now_.stop == state::running;) {
            if (result.iterations == whole_.limit_) return ending::limit;
            if (now_.steps == cycle) return ending::cycle;
            const state before = now_;
            batch = std::min({one_by_one ? 1 : batch, whole_.limit_ - result.iterations, cycle - now_.steps});
            for (int64_t k = 0; k < batch; ++k) method_->step(before.steps + k);
            now_ = method_->read_state();
            bool stalled = false;
            for (int64_t k = before.steps; k < now_.steps; ++k, ++result.iterations) {
                const double estimate = result.history.emplace_back(now_.history[k % state::window]);
                if (estimate < 0.9 * least) {
                    least = estimate;
                    least_at = k;
                }
                stalled = k - least_at > (kind_.lowers_error ? 20 : 1) * patience;
            }
            if (shows && now_.steps > before.steps) {
                form_trial();
                whole_.show(trial_);
            }
            if (options.progress && !options.progress(result.iterations, now_.estimate)) return ending::cancelled;
            if (stalled && impatient_ && now_.stop == state::running) return ending::stalled;
            batch = next_batch(batch, before.estimate, now_);
        }
        return now_.stop == state::reached      ? ending::reached
               : now_.stop == state::indefinite ? ending::indefinite
                                                : ending::broke_down;
    }

    /// Scales by the residual at the start, so that the method's numbers are near 1.
    real_of<T> scale() const { return static_cast<real_of<T>>(whole_.relative_ * whole_.b_norm_); }

    void enter(const buffer<V>& r, buffer<V>& to) {
        trivet::run(whole_.ctx_, to.size(),
                    core::enter_system<V>{r.data(), system_.left, system_.numbers, scale(), to.data()});
        system_.forward(to.data());
    }

    void form_trial() {
        const int64_t solved = system_.solved_rows;
        if (solved > 0)
            copy_values(whole_.ctx_, vector_view(entered_.data(), solved), vector_view(work_.data(), solved));
        method_->solution(now_.steps, work_.data() + solved);
        system_.backward(work_.data());
        trivet::run(whole_.ctx_, work_.size(),
                    core::leave_system<V>{whole_.x_.data(), work_.data(), system_.right, system_.numbers, scale(),
                                          trial_.data()});
    }

    bool drifted() {
        if (!(now_.estimate > 0) || !std::isfinite(trial_relative_)) return true;
        enter(trial_residual_, work_);
        return !(norm_of<T>(whole_.ctx_, work_.data() + system_.solved_rows, system_.rows()) <=
                 1.5 * std::sqrt(now_.squares));
    }

    void accept() {
        std::swap(whole_.x_, trial_);
        std::swap(whole_.r_, trial_residual_);
        whole_.relative_ = trial_relative_;
    }

    buffer<V> vector() const { return buffer<V>(system_.ctx, system_.unknowns); }

    iteration& whole_;
    precond::linear_system<T>& system_;
    const method_entry& kind_;
    bool impatient_;
    std::unique_ptr<krylov_method<T>> method_;
    state now_{};
    /// The aim, as a share of the tolerance.
    double margin_ = 1;
    buffer<V> entered_ = vector(), work_ = vector(), trial_ = vector(), trial_residual_ = vector();
    double trial_relative_ = 0;
};

template <scalar T>
iteration<T>::iteration(const context& ctx, residual_of residual, vector_view<const T> b, vector_view<T> x,
                        const solve_options& options)
    : ctx_(ctx),
      residual_(std::move(residual)),
      output_(x),
      options_(options),
      b_(ctx, b.size),
      x_(ctx, b.size),
      r_(ctx, b.size),
      limit_(options.max_iterations.value_or(1000 + 10 * b.size)) {
    copy_values(ctx, b, b_.view());
    b_norm_ = norm2(ctx, b);
    if (!std::isfinite(b_norm_)) fail(errc::invalid_input, "solve", "b holds NaN or Inf, or its norm overflows");
    tolerance_ = options.rtol.value_or(sizeof(real_of<T>) == 4 ? 1e-4 : 1e-8);
    if (b_norm_ > 0) tolerance_ = std::max(tolerance_, options.atol / b_norm_);
    if (options.use_guess && b_norm_ > 0) {
        copy_values(ctx, x, x_.view());
        relative_ = relative_residual(x_, r_);
        if (!std::isfinite(relative_)) fail(errc::invalid_input, "solve", "the guess, or A times it, holds NaN or Inf");
    } else {
        if (b.size > 0) ctx.fill_bytes(x_.data(), 0, x_.bytes());
        copy_values(ctx, b, r_.view());
        relative_ = b_norm_ > 0 ? 1 : 0;
    }
    result_.history = {relative_};
}

/// Infinite if `x` is not finite, which the residual would not show in a column of zeros.
template <scalar T>
double iteration<T>::relative_residual(const buffer<V>& x, buffer<V>& r) const {
    residual_(b_.data(), x.data(), r.data());
    return std::isfinite(norm_of<T>(ctx_, x.data(), x.size())) ? norm_of<T>(ctx_, r.data(), r.size()) / b_norm_
                                                               : HUGE_VAL;
}

template <scalar T>
bool iteration<T>::at_floor() {
    // A huge x from a failed method also has a high floor, but then the residual is not small.
    constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();
    if (relative_ > std::cbrt(epsilon)) return false;
    buffer<V> zero(ctx_, x_.size()), errors(ctx_, x_.size()), effect(ctx_, x_.size());
    ctx_.fill_bytes(zero.data(), 0, zero.bytes());
    trivet::run(ctx_, x_.size(), core::fill_with_noise<V>{errors.data(), 1});
    trivet::run(ctx_, x_.size(), core::add_scaled<V>{zero.data(), errors.data(), x_.data(), errors.data()});
    residual_(zero.data(), errors.data(), effect.data());
    return relative_ * b_norm_ <= 4 * epsilon * norm_of<T>(ctx_, effect.data(), effect.size());
}

template <scalar T>
void iteration<T>::show(const buffer<V>& x) const {
    if (!options_.on_iterate) return;
    copy_values(ctx_, x.cview(), output_);
    ctx_.synchronize();
    options_.on_iterate();
}

template <scalar T>
solve_stop iteration<T>::run(precond::linear_system<T>& system, krylov method, bool impatient) {
    return result_.iterations == limit_ ? solve_stop::limit : attempt(*this, system, method, impatient).run();
}

template <scalar T>
solve_result iteration<T>::finish(solve_stop stop, const solve_strategy& strategy,
                                  const preconditioner_report& report) {
    copy_values(ctx_, x_.cview(), output_);
    ctx_.synchronize();
    result_.stop = stop;
    result_.relative_residual = relative_;
    result_.strategy = strategy;
    result_.factors = report.factors;
    result_.hierarchy = report.hierarchy;
    return std::move(result_);
}

#define INSTANTIATE(T) template class iteration<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
