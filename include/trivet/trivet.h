/* trivet's C interface, for C99 and for other languages' foreign function interfaces.

   Each function is the C++ routine of the same name, whose header holds the full contract. Arrays are in the memory of
   the context; scalars, options and results are on the host. Rows, blocks and eigenvalues count from 0. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Enumerations are 32-bit integers, so that their size is fixed and any value can be checked. */
typedef int32_t trivet_status, trivet_scalar_type, trivet_index_type, trivet_op, trivet_uplo, trivet_diag,
    trivet_layout, trivet_itsv_stop, trivet_range_kind;

enum {
    TRIVET_SUCCESS = 0,
    TRIVET_INVALID_ARGUMENT = 1,
    TRIVET_INVALID_INPUT = 2,
    TRIVET_TOO_LARGE = 3,
    TRIVET_OUT_OF_MEMORY = 4,
    TRIVET_NO_DEVICE = 5,
    TRIVET_DEVICE_FAILURE = 6,
    TRIVET_ZERO_PIVOT = 7,
    TRIVET_IO_ERROR = 8,
    TRIVET_CANCELLED = 9,
    TRIVET_INTERNAL_ERROR = 100
};
/* A complex number is two reals, the real part first. */
enum { TRIVET_FLOAT = 1, TRIVET_DOUBLE = 2, TRIVET_COMPLEX_FLOAT = 3, TRIVET_COMPLEX_DOUBLE = 4 };
enum { TRIVET_INT32 = 32, TRIVET_INT64 = 64 };
enum { TRIVET_OP_NONE = 0, TRIVET_OP_TRANSPOSE = 1, TRIVET_OP_CONJUGATE_TRANSPOSE = 2 };
enum { TRIVET_LOWER = 0, TRIVET_UPPER = 1 };
enum { TRIVET_DIAG_STORED = 0, TRIVET_DIAG_UNIT = 1 };
enum { TRIVET_ROW_MAJOR = 0, TRIVET_COLUMN_MAJOR = 1 };
enum { TRIVET_ITSV_CONVERGED = 0, TRIVET_ITSV_LIMIT = 1 };
enum { TRIVET_RANGE_ALL = 0, TRIVET_RANGE_INDEX = 1, TRIVET_RANGE_VALUE = 2 };

const char* trivet_version(void);
/* The message of this thread's latest failure, valid until its next; empty if there has been none. */
const char* trivet_last_error(void);

/* Contexts. A plan keeps its context's state alive, so the two may be destroyed in any order. Destroying null is fine.
 */
typedef struct trivet_context trivet_context;

int trivet_gpu_available(void);
/* Hands back the GPU memory that trivet keeps for later calls. Waits. */
trivet_status trivet_release_gpu_memory(void);
/* 0 threads takes OpenMP's default. */
trivet_status trivet_context_create_cpu(int threads, trivet_context** ctx);
/* `stream` is a cudaStream_t. Ordinal -1 takes the thread's current GPU. */
trivet_status trivet_context_create_gpu(void* stream, int ordinal, trivet_context** ctx);
void trivet_context_destroy(trivet_context* ctx);
trivet_status trivet_context_set_stream(trivet_context* ctx, void* stream);
/* Orderings, factorisations and the tridiagonal eigensolvers tell `monitor` that `done` of the `total` parts of a stage
   are finished, from the calling thread. Anything but 0 ends the call with TRIVET_CANCELLED. Null takes it back. */
trivet_status trivet_context_set_monitor(trivet_context* ctx,
                                         int (*monitor)(void* data, const char* stage, int64_t done, int64_t total),
                                         void* data);
trivet_status trivet_synchronize(trivet_context* ctx);
trivet_status trivet_allocate(trivet_context* ctx, size_t bytes, void** memory);
trivet_status trivet_deallocate(trivet_context* ctx, void* memory);
/* Queued. Either side may be host memory, which must stay valid until trivet_synchronize. */
trivet_status trivet_copy(trivet_context* ctx, void* to, const void* from, size_t bytes);

