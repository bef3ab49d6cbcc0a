// Releasing the GIL and taking it back. While the interpreter exits, Python before 3.14 ends any other thread that asks
// for the GIL, by unwinding its stack, and that aborts the process at the first noexcept frame. Such a thread sleeps
// here until the process ends, as it does in later versions.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace trivet::python {

namespace nb = nanobind;

/// Calls a function of Python's C interface. Those throw nothing, so whatever unwinds one is the end of the thread.
template <class Function, class... Arguments>
auto enter_python(Function function, Arguments... arguments) noexcept {
    try {
        return function(arguments...);
    } catch (...) {
        for (;;) pause();
    }
}

inline thread_local PyThreadState* released_thread = nullptr;

struct gil_released {
    gil_released() { released_thread = PyEval_SaveThread(); }
    gil_released(const gil_released&) = delete;
    gil_released& operator=(const gil_released&) = delete;
    ~gil_released() { enter_python(PyEval_RestoreThread, released_thread); }
};

using without_gil = nb::call_guard<gil_released>;

/// Holds the GIL for a while, on a thread that is inside a call `without_gil`.
struct gil_held {
    gil_held() { enter_python(PyEval_RestoreThread, released_thread); }
    gil_held(const gil_held&) = delete;
    gil_held& operator=(const gil_held&) = delete;
    ~gil_held() { released_thread = PyEval_SaveThread(); }

    /// Python code gives the GIL up and asks for it again, so it may end the thread too.
    template <class... Arguments>
    nb::object call(nb::handle function, Arguments... arguments) const {
        const nb::tuple packed = nb::make_tuple(arguments...);
        PyObject* result = enter_python(PyObject_CallObject, function.ptr(), packed.ptr());
        if (!result) throw nb::python_error();
        return nb::steal(result);
    }
};

}  // namespace trivet::python
