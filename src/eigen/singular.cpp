// Lanczos finds eigenvectors V of A^H A, for a tall A or the adjoint of a wide one, and the triplets are those of A V.
// Squares hide the values far below the largest, so those are sought again with the larger ones projected out: the
// rounding of the two products is then in proportion to what is left.
#include "eigen/singular.hpp"

#include "eigen/pencil.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/rectangular.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;
using enum core::update_kind;

template <class T>
class triplet_search {
public:
    triplet_search(const context& ctx, basic_operator<T>& a, int64_t k, const eigs_options& options)
        : ctx_(ctx), a_(a), k_(k), options_(options) {}

    svds_result<T> run(vector_view<const T> start) {
        search(0, aim_, start);
        // A larger vector's error counts against the smaller ones, so it must be as small as rounding allows.
        if (largest_ && complete_ && passed() < k_ && aim_ > 0) search(0, 0, start);
        for (int64_t kept = 0; largest_ && complete_ && passed() < k_ && passed() > kept;)
            search(kept = passed(), 0, {});
        return result();
    }

private:
    using R = real_of<T>;
    static constexpr double epsilon = std::numeric_limits<R>::epsilon();

    void forth(vector_view<const T> x, vector_view<T> y) { wide_ ? a_.apply_adjoint(x, y) : a_.apply(x, y); }
    void back(vector_view<const T> x, vector_view<T> y) { wide_ ? a_.apply(x, y) : a_.apply_adjoint(x, y); }

    bool passes(int64_t j) const {
        const double s = values_[j], rounding = 100 * epsilon * norm_;
        return residuals_[j] <= std::max(std::max(aim_, default_tolerance<T>) * s, rounding) ||
               (!largest_ && residuals_[j] / norm_ * s <= rounding);
    }
    /// From the largest.
    int64_t passed() const {
        int64_t count = 0;
        while (count < k_ && passes(count)) ++count;
        return count;
    }

    /// Replaces all vectors but the first `kept`.
    void search(int64_t kept, double tolerance, vector_view<const T> start) {
        buffer<T> work(ctx_, cols_), between(ctx_, rows_);
        gram_schmidt<T> passes(ctx_, kept);
        const auto confine = [&](vector_view<T> x) { passes.take_off(v_.columns(0, kept), x); };
        auto map = for_lanczos<T>(work, [&](vector_view<const T> x, vector_view<T> y) {
            const auto to_unit = static_cast<R>(1 / unit_);
            if (in_one_pass_) {
                in_one_pass_->apply_both(
                    {.x = core::to_native(x.data), .of_product = to_unit, .y = core::to_native(y.data)});
            } else {
                forth(x, between);
                update_vector<T>(ctx_, scale, to_unit, {}, between);
                back(between, y);
            }
            update_vector<T>(ctx_, scale, to_unit, {}, y);
            confine(y);
        });
        // The largest need few products, which a filter would only multiply.
        map.solves = largest_;
        map.work = 40 * rows_;
        eigs_options stage = options_;
        stage.tolerance = tolerance;
        stage.progress = [&](int64_t products, int64_t converged) {
            return !options_.progress || options_.progress(products_ + products, kept + converged);
        };
        if (options_.max_products) stage.max_products = std::max<int64_t>(*options_.max_products - products_, 0);
        subspace<T> rest{.excluded = kept};
        if (kept > 0) rest.confine = confine;
        const eigs_result<T> found = lanczos<T>(ctx_, map, k_ - kept, stage, start, rest);
        products_ += found.products;
        complete_ = found.complete;
        norm_ = std::max(norm_, std::sqrt(found.norm) * unit_);
        for (int64_t j = kept; j < k_; ++j) {
            copy_values(ctx_, found.matrix().column(k_ - 1 - j), v_.view(j));
            v_.reorthogonalise(j);
        }
        extract();
    }

    /// From A V = U R and the singular values of R.
    void extract() {
        small_of<T> r{k_, k_};
        for (int64_t j = 0; j < k_; ++j) {
            forth(v_.view(j), u_.view(j));
            const std::vector<T> column = u_.expand(j);
            for (int64_t i = 0; i <= j; ++i) r(i, j) = column[i];
            if (column[j] == T{0}) u_.draw(j);
        }
        const auto found = triplets_of(r);
        for (const auto& [vectors, by] : {std::pair(&u_, &found.left), std::pair(&v_, &found.right)}) {
            std::vector<T> y;
            for (int64_t j = 0; j < k_; ++j)
                for (int64_t i = 0; i < k_; ++i) y.push_back(static_cast<T>((*by)(i, j)));
            vectors->rotate(0, k_, y);
        }
        values_ = found.values;
        norm_ = std::max(norm_, values_[0]);
        buffer<T> left(ctx_, rows_), right(ctx_, cols_);
        for (int64_t j = 0; j < k_; ++j) {
            if (in_one_pass_) {
                in_one_pass_->apply_both({.x = v_.column(j),
                                          .ax = core::to_native(left.data()),
                                          .of_product = 0,
                                          .u = u_.column(j),
                                          .y = core::to_native(right.data())});
            } else {
                forth(v_.view(j), left);
                back(u_.view(j), right);
            }
            update_vector<T>(ctx_, axpy, static_cast<R>(-values_[j]), u_.view(j), left);
            update_vector<T>(ctx_, axpy, static_cast<R>(-values_[j]), v_.view(j), right);
            residuals_[j] = std::max(norm2<T>(ctx_, left), norm2<T>(ctx_, right));
        }
        products_ += k_;
    }

    svds_result<T> result() {
        svds_result<T> r{{}, buffer<T>(ctx_, rows_ * k_), buffer<T>(ctx_, cols_ * k_)};
        for (int64_t place = 0, j = k_ - 1; j >= 0; ++place, --j) {
            r.values.push_back(static_cast<R>(values_[j]));
            r.residuals.push_back(residuals_[j]);
            if (!passes(j)) r.unconverged.push_back(place);
            copy_values(ctx_, u_.view(j), vector_view(r.left.data() + place * rows_, rows_));
            copy_values(ctx_, v_.view(j), vector_view(r.right.data() + place * cols_, cols_));
        }
        if (wide_) std::swap(r.left, r.right);
        r.complete = complete_;
        r.products = products_;
        ctx_.synchronize();
        return r;
    }

    context ctx_;
    basic_operator<T>& a_;
    int64_t k_;
    const eigs_options& options_;
    bool wide_ = a_.rows() < a_.cols(), largest_ = options_.which == spectrum_end::largest, complete_ = true;
    round_trip_operator<T>* in_one_pass_ = wide_ ? nullptr : dynamic_cast<round_trip_operator<T>*>(&a_);
    int64_t rows_ = std::max(a_.rows(), a_.cols()), cols_ = std::min(a_.rows(), a_.cols()), products_ = 0;
    double aim_ = options_.tolerance.value_or(default_tolerance<T>), unit_ = unit_of("svds", ctx_, a_), norm_ = 0;
    /// By descending values.
    basis<T> u_{ctx_, rows_, k_}, v_{ctx_, cols_, k_};
    std::vector<double> values_, residuals_ = std::vector<double>(k_);
};

}  // namespace

template <scalar T>
svds_result<T> singular_triplets(const context& ctx, basic_operator<T>& a, int64_t k, const eigs_options& options,
                                 vector_view<const T> start) {
    return triplet_search<T>(ctx, a, k, options).run(start);
}

#define INSTANTIATE(T) template decltype(singular_triplets<T>) singular_triplets<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
