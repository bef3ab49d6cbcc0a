#include "matrix/survey.hpp"

#include "cpu/factor/colouring.hpp"
#include "gpu/factor/colouring.hpp"
#include "runtime/device.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/coo2csr.hpp"

namespace trivet::solvers {

template <scalar T, sparse_index I>
core::matrix_survey survey(std::string_view routine, const sorted_matrix<T, I>& a) {
    using V = core::native<T>;
    // An iteration in the natural order costs 5 to 15 multicolour ones on a GPU, and under 2 on a CPU.
    const double weak_share = a.ctx().is_gpu() ? 0.003 : 0.15;
    buffer<core::matrix_survey> found(a.ctx(), 1);
    buffer<real_of<T>> scales(a.ctx(), a.rows());
    reducer add(a.ctx());
    add(a.rows(), core::survey_rows<V, I>{a.pattern(), a.values(), weak_share, scales.data(), found.data()});
    add(a.rows(), core::survey_symmetry<V, I>{a.pattern(), a.values(), scales.data(), found.data()});
    const core::matrix_survey counts = detail::read_value(a.ctx(), found.data());
    if (const auto row = counts.of[core::matrix_survey::not_finite] > 0 ? a.not_finite() : std::nullopt)
        throw error(errc::invalid_input, fmt::format("trivet::{}: row {} of A holds NaN or Inf", routine, *row), row);
    return counts;
}

template <sparse_index I>
core::colouring colour_graph(const context& ctx, core::pattern<I> a, bool symmetric) {
    if (symmetric) {
        const selection<I> earlier = select_side(ctx, a, core::side::lower);
        return dispatch(ctx, [&](const auto& on) { return colour(on, earlier.pattern()); });
    }
    const std::int64_t listed = a.nnz;
    buffer<I> rows(ctx, 2 * listed), columns(ctx, 2 * listed);
    const auto walk = walk_of(ctx, a);
    run(ctx, walk.indices(), core::list_coordinates<I>{walk, {}, rows.data(), columns.data()});
    run(ctx, walk.indices(), core::list_coordinates<I>{walk, {}, columns.data() + listed, rows.data() + listed});
    buffer<float> zeros(ctx, 2 * listed);
    ctx.fill_bytes(zeros.data(), 0, zeros.bytes());
    const auto both =
        coo2csr(ctx, coo_view<float, I>{a.rows, a.rows, 2 * listed, rows.data(), columns.data(), zeros.data()});
    return colour_graph(ctx, core::pattern_of(both.cview()), true);
}

#define INSTANTIATE_COLOURS(I) template decltype(colour_graph<I>) colour_graph<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_COLOURS)
#define INSTANTIATE(T, I) template decltype(survey<T, I>) survey<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::solvers
