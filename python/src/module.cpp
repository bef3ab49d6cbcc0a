// trivet._core, which only the package's own Python calls. Outputs are arrays that the caller has allocated.
#include "operand.hpp"
#include "trivet/devices.hpp"

namespace trivet::python {
namespace {

nb::object exception_for(errc code) {
    switch (code) {
        case errc::invalid_argument:
        case errc::invalid_input:
            return nb::borrow(PyExc_ValueError);
        case errc::too_large:
            return nb::borrow(PyExc_OverflowError);
        case errc::out_of_memory:
            return nb::borrow(PyExc_MemoryError);
        case errc::zero_pivot:
            return nb::module_::import_("numpy.linalg").attr("LinAlgError");
        case errc::io:
            return nb::borrow(PyExc_OSError);
        default:
            return nb::borrow(PyExc_RuntimeError);
    }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const error& e) {
        // A message may quote a file's name or its bytes.
        const nb::object message = nb::bytes(e.what()).attr("decode")("utf-8", "backslashreplace");
        PyErr_SetObject(exception_for(e.code()).ptr(), message.ptr());
    }
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): Python libraries name streams by their addresses
CUstream_st* stream_at(std::uintptr_t address) { return reinterpret_cast<CUstream_st*>(address); }

/// Whatever reports its progress to the context then stops on Ctrl-C.
context watched(context ctx) {
    ctx.set_monitor(watch(Py_None));
    return ctx;
}

void bind_all(nb::module_& m) {
    nb::set_leak_warnings(false);  // contexts are cached for the life of the process
    nb::register_exception_translator(translate);
    m.def("version", version);
    m.def("gpu_count", gpu_count);
    m.def("release_gpu_memory", release_gpu_memory, without_gil());
    nb::enum_<op>(m, "Op").value("N", op::none).value("T", op::transpose).value("C", op::conjugate_transpose);
    nb::class_<context>(m, "Context")
        .def_static("cpu", [] { return watched(context::cpu()); })
        .def_static(
            "gpu", [](int ordinal, std::uintptr_t stream) { return watched(context::gpu(stream_at(stream), ordinal)); },
            without_gil())
        .def_prop_ro("name", &context::name)
        .def("synchronize", &context::synchronize, without_gil())
        .def("set_stream", [](const context& ctx, std::uintptr_t stream) { ctx.set_stream(stream_at(stream)); });
    nb::class_<linear_map>(m, "LinearMap");  // NOLINT(bugprone-unused-raii): the constructor registers it
    bind_matrix(m);
    bind_files(m);
    bind_spgemm(m);
    bind_plans(m);
    bind_multigrid(m);
    bind_nested_dissection(m);
    bind_lu(m);
    bind_factorize(m);
    bind_batch(m);
    bind_operators(m);
    bind_solvers(m);
    bind_eigen(m);
    bind_rectangular(m);
    bind_dense(m);
}

}  // namespace
}  // namespace trivet::python

NB_MODULE(_core, m) { trivet::python::bind_all(m); }
