#include "named_files.hpp"

#include <filesystem>
#include <set>

#include "files.hpp"
#include "io/staged_file.hpp"

namespace trivet::cli {
namespace {

namespace fs = std::filesystem;

void check_format(const std::string& name, content holds) {
    using enum io::file_format;
    const io::file_format format = io::format_of(name);
    const auto require = [&](bool fits, const char* what, const char* endings) {
        if (!fits) refuse("{}: {} cannot be written in the format of that name; end it in {}", name, what, endings);
    };
    switch (holds) {
        case content::array:
            return require(
                format == unspecified || format == matrix_market || format == npy || format == csv || format == tsv,
                "an array", ".mtx, .npy, .csv or .tsv, with .gz or .bz2 if you like");
        case content::sparse_matrix:
            return require(format == matrix_market ||
                               ((format == unspecified || format == npz) && io::packing_of(name) == io::packing::none),
                           "a sparse matrix", ".npz, .mtx, .mtx.gz or .mtx.bz2");
        case content::chart:
            return require(format == unspecified || format == svg, "a chart", ".svg");
    }
}

}  // namespace

void check_outputs(const named_files& files) {
    std::set<fs::path> taken;
    for (const named_files::output& output : files.outputs) {
        const std::string& name = *output.name;
        if (name.empty()) continue;
        std::error_code absent;
        for (const std::string* input : files.inputs)
            if (fs::is_regular_file(*input, absent) && fs::equivalent(*input, name, absent))
                refuse("writing {} would overwrite the input {}; give the result a file of its own", name, *input);
        check_format(name, output.holds);
        const io::staged_file trial(name);
        if (!trial.replaced().empty() && !taken.insert(trial.replaced()).second)
            refuse("{} is named for two results; give each its own file", name);
    }
}

}  // namespace trivet::cli