/* Compressed sparse rows: rows + 1 offsets from base to nnz + base, and nnz column numbers plus base. */
typedef struct trivet_csr {
    trivet_scalar_type scalar_type;
    trivet_index_type index_type;
    int64_t rows, cols, nnz;
    void *offsets, *indices, *values;
    int32_t base;
} trivet_csr;

/* Element (i, j) is data[i * ld + j] when row-major, and data[i + j * ld] when column-major. */
typedef struct trivet_dense {
    trivet_scalar_type scalar_type;
    trivet_layout layout;
    int64_t rows, cols, ld;
    void* data;
} trivet_dense;

/* The other routines trust the contents of a matrix; this checks them. Waits. */
trivet_status trivet_validate(trivet_context* ctx, const trivet_csr* a);

/* Triangular solves, op(M) x = alpha b. Vectors are contiguous and of the matrix's scalar type, as is *alpha; a null
   `alpha` means 1. `update` takes new values on the same pattern. */
typedef struct trivet_trsv_plan trivet_trsv_plan;

trivet_status trivet_trsv_create(trivet_context* ctx, const trivet_csr* a, trivet_uplo part, trivet_diag diagonal,
                                 trivet_op op, trivet_trsv_plan** plan);
trivet_status trivet_trsv_update(trivet_trsv_plan* plan, const void* values);
/* Queued. A zero pivot gives Inf or NaN in its row of x, and in those that depend on it. */
trivet_status trivet_trsv_solve(trivet_trsv_plan* plan, const void* alpha, const void* b, void* x);
trivet_status trivet_trsv_solve_many(trivet_trsv_plan* plan, const void* alpha, const trivet_dense* b,
                                     const trivet_dense* x);
/* The first row whose diagonal entry is missing or zero, or -1. Waits. */
trivet_status trivet_trsv_zero_pivot(trivet_trsv_plan* plan, int64_t* row);
void trivet_trsv_destroy(trivet_trsv_plan* plan);

typedef struct trivet_itsv_plan trivet_itsv_plan;

typedef struct trivet_itsv_options {
    double tolerance; /* on max |alpha b - op(M) x|; if negative, every step is taken */
    int64_t max_steps, free_sweeps;
    double* history; /* null, or room on the host for the residual at each of max_steps tests */
} trivet_itsv_options;

typedef struct trivet_itsv_result {
    trivet_itsv_stop stop;
    int64_t steps, tests;
} trivet_itsv_result;

trivet_status trivet_itsv_create(trivet_context* ctx, const trivet_csr* a, trivet_uplo part, trivet_diag diagonal,
                                 trivet_op op, trivet_itsv_plan** plan);
trivet_status trivet_itsv_update(trivet_itsv_plan* plan, const void* values);
/* Iterates from the guess in x, and waits. Not converging is a result; a zero pivot fails with TRIVET_ZERO_PIVOT. */
trivet_status trivet_itsv_solve(trivet_itsv_plan* plan, const void* alpha, const void* b, void* x,
                                const trivet_itsv_options* options, trivet_itsv_result* result);
/* Queues `count` untested updates of the guess in x. A zero pivot gives Inf or NaN. */
trivet_status trivet_itsv_sweep(trivet_itsv_plan* plan, const void* alpha, const void* b, void* x, int64_t count);
void trivet_itsv_destroy(trivet_itsv_plan* plan);

/* Queued. `transposed` describes the CSC arrays as a matrix of a->cols rows. If its values are null, only the pattern
   is converted. */
trivet_status trivet_csr2csc(trivet_context* ctx, const trivet_csr* a, const trivet_csr* transposed);

/* Block sparse rows: a CSR matrix whose rows, cols and nnz count blocks, each of block_height x block_width values. */
typedef struct trivet_bsr {
    trivet_csr blocks;
    int32_t block_height, block_width;
    trivet_layout layout;
} trivet_bsr;

