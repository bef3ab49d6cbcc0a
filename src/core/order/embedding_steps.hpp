// The steps that give the nodes of every connected part smooth coordinates: the lowest modes of a coarse graph's
// Laplacian, carried back through the levels and smoothed on each.
// Rounding: every sum has a fixed order, and no product is fused with a sum, so all devices give the same bits.
// Source:   Barnard and Simon, Concurrency: Practice and Experience 6(2), 1994.
#pragma once

#include <bit>
#include <cmath>

#include "core/order/task.hpp"

namespace trivet::core::dissection {

inline constexpr int modes = 4;

struct alignas(16) point {
    float x[modes];
};

/// Each node joins the neighbour to which it is tied most strongly, for their weights. All edges are ranked in one
/// order, so the choices form trees, each around a pair that choose each other or a heavy node, which chooses itself.
struct choose_neighbours {
    /// Over the mean weight of a level's nodes. Without it, the hubs of a power-law graph grow into one node.
    static constexpr double heavy_factor = 2;

    weighted_graph graph;
    std::uint32_t level;
    float heavy;
    int32_t* choices;

    TRIVET_HD void operator()(std::int64_t index) const {
        const auto v = static_cast<int32_t>(index);
        const range row = graph.rows[v];
        const auto weight = static_cast<float>(graph.weights[v]);
        std::uint64_t best = 0;
        int32_t choice = v;
        for (int32_t e = row.begin; e < row.end; ++e) {
            const int32_t u = graph.neighbours[e];
            const float strength = graph.strengths ? graph.strengths[e] : 1;
            const float tie = strength * strength / (weight * static_cast<float>(graph.weights[u]));
            const std::uint32_t lot = scrambled(((u ^ v) + (level << 24)) * 0x9e3779b9U + (u & v));
            const std::uint64_t rank = std::uint64_t{std::bit_cast<std::uint32_t>(tie)} << 32 | lot;
            if (rank == best) [[unlikely]]
                choice = std::min(choice, u);
            choice += (u - choice) * (rank > best);
            best = std::max(best, rank);
        }
        choices[v] = weight > heavy ? v : choice;
    }
};

/// For each part that has become small: its lowest modes, by inverse iteration. Its nodes join nothing.
struct find_modes {
    static constexpr int most_nodes = 32, iterations = 6;
    struct memory {
        double matrix[most_nodes * most_nodes], pivot_row[most_nodes], pivot_column[most_nodes];
        double share[most_nodes], weighted[modes][most_nodes], x[modes][most_nodes];
    };

    weighted_graph graph;
    const range* parts;
    int32_t* choices;
    point* points;

    /// The Laplacian, and a term of rank one that lifts its constant mode to the mean of all.
    template <class Crew>
    TRIVET_HD void assemble(range part, Crew& crew, memory& m) const {
        const int n = part.size();
        double weight = 0;
        int32_t edges = 1;
        for (int32_t v = part.begin; v < part.end; ++v) weight += graph.weights[v], edges += graph.rows[v].size();
        crew.each(0, n, [&](int i) { m.share[i] = graph.weights[part.begin + i] / weight; });
        crew.sync();
        const range first = graph.rows[part.begin];
        const double lift = edges * (graph.strengths && first.size() > 0 ? double{graph.strengths[first.begin]} : 1);
        crew.each(0, n, [&](int i) {
            double* entries = m.matrix + i * n;
            for (int j = 0; j < n; ++j) entries[j] = lift * m.share[i] * m.share[j];
            const range row = graph.rows[part.begin + i];
            for (int32_t e = row.begin; e < row.end; ++e) {
                const double strength = graph.strengths ? graph.strengths[e] : 1;
                entries[graph.neighbours[e] - part.begin] -= strength;
                entries[i] += strength;
            }
            for (int k = 0; k < modes; ++k) m.x[k][i] = noise(k, i);
        });
        crew.sync();
    }

