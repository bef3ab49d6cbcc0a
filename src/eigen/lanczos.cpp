// Thick-restart Lanczos on B, a Chebyshev polynomial of A that sharpens as the wanted end comes into view.
//
// One Krylov space holds only one copy of each eigenvalue. So once k pairs are locked, searches from new random vectors
// look for more, at right angles to those. Each Lanczos vector is a polynomial of B times the first. If that polynomial
// is huge at a locked eigenvalue, the random vector had next to nothing along any further copy, so there is none.
// The first search also keeps clear of the Ritz vectors that are next best, which widens the gap that it has to cross.
// Source: van Dorsselaer, Hochstenbach and van der Vorst, SIAM J. Matrix Anal. Appl. 22(3), 2000.
#include "eigen/lanczos.hpp"

#include <numeric>

#include "eigen/filter.hpp"
#include "eigen/pencil.hpp"
#include "eigen/projection.hpp"
#include "eigen/small.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

/// About the chance that a random vector hides an eigenvalue from one search.
constexpr double bad_luck = 1e-6;
/// The same where a count will follow, so that a miss costs only time.
constexpr double affordable_luck = 0.03;
/// The filter lifts the best eigenvalue to about the cosh of this. More wastes products, and less wastes Gram-Schmidt.
constexpr double lift = 2.5;
constexpr int highest_degree = 999;
/// The share of its lead over the last wanted value that a witness may give up, for Ritz vectors to be set aside.
constexpr double most_retreat = 0.1;
/// The steps that show at what pace a witness grows.
constexpr double first_look = 8;

/// The value, at one point, of the polynomial of each Lanczos vector.
struct witness {
    double point;
    /// The value that rules out a copy.
    double enough;
    std::vector<double> values = {1};
};

/// Forecasts when a factor will have fallen to 1, from its last two values.
class pace {
public:
    void note(int64_t steps, double factor) {
        const double rate = std::log(factor_ / factor) / static_cast<double>(steps - steps_);
        to_go_ = rate > 0 && std::isfinite(rate) ? std::log(factor) / rate : HUGE_VAL;
        steps_ = steps, factor_ = factor;
    }
    double steps_to_go() const { return to_go_; }

private:
    int64_t steps_ = 0;
    double factor_ = HUGE_VAL, to_go_ = HUGE_VAL;
};

template <class T>
class search {
public:
    using V = core::native<T>;
    using R = real_of<T>;

    search(const context& ctx, const hermitian_operator<V>& a, int64_t k, const eigs_options& options,
           const subspace<T>& space)
        : ctx_(ctx),
          a_(a),
          k_(k),
          dimensions_(a.rows - space.excluded),
          measures_(!a.solves && !space.confine),
          options_(options),
          tolerance_(options.tolerance.value_or(sizeof(R) == 4 ? 1e-4 : 1e-8)),
          held_(std::min(a.rows, options.basis.value_or(default_basis(k)))),
          certainty_(std::sqrt(static_cast<double>(a.rows)) / bad_luck),
          q_(ctx, a.rows, std::min(k + held_, a.rows) + 1, space),
          spare_(ctx, a.rows) {}

    eigs_result<T> run(vector_view<const T> start) {
        if (!q_.draw(0)) refuse_infinite(k_);
        multiply({q_.column(0), spare()});
        const double size = norm2<T>(ctx_, spare_);
        if (!std::isfinite(size)) fail(errc::invalid_input, "eigs", "a product with A holds NaN or Inf");
        if (std::isnormal(static_cast<R>(size))) filter_.radius = size;
        if (const double norm = norm2<T>(ctx_, start); std::isnormal(static_cast<R>(100 / norm))) {
            update_vector<T>(ctx_, core::update_kind::axpy, static_cast<R>(100 / norm), start, q_.view(0));
            q_.reorthogonalise(0);
        }

        std::vector<ritz_pair> next_best = converge();
        lock(next_best, k_);
        next_best.erase(next_best.begin(), next_best.begin() + k_);
        bool complete = false;
        while (!stopped_ && !complete) {
            if ((complete = a_.counted_from > 0 && std::abs(values_.back()) >= a_.counted_from)) break;
            const std::vector<ritz_pair> more = search_for_copies(std::exchange(next_best, {}));
            complete = more.empty() && !stopped_;
            if (!more.empty() && !stopped_) lock(more, std::ssize(more));
        }
        residuals_.resize(k_);
        if (measures_) measure_residuals();
        if (measures_ && complete) polish();
        return result(complete);
    }

private:
    static constexpr double epsilon = std::numeric_limits<R>::epsilon();

