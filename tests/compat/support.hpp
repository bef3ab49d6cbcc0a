// The vendors' routines as their own tests call them, with the precision as a run-time value: no test is a template.
#pragma once

#include <hip/hip_runtime.h>
#include <hipsparse/hipsparse.h>
#include <magmasparse.h>
#include <rocsolver/rocsolver.h>
#include <rocsparse/rocsparse.h>

#include <array>
#include <functional>
#include <memory>
#include <numeric>

#include "support/backends.hpp"
#include "support/sparse.hpp"

namespace trivet::test {

/// The vendor libraries choose their device once, so a process runs the tests of one back end: that of its first test.
/// CTest starts a process for each. No call, refused or not, may leave an error in the runtime.
class on_chosen_device : public on_each_backend {
protected:
    static bool on_gpu() { return GetParam() == "gpu"; }

    void SetUp() override {
        on_each_backend::SetUp();
        if (IsSkipped()) return;
        static const std::string chosen = GetParam();
        if (GetParam() != chosen) GTEST_SKIP() << "needs a process of its own: --gtest_filter='*/" << GetParam() << "'";
        setenv("TRIVET_DEVICE", chosen.c_str(), 1);
    }
    void TearDown() override {
        if (IsSkipped()) return;
        EXPECT_EQ(hipDeviceSynchronize(), hipSuccess);
        EXPECT_EQ(hipGetLastError(), hipSuccess);
    }

    /// Calls `body` for the points of a grid with these extents, until one fails. A case costs a GPU milliseconds, so
    /// there a large grid is sampled, as any is in a quick run.
    static void for_each_point(const std::vector<std::size_t>& extents,
                               const std::function<void(const std::vector<int>&)>& body) {
        const std::size_t total = std::reduce(extents.begin(), extents.end(), std::size_t{1}, std::multiplies());
        std::vector<std::size_t> chosen(total);
        std::iota(chosen.begin(), chosen.end(), 0);
        dice(total).shuffle(chosen);
        chosen.resize(std::min(total, quick() ? 24 : on_gpu() ? 400 : total));
        for (std::size_t number : chosen) {
            std::vector<int> point;
            for (const std::size_t extent : extents)
                point.push_back(static_cast<int>(std::exchange(number, number / extent) % extent));
            SCOPED_TRACE("grid point " + testing::PrintToString(point));
            body(point);
            if (HasFailure()) return;
        }
    }
};

#define VENDOR_SUITE(name) \
    INSTANTIATE_TEST_SUITE_P(, name, testing::Values("cpu", "gpu"), [](const auto& backend) { return backend.param; })

/// Every library's status for success is 0.
#define EXPECT_OK(call) EXPECT_EQ(static_cast<int>(call), 0)
#define ASSERT_OK(call) ASSERT_EQ(static_cast<int>(call), 0)

struct precision {
    char letter;

