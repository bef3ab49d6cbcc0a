#pragma once

#include "c/arguments.hpp"
#include "trivet/solve.hpp"

namespace trivet::c {

struct any_operator {
    trivet_operator given;

    template <class T>
    linear_operator<T> of() const {
        if (!given.apply) return {};
        return [given = given](vector_view<const T> x, vector_view<T> y) {
            if (const int status = given.apply(given.data, x.data, y.data); status != 0)
                fail(errc::invalid_input, "operator", "the caller's function returned {}", status);
        };
    }
};

}  // namespace trivet::c