    V* spare() { return core::to_native(spare_.data()); }
    int64_t locked() const { return std::ssize(values_); }
    /// The column of the first Lanczos vector.
    int64_t origin() const { return locked() + aside_; }
    int64_t room() const { return std::min(held_, dimensions_ - locked()) - aside_; }
    bool is_interior() const { return options_.which == spectrum_end::smallest_magnitude; }
    /// Higher is more wanted.
    double merit(double lambda) const {
        return options_.which == spectrum_end::magnitude ? std::abs(lambda)
               : is_interior()                           ? -std::abs(lambda)
               : options_.which == spectrum_end::largest ? lambda
                                                         : -lambda;
    }
    double merit(const ritz_pair& p) const { return merit(filter_.inverse(p.value)); }
    double bound(double lambda) const { return std::max(tolerance_ * std::abs(lambda), 100 * epsilon * norm_); }

    void multiply(const core::shifted_product<V>& job) { a_.multiply(job), ++products_; }

    void apply_filter(const V* v, V* w) {
        const auto scale = static_cast<R>(1 / filter_.radius), shift = static_cast<R>(-filter_.centre / filter_.radius);
        multiply({v, w, scale, shift});
        V *latest = w, *next = spare();
        for (int degree = 2; degree <= filter_.degree; ++degree, std::swap(latest, next))
            multiply({latest, next, 2 * scale, 2 * shift, -1, degree == 2 ? v : next});
    }

    /// Queues up to `count` steps, and keeps those up to the first that needs repair.
    void extend(int64_t count) {
        const int64_t first = origin() + t_.size();
        for (int64_t j = first; j < first + count; ++j) {
            apply_filter(q_.column(j), q_.column(j + 1));
            q_.complete(j + 1, j > origin() ? 2 : 1);
        }
        for (auto [alpha, beta, removed] : q_.entries(first + 1, count)) {
            if (!std::isfinite(alpha + beta)) fail(errc::invalid_input, "eigs", "a product with A holds NaN or Inf");
            const int64_t next = origin() + t_.size() + 1;
            const double before = t_.size() > 0 ? t_.beta.back() : 0,
                         noise = 4 * epsilon * (std::abs(alpha) + std::abs(before));
            const bool suspect = next == dimensions_ || beta <= std::max(removed, noise);
            if (suspect) beta = next == dimensions_ ? 0 : beta * q_.reorthogonalise(next);
            if (beta <= noise) beta = 0;
            if (beta == 0 && next < dimensions_ && !q_.draw(next)) dimensions_ = next;
            if (dimensions_ < k_) refuse_infinite(k_ - dimensions_);
            for (witness& w : witnesses_) {
                const double earlier = t_.size() > 0 ? before * w.values.end()[-2] : 0;
                const double value = beta == 0 ? HUGE_VAL : ((w.point - alpha) * w.values.back() - earlier) / beta;
                w.values.push_back(std::abs(value) < 1e100 ? value : 1e100);
            }
            ++steps_;
            t_.alpha.push_back(alpha);
            t_.beta.push_back(beta);
            if (suspect) break;
        }
    }

