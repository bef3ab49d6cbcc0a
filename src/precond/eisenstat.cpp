// Systems with the preconditioner worked in. A is scaled on both sides so that its pivots become ones, which leaves
// L + D + U with D diagonal. For Jacobi, D is the identity and that is all. Eisenstat's form iterates on
//
//     (I + L)^-1 (L + D + U) (I + U)^-1 p  =  t + (I + L)^-1 (p + (D - 2 I) t),    t = (I + U)^-1 p,
//
// which reads each entry once, as the product alone would.
// Source: Eisenstat, SIAM J. Sci. Stat. Comput. 2(1), 1981.
#include "matrix/contiguous.hpp"
#include "precond/registry.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/trsv.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;

template <class T, class I, class V = core::native<T>>
class split_system : public matrix_system<V> {
public:
    explicit split_system(const system_recipe<T, I>& recipe)
        : matrix_system<V>(recipe.a.ctx(), recipe.a.rows()),
          a_(recipe.a),
          definite_(recipe.strategy.precond == preconditioner::ic0),
          may_shift_(recipe.options.shift && recipe.strategy.precond != preconditioner::jacobi) {
        this->left = left_.data();
        this->right = right_.data();
    }

    factor_report refresh(bool hermitian) override {
        const context& ctx = this->ctx;
        buffer<V> diagonal(ctx, this->rows), pivots(ctx, this->rows);
        factor_report report;
        factor_with_shifts(may_shift_, report, [&](double shift) {
            run(ctx, this->rows,
                core::shifted_diagonal<V, I>{a_.pattern(), a_.values(), this->numbers, static_cast<real_of<T>>(shift),
                                             this->solved_rows, definite_, diagonal.data()});
            copy_values(ctx, diagonal.cview(), pivots.view());
            if (lower_)
                diagonal_pivots<V, I>(ctx, *lower_, a_.pattern(), a_.values(), this->numbers, hermitian,
                                      {nullptr, pivots.data(), hermitian && definite_});
            first_rows bad(ctx);
            find_bad_pivot(ctx, pivots, diagonal, definite_, bad.place());
            return bad.get();
        });
        if (report.usable) scale(pivots);
        return report;
    }

protected:
    /// The scaled entries, in the order of A's.
    virtual void take(vector_view<const V> values) = 0;

    const sorted_matrix<T, I>& a_;
    /// The couplings between pivots; none for Jacobi.
    std::optional<selection<I>> lower_;
    /// D - taken I, where it is wanted.
    buffer<V> rest_{this->ctx};
    real_of<T> taken_ = 2;
    reducer add_{this->ctx};

private:
    void scale(const buffer<V>& pivots) {
        const context& ctx = this->ctx;
        buffer<double> moments(ctx, 2);
        add_(this->rows, core::scale_by_pivots<V>{pivots.data(), this->numbers, this->solved_rows, left_.data(),
                                                  right_.data(), weights_.data(), moments.data()});
        buffer<V> values(ctx, a_.view().nnz);
        const auto walk = walk_of<I>(ctx, a_.pattern());
        run(ctx, walk.indices(),
            core::scale_entries<V, I>{walk, a_.values(), left_.data(), right_.data(), this->numbers, taken_,
                                      values.data(), rest_.data()});
        take(values);

        // Weights that hardly vary are not worth their traffic.
        const std::vector<double> sums = moments.to_host();
        const double count = static_cast<double>(this->size()), mean = sums[0] / count;
        const bool even = sums[1] > 0 && sums[1] / count < 1.05 * mean * mean;
        this->weights = even ? nullptr : weights_.data() + this->solved_rows;
        this->unit = even ? std::sqrt(mean) : 1;
    }

    bool definite_, may_shift_;
    buffer<V> left_{this->ctx, this->rows};
    buffer<real_of<T>> right_{this->ctx, this->rows}, weights_{this->ctx, this->rows};
};

template <class T, class I, class V = core::native<T>>
class jacobi_system : public split_system<T, I> {
public:
    using split_system<T, I>::split_system;

    void multiply(const V* x, V* y, core::product_request<V> request) override {
        off_diagonal_.multiply({.x = x, .y = y, .c = x, .request = request});
    }

private:
    void take(vector_view<const V> values) override { off_diagonal_.take(values); }

    packed_matrix<V, I> off_diagonal_{this->ctx, select_side<I>(this->ctx, this->a_.pattern(), core::side::both)};
};

/// Eisenstat's form, by substitution.
template <class T, class I, class V = core::native<T>>
class natural_system : public split_system<T, I> {
public:
    explicit natural_system(const system_recipe<T, I>& recipe) : split_system<T, I>(recipe) {
        this->lower_ = select_side<I>(this->ctx, this->a_.pattern(), core::side::lower);
        this->rest_ = buffer<V>(this->ctx, this->rows);
    }

