// Subtrees go first, whole. The fronts above them run level by level from the deepest, so that an update lives for one
// level, and a few arenas serve all in turn.
#include "direct/schedule.hpp"

#include <numeric>

namespace trivet::direct {
namespace {

using core::front;
using namespace scheduling;

/// So many subtrees for each thread let the last of them end at about the same time.
constexpr double subtrees_for_a_thread = 8;
/// In entries of a factor. Less than the first does not repay a thread. The second is a twentieth of a second of one.
constexpr double least_subtree_cost = 2e4, most_subtree_cost = 5e7;
/// More arenas let levels overlap further. They may take this share of the factors' memory.
constexpr int most_arenas = 8;
constexpr double arenas_share = 0.5;
/// Tiles of an update are drawn in bands of so many columns, whose panels then stay in the cache.
constexpr int32_t band_columns = 8;

class scheduler {
public:
    scheduler(const host& on, assembly_tree& tree, const core::front_grain& grain, int sides)
        : on_(on), t_(tree), grain_(grain), sides_(sides), first_task_(tree.count()) {}

    schedule run(const pivot_graph& graph) {
        place_factors();
        find_subtrees();
        find_levels();
        place_updates();
        buffer<core::tile_task> tasks(on_, list_jobs());
        on_.begin("tiles");
        cut_into_tiles(on_, graph, t_, first_task_, grain_.tile, sides_, {tasks.data(), tasks.end()}, made_);
        on_.begin("strips");
        cut_into_strips(on_, t_, grain_.strip, made_);
        on_.begin("plan");

        core::front_plan& plan = made_.plan;
        plan.steps = graph.nodes();
        plan.fronts = t_.count();
        plan.update_rows = t_.row_steps.size();
        plan.job_count = static_cast<int32_t>(jobs_.size());
        const auto keep = [&](auto&& array) { return made_.keep(on_.hand_over(std::forward<decltype(array)>(array))); };
        made_.tasks = tasks_;
        made_.stage_flops = grain_.stage_flops;
        plan.tasks = keep(std::move(tasks));
        plan.jobs = keep(jobs_);
        plan.level_tasks = keep(level_tasks_);
        plan.front_list = keep(std::move(t_.fronts));
        plan.row_steps = keep(std::move(t_.row_steps));
        if (grain_.subtree_threads > 0) {
            plan.places = keep(std::move(t_.places));
            plan.child_starts = keep(std::move(t_.child_starts));
            plan.children = keep(std::move(t_.children));
        }
        return std::move(made_);
    }

private:
    struct subtree {
        int32_t first, root;
        double cost;
    };

    int32_t tile_rows(const front& f) const { return core::ceil_div(f.size, grain_.tile); }
    int64_t update_entries(const front& f) const { return sides_ * core::packed_entries(f.update_rows()); }

    void place_factors() {
        for (front& f : t_.fronts) {
            f.factor = made_.factor_entries;
            made_.factor_entries += core::factor_entries(f.size, f.pivots, grain_.tile);
            made_.flops += front_flops(f.pivots, f.size);
        }
    }

    /// Marks their fronts with a negative level. Neighbouring subtrees that are small share a job.
    void find_subtrees() {
        if (grain_.subtree_threads == 0) return;
        std::vector<double> costs(t_.count());
        double total = 0;
        for (int32_t k = 0; k < t_.count(); ++k) {
            const front& f = t_.fronts[k];
            costs[k] += grain_.front_cost + static_cast<double>(sides_) * f.size * f.size / 2 +
                        sides_ * grain_.flop_cost * front_flops(f.pivots, f.size);
            (f.parent == core::no_front ? total : costs[f.parent]) += costs[k];
        }
        const double share =
            grain_.subtree_threads == 1 ? total : total / (subtrees_for_a_thread * grain_.subtree_threads);
        const double most = std::clamp(share, least_subtree_cost, most_subtree_cost);
        for (int32_t k = 0, first = 0; k < t_.count(); ++k) {
            front& f = t_.fronts[k];
            f.level = costs[k] <= most ? -1 : 0;
            if (f.level < 0 && f.parent != core::no_front && costs[f.parent] <= most) continue;
            if (f.level < 0) {
                if (subtrees_.empty() || subtrees_.back().root + 1 != first || subtrees_.back().cost + costs[k] > most)
                    subtrees_.push_back({first, k, 0});
                subtrees_.back().root = k;
                subtrees_.back().cost += costs[k];
            }
            first = k + 1;
        }
        std::ranges::stable_sort(subtrees_, std::greater{}, &subtree::cost);
    }

    void find_levels() {
        int32_t& levels = made_.plan.levels;
        depth_.resize(t_.count());
        for (int32_t k = t_.count() - 1; k >= 0; --k) {
            const front& f = t_.fronts[k];
            depth_[k] = f.parent == core::no_front ? 0 : depth_[f.parent] + 1;
            if (f.level >= 0) levels = std::max(levels, depth_[k] + 1);
        }
        for (int32_t k = 0; k < t_.count(); ++k)
            if (t_.fronts[k].level >= 0) t_.fronts[k].level = levels - 1 - depth_[k];
    }

