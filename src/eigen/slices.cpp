// Spectrum slicing. K - s M has a negative eigenvalue for each of the pencil's below s, and a fixed number more for its
// multipliers. So factors at the two edges of a slice tell how many pairs it holds, and those are the nearest to a
// shift at its centre. Source: Grimes, Lewis and Simon, SIAM J. Matrix Anal. Appl. 15(1), 1994.
#include "eigen/slices.hpp"

#include <numeric>

#include "eigen/block_lanczos.hpp"
#include "eigen/transformed.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

/// Where a slice is cut in two. A half would often hit an eigenvalue of a model with round numbers.
constexpr double cut = 0.4921;

constexpr int64_t least_for_blocks = 2 * lanczos_block, most_for_blocks = 128;

/// The negative eigenvalues of K - shift M.
struct edge {
    double shift;
    int64_t below;
};

template <class T>
class slicer {
public:
    slicer(const pencil<T>& problem, factored_shift<T>& inverse, int64_t k, const modes_options& options)
        : problem_(problem), inverse_(inverse), k_(k), options_(options) {}

    eigs_result<T> lowest() {
        edge top = edge_at(-shift_nudge<T>() * problem_.scale());
        if (top.below > 0) gather_negative(top);
        if (wanted() > 0 && !failed()) top = open_slice(top);
        for (double step = spacing_ * static_cast<double>(next_count()); wanted() > 0 && !failed();) {
            if (step > problem_.greatest() / std::sqrt(epsilon)) refuse_infinite(wanted());
            const edge next = edge_at(top.shift + std::max(step, resolution(top.shift)));
            const int64_t inside = next.below - top.below;
            const double span = next.shift - top.shift;
            gather(std::exchange(top, next), next);
            step = span * std::min(4.0, static_cast<double>(next_count()) / std::max<double>(inside, 1));
        }
        // Only a search that failed leaves pairs wanting.
        if (wanted() > 0) keep(search(spectrum_end::largest, wanted()), wanted());
        return merged();
    }

    eigs_result<T> between(double low, double high) {
        const edge top = edge_at(high, shift_side::above), bottom = edge_at(low);
        gather(bottom, top);
        if (found_ == top.below - bottom.below) counted_ = high;
        return merged();
    }

private:
    static constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

    /// The first `count` pairs of one search.
    struct slice {
        eigs_result<T> pairs;
        int64_t count;

        double least_modulus() const { return std::min(std::abs(pairs.values[0]), std::abs(pairs.values[count - 1])); }
    };

    int64_t wanted() const { return k_ - found_; }
    bool failed() const { return !complete_; }
    /// A little more than is wanted, so that the last slice seldom falls short.
    int64_t next_count() const { return std::min(3 * width() / 4, wanted() + wanted() / 8 + 2); }
    /// Eigenvalues that are closer than this are not told apart by shifts.
    double resolution(double shift) const {
        return std::max(std::sqrt(tolerance_) * std::abs(shift), 100 * shift_nudge<T>() * problem_.scale());
    }

    /// The most pairs of a slice. Each pair costs some passes over a basis of twice as many vectors, and each slice
    /// two factorisations and some solves in vain. This balances the two.
    int64_t width() const {
        constexpr double passes = 6, spare_solves = 35, flops_of_a_read = 10, least = 48;
        const lu_report factors = inverse_.report();
        // Wider slices waste fewer of a block's vectors. Their basis stays within a few times the factors' memory.
        const int64_t for_blocks = std::clamp<int64_t>(2 * factors.entries / problem_.rows(), least, most_for_blocks);
        if (takes_blocks(for_blocks)) return for_blocks;
        const double reads =
            spare_solves * static_cast<double>(factors.entries) + factors.predicted_flops / flops_of_a_read;
        return std::lround(std::max(least, std::sqrt(reads / (passes * static_cast<double>(problem_.rows())))));
    }

    /// Blocks take about twice the vectors. That pays where a solve costs more than a pass over their basis.
    bool takes_blocks(int64_t count) const {
        const int64_t rows = problem_.rows(), basis = block_basis(count);
        return count >= least_for_blocks && !problem_.may_lack_mass() && rows > 2 * basis &&
               inverse_.report().entries > rows * basis;
    }

    edge edge_at(double shift, shift_side side = shift_side::below) {
        inverse_.factor_near(shift, side);
        ++factorisations_;
        goes_on(0, 0);
        return {inverse_.sigma(), inverse_.negative()};
    }

    bool goes_on(int64_t products, int64_t converged) {
        cancelled_ = cancelled_ || (options_.progress && !options_.progress(products_ + products, found_ + converged));
        complete_ = complete_ && !cancelled_;
        return !cancelled_;
    }