/* The first step, which waits. Takes the block shape, the base and room for ceil(a->rows / block_height) + 1 offsets
   from `out`; writes the offsets, and sets the types and the three counts. */
trivet_status trivet_count_blocks(trivet_context* ctx, const trivet_csr* a, trivet_bsr* out);
/* The second, queued, once `out` also has room for its indices and values. Duplicates add up. */
trivet_status trivet_csr2bsr(trivet_context* ctx, const trivet_csr* a, const trivet_bsr* out);
trivet_status trivet_bsr2csr(trivet_context* ctx, const trivet_bsr* a, const trivet_csr* out);

/* A real symmetric tridiagonal matrix: n diagonal and n - 1 off-diagonal entries. */
typedef struct trivet_tridiag {
    trivet_scalar_type scalar_type;
    int64_t n;
    const void *diagonal, *off_diagonal;
} trivet_tridiag;

/* All eigenvalues, `count` of them from number `first`, or those in (lower, upper]. A null range means all. */
typedef struct trivet_tridiag_range {
    trivet_range_kind by;
    int64_t first, count;
    double lower, upper;
} trivet_tridiag_range;

/* These three wait. Eigenvalues ascend, and `room` or the columns of `vectors` say how many `values` can hold.
   `failed` is the number of vectors that miss the bounds of tridiag.hpp; `failed_columns` is null, or has room on the
   host for one number for each column. */
trivet_status trivet_tridiag_count(trivet_context* ctx, const trivet_tridiag* t, const trivet_tridiag_range* range,
                                   int64_t* count);
trivet_status trivet_tridiag_eigenvalues(trivet_context* ctx, const trivet_tridiag* t,
                                         const trivet_tridiag_range* range, void* values, int64_t room, int64_t* count);
trivet_status trivet_tridiag_eigenpairs(trivet_context* ctx, const trivet_tridiag* t, const trivet_tridiag_range* range,
                                        void* values, const trivet_dense* vectors, int64_t* count, int64_t* failed,
                                        int64_t* failed_columns);

/* Queues y = alpha op(A) x + beta y. Element i of x is x[i * x_stride], also for a negative stride. A null `alpha`
   means 1, and a null `beta` 0. */
trivet_status trivet_gemv(trivet_context* ctx, trivet_op op, const void* alpha, const trivet_dense* a, const void* x,
                          int64_t x_stride, const void* beta, void* y, int64_t y_stride);

/* Queue y = alpha op(A) x + beta y on contiguous vectors, with the same defaults. */
trivet_status trivet_csrmv(trivet_context* ctx, trivet_op op, const void* alpha, const trivet_csr* a, const void* x,
                           const void* beta, void* y);
trivet_status trivet_bsrmv(trivet_context* ctx, trivet_op op, const void* alpha, const trivet_bsr* a, const void* x,
                           const void* beta, void* y);

/* C = A B, for matrices of the same types. `create` waits, and `update` queues the product of new values. */
typedef struct trivet_spgemm_plan trivet_spgemm_plan;
trivet_status trivet_spgemm_create(trivet_context* ctx, const trivet_csr* a, const trivet_csr* b,
                                   trivet_spgemm_plan** plan);
trivet_status trivet_spgemm_update(trivet_spgemm_plan* plan, const void* a_values, const void* b_values);
/* `c` borrows the plan's arrays, which the caller must not change. */
trivet_status trivet_spgemm_get(trivet_spgemm_plan* plan, trivet_csr* c);
void trivet_spgemm_destroy(trivet_spgemm_plan* plan);

/* A fill-reducing order of a square matrix, whose values may be null: a->rows numbers of its index type. Waits. */
typedef int32_t trivet_dissection_effort;
enum { TRIVET_DISSECTION_LEAST_FILL = 0, TRIVET_DISSECTION_QUICK = 1 };
trivet_status trivet_nested_dissection(trivet_context* ctx, const trivet_csr* a, trivet_dissection_effort effort,
                                       void* order);

