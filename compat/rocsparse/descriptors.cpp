#include "rocsparse/descriptors.hpp"

#include <algorithm>
#include <cstring>

namespace trivet::compat {
namespace {

index_type index_type_of(rocsparse_indextype type) {
    NEED_ENUM(type, rocsparse_indextype_u16, rocsparse_indextype_i64);
    if (type == rocsparse_indextype_u16) return index_type::other;
    return type == rocsparse_indextype_i32 ? index_type::int32 : index_type::int64;
}

void* borrowed(const void* array) { return const_cast<void*>(array); }

template <class Descr>
rocsparse_status create_sparse(Descr* descr, rocsparse_format format, std::int64_t rows, std::int64_t cols,
                               std::int64_t nnz, const void* row_array, const void* columns, const void* val,
                               rocsparse_indextype row_type, rocsparse_indextype column_type, rocsparse_index_base base,
                               rocsparse_datatype type) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        NEED_SIZE(rows);
        NEED_SIZE(cols);
        NEED_SIZE(nnz);
        insist(nnz == 0 || (rows > 0 && (nnz - 1) / rows < cols), fault::size, "nnz is more than rows times cols");
        NEED_ARRAY(row_array, nnz);
        NEED_ARRAY(columns, nnz);
        NEED_ARRAY(val, nnz);
        index_type_of(row_type);
        index_type_of(column_type);
        NEED_ENUM(base, rocsparse_index_base_zero, rocsparse_index_base_one);
        scalar_type_of(type);
        *descr = new _rocsparse_spmat_descr{
            format,        rows,     cols,        nnz,  borrowed(row_array), borrowed(columns),
            borrowed(val), row_type, column_type, type, {.index_base = base}};
    });
}

template <class Descr>
rocsparse_status create_vector(Descr* descr, std::int64_t size, const void* val, rocsparse_datatype type) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        NEED_SIZE(size);
        NEED_ARRAY(val, size);
        scalar_type_of(type);
        *descr = new _rocsparse_dnvec_descr{size, borrowed(val), type};
    });
}

template <class Descr>
rocsparse_status create_matrix(Descr* descr, std::int64_t rows, std::int64_t cols, std::int64_t ld, const void* val,
                               rocsparse_datatype type, rocsparse_order order) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        NEED_SIZE(rows);
        NEED_SIZE(cols);
        scalar_type_of(type);
        NEED_ENUM(order, rocsparse_order_row, rocsparse_order_column);
        insist(ld >= std::max<std::int64_t>(order == rocsparse_order_row ? cols : rows, 1), fault::size,
               "ld is less than 1, or than a line of the matrix");
        NEED_ARRAY(val, std::min(rows, cols));
        *descr = new _rocsparse_dnmat_descr{rows, cols, ld, borrowed(val), type, order};
    });
}

/// Stores the tuple that `fields` takes from the descriptor in `results`, or nothing if one of them is null.
template <class Descr, class Fields, class... Results>
rocsparse_status get(const Descr* descr, Fields fields, Results*... results) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        insist((results && ...), fault::pointer, "the place for a result is a null pointer");
        std::tie(*results...) = fields(*descr);
    });
}
#define FIELDS(...) [](const auto& d) { return std::tuple(__VA_ARGS__); }

template <class Descr>
rocsparse_status set_values(Descr* descr, void* val) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        NEED_POINTER(val);
        descr->values = val;
    });
}

template <class Descr>
rocsparse_status destroy(const Descr* descr) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        delete descr;
    });
}

rocsparse_status set_pointers(rocsparse_spmat_descr descr, void* row_array, void* columns, void* val) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        NEED_ARRAY(row_array, descr->format == rocsparse_format_csr ? 1 : descr->nnz);
        NEED_ARRAY(columns, descr->nnz);
        NEED_ARRAY(val, descr->nnz);
        descr->kept.info.settle();
        descr->kept = {};
        descr->row_array = row_array;
        descr->columns = columns;
        descr->values = val;
    });
}

void check_attribute(rocsparse_const_spmat_descr descr, rocsparse_spmat_attribute attribute, const void* data,
                     std::size_t bytes) {
    NEED_POINTER(descr);
    NEED_ENUM(attribute, rocsparse_spmat_fill_mode, rocsparse_spmat_storage_mode);
    NEED_POINTER(data);
    insist(bytes == sizeof(int), fault::size, "bytes is not the size of the attribute");
}

}  // namespace

