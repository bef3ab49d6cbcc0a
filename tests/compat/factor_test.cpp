// csrilu0, csric0, csrmv and bsrmv.
#include "compat/refusals.hpp"
#include "support/systems.hpp"

namespace trivet::test {
namespace {

class RocsparseFactor : public on_chosen_device {
protected:
    static sparse sorted(const row_maps& m) {
        sparse a{std::ssize(m), std::ssize(m)};
        for (std::int64_t i = 0; i < a.rows; ++i)
            for (const auto& [j, value] : m[i]) a.entries.push_back({i, j, value});
        return a;
    }

    /// The whole sequence of calls.
    struct factoring {
        precision p;
        bool cholesky;
        device_csr a;
        sparse_handle handle = {};
        sparse_descr descr = {};
        sparse_info info = {};
        array buffer = array();

#define EITHER(name, ...) \
    (cholesky ? ROCSPARSE(p, csric0##name, __VA_ARGS__) : ROCSPARSE(p, csrilu0##name, __VA_ARGS__))
#define OPERANDS handle, a.m, a.nnz, descr, a.val, a.ptr, a.ind
        factoring(precision type, bool is_ic0, const sparse& matrix, int base = 0)
            : p(type), cholesky(is_ic0), a(p, matrix, base) {
            rocsparse_set_mat_index_base(descr, rocsparse_index_base(base));
            std::size_t bytes = 0;
            EXPECT_OK(EITHER(_buffer_size, OPERANDS, info, &bytes));
            buffer = array(bytes);
            EXPECT_EQ(factor(info), a.m > 0 ? rocsparse_status_invalid_pointer : rocsparse_status_success);
            EXPECT_OK(EITHER(_analysis, OPERANDS, info, rocsparse_analysis_policy_reuse, rocsparse_solve_policy_auto,
                             buffer));
        }
        rocsparse_status factor(rocsparse_mat_info with) {
            return EITHER(, OPERANDS, with, rocsparse_solve_policy_auto, buffer);
        }
#undef EITHER
#undef OPERANDS
        /// The zero pivot and the singular one.
        std::pair<int, int> pivots() {
            int zero = -2, singular = -2;
            const auto status =
                (cholesky ? rocsparse_csric0_zero_pivot : rocsparse_csrilu0_zero_pivot)(handle, info, &zero);
            EXPECT_EQ(status, zero >= 0 ? rocsparse_status_zero_pivot : rocsparse_status_success);
            EXPECT_OK((cholesky ? rocsparse_csric0_singular_pivot : rocsparse_csrilu0_singular_pivot)(handle, info,
                                                                                                      &singular));
            return {zero, singular};
        }
        numbers values() {
            EXPECT_OK(factor(info));
            return a.val.get(p);
        }
    };
};
VENDOR_SUITE(RocsparseFactor);

TEST_P(RocsparseFactor, MatchesTheTextbook) {
    for_each_point({4, 2, 2, 3}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        dice d(at[0] + 4 * at[3]);
        const sparse given =
            at[3] == 2 ? named("laplace2d:9") : random_system(d, 70 * at[3], 5, at[1] == 1, p.is_complex());
        row_maps summed(given.rows);
        for (const entry& e : given.entries) summed[e.row][e.col] = p.round(summed[e.row][e.col] + e.value);
        factoring f(p, at[1] == 1, sorted(summed), at[2]);
        const sparse_info copy;
        EXPECT_OK(rocsparse_copy_mat_info(copy, f.info));
        EXPECT_OK(f.factor(at[2] == 1 ? copy : f.info));
        const numbers expected = compressed(sorted(reference_factors(sorted(summed), f.cholesky)), 0).val;
        EXPECT_LE(distance(f.a.val.get(p), expected), 8 * p.eps() * distance(expected));
        EXPECT_EQ(f.pivots(), std::pair(-1, -1));
    });
}

TEST_P(RocsparseFactor, ReportsAndBoostsPivots) {
    const sparse singular = from_rows({{1, 2, 0}, {2, 4, 1}, {0, 1, 9}});
    for (const precision p : precisions) {
        factoring lu(p, false, singular, 1), cholesky(p, true, singular), hollow(p, true, from_rows({{1, 1}, {1, 0}}));
        EXPECT_EQ(lu.pivots(), std::pair(-1, -1));
        EXPECT_EQ(lu.values(), (numbers{1, 2, 2, 0, 1, 1, 9}));
        EXPECT_EQ(lu.pivots(), std::pair(2, 2));
        EXPECT_EQ(cholesky.values(), (numbers{1, 2, 2, 0, 1, 1, 3}));
        EXPECT_EQ(cholesky.pivots(), std::pair(1, 1));
        EXPECT_EQ(hollow.pivots(), std::pair(1, 1));
        EXPECT_EQ(hollow.values(), numbers(3, 1));
        EXPECT_OK(rocsparse_csric0_clear(hollow.handle, hollow.info));
        EXPECT_EQ(hollow.pivots(), std::pair(-1, -1));

        factoring negative(p, true, from_rows({{1, 3}, {3, 5}})), small(p, false, from_rows({{4, 0}, {0, -0.25}}));
        EXPECT_EQ(negative.values(), (numbers{1, 3, 3, 2}));
        EXPECT_EQ(negative.pivots(), std::pair(-1, 1));
        double tolerance = 0;
        EXPECT_OK(rocsparse_csrilu0_set_tolerance(small.handle, small.info, 0.25));
        EXPECT_OK(rocsparse_csrilu0_get_tolerance(small.handle, small.info, &tolerance));
        EXPECT_EQ(tolerance, 0.25);
        small.values();
        EXPECT_EQ(small.pivots(), std::pair(-1, 1));

        factoring boosted(p, false, singular);
        const array limit(p.real(), {0.5}, array::host), value(p, {2}, array::host);
        EXPECT_OK(ROCSPARSE(p, csrilu0_numeric_boost, boosted.handle, boosted.info, 1, limit, value));
        EXPECT_EQ(boosted.values(), (numbers{1, 2, 2, 2, 1, 0.5, 8.5}));
        EXPECT_EQ(boosted.pivots(), std::pair(-1, -1));
    }
}

TEST_P(RocsparseFactor, Multiplies) {
    const sparse_handle handle;
    rocsparse_set_pointer_mode(handle, rocsparse_pointer_mode_device);
    for_each_point({4, 3, 2}, [&](const std::vector<int>& at) {
        const precision p = precisions[at[0]];
        const wide odd = p.round({2, 1});
        const sparse stored{3, 3, {{0, 0, 1}, {1, 0, odd}, {2, 1, 3}, {2, 2, odd}}};
        sparse whole = stored;
        const sparse_descr descr;
        rocsparse_set_mat_index_base(descr, rocsparse_index_base_one);
        if (at[2] == 1) {
            rocsparse_set_mat_type(descr, rocsparse_matrix_type_symmetric);
            whole.entries.insert(whole.entries.end(), {{0, 1, odd}, {1, 2, 3}});
        }
        const device_csr a(p, stored, 1);
        const numbers start{1, odd, -3};
        const array alpha(p, {2}), beta(p, {-1}), x(p, start), y(p, start);
        const auto trans = rocsparse_operation(rocsparse_operation_none + at[1]);
        const sparse_info info;
        EXPECT_OK(ROCSPARSE(p, csrmv_analysis, handle, trans, 3, 3, 4, descr, a.val, a.ptr, a.ind, info));
        EXPECT_OK(ROCSPARSE(p, csrmv, handle, trans, 3, 3, 4, alpha, descr, a.val, a.ptr, a.ind, info, x, beta, y));
        numbers expected = product(whole, start, static_cast<op>(at[1]));
        for (int i = 0; i < 3; ++i) expected[i] = 2.0 * expected[i] - start[i];
        EXPECT_EQ(y.get(p), expected);
    });
    const sparse_descr descr;
    for (const precision p : precisions) {
        const array val(p, {1, 2, 3, 4}), ptr({0, 1}), ind(std::vector{1}), one(p, {1}), two(p, {2}),
            x(p, {9, 9, 1, 10}), y(p, {0, 0});
        const auto multiply = [&](rocsparse_direction dir, int nb) {
            EXPECT_OK(ROCSPARSE(p, bsrmv, handle, dir, rocsparse_operation_none, 1, nb, nb / 2, one, descr, val, ptr,
                                ind, 2, nullptr, x, two, y));
            return y.get(p);
        };
        EXPECT_EQ(multiply(rocsparse_direction_row, 2), (numbers{21, 43}));
        EXPECT_EQ(multiply(rocsparse_direction_column, 2), (numbers{73, 128}));
        EXPECT_EQ(multiply(rocsparse_direction_row, 0), (numbers{146, 256}));
    }
}

TEST_P(RocsparseFactor, RefusesBadArgumentsInOrder) {
    const sparse_handle handle;
    const sparse_descr descr;
    const sparse_info info;
    const named_arguments legal = {{"handle", word(handle)},
                                   {"descr", word(descr)},
                                   {"info", word(info)},
                                   {"trans", 111},
                                   {"analysis", 0},
                                   {"policy", 0},
                                   {"dir", 0}};
    const std::string first = "H:handle S:m S:nnz P:descr T:descr=1 U:descr P:val P:ptr P:ind P:info ";
    const auto& statuses = rocsparse_statuses;
#define ARRAYS a["descr"], a["val"], a["ptr"], a["ind"]
#define SQUARE a["handle"], a["m"], a["nnz"], ARRAYS, a["info"]
#define PRODUCT a["trans"], a["m"], a["n"], a["nnz"], a["alpha"], ARRAYS
    for (const precision p : precisions) {
        EXPECT_REFUSALS(first + "P:size", statuses, legal, ROCSPARSE(p, csric0_buffer_size, SQUARE, a["size"]));
        EXPECT_REFUSALS(first + "E:analysis E:policy P:buffer", statuses, legal,
                        ROCSPARSE(p, csric0_analysis, SQUARE, a["analysis"], a["policy"], a["buffer"]));
        EXPECT_REFUSALS(first + "E:policy P:buffer", statuses, legal,
                        ROCSPARSE(p, csrilu0, SQUARE, a["policy"], a["buffer"]));
        EXPECT_REFUSALS(
            "H:handle E:trans S:m S:n S:nnz P:alpha P:descr T:descr=2 U:descr P:val P:ptr P:ind P:x P:beta P:y",
            statuses, legal, ROCSPARSE(p, csrmv, a["handle"], PRODUCT, a["info"], a["x"], a["beta"], a["y"]));
        EXPECT_REFUSALS(
            "H:handle P:descr E:dir E:trans T:descr=1 S:m S:n S:nnz S:dim=0 P:alpha P:beta P:val P:ptr P:ind P:x P:y",
            statuses, legal,
            ROCSPARSE(p, bsrmv, a["handle"], a["dir"], PRODUCT, a["dim"], a["info"], a["x"], a["beta"], a["y"]));
    }
    EXPECT_REFUSALS("H:handle P:info P:position", statuses, legal,
                    rocsparse_csrilu0_zero_pivot(a["handle"], a["info"], a["position"]));
#undef ARRAYS
#undef SQUARE
#undef PRODUCT
}

}  // namespace
}  // namespace trivet::test
