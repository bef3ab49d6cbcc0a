// The files that a command line names, and the rules among them.
#pragma once

#include <string>
#include <vector>

namespace trivet::cli {

/// What an output holds, which limits the formats that its name may ask for.
enum class content { array, sparse_matrix, chart };

/// The names are the targets of options, and empty if not given.
struct named_files {
    struct output {
        const std::string* name;
        content holds;
    };
    std::vector<const std::string*> inputs;
    std::vector<output> outputs;
};

/// Fails now, before the work, unless every output can be written, in the format of its name, and over no input and
/// no other output.
void check_outputs(const named_files& files);

}  // namespace trivet::cli
