// The error is A^-1 r. Its sources follow from the cheapest to the dearest, and the first that suffices serves.
#include "krylov/estimate.hpp"

#include <algorithm>

#include "core/krylov/state.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using core::row_survey;

template <class T>
constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

/// The solve with a random right-hand side takes six digits. Three more on x cost less, so a free bound that is within
/// them stands.
constexpr double cheap_digits = 1e3;
/// One sample is too small by a factor f with a chance of about 1 / f.
constexpr double least_safety = 5, most_safety = 100;
/// Other streams of `core::noise` serve as shadow vectors and as samples of an operator's rows.
constexpr std::uint64_t noise_seed = 1 << 20;

/// A v is rounding if it is within so many times eps |A| |v|.
constexpr double null_roundings = 8;
/// An x this much larger than |A^-1| |b| has run away along a null vector, and its size excuses nothing.
constexpr double runaway = 1e3;

/// Multigrid is good up to this condition number, or about 100 iterations for eight digits.
constexpr double good_cycle = 100;
/// Rows that differ by less hide no stiff part.
constexpr double even_rows = 100;
/// The last level takes a part for floating if what holds it is near the rounding of its own couplings.
constexpr double weakest_resolved = 0.01;
/// A boundary accounts for up to this share of rows that do not add up to zero. A shift affects most of them.
constexpr double boundary_share = 0.1;
/// However large their excess, a boundary's rows hold the next layer only by their couplings. This share of the
/// diagonal makes the bound true of a cube.
constexpr double firmest_hold = 0.125;

}  // namespace

template <scalar T>
bool error_estimator<T>::is_floating(const row_survey& s) const {
    return s.of[row_survey::excess_squares] == 0 && s.of[row_survey::stiffest] > 0;
}

/// For Hermitian diffusion. The mean excess is the Rayleigh quotient of constants. If a share of the rows has all of
/// it, they are a boundary about one over that share layers from the middle, and the least eigenvalue is smaller by
/// that share. A body with no boundary is at most n nodes across if it is a chain, and about sqrt(n) otherwise.
/// Couplings of unequal strength lower the eigenvalue by their contrast at most.
template <scalar T>
double error_estimator<T>::bound_on_mesh(const row_survey& s) const {
    if (!hermitian_ || s.of[row_survey::not_diffusive] > 0) return HUGE_VAL;
    const auto n = static_cast<double>(a_.rows());
    if (is_floating(s)) return s.contrast() * (entries_ <= 3 * a_.rows() ? n * n : n);
    const double mean = s.of[row_survey::excess] / n, squares = s.of[row_survey::excess_squares] / n;
    if (mean <= 0) return HUGE_VAL;
    const double share = mean * mean / squares;
    return s.contrast() / (share * std::min(mean, firmest_hold * share));
}

/// Coarse levels hold every vector that diffusion nearly annihilates, whatever its contrast. They may miss the motions
/// of a stiff part in another matrix, and a vector that a shift has made nearly null.
template <scalar T>
bool error_estimator<T>::suits_multigrid(const row_survey& s) const {
    const auto n = static_cast<double>(a_.rows());
    const bool grounded = s.of[row_survey::excess_squares] > n * epsilon<T> || is_floating(s);
    const bool resolved = s.contrast() * std::sqrt(n) * epsilon<T> < weakest_resolved;
    const bool even = s.spread() <= even_rows &&
                      std::max(s.of[row_survey::deficient], s.of[row_survey::excess_squares]) <= boundary_share * n;
    return grounded && resolved && (s.of[row_survey::not_diffusive] == 0 || even);
}

template <scalar T>
double error_estimator<T>::length_of_correction(basic_operator<T>& m, const buffer<T>& r, buffer<T>& d) const {
    m.apply(r.cview(), d.view());
    if (a_.right) a_.right->take_off(d);
    const double length = norm2<T>(a_.ctx(), d);
    return std::isnan(length) ? HUGE_VAL : length;
}

/// The corrections of iterative refinement form a geometric series, if they shrink.
/// Source: Demmel, Hida, Kahan, Li, Mukherjee and Riedy, ACM TOMS 32(2), 2006.
template <scalar T>
double error_estimator<T>::error_by_refinement(basic_operator<T>& m, const iterate<T>& it) const {
    constexpr double slowest = 0.5;
    iterate<T> step(a_.ctx(), a_.rows());
    const double first = length_of_correction(m, it.r, step.x);
    a_.sharpen(it.r.data(), step);
    if (!step.precise) return HUGE_VAL;
    return length_of_correction(m, step.r, step.x) <= slowest * first ? first / (1 - slowest) : HUGE_VAL;
}