    /// Gauss-Jordan elimination, in place.
    template <class Crew>
    TRIVET_HD static void invert(int n, Crew& crew, memory& m) {
        for (int k = 0; k < n; ++k) {
            const double inverse = 1 / m.matrix[k * n + k];
            crew.each(0, n, [&](int j) {
                m.pivot_row[j] = (j == k ? 1 + inverse : m.matrix[k * n + j] * inverse);
                m.pivot_column[j] = m.matrix[j * n + k];
            });
            crew.sync();
            for (int i = 0; i < n; ++i) {
                const double factor = m.pivot_column[i];
                double* entries = m.matrix + i * n;
                if (i == k)
                    crew.each(0, n, [&](int j) { entries[j] = j == k ? inverse : m.pivot_row[j]; });
                else
                    crew.each(0, n, [&](int j) { entries[j] -= factor * m.pivot_row[j]; });
            }
            crew.sync();
        }
    }

    /// Makes mode k a unit vector that is orthogonal, by weight, to the constant and to the modes before it. If the
    /// part has too few nodes for that, it becomes zero.
    template <class Crew>
    TRIVET_HD static void orthonormalise(int k, int n, Crew& crew, memory& m) {
        double mean = 0, square = 0, along[modes] = {};
        for (int i = 0; i < n; ++i) {
            const double weighted = m.share[i] * m.x[k][i];
            mean += weighted, square += weighted * m.x[k][i];
            for (int j = 0; j < k; ++j) along[j] += weighted * m.x[j][i];
        }
        double rest = square - mean * mean;
        for (int j = 0; j < k; ++j) rest -= along[j] * along[j];
        constexpr double cancellation = 1e-12;
        const double scale = rest > cancellation * square ? 1 / std::sqrt(rest) : 0;
        crew.sync();
        crew.each(0, n, [&](int i) {
            double x = m.x[k][i] - mean;
            for (int j = 0; j < k; ++j) x -= along[j] * m.x[j][i];
            m.x[k][i] = scale * x;
            m.weighted[k][i] = m.share[i] * m.x[k][i];
        });
        crew.sync();
    }

    template <class Crew>
    TRIVET_HD void operator()(int32_t index, Crew& crew, memory& m) const {
        const range part = parts[index];
        const int n = part.size();
        if (n == 0 || n > most_nodes) return;
        assemble(part, crew, m);
        invert(n, crew, m);
        for (int iteration = 0;; ++iteration) {
            for (int k = 0; k < modes; ++k) orthonormalise(k, n, crew, m);
            if (iteration == iterations) break;
            crew.each(0, n, [&](int i) {
                double sums[modes] = {};
                for (int j = 0; j < n; ++j)
                    for (int k = 0; k < modes; ++k) sums[k] += m.matrix[j * n + i] * m.weighted[k][j];
                for (int k = 0; k < modes; ++k) m.x[k][i] = sums[k];
            });
            crew.sync();
        }
        crew.each(0, n, [&](int i) {
            choices[part.begin + i] = none;
            for (int k = 0; k < modes; ++k) points[part.begin + i].x[k] = static_cast<float>(m.x[k][i]);
        });
    }
};

/// Marks one node of each tree, for a scan that numbers the coarse nodes.
struct mark_roots {
    int32_t nodes;
    const int32_t* choices;
    int32_t* numbers;

    TRIVET_HD void operator()(std::int64_t v) const {
        numbers[v] = v < nodes && v <= choices[v] && choices[choices[v]] == v;
    }
};

/// A node that joins nothing gets the number after the last.
struct find_coarse_nodes {
    int32_t nodes, part_count;
    const int32_t *choices, *numbers;
    const range* parts;
    int32_t *coarse, *indices;
    range* coarse_parts;