    void multiply(const V* x, V* y, core::product_request<V> request) override {
        solve(back_, x, t_.data());
        run(this->ctx, this->rows, core::add_scaled<V>{x, this->rest_.data(), t_.data(), right_side_.data()});
        solve(forth_, right_side_.data(), y);
        this->add_(this->rows, core::take_dots<V>{request, y, t_.data(), y});
    }
    void forward(V* v) override { solve(forth_, v, v); }
    void backward(V* v) override { solve(back_, v, v); }

private:
    void take(vector_view<const V> values) override {
        for (auto* plan : {&forth_, &back_}) plan->update({reinterpret_cast<const T*>(values.data), values.size});
    }
    void solve(trsv_plan<T, I>& plan, const V* b, V* x) {
        plan.solve(vector_view(reinterpret_cast<const T*>(b), this->rows),
                   vector_view(reinterpret_cast<T*>(x), this->rows));
    }

    trsv_plan<T, I> forth_{this->ctx, this->a_.view(), uplo::lower, diag::unit};
    trsv_plan<T, I> back_{this->ctx, this->a_.view(), uplo::upper, diag::unit};
    /// A GPU solves more slowly in place.
    buffer<V> t_{this->ctx, this->rows}, right_side_{this->ctx, this->rows};
};

/// Eisenstat's form, a colour at a time. The factors are exact in the first colour, so that drops out of the iteration;
/// with two colours, the vectors are half as long.
template <class T, class I, class V = core::native<T>>
class coloured_system : public split_system<T, I> {
public:
    explicit coloured_system(const system_recipe<T, I>& recipe)
        : split_system<T, I>(recipe),
          colours_(*recipe.colours),
          first_(colours_.starts[1]),
          l_(this->ctx, lower()),
          u_(this->ctx, select_side<I>(this->ctx, this->a_.pattern(), core::side::upper, colours_.numbers(), first_)),
          t_(this->ctx, two_colours() ? 0 : this->rows - first_),
          lower_solution_(this->ctx, this->rows) {
        this->numbers = colours_.numbers();
        this->solved_rows = first_;
        this->rest_ = buffer<V>(this->ctx, this->rows);
        this->taken_ = two_colours() ? 0 : 2;
    }

    void multiply(const V* p, V* q, core::product_request<V> request) override {
        const core::product_request<V> gate{.stop = request.stop};
        const V* t = two_colours() ? p : t_.data();
        V* u = lower_solution_.data();
        for (int colour = colours_.colours() - 1; colour > 0 && !two_colours(); --colour) {
            const int64_t i = colours_.starts[colour] - first_;
            u_.multiply({.x = t, .y = t_.data() + i, .alpha = minus, .c = p + i, .request = gate},
                        colours_.rows_of(colour));
        }
        u_.multiply({.x = t, .y = u, .request = gate}, colours_.rows_of(0));
        const V* rest = this->rest_.data() + first_;
        if (two_colours())
            return l_.multiply({.x = u, .y = q, .alpha = minus, .b = p, .d = rest, .request = request},
                               colours_.rows_of(1));
        for (int colour = 1; colour < colours_.colours(); ++colour) {
            const int64_t i = colours_.starts[colour] - first_;
            l_.multiply(
                {.x = u, .y = u + first_ + i, .alpha = minus, .c = p + i, .b = t + i, .d = rest + i, .request = gate},
                colours_.rows_of(colour));
        }
        this->add_(this->size(), core::take_dots<V>{request, u + first_, t, q});
    }

    void forward(V* v) override {
        for (int colour = 1; colour < colours_.colours(); ++colour) subtract(l_, v, v, colour);
    }
    void backward(V* v) override {
        for (int colour = colours_.colours() - 2; colour >= 0; --colour) subtract(u_, v + first_, v, colour);
    }

private:
    static constexpr core::native_multiplier<V> minus{-1, nullptr};

    bool two_colours() const { return colours_.colours() == 2; }
    /// One copy for the pivots, and one to pack.
    selection<I> lower() {
        const auto& kept =
            this->lower_.emplace(select_side<I>(this->ctx, this->a_.pattern(), core::side::lower, colours_.numbers()));
        return {kept.offsets.to(this->ctx), kept.columns.to(this->ctx), kept.sources.to(this->ctx)};
    }
    void take(vector_view<const V> values) override { l_.take(values), u_.take(values); }
    void subtract(packed_matrix<V, I>& triangle, const V* x, V* v, int colour) {
        V* own = v + colours_.starts[colour];
        triangle.multiply({.x = x, .y = own, .alpha = minus, .c = own}, colours_.rows_of(colour));
    }

    const core::colouring& colours_;
    int64_t first_;
    /// The columns of U, and so t, count from the second colour.
    packed_matrix<V, I> l_, u_;
    buffer<V> t_, lower_solution_;
};

}  // namespace

template <scalar T, sparse_index I>
std::unique_ptr<matrix_system<core::native<T>>> make_split_system(const system_recipe<T, I>& recipe) {
    if (recipe.strategy.precond == preconditioner::jacobi) return std::make_unique<jacobi_system<T, I>>(recipe);
    if (recipe.colours) return std::make_unique<coloured_system<T, I>>(recipe);
    return std::make_unique<natural_system<T, I>>(recipe);
}

#define INSTANTIATE(T, I) template decltype(make_split_system<T, I>) make_split_system<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::solvers
