#include <algorithm>

#include "faces/internal.hpp"
#include "matrix/factoriser.hpp"
#include "matrix/row_ends.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::faces {
namespace {

core::pattern<std::int32_t> to_core(square_pattern a) { return {a.rows, a.rows, a.nnz, a.offsets, a.indices, a.base}; }

}  // namespace

std::optional<std::int64_t> first_misfit(const context& ctx, square_pattern a, uplo part, diag diagonal) {
    return trivet::first_misfit(ctx, {to_core(a), part, diagonal});
}

struct in_place_factor::state {
    context ctx;
    factor_kind kind;
    row_middles<std::int32_t> middles;
    std::optional<factoriser<std::int32_t>> plan;
};

in_place_factor::in_place_factor(const context& ctx, square_pattern a, factor_kind kind)
    : state_(new state{ctx, kind, {ctx, to_core(a)}, {}}) {
    if (sorted())
        state_->plan.emplace(ctx, state_->middles.of(to_core(a)), kind, !missing_diagonal(),
                             core::block_storage{a.block, a.order});
}

in_place_factor::~in_place_factor() = default;

bool in_place_factor::sorted() const { return !state_->middles.unsorted; }
std::optional<std::int64_t> in_place_factor::missing_diagonal() const { return state_->middles.missing_diagonal; }

template <scalar T>
auto in_place_factor::factor(square_pattern a, T* values, boost<T> small_pivots, double tolerance) -> bad_pivots {
    using V = core::native<T>;
    const context& ctx = state_->ctx;
    buffer<V> pivots(ctx, a.rows * a.block);
    state_->plan.value().factor(state_->middles.of(to_core(a)), core::to_native(values), pivots.data(),
                                core::pivot_boost<V>{small_pivots.tolerance, *core::to_native(&small_pivots.value)});

    const bool cholesky = state_->kind == factor_kind::ic0;
    const double least = cholesky ? tolerance * tolerance : std::max(tolerance, 0.0);
    first_rows found(ctx, 2);
    run(ctx, pivots.size(), core::judge_pivots<V>{pivots.data(), nullptr, false, 0, 0, false, found.place(0)});
    run(ctx, pivots.size(), core::judge_pivots<V>{pivots.data(), nullptr, cholesky, least, 0, false, found.place(1)});
    const auto block_row = [&](int kind) {
        return found.get(kind) ? std::optional(*found.get(kind) / a.block) : std::nullopt;
    };
    return {block_row(0), block_row(1)};
}

#define INSTANTIATE(T) \
    template in_place_factor::bad_pivots in_place_factor::factor(square_pattern, T*, in_place_factor::boost<T>, double);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::faces
