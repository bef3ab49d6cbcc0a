#pragma once

#include "io/host_matrix.hpp"
#include "io/text_reader.hpp"

namespace trivet::io {

/// Whether the present line is a Matrix Market banner.
bool at_banner(const text_reader& in);

/// Reads from the present line, which should be the banner, to the end of the file.
host_csr parse_matrix_market(text_reader& in);

}  // namespace trivet::io
