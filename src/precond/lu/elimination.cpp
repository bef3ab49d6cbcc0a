// Method: a row is scattered, loses its entries under earlier pivots in their order, and then chooses its own pivot
//         among the rest. An entry is dropped if it is small beside both its row of A and the pivot that it belongs to,
//         which treats L and U alike. Of the others the largest stay, as many as the budget allows.
// Source: Saad, Numer. Linear Algebra Appl. 1(4), 1994, with the running budget of Li and Shao, ACM Trans. Math.
//         Software 37(4), 2011.
#include "precond/lu/elimination.hpp"

#include <numeric>

#include "order/host.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::precond::lu {
namespace {

using std::int64_t;

/// The updates between two reports to the monitor: some milliseconds.
constexpr int64_t updates_between_reports = 1 << 21;

/// The rows of one factor, without their pivots.
template <class V>
struct factor_rows {
    std::vector<int> offsets = {0}, columns = {};
    std::vector<V> values = {};
};

/// Columns are named by the steps that they are planned for.
template <class W, class V = core::native<W>>
class elimination {
public:
    elimination(const context& ctx, const host_matrix<W>& a, const row_order& order, const lu_options& options)
        : listener_(order::monitor_of(ctx)), a_(a), order_(order), options_(options) {
        std::vector<int> step_of_row(n_);
        for (int step = 0; step < n_; ++step) step_of_row[order.rows[step]] = step;
        for (int j = 0; j < n_; ++j) name_of_[j] = step_of_row[a.row_of[j]];
        std::iota(step_of_.begin(), step_of_.end(), 0);
        std::iota(column_at_.begin(), column_at_.end(), 0);
        pivots_.reserve(n_);
        for (int step = 0; step < n_; ++step) {
            const double size = scatter(step);
            subtract_earlier_rows(step, size);
            choose_pivot(step, size);
            keep_largest(step, size);
        }
    }

    template <class T>
    eliminated<T> result() {
        const context host = context::cpu(1);
        buffer<int> column_order(host, n_);
        std::vector<double> scales(n_), inverse_scales(n_);
        for (int j = 0; j < n_; ++j) {
            const int step = step_of_[name_of_[j]];
            column_order[step] = j;
            inverse_scales[step] = 1 / (scales[step] = a_.column_scales[j]);
        }
        lu_report report{.order = order_.kind,
                         .entries = entries(),
                         .predicted_entries = order_.entries,
                         .predicted_flops = order_.flops,
                         .singular_row = a_.unmatched_row};
        if (const auto least = std::ranges::min_element(pivots_, {}, core::abs1<V>); least != pivots_.end()) {
            report.least_pivot = core::abs1(*least);
            report.least_pivot_row = order_.rows[least - pivots_.begin()];
        }

        const auto unscaled = [&](factor_rows<V> from, bool is_lower) {
            auto to = csr_matrix<T>::allocate(host, n_, n_, std::ssize(from.columns) + (is_lower ? n_ : 0));
            int end = to.offsets[0] = 0;
            for (int step = 0; step < n_; to.offsets[++step] = end) {
                const double scale = is_lower ? 1 / a_.row_scales[order_.rows[step]] : scales[step];
                const auto append = [&](int column, V value) {
                    to.indices[end] = column;
                    core::to_native(to.values.data())[end++] =
                        core::convert<core::native<T>>(core::scaled(value, scale * inverse_scales[column]));
                };
                for (int k = from.offsets[step]; k < from.offsets[step + 1]; ++k)
                    append(step_of_[from.columns[k]], from.values[k]);
                if (is_lower) append(step, pivots_[step]);
            }
            return to;
        };
        return {{unscaled(std::move(lower_), true),
                 unscaled(std::move(upper_), false),
                 {host, order_.rows},
                 std::move(column_order)},
                report};
    }

private:
    /// An entry of the present row, and how large it is beside what it must pass.
    struct candidate {
        double weight;
        int column;
    };

    int64_t entries() const { return std::ssize(lower_.columns) + std::ssize(upper_.columns) + std::ssize(pivots_); }

    void add_column(int step, int column) {
        seen_at_[column] = step;
        if (step_of_[column] >= step) return later_.push_back(column);
        earlier_.push_back(step_of_[column]);
        std::ranges::push_heap(earlier_, std::greater());
    }

    /// Returns the size of the row's largest entry.
    double scatter(int step) {
        const int i = order_.rows[step];
        later_.clear();
        left_.clear();
        right_.clear();
        double largest = 0;
        for (int k = a_.offsets[i]; k < a_.offsets[i + 1]; ++k) {
            const int column = name_of_[a_.columns[k]];
            row_[column] = core::to_native(a_.values[k]);
            largest = std::max(largest, core::abs1(row_[column]));
            add_column(step, column);
        }
        return largest > 0 ? largest : 1;
    }

