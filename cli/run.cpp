#include "run.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "trivet/error.hpp"
#include "trivet/types.hpp"

namespace trivet::cli {
namespace {

/// It lies beside libtrivet, in a build folder, an installation and a wheel alike.
std::string library_to_preload() {
    Dl_info found{};
    dladdr(version(), &found);  // the text is libtrivet's own
    const auto folder = std::filesystem::canonical(found.dli_fname).parent_path();
    std::string library = folder / "libtrivet-cusparse.so";
    if (!std::filesystem::exists(library))
        throw error(errc::io, fmt::format("trivet run: there is no {}; build trivet with CUDA 12.4 or later", library));
    if (library.find_first_of(" :") != std::string::npos)
        throw error(errc::io,
                    fmt::format("trivet run: LD_PRELOAD cannot name '{}'; install trivet under a path with no "
                                "space or colon",
                                library));
    return library;
}

}  // namespace

void run_preloaded(char** program, bool report) {
    if (!*program)
        throw error(errc::invalid_argument, "trivet run: the form is `trivet run [--report] -- PROGRAM ...`");
    // The user's come first, since a sanitizer's library must.
    const char* const earlier = std::getenv("LD_PRELOAD");
    const std::string preload = (earlier && *earlier ? fmt::format("{}:", earlier) : "") + library_to_preload();
    setenv("LD_PRELOAD", preload.c_str(), 1);
    if (report) setenv("TRIVET_REPORT", "1", 1);
    std::signal(SIGXFSZ, SIG_DFL);  // main ignores it, and the program would inherit that
    execvp(*program, program);
    throw error(errc::io, fmt::format("trivet run: cannot start '{}': {}", *program, std::strerror(errno)));
}

}  // namespace trivet::cli
