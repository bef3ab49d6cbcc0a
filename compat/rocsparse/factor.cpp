// csrilu0 and csric0.
#include "rocsparse/info.hpp"

namespace trivet::compat {
namespace {

constexpr factor_kind csrilu0 = factor_kind::ilu0, csric0 = factor_kind::ic0;

factorisation& state_of(factor_kind kind, rocsparse_handle handle, rocsparse_mat_info info) {
    NEED_HANDLE(handle);
    NEED_POINTER(info);
    return kind == csrilu0 ? info->csrilu0 : info->csric0;
}

struct factor_arguments {
    factor_kind kind;
    rocsparse_handle handle;
    int m, nnz;
    rocsparse_mat_descr descr;
    input_arrays csr;
    rocsparse_mat_info info;

    factorisation& check() const {
        const auto& [val, ptr, ind] = csr;
        NEED_HANDLE(handle);
        NEED_SIZE(m);
        NEED_SIZE(nnz);
        NEED_POINTER(descr);
        insist(descr->type == rocsparse_matrix_type_general, fault::unsupported, "the matrix type must be general");
        need_sorted(descr);
        NEED_ARRAY(val, nnz);
        NEED_ARRAY(ptr, m);
        NEED_ARRAY(ind, nnz);
        return state_of(kind, handle, info);
    }
    std::array<int, 3> description() const { return {m, nnz, descr->index_base}; }
    faces::square_pattern pattern() const { return {m, nnz, csr.ptr, csr.ind, descr->index_base}; }
    std::shared_ptr<faces::in_place_factor> analysis(const context& ctx) const {
        auto made = std::make_shared<faces::in_place_factor>(ctx, pattern(), kind);
        insist(made->sorted(), fault::unsorted, "a row's columns do not ascend");
        return made;
    }
    int position(std::optional<std::int64_t> row) const {
        return row ? static_cast<int>(*row) + descr->index_base : -1;
    }
};

rocsparse_status buffer_size(const factor_arguments& a, std::size_t* size) {
    return rocsparse_call([&] {
        a.check();
        answer(size, a.m > 0 ? token_buffer_bytes : 0);
    });
}

rocsparse_status analyse(const factor_arguments& a, rocsparse_analysis_policy analysis, rocsparse_solve_policy solve,
                         const void* buffer) {
    return rocsparse_call([&] {
        factorisation& f = a.check();
        NEED_ENUM(analysis, rocsparse_analysis_policy_reuse, rocsparse_analysis_policy_force);
        NEED_ENUM(solve, rocsparse_solve_policy_auto, rocsparse_solve_policy_auto);
        NEED_ARRAY(buffer, a.m);
        if (a.m == 0 || (analysis == rocsparse_analysis_policy_reuse && f.record.analysed == a.description())) return;
        f.analysis = a.analysis(a.info->follow(*a.handle));
        f.record.analysed = a.description();
        f.record.zero_pivot = f.record.singular_pivot = a.position(f.analysis->missing_diagonal());
    });
}

template <class V>
faces::in_place_factor::boost<V> boost_of(const context& ctx, const factorisation& f) {
    const auto& r = f.record;
    if (!r.boost_value) return {};
    insist(r.value_bytes == sizeof(V), fault::value, "the boost was set in another precision");
    const auto read = [&]<class T>(const void* place, T) { return read_value(ctx, static_cast<const T*>(place)); };
    return {r.tolerance_bytes == sizeof(float) ? read(r.boost_tolerance, 0.0F) : read(r.boost_tolerance, 0.0),
            read(r.boost_value, V{})};
}

template <class T>
rocsparse_status factor_in_place(const factor_arguments& a, T* val, rocsparse_solve_policy policy, const void* buffer) {
    return rocsparse_call([&] {
        factorisation& f = a.check();
        NEED_ENUM(policy, rocsparse_solve_policy_auto, rocsparse_solve_policy_auto);
        NEED_ARRAY(buffer, a.m);
        if (a.m == 0) return;
        insist(f.record.analysed == a.description(), fault::pointer, "info holds no analysis of this matrix");
        const context& ctx = a.info->follow(*a.handle);
        if (!f.analysis) f.analysis = a.analysis(ctx);
        const auto found = f.analysis->factor(a.pattern(), val, boost_of<T>(ctx, f), f.record.tolerance);
        f.record.zero_pivot = a.position(found.zero);
        f.record.singular_pivot = a.position(found.singular);
    });
}

template <class R, class T>
rocsparse_status set_boost(rocsparse_handle handle, rocsparse_mat_info info, int enable, const R* boost_tol,
                           const T* boost_val) {
    return rocsparse_call([&] {
        auto& r = state_of(csrilu0, handle, info).record;
        NEED_ARRAY(boost_tol, enable != 0);
        NEED_ARRAY(boost_val, enable != 0);
        r.boost_tolerance = boost_tol;
        r.boost_value = enable ? boost_val : nullptr;
        r.tolerance_bytes = sizeof(R);
        r.value_bytes = sizeof(T);
    });
}

rocsparse_status pivot(factor_kind kind, bool singular, rocsparse_handle handle, rocsparse_mat_info info,
                       int* position) {
    int row = -1;
    const rocsparse_status status = rocsparse_call([&] {
        const auto& r = state_of(kind, handle, info).record;
        NEED_POINTER(position);
        row = singular ? r.singular_pivot : r.zero_pivot;
        handle->store(position, row);
    });
    return status == rocsparse_status_success && !singular && row >= 0 ? rocsparse_status_zero_pivot : status;
}

rocsparse_status clear(factor_kind kind, rocsparse_handle handle, rocsparse_mat_info info) {
    return rocsparse_call([&] {
        factorisation& f = state_of(kind, handle, info);
        info->settle();
        f.analysis.reset();
        f.record.analysed.reset();
        f.record.zero_pivot = f.record.singular_pivot = -1;
    });
}

}  // namespace

#define MATRIX(T)                                                                                               \
    rocsparse_handle handle, int m, int nnz, rocsparse_mat_descr descr, T *val, const int *ptr, const int *ind, \
        rocsparse_mat_info info
#define ARGUMENTS(routine) \
    factor_arguments { routine, handle, m, nnz, descr, {val, ptr, ind}, info }

#define DEFINE_ROUTINE(p, T, routine)                                                                       \
    rocsparse_status rocsparse_##p##routine##_buffer_size(MATRIX(const T), size_t* size) {                  \
        return buffer_size(ARGUMENTS(routine), size);                                                       \
    }                                                                                                       \
    rocsparse_status rocsparse_##p##routine##_analysis(MATRIX(const T), rocsparse_analysis_policy analysis, \
                                                       rocsparse_solve_policy solve, void* buffer) {        \
        return analyse(ARGUMENTS(routine), analysis, solve, buffer);                                        \
    }                                                                                                       \
    rocsparse_status rocsparse_##p##routine(MATRIX(T), rocsparse_solve_policy policy, void* buffer) {       \
        return factor_in_place(ARGUMENTS(routine), to_standard(val), policy, buffer);                       \
    }

