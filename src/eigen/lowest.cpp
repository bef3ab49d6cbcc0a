// The two routes to the lowest modes, and the choice between them. It is made as `solve` makes its own: the one with
// the lower predicted cost runs, and LOBPCG gives way if it proves slower than the factors would be.
#include "eigen/lowest.hpp"

#include "eigen/costs.hpp"
#include "eigen/inverses.hpp"
#include "eigen/lobpcg.hpp"
#include "eigen/pieces.hpp"
#include "eigen/slices.hpp"
#include "matrix/survey.hpp"
#include "matrix/vector.hpp"
#include "precond/amg/guidance.hpp"
#include "precond/lu/separator.hpp"
#include "precond/registry.hpp"
#include "precond/renting.hpp"
#include "precond/signs.hpp"

namespace trivet::solvers {
namespace {

using std::int32_t;
using std::int64_t;
namespace lu = precond::lu;

template <class T>
class router {
public:
    router(const pencil<T>& problem, int64_t k, const modes_options& options)
        : problem_(problem), k_(k), options_(options), massless_(problem.may_lack_mass()) {
        // Wrong settings are refused whichever route runs.
        const precond::amg::guidance<lu::widened<T>> checked(ctx_, problem.rows(), options.amg);
        // No mesh of n nodes has a much lower eigenvalue in a plane, so this shift costs multigrid little.
        shift_to(-0.1 * problem.scale() / static_cast<double>(problem.rows()));
        facts_ = {model_of(ctx_),
                  static_cast<double>(problem.rows()),
                  static_cast<double>(shifted_->view().nnz),
                  survey("modes", *shifted_),
                  sizeof(T),
                  epsilon};
        facts_.separator = lu::level_separator<int32_t>(ctx_, shifted_->pattern());
        costs_ = cost_of_lobpcg(facts_, k + spare_, problem.m() != nullptr, tolerance_);
    }

    eigs_result<T> run() {
        const bool open = options_.route == preconditioner::automatic && !options_.between;
        const double whole = costs_.set_up + costs_.iterations * costs_.iteration;
        const bool tiny = problem_.rows() < 5 * (k_ + spare_);
        std::optional<eigs_result<T>> found;
        if (open && !massless_) found = by_pieces();
        if (!found && (open ? !tiny && !factors_cost_less(whole) : options_.route == preconditioner::amg))
            found = by_multigrid(open);
        if (!found) found = by_factors();
        found->products += products_;
        found->notes.insert(found->notes.begin(), notes_.begin(), notes_.end());
        if (const std::optional<double> edge = found->counted_below)
            found->notes.push_back(fmt::format("inertia confirms that no eigenvalue below {:.6g} is missing", *edge));
        else if (found->route == preconditioner::amg && found->converged())
            found->notes.emplace_back("the cycle was definite, so it hid no state; no inertia confirms the count");
        return std::move(*found);
    }

private:
    static constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

    void shift_to(double sigma) {
        sigma_ = sigma;
        shifted_.reset();
        arrays_ = problem_.combination(1, -sigma);
        shifted_.emplace(ctx_, arrays_->cview(), core::renumbering{}, ownership::borrow);
    }

    /// Whether `accepts` their price. The fill is worked out only once the guess at it would do.
    template <class Test>
    bool takes_factors(Test accepts) {
        if (!analysis_) {
            if (!accepts(shift_invert_cost(facts_, k_))) return false;
            analysis_ = lu::analyse(*shifted_, shift_options(options_.lu));
            facts_.factors = lu::within_limit(*analysis_, options_.lu, ctx_.is_gpu());
        }
        return accepts(shift_invert_cost(facts_, k_));
    }
    bool factors_cost_less(double rival) {
        return takes_factors([&](double price) { return price < rival; });
    }

