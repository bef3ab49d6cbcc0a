// Smoothed aggregation (Vaněk, Mandel and Brezina, Computing 56, 1996). A node is `block` consecutive rows.
#pragma once

#include "core/amg/level_steps.hpp"

namespace trivet::core::amg {

inline constexpr int largest_found_block = 6;

/// Counts in a sample of the nodes that one block size would give.
struct block_sample {
    float entries, blocks;
    /// Rows, and those in which the entries of each unknown's kind add up to nothing.
    float rows, translated;
};

/// Index i is sample i % samples of the block size 2 + i / samples.
template <class W>
struct sample_blocks {
    static constexpr int blocks = 2, samples = 64, longest_row = 512;
    rows<W> a;
    std::int64_t count;
    block_sample* found;

    TRIVET_HD void operator()(std::int64_t i) const {
        const int block = static_cast<int>(2 + i / samples);
        block_sample own{};
        found[i] = own;
        if (count % block != 0) return;
        const std::int64_t top = scrambled(i) % (count / block) * block;
        if (a.begin(top + block) - a.begin(top) > longest_row * block) return;
        int next[largest_found_block] = {};
        for (int r = 0; r < block; ++r) next[r] = a.begin(top + r);
        for (;; ++own.blocks) {
            int node = INT32_MAX;
            for (int r = 0; r < block; ++r)
                if (next[r] < a.end(top + r)) node = std::min(node, a.columns[next[r]] / block);
            if (node == INT32_MAX) break;
            for (int r = 0; r < block; ++r)
                while (next[r] < a.end(top + r) && a.columns[next[r]] / block == node) ++next[r];
        }
        W kind_sum = 0;
        double moduli = 0;
        for (int k = a.begin(top); k < a.end(top); ++k) {
            kind_sum += a.columns[k] % block == 0 ? a.values[k] : W{0};
            moduli += size_of(a.values[k]);
        }
        own.entries = static_cast<float>(a.begin(top + block) - a.begin(top));
        // A node that is coupled to no other says nothing.
        if (own.blocks > 1) found[i] = {own.entries, own.blocks, 1, size_of(kind_sum) < 1e-4 * moduli ? 1.0F : 0.0F};
    }
};

/// The moduli of the entries off the diagonal in A + A^H and in A - A^H.
struct skewness {
    double hermitian, skew;
};

/// An index is a row that is drawn by lot.
template <class W>
struct sample_skewness {
    static constexpr int sums = 2, blocks = 2;
    rows<W> a;
    std::int64_t count;
    skewness* found;

    TRIVET_HD void operator()(std::int64_t index, double* totals) const {
        const std::int64_t i = scrambled(index) % count;
        for (int k = a.begin(i); k < a.end(i); ++k) {
            if (a.columns[k] == i) continue;
            const W mirror = conj(a.at(a.columns[k], i));
            totals[0] += size_of(a.values[k] + mirror), totals[1] += size_of(a.values[k] - mirror);
        }
    }
    TRIVET_HD void finish(const double* totals) const { *found = {totals[0], totals[1]}; }
};

/// Translations, and given coordinates also rotations, as the `count` columns of a row-major matrix. A node with more
/// unknowns than dimensions has its rotations after its displacements.
template <class W>
struct rigid_motions {
    static constexpr int blocks = 4;
    int block, count, dimensions;
    const double* coordinates;  ///< row-major
    const double* scales;       ///< if given, each row is divided by its own
    W* to;

    TRIVET_HD void operator()(std::int64_t i) const {
        const std::int64_t node = i / block;
        const int unknown = static_cast<int>(i - node * block);
        for (int c = 0; c < count; ++c) {
            double value = c == unknown;
            if (c >= dimensions && unknown < dimensions) {
                // About the axis z in a plane; about x, y and z in space.
                const int axis = dimensions == 2 ? 2 : c - 3, after = (axis + 1) % 3, before = (axis + 2) % 3;
                const auto place = [&](int k) { return coordinates[node * dimensions + k] - coordinates[k]; };
                value = unknown == after ? -place(before) : unknown == before ? place(after) : 0;
            }
            to[i * count + c] = scales ? value / scales[i] : value;
        }
    }
};

/// The strong neighbours of each node, in no fixed order, from the place of the node's first entry in A.
struct node_graph {
    const std::int32_t* offsets;
    int block;
    std::int32_t *neighbours, *degrees;

    TRIVET_HD int begin(std::int64_t node) const { return offsets[node * block]; }
    TRIVET_HD int end(std::int64_t node) const { return begin(node) + degrees[node]; }
};

/// Two nodes are strongly coupled if an entry between them, scaled by the diagonal, is `share` of the first's largest.
template <class W>
struct strengths {
    rows<W> a;
    /// The inverses of the scales, but zero in a row that needs no coarse level.
    const double* weights;
    double share;
    node_graph graph;

