// MAGMA's gemv and what surrounds it.
#include <testings.h>

#include "compat/support.hpp"

namespace trivet::test {
namespace {

/// Converts to whichever scalar a routine takes by value.
struct any_scalar {
    wide z;

    operator float() const { return MAGMA_S_MAKE(z.real(), z.imag()); }
    operator double() const { return MAGMA_D_MAKE(z.real(), z.imag()); }
    operator magmaFloatComplex() const { return MAGMA_C_MAKE(z.real(), z.imag()); }
    operator magmaDoubleComplex() const { return MAGMA_Z_MAKE(z.real(), z.imag()); }
};

#define MAGMA(p, name, ...) TYPED(magma_, p, name, __VA_ARGS__)

class Magma : public on_chosen_device {
protected:
    void SetUp() override {
        on_chosen_device::SetUp();
        if (IsSkipped()) return;
        TESTING_CHECK(magma_init());
        magma_queue_create(0, &queue);
    }
    void TearDown() override {
        if (!queue) return;
        magma_queue_destroy(queue);
        EXPECT_OK(magma_finalize());
        on_chosen_device::TearDown();
    }

    /// magmablas_?gemv if `own`, else magma_?gemv.
    void gemv(bool own, precision p, int trans, int m, int n, wide alpha, address a, int lda, address x, int incx,
              wide beta, address y, int incy) const {
        const any_scalar f{alpha}, g{beta};
        own ? TYPED(magmablas_, p, gemv, magma_trans_t(trans), m, n, f, a, lda, x, incx, g, y, incy, queue)
            : MAGMA(p, gemv, magma_trans_t(trans), m, n, f, a, lda, x, incx, g, y, incy, queue);
    }
    double norm(precision p, int n, address x, int incx) const {
        return BY_LETTER(p, magma_snrm2, magma_dnrm2, magma_scnrm2, magma_dznrm2, n, x, incx, queue);
    }