/* Preconditioners, and the solution of A x = b. */
typedef int32_t trivet_method, trivet_preconditioner, trivet_ordering, trivet_factor_form, trivet_solve_stop,
    trivet_spectrum_end;
enum { TRIVET_AUTO = 0 };
enum { TRIVET_CG = 1, TRIVET_GMRES = 2, TRIVET_BICGSTAB = 3, TRIVET_MINRES = 4, TRIVET_FGMRES = 5 };
enum {
    TRIVET_NO_PRECONDITIONER = 1,
    TRIVET_JACOBI = 2,
    TRIVET_ILU0 = 3,
    TRIVET_IC0 = 4,
    TRIVET_CALLABLE = 5,
    TRIVET_AMG = 6,
    TRIVET_LU = 7,
    TRIVET_ILUT = 8,
    TRIVET_SCHUR = 9
};
enum { TRIVET_NATURAL = 1, TRIVET_MULTICOLOUR = 2 };
enum { TRIVET_SUBSTITUTION = 1, TRIVET_SWEEPS = 2, TRIVET_EISENSTAT = 3 };
enum {
    TRIVET_SOLVE_CONVERGED = 0,
    TRIVET_SOLVE_LIMIT = 1,
    TRIVET_SOLVE_STAGNATION = 2,
    TRIVET_SOLVE_BREAKDOWN = 3,
    TRIVET_SOLVE_BAD_PIVOT = 4,
    TRIVET_SOLVE_CANCELLED = 5,
    TRIVET_SOLVE_INACCURATE = 6
};

/* `apply` queues y = A x, or y = M^-1 x, on the context, and returns 0. Anything else ends the call with
   TRIVET_INVALID_INPUT. */
typedef struct trivet_operator {
    int (*apply)(void* data, const void* x, void* y);
    void* data;
} trivet_operator;

/* The names of the methods, and of the preconditioners that trivet_precond_create makes; null past the last. */
const char* trivet_method_name(int32_t number);
const char* trivet_preconditioner_name(int32_t number);

/* Settings by name. They start as the defaults, and whatever takes them copies them. Null options mean the defaults. */
typedef struct trivet_options trivet_options;
typedef struct trivet_precond trivet_precond;
trivet_status trivet_options_create(trivet_options** options);
/* As set_option in solve.hpp: ("precond", "amg"), ("rtol", "1e-10"), ("amg_smoother", "chebyshev"). */
trivet_status trivet_options_set(trivet_options* options, const char* name, const char* value);
/* "coordinates" or "near_nullspace", as in amg.hpp, "nullspace", as in solve.hpp, or "schur_fields", as in schur.hpp; a
   null array takes it back. It is read by each solve or create that is given these options. */
trivet_status trivet_options_set_array(trivet_options* options, const char* name, const trivet_dense* array);
/* The same for "schur_matrix". */
trivet_status trivet_options_set_matrix(trivet_options* options, const char* name, const trivet_csr* matrix);
/* `progress` may be null. Anything but 0 ends the solve. */
trivet_status trivet_options_set_progress(trivet_options* options,
                                          int (*progress)(void* data, int64_t iterations, double residual), void* data);
/* A preconditioner of the caller's. Each replaces the other, and null takes it back. A solver keeps a trivet_precond
   alive, and passes new values on to it. */
trivet_status trivet_options_set_operator(trivet_options* options, const trivet_operator* m);
trivet_status trivet_options_set_precond(trivet_options* options, trivet_precond* m);
void trivet_options_destroy(trivet_options* options);

