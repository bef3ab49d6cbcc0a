// Operands of the generic interfaces, and the calls on them, under rocSPARSE's names or hipSPARSE's.
#pragma once

#include "compat/refusals.hpp"
#include "compat/triangular_oracle.hpp"

namespace trivet::test {

/// Sorted rows, with a diagonal that dominates both its row and its column.
inline sparse dominant_matrix(precision p, int rows, int cols) {
    dice luck(rows + cols);
    sparse a{rows, cols};
    for (int i = 0; i < rows; ++i)
        for (int j = 0; j < cols; ++j)
            if (i == j || luck.one_in(4))
                a.entries.push_back({i, j, p.round(i == j ? 3.0 + luck.value() : luck.value() / (1.0 * rows))});
    return a;
}

inline numbers random_numbers(precision p, int count) { return rounded(p, dice(count).vector<wide>(count)); }

/// Every part is within a few roundings of numbers of size 1.
inline testing::AssertionResult matches(precision p, const numbers& expected, const numbers& found) {
    return near(p, expected, found, 8 * p.eps());
}

/// Calls one of two routines that take the same arguments, as `hip` says.
#define VENDOR(theirs, hips, ...) (hip ? int{hips(__VA_ARGS__)} : int{theirs(__VA_ARGS__)})

enum class storage { csr32, csr64, csr_mixed, coo32, coo64 };

class generic_problem {
public:
    /// COO gets its entries in no order.
    generic_problem(bool hip, precision p, sparse a, storage form, triangle_options o = {}, bool device_scalars = false)
        : hip(hip), p(p), operation(o.operation), place(device_scalars ? array::device : array::host) {
        const bool coo = form >= storage::coo32;
        const bool wide_columns = form == storage::csr64 || form == storage::coo64;
        const bool wide_rows = wide_columns || form == storage::csr_mixed;
        if (coo) dice(1).shuffle(a.entries);
        const compressed host(a, o.base);
        std::vector<int> rows = host.ptr;
        if (coo) rows.clear();
        for (const entry& e : a.entries)
            if (coo) rows.push_back(static_cast<int>(e.row) + o.base);
        row_array = indices(rows, wide_rows), columns = indices(host.ind, wide_columns), val = array(p, host.val);

        const word r = 2 + wide_rows, c = 2 + wide_columns, base = o.base, made = &mat, m = static_cast<int>(a.rows),
                   n = static_cast<int>(a.cols), nnz = static_cast<int>(a.entries.size());
        EXPECT_OK(coo ? VENDOR(rocsparse_create_coo_descr, hipsparseCreateCoo, made, m, n, nnz, row_array, columns, val,
                               c, base, type())
                      : VENDOR(rocsparse_create_csr_descr, hipsparseCreateCsr, made, m, n, nnz, row_array, columns, val,
                               r, c, base, type()));
        choose(o);
        EXPECT_OK(rocsparse_set_stream(handle, stream));
        EXPECT_OK(rocsparse_set_pointer_mode(handle, rocsparse_pointer_mode(device_scalars)));
    }
    generic_problem(const generic_problem&) = delete;
    ~generic_problem() { EXPECT_OK(VENDOR(rocsparse_destroy_spmat_descr, hipsparseDestroySpMat, word(mat))); }

    void choose(triangle_options o) {
        operation = o.operation;
        const int values[] = {o.upper, o.unit};
        for (const int k : {0, 1})
            EXPECT_OK(VENDOR(rocsparse_spmat_set_attribute, hipsparseSpMatSetAttribute, word(mat), word(k), &values[k],
                             sizeof(int)));
    }
    word type() const {
        const std::size_t k = std::string_view("sdcz").find(p.letter);
        return hip ? std::array{0, 1, 4, 5}[k] : std::array{151, 152, 154, 155}[k];
    }
    word op(int number) const { return hip ? number : rocsparse_operation_none + number; }