    /// With the present factors.
    eigs_result<T> search(spectrum_end which, int64_t count, std::optional<double> radius = {},
                          double counted_beyond = HUGE_VAL) {
        // What makes the slices orthogonal to each other may add to a residual.
        const eigs_options settings{
            .which = which,
            .tolerance = radius ? tolerance_ / 2 : tolerance_,
            .progress = [&](int64_t products, int64_t converged) { return goes_on(products, converged); }};
        const bool in_blocks = radius && takes_blocks(count);
        took_blocks_ = took_blocks_ || in_blocks;
        eigs_result<T> found = transformed_lanczos<T>(problem_,
                                                      {inverse_.sigma(), spectral_transform::normal, &inverse_,
                                                       inverse_.metric(), radius, in_blocks, counted_beyond},
                                                      count, settings, {});
        products_ += found.products;
        complete_ = complete_ && found.complete;
        return found;
    }

    void keep(eigs_result<T> pairs, int64_t count) {
        if (count > 0) slices_.push_back({std::move(pairs), count});
        found_ += count;
    }

    /// How far each value may be from an eigenvalue, or from where the rounding of the factors puts that.
    std::vector<double> margins_of(const eigs_result<T>& pairs) const {
        tall_block<T> x(ctx_, pairs.rows, std::ssize(pairs.values));
        copy_block<T>(ctx_, pairs.matrix(), x.all());
        const std::vector<double> values(pairs.values.begin(), pairs.values.end());
        std::vector<double> margins;
        for (const auto& allowed : problem_.test(x.all(), values).allowances)
            margins.push_back(2 * allowed.bound(values[margins.size()], tolerance_) / allowed.mass);
        return margins;
    }

    /// The values that are surely below the shift, and those that may be.
    static std::pair<int64_t, int64_t> count_below(const eigs_result<T>& pairs, const std::vector<double>& margins,
                                                   double shift) {
        std::pair<int64_t, int64_t> counts;
        for (std::size_t j = 0; j < margins.size(); ++j) {
            counts.first += pairs.values[j] + margins[j] < shift;
            counts.second += pairs.values[j] - margins[j] < shift;
        }
        return counts;
    }

    /// Adds the pairs between two edges, from the lowest, while more are wanted.
    void gather(edge low, edge high) {
        const int64_t inside = high.below - low.below;
        if (inside <= 0 || wanted() == 0 || failed()) return;
        const double span = high.shift - low.shift;
        const bool crowded = inside > std::min(width(), 2 * wanted() + 8);
        if (crowded && span > resolution(std::max(-low.shift, high.shift))) {
            const edge middle = edge_at(low.shift + cut * span);
            if (middle.shift > low.shift) return gather(low, middle), gather(middle, high);
        }
        // The nearest to a low edge are the lowest. That serves where a slice is too full for all of it to be found.
        const bool whole = inside <= 2 * wanted() + 8;
        const int64_t count = whole ? inside : wanted();
        const double centre = whole ? edge_at(low.shift + span / 2).shift : 0;
        const double radius = std::min(centre - low.shift, high.shift - centre);
        eigs_result<T> pairs = no_slice();
        std::vector<double> margins;
        const auto lie_inside = [&] {
            margins = margins_of(pairs);
            return count_below(pairs, margins, low.shift).first == 0 &&
                   count_below(pairs, margins, high.shift).second == count;
        };
        if (whole) pairs = search(spectrum_end::magnitude, count, radius);
        // A centre that had to move may be nearer to a value outside.
        if (!whole || !lie_inside()) {
            edge_at(low.shift);
            pairs = search(spectrum_end::largest, count);
            complete_ = lie_inside() && complete_;
        }
        const int64_t kept = std::min(count, wanted());
        counted_ = kept == inside ? high.shift : whole ? pairs.values[kept - 1] : low.shift;
        keep(std::move(pairs), kept);
    }

    /// Values far below the others would blur them, so each decade is a slice.
    void gather_negative(edge top) {
        const int64_t multipliers = problem_.may_lack_mass() ? edge_at(-far_below()).below : 0;
        std::vector<edge> edges{top};
        for (double depth = std::sqrt(shift_nudge<T>()) * problem_.scale(); edges.back().below > multipliers;
             depth *= 10)
            edges.push_back(edge_at(-std::max(depth, -2 * edges.back().shift)));
        for (std::size_t j = edges.size() - 1; j > 0; --j) gather(edges[j], edges[j - 1]);
        if (wanted() > 0 && !failed()) edge_at(top.shift);
    }

    /// What is negative even here belongs to unknowns without mass. Further down, rounding in M would hide K.
    double far_below() const { return std::pow(epsilon, -0.25) * problem_.below_all(); }

