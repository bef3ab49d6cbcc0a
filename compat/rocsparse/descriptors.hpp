// The descriptors of rocSPARSE's generic interface.
#pragma once

#include <tuple>

#include "common/generic.hpp"
#include "rocsparse/info.hpp"

struct _rocsparse_spmat_descr {  // NOLINT(bugprone-reserved-identifier): rocSPARSE's name
    rocsparse_format format;
    std::int64_t rows, cols, nnz;
    void *row_array, *columns, *values;
    rocsparse_indextype row_type, column_type;
    rocsparse_datatype type;
    _rocsparse_mat_descr properties;

    /// Even a const descriptor keeps its analyses. They live in the context of `info`.
    struct analyses {
        _rocsparse_mat_info info;
        std::map<std::tuple<trivet::uplo, trivet::diag, bool>, std::unique_ptr<trivet::compat::triangular_solver>>
            solvers;
        std::optional<trivet::compat::csr_form> for_products, for_sweeps;
    };
    mutable analyses kept = {};

    trivet::compat::sparse_operand operand() const;
};

struct _rocsparse_dnmat_descr {  // NOLINT(bugprone-reserved-identifier): rocSPARSE's name
    std::int64_t rows, cols, ld;
    void* values;
    rocsparse_datatype type;
    rocsparse_order order;

    trivet::compat::dense_operand operand() const;
};

struct _rocsparse_dnvec_descr {  // NOLINT(bugprone-reserved-identifier): rocSPARSE's name
    std::int64_t size;
    void* values;
    rocsparse_datatype type;

    trivet::compat::dense_operand operand() const;
};

namespace trivet::compat {

/// Refuses a number that is no rocsparse_datatype.
scalar_type scalar_type_of(rocsparse_datatype type);

}  // namespace trivet::compat
