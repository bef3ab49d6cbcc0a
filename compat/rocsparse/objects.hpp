// rocSPARSE's handle and descriptor, and the checks that its routines share.
#pragma once

#include <rocsparse/rocsparse.h>

#include "common/checks.hpp"
#include "common/device.hpp"
#include "trivet/csr2bsr.hpp"

struct _rocsparse_handle : trivet::compat::lane {  // NOLINT(bugprone-reserved-identifier): rocSPARSE's name
    rocsparse_pointer_mode pointer_mode = rocsparse_pointer_mode_host;

    /// Stores an integer where the pointer mode says, and waits.
    void store(rocsparse_int* to, rocsparse_int value) const {
        if (pointer_mode == rocsparse_pointer_mode_host)
            *to = value;
        else
            ctx().copy(to, &value, sizeof(value));
        ctx().synchronize();
    }
    template <class T>
    trivet::multiplier<T> factor_at(const T* scalar) const {
        return pointer_mode == rocsparse_pointer_mode_host ? *scalar : trivet::multiplier<T>::at(scalar);
    }
};

struct _rocsparse_mat_descr {  // NOLINT(bugprone-reserved-identifier): rocSPARSE's name
    rocsparse_index_base index_base = rocsparse_index_base_zero;
    rocsparse_matrix_type type = rocsparse_matrix_type_general;
    rocsparse_fill_mode fill_mode = rocsparse_fill_mode_lower;
    rocsparse_diag_type diag_type = rocsparse_diag_type_non_unit;
    rocsparse_storage_mode storage_mode = rocsparse_storage_mode_sorted;

    bool operator==(const _rocsparse_mat_descr&) const = default;
};

namespace trivet::compat {

/// trivet takes its scratch from its own pool, but callers must be able to allocate the buffer that they are asked for.
inline constexpr std::size_t token_buffer_bytes = 256;

rocsparse_status to_rocsparse(fault kind);

template <class Body>
rocsparse_status rocsparse_call(Body&& body) noexcept {
    return to_rocsparse(guard(body));
}

inline void need_sorted(rocsparse_mat_descr descr) {
    insist(descr->storage_mode == rocsparse_storage_mode_sorted, fault::unsorted, "the storage mode is unsorted");
}

inline void need_general(const _rocsparse_mat_descr* descr) {
    insist(descr->type == rocsparse_matrix_type_general, fault::unsupported, "the matrix type must be general");
}

inline op operation_of(rocsparse_operation trans) {
    NEED_ENUM(trans, rocsparse_operation_none, rocsparse_operation_conjugate_transpose);
    return static_cast<op>(trans - rocsparse_operation_none);
}

/// What a routine for BSR takes beyond its twin for CSR.
struct block_arguments {
    bool given = false;
    rocsparse_direction dir = rocsparse_direction_row;
    int size = 1;

    void check_direction() const { NEED_ENUM(dir, rocsparse_direction_row, rocsparse_direction_column); }
    void check_size() const { insist(size > 0, fault::size, "block_dim is not positive"); }
    layout order() const { return dir == rocsparse_direction_row ? layout::row_major : layout::column_major; }
    template <class T>
    bsr_view<T, int> of(csr_view<T, int> a) const {
        return {a.rows, a.cols, a.nnz, size, order(), a.offsets, a.indices, a.values, a.base};
    }
    bool operator==(const block_arguments&) const = default;
};

inline void need_two(const void* dest, const void* src) {
    NEED_POINTER(dest);
    NEED_POINTER(src);
    insist(dest != src, fault::pointer, "dest and src are one object");
}

/// The three arrays of a compressed matrix, before the scalar type matters.
template <class Void>
struct sparse_arrays {
    using index = std::conditional_t<std::is_const_v<Void>, const int, int>;

    Void* val;
    index* ptr;
    index* ind;

    template <class T>
    csr_view<T, int> view(std::int64_t rows, std::int64_t cols, std::int64_t nnz, int base) const {
        return {rows, cols, nnz, ptr, ind, static_cast<T*>(val), base};
    }
};
using input_arrays = sparse_arrays<const void>;
using output_arrays = sparse_arrays<void>;

/// rocsparse_?csr2csc for a scalar type or std::int8_t, which only hipSPARSE offers.
template <class T>
rocsparse_status transpose(rocsparse_handle handle, int m, int n, int nnz, input_arrays csr, output_arrays csc,
                           rocsparse_action action, rocsparse_index_base base, const void* buffer);

}  // namespace trivet::compat
