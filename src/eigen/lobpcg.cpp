// LOBPCG. Each iteration takes the best vectors in the span of the present ones X, the last steps P and the
// preconditioned residuals W. That basis is kept orthonormal, and directions that are lost in rounding become columns
// of zeros, so nothing breaks down as the vectors converge or the block loses rank. Sources: Knyazev, SIAM J. Sci.
// Comput. 23(2), 2001; Duersch, Shao, Yang and Gu, SIAM J. Sci. Comput. 40(5), 2018.
#include "eigen/lobpcg.hpp"

#include "core/krylov/state.hpp"
#include "matrix/contiguous.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T>
class block_search {
public:
    block_search(const pencil<T>& problem, int64_t k, int64_t spare, const lobpcg_options<T>& options)
        : problem_(problem),
          options_(options),
          k_(k),
          // A small problem is spanned whole by the first basis.
          m_(core::round_up(std::max(k + spare, problem.rows() < 5 * k ? (problem.rows() + 1) / 2 : 0),
                            padded_columns)),
          sign_(options.largest ? -1 : 1) {}

    eigs_result<T> run(matrix_view<const T> start) {
        fix(options_.constraints);
        begin(start);
        int64_t iterations = 0;
        for (bool stopped = false;;) {
            const int64_t settled = measure(iterations % 5 == 0);
            const bool ends = stopped || settled == k_ || iterations >= options_.max_iterations;
            // The products are updated, not taken, so they drift. Only fresh ones give a verdict.
            if (!fresh_ && (ends || iterations % 10 == 0)) {
                refresh();
                continue;
            }
            if (!stopped && !reports(iterations)) {
                stopped = true;
                continue;
            }
            if (ends) break;
            iterate(settled / padded_columns * padded_columns);
            ++iterations;
        }
        if (rank_ < k_) refuse_infinite(k_ - rank_);
        eigs_result<T> found = sorted_result<T>(ctx_, s_.columns(0, k_), values_, residuals_, bounds_);
        found.complete = true;
        found.products = products_;
        found.norm = problem_.size();
        return found;
    }

private:
    using small = small_of<T>;
    static constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

    tall_block<T> block(bool needed = true) const { return {ctx_, problem_.rows(), needed ? 3 * m_ : 0}; }
    tall_block<T>& ms() { return problem_.m() ? ms_ : s_; }
    void times_m(int64_t first, int64_t count) {
        if (problem_.m()) multiply<T>(ctx_, *problem_.m(), s_.columns(first, count), ms_.columns(first, count));
    }
    void times_k(int64_t first, int64_t count) {
        multiply<T>(ctx_, problem_.k(), s_.columns(first, count), ks_.columns(first, count));
        products_ += count;
    }
    void precondition(matrix_view<const T> r, matrix_view<T> w) {
        options_.preconditioner ? multiply<T>(ctx_, *options_.preconditioner, r, w) : copy_block<T>(ctx_, r, w);
    }

    void fix(matrix_view<const T> constraints) {
        tall_block<T> given(ctx_, problem_.rows(), constraints.cols), other(ctx_, problem_.rows(), constraints.cols);
        copy_block<T>(ctx_, constraints, given.all());
        int64_t count = constraints.cols;
        for (int pass = 0; pass < 2 && count > 0; ++pass) {
            const matrix_view<T> y = given.columns(0, count), my = problem_.m() ? other.columns(0, count) : y;
            if (problem_.m()) multiply<T>(ctx_, *problem_.m(), y, my);
            const small c = orthonormalise(inner_products<T>(ctx_, y, my), 100 * epsilon).vectors;
            combine_columns<T>(ctx_, y, c, 0, other.columns(0, count = c.cols));
            std::swap(given, other);
        }
        fixed_.add(given.columns(0, count));
    }

    /// From the start and as many random vectors again, which the preconditioner smooths.
    void begin(matrix_view<const T> start) {
        // Real ones keep the vectors of a real problem real, whatever the type.
        using R = real_of<T>;
        buffer<T>& noise = spare_.values();
        R* drawn = reinterpret_cast<R*>(ks_.values().data());
        trivet::run(ctx_, noise.size(), core::fill_with_noise<R>{drawn, 1});
        ctx_.fill_bytes(noise.data(), 0, noise.bytes());
        copy_values(ctx_, vector_view(drawn, noise.size()),
                    vector_view(reinterpret_cast<R*>(noise.data()), noise.size(), real_scalar<T> ? 1 : 2));
        for (const int64_t first : {int64_t{0}, m_}) precondition(spare_.columns(first, m_), s_.columns(first, m_));
        rescale(s_.columns(0, 2 * m_), options_.preconditioner ? problem_.size() : 1);
        copy_block<T>(ctx_, start, s_.columns(0, start.cols));
        extend(2 * m_);
        choose(m_);
    }

