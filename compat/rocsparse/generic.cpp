// spsv, spsm, spitsv, spmv and spmm. A computation that finds no analysis makes one.
#include <cstring>

#include "rocsparse/descriptors.hpp"

/// The inputs of v2_spmv, in the order of their enumerators.
struct _rocsparse_spmv_descr {  // NOLINT(bugprone-reserved-identifier): rocSPARSE's name
    std::array<std::optional<int>, 4> inputs;
};

struct _rocsparse_error {  // NOLINT(bugprone-reserved-identifier): rocSPARSE's name
    std::string message;
};

namespace trivet::compat {
namespace {

/// The routines number their stages alike.
enum stages { buffer_size = 1, preprocess, compute };

/// The arguments that they share, once they have passed their checks. `in` is x or B, and `out` y or C.
struct generic_call {
    template <class Dense>
    generic_call(rocsparse_handle handle, rocsparse_operation trans, rocsparse_operation trans_in, const void* alpha,
                 rocsparse_const_spmat_descr mat, const Dense* x, const Dense* y, rocsparse_datatype compute_type,
                 int alg, int last_alg, int stage, const std::size_t* size)
        : handle(live(handle)), on_a(operation_of(trans)), on_in(operation_of(trans_in)), alpha(scalar(alpha)) {
        NEED_POINTER(mat);
        NEED_POINTER(x);
        NEED_POINTER(y);
        const scalar_type type = scalar_type_of(compute_type);
        NEED_ENUM(alg, 0, last_alg);
        NEED_ENUM(stage, buffer_size, compute);
        NEED_ARRAY(size, stage == buffer_size);
        a = mat->operand();
        in = x->operand();
        out = y->operand();
        check_sparse(a, type);
    }

    scalar_operand scalar(const void* address) const {
        insist(address != nullptr, fault::pointer, "alpha or beta is a null pointer");
        return {address, handle.pointer_mode == rocsparse_pointer_mode_device};
    }
    void check_solve(const _rocsparse_mat_descr& properties) const {
        insist(properties.type == rocsparse_matrix_type_general || properties.type == rocsparse_matrix_type_triangular,
               fault::unsupported, "the matrix type must be general or triangular");
        insist(a.rows == a.cols, fault::size, "the matrix is not square");
        check_map(a, on_a, out, in.under(on_in));
    }

