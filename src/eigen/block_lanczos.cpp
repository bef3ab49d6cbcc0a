// Block Lanczos with full orthogonalisation, and without restarts. It takes more vectors than one at a time would, but
// far fewer passes over the factors and over the basis.
// Source: Grimes, Lewis and Simon, SIAM J. Matrix Anal. Appl. 15(1), 1994.
#include "eigen/block_lanczos.hpp"

#include <numeric>

#include "core/krylov/state.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;
constexpr int64_t width = lanczos_block;

template <class T>
class block_search {
public:
    block_search(const pencil<T>& problem, basic_operator<T>& inverse, int64_t k, const eigs_options& options)
        : problem_(problem), inverse_(inverse), k_(k), options_(options) {}

    std::optional<eigs_result<T>> run() {
        trivet::run(ctx_, w_.values().size(),
                    core::fill_with_noise<core::native<T>>{core::to_native(w_.values().data()), 1});
        if (!append()) return {};
        // No test passes with fewer than two vectors for each pair.
        for (int64_t next_test = 2 * k_;;) {
            multiply<T>(ctx_, inverse_, measured(v_.columns(size_ - width, width)), w_.all());
            if (!append()) return {};
            const int64_t order = size_ - width;
            const bool full = size_ == v_.cols();
            if (order < next_test && !full) continue;
            const auto [pairs, converged] = ritz_pairs(order);
            const bool cancelled = options_.progress && !options_.progress(order, converged);
            if (converged == k_ || full || cancelled) return result(pairs, !cancelled);
            next_test = order + 2 * (k_ - converged);
        }
    }

private:
    using small = small_of<T>;
    static constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

    matrix_view<const T> measured(matrix_view<const T> x) {
        if (!problem_.m()) return x;
        multiply<T>(ctx_, *problem_.m(), x, mw_.all());
        return mw_.all();
    }

    /// Makes W the next block of the basis, and records what it was. The first pass heeds only the last two blocks,
    /// which hold all but rounding.
    bool append() {
        small factors{size_ + width, width};
        for (int64_t j = 0; j < width; ++j) factors(size_ + j, j) = 1;
        for (const int64_t first : {std::max<int64_t>(size_ - 2 * width, 0), int64_t{0}}) {
            // W becomes (W - V P) C, so the old one is the new one times C^-1 = C^H G, and V P.
            const matrix_view<T> earlier = v_.columns(first, size_ - first);
            small parts = inner_products<T>(ctx_, earlier, measured(w_.all()));
            const small own = adjoint_of(columns_of(adjoint_of(factors), size_, width)), along = parts * own;
            for (auto& part : parts.values) part = -part;
            if (size_ > 0) combine_columns<T>(ctx_, earlier, parts, 1, w_.all());
            const small gram = inner_products<T>(ctx_, w_.all(), measured(w_.all()));
            const small c = orthonormalise(gram, 1000 * epsilon).vectors;
            if (c.cols < width) return false;
            combine_columns<T>(ctx_, w_.all(), c, 0, mw_.all());
            std::swap(w_, mw_);
            const small left = adjoint_of(c) * gram * own;
            for (int64_t j = 0; j < width; ++j) {
                for (int64_t i = first; i < size_; ++i) factors(i, j) += along(i - first, j);
                for (int64_t i = 0; i < width; ++i) factors(size_ + i, j) = left(i, j);
            }
        }
        copy_block<T>(ctx_, w_.all(), v_.columns(size_, width));
        for (int64_t i = 0; size_ > 0 && i < size_ + width; ++i)
            for (int64_t j = 0; j < width; ++j) h_(i, size_ - width + j) = factors(i, j);
        size_ += width;
        return true;
    }

    /// The best k, and how many of them have converged.
    std::pair<small_pairs<typename decltype(small::values)::value_type>, int64_t> ritz_pairs(int64_t order) const {
        small projected{order, order};
        for (int64_t i = 0; i < order; ++i) std::copy_n(&h_(i, 0), order, &projected(i, 0));
        const auto all = eigenpairs_of(projected);
        std::vector<int64_t> places(order);
        std::iota(places.begin(), places.end(), 0);
        std::ranges::stable_sort(places, std::greater(), [&](int64_t j) {
            return options_.which == spectrum_end::largest ? all.values[j] : std::abs(all.values[j]);
        });
        std::remove_const_t<decltype(all)> best{{}, {order, k_}};
        int64_t converged = 0;
        for (int64_t j = 0; j < k_; ++j) {
            best.values.push_back(all.values[places[j]]);
            for (int64_t i = 0; i < order; ++i) best.vectors(i, j) = all.vectors(i, places[j]);
            double residual = 0;
            for (int64_t i = order; i < size_; ++i) {
                std::complex<double> entry = 0;
                for (int64_t p = order - width; p < order; ++p) entry += h_(i, p) * best.vectors(p, j);
                residual = std::hypot(residual, std::abs(entry));
            }
            converged += residual <= std::max(options_.tolerance.value(), epsilon) * std::abs(best.values[j]);
        }
        return {std::move(best), converged};
    }

    eigs_result<T> result(const auto& pairs, bool complete) {
        tall_block<T> x(ctx_, rows_, k_);
        combine_columns<T>(ctx_, v_.columns(0, pairs.vectors.rows), pairs.vectors, 0, x.all());
        const std::vector<double> zeros(k_);
        eigs_result<T> r = sorted_result<T>(ctx_, x.all(), pairs.values, zeros, zeros);
        r.complete = complete;
        r.products = pairs.vectors.rows;
        return r;
    }

    const pencil<T>& problem_;
    basic_operator<T>& inverse_;
    int64_t k_, rows_ = problem_.rows(), size_ = 0;
    const eigs_options& options_;
    context ctx_ = problem_.ctx();
    tall_block<T> v_{ctx_, rows_, block_basis(k_)}, w_{ctx_, rows_, width}, mw_{ctx_, rows_, width};
    /// The operator on the basis.
    small h_{v_.cols(), v_.cols()};
};

}  // namespace

template <scalar T>
std::optional<eigs_result<T>> block_lanczos(const pencil<T>& problem, basic_operator<T>& inverse, int64_t k,
                                            const eigs_options& options) {
    return block_search<T>(problem, inverse, k, options).run();
}

#define INSTANTIATE(T) template decltype(block_lanczos<T>) block_lanczos<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
