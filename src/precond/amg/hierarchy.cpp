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

double mean(const level_summary& summary, int which, int64_t rows) {
    return summary.of[which] / static_cast<double>(rows);
}

/// No diffusion has rows that add up to less than nothing, but for a few at the edge. If many do, the weights of the
/// columns are far from the null space.
bool has_mixed_units(const level_summary& summary, int64_t rows) {
    return mean(summary, level_summary::deficit, rows) > 0.002;
}

/// The binary digits between the least diagonal entry and the greatest.
int range_of(const level_summary& summary) {
    return summary.greatest + summary.least_inverse - 2 * level_summary::bias;
}

}  // namespace

template <class W>
hierarchy<W>::hierarchy(const context& ctx, int64_t rows, const amg_options& options, double epsilon)
    : inverse(ctx),
      row_sizes(ctx),
      ctx_(ctx),
      options_(options),
      guidance_(ctx, rows, options),
      noise_(std::max(16 * std::numeric_limits<double>::epsilon(), epsilon / 16)),
      findings_(ctx, 2) {
    options_.near_nullspace = options_.coordinates = {};
    options_.coarse_rows = options.coarse_rows.value_or(usual_coarse_rows);
}

template <class W>
void hierarchy<W>::take(view<W> a, const std::function<bool()>& hermitian) {
    report = {.usable = false, .notes = {"its set-up failed"}};
    if (coarsens_) levels.clear();
    if (levels.empty()) levels.push_back({ctx_, a});
    levels[0].a = a;
    levels[0].measure();
    level_summary summary = levels[0].summarise();
    if (!admit(summary)) return;
    unit = std::exp2(std::floor(mean(summary, level_summary::exponents, a.rows)));
    const int range = range_of(summary);
    if (coarsens_) divides_rows_ = rows_have_own_units(summary, hermitian);
    if (divides_rows_) {
        divide_rows();
        summary = levels[0].summarise();
    }
    const std::function<bool()> stays_hermitian = [&] { return !divides_rows_ && hermitian(); };
    ctx_.fill_bytes(findings_.data(), 0, findings_.bytes());
    scale(0);
    if (coarsens_) {
        coarsen(summary, stays_hermitian());
        coarsens_ = false;
    } else {
        for (std::size_t k = 1; k < levels.size(); ++k) renew_level(k);
    }
    const bool exact = levels.back().a.rows <= *options_.coarse_rows;
    for (std::size_t k = 0; k + exact < levels.size(); ++k) choose_smoother(levels[k], summary, stays_hermitian);
    if (exact) invert(levels.back());
    write_report(summary, range);
}

template <class W>
bool hierarchy<W>::admit(const level_summary& summary) {
    const int64_t rows = levels[0].a.rows;
    if (const int64_t row = rows - summary.from_not_finite; row < rows)
        throw error(errc::invalid_input, fmt::format("trivet::amg: row {} of A holds NaN or Inf", row), row);
    if (summary.from_zero == 0) return true;
    report.notes = {
        fmt::format("amg cannot smooth A, since row {} has a zero on the diagonal; a saddle-point matrix "
                    "needs multigrid on its blocks, or another preconditioner",
                    rows - summary.from_zero + 1)};
    return false;
}

/// P^H A P adds up equations, which only makes sense if they are in the same units. Then the columns of A add up to
/// about nothing, as its rows do.
template <class W>
bool hierarchy<W>::rows_have_own_units(const level_summary& summary, const std::function<bool()>& hermitian) {
    const view<W> a = levels[0].a;
    const bool both_signs = summary.of[level_summary::negative] > 0 && summary.of[level_summary::positive] > 0;
    if ((range_of(summary) < 4 && !both_signs) || hermitian()) return false;
    const matrix<W> adjoint = adjoint_of(ctx_, a);
    level<W> columns{ctx_, adjoint.cview()};
    columns.measure();
    const double misfit = mean(columns.summarise(), level_summary::misfit, a.rows);
    buffer<core::native<W>> sizes(ctx_, a.rows), weights(ctx_, a.rows);
    run(ctx_, a.rows, size_rows<core::native<W>>{columns.diagonal.data(), unit, sizes.data(), weights.data()});
    columns.measure(weights.data());
    // Boundary rows and jumps spoil a thin layer of columns either way, and say nothing.
    return misfit > 0.1 && mean(columns.summarise(), level_summary::misfit, a.rows) < misfit / 2;
}

