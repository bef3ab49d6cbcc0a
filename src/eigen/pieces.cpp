#include "eigen/pieces.hpp"

#include <numeric>

#include "matrix/download.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {

template <scalar T>
buffer<T> flat_vectors(const pencil<T>& problem, std::int64_t most) {
    constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();
    const context& ctx = problem.ctx();
    const csr_view<const T, std::int32_t> k = dynamic_cast<stored_operator<T>&>(problem.k()).matrix().view();
    buffer<T> ones(ctx, k.rows), sums(ctx, k.rows);
    update_vector<T>(ctx, core::update_kind::fill, 1, {}, ones);
    spmv<T>(ctx, op::none, 1, k, ones, 0, sums);
    if (norm2<T>(ctx, sums) > 16 * epsilon * problem.size() * std::sqrt(static_cast<double>(k.rows)))
        return buffer<T>(ctx);

    const auto offsets = download(ctx, k.offsets, k.rows + 1), columns = download(ctx, k.indices, k.nnz);
    const auto values = download(ctx, k.values, k.nnz);
    std::vector<int> root(k.rows);
    std::iota(root.begin(), root.end(), 0);
    const auto root_of = [&](int i) {
        while (root[i] != i) i = root[i] = root[root[i]];
        return i;
    };
    for (int i = 0; i < k.rows; ++i)
        for (int p = offsets[i]; p < offsets[i + 1]; ++p) {
            if (columns[p] == i || values[p] == T{0}) continue;
            if (std::real(values[p]) > 0 || std::imag(values[p]) != 0) return buffer<T>(ctx);
            const int own = root_of(i), other = root_of(columns[p]);
            root[std::max(own, other)] = std::min(own, other);
        }

    // A piece's root is its first row.
    std::vector<T> flat;
    std::vector<std::int64_t> number(k.rows);
    std::int64_t pieces = 0;
    for (int i = 0; i < k.rows; ++i) {
        number[i] = root_of(i) == i ? pieces++ : number[root_of(i)];
        flat.resize(std::min(pieces, most) * k.rows);
        if (number[i] < most) flat[number[i] * k.rows + i] = 1;
    }
    return buffer(ctx, flat);
}

#define INSTANTIATE(T) template decltype(flat_vectors<T>) flat_vectors<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