    magma_queue_t queue = nullptr;
};
VENDOR_SUITE(Magma);

numbers counting(int count) {
    numbers values(count);
    for (int k = 0; k < count; ++k) values[k] = k;
    return values;
}

TEST_P(Magma, GemvOnOffsetSubmatrices) {
    struct window {
        int size, offset, m, n, lda;
        numbers plain, transposed;
    };
    const std::vector<window> windows = {{16, 0, 4, 4, 4, {24, 28, 32, 36}, {6, 22, 38, 54}},
                                         {16, 8, 4, 2, 4, {20, 22, 24, 26}, {38, 54}},
                                         {16, 10, 2, 2, 4, {24, 26}, {21, 29}},
                                         {15, 0, 5, 3, 5, {15, 18, 21, 24, 27}, {10, 35, 60}},
                                         {15, 0, 3, 5, 3, {30, 35, 40}, {3, 12, 21, 30, 39}},
                                         {15, 9, 3, 2, 3, {21, 23, 25}, {30, 39}},
                                         {15, 7, 2, 3, 3, {30, 33}, {15, 21, 27}}};
    for_each_point({4, windows.size(), 3, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        const window& w = windows[at[1]];
        const int trans = MagmaNoTrans + at[2], one = 1;
        numbers expected = trans == MagmaNoTrans ? w.plain : w.transposed;
        numbers start(expected.size() + 1, NAN);
        expected.insert(expected.begin(), start[0] = -7);
        const numbers ones(trans == MagmaNoTrans ? w.n : w.m, 1);
        const array a(p, counting(w.size)), y(p, start);
        gemv(at[3], p, trans, w.m, w.n, 1, a.at(p, w.offset), w.lda, array(p, ones), 1, 0, y.at(p, 1), 1);
        EXPECT_EQ(y.get(p), expected);

        const array host_a(p, counting(w.size), array::host), host_y(p, numbers(start.size(), -7), array::host),
            factors(p, {1, 0}, array::host);
        TYPED(blasf77_, p, gemv, lapack_trans_const(magma_trans_t(trans)), &w.m, &w.n, factors, host_a.at(p, w.offset),
              &w.lda, array(p, ones, array::host), &one, factors.at(p, 1), host_y.at(p, 1), &one);
        EXPECT_EQ(host_y.get(p), expected);
    });
}

// Each column of A is a window of one random sequence, which the device tiles, so that no large array crosses to it.
TEST_P(Magma, GemvMeetsMagmasErrorBound) {
    std::vector<int> orders = {quick() ? 160 : 1088};
    while (!quick() && orders.back() < (on_gpu() ? 10304 : 2112)) orders.push_back(orders.back() + 1024);
    constexpr int period = 13;
    for_each_point({4, orders.size()}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        const int n = orders[at[1]], lda = magma_roundup(n, 32);
        const wide alpha = p.round({1.5, -2.3}), beta = p.round({-0.6, 0.8});
        dice luck(n);
        const auto uniform = [&](int count) {
            numbers values = luck.vector<wide>(count);
            for (wide& z : values) z = p.round((z + wide(1, 1)) / 2.0);
            return values;
        };
        const numbers columns = uniform(lda * period), x = uniform(n), start = uniform(n);
        const array tile(p, columns), dx(p, x);
        address a;
        ASSERT_OK(magma_malloc(&a.value, p.bytes() * lda * n));
        for (int j = 0; j < n; j += period)
            MAGMA(p, copymatrix_async, lda, std::min(period, n - j), tile, lda,
                  address{static_cast<char*>(a.value) + p.bytes() * lda * j}, lda, queue);

        for (const int trans : {MagmaNoTrans, MagmaTrans, MagmaConjTrans}) {
            using exact = std::complex<long double>;
            std::vector<exact> folded(period), product(n);
            double a_size = 0;
            for (int j = 0; j < n; ++j) folded[j % period] += x[j];
            for (int j = 0; j < period; ++j)
                for (int i = 0; i < n; ++i) {
                    const exact element =
                        trans == MagmaConjTrans ? std::conj(columns[i + j * lda]) : columns[i + j * lda];
                    trans == MagmaNoTrans ? product[i] += element * folded[j] : product[j] += element * exact(x[i]);
                    a_size += std::norm(element) * magma_ceildiv(n - j, period);
                }
            for (const bool own : {false, true}) {
                const array dy(p, start);
                gemv(own, p, trans, n, n, alpha, a, lda, dx, 1, beta, dy, 1);
                const numbers y = dy.get(p);
                double error = 0, x_size = 0, y_size = 0;
                for (int i = 0; i < n; ++i) {
                    error += std::norm(exact(alpha) * product[trans == MagmaNoTrans ? i : i % period] +
                                       exact(beta * start[i]) - exact(y[i]));
                    x_size += std::norm(x[i]), y_size += std::norm(start[i]);
                }
                const double scale =
                    std::sqrt((n + 2) * a_size * x_size) * std::abs(alpha) + 2 * std::abs(beta) * std::sqrt(y_size);
                EXPECT_LT(std::sqrt(error) / scale, 3 * p.eps() / 2) << trans;
            }
        }
        EXPECT_OK(magma_free(a));
    });
}

TEST_P(Magma, GemvStridesAndQuickReturns) {
    for (const precision p : precisions)
        for (const bool own : {false, true}) {
            // Backwards, x is (10, 1) under either addressing.
            const array a(p, {1, 2, NAN, 3, 4}), x(p, {1, NAN, 10}), y(p, {1, -7, 2}), unread(p, numbers(4, NAN));
            gemv(own, p, MagmaNoTrans, 2, 2, 1, a, 3, x.at(p, own ? 2 : 0), -2, 100, y.at(p, own ? 2 : 0), -2);
            EXPECT_EQ(y.get(p), numbers({124, -7, 213}));
            gemv(own, p, MagmaTrans, 2, 2, 0, unread, 2, unread, 1, 2, y, 2);
            gemv(own, p, MagmaTrans, 0, 2, 1, {}, 0, {}, 1, 0, y, 1);
            gemv(own, p, MagmaNoTrans, 2, 0, 1, {}, 2, {}, 1, 0, y, 1);
            gemv(own, p, MagmaNoTrans, 2, 2, 0, {}, 2, {}, 1, 1, {}, 1);
            EXPECT_EQ(y.get(p), numbers({248, -7, 426}));
        }
}

TEST_P(Magma, GemvReportsItsFirstIllegalArgument) {
    constexpr std::array positions = {1, 2, 3, 6, 8, 11};
    constexpr std::array<int, 6> illegal = {114, -1, -1, -2, 0, 0};
    for_each_point({4, 2, 6, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        std::array<int, 6> v = {MagmaNoTrans, 2, 2, 2, 1, 1};
        for (int k = at[2]; k < (at[3] ? 6 : at[2] + 1); ++k) v[k] = illegal[k];
        const array y(2 * p.bytes());
        testing::internal::CaptureStderr();
        gemv(at[1], p, v[0], v[1], v[2], 1, y, v[3], y, v[4], 0, y, v[5]);
        const std::string position = std::to_string(positions[at[2]]);
        EXPECT_EQ(testing::internal::GetCapturedStderr(), std::string("On entry to magma") + (at[1] ? "blas_" : "_") +
                                                              p.letter + "gemv, parameter " + position +
                                                              " had an illegal value (info = -" + position + ")\n");
        EXPECT_TRUE(y.untouched());
    });
}

TEST_P(Magma, TransfersKeepToTheirWindows) {
    for (const precision p : precisions) {
        const array from(p, counting(6), array::host), first(p, numbers(8, -1)), second(p, numbers(8, -2)),
            to(p, numbers(6, -3), array::host);
        MAGMA(p, setmatrix, 2, 2, from, 3, first, 4, queue);
        MAGMA(p, setvector_async, 2, from.at(p, 2), 3, first.at(p, 2), 4, queue);
        MAGMA(p, copymatrix, 3, 2, first, 4, second, 3, queue);
        MAGMA(p, copyvector, 2, first.at(p, 1), 4, second.at(p, 6), 1, queue);
        EXPECT_EQ(second.get(p), numbers({0, 1, 2, 3, 4, 5, 1, 4}));
        MAGMA(p, getmatrix_async, 1, 2, second.at(p, 6), 1, to, 2, queue);
        MAGMA(p, getvector, 2, second.at(p, 3), 2, to.at(p, 4), 1, nullptr);
        magma_queue_sync(queue);
        testing::internal::CaptureStderr();
        MAGMA(p, getmatrix, 3, 2, second, 2, to, 3, queue);
        EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("getmatrix, parameter 4"));
        EXPECT_EQ(to.get(p), numbers({1, -3, 4, -3, 3, 5}));
    }
}

