#include "precond/registry.hpp"

namespace trivet::precond {
namespace {

/// A itself, perhaps renumbered, and perhaps with a preconditioner of the list beside it.
template <class T, class I, class V = core::native<T>>
class product_system final : public matrix_system<T> {
public:
    explicit product_system(const system_recipe<T, I>& recipe)
        : matrix_system<T>(recipe.a.ctx(), recipe.a.rows()),
          given_(recipe.a),
          kind_(recipe.strategy.precond),
          options_(recipe.options),
          analysis_(recipe.analysis),
          renumbered_(renumber(recipe)) {
        if (recipe.colours) this->numbers = recipe.colours->numbers();
    }

    preconditioner_report refresh(bool hermitian) override {
        if (renumbered_ && own_) renumbered_->assign({given_.view().values, given_.view().nnz});
        const csr_view<const T, I> a = matrix().view();
        pack();
        if (!registry::find(kind_)) return {};
        if (own_)
            own_->update({a.values, a.nnz});
        else
            own_ = make<T, I>({this->ctx, kind_, a, options_, &matrix(), hermitian, analysis_, true});
        this->m = own_.get();
        return own_->report();
    }

    void multiply(const V* x, V* y, core::product_request<V> request) override {
        product_.value().multiply({.x = x, .y = y, .request = request});
    }

private:
    static std::optional<sorted_matrix<T, I>> renumber(const system_recipe<T, I>& recipe) {
        if (!recipe.colours) return {};
        return sorted_matrix<T, I>(recipe.a.ctx(), recipe.a.view(), recipe.colours->numbers());
    }
    /// Most matrices never get new values, so only the second ones find the entries' sources.
    void pack() {
        const core::pattern<I> a = matrix().pattern();
        if (!product_ && !has_sources_) return void(product_.emplace(this->ctx, a, matrix().values()));
        if (!std::exchange(has_sources_, true)) product_.reset();
        if (!product_) product_.emplace(this->ctx, select_all<I>(this->ctx, a));
        product_->take({matrix().values(), a.nnz});
    }
    const sorted_matrix<T, I>& matrix() const { return renumbered_ ? *renumbered_ : given_; }

    const sorted_matrix<T, I>& given_;
    preconditioner kind_;
    preconditioner_options options_;
    const lu::analysis* analysis_;
    std::optional<sorted_matrix<T, I>> renumbered_;
    std::optional<packed_matrix<V, I>> product_;
    bool has_sources_ = false;
    std::unique_ptr<basic_preconditioner<T>> own_;
};

}  // namespace

template <scalar T, sparse_index I>
std::unique_ptr<matrix_system<T>> make_system(const system_recipe<T, I>& recipe) {
    const entry* found = registry::find(recipe.strategy.precond);
    splitter<T, I>* split = found ? found->functions.get<splitter<T, I>>() : nullptr;
    std::unique_ptr<matrix_system<T>> system = split ? split(recipe) : nullptr;
    if (!system) system = std::make_unique<product_system<T, I>>(recipe);
    return system;
}

#define INSTANTIATE(T, I) template decltype(make_system<T, I>) make_system<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::precond
