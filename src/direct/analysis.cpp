#include "direct/analysis.hpp"

#include <numeric>

#include "cpu/front/front.hpp"
#include "direct/sheared_matrix.hpp"
#include "gpu/front/front.hpp"
#include "order/order.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/devices.hpp"

namespace trivet::direct {
namespace {

using core::symmetry;

/// The rest is for the caller, and for the analysis itself.
constexpr double share_of_host_memory = 0.75;
/// Asking the system for its limits takes longer than a job of this size.
constexpr double bytes_that_always_fit = 1 << 20;
/// Where so few entries lack a mirror, moving rows would spoil a pattern that is worth keeping.
constexpr double nearly_symmetric = 0.1;

double host_budget() { return share_of_host_memory * host_memory_bytes(); }

/// Adds the nodes of a whole order that are not yet among the `first`.
void append_others(std::vector<int32_t>& first, std::vector<int32_t> all) {
    if (first.empty()) return first.swap(all);
    std::vector<char> is_first(all.size());
    for (const int32_t node : first) is_first[node] = true;
    std::ranges::copy_if(all, std::back_inserter(first), [&](int32_t node) { return !is_first[node]; });
}

template <class T>
class analyser {
public:
    using V = core::native<T>;

    analyser(std::shared_ptr<const problem> of, const buffer<T>& values, coverage covers)
        : of_(std::move(of)),
          covers_(covers),
          on_(of_->ctx),
          a_(of_->pattern.on_host()),
          values_(values),
          scaled_(of_->ctx, of_->pattern) {}

    std::shared_ptr<const analysis> plan(factorization_kind wanted) {
        const double threshold =
            std::min(of_->options.lu.pivot_threshold.value_or(default_pivot_threshold), default_pivot_threshold);
        on_.begin("graph");
        pivot_graph graph = graph_of(on_, of_->pattern);
        on_.begin("scaling");
        std::optional<scaling_rule> rule = find_symmetry(wanted);
        if (!rule)
            scaled_.assign(rule.emplace(scaling_rule{symmetry::general, false, equal_columns(of_->pattern, values_)}),
                           values_);
        pivot_sequence sequence;
        // The values stay on their device unless pivots have to be planned.
        const bool has_weak = wanted != factorization_kind::cholesky && scaled_.has_weak_diagonal(threshold);
        const graph_values<V> entries{graph, has_weak ? scaled_on_host() : nullptr, rule->kind};
        std::vector<int32_t> weak;
        if (has_weak) weak = weak_nodes(entries, threshold);
        // An order that the caller names is that of the columns, and the rows follow it.
        const bool may_reorder = of_->permutation.empty() && of_->options.lu.order != lu_ordering::natural;
        const bool may_wait = may_reorder && graph.unmirrored <= nearly_symmetric * a_.nnz;
        if (rule->kind == symmetry::general && !weak.empty() &&
            !(may_wait && can_wait(on_, entries, weak, threshold))) {
            order::matching matched = match(on_, a_, given_on_host());
            rule->base = on_.hand_over(matched.column_scales);
            sequence.row_of = std::move(matched.row_of);
            graph = graph_with(sequence);
            weak.clear();
        }
        if (rule->kind == symmetry::general && may_reorder && covers_ == coverage::least_fill) {
            sequence.nodes = find_singletons(on_, graph, nearly_symmetric * a_.nnz);
            sequence.singletons = static_cast<int32_t>(sequence.nodes.size());
            if (sequence.singletons > 0) graph = graph_with(sequence);
        }
        on_.begin("ordering");
        std::optional<order::elimination_tree> tree;
        std::vector<int32_t> ordered;
        const lu_ordering used = find_order(graph, ordered, tree);
        append_others(sequence.nodes, std::move(ordered));
        on_.begin("pivots");
        plan_weak_pivots(on_, entries, weak, threshold, sequence);
        if (!weak.empty() || sequence.singletons > 0) tree.reset();
        const auto made = complete(std::move(*rule), std::move(sequence), std::move(graph), std::move(tree));
        made->prediction.order = used;
        made->prediction.predicted_entries = made->prediction.entries;
        if (wanted == factorization_kind::cholesky) made->prediction.kind = wanted;
        return made;
    }

