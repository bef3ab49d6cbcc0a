#include "trivet/nested_dissection.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <random>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/order/band_cut.hpp"
#include "cpu/order/tasks.hpp"
#include "order/dissection.hpp"
#include "order/elimination_tree.hpp"
#include "order/order.hpp"
#include "support/backends.hpp"
#include "trivet/buffer.hpp"
#include "trivet/trivet.h"

namespace trivet::test {
namespace {

using nodes = std::vector<int>;

struct graph {
    std::vector<std::set<int>> lists;
    std::vector<int> weights = {};

    int size() const { return static_cast<int>(lists.size()); }
    int weight(int v) const { return weights.empty() ? 1 : weights[v]; }
    void join(int u, int v) {
        if (u != v) lists[u].insert(v), lists[v].insert(u);
    }
    /// Returns the number of the other's first node.
    int add(const graph& other) {
        const int first = size();
        lists.resize(first + other.size());
        for (int v = 0; v < other.size(); ++v)
            for (const int u : other.lists[v]) join(first + u, first + v);
        return first;
    }
};

struct arrays {
    explicit arrays(const graph& g) : weights(g.weights) {
        for (const auto& list : g.lists) {
            neighbours.insert(neighbours.end(), list.begin(), list.end());
            offsets.push_back(std::ssize(neighbours));
        }
    }
    order::graph_view view() const { return {offsets, neighbours, weights}; }

