// rocSOLVER's stebz and stein, against LAPACK.
#include "compat/eigen_problem.hpp"
#include "compat/refusals.hpp"

#define DECLARE_LAPACK(p, R)                                                                                         \
    extern "C" void p##stebz_(const char*, const char*, const int*, const R*, const R*, const int*, const int*,      \
                              const R*, const R*, const R*, int*, int*, R*, int*, int*, R*, int*, int*, std::size_t, \
                              std::size_t);
DECLARE_LAPACK(s, float)
DECLARE_LAPACK(d, double)

namespace trivet::test {
namespace {

class Rocsolver : public on_chosen_device {};
VENDOR_SUITE(Rocsolver);

/// The matrices of rocSOLVER's tests. The off-diagonal has n entries, as stein's has.
std::pair<numbers, numbers> split_matrix(precision p, int n, double coupling) {
    dice luck(n);
    numbers d(n), e(n);
    for (int i = 0; i < n; ++i) {
        d[i] = (luck.between(1, 10) + 10) * (i == n / 7 || i == n / 5 || i == n / 3 ? -1 : 1);
        e[i] = i == n / 4 || i == n / 2 || i == n - 1 ? 0 : p.real().round((luck.between(1, 10) - 5) * coupling);
    }
    return {d, e};
}

struct lapack_spectrum {
    int info = 0, nev = 0, nsplit = 0;
    numbers w;
    std::vector<int> iblock, isplit;

