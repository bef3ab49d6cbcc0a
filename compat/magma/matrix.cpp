// The matrix object of magmasparse.h.
#include <cstdio>

#include "magma/queue.hpp"

namespace trivet::compat {
namespace {

void need_location(magma_location_t location) { NEED_ENUM(location, Magma_CPU, Magma_DEV); }

void need_shape(int rows, int cols) {
    NEED_SIZE(rows);
    NEED_SIZE(cols);
}

template <class Matrix>
void need_known_format(const Matrix& a) {
    insist(a.storage_type == Magma_DENSE || a.storage_type == Magma_CSR, fault::unsupported,
           "the format must be Magma_DENSE or Magma_CSR");
    need_shape(a.num_rows, a.num_cols);
    NEED_SIZE(a.nnz);
}

template <class Matrix>
std::size_t values_in(const Matrix& a) {
    return a.storage_type == Magma_DENSE ? static_cast<std::size_t>(a.num_rows) * a.num_cols : a.nnz;
}

template <class Matrix>
void release(Matrix& a) {
    const auto drop = [&](auto*&... arrays) {
        if (a.ownership && a.memory_location == Magma_DEV) (magma_free(arrays), ...);
        if (a.ownership && a.memory_location == Magma_CPU) (magma_free_cpu(arrays), ...);
        ((arrays = nullptr), ...);
    };
    // Callers may leave the arrays of other formats unset.
    drop(a.val);
    if (a.storage_type != Magma_DENSE) drop(a.row, a.col);
    a.num_rows = a.num_cols = a.nnz = a.true_nnz = 0;
}

/// A matrix that does not own its arrays and has none yet.
template <class Matrix>
Matrix describe(magma_storage_t format, magma_location_t location, int rows, int cols, std::int64_t nnz) {
    need_shape(rows, cols);
    insist(nnz <= INT32_MAX, fault::size, "the matrix has more entries than a magma_int_t can count");
    Matrix a{};
    a.storage_type = format;
    a.memory_location = location;
    a.sym = Magma_GENERAL;
    a.diagorder_type = Magma_VALUE;
    a.fill_mode = MagmaFull;
    a.num_rows = a.ld = rows;
    a.num_cols = a.max_nnz_row = cols;
    a.nnz = a.true_nnz = static_cast<int>(nnz);
    a.blocksize = a.numblocks = a.alignment = 1;
    a.major = MagmaColMajor;
    return a;
}

template <class Matrix, class T>
magma_int_t fill(Matrix* x, magma_location_t location, int rows, int cols, T value, magma_queue_t queue) {
    return magma_call([&] {
        NEED_POINTER(x);
        need_location(location);
        Matrix made = describe<Matrix>(Magma_DENSE, location, rows, cols, std::int64_t{rows} * cols);
        release(*x);
        made.ownership = MagmaTrue;
        made.val = static_cast<T*>(allocate(location, made.nnz, sizeof(T)));
        *x = made;
        const context ctx = location == Magma_DEV ? lane_of(queue).ctx() : context::cpu();
        faces::update_vector<standard<T>>(ctx, faces::update_kind::fill, value_of(value), {},
                                          {to_standard(x->val), x->nnz});
    });
}

template <class Matrix, class T>
magma_int_t wrap_dense(int m, int n, T* val, Matrix* x) {
    return magma_call([&] {
        answer(x, describe<Matrix>(Magma_DENSE, Magma_CPU, m, n, std::int64_t{m} * n));
        x->val = val;
    });
}

template <class Matrix, class T>
magma_int_t wrap_csr(int m, int n, int* row, int* col, T* val, Matrix* a) {
    return magma_call([&] {
        need_shape(m, n);
        insist(a && row, fault::pointer, "the matrix or its offsets are a null pointer");
        *a = describe<Matrix>(Magma_CSR, Magma_CPU, m, n, row[m]);
        a->row = row;
        a->col = col;
        a->val = val;
    });
}

/// Waits.
template <class Matrix>
Matrix copy_of(const Matrix& a, magma_location_t location, magma_queue_t queue) {
    Matrix b = describe<Matrix>(a.storage_type, location, a.num_rows, a.num_cols, a.nnz);
    b.sym = a.sym;
    b.diagorder_type = a.diagorder_type;
    b.fill_mode = a.fill_mode;
    b.max_nnz_row = a.max_nnz_row;
    b.diameter = a.diameter;
    b.true_nnz = a.true_nnz;
    b.major = a.major;
    b.ld = a.ld;
    b.ownership = MagmaTrue;
    const context ctx = lane_of(queue).ctx();
    const auto duplicate = [&]<class T>(T*& to, const T* from, std::size_t count) {
        to = static_cast<T*>(allocate(location, count, sizeof(T)));
        ctx.copy(to, from, count * sizeof(T));
    };
    try {
        duplicate(b.val, a.val, values_in(a));
        if (a.storage_type == Magma_CSR && a.row) {
            duplicate(b.row, a.row, a.num_rows + std::size_t{1});
            duplicate(b.col, a.col, a.nnz);
        }
        ctx.synchronize();
    } catch (...) {
        release(b);
        throw;
    }
    return b;
}

template <class Matrix>
void need_arrays(const Matrix& a) {
    need_known_format(a);
    insist(values_in(a) == 0 || (a.val && (a.storage_type == Magma_DENSE || (a.row && a.col))), fault::pointer,
           "an array of the matrix is a null pointer");
}

template <class Matrix>
magma_int_t transfer(const Matrix& a, Matrix* b, magma_location_t src, magma_location_t dst, magma_queue_t queue) {
    return magma_call([&] {
        NEED_POINTER(b);
        need_location(src);
        need_location(dst);
        need_arrays(a);
        // B goes first, to leave room, unless it is where A's arrays belong.
        if (b->val != a.val) release(*b);
        const Matrix copy = copy_of(a, dst, queue);
        release(*b);
        *b = copy;
    });
}

void print_value(double value) { value == 0 ? std::printf("   0.%4s", "") : std::printf(" %8.4f", value); }

template <class R>
void print_value(std::complex<R> z) {
    z == R{0} ? std::printf("   0.%14s", "") : std::printf(" %8.4f+%8.4fi", z.real(), z.imag());
}

template <class Matrix>
magma_int_t print(const Matrix& given, magma_queue_t queue) {
    return magma_call([&] {
        need_arrays(given);
        const bool fetched = given.memory_location == Magma_DEV;
        Matrix a = fetched ? copy_of(given, Magma_CPU, queue) : given;
        std::printf("visualizing matrix of size %d x %d with %d nonzeros:\n", a.num_rows, a.num_cols, a.nnz);
        for (std::int64_t i = 0; i < a.num_rows; ++i) {
            if (a.storage_type == Magma_DENSE) {
                // Row-major whatever `major` says, as in MAGMA.
                for (std::int64_t j = 0; j < a.num_cols; ++j) print_value(value_of(a.val[i * a.num_cols + j]));
            } else if (a.nnz > 0) {
                for (int k = a.row[i]; k < a.row[i + 1]; ++k) {
                    std::printf(" %d:", a.col[k]);
                    print_value(value_of(a.val[k]));
                }
            }
            std::putchar('\n');
        }
        if (fetched) release(a);
    });
}

}  // namespace

#define DEFINE(p, T, R, norm)                                                                                         \
    int magma_##p##vinit(magma_##p##_matrix* x, magma_location_t location, int rows, int cols, T value,               \
                         magma_queue_t queue) {                                                                       \
        return fill(x, location, rows, cols, value, queue);                                                           \
    }                                                                                                                 \
    int magma_##p##vset(int m, int n, T* val, magma_##p##_matrix* x, magma_queue_t) {                                 \
        return wrap_dense(m, n, val, x);                                                                              \
    }                                                                                                                 \
    int magma_##p##csrset(int m, int n, int* row, int* col, T* val, magma_##p##_matrix* a, magma_queue_t) {           \
        return wrap_csr(m, n, row, col, val, a);                                                                      \
    }                                                                                                                 \
    int magma_##p##mtransfer(magma_##p##_matrix a, magma_##p##_matrix* b, magma_location_t src, magma_location_t dst, \
                             magma_queue_t queue) {                                                                   \
        return transfer(a, b, src, dst, queue);                                                                       \
    }                                                                                                                 \
    int magma_##p##mfree(magma_##p##_matrix* a, magma_queue_t) {                                                      \
        return magma_call([&] {                                                                                       \
            NEED_POINTER(a);                                                                                          \
            release(*a);                                                                                              \
        });                                                                                                           \
    }                                                                                                                 \
    int magma_##p##print_matrix(magma_##p##_matrix a, magma_queue_t queue) { return print(a, queue); }

extern "C" {
TRIVET_MAGMA_PRECISIONS(DEFINE)
}

}  // namespace trivet::compat