    /// The matching's scales make the threshold independent of the units of rows and columns.
    searched_analysis search(const std::shared_ptr<const analysis>& planned, double threshold) {
        const symmetry kind = planned->kind();
        const std::vector<int32_t>& row_of = planned->sequence.row_of;
        // The nodes are columns, which are numbered like the rows unless those have been matched before.
        order::matching matched =
            match(on_, a_, given_on_host(), row_of.empty() ? planned->sequence.nodes : std::span<const int32_t>());
        for (int32_t i = 0; i < a_.rows && kind != symmetry::general; ++i)
            matched.column_scales[i] =
                core::scale_for(1 / std::sqrt(matched.row_scales[i]) / std::sqrt(matched.column_scales[i]));
        pivot_graph graph = graph_with(planned->sequence);
        scaling_rule rule{kind, false, on_.hand_over(matched.column_scales)};
        scaled_.assign(rule, values_);
        const assembly_tree tree =
            assemble_tree(on_, graph, order::eliminate(on_, graph.view(), planned->sequence.nodes),
                          cpu::grain_of<V>(on_), joined_steps(planned->sequence));
        const double budget =
            of_->ctx.is_gpu() ? host_budget() : of_->options.lu.max_bytes.value_or(host_budget()) - held_bytes(graph);
        search_result found = search_pivots<V>(on_, {graph, scaled_on_host(), kind}, tree, threshold, budget);

        for (int32_t& row : found.sequence.row_of) row = row_of.empty() ? row : row_of[row];
        for (int32_t& node : found.zero_pivots) node = found.sequence.row_of[node];
        found.sequence.singletons = planned->sequence.singletons;
        if (kind == symmetry::general)
            graph = graph_with(found.sequence);
        else
            found.sequence.row_of.clear();
        const auto made = complete(std::move(rule), std::move(found.sequence), std::move(graph));
        made->planned = planned;
        made->prediction.order = planned->prediction.order;
        made->prediction.predicted_entries = planned->prediction.entries;
        return {made,
                std::move(matched.unmatched.size() > found.zero_pivots.size() ? matched.unmatched : found.zero_pivots)};
    }

private:
    const V* given_on_host() {
        if (!given_) given_ = on_.fetch(values_.data(), a_.nnz, given_copy_);
        return core::to_native(given_);
    }
    const V* scaled_on_host() { return core::to_native(on_.fetch(scaled_.view().values, a_.nnz, scaled_copy_)); }

    /// Many callers store the whole diagonal. Its zeros would join rows that a matching has moved far apart, so they
    /// are left out: on a chemical plant they cost twenty times the fill. The singletons' couplings leave the graph
    /// too.
    pivot_graph graph_with(const pivot_sequence& sequence) {
        const std::vector<int32_t>& row_of = sequence.row_of;
        left_out_.clear();
        lost_.assign(covers_ == coverage::least_fill && (!row_of.empty() || sequence.singletons > 0) ? a_.nnz : 0,
                     kept);
        if (lost_.empty()) return graph_of(on_, of_->pattern, row_of);
        for (int32_t node = 0; node < std::ssize(row_of); ++node)
            if (const int32_t i = row_of[node]; i != node)
                if (const int32_t k = core::position_of(a_, i, i); k != none && given_on_host()[k] == V{0})
                    lost_[k] = as_zero, left_out_.push_back(k);
        std::vector<char> is_singleton(sequence.singletons > 0 ? a_.rows : 0);
        for (int32_t k = 0; k < sequence.singletons; ++k) is_singleton[sequence.nodes[k]] = true;
        for (int32_t node = 0; node < std::ssize(is_singleton); ++node) {
            const int32_t i = row_of.empty() ? node : row_of[node];
            for (int32_t k = a_.offsets[i]; k < a_.offsets[i + 1]; ++k)
                if (const int32_t j = a_.indices[k];
                    j != node && lost_[k] == kept && (is_singleton[node] || is_singleton[j]))
                    lost_[k] = as_coupling;
        }
        return graph_of(on_, of_->pattern, row_of, lost_);
    }