    void place_updates() {
        std::vector<int64_t> in_level(made_.plan.levels);
        for (front& f : t_.fronts)
            if (f.level >= 0) f.update = std::exchange(in_level[f.level], in_level[f.level] + update_entries(f));
        std::vector<int64_t> starts;
        for (made_.plan.arenas = most_arenas;; --made_.plan.arenas) {
            const int32_t arenas = made_.plan.arenas;
            starts.assign(arenas + 1, 0);
            for (int32_t level = 0; level < made_.plan.levels; ++level)
                starts[level % arenas + 1] = std::max(starts[level % arenas + 1], in_level[level]);
            std::partial_sum(starts.begin(), starts.end(), starts.begin());
            if (arenas == 2 || starts.back() <= arenas_share * sides_ * made_.factor_entries) break;
        }
        made_.update_entries = starts.back();

        // In a subtree, a front writes on one of two stacks while it reads its children's updates from the other.
        std::array<int64_t, 2> top{}, highest{};
        for (int32_t k = 0; k < t_.count(); ++k) {
            front& f = t_.fronts[k];
            const int own = depth_[k] % 2;
            if (f.level >= 0) {
                f.update += starts[f.level % made_.plan.arenas];
                continue;
            }
            for (const int32_t child : t_.children_of(k)) top[1 - own] -= update_entries(t_.fronts[child]);
            if (f.parent == core::no_front || t_.fronts[f.parent].level >= 0) {
                f.update = std::exchange(made_.update_entries, made_.update_entries + update_entries(f));
            } else {
                f.update = ~std::exchange(top[own], top[own] + update_entries(f));
                highest[own] = std::max(highest[own], top[own]);
            }
        }
        for (int32_t k = 0; k < t_.count(); ++k)
            if (t_.fronts[k].update < 0 && depth_[k] % 2 == 1) t_.fronts[k].update -= highest[0];
        made_.plan.stack_entries = highest[0] + highest[1];
    }

    /// Returns the number of tasks.
    int32_t list_jobs() {
        for (const subtree& whole : subtrees_) {
            const int32_t first = tasks_;
            for (int32_t k = whole.first; k <= whole.root; ++k) number_tasks(k);
            jobs_.push_back({first, tasks_ - first});
        }
        made_.plan.subtrees = static_cast<int32_t>(jobs_.size());
        made_.stages = {0};
        level_tasks_.resize(made_.plan.levels);
        const std::vector<int32_t> order = sorted_by(t_.count(), [&](int32_t k) { return t_.fronts[k].level; });
        for (auto first = order.begin(); first != order.end();) {
            const int32_t level = t_.fronts[*first].level, before = tasks_;
            const auto end = std::find_if(first, order.end(), [&](int32_t k) { return t_.fronts[k].level != level; });
            list_level({first, end});
            level_tasks_[level] = tasks_ - before;
            first = end;
        }
        made_.stages.push_back(counted(std::ssize(jobs_)));
        return tasks_;
    }

    void number_tasks(int32_t k) {
        front& f = t_.fronts[k];
        const int32_t count = tile_rows(f);
        first_task_[k] = std::exchange(tasks_, counted(tasks_ + tiles_in(count, sides_)));
        if (count > 1) f.counters = std::exchange(made_.plan.counters, counted(made_.plan.counters + 2 * count));
        if (f.parent != core::no_front)
            t_.fronts[f.parent].awaited += static_cast<int32_t>(tiles_in(count - f.pivots / grain_.tile, sides_));
    }

    /// The chains of panels are the critical path. So they go first, all in step, and other work fills their gaps.
    void list_level(std::span<const int32_t> fronts) {
        const auto is_small = [&](int32_t k) { return t_.fronts[k].size <= grain_.small_front; };
        const auto panels = [&](int32_t k) { return core::ceil_div(t_.fronts[k].pivots, grain_.tile); };
        large_.clear();
        for (const int32_t k : fronts)
            if (!is_small(k)) large_.push_back(k), number_tasks(k);
        chains_ = large_;
        for (int32_t column = 0; !chains_.empty(); ++column) {
            for (const int32_t k : chains_) add_tiles(k, column, column, column + 1);
            for (const int32_t k : chains_)
                for (int32_t row = column + 1; row < tile_rows(t_.fronts[k]); ++row)
                    add_tiles(k, row, column, column + 1);
            std::erase_if(chains_, [&](int32_t k) { return panels(k) == column + 1; });
        }
        for (const int32_t k : large_)
            for (int32_t column = panels(k), count = tile_rows(t_.fronts[k]); column < count; column += band_columns)
                for (int32_t row = column; row < count; ++row)
                    add_tiles(k, row, column, std::min(column + band_columns, row + 1));
        const int32_t first = tasks_;
        for (const int32_t k : fronts)
            if (is_small(k)) number_tasks(k);
        for (int32_t task = first; task < tasks_; task += grain_.small_in_job)
            jobs_.push_back({task, std::min(grain_.small_in_job, tasks_ - task)});
    }

    void add_tiles(int32_t k, int32_t row, int32_t first_column, int32_t end_column) {
        const front& f = t_.fronts[k];
        for (int32_t column = first_column; column < end_column; ++column)
            for (int side = 0; side < (row == column ? 1 : sides_); ++side) {
                const int64_t number = tile_number(tile_rows(f), sides_, row, column, side);
                jobs_.push_back({static_cast<int32_t>(first_task_[k] + number), 1});
                in_stage_ += 2.0 * grain_.tile * grain_.tile * std::min(f.pivots, (column + 1) * grain_.tile);
            }
        if (in_stage_ < grain_.stage_flops) return;
        in_stage_ = 0;
        made_.stages.push_back(counted(std::ssize(jobs_)));
    }

    const host& on_;
    assembly_tree& t_;
    const core::front_grain& grain_;
    int sides_;
    schedule made_;
    std::vector<subtree> subtrees_;
    std::vector<int32_t> depth_, first_task_, level_tasks_, large_, chains_;
    std::vector<core::front_job> jobs_;
    int32_t tasks_ = 0;
    double in_stage_ = 0;
};

}  // namespace

schedule make_schedule(const host& on, const pivot_graph& graph, assembly_tree& tree, const core::front_grain& grain,
                       int sides) {
    return scheduler(on, tree, grain, sides).run(graph);
}

}  // namespace trivet::direct