/// Rounding x + d adds eps |A| |x| to the residual, but only eps |x| to the error. So the weighted norm of r - A d
/// tells more than that of the new residual.
template <scalar T>
double error_estimator<T>::residual_of_correction(const estimate_tools<T>& tools) const {
    if (!tools.start || !tools.start->precise) return HUGE_VAL;
    iterate<T> step(a_.ctx(), a_.rows());
    tools.correction(step.x.data());
    if (a_.right) a_.right->take_off(step.x);
    const T* r = tools.start->r.data();
    a_.sharpen(r, step);
    return a_.meter.weigh(r, step.r.data()).residual + epsilon<T> * a_.meter.weigh(r, r).residual;
}

/// A random right-hand side has a part along every singular vector, which no method can leave unsolved.
/// Source: Kenney and Laub, SIAM J. Sci. Comput. 15(1), 1994.
template <scalar T>
std::optional<double> error_estimator<T>::solve_for_noise(const estimate_tools<T>& tools) const {
    using V = core::native<T>;
    const context& ctx = a_.ctx();
    const std::int64_t n = a_.rows();
    buffer<T> noise(ctx, n), w(ctx, n);
    iterate<T> y(ctx, n);
    run(ctx, n, core::fill_with_noise<V>{core::to_native(noise.data()), noise_seed});
    // So that the norm of w cannot overflow.
    const double factor = 1 / std::sqrt(static_cast<double>(n));
    update_vector<T>(ctx, core::update_kind::scale, static_cast<real_of<T>>(factor), {}, noise);
    a_.meter.unweigh(noise.data(), w.data());
    a_.keep_range(w);
    if (!tools.solve(w, y.x, noise_tolerance<T>)) return {};

    buffer<core::product_dots<V>> found(ctx, 1);
    reducer{ctx}(n, core::take_dots<V>{{core::to_native(noise.data()), found.data()}, core::to_native(y.x.data())});
    const core::product_dots<V> dots = detail::read_value(ctx, found.data());
    const double sample = std::sqrt(dots.with_y) / (factor * norm2<T>(ctx, noise));
    if (!std::isfinite(sample)) return {};
    // Where the sample is small by bad luck, the Rayleigh quotient of y still shows an isolated eigenvalue.
    return sample > 0 ? std::clamp(dots.with_y / core::abs(dots.with_w), least_safety * sample, most_safety * sample)
                      : 0;
}

/// Solving A y = A v, and taking y off v, leaves the part of a random v that the strategy cannot see. If that ends as
/// a null vector, the steps on the way show how A^-1 acts on the range.
/// Source: the idea is that of Avron, Druinsky and Toledo, Numer. Linear Algebra Appl. 26(3), 2019.
template <scalar T>
bool error_estimator<T>::seek_null_vector(const estimate_tools<T>& tools) {
    // Each round takes six digits, and two reach the floor. The others make up for the shrinking of v.
    constexpr int most_rounds = 5;
    const context& ctx = a_.ctx();
    const std::int64_t n = a_.rows();
    iterate<T> v(ctx, n);
    buffer<T> zeros(ctx, n), y(ctx, n);
    ctx.fill_bytes(zeros.data(), 0, zeros.bytes());
    run(ctx, n, core::fill_with_noise<core::native<T>>{core::to_native(v.x.data()), noise_seed});
    double gain = 0;
    for (int round = 0;; ++round) {
        a_.measure({zeros.data()}, v, find_rounding::always);
        const weighted_norms left = a_.meter.weigh(v.x.data(), v.r.data());
        const double plain = norm2<T>(ctx, v.r), floor = v.rounding.value_or(0);
        if (left.x <= noise_tolerance<T>) return false;
        // Unless the terms of A v cancel, its columns are merely small, or else zero.
        const double share = left.residual / (epsilon<T> * left.x);
        if (share <= (plain <= null_roundings * floor ? null_roundings : epsilon<T>)) {
            singular_ = singular_ || !defers_;
            inverse_norm_ = defers_ ? std::nullopt : std::optional(most_safety * gain);
            return true;
        }
        if (round == most_rounds || !std::isfinite(plain)) return false;
        // A v is consistent only down to its rounding.
        const double tolerance = std::clamp(floor / plain, noise_tolerance<T>, 0.1);
        tools.solve(v.r, y, tolerance);
        const double step = norm2<T>(ctx, y);
        if (step == 0) return false;
        gain = std::max(gain, step / left.residual);
        update_vector<T>(ctx, core::update_kind::axpy, 1, y, v.x);
    }
}

template <scalar T>
bool error_estimator<T>::annihilates_suspect() const {
    if (!suspect_) return false;
    const buffer<T> v = suspect_();
    return defect_of<T>(a_.meter, {v.data(), v.size(), 1, v.size()}).first <= null_roundings * epsilon<T>;
}

