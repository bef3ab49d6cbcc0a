#pragma once

#include "io/entries.hpp"
#include "io/text_reader.hpp"

namespace trivet::io {

/// Of a banner's word. `place` stands for it in an error.
symmetry symmetry_named(std::string_view word, std::string_view place);

/// Reads from the present line, which is the banner, to the end of the file. `exact` is as for `read_entries`.
entry_list parse_matrix_market(text_reader& in, bool exact);

}  // namespace trivet::io
