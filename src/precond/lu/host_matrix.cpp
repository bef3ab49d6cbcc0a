#include "precond/lu/host_matrix.hpp"

#include <suitesparse/colamd.h>

#include <array>
#include <bit>
#include <numbers>
#include <numeric>

#include "order/elimination_tree.hpp"
#include "order/host.hpp"
#include "order/matching.hpp"
#include "order/order.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::precond::lu {
namespace {

/// COLAMD counts twice the entries and a dozen numbers for each row in an `int`.
constexpr std::int64_t most_rows = 40'000'000, most_entries = 500'000'000;

template <class W>
double size_of(W value) {
    return core::abs1(core::to_native(value));
}

double power_of_two_near(double scale) {
    constexpr std::uint64_t exponent_bits = std::uint64_t{0x7ff} << 52;
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(scale * std::numbers::sqrt2) & exponent_bits);
}

template <class W>
void rescale(host_matrix<W>& m, const std::vector<double>& rows, const std::vector<double>& columns) {
    for (int i = 0; i < m.rows(); ++i) {
        for (int k = m.offsets[i]; k < m.offsets[i + 1]; ++k)
            m.values[k] = m.values[k] * rows[i] * columns[m.columns[k]];
        m.row_scales[i] *= rows[i];
        m.column_scales[i] *= columns[i];
    }
}

/// Each pass divides rows and columns by the root of their largest entry, which keeps a symmetric matrix so.
/// Source: Ruiz, report RAL-TR-2001-034, Rutherford Appleton Laboratory.
template <class W>
void equilibrate(host_matrix<W>& m) {
    // A pass halves the exponents' spread, and a double has 11 bits of exponent.
    constexpr int most_passes = 11;
    const int n = m.rows();
    m.row_scales.assign(n, 1);
    m.column_scales.assign(n, 1);
    for (int pass = 0; pass < most_passes; ++pass) {
        std::vector<double> rows(n), columns(n);
        for (int i = 0; i < n; ++i)
            for (int k = m.offsets[i]; k < m.offsets[i + 1]; ++k) {
                rows[i] = std::max(rows[i], size_of(m.values[k]));
                columns[m.columns[k]] = std::max(columns[m.columns[k]], size_of(m.values[k]));
            }
        bool settled = true;
        for (std::vector<double>* lines : {&rows, &columns})
            for (double& largest : *lines) {
                settled = settled && (largest == 0 || (largest > 0.25 && largest < 4));
                largest = largest == 0 ? 1 : power_of_two_near(1 / std::sqrt(largest));
            }
        if (settled) return;
        rescale(m, rows, columns);
    }
}

template <class W>
bool has_sound_diagonal(const host_matrix<W>& m, double threshold) {
    for (int i = 0; i < m.rows(); ++i) {
        double largest = 0, diagonal = 0;
        for (int k = m.offsets[i]; k < m.offsets[i + 1]; ++k) {
            largest = std::max(largest, size_of(m.values[k]));
            if (m.columns[k] == i) diagonal = size_of(m.values[k]);
        }
        if (diagonal == 0 || diagonal < threshold * largest) return false;
    }
    return true;
}

/// With a threshold of 0 the caller wants the diagonal, which may yet fill, so the matching only proves the rank.
template <class W>
void match(const context& ctx, host_matrix<W>& m, double threshold) {
    std::vector<std::int32_t> exponents(m.values.size());
    std::ranges::transform(m.values, exponents.begin(), [](W v) { return order::exponent_of(core::to_native(v)); });
    const core::pattern<int> pattern{m.rows(), m.rows(), m.offsets.back(), m.offsets.data(), m.columns.data(), 0};
    order::matching found = order::match_by_weight(
        pattern, exponents, [&](std::int64_t done, std::int64_t total) { order::report(ctx, done, total); });
    if (!found.unmatched.empty()) {
        const auto empty = std::ranges::find_if(found.unmatched, [&](int i) { return m.row(i).empty(); });
        m.unmatched_row = empty != found.unmatched.end() ? *empty : found.unmatched.front();
    }
    if (threshold == 0) return;
    m.row_of = std::move(found.row_of);
    rescale(m, found.row_scales, found.column_scales);
}

/// A sorted matrix stores its whole diagonal. The zeros there are left out again; others may fill in an update.
template <class T, class I>
host_matrix<widened<T>> copy_entries(csr_view<const T, I> a) {
    host_matrix<widened<T>> m;
    m.offsets.assign(a.rows + 1, 0);
    m.columns.resize(a.nnz);
    m.values.resize(a.nnz);
    int count = 0;
    for (std::int64_t i = 0; i < a.rows; m.offsets[++i] = count)
        for (I k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            if (!core::is_finite(core::to_native(a.values[k])))
                throw error(errc::invalid_input, fmt::format("trivet::ilut: row {} of A holds NaN or Inf", i), i);
            m.columns[count] = static_cast<int>(a.indices[k]);
            m.values[count] = a.values[k];
            count += a.values[k] != T{0} || a.indices[k] != i;
        }
    m.columns.resize(count);
    m.values.resize(count);
    return m;
}

