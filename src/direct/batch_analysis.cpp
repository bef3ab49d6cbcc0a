// A batch's analysis is one system's, copied where it lies. No front mixes the systems.
#include "direct/batch_analysis.hpp"

#include "direct/repeated.hpp"
#include "matrix/download.hpp"

namespace trivet::direct {
namespace {

class repeater {
public:
    repeater(const analysis& one, int64_t systems, schedule& made) : one_(one), systems_(systems), made_(made) {}

    const core::plan_shift& shift() const { return shift_; }

    template <class Item, class Shift>
    const Item* operator()(const Item* array, Shift shift, repetition how = repetition::in_turn) const {
        return made_.keep(repeated(one_.of->ctx, array, work_.size_of(array), systems_, shift, how));
    }

    void repeat_schedule() const {
        const repeater& all = *this;
        core::front_plan& plan = made_.plan = work_.plan;
        for (int32_t* count : {&plan.steps, &plan.fronts, &plan.counters, &plan.subtrees, &plan.job_count,
                               &plan.forward_count, &plan.backward_count})
            *count = in_all(*count, systems_);
        plan.update_rows *= systems_;
        plan.front_list = all(plan.front_list, shift_);
        plan.row_steps = all(plan.row_steps, core::index_shift{shift_.steps});
        plan.places = all(plan.places, core::index_shift{0});
        if (plan.child_starts) repeat_children();
        plan.tasks = all(plan.tasks, shift_);
        plan.entries = all(plan.entries, shift_);
        plan.pieces = all(plan.pieces, shift_);
        plan.masked_pieces = all(plan.masked_pieces, shift_);
        plan.strip_pieces = all(plan.strip_pieces, shift_);
        if (work_.plan.subtrees == 1 && work_.plan.job_count == 1)
            group_systems();
        else
            plan.jobs = all(plan.jobs, shift_, repetition::interleaved);
        plan.forward = all(plan.forward, shift_, repetition::interleaved);
        plan.backward = all(plan.backward, shift_, repetition::interleaved);
        std::vector<int32_t> level_tasks = download(one_.of->ctx, plan.level_tasks, plan.levels);
        for (int32_t& tasks : level_tasks) tasks = in_all(tasks, systems_);
        plan.level_tasks = made_.keep(buffer(one_.of->ctx, level_tasks));

        made_.factor_entries = systems_ * work_.factor_entries;
        made_.update_entries = systems_ * work_.update_entries;
        made_.tasks = systems_ * work_.tasks;
        made_.values = systems_ * work_.values;
        made_.flops = static_cast<double>(systems_) * work_.flops;
        made_.stage_flops = work_.stage_flops;
        const auto stages =
            std::max<int64_t>(1, std::llround(std::min<double>(made_.flops / made_.stage_flops, plan.job_count)));
        for (int64_t k = 0; k <= stages; ++k) made_.stages.push_back(static_cast<int32_t>(k * plan.job_count / stages));
    }

private:
    /// Where a thread takes a system whole, it takes several in a row, and so streams through their memory.
    void group_systems() const {
        constexpr int64_t jobs_for_a_thread = 8, entries_of_a_job = 1 << 18;
        const int64_t most =
            std::min(systems_ / (jobs_for_a_thread * one_.of->ctx.threads()), entries_of_a_job / work_.factor_entries);
        std::vector<core::front_job> jobs;
        for (int64_t first = 0, count = std::max<int64_t>(most, 1); first < systems_; first += count)
            jobs.push_back({static_cast<int32_t>(first * work_.tasks),
                            static_cast<int32_t>(std::min(count, systems_ - first) * work_.tasks)});
        made_.plan.subtrees = made_.plan.job_count = static_cast<int32_t>(jobs.size());
        made_.plan.jobs = made_.keep(buffer(one_.of->ctx, jobs));
    }

    /// Only a CPU has them, so they may be read here.
    void repeat_children() const {
        const core::front_plan& own = work_.plan;
        const int32_t children = own.child_starts[own.fronts];
        const context& ctx = one_.of->ctx;
        made_.plan.child_starts = made_.keep(repeated(ctx, own.child_starts, own.fronts + 1, systems_,
                                                      core::index_shift{children}, repetition::of_offsets));
        made_.plan.children =
            made_.keep(repeated(ctx, own.children, children, systems_, core::index_shift{own.fronts}));
    }

    const analysis& one_;
    int64_t systems_;
    schedule& made_;
    const schedule& work_ = one_.work;
    core::plan_shift shift_{.steps = work_.plan.steps,
                            .fronts = work_.plan.fronts,
                            .rows = work_.plan.update_rows,
                            .counters = work_.plan.counters,
                            .factor = work_.factor_entries,
                            .update = work_.update_entries,
                            .values = work_.values,
                            .tasks = work_.tasks,
                            .entries = work_.size_of(work_.plan.entries),
                            .pieces = work_.size_of(work_.plan.pieces) + work_.size_of(work_.plan.masked_pieces),
                            .strip_pieces = work_.size_of(work_.plan.strip_pieces)};
};

}  // namespace

batch_analysis::batch_analysis(std::shared_ptr<const analysis> single) : one(std::move(single)) {
    const problem& given = *one->of;
    const int64_t systems = given.copies;
    factorization_report prediction = one->prediction;
    prediction.predicted_entries = prediction.entries *= systems;
    prediction.two_by_two_pivots *= systems;
    prediction.flops *= static_cast<double>(systems);
    prediction.bytes = std::max(prediction.bytes, static_cast<double>(systems) * one->held_bytes);
    in_all(std::max<int64_t>(
               {given.pattern.rows(), given.pattern.entries(), given.pattern.given_entries(), one->work.values}),
           systems);
    check_room(given, prediction.bytes);

    // The rows' order is the first system's alone, as only its sign is read.
    pivot_sequence sequence{one->sequence.row_of, {}, {}};
    for (int32_t system = 0, first = 0; system < systems; ++system, first += given.pattern.rows())
        for (const pivot_pair& pair : one->sequence.pairs)
            sequence.pairs.push_back({first + pair.first, first + pair.second, pair.turns});
    const auto made = std::make_shared<analysis>(
        analysis{pose(given.ctx, given.options, {given.pattern, systems}),
                 {one->kind(), one->scaling.saddle, repeated(one->scaling.base, systems, core::plan_shift{})},
                 std::move(sequence),
                 one->covers});
    const repeater repeat(*one, systems, made->work);
    repeat.repeat_schedule();
    made->tile = one->tile;
    made->columns = repeat(one->columns, core::index_shift{given.pattern.rows()});
    made->rows = one->rows == one->columns ? made->columns : repeat(one->rows, core::index_shift{given.pattern.rows()});
    made->shears = repeat(one->shears, repeat.shift());
    made->prediction = prediction;
    all = made;
}

}  // namespace trivet::direct