typedef struct trivet_strategy {
    trivet_method method;
    trivet_preconditioner preconditioner;
    trivet_ordering ordering;
    trivet_factor_form form;
} trivet_strategy;
typedef struct trivet_factor_report {
    double shift;
    int64_t bad_pivot, missing_diagonal; /* rows, or -1 */
    int32_t usable, sweeps_diverge;
} trivet_factor_report;
typedef struct trivet_lu_report {
    int64_t entries;                       /* 0 unless lu or ilut ran last */
    int64_t singular_row, negative_pivots; /* -1 for no row, and for an unknown count */
} trivet_lu_report;
/* Of multigrid. */
typedef struct trivet_level {
    int64_t rows, entries;
} trivet_level;
/* As solve_result in solve.hpp. The three arrays are on the host. They belong to the solver, or without one to the
   context, and last until its next solve or its end. */
typedef struct trivet_solve_result {
    trivet_solve_stop stop;
    int64_t iterations;
    double relative_residual, scaled_residual, error_estimate;
    trivet_strategy strategy;
    trivet_factor_report factors;
    trivet_lu_report lu;
    const double* history;
    const char* const* notes;
    const trivet_level* levels;
    int64_t history_count, note_count, level_count;
} trivet_solve_result;

/* All wait. Not converging is a result, not a failure. */
trivet_status trivet_solve(trivet_context* ctx, const trivet_csr* a, const void* b, void* x,
                           const trivet_options* options, trivet_solve_result* result);
trivet_status trivet_solve_operator(trivet_context* ctx, trivet_scalar_type type, int64_t rows, trivet_operator a,
                                    const void* b, void* x, const trivet_options* options, trivet_solve_result* result);
/* For several solves with one pattern. */
typedef struct trivet_solver trivet_solver;
trivet_status trivet_solver_create(trivet_context* ctx, const trivet_csr* a, const trivet_options* options,
                                   trivet_solver** solver);
trivet_status trivet_solver_update(trivet_solver* solver, const void* values);
/* For the solves that follow, as an inexact Newton method needs. */
trivet_status trivet_solver_set_rtol(trivet_solver* solver, double rtol);
trivet_status trivet_solver_solve(trivet_solver* solver, const void* b, void* x, trivet_solve_result* result);
/* Solves for every column. `results` has room for one verdict a column, on the host. */
trivet_status trivet_solver_solve_many(trivet_solver* solver, const trivet_dense* b, const trivet_dense* x,
                                       trivet_solve_result* results);
void trivet_solver_destroy(trivet_solver* solver);

/* The preconditioner that the option "precond" names, on its own. Waits, as does `update`. If it does not exist for
   these values, as lu does not for a singular matrix, both fail with TRIVET_ZERO_PIVOT and the reason. After a failed
   update it cannot be applied until one succeeds. */
trivet_status trivet_precond_create(trivet_context* ctx, const trivet_csr* a, const trivet_options* options,
                                    trivet_precond** m);
trivet_status trivet_precond_update(trivet_precond* m, const void* values);
/* Queue y = M^-1 x or, if `adjoint` is not 0, M^-H x. For one vector, y may be x itself. */
trivet_status trivet_precond_apply(trivet_precond* m, int32_t adjoint, const void* x, void* y);
trivet_status trivet_precond_apply_many(trivet_precond* m, int32_t adjoint, const trivet_dense* x,
                                        const trivet_dense* y);
/* Either result may be null. Only ilu0 and ic0 have `factors`, as in factor.hpp. That borrows arrays, until the next
   update, which the caller must not change. */
trivet_status trivet_precond_get(const trivet_precond* m, trivet_factor_report* report, trivet_csr* factors);
/* Sets `levels` to the number of multigrid levels, and writes the sizes of the first `room` on the host. */
trivet_status trivet_precond_levels(const trivet_precond* m, int32_t* levels, int32_t room, int64_t* rows,
                                    int64_t* entries);
/* Its notes and its levels, for people. Valid until the next update. */
const char* trivet_precond_report(const trivet_precond* m);
void trivet_precond_destroy(trivet_precond* m);

/* The direct solver, as in factorize.hpp. All its calls wait. Its options have the prefix "factorize_": "kind",
   "triangle", "complex_symmetric", "one_solve", "tolerance", "accept_nearly_singular", "ordering", "pivot_threshold"
   and "max_bytes". The last three are those with the prefix "lu_". */
