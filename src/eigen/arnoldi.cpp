// The Krylov-Schur method: S V = V H + v b^H, where a restart keeps the best of the Schur vectors of H.
// Source: Stewart, SIAM J. Matrix Anal. Appl. 23(3), 2001.
//
// Further copies of an eigenvalue are sought as in lanczos.cpp. The left eigenvector of a missing copy is at right
// angles to the locked vectors, and its products with the later ones follow from H, up to a factor. They cannot exceed
// 1, so if they grow hugely, the random vector had next to nothing along it, and there is none.
#include "eigen/arnoldi.hpp"

#include <numeric>

#include "eigen/lanczos.hpp"
#include "eigen/schur.hpp"
#include "matrix/vector.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;
using complex = std::complex<double>;

/// About the chance that a random vector hides an eigenvalue from one search.
constexpr double bad_luck = 1e-4;

/// A locked eigenvalue, and the products of a copy's left eigenvector with the basis.
struct witness {
    complex point;
    std::vector<complex> products;
};

template <class T>
class krylov_schur {
public:
    krylov_schur(const context& ctx, const arnoldi_task<T>& task, int64_t k, const general_eigs_options& options)
        : ctx_(ctx), task_(task), k_(k), options_(options) {}

    arnoldi_pairs<T> run(vector_view<const T> start) {
        q_.draw(0);
        if (const double norm = norm2<T>(ctx_, start); std::isnormal(static_cast<R>(100 / norm))) {
            update_vector<T>(ctx_, core::update_kind::axpy, static_cast<R>(100 / norm), start, q_.view(0));
            q_.reorthogonalise(0);
        }
        for (;;) {
            advance();
            schur_form<W> form(h_, size_);
            const int64_t wanted = form.bring_forward(best(form, k_));
            const int64_t good = converged(form, wanted, tolerance_);
            if (good == wanted && (size_ == task_.rows || (!improves(form, wanted) && is_settled(form))))
                return result(form, wanted, true);
            if (products_ >= options_.max_products.value_or(1'000'000 + 100 * task_.rows) ||
                (size_ == held_ && restarts_ >= options_.max_restarts.value_or(INT64_MAX)) ||
                (options_.progress && !options_.progress(products_, std::min(good, k_))))
                return result(form, wanted, false);
            if (good == wanted && improves(form, wanted)) {
                lock(form, wanted);
                if (witnesses_.empty()) return result(schur_form<W>(h_, size_), wanted, true);
            } else if (size_ == held_) {
                shrink(form, form.bring_forward(best(form, std::min(held_ - 2, (k_ + held_) / 2))));
                ++restarts_;
            }
        }
    }

private:
    using R = real_of<T>;
    using W = std::conditional_t<core::is_complex<T>, complex, double>;
    static constexpr double epsilon = std::numeric_limits<R>::epsilon();

    void step() {
        const int64_t j = size_++;
        task_.map(q_.view(j), q_.view(size_));
        ++products_;
        const std::vector<T> column = q_.expand(size_);
        double length = 0;
        for (int64_t i = 0; i <= size_; ++i) length = std::hypot(length, std::abs(h_(i, j) = column[i]));
        if (!std::isfinite(length)) fail(errc::invalid_input, "eigs", "a product with A holds NaN or Inf");
        norm_ = std::max(norm_, length);
        const bool invariant = size_ == task_.rows || std::abs(h_(size_, j)) <= epsilon * length;
        if (invariant) h_(size_, j) = 0;
        if (invariant && size_ < task_.rows) q_.draw(size_);
        for (witness& w : witnesses_) {
            complex next = w.point * w.products[j];
            for (int64_t i = 0; i <= j; ++i) next -= h_(i, j) * w.products[i];
            w.products.push_back(invariant ? HUGE_VAL : next / h_(size_, j));
        }
        std::erase_if(witnesses_, [&](const witness& w) { return !(std::abs(w.products.back()) < certainty_); });
    }

    /// Takes so many steps that they cost some times the Schur form that follows. A basis that can hold the whole space
    /// is filled, since all pairs are then exact.
    void advance() {
        const auto held = static_cast<double>(held_);
        const double test = 100 * held * held * held * (ctx_.is_gpu() ? 100 : ctx_.threads());
        const double steps = test / (task_.work + 2 * held * static_cast<double>(task_.rows));
        const int64_t end =
            held_ == task_.rows ? held_ : std::max(size_ + 1 + std::lround(std::min(steps, held)), k_ + 1);
        while (size_ < std::min(end, held_)) step();
    }

    std::vector<int64_t> ranking(std::span<const complex> values) const {
        std::vector<int64_t> places(values.size());
        std::iota(places.begin(), places.end(), 0);
        std::ranges::stable_sort(places, std::greater(), [&](int64_t j) {
            return std::tuple(task_.merit(values[j]), std::abs(values[j]), values[j].imag());
        });
        return places;
    }
    std::vector<int64_t> best(const schur_form<W>& form, int64_t count) const {
        std::vector<int64_t> places = ranking(form.values());
        places.resize(std::min(count, size_));
        return places;
    }

    /// The residual of a Schur vector.
    W coupling(const schur_form<W>& form, int64_t j) const {
        W sum = 0;
        for (int64_t i = 0; i < size_; ++i) sum += h_(size_, i) * form.z(j + 1)[i + j * size_];
        return sum;
    }