    /// Takes some steps, but no more than are `forecast` to end the search. Returns the Ritz pairs, best first.
    std::vector<ritz_pair> advance(double forecast = HUGE_VAL) {
        // Costs, in entries read. Over a search of 50 steps, this many balances the tests of convergence with the steps
        // taken in vain.
        const double test = ctx_.is_gpu() ? 1e8 : 5e5 * ctx_.threads(), launch = ctx_.is_gpu() ? 1.5e6 : 0;
        const double step = (static_cast<double>(a_.work) + launch) * filter_.degree +
                            2.0 * static_cast<double>(a_.rows * held_) + 3 * launch;
        const auto worth = static_cast<int64_t>(std::min(std::sqrt(100 * test / step), std::ceil(forecast)));
        const int64_t least = locked() > 0 ? 1 : k_;
        do extend(std::min(std::max<int64_t>(worth, 1), room() - t_.size()));
        while (t_.size() < least);

        std::vector<ritz_pair> pairs = t_.ritz_pairs();
        if (filter_.degree == 1) measure_spectrum(pairs);
        std::ranges::stable_sort(pairs, std::greater(), [&](const ritz_pair& p) { return merit(p); });
        const int64_t good =
            locked() > 0 ? k_ : std::count_if(pairs.begin(), pairs.begin() + k_, [&](auto& p) { return converged(p); });
        stopped_ = products_ >= options_.max_products.value_or(1'000'000 + 100 * a_.rows) ||
                   (t_.size() == room() && restarts_ >= options_.max_restarts.value_or(INT64_MAX)) ||
                   (options_.progress && !options_.progress(products_, good));
        return pairs;
    }

    /// The ends of the spectrum lie within this margin of the extreme Ritz values, but for bad luck.
    /// Source: Kuczynski and Wozniakowski, SIAM J. Matrix Anal. Appl. 13(4), 1992.
    void measure_spectrum(const std::vector<ritz_pair>& ascending) {
        const double low = filter_.inverse(ascending.front().value), high = filter_.inverse(ascending.back().value);
        norm_ = std::max({norm_, -low, high});
        if (restarts_ > 0 || locked() > 0) return;
        const double share = std::pow(std::log(2 * certainty_) / static_cast<double>(2 * t_.size() - 1), 2);
        const double margin = share < 0.4 ? (high - low) * share / (1 - 2 * share) : HUGE_VAL;
        lowest_ = low - margin, highest_ = high + margin;
    }

    /// The residual in A is at most that in B, times the steepest slope from the eigenvalue to any other.
    double residual_in_a(const ritz_pair& p) const {
        const double slope =
            filter_.degree == 1 ? filter_.radius : (highest_ - lowest_) / std::max(std::abs(p.value) - 1, epsilon);
        return p.residual * slope;
    }
    double aim(const ritz_pair& p) const { return 0.25 * bound(filter_.inverse(p.value)); }
    bool converged(const ritz_pair& p) const { return residual_in_a(p) <= aim(p); }

    void rotate(const std::vector<double>& y, int64_t count) {
        std::vector<T> factors(y.size());
        std::ranges::transform(y, factors.begin(), [](double x) { return static_cast<R>(x); });
        q_.rotate(origin(), count, factors);
    }

    int64_t to_keep(int64_t wanted) const { return std::min(wanted + (t_.size() - wanted) / 3 + 1, t_.size() - 1); }

    void restart(std::span<const ritz_pair> kept) {
        const int64_t m = t_.size();
        const std::vector<double> y = t_.restart(kept);
        rotate(y, m);
        q_.copy(origin() + m, origin() + t_.size());
        for (witness& w : witnesses_) {
            std::vector<double> values(t_.size() + 1, w.values.back());
            for (int64_t j = 0; j < t_.size(); ++j)
                values[j] = std::inner_product(&y[j * m], &y[j * m] + m, w.values.begin(), 0.0);
            w.values = std::move(values);
        }
        ++restarts_;
    }

    /// Starts a new Krylov space, clear of the locked vectors alone, from the sum of these Ritz vectors.
    void start_again(std::span<const ritz_pair> from) {
        std::vector<double> sum(t_.size());
        for (const ritz_pair& p : from)
            for (int64_t i = 0; i < t_.size(); ++i) sum[i] += p.coordinates[i];
        rotate(sum, t_.size());
        q_.copy(origin(), locked());
        q_.reorthogonalise(locked());
        aside_ = 0;
        t_ = {};
    }

