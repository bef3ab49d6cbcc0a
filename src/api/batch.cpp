#include "direct/batch.hpp"

#include "api/direct_checks.hpp"
#include "matrix/blocks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

constexpr std::string_view routine = "batch_factorization";

template <class T>
void check_values(vector_view<T> values, std::int64_t systems, std::int64_t entries) {
    require(values.size == systems * entries, routine, "there are {} values, but {} systems have {} entries each",
            values.size, systems, entries);
    check_vector(routine, "values", values, values.size, "entries");
}

}  // namespace

template <scalar T>
struct batch_factorization<T>::state : direct::batch<T> {
    using direct::batch<T>::batch;

    direct::batch<T>& ready() { return this->check_ready(), *this; }
    std::int64_t entries() const { return this->plan().one->of->pattern.given_entries(); }
};

template <scalar T>
template <sparse_index I>
batch_factorization<T>::batch_factorization(const context& ctx, csr_view<const T, I> pattern, std::int64_t systems,
                                            in_vector<T> values, const factorize_options& options) {
    require(systems > 0 && systems <= INT32_MAX, routine, "a batch has from 1 to {} systems, not {}", INT32_MAX,
            systems);
    pattern.values = values.data;
    const auto one = direct::checked_problem(ctx, pattern, options, systems);
    check_values(values, systems, pattern.nnz);
    state_ = std::make_unique<state>(direct::analyse_batch(one, values));
    update(values);
}

template <scalar T>
batch_factorization<T>::batch_factorization(const batch_factorization& model, vector_view<const T> values)
    : state_(std::make_unique<state>(model.state_->plan())) {
    update(values);
}

template <scalar T>
batch_factorization<T>::batch_factorization(batch_factorization&&) noexcept = default;
template <scalar T>
batch_factorization<T>& batch_factorization<T>::operator=(batch_factorization&&) noexcept = default;
template <scalar T>
batch_factorization<T>::~batch_factorization() = default;

template <scalar T>
void batch_factorization<T>::update(vector_view<const T> values) {
    check_values(values, systems(), state_->entries());
    state_->update(values);
}

template <scalar T>
void batch_factorization<T>::solve(vector_view<const T> b, vector_view<T> x, op operation) {
    check_vector(routine, "b", b, systems() * rows(), "rows in all its systems");
    check_vector(routine, "x", x, systems() * rows(), "columns in all its systems");
    state_->ready().solve(as_block(b), as_block(x), operation);
}

template <scalar T>
void batch_factorization<T>::solve(matrix_view<const T> b, matrix_view<T> x, op operation) {
    require(b.rows == systems() * rows(), routine, "b has {} rows, but {} systems have {} each", b.rows, systems(),
            rows());
    check_blocks(routine, b.rows, b, x);
    state_->ready().solve(b, x, operation);
}

template <scalar T>
std::vector<matrix_inertia> batch_factorization<T>::inertia() {
    return state_->ready().inertia();
}
template <scalar T>
std::vector<log_determinant<T>> batch_factorization<T>::slogdet() {
    return state_->ready().slogdet();
}
template <scalar T>
void batch_factorization<T>::selected_inverse(vector_view<T> values, op operation) {
    check_values(values, systems(), state_->entries());
    state_->ready().selected_inverse(values, operation);
}

template <scalar T>
const std::vector<system_verdict>& batch_factorization<T>::verdicts() const {
    return state_->verdicts();
}
template <scalar T>
std::int64_t batch_factorization<T>::systems() const {
    return state_->pattern().systems();
}
template <scalar T>
std::int64_t batch_factorization<T>::rows() const {
    return state_->pattern().system_rows();
}
template <scalar T>
const factorization_report& batch_factorization<T>::prediction() const {
    return state_->plan().all->prediction;
}

#define INSTANTIATE(T) template class batch_factorization<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)
#define INSTANTIATE_BOTH(T, I)                                                                               \
    template batch_factorization<T>::batch_factorization(const context&, csr_view<const T, I>, std::int64_t, \
                                                         in_vector<T>, const factorize_options&);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE_BOTH)

}  // namespace trivet