    /// No front takes a singleton out of its turn.
    int32_t joined_steps(const pivot_sequence& sequence) const {
        return sequence.singletons > 0 ? sequence.singletons : of_->pattern.rows();
    }

    void list_couplings(analysis& made, const assembly_tree& tree) const {
        const std::vector<int32_t>& row_of = made.sequence.row_of;
        std::vector<int32_t> offsets{0}, steps, sources, pivots;
        int64_t below = 0;
        for (int32_t step = 0; step < a_.rows; ++step) {
            const int32_t i = row_of.empty() ? tree.nodes[step] : row_of[tree.nodes[step]];
            for (int32_t k = a_.offsets[i]; k < a_.offsets[i + 1]; ++k) {
                if (lost_[k] != as_coupling) continue;
                const int32_t other = tree.steps[a_.indices[k]];
                steps.push_back(other), sources.push_back(k), pivots.push_back(std::min(step, other));
                below += other < step;
            }
            offsets.push_back(static_cast<int32_t>(steps.size()));
        }
        const auto keep = [&](const std::vector<int32_t>& array) { return made.work.keep(on_.hand_over(array)); };
        made.couplings = {
            {a_.rows, a_.rows, std::ssize(steps), keep(offsets), keep(steps), 0}, keep(sources), keep(pivots), below};
    }

    /// Leaves A scaled by the rule that it returns.
    std::optional<scaling_rule> find_symmetry(factorization_kind wanted) {
        if (wanted == factorization_kind::lu) return {};
        const factorize_options& options = of_->options;
        const bool transposes = core::is_complex<T> && options.triangle && options.complex_symmetric &&
                                wanted != factorization_kind::cholesky;
        scaling_rule rule{transposes ? symmetry::symmetric : symmetry::hermitian,
                          is_saddle_point(of_->pattern, values_), buffer<double>(of_->ctx)};
        std::optional<int64_t> row = scaled_.assign(rule, values_);
        if (row && core::is_complex<T> && wanted != factorization_kind::cholesky) {
            rule.kind = symmetry::symmetric;
            row = scaled_.assign(rule, values_);
        }
        if (row && wanted != factorization_kind::automatic) refuse_asymmetry(wanted, *row);
        return row ? std::nullopt : std::optional(std::move(rule));
    }

    /// What the analysis holds beside its scratch: the pattern, the values as given and as scaled, and the graph.
    double held_bytes(const pivot_graph& graph) const {
        return of_->pattern.bytes() + 2 * static_cast<double>(values_.bytes()) + graph.bytes();
    }

    /// Also gives the order's tree, if that came with it.
    lu_ordering find_order(const pivot_graph& graph, std::vector<int32_t>& nodes,
                           std::optional<order::elimination_tree>& tree) {
        using order::method;
        const lu_ordering wanted = of_->options.lu.order;
        const method named = wanted == lu_ordering::minimum_degree      ? method::minimum_degree
                             : wanted == lu_ordering::nested_dissection ? method::nested_dissection
                                                                        : method::automatic;
        const double limit = of_->options.lu.max_bytes.value_or(HUGE_VAL);
        ordering_bytes_ = held_bytes(graph) + order::scratch_bytes(graph.view(), named);
        if (ordering_bytes_ > limit) refuse_size(ordering_bytes_, limit, true);
        if (nodes = of_->permutation; !nodes.empty()) return lu_ordering::automatic;
        if (wanted == lu_ordering::natural) {
            nodes.resize(a_.rows);
            std::iota(nodes.begin(), nodes.end(), 0);
            return wanted;
        }
        order::ordering found = order::fill_reducing(
            of_->ctx, graph.view(), named, of_->options.one_solve ? order::effort::one_solve : order::effort::kept,
            limit - held_bytes(graph));
        ordering_bytes_ = std::max(ordering_bytes_, held_bytes(graph) + found.bytes);
        nodes = std::move(found.nodes), tree = std::move(found.tree);
        return found.used == method::nested_dissection ? lu_ordering::nested_dissection : lu_ordering::minimum_degree;
    }

