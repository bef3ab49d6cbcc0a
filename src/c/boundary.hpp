// Where exceptions stop. Every C entry point, under trivet's name or a vendor's, ends in `record_exception`.
#pragma once

#include "trivet/trivet.h"

namespace trivet::c {

/// Inside a catch block: keeps the message for trivet_last_error, and says what kind of failure it was.
trivet_status record_exception() noexcept;

template <class Body>
trivet_status guard(Body&& body) noexcept {
    try {
        body();
        return TRIVET_SUCCESS;
    } catch (...) {
        return record_exception();
    }
}

}  // namespace trivet::c
