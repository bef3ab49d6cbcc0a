#pragma once

#include "c/operator.hpp"
#include "trivet/factorize.hpp"

namespace trivet::c {

/// A basic_preconditioner of whichever scalar type, or none.
struct any_preconditioner {
    trivet_scalar_type type = 0;
    std::shared_ptr<void> held = {};

    template <class T>
    basic_preconditioner<T>& of() const {
        return *static_cast<basic_preconditioner<T>*>(held.get());
    }
};

}  // namespace trivet::c

struct trivet_options {
    trivet::solve_options value = {};
    trivet::c::any_operator function = {};
    trivet::c::any_preconditioner precond = {};
    /// Its `lu` is that of `value`.
    trivet::factorize_options direct = {};
    std::vector<std::int32_t> permutation = {};
};

struct trivet_precond {
    trivet::c::any_preconditioner value;
    /// Its pointers are not used again.
    trivet_csr shape;
    trivet::context ctx;
    mutable std::string report = {};
};

namespace trivet::c {

inline factorize_options direct_options(const trivet_options* given) {
    if (!given) return {};
    factorize_options options = given->direct;
    options.lu = given->value.lu;
    options.permutation = given->permutation;
    return options;
}

}  // namespace trivet::c
