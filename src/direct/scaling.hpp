// A scaled to size 1, on the caller's device.
#pragma once

#include "core/front/plan.hpp"
#include "direct/stored_pattern.hpp"
#include "matrix/runner.hpp"

namespace trivet::direct {

/// The part of a scaling that stays from one set of values to the next. Its arrays are in the caller's memory.
struct scaling_rule {
    core::symmetry kind;
    /// As in `core::symmetric_scales`.
    bool saddle;
    /// The columns' scales. With symmetry they are only the start for rows and columns alike, and may be empty.
    buffer<double> base;
};

/// Whether no two rows without a diagonal are coupled. Waits.
template <scalar T>
bool is_saddle_point(const stored_pattern& a, const buffer<T>& stored);

/// Queues the scales that give each column the size 1, once each row has it.
template <scalar T>
buffer<double> equal_columns(const stored_pattern& a, const buffer<T>& stored);

template <scalar T>
class scaled_matrix {
public:
    scaled_matrix(const context& ctx, const stored_pattern& a)
        : a_(&a), values_(ctx, a.entries()), scales_(ctx, a.rows()) {}

    /// Queues the scaling, and returns the findings of `core::scale_values`. The rule must outlast the use of the
    /// scales.
    first_rows scale(const scaling_rule& rule, const buffer<T>& stored);
    /// The same for one system. Waits, and returns the first row that lacks the rule's symmetry.
    /// @throws error with errc::invalid_input if a value is not finite.
    std::optional<int64_t> assign(const scaling_rule& rule, const buffer<T>& stored);

    /// Whether a diagonal entry is not above the threshold. Waits.
    bool has_weak_diagonal(double threshold) const;

    csr_view<const T, int32_t> view() const { return a_->with(values_.data()); }
    const double* row_scales() const { return scales_.data(); }
    const double* column_scales() const { return column_scales_; }

private:
    const stored_pattern* a_;
    buffer<T> values_;
    buffer<double> scales_;
    const double* column_scales_ = nullptr;
};

}  // namespace trivet::direct
