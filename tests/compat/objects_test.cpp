// Handles, descriptors, statuses and the complex classes.
#include "compat/refusals.hpp"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

class Objects : public on_chosen_device {};
VENDOR_SUITE(Objects);

TEST_P(Objects, HandlesKeepTheirStreamAndPointerMode) {
    const scoped_stream stream;
    const auto check = [&]<class Mode>(const auto& handle, Mode device_mode, auto set_stream, auto get_stream,
                                       auto set_mode, auto get_mode, const status_table& statuses) {
        hipStream_t found = stream;
        Mode mode = device_mode;
        EXPECT_OK(get_stream(handle, &found) + get_mode(handle, &mode));
        EXPECT_TRUE(found == nullptr && mode == 0);
        EXPECT_OK(set_stream(handle, stream) + set_mode(handle, device_mode));
        EXPECT_OK(get_stream(handle, &found) + get_mode(handle, &mode));
        EXPECT_TRUE(found == stream && mode == device_mode);
        const named_arguments legal = {{"handle", word(handle)}};
        EXPECT_REFUSALS("H:handle", statuses, legal, set_stream(a["handle"], stream));
        EXPECT_REFUSALS("H:handle P:out", statuses, legal, get_stream(a["handle"], a["out"]));
        EXPECT_REFUSALS("H:handle E:mode E:mode=2", statuses, legal, set_mode(a["handle"], a["mode"]));
        EXPECT_REFUSALS("H:handle P:out", statuses, legal, get_mode(a["handle"], a["out"]));
    };
    check(sparse_handle(), rocsparse_pointer_mode_device, rocsparse_set_stream, rocsparse_get_stream,
          rocsparse_set_pointer_mode, rocsparse_get_pointer_mode, rocsparse_statuses);
    check(hipsparse_handle(), HIPSPARSE_POINTER_MODE_DEVICE, hipsparseSetStream, hipsparseGetStream,
          hipsparseSetPointerMode, hipsparseGetPointerMode, hipsparse_statuses);
    check(solver_handle(), rocblas_pointer_mode_device, rocblas_set_stream, rocblas_get_stream,
          rocblas_set_pointer_mode, rocblas_get_pointer_mode, rocblas_statuses);
}

TEST_P(Objects, NullIsRefusedOrHarmless) {
    EXPECT_EQ(rocsparse_create_handle(nullptr), rocsparse_status_invalid_pointer);
    EXPECT_EQ(rocsparse_destroy_handle(nullptr), rocsparse_status_invalid_handle);
    EXPECT_STREQ(trivet_last_error(), "trivet: the handle is null");
    EXPECT_EQ(rocsparse_create_mat_descr(nullptr), rocsparse_status_invalid_pointer);
    EXPECT_EQ(rocsparse_create_mat_info(nullptr), rocsparse_status_invalid_pointer);
    EXPECT_OK(rocsparse_destroy_mat_descr(nullptr));
    EXPECT_OK(rocsparse_destroy_mat_info(nullptr));
    EXPECT_EQ(hipsparseCreate(nullptr), HIPSPARSE_STATUS_INVALID_VALUE);
    EXPECT_EQ(hipsparseDestroy(nullptr), HIPSPARSE_STATUS_INVALID_VALUE);
    EXPECT_EQ(hipsparseCreateMatDescr(nullptr), HIPSPARSE_STATUS_INVALID_VALUE);
    EXPECT_EQ(rocblas_create_handle(nullptr), rocblas_status_invalid_handle);
    EXPECT_EQ(rocblas_destroy_handle(nullptr), rocblas_status_invalid_handle);
    // Unspoilt, the two are one object.
    EXPECT_REFUSALS("P:dest P:src P:nothing", rocsparse_statuses, {}, rocsparse_copy_mat_descr(a["dest"], a["src"]));
    EXPECT_REFUSALS("P:dest P:src P:nothing", rocsparse_statuses, {}, rocsparse_copy_mat_info(a["dest"], a["src"]));
    EXPECT_REFUSALS("P:dest P:src P:nothing", hipsparse_statuses, {}, hipsparseCopyMatDescr(a["dest"], a["src"]));
}

