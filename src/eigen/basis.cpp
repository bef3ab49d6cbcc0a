#include "eigen/basis.hpp"

#include "core/krylov/state.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/gemv.hpp"

namespace trivet::solvers {

using std::int64_t;

/// A pass of Gram-Schmidt that leaves this share of a vector needs no other.
/// Source: Daniel, Gragg, Kaufman and Stewart, Math. Comp. 30, 1976.
constexpr double enough_left = 0.7;
constexpr int most_passes = 4;

template <scalar T>
basis<T>::basis(const context& ctx, int64_t rows, int64_t columns, subspace<T> space)
    : ctx_(ctx),
      rows_(rows),
      ld_(core::round_up(rows, 32) | 32),  // never a multiple of a cache's size
      vectors_(ctx, ld_ * columns),
      entries_(ctx, columns),
      gram_schmidt_(ctx, columns),
      space_(std::move(space)),
      measured_(ctx, space_.metric ? rows : 0),
      known_entries_(plain() ? 0 : columns) {
    // The vectors that were drawn before the subspace shrank have nothing along what is left of an eigenspace.
    draws_ = static_cast<std::uint64_t>(space_.excluded) << 12;
}

template <scalar T>
vector_view<const T> basis<T>::measured(vector_view<const T> w) {
    if (!space_.metric) return w;
    space_.metric->apply(w, measured_);
    return measured_.cview();
}

/// One pass on column j, against those from `first`. Returns what it took.
template <scalar T>
std::vector<T> basis<T>::take_off(int64_t first, int64_t j) {
    if (space_.confine) space_.confine(view(j));
    if (first == j) return {};
    buffer<T> taken(ctx_, j - first);
    gemv<T>(ctx_, op::conjugate_transpose, 1, columns(first, j - first), measured(view(j)), 0, taken);
    gemv<T>(ctx_, op::none, -1, columns(first, j - first), taken, 1, view(j));
    return taken.to_host();
}

template <scalar T>
void basis<T>::copy(int64_t from, int64_t to) {
    if (from != to) copy_values(ctx_, view(from), view(to));
}

template <scalar T>
void basis<T>::complete(int64_t j, int64_t near) {
    if (plain()) return gram_schmidt_.orthonormalise({vectors_.data(), rows_, j + 1, ld_}, near, &entries_[j]);
    const std::vector<T> close = take_off(j - near, j);
    // The products of the second pass include the column's own, and so give its length afterwards.
    if (space_.confine) space_.confine(view(j));
    buffer<T> products(ctx_, j + 1);
    gemv<T>(ctx_, op::conjugate_transpose, 1, columns(0, j + 1), measured(view(j)), 0, products);
    gemv<T>(ctx_, op::none, -1, columns(0, j), {products.data(), j}, 1, view(j));
    const std::vector<T> rest = products.to_host();
    double removed = 0;
    for (int64_t i = 0; i < j; ++i) removed += core::squared(core::to_native(rest[i]));
    const double square = std::real(rest[j]) - removed;
    const bool known = square > removed && std::isnormal(static_cast<real_of<T>>(square));
    if (known)
        update_vector<T>(ctx_, core::update_kind::scale, static_cast<real_of<T>>(1 / std::sqrt(square)), {}, view(j));
    known_entries_[j] = {std::real(close.back() + rest[j - 1]), known ? std::sqrt(square) : normalise(j),
                         std::sqrt(removed)};
}

template <scalar T>
std::vector<core::lanczos_entry> basis<T>::entries(int64_t first, int64_t count) {
    if (!plain()) return {known_entries_.begin() + first, known_entries_.begin() + first + count};
    std::vector<core::lanczos_entry> found(count);
    ctx_.copy(found.data(), &entries_[first], count * sizeof(core::lanczos_entry));
    ctx_.synchronize();
    return found;
}

template <scalar T>
double basis<T>::normalise(int64_t j) {
    real_of<T> norm = 0;
    if (space_.metric) {
        buffer<T> square(ctx_, 1);
        gemv<T>(ctx_, op::conjugate_transpose, 1, columns(j, 1), measured(view(j)), 0, square);
        norm = std::sqrt(std::real(square.to_host()[0]));
    } else {
        norm = norm2<T>(ctx_, view(j));
    }
    if (!std::isnormal(norm)) return 0;
    update_vector<T>(ctx_, core::update_kind::scale, 1 / norm, {}, view(j));
    return norm;
}

template <scalar T>
double basis<T>::reorthogonalise(int64_t j) {
    double share = normalise(j) > 0 ? 1 : 0;
    for (int pass = 0; pass < most_passes && share > 0; ++pass) {
        plain() ? gram_schmidt_.take_off(columns(0, j), view(j)) : void(take_off(0, j));
        const double left = normalise(j);
        share *= left;
        if (left > enough_left) return share;
    }
    return 0;
}

template <scalar T>
std::vector<T> basis<T>::expand(int64_t j) {
    std::vector<T> factors(j + 1);
    double length = 1;
    for (int pass = 0; pass < most_passes && length > 0; ++pass) {
        const std::vector<T> taken = take_off(0, j);
        double removed = 0;
        for (int64_t i = 0; i < j; ++i) {
            factors[i] += static_cast<real_of<T>>(length) * taken[i];
            removed = std::hypot(removed, std::abs(taken[i]));
        }
        const double left = normalise(j);
        length *= left;
        if (left > enough_left * std::hypot(left, removed))
            return factors[j] = static_cast<real_of<T>>(length), factors;
    }
    return factors;
}

template <scalar T>
bool basis<T>::draw(int64_t j) {
    // Rounding gives a null vector of the metric about this length.
    const double noise = space_.metric ? 2 * std::sqrt(std::numeric_limits<real_of<T>>::epsilon()) : 0;
    for (int tries = 0; tries < 8; ++tries) {
        run(ctx_, rows_, core::fill_with_noise<V>{column(j), ++draws_});
        if (reorthogonalise(j) > noise) return true;
    }
    if (space_.metric) return false;
    throw error(errc::invalid_input, "trivet::eigs: a product with A holds NaN or Inf");
}

template <scalar T>
std::vector<T> basis<T>::project(int64_t count, vector_view<const T> w) {
    buffer<T> products(ctx_, count);
    gemv<T>(ctx_, op::conjugate_transpose, 1, columns(0, count), measured(w), 0, products);
    return products.to_host();
}

/// A band of rows at a time, which stays in cache for all the products and needs little room beside the basis.
template <scalar T>
void basis<T>::rotate(int64_t first, int64_t count, std::span<const T> y) {
    const int64_t results = std::ssize(y) / count, cache = ctx_.is_gpu() ? 16 << 20 : ctx_.threads() << 19;
    const int64_t band = std::min(rows_, core::round_up(cache / (count * int64_t{sizeof(T)}) + 1, 64));
    const buffer<T> factors(ctx_, y);
    buffer<T> rotated(ctx_, band * results);
    for (int64_t top = 0; top < rows_; top += band) {
        const int64_t height = std::min(band, rows_ - top);
        gemv<T>(ctx_, op::none, 1, columns(first, count).block(top, 0, height, count), {factors.data(), count}, 0,
                {rotated.data(), height}, {.count = results, .x_stride = count, .y_stride = height});
        run(ctx_, height,
            core::spread_rows<V>{core::to_native(rotated.data()), height, results, ld_, column(first) + top});
    }
}

#define INSTANTIATE(T) template class basis<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