    /// From the pivots to the tasks. `graph` has the sequence's rows, and `known` may be their tree.
    std::shared_ptr<analysis> complete(scaling_rule rule, pivot_sequence sequence, pivot_graph graph,
                                       std::optional<order::elimination_tree> known = {}) {
        const context& ctx = of_->ctx;
        auto made = std::make_shared<analysis>(analysis{of_, std::move(rule), std::move(sequence), covers_});
        const std::vector<pivot_pair>& pairs = made->sequence.pairs;
        int64_t values = a_.nnz;
        double copies = 2 * static_cast<double>(a_.nnz) * sizeof(T);
        if (!pairs.empty()) {
            const sheared_matrix<T> sheared(ctx, scaled_.view(), pairs, made->kind());
            const csr_view<const T, int32_t> b = sheared.view();
            buffer<int32_t> offsets(on_), indices(on_);
            graph = graph_of(on_, {b.rows, b.rows, b.nnz, on_.fetch(b.offsets, b.rows + 1, offsets),
                                   on_.fetch(b.indices, b.nnz, indices), 0});
            values = b.nnz;
            copies += 2 * static_cast<double>(b.nnz) * (sizeof(T) + sizeof(int32_t));
        }
        on_.begin("tree");
        const order::elimination_tree elimination =
            known ? std::move(*known) : order::eliminate(on_, graph.view(), made->sequence.nodes);
        const int sides = made->sides();
        // Far past the limit, the analysis would itself take too much. Nearer, it goes on to the true figure.
        check_room(*of_, sides * elimination.entries * sizeof(T), 0.25);
        core::front_grain grain = dispatch(ctx, [](const auto& on) { return grain_for(on); });
        grain.subtree_threads = static_cast<int>(core::ceil_div<int64_t>(grain.subtree_threads, of_->copies));
        on_.begin("supernodes");
        assembly_tree tree = assemble_tree(on_, graph, elimination, grain, joined_steps(made->sequence));
        int64_t entries = 0;
        for (const core::front& f : tree.fronts)
            entries +=
                sides * (core::packed_entries(f.size) - core::packed_entries(f.update_rows()) - f.pivots) + f.pivots;
        on_.begin("schedule");
        schedule& work = made->work = make_schedule(on_, graph, tree, grain, sides);
        made->tile = grain.tile;
        work.values = values;
        if (made->sequence.singletons > 0) list_couplings(*made, tree);
        // As they are, and packed for each kind of solve.
        const auto couplings = static_cast<double>(made->couplings.pattern.nnz);
        copies += couplings * (sizeof(T) + 2 * (sizeof(T) + 2 * sizeof(int32_t)));
        map_variables(*made, tree);
        if (!left_out_.empty()) made->left_out = {work.keep(on_.hand_over(left_out_)), left_out_.size()};

        const double numbers =
            sides * static_cast<double>(work.factor_entries) + static_cast<double>(work.update_entries) +
            static_cast<double>(grain.subtree_threads) * static_cast<double>(work.plan.stack_entries) +
            vectors_of_a_solve * static_cast<double>(a_.rows) + static_cast<double>(work.plan.update_rows);
        made->held_bytes = numbers * sizeof(T) + copies + work.bytes + of_->pattern.bytes();
        made->prediction = {.kind = sides == 2 ? factorization_kind::lu : factorization_kind::ldl,
                            .hermitian = made->kind() == symmetry::hermitian,
                            .entries = entries + made->couplings.pattern.nnz,
                            .flops = (core::is_complex<T> ? 4 : 1) * sides * work.flops,
                            .bytes = std::max(made->held_bytes, ordering_bytes_),
                            .two_by_two_pivots = std::ssize(pairs)};
        check_room(*of_, made->prediction.bytes);
        return made;
    }

    static core::front_grain grain_for(const cpu::backend& on) { return cpu::grain_of<V>(on); }
    static core::front_grain grain_for(const gpu::backend& on) { return gpu::grain_of<V>(on); }

