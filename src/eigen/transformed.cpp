// Lanczos runs on M^-1 K or, with a shift, on a I + b S, where S = (K - sigma M)^-1 M. It finds eigenvalues only to eps
// times the largest, and a shift close to one makes that huge. So the pairs are tested on K and M themselves, those
// that pass are taken out of the space, and the rest are sought again. Sources: Ericsson and Ruhe, Math. Comp. 35,
// 1980; Nour-Omid, Parlett, Ericsson and Jensen, Math. Comp. 48, 1987.
#include "eigen/transformed.hpp"

#include <numeric>

#include "eigen/block_lanczos.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
class staged_search {
public:
    staged_search(const pencil<T>& problem, const transformation<T>& how, int64_t k, const eigs_options& options)
        : problem_(problem), how_(how), options_(options), found_(ctx_, rows_, k, metric()) {}

    /// Adds so many pairs from one end.
    void find(spectrum_end which, int64_t count, vector_view<const T> start) {
        eigs_options stage = options_;
        stage.which = which;
        stage.tolerance = aim_ / 4;
        stage.progress = [&](int64_t products, int64_t converged) {
            return !options_.progress ||
                   options_.progress(products_ + products, found_.count() + std::min(converged, count));
        };
        for (int turn = 1; count > 0; ++turn) {
            if (options_.max_products) stage.max_products = std::max<int64_t>(*options_.max_products - products_, 0);
            const eigs_result<T> raw = search(to_seek(count), stage, start);
            complete_ = complete_ && raw.complete;
            pairs best = improved(raw, which);
            // Aiming below the tolerance that is demanded is worth one more search at most.
            const double wanted = turn == 1 ? aim_ : demand_;
            int64_t good = 0;
            while (good < count && best.excess(good, wanted) <= 1) ++good;
            if (!complete_ || (good == 0 && stage.tolerance == 0)) good = count;
            found_.add(best.x.columns(0, good));
            for (int64_t j = 0; j < good; ++j) {
                values_.push_back(best.values[j]);
                residuals_.push_back(best.residuals[j]);
                bounds_.push_back(best.allowances[j].bound(best.values[j], demand_));
            }
            if (good == 0) stage.tolerance = 0;
            count -= good;
        }
    }

    eigs_result<T> result() {
        eigs_result<T> r = sorted_result<T>(ctx_, found_.vectors(), values_, residuals_, bounds_);
        r.complete = complete_;
        r.products = products_;
        r.norm = problem_.size();
        return r;
    }

private:
    using R = real_of<T>;

    /// Best first.
    struct pairs {
        tall_block<T> x, r;
        std::vector<double> values = {}, residuals = {};
        std::vector<typename pencil<T>::allowance> allowances = {};

        double excess(int64_t j, double tolerance) const {
            const double ratio = residuals[j] == 0 ? 0 : residuals[j] / allowances[j].bound(values[j], tolerance);
            return std::isnan(ratio) ? HUGE_VAL : ratio;
        }
        /// 0 if all pass. It counts the digits that each lacks, so that the hopeless do not hide the others.
        double misfit(double tolerance) const {
            double sum = 0;
            for (int64_t j = 0; j < x.cols(); ++j) sum += std::log(std::clamp(excess(j, tolerance), 1.0, 1e300));
            return sum;
        }
    };

    bool buckles() const { return how_.sigma && how_.kind == spectral_transform::buckling; }
    basic_operator<T>* metric() const { return buckles() ? &problem_.k() : problem_.m(); }
    /// The b of a I + b S; a is 1, but for the normal mode.
    double slope() const {
        const double sigma = how_.sigma.value_or(0);
        return how_.kind == spectral_transform::normal ? 1 : buckles() ? sigma : 2 * sigma;
    }
    double merit(double lambda, spectrum_end which) const {
        const double theta =
            !how_.sigma ? lambda : (how_.kind != spectral_transform::normal) + slope() / (lambda - *how_.sigma);
        return which == spectrum_end::largest     ? theta
               : which == spectrum_end::smallest  ? -theta
               : which == spectrum_end::magnitude ? std::abs(theta)
                                                  : -std::abs(theta);
    }
    /// Solves with M leave errors of eps times the largest eigenvalue in every pair, which Rayleigh-Ritz on the whole
    /// space removes. If the basis holds that space, all its pairs cost no more solves than a few.
    int64_t to_seek(int64_t count) const {
        const bool whole = !how_.sigma && how_.inverse && !options_.basis && rows_ <= default_basis(count);
        return whole ? rows_ - found_.count() : count;
    }
    tall_block<T> block(int64_t columns) const { return {ctx_, rows_, columns}; }

