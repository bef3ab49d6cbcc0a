// Classical coarsening: strength, splitting and interpolation, in that order.
#include "core/amg/classical_steps.hpp"
#include "precond/amg/coarsening.hpp"

namespace trivet::precond::amg {
namespace {

/// On so few, the rounds take no time to speak of, and leave fewer coarse points.
constexpr std::int64_t few_points = 1 << 12;

/// On the host: a point becomes coarse unless it depends on an earlier one that is, or no point depends on it. One
/// thread does that sooner than several do the rounds, and it keeps a grid's coarse levels regular. Against a wind,
/// no point would depend on an earlier one.
void split_in_order(const std::int32_t* offsets, const std::int32_t* strong, const std::uint32_t* ranks,
                    vector_view<std::uint8_t> marks) {
    for (std::int32_t i = 0; i < marks.size; ++i) {
        if (marks.data[i] == isolated) continue;
        bool is_fine = ranks[i] < one_dependant;
        for (std::int32_t k = offsets[i]; k < offsets[i + 1] && strong[k] < i && !is_fine; ++k)
            is_fine = strong[k] >= 0 && marks.data[strong[k]] == last_round;
        marks.data[i] = is_fine ? fine : last_round;
    }
}

/// On the host. A split in order leaves most fine points near enough to coarse ones, so the farther ones add entries to
/// the next level and little else.
template <class N>
void drop_small_weights(const reached<N>* largest, vector_view<std::int32_t> lengths) {
    constexpr float share = 0.3F;
    for (std::int64_t i = 0; i < lengths.size; ++i, largest += most_weights)
        for (std::int32_t& length = lengths.data[i];
             length > 1 && core::abs1(largest[length - 1].value) < share * core::abs1(largest[0].value);)
            --length;
}

}  // namespace

template <class W>
std::optional<interpolation<W>> coarsen_classically(level<W>& fine, near_nullspace<W>& null, coarsening_rules rules) {
    using N = core::native<W>;
    const context& ctx = fine.ctx;
    const std::int64_t n = fine.a.rows;
    const core::team_work work = work_on(fine.a);
    const buffer<N> w = std::exchange(null.vectors, buffer<N>(ctx));
    const couplings<N> g{rows_in(fine.a), fine.diagonal.data(), w.data()};

    buffer<std::int32_t> strong(ctx, fine.a.nnz), numbers(ctx, n + 1);
    buffer<std::uint32_t> ranks(ctx, n);
    buffer<std::uint8_t> marks(ctx, n);
    run(ctx, n, draw_ranks{ranks.data()});
    run_rows(ctx, work,
             find_strong<N>{g, fine.spread.data(), rules.strength, strong.data(), ranks.data(), marks.data()});

    const bool in_order = !ctx.is_gpu() && rules.hermitian && n > few_points;
    if (in_order) split_in_order(fine.a.offsets, strong.data(), ranks.data(), marks.view());
    for (std::uint8_t round = 1; round <= last_round && !in_order; ++round)
        for (const bool second_half : {false, true})
            run_rows(ctx, work, split_points{g.offsets, strong.data(), ranks.data(), marks.data(), round, second_half});
    run(ctx, n, flag_coarse{marks.data(), numbers.data()});
    const std::int64_t coarse = lengths_to_offsets(numbers, 1).entries;
    if (coarse == 0) return {};

    buffer<reached<N>> largest(ctx, n * most_weights);
    buffer<std::int32_t> offsets(ctx, n + 1);
    buffer<N> targets(ctx, n);
    {
        buffer<reach<N>> reaches(ctx, n);
        buffer<reached<N>> list(ctx, fine.a.nnz);
        run_rows(ctx, work,
                 list_reaches<N>{g, strong.data(), numbers.data(), marks.data(), reaches.data(), list.data()});
        // A fine point has two or three coarse ones next to it, and reaches about as many as its row has entries,
        // but seldom more than 14.
        run_rows(ctx, {n, 3 * fine.a.nnz, 2.5, coarse, std::min(work.width, 14.0)},
                 interpolate_rows<N>{g, rules.hermitian, strong.data(), marks.data(), reaches.data(), list.data(),
                                     largest.data(), offsets.data(), targets.data()});
    }
    if (in_order) drop_small_weights<N>(largest.data(), {offsets.data(), n});
    const std::int64_t entries = lengths_to_offsets(offsets, most_weights).entries;
    if (entries > rules.budget) return {};
    auto p = with_rows<with_precision<W, float>>(std::move(offsets), coarse, entries);
    run(ctx, n,
        store_interpolation<N>{largest.data(), targets.data(), w.data(), p.offsets.data(), p.indices.data(),
                               core::to_native(p.values.data())});
    return p;
}

template decltype(coarsen_classically<double>) coarsen_classically<double>;
template decltype(coarsen_classically<std::complex<double>>) coarsen_classically<std::complex<double>>;

}  // namespace trivet::precond::amg