    /// Times the row's weight.
    TRIVET_HD double size(int k, std::int64_t top) const {
        const int j = a.columns[k];
        return std::uint64_t(j - top) >= std::uint64_t(graph.block) ? size_of(a.values[k]) * weights[j] : 0;
    }
    /// Which the strong entries of the node that starts at row `top` exceed.
    template <class Team>
    TRIVET_HD double threshold(std::int64_t top, Team team) const {
        double largest = 0;
        for (std::int64_t i = top; i < top + graph.block && share > 0; ++i)
            team.each(a.begin(i), a.end(i), [&](int k) { largest = std::max(largest, size(k, top) * weights[i]); });
        return share * team.max(largest) * (1 - 1e-6);
    }
};

struct weigh_for_strength {
    const double* scales;
    const float* spread;
    double* weights;

    TRIVET_HD void operator()(std::int64_t i) const { weights[i] = spread[i] >= dominant_spread ? 1 / scales[i] : 0; }
};

template <class W>
struct find_neighbours {
    using value = no_value;
    static constexpr int blocks = 4;
    strengths<W> of;

    template <class Team, class Table>
    TRIVET_HD void operator()(std::int64_t node, Team team, Table& table) const {
        const node_graph& graph = of.graph;
        const std::int64_t top = node * graph.block;
        const double least = of.threshold(top, team);
        for (std::int64_t i = top; i < top + graph.block; ++i)
            team.each(of.a.begin(i), of.a.end(i), [&](int k) {
                if (of.size(k, top) * of.weights[i] > least) table.insert(of.a.columns[k] / graph.block);
            });
        const int degree = table.close(team);
        team.each(0, degree, [&](int n) { graph.neighbours[graph.begin(node) + n] = table.key(n); });
        if (team.leads()) graph.degrees[node] = degree;
    }
};

/// The same with one unknown a node and one near-null vector w. It also filters A: the weak entries get the column -1,
/// and `lumped` is what the diagonal must gain for the product with w to stay.
template <class W>
struct filter_weak_entries {
    static constexpr int blocks = 4;
    strengths<W> of;
    const W* w;
    std::int32_t* columns;
    W* lumped;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        const rows<W>& a = of.a;
        const double least = of.threshold(i, team), weight = of.weights[i];
        W dropped = 0;
        const auto is_strong = [&](int k) {
            const double size = of.size(k, i) * weight;
            const bool weak = size > 0 && size <= least;
            columns[k] = weak ? -1 : a.columns[k];
            if (weak) dropped += a.values[k] * w[a.columns[k]];
            return size > least;
        };
        const int degree = team.keep(a.begin(i), a.end(i), is_strong,
                                     [&](int n, int k) { of.graph.neighbours[a.begin(i) + n] = a.columns[k]; });
        dropped = team.sum(dropped);
        if (team.leads()) of.graph.degrees[i] = degree, lumped[i] = dropped * inverse_or_zero(w[i]);
    }
};

/// Roots are a maximal set of nodes more than two steps apart (Bell, Dalton and Olson, SIAM J. Sci. Comput. 34(4),
/// 2012). A node's key is one of these, or its rank while it is undecided.
inline constexpr std::uint32_t no_root = 0, is_root = 0xffffffff;
inline constexpr std::int32_t unlabelled = -1;

struct draw_keys {
    const std::int32_t* degrees;
    std::uint32_t *keys, *nearby;

    TRIVET_HD void operator()(std::int64_t node) const {
        keys[node] = nearby[node] = degrees[node] > 0 ? scrambled(node) / 2 + 1 : no_root;
    }
};

/// Half a round: the greatest key within one step of each node; or within two, which may decide it.
struct spread_keys {
    node_graph graph;
    std::uint32_t *keys, *nearby;
    bool second_half;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t node, Team team) const {
        const std::uint32_t own = second_half ? keys[node] : nearby[node];
        const bool open = own != no_root && own != is_root;
        const std::uint32_t* from = second_half ? nearby : keys;
        std::uint32_t best = open ? from[node] : 0;
        team.each(graph.begin(node), open ? graph.end(node) : graph.begin(node),
                  [&](int k) { best = std::max(best, from[graph.neighbours[k]]); });
        best = team.max(best);
        if (!team.leads() || !open) return;
        if (!second_half) nearby[node] = best;
        if (second_half && (best == own || best == is_root)) keys[node] = best == own ? is_root : no_root;
    }
};

/// A node's label is the root of its aggregate. With `keys`, a free node joins a root next to it or is one. Without, it
/// joins a neighbour's aggregate, by lot, or in the `last` resort starts its own.
struct join_aggregates {
    node_graph graph;
    const std::uint32_t* keys;
    bool last;
    const std::int32_t* before;
    std::int32_t* after;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t node, Team team) const {
        const bool root = keys && keys[node] == is_root, free = before[node] == unlabelled && !root;
        std::uint64_t best = 0;
        team.each(graph.begin(node), free ? graph.end(node) : graph.begin(node), [&](int k) {
            const int j = graph.neighbours[k], label = !keys ? before[j] : keys[j] == is_root ? j : unlabelled;
            if (label != unlabelled) best = std::max(best, std::uint64_t{scrambled(j + 7 * node)} << 32 | (label + 1U));
        });
        best = team.max(best);
        if (!team.leads()) return;
        const bool alone = root || (free && last && best == 0 && graph.degrees[node] > 0);
        after[node] = alone  ? static_cast<std::int32_t>(node)
                      : free ? static_cast<std::int32_t>(best & 0xffffffff) - 1
                             : before[node];
    }
};

