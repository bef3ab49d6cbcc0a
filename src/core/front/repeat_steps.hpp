// The arrays of one system, copied for each system of a batch.
#pragma once

#include "core/front/solve_steps.hpp"

namespace trivet::core {

/// An array may have gaps that hold anything, so this wraps around.
TRIVET_HD std::int32_t shifted(std::int32_t index, std::int64_t by) {
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(index) + static_cast<std::uint32_t>(by));
}

/// A negative index stands for none or, with `complements`, for its complement.
struct index_shift {
    std::int64_t length;
    bool complements = false;

    TRIVET_HD std::int32_t operator()(std::int32_t index, std::int64_t system) const {
        return shifted(index, index >= 0 ? system * length : complements ? -system * length : 0);
    }
};

/// What one system has of each thing that a plan points into.
struct plan_shift {
    std::int64_t steps, fronts, rows, counters, factor, update, values, tasks, entries, pieces, strip_pieces;

    TRIVET_HD std::int64_t update_of(std::int64_t place, std::int64_t s) const {
        return place < 0 ? place : place + s * update;
    }

    TRIVET_HD front operator()(front f, std::int64_t s) const {
        f.first = shifted(f.first, s * steps), f.parent = index_shift{fronts}(f.parent, s);
        f.rows += s * rows, f.factor += s * factor, f.update = update_of(f.update, s);
        f.counters = shifted(f.counters, s * counters);
        return f;
    }
    TRIVET_HD tile_task operator()(tile_task task, std::int64_t s) const {
        task.front = shifted(task.front, s * fronts), task.first_entry = shifted(task.first_entry, s * entries);
        task.first_piece = shifted(task.first_piece, s * pieces);
        return task;
    }
    TRIVET_HD tile_entry operator()(tile_entry entry, std::int64_t s) const {
        return entry.source = shifted(entry.source, s * values), entry;
    }
    TRIVET_HD update_piece operator()(update_piece piece, std::int64_t s) const {
        return piece.update = update_of(piece.update, s), piece.places += s * rows, piece;
    }
    TRIVET_HD masked_piece operator()(masked_piece piece, std::int64_t s) const {
        return piece.source += s * update, piece;
    }
    TRIVET_HD front_job operator()(front_job job, std::int64_t s) const {
        return {shifted(job.first, s * tasks), job.count};
    }
    TRIVET_HD strip_task operator()(strip_task task, std::int64_t s) const {
        task.rows += s * rows, task.factor += s * factor, task.first = shifted(task.first, s * steps);
        task.front = shifted(task.front, s * fronts), task.first_piece = shifted(task.first_piece, s * strip_pieces);
        return task;
    }
    TRIVET_HD strip_piece operator()(strip_piece piece, std::int64_t s) const {
        return piece.source += s * rows, piece;
    }
    TRIVET_HD shear operator()(shear pair, std::int64_t s) const {
        return pair.partner = index_shift{steps}(pair.partner, s), pair;
    }
    /// Scales stay.
    TRIVET_HD double operator()(double scale, std::int64_t /*s*/) const { return scale; }
};

/// One system after another or, if `interleaved` is their number, one item after another.
template <class Item, class Shift = plan_shift>
struct repeat_items {
    static constexpr int blocks = 4;
    const Item* one;
    std::uint32_t length, interleaved;
    Shift shift;
    Item* all;

    TRIVET_HD void operator()(std::int64_t index) const {
        const auto i = static_cast<std::uint32_t>(index);
        all[i] = interleaved ? shift(one[i / interleaved], i % interleaved) : shift(one[i % length], i / length);
    }
};

}  // namespace trivet::core