    const _rocsparse_handle& handle;
    op on_a, on_in;
    scalar_operand alpha;
    sparse_operand a = {};
    dense_operand in = {}, out = {};
};

void substitute(const generic_call& c, const _rocsparse_spmat_descr& mat, int stage, std::size_t* size) {
    c.check_solve(mat.properties);
    if (stage == buffer_size) return answer(size, token_buffer_bytes);
    if (c.a.rows == 0) return;
    const context& ctx = mat.kept.info.follow(c.handle);
    auto& solver = mat.kept.solvers[{c.a.part, c.a.diagonal, c.on_a != op::none}];
    if (stage == preprocess || !solver) solver = triangular_solver::analyse(ctx, c.a, c.on_a);
    if (stage == preprocess) return;
    solver->update(c.a.values, c.on_a);
    solver->solve(c.alpha, c.on_in, c.in, c.out);
}

void symmetric_product(const generic_call& c, scalar_operand beta) {
    insist(c.a.rows == c.a.cols, fault::size, "a symmetric matrix must be square");
    csr_form form(c.handle.ctx(), c.a, true);
    with_scalar(c.a.type, [&]<class T>(T) {
        faces::symmetric_spmv<T>(c.handle.ctx(), c.on_a == op::conjugate_transpose, c.alpha.as<T>(),
                                 form.view<T, int>(c.a.values), c.in.view<const T>().column(0), beta.as<T>(),
                                 c.out.view<T>().column(0));
    });
}

/// Only the preprocessing keeps anything, and only if the pattern needs converting: without it, the pattern may change.
void product(const generic_call& c, const _rocsparse_spmat_descr& mat, scalar_operand beta, int stage,
             std::size_t* size) {
    insist(mat.properties.type != rocsparse_matrix_type_hermitian, fault::unsupported,
           "the matrix type cannot be hermitian");
    check_map(c.a, c.on_a, c.in.under(c.on_in), c.out);
    if (stage == buffer_size) return answer(size, token_buffer_bytes);
    auto& kept = mat.kept.for_products;
    if (stage == preprocess) {
        if (c.a.coordinates || c.a.row_type != c.a.column_type) kept.emplace(mat.kept.info.follow(c.handle), c.a);
    } else if (mat.properties.type == rocsparse_matrix_type_symmetric) {
        symmetric_product(c, beta);
    } else if (kept) {
        multiply(mat.kept.info.follow(c.handle), c.on_a, c.alpha, *kept, c.a.values, c.on_in, c.in, beta, c.out);
    } else {
        csr_form form(c.handle.ctx(), c.a);
        multiply(c.handle.ctx(), c.on_a, c.alpha, form, c.a.values, c.on_in, c.in, beta, c.out);
    }
}

/// csritsv's routines for a scalar type.
template <class T>
struct sweeps;
#define SWEEPS(p, T, R)                                                  \
    template <>                                                          \
    struct sweeps<standard<T>> {                                         \
        using number = T;                                                \
        static constexpr auto analyse = rocsparse_##p##csritsv_analysis; \
        static constexpr auto solve = rocsparse_##p##csritsv_solve;      \
    };
TRIVET_ROCSPARSE_PRECISIONS(SWEEPS)

/// Runs a call of the newer form, which can return its message in an object.
template <class Body>
rocsparse_status call_with_message(rocsparse_error* error, Body body) {
    const rocsparse_status status = rocsparse_call(body);
    if (status != rocsparse_status_success && error) guard([&] { *error = new _rocsparse_error{trivet_last_error()}; });
    return status;
}

void v2_product(rocsparse_handle handle, rocsparse_spmv_descr descr, const void* alpha, rocsparse_const_spmat_descr mat,
                rocsparse_const_dnvec_descr x, const void* beta, rocsparse_const_dnvec_descr y, int v2_stage, int stage,
                std::size_t* size) {
    NEED_HANDLE(handle);
    NEED_POINTER(descr);
    NEED_ENUM(v2_stage, rocsparse_v2_spmv_stage_analysis, rocsparse_v2_spmv_stage_compute);
    const auto& [alg, trans, type_of_scalars, type] = descr->inputs;
    insist(alg && trans && type_of_scalars && type, fault::value,
           "rocsparse_spmv_set_input has not set all four inputs");
    insist(type_of_scalars == type, fault::unsupported, "the scalars must be of the compute type");
    const generic_call c(handle, rocsparse_operation(*trans), rocsparse_operation_none, alpha, mat, x, y,
                         rocsparse_datatype(*type), *alg, rocsparse_spmv_alg_csr_nnzsplit, stage, size);
    product(c, *mat, c.scalar(beta), stage, size);
}

}  // namespace

extern "C" {

rocsparse_status rocsparse_spsv(rocsparse_handle handle, rocsparse_operation trans, const void* alpha,
                                rocsparse_const_spmat_descr mat, rocsparse_const_dnvec_descr x, rocsparse_dnvec_descr y,
                                rocsparse_datatype compute_type, rocsparse_spsv_alg alg, rocsparse_spsv_stage stage,
                                size_t* size, void* /*buffer*/) {
    return rocsparse_call([&] {
        const generic_call c(handle, trans, rocsparse_operation_none, alpha, mat, x, y, compute_type, alg,
                             rocsparse_spsv_alg_default, stage, size);
        substitute(c, *mat, stage, size);
    });
}

rocsparse_status rocsparse_spsm(rocsparse_handle handle, rocsparse_operation trans, rocsparse_operation trans_b,
                                const void* alpha, rocsparse_const_spmat_descr mat, rocsparse_const_dnmat_descr b,
                                rocsparse_dnmat_descr c, rocsparse_datatype compute_type, rocsparse_spsm_alg alg,
                                rocsparse_spsm_stage stage, size_t* size, void* /*buffer*/) {
    return rocsparse_call([&] {
        const generic_call call(handle, trans, trans_b, alpha, mat, b, c, compute_type, alg, rocsparse_spsm_alg_default,
                                stage, size);
        substitute(call, *mat, stage, size);
    });
}

rocsparse_status rocsparse_spitsv(rocsparse_handle handle, rocsparse_int* nmaxiter, const void* tol, void* history,
                                  rocsparse_operation trans, const void* alpha, rocsparse_const_spmat_descr mat,
                                  rocsparse_const_dnvec_descr x, rocsparse_dnvec_descr y,
                                  rocsparse_datatype compute_type, rocsparse_spitsv_alg alg,
                                  rocsparse_spitsv_stage stage, size_t* size, void* buffer) {
    rocsparse_status of_csritsv = rocsparse_status_success;
    const rocsparse_status status = rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_POINTER(nmaxiter);
        const generic_call c(handle, trans, rocsparse_operation_none, alpha, mat, x, y, compute_type, alg,
                             rocsparse_spitsv_alg_default, stage, size);
        insist(!c.a.coordinates, fault::unsupported, "spitsv takes only CSR");
        c.check_solve(mat->properties);
        if (stage == rocsparse_spitsv_stage_buffer_size) return answer(size, token_buffer_bytes);

        _rocsparse_mat_info& info = mat->kept.info;
        std::optional<csr_form>& form = mat->kept.for_sweeps;
        const bool analyse = stage == rocsparse_spitsv_stage_preprocess || !form;
        if (analyse) form.emplace(info.follow(*handle), c.a, true);
        _rocsparse_mat_descr properties = mat->properties;
        with_scalar(c.a.type, [&]<class T>(T) {
            using number = typename sweeps<T>::number;
            const auto a = form->view<T, int>(c.a.values);
            const auto* val = static_cast<const number*>(c.a.values);
            if (analyse)
                of_csritsv =
                    sweeps<T>::analyse(handle, trans, a.rows, a.nnz, &properties, val, a.offsets, a.indices, &info,
                                       rocsparse_analysis_policy_force, rocsparse_solve_policy_auto, buffer);
            if (of_csritsv != rocsparse_status_success) return form.reset();
            if (stage == rocsparse_spitsv_stage_compute)
                of_csritsv = sweeps<T>::solve(handle, nmaxiter, static_cast<const real_of<T>*>(tol),
                                              static_cast<real_of<T>*>(history), trans, a.rows, a.nnz,
                                              static_cast<const number*>(alpha), &properties, val, a.offsets, a.indices,
                                              &info, static_cast<const number*>(c.in.values),
                                              static_cast<number*>(c.out.values), rocsparse_solve_policy_auto, buffer);
        });
    });
    return status == rocsparse_status_success ? of_csritsv : status;
}

