// The symbolic phase, as a value that never changes.
#pragma once

#include "direct/pivots.hpp"
#include "direct/scaling.hpp"
#include "direct/schedule.hpp"
#include "direct/singletons.hpp"

namespace trivet::direct {

/// What all the analyses of one matrix have in common.
struct problem {
    context ctx;
    /// Their `permutation` views the next member.
    factorize_options options;
    std::vector<int32_t> permutation;
    stored_pattern pattern;
    /// The systems that a batch will make of it.
    int64_t copies;
};

/// Copies the permutation.
std::shared_ptr<const problem> pose(const context& ctx, const factorize_options& options, stored_pattern pattern,
                                    int64_t copies = 1);

/// The entries that the fronts hold. An inversion needs them all.
enum class coverage : bool { least_fill, all_entries };

struct analysis {
    std::shared_ptr<const problem> of;
    scaling_rule scaling;
    pivot_sequence sequence;
    coverage covers;
    /// The analysis from A's entries alone, if this one comes from a search. Every search starts from that.
    std::shared_ptr<const analysis> planned = {};
    schedule work = {};
    int tile = 0;
    /// In the caller's memory: A's row and column of each step, and the shears if there are any.
    const int32_t *rows = nullptr, *columns = nullptr;
    const core::shear* shears = nullptr;
    /// Also there: the positions of entries that the factors leave out, and that must stay zero.
    std::span<const int32_t> left_out = {};
    singleton_couplings couplings = {};
    factorization_report prediction = {};
    /// The prediction's bytes, without what the ordering took for a time.
    double held_bytes = 0;

    core::symmetry kind() const { return scaling.kind; }
    int sides() const { return kind() == core::symmetry::general ? 2 : 1; }
};

/// Whether the fronts hold every stored entry in its own place, if they cover them all. Waits.
inline bool has_every_side(const analysis& plan) { return plan.sides() == 2 || plan.of->pattern.is_mirrored(); }

/// Both wait, and take the values in the pattern's own order.
/// @throws error with errc::out_of_memory if the factors would not fit.
template <scalar T>
std::shared_ptr<const analysis> analyse(std::shared_ptr<const problem> of, const buffer<T>& values,
                                        factorization_kind kind, coverage covers);

struct searched_analysis {
    std::shared_ptr<const analysis> found;
    /// Rows that the search, or the pattern itself, left with nothing but zeros.
    std::vector<int32_t> zero_rows;
};

template <scalar T>
searched_analysis analyse_by_search(const std::shared_ptr<const analysis>& earlier, const buffer<T>& values,
                                    double threshold);

/// A pivot should have this share of its row's and its column's largest entries, unless the caller names another.
inline constexpr double default_pivot_threshold = 0.01;

/// Refuses a job of so many bytes if its `share` does not fit. With a share below 1, the bytes are a lower bound.
void check_room(const problem& of, double bytes, double share = 1);
[[noreturn]] void refuse_asymmetry(factorization_kind kind, int64_t row);
[[noreturn]] void refuse_size(double bytes, std::optional<double> limit, bool is_lower_bound = false);

}  // namespace trivet::direct
