/* MAGMA's matrix object, for the dense and CSR formats. Link trivet-magma. Declare one as `= {Magma_CSR}`. */
#pragma once

#include "magma_v2.h"

TRIVET_BEGIN_C

/* One array under its host name and its device name. __extension__ admits the nameless union to C99. */
#define TRIVET_ARRAY_FIELD(T, name) \
    __extension__ union {           \
        T* name;                    \
        T* d##name;                 \
    }

/* vinit and mtransfer free their output first, and it then owns its arrays. vset and csrset borrow host arrays. */
#define TRIVET_DECLARE(p, T, R, norm)                                                                                  \
    typedef struct magma_##p##_matrix {                                                                                \
        magma_storage_t storage_type;                                                                                  \
        magma_location_t memory_location;                                                                              \
        magma_symmetry_t sym;                                                                                          \
        magma_diagorder_t diagorder_type;                                                                              \
        magma_uplo_t fill_mode;                                                                                        \
        magma_int_t num_rows, num_cols, nnz, max_nnz_row, diameter, true_nnz;                                          \
        magma_bool_t ownership;                                                                                        \
        TRIVET_ARRAY_FIELD(T, val);                                                                                    \
        TRIVET_ARRAY_FIELD(T, diag);                                                                                   \
        TRIVET_ARRAY_FIELD(magma_index_t, row);                                                                        \
        TRIVET_ARRAY_FIELD(magma_index_t, rowidx);                                                                     \
        TRIVET_ARRAY_FIELD(magma_index_t, col);                                                                        \
        TRIVET_ARRAY_FIELD(magma_index_t, list);                                                                       \
        TRIVET_ARRAY_FIELD(magma_uindex_t, tile_ptr);                                                                  \
        TRIVET_ARRAY_FIELD(magma_uindex_t, tile_desc);                                                                 \
        TRIVET_ARRAY_FIELD(magma_index_t, tile_desc_offset_ptr);                                                       \
        TRIVET_ARRAY_FIELD(magma_index_t, tile_desc_offset);                                                           \
        TRIVET_ARRAY_FIELD(T, calibrator);                                                                             \
        magma_index_t* blockinfo;                                                                                      \
        magma_int_t blocksize, numblocks, alignment, csr5_sigma, csr5_bit_y_offset, csr5_bit_scansum_offset,           \
            csr5_num_packets, csr5_p, csr5_num_offsets, csr5_tail_tile_start;                                          \
        magma_order_t major;                                                                                           \
        magma_int_t ld;                                                                                                \
    } magma_##p##_matrix;                                                                                              \
    /* Test programs declare one; nothing here reads it. */                                                            \
    typedef struct magma_##p##opts {                                                                                   \
        magma_int_t unused;                                                                                            \
    } magma_##p##opts;                                                                                                 \
    magma_int_t magma_##p##vinit(magma_##p##_matrix* x, magma_location_t location, magma_int_t rows, magma_int_t cols, \
                                 T value, magma_queue_t queue);                                                        \
    magma_int_t magma_##p##vset(magma_int_t m, magma_int_t n, T* val, magma_##p##_matrix* x, magma_queue_t queue);     \
    magma_int_t magma_##p##csrset(magma_int_t m, magma_int_t n, magma_index_t* row, magma_index_t* col, T* val,        \
                                  magma_##p##_matrix* A, magma_queue_t queue);                                         \
    magma_int_t magma_##p##mtransfer(magma_##p##_matrix A, magma_##p##_matrix* B, magma_location_t src,                \
                                     magma_location_t dst, magma_queue_t queue);                                       \
    magma_int_t magma_##p##mfree(magma_##p##_matrix* A, magma_queue_t queue);                                          \
    magma_int_t magma_##p##print_matrix(magma_##p##_matrix A, magma_queue_t queue);
TRIVET_MAGMA_PRECISIONS(TRIVET_DECLARE)
#undef TRIVET_DECLARE
#undef TRIVET_ARRAY_FIELD

TRIVET_END_C
