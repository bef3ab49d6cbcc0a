#include "trivet/nested_dissection.hpp"

#include <limits>
#include <vector>

#include "order/order.hpp"
#include "order/symmetrised.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

template <scalar T, sparse_index I>
void nested_dissection(const context& ctx, csr_view<const T, I> a, in<vector_view<I>> order, dissection_effort effort) {
    constexpr std::string_view routine = "nested_dissection";
    check_csr(routine, "A", a, false);
    require(a.rows == a.cols, routine, "A is {} x {}, but must be square", a.rows, a.cols);
    constexpr std::int64_t most_rows = std::numeric_limits<std::int32_t>::max() - 1;
    if (a.rows > most_rows) fail(errc::too_large, routine, "A has {} rows, and the limit is {}", a.rows, most_rows);
    check_vector(routine, "the order", order, a.rows, "rows");
    require(order.stride == 1, routine, "the order has stride {}; it must be contiguous", order.stride);
    if (a.rows == 0) return;

    const order::symmetrised graph(ctx, core::pattern_of(a));
    const auto use = effort == dissection_effort::quick ? order::effort::one_solve : order::effort::kept;
    const std::vector found = order::fill_reducing(ctx, graph.view(), order::method::nested_dissection, use).nodes;
    const std::vector<I> nodes(found.begin(), found.end());
    ctx.copy(order.data, nodes.data(), nodes.size() * sizeof(I));
    ctx.synchronize();
}

#define INSTANTIATE(T, I) template decltype(nested_dissection<T, I>) nested_dissection<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
