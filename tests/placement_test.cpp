#include "../petsc/placement.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace trivet::test {
namespace {

TEST(Placement, SpreadsRanksEvenlyAndKeepsNeighboursTogether) {
    for (int gpus = 1; gpus <= 16; ++gpus)
        for (int ranks = 1; ranks <= 200; ++ranks) {
            std::vector<int> load(gpus), chosen;
            for (int rank = 0; rank < ranks; ++rank)
                ++load.at(chosen.emplace_back(petsc::gpu_for_rank(rank, ranks, gpus)));
            EXPECT_LE(std::ranges::max(load) - std::ranges::min(load), 1) << ranks << " ranks, " << gpus << " GPUs";
            EXPECT_TRUE(std::ranges::is_sorted(chosen));
        }
}

}  // namespace
}  // namespace trivet::test
