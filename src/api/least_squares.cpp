#include "krylov/least_squares.hpp"

#include "matrix/contiguous.hpp"
#include "matrix/rectangular.hpp"
#include "matrix/vector.hpp"
#include "runtime/checks.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

constexpr std::string_view routine = "least_squares";

template <class T>
least_squares_result checked(const context& ctx, basic_operator<T>& a, double most_norm, vector_view<const T> b,
                             vector_view<T> x, const least_squares_options& o, vector_view<real_of<T>> variances) {
    check_vector(routine, "b", b, a.rows(), "rows");
    check_vector(routine, "x", x, a.cols(), "columns");
    if (variances.size != 0) check_vector(routine, "variances", variances, a.cols(), "columns");
    require(x.data != b.data || x.size == 0 || b.size == 0, routine, "x is b; give x its own memory");
    require(o.method == least_squares_method::lsmr || o.method == least_squares_method::lsqr, routine,
            "the method is out of range");
    require(std::isfinite(o.damping), routine, "the damping is not finite");
    require(o.a_tolerance.value_or(0) >= 0 && o.b_tolerance.value_or(0) >= 0, routine, "a tolerance must be 0 or more");
    require(o.most_condition >= 0 && o.max_iterations.value_or(0) >= 0, routine, "a limit must be 0 or more");
    if (!std::isfinite(norm2(ctx, b))) fail(errc::invalid_input, routine, "b holds NaN or Inf");
    if (o.use_guess && !std::isfinite(norm2<T>(ctx, x)))
        fail(errc::invalid_input, routine, "the guess holds NaN or Inf");
    contiguous right(ctx, b);
    contiguous solution(ctx, x);
    contiguous diagonal(ctx, variances);
    const double damped = std::hypot(most_norm, o.damping * std::sqrt(static_cast<double>(a.cols())));
    const least_squares_result r =
        solvers::bidiagonalise<T>(ctx, a, damped, right.view(), solution.view(), o, diagonal.view());
    solution.deliver();
    diagonal.deliver();
    ctx.synchronize();
    return r;
}

}  // namespace

const char* name_of(least_squares_stop stop) {
    constexpr std::array names{
        "the start is a solution",    "solved",     "minimised",      "ill-conditioned", "solved but for rounding",
        "minimised but for rounding", "stagnation", "iteration limit"};
    const auto place = static_cast<std::size_t>(stop);
    return place < names.size() ? names[place] : "unknown";
}

template <scalar T, sparse_index I>
least_squares_result least_squares(const context& ctx, csr_view<const T, I> a, in_vector<T> b, in<vector_view<T>> x,
                                   const least_squares_options& options, in<vector_view<real_of<T>>> variances) {
    check_csr(routine, "A", a);
    return checked<T>(ctx, *rectangular_operator(ctx, a), norm2<T>(ctx, {a.values, a.nnz}), b, x, options, variances);
}

template <scalar T>
least_squares_result least_squares(const context& ctx, basic_operator<T>& a, in_vector<T> b, in<vector_view<T>> x,
                                   const least_squares_options& options, in<vector_view<real_of<T>>> variances) {
    return checked<T>(ctx, a, HUGE_VAL, b, x, options, variances);
}

#define INSTANTIATE_ON(T, ...)                                                                                \
    template least_squares_result least_squares<T>(const context&, __VA_ARGS__, in_vector<T>, vector_view<T>, \
                                                   const least_squares_options&, vector_view<real_of<T>>);
#define INSTANTIATE_OPERATOR(T) INSTANTIATE_ON(T, basic_operator<T>&)
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_OPERATOR)
#define INSTANTIATE(T, I) INSTANTIATE_ON(T, csr_view<const T, I>)
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