    /// If a much sharper filter now fits, starts again with it, from the sum of the kept Ritz vectors. It damps what
    /// is worse than the last of them, which interlacing shows to be no wanted eigenvalue.
    bool sharpen(std::span<const ritz_pair> kept) {
        if (a_.solves || is_interior() || !std::isfinite(lowest_) || std::ssize(kept) <= k_ ||
            (filter_.degree > 1 && std::abs(kept.back().value) <= 1))
            return false;
        const double cut = merit(kept.back());
        const double low = options_.which == spectrum_end::largest ? lowest_ : std::max(lowest_, -cut);
        const double high = options_.which == spectrum_end::smallest ? highest_ : std::min(highest_, cut);
        chebyshev_filter sharper{(low + high) / 2, (high - low) / 2};
        const double ideal = lift / std::acosh(std::abs(sharper(filter_.inverse(kept.front().value))));
        if (!(ideal >= 1)) return false;
        sharper.degree = static_cast<int>(std::min<double>(ideal, highest_degree)) | 1;
        if (sharper.degree < 2 * filter_.degree + 1) return false;

        start_again(kept);
        filter_ = sharper;
        ++restarts_;
        return true;
    }

    /// The best k pairs of the first Krylov space, and after them those that `set_aside` may take.
    std::vector<ritz_pair> converge() {
        for (pace towards_aim;;) {
            std::vector<ritz_pair> pairs = advance(towards_aim.steps_to_go());
            const std::span<const ritz_pair> best(pairs.data(), k_);
            if (stopped_ || std::ranges::all_of(best, [&](auto& p) { return converged(p); })) {
                pairs.resize(k_ + (filter_.degree > 1 || is_interior() ? 0 : (t_.size() - k_) / 3));
                return pairs;
            }
            double worst = 1;
            for (const ritz_pair& p : best) worst = std::max(worst, residual_in_a(p) / aim(p));
            towards_aim.note(steps_, worst);
            if (t_.size() < room()) continue;
            const std::span<const ritz_pair> kept(pairs.data(), to_keep(k_));
            if (!sharpen(kept)) restart(kept);
        }
    }

    /// Takes as many of these Ritz vectors out of the search as the witnesses can afford. They follow the locked ones.
    /// If B has an eigenvalue at a point or beyond, then by the Schur complement what is left of B has one that falls
    /// short of that point by no more than the sum of residual^2 / (point - value).
    void set_aside(const std::vector<ritz_pair>& next_best, double threshold) {
        const std::vector<witness> before = witnesses_;
        const auto lead = [&](const witness& w) { return merit(filter_.inverse(w.point)) - threshold; };
        for (const ritz_pair& p : next_best) {
            std::vector<witness> moved = witnesses_;
            for (std::size_t j = 0; j < moved.size(); ++j) {
                moved[j].point -= p.residual * p.residual / (before[j].point - p.value);
                const double retreat = std::abs(moved[j].point - before[j].point) * filter_.radius;
                if (!(retreat <= most_retreat * lead(before[j]))) return;
            }
            witnesses_ = std::move(moved);
            ++aside_;
        }
    }