template <class U>
buffer<U> download(const context& ctx, const U*& data, std::int64_t count) {
    buffer<U> copy(context::cpu(1), ctx.is_gpu() ? count : 0);
    if (!ctx.is_gpu()) return copy;
    ctx.copy(copy.data(), data, copy.bytes());
    ctx.synchronize();
    data = copy.data();
    return copy;
}

/// Each row is joined to those whose planned columns it has entries in, and the other way round.
class pivot_graph {
public:
    explicit pivot_graph(const scaled_pattern& a) : offsets_(a.rows() + 2) {
        const auto for_each_end = [&](auto visit) {
            for (int i = 0; i < a.rows(); ++i)
                for (const int j : a.row(i))
                    if (const int other = a.row_of[j]; other != i) visit(i, other), visit(other, i);
        };
        for_each_end([&](int from, int /*to*/) { ++offsets_[from + 2]; });
        std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
        neighbours_.resize(offsets_.back());
        for_each_end([&](int from, int to) { neighbours_[offsets_[from + 1]++] = to; });
        offsets_.pop_back();

        std::vector<int> seen_from(a.rows(), -1);
        std::int64_t read = 0, kept = 0;
        for (int i = 0; i < a.rows(); offsets_[++i] = kept)
            for (; read < offsets_[i + 1]; ++read)
                if (std::exchange(seen_from[neighbours_[read]], i) != i) neighbours_[kept++] = neighbours_[read];
        neighbours_.resize(kept);
    }

    order::graph_view view() const { return {offsets_, neighbours_}; }

private:
    std::vector<std::int64_t> offsets_;
    std::vector<int> neighbours_;
};

/// Source: Davis, Gilbert, Larimore and Ng, ACM Trans. Math. Software 30(3), 2004.
std::vector<int> row_minimum_degree(const scaled_pattern& a) {
    const int n = a.rows();
    std::vector<int> rows = a.offsets, work = a.columns;
    work.resize(colamd_recommended(a.offsets.back(), n, n));
    std::array<int, COLAMD_STATS> statistics{};
    if (!colamd(n, n, static_cast<int>(work.size()), work.data(), rows.data(), nullptr, statistics.data()))
        fail(errc::out_of_memory, "ilut", "out of host memory while ordering A");
    rows.pop_back();
    return rows;
}

}  // namespace

template <scalar T, sparse_index I>
host_matrix<widened<T>> to_host(const sorted_matrix<T, I>& given, const lu_options& options) {
    csr_view<const T, I> a = given.view();
    if (a.rows > most_rows || a.nnz > most_entries)
        fail(errc::too_large, "ilut", "A has {} rows and {} entries; the limits are {} and {}", a.rows, a.nnz,
             most_rows, most_entries);
    const auto offsets = download(given.ctx(), a.offsets, a.rows + 1),
               indices = download(given.ctx(), a.indices, a.nnz);
    const auto values = download(given.ctx(), a.values, a.nnz);
    host_matrix<widened<T>> m = copy_entries(a);
    equilibrate(m);
    m.row_of.resize(a.rows);
    std::iota(m.row_of.begin(), m.row_of.end(), 0);
    if (const double threshold = threshold_of(options); !has_sound_diagonal(m, threshold))
        match(given.ctx(), m, threshold);
    return m;
}

/// Dropping takes most of what dissection could save, so the automatic order is the quicker one.
row_order order_rows(const context& ctx, const scaled_pattern& a, lu_ordering wanted) {
    const pivot_graph graph(a);
    lu_ordering kind = wanted;
    if (wanted == lu_ordering::automatic)
        kind = order::quickest_that_reports(ctx, graph.view()) == order::method::minimum_degree
                   ? lu_ordering::minimum_degree
                   : lu_ordering::nested_dissection;
    std::vector<int> rows(a.rows());
    if (kind == lu_ordering::natural) {
        std::iota(rows.begin(), rows.end(), 0);
    } else if (kind == lu_ordering::row_minimum_degree) {
        rows = row_minimum_degree(a);
    } else {
        const auto method =
            kind == lu_ordering::minimum_degree ? order::method::minimum_degree : order::method::nested_dissection;
        rows = order::fill_reducing(ctx, graph.view(), method, order::effort::one_solve).nodes;
    }
    const order::elimination_tree tree = order::eliminate(ctx, graph.view(), rows);
    return {kind, std::move(rows), 2 * tree.entries - a.rows(), 2 * tree.flops};
}

#define INSTANTIATE(T, I) template decltype(to_host<T, I>) to_host<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::precond::lu