#define DEFINE_BOOST(p, T, R)                                                                                   \
    rocsparse_status rocsparse_##p##csrilu0_numeric_boost(rocsparse_handle handle, rocsparse_mat_info info,     \
                                                          int enable, const R* boost_tol, const T* boost_val) { \
        return set_boost(handle, info, enable, boost_tol, boost_val);                                           \
    }

#define DEFINE(p, T, R) DEFINE_ROUTINE(p, T, csrilu0) DEFINE_ROUTINE(p, T, csric0) DEFINE_BOOST(p, T, R)

#define OBJECTS rocsparse_handle handle, rocsparse_mat_info info
#define DEFINE_UNTYPED(routine)                                                                              \
    rocsparse_status rocsparse_##routine##_zero_pivot(OBJECTS, int* position) {                              \
        return pivot(routine, false, handle, info, position);                                                \
    }                                                                                                        \
    rocsparse_status rocsparse_##routine##_singular_pivot(OBJECTS, int* position) {                          \
        return pivot(routine, true, handle, info, position);                                                 \
    }                                                                                                        \
    rocsparse_status rocsparse_##routine##_set_tolerance(OBJECTS, double tolerance) {                        \
        return rocsparse_call([&] { state_of(routine, handle, info).record.tolerance = tolerance; });        \
    }                                                                                                        \
    rocsparse_status rocsparse_##routine##_get_tolerance(OBJECTS, double* tolerance) {                       \
        return rocsparse_call([&] { answer(tolerance, state_of(routine, handle, info).record.tolerance); }); \
    }                                                                                                        \
    rocsparse_status rocsparse_##routine##_clear(OBJECTS) { return clear(routine, handle, info); }

extern "C" {
TRIVET_ROCSPARSE_PRECISIONS(DEFINE)
DEFINE_BOOST(ds, float, double)
DEFINE_BOOST(dc, rocsparse_float_complex, double)
DEFINE_UNTYPED(csrilu0)
DEFINE_UNTYPED(csric0)
}

}  // namespace trivet::compat