    TRIVET_HD void operator()(std::int64_t index) const {
        if (index < part_count) coarse_parts[index] = {numbers[parts[index].begin], numbers[parts[index].end]};
        if (index >= nodes) return;
        int32_t v = indices[index] = static_cast<int32_t>(index);
        if (choices[v] == none)
            v = nodes;
        else
            while (numbers[v + 1] == numbers[v]) v = choices[v];
        coarse[index] = numbers[v];
    }
};

/// Over the nodes, sorted by their coarse nodes: where the members of each begin, and the room that each one's edges
/// need in a hash table.
struct measure_members {
    weighted_graph graph;
    int32_t nodes, coarse_nodes;
    const int32_t *sorted_coarse, *members;
    int32_t *first_members, *starts;

    TRIVET_HD void operator()(std::int64_t i) const {
        const int32_t own = i < nodes ? sorted_coarse[i] : coarse_nodes;
        if (i == 0 || sorted_coarse[i - 1] != own) first_members[own] = static_cast<int32_t>(i);
        const int32_t degree = own < coarse_nodes ? graph.rows[members[i]].size() : 0;
        starts[i] = degree + degree / 8;
    }
};

/// Each coarse node gathers its edges in a hash table, which then becomes its row.
struct contract_edges {
    weighted_graph graph;
    const int32_t *coarse, *members, *first_members, *starts;
    range* coarse_rows;
    int32_t *coarse_neighbours, *coarse_weights;
    float* coarse_strengths;

    TRIVET_HD void operator()(std::int64_t own) const {
        const range group{first_members[own], first_members[own + 1]};
        const int32_t start = starts[group.begin], room = starts[group.end] - start;
        int32_t* keys = coarse_neighbours + start;
        float* sums = coarse_strengths + start;
        for (int32_t slot = 0; slot < room; ++slot) keys[slot] = none, sums[slot] = 0;
        int32_t weight = 0;
        for (int32_t i = group.begin; i < group.end; ++i) {
            const range row = graph.rows[members[i]];
            weight += graph.weights[members[i]];
            for (int32_t e = row.begin; e < row.end; ++e) {
                const int32_t key = coarse[graph.neighbours[e]];
                auto slot = static_cast<int32_t>(std::uint64_t{key * 0x9e3779b9U} * room >> 32);
                while ((keys[slot] != key) & (keys[slot] != none)) slot = slot + 1 < room ? slot + 1 : 0;
                keys[slot] = key;
                sums[slot] += graph.strengths ? graph.strengths[e] : 1;
            }
        }
        int32_t length = 0;
        for (int32_t slot = 0; slot < room; ++slot) {
            const int32_t key = keys[slot];
            keys[length] = key, sums[length] = sums[slot];
            length += (key != none) & (key != own);
        }
        coarse_rows[own] = {start, start + length};
        coarse_weights[own] = weight;
    }
};

struct prolong_points {
    int32_t coarse_nodes;
    const int32_t* coarse;
    const point* coarse_points;
    point* points;

    TRIVET_HD void operator()(std::int64_t v) const {
        if (coarse[v] < coarse_nodes) points[v] = coarse_points[coarse[v]];
    }
};

/// A sweep of damped Jacobi.
struct smooth_points {
    weighted_graph graph;
    const point* points;
    point* smoothed;

    TRIVET_HD void operator()(std::int64_t v) const {
        constexpr float damping = 0.8F;
        const range row = graph.rows[v];
        point sum{};
        float total = 0;
        for (int32_t e = row.begin; e < row.end; ++e) {
            const float strength = graph.strengths ? graph.strengths[e] : 1;
            const point other = points[graph.neighbours[e]];
            for (int k = 0; k < modes; ++k) sum.x[k] += strength * other.x[k];
            total += strength;
        }
        const point own = points[v];
        const float scale = damping / (total < 1 ? 1 : total);
        for (int k = 0; k < modes; ++k) sum.x[k] = (1 - damping) * own.x[k] + scale * sum.x[k];
        smoothed[v] = sum;
    }
};

}  // namespace trivet::core::dissection