TEST_P(Magma, VectorRoutinesHaveTheirBlasMeaning) {
    for (const precision p : precisions) {
        const wide alpha = p.round({2, 1});
        const array x(p, {1, NAN, 2, NAN, 3}), y(p, numbers(4, -7));
        MAGMA(p, copy, 3, x, -2, y, 1, queue);
        MAGMA(p, scal, 2, any_scalar{alpha}, y, 2, queue);
        MAGMA(p, axpy, 3, any_scalar{alpha}, x, 2, y, -1, queue);
        MAGMA(p, axpy, 3, any_scalar{0}, x, 1, y, 1, queue);
        MAGMA(p, scal, 3, any_scalar{0}, y, -1, queue);
        EXPECT_EQ(y.get(p), numbers({6.0 * alpha, 2.0 + 2.0 * alpha, 2.0 * alpha, -7}));
        EXPECT_TRUE(std::isnan(norm(p, 2, x, 1)));
        EXPECT_EQ(norm(p, 0, x, 1), 0);

        const int n = quick() ? 3000 : 300000;
        for (const int exponent : {0, p.is_single() ? 100 : 900, p.is_single() ? -100 : -900}) {
            const double scale = std::ldexp(1, exponent), expected = scale * std::sqrt(n) * std::abs(p.round({3, 4}));
            EXPECT_NEAR(norm(p, n, array(p, numbers(2 * n, wide(3, 4) * scale)), 2), expected, 2 * p.eps() * expected);
        }
    }
}

