#pragma once

#include <memory>
#include <variant>

#include "arrays.hpp"

namespace trivet::python {

template <class... T>
using views_of = std::variant<csr_view<const T, std::int32_t>..., csr_view<const T, std::int64_t>...>;

/// A validated CSR matrix in the memory of a context.
struct matrix {
    context ctx;
    views_of<float, double, std::complex<float>, std::complex<double>> view;
    std::shared_ptr<const void> owner;

    template <class Body>
    decltype(auto) visit(Body&& body) const {
        return std::visit(body, view);
    }
    /// The values of a matrix that has the types of the one that a plan analysed.
    template <class T, class I>
    vector_view<const T> values() const {
        const auto* a = std::get_if<csr_view<const T, I>>(&view);
        expect(a != nullptr, "the new values have another type");
        return {a->values, a->nnz};
    }
};

/// y = A x, or y = M^-1 x, for vectors in the memory of the solver's context.
struct linear_map {
    explicit linear_map(nb::dlpack::dtype scalar) : type(scalar) {}
    linear_map(const linear_map&) = delete;
    linear_map& operator=(const linear_map&) = delete;
    virtual ~linear_map() = default;
    virtual void multiply(const void* x, void* y, std::int64_t size) = 0;

    nb::dlpack::dtype type;
};

void bind_matrix(nb::module_& m);
void bind_plans(nb::module_& m);
void bind_solvers(nb::module_& m);
void bind_dense(nb::module_& m);

}  // namespace trivet::python
