// Many systems with one pattern, factored as one matrix that has them down its diagonal. Each is judged by itself, and
// one that the common pivots do not suit is set apart, with a solver of its own.
#pragma once

#include <map>

#include "direct/batch_analysis.hpp"
#include "direct/inverse.hpp"
#include "direct/queries.hpp"
#include "trivet/batch.hpp"

namespace trivet::direct {

/// Plans from the first system that can be analysed. Waits.
/// @throws error as `analyse` does, if none can.
template <scalar T>
batch_analysis analyse_batch(const std::shared_ptr<const problem>& one, vector_view<const T> values);

/// The members are those of `batch_factorization`, which checks their arguments.
template <scalar T>
class batch {
public:
    explicit batch(batch_analysis plan);

    void update(vector_view<const T> values);
    void solve(matrix_view<const T> b, matrix_view<T> x, op operation);
    std::vector<log_determinant<T>> slogdet();
    std::vector<matrix_inertia> inertia();
    void selected_inverse(vector_view<T> given, op operation);

    const batch_analysis& plan() const { return plan_; }
    const stored_pattern& pattern() const { return plan_.all->of->pattern; }
    const std::vector<system_verdict>& verdicts() const { return verdicts_; }
    /// @throws error unless the last update came to its end.
    void check_ready() const;

private:
    using V = core::native<T>;

    /// What is kept while the plan stays.
    struct stacked {
        explicit stacked(const std::shared_ptr<const analysis>& plan)
            : values(plan->of->ctx, plan->of->pattern.entries()), m(plan), refine(plan->of->pattern, values) {}

        buffer<T> values;
        factors<T> m;
        refiner<T> refine;
    };
    struct apart {
        explicit apart(const std::shared_ptr<const analysis>& plan) : own(plan) {}

        solver<T> own;
        inverter<T> inverse;
        /// Of its update.
        std::optional<error> failure;
    };

    const problem& one() const { return *plan_.one->of; }
    vector_view<T> values_of(int64_t system);
    bool plan_again(first_rows& faults);
    bool factor();
    void set_apart(int64_t system);
    void blank(int64_t system);
    std::vector<refinement_outcome> solve_together(double tolerance);
    const std::vector<refinement_outcome>& probe();
    void keep_only_stable();
    template <class Work>
    void for_each_apart(const Work& work);

    batch_analysis plan_;
    std::optional<stacked> all_;
    std::map<int64_t, apart> apart_;
    /// Of each system's common factors.
    std::vector<bool> perturbed_, definite_;
    std::vector<refinement_outcome> probe_;
    std::vector<system_verdict> verdicts_;
    bool ready_ = false;
};

}  // namespace trivet::direct