    std::vector<std::int64_t> offsets{0};
    std::vector<int> neighbours, weights;
};

graph isolated(int n) { return {std::vector<std::set<int>>(n)}; }

graph grid(int x, int y = 1, int z = 1) {
    graph g = isolated(x * y * z);
    for (int v = 0; v < g.size(); ++v) {
        if (v % x > 0) g.join(v, v - 1);
        if (v / x % y > 0) g.join(v, v - x);
        if (v >= x * y) g.join(v, v - x * y);
    }
    return g;
}

graph clique(int n) {
    graph g = isolated(n);
    for (int v = 0; v < n; ++v)
        for (int u = 0; u < v; ++u) g.join(u, v);
    return g;
}

/// Each node becomes so many identical ones, far apart in number.
graph repeated(const graph& g, int copies) {
    graph whole = isolated(g.size() * copies);
    for (int v = 0; v < whole.size(); ++v)
        for (int copy = 0; copy < copies; ++copy) {
            whole.join(v, v % g.size() + copy * g.size());
            for (const int u : g.lists[v % g.size()]) whole.join(v, u + copy * g.size());
        }
    return whole;
}

int below(int n, std::mt19937& random) { return static_cast<int>(random() % n); }

/// A few pieces of many kinds, with a few hubs and long edges among them, in any order.
graph patchwork(std::mt19937& random, int scale) {
    graph g;
    for (int pieces = 1 + below(4, random); pieces > 0; --pieces) {
        const int n = 1 + below(scale * scale, random), kind = below(8, random);
        if (kind == 0) g.add(grid(1 + below(scale, random), 1 + below(scale, random)));
        if (kind == 1) g.add(grid(scale / 3, scale / 4, 1 + below(scale / 2, random)));
        if (kind == 2) g.add(repeated(grid(scale / 2, 1 + below(scale, random)), 2 + below(2, random)));
        if (kind == 3) g.add(clique(1 + below(3 * scale, random)));
        if (kind < 4) continue;
        // Lone nodes, a tree, a random graph, and one with a power law.
        const int first = g.add(isolated(n));
        for (int v = 1; v < n; ++v)
            for (int edges = kind - 4; edges > 0; --edges)
                g.join(first + v, first + (kind == 7 ? below(1 + below(v, random), random) : below(v, random)));
    }
    for (int hubs = below(3, random); hubs > 0; --hubs)
        for (int hub = below(g.size(), random), edges = below(g.size(), random); edges > 0; --edges)
            g.join(hub, below(g.size(), random));
    for (int edges = below(10, random); edges > 0; --edges) g.join(below(g.size(), random), below(g.size(), random));
    return g;
}

nodes natural(int n) {
    nodes order(n);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

bool is_permutation_of(nodes order, int n) {
    std::ranges::sort(order);
    return order == natural(n);
}

/// The oracle: it writes out every column of the factor.
struct factor {
    factor(const graph& g, const nodes& order) {
        const int n = g.size();
        nodes rank(n);
        for (int k = 0; k < n; ++k) rank[order[k]] = k;
        std::vector<std::set<int>> columns(n + 1);
        for (int k = 0; k < n; ++k) {
            std::set<int> rows = std::move(columns[k]);
            for (const int u : g.lists[order[k]]) rows.insert(rank[u]);
            rows.erase(rows.begin(), rows.upper_bound(k));
            int count = g.weight(order[k]);
            for (const int row : rows) count += g.weight(order[row]);
            parent.push_back(rows.empty() ? n : *rows.begin());
            counts.push_back(count);
            for (int j = 0; j < g.weight(order[k]); ++j) entries += count - j, flops += 1.0 * (count - j) * (count - j);
            std::set<int>& above = columns[parent.back()];
            if (above.size() < rows.size()) above.swap(rows);
            above.merge(rows);
        }
    }

    nodes parent, counts;
    double entries = 0, flops = 0;
};

template <class T = double, class I = int>
nodes dissect(const context& ctx, const std::vector<nodes>& rows, dissection_effort effort, int base = 0) {
    std::vector<I> offsets{base}, indices;
    for (const nodes& row : rows) {
        for (const int column : row) indices.push_back(column + base);
        offsets.push_back(static_cast<I>(indices.size()) + base);
    }
    const buffer<I> starts(ctx, offsets), columns(ctx, indices);
    const std::int64_t n = std::ssize(rows);
    buffer<I> order(ctx, n);
    nested_dissection<T, I>(ctx, {n, n, columns.size(), starts.data(), columns.data(), nullptr, base}, order.view(),
                            effort);
    const std::vector<I> found = order.to_host();
    return {found.begin(), found.end()};
}

std::vector<nodes> rows_of(const graph& g) {
    std::vector<nodes> rows;
    for (const auto& list : g.lists) rows.emplace_back(list.begin(), list.end());
    return rows;
}

nodes dissect(const context& ctx, const graph& g, dissection_effort effort = dissection_effort::least_fill) {
    return dissect(ctx, rows_of(g), effort);
}

/// George's dissection of a box of a grid, at its middle planes.
void bisect_box(std::array<int, 3> low, std::array<int, 3> high, std::array<int, 3> sides, nodes& order) {
    int axis = 0;
    for (int k = 0; k < 3; ++k) {
        if (low[k] == high[k]) return;
        if (high[k] - low[k] > high[axis] - low[axis]) axis = k;
    }
    const int middle = (low[axis] + high[axis]) / 2;
    auto first_high = high, second_low = low;
    first_high[axis] = middle, second_low[axis] = middle + 1;
    bisect_box(low, first_high, sides, order), bisect_box(second_low, high, sides, order);
    low[axis] = middle, high[axis] = middle + 1;
    for (int z = low[2]; z < high[2]; ++z)
        for (int y = low[1]; y < high[1]; ++y)
            for (int x = low[0]; x < high[0]; ++x) order.push_back(x + sides[0] * (y + sides[1] * z));
}

nodes by_planes(int x, int y, int z = 1) {
    nodes order;
    bisect_box({0, 0, 0}, {x, y, z}, {x, y, z}, order);
    return order;
}

constexpr std::array efforts{dissection_effort::least_fill, dissection_effort::quick};

TRIVET_SUITE(NestedDissection);

// These graphs go to `dissect` itself, since the public call leaves small ones to the host.
TEST_P(NestedDissection, FindsOnePermutationOnEveryDevice) {
    for (unsigned seed = 0; seed < (quick() ? 6 : 60); ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        graph g = patchwork(random, seed % 10 == 9 ? 150 : 30);
        if (seed % 3 == 0)
            for (int v = 0; v < g.size(); ++v) g.weights.push_back(v < g.size() / 8 ? 1000 : 1 + below(3, random));
        const arrays a(g);
        const auto use = seed % 4 < 2 ? order::effort::kept : order::effort::one_solve;
        const nodes found = order::dissect(context_for(1), a.view(), use);
        EXPECT_TRUE(is_permutation_of(found, g.size()));
        EXPECT_EQ(found, order::dissect(context::cpu(1), a.view(), use));
    }
}

TEST_P(NestedDissection, FindsThatPermutationForALargeMeshToo) {
    const graph g = quick() ? grid(12, 12, 12) : grid(50, 40, 45);
    for (const dissection_effort effort : efforts) {
        const nodes found = dissect(context_for(1), g, effort);
        EXPECT_TRUE(is_permutation_of(found, g.size()));
        EXPECT_EQ(found, dissect(context::cpu(1), g, effort));
    }
}

TEST_P(NestedDissection, DependsOnTheGraphAlone) {
    unsigned seed = 0;
    for_each_scalar_and_index([&]<class T, class I>() {
        std::mt19937 random(++seed);
        const graph g = patchwork(random, 24);
        std::vector<nodes> rows(g.size());
        for (int v = 0; v < g.size(); ++v) {
            if (random() % 2) rows[v].push_back(v);
            for (const int u : g.lists[v])
                for (int copies = u < v ? 1 + below(2, random) : 0; copies > 0; --copies)
                    random() % 2 ? rows[v].push_back(u) : rows[u].push_back(v);
        }
        for (nodes& row : rows) std::ranges::shuffle(row, random);
        const nodes found = dissect<T, I>(context_for(seed), rows, dissection_effort::least_fill, seed / 2 % 2);
        EXPECT_TRUE(is_permutation_of(found, g.size()));
        EXPECT_EQ(found, dissect(ctx, g));
    });
}

TEST_P(NestedDissection, BeatsMiddlePlanesOnGrids) {
    for (const auto [x, y, z] : {std::array{63, 63, 1}, {15, 15, 15}, {63, 7, 7}}) {
        const graph g = grid(x, y, z);
        for (const dissection_effort effort : efforts)
            EXPECT_LT(factor(g, dissect(ctx, g, effort)).flops, factor(g, by_planes(x, y, z)).flops) << x << " " << z;
    }
}

TEST_P(NestedDissection, IsNotMisledByLongEdgesOrHubs) {
    constexpr int side = 63;
    graph g = grid(side, side);
    std::mt19937 random(1);
    std::set<int> ends;
    for (int edge = 0; edge < 20; ++edge)
        g.join(*ends.insert(below(side * side, random)).first, below(side * side, random));
    for (const int degree : {10, 30, 100, 1000}) {
        const int hub = *ends.insert(g.add(isolated(1))).first;
        for (int edge = 0; edge < degree; ++edge) g.join(hub, below(side * side, random));
    }
    nodes planes = by_planes(side, side);
    std::erase_if(planes, [&](int v) { return ends.contains(v); });
    planes.insert(planes.end(), ends.begin(), ends.end());
    EXPECT_LT(factor(g, dissect(ctx, g)).flops, factor(g, planes).flops);
}

TEST_P(NestedDissection, FillsNothingInArrowsStarsAndCliques) {
    graph arrow = isolated(3000), stars, cliques;
    for (int v = 0; v < arrow.size(); ++v) arrow.join(7, v), arrow.join(1500, v);
    for (int rays = 1; rays < 200; rays += 9) {
        const int centre = stars.add(isolated(rays + 1));
        for (int v = 1; v <= rays; ++v) stars.join(centre, centre + v);
    }
    stars.add(isolated(50'000));
    for (const int n : {1, 2, 64, 65, 200}) cliques.add(clique(n));
    for (const graph& g : {arrow, stars, cliques, isolated(0), isolated(1)})
        for (const dissection_effort effort : efforts) {
            const nodes found = dissect(ctx, g, effort);
            ASSERT_TRUE(is_permutation_of(found, g.size()));
            EXPECT_EQ(factor(g, found).entries, g.size() + arrays(g).neighbours.size() / 2) << g.size();
        }
}

TEST_P(NestedDissection, KeepsIdenticalRowsTogether) {
    const graph one = grid(30, 30);
    const nodes found = dissect(ctx, repeated(one, 3));
    ASSERT_TRUE(is_permutation_of(found, 3 * one.size()));
    for (std::size_t k = 0; k < found.size(); ++k) EXPECT_EQ(found[k] % one.size(), found[k - k % 3] % one.size());
}

TEST_P(NestedDissection, ReportsToTheMonitorAndEndsOnItsException) {
    const graph g = quick() ? grid(30, 30) : grid(300, 300);
    const context own = context_for(1);
    std::vector<std::int64_t> done;
    own.set_monitor([&](const char* /*stage*/, std::int64_t placed, std::int64_t total) {
        EXPECT_LE(placed, total);
        done.push_back(placed);
    });
    const nodes found = dissect(own, g);
    ASSERT_GT(done.size(), 10);
    EXPECT_TRUE(std::ranges::is_sorted(done));
    EXPECT_EQ(done.back(), g.size());

    std::size_t calls = 0;
    own.set_monitor([&](const char* /*stage*/, std::int64_t /*placed*/, std::int64_t /*total*/) {
        if (++calls == done.size() / 2) throw std::domain_error("enough");
    });
    EXPECT_THROW(dissect(own, g), std::domain_error);
    EXPECT_EQ(calls, done.size() / 2);
    own.set_monitor({});
    EXPECT_EQ(dissect(own, g), found);
}

TEST_P(NestedDissection, RefusesBadArguments) {
    const buffer<int> offsets(ctx, std::vector{0, 0, 0});
    buffer<int> order(ctx, 4);
    const auto call = [&](std::int64_t columns, vector_view<int> out) {
        return [=, this, starts = offsets.data()] {
            nested_dissection<double, int>(ctx, {2, columns, 0, starts, nullptr, nullptr}, out);
        };
    };
    EXPECT_THAT(call(3, {order.data(), 2}), fails_with(errc::invalid_argument, "must be square"));
    EXPECT_THAT(call(2, {order.data(), 3}), fails_with(errc::invalid_argument, "has 3 entries, but A has 2 rows"));
    EXPECT_THAT(call(2, {order.data(), 2, 2}), fails_with(errc::invalid_argument, "contiguous"));
    EXPECT_THAT(call(2, {nullptr, 2}), fails_with(errc::invalid_argument, "null pointer"));
    constexpr std::int64_t n = std::int64_t{1} << 31;
    std::int64_t unread = 0;
    const auto huge = [&] {
        nested_dissection<double, std::int64_t>(ctx, {n, n, 0, &unread, nullptr, nullptr}, {&unread, n});
    };
    EXPECT_THAT(huge, fails_with(errc::too_large, "the limit is"));
}

TEST_P(NestedDissection, GivesCTheSameOrder) {
    const graph g = grid(40, 30);
    const arrays a(g);
    buffer<std::int64_t> offsets(ctx, a.offsets), order(ctx, g.size());
    buffer<std::int64_t> indices(ctx, std::vector<std::int64_t>(a.neighbours.begin(), a.neighbours.end()));
    const trivet_csr matrix{TRIVET_FLOAT,   TRIVET_INT64,   g.size(), g.size(), indices.size(),
                            offsets.data(), indices.data(), nullptr,  0};
    trivet_context* made = nullptr;
    ASSERT_EQ(ctx.is_gpu() ? trivet_context_create_gpu(nullptr, -1, &made) : trivet_context_create_cpu(1, &made),
              TRIVET_SUCCESS);
    const std::unique_ptr<trivet_context, void (*)(trivet_context*)> own(made, trivet_context_destroy);
    for (const auto& [tag, effort] : {std::pair(TRIVET_DISSECTION_LEAST_FILL, dissection_effort::least_fill),
                                      std::pair(TRIVET_DISSECTION_QUICK, dissection_effort::quick)}) {
        ASSERT_EQ(trivet_nested_dissection(made, &matrix, tag, order.data()), TRIVET_SUCCESS);
        EXPECT_THAT(order.to_host(), testing::ElementsAreArray(dissect(ctx, g, effort)));
    }
    EXPECT_EQ(trivet_nested_dissection(made, &matrix, 2, order.data()), TRIVET_INVALID_ARGUMENT);
    EXPECT_THAT(trivet_last_error(), testing::HasSubstr("2 is not a trivet_dissection_effort"));
    EXPECT_EQ(trivet_nested_dissection(made, nullptr, 0, order.data()), TRIVET_INVALID_ARGUMENT);
}

TEST_P(NestedDissection, TheAutomaticChoiceKeepsTheBetterOrder) {
    using order::method;
    std::mt19937 random(2);
    graph tree = isolated(3000);
    for (int v = 1; v < tree.size(); ++v) tree.join(v, v - 1 - below(std::min(v, 5), random));
    const auto choose = [&](const graph& g, order::effort use) {
        const order::ordering found = order::fill_reducing(ctx, arrays(g).view(), method::automatic, use);
        EXPECT_TRUE(is_permutation_of(found.nodes, g.size()));
        return found.used;
    };
    EXPECT_EQ(choose(tree, order::effort::kept), method::minimum_degree);
    EXPECT_EQ(choose(grid(14, 14, 14), order::effort::kept), method::nested_dissection);
    EXPECT_EQ(choose(grid(20, 20), order::effort::one_solve), method::minimum_degree);
    EXPECT_EQ(choose(isolated(0), order::effort::kept), method::minimum_degree);
    if (!quick()) {
        EXPECT_EQ(choose(grid(50, 50, 50), order::effort::one_solve), method::nested_dissection);
    }
}

TEST(MinimumDegree, GivesWayWhereItWouldKeepTheMonitorWaiting) {
    const context ctx = context::cpu(1);
    EXPECT_EQ(order::quickest_that_reports(ctx, arrays(grid(20, 20)).view()), order::method::minimum_degree);
    EXPECT_EQ(order::quickest_that_reports(ctx, arrays(isolated(0)).view()), order::method::minimum_degree);
    // It sets a dense row aside.
    graph star = isolated(100'000);
    for (int v = 1; v < star.size(); ++v) star.join(0, v);
    EXPECT_EQ(order::quickest_that_reports(ctx, arrays(star).view()), order::method::minimum_degree);
    if (!quick()) {
        // These hubs are too many to be set aside.
        graph hubs = isolated(40'000);
        for (int hub = 0; hub < 250; ++hub)
            for (int v = 250 + hub % 21; v < hubs.size(); v += 21) hubs.join(hub, v);
        EXPECT_EQ(order::quickest_that_reports(ctx, arrays(hubs).view()), order::method::nested_dissection);
    }
}

TEST(EliminationTree, AgreesWithTheWrittenFactor) {
    for (unsigned seed = 0; seed < 60; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        // The long ones are shared among threads.
        const bool is_long = seed >= 54;
        graph g = is_long ? grid(3, 2, 4000) : patchwork(random, 12);
        if (is_long) g.add(isolated(100)), g.add(grid(4, 3000));
        if (seed % 2)
            for (int v = 0; v < g.size(); ++v) g.weights.push_back(1 + below(3, random));
        const arrays a(g);
        const context ctx = context::cpu(5);
        const auto method = seed % 3 == 1 ? order::method::minimum_degree : order::method::nested_dissection;
        nodes given = order::fill_reducing(ctx, a.view(), method, order::effort::one_solve).nodes;
        if (seed % 3 == 0) std::ranges::shuffle(given, random);

        const order::elimination_tree tree = order::eliminate(ctx, a.view(), given);
        ASSERT_TRUE(is_permutation_of(tree.nodes, g.size()));
        const factor written(g, tree.nodes);
        EXPECT_EQ(tree.parent, written.parent);
        EXPECT_EQ(tree.column_counts, written.counts);
        EXPECT_EQ(tree.entries, factor(g, given).entries);
        EXPECT_EQ(tree.flops, written.flops);
        EXPECT_EQ(tree.nodes, order::eliminate(context::cpu(1), a.view(), given).nodes);
        nodes size(g.size() + 1, 1), first = natural(g.size() + 1);
        for (int k = 0; k < g.size(); ++k) {
            ASSERT_EQ(tree.rank[tree.nodes[k]], k);
            ASSERT_EQ(first[k], k + 1 - size[k]) << "a subtree is not together";
            size[tree.parent[k]] += size[k];
            first[tree.parent[k]] = std::min(first[tree.parent[k]], first[k]);
        }
        for (int k = 0; k < g.size(); ++k)
            ASSERT_TRUE(tree.parent[k] == g.size() || size[k] <= size[tree.parent[k] - 1]);
    }
}

TEST(Crews, ReportWhileTasksRunAndEndOnTheException) {
    for (const int threads : {1, 3}) {
        const auto report = [caller = std::this_thread::get_id()] {
            EXPECT_EQ(std::this_thread::get_id(), caller);
            throw std::domain_error("enough");
        };
        const auto endless = [](std::int64_t /*draw*/, cpu::one_thread_crew& crew) {
            for (;; std::this_thread::yield()) crew.pause();
        };
        for (const int draws : {1, 5})
            EXPECT_THROW(cpu::run_crews(cpu::backend(context::cpu(threads)), threads, draws, report, endless),
                         std::domain_error);
    }
}

// Between two heavy nodes lies a small random graph, all of it the separator. The oracle tries every division of it.
TEST(BandCut, FindsTheSmallestSeparator) {
    using namespace core::dissection;
    constexpr int middle = 9, n = middle + 2, heavy = 1000;
    for (unsigned seed = 0; seed < 100; ++seed) {
        std::mt19937 random(seed);
        graph g = isolated(n);
        for (int edges = 8 + below(16, random); edges > 0; --edges) g.join(below(middle, random), below(n, random));
        int smallest = middle;
        for (int left = 0; left < 1 << middle; ++left) {
            std::set<int> cut = g.lists[middle];
            for (int v = 0; v < middle; ++v)
                if (left >> v & 1) cut.insert(g.lists[v].begin(), g.lists[v].end());
            std::erase_if(cut, [&](int v) { return v == middle || (left >> v & 1); });
            if (!cut.contains(middle + 1)) smallest = std::min(smallest, static_cast<int>(cut.size()));
        }

        const arrays a(g);
        std::vector<range> rows;
        for (int v = 0; v < n; ++v)
            rows.push_back({static_cast<int>(a.offsets[v]), static_cast<int>(a.offsets[v + 1])});
        nodes weights(middle, 1), band = natural(n), queue(n), exits(n);
        weights.resize(n, heavy);
        std::vector<std::uint8_t> sides(middle, separating);
        sides.insert(sides.end(), {0, 1});
        std::vector<flow_node> flow(n);
        int band_size = middle, queued = 0, exit_count = 0;
        cpu::one_thread_crew crew;
        const band_cut<cpu::one_thread_crew> cut{
            crew,         {rows.data(), a.neighbours.data(), weights.data(), nullptr, 0},
            sides.data(), flow.data(),
            band.data(),  queue.data(),
            exits.data(), &band_size,
            &queued,      &exit_count};
        EXPECT_EQ(cut.improve({{heavy, heavy}, middle}, {0, 0}).separator, smallest) << seed;
        EXPECT_EQ(std::ranges::count(sides, separating), smallest);
        for (int v = 0; v < n; ++v)
            for (const int u : g.lists[v]) EXPECT_NE(sides[u] + sides[v], 1) << "an edge joins the sides";
    }
}

}  // namespace
}  // namespace trivet::test
