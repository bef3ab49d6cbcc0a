// MAGMA's queue, and its two ways of reporting a failure.
#pragma once

#include <magmasparse.h>

#include <initializer_list>

#include "common/checks.hpp"
#include "common/device.hpp"

struct magma_queue : trivet::compat::lane {
    using lane::lane;
};

namespace trivet::compat {

/// A null queue is the current device's default stream.
inline lane lane_of(magma_queue_t queue) { return queue ? *queue : lane(); }

magma_int_t to_magma(fault kind);
void print_failure(const char* routine);

/// For a routine that returns a status.
template <class Body>
magma_int_t magma_call(Body&& body) noexcept {
    return to_magma(guard(body));
}

/// For a routine that returns none, and so can only print.
template <class Body>
void magma_void_call(const char* routine, Body&& body) noexcept {
    if (guard(body) != fault::none) print_failure(routine);
}

struct argument_check {
    int position;
    bool legal;
};

/// Reports the first illegal argument through magma_xerbla.
bool all_legal(const char* routine, std::initializer_list<argument_check> checks);

template <class T>
standard<T> value_of(T scalar) {
    if constexpr (std::is_class_v<T>)
        return {scalar.x, scalar.y};
    else
        return scalar;
}

/// `count` elements of `element_bytes` each, and one byte at least.
void* allocate(magma_location_t location, std::size_t count, std::size_t element_bytes);

}  // namespace trivet::compat