/// Divides each row of the finest level by its diagonal entry, and measures it again.
template <class W>
void hierarchy<W>::divide_rows() {
    using N = core::native<W>;
    level<W>& l = levels[0];
    buffer<N> inverses(ctx_, l.a.rows), ones(ctx_, l.a.rows);
    row_sizes = buffer<N>(ctx_, l.a.rows);
    l.scaled_values = buffer<W>(ctx_, l.a.nnz);
    run(ctx_, l.a.rows, size_rows<N>{l.diagonal.data(), unit, row_sizes.data(), inverses.data()});
    run(ctx_, l.a.rows, start_vector<N>{nullptr, ones.data()});
    run_rows(ctx_, work_on(l.a),
             scale_matrix<N, N, N>{rows_in(l.a), inverses.data(), ones.data(), 1, 0,
                                   core::to_native(l.scaled_values.data())});
    l.a.values = l.scaled_values.data();
    l.measure();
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
near_nullspace<W> hierarchy<W>::choose_vectors(const level_summary& summary) {
    level<W>& finest = levels[0];
    guidance<W>& given = guidance_;
    const bool classical = options_.coarsening == amg_coarsening::classical;
    const int block = given.block ? *given.block : classical ? 1 : find_block_size(ctx_, finest.a);
    // Aggregates would lose the translations that such vectors leave out.
    if (given.count > 0 && given.count < block) {
        notes_.push_back(fmt::format(
            "amg left out the near-null space, since {} unknowns a node need {} vectors at least", block, block));
        given.count = 0;
    }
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
        adapts_ = mean(scaled, level_summary::deficit, finest.a.rows) > 100 * noise_;
        if (!by_diagonal) finest.measure();
    }
    near_nullspace<W> null = given.vectors(block, by_diagonal ? finest.scales.data() : nullptr);
    if (block > 1 && null.count == block && given.count == 0 && given.coordinates.size() == 0)
        notes_.push_back(
            fmt::format("amg takes {} unknowns a node; if they are displacements, coordinates make it faster", block));
    return null;
}

template <class W>
void hierarchy<W>::coarsen(const level_summary& summary, bool hermitian) {
    notes_.clear();
    near_nullspace<W> null = choose_vectors(summary);
    chosen_.block_size = null.block;
    chosen_.near_nullspace = null.count;
    // Many hubs join most points in two steps. Jacobi then smooths well on its own, and the next level would be dense.
    if (summary.of[level_summary::hubs] > 16 &&
        20 * summary.of[level_summary::hub_entries] > static_cast<double>(levels[0].a.nnz)) {
        notes_.emplace_back(
            "amg made no coarse level, since A has many very long rows, and is not like a mesh's matrix");
        return;
    }
    // Relaxation on the coarse levels mends the smooth errors of the vectors, which the finest then starts from again
    // (Brezina and others, SIAM J. Sci. Comput. 27(4), 2006). The higher the contrast, the smaller they have to be.
    // Each step of a wind carries the boundary's zeros further in, so there it has to be brief.
    const int rehearsals = !adapts_ ? 0 : hermitian ? std::min(3, 1 + range_of(summary) / 10) : 1;
    const int sweeps = rehearsals > 1 ? 30 : 15;
    for (int turn = 0; turn < rehearsals; ++turn) {
        const std::size_t said = notes_.size();
        buffer<core::native<W>> vectors = add_levels(std::move(null), hermitian, sweeps);
        notes_.resize(said);
        while (levels.size() > 1) {
            levels.pop_back();
            vectors = levels.back().interpolate(vectors, chosen_.near_nullspace);
        }
        levels[0].forget_coarse_level();
        null = {chosen_.block_size, chosen_.near_nullspace, std::move(vectors)};
    }
    add_levels(std::move(null), hermitian, sweeps);
}

