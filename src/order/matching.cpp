// Shortest augmenting paths. An entry costs minus its exponent, and the dual variables are the scales' exponents.
// Whole numbers make many paths equally short, and a search ends at the first of those that reaches a free column.
#include "order/matching.hpp"

#include <algorithm>
#include <utility>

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
    matcher(core::pattern<int32_t> a, std::span<const int32_t> exponents)
        : a_(a), exponents_(exponents), rows_(a.rows), columns_(a.rows) {
        for (int32_t i = 0; i < a.rows; ++i) {
            int64_t largest = -far;
            for_entries(i, [&](int32_t /*j*/, int64_t exponent) { largest = std::max(largest, exponent); });
            rows_[i].dual = largest == -far ? 0 : largest;
            for_entries(i, [&](int32_t j, int64_t exponent) {
                columns_[j].dual = std::max(columns_[j].dual, exponent - largest);
            });
        }
        for (column& c : columns_) c.dual = c.dual == -far ? 0 : c.dual;
        for (const bool diagonal_only : {true, false})
            for (int32_t i = 0; i < a.rows; ++i) {
                if (rows_[i].column != none) continue;
                for_entries(i, [&](int32_t j, int64_t exponent) {
                    if ((j == i || !diagonal_only) && rows_[i].column == none && columns_[j].row == none &&
                        slack(i, j, exponent) == 0)
                        rows_[i].column = j, columns_[j].row = i;
                });
            }
    }

    matching run(const std::function<void(int64_t, int64_t)>& heartbeat) {
        matching found;
        for (int32_t i = 0; i < a_.rows; ++i) {
            if (rows_[i].column == none && !augment(i)) found.unmatched.push_back(i);
            if (heartbeat && read_ > heartbeat_entries) read_ = 0, heartbeat(i, a_.rows);
        }
        auto spare = found.unmatched.begin();
        for (const column& c : columns_) found.row_of.push_back(c.row != none ? c.row : *spare++);
        take_scales(found);
        return found;
    }

private:
    struct row {
        int64_t dual = 0;
        int32_t column = none;
    };
    struct column {
        int64_t dual = -far, distance = far;
        int32_t row = none, reached_from = none;
    };
    using candidate = std::pair<int64_t, int32_t>;

    template <class Visit>
    void for_entries(int32_t i, Visit visit) const {
        for (int64_t k = a_.begin(i), end = a_.end(i); k < end; ++k)
            if (exponents_[k] != zero_exponent) visit(static_cast<int32_t>(a_.column(k)), int64_t{exponents_[k]});
    }
    int64_t slack(int32_t i, int32_t j, int64_t exponent) const { return rows_[i].dual + columns_[j].dual - exponent; }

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
                } else if (distance == now) {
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

    /// The rows' scales are taken anew, since closed columns and the clamp may have left an entry too large.
    void take_scales(matching& found) const {
        constexpr int64_t widest = 1000;
        const auto power = [](int64_t dual) { return std::ldexp(1.0, static_cast<int>(-dual)); };
        const auto clamped = [&](int64_t dual) { return std::clamp(dual, -widest, widest); };
        for (const column& c : columns_) found.column_scales.push_back(power(clamped(c.dual)));
        for (int32_t i = 0; i < a_.rows; ++i) {
            int64_t largest = -far;
            for_entries(i, [&](int32_t j, int64_t exponent) {
                largest = std::max(largest, exponent - clamped(columns_[j].dual));
            });
            found.row_scales.push_back(largest == -far ? 1 : power(clamped(largest)));
        }
    }

    core::pattern<int32_t> a_;
    std::span<const int32_t> exponents_;
    std::vector<row> rows_;
    std::vector<column> columns_;
    std::vector<int32_t> touched_, settled_;
    std::vector<candidate> heap_;
    int64_t read_ = 0;
};

}  // namespace

matching match_by_weight(core::pattern<int32_t> a, std::span<const int32_t> exponents,
                         const std::function<void(int64_t, int64_t)>& heartbeat) {
    return matcher(a, exponents).run(heartbeat);
}

}  // namespace trivet::order