    std::optional<eigs_result<T>> by_pieces() {
        const buffer<T> flat = flat_vectors(problem_, k_);
        const int64_t rows = problem_.rows();
        if (flat.size() < k_ * rows) return {};
        eigs_result<T> found =
            lobpcg<T>(problem_, k_, 0, {flat.data(), rows, k_, rows}, {.tolerance = tolerance_, .max_iterations = 0});
        if (!found.converged()) return {};
        notes_.push_back(fmt::format("K is the Laplacian of a graph in {} pieces or more", k_));
        return found;
    }

    eigs_result<T> by_factors() {
        shifted_.reset();
        arrays_.reset();
        factored_shift<T> inverse(problem_, options_.lu, analysis_ ? &*analysis_ : nullptr);
        modes_options settings = options_;
        settings.progress = [&](int64_t products, int64_t converged) { return goes_on(products, converged); };
        eigs_result<T> found = modes_by_slices(problem_, inverse, k_, settings);
        found.route = preconditioner::lu;
        return found;
    }

    bool goes_on(int64_t products, int64_t converged) {
        cancelled_ = cancelled_ || (options_.progress && !options_.progress(products_ + products, converged));
        return !cancelled_;
    }

    bool is_outpaced(const std::vector<double>& excesses) {
        const auto seen = static_cast<double>(excesses.size());
        // LOBPCG starts slowly, and then gains speed.
        constexpr double longest_forecast = 5;
        if (seen < 2 * precond::least_for_a_rate) return false;
        const double to_go = std::min(precond::iterations_to(1, excesses), longest_forecast * seen) * costs_.iteration;
        return takes_factors([&](double price) { return precond::should_buy(seen * costs_.iteration, to_go, price); });
    }

    /// Once a penalised row enters the basis, its rounding swamps the projected problem for good. The worst residual is
    /// then least neither in the latter half of the iterations, nor in the last few dozen.
    bool has_stalled(const std::vector<double>& excesses) const {
        const int64_t best = std::ranges::min_element(excesses) - excesses.begin();
        return std::ssize(excesses) > 2 * best + 50 && problem_.greatest() > problem_.scale() / std::sqrt(epsilon);
    }

    /// A cycle with a negative pivot would damp the states below its shift like any others, and LOBPCG would settle
    /// without them. A definite one makes them grow. Returns null if no shift gives one.
    std::unique_ptr<basic_preconditioner<T>> definite_cycle(bool may_give_way) {
        const preconditioner_options settings{.amg = options_.amg};
        for (;;) {
            auto cycle =
                precond::make<T, int32_t>({ctx_, preconditioner::amg, shifted_->view(), settings, &*shifted_, true});
            const bool usable = cycle->report().usable;
            if (usable && !dynamic_cast<precond::knows_signs&>(*cycle).has_negative_pivot()) return cycle;
            if (usable && -sigma_ < problem_.below_all()) {
                cycle.reset();
                shift_to(10 * sigma_);
                continue;
            }
            if (may_give_way) return {};
            fail(errc::invalid_input, "modes", "{}",
                 usable ? "K is negative where M is zero, which multigrid cannot take; use the route lu"
                        : cycle->report().notes.front());
        }
    }

