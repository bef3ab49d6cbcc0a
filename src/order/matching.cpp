// Shortest augmenting paths. An entry costs minus its exponent, and the dual variables are the scales' exponents.
// Whole numbers make many paths equally short, and a search ends at the first of those that reaches a free column.
#include "order/matching.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "order/host.hpp"
#include "trivet/buffer.hpp"

namespace trivet::order {
namespace {

using std::int32_t;
using std::int64_t;

constexpr int32_t none = -1;
constexpr int64_t far = INT64_MAX / 2;
/// Entries that the searches read between two heartbeats: some hundredths of a second.
constexpr int64_t heartbeat_entries = 1 << 21;

class matcher {
public:
    matcher(const context& host, core::pattern<int32_t> a, std::span<const int32_t> exponents)
        : cpu_(host), a_(a), exponents_(exponents), rows_(host, a.rows), columns_(host, a.rows) {
        std::vector<char> leads_its_row(a.rows);
        for_lines([&](int32_t i) {
            int64_t largest = -far, diagonal = -far;
            for_entries(i, [&](int32_t j, int64_t exponent) {
                largest = std::max(largest, exponent);
                diagonal = j == i ? exponent : diagonal;
            });
            leads_its_row[i] = largest > -far && diagonal == largest;
            rows_[i] = {largest == -far ? 0 : largest, none};
            columns_[i] = {leads_its_row[i] ? 0 : -far, far, none, none};
        });
        for_lines([&](int32_t i) {
            for_entries(i, [&](int32_t j, int64_t exponent) {
                if (leads_its_row[j]) return;
                const std::atomic_ref dual(columns_[j].dual);
                const int64_t offered = exponent - rows_[i].dual;
                for (int64_t seen = dual.load(); offered > seen && !dual.compare_exchange_weak(seen, offered);) {
                }
            });
        });
        for_lines([&](int32_t i) {
            if (columns_[i].dual == -far) columns_[i].dual = 0;
            if (leads_its_row[i]) return join(i, i);
            for_entries(i, [&](int32_t j, int64_t exponent) {
                if (j == i && slack(i, i, exponent) == 0) join(i, i);
            });
        });
        for (int32_t i = 0; i < a.rows; ++i)
            if (rows_[i].column == none)
                for_entries(i, [&](int32_t j, int64_t exponent) {
                    if (rows_[i].column == none && columns_[j].row == none && slack(i, j, exponent) == 0) join(i, j);
                });
    }

    matching run(const std::function<void(int64_t, int64_t)>& heartbeat, std::span<const int32_t> roots) {
        matching found;
        for (int32_t k = 0; k < a_.rows; ++k) {
            const int32_t i = roots.empty() ? k : roots[k];
            if (rows_[i].column == none && !augment(i)) found.unmatched.push_back(i);
            if (heartbeat && read_ > heartbeat_entries) read_ = 0, heartbeat(k, a_.rows);
        }
        found.row_of.reserve(a_.rows);
        auto spare = found.unmatched.begin();
        for (const column& c : columns_) found.row_of.push_back(c.row != none ? c.row : *spare++);
        take_scales(found);
        return found;
    }

private:
    struct row {
        int64_t dual;
        int32_t column;
    };
    struct column {
        int64_t dual, distance;
        int32_t row, reached_from;
    };
    using candidate = std::pair<int64_t, int32_t>;

    template <class Visit>
    void for_entries(int32_t i, Visit visit) const {
        for (int64_t k = a_.begin(i), end = a_.end(i); k < end; ++k)
            if (exponents_[k] != zero_exponent) visit(static_cast<int32_t>(a_.column(k)), int64_t{exponents_[k]});
    }
    template <class Visit>
    void for_lines(const Visit& visit) const {
        for_each_index(cpu_, cpu_.threads_for(a_.nnz, edges_for_a_thread), a_.rows, visit);
    }
    void join(int32_t i, int32_t j) { rows_[i].column = j, columns_[j].row = i; }
    int64_t slack(int32_t i, int32_t j, int64_t exponent) const { return rows_[i].dual + columns_[j].dual - exponent; }

