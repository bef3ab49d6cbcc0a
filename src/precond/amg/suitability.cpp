// Classical coarsening keeps about two points in each row's worth of them, and couples those within four steps. With
// short rows in space, its second level is therefore larger than its first. An aggregate stands for all within two
// steps of its root, so the levels stay sparse. But its constant follows neither a jump nor a wind.
// On a CPU the set-up counts for more and the aggregates are better, so there they suit longer rows too.
#include "precond/amg/suitability.hpp"

#include "core/amg/aggregation_steps.hpp"
#include "matrix/vector.hpp"
#include "precond/amg/units.hpp"

namespace trivet::precond::amg {
namespace {

constexpr std::int64_t sampled_rows = 64;
/// Between the 15 entries of tetrahedra and the 27 of bricks, whose classical levels are sparse too.
constexpr double longest_short_row = 20;
/// The points within two steps over those within one: below 3 for linear elements in a plane, and 25 / 7 at least in
/// space. Plane elements of a higher order pass that by their short rows; beside the longest, no plane lattice passes
/// 25 / 9.
constexpr double growth_in_space = 3.2, growth_in_plane = 25 / 9.0;
/// In binary digits. As for the estimate of the error, diagonal entries within a hundredfold hide no stiff part.
constexpr int even_range = 7;
/// That of rows which add up to zero, with next to no couplings of the wrong sign.
constexpr double spread_of_diffusion = 2.02;
/// Up to a cell's Péclet number of 2, the skew part of an upwind scheme is at most half its Hermitian part.
constexpr double skew_of_diffusion = 0.5;

/// Waits.
template <class W>
double longest_sampled_row(const level<W>& l) {
    const std::int64_t stride = (l.a.rows / sampled_rows - 1) | 1;  // odd, since kinds of nodes often alternate
    buffer<std::int32_t> bounds(l.ctx, 2 * sampled_rows);
    for (const int end : {0, 1})
        update_vector<std::int32_t>(l.ctx, core::update_kind::copy, 0, {l.a.offsets + end, sampled_rows, stride},
                                    {bounds.data() + end, sampled_rows, 2});
    const std::vector<std::int32_t> found = bounds.to_host();
    std::int32_t longest = 0;
    for (std::size_t k = 0; k < found.size(); k += 2) longest = std::max(longest, found[k + 1] - found[k]);
    return longest;
}

template <class W>
bool is_mostly_diffusion(const level<W>& l) {
    buffer<skewness> found(l.ctx, 1);
    reducer{l.ctx}(sampled_rows, sample_skewness<core::native<W>>{rows_in(l.a), l.a.rows, found.data()});
    const skewness parts = detail::read_value(l.ctx, found.data());
    return parts.skew <= skew_of_diffusion * parts.hermitian;
}

}  // namespace

template <class W>
bool suits_aggregation(const level<W>& finest, const level_summary& summary, bool hermitian) {
    const view<W> a = finest.a;
    const double width = work_on(a).width;
    const double inner_rows = summary.of[level_summary::negative] + summary.of[level_summary::positive];
    // A hub would make every sample as long as its row.
    if (inner_rows < sampled_rows || summary.of[level_summary::hubs] > 0 || diagonal_range(summary) > even_range ||
        has_both_signs(summary))
        return false;
    const bool takes_long_rows =
        !finest.ctx.is_gpu() && hermitian && mean(summary, level_summary::spread, a.rows) < spread_of_diffusion;
    if (width > longest_short_row && !takes_long_rows) return false;
    // Chebyshev's smoother leaves errors in boundary rows, which matter where their columns were not cleared.
    if (!hermitian && inner_rows < static_cast<double>(a.rows)) return false;
    const auto squared = sparse_product<W, with_precision<W, float>, W, std::int32_t>(
                             finest.ctx, a, {a.rows, a.cols, a.nnz, a.offsets, a.indices})
                             .count(a.rows / sampled_rows);
    const double reach = rows_of(squared.offsets.size() - 1, squared.entries).width;
    return reach > growth_in_space * width && reach > growth_in_plane * longest_sampled_row(finest) &&
           (hermitian || is_mostly_diffusion(finest));
}

template decltype(suits_aggregation<double>) suits_aggregation<double>;
template decltype(suits_aggregation<std::complex<double>>) suits_aggregation<std::complex<double>>;

}  // namespace trivet::precond::amg
