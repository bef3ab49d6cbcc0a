#pragma once

#include <rocsolver/rocsolver.h>

#include <cstddef>
#include <optional>
#include <span>

#include "common/checks.hpp"
#include "common/device.hpp"
#include "trivet/buffer.hpp"

struct _rocblas_handle : trivet::compat::lane {  // NOLINT(bugprone-reserved-identifier): rocBLAS's name
    rocblas_pointer_mode pointer_mode = rocblas_pointer_mode_host;
    /// While a query is open, the largest need so far.
    std::optional<std::size_t> queried_bytes;
    /// Empty unless the caller has fixed it.
    std::span<std::byte> workspace;
    /// The memory behind `workspace`, unless that is the caller's.
    std::optional<trivet::buffer<std::byte>> own_workspace;
};

namespace trivet::compat {

rocblas_status to_rocblas(fault kind);

/// `body` may return a status of its own.
template <class Body>
rocblas_status rocblas_call(Body&& body) noexcept {
    rocblas_status status = rocblas_status_success;
    const fault kind = guard([&] {
        if constexpr (std::is_void_v<decltype(body())>)
            body();
        else
            status = body();
    });
    return kind == fault::none ? status : to_rocblas(kind);
}

/// A solver's answer to an open size query.
rocblas_status record_need(_rocblas_handle& handle, std::size_t bytes);

/// The handle's context, which for the life of this object takes its scratch from a fixed workspace while that lasts.
class working_context : public context {
public:
    /// @throws refusal if the workspace is fixed at less than `least_bytes`.
    working_context(const _rocblas_handle& handle, std::size_t least_bytes);
    working_context(const working_context&) = delete;
    working_context& operator=(const working_context&) = delete;
    ~working_context();
};

}  // namespace trivet::compat