TEST_P(Magma, MatrixObjectsOwnOrBorrowTheirArrays) {
    magma_z_matrix a{}, on_device{}, again{};
    a.storage_type = on_device.storage_type = again.storage_type = Magma_CSR;
    EXPECT_OK(magma_zmfree(&a, queue));
    for (const magma_location_t location : {Magma_DEV, Magma_CPU})
        ASSERT_OK(magma_zvinit(&a, location, 3, 2, MAGMA_Z_MAKE(1, 2), queue));
    EXPECT_EQ(std::tuple(a.storage_type, a.nnz, a.max_nnz_row, a.ld, a.major, a.ownership, a.blocksize),
              std::tuple(Magma_DENSE, 6, 2, 3, MagmaColMajor, MagmaTrue, 1));
    a.val[5] = MAGMA_Z_NEG_HALF;
    ASSERT_OK(magma_zvinit(&on_device, Magma_DEV, 2, 2, MAGMA_Z_MAKE(3, 4), queue));
    EXPECT_EQ(magma_dznrm2(4, on_device.dval, 1, queue), 10);
    ASSERT_OK(magma_zmtransfer(a, &on_device, Magma_CPU, Magma_DEV, queue));
    ASSERT_OK(magma_zmtransfer(on_device, &on_device, Magma_DEV, Magma_DEV, queue));
    ASSERT_OK(magma_zmtransfer(on_device, &again, Magma_DEV, Magma_CPU, queue));
    EXPECT_TRUE(again.ld == 3 && MAGMA_Z_EQUAL(again.val[5], MAGMA_Z_NEG_HALF) && MAGMA_Z_IMAG(again.val[4]) == 2);

    a.storage_type = Magma_COO;
    EXPECT_EQ(magma_zmtransfer(a, &again, Magma_CPU, Magma_CPU, queue), MAGMA_ERR_NOT_SUPPORTED);
    EXPECT_EQ(magma_zvinit(&again, Magma_CPU, -1, 2, MAGMA_Z_ONE, queue), MAGMA_ERR_ILLEGAL_VALUE);
    EXPECT_EQ(magma_zvinit(&again, Magma_CPU, 1 << 16, 1 << 16, MAGMA_Z_ONE, queue), MAGMA_ERR_ILLEGAL_VALUE);
    EXPECT_EQ(again.nnz, 6);
    EXPECT_OK(magma_zmfree(&a, queue));

    int row[] = {0, 1, 2}, col[] = {2, 0};
    magmaDoubleComplex val[] = {{1, 0}, {2, 0}};
    ASSERT_OK(magma_zcsrset(2, 3, row, col, val, &a, queue));
    ASSERT_OK(magma_zmtransfer(a, &on_device, Magma_CPU, Magma_DEV, queue));
    ASSERT_OK(magma_zmtransfer(on_device, &again, Magma_DEV, Magma_CPU, queue));
    EXPECT_EQ(std::tuple(again.storage_type, again.nnz, again.row[2], again.col[0], again.val[1].x),
              std::tuple(Magma_CSR, 2, 2, 2, 2.0));
    for (magma_z_matrix* matrix : {&a, &on_device, &again, &again}) {
        EXPECT_OK(magma_zmfree(matrix, queue));
        EXPECT_TRUE(!matrix->val && !matrix->row && matrix->nnz == 0 && matrix->num_rows == 0);
    }
}