    void rescale(matrix_view<T> w, double by) {
        if (by > 1e-6 && by < 1e6) return;
        const buffer<double> factors(ctx_, std::vector(w.cols, by));
        copy_block<T>(ctx_, w, w, {.factors = factors.data()});
    }

    /// One iteration, in which the columns before `first` take no step of their own.
    void iterate(int64_t first) {
        const matrix_view<T> w = s_.columns(known_, m_ - first);
        precondition(spare_.columns(first, w.cols), w);
        rescale(w, options_.preconditioner ? problem_.size() : 1);
        extend(w.cols);
        choose(first);
    }

    /// Makes the next `count` columns part of the basis: nearly orthogonal to the rest, and well conditioned.
    void extend(int64_t count) {
        const matrix_view<T> w = s_.columns(known_, count), all = s_.columns(0, known_ + count);
        small with_m;
        for (int pass = 1;; ++pass) {
            fixed_.take_off(w);
            if (fixed_.count() > 0) fixed_.take_off(w);
            if (known_ > 0) {
                small parts = inner_products<T>(ctx_, ms().columns(0, known_), w);
                for (auto& part : parts.values) part = -part;
                combine_columns<T>(ctx_, s_.columns(0, known_), parts, 1, w);
            }
            times_m(known_, count);
            with_m = inner_products<T>(ctx_, all, ms().columns(known_, count));
            const small own = adjoint_of(columns_of(adjoint_of(with_m), known_, count));
            const auto mended = orthonormalise(own, 30 * epsilon);
            if (pass == 3 || is_sound(with_m, mended.values)) break;
            combine_columns<T>(ctx_, w, columns_of(mended.vectors, 0, count), 0, spare_.columns(0, count));
            copy_block<T>(ctx_, spare_.columns(0, count), w);
        }
        times_k(known_, count);
        border(projected_m_, with_m);
        border(projected_k_, inner_products<T>(ctx_, all, ks_.columns(known_, count)));
        known_ += count;
    }

    bool is_sound(const small& with_m, const std::vector<double>& singular_squares) const {
        int64_t present = 0;
        for (int64_t j = 0; j < with_m.cols; ++j) {
            const double square = std::real(with_m(known_ + j, j));
            present += square != 0;
            for (int64_t i = 0; i < known_; ++i)
                if (std::norm(with_m(i, j)) > 1e-4 * square) return false;
        }
        return std::ssize(singular_squares) == present &&
               (present == 0 || singular_squares[0] > std::pow(epsilon, 0.25));
    }

    /// Adds the columns of a Hermitian matrix that `more` holds, and their rows.
    static void border(small& h, const small& more) {
        const small mirror = adjoint_of(more);
        small whole{more.rows, more.rows};
        for (int64_t i = 0; i < whole.rows; ++i)
            for (int64_t j = 0; j < whole.cols; ++j)
                whole(i, j) = j >= h.rows ? more(i, j - h.rows) : i >= h.rows ? mirror(i - h.rows, j) : h(i, j);
        h = std::move(whole);
    }

