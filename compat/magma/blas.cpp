// gemv and the vector routines.
#include <magma_lapack.h>

#include <limits>

#include "magma/queue.hpp"
#include "trivet/gemv.hpp"

namespace trivet::compat {
namespace {

/// Where a vector with a negative increment has its first element.
enum class first_element { at_far_end, at_pointer };

template <class T>
vector_view<standard<T>> strided(T* data, int length, int inc, first_element first = first_element::at_far_end) {
    const std::int64_t start = inc < 0 && first == first_element::at_far_end ? std::int64_t{1 - length} * inc : 0;
    return {to_standard(data) + start, length, inc};
}

template <class T>
void multiply(const char* routine, first_element first, magma_trans_t trans, int m, int n, T alpha, const T* a, int lda,
              const T* x, int incx, T beta, T* y, int incy, magma_queue_t queue) {
    const bool known = trans >= MagmaNoTrans && trans <= MagmaConjTrans, plain = trans == MagmaNoTrans;
    if (!all_legal(routine, {{1, known}, {2, m >= 0}, {3, n >= 0}, {6, lda >= m}, {8, incx != 0}, {11, incy != 0}}))
        return;
    if (m == 0 || n == 0 || (value_of(alpha) == standard<T>(0) && value_of(beta) == standard<T>(1))) return;
    magma_void_call(routine, [&] {
        gemv(lane_of(queue).ctx(), static_cast<op>(trans - MagmaNoTrans), value_of(alpha), {to_standard(a), m, n, lda},
             strided(x, plain ? n : m, incx, first), value_of(beta), strided(y, plain ? m : n, incy, first));
    });
}

template <class T>
void update(const char* routine, faces::update_kind kind, int n, T alpha, const T* x, int incx, T* y, int incy,
            magma_queue_t queue) {
    if (n <= 0) return;
    magma_void_call(routine, [&] {
        insist(x && y, fault::pointer, "a vector is a null pointer");
        insist(incy != 0 || n == 1, fault::value, "the increment of the output is 0");
        faces::update_vector(lane_of(queue).ctx(), kind, value_of(alpha), strided(x, n, incx), strided(y, n, incy));
    });
}

/// NaN if it fails.
template <class T>
auto norm_of(const char* routine, int n, const T* x, int incx, magma_queue_t queue) {
    using real = real_of<standard<T>>;
    if (n <= 0 || incx <= 0) return real{0};
    real norm = std::numeric_limits<real>::quiet_NaN();
    magma_void_call(routine, [&] {
        NEED_POINTER(x);
        norm = faces::norm2(lane_of(queue).ctx(), strided(x, n, incx));
    });
    return norm;
}

}  // namespace

#define DEFINE_GEMV(name, T, first)                                                                                \
    void name(magma_trans_t trans, int m, int n, T alpha, const T* a, int lda, const T* x, int incx, T beta, T* y, \
              int incy, magma_queue_t queue) {                                                                     \
        multiply(__func__, first_element::first, trans, m, n, alpha, a, lda, x, incx, beta, y, incy, queue);       \
    }

#define FORTRAN_GEMV(T)                                                                                    \
    const char *trans, const int *m, const int *n, const T *alpha, const T *a, const int *lda, const T *x, \
        const int *incx, const T *beta, T *y, const int *incy

#define DEFINE(p, T, R, norm)                                                                                       \
    DEFINE_GEMV(magma_##p##gemv, T, at_far_end)                                                                     \
    DEFINE_GEMV(magmablas_##p##gemv, T, at_pointer)                                                                 \
    void magma_##p##copy(int n, const T* x, int incx, T* y, int incy, magma_queue_t queue) {                        \
        update(__func__, faces::update_kind::copy, n, T{}, x, incx, y, incy, queue);                                \
    }                                                                                                               \
    void magma_##p##scal(int n, T alpha, T* x, int incx, magma_queue_t queue) {                                     \
        if (incx > 0) update(__func__, faces::update_kind::scale, n, alpha, x, incx, x, incx, queue);               \
    }                                                                                                               \
    void magma_##p##axpy(int n, T alpha, const T* x, int incx, T* y, int incy, magma_queue_t queue) {               \
        if (value_of(alpha) != R{0}) update(__func__, faces::update_kind::axpy, n, alpha, x, incx, y, incy, queue); \
    }                                                                                                               \
    R magma_##norm##nrm2(int n, const T* x, int incx, magma_queue_t queue) {                                        \
        return norm_of(__func__, n, x, incx, queue);                                                                \
    }                                                                                                               \
    void p##gemv_(FORTRAN_GEMV(T), size_t trans_length);                                                            \
    void blasf77_##p##gemv(FORTRAN_GEMV(T)) { p##gemv_(trans, m, n, alpha, a, lda, x, incx, beta, y, incy, 1); }

extern "C" {
TRIVET_MAGMA_PRECISIONS(DEFINE)
}

}  // namespace trivet::compat
