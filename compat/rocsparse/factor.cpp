// csrilu0, csric0, bsrilu0 and bsric0.
#include "rocsparse/info.hpp"

namespace trivet::compat {
namespace {

struct routine_name {
    factor_kind kind;
    factorisation _rocsparse_mat_info::*state;
};
constexpr routine_name csrilu0{factor_kind::ilu0, &_rocsparse_mat_info::csrilu0},
    csric0{factor_kind::ic0, &_rocsparse_mat_info::csric0}, bsrilu0{factor_kind::ilu0, &_rocsparse_mat_info::bsrilu0},
    bsric0{factor_kind::ic0, &_rocsparse_mat_info::bsric0};

factorisation& state_of(routine_name routine, rocsparse_handle handle, rocsparse_mat_info info) {
    NEED_HANDLE(handle);
    NEED_POINTER(info);
    return info->*routine.state;
}

struct factor_arguments {
    routine_name routine;
    rocsparse_handle handle;
    int m, nnz;
    rocsparse_mat_descr descr;
    input_arrays csr;
    rocsparse_mat_info info;
    block_arguments blocks = {};

    factorisation& check() const {
        const auto& [val, ptr, ind] = csr;
        NEED_HANDLE(handle);
        blocks.check_direction();
        NEED_SIZE(m);
        NEED_SIZE(nnz);
        blocks.check_size();
        NEED_POINTER(descr);
        need_general(descr);
        need_sorted(descr);
        NEED_ARRAY(val, nnz);
        NEED_ARRAY(ptr, m);
        NEED_ARRAY(ind, nnz);
        return state_of(routine, handle, info);
    }
    std::array<int, 5> description() const { return {m, nnz, descr->index_base, blocks.size, blocks.dir}; }
    faces::square_pattern pattern() const {
        return {m, nnz, csr.ptr, csr.ind, descr->index_base, blocks.size, blocks.order()};
    }
    std::shared_ptr<faces::in_place_factor> analysis(const context& ctx) const {
        auto made = std::make_shared<faces::in_place_factor>(ctx, pattern(), routine.kind);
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
rocsparse_status set_boost(routine_name routine, rocsparse_handle handle, rocsparse_mat_info info, int enable,
                           const R* boost_tol, const T* boost_val) {
    return rocsparse_call([&] {
        auto& r = state_of(routine, handle, info).record;
        NEED_ARRAY(boost_tol, enable != 0);
        NEED_ARRAY(boost_val, enable != 0);
        r.boost_tolerance = boost_tol;
        r.boost_value = enable ? boost_val : nullptr;
        r.tolerance_bytes = sizeof(R);
        r.value_bytes = sizeof(T);
    });
}

rocsparse_status pivot(routine_name routine, bool singular, rocsparse_handle handle, rocsparse_mat_info info,
                       int* position) {
    int row = -1;
    const rocsparse_status status = rocsparse_call([&] {
        const auto& r = state_of(routine, handle, info).record;
        NEED_POINTER(position);
        row = singular ? r.singular_pivot : r.zero_pivot;
        handle->store(position, row);
    });
    return status == rocsparse_status_success && !singular && row >= 0 ? rocsparse_status_zero_pivot : status;
}

rocsparse_status clear(routine_name routine, rocsparse_handle handle, rocsparse_mat_info info) {
    return rocsparse_call([&] {
        factorisation& f = state_of(routine, handle, info);
        info->settle();
        f.analysis.reset();
        f.record.analysed.reset();
        f.record.zero_pivot = f.record.singular_pivot = -1;
    });
}

}  // namespace

#define CSR(T)                                                                                                  \
    rocsparse_handle handle, int m, int nnz, rocsparse_mat_descr descr, T *val, const int *ptr, const int *ind, \
        rocsparse_mat_info info
#define BSR(T) TRIVET_ROCSPARSE_BSR_FACTOR, TRIVET_ROCSPARSE_BSR(T), rocsparse_mat_info info
#define OF_CSR(routine) \
    factor_arguments { routine, handle, m, nnz, descr, {val, ptr, ind}, info }
#define OF_BSR(routine)                                                                   \
    factor_arguments {                                                                    \
        routine, handle, mb, nnzb, descr, {val, ptr, ind}, info, { true, dir, block_dim } \
    }

#define DEFINE_ROUTINE(p, T, routine, FORMAT)                                                               \
    rocsparse_status rocsparse_##p##routine##_buffer_size(FORMAT(const T), size_t* size) {                  \
        return buffer_size(OF_##FORMAT(routine), size);                                                     \
    }                                                                                                       \
    rocsparse_status rocsparse_##p##routine##_analysis(FORMAT(const T), rocsparse_analysis_policy analysis, \
                                                       rocsparse_solve_policy solve, void* buffer) {        \
        return analyse(OF_##FORMAT(routine), analysis, solve, buffer);                                      \
    }                                                                                                       \
    rocsparse_status rocsparse_##p##routine(FORMAT(T), rocsparse_solve_policy policy, void* buffer) {       \
        return factor_in_place(OF_##FORMAT(routine), to_standard(val), policy, buffer);                     \
    }

#define DEFINE_BOOST(p, T, R, routine)                                                                            \
    rocsparse_status rocsparse_##p##routine##_numeric_boost(rocsparse_handle handle, rocsparse_mat_info info,     \
                                                            int enable, const R* boost_tol, const T* boost_val) { \
        return set_boost(routine, handle, info, enable, boost_tol, boost_val);                                    \
    }
#define DEFINE_BOOSTS(p, T, R) DEFINE_BOOST(p, T, R, csrilu0) DEFINE_BOOST(p, T, R, bsrilu0)

#define DEFINE(p, T, R)                \
    DEFINE_ROUTINE(p, T, csrilu0, CSR) \
    DEFINE_ROUTINE(p, T, csric0, CSR)  \
    DEFINE_ROUTINE(p, T, bsrilu0, BSR) \
    DEFINE_ROUTINE(p, T, bsric0, BSR)  \
    DEFINE_BOOSTS(p, T, R)

#define OBJECTS rocsparse_handle handle, rocsparse_mat_info info
#define DEFINE_UNTYPED(routine)                                                 \
    rocsparse_status rocsparse_##routine##_zero_pivot(OBJECTS, int* position) { \
        return pivot(routine, false, handle, info, position);                   \
    }                                                                           \
    rocsparse_status rocsparse_##routine##_clear(OBJECTS) { return clear(routine, handle, info); }
#define DEFINE_TOLERANCE(routine)                                                                            \
    rocsparse_status rocsparse_##routine##_singular_pivot(OBJECTS, int* position) {                          \
        return pivot(routine, true, handle, info, position);                                                 \
    }                                                                                                        \
    rocsparse_status rocsparse_##routine##_set_tolerance(OBJECTS, double tolerance) {                        \
        return rocsparse_call([&] { state_of(routine, handle, info).record.tolerance = tolerance; });        \
    }                                                                                                        \
    rocsparse_status rocsparse_##routine##_get_tolerance(OBJECTS, double* tolerance) {                       \
        return rocsparse_call([&] { answer(tolerance, state_of(routine, handle, info).record.tolerance); }); \
    }

extern "C" {
TRIVET_ROCSPARSE_PRECISIONS(DEFINE)
DEFINE_BOOSTS(ds, float, double)
DEFINE_BOOSTS(dc, rocsparse_float_complex, double)
DEFINE_UNTYPED(csrilu0)
DEFINE_UNTYPED(csric0)
DEFINE_UNTYPED(bsrilu0)
DEFINE_UNTYPED(bsric0)
DEFINE_TOLERANCE(csrilu0)
DEFINE_TOLERANCE(csric0)
}

}  // namespace trivet::compat
