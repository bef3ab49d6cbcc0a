#include "api/eigs.hpp"
#include "eigen/general.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {

template <scalar T>
general_eigs_result<T> general_eigs(const context& ctx, const general_eigenproblem<T>& problem, std::int64_t k,
                                    const general_eigs_options& o, in_vector<T> start) {
    const std::int64_t rows = problem.matrix.rows();
    check_order("eigs", "A", &problem.matrix, rows);
    check_order("eigs", "M", problem.mass, rows);
    check_order("eigs", "the inverse", problem.inverse, rows);
    check_request(ctx, rows, k, {spectrum_end::largest, o.tolerance, o.basis, o.max_products, o.max_restarts}, start);
    require(o.which >= plane_end::largest_magnitude && o.which <= plane_end::smallest_imaginary, "eigs",
            "`which` is out of range");
    require(std::isfinite(std::abs(problem.sigma.value_or(0))), "eigs", "sigma is not finite");
    require(!problem.inverse || problem.sigma || problem.mass, "eigs", "an inverse is given, but neither M nor sigma");
    require(problem.part == inverse_part::whole || std::imag(problem.sigma.value_or(0)) != 0, "eigs",
            "a part of the inverse needs a sigma that is not real");
    if (k == 0) return {.values = {}, .vectors = buffer<std::complex<real_of<T>>>(ctx), .complete = true};
    return solvers::general_pairs(ctx, problem, k, o, start);
}

#define INSTANTIATE(T) template decltype(general_eigs<T>) general_eigs<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet
