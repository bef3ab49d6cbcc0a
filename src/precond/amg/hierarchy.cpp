// The set-up: each level is coarsened, which gives its interpolation, and the Galerkin product is the next level. Then
// each gets its smoother, and the last its inverse.
#include "precond/amg/hierarchy.hpp"

#include "core/amg/cycle_steps.hpp"
#include "precond/amg/galerkin.hpp"
#include "precond/amg/report.hpp"
#include "precond/amg/smoother.hpp"
#include "precond/amg/suitability.hpp"
#include "runtime/checks.hpp"

namespace trivet::precond::amg {
namespace {

using std::int32_t;
using std::int64_t;

/// Inverting so many rows takes about as long as making and cycling one more level.
constexpr int usual_coarse_rows = 100;
/// Between unknowns, and between nodes of several.
constexpr double usual_strength = 0.25, usual_strength_of_nodes = 0.1;
/// The set-up's own rounding is so many times a double's, and that of the caller's values as many times less than
/// theirs.
constexpr double noise_margin = 16;
/// In binary digits. A cycle's rounding errors, in the energy norm, are epsilon times the root of the condition number.
/// And the residuals of the lightest rows must not underflow.
constexpr int condition_for_single = 38, range_for_single = 64;

/// Tells a context's monitor how many of the finest level's rows have been coarsened away.
class coarsening_progress : context {
public:
    explicit coarsening_progress(const context& ctx) : context(ctx) {}
    void report(int64_t left, int64_t rows) const {
        if (device().listener) device().listener("levels", rows - left, rows);
    }
};

}  // namespace

template <class W>
hierarchy<W>::hierarchy(const context& ctx, int64_t rows, const amg_options& options, double epsilon)
    : inverse(ctx),
      row_sizes(ctx),
      ctx_(ctx),
      options_(options),
      guidance_(ctx, rows, options),
      noise_(std::max(noise_margin * std::numeric_limits<double>::epsilon(), epsilon / noise_margin)),
      findings_(ctx, 2) {
    options_.near_nullspace = options_.coordinates = {};
    options_.coarse_rows = options.coarse_rows.value_or(usual_coarse_rows);
}

template <class W>
void hierarchy<W>::take(view<W> a, const std::function<bool()>& hermitian) {
    report = {.usable = false, .notes = {"its set-up failed"}};
    if (coarsens_) levels.clear();
    if (levels.empty()) levels.push_back({ctx_, a});
    level<W>& finest = levels[0];
    finest.a = a;
    finest.measure();
    level_summary summary = finest.summarise();
    if (!admit(summary)) return;

    unit = std::exp2(std::floor(mean(summary, level_summary::exponents, a.rows)));
    const int range = diagonal_range(summary);
    if (coarsens_) divides_rows_ = rows_have_own_units(finest, summary, unit, hermitian);
    if (divides_rows_) {
        row_sizes = divide_rows(finest, unit);
        summary = finest.summarise();
    }
    const std::function<bool()> stays_hermitian = [&] { return !divides_rows_ && hermitian(); };
    ctx_.fill_bytes(findings_.data(), 0, findings_.bytes());
    scale(0);

    if (coarsens_) coarsen(summary, stays_hermitian());
    for (std::size_t k = 1; k < levels.size() && !coarsens_; ++k) {
        renew_galerkin_product(levels[k - 1], levels[k]);
        measure_coarse(k);
    }
    coarsens_ = false;

    const bool exact = levels.back().a.rows <= *options_.coarse_rows;
    const smoothing_facts facts{options_, chosen_.coarsening, mean(summary, level_summary::spread, a.rows),
                                spread_is_sharp_, stays_hermitian};
    for (std::size_t k = 0; k + exact < levels.size(); ++k) choose_smoother(levels[k], k == 0, facts);
    if (exact) invert(levels.back());

    const std::vector<int32_t> findings = findings_.to_host();
    has_negative_pivot = findings[1] != 0;
    chosen_.single_precision =
        options_.single_precision.value_or(findings[0] < condition_for_single && range < range_for_single);
    report = {.notes = notes_, .hierarchy = with_levels(chosen_, levels)};
    if (has_both_signs(summary)) report.notes.emplace_back(notes::both_signs);
}

template <class W>
bool hierarchy<W>::admit(const level_summary& summary) {
    const int64_t rows = levels[0].a.rows;
    if (const int64_t row = rows - summary.from_not_finite; row < rows)
        throw error(errc::invalid_input, fmt::format("trivet::amg: row {} of A holds NaN or Inf", row), row);
    if (summary.from_zero > 0) report.notes = {notes::zero_diagonal(rows - summary.from_zero)};
    return summary.from_zero == 0;
}

/// Also chooses the coarsening.
template <class W>
near_nullspace<W> hierarchy<W>::choose_vectors(const level_summary& summary, bool hermitian) {
    level<W>& finest = levels[0];
    guidance<W>& given = guidance_;
    const bool classical = options_.coarsening == amg_coarsening::classical;
    const int block = given.block ? *given.block : classical ? 1 : find_block_size(ctx_, finest.a);
    // Aggregates would lose the translations that such vectors leave out.
    if (given.count > 0 && given.count < block) {
        notes_.push_back(notes::too_few_vectors(block));
        given.count = 0;
    }
    const units_of_unknowns units = given.count == 0 ? guess_units(finest, summary, noise_) : units_of_unknowns{};
    adapts_ = units.are_unknown;
    // Short rows of a diffusion nearly split into two colours, and then have an eigenvalue at their spread.
    spread_is_sharp_ = options_.coarsening == amg_coarsening::automatic && block == 1 && given.count == 0 &&
                       !units.are_mixed && suits_aggregation(finest, summary, hermitian);
    chosen_.coarsening = options_.coarsening != amg_coarsening::automatic   ? options_.coarsening
                         : block > 1 || given.count > 1 || spread_is_sharp_ ? amg_coarsening::aggregation
                                                                            : amg_coarsening::classical;
    if (chosen_.coarsening == amg_coarsening::classical && !units.are_mixed && given.count == 0)
        return {1, 1, buffer<core::native<W>>(ctx_)};

    near_nullspace<W> null = given.vectors(block, units.follow_diagonal ? finest.scales.data() : nullptr);
    if (block > 1 && null.count == block && given.count == 0 && given.coordinates.size() == 0)
        notes_.push_back(notes::wants_coordinates(block));
    return null;
}

template <class W>
void hierarchy<W>::coarsen(const level_summary& summary, bool hermitian) {
    notes_.clear();
    near_nullspace<W> null = choose_vectors(summary, hermitian);
    chosen_.block_size = null.block;
    chosen_.near_nullspace = null.count;
    if (has_many_hubs(summary, levels[0].a.nnz)) {
        notes_.emplace_back(notes::many_hubs);
        return;
    }
    const adaptive_setup adaptive = plan_adaptive_setup(summary, hermitian);
    for (int trial = 0; adapts_ && trial < adaptive.trial_setups; ++trial) {
        const std::size_t said = notes_.size();
        buffer<core::native<W>> vectors = add_levels(std::move(null), hermitian, adaptive);
        notes_.resize(said);
        while (levels.size() > 1) {
            levels.pop_back();
            vectors = levels.back().interpolate(vectors, chosen_.near_nullspace);
        }
        levels[0].forget_coarse_level();
        null = {chosen_.block_size, chosen_.near_nullspace, std::move(vectors)};
    }
    add_levels(std::move(null), hermitian, adaptive);
}

/// If it adapts, it relaxes each level's vectors first, and returns those of the last.
template <class W>
buffer<core::native<W>> hierarchy<W>::add_levels(near_nullspace<W> null, bool hermitian,
                                                 const adaptive_setup& adaptive) {
    buffer<core::native<W>> last(ctx_);
    budget entries(levels[0].a.nnz, core::ceil_div(null.count, null.block));
    for (bool is_last = false; !is_last;) {
        level<W>& fine = levels.back();
        is_last = std::ssize(levels) == options_.max_levels || fine.a.rows <= *options_.coarse_rows;
        if (adapts_) {
            if (null.vectors.size() == 0) {
                null.vectors = buffer<core::native<W>>(ctx_, fine.a.rows);
                run(ctx_, fine.a.rows, start_vector<core::native<W>>{nullptr, null.vectors.data()});
            }
            const int sweeps = is_last ? 0 : levels.size() == 1 ? adaptive.finest_sweeps : adaptive.coarse_sweeps;
            fine.relax(null.vectors, null.count, sweeps, chosen_.coarsening == amg_coarsening::classical);
            last = null.vectors.to(ctx_);
        }
        is_last = is_last || !add_level(null, hermitian, entries);
    }
    return last;
}

/// Returns false if the last level should stay the last. `null` becomes the new level's.
template <class W>
bool hierarchy<W>::add_level(near_nullspace<W>& null, bool hermitian, budget& entries) {
    level<W>& fine = levels.back();
    const bool classical = chosen_.coarsening == amg_coarsening::classical;
    coarsening_progress(ctx_).report(fine.a.rows, levels[0].a.rows);
    if (classical && null.vectors.size() > 0) {
        fine.measure(null.vectors.data());
        scale(levels.size() - 1);
    }
    const coarsening_rules rules{hermitian, spread_is_sharp_ && levels.size() == 1,
                                 options_.strength.value_or(null.block == 1 ? usual_strength : usual_strength_of_nodes),
                                 entries.for_interpolation(fine.a.nnz)};
    fine.p = classical ? coarsen_classically(fine, null, rules) : aggregate(fine, null, rules);
    if (!fine.p) return false;
    fine.coarse_block = classical ? 1 : null.block;

    std::optional<level<W>> coarse;
    if (budget::is_coarse_enough(fine.p->cols, fine.a.rows))
        coarse = galerkin_product(fine, entries.for_product(fine.a.nnz));
    if (!coarse) {
        notes_.push_back(notes::stopped_at(fine.a.rows));
        fine.forget_coarse_level();
        return false;
    }
    entries.spend(coarse->a.nnz);
    levels.push_back(std::move(*coarse));
    measure_coarse(levels.size() - 1);
    return true;
}

template <class W>
void hierarchy<W>::measure_coarse(std::size_t number) {
    level<W>&fine = levels[number - 1], &coarse = levels[number];
    const auto r = fine.r->cview();
    coarse.extents = buffer<float>(ctx_, r.rows);
    run_rows(ctx_, work_on(r),
             restrict_extents<core::native<W>>{rows_in(r), fine.extents.data(), coarse.extents.data()});
    coarse.measure();
    scale(number);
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
                                     findings_.data(), findings_.data() + 1});
}

template <class W>
void hierarchy<W>::invert(level<W>& l) {
    using N = core::native<W>;
    const int64_t n = l.a.rows;
    inverse = buffer<N>(ctx_, n * n);
    buffer<N> scratch(ctx_, n * (n + 2));
    run_once(ctx_, invert_densely<N>{rows_in(l.a), static_cast<int>(n), l.scales.data(), l.extents.data(), unit, noise_,
                                     inverse.data(), scratch.data(), findings_.data(), findings_.data() + 1});
}

template <class W>
void hierarchy<W>::release(std::size_t number) {
    level<W>& l = levels[number];
    l = {.ctx = ctx_, .a = {l.a.rows, l.a.cols, l.a.nnz}, .p = std::move(l.p), .coarse_block = l.coarse_block};
}

template class hierarchy<double>;
template class hierarchy<std::complex<double>>;

}  // namespace trivet::precond::amg
