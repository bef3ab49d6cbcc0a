// Products of two sparse matrices.
#include "trivet/spgemm.hpp"

#include <functional>

#include "matrix.hpp"

namespace trivet::python {
namespace {

struct planned_product {
    matrix product;
    std::function<void(const matrix& a, const matrix& b)> update;
};

/// Calls body(a, b) for views of the same types.
template <class Body>
auto with_both(const matrix& a, const matrix& b, Body body) {
    expect(a.view.index() == b.view.index(), "the types of two matrices differ");
    return a.visit([&]<class View>(View left) { return body(left, std::get<View>(b.view)); });
}

matrix multiply(const matrix& a, const matrix& b) {
    return with_both(a, b, [&](auto left, auto right) { return owning(a.ctx, spgemm(a.ctx, left, right)); });
}

planned_product analyse(const matrix& a, const matrix& b) {
    return with_both(a, b, [&]<class T, class I>(csr_view<const T, I> left, csr_view<const T, I> right) {
        const auto plan = std::make_shared<spgemm_plan<T, I>>(a.ctx, left, right);
        return planned_product{{a.ctx, plan->product(), plan}, [plan](const matrix& new_a, const matrix& new_b) {
                                   plan->update(new_a.values<T, I>(), new_b.values<T, I>());
                               }};
    });
}

}  // namespace

void bind_spgemm(nb::module_& m) {
    m.def("spgemm", multiply, without_gil());
    nb::class_<planned_product>(m, "PlannedProduct")
        .def_static("analyse", analyse, without_gil())
        .def_ro("product", &planned_product::product)
        .def(
            "update", [](const planned_product& p, const matrix& a, const matrix& b) { p.update(a, b); },
            without_gil());
}

}  // namespace trivet::python