    /// The pairs that a new Krylov space finds to be better than the worst locked one.
    std::vector<ritz_pair> search_for_copies(const std::vector<ritz_pair>& next_best) {
        double threshold = merit(values_.back()) + bound(values_.back());
        if (filter_.degree > 1)
            threshold = std::max({threshold, merit(filter_.inverse(1)), merit(filter_.inverse(-1))});
        witnesses_.clear();
        // The nearest to the threshold is the hardest to rule out, on each side of the spectrum.
        for (const double sign : {1.0, -1.0})
            for (const double lambda : std::vector(values_.rbegin(), values_.rend()))
                if (merit(lambda) > threshold + bound(lambda) && sign * filter_(lambda) >= 0) {
                    const bool counted = std::abs(lambda / values_.back()) > 1 + a_.counted_beyond;
                    witnesses_.push_back({filter_(lambda), certainty_ * (counted ? bad_luck / affordable_luck : 1)});
                    break;
                }
        if (witnesses_.empty() || room() == 0) return {};
        const std::vector<witness> unmoved = witnesses_;
        set_aside(next_best, threshold);
        if (!q_.draw(origin())) {
            aside_ = 0;
            return {};
        }

        t_ = {};
        pace towards_proof;
        towards_proof.note(steps_, doubt());
        for (;;) {
            std::vector<ritz_pair> pairs = advance(t_.size() == 0 ? first_look : towards_proof.steps_to_go());
            const int64_t better =
                std::min(k_, std::ranges::count_if(pairs, [&](auto& p) { return merit(p) > threshold; }));
            // Eigenvectors have parts along the vectors that were set aside.
            if (better > 0 && aside_ > 0) {
                start_again({pairs.data(), static_cast<std::size_t>(better)});
                if (stopped_) return {};
                witnesses_ = unmoved;
                continue;
            }
            // No polynomial grows inside the spectrum, so there the next best pair has to be found.
            const bool by_witness = better == 0 && !is_interior();
            const bool settled = by_witness ? doubt() <= 1
                                            : std::all_of(pairs.begin(), pairs.begin() + std::max<int64_t>(better, 1),
                                                          [&](auto& p) { return converged(p); });
            if (stopped_ || settled) {
                stopped_ = !settled;
                aside_ = 0;
                pairs.resize(better);
                return pairs;
            }
            towards_proof.note(steps_, by_witness ? doubt() : HUGE_VAL);
            if (t_.size() == room()) restart({pairs.data(), static_cast<std::size_t>(to_keep(better))});
        }
    }

    /// The factor by which the weakest witness has yet to grow.
    double doubt() const {
        double most = 0;
        for (const witness& w : witnesses_)
            most = std::max(most,
                            w.enough / std::abs(std::ranges::max(w.values, {}, [](double x) { return std::abs(x); })));
        return most;
    }

