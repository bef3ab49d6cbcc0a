// Eisenstat's form of ILU(0) and IC(0). With A scaled to L + D + U, as a `split_system` has it, the method iterates on
//
//     (I + L)^-1 (L + D + U) (I + U)^-1 p  =  t + (I + L)^-1 (p + (D - 2 I) t),    t = (I + U)^-1 p,
//
// which reads each entry once, as the product alone would.
// Source: Eisenstat, SIAM J. Sci. Stat. Comput. 2(1), 1981.
#include "precond/eisenstat.hpp"

#include "precond/split_system.hpp"
#include "trivet/trsv.hpp"

namespace trivet::precond {
namespace {

using std::int64_t;

/// Eisenstat's form, by substitution.
template <class T, class I, class V = core::native<T>>
class natural_system : public split_system<T, I> {
public:
    explicit natural_system(const system_recipe<T, I>& recipe)
        : split_system<T, I>(recipe, recipe.options.factors.shift) {
        this->lower_ = select_side<I>(this->ctx, this->a_.pattern(), core::side::lower);
        this->diagonal_ = buffer<V>(this->ctx, this->unknowns);
    }

    void multiply(const V* x, V* y, core::product_request<V> request) override {
        solve(back_, x, t_.data());
        run(this->ctx, this->unknowns, core::add_scaled<V>{x, this->diagonal_.data(), t_.data(), right_side_.data()});
        solve(forth_, right_side_.data(), y);
        this->add_(this->unknowns, core::take_dots<V>{request, y, t_.data(), y});
    }
    void forward(V* v) override { solve(forth_, v, v); }
    void backward(V* v) override { solve(back_, v, v); }

private:
    void take(vector_view<const V> values) override {
        for (auto* plan : {&forth_, &back_}) plan->update({reinterpret_cast<const T*>(values.data), values.size});
    }
    void solve(trsv_plan<T, I>& plan, const V* b, V* x) {
        plan.solve(vector_view(reinterpret_cast<const T*>(b), this->unknowns),
                   vector_view(reinterpret_cast<T*>(x), this->unknowns));
    }

    trsv_plan<T, I> forth_{this->ctx, this->a_.view(), uplo::lower, diag::unit};
    trsv_plan<T, I> back_{this->ctx, this->a_.view(), uplo::upper, diag::unit};
    /// A GPU solves more slowly in place.
    buffer<V> t_{this->ctx, this->unknowns}, right_side_{this->ctx, this->unknowns};
};

/// Eisenstat's form, a colour at a time. The factors are exact in the first colour, so that drops out of the iteration;
/// with two colours, the vectors are half as long.
template <class T, class I, class V = core::native<T>>
class coloured_system : public split_system<T, I> {
public:
    explicit coloured_system(const system_recipe<T, I>& recipe)
        : split_system<T, I>(recipe, recipe.options.factors.shift),
          colours_(*recipe.colours),
          first_(colours_.starts[1]),
          l_(this->ctx, lower()),
          u_(this->ctx, select_side<I>(this->ctx, this->a_.pattern(), core::side::upper, colours_.numbers(), first_)),
          t_(this->ctx, two_colours() ? 0 : this->unknowns - first_),
          lower_solution_(this->ctx, this->unknowns) {
        this->numbers = colours_.numbers();
        this->solved_rows = first_;
        this->diagonal_ = buffer<V>(this->ctx, this->unknowns);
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
        const V* diagonal = this->diagonal_.data() + first_;
        if (two_colours())
            return l_.multiply({.x = u, .y = q, .alpha = minus, .b = p, .d = diagonal, .request = request},
                               colours_.rows_of(1));
        for (int colour = 1; colour < colours_.colours(); ++colour) {
            const int64_t i = colours_.starts[colour] - first_;
            l_.multiply({.x = u,
                         .y = u + first_ + i,
                         .alpha = minus,
                         .c = p + i,
                         .b = t + i,
                         .d = diagonal + i,
                         .request = gate},
                        colours_.rows_of(colour));
        }
        this->add_(this->rows(), core::take_dots<V>{request, u + first_, t, q});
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
    void take(vector_view<const V> values) override {
        l_.take(values);
        u_.take(values);
    }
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
std::unique_ptr<matrix_system<T>> make_eisenstat_system(const system_recipe<T, I>& recipe) {
    if (recipe.colours) return std::make_unique<coloured_system<T, I>>(recipe);
    return std::make_unique<natural_system<T, I>>(recipe);
}

#define INSTANTIATE(T, I) template decltype(make_eisenstat_system<T, I>) make_eisenstat_system<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::precond