    eigs_result<T> search(int64_t count, const eigs_options& stage, vector_view<const T> start) {
        if (std::exchange(in_blocks_, false))
            if (auto raw = block_lanczos(problem_, *how_.inverse, count, stage))
                return products_ += raw->products, std::move(*raw);
        buffer<T> work(ctx_, rows_), between(ctx_, rows_);
        auto map = for_lanczos<T>(work, [&](vector_view<const T> x, vector_view<T> y) {
            if (!how_.inverse) return problem_.k().apply(x, y);
            basic_operator<T>* first = how_.sigma ? problem_.m() : &problem_.k();
            if (first) first->apply(x, between);
            how_.inverse->apply(first ? between.cview() : x, y);
            if (how_.kind == spectral_transform::normal) return;
            update_vector<T>(ctx_, core::update_kind::scale, static_cast<R>(slope()), {}, y);
            update_vector<T>(ctx_, core::update_kind::axpy, 1, x, y);
        });
        map.solves = how_.inverse != nullptr;
        if (map.solves) map.work *= 10;
        map.counted_beyond = how_.counted_beyond;
        if (how_.radius && *how_.radius > 0) map.counted_from = 1 / *how_.radius;
        // What M does not see would grow with each step, until it swamps the rest (Meerbergen and Spence, Math. Comp.
        // 66, 1997). So massless rows are kept at zero, or else the metric is one that sees everything.
        const int64_t massless = how_.sigma && !how_.metric ? problem_.massless_rows() : 0;
        subspace<T> space{how_.metric ? how_.metric : metric(), {}, found_.count() + massless};
        if (const int64_t finite = rows_ - space.excluded; count > finite) refuse_infinite(count - finite);
        if (space.excluded > 0)
            space.confine = [&](vector_view<T> v) {
                found_.take_off(as_block(v));
                if (massless > 0) problem_.clear_massless(v);
            };
        eigs_result<T> raw = lanczos<T>(ctx_, map, count, stage, start, space);
        products_ += raw.products;
        if (how_.metric && raw.complete) check_finite(raw);
        return raw;
    }

    /// The vectors have length 1 in a metric that adds K to M.
    void check_finite(const eigs_result<T>& raw) const {
        const int64_t count = std::ssize(raw.values);
        tall_block<T> x = block(count), mx = block(count);
        copy_block<T>(ctx_, raw.matrix(), x.all());
        multiply<T>(ctx_, *problem_.m(), x.all(), mx.all());
        const small_of<T> masses = inner_products<T>(ctx_, x.all(), mx.all());
        int64_t infinite = 0;
        for (int64_t j = 0; j < count; ++j)
            infinite += std::real(masses(j, j)) < 100 * std::numeric_limits<R>::epsilon();
        if (infinite > 0) refuse_infinite(infinite);
    }

