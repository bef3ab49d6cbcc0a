#pragma once

#include <chrono>

#include "arrays.hpp"

namespace trivet::python {

/// Lets a long call, which has released the GIL, stop on Ctrl-C and report to a callable that may be None.
class watch {
public:
    /// @param every_time whether no report may be skipped. Taking the GIL from a busy thread costs milliseconds.
    explicit watch(nb::handle listener, bool every_time = false) : listener_(listener), every_time_(every_time) {}

    template <class... Arguments>
    void operator()(Arguments... arguments) {
        if (!every_time_ && clock::now() < next_) return;
        const gil_held gil;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        if (!listener_.is_none()) gil.call(listener_, arguments...);
        next_ = clock::now() + pause;
    }

private:
    using clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds pause{50};

    nb::handle listener_;
    bool every_time_;
    clock::time_point next_ = clock::now() + pause;
};

}  // namespace trivet::python
