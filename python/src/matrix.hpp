#pragma once

#include <memory>
#include <variant>

#include "arrays.hpp"
#include "trivet/csr.hpp"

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
    /// The same for a matrix that is known to have the scalar type T.
    template <class T, class Body>
    void visit_as(Body&& body) const {
        const auto* narrow = std::get_if<csr_view<const T, std::int32_t>>(&view);
        const auto* wide = std::get_if<csr_view<const T, std::int64_t>>(&view);
        expect(narrow || wide, "a matrix has another type than the vectors");
        narrow ? body(*narrow) : body(*wide);
    }
    /// The values of a matrix that has the types of the one that a plan analysed.
    template <class T, class I>
    vector_view<const T> values() const {
        const auto* a = std::get_if<csr_view<const T, I>>(&view);
        expect(a != nullptr, "the new values have another type");
        return {a->values, a->nnz};
    }
};

template <class T, class I>
matrix owning(const context& ctx, csr_matrix<T, I> a) {
    const auto owner = std::make_shared<csr_matrix<T, I>>(std::move(a));
    return {ctx, owner->cview(), owner};
}

void bind_matrix(nb::module_& m);
void bind_files(nb::module_& m);
void bind_spgemm(nb::module_& m);
void bind_plans(nb::module_& m);
void bind_multigrid(nb::module_& m);
void bind_nested_dissection(nb::module_& m);
void bind_lu(nb::module_& m);
void bind_factorize(nb::module_& m);
void bind_batch(nb::module_& m);
void bind_operators(nb::module_& m);
void bind_solvers(nb::module_& m);
void bind_eigen(nb::module_& m);
void bind_dense(nb::module_& m);

}  // namespace trivet::python
