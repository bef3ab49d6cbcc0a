// A preconditioner that was made for older values costs less to update, and more iterations. This says when to make it
// anew.
#pragma once

#include <algorithm>
#include <optional>

namespace trivet::precond {

/// Costs are counted in applications.
class ageing {
public:
    /// Whether the last update kept what was made for older values.
    bool is_aged() const { return periods_ > 0; }
    /// To make it anew costs so much more than to keep it. Without a price, every update does.
    void may_age(std::optional<double> renewal) { renewal_ = renewal; }
    /// It has proved too old. The next update renews it, and so do more after each such failure in a row.
    void retire() {
        forced_ = next_forced_;
        next_forced_ *= 2;
    }

    void count_applications(double count) { last_ += count; }
    /// For each update. The mean cost of the periods between updates, with the renewal, is least if that comes once the
    /// last period has cost more than the mean.
    bool is_due() {
        if (is_aged() && forced_ == 0) next_forced_ = 1;
        total_ += last_;
        const bool due = !renewal_ || forced_ > 0 || last_ * (periods_ + 1) > total_ + *renewal_;
        forced_ = std::max(forced_ - 1, 0.0);
        periods_ = due ? 0 : periods_ + 1;
        total_ = due ? 0 : total_;
        last_ = 0;
        return due;
    }

private:
    std::optional<double> renewal_;
    /// Since the last renewal: the updates, the applications before the last of them, and those after.
    double periods_ = 0, total_ = 0, last_ = 0;
    double forced_ = 0, next_forced_ = 1;
};

}  // namespace trivet::precond
