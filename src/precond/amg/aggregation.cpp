// Smoothed aggregation: strength, aggregates, tentative interpolation and its smoothing, in that order.
#include <numeric>

#include "core/amg/aggregation_steps.hpp"
#include "precond/amg/coarsening.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::precond::amg {
namespace {

using std::int32_t;
using std::int64_t;

/// On the host: a node with over `fewest` neighbours, all of them free, becomes their root.
void label_in_order(node_graph graph, int64_t fewest, vector_view<int32_t> labels) {
    for (int32_t node = 0; node < labels.size; ++node) {
        if (labels.data[node] != unlabelled || graph.degrees[node] <= fewest) continue;
        const std::span neighbours(graph.neighbours + graph.begin(node), graph.degrees[node]);
        if (std::ranges::any_of(neighbours, [&](int32_t j) { return labels.data[j] != unlabelled; })) continue;
        labels.data[node] = node;
        for (const int32_t j : neighbours) labels.data[j] = node;
    }
}

/// The root of each node's aggregate. The few nodes that the rounds leave undecided join a neighbour, or stay alone.
buffer<int32_t> label_nodes(const context& ctx, node_graph graph, const core::team_work& work) {
    buffer<int32_t> labels(ctx, work.rows), other(ctx, work.rows);
    ctx.fill_bytes(labels.data(), 0xff, labels.bytes());
    const auto join = [&](const std::uint32_t* roots, bool last) {
        run_rows(ctx, work, join_aggregates{graph, roots, last, labels.data(), other.data()});
        std::swap(labels, other);
    };
    if (ctx.is_gpu()) {
        constexpr int rounds = 7;
        buffer<std::uint32_t> keys(ctx, work.rows), nearby(ctx, work.rows);
        run(ctx, work.rows, draw_keys{graph.degrees, keys.data(), nearby.data()});
        for (int half = 0; half < 2 * rounds; ++half)
            run_rows(ctx, work, spread_keys{graph, keys.data(), nearby.data(), half % 2 == 1});
        join(keys.data(), false);
    } else {
        // Nodes with few neighbours, as on a boundary, would make small aggregates, so they first try to join one.
        label_in_order(graph, std::reduce(graph.degrees, graph.degrees + work.rows, int64_t{0}) / work.rows,
                       labels.view());
        join(nullptr, false);
        label_in_order(graph, 0, labels.view());
    }
    join(nullptr, false);
    join(nullptr, true);
    return labels;
}

template <class W>
std::optional<interpolation<W>> tentative(level<W>& fine, const buffer<int32_t>& labels, near_nullspace<W>& null,
                                          int64_t budget) {
    using N = core::native<W>;
    const context& ctx = fine.ctx;
    const int64_t nodes = labels.size(), n = fine.a.rows;
    buffer<int32_t> root_numbers(ctx, nodes + 1), member_numbers(ctx, nodes + 1);
    run(ctx, nodes, flag_roots{labels.data(), root_numbers.data(), member_numbers.data()});
    const int64_t aggregates = lengths_to_offsets(root_numbers, 1).entries,
                  members = lengths_to_offsets(member_numbers, 1).entries;
    const int64_t entries = members * null.block * null.count;
    if (aggregates == 0 || aggregates * null.count >= n || entries > budget) return {};

    auto t = interpolation<W>::allocate(ctx, n, aggregates * null.count, entries);
    buffer<int32_t> aggregate_of(ctx, members), member_offsets(ctx, aggregates + 1), member_nodes(ctx, members);
    run(ctx, n + 1,
        list_members{labels.data(), root_numbers.data(), member_numbers.data(), n, null.block, null.count,
                     aggregate_of.data(), t.offsets.data(), t.indices.data()});
    csr2csc_pattern(ctx, view<float>{nodes, aggregates, members, member_numbers.data(), aggregate_of.data()},
                    {aggregates, nodes, members, member_offsets.data(), member_nodes.data()});

    buffer<N> coarse(ctx, t.cols * null.count);
    core::team_work work = rows_of(aggregates, entries * null.count);
    run_rows(ctx, work,
             orthonormalise_aggregates<N>{member_offsets.data(), member_nodes.data(), t.offsets.data(), null.block,
                                          null.count, fine.scales.data(), fine.spread.data(), null.vectors.data(),
                                          coarse.data(), core::to_native(t.values.data())});
    null = {null.count, null.count, std::move(coarse)};
    return t;
}

}  // namespace