    /// Seeks the pairs above an edge whose factors are at hand, and only then counts them. Returns the edge that all
    /// pairs are known below.
    edge open_slice(edge low) {
        // Blocks need a count, so before them this slice only has to show the spacing.
        const int64_t first = takes_blocks(width()) ? least_for_blocks : 3 * width() / 4;
        const bool last = wanted() <= 2 * first;
        const int64_t count = last ? wanted() : first;
        eigs_result<T> pairs = search(spectrum_end::largest, count, {}, 10 * std::sqrt(tolerance_));
        const std::vector<double> margins = margins_of(pairs);
        const double top = pairs.values.back();
        spacing_ = std::max(top - low.shift, 0.0) / static_cast<double>(count);
        counted_ = low.shift;
        if (failed() || (last && !pairs.converged())) return keep(std::move(pairs), count), low;

        double shift = top - std::max(2 * margins.back(), std::sqrt(tolerance_) * std::abs(top));
        if (!last) {
            int64_t widest = count - 1;
            const auto gap = [&](int64_t j) { return pairs.values[j] - pairs.values[j - 1]; };
            for (int64_t j = 3 * count / 4; j < count; ++j) widest = gap(j) > gap(widest) ? j : widest;
            shift = std::min<double>(shift, pairs.values[widest] - gap(widest) / 2);
        }
        edge high = shift > low.shift ? edge_at(shift) : low;
        if (high.shift <= low.shift) high = low;
        const auto [surely, perhaps] = count_below(pairs, margins, high.shift);
        const int64_t inside = high.below - low.below;
        // With too few finite eigenvalues above the edge, those below it make up the number.
        const bool above = count_below(pairs, margins, low.shift).first == 0;
        if (above && surely <= inside && inside <= perhaps && (last || surely == perhaps)) {
            counted_ = high.shift;
            keep(std::move(pairs), last ? count : inside);
        } else {
            gather(low, high);
        }
        return high;
    }

    eigs_result<T> no_slice() const { return {problem_.rows(), {}, buffer<T>(ctx_)}; }

    /// A residual is in proportion to its value, so the vectors of large values are made orthogonal to those of small.
    eigs_result<T> joined() {
        std::ranges::stable_sort(slices_, {}, &slice::least_modulus);
        deflation<T> all(ctx_, problem_.rows(), found_, problem_.m());
        std::vector<double> values, residuals, bounds;
        for (slice& s : slices_) {
            tall_block<T> x(ctx_, problem_.rows(), s.count);
            copy_block<T>(ctx_, s.pairs.matrix().block(0, 0, problem_.rows(), s.count), x.all());
            s.pairs.vectors = buffer<T>(ctx_);
            all.join(x.all());
            const std::vector<double> own(s.pairs.values.begin(), s.pairs.values.begin() + s.count);
            const auto tested =
                problem_.test(all.vectors().block(0, all.count() - s.count, x.all().rows, s.count), own);
            for (int64_t j = 0; j < s.count; ++j) {
                values.push_back(own[j]);
                residuals.push_back(tested.residuals[j]);
                bounds.push_back(tested.allowances[j].bound(own[j], std::max(tolerance_, default_tolerance<T>)));
            }
        }
        return sorted_result<T>(ctx_, all.vectors(), values, residuals, bounds);
    }

    eigs_result<T> merged() {
        const bool one = slices_.size() == 1 && slices_[0].count == std::ssize(slices_[0].pairs.values);
        eigs_result<T> r = slices_.empty() ? no_slice() : one ? std::move(slices_[0].pairs) : joined();
        r.complete = complete_;
        r.products = products_;
        r.norm = problem_.size();
        r.notes = {fmt::format("{}Lanczos ran on the exact factors of K - sigma M, with {} shift{}",
                               took_blocks_ ? "block " : "", factorisations_, factorisations_ == 1 ? "" : "s")};
        if (r.converged()) r.counted_below = counted_;
        if (!complete_ && !cancelled_) r.notes.emplace_back("the pairs that were found do not match the inertia");
        return r;
    }

    const pencil<T>& problem_;
    factored_shift<T>& inverse_;
    int64_t k_;
    const modes_options& options_;
    context ctx_ = problem_.ctx();
    double tolerance_ = options_.tolerance.value_or(default_tolerance<T>);
    std::vector<slice> slices_;
    int64_t found_ = 0, products_ = 0, factorisations_ = 0;
    /// Between the values of the open slice.
    double spacing_ = 0;
    std::optional<double> counted_;
    bool complete_ = true, cancelled_ = false, took_blocks_ = false;
};

}  // namespace

template <scalar T>
eigs_result<T> modes_by_slices(const pencil<T>& problem, factored_shift<T>& inverse, int64_t k,
                               const modes_options& options) {
    slicer<T> slices(problem, inverse, k, options);
    return options.between ? slices.between(options.between->first, options.between->second) : slices.lowest();
}

#define INSTANTIATE(T) template decltype(modes_by_slices<T>) modes_by_slices<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
