#include "precond/registry.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

template <class T, class I, class V = core::native<T>>
class product_system : public matrix_system<V> {
public:
    explicit product_system(const system_recipe<T, I>& recipe)
        : matrix_system<V>(recipe.a.ctx(), recipe.a.rows()),
          given_(recipe.a),
          precond_(recipe.strategy.precond),
          options_{recipe.strategy.form == factor_form::sweeps ? recipe.options.sweeps : 0,
                   recipe.options.single_precision_factors, recipe.options.shift},
          renumbered_(renumber(recipe)),
          product_(this->ctx, select_all<I>(this->ctx, matrix().pattern())) {
        if (recipe.colours) this->numbers = recipe.colours->numbers();
        if (precond_ != preconditioner::ilu0 && precond_ != preconditioner::ic0) return;
        this->precondition = [this](const V* r, V* z) {
            factors_->apply({reinterpret_cast<const T*>(r), this->rows}, {reinterpret_cast<T*>(z), this->rows});
        };
    }

    factor_report refresh(bool /*hermitian*/) override {
        if (renumbered_ && factors_) renumbered_->assign({given_.view().values, given_.view().nnz});
        const csr_view<const T, I> a = matrix().view();
        product_.take({matrix().values(), a.nnz});
        if (precond_ != preconditioner::ilu0 && precond_ != preconditioner::ic0) return {};
        if (factors_)
            factors_->update({a.values, a.nnz});
        else
            factors_ = std::make_unique<incomplete_factor<T, I>>(
                this->ctx, a, precond_ == preconditioner::ic0 ? factor_kind::ic0 : factor_kind::ilu0, options_);
        return factors_->report();
    }

    void multiply(const V* x, V* y, core::product_request<V> request) override {
        product_.multiply({.x = x, .y = y, .request = request});
    }

private:
    static std::optional<sorted_matrix<T, I>> renumber(const system_recipe<T, I>& recipe) {
        if (!recipe.colours) return {};
        return sorted_matrix<T, I>(recipe.a.ctx(), recipe.a.view(), recipe.colours->numbers());
    }
    const sorted_matrix<T, I>& matrix() const { return renumbered_ ? *renumbered_ : given_; }

    const sorted_matrix<T, I>& given_;
    preconditioner precond_;
    factor_options options_;
    std::optional<sorted_matrix<T, I>> renumbered_;
    packed_matrix<V, I> product_;
    std::unique_ptr<incomplete_factor<T, I>> factors_;
};

}  // namespace

template <scalar T, sparse_index I>
std::unique_ptr<matrix_system<core::native<T>>> make_product_system(const system_recipe<T, I>& recipe) {
    return std::make_unique<product_system<T, I>>(recipe);
}

#define INSTANTIATE(T, I) template decltype(make_product_system<T, I>) make_product_system<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::solvers
