// What the bindings of the direct solver share.
#pragma once

#include "matrix.hpp"
#include "trivet/factorize.hpp"
#include "watch.hpp"

namespace trivet::python {

/// While it lasts, a context's monitor reports to a callable too, unless that is None.
class listening {
public:
    listening(const context& ctx, nb::handle listener) : ctx_(ctx) { ctx.set_monitor(watch(listener)); }
    listening(const listening&) = delete;
    listening& operator=(const listening&) = delete;
    ~listening() { ctx_.set_monitor(watch(Py_None)); }

private:
    const context& ctx_;
};

/// Of an array on the host.
inline std::span<const std::int32_t> rows_in(const input& array) {
    return {staged<const std::int32_t>(context::cpu(1), array).vector().data, array.size()};
}

inline factorize_options ordered(factorize_options options, const std::optional<input>& permutation) {
    if (permutation) options.permutation = rows_in(*permutation);
    return options;
}

inline std::tuple<std::int64_t, std::int64_t, std::int64_t> tuple_of(const matrix_inertia& signs) {
    return {signs.positive, signs.negative, signs.zero};
}

}  // namespace trivet::python
