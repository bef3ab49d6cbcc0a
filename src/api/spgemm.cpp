#include "trivet/spgemm.hpp"

#include "matrix/contiguous.hpp"
#include "matrix/sparse_product.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

using std::int64_t;

template <class T, class I>
struct full_product {
    csr_matrix<T, I> c;
    int64_t longest;
    /// Whether a row of B may name a column twice.
    bool duplicates;
};

template <class T, class I>
full_product<T, I> multiply(std::string_view routine, const context& ctx, csr_view<const T, I> a,
                            csr_view<const T, I> b) {
    check_csr(routine, "A", a);
    check_csr(routine, "B", b);
    require(a.cols == b.rows, routine, "A is {} x {}, but B is {} x {}", a.rows, a.cols, b.rows, b.cols);
    if (constexpr int64_t most = std::numeric_limits<std::int32_t>::max() - 1;
        std::max({a.rows, a.cols, b.cols}) > most)
        fail(errc::too_large, routine, "A is {} x {} and B has {} columns; the limit is {}", a.rows, a.cols, b.cols,
             most);
    first_rows unsorted(ctx);
    if (ctx.is_gpu())
        run_rows(ctx, rows_of(b.rows, b.nnz), core::find_unsorted<I>{core::pattern_of(b), unsorted.place()});
    const bool duplicates = unsorted.get().has_value();
    auto found = sparse_product<T, T, T, I>(ctx, a, b, nullptr, duplicates)
                     .finish(core::column_order::sorted, std::numeric_limits<I>::max(), false);
    if (!found.matrix)
        fail(errc::too_large, routine, "the product has {} entries, too many for 32-bit indices", found.entries);
    return {std::move(*found.matrix), found.longest, duplicates};
}

/// A copy of a matrix's pattern.
template <class T, class I>
class kept_pattern {
public:
    kept_pattern(const context& ctx, csr_view<const T, I> a)
        : shape_(a), offsets_(ctx, a.rows > 0 ? a.rows + 1 : 0), indices_(ctx, a.nnz) {
        ctx.copy(offsets_.data(), a.offsets, offsets_.bytes());
        ctx.copy(indices_.data(), a.indices, indices_.bytes());
    }
    int64_t entries() const { return shape_.nnz; }
    csr_view<const T, I> with(const T* values) const {
        return {shape_.rows, shape_.cols, shape_.nnz, offsets_.data(), indices_.data(), values, shape_.base};
    }

private:
    csr_view<const T, I> shape_;
    buffer<I> offsets_, indices_;
};

}  // namespace

template <scalar T, sparse_index I>
csr_matrix<T, I> spgemm(const context& ctx, csr_view<const T, I> a, csr_view<const T, I> b) {
    full_product<T, I> p = multiply("spgemm", ctx, a, b);
    ctx.synchronize();
    return std::move(p.c);
}

template <scalar T, sparse_index I>
struct spgemm_plan<T, I>::state {
    context ctx;
    full_product<T, I> p;
    kept_pattern<T, I> a, b;
};

template <scalar T, sparse_index I>
spgemm_plan<T, I>::spgemm_plan(const context& ctx, csr_view<const T, I> a, csr_view<const T, I> b)
    : state_(new state{ctx, multiply("spgemm_plan", ctx, a, b), {ctx, a}, {ctx, b}}) {
    ctx.synchronize();
}

template <scalar T, sparse_index I>
spgemm_plan<T, I>::spgemm_plan(spgemm_plan&&) noexcept = default;
template <scalar T, sparse_index I>
spgemm_plan<T, I>& spgemm_plan<T, I>::operator=(spgemm_plan&&) noexcept = default;
template <scalar T, sparse_index I>
spgemm_plan<T, I>::~spgemm_plan() = default;

template <scalar T, sparse_index I>
void spgemm_plan<T, I>::update(vector_view<const T> a_values, vector_view<const T> b_values) {
    state& s = *state_;
    check_vector("spgemm_plan::update", "a_values", a_values, s.a.entries(), "entries");
    require(b_values.size == s.b.entries() && (b_values.data || b_values.size == 0), "spgemm_plan::update",
            "b_values has {} entries, but B has {}", b_values.data ? b_values.size : 0, s.b.entries());
    contiguous of_a(s.ctx, a_values), of_b(s.ctx, b_values);
    sparse_product<T, T, T, I>(s.ctx, s.a.with(of_a.data()), s.b.with(of_b.data()), nullptr, s.p.duplicates)
        .fill(s.p.c.view(), s.p.longest, core::column_order::given);
}

template <scalar T, sparse_index I>
csr_view<const T, I> spgemm_plan<T, I>::product() const {
    return state_->p.c.cview();
}

#define INSTANTIATE(T, I)                         \
    template decltype(spgemm<T, I>) spgemm<T, I>; \
    template class spgemm_plan<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
