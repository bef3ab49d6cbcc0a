// The conversions, under hipSPARSE's names and rocSPARSE's.
#include <set>

#include "compat/files.hpp"
#include "compat/refusals.hpp"

namespace trivet::test {
namespace {

/// As hipSPARSE's tests make them: 2% full, or 2 min(m, n) entries if large, with whole values from 1 to 10.
sparse random_whole_matrix(int m, int n) {
    dice luck(m + n);
    const std::size_t count = m > 1000 || n > 1000 ? 2 * std::min(m, n) : m * n / 50;
    std::set<std::pair<std::int64_t, std::int64_t>> places;
    while (places.size() < count) places.insert({luck.between(0, m - 1), luck.between(0, n - 1)});
    sparse a{m, n};
    for (const auto& [i, j] : places) a.entries.push_back({i, j, wide(luck.between(1, 10), luck.between(1, 10))});
    return a;
}

std::vector<sparse> random_whole_matrices(const std::vector<int>& heights, const std::vector<int>& widths) {
    std::vector<sparse> matrices;
    for (const int m : heights)
        for (const int n : widths) matrices.push_back(random_whole_matrix(m, n));
    return matrices;
}

sparse by_rows(sparse a) {
    std::ranges::stable_sort(a.entries, {}, &entry::row);
    return a;
}

/// A matrix with room for the arrays of `expected`, which it must come to equal.
struct result_arrays {
    precision p;
    compressed expected;
    array val{expected.val.size() * p.bytes()}, ptr{expected.ptr.size() * sizeof(int)},
        ind{expected.ind.size() * sizeof(int)};

    void expect_equal(bool with_values = true) const {
        EXPECT_TRUE(ptr.get() == expected.ptr);
        EXPECT_TRUE(ind.get() == expected.ind);
        EXPECT_TRUE(with_values ? val.get(p) == rounded(p, expected.val) : val.untouched());
    }
};

/// The BSR arrays of `a`, in which the last of duplicates survives.
compressed blocks_on_host(const sparse& a, int b, int dir, int base) {
    std::map<std::pair<std::int64_t, std::int64_t>, numbers> blocks;
    for (const entry& e : a.entries) {
        const std::int64_t r = e.row % b, c = e.col % b;
        blocks.try_emplace({e.row / b, e.col / b}, b * b).first->second[dir == 0 ? r * b + c : c * b + r] = e.value;
    }
    sparse pattern{(a.rows + b - 1) / b};
    for (const auto& [at, block] : blocks) pattern.entries.push_back({at.first, at.second, 0});
    compressed result(pattern, base);
    result.val.clear();
    result.val.reserve(blocks.size() * b * b);
    for (const auto& [at, block] : blocks) result.val.insert(result.val.end(), block.begin(), block.end());
    return result;
}

sparse expand_on_host(const compressed& bsr, int b, int dir) {
    const int base = bsr.ptr[0];
    sparse a{(std::ssize(bsr.ptr) - 1) * b};
    for (std::int64_t i = 0, r = 0; i < a.rows; r = ++i % b)
        for (int p = bsr.ptr[i / b] - base; p < bsr.ptr[i / b + 1] - base; ++p)
            for (int c = 0; c < b; ++c)
                a.entries.push_back(
                    {i, (bsr.ind[p] - base) * b + c, bsr.val[p * b * b + (dir == 0 ? r * b + c : c * b + r)]});
    return a;
}

class Conversions : public on_chosen_device {
protected:
    /// To BSR and, unless that is large, back. The hipSPARSE names call the rocSPARSE ones.
    static void check_blocks(precision p, const sparse& matrix, int b, int dir, int csr_base, int bsr_base, int mode) {
        const hipsparse_handle handle;
        const hipsparse_descr csr, bsr;
        hipsparseSetMatIndexBase(csr, hipsparseIndexBase_t(csr_base));
        hipsparseSetMatIndexBase(bsr, hipsparseIndexBase_t(bsr_base));
        const auto direction = hipsparseDirection_t(dir);
        const device_csr a(p, matrix, csr_base);
        const result_arrays out{p, blocks_on_host(matrix, b, dir, bsr_base)};
        for (const int now : {1 - mode, mode}) {
            hipsparseSetPointerMode(handle, hipsparsePointerMode_t(now));
            const array count(sizeof(int), now == 0 ? array::host : array::device);
            ASSERT_OK(hipsparseXcsr2bsrNnz(handle, direction, a.m, a.n, csr, a.ptr, a.ind, b, bsr, out.ptr, count));
            ASSERT_EQ(count.get()[0], std::ssize(out.expected.ind));
        }
        ASSERT_OK(HIPSPARSE(p, csr2bsr, handle, direction, a.m, a.n, csr, a.val, a.ptr, a.ind, b, bsr, out.val, out.ptr,
                            out.ind));
        out.expect_equal();
        if (out.expected.val.size() > 1000000) return;
        const result_arrays back{p, {expand_on_host(out.expected, b, dir), csr_base}};
        ASSERT_OK(HIPSPARSE(p, bsr2csr, handle, direction, (a.m + b - 1) / b, (a.n + b - 1) / b, bsr, out.val, out.ptr,
                            out.ind, b, csr, back.val, back.ptr, back.ind));
        back.expect_equal();
    }