/// If it adapts, it relaxes the finest level's vectors by so many `sweeps`, and returns the last level's vectors.
template <class W>
buffer<core::native<W>> hierarchy<W>::add_levels(near_nullspace<W> null, bool hermitian, int sweeps) {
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
            if (!is_last)
                fine.relax(null.vectors, null.count,
                           levels.size() == 1 ? sweeps
                           : hermitian        ? 2 * sweeps / 3
                                              : 4,
                           classical);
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
        const coarsening_rules rules{hermitian, options_.strength.value_or(null.block == 1 ? 0.25 : 0.1),
                                     std::min<int64_t>(most, INT32_MAX)};
        fine.p = classical ? coarsen_classically(fine, null, rules) : aggregate(fine, null, rules);
        if (!fine.p) break;
        const int64_t left = std::max(6 * growth * finest_entries, int64_t{100'000}) - all_entries;
        if (10 * fine.p->cols > 9 * fine.a.rows || !add_level(std::min(rules.budget, left))) {
            notes_.push_back(
                fmt::format("amg stopped coarsening at {} rows, since the next level would not be much "
                            "cheaper; A is not like a mesh's matrix",
                            fine.a.rows));
            fine.forget_coarse_level();
            break;
        }
        all_entries += levels.back().a.nnz;
    }
    return last;
}

/// Adds a level with the matrix P^H A P, unless a product would have more entries than `budget`.
template <class W>
bool hierarchy<W>::add_level(int64_t budget) {
    using S = with_precision<W, float>;
    level<W>& fine = levels.back();
    const auto ap =
        sparse_product<W, S, W, int32_t>(ctx_, fine.a, fine.p->cview()).finish(core::column_order::any, budget);
    if (!ap.matrix) return false;
    fine.r = adjoint_of(ctx_, fine.p->cview());
    view<W> loose = ap.matrix->cview();
    loose.nnz = ap.entries;
    auto rap = sparse_product<S, W, W, int32_t>(ctx_, fine.r->cview(), loose, ap.ends ? ap.ends->data() : nullptr)
                   .finish(core::column_order::sorted, budget);
    if (!rap.matrix) return false;
    levels.push_back({ctx_, rap.matrix->cview(), std::move(rap.matrix), rap.longest});
    measure_coarse(levels.size() - 1);
    return true;
}

/// The same for new values, on a level that exists. It keeps the patterns for the next time.
template <class W>
void hierarchy<W>::renew_level(std::size_t number) {
    using S = with_precision<W, float>;
    level<W>&fine = levels[number - 1], &coarse = levels[number];
    const sparse_product<W, S, W, int32_t> first(ctx_, fine.a, fine.p->cview());
    if (!fine.product) fine.product = first.count();
    if (!fine.r) fine.r = adjoint_of(ctx_, fine.p->cview());
    buffer<int32_t> columns(ctx_, fine.product->entries);
    buffer<W> values(ctx_, columns.size());
    const csr_view<W, int32_t> ap{fine.a.rows,    fine.p->cols, columns.size(), fine.product->offsets.data(),
                                  columns.data(), values.data()};
    first.fill(ap, fine.product->longest, core::column_order::any);

    const sparse_product<S, W, W, int32_t> second(ctx_, fine.r->cview(), ap);
    if (coarse.owned) {
        second.fill(coarse.owned->view(), coarse.longest, core::column_order::given);
    } else {
        auto rap = second.finish(core::column_order::sorted, INT32_MAX, false);
        coarse.owned = std::move(rap.matrix);
        coarse.longest = rap.longest;
    }
    coarse.a = coarse.owned->cview();
    measure_coarse(number);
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

template <class W>
void hierarchy<W>::choose_smoother(level<W>& l, const level_summary& finest, const std::function<bool()>& hermitian) {
    const bool aggregation = chosen_.coarsening == amg_coarsening::aggregation;
    // Where a row's other entries outweigh its diagonal and A is not Hermitian, no weight makes Jacobi smooth well.
    const bool dominant = mean(finest, level_summary::spread, levels[0].a.rows) < 2.5;
    l.smoother = options_.smoother != amg_smoother::automatic ? options_.smoother
                 : !dominant && !hermitian()                  ? amg_smoother::ilu0
                 : aggregation && hermitian()                 ? amg_smoother::chebyshev
                                                              : amg_smoother::jacobi;
    const int sweeps = options_.sweeps.value_or(
        l.smoother == amg_smoother::chebyshev || (aggregation && l.smoother == amg_smoother::jacobi) ? 2 : 1);
    l.steps.assign(sweeps, 1);
    // Twice 6/7 is the best weight for the 7-point stencil, whose spread of 2 is also its largest eigenvalue. The wider
    // stencils of coarse levels stay well below their spread.
    l.weight = {0, &l == &levels[0] ? 1.7F : 1.9F};
    if (l.smoother != amg_smoother::chebyshev) return;

    // The steps are Jacobi's, with the inverse roots of a Chebyshev polynomial as weights. It is least on the upper
    // part of the spectrum, which Lanczos underestimates a little. Without Lanczos, the spread bounds the spectrum
    // by 1.
    const double top = hermitian() ? 1.05 * l.estimate_eigenvalue() : 1, bottom = top / (4.0 * sweeps);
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
                                     inverse.data(), scratch.data(), findings_.data(), findings_.data() + 1});
}

template <class W>
void hierarchy<W>::write_report(const level_summary& summary, int range) {
    amg_report r = chosen_;
    for (const level<W>& l : levels) {
        r.levels.push_back({l.a.rows, l.a.nnz, l.smoother, static_cast<int>(l.steps.size())});
        r.grid_complexity += static_cast<double>(l.a.rows) / static_cast<double>(levels[0].a.rows);
        r.operator_complexity += static_cast<double>(l.a.nnz) / static_cast<double>(levels[0].a.nnz);
    }
    // A cycle's rounding errors, in the energy norm, are epsilon times the root of the condition number. And the
    // residuals of the lightest rows must not underflow.
    const std::vector<int32_t> findings = findings_.to_host();
    const int condition = findings[0];
    has_negative_pivot = findings[1] != 0;
    r.single_precision = options_.single_precision.value_or(condition < 38 && range < 64);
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