    /// Massless unknowns would leave LOBPCG without an inner product. With M + K / tau in the place of M the vectors
    /// are the same, and the eigenvalues become lambda / (1 + lambda / tau), which are tau at most.
    std::optional<eigs_result<T>> by_multigrid(bool may_give_way) {
        std::optional<eigs_result<T>> found;
        int64_t iterations = 0;
        for (bool below = true; std::exchange(below, false);) {
            const auto cycle = definite_cycle(may_give_way);
            if (!cycle) return {};
            const double tau = 16 * std::max(problem_.scale(), -sigma_);
            std::optional<stored_operator<T>> heavier;
            std::optional<pencil<T>> regular;
            if (massless_) {
                heavier.emplace(ctx_, problem_.combination(1 / tau, 1).cview(), ownership::copy);
                regular.emplace(ctx_, problem_.k(), &*heavier);
            }
            std::vector<double> excesses;
            double least = 0;
            bool outpaced = false, stalled = false;
            const auto progress = [&](const lobpcg_progress& now) {
                iterations += now.iterations > 0;
                excesses.push_back(now.excess);
                // An eigenvalue below the shift makes the cycle indefinite. The next shift is clear of it.
                below = now.excess > 1 && now.values[0] < sigma_;
                if (below) least = now.values[0];
                stalled = below ? least < -problem_.below_all() : has_stalled(excesses);
                below = below && !stalled;
                outpaced = may_give_way && is_outpaced(excesses);
                return goes_on(now.iterations * (k_ + spare_), now.converged) && !below && !outpaced && !stalled;
            };
            if (found) products_ += found->products;
            found =
                lobpcg<T>(regular ? *regular : problem_, k_, spare_, found ? found->matrix() : matrix_view<const T>{},
                          {.tolerance = massless_ ? tolerance_ / 2 : tolerance_,
                           .preconditioner = cycle.get(),
                           .progress = progress});
            if (massless_ && !below) found = restored(*found, tau);
            if (cancelled_) break;
            if (outpaced || (may_give_way && !below && !found->converged() && factors_cost_less(HUGE_VAL))) {
                notes_.push_back(fmt::format(
                    "after {} iterations LOBPCG with multigrid seemed to need longer than exact factors", iterations));
                products_ += found->products;
                return {};
            }
            if (stalled && !found->converged())
                notes_.push_back(fmt::format("LOBPCG stalled; the rows of K are up to {:.0e} times their usual size",
                                             problem_.greatest() / problem_.scale()));
            if (below) shift_to(3 * least);
        }
        notes_.push_back(fmt::format("LOBPCG with multigrid took {} iterations", iterations));
        found->complete = !cancelled_;
        found->route = preconditioner::amg;
        return found;
    }

    /// The pairs of K and M themselves, and tested on them.
    eigs_result<T> restored(const eigs_result<T>& found, double tau) const {
        std::vector<double> values(k_), factors(k_), bounds(k_);
        std::vector<bool> finite(k_);
        for (int64_t j = 0; j < k_; ++j) {
            const double share = 1 - found.values[j] / tau;
            finite[j] = share > std::sqrt(epsilon);
            values[j] = found.values[j] / (finite[j] ? share : 1);
            factors[j] = finite[j] ? 1 / std::sqrt(share) : 1;
        }
        tall_block<T> x(ctx_, found.rows, k_);
        const buffer<double> on_device(ctx_, factors);
        copy_block<T>(ctx_, found.matrix(), x.all(), {.factors = on_device.data()});
        const auto tested = problem_.test(x.all(), values);
        for (int64_t j = 0; j < k_; ++j) bounds[j] = finite[j] ? tested.allowances[j].bound(values[j], tolerance_) : -1;
        eigs_result<T> r = sorted_result<T>(ctx_, x.all(), values, tested.residuals, bounds);
        r.complete = found.complete;
        r.products = found.products;
        r.norm = found.norm;
        return r;
    }

    const pencil<T>& problem_;
    context ctx_ = problem_.ctx();
    /// The spare vectors keep the last wanted one away from the block's edge, where convergence is slow.
    int64_t k_, spare_ = core::round_up(k_ + std::max<int64_t>(2, k_ / 5), 4) - k_;
    const modes_options& options_;
    double tolerance_ = options_.tolerance.value_or(default_tolerance<T>);
    bool massless_, cancelled_ = false;
    /// K - sigma M.
    double sigma_ = 0;
    std::optional<csr_matrix<T>> arrays_;
    std::optional<sorted_matrix<T, int32_t>> shifted_;
    precond::matrix_facts facts_{};
    lobpcg_cost costs_{};
    std::optional<lu::analysis> analysis_;
    std::vector<std::string> notes_;
    int64_t products_ = 0;
};

}  // namespace

template <scalar T>
eigs_result<T> lowest_modes(const pencil<T>& problem, int64_t k, const modes_options& options) {
    return router<T>(problem, k, options).run();
}

#define INSTANTIATE(T) template decltype(lowest_modes<T>) lowest_modes<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