    void map_variables(analysis& made, assembly_tree& tree) const {
        if (const std::vector<pivot_pair>& pairs = made.sequence.pairs; !pairs.empty()) {
            std::vector<core::shear> shears(a_.rows, {none, 0, false});
            for (const pivot_pair& pair : pairs) {
                shears[tree.steps[pair.first]] = {tree.steps[pair.second], pair.turns, true};
                shears[tree.steps[pair.second]] = {tree.steps[pair.first], pair.turns, false};
            }
            made.shears = made.work.keep(on_.hand_over(shears));
        }
        if (const std::vector<int32_t>& row_of = made.sequence.row_of; !row_of.empty()) {
            buffer<int32_t> rows(on_, a_.rows);
            std::ranges::transform(tree.nodes, rows.begin(), [&](int32_t node) { return row_of[node]; });
            made.rows = made.work.keep(on_.hand_over(std::move(rows)));
        }
        made.columns = made.work.keep(on_.hand_over(std::move(tree.nodes)));
        if (!made.rows) made.rows = made.columns;
    }

    /// The pivots and the scales; b, x and the residual in A's order; and three in the factors'.
    static constexpr double vectors_of_a_solve = 9;

    std::shared_ptr<const problem> of_;
    coverage covers_;
    host on_;
    core::pattern<int32_t> a_;
    const buffer<T>& values_;
    scaled_matrix<T> scaled_;
    double ordering_bytes_ = 0;
    /// Of the latest graph.
    std::vector<int32_t> left_out_;
    enum : char { kept, as_zero, as_coupling };
    std::vector<char> lost_;
    const T* given_ = nullptr;
    buffer<T> given_copy_{on_}, scaled_copy_{on_};
};

}  // namespace

std::shared_ptr<const problem> pose(const context& ctx, const factorize_options& options, stored_pattern pattern,
                                    int64_t copies) {
    const auto of = std::make_shared<problem>(
        problem{ctx, options, {options.permutation.begin(), options.permutation.end()}, std::move(pattern), copies});
    of->options.permutation = of->permutation;
    return of;
}

void check_room(const problem& of, double bytes, double share) {
    const std::optional<double> limit = of.options.lu.max_bytes;
    if (limit && share * bytes > *limit) refuse_size(bytes, limit, share < 1);
    if (bytes < bytes_that_always_fit || (limit && !of.ctx.is_gpu()) || share * bytes <= host_budget()) return;
    if (!of.ctx.is_gpu()) refuse_size(bytes, host_budget(), share < 1);
    // The analysis grows with the factors, so a size that the host could not hold is tried on the GPU at once.
    try {
        const buffer<char> room(of.ctx, static_cast<int64_t>(std::min(bytes, 0x1p62)));
    } catch (const error& e) {
        if (e.code() != errc::out_of_memory) throw;
        refuse_size(bytes, {}, share < 1);
    }
}

void refuse_asymmetry(factorization_kind kind, int64_t row) {
    throw error(
        errc::invalid_input,
        fmt::format("trivet::{}: {} needs a {} matrix, but row {} of A differs from its column; use lu, or name "
                    "the triangle if only one is given",
                    routine, name_of(kind),
                    kind == factorization_kind::cholesky ? "Hermitian" : "symmetric or Hermitian", row),
        row);
}

void refuse_size(double bytes, std::optional<double> limit, bool is_lower_bound) {
    fail(errc::out_of_memory, routine, "the factors need {}{:.0f} bytes ({:.3g} GiB), {}; use amg or ilut",
         is_lower_bound ? "at least " : "", bytes, bytes / 0x1p30,
         limit ? fmt::format("but may take {:.0f}", *limit) : "which are not free");
}

template <scalar T>
std::shared_ptr<const analysis> analyse(std::shared_ptr<const problem> of, const buffer<T>& values,
                                        factorization_kind kind, coverage covers) {
    return analyser<T>(std::move(of), values, covers).plan(kind);
}

template <scalar T>
searched_analysis analyse_by_search(const std::shared_ptr<const analysis>& earlier, const buffer<T>& values,
                                    double threshold) {
    return analyser<T>(earlier->of, values, earlier->covers)
        .search(earlier->planned ? earlier->planned : earlier, threshold);
}

#define INSTANTIATE(T)                        \
    template decltype(analyse<T>) analyse<T>; \
    template decltype(analyse_by_search<T>) analyse_by_search<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
