#include "faces/internal.hpp"
#include "matrix/direct_product.hpp"
#include "matrix/vector.hpp"
#include "runtime/blas.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::faces {
namespace {

core::update_kind to_core(update_kind kind) {
    switch (kind) {
        case update_kind::fill:
            return core::update_kind::fill;
        case update_kind::copy:
            return core::update_kind::copy;
        case update_kind::shift:
            return core::update_kind::shift;
        case update_kind::scale:
            return core::update_kind::scale;
        case update_kind::axpy:
            break;
    }
    return core::update_kind::axpy;
}

}  // namespace

template <class T>
void update_vector(const context& ctx, update_kind kind, in<T> alpha, in_vector<T> x, vector_view<T> y) {
    trivet::update_vector<T>(ctx, to_core(kind), alpha, x, y);
}

template <scalar T>
real_of<T> norm2(const context& ctx, vector_view<const T> x) {
    return trivet::norm2<T>(ctx, x);
}

void inner_products(matrix_view<const double> a, matrix_view<const double> b, matrix_view<double> c) {
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, a.cols, b.cols, a.rows, 1, a.data, a.ld, b.data, b.ld, 0,
                c.data, c.ld);
}

template <scalar T>
void symmetric_spmv(const context& ctx, bool conjugate, multiplier<T> alpha, csr_view<const T, std::int32_t> a,
                    vector_view<const T> x, multiplier<T> beta, vector_view<T> y) {
    trivet::symmetric_spmv<T>(ctx, conjugate, alpha, a, x, beta, y);
}

#define INSTANTIATE(T)                                    \
    template decltype(update_vector<T>) update_vector<T>; \
    template decltype(norm2<T>) norm2<T>;                 \
    template decltype(symmetric_spmv<T>) symmetric_spmv<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)
template decltype(update_vector<std::int32_t>) update_vector<std::int32_t>;

}  // namespace trivet::faces