    /// Rayleigh-Ritz. The basis becomes the best m vectors, and the steps that those from `first` took to get there.
    void choose(int64_t first) {
        small signed_k = projected_k_;
        for (auto& entry : signed_k.values) entry *= sign_;
        const auto found = eigenpairs_of(signed_k, projected_m_, 1000 * epsilon);
        rank_ = std::ssize(found.values);
        for (int64_t j = 0; j < m_; ++j) values_[j] = j < rank_ ? sign_ * found.values[j] : 0;

        // A step is what a new vector has outside the old X. Its part along the other Ritz vectors is orthogonal to X.
        const int64_t steps = m_ - first;
        small outside = columns_of(found.vectors, first, steps);
        std::fill_n(outside.values.begin(), m_ * steps, 0);
        const small others = columns_of(found.vectors, m_, std::max<int64_t>(rank_ - m_, 0));
        small along = adjoint_of(others) * (projected_m_ * outside);
        for (int pass = 0; pass < 2; ++pass) along = along * orthonormalise(adjoint_of(along) * along, 1e-12).vectors;
        const small p = others * along;
        small c = columns_of(columns_of(found.vectors, 0, m_), 0, m_ + steps);
        for (int64_t i = 0; i < p.rows; ++i)
            for (int64_t j = 0; j < p.cols; ++j) c(i, m_ + j) = p(i, j);

        for (tall_block<T>* basis : {&s_, &ks_, &ms_}) {
            if (basis->cols() == 0) continue;
            combine_columns<T>(ctx_, basis->columns(0, known_), c, 0, spare_.columns(0, c.cols));
            std::swap(*basis, spare_);
        }
        for (small* h : {&projected_k_, &projected_m_}) *h = adjoint_of(c) * (*h * c);
        known_ = c.cols;
        fresh_ = false;
    }

    void refresh() {
        times_k(0, known_);
        times_m(0, known_);
        projected_k_ = inner_products<T>(ctx_, s_.columns(0, known_), ks_.columns(0, known_));
        projected_m_ = inner_products<T>(ctx_, s_.columns(0, known_), ms().columns(0, known_));
        for (int64_t j = 0; j < std::min(m_, rank_); ++j)
            values_[j] = std::real(projected_k_(j, j)) / std::real(projected_m_(j, j));
        fresh_ = true;
    }

    /// Leaves the residuals in the spare block. Returns how many pairs from the first have converged.
    int64_t measure(bool with_allowances) {
        if (with_allowances || fresh_)
            allowances_ = problem_.allowances(s_.columns(0, k_), ms().columns(0, k_), values_, spare_.columns(0, k_));
        const matrix_view<T> r = spare_.columns(0, m_);
        problem_.residuals(ks_.columns(0, m_), ms().columns(0, m_), values_, r);
        fixed_.take_off(r, true);
        residuals_ = problem_.norms_of_residuals(spare_.columns(0, k_));
        int64_t settled = k_;
        const double size = std::max(std::abs(values_[0]), std::abs(values_[k_ - 1]));
        for (int64_t j = k_; j-- > 0;) {
            const double relative = allowances_[j].bound(values_[j], options_.tolerance.value_or(default_tolerance<T>));
            const double most = options_.loosest ? *options_.loosest * size * allowances_[j].mass : HUGE_VAL;
            bounds_[j] = std::max(relative, std::min(options_.absolute_tolerance, most));
            if (j >= rank_ || !(residuals_[j] <= bounds_[j])) settled = j;
        }
        return settled;
    }

    bool reports(int64_t iterations) const {
        lobpcg_progress now{iterations, 0, std::span(values_).first(k_), residuals_, 0};
        for (int64_t j = 0; j < k_; ++j) {
            now.converged += residuals_[j] <= bounds_[j];
            now.excess = std::max(now.excess, residuals_[j] / bounds_[j]);
        }
        return !options_.progress || options_.progress(now);
    }

    const pencil<T>& problem_;
    const lobpcg_options<T>& options_;
    context ctx_ = problem_.ctx();
    int64_t k_, m_;
    double sign_;
    /// The basis [X P W], K and M times it, and room for one more.
    tall_block<T> s_ = block(), ks_ = block(), ms_ = block(problem_.m() != nullptr), spare_ = block();
    deflation<T> fixed_{ctx_, problem_.rows(), options_.constraints.cols, problem_.m()};
    /// The columns of the basis so far, K and M in them, and the Ritz pairs that they gave last.
    int64_t known_ = 0, rank_ = 0;
    small projected_k_, projected_m_;
    bool fresh_ = false;
    std::vector<double> values_ = std::vector<double>(m_), residuals_, bounds_ = std::vector<double>(k_);
    std::vector<typename pencil<T>::allowance> allowances_;
    int64_t products_ = 0;
};

}  // namespace

template <scalar T>
eigs_result<T> lobpcg(const pencil<T>& problem, int64_t k, int64_t spare, matrix_view<const T> start,
                      const lobpcg_options<T>& options) {
    return block_search<T>(problem, k, spare, options).run(start);
}

#define INSTANTIATE(T) template decltype(lobpcg<T>) lobpcg<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
