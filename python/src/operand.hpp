// What the bindings of the eigensolvers and of least squares share.
#pragma once

#include "linear_map.hpp"
#include "matrix.hpp"
#include "watch.hpp"

namespace trivet::python {

/// A matrix, an operator or neither.
using operand = std::tuple<std::optional<matrix>, std::optional<linear_map>>;
/// The pairs that missed the tolerance, whether the search came to its end, and the notes.
using verdict = std::tuple<std::vector<std::int64_t>, bool, std::vector<std::string>>;

inline auto reporting_to(nb::handle listener) {
    return [report = watch(listener)](std::int64_t count, auto figure) mutable {
        report(count, figure);
        return true;
    };
}

void bind_rectangular(nb::module_& m);

}  // namespace trivet::python
