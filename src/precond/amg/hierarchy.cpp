#include "precond/amg/hierarchy.hpp"

#include <numbers>

#include "core/amg/cycle_steps.hpp"
#include "runtime/checks.hpp"

namespace trivet::precond::amg {
namespace {

using std::int32_t;
using std::int64_t;

/// Inverting so many rows takes about as long as making and cycling one more level.
constexpr int usual_coarse_rows = 100;

/// Tells a context's monitor how many of the finest level's rows have been coarsened away.
class coarsening_progress : context {
public:
    explicit coarsening_progress(const context& ctx) : context(ctx) {}
    void report(int64_t left, int64_t rows) const {
        if (device().listener) device().listener("levels", rows - left, rows);
    }
};

double mean(const level_summary& summary, int which, int64_t rows) { return summary.of[which] / static_cast<double>(rows); }

/// No diffusion has rows that add up to less than nothing, but for a few at the edge. If many do, the weights of the
/// columns are far from the null space.
bool has_mixed_units(const level_summary& summary, int64_t rows) {
    return mean(summary, level_summary::deficit, rows) > knob("ADAPT", 0.002);
}

/// The binary digits between the least diagonal entry and the greatest.
int range_of(const level_summary& summary) { return summary.greatest + summary.least_inverse - 2 * level_summary::bias; }

}  // namespace

template <class W>
hierarchy<W>::hierarchy(const context& ctx, int64_t rows, const amg_options& options, double epsilon)
    : inverse(ctx),
      ctx_(ctx),
      options_(options),
      guidance_(std::in_place, ctx, rows, options),
      noise_(std::max(16 * std::numeric_limits<double>::epsilon(), epsilon / 16)),
      condition_(ctx, 1) {
    options_.near_nullspace = options_.coordinates = {};
    options_.coarse_rows = options.coarse_rows.value_or(usual_coarse_rows);
}

template <class W>
void hierarchy<W>::take(view<W> a, const std::function<bool()>& hermitian) {
    report = {.usable = false, .notes = {"its set-up failed"}};
    if (guidance_) levels.clear();
    if (levels.empty()) levels.push_back({ctx_, a});
    levels[0].a = a;
    levels[0].measure();
    const level_summary summary = levels[0].summarise();
    if (!admit(summary)) return;
    unit = std::exp2(std::floor(mean(summary, level_summary::exponents, a.rows)));
    ctx_.fill_bytes(condition_.data(), 0, condition_.bytes());
    scale(0);
    if (guidance_) {
        coarsen(summary, hermitian());
        guidance_.reset();
    } else {
        for (std::size_t k = 0; k + 1 < levels.size(); ++k) multiply_out(k, INT32_MAX);
    }
    const bool exact = levels.back().a.rows <= *options_.coarse_rows;
    for (std::size_t k = 0; k + exact < levels.size(); ++k) choose_smoother(levels[k], summary, hermitian);
    if (exact) invert(levels.back());
    write_report(summary);
}

template <class W>
bool hierarchy<W>::admit(const level_summary& summary) {
    const int64_t rows = levels[0].a.rows;
    if (const int64_t row = rows - summary.from_not_finite; row < rows)
        throw error(errc::invalid_input, fmt::format("trivet::amg: row {} of A holds NaN or Inf", row), row);
    if (summary.from_zero == 0) return true;
    report.notes = {fmt::format("amg cannot smooth A, since row {} has a zero on the diagonal; a saddle-point matrix "
                                "needs multigrid on its blocks, or another preconditioner",
                                rows - summary.from_zero + 1)};
    return false;
}

/// Sets the scales of a level whose facts are measured.
template <class W>
void hierarchy<W>::scale(std::size_t number) {
    level<W>& l = levels[number];
    l.largest_eigenvalue = 0;
    l.scales = buffer<double>(ctx_, l.a.rows);
    if (l.extents.size() == 0) l.extents = buffer<float>(ctx_, l.a.rows);
    run(ctx_, l.a.rows,
        find_scales<core::native<W>>{l.diagonal.data(), unit, noise_, number == 0, l.extents.data(), l.scales.data(),
                                     condition_.data()});
}

template <class W>
near_nullspace<W> hierarchy<W>::choose_vectors(const level_summary& summary) {
    level<W>& finest = levels[0];
    const guidance<W>& given = *guidance_;
    const bool classical = options_.coarsening == amg_coarsening::classical;
    const int block = given.block ? *given.block : classical ? 1 : find_block_size(ctx_, finest.a);
    chosen_.coarsening = options_.coarsening != amg_coarsening::automatic ? options_.coarsening
                         : block > 1 || given.count > 1                   ? amg_coarsening::aggregation
                                                                          : amg_coarsening::classical;
    adapts_ = given.count == 0 && has_mixed_units(summary, finest.a.rows);
    if (chosen_.coarsening == amg_coarsening::classical && !adapts_ && given.count == 0)
        return {1, 1, buffer<core::native<W>>(ctx_)};

    bool by_diagonal = false;
    if (adapts_) {
        // The diagonal shows the units, unless the coefficients vary even more.
        buffer<core::native<W>> w(ctx_, finest.a.rows);
        run(ctx_, w.size(), start_vector<core::native<W>>{finest.scales.data(), w.data()});
        finest.measure(w.data());
        const level_summary scaled = finest.summarise();
        by_diagonal = scaled.of[level_summary::deficit] < summary.of[level_summary::deficit];
        adapts_ = has_mixed_units(scaled, finest.a.rows);
        if (!by_diagonal) finest.measure();
    }
    near_nullspace<W> null = given.vectors(block, by_diagonal ? finest.scales.data() : nullptr);
    if (block > 1 && null.count == block && given.count == 0 && given.coordinates.size() == 0)
        notes_.push_back(fmt::format("amg takes {} unknowns a node; if they are displacements, coordinates make it faster", block));
    return null;
}

template <class W>
void hierarchy<W>::coarsen(const level_summary& summary, bool hermitian) {
    notes_.clear();
    near_nullspace<W> null = choose_vectors(summary);
    chosen_.block_size = null.block;
    chosen_.near_nullspace = null.count;
    // Relaxation on the coarse levels mends the smooth errors of the vectors, which the finest then starts from again
    // (Brezina and others, SIAM J. Sci. Comput. 27(4), 2006). The higher the contrast, the smaller they have to be.
    for (int rehearsals = adapts_ ? int(knob("PASSES", std::min(3, 1 + range_of(summary) / 10))) : 0; rehearsals > 0; --rehearsals) {
        const std::size_t said = notes_.size();
        buffer<core::native<W>> vectors = add_levels(std::move(null), hermitian);
        notes_.resize(said);
        while (levels.size() > 1) {
            levels.pop_back();
            vectors = levels.back().interpolate(vectors, chosen_.near_nullspace);
        }
        levels[0].forget_coarse_level();
        null = {chosen_.block_size, chosen_.near_nullspace, std::move(vectors)};
    }
    add_levels(std::move(null), hermitian);
}

/// If it adapts, it returns the last level's vectors.
template <class W>
buffer<core::native<W>> hierarchy<W>::add_levels(near_nullspace<W> null, bool hermitian) {
    buffer<core::native<W>> last(ctx_);
    const bool classical = chosen_.coarsening == amg_coarsening::classical;
    const int64_t finest_entries = levels[0].a.nnz, growth = core::ceil_div(null.count, null.block);
    int64_t all_entries = finest_entries;
    for (;;) {
        level<W>& fine = levels.back();
        const bool is_last = std::ssize(levels) == options_.max_levels || fine.a.rows <= *options_.coarse_rows;
        if (adapts_) {
            if (null.vectors.size() == 0) {
                null.vectors = buffer<core::native<W>>(ctx_, fine.a.rows);
                run(ctx_, fine.a.rows, start_vector<core::native<W>>{nullptr, null.vectors.data()});
            }
            if (!is_last) fine.relax(null.vectors, null.count, int(levels.size() == 1 ? knob("SW0", 6) : knob("SW", 6)), classical);
            last = null.vectors.to(ctx_);
        }
        if (is_last) break;
        coarsening_progress(ctx_).report(fine.a.rows, levels[0].a.rows);
        if (classical && null.vectors.size() > 0) {
            fine.measure(null.vectors.data());
            scale(levels.size() - 1);
        }
        // On a mesh, neighbours share their coarse points, and no product is much larger than A. Where they do not, as
        // in a graph with hubs, coarse levels would cost more than they gain.
        const int64_t most = std::max({5 * growth * fine.a.nnz / 2, finest_entries / 2, int64_t{100'000}});
        const coarsening_rules rules{hermitian, options_.strength.value_or(classical ? 0.25 : null.block == 1 ? 0.25 : knob("BSTRENGTH", 0.1)),
                                     std::min<int64_t>(most, INT32_MAX)};
        fine.p = classical ? coarsen_classically(fine, null, rules) : aggregate(fine, null, rules);
        if (!fine.p) break;
        const int64_t left = std::max(6 * growth * finest_entries, int64_t{100'000}) - all_entries;
        if (10 * fine.p->cols > 9 * fine.a.rows || !multiply_out(levels.size() - 1, std::min(rules.budget, left))) {
            notes_.push_back(fmt::format("amg stopped coarsening at {} rows, since the next level would not be much "
                                         "cheaper; A is not like a mesh's matrix", fine.a.rows));
            fine.forget_coarse_level();
            break;
        }
        all_entries += levels.back().a.nnz;
    }
    return last;
}

/// The next level's matrix, P^H A P, unless a product would have more entries than `budget`.
template <class W>
bool hierarchy<W>::multiply_out(std::size_t number, int64_t budget) {
    level<W>& fine = levels[number];
    const auto p = fine.p->cview();
    if (!fine.product) fine.product = count_product(ctx_, core::pattern_of(fine.a), core::pattern_of(p));
    const int64_t entries = fine.product->entries;
    if (entries > budget) return false;
    if (!fine.r) fine.r = adjoint_of(ctx_, p);
    const auto r = fine.r->cview();
    buffer<int32_t> columns(ctx_, entries);
    buffer<W> values(ctx_, entries);
    const csr_view<W, int32_t> ap{p.rows, p.cols, entries, fine.product->offsets.data(), columns.data(), values.data()};
    multiply_rows(ctx_, fine.a, p, ap, fine.product->longest, core::column_order::any);

    const bool is_new = number + 1 == levels.size(), has_pattern = !is_new && levels[number + 1].owned;
    if (!has_pattern) {
        product_rows<int32_t> counted = count_product(ctx_, core::pattern_of(r), core::pattern_of(view<W>(ap)));
        if (counted.entries > budget) return false;
        if (is_new) levels.push_back({ctx_, {}});
        levels[number + 1].owned = with_rows<W>(std::move(counted.offsets), p.cols, counted.entries);
        levels[number + 1].longest = counted.longest;
    }
    level<W>& coarse = levels[number + 1];
    coarse.a = coarse.owned->cview();
    try {
        multiply_rows(ctx_, r, view<W>(ap), coarse.owned->view(), coarse.longest,
                      has_pattern ? core::column_order::given : core::column_order::sorted);
    } catch (...) {
        coarse.owned.reset();
        throw;
    }
    coarse.extents = buffer<float>(ctx_, p.cols);
    run_rows(ctx_, work_on(r), restrict_extents<core::native<W>>{rows_in(r), fine.extents.data(), coarse.extents.data()});
    coarse.measure();
    scale(number + 1);
    return true;
}

template <class W>
void hierarchy<W>::choose_smoother(level<W>& l, const level_summary& finest, const std::function<bool()>& hermitian) {
    const bool aggregation = chosen_.coarsening == amg_coarsening::aggregation;
    // Where a row's other entries outweigh its diagonal and A is not Hermitian, no weight makes Jacobi smooth well.
    const bool dominant = mean(finest, level_summary::spread, levels[0].a.rows) < knob("DOM", 2.5);
    l.smoother = options_.smoother != amg_smoother::automatic ? options_.smoother
                 : !dominant && !hermitian()                  ? amg_smoother::ilu0
                 : aggregation && hermitian()                 ? amg_smoother::chebyshev
                                                              : amg_smoother::jacobi;
    const int sweeps = options_.sweeps.value_or(l.smoother == amg_smoother::chebyshev || (aggregation && l.smoother == amg_smoother::jacobi) ? 2 : 1);
    l.steps.assign(sweeps, 1);
    l.weight = {0, float(knob("WJ", 1.7))};
    if (&l != &levels[0]) l.weight.over_spread = float(knob("WC", 1.9));
    if (l.smoother != amg_smoother::chebyshev) return;

    // The steps are Jacobi's, with the inverse roots of a Chebyshev polynomial as weights. It is least on the upper
    // part of the spectrum, which Lanczos underestimates a little. Without Lanczos, the spread bounds the spectrum by 1.
    const double top = hermitian() ? knob("SAFE", 1.05) * l.estimate_eigenvalue() : 1, bottom = top / knob("RATIO", 4.0 * sweeps);
    for (int k = 0; k < sweeps; ++k) {
        // Large and small weights alternate, which keeps the errors between them bounded.
        const int root = k % 2 == 0 ? k / 2 : sweeps - 1 - k / 2;
        l.steps[k] = 2 / (top + bottom + (top - bottom) * std::cos(std::numbers::pi * (root + 0.5) / sweeps));
    }
    l.weight = hermitian() ? damping{1, 0} : damping{0, 1};
}

template <class W>
void hierarchy<W>::invert(level<W>& l) {
    using N = core::native<W>;
    const int64_t n = l.a.rows;
    inverse = buffer<N>(ctx_, n * n);
    buffer<N> scratch(ctx_, 2 * n);
    run_once(ctx_, invert_densely<N>{rows_in(l.a), static_cast<int>(n), l.scales.data(), l.extents.data(), unit, noise_,
                                     inverse.data(), scratch.data(), condition_.data()});
}

template <class W>
void hierarchy<W>::write_report(const level_summary& summary) {
    amg_report r = chosen_;
    for (const level<W>& l : levels) {
        r.levels.push_back({l.a.rows, l.a.nnz, l.smoother, static_cast<int>(l.steps.size())});
        r.grid_complexity += static_cast<double>(l.a.rows) / static_cast<double>(levels[0].a.rows);
        r.operator_complexity += static_cast<double>(l.a.nnz) / static_cast<double>(levels[0].a.nnz);
    }
    // A cycle's rounding errors, in the energy norm, are epsilon times the root of the condition number. And the
    // residuals of the lightest rows must not underflow.
    const int condition = detail::read_value(ctx_, condition_.data());
    const int range = range_of(summary);
    r.single_precision = options_.single_precision.value_or(condition < knob("COND", 38) && range < 64);
    if (knob("VERBOSE", 0)) fmt::print("condition 2^{} range {} adapts {} deficit {} spread {} eig {}\n", condition, range, adapts_, mean(summary, level_summary::deficit, levels[0].a.rows), mean(summary, level_summary::spread, levels[0].a.rows), levels[0].largest_eigenvalue); // TUNING
    report = {.notes = notes_, .hierarchy = r};
    if (summary.of[level_summary::negative] > 0 && summary.of[level_summary::positive] > 0)
        report.notes.emplace_back("the diagonal of A has both signs, so A is not definite, as amg needs");
}

template <class W>
void hierarchy<W>::release(std::size_t number) {
    level<W>& l = levels[number];
    l = {.ctx = ctx_, .a = {l.a.rows, l.a.cols, l.a.nnz}, .p = std::move(l.p)};
}

template class hierarchy<double>;
template class hierarchy<std::complex<double>>;

}  // namespace trivet::precond::amg
