#pragma once

#include "io/host_dense.hpp"
#include "io/text_reader.hpp"

namespace trivet::io {

/// Rows of numbers, from the present line to the end, as numpy.savetxt, pandas, R or a spreadsheet writes them.
/// Blanks, commas or semicolons part the cells, which may be quoted; semicolons allow a decimal comma. A complex number
/// is as 1+2j or 1+2i. Headings come first and are passed over, and so is a first column whose heading is empty.
host_dense parse_table(text_reader& in);

}  // namespace trivet::io
