#include "io/generate.hpp"

#include <omp.h>

#include <algorithm>
#include <set>

#include "io/patterns.hpp"
#include "support/backends.hpp"

namespace trivet::io {
namespace {

using test::fails_with;
using testing::DoubleEq;
using testing::ElementsAre;

std::vector<std::int64_t> row(const host_csr& a, std::int64_t i) {
    return {a.indices.begin() + a.offsets[i], a.indices.begin() + a.offsets[i + 1]};
}

host_csr generated(std::string_view name) { return generate_sparse(name).value_or(host_csr{}); }

void expect_sorted_rows_with_diagonals(const host_csr& a) {
    for (std::int64_t i = 0; i < a.rows; ++i) {
        const auto columns = row(a, i);
        ASSERT_EQ(std::ranges::adjacent_find(columns, std::greater_equal<>()), columns.end()) << "row " << i;
        ASSERT_TRUE(std::ranges::binary_search(columns, i)) << "row " << i;
        ASSERT_TRUE(columns.front() >= 0 && columns.back() < a.cols) << "row " << i;
    }
}

std::int64_t bandwidth(const host_csr& a) {
    std::int64_t widest = 0;
    for (std::int64_t i = 0; i < a.rows; ++i) widest = std::max(widest, i - a.indices[a.offsets[i]]);
    return widest;
}

TEST(Generate, Laplacians) {
    const host_csr square = generated("laplace2d:2");
    EXPECT_THAT(square.offsets, ElementsAre(0, 3, 6, 9, 12));
    EXPECT_THAT(square.indices, ElementsAre(0, 1, 2, 0, 1, 3, 0, 2, 3, 1, 2, 3));
    EXPECT_THAT(square.real, ElementsAre(4, -1, -1, -1, 4, -1, -1, 4, -1, -1, -1, 4));
    EXPECT_THAT(row(generated("laplace3d:3"), 13), ElementsAre(4, 10, 12, 13, 14, 16, 22));
    EXPECT_THAT(generated("laplace3d:1").real, ElementsAre(6));
}

TEST(Generate, ToeplitzIsOneMatrixInBothForms) {
    const host_tridiagonal t = generate_tridiagonal("toeplitz-3").value_or(host_tridiagonal{});
    ASSERT_THAT(t.diagonal, testing::AllOf(testing::SizeIs(3), testing::Each(testing::DoubleNear(2, 1e-3))));
    EXPECT_THAT(t.off_diagonal, ElementsAre(-1, -1));
    EXPECT_THAT(generated("toeplitz-3").real, ElementsAre(t.diagonal[0], -1, -1, t.diagonal[1], -1, -1, t.diagonal[2]));
}

TEST(Generate, WorkloadsAreDominant) {
    const host_csr a = generated("2d-100");
    ASSERT_EQ(a.nnz(), 49'600);
    for (std::int64_t i = 0; i < a.rows; ++i)
        ASSERT_NEAR(std::reduce(a.real.begin() + a.offsets[i], a.real.begin() + a.offsets[i + 1]), 0.01, 1e-12);
}

TEST(Generate, RefusesBadSizesAndLeavesOtherNames) {
    for (const char* name : {"laplace2d:", "laplace2d:0", "laplace3d:-4", "laplace3d:1e3", "toeplitz-7x"})
        EXPECT_THAT([&] { generate_sparse(name); }, fails_with(errc::invalid_argument, "whole number")) << name;
    for (const std::string& name : {std::string("laplace3d:100000"), "toeplitz-" + std::string(400, '9')})
        EXPECT_THAT([&] { generate_sparse(name); }, fails_with(errc::too_large, "of memory")) << name;
    EXPECT_FALSE(generate_sparse("a.mtx"));
    EXPECT_FALSE(generate_tridiagonal("2d-100"));
}

TEST(Generate, PatternsAreCanonicalAtAnyThreadCount) {
    const auto make = [](int threads) {
        const int before = omp_get_max_threads();
        omp_set_num_threads(threads);
        std::vector<host_csr> all = {grid_pattern(4, 5, 6, stencil::box, 3),
                                     band_pattern(100, 32),
                                     half_full_pattern(200),
                                     uniform_graph(12, 12),
                                     rmat_graph(12, 16),
                                     nearest_neighbour_mesh(5000, 12, numbering::random)};
        omp_set_num_threads(before);
        return all;
    };
    const auto one = make(1), three = make(3);
    for (std::size_t k = 0; k < one.size(); ++k) {
        expect_sorted_rows_with_diagonals(one[k]);
        EXPECT_TRUE(one[k].offsets == three[k].offsets && one[k].indices == three[k].indices) << k;
    }
    EXPECT_EQ(one[0].nnz(), 10 * 13 * 16 * 9);
    EXPECT_NEAR(one[2].nnz(), 20'100, 500);
    EXPECT_GT(row(one[4], 0).size(), 20 * row(one[3], 0).size());
}

TEST(Generate, TheUnstructuredMeshIsOneSymmetricGraphInTwoOrders) {
    const host_csr ordered = nearest_neighbour_mesh(8000, 12, numbering::reverse_cuthill_mckee);
    const host_csr shuffled = nearest_neighbour_mesh(8000, 12, numbering::random);
    std::multiset<std::size_t> degrees[2];
    for (std::int64_t i = 0; i < ordered.rows; ++i) {
        for (const std::int64_t j : row(ordered, i)) ASSERT_TRUE(std::ranges::binary_search(row(ordered, j), i));
        degrees[0].insert(row(ordered, i).size());
        degrees[1].insert(row(shuffled, i).size());
    }
    EXPECT_EQ(degrees[0], degrees[1]);
    EXPECT_EQ(*degrees[0].begin(), 13);
    EXPECT_LT(5 * bandwidth(ordered), bandwidth(shuffled));
}

TEST(Generate, AddsADominantDiagonalAndTakesTriangles) {
    const host_csr a = with_dominant_diagonal({3, 3, {0, 2, 3, 3}, {0, 1, 0}, {7, 3, 0}, {7, 4, -2}, true});
    EXPECT_THAT(a.indices, ElementsAre(0, 1, 0, 1, 2));
    EXPECT_THAT(a.real, ElementsAre(DoubleEq(5.05), 3, 0, DoubleEq(5.05), 1));
    EXPECT_THAT(a.imag, ElementsAre(0, 4, -2, 0, 0));
    EXPECT_THAT(triangle_of(a, uplo::lower).imag, ElementsAre(0, -2, 0, 0));
    EXPECT_THAT(triangle_of(a, uplo::upper).indices, ElementsAre(0, 1, 1, 2));
}

}  // namespace
}  // namespace trivet::io
