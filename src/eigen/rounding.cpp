#include "eigen/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/krylov/state.hpp"
#include "matrix/download.hpp"
#include "matrix/runner.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/csr.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

/// A matrix on the host, whose rows are free or pinned.
template <class T, class I>
class penalised_matrix {
public:
    /// A row is pinned if its diagonal, times `sign`, exceeds every row's other entries by 1 / sqrt(eps). What it
    /// changes in an eigenvalue is then known to first order, and the second order is rounding.
    penalised_matrix(const context& ctx, csr_view<const T, I> a, double sign)
        : offsets_(download(ctx, a.offsets, a.rows + 1)),
          columns_(download(ctx, a.indices, a.nnz)),
          values_(download(ctx, a.values, a.nnz)),
          diagonal_(a.rows),
          places_(a.rows) {
        double coupling = 0;
        for (int64_t i = 0; i < a.rows; ++i) {
            double sum = 0;
            for (I k = offsets_[i]; k < offsets_[i + 1]; ++k)
                if (columns_[k] == i)
                    diagonal_[i] = std::real(values_[k]);
                else
                    sum += std::abs(values_[k]);
            coupling = std::max(coupling, sum);
        }
        threshold_ = coupling / std::sqrt(epsilon<T>);
        for (int64_t i = 0; i < a.rows; ++i)
            places_[i] = sign * diagonal_[i] > threshold_ ? pinned : static_cast<I>(free_rows_++);
    }

    int64_t free_rows() const { return free_rows_; }
    double threshold() const { return threshold_; }

    csr_matrix<T, I> free_part(const context& ctx) const {
        std::vector<I> offsets{0}, columns;
        std::vector<T> values;
        for (int64_t i = 0; i < std::ssize(places_); ++i) {
            if (places_[i] == pinned) continue;
            for (I k = offsets_[i]; k < offsets_[i + 1]; ++k) {
                if (places_[columns_[k]] == pinned) continue;
                columns.push_back(places_[columns_[k]]);
                values.push_back(values_[k]);
            }
            offsets.push_back(static_cast<I>(columns.size()));
        }
        return {free_rows_, free_rows_, buffer(ctx, offsets), buffer(ctx, columns), buffer(ctx, values)};
    }

    /// Turns a pair of the free part into one of the whole, with its vector in `v`. Returns its residual.
    double extend(real_of<T>& lambda, const T* given, T* v) const {
        const int64_t n = std::ssize(places_);
        for (int64_t i = 0; i < n; ++i) v[i] = places_[i] == pinned ? T{0} : given[places_[i]];
        double change = 0;
        for (int64_t i = 0; i < n; ++i) {
            if (places_[i] != pinned) continue;
            const T pull = row_times(i, v);
            v[i] = pull / (lambda - diagonal_[i]);
            change += std::abs(pull) * std::abs(v[i]) * (diagonal_[i] > 0 ? -1 : 1);
        }
        lambda += static_cast<real_of<T>>(change);
        std::vector<T> residual(n);
        for (int64_t i = 0; i < n; ++i) residual[i] = row_times(i, v) - lambda * v[i];
        return norm2<T>(context::cpu(1), residual);
    }

private:
    static constexpr I pinned = -1;

    T row_times(int64_t i, const T* v) const {
        T sum = 0;
        for (I k = offsets_[i]; k < offsets_[i + 1]; ++k) sum += values_[k] * v[columns_[k]];
        return sum;
    }

    std::vector<I> offsets_, columns_;
    std::vector<T> values_;
    std::vector<real_of<T>> diagonal_;
    /// Of each row in the free part.
    std::vector<I> places_;
    int64_t free_rows_ = 0;
    double threshold_ = 0;
};

}  // namespace

template <scalar T>
bool lost_in_rounding(const context& ctx, const hermitian_operator<core::native<T>>& a, const eigs_result<T>& found,
                      const eigs_options& options) {
    using V = core::native<T>;
    const double share = std::max(0.01, options.tolerance.value_or(0));
    // Entry i of A times a random vector is about as large as row i.
    std::vector<T> row_sizes;
    for (int64_t j = 0; j < std::ssize(found.values) && found.converged(); ++j) {
        if (found.residuals[j] <= share * std::abs(found.values[j])) continue;
        if (row_sizes.empty()) {
            buffer<T> noise(ctx, a.rows), product(ctx, a.rows);
            run(ctx, a.rows, core::fill_with_noise<V>{core::to_native(noise.data()), 1});
            a.multiply({core::to_native(noise.data()), core::to_native(product.data())});
            row_sizes = product.to_host();
        }
        const std::vector<T> v = download(ctx, found.vectors.data() + j * a.rows, a.rows);
        double in_small_rows = 0;
        for (int64_t i = 0; i < a.rows; ++i)
            if (row_sizes[i] != T{0} && std::cbrt(epsilon<T>) * std::abs(row_sizes[i]) < found.residuals[j])
                in_small_rows += std::norm(v[i]);
        if (in_small_rows > 0.5) return true;
    }
    return false;
}

template <scalar T, sparse_index I>
std::optional<eigs_result<T>> without_penalties(const context& ctx, csr_view<const T, I> a, int64_t k,
                                                const eigs_options& options) {
    if (options.which == spectrum_end::magnitude) return {};
    const penalised_matrix<T, I> whole(ctx, a, options.which == spectrum_end::smallest ? 1 : -1);
    if (whole.free_rows() == a.rows || whole.free_rows() < k) return {};
    eigs_result<T> found = eigs(ctx, whole.free_part(ctx).cview(), k, options);
    if (std::ranges::any_of(found.values, [&](double value) { return 2 * std::abs(value) > whole.threshold(); }))
        return {};

    const std::vector<T> given = found.vectors.to_host();
    std::vector<T> vectors(a.rows * k);
    for (int64_t j = 0; j < k; ++j)
        found.residuals[j] = whole.extend(found.values[j], &given[j * found.rows], &vectors[j * a.rows]);
    // The changes can only swap values that agree to within the residuals.
    std::ranges::sort(found.values);
    found.rows = a.rows;
    found.vectors = buffer(ctx, vectors);
    return found;
}

#define INSTANTIATE_SCALAR(T) template decltype(lost_in_rounding<T>) lost_in_rounding<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I) template decltype(without_penalties<T, I>) without_penalties<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::solvers
