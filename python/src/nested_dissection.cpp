// Fill-reducing orders.
#include "trivet/nested_dissection.hpp"

#include "matrix.hpp"

namespace trivet::python {
namespace {

void dissect(const matrix& a, bool quick, const output& order) {
    a.visit([&]<class T, class I>(csr_view<const T, I> view) {
        const staged<I> out(a.ctx, order);
        nested_dissection(a.ctx, view, out.vector(), quick ? dissection_effort::quick : dissection_effort::least_fill);
        out.deliver();
    });
}

}  // namespace

void bind_nested_dissection(nb::module_& m) { m.def("nested_dissection", dissect, without_gil()); }

}  // namespace trivet::python