typedef struct trivet_factorization trivet_factorization;
/* The caller's own ordering, on the host: rows[k] is eliminated at step k. It is copied; null takes it back. */
trivet_status trivet_options_set_permutation(trivet_options* options, const int32_t* rows, int64_t count);
typedef struct trivet_factorization_report {
    const char *kind, *ordering; /* their names, which need no freeing */
    int64_t entries, predicted_entries;
    double flops, bytes;
    int64_t two_by_two_pivots, perturbed_pivots;
    double least_pivot;
    int64_t singular_row, rank_deficiency; /* -1 for no row */
    int32_t hermitian, pivoted, exactly_singular;
} trivet_factorization_report;
typedef struct trivet_refinement_report {
    double backward_error;
    int32_t refinements;
} trivet_refinement_report;
typedef struct trivet_inertia {
    int64_t positive, negative, zero;
} trivet_inertia;
/* That A is singular is no failure here: the report tells of it, and a solve fails with TRIVET_ZERO_PIVOT. */
trivet_status trivet_factorization_create(trivet_context* ctx, const trivet_csr* a, const trivet_options* options,
                                          trivet_factorization** f);
trivet_status trivet_factorization_update(trivet_factorization* f, const void* values);
/* Solve op(A) x = b, with refinement. x may be b itself, and `result` null. */
trivet_status trivet_factorization_solve(trivet_factorization* f, trivet_op op, const void* b, void* x,
                                         trivet_refinement_report* result);
trivet_status trivet_factorization_solve_many(trivet_factorization* f, trivet_op op, const trivet_dense* b,
                                              const trivet_dense* x, trivet_refinement_report* result);
trivet_status trivet_factorization_inertia(trivet_factorization* f, trivet_inertia* inertia);
/* The determinant is sign * exp(log_modulus). `sign` has the matrix's type, and is on the host. */
trivet_status trivet_factorization_slogdet(trivet_factorization* f, void* sign, double* log_modulus);
trivet_status trivet_factorization_rcond(trivet_factorization* f, double* rcond);
trivet_status trivet_factorization_get(const trivet_factorization* f, trivet_factorization_report* report);
/* The entries of op(A)^-1 where A stores one, in the order of its values; and the diagonal of A^-1. */
trivet_status trivet_factorization_selected_inverse(trivet_factorization* f, trivet_op op, void* values);
trivet_status trivet_factorization_inverse_diagonal(trivet_factorization* f, void* diagonal);
/* If z is standard normal, x has the covariance A^-1. */
trivet_status trivet_factorization_sample(trivet_factorization* f, const trivet_dense* z, const trivet_dense* x);
void trivet_factorization_destroy(trivet_factorization* f);
/* What is left of the chosen rows and columns once the others are eliminated. `rows` is on the host, with a number for
   each row of `s`. */
trivet_status trivet_schur_complement(trivet_context* ctx, const trivet_csr* a, const int32_t* rows,
                                      const trivet_options* options, const trivet_dense* s);

/* Many systems with one pattern, as in batch.hpp. The values of `pattern` are those of all the systems, one after
   another, and b and x likewise have the rows of them all. That a system fails is no failure of a call. */
typedef struct trivet_batch trivet_batch;
typedef struct trivet_system_verdict {
    trivet_status status; /* what a trivet_factorization of that system would have returned */
    const char* message;  /* empty for success; valid until the next call on the batch */
    double backward_error;
    int32_t refinements, apart;
} trivet_system_verdict;
trivet_status trivet_batch_create(trivet_context* ctx, const trivet_csr* pattern, int64_t systems,
                                  const trivet_options* options, trivet_batch** batch);
