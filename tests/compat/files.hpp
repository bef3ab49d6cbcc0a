#pragma once

#include "compat/support.hpp"
#include "io/read.hpp"

namespace trivet::test {

/// A matrix of the data folder, by its file's name.
inline sparse read_matrix(const std::string& file) {
    const io::host_csr a = io::read_sparse(data_folder() / "sparse" / file);
    sparse result{a.rows, a.cols};
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
            result.entries.push_back({i, a.indices[k], a.value(k)});
    return result;
}

}  // namespace trivet::test
