// A stored matrix, the strategies for it, and the system of the present one.
#pragma once

#include "core/factor/colouring.hpp"
#include "krylov/driver.hpp"
#include "matrix/sorted_matrix.hpp"
#include "precond/ageing.hpp"
#include "precond/lu/analysis.hpp"

namespace trivet::solvers {

template <scalar T>
void check_shape(const char* name, const basic_operator<T>& map, std::int64_t rows) {
    require(map.rows() == rows && map.cols() == rows, "solve", "{} is {} x {}, but must be {} x {}", name, map.rows(),
            map.cols(), rows, rows);
}

template <scalar T, sparse_index I>
class matrix_solver {
public:
    /// `m` is the caller's, or null. The set-up is expected to serve so many `solves`.
    matrix_solver(const context& ctx, csr_view<const T, I> a, solve_options options, basic_preconditioner<T>* m,
                  ownership how, double solves);
    matrix_solver(const matrix_solver&) = delete;
    matrix_solver& operator=(const matrix_solver&) = delete;
    ~matrix_solver();

    void update(vector_view<const T> values);
    void set_rtol(std::optional<double> rtol);
    void set_use_guess(bool use_guess);
    solve_result solve(vector_view<const T> b, vector_view<T> x);
    std::vector<solve_result> solve_columns(matrix_view<const T> b, matrix_view<T> x);
    /// The solver of A^H. It lasts until the next call of another member.
    matrix_solver& adjoint();

private:
    template <scalar, sparse_index>
    friend class matrix_solver;
    using wide = std::conditional_t<core::is_complex<T>, std::complex<double>, double>;

    csr_matrix<T, I> adjoint_matrix() const;
    const core::colouring& colours();
    precond::fill analyse();
    matrix_facts take_values(std::string_view routine);
    void expect(std::int64_t more);
    precond::ageing* ageing() const;
    bool is_aged() const { return ageing() && ageing()->is_aged(); }
    void renew();
    void find_left_null_space(const null_space<T>& right, double defect);
    void prepare();
    void prepare_or_decline();
    prepared_strategy<T> present_strategy(iteration<T>& work);
    solve_result solve_from(vector_view<const T> b, vector_view<T> x, const head_start<T>* start);
    bool may_widen() const;
    solve_result solve_widened(const iteration<T>& failed, vector_view<T> x);
    solve_result solve_bordered(const iteration<T>& failed, vector_view<T> x);
    real_of<T> typical_entry() const;
    bool takes_blocks() const;
    solve_result solve_one(vector_view<const T> b, vector_view<T> x);
    void solve_together(matrix_view<const T> b, matrix_view<T> x, std::span<const double> norms,
                        std::vector<solve_result>& results);

    context ctx_;
    solve_options options_;
    basic_preconditioner<T>* m_;
    sorted_matrix<T, I> a_;
    /// A matrix that is borrowed takes no new values, so it is factored once at most.
    bool one_solve_;
    core::matrix_survey survey_{};
    std::optional<core::colouring> colouring_;
    std::optional<precond::lu::analysis> analysis_;
    /// The second is empty if it is the first.
    std::optional<null_space<T>> right_null_, left_null_;
    std::unique_ptr<residual_meter<T>> meter_;
    std::optional<error_estimator<T>> estimator_;
    std::optional<chooser> choice_;
    /// False after an update that failed halfway.
    bool has_values_ = false;
    /// The solves since the last update, between the two before, and in all.
    double solves_ = 0, earlier_solves_ = 0, all_solves_ = 0;
    /// What `system_` was made for. The method plays no part.
    solve_strategy made_;
    std::unique_ptr<precond::matrix_system<T>> system_;
    /// Whether that has the present values.
    bool refreshed_ = false;
    preconditioner_report report_;
    std::unique_ptr<basic_preconditioner<T>> adjoint_m_;
    std::unique_ptr<matrix_solver> adjoint_;
    /// For the same values in double precision, once single precision has failed.
    std::unique_ptr<matrix_solver<wide, I>> widened_;
    /// For A with its null spaces as a border, once A itself has failed.
    std::unique_ptr<matrix_solver<T, std::int64_t>> bordered_;
};

}  // namespace trivet::solvers