template <scalar T>
void error_estimator<T>::measure_inverse(const estimate_tools<T>& tools) {
    if (inverse_norm_ || failed_ || !tools.solve) return;
    if (!singular_ && !annihilates_suspect()) inverse_norm_ = solve_for_noise(tools);
    // A pivot that is only rounding makes a singular A seem regular, with an inverse of about 1 / eps.
    const double reach = inverse_norm_.value_or(HUGE_VAL) * epsilon<T>;
    if (reach * most_safety > 1 && !seek_null_vector(tools) && reach > 1) inverse_norm_.reset();
    failed_ = !inverse_norm_;
}

template <scalar T>
void error_estimator<T>::estimate(const T* b, iterate<T>& it, const tolerances& t, const estimate_tools<T>& tools) {
    constexpr double margin = 0.5;
    weighted_norms own = a_.meter.weigh(it.x.data(), it.r.data(), it.precise ? 0 : epsilon<T>);
    const double floor = epsilon<T> * own.x;
    it.error = own.x == 0 ? 1 : HUGE_VAL;
    if (own.x == 0) return;
    // Takes the bound that the error is `factor` times a weighted residual. Returns whether x is then accurate.
    const auto take = [&](double factor, double residual, double least = 0) {
        const double error = std::max((residual > 0 ? factor * residual / own.x : 0) + epsilon<T>, least);
        if (std::isfinite(factor) && error < it.error) {
            it.error = error;
            it.enough = margin * t.error * own.x / factor;
        }
        return it.error <= t.error;
    };
    const auto in_reach = [&] { return it.error <= cheap_digits * t.error && it.enough > null_roundings * floor; };
    // Where A may be singular, a residual that is small only beside a huge x proves nothing.
    const auto is_plausible = [&](double factor) {
        const double side = a_.meter.weigh(b, b).residual;
        return own.residual + later_rounding_ * own.x <= 2 * std::max(t.scaled, it.scaled) * side ||
               (std::isfinite(factor) && own.x <= runaway * factor * side);
    };

    // Diagonal dominance (Varah, Linear Algebra Appl. 11(1), 1975).
    if (take(own.over_margins / own.residual, own.residual)) return;

    double mesh_factor = HUGE_VAL;
    if (const auto& rows = a_.meter.survey()) {
        singular_ = singular_ || (is_floating(*rows) && !a_.right);
        const double on_mesh = bound_on_mesh(*rows);
        const bool plausible = (std::isfinite(on_mesh) || tools.cycle) && is_plausible(on_mesh);
        if (plausible) mesh_factor = on_mesh;
        if (take(mesh_factor, own.residual, it.scaled)) return;
        if (tools.cycle && tools.condition) cycle_condition_ = tools.condition;
        const double condition = cycle_condition_.value_or(HUGE_VAL);
        if (tools.cycle && condition <= good_cycle && suits_multigrid(*rows) && plausible) {
            // The rounding of r may hide much of it, or the softest rows' share of it.
            if (own.residual < 2 * floor || cheap_digits * epsilon<T> * rows->spread() > t.error) a_.sharpen(b, it);
            buffer<T> d(a_.ctx(), a_.rows());
            const double length = condition * length_of_correction(*tools.cycle, it.r, d);
            take(length / own.residual, own.residual, it.scaled);
            if (std::isfinite(it.error)) return;
        }
    }
    if (it.error <= t.error || (in_reach() && !tools.exact)) return;

    measure_inverse(tools);
    const double inverse = inverse_norm_.value_or(HUGE_VAL), least = singular_ ? it.scaled : 0;
    if (singular_ && !is_plausible(inverse)) return;
    if (take(inverse, own.residual, least) || !tools.solve) return;

    // The bounds above also count the rounding of r and of x, which doubled precision can leave out.
    if (!inverse_norm_ && !tools.exact && !std::isfinite(mesh_factor)) return;
    a_.sharpen(b, it);
    if (!it.precise) return;
    own = a_.meter.weigh(it.x.data(), it.r.data());
    const double sharp = std::min(own.residual, residual_of_correction(tools));
    if (take(inverse, sharp, least) || (!inverse_norm_ && take(mesh_factor, sharp, it.scaled))) return;
    if (tools.exact && !singular_) {
        const double error = error_by_refinement(*tools.exact, it);
        take(error > 0 ? error / own.residual : 0, own.residual);
        // These corrections bound no single row, so the next one takes all of them.
        it.enough = std::min(it.enough, own.residual / cheap_digits);
    }
}

#define INSTANTIATE(T) template class error_estimator<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
