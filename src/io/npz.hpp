#pragma once

#include <string_view>
#include <variant>

#include "io/byte_source.hpp"
#include "io/host_dense.hpp"

namespace trivet::io {

inline constexpr std::string_view npz_signature = "PK\x03\x04";

/// What scipy.sparse.save_npz writes, in any of its formats, or numpy.savez's archive of one array.
std::variant<host_csr, host_dense> parse_npz(byte_source& source);

}  // namespace trivet::io