TEST_P(Objects, DescriptorsHoldEachProperty) {
    const auto check = [](auto set, auto get, int last, const status_table& statuses) {
        const sparse_descr descr, copy;
        EXPECT_EQ(get(descr) + get(nullptr), 0);
        EXPECT_OK(set(descr, word(last)));
        EXPECT_REFUSALS("P:descr E:value E:value=" + std::to_string(last + 1), statuses,
                        named_arguments({{"descr", word(descr)}}), set(a["descr"], a["value"]));
        EXPECT_OK(hipsparseCopyMatDescr(copy, descr));
        EXPECT_EQ(get(copy), last);
    };
    check(rocsparse_set_mat_index_base, rocsparse_get_mat_index_base, 1, rocsparse_statuses);
    check(rocsparse_set_mat_type, rocsparse_get_mat_type, 3, rocsparse_statuses);
    check(rocsparse_set_mat_fill_mode, rocsparse_get_mat_fill_mode, 1, rocsparse_statuses);
    check(rocsparse_set_mat_diag_type, rocsparse_get_mat_diag_type, 1, rocsparse_statuses);
    check(rocsparse_set_mat_storage_mode, rocsparse_get_mat_storage_mode, 1, rocsparse_statuses);
    check(hipsparseSetMatIndexBase, hipsparseGetMatIndexBase, 1, hipsparse_statuses);
    check(hipsparseSetMatType, hipsparseGetMatType, 3, hipsparse_statuses);
    check(hipsparseSetMatFillMode, hipsparseGetMatFillMode, 1, hipsparse_statuses);
    check(hipsparseSetMatDiagType, hipsparseGetMatDiagType, 1, hipsparse_statuses);
}

TEST_P(Objects, VersionsAndStatusNames) {
    const sparse_handle handle;
    int number = 0;
    char revision[64];
    EXPECT_OK(rocsparse_get_version(handle, &number));
    EXPECT_EQ(number, 300300);
    EXPECT_OK(hipsparseGetVersion(handle, &number));
    EXPECT_EQ(number / 100000, hipsparseVersionMajor);
    EXPECT_OK(hipsparseGetGitRevision(handle, revision));
    EXPECT_EQ(revision, std::string("trivet-") + version());
    EXPECT_EQ(rocsparse_get_version(nullptr, &number), rocsparse_status_invalid_handle);
    EXPECT_EQ(rocsparse_get_git_rev(nullptr, revision), rocsparse_status_invalid_handle);
    EXPECT_EQ(hipsparseGetVersion(nullptr, &number), HIPSPARSE_STATUS_NOT_INITIALIZED);
    EXPECT_EQ(hipsparseGetGitRevision(nullptr, revision), HIPSPARSE_STATUS_NOT_INITIALIZED);

    EXPECT_STREQ(rocsparse_get_status_name(rocsparse_status(12)), "rocsparse_status_requires_sorted_storage");
    EXPECT_STREQ(rocsparse_get_status_description(rocsparse_status(99)), "unknown status");
    EXPECT_STREQ(hipsparseGetErrorName(hipsparseStatus_t(10)), "HIPSPARSE_STATUS_NOT_SUPPORTED");
    EXPECT_STREQ(hipsparseGetErrorString(HIPSPARSE_STATUS_ALLOC_FAILED), "out of memory");
    EXPECT_STREQ(rocblas_status_to_string(rocblas_status(11)), "rocblas_status_invalid_value");
}

static_assert(std::is_trivial_v<rocsparse_float_complex> && sizeof(rocblas_double_complex) == 16);
static_assert(!std::is_same_v<rocsparse_double_complex, rocblas_double_complex>);

TEST_P(Objects, ShortFloatsConvert) {
    const std::pair<std::uint16_t, float> halves[] = {{0, 0},          {1, 0x1p-24F},   {0x400, 0x1p-14F},
                                                      {0xbe00, -1.5F}, {0x7bff, 65504}, {0xfc00, -INFINITY}};
    for (const auto& [bits, value] : halves) EXPECT_EQ(float{rocblas_half{bits}}, value);
    EXPECT_TRUE(std::isnan(float{rocblas_half{0x7e00}}));
    EXPECT_EQ(float{rocblas_bfloat16{0xc049}}, -3.140625F);
}

TEST_P(Objects, ComplexClassesComputeAsStdComplexDoes) {
    const wide u(3, -4), v(1, 2);
    rocsparse_double_complex a = u;
    const rocsparse_double_complex b(1, 2);
    EXPECT_EQ(wide(-a * b + 2 - a / b), -u * v + 2.0 - u / v);
    EXPECT_EQ(wide(std::fma(a, std::conj(b), b)), u * std::conj(v) + v);
    EXPECT_EQ(std::abs(a) + std::real(a) * std::imag(b), 11);
    EXPECT_TRUE((((a += b) *= b) /= b) == wide(4, -2) && (a -= 4) != b && a.y == -2);
    const rocblas_float_complex huge(3e37F, 4e37F);
    EXPECT_EQ((std::ostringstream() << 0.5 * (huge / huge)).str(), "(0.5,0)");
}

}  // namespace
}  // namespace trivet::test
