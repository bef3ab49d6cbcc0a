#include "core/tridiag/tridiag_split.hpp"

#include "core/tridiag/tridiag_prepare.hpp"

namespace trivet::core::tridiag {
namespace {

auto from_row(const std::vector<double>& x, std::int64_t begin) {
    return [first = x.data() + begin](std::int64_t i) { return first[i]; };
}

}  // namespace

std::vector<std::int64_t> find_block_ends(const entries& t, double type_epsilon, double type_minimum) {
    using extended = long double;  // holds the square of any double
    const std::int64_t n = std::ssize(t.d);
    if (n == 0) return {};
    // A small matrix is scaled up first, so that its squares do not all count as underflow.
    const int exponent = std::min(exponent_of(n, from_row(t.d, 0), from_row(t.e, 0)), 0);
    const extended floor = std::ldexp(extended{type_minimum}, 2 * exponent), relative = type_epsilon * type_epsilon;
    std::vector<std::int64_t> ends;
    for (std::int64_t i = 0; i + 1 < n; ++i)
        if (extended{t.e[i]} * t.e[i] < relative * std::abs(extended{t.d[i]} * t.d[i + 1]) + floor)
            ends.push_back(i + 1);
    ends.push_back(n);
    return ends;
}

split_matrix split(const entries& t, std::span<const std::int64_t> block_ends, bool for_vectors) {
    split_matrix m{{}, std::vector<row>(t.d.size()), std::vector<vector_row>(for_vectors ? t.d.size() : 0)};
    m.blocks.reserve(block_ends.size());
    std::int64_t begin = 0;
    for (const std::int64_t end : block_ends) {
        m.blocks.push_back(prepare_block(begin, end - begin, from_row(t.d, begin), from_row(t.e, begin), m.rows.data(),
                                         for_vectors ? m.vector_rows.data() : nullptr));
        begin = end;
    }
    return m;
}

}  // namespace trivet::core::tridiag