    /// How many of the first Schur vectors have converged.
    int64_t converged(const schur_form<W>& form, int64_t count, double tolerance) const {
        double least = HUGE_VAL, residual = 0;
        for (int64_t j = 0; j < count; ++j) least = std::min(least, std::abs(form.values()[j]));
        int64_t good = 0;
        for (; good < count; ++good) {
            residual = std::hypot(residual, std::abs(coupling(form, good)));
            if (residual > std::max(tolerance * least, epsilon * norm_)) break;
        }
        return good;
    }

    /// Values that are closer than this are one, even if they are ill-conditioned.
    bool coincide(complex a, complex b) const {
        return std::abs(a - b) <= std::sqrt(std::max(tolerance_, epsilon)) * std::abs(a) + 10 * epsilon * norm_;
    }
    /// Whether the wanted values hold one that is not locked.
    bool improves(const schur_form<W>& form, int64_t wanted) const {
        std::vector<complex> left = locked_;
        const std::vector<int64_t> places = ranking(std::span(form.values()).first(wanted));
        for (const int64_t j : std::span(places).first(k_)) {
            const auto same = std::ranges::find_if(left, [&](complex z) { return coincide(form.values()[j], z); });
            if (same == left.end()) return true;
            left.erase(same);
        }
        return false;
    }

    /// No polynomial grows inside the spectrum. There the search ends once it has found the next best value.
    bool is_settled(schur_form<W> form) const {
        if (witnesses_.empty()) return true;
        const int64_t count = form.bring_forward(best(form, std::ssize(locked_) + 1));
        return converged(form, count, std::sqrt(std::max(tolerance_, epsilon))) == count;
    }

    void rotate(const schur_form<W>& form, int64_t count) {
        std::vector<T> y(size_ * count);
        std::ranges::transform(form.z(count), y.begin(), [](W z) { return static_cast<T>(z); });
        q_.rotate(0, size_, y);
    }

    void shrink(const schur_form<W>& form, int64_t count) {
        rotate(form, count);
        q_.copy(size_, count);
        small_matrix<W> h{h_.rows, h_.cols};
        for (int64_t j = 0; j < count; ++j) {
            for (int64_t i = 0; i < count; ++i) h(i, j) = form.t(i, j);
            h(count, j) = coupling(form, j);
        }
        for (witness& w : witnesses_) {
            std::vector<complex> products(count + 1, w.products.back());
            for (int64_t j = 0; j < count; ++j)
                products[j] = std::inner_product(w.products.begin(), w.products.end() - 1,
                                                 form.z(count).begin() + j * size_, complex{});
            w.products = std::move(products);
        }
        h_ = std::move(h);
        size_ = count;
    }

    /// Takes the first Schur vectors for exact, and goes on from a random one.
    void lock(const schur_form<W>& form, int64_t count) {
        witnesses_.clear();
        shrink(form, count);
        for (int64_t j = 0; j < count; ++j) h_(count, j) = 0;
        q_.draw(count);
        locked_.assign(form.values().begin(), form.values().begin() + count);
        const complex worst = locked_[ranking(locked_)[k_ - 1]];
        std::vector<complex> products(count + 1);
        products.back() = 1;
        for (const complex value : locked_)
            if (task_.merit(value) > task_.merit(worst) && !coincide(value, worst))
                witnesses_.push_back({value, products});
    }

    arnoldi_pairs<T> result(const schur_form<W>& form, int64_t count, bool complete) {
        rotate(form, count);
        const small_matrix<complex> y = form.eigenvectors(count);
        const std::vector<int64_t> places = ranking(std::span(form.values()).first(count));
        arnoldi_pairs<T> r{{}, std::move(q_), {count, k_}, complete, products_};
        for (int64_t j = 0; j < k_; ++j) {
            r.values.push_back(form.values()[places[j]]);
            for (int64_t i = 0; i < count; ++i) r.coordinates(i, j) = y(i, places[j]);
        }
        return r;
    }

    context ctx_;
    const arnoldi_task<T>& task_;
    int64_t k_;
    const general_eigs_options& options_;
    double tolerance_ = options_.tolerance.value();
    double certainty_ = std::sqrt(static_cast<double>(task_.rows)) / bad_luck, norm_ = 0;
    /// Room for a conjugate beside the k-th value, and for a pair beyond that to converge in.
    int64_t held_ = std::min(task_.rows, std::max(options_.basis.value_or(default_basis(k_)), k_ + 5));
    basis<T> q_{ctx_, task_.rows, held_ + 1};
    /// H, and b^H in the row below it.
    small_matrix<W> h_{held_ + 1, held_};
    int64_t size_ = 0, products_ = 0, restarts_ = 0;
    std::vector<complex> locked_;
    /// Of the locked values of which a copy is not yet ruled out.
    std::vector<witness> witnesses_;
};

}  // namespace

template <scalar T>
arnoldi_pairs<T> arnoldi(const context& ctx, const arnoldi_task<T>& task, int64_t k,
                         const general_eigs_options& options, vector_view<const T> start) {
    return krylov_schur<T>(ctx, task, k, options).run(start);
}

#define INSTANTIATE(T) template decltype(arnoldi<T>) arnoldi<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