scalar_type scalar_type_of(rocsparse_datatype type) {
    switch (type) {
        case rocsparse_datatype_f32_r:
            return scalar_type::float32;
        case rocsparse_datatype_f64_r:
            return scalar_type::float64;
        case rocsparse_datatype_f32_c:
            return scalar_type::complex64;
        case rocsparse_datatype_f64_c:
            return scalar_type::complex128;
        case rocsparse_datatype_f16_r:
        case rocsparse_datatype_bf16_r:
            return scalar_type::other;
        default:
            NEED_ENUM(type, rocsparse_datatype_i8_r, rocsparse_datatype_u32_r);
            return scalar_type::other;
    }
}

#define DEFINE(c, Void)                                                                                               \
    rocsparse_status rocsparse_create##c##csr_descr(rocsparse##c##spmat_descr* descr, int64_t rows, int64_t cols,     \
                                                    int64_t nnz, Void* ptr, Void* ind, Void* val,                     \
                                                    rocsparse_indextype ptr_type, rocsparse_indextype ind_type,       \
                                                    rocsparse_index_base base, rocsparse_datatype type) {             \
        return create_sparse(descr, rocsparse_format_csr, rows, cols, nnz, ptr, ind, val, ptr_type, ind_type, base,   \
                             type);                                                                                   \
    }                                                                                                                 \
    rocsparse_status rocsparse_create##c##coo_descr(                                                                  \
        rocsparse##c##spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz, Void* row_ind, Void* col_ind,      \
        Void* val, rocsparse_indextype ind_type, rocsparse_index_base base, rocsparse_datatype type) {                \
        return create_sparse(descr, rocsparse_format_coo, rows, cols, nnz, row_ind, col_ind, val, ind_type, ind_type, \
                             base, type);                                                                             \
    }                                                                                                                 \
    rocsparse_status rocsparse_create##c##dnvec_descr(rocsparse##c##dnvec_descr* descr, int64_t size, Void* val,      \
                                                      rocsparse_datatype type) {                                      \
        return create_vector(descr, size, val, type);                                                                 \
    }                                                                                                                 \
    rocsparse_status rocsparse_create##c##dnmat_descr(rocsparse##c##dnmat_descr* descr, int64_t rows, int64_t cols,   \
                                                      int64_t ld, Void* val, rocsparse_datatype type,                 \
                                                      rocsparse_order order) {                                        \
        return create_matrix(descr, rows, cols, ld, val, type, order);                                                \
    }                                                                                                                 \
    rocsparse_status rocsparse##c##csr_get(rocsparse##c##spmat_descr descr, int64_t* rows, int64_t* cols,             \
                                           int64_t* nnz, Void** ptr, Void** ind, Void** val,                          \
                                           rocsparse_indextype* ptr_type, rocsparse_indextype* ind_type,              \
                                           rocsparse_index_base* base, rocsparse_datatype* type) {                    \
        return get(descr,                                                                                             \
                   FIELDS(d.rows, d.cols, d.nnz, d.row_array, d.columns, d.values, d.row_type, d.column_type,         \
                          d.properties.index_base, d.type),                                                           \
                   rows, cols, nnz, ptr, ind, val, ptr_type, ind_type, base, type);                                   \
    }                                                                                                                 \
    rocsparse_status rocsparse##c##coo_get(                                                                           \
        rocsparse##c##spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, Void** row_ind, Void** col_ind,  \
        Void** val, rocsparse_indextype* ind_type, rocsparse_index_base* base, rocsparse_datatype* type) {            \
        return rocsparse##c##csr_get(descr, rows, cols, nnz, row_ind, col_ind, val, ind_type, ind_type, base, type);  \
    }                                                                                                                 \
    rocsparse_status rocsparse##c##dnvec_get(rocsparse##c##dnvec_descr descr, int64_t* size, Void** val,              \
                                             rocsparse_datatype* type) {                                              \
        return get(descr, FIELDS(d.size, d.values, d.type), size, val, type);                                         \
    }                                                                                                                 \
    rocsparse_status rocsparse##c##dnmat_get(rocsparse##c##dnmat_descr descr, int64_t* rows, int64_t* cols,           \
                                             int64_t* ld, Void** val, rocsparse_datatype* type,                       \
                                             rocsparse_order* order) {                                                \
        return get(descr, FIELDS(d.rows, d.cols, d.ld, d.values, d.type, d.order), rows, cols, ld, val, type, order); \
    }