struct flag_roots {
    const std::int32_t* labels;
    std::int32_t *roots, *members;

    TRIVET_HD void operator()(std::int64_t node) const {
        roots[node] = labels[node] == node;
        members[node] = labels[node] != unlabelled;
    }
};

/// The aggregate of each node that has one, and the pattern of the tentative interpolation T: a row has `count` entries
/// in the columns of its node's aggregate. An index is a row, or one more.
struct list_members {
    static constexpr int blocks = 6;
    const std::int32_t *labels, *root_numbers, *member_numbers;
    std::int64_t rows;
    int block, count;
    std::int32_t *aggregates, *offsets, *columns;

    TRIVET_HD void operator()(std::int64_t i) const {
        const std::int64_t node = i / block;
        const bool member = i < rows && labels[node] != unlabelled;
        const int unknown = static_cast<int>(i - node * block);
        const int begin = offsets[i] = (member_numbers[node] * block + (member ? unknown : 0)) * count;
        if (!member) return;
        const int aggregate = root_numbers[labels[node]];
        if (unknown == 0) aggregates[member_numbers[node]] = aggregate;
        for (int c = 0; c < count; ++c) columns[begin + c] = aggregate * count + c;
    }
};

/// B = Q R on each aggregate, by Gram-Schmidt twice, in the inner product of the diagonal. Q takes B's place and
/// becomes T, and R is the coarse level's B. A column that depends on those before it becomes zero.
template <class W>
struct orthonormalise_aggregates {
    static constexpr int blocks = 3;
    const std::int32_t *member_offsets, *members, *t_offsets;
    int block, count;
    const double* scales;
    const float* spread;
    W *b, *coarse_b;
    single<W>* t_values;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t aggregate, Team team) const {
        const int first = member_offsets[aggregate], size = (member_offsets[aggregate + 1] - first) * block;
        const auto each_row = [&](auto body) {
            team.each(0, size, [&](int n) {
                const std::int64_t i = std::int64_t{members[first + n / block]} * block + n % block;
                body(i, b + i * count);
            });
        };
        const auto dot = [&](int left, int right) {
            W sum = 0;
            each_row([&](std::int64_t /*i*/, const W* row) { sum += conj(row[left]) * row[right]; });
            return team.sum(sum);
        };
        each_row([&](std::int64_t i, W* row) {
            for (int c = 0; c < count; ++c) row[c] = spread[i] < dominant_spread ? W{0} : scaled(row[c], scales[i]);
        });
        W* r = coarse_b + aggregate * count * count;
        for (int c = 0; c < count; ++c) {
            const double before = real_part(dot(c, c));
            for (int other = 0; other < count && team.leads(); ++other) r[other * count + c] = 0;
            for (int turn = 0; turn < 2 * c; ++turn) {
                const int other = turn % c;
                const W share = dot(other, c);
                each_row([&](std::int64_t /*i*/, W* row) { row[c] -= share * row[other]; });
                if (team.leads()) r[other * count + c] += share;
            }
            const double after = real_part(dot(c, c)), norm = after > 1e-20 * before ? std::sqrt(after) : 0;
            const double inverse = inverse_or_zero(norm);
            if (team.leads()) r[c * count + c] = norm;
            each_row([&](std::int64_t i, W* row) {
                row[c] = scaled(row[c], inverse);
                t_values[t_offsets[i] + c] = convert<single<W>>(scaled(row[c], 1 / scales[i]));
            });
        }
    }
};

/// P = T - omega D^-1 (A + diag(lumped)) T, on the pattern of A T.
template <class W>
struct smooth_interpolation {
    static constexpr int blocks = 4;
    rows<W> product;
    rows<single<W>> t;
    row_facts<W> facts;
    damping weight;
    const W* lumped;  ///< may be null
    single<W>* values;

    template <class Team>
    TRIVET_HD void operator()(std::int64_t i, Team team) const {
        const W factor = scaled(inverse_or_zero(facts.diagonal[i]), weight(facts.spread[i]));
        const W kept = lumped ? W{1} - factor * lumped[i] : W{1};
        const int own = t.begin(i), count = t.end(i) - own, first_column = count > 0 ? t.columns[own] : 0;
        team.each(product.begin(i), product.end(i), [&](int k) {
            const int c = product.columns[k] - first_column;
            const W tentative = c >= 0 && c < count ? convert<W>(t.values[own + c]) : W{0};
            values[k] = convert<single<W>>(kept * tentative - factor * product.values[k]);
        });
    }
};

}  // namespace trivet::core::amg