    /// Keeps the best k of the locked vectors and the `first` of these, by Rayleigh-Ritz with A itself. The vectors of
    /// the rest follow them.
    void lock(const std::vector<ritz_pair>& all, int64_t first) {
        std::vector<double> y;
        for (const ritz_pair& p : all) y.insert(y.end(), p.coordinates.begin(), p.coordinates.end());
        rotate(y, t_.size());
        const std::span<const ritz_pair> pairs(all.data(), first);
        const int64_t count = locked() + first;
        if (locked() == 0 && filter_.degree == 1) {
            // These are Ritz pairs of A already.
            for (const ritz_pair& p : pairs) values_.push_back(filter_.inverse(p.value));
            return;
        }
        small_of<T> projected{count, count};
        for (int64_t j = 0; j < count; ++j) {
            // A solve is dear, and the pairs are coupled by no more than their residuals.
            if (a_.solves) {
                projected(j, j) = j < locked() ? values_[j] : filter_.inverse(pairs[j - locked()].value);
                continue;
            }
            if (j >= locked()) q_.reorthogonalise(j);
            multiply({q_.column(j), spare()});
            const std::vector<T> column = q_.project(j + 1, spare_);
            // The Hermitian part is taken, which halves what stands on one side alone.
            for (int64_t i = 0; i <= j; ++i) projected(i, j) = column[i] * static_cast<R>(i < j ? 2 : 1);
        }
        const auto found = eigenpairs_of(projected);
        const std::vector<double>& values = found.values;
        std::vector<int64_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](int64_t j) { return merit(values[j]); });
        values_.clear();
        std::vector<T> factors;
        for (const int64_t j : std::span(order).first(k_)) {
            values_.push_back(values[j]);
            for (int64_t i = 0; i < count; ++i) factors.push_back(static_cast<T>(found.vectors(i, j)));
        }
        q_.rotate(0, count, factors);
    }

    /// A value is a long sum, whose rounding errors may be all that a residual holds. A residual that misses corrects
    /// it.
    void measure_residuals() {
        const auto residual_of = [&](int64_t j) {
            multiply({q_.column(j), spare(), 1, -static_cast<R>(values_[j])});
            return norm2<T>(ctx_, spare_);
        };
        for (int64_t j = 0; j < k_; ++j) {
            residuals_[j] = residual_of(j);
            if (stopped_ || excess(j) <= 0) continue;
            values_[j] += std::real(q_.project(j + 1, spare_).back());
            residuals_[j] = residual_of(j);
        }
    }
    double excess(int64_t j) const { return residuals_[j] - bound(values_[j]); }

    /// Every restart adds rounding errors that the estimates of the residuals do not see. A pair that misses for that
    /// reason starts a Krylov space of its own, which needs few.
    void polish() {
        witnesses_.clear();
        for (int64_t turn = 0; turn < 2 * k_ && !stopped_ && k_ + 1 < a_.rows; ++turn) {
            int64_t worst = 0;
            for (int64_t j = 1; j < k_; ++j) worst = excess(j) > excess(worst) ? j : worst;
            if (excess(worst) <= 0) return;
            q_.copy(worst, k_);
            q_.copy(k_ - 1, worst);
            q_.copy(k_, k_ - 1);
            values_[worst] = values_.back();
            values_.pop_back();
            t_ = {};
            std::vector<ritz_pair> pairs = advance();
            for (; !stopped_ && !converged(pairs.front()); pairs = advance())
                if (t_.size() == room()) restart({pairs.data(), static_cast<std::size_t>(to_keep(1))});
            lock({pairs.front()}, 1);
            measure_residuals();
        }
    }

    eigs_result<T> result(bool complete) {
        std::vector<int64_t> order(k_);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](int64_t j) { return values_[j]; });
        eigs_result<T> r{a_.rows, {}, buffer<T>(ctx_, a_.rows * k_)};
        for (int64_t place = 0; place < k_; ++place) {
            const int64_t j = order[place];
            r.values.push_back(static_cast<R>(values_[j]));
            copy_values(ctx_, q_.view(j), vector_view(r.vectors.data() + place * a_.rows, a_.rows));
            r.residuals.push_back(residuals_[j]);
            if (!(excess(j) <= 0)) r.unconverged.push_back(place);
        }
        r.complete = complete;
        r.products = products_;
        r.norm = norm_;
        return r;
    }

    context ctx_;
    const hermitian_operator<V>& a_;
    int64_t k_, dimensions_;
    bool measures_;
    const eigs_options& options_;
    double tolerance_;
    int64_t held_;
    double certainty_;
    /// The locked vectors, best first, then those set aside, and then the Lanczos vectors.
    basis<T> q_;
    buffer<T> spare_;
    std::vector<double> values_, residuals_;
    lanczos_matrix t_;
    std::vector<witness> witnesses_;
    chebyshev_filter filter_;
    double norm_ = 0, lowest_ = -HUGE_VAL, highest_ = HUGE_VAL;
    int64_t products_ = 0, steps_ = 0, restarts_ = 0, aside_ = 0;
    bool stopped_ = false;
};

}  // namespace

template <scalar T>
eigs_result<T> lanczos(const context& ctx, const hermitian_operator<core::native<T>>& a, int64_t k,
                       const eigs_options& options, vector_view<const T> start, const subspace<T>& space) {
    // A gap of 1e-12 |A| takes millions of products, but a small matrix can afford a basis of its whole space.
    constexpr int64_t small = 512;
    const int64_t patience = 100 * a.rows;
    if (a.rows > small || options.basis || options.max_products.value_or(INT64_MAX) <= 2 * patience)
        return search<T>(ctx, a, k, options, space).run(start);
    int64_t spent = 0;
    bool cancelled = false;
    eigs_options staged = options;
    staged.max_products = patience;
    staged.progress = [&](int64_t products, int64_t converged) {
        cancelled = options.progress && !options.progress(spent + products, converged);
        return !cancelled;
    };
    eigs_result<T> found = search<T>(ctx, a, k, staged, space).run(start);
    if (found.converged() || cancelled || found.products < patience) return found;
    spent = found.products;
    staged.basis = a.rows;
    staged.max_products = options.max_products ? std::optional(*options.max_products - spent) : std::nullopt;
    found = search<T>(ctx, a, k, staged, space).run(start);
    found.products += spent;
    return found;
}

#define INSTANTIATE(T) template decltype(lanczos<T>) lanczos<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