TEST_P(Magma, PrintsMatricesByRows) {
    float values[] = {1, 0, -2.5, 4};
    magma_s_matrix real{};
    magma_c_matrix complex{};
    ASSERT_OK(magma_svset(2, 2, values, &real, queue));
    EXPECT_EQ(real.ld, 2);
    ASSERT_OK(magma_cvinit(&complex, Magma_DEV, 1, 2, MAGMA_C_MAKE(1, -2), queue));
    magma_cscal(1, MAGMA_C_ZERO, complex.dval + 1, 1, queue);
    testing::internal::CaptureStdout();
    EXPECT_OK(magma_sprint_matrix(real, queue));
    EXPECT_OK(magma_cprint_matrix(complex, queue));
    EXPECT_EQ(testing::internal::GetCapturedStdout(),
              "visualizing matrix of size 2 x 2 with 4 nonzeros:\n   1.0000   0.    \n  -2.5000   4.0000\n"
              "visualizing matrix of size 1 x 2 with 2 nonzeros:\n   1.0000+ -2.0000i   0.              \n");
    EXPECT_OK(magma_cmfree(&complex, queue));
}

TEST_P(Magma, RunsOutOfDeviceMemory) {
    if (quick()) GTEST_SKIP() << "asks for 64 TB, which compute-sanitizer may try to track";
    double* on_device = nullptr;
    EXPECT_EQ(magma_dmalloc(&on_device, std::size_t{1} << 43), MAGMA_ERR_DEVICE_ALLOC);
    EXPECT_EQ(hipGetLastError(), hipErrorOutOfMemory);
    EXPECT_STREQ(magma_strerror(MAGMA_ERR_DEVICE_ALLOC), "out of device memory");
}

TEST_P(Magma, SupportCalls) {
    EXPECT_OK(magma_finalize());
    EXPECT_EQ(magma_finalize(), MAGMA_ERR_NOT_INITIALIZED);
    EXPECT_OK(magma_init());
    int major = 0, minor = 0, micro = 0, device = -1;
    magma_version(&major, &minor, &micro);
    magma_setdevice(0);
    magma_getdevice(&device);
    EXPECT_EQ(std::tuple(major, device), std::tuple(2, 0));
    const double before = magma_wtime();
    EXPECT_LE(before, magma_sync_wtime(queue));

    double *on_device = nullptr, *on_host = nullptr, *pinned = nullptr;
    ASSERT_OK(magma_dmalloc(&on_device, 0) + magma_dmalloc_cpu(&on_host, 0) + magma_dmalloc_pinned(&pinned, 0));
    EXPECT_TRUE(on_device && on_host && pinned && reinterpret_cast<std::uintptr_t>(on_host) % 64 == 0);
    EXPECT_OK(magma_free(on_device) + magma_free_cpu(on_host) + magma_free_pinned(pinned));
    EXPECT_EQ(magma_dmalloc_cpu(&on_host, (SIZE_MAX >> 3) + 2), MAGMA_ERR_HOST_ALLOC);

    const magmaDoubleComplex a = MAGMA_Z_MAKE(3, -4), b = MAGMA_Z_MAKE(1, 2);
    EXPECT_TRUE(MAGMA_Z_EQUAL(MAGMA_Z_DIV(MAGMA_Z_MUL(a, b), b), MAGMA_Z_SUB(MAGMA_Z_ADD(a, b), b)));
    EXPECT_EQ(MAGMA_Z_ABS(a) + MAGMA_Z_ABS1(a) + MAGMA_Z_IMAG(MAGMA_Z_CONJ(a)) + MAGMA_Z_REAL(MAGMA_Z_NEGATE(a)), 13);
}

TEST_P(Magma, AFailedCheckEndsTheProgram) {
    if (quick() && on_gpu()) GTEST_SKIP() << "a death test hangs under compute-sanitizer";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT(TESTING_CHECK(MAGMA_ERR_NOT_FOUND), testing::ExitedWithCode(1), "returned -105: not found");
}

}  // namespace
}  // namespace trivet::test