#define DEFINE_VALUES(kind)                                                                                        \
    rocsparse_status rocsparse_##kind##_get_values(rocsparse_##kind##_descr descr, void** val) {                   \
        return get(descr, FIELDS(d.values), val);                                                                  \
    }                                                                                                              \
    rocsparse_status rocsparse_const_##kind##_get_values(rocsparse_const_##kind##_descr descr, const void** val) { \
        return get(descr, FIELDS(d.values), val);                                                                  \
    }                                                                                                              \
    rocsparse_status rocsparse_##kind##_set_values(rocsparse_##kind##_descr descr, void* val) {                    \
        return set_values(descr, val);                                                                             \
    }

extern "C" {
DEFINE(_, void)
DEFINE(_const_, const void)
DEFINE_VALUES(spmat)
DEFINE_VALUES(dnvec)
DEFINE_VALUES(dnmat)

rocsparse_status rocsparse_destroy_spmat_descr(rocsparse_const_spmat_descr descr) {
    if (descr) descr->kept.info.settle();
    return destroy(descr);
}
rocsparse_status rocsparse_destroy_dnvec_descr(rocsparse_const_dnvec_descr descr) { return destroy(descr); }
rocsparse_status rocsparse_destroy_dnmat_descr(rocsparse_const_dnmat_descr descr) { return destroy(descr); }

rocsparse_status rocsparse_csr_set_pointers(rocsparse_spmat_descr descr, void* ptr, void* ind, void* val) {
    return set_pointers(descr, ptr, ind, val);
}

rocsparse_status rocsparse_coo_set_pointers(rocsparse_spmat_descr descr, void* row_ind, void* col_ind, void* val) {
    return set_pointers(descr, row_ind, col_ind, val);
}

rocsparse_status rocsparse_spmat_get_size(rocsparse_const_spmat_descr descr, int64_t* rows, int64_t* cols,
                                          int64_t* nnz) {
    return get(descr, FIELDS(d.rows, d.cols, d.nnz), rows, cols, nnz);
}

rocsparse_status rocsparse_spmat_get_format(rocsparse_const_spmat_descr descr, rocsparse_format* format) {
    return get(descr, FIELDS(d.format), format);
}

rocsparse_status rocsparse_spmat_get_index_base(rocsparse_const_spmat_descr descr, rocsparse_index_base* base) {
    return get(descr, FIELDS(d.properties.index_base), base);
}

rocsparse_status rocsparse_spmat_get_attribute(rocsparse_const_spmat_descr descr, rocsparse_spmat_attribute attribute,
                                               void* data, size_t bytes) {
    return rocsparse_call([&] {
        check_attribute(descr, attribute, data, bytes);
        const _rocsparse_mat_descr& p = descr->properties;
        const int values[] = {p.fill_mode, p.diag_type, p.type, p.storage_mode};
        std::memcpy(data, &values[attribute], bytes);
    });
}

rocsparse_status rocsparse_spmat_set_attribute(rocsparse_spmat_descr descr, rocsparse_spmat_attribute attribute,
                                               const void* data, size_t bytes) {
    if (const auto status = rocsparse_call([&] { check_attribute(descr, attribute, data, bytes); })) return status;
    int value = 0;
    std::memcpy(&value, data, bytes);
    switch (attribute) {
        case rocsparse_spmat_fill_mode:
            return rocsparse_set_mat_fill_mode(&descr->properties, rocsparse_fill_mode(value));
        case rocsparse_spmat_diag_type:
            return rocsparse_set_mat_diag_type(&descr->properties, rocsparse_diag_type(value));
        case rocsparse_spmat_matrix_type:
            return rocsparse_set_mat_type(&descr->properties, rocsparse_matrix_type(value));
        default:
            return rocsparse_set_mat_storage_mode(&descr->properties, rocsparse_storage_mode(value));
    }
}

}  // extern "C"
}  // namespace trivet::compat

using namespace trivet;
using namespace trivet::compat;

sparse_operand _rocsparse_spmat_descr::operand() const {
    return {{format == rocsparse_format_coo, rows, cols, nnz, index_type_of(row_type), index_type_of(column_type),
             properties.index_base, scalar_type_of(type),
             properties.fill_mode == rocsparse_fill_mode_lower ? uplo::lower : uplo::upper,
             properties.diag_type == rocsparse_diag_type_unit ? diag::unit : diag::stored},
            row_array,
            columns,
            values};
}

dense_operand _rocsparse_dnmat_descr::operand() const {
    const layout lines = order == rocsparse_order_row ? layout::row_major : layout::column_major;
    return {{rows, cols, ld, lines, scalar_type_of(type)}, values};
}

dense_operand _rocsparse_dnvec_descr::operand() const {
    return dense_operand::vector(values, size, scalar_type_of(type));
}