rocsparse_status rocsparse_spmv(rocsparse_handle handle, rocsparse_operation trans, const void* alpha,
                                rocsparse_const_spmat_descr mat, rocsparse_const_dnvec_descr x, const void* beta,
                                rocsparse_dnvec_descr y, rocsparse_datatype compute_type, rocsparse_spmv_alg alg,
                                rocsparse_spmv_stage stage, size_t* size, void* /*buffer*/) {
    return rocsparse_call([&] {
        const generic_call c(handle, trans, rocsparse_operation_none, alpha, mat, x, y, compute_type, alg,
                             rocsparse_spmv_alg_csr_nnzsplit, stage, size);
        product(c, *mat, c.scalar(beta), stage, size);
    });
}

rocsparse_status rocsparse_spmm(rocsparse_handle handle, rocsparse_operation trans, rocsparse_operation trans_b,
                                const void* alpha, rocsparse_const_spmat_descr mat, rocsparse_const_dnmat_descr b,
                                const void* beta, rocsparse_dnmat_descr c, rocsparse_datatype compute_type,
                                rocsparse_spmm_alg alg, rocsparse_spmm_stage stage, size_t* size, void* /*buffer*/) {
    return rocsparse_call([&] {
        const generic_call call(handle, trans, trans_b, alpha, mat, b, c, compute_type, alg,
                                rocsparse_spmm_alg_csr_merge_path, stage, size);
        need_general(&mat->properties);
        product(call, *mat, call.scalar(beta), stage, size);
    });
}

[[gnu::alias("rocsparse_spmv")]] decltype(rocsparse_spmv) rocsparse_spmv_ex;

rocsparse_status rocsparse_create_spmv_descr(rocsparse_spmv_descr* descr) {
    return rocsparse_call([&] {
        NEED_POINTER(descr);
        *descr = new _rocsparse_spmv_descr;
    });
}

rocsparse_status rocsparse_destroy_spmv_descr(rocsparse_spmv_descr descr) {
    delete descr;
    return rocsparse_status_success;
}

rocsparse_status rocsparse_spmv_set_input(rocsparse_handle handle, rocsparse_spmv_descr descr,
                                          rocsparse_spmv_input input, const void* data, size_t bytes,
                                          rocsparse_error* error) {
    return call_with_message(error, [&] {
        NEED_HANDLE(handle);
        NEED_POINTER(descr);
        NEED_ENUM(input, rocsparse_spmv_input_alg, rocsparse_spmv_input_compute_datatype);
        NEED_POINTER(data);
        insist(bytes == sizeof(int), fault::size, "bytes is not the size of the input");
        std::memcpy(&descr->inputs[input].emplace(), data, bytes);
    });
}

rocsparse_status rocsparse_v2_spmv_buffer_size(rocsparse_handle handle, rocsparse_spmv_descr descr,
                                               rocsparse_const_spmat_descr mat, rocsparse_const_dnvec_descr x,
                                               rocsparse_const_dnvec_descr y, rocsparse_v2_spmv_stage stage,
                                               size_t* size, rocsparse_error* error) {
    const int unread = 0;
    return call_with_message(error,
                             [&] { v2_product(handle, descr, &unread, mat, x, &unread, y, stage, buffer_size, size); });
}

rocsparse_status rocsparse_v2_spmv(rocsparse_handle handle, rocsparse_spmv_descr descr, const void* alpha,
                                   rocsparse_const_spmat_descr mat, rocsparse_const_dnvec_descr x, const void* beta,
                                   rocsparse_dnvec_descr y, rocsparse_v2_spmv_stage stage, size_t /*size*/,
                                   void* /*buffer*/, rocsparse_error* error) {
    const int same_stage = stage == rocsparse_v2_spmv_stage_analysis ? preprocess : compute;
    return call_with_message(error,
                             [&] { v2_product(handle, descr, alpha, mat, x, beta, y, stage, same_stage, nullptr); });
}

const char* rocsparse_error_get_message(rocsparse_error error) { return error ? error->message.c_str() : ""; }

rocsparse_status rocsparse_destroy_error(rocsparse_error error) {
    delete error;
    return rocsparse_status_success;
}

}  // extern "C"
}  // namespace trivet::compat
