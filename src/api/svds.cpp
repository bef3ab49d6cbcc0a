#include "api/eigs.hpp"
#include "eigen/singular.hpp"
#include "matrix/rectangular.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

using std::int64_t;

template <scalar T>
svds_result<T> svds(const context& ctx, basic_operator<T>& a, int64_t k, const eigs_options& options,
                    in_vector<T> start) {
    const int64_t count = std::min(a.rows(), a.cols());
    require(k >= 0 && k <= count, "svds", "k is {}, but A has {} singular values", k, count);
    require(options.which == spectrum_end::largest || options.which == spectrum_end::smallest, "svds",
            "`which` must be largest or smallest");
    require(start.size == 0 || start.size == count, "svds", "the start has {} entries, but needs {}", start.size,
            count);
    check_request(ctx, count, k, options, start);
    if (k == 0) return {.values = {}, .left = buffer<T>(ctx), .right = buffer<T>(ctx), .complete = true};
    return solvers::singular_triplets(ctx, a, k, options, start);
}

template <scalar T, sparse_index I>
svds_result<T> svds(const context& ctx, csr_view<const T, I> a, int64_t k, const eigs_options& options,
                    in_vector<T> start) {
    check_csr("svds", "A", a);
    return svds<T>(ctx, *rectangular_operator(ctx, a), k, options, start);
}

#define INSTANTIATE_OPERATOR(T) \
    template svds_result<T> svds<T>(const context&, basic_operator<T>&, int64_t, const eigs_options&, in_vector<T>);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_OPERATOR)
#define INSTANTIATE(T, I) \
    template svds_result<T> svds(const context&, csr_view<const T, I>, int64_t, const eigs_options&, in_vector<T>);
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