    void subtract_earlier_rows(int step, double size) {
        while (!earlier_.empty()) {
            std::ranges::pop_heap(earlier_, std::greater());
            const int earlier = earlier_.back(), pivot_column = column_at_[earlier];
            earlier_.pop_back();
            const V multiplier = row_[pivot_column];
            const double weight = core::abs1(multiplier) / std::min(size, core::abs1(pivots_[earlier]));
            if (weight <= options_.drop_tolerance) continue;
            left_.push_back({weight, pivot_column});
            const int begin = upper_.offsets[earlier], end = upper_.offsets[earlier + 1];
            const int *columns = upper_.columns.data(), *seen_at = seen_at_.data();
            const V* values = upper_.values.data();
            V* row = row_.data();
            for (int k = begin; k < end; ++k) {
                const int column = columns[k];
                if (seen_at[column] != step) [[unlikely]] {
                    row[column] = 0;
                    add_column(step, column);
                }
                row[column] -= multiplier * values[k];
            }
            if ((updates_ += end - begin + 1) > updates_between_reports) {
                updates_ = 0;
                if (listener_) listener_("factors", step, n_);
            }
        }
    }

    void choose_pivot(int step, double size) {
        const int planned = column_at_[step];
        if (seen_at_[planned] != step) row_[planned] = 0;
        int best = planned;
        for (const int column : later_)
            if (core::abs1(row_[column]) > core::abs1(row_[best])) best = column;
        if (!(row_[planned] == V(0)) && core::abs1(row_[planned]) >= threshold_of(options_) * core::abs1(row_[best]))
            best = planned;
        std::swap(column_at_[step], column_at_[step_of_[best]]);
        std::swap(step_of_[planned], step_of_[best]);
        // What was dropped is about as large as this, or else the row depends on the others and any pivot will do.
        const double stand_in = size * std::max(options_.drop_tolerance, least_stand_in);
        pivots_.push_back(row_[best] == V(0) ? V(stand_in) : row_[best]);
    }

    /// Each row adds `fill_factor` times its own entries to the budget, and may spend what earlier ones saved.
    void keep_largest(int step, double size) {
        const V pivot = pivots_.back();
        const double unit = std::min(size, core::abs1(pivot));
        for (const int column : later_)
            if (const double weight = core::abs1(row_[column]) / unit;
                weight > options_.drop_tolerance && step_of_[column] > step)
                right_.push_back({weight, column});
        read_ += static_cast<double>(a_.row(order_.rows[step]).size());
        const double room = options_.fill_factor * std::max(read_, 1.0) - static_cast<double>(entries());
        if (static_cast<double>(left_.size() + right_.size()) > room) {
            const auto most = static_cast<std::size_t>(std::max(room, 0.0));
            truncate(right_, std::max(most / 2, most - std::min(most, left_.size())));
            truncate(left_, most - right_.size());
        }
        append(lower_, left_, V(1));
        append(upper_, right_, V(1) / pivot);
    }

    static void truncate(std::vector<candidate>& all, std::size_t most) {
        if (all.size() <= most) return;
        std::ranges::nth_element(all, all.begin() + most, std::greater(), &candidate::weight);
        all.resize(most);
    }

    void append(factor_rows<V>& to, const std::vector<candidate>& kept, V factor) {
        const int64_t total = entries() + std::ssize(kept);
        if (total > INT32_MAX) fail(errc::too_large, "ilut", "the factors pass 2^31 entries; use a lower fill_factor");
        if (const double bytes = static_cast<double>(total) * bytes_of_entry; bytes > most_bytes_)
            fail(errc::out_of_memory, "ilut",
                 "the factors may take {:.3g} GiB, which {} of the {} rows have used up; use a lower fill_factor or a "
                 "higher drop_tolerance",
                 most_bytes_ / 0x1p30, pivots_.size(), n_);
        for (const candidate& c : kept) {
            to.columns.push_back(c.column);
            to.values.push_back(row_[c.column] * factor);
        }
        to.offsets.push_back(static_cast<int>(to.columns.size()));
    }

    static constexpr double least_stand_in = 1e-8;
    /// At the peak there are three copies: an array that grows beside its double, or later the triangular plans'.
    static constexpr double bytes_of_entry = 3 * (sizeof(V) + sizeof(int));

    const monitor& listener_;
    const host_matrix<W>& a_;
    const row_order& order_;
    const lu_options& options_;
    int n_ = a_.rows();
    double most_bytes_ = most_host_bytes(options_);
    /// Of each column of A.
    std::vector<int> name_of_ = std::vector<int>(n_);
    /// Where each column is now, and the inverse of that.
    std::vector<int> step_of_ = std::vector<int>(n_), column_at_ = std::vector<int>(n_);
    factor_rows<V> lower_, upper_;
    std::vector<V> pivots_;
    /// The entries of A that have been read, and the updates since the last report.
    double read_ = 0;
    int64_t updates_ = 0;

    /// The present row. A column has an entry if it was seen at this step.
    std::vector<V> row_ = std::vector<V>(n_);
    std::vector<int> seen_at_ = std::vector<int>(n_, -1);
    /// A heap of the steps whose rows are yet to be subtracted, and the columns that have no pivot.
    std::vector<int> earlier_, later_;
    std::vector<candidate> left_, right_;
};

}  // namespace

template <scalar T>
eliminated<T> eliminate(const context& ctx, const host_matrix<widened<T>>& a, const row_order& order,
                        const lu_options& options) {
    return elimination<widened<T>>(ctx, a, order, options).template result<T>();
}

#define INSTANTIATE(T) template decltype(eliminate<T>) eliminate<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::precond::lu