    bool is_single() const { return letter == 's' || letter == 'c'; }
    bool is_complex() const { return letter == 'c' || letter == 'z'; }
    precision real() const { return {is_single() ? 's' : 'd'}; }
    std::size_t bytes() const { return (is_single() ? 4 : 8) * (is_complex() ? 2 : 1); }
    double eps() const { return is_single() ? 0x1p-23 : 0x1p-52; }
    wide round(wide z) const {
        if (!is_complex()) z.imag(0);
        // GCC 12 drops the rounding when it vectorises a conversion to float and back.
        const volatile float re = static_cast<float>(z.real()), im = static_cast<float>(z.imag());
        return is_single() ? wide(re, im) : z;
    }
};
inline constexpr std::array<precision, 4> precisions = {{{'s'}, {'d'}, {'c'}, {'z'}}};

#define BY_LETTER(p, S, D, C, Z, ...)     \
    ((p).letter == 's'   ? S(__VA_ARGS__) \
     : (p).letter == 'd' ? D(__VA_ARGS__) \
     : (p).letter == 'c' ? C(__VA_ARGS__) \
                         : Z(__VA_ARGS__))
#define TYPED(library, p, name, ...) \
    BY_LETTER(p, library##s##name, library##d##name, library##c##name, library##z##name, __VA_ARGS__)
#define ROCSPARSE(p, name, ...) TYPED(rocsparse_, p, name, __VA_ARGS__)
#define HIPSPARSE(p, name, ...) \
    BY_LETTER(p, hipsparseS##name, hipsparseD##name, hipsparseC##name, hipsparseZ##name, __VA_ARGS__)

using numbers = std::vector<wide>;

/// Converts to whichever pointer a routine takes.
struct address {
    void* value = nullptr;

    template <class T>
    operator T*() const {
        return static_cast<T*>(value);
    }
};

/// An array of exactly its size, so that a sanitizer sees any access past it. An empty one is a null pointer.
class array : public address {
public:
    enum place { device, host };

    /// Holds junk.
    explicit array(std::size_t bytes = 0, place where = device) : bytes_(bytes) {
        EXPECT_OK(where == host ? hipHostMalloc(&value, bytes) : hipMalloc(&value, bytes));
        owner_.reset(value, where == host ? hipHostFree : hipFree);
        put(std::vector<unsigned char>(bytes, junk_byte));
    }
    explicit array(const std::vector<int>& values, place where = device) : array(values.size() * sizeof(int), where) {
        put(values);
    }
    array(precision p, const numbers& values, place where = device) : array(values.size() * p.bytes(), where) {
        set(p, values);
    }

    void set(precision p, const numbers& values) const {
        std::vector<double> parts;
        parts.reserve(2 * values.size());
        for (const wide z : values) {
            parts.push_back(z.real());
            if (p.is_complex()) parts.push_back(z.imag());
        }
        p.is_single() ? put(std::vector<float>(parts.begin(), parts.end())) : put(parts);
    }
    template <class T = int>
    std::vector<T> get() const {
        std::vector<T> values(bytes_ / sizeof(T));
        EXPECT_OK(hipMemcpy(values.data(), value, bytes_, hipMemcpyDefault));
        return values;
    }
    numbers get(precision p) const {
        const auto collect = [&](const auto& parts) {
            numbers values;
            values.reserve(parts.size());
            for (std::size_t k = 0; k < parts.size(); k += 1 + p.is_complex())
                values.emplace_back(parts[k], p.is_complex() ? parts[k + 1] : 0);
            return values;
        };
        return p.is_single() ? collect(get<float>()) : collect(get<double>());
    }
    address at(precision p, std::size_t element) const { return {static_cast<char*>(value) + element * p.bytes()}; }
    bool untouched() const { return get<unsigned char>() == std::vector<unsigned char>(bytes_, junk_byte); }

private:
    static constexpr unsigned char junk_byte = 0x7b;

    template <class T>
    void put(const std::vector<T>& values) const {
        EXPECT_OK(hipMemcpy(value, values.data(), bytes_, hipMemcpyDefault));
    }

    std::size_t bytes_;
    std::shared_ptr<void> owner_;
};

inline numbers rounded(precision p, numbers values) {
    for (wide& z : values) z = p.round(z);
    return values;
}

/// The arrays of a matrix whose entries are in the order of their rows.
struct compressed {
    std::vector<int> ptr, ind = {};
    numbers val = {};

    compressed(const sparse& a, int base) : ptr(a.rows + 1) {
        for (const entry& e : a.entries) {
            ++ptr[e.row + 1];
            ind.push_back(static_cast<int>(e.col + base));
            val.push_back(e.value);
        }
        ptr[0] = base;
        std::partial_sum(ptr.begin(), ptr.end(), ptr.begin());
    }
};

struct device_csr {
    int m, n, nnz;
    array val, ptr, ind;

    device_csr(precision p, const sparse& a, int base = 0)
        : m(static_cast<int>(a.rows)), n(static_cast<int>(a.cols)), nnz(static_cast<int>(a.entries.size())) {
        const compressed host(a, base);
        val = array(p, host.val), ptr = array(host.ptr), ind = array(host.ind);
    }
};

/// Creates a vendor's object, and destroys it at the end of the scope.
template <class Handle, auto create, auto destroy>
class scoped {
public:
    scoped() { EXPECT_OK(create(&handle_)); }
    scoped(const scoped&) = delete;
    scoped& operator=(const scoped&) = delete;
    ~scoped() { EXPECT_OK(destroy(handle_)); }
    operator Handle() const { return handle_; }

private:
    Handle handle_ = nullptr;
};
using scoped_stream = scoped<hipStream_t, hipStreamCreate, hipStreamDestroy>;
using sparse_handle = scoped<rocsparse_handle, rocsparse_create_handle, rocsparse_destroy_handle>;
using sparse_descr = scoped<rocsparse_mat_descr, rocsparse_create_mat_descr, rocsparse_destroy_mat_descr>;
using sparse_info = scoped<rocsparse_mat_info, rocsparse_create_mat_info, rocsparse_destroy_mat_info>;
using hipsparse_handle = scoped<hipsparseHandle_t, hipsparseCreate, hipsparseDestroy>;
using hipsparse_descr = scoped<hipsparseMatDescr_t, hipsparseCreateMatDescr, hipsparseDestroyMatDescr>;
using solver_handle = scoped<rocblas_handle, rocblas_create_handle, rocblas_destroy_handle>;

}  // namespace trivet::test
