#include "core/tridiag_split.hpp"

#include <cmath>

namespace trivet::core::tridiag {
namespace {

/// Holds the square of any double, and has 11 more bits at least.
using extended = long double;

/// Of the power of two that divides the largest entry of these rows to [1/2, 1).
int exponent_of(const entries& t, std::int64_t begin, std::int64_t end) {
    double largest = std::abs(t.d[begin]);
    for (std::int64_t i = begin + 1; i < end; ++i) largest = std::max({largest, std::abs(t.d[i]), std::abs(t.e[i])});
    int exponent = 0;
    std::frexp(largest, &exponent);
    return exponent;
}

/// Divides by 2^exponent, which need not be a double.
auto scaling(int exponent) {
    return [first = std::ldexp(1.0, -exponent / 2), second = std::ldexp(1.0, exponent / 2 - exponent)](double x) {
        return x * first * second;
    };
}

block scale_block(const entries& t, std::int64_t begin, std::int64_t end, row* rows) {
    block b{begin, end - begin, end - begin > 1 ? 0.5 : 0, HUGE_VAL, -HUGE_VAL, exponent_of(t, begin, end), true};
    const auto scale = scaling(b.exponent);
    double left = 0;
    for (std::int64_t i = begin; i < end; ++i) {
        const double d = scale(t.d[i]), right = i + 1 < end ? std::abs(scale(t.e[i + 1])) : 0;
        rows[i] = {d, left * left};
        b.norm = std::max(b.norm, std::abs(d) + left + right);
        b.lower = std::min(b.lower, d - left - right);
        b.upper = std::max(b.upper, d + left + right);
        b.tame = b.tame && (i == begin || left >= least_coupling);
        left = right;
    }
    // Gershgorin's bounds must also hold for the matrices that rounded counts describe.
    const double margin = b.size > 1 ? 16 * epsilon * b.norm : 0;
    b.lower -= margin;
    b.upper += margin;
    return b;
}

/// Uniform in [-1, 1), by the finaliser of SplitMix64.
double noise(std::uint64_t i) {
    i = (i + 1) * 0x9e3779b97f4a7c15U;
    i = (i ^ i >> 30) * 0xbf58476d1ce4e5b9U;
    i = (i ^ i >> 27) * 0x94d049bb133111ebU;
    return static_cast<double>(static_cast<std::int64_t>(i ^ i >> 31)) * 0x1p-63;
}

void prepare_vectors(const entries& t, const block& b, vector_row* rows) {
    // Less than a rounding error, yet 2^50 times the noise of the precise sequence.
    const double amplitude = epsilon / 4 * b.norm;
    const auto scale = scaling(b.exponent);
    extended mantissa = 1;
    std::int64_t exponent = 0;
    rows[0] = {0, amplitude * noise(0), {1, 0}};
    for (std::int64_t i = 1; i < b.size; ++i) {
        const double scaled = scale(t.e[b.begin + i]);
        const double e = std::copysign(std::max(std::abs(scaled), least_coupling), scaled);
        mantissa *= -e;
        const wide product = widen(static_cast<double>(mantissa), exponent);
        mantissa *= power_of_two(exponent - product.exponent);
        exponent = product.exponent;
        rows[i] = {e, amplitude * noise(i), product};
    }
}

}  // namespace

std::vector<std::int64_t> find_block_ends(const entries& t, double type_epsilon, double type_minimum) {
    std::vector<std::int64_t> ends;
    for (std::int64_t begin = 0; begin < std::ssize(t.d); begin += t.order) {
        // A small matrix is scaled up first, so that its squares do not all count as underflow.
        const int exponent = std::min(exponent_of(t, begin, begin + t.order), 0);
        const extended floor = std::ldexp(extended{type_minimum}, 2 * exponent), relative = type_epsilon * type_epsilon;
        for (std::int64_t i = begin + 1; i < begin + t.order; ++i)
            if (extended{t.e[i]} * t.e[i] < relative * std::abs(extended{t.d[i - 1]} * t.d[i]) + floor)
                ends.push_back(i);
        ends.push_back(begin + t.order);
    }
    return ends;
}

split_matrix split(const entries& t, std::span<const std::int64_t> block_ends, bool for_vectors) {
    split_matrix m{
        t.order, {}, std::vector<row>(t.d.size()), std::vector<vector_row>(for_vectors ? t.d.size() + 1 : 0)};
    m.blocks.reserve(block_ends.size());
    std::int64_t begin = 0;
    for (const std::int64_t end : block_ends) {
        m.blocks.push_back(scale_block(t, begin, end, m.rows.data()));
        if (for_vectors) prepare_vectors(t, m.blocks.back(), &m.vector_rows[begin]);
        begin = end;
    }
    return m;
}

}  // namespace trivet::core::tridiag
