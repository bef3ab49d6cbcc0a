// Orders each leaf of the dissection by approximate minimum fill, with its rows as sets of bits. The neighbours outside
// the leaf count too, but share the places of a fixed number of bits.
// Source: Rothberg and Eisenstat, SIAM J. Matrix Anal. Appl. 19(3), 1998; for the neighbours, Pellegrini, Roman and
//         Amestoy, Concurrency: Practice and Experience 12(2-3), 2000.
#pragma once

#include <bit>

#include "core/order/task.hpp"

namespace trivet::core::dissection {

struct invert_order {
    const int32_t* order;
    int32_t* steps;

    TRIVET_HD void operator()(std::int64_t step) const { steps[order[step]] = static_cast<int32_t>(step); }
};

struct order_leaves {
    /// The first word is the leaf's own.
    static constexpr int words = 4, word_bits = 64, outer_bits = (words - 1) * word_bits;
    static_assert(leaf_size <= word_bits);
    struct bit_row {
        std::uint64_t bits[words];
    };
    struct memory {
        bit_row rows[leaf_size];
        /// The fill, and the node in the low bits.
        int32_t keys[leaf_size], names[leaf_size];
    };

    weighted_graph graph;
    const range* leaves;
    const int32_t* steps;
    int32_t* order;

    TRIVET_HD static int count(const bit_row& row) {
#ifdef __CUDA_ARCH__
        int total = 0;
        for (const std::uint64_t word : row.bits) total += __popcll(word);
        return total;
#else
        // Without an instruction for it, the words share the last steps of the count.
        constexpr std::uint64_t all = ~std::uint64_t{0};
        std::uint64_t bytes = 0;
        for (std::uint64_t word : row.bits) {
            word -= word >> 1 & all / 3;
            word = (word & all / 5) + (word >> 2 & all / 5);
            bytes += (word + (word >> 4)) & all / 17;
        }
        return static_cast<int>(((bytes & all / 257) + (bytes >> 8 & all / 257)) * (all / 65535) >> 48);
#endif
    }
    /// Twice the pairs of a node's neighbours that do not lie in its latest clique.
    TRIVET_HD static int32_t key_of(int node, int neighbours, int in_clique) {
        return (neighbours * (neighbours - 1) - in_clique * (in_clique - 1)) * leaf_size + node;
    }

    template <class Crew>
    TRIVET_HD void operator()(int32_t index, Crew& crew, memory& m) const {
        constexpr int32_t done = 1 << 30;
        const range leaf = leaves[index];
        const int n = leaf.size();
        crew.each(0, n, [&](int i) {
            const range row = graph.rows[m.names[i] = order[leaf.begin + i]];
            bit_row& own = m.rows[i] = {{std::uint64_t{1} << i}};
            for (int32_t e = row.begin; e < row.end; ++e) {
                const auto place = static_cast<std::uint32_t>(steps[graph.neighbours[e]] - leaf.begin);
                const std::uint32_t bit =
                    place < static_cast<std::uint32_t>(n) ? place : word_bits + scrambled(place) % outer_bits;
                own.bits[bit / word_bits] |= std::uint64_t{1} << bit % word_bits;
            }
            m.keys[i] = key_of(i, count(own) - 1, 0);
        });
        for (int step = 0; step < n; ++step) {
            int32_t least = done;
            crew.each(0, n, [&](int i) { least = std::min(least, m.keys[i]); });
            const int pivot = crew.least(least) % leaf_size;
            const std::uint64_t others = ~(std::uint64_t{1} << pivot);
            bit_row clique = m.rows[pivot];
            const int in_clique = count(clique) - 2;
            if (crew.lane == pivot % crew.lanes) m.keys[pivot] = done, order[leaf.begin + step] = m.names[pivot];
            crew.each_bit(clique.bits[0] & others, [&](int i) {
                bit_row own = m.rows[i];
                for (int w = 0; w < words; ++w) own.bits[w] |= clique.bits[w];
                own.bits[0] &= others;
                m.rows[i] = own;
                m.keys[i] = key_of(i, count(own) - 1, in_clique);
            });
        }
    }
};

}  // namespace trivet::core::dissection