trivet_status trivet_batch_update(trivet_batch* batch, const void* values);
trivet_status trivet_batch_solve(trivet_batch* batch, trivet_op op, const trivet_dense* b, const trivet_dense* x);
trivet_status trivet_batch_selected_inverse(trivet_batch* batch, trivet_op op, void* values);
/* These three write an element for each system, on the host. The verdicts are those of the latest call. */
trivet_status trivet_batch_inertia(trivet_batch* batch, trivet_inertia* inertias);
trivet_status trivet_batch_slogdet(trivet_batch* batch, void* signs, double* log_moduli);
trivet_status trivet_batch_verdicts(const trivet_batch* batch, trivet_system_verdict* verdicts);
void trivet_batch_destroy(trivet_batch* batch);

/* Eigenpairs of a sparse symmetric or Hermitian matrix. */
enum {
    TRIVET_LARGEST = 0,
    TRIVET_SMALLEST = 1,
    TRIVET_MAGNITUDE = 2,
    TRIVET_SMALLEST_MAGNITUDE = 3,
    TRIVET_BOTH_ENDS = 4
};
/* All zeros are the defaults, as are null options. */
typedef struct trivet_eigs_options {
    trivet_spectrum_end which;
    double tolerance;
    int64_t basis, max_products;
    /* May be null. Anything but 0 ends the search. */
    int (*progress)(void* data, int64_t products, int64_t converged);
    void* progress_data;
} trivet_eigs_options;
typedef struct trivet_eigs_pair {
    double value, residual;
    int32_t converged;
} trivet_eigs_pair;
typedef struct trivet_eigs_result {
    int32_t converged; /* every pair did, and no further copy is missing */
    int64_t products;
    int64_t count;               /* of the pairs: k, or fewer from an interval */
    trivet_preconditioner route; /* of the modes: lu or amg; otherwise none */
    double counted_below;        /* inertia shows that no wanted mode below this is missing; -HUGE_VAL if none does */
} trivet_eigs_result;
/* Both wait. `pairs` has room for k on the host, and they ascend. `vectors` is null, or has k columns. */
trivet_status trivet_eigs(trivet_context* ctx, const trivet_csr* a, int64_t k, const trivet_eigs_options* options,
                          trivet_eigs_pair* pairs, const trivet_dense* vectors, trivet_eigs_result* result);
trivet_status trivet_eigs_operator(trivet_context* ctx, trivet_scalar_type type, int64_t rows, trivet_operator a,
                                   int64_t k, const trivet_eigs_options* options, trivet_eigs_pair* pairs,
                                   const trivet_dense* vectors, trivet_eigs_result* result);

/* The same for K x = lambda M x, as in modes.hpp. `mass` has the types of K, or is null for the identity. With a shift,
   `which` selects among 1 / (lambda - *sigma), so TRIVET_MAGNITUDE gives the nearest; `sigma` may be null. */
trivet_status trivet_eigs_pencil(trivet_context* ctx, const trivet_csr* stiffness, const trivet_csr* mass,
                                 const double* sigma, int64_t k, const trivet_eigs_options* options,
                                 trivet_eigs_pair* pairs, const trivet_dense* vectors, trivet_eigs_result* result);
/* The k lowest pairs. Of `options`, which may be null, it reads "rtol", "precond" (the route), the settings and arrays
   of amg and lu, and the progress, which hears of the products and the pairs that look converged. */
trivet_status trivet_modes(trivet_context* ctx, const trivet_csr* stiffness, const trivet_csr* mass, int64_t k,
                           const trivet_options* options, trivet_eigs_pair* pairs, const trivet_dense* vectors,
                           trivet_eigs_result* result);
/* The pairs from `low` to `high`, or the k lowest of them. They fill the first `result->count` places. */
trivet_status trivet_modes_between(trivet_context* ctx, const trivet_csr* stiffness, const trivet_csr* mass, double low,
                                   double high, int64_t k, const trivet_options* options, trivet_eigs_pair* pairs,
                                   const trivet_dense* vectors, trivet_eigs_result* result);

#ifdef __cplusplus
}
#endif
