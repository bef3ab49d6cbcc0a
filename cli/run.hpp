#pragma once

namespace trivet::cli {

/// `trivet run`: replaces this process by `program`, a list of words that ends in null, with libtrivet-cusparse
/// preloaded.
/// @throws error if there is no such library or program.
[[noreturn]] void run_preloaded(char** program, bool report);

}  // namespace trivet::cli