    /// The Ritz pairs of the pencil in the span of `x`, if it is finite and has its whole rank.
    std::optional<pairs> ritz_pairs(tall_block<T> x, spectrum_end which) {
        const int64_t count = x.cols();
        for (int pass = 0; pass < 2; ++pass) found_.take_off(x.all());
        tall_block<T> kx = block(count), own_mx = block(problem_.m() ? count : 0), spare = block(count);
        tall_block<T>& mx = problem_.m() ? own_mx : x;
        const auto take_products = [&] {
            multiply<T>(ctx_, problem_.k(), x.all(), kx.all());
            if (problem_.m()) multiply<T>(ctx_, *problem_.m(), x.all(), mx.all());
        };
        take_products();
        const small_of<T> k = inner_products<T>(ctx_, x.all(), kx.all()),
                          m = inner_products<T>(ctx_, x.all(), mx.all());
        const auto finite = [](auto entry) { return std::isfinite(std::abs(entry)); };
        if (!std::ranges::all_of(k.values, finite) || !std::ranges::all_of(m.values, finite)) return {};
        auto found = eigenpairs_of(buckles() ? m : k, buckles() ? k : m, 1e-3);
        if (std::ssize(found.values) < count) return {};
        if (buckles())
            for (double& value : found.values) value = 1 / value;

        std::vector<int64_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](int64_t j) { return merit(found.values[j], which); });
        small_of<T> c{count, count};
        std::vector<double> values;
        for (int64_t j = 0; j < count; ++j) {
            values.push_back(found.values[order[j]]);
            for (int64_t i = 0; i < count; ++i) c(i, j) = found.vectors(i, order[j]);
        }
        combine_columns<T>(ctx_, x.all(), c, 0, spare.all());
        std::swap(x, spare);
        take_products();
        auto allowances = problem_.allowances(x.all(), mx.all(), values, spare.all());
        problem_.residuals(kx.all(), mx.all(), values, spare.all());
        std::vector<double> residuals = problem_.norms_of_residuals(spare.all());
        return pairs{std::move(x), std::move(spare), std::move(values), std::move(residuals), std::move(allowances)};
    }

    /// A residual in S that is small may still be large in K, and M does not see the massless unknowns at all. One more
    /// product with S mends both. Further ones are taken as corrections, which also refine the solves.
    pairs improved(const eigs_result<T>& raw, spectrum_end which) {
        const int64_t count = std::ssize(raw.values);
        tall_block<T> x = block(count), mx = block(how_.sigma ? count : 0);
        copy_block<T>(ctx_, raw.matrix(), x.all());
        if (how_.sigma)
            problem_.m() ? multiply<T>(ctx_, *problem_.m(), x.all(), mx.all()) : copy_block<T>(ctx_, x.all(), mx.all());
        std::optional<pairs> best = ritz_pairs(std::move(x), which);
        for (int step = 0; how_.sigma && step < 4 && (!best || best->misfit(aim_) > 0); ++step) {
            tall_block<T> next = block(count);
            if (step == 0) {
                multiply<T>(ctx_, *how_.inverse, mx.all(), next.all());
                std::vector<double> lengths = column_norms<T>(ctx_, next.all());
                for (double& length : lengths) length = 1 / (length * std::sqrt(problem_.size() / problem_.scale()));
                const buffer<double> factors(ctx_, lengths);
                copy_block<T>(ctx_, next.all(), next.all(), {.factors = factors.data()});
            } else if (best) {
                multiply<T>(ctx_, *how_.inverse, best->r.all(), next.all());
                update_vector<T>(ctx_, core::update_kind::scale, static_cast<R>(-problem_.size()), {}, next.values());
                update_vector<T>(ctx_, core::update_kind::axpy, 1, best->x.values(), next.values());
            } else {
                break;
            }
            products_ += count;
            std::optional<pairs> better = ritz_pairs(std::move(next), which);
            if (better && (!best || better->misfit(aim_) < best->misfit(aim_)))
                best = std::move(better);
            else if (step > 0)
                break;
        }
        if (!best)
            fail(errc::invalid_input, "eigs",
                 "the vectors are lost in rounding; the shift is too close to an eigenvalue");
        return std::move(*best);
    }

    const pencil<T>& problem_;
    const transformation<T>& how_;
    const eigs_options& options_;
    context ctx_ = problem_.ctx();
    int64_t rows_ = problem_.rows();
    double aim_ = options_.tolerance.value_or(default_tolerance<T>), demand_ = std::max(aim_, default_tolerance<T>);
    deflation<T> found_;
    std::vector<double> values_, residuals_, bounds_;
    int64_t products_ = 0;
    bool complete_ = true, in_blocks_ = how_.in_blocks;
};

}  // namespace

template <scalar T>
eigs_result<T> transformed_lanczos(const pencil<T>& problem, const transformation<T>& how, int64_t k,
                                   const eigs_options& options, vector_view<const T> start) {
    staged_search<T> search(problem, how, k, options);
    const bool both = options.which == spectrum_end::both_ends;
    search.find(both ? spectrum_end::largest : options.which, both ? k - k / 2 : k, start);
    search.find(spectrum_end::smallest, both ? k / 2 : 0, start);
    return search.result();
}

#define INSTANTIATE(T) template decltype(transformed_lanczos<T>) transformed_lanczos<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