template <class W>
std::optional<interpolation<W>> aggregate(level<W>& fine, near_nullspace<W>& null, coarsening_rules rules) {
    using N = core::native<W>;
    const context& ctx = fine.ctx;
    const int64_t nodes = fine.a.rows / null.block;

    // Interpolation that followed weak couplings would fill the coarse levels of an anisotropic problem.
    const bool filters = null.block == 1 && null.count == 1;
    buffer<int32_t> filtered_columns(ctx, filters ? fine.a.nnz : 0);
    buffer<N> lumped(ctx, filters ? nodes : 0);
    buffer<int32_t> neighbours(ctx, fine.a.nnz), degrees(ctx, nodes);
    const node_graph graph{fine.a.offsets, null.block, neighbours.data(), degrees.data()};
    const core::team_work on_graph = rows_of(nodes, fine.a.nnz / (null.block * null.block));
    {
        buffer<double> weights(ctx, fine.a.rows);
        run(ctx, fine.a.rows, weigh_for_strength{fine.scales.data(), fine.spread.data(), weights.data()});
        const strengths<N> of{rows_in(fine.a), weights.data(), rules.strength, graph};
        if (filters)
            run_rows(ctx, on_graph,
                     filter_weak_entries<N>{of, null.vectors.data(), filtered_columns.data(), lumped.data()});
        else
            run_rows(ctx, {nodes, fine.a.nnz, work_on(fine.a).width / 2, nodes, 2 * on_graph.width},
                     find_neighbours<N>{of});
    }
    const buffer<int32_t> labels = label_nodes(ctx, graph, on_graph);
    neighbours = buffer<int32_t>(ctx);

    const auto t = tentative(fine, labels, null, rules.budget);
    if (!t) return {};

    view<W> a = fine.a;
    if (filters) a.indices = filtered_columns.data();
    auto found = with_run_of(null.count, [&]<int Run>() {
        return sparse_product<W, with_precision<W, float>, W, int32_t, Run>(ctx, a, t->cview())
            .finish(core::column_order::sorted, rules.budget);
    });
    if (!found.matrix) return {};
    matrix<W>& product = *found.matrix;
    constexpr float omega = 4.0F / 3;
    const damping weight = rules.hermitian && !rules.spread_is_sharp
                               ? damping{omega / static_cast<float>(fine.estimate_eigenvalue()), 0}
                               : damping{0, omega};
    buffer<with_precision<W, float>> values(ctx, product.nnz());
    run_rows(ctx, work_on(product.cview()),
             smooth_interpolation<N>{rows_in(product.cview()), rows_in(t->cview()), fine.facts(), weight,
                                     filters ? lumped.data() : nullptr, core::to_native(values.data())});
    return interpolation<W>{product.rows, product.cols, std::move(product.offsets), std::move(product.indices),
                            std::move(values)};
}

template <class W>
int find_block_size(const context& ctx, view<W> a) {
    using step = sample_blocks<core::native<W>>;
    // Two unknowns a node on a mesh of triangles store 10 entries a row at least, and fewer only at its edge.
    if (a.nnz < 8 * a.rows) return 1;
    buffer<block_sample> samples(ctx, (largest_found_block - 1) * step::samples);
    run(ctx, samples.size(), step{rows_in(a), a.rows, samples.data()});
    const std::vector<block_sample> found = samples.to_host();
    int best = 1;
    double best_fill = 0;
    for (int block = 2; block <= largest_found_block; ++block) {
        block_sample sum{};
        for (const block_sample& s : std::span(found).subspan((block - 2) * step::samples, step::samples))
            sum = {sum.entries + s.entries, sum.blocks + s.blocks, sum.rows + s.rows, sum.translated + s.translated};
        // Blocks cut from a scalar mesh are half full at most. An assembler may have dropped the zeros of true blocks,
        // and then they show by annihilating translations.
        const double fill = sum.entries / std::max<double>(1, sum.blocks * float(block * block));
        const bool plausible = fill > 0.95 || (fill > 0.55 && 2 * sum.translated > sum.rows);
        if (!plausible || fill < best_fill) continue;
        best = block;
        best_fill = fill;
    }
    return best;
}

template decltype(aggregate<double>) aggregate<double>;
template decltype(aggregate<std::complex<double>>) aggregate<std::complex<double>>;
template int find_block_size(const context&, view<double>);
template int find_block_size(const context&, view<std::complex<double>>);

}  // namespace trivet::precond::amg