    /// Through Ex2, the older hipSPARSE call, and rocSPARSE's.
    static void check_transpose(precision p, const sparse& matrix, int numeric, int base, int alg = 1) {
        const sparse_handle handle;
        const device_csr a(p, matrix, base);
        sparse transposed{matrix.cols, matrix.rows, matrix.entries};
        for (entry& e : transposed.entries) std::swap(e.row, e.col);
        const compressed expected(by_rows(transposed), base);
        const result_arrays ex2{p, expected}, older{p, expected}, roc{p, expected};
        const hipDataType type = p.letter == 's'   ? HIP_R_32F
                                 : p.letter == 'd' ? HIP_R_64F
                                 : p.letter == 'c' ? HIP_C_32F
                                                   : HIP_C_64F;
        const auto action = hipsparseAction_t(numeric);
        const auto first = hipsparseIndexBase_t(base);

        std::size_t size = 1, roc_size = 2;
        ASSERT_OK(hipsparseCsr2cscEx2_bufferSize(handle, a.m, a.n, a.nnz, nullptr, a.ptr, a.ind, nullptr, nullptr,
                                                 nullptr, type, action, first, hipsparseCsr2CscAlg_t(alg), &size));
        ASSERT_OK(
            rocsparse_csr2csc_buffer_size(handle, a.m, a.n, a.nnz, a.ptr, a.ind, rocsparse_action(numeric), &roc_size));
        EXPECT_EQ(size > 0, a.nnz > 0);
        EXPECT_EQ(size, roc_size);
        const array scratch(size);
        ASSERT_OK(hipsparseCsr2cscEx2(handle, a.m, a.n, a.nnz, a.val, a.ptr, a.ind, ex2.val, ex2.ptr, ex2.ind, type,
                                      action, first, hipsparseCsr2CscAlg_t(alg), scratch));
        ASSERT_OK(HIPSPARSE(p, csr2csc, handle, a.m, a.n, a.nnz, a.val, a.ptr, a.ind, older.val, older.ind, older.ptr,
                            action, first));
        ASSERT_OK(ROCSPARSE(p, csr2csc, handle, a.m, a.n, a.nnz, address{numeric ? a.val.value : nullptr}, a.ptr, a.ind,
                            address{numeric ? roc.val.value : nullptr}, roc.ind, roc.ptr, rocsparse_action(numeric),
                            rocsparse_index_base(base), scratch));
        for (const result_arrays* out : {&ex2, &older, &roc}) out->expect_equal(numeric);
    }
};
VENDOR_SUITE(Conversions);

TEST_P(Conversions, Csr2bsrOnRandomMatrices) {
    const auto matrices = random_whole_matrices({0, 872, quick() ? 2145 : 21453}, {0, 623, 29285});
    constexpr std::array sides = {1, 2, 4, 7, 16};
    // The precision and the pointer mode take turns, since the largest cases hold 10 M values.
    int turn = 0;
    for_each_point({matrices.size(), sides.size(), 2}, [&](const std::vector<int>& at) {
        ++turn;
        check_blocks(precisions[turn % 4], matrices[at[0]], sides[at[1]], at[2], 0, 1, turn / 4 % 2);
    });
}

TEST_P(Conversions, Csr2bsrWithEveryOption) {
    const sparse a = random_whole_matrix(61, 47);
    constexpr std::array sides = {1, 2, 4, 7, 16, 70};
    for_each_point({4, sides.size(), 2, 2, 2, 2}, [&](const std::vector<int>& at) {
        check_blocks(precisions[at[0]], a, sides[at[1]], at[2], at[3], at[4], at[5]);
    });
    check_blocks({'d'}, {3, 3}, 2, 0, 0, 1, 0);
    check_blocks({'d'}, {2, 3, {{0, 1, 5}, {0, 1, 6}, {1, 2, 0}}}, 2, 0, 1, 0, 0);
}

TEST_P(Conversions, BlocksOfOneKeepDuplicates) {
    const sparse_handle handle;
    const sparse_descr csr, bsr;
    rocsparse_set_mat_index_base(bsr, rocsparse_index_base_one);
    const sparse matrix{2, 3, {{0, 1, 5}, {0, 1, 6}, {1, 2, 0}}};
    const device_csr a({'d'}, matrix);
    const result_arrays out{{'d'}, {matrix, 1}};
    int count = 0;
    ASSERT_OK(rocsparse_csr2bsr_nnz(handle, rocsparse_direction_row, 2, 3, csr, a.ptr, a.ind, 1, bsr, out.ptr, &count));
    ASSERT_EQ(count, 3);
    ASSERT_OK(rocsparse_dcsr2bsr(handle, rocsparse_direction_row, 2, 3, csr, a.val, a.ptr, a.ind, 1, bsr, out.val,
                                 out.ptr, out.ind));
    out.expect_equal();
}

TEST_P(Conversions, Csr2cscOnRandomMatrices) {
    const auto matrices = random_whole_matrices({0, 10, 500, 872, 1000}, {0, 33, 242, 623, 1000});
    for_each_point({4, matrices.size(), 2, 2}, [&](const std::vector<int>& at) {
        check_transpose(precisions[at[0]], matrices[at[1]], at[2], at[3]);
    });
    for (const int alg : {0, 1, 2})
        check_transpose({'z'}, {2, 3, {{0, 2, {1, 1}}, {0, 0, 2}, {0, 2, 3}, {1, 2, 4}}}, 1, 1, alg);
}

TEST_P(Conversions, OnFiles) {
    TRIVET_NEED_DATA();
    std::vector<sparse> matrices;
    for (const char* name : {"nos1.mtx", "nos4.mtx", "nos7.mtx", "young1c.mtx", "lp_e226.mtx", "ash219.mtx",
                             "add32.mtx.gz", "bcsstk14.mtx.gz", "rajat01.mtx.gz"})
        matrices.push_back(read_matrix(name));
    for_each_point({4, matrices.size(), 2}, [&](const std::vector<int>& at) {
        check_blocks(precisions[at[0]], matrices[at[1]], 5, at[2], 1, 1, at[2]);
        check_transpose(precisions[at[0]], matrices[at[1]], at[2], at[0] % 2);
    });
}

TEST_P(Conversions, Ex2MovesBytes) {
    const hipsparse_handle handle;
    const device_csr a({'s'}, {2, 2, {{0, 0, 0}, {0, 1, 0}, {1, 0, 0}, {1, 1, 0}}});
    const array bytes(std::vector{0x04030201}), moved(4), ptr(12), ind(16), scratch(256);
    ASSERT_OK(hipsparseCsr2cscEx2(handle, 2, 2, 4, bytes, a.ptr, a.ind, moved, ptr, ind, HIP_R_8I,
                                  HIPSPARSE_ACTION_NUMERIC, HIPSPARSE_INDEX_BASE_ZERO, HIPSPARSE_CSR2CSC_ALG1,
                                  scratch));
    EXPECT_THAT(moved.get<char>(), testing::ElementsAre(1, 3, 2, 4));
    EXPECT_THAT(ind.get(), testing::ElementsAre(0, 1, 0, 1));
}

TEST_P(Conversions, Csr2denseWritesItsWindowAndNoMore) {
    const sparse_handle handle;
    const sparse_descr descr;
    rocsparse_set_mat_index_base(descr, rocsparse_index_base_one);
    for (const precision p : precisions)
        for (const sparse& matrix : {random_whole_matrix(37, 21), sparse{3, 2}, sparse{0, 2}}) {
            const device_csr a(p, matrix, 1);
            const int ld = a.m + 2;
            numbers expected(ld * a.n, -7);
            const array dense(p, expected);
            for (int k = 0; k < a.m * a.n; ++k) expected[k % a.m + k / a.m * ld] = 0;
            for (const entry& e : matrix.entries) expected[e.row + e.col * ld] = p.round(e.value);
            ASSERT_OK(ROCSPARSE(p, csr2dense, handle, a.m, a.n, descr, a.val, a.ptr, a.ind, dense, ld));
            EXPECT_EQ(dense.get(p), expected);
        }
}

TEST_P(Conversions, HipsparseKeepsTheHabitsOfOlderPrograms) {
    const hipsparse_handle handle;
    const hipsparse_descr descr;
    hipsparseSetMatIndexBase(descr, HIPSPARSE_INDEX_BASE_ONE);
    const word unread;
    int count = 9;
    EXPECT_OK(hipsparseXcsr2bsrNnz(handle, HIPSPARSE_DIRECTION_ROW, 872, 623, descr, unread, unread, 0, descr, unread,
                                   &count));
    EXPECT_EQ(count, 0);
    EXPECT_OK(hipsparseScsr2bsr(handle, HIPSPARSE_DIRECTION_ROW, 872, 623, descr, unread, unread, unread, 0, descr,
                                unread, unread, unread));
    EXPECT_EQ(
        hipsparseXcsr2bsrNnz(handle, HIPSPARSE_DIRECTION_ROW, -1, 623, descr, unread, unread, 0, descr, unread, &count),
        HIPSPARSE_STATUS_INVALID_VALUE);

    const array block_offsets(100 * sizeof(int)), column_offsets(100 * sizeof(int));
    EXPECT_OK(hipsparseXcsr2bsrNnz(handle, HIPSPARSE_DIRECTION_ROW, 21453, 0, descr, unread, unread, 7, descr,
                                   block_offsets, &count));
    EXPECT_OK(hipsparseCsr2cscEx2(handle, 0, 1000, 0, unread, unread, unread, unread, column_offsets, unread, HIP_R_32F,
                                  HIPSPARSE_ACTION_NUMERIC, HIPSPARSE_INDEX_BASE_ONE, HIPSPARSE_CSR2CSC_ALG1, nullptr));
    EXPECT_EQ(block_offsets.get(), std::vector(100, 1));
    EXPECT_EQ(column_offsets.get(), std::vector(100, 1));
    EXPECT_EQ(
        hipsparseXcsr2bsrNnz(handle, HIPSPARSE_DIRECTION_ROW, 5, 0, descr, unread, unread, 1, nullptr, unread, unread),
        HIPSPARSE_STATUS_INVALID_VALUE);
}

TEST_P(Conversions, RefuseBadArgumentsInOrder) {
    const sparse_handle handle;
    const sparse_descr descr;
    // Only the offsets are real, since some checks must look for entries there.
    const array offsets(std::vector{0, 1, 1, 1, 1});
    const named_arguments legal = {{"handle", word(handle)},
                                   {"csr", word(descr)},
                                   {"bsr", word(descr)},
                                   {"dir", 0},
                                   {"action", 1},
                                   {"base", 0},
                                   {"alg", 1},
                                   {"type", 0}};
    named_arguments with_offsets = legal;
    with_offsets["ptr"] = with_offsets["bsr_ptr"] = word(offsets.value);
    const std::string shape = "H:handle E:dir E:dir=2 S:m S:n=-3 ", sizes = "H:handle S:m S:n S:nnz P:ptr P:ind ";
    const std::string count = "S:b P:csr U:csr P:bsr U:bsr P:ptr P:bsr_ptr P:nnzb P:ind",
                      fill = "P:csr U:csr S:b P:bsr U:bsr P:bsr_ptr P:ptr P:val P:bsr_ind";
    const std::string expand =
        "P:bsr U:bsr T:bsr=3 P:bsr_ptr S:b S:b=0 P:csr U:csr T:csr=1 P:out_ptr P:bsr_val P:bsr_ind P:val P:ind";
    const std::string transpose = sizes + "P:csc_ind P:csc_ptr E:action E:base=2 P:val P:csc_val";
#define HEAD a["handle"], a["dir"], a["m"], a["n"]
#define COUNT HEAD, a["csr"], a["ptr"], a["ind"], a["b"], a["bsr"], a["bsr_ptr"], a["nnzb"]
#define FILL HEAD, a["csr"], a["val"], a["ptr"], a["ind"], a["b"], a["bsr"], a["bsr_val"], a["bsr_ptr"], a["bsr_ind"]
#define EXPAND \
    HEAD, a["bsr"], a["bsr_val"], a["bsr_ptr"], a["bsr_ind"], a["b"], a["csr"], a["val"], a["out_ptr"], a["ind"]
#define SOURCE a["handle"], a["m"], a["n"], a["nnz"], a["val"], a["ptr"], a["ind"], a["csc_val"]
#define OLDER SOURCE, a["csc_ind"], a["csc_ptr"], a["action"], a["base"]
#define EX2 SOURCE, a["csc_ptr"], a["csc_ind"], a["type"], a["action"], a["base"], a["alg"]
    EXPECT_REFUSALS(shape + "S:b=0 " + count, rocsparse_statuses, with_offsets, rocsparse_csr2bsr_nnz(COUNT));
    EXPECT_REFUSALS(shape + count, hipsparse_statuses, with_offsets, hipsparseXcsr2bsrNnz(COUNT));
    EXPECT_REFUSALS(sizes + "E:action=2 P:size", rocsparse_statuses, legal,
                    rocsparse_csr2csc_buffer_size(a["handle"], a["m"], a["n"], a["nnz"], a["ptr"], a["ind"],
                                                  a["action"], a["size"]));
    const std::string options = "E:type E:type=30 E:type=1002 E:action E:base E:alg=3 ";
    EXPECT_REFUSALS(options + sizes + "P:size", hipsparse_statuses, legal,
                    hipsparseCsr2cscEx2_bufferSize(EX2, a["size"]));
    EXPECT_REFUSALS(options + transpose + " P:buffer", hipsparse_statuses, legal,
                    hipsparseCsr2cscEx2(EX2, a["buffer"]));
    for (const int type : {2, 10, 29, 1001})
        for (const int action : {0, 1}) {
            named_arguments a = legal;
            a["type"] = type, a["action"] = action;
            EXPECT_EQ(hipsparseCsr2cscEx2(EX2, a["buffer"]), HIPSPARSE_STATUS_NOT_SUPPORTED);
        }
    for (const precision p : precisions) {
        for (const std::string& checks : {shape + fill, std::string("P:ind P:bsr_val")}) {
            EXPECT_REFUSALS("S:b=0", rocsparse_statuses, legal, ROCSPARSE(p, csr2bsr, FILL));
            EXPECT_REFUSALS(checks, rocsparse_statuses, legal, ROCSPARSE(p, csr2bsr, FILL));
            EXPECT_REFUSALS(checks, hipsparse_statuses, legal, HIPSPARSE(p, csr2bsr, FILL));
        }
        for (const char* checks : {"P:val P:ind", "P:bsr_val P:bsr_ind"})
            EXPECT_REFUSALS(checks, rocsparse_statuses, with_offsets, ROCSPARSE(p, csr2bsr, FILL));
        EXPECT_REFUSALS(shape + expand, rocsparse_statuses, with_offsets, ROCSPARSE(p, bsr2csr, EXPAND));
        EXPECT_REFUSALS(shape + expand, hipsparse_statuses, with_offsets, HIPSPARSE(p, bsr2csr, EXPAND));
        EXPECT_REFUSALS("S:b=1000000000 S:b=50000", rocsparse_statuses, with_offsets, ROCSPARSE(p, bsr2csr, EXPAND));
        EXPECT_REFUSALS(transpose + " P:buffer", rocsparse_statuses, legal, ROCSPARSE(p, csr2csc, OLDER, a["buffer"]));
        EXPECT_REFUSALS(transpose, hipsparse_statuses, legal, HIPSPARSE(p, csr2csc, OLDER));
        EXPECT_REFUSALS("H:handle P:csr S:m S:n S:ld=3 U:csr T:csr=1 P:ptr P:dense P:val P:ind", rocsparse_statuses,
                        with_offsets,
                        ROCSPARSE(p, csr2dense, a["handle"], a["m"], a["n"], a["csr"], a["val"], a["ptr"], a["ind"],
                                  a["dense"], a["ld"]));
    }
#undef HEAD
#undef COUNT
#undef FILL
#undef EXPAND
#undef SOURCE
#undef OLDER
#undef EX2
}

}  // namespace
}  // namespace trivet::test
