#include "precond/lu/host_matrix.hpp"

#include <bit>

#include "runtime/instantiate.hpp"

namespace trivet::precond::lu {
namespace {

/// SuperLU counts the bytes of its work arrays, and the entries of A + A^T, in an `int`.
constexpr std::int64_t most_rows = 40'000'000, most_entries = 500'000'000;

double power_of_two_near(double scale) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(scale * 1.4) & (std::uint64_t{0x7ff} << 52));
}

struct scaling {
    std::vector<double> rows, columns;
    /// The diagonal entries that are not zero, and yet too small to be pivots.
    int weak = 0;
};

/// Whose sizes the first pass takes out whole.
enum class blamed { both, rows, columns };

/// Each pass divides rows and columns by the root of their largest entry, which keeps a symmetric matrix so.
/// Source: Ruiz, report RAL-TR-2001-034, Rutherford Appleton Laboratory.
template <class W>
scaling find_scaling(const host_matrix<W>& m, blamed first) {
    const int n = m.rows();
    scaling s{std::vector<double>(n, 1), std::vector<double>(n, 1)};
    std::vector<double> in_column(n);
    bool settled = false;
    for (int pass = 0; pass < 8 && !std::exchange(settled, true); ++pass) {
        const blamed now = pass == 0 ? first : blamed::both;
        const auto shrink = [&](double& scale, double largest, blamed own) {
            if (largest == 0) return;
            const double divisor = now == blamed::both ? std::sqrt(largest) : now == own ? largest : 1;
            scale = std::clamp(scale / divisor, 0x1p-1000, 0x1p1000);
            settled = settled && largest > 0.25 && largest < 4;
        };
        s.weak = 0;
        for (int i = 0; i < n; ++i) {
            double in_row = 0, diagonal = 0;
            for (int k = m.offsets[i]; k < m.offsets[i + 1]; ++k) {
                const int j = m.columns[k];
                const double size = core::abs1(core::to_native(m.values[k])) * s.rows[i] * s.columns[j];
                in_row = std::max(in_row, size);
                in_column[j] = std::max(in_column[j], size);
                diagonal = j == i ? size : diagonal;
            }
            s.weak += diagonal > 0 && diagonal < least_diagonal * in_row;
            shrink(s.rows[i], in_row, blamed::rows);
        }
        for (int j = 0; j < n; ++j) shrink(s.columns[j], std::exchange(in_column[j], 0), blamed::columns);
    }
    return s;
}

/// Many scalings make all the largest entries 1. If the unknowns alone have units of their own, or the equations alone,
/// the symmetric one spoils a sound diagonal, and pivots from elsewhere then multiply the fill.
template <class W>
void equilibrate(host_matrix<W>& m) {
    const int n = m.rows();
    scaling best = find_scaling(m, blamed::both);
    for (const blamed first : {blamed::columns, blamed::rows}) {
        if (best.weak <= n / 100) break;
        if (scaling other = find_scaling(m, first); 2 * other.weak < best.weak) best = std::move(other);
    }
    auto& rows = m.row_scales = std::move(best.rows);
    auto& columns = m.column_scales = std::move(best.columns);
    for (auto* scales : {&rows, &columns}) std::ranges::transform(*scales, scales->begin(), power_of_two_near);
    m.sizes.resize(m.values.size());
    for (int i = 0; i < n; ++i)
        for (int k = m.offsets[i]; k < m.offsets[i + 1]; ++k) {
            m.values[k] = m.values[k] * rows[i] * columns[m.columns[k]];
            m.sizes[k] = static_cast<float>(core::abs1(core::to_native(m.values[k])));
        }
}

/// Returns whether the diagonal has a zero.
template <class T, class I>
bool copy_entries(csr_view<const T, I> a, bool whole_diagonal, host_matrix<widened<T>>& m) {
    m.offsets.assign(a.rows + 1, 0);
    m.columns.resize(a.nnz);
    m.values.resize(a.nnz);
    bool has_zero = false;
    int count = 0;
    for (std::int64_t i = 0; i < a.rows; m.offsets[++i] = count)
        for (I k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            if (!core::is_finite(core::to_native(a.values[k])))
                throw error(errc::invalid_input, fmt::format("trivet::lu: row {} of A holds NaN or Inf", i), i);
            const bool zero = a.values[k] == T{0}, on_diagonal = a.indices[k] == i;
            has_zero = has_zero || (zero && on_diagonal);
            m.columns[count] = static_cast<int>(a.indices[k]);
            m.values[count] = a.values[k];
            count += !zero || (whole_diagonal && on_diagonal);
        }
    m.columns.resize(count);
    m.values.resize(count);
    return has_zero;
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

}  // namespace

template <scalar T, sparse_index I>
host_matrix<widened<T>> to_host(const sorted_matrix<T, I>& given) {
    csr_view<const T, I> a = given.view();
    if (a.rows > most_rows || a.nnz > most_entries)
        fail(errc::too_large, "lu", "A has {} rows and {} entries; the limits are {} and {}", a.rows, a.nnz, most_rows,
             most_entries);
    const auto offsets = download(given.ctx(), a.offsets, a.rows + 1),
               indices = download(given.ctx(), a.indices, a.nnz);
    const auto values = download(given.ctx(), a.values, a.nnz);
    host_matrix<widened<T>> m;
    if (copy_entries(a, false, m)) m.unmatched_row = unmatched_row(m);
    if (m.unmatched_row) copy_entries(a, true, m);
    equilibrate(m);
    return m;
}

#define INSTANTIATE(T, I) template decltype(to_host<T, I>) to_host<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::precond::lu