    std::shared_ptr<void> vector(const array& values, int size) const {
        void* made = nullptr;
        EXPECT_OK(VENDOR(rocsparse_create_dnvec_descr, hipsparseCreateDnVec, word(&made), size, values, type()));
        return {made, [hip = hip](void* x) {
                    EXPECT_OK(VENDOR(rocsparse_destroy_dnvec_descr, hipsparseDestroyDnVec, word(x)));
                }};
    }
    std::shared_ptr<void> matrix(const array& values, int rows, int cols, int ld, bool by_rows) const {
        void* made = nullptr;
        const word order = hip ? 1 + by_rows : 1 - by_rows;
        EXPECT_OK(VENDOR(rocsparse_create_dnmat_descr, hipsparseCreateDnMat, word(&made), rows, cols, ld, values,
                         type(), order));
        return {made, [hip = hip](void* x) {
                    EXPECT_OK(VENDOR(rocsparse_destroy_dnmat_descr, hipsparseDestroyDnMat, word(x)));
                }};
    }

    /// One stage of each routine, numbered as in rocSPARSE.
    int spsv(int stage, word alpha, word x, word y) {
        if (!hip)
            return rocsparse_spsv(handle, op(operation), alpha, word(mat), x, y, type(), word(0), word(stage), &size,
                                  buffer);
#define ARGUMENTS handle, op(operation), alpha, word(mat), x, y, type(), word(0), for_vectors
        return stage == 1      ? hipsparseSpSV_bufferSize(ARGUMENTS, &size)
               : stage == 2    ? hipsparseSpSV_analysis(ARGUMENTS, buffer)
               : p.is_single() ? hipsparseSpSV_solve(ARGUMENTS, buffer)
                               : hipsparseSpSV_solve(ARGUMENTS);
#undef ARGUMENTS
    }
    int spsm(int stage, int on_b, word alpha, word b, word c) {
#define ARGUMENTS handle, op(operation), op(on_b), alpha, word(mat), b, c, type(), word(0)
        if (!hip) return rocsparse_spsm(ARGUMENTS, word(stage), &size, buffer);
        if (stage == 1) return hipsparseSpSM_bufferSize(ARGUMENTS, for_matrices, &size);
        return (stage == 2 ? hipsparseSpSM_analysis : hipsparseSpSM_solve)(ARGUMENTS, for_matrices, buffer);
#undef ARGUMENTS
    }
    int spmv(int stage, word alpha, word x, word beta, word y) {
#define ARGUMENTS handle, op(operation), alpha, word(mat), x, beta, y, type(), word(0)
        if (!hip) return rocsparse_spmv(ARGUMENTS, word(stage), &size, buffer);
        if (stage == 1) return hipsparseSpMV_bufferSize(ARGUMENTS, &size);
        return (stage == 2 ? hipsparseSpMV_preprocess : hipsparseSpMV)(ARGUMENTS, buffer);
#undef ARGUMENTS
    }
    int spmm(int stage, int on_b, word alpha, word b, word beta, word c) {
#define ARGUMENTS handle, op(operation), op(on_b), alpha, word(mat), b, beta, c, type(), word(0)
        if (!hip) return rocsparse_spmm(ARGUMENTS, word(stage), &size, buffer);
        if (stage == 1) return hipsparseSpMM_bufferSize(ARGUMENTS, &size);
        return (stage == 2 ? hipsparseSpMM_preprocess : hipsparseSpMM)(ARGUMENTS, buffer);
#undef ARGUMENTS
    }

    bool hip;
    precision p;
    int operation;
    array::place place;
    array row_array, columns, val, buffer = array(256);
    void* mat = nullptr;
    std::size_t size = 0;
    scoped_stream stream;
    sparse_handle handle;
    scoped<hipsparseSpSVDescr_t, hipsparseSpSV_createDescr, hipsparseSpSV_destroyDescr> for_vectors;
    scoped<hipsparseSpSMDescr_t, hipsparseSpSM_createDescr, hipsparseSpSM_destroyDescr> for_matrices;

private:
    /// A 64-bit index is a 32-bit one and a zero.
    static array indices(const std::vector<int>& values, bool wide_ones) {
        std::vector<int> halves(values.size() << wide_ones);
        for (std::size_t k = 0; k < values.size(); ++k) halves[k << wide_ones] = values[k];
        return array(halves);
    }
};

}  // namespace trivet::test
