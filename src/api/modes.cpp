#include "trivet/modes.hpp"

#include "api/eigs.hpp"
#include "eigen/inverses.hpp"
#include "eigen/lobpcg.hpp"
#include "eigen/lowest.hpp"
#include "eigen/transformed.hpp"
#include "matrix/rounding.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

using std::int64_t;

template <class T, class I>
void check_square_matrix(std::string_view routine, std::string_view name, csr_view<const T, I> a) {
    check_csr(routine, name, a);
    require(a.rows == a.cols, routine, "{} is {} x {}, but must be a square matrix", name, a.rows, a.cols);
    check_square(routine, a);
}

template <class T>
void check_columns(const context& ctx, std::string_view name, matrix_view<const T> x, int64_t rows) {
    check_matrix("lobpcg", name, x);
    require(x.rows == rows || x.cols == 0, "lobpcg", "{} has {} rows, but A has {}", name, x.rows, rows);
    for (int64_t j = 0; j < x.cols; ++j)
        if (!std::isfinite(norm2(ctx, x.column(j)))) fail(errc::invalid_input, "lobpcg", "{} holds NaN or Inf", name);
}

}  // namespace

template <scalar T, sparse_index I>
std::unique_ptr<basic_operator<T>> make_operator(const context& ctx, csr_view<const T, I> a) {
    check_square("make_operator", a);
    return std::make_unique<solvers::stored_operator<T>>(ctx, a, ownership::copy);
}

template <scalar T, sparse_index I>
eigs_result<T> modes(const context& ctx, csr_view<const T, I> stiffness, in<std::optional<csr_view<const T, I>>> mass,
                     int64_t k, const modes_options& options) {
    check_square_matrix("modes", "K", stiffness);
    if (mass) check_square_matrix("modes", "M", *mass);
    require(!mass || mass->rows == stiffness.rows, "modes", "K is {0} x {0}, but M is {1} x {1}", stiffness.rows,
            mass ? mass->rows : 0);
    require(k >= 0 && k <= stiffness.rows, "modes", "k is {}, but K has {} eigenvalues", k, stiffness.rows);
    require(options.tolerance.value_or(0) >= 0, "modes", "the tolerance must be 0 or more");
    require(options.route == preconditioner::automatic || options.route == preconditioner::lu ||
                options.route == preconditioner::amg,
            "modes", "the route is {}; use auto, lu or amg", name_of(options.route));
    if (const auto& ends = options.between) {
        require(std::isfinite(ends->first) && std::isfinite(ends->second) && ends->first <= ends->second, "modes",
                "the interval is from {} to {}; its ends must be finite, and ascend", ends->first, ends->second);
        require(options.route != preconditioner::amg, "modes", "an interval needs the route lu");
    }
    precond::lu::check_options(options.lu);
    if (k == 0) return no_pairs<T>(ctx, stiffness.rows);
    solvers::stored_operator<T> first(ctx, stiffness, ownership::borrow);
    std::optional<solvers::stored_operator<T>> second;
    if (mass) second.emplace(ctx, *mass, ownership::borrow);
    solvers::pencil<T> problem(ctx, first, second ? &*second : nullptr);
    problem.check_semidefinite();
    return solvers::lowest_modes(problem, k, options);
}

template <scalar T>
eigs_result<T> eigs(const context& ctx, const eigenproblem<T>& given, int64_t k, const eigs_options& options,
                    in_vector<T> start) {
    const int64_t rows = given.stiffness.rows();
    check_request(ctx, rows, k, options, start);
    check_order("eigs", "M", given.mass, rows);
    check_order("eigs", "the inverse", given.inverse, rows);
    const bool normal = given.transform == spectral_transform::normal;
    require(std::isfinite(given.sigma.value_or(0)), "eigs", "sigma is not finite");
    require(normal || given.sigma.value_or(0) != 0, "eigs", "the buckling and Cayley modes need a sigma other than 0");
    require(!given.inverse || given.sigma || given.mass, "eigs", "an inverse is given, but neither M nor sigma");
    if (k == 0) return no_pairs<T>(ctx, rows);
    solvers::pencil<T> problem(ctx, given.stiffness, given.mass, "A");
    problem.check_semidefinite(given.transform == spectral_transform::buckling);

    solvers::transformation<T> how{given.sigma, given.transform, given.inverse};
    eigs_options search = options;
    if (!how.sigma && options.which == spectrum_end::smallest_magnitude && problem.is_stored()) {
        how = {0, spectral_transform::normal, nullptr};
        search.which = spectrum_end::magnitude;
    }
    std::unique_ptr<basic_operator<T>> own;
    std::vector<std::string> notes;
    if (!how.inverse && how.sigma && problem.is_stored()) {
        auto factors = std::make_unique<solvers::factored_shift<T>>(problem, lu_options{});
        factors->factor_near(*how.sigma);
        if (given.sigma && factors->sigma() != *given.sigma)
            notes.push_back(
                fmt::format("sigma is an eigenvalue, so it was lowered by {:.2g}", *given.sigma - factors->sigma()));
        how.sigma = factors->sigma();
        how.metric = factors->metric();
        own = std::move(factors);
    } else if (!how.inverse && (how.sigma || given.mass)) {
        own = solvers::solving_inverse(problem, how.sigma);
    }
    if (own) how.inverse = own.get();
    eigs_result<T> found = solvers::transformed_lanczos(problem, how, k, search, start);
    found.notes = std::move(notes);
    return found;
}

template <scalar T>
eigs_result<T> lobpcg(const context& ctx, basic_operator<T>& stiffness, in_matrix<T> start,
                      const in<lobpcg_options<T>>& options) {
    const int64_t rows = stiffness.rows();
    check_order("lobpcg", "the mass matrix", options.mass, rows);
    check_order("lobpcg", "the preconditioner", options.preconditioner, rows);
    check_columns(ctx, "the start", start, rows);
    check_columns(ctx, "the constraints", options.constraints, rows);
    require(start.cols + options.constraints.cols <= rows, "lobpcg",
            "{} vectors and {} constraints are too many for {} rows", start.cols, options.constraints.cols, rows);
    require(options.tolerance.value_or(0) >= 0 && options.absolute_tolerance >= 0 && options.max_iterations >= 0,
            "lobpcg", "a tolerance or the limit is negative");
    if (start.cols == 0) return no_pairs<T>(ctx, rows);
    solvers::pencil<T> problem(ctx, stiffness, options.mass, "A");
    problem.check_semidefinite();
    lobpcg_options<T> own = options;
    own.preconditioner = for_own_solvers<T>(options.preconditioner);
    return solvers::lobpcg(problem, start.cols, 0, start, own);
}

#define INSTANTIATE_SCALAR(T)                                                                             \
    template eigs_result<T> eigs<T>(const context&, const eigenproblem<T>&, int64_t, const eigs_options&, \
                                    in_vector<T>);                                                        \
    template decltype(lobpcg<T>) lobpcg<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I)                                       \
    template decltype(make_operator<T, I>) make_operator<T, I>; \
    template decltype(modes<T, I>) modes<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
