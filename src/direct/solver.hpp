// Decides when factors may be believed, and what to try when they may not.
#pragma once

#include "direct/refinement.hpp"

namespace trivet::direct {

/// The members are those of `factorization`, which checks their arguments.
template <scalar T>
class solver {
public:
    explicit solver(const std::shared_ptr<const analysis>& plan);

    /// The values are in the order of the given matrix, or of the stored one.
    void update(vector_view<const T> values, bool as_stored = false);
    refinement_report solve(matrix_view<const T> b, matrix_view<T> x, op operation, bool accept_nearly_singular);
    void apply(matrix_view<const T> b, matrix_view<T> x, op operation);
    matrix_inertia inertia();

    /// Queues A^-T on the stored pattern. Returns false if symmetric factors lack the mirror of an entry.
    bool invert(buffer<T>& inverse);

    /// Factors whose product is A but for rounding.
    factors<T>& stable_factors();
    /// The same, once `report` says for certain whether A is singular.
    factors<T>& examined_factors();
    /// Stable factors as L and U alone.
    factors<T>& triangular_factors();

    const problem& of() const { return *plan_->of; }
    const std::shared_ptr<const analysis>& plan() const { return plan_; }
    int64_t updates() const { return updates_; }
    const buffer<T>& values() const { return values_; }
    const factorization_report& report() const { return report_; }
    /// @throws error unless the last update succeeded.
    void check_ready() const;
    /// @throws error if A is exactly singular or, unless that is accepted, nearly so.
    void check_regular(bool accept_nearly_singular) const;

private:
    using V = core::native<T>;
    using sizes = pivot_sizes<real_of<T>>;

    void follow(std::shared_ptr<const analysis> plan);
    void start_again(factorization_kind kind, coverage covers);
    void factor_as_planned();
    void factor(core::pivot_floor<V> floor);
    void factor_as_definite();
    bool settle_without_pivoting();
    bool pivot();
    const refinement_outcome& probe();
    bool has_one_sign() const;
    bool is_stable();
    void examine_if_suspect();
    void examine();
    void record_regular();
    void record_singular(std::optional<int64_t> row = {});

    std::shared_ptr<const analysis> plan_;
    buffer<T> values_;
    std::optional<factors<T>> factors_;
    refiner<T> refiner_;
    core::pivot_survey survey_{};
    factorization_report report_;
    /// What is known of the present factors.
    struct findings {
        bool stable = false, zeros_stand_out = false;
        /// The solve of a random b.
        std::optional<refinement_outcome> probe;
        /// Once it is settled whether A is singular.
        std::optional<matrix_inertia> signs;
    } known_;
    /// That of the last search on the present values; 0 if there has been none.
    double threshold_ = 0;
    int64_t updates_ = 0;
    bool ready_ = false, is_first_ = true;
};

}  // namespace trivet::direct