    void prefetch_entries(int32_t i) const {
        __builtin_prefetch(a_.indices + a_.begin(i));
        __builtin_prefetch(exponents_.data() + a_.begin(i));
    }

    /// Dijkstra's search from a free row. Columns at the present distance skip the heap.
    bool augment(int32_t root) {
        int64_t shortest = far, now = 0;
        int32_t end = none;
        touched_.clear(), settled_.clear(), heap_.clear();
        const auto scan = [&](int32_t i) {
            read_ += a_.end(i) - a_.begin(i);
            for_entries(i, [&](int32_t j, int64_t exponent) {
                column& c = columns_[j];
                const int64_t distance = now + slack(i, j, exponent);
                if (distance >= c.distance || distance >= shortest) return;
                if (c.distance == far) touched_.push_back(j);
                c.distance = distance, c.reached_from = i;
                if (c.row == none) {
                    shortest = distance, end = j;
                    return;
                }
                __builtin_prefetch(&rows_[c.row]);
                __builtin_prefetch(a_.offsets + c.row);
                if (distance == now) {
                    settled_.push_back(j);
                } else {
                    heap_.emplace_back(-distance, j);
                    std::ranges::push_heap(heap_);
                }
            });
        };
        scan(root);
        for (std::size_t next = 0; now < shortest;) {
            if (next < settled_.size()) {
                if (next + 1 < settled_.size()) prefetch_entries(columns_[settled_[next + 1]].row);
                scan(columns_[settled_[next++]].row);
                continue;
            }
            if (heap_.empty()) break;
            std::ranges::pop_heap(heap_);
            const auto [key, j] = heap_.back();
            heap_.pop_back();
            if (columns_[j].distance != -key) continue;
            now = -key;
            settled_.push_back(j);
        }
        if (end == none) {
            // No later path can pass through these columns either, so they stay closed.
            for (const int32_t j : touched_) columns_[j].distance = -far;
            return false;
        }
        rows_[root].dual -= shortest;
        for (const int32_t j : settled_) {
            const int64_t gain = std::max<int64_t>(shortest - columns_[j].distance, 0);
            columns_[j].dual += gain;
            rows_[columns_[j].row].dual -= gain;
        }
        for (int32_t j = end; j != none;) {
            columns_[j].row = columns_[j].reached_from;
            j = std::exchange(rows_[columns_[j].row].column, j);
        }
        for (const int32_t j : touched_) columns_[j].distance = far;
        return true;
    }

    /// The rows' scales are taken anew if closed columns or the clamp may have left an entry too large.
    void take_scales(matching& found) const {
        constexpr int64_t widest = 1000;
        const auto clamped = [&](int64_t dual) { return std::clamp(dual, -widest, widest); };
        const auto power = [&](int64_t dual) { return std::bit_cast<double>((1023 - clamped(dual)) << 52); };
        const bool duals_hold = found.unmatched.empty() && std::ranges::all_of(columns_, [&](const column& c) {
                                    return c.dual == clamped(c.dual);
                                });
        found.row_scales.resize(a_.rows), found.column_scales.resize(a_.rows);
        for_lines([&](int32_t i) {
            int64_t largest = duals_hold ? rows_[i].dual : -far;
            if (!duals_hold)
                for_entries(i, [&](int32_t j, int64_t exponent) {
                    largest = std::max(largest, exponent - clamped(columns_[j].dual));
                });
            found.row_scales[i] = largest == -far ? 1 : power(largest);
            found.column_scales[i] = power(columns_[i].dual);
        });
    }

    cpu::backend cpu_;
    core::pattern<int32_t> a_;
    std::span<const int32_t> exponents_;
    buffer<row> rows_;
    buffer<column> columns_;
    std::vector<int32_t> touched_, settled_;
    std::vector<candidate> heap_;
    int64_t read_ = 0;
};

}  // namespace

matching match_by_weight(core::pattern<int32_t> a, std::span<const int32_t> exponents,
                         const std::function<void(int64_t, int64_t)>& heartbeat, const context& host,
                         std::span<const int32_t> roots) {
    return matcher(host, a, exponents).run(heartbeat, roots);
}

}  // namespace trivet::order