    /// Always at LAPACK's most accurate setting.
    lapack_spectrum(precision p, const numbers& d, const numbers& e, stebz_choice c)
        : iblock(d.size() + 1), isplit(d.size() + 1) {
        const auto call = [&]<class R>(R abstol, auto routine) {
            const int n = static_cast<int>(d.size()), il = c.low, iu = c.high;
            const R vl = c.low, vu = c.high;
            std::vector<R> diagonal(n + 1), off_diagonal(n + 1), values(n + 1), work(4 * n + 1);
            std::vector<int> more_work(3 * n + 1);
            for (int i = 0; i < n; ++i) diagonal[i] = d[i].real(), off_diagonal[i] = e[i].real();
            routine(&"AVI"[c.range - rocblas_erange_all], &"BE"[c.order - rocblas_eorder_blocks], &n, &vl, &vu, &il,
                    &iu, &abstol, diagonal.data(), off_diagonal.data(), &nev, &nsplit, values.data(), iblock.data(),
                    isplit.data(), work.data(), more_work.data(), &info, 1, 1);
            w.assign(values.begin(), values.begin() + nev);
        };
        p.is_single() ? call(2 * std::numeric_limits<float>::min(), sstebz_)
                      : call(2 * std::numeric_limits<double>::min(), dstebz_);
        iblock.resize(d.size());
        isplit.resize(d.size());
    }
};

void check_stebz(precision p, int n, stebz_choice choice) {
    const auto [d, e] = split_matrix(p, n, 0.1);
    const eigen_problem t(p, d, n > 1 ? numbers(e.begin(), e.end() - 1) : numbers());
    if (choice.range == rocblas_erange_index && choice.high > n) {
        EXPECT_EQ(t.stebz(choice), rocblas_status_invalid_size);
        EXPECT_TRUE(t.nev.untouched() && t.info.untouched() && t.w.untouched());
        return;
    }
    ASSERT_OK(t.stebz(choice));
    const lapack_spectrum expected(p, d, e, choice);
    ASSERT_EQ(t.info.get()[0], expected.info);
    ASSERT_EQ(t.nev.get()[0], expected.nev);
    ASSERT_EQ(t.nsplit.get()[0], expected.nsplit);
    const numbers w = t.w.get(p);
    const std::vector<int> iblock = t.iblock.get(), isplit = t.isplit.get();
    EXPECT_TRUE(std::equal(isplit.begin(), isplit.begin() + expected.nsplit, expected.isplit.begin()));

    const double slack = std::max(choice.abstol, 0.0);
    double error = 0, size = 0;
    for (int j = 0; j < expected.nev; ++j) {
        error += std::norm(std::max(std::abs(w[j] - expected.w[j]) - slack, 0.0));
        size += std::norm(expected.w[j]);
        const auto tied = [&](wide other) {
            return std::abs(other - expected.w[j]) <= n * p.eps() * std::abs(other) + 2 * slack;
        };
        if (std::ranges::count_if(expected.w, tied) == 1) {
            EXPECT_EQ(iblock[j], expected.iblock[j]) << j;
        }
    }
    EXPECT_LE(std::sqrt(error), n * p.eps() * std::sqrt(size));
}

TEST_P(Rocsolver, StebzAgreesWithLapack) {
    const std::vector<int> orders =
        quick() ? std::vector{0, 1, 15, 20, 64} : std::vector{0, 1, 15, 20, 64, 120, 256, 350, 512, 1024};
    std::vector<stebz_choice> ranges = {{}};
    for (const auto& [vl, vu] : {std::pair{-15., -5.}, {-15, 15}, {-5, 5}, {5, 15}, {35, 55}, {-25, 0}, {0, 15}})
        ranges.push_back({rocblas_erange_value, vl, vu});
    for (const auto& [il, iu] : {std::pair{1., 5.}, {1, 15}, {7, 12}, {1, 25}, {50, 75}, {1, 80}})
        ranges.push_back({rocblas_erange_index, il, iu});
    for_each_point({2, orders.size(), ranges.size(), 3}, [&](const std::vector<int>& at) {
        stebz_choice choice = ranges[at[2]];
        choice.order = at[1] % 2 == 0 ? rocblas_eorder_entire : rocblas_eorder_blocks;
        choice.abstol = at[3] - 1;
        check_stebz(precisions[at[0]], orders[at[1]], choice);
    });
}

void check_stein(precision p, int n, int ldz, int nev) {
    const auto [d, e] = split_matrix(p, n, 1);
    const lapack_spectrum given(p, d, e, {rocblas_erange_index, n - nev + 1.0, 1.0 * n});
    eigen_problem t(p, d, e);
    t.nev = array(std::vector{nev}), t.w = array(p.real(), given.w), t.iblock = array(given.iblock),
    t.isplit = array(given.isplit);
    const array vectors(p, numbers(ldz * (nev + 1), -7));
    ASSERT_OK(t.stein(vectors, ldz));
    ASSERT_EQ(t.info.get()[0], 0);
    EXPECT_EQ(std::ranges::count(t.ifail.get(), 0), nev);

    const numbers z = vectors.get(p);
    EXPECT_EQ(std::ranges::count(z, -7.0), ldz * (nev + 1) - n * nev);
    double skew = 0, residual = 0, coupled = 0;
    for (int j = 0; j < nev; ++j) {
        const wide* v = &z[j * ldz];
        const int block = given.iblock[j], begin = block > 1 ? given.isplit[block - 2] : 0,
                  end = given.isplit[block - 1];
        for (int i = 0; i < n; ++i) {
            ASSERT_TRUE(v[i].imag() == 0 && (v[i] == 0.0 || (begin <= i && i < end))) << i << ", " << j;
            const wide gap = (given.w[j] - d[i]) * v[i];
            residual += std::norm((i > 0 ? e[i - 1] * v[i - 1] : 0) + (i + 1 < n ? e[i] * v[i + 1] : 0) - gap);
            coupled += std::norm(gap);
        }
        EXPECT_GT(std::ranges::max_element(v, v + n, {}, [](wide x) { return std::abs(x); })->real(), 0);
        for (int k = 0; k < nev; ++k) skew += std::norm(std::inner_product(v, v + n, &z[k * ldz], wide(-(j == k))));
    }
    EXPECT_LE(std::sqrt(skew / nev), 2 * n * p.eps());
    EXPECT_LE(std::sqrt(residual / coupled), 2 * n * p.eps());
}

TEST_P(Rocsolver, SteinMeetsRocsolversBounds) {
    constexpr int shapes[][2] = {{15, 15}, {20, 30}, {35, 40}, {192, 192}, {256, 270}, {300, 300}};
    constexpr int counts[][3] = {{5, 10, 15}, {25, 40, 65}};
    for_each_point({4, quick() ? 3U : 6U, 3}, [&](const std::vector<int>& at) {
        check_stein(precisions[at[0]], shapes[at[1]][0], shapes[at[1]][1], counts[at[1] / 3][at[2]]);
    });
}

TEST_P(Rocsolver, SmallCases) {
    const eigen_problem one({'z'}, {-4}, {0}), none({'d'}, {}, {}), tie({'d'}, {1, 1, 1, 5}, {0, 0, 0});
    const array z(16);
    ASSERT_OK(one.stebz({rocblas_erange_value, -4, 0}));
    EXPECT_EQ(one.nev.get()[0], 0);
    ASSERT_OK(one.stein(z, 1));
    EXPECT_TRUE(z.untouched());
    ASSERT_OK(one.stebz({rocblas_erange_value, -5, -4}));
    ASSERT_OK(one.stein(z, 1));
    EXPECT_EQ(z.get({'z'}), numbers{1});

    ASSERT_OK(none.stein(array(), 1));
    EXPECT_EQ(none.info.get()[0], 0);
    ASSERT_OK(none.stebz({rocblas_erange_index, 1, 0}));
    EXPECT_EQ(none.nev.get()[0], 0);
    ASSERT_OK(tie.stebz({rocblas_erange_index, 2, 2}));
    EXPECT_EQ(tie.nev.get()[0], 1);
}

TEST_P(Rocsolver, BadDataReturnsPromptlyAndIsReportedInInfo) {
    eigen_problem t({'d'}, {1, 2, 3}, {1, 1});
    const array z(9 * sizeof(double));
    ASSERT_OK(t.stebz());
    t.nev = array(std::vector{1000}), t.iblock = array(std::vector{1, 77, -2000000000}),
    t.isplit = array(std::vector{-5, 9, 0});
    ASSERT_OK(t.stein(z, 3));
    EXPECT_EQ(t.info.get()[0], 2);
    EXPECT_THAT(t.ifail.get(), testing::ElementsAre(2, 3, 0));
    for (const double bad : {NAN, INFINITY}) {
        t.e.set({'d'}, {1, bad});
        t.nev = array(std::vector{3});
        ASSERT_OK(t.stein(z, 3));
        EXPECT_EQ(t.info.get()[0], 3);
        ASSERT_OK(t.stebz());
        EXPECT_EQ(t.info.get()[0], 1);
        EXPECT_EQ(t.nev.get()[0], 0);
    }
}

TEST_P(Rocsolver, AnswersSizeQueriesAndWorksInAFixedWorkspace) {
    const auto [d, e] = split_matrix({'d'}, 40, 1);
    const eigen_problem t({'d'}, d, e);
    const array z(40 * 40 * sizeof(double));
    const word null(0);
    std::size_t need = 0, size = 1;
    EXPECT_EQ(rocblas_stop_device_memory_size_query(t.handle, nullptr), rocblas_status_size_query_mismatch);
    ASSERT_OK(rocblas_start_device_memory_size_query(t.handle));
    EXPECT_EQ(rocblas_start_device_memory_size_query(t.handle), rocblas_status_size_query_mismatch);
    EXPECT_TRUE(rocblas_is_device_memory_size_query(t.handle));
    EXPECT_EQ(rocsolver_dstein(t.handle, 0, null, null, null, null, null, null, null, 1, null, null),
              rocblas_status_size_unchanged);
    EXPECT_EQ(rocsolver_dstein(t.handle, 2, null, null, null, null, null, null, null, 1, null, null),
              rocblas_status_invalid_size);
    EXPECT_EQ(rocsolver_dstein(t.handle, 20, null, null, null, null, null, null, null, 20, null, null),
              rocblas_status_size_increased);
    EXPECT_EQ(t.stebz(), rocblas_status_size_increased);
    EXPECT_EQ(t.stein(z, 40), rocblas_status_size_unchanged);
    EXPECT_TRUE(t.nev.untouched() && t.info.untouched());
    EXPECT_EQ(rocblas_stop_device_memory_size_query(t.handle, nullptr), rocblas_status_invalid_pointer);
    ASSERT_OK(rocblas_stop_device_memory_size_query(t.handle, &need));
    EXPECT_FALSE(rocblas_is_device_memory_size_query(t.handle));

    const auto solve = [&] {
        EXPECT_OK(t.stebz());
        EXPECT_OK(t.stein(z, 40));
        return z.get<double>();
    };
    const std::vector<double> expected = solve();
    ASSERT_OK(rocblas_set_device_memory_size(t.handle, need - 1));
    EXPECT_EQ(t.stebz(), rocblas_status_memory_error);
    EXPECT_EQ(t.stein(z, 40), rocblas_status_memory_error);
    EXPECT_EQ(rocblas_set_device_memory_size(t.handle, SIZE_MAX), rocblas_status_memory_error);
    ASSERT_OK(rocblas_set_device_memory_size(t.handle, need));
    EXPECT_EQ(solve(), expected);
    for (const std::size_t bytes : {need, 1000 * need}) {
        const array workspace(bytes);
        ASSERT_OK(rocblas_set_workspace(t.handle, workspace, bytes));
        ASSERT_OK(rocblas_get_device_memory_size(t.handle, &size));
        EXPECT_EQ(size, bytes);
        EXPECT_EQ(solve(), expected);
        EXPECT_FALSE(workspace.untouched());
    }
    ASSERT_OK(rocblas_set_workspace(t.handle, nullptr, 0));
    EXPECT_EQ(solve(), expected);
}

TEST_P(Rocsolver, ProfilesCallsWhileAsked) {
    const eigen_problem t({'c'}, {1, 2}, {1});
    const auto printed_by = [](rocblas_status (*write)()) {
        testing::internal::CaptureStderr();
        EXPECT_OK(write());
        return testing::internal::GetCapturedStderr();
    };
    rocblas_initialize();
    EXPECT_EQ(rocsolver_log_write_profile(), rocblas_status_internal_error);
    ASSERT_OK(rocsolver_log_begin());
    EXPECT_OK(t.stebz());
    EXPECT_OK(rocsolver_log_set_layer_mode(rocblas_layer_mode_log_profile + 0U + rocblas_layer_mode_ex_log_kernel));
    EXPECT_OK(rocsolver_log_set_max_levels(2));
    EXPECT_EQ(rocsolver_log_set_max_levels(0), rocblas_status_invalid_value);
    EXPECT_OK(t.stebz() + t.stebz());
    EXPECT_OK(t.stein(array(32), 2));
    const std::string profile = printed_by(rocsolver_log_write_profile);
    EXPECT_THAT(profile, testing::ContainsRegex(
                             "rocsolver_cstein: Calls: 1, Total Time: [0-9.]+ ms\nrocsolver_sstebz: Calls: 2,"));
    EXPECT_EQ(printed_by(rocsolver_log_flush_profile), profile);
    EXPECT_OK(rocsolver_log_restore_defaults());
    EXPECT_OK(t.stebz());
    EXPECT_EQ(printed_by(rocsolver_log_end), "");
}

TEST_P(Rocsolver, RefusesBadArgumentsInOrder) {
    const solver_handle handle;
    const std::string first = "H:handle E:range=230 E:range=234 E:order=240 E:order=243 S:n ",
                      last = " P:d P:e P:nev P:nsplit P:w P:iblock P:isplit P:info";
    for (const auto& [range, sizes] :
         {std::pair{231, ""}, {232, "S:vl=4 S:vu=1"}, {233, "S:iu=5 S:il=0 S:iu=-1 S:iu=0 S:iu=3"}}) {
        const named_arguments legal = {{"handle", word(handle)}, {"range", range}, {"order", 241}, {"vl", 2}};
#define STEBZ(routine)                                                                                          \
    routine(a["handle"], a["range"], a["order"], a["n"], a["vl"], a["vu"], a["il"], a["iu"], 0, a["d"], a["e"], \
            a["nev"], a["nsplit"], a["w"], a["iblock"], a["isplit"], a["info"])
        EXPECT_REFUSALS(first + sizes + last, rocblas_statuses, legal, STEBZ(rocsolver_sstebz));
        EXPECT_REFUSALS(first + sizes + last, rocblas_statuses, legal, STEBZ(rocsolver_dstebz));
#undef STEBZ
    }
    const named_arguments legal = {{"handle", word(handle)}};
    for (const precision p : precisions)
        EXPECT_REFUSALS("H:handle S:n S:ldz=3 P:d P:e P:nev P:w P:iblock P:isplit P:z P:ifail P:info", rocblas_statuses,
                        legal,
                        TYPED(rocsolver_, p, stein, a["handle"], a["n"], a["d"], a["e"], a["nev"], a["w"], a["iblock"],
                              a["isplit"], a["z"], a["ldz"], a["ifail"], a["info"]));
    EXPECT_REFUSALS("H:handle P:size", rocblas_statuses, legal, rocblas_get_device_memory_size(a["handle"], a["size"]));
    EXPECT_REFUSALS("H:handle", rocblas_statuses, legal, rocblas_set_device_memory_size(a["handle"], 4));
    EXPECT_REFUSALS("H:handle", rocblas_statuses, legal, rocblas_set_workspace(a["handle"], a["memory"], 4));
    EXPECT_REFUSALS("H:handle", rocblas_statuses, legal, rocblas_start_device_memory_size_query(a["handle"]));
}

}  // namespace
}  // namespace trivet::test
