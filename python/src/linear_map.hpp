// Operators and preconditioners of any scalar type, as Python holds them.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "arrays.hpp"
#include "matrix.hpp"
#include "trivet/solve.hpp"

namespace trivet::python {

template <class T>
class function_map final : public basic_preconditioner<T> {
public:
    function_map(std::int64_t rows, linear_operator<T> function, linear_operator<T> adjoint)
        : rows_(rows), function_(std::move(function)), adjoint_(std::move(adjoint)) {}

    std::int64_t rows() const override { return rows_; }
    void apply(vector_view<const T> x, vector_view<T> y) override { function_(x, y); }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override { adjoint_(x, y); }

private:
    std::int64_t rows_;
    linear_operator<T> function_, adjoint_;
};

template <class... T>
using maps_of = std::variant<std::shared_ptr<basic_preconditioner<T>>...>;

/// y = A x, or y = M^-1 x, for vectors in the memory of the solver's context.
struct linear_map {
    maps_of<float, double, std::complex<float>, std::complex<double>> map;

    template <class T>
    static linear_map of(std::int64_t rows, linear_operator<T> function, linear_operator<T> adjoint) {
        return {std::make_shared<function_map<T>>(rows, std::move(function), std::move(adjoint))};
    }
    /// Calls body(the basic_preconditioner<T>).
    template <class Body>
    decltype(auto) visit(Body&& body) const {
        return std::visit([&](const auto& pointer) { return body(*pointer); }, map);
    }
    template <class T>
    basic_preconditioner<T>& as() const {
        const auto* pointer = std::get_if<std::shared_ptr<basic_preconditioner<T>>>(&map);
        expect(pointer != nullptr, "an operator has another type than the vectors");
        return **pointer;
    }
};

/// An array that may be None, as the library takes it. `owners` keeps its copy alive, if a GPU needs one.
any_matrix_view view_of(const context& ctx, const std::optional<input>& array,
                        std::vector<std::shared_ptr<void>>& owners);

/// Points the options of multigrid at Python's arrays. The result keeps their copies alive, if a GPU needs any.
[[nodiscard]] std::vector<std::shared_ptr<void>> attach_arrays(const context& ctx, amg_options& options,
                                                               const std::optional<input>& coordinates,
                                                               const std::optional<input>& near_nullspace);

/// The same for the options of schur.
void attach_fields(const context& ctx, schur_options& options, const std::optional<input>& fields,
                   const std::optional<matrix>& complement, std::vector<std::shared_ptr<void>>& owners);

}  // namespace trivet::python
