// The entries of libtrivet-cusparse, which only find where a call goes.
//
// A preloaded library and all that it links come before the program's own, in every child process too. So this one
// links only the C library. trivet, with its BLAS, cuBLAS and C++ library, loads at the first call, outside the global
// scope.
#include <atomic>
#include <cstdio>
#include <tuple>

#include "library.hpp"

namespace trivet::compat::cusparse {
namespace {

void* find_handler(const char* name) {
    static constinit std::atomic<bool> failed = false;
    if (failed) return nullptr;
    if (void* const calls = dlopen("$ORIGIN/libtrivet-cusparse-calls.so", RTLD_NOW | RTLD_LOCAL))
        return reinterpret_cast<decltype(&trivet_cusparse_handler)>(dlsym(calls, "trivet_cusparse_handler"))(name);
    if (!failed.exchange(true)) std::fprintf(stderr, "trivet: cuSPARSE keeps every call: %s\n", dlerror());
    return nullptr;
}

template <class... Arguments>
cusparseStatus_t route(std::atomic<void*>& known, const char* name, Arguments... arguments) {
    void* target = known;
    if (!target) {
        void* const original = find_original(name);
        if (!original) {
            std::fprintf(stderr, "trivet: there is no libcusparse.so.12 with %s\n", name);
            return CUSPARSE_STATUS_NOT_INITIALIZED;
        }
        void* const handler = find_handler(name);
        known = target = handler ? handler : original;
    }
    return reinterpret_cast<cusparseStatus_t (*)(Arguments...)>(target)(arguments...);
}

template <class... Parameters>
std::tuple<Parameters...> parameters_of(cusparseStatus_t (*)(Parameters...));

}  // namespace

// The prototypes are cusparse.h's, so an entry needs only its name and the number of its parameters.
#define PARAMETER(name, i) std::tuple_element_t<i, decltype(parameters_of(name))> a##i
#define ARGUMENT(name, i) a##i
#define LIST_1(X, name) X(name, 0)
#define LIST_3(X, name) LIST_1(X, name), X(name, 1), X(name, 2)
#define LIST_4(X, name) LIST_3(X, name), X(name, 3)
#define LIST_5(X, name) LIST_4(X, name), X(name, 4)
#define LIST_9(X, name) LIST_5(X, name), X(name, 5), X(name, 6), X(name, 7), X(name, 8)
#define LIST_10(X, name) LIST_9(X, name), X(name, 9)
#define LIST_11(X, name) LIST_10(X, name), X(name, 10)
#define LIST_12(X, name) LIST_11(X, name), X(name, 11)
#define LIST_13(X, name) LIST_12(X, name), X(name, 12)
#define LIST_15(X, name) LIST_13(X, name), X(name, 13), X(name, 14)
#define LIST_16(X, name) LIST_15(X, name), X(name, 15)
#define LIST_20(X, name) LIST_16(X, name), X(name, 16), X(name, 17), X(name, 18), X(name, 19)
#define ENTRY(name, count)                                              \
    extern "C" cusparseStatus_t name(LIST_##count(PARAMETER, ::name)) { \
        static constinit std::atomic<void*> known = nullptr;            \
        return route(known, #name, LIST_##count(ARGUMENT, name));       \
    }

ENTRY(cusparseSpSV_createDescr, 1)
ENTRY(cusparseSpSV_destroyDescr, 1)
ENTRY(cusparseSpSV_bufferSize, 10)
ENTRY(cusparseSpSV_analysis, 10)
ENTRY(cusparseSpSV_solve, 9)
ENTRY(cusparseSpSV_updateMatrix, 4)

ENTRY(cusparseSpSM_createDescr, 1)
ENTRY(cusparseSpSM_destroyDescr, 1)
ENTRY(cusparseSpSM_bufferSize, 11)
ENTRY(cusparseSpSM_analysis, 11)
ENTRY(cusparseSpSM_solve, 10)
ENTRY(cusparseSpSM_updateMatrix, 4)

#define INFO_ENTRIES(Name, name)          \
    ENTRY(cusparseCreate##Name##Info, 1)  \
    ENTRY(cusparseDestroy##Name##Info, 1) \
    ENTRY(cusparseX##name##_zeroPivot, 3)
INFO_ENTRIES(Csrilu02, csrilu02)
INFO_ENTRIES(Csric02, csric02)
INFO_ENTRIES(Bsrilu02, bsrilu02)
INFO_ENTRIES(Bsric02, bsric02)
INFO_ENTRIES(Bsrsv2, bsrsv2)
INFO_ENTRIES(Bsrsm2, bsrsm2)

ENTRY(cusparseCsr2cscEx2, 15)
ENTRY(cusparseXcsr2bsrNnz, 11)

#define TYPED_ENTRIES(P)                         \
    ENTRY(cusparse##P##csrilu02_numericBoost, 5) \
    ENTRY(cusparse##P##csrilu02_analysis, 10)    \
    ENTRY(cusparse##P##csrilu02, 10)             \
    ENTRY(cusparse##P##csric02_analysis, 10)     \
    ENTRY(cusparse##P##csric02, 10)              \
    ENTRY(cusparse##P##bsrilu02_numericBoost, 5) \
    ENTRY(cusparse##P##bsrilu02_analysis, 12)    \
    ENTRY(cusparse##P##bsrilu02, 12)             \
    ENTRY(cusparse##P##bsric02_analysis, 12)     \
    ENTRY(cusparse##P##bsric02, 12)              \
    ENTRY(cusparse##P##bsrsv2_analysis, 13)      \
    ENTRY(cusparse##P##bsrsv2_solve, 16)         \
    ENTRY(cusparse##P##bsrsm2_analysis, 15)      \
    ENTRY(cusparse##P##bsrsm2_solve, 20)         \
    ENTRY(cusparse##P##csr2bsr, 13)
TYPED_ENTRIES(S)
TYPED_ENTRIES(D)
TYPED_ENTRIES(C)
TYPED_ENTRIES(Z)

}  // namespace trivet::compat::cusparse
