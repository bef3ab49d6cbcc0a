// Rows of numbers, from the present line to the end, as numpy.savetxt, pandas, R or a spreadsheet writes them.
// docs/cli.md has the rules.
#pragma once

#include "io/entries.hpp"
#include "io/host_dense.hpp"
#include "io/text_reader.hpp"

namespace trivet::io {

/// A column of numbers.
struct table_column {
    /// Its cells in the rows of headings, in lower case.
    std::vector<std::string> names;
    /// `imag` is empty unless one is complex.
    std::vector<double> real, imag;
    /// The first line whose number is not whole, or is negative; else 0.
    std::int64_t first_non_index = 0;
    /// Whether the comma before it may be a decimal comma, and whether an exponent or a leading zero then suggests so.
    bool may_be_decimals = true, looks_like_decimals = false;
};

struct table {
    std::vector<table_column> columns;
    /// With the columns of text, which are left out.
    std::size_t width = 0;
    /// The first row's line, and an empty one between the rows or else the last of the headings, or 0.
    std::int64_t first_line = 0, passed_line = 0;
    std::string passed_text;
};

table read_table(text_reader& in);

/// The columns, less one that labels the rows. `length`, unless 0, says that they are vectors of so many elements.
host_dense parse_table(text_reader& in, std::int64_t length);

/// Rows of "row, column, value".
entry_list parse_triplets(text_reader& in);

}  // namespace trivet::io
