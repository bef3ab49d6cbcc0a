// Runs the team steps of core/team.hpp on CPU threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <utility>

#include "core/team.hpp"
#include "cpu/shares.hpp"
#include "trivet/error.hpp"

namespace trivet::cpu {

struct lone_thread {
    static constexpr bool leads() { return true; }
    static constexpr int lanes() { return 1; }
    static constexpr int lane() { return 0; }
    static void sync() {}
    template <class T>
    static T* nearer_than(T* scratch) {
        return scratch;
    }
    template <class V>
    static V sum(V value) {
        return value;
    }
    template <class V>
    static V max(V value) {
        return value;
    }
    template <class I, class Body>
    static void each(I begin, I end, Body body) {
        for (I k = begin; k < end; ++k) body(k);
    }
    template <class Body>
    static void each_cell(int n, Body body) {
        for (int i = 0; i < n; ++i)
            for (int j = 0; j < n; ++j) body(i, j);
    }
    template <class Test, class Store>
    static int keep(int begin, int end, Test test, Store store) {
        int count = 0;
        for (int k = begin; k < end; ++k)
            if (test(k)) store(count++, k);
        return count;
    }
    template <int Stride = 1, class I, class Fetch, class Load, class Visit>
    static void each_pair(I begin, I end, Fetch fetch, Load load, Visit visit) {
        for (I k = begin; k < end; ++k) {
            const auto range = fetch(k);
            for (I p = range.begin; p < range.end; p += Stride) visit(range.weight, load(p));
        }
    }
};

/// Zeros, of which only the pages that are touched cost anything.
template <class T>
auto untouched_zeros(std::int64_t count) {
    std::unique_ptr<T[], decltype(&std::free)> memory(static_cast<T*>(std::calloc(count + 1, sizeof(T))), std::free);
    if (!memory) throw error(errc::out_of_memory, "trivet: out of host memory for a table of " + std::to_string(count));
    return memory;
}

/// A place for every key, so that nothing in `add` depends on a branch.
/// Source: Gustavson, ACM TOMS 4(3), 1978.
template <class V>
class dense_table {
public:
    static constexpr bool has_values = !std::is_same_v<V, core::no_value>;
    /// Its own type, so that the compiler knows that a store to it changes no index.
    enum class stamp : std::uint32_t {};

    dense_table(stamp* stamps, std::int32_t* keys, V* values) : stamps_(stamps), keys_(keys), values_(values) {}

    void clear() {
        if constexpr (has_values)
            for (std::int64_t n = 0; n < count_; ++n) values_[keys_[n]] = V{};
        count_ = 0;
        now_ = stamp{static_cast<std::uint32_t>(now_) + 1};
    }
    static constexpr bool holds(std::int64_t /*keys*/) { return true; }
    void insert(std::int32_t key) {
        keys_[count_] = key;
        count_ += stamps_[key] != now_;
        stamps_[key] = now_;
    }
    void add(std::int32_t key, V value) {
        insert(key);
        values_[key] += value;
    }
    static constexpr bool overflows(lone_thread /*team*/) { return false; }
    int size(lone_thread /*team*/) const { return static_cast<int>(count_); }
    int close(lone_thread team) const { return size(team); }
    std::int32_t key(int n) const { return keys_[n]; }
    V value(int n) const { return values_[keys_[n]]; }
    const V& value_of(std::int32_t key) const { return values_[key]; }
    /// A thread takes room for many rows at once.
    std::int64_t claim(lone_thread /*team*/, std::int64_t* taken, int count) {
        if (room_ < count) {
            room_ = std::max<std::int64_t>(core::claimed_at_once, 16 * std::int64_t{count});
            next_ = std::atomic_ref(*taken).fetch_add(room_, std::memory_order_relaxed);
        }
        room_ -= count;
        return std::exchange(next_, next_ + count);
    }

    template <class Body>
    void each_sorted(lone_thread /*team*/, int count, Body body) {
        if (count > 64) {
            std::sort(keys_, keys_ + count);
            for (int n = 0; n < count; ++n) body(n, key(n), value(n));
            return;
        }
        // Counting the smaller keys takes vector instructions, and no branch.
        for (int n = 0; n < count; ++n) {
            const std::int32_t own = keys_[n];
            int rank = 0;
#pragma omp simd reduction(+ : rank)
            for (int other = 0; other < count; ++other) rank += keys_[other] < own;
            body(rank, own, values_[own]);
        }
    }

private:
    stamp* stamps_;
    std::int32_t* keys_;
    V* values_;
    std::int64_t count_ = 0, next_ = 0, room_ = 0;
    stamp now_{};
};

/// Cuts long work into pieces that the threads draw, so that the calling thread can report to the context's monitor
/// until the end. Shorter work is one piece for each thread.
class row_pieces : context {
public:
    row_pieces(const context& ctx, const core::team_work& work, int parts)
        : context(ctx),
          rows_(work.rows),
          parts_(parts),
          count_(parts * (1 + work.entries / parts / entries_in_a_piece)),
          next_(parts) {}

    /// Calls body(first row, end). An exception of the monitor's ends the other parts too.
    template <class Body>
    void each_of(int part, Body body) {
        for (std::int64_t piece = part; piece < count_; piece = next_++) {
            body(share_start(rows_, piece, count_), share_start(rows_, piece + 1, count_));
            if (part == 0 && count_ > parts_) report(piece);
        }
    }

private:
    /// About a tenth of a second.
    static constexpr std::int64_t entries_in_a_piece = 1 << 24;

    [[gnu::noinline]] void report(std::int64_t piece) {
        try {
            if (device().listener) device().listener("products", piece + 1, count_);
        } catch (...) {
            next_ = count_;
            throw;
        }
    }

    std::int64_t rows_, parts_, count_;
    std::atomic<std::int64_t> next_;
};

template <class Step>
void run_teams(const backend& cpu, const core::team_work& work, Step step) {
    if (!core::prepare(step)) return;
    const int parts = cpu.threads_for(work.rows + work.entries, 1 << 14);
    row_pieces pieces(cpu, work, parts);
    for_each_part(
        cpu, parts, parts, [&](int part) __attribute__((flatten)) {
            const Step own = step;
            if constexpr (core::uses_table<Step>) {
                using table_type = dense_table<typename Step::value>;
                const auto stamps = untouched_zeros<typename table_type::stamp>(work.keys);
                const auto keys = untouched_zeros<std::int32_t>(work.keys);
                const auto values = untouched_zeros<typename Step::value>(table_type::has_values ? work.keys : 0);
                table_type table(stamps.get(), keys.get(), values.get());
                pieces.each_of(part, [&](std::int64_t first, std::int64_t end) {
                    for (std::int64_t row = first; row < end; ++row) {
                        table.clear();
                        own(row, lone_thread{}, table);
                    }
                });
            } else {
                const std::int64_t first = share_start(work.rows, part, parts),
                                   end = share_start(work.rows, part + 1, parts);
                for (std::int64_t row = first; row < end; ++row) own(row, lone_thread{});
            }
        });
}

/// Runs step(team) once, for a step that has `each`, `each_cell`, `sync` and `nearer_than` alone.
template <class Step>
void run_as_one_team(const backend& /*cpu*/, const Step& step) {
    step(lone_thread{});
}

}  // namespace trivet::cpu
