#pragma once

#include <fmt/core.h>

#include <string_view>

#include "trivet/devices.hpp"
#include "trivet/error.hpp"

namespace trivet::io {

/// Linux grants more memory than it has and kills the process later, so sizes from outside are checked first. They
/// are doubles, whose products do not wrap.
/// @throws error with errc::too_large: "`what` needs ...; `way_out`".
inline void require_memory(double bytes, std::string_view what, std::string_view way_out = "") {
    if (const double available = host_memory_bytes(); bytes > available)
        throw error(errc::too_large,
                    fmt::format("{} needs about {:.3g} GiB of memory, and this process may take {:.3g} GiB{}{}", what,
                                bytes / 0x1p30, available / 0x1p30, way_out.empty() ? "" : "; ", way_out));
}

}  // namespace trivet::io
