#include "trivet/factorize.hpp"

#include "api/direct_checks.hpp"
#include "direct/inverse.hpp"
#include "direct/queries.hpp"
#include "matrix/blocks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

using direct::routine;

const char* name_of(factorization_kind kind) {
    constexpr std::array names{"auto", "cholesky", "ldl", "lu"};
    const auto number = static_cast<std::size_t>(kind);
    require(number < names.size(), routine, "there is no kind of factorisation {}", static_cast<int>(kind));
    return names[number];
}

template <scalar T>
template <sparse_index I>
symbolic_factorization<T>::symbolic_factorization(const context& ctx, csr_view<const T, I> a,
                                                  const factorize_options& options) {
    const auto of = direct::checked_problem(ctx, a, options);
    buffer<T> values(ctx, of->pattern.entries());
    of->pattern.template store<T>({a.values, a.nnz}, values);
    analysis_ = direct::analyse(of, values, options.kind, direct::coverage::least_fill);
}

template <scalar T>
const factorization_report& symbolic_factorization<T>::prediction() const {
    return analysis_->prediction;
}

template <scalar T>
struct factorization<T>::state : direct::solver<T> {
    using direct::solver<T>::solver;

    direct::solver<T>& ready() { return this->check_ready(), *this; }

    direct::inverter<T> inverse;
};

template <scalar T>
factorization<T>::factorization(const symbolic_factorization<T>& symbolic, vector_view<const T> values)
    : state_(std::make_unique<state>(symbolic.analysis_)) {
    update(values);
}

template <scalar T>
factorization<T>::factorization(factorization&&) noexcept = default;
template <scalar T>
factorization<T>& factorization<T>::operator=(factorization&&) noexcept = default;
template <scalar T>
factorization<T>::~factorization() = default;

template <scalar T>
void factorization<T>::update(vector_view<const T> values) {
    check_vector("factorization::update", "values", values, state_->of().pattern.given_entries(), "entries");
    state_->update(values);
}

template <scalar T>
refinement_report factorization<T>::solve(vector_view<const T> b, vector_view<T> x, op operation) {
    check_vector("factorization::solve", "b", b, rows(), "rows");
    check_vector("factorization::solve", "x", x, rows(), "columns");
    return state_->ready().solve(as_block(b), as_block(x), operation, state_->of().options.accept_nearly_singular);
}

template <scalar T>
refinement_report factorization<T>::solve(matrix_view<const T> b, matrix_view<T> x, op operation) {
    check_blocks("factorization::solve", rows(), b, x);
    return state_->ready().solve(b, x, operation, state_->of().options.accept_nearly_singular);
}

template <scalar T>
void factorization<T>::apply(vector_view<const T> b, vector_view<T> x, op operation) {
    check_vector("factorization::apply", "b", b, rows(), "rows");
    check_vector("factorization::apply", "x", x, rows(), "columns");
    state_->ready().apply(as_block(b), as_block(x), operation);
}

template <scalar T>
void factorization<T>::apply(matrix_view<const T> b, matrix_view<T> x, op operation) {
    check_blocks("factorization::apply", rows(), b, x);
    state_->ready().apply(b, x, operation);
}

template <scalar T>
matrix_inertia factorization<T>::inertia() {
    return state_->ready().inertia();
}
template <scalar T>
log_determinant<T> factorization<T>::slogdet() {
    return direct::slogdet(state_->ready());
}
template <scalar T>
double factorization<T>::rcond() {
    return direct::rcond(state_->ready());
}
template <scalar T>
triangular_factors<T> factorization<T>::factors() {
    return direct::export_factors(state_->ready());
}

template <scalar T>
void factorization<T>::selected_inverse(vector_view<T> values, op operation) {
    check_vector("factorization::selected_inverse", "values", values, state_->of().pattern.given_entries(), "entries");
    state_->inverse.entries(state_->ready(), values, operation);
}
template <scalar T>
void factorization<T>::inverse_diagonal(vector_view<T> diagonal) {
    check_vector("factorization::inverse_diagonal", "diagonal", diagonal, rows(), "rows");
    state_->inverse.diagonal(state_->ready(), diagonal);
}
template <scalar T>
void factorization<T>::sample(matrix_view<const T> z, matrix_view<T> x) {
    check_blocks("factorization::sample", rows(), z, x);
    direct::sample(state_->ready(), z, x);
}

template <scalar T>
symbolic_factorization<T> factorization<T>::symbolic() const {
    return symbolic_factorization<T>(state_->plan());
}
template <scalar T>
std::int64_t factorization<T>::rows() const {
    return state_->of().pattern.rows();
}
template <scalar T>
const factorization_report& factorization<T>::report() const {
    return state_->report();
}

#define INSTANTIATE(T)                        \
    template class symbolic_factorization<T>; \
    template class factorization<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)
#define INSTANTIATE_BOTH(T, I)                                                                       \
    template symbolic_factorization<T>::symbolic_factorization(const context&, csr_view<const T, I>, \
                                                               const factorize_options&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_BOTH)

}  // namespace trivet
