#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <string>

namespace trivet::cli {

/// A line on the standard error that is rewritten in place, if that is a terminal, and wiped at the end.
class progress_line {
public:
    progress_line() = default;
    progress_line(const progress_line&) = delete;
    progress_line& operator=(const progress_line&) = delete;
    ~progress_line() {
        if (shown_) std::fputs("\r\033[K", stderr);
    }

    /// Shows text() at most ten times a second.
    template <class Text>
    void update(Text text) {
        const auto now = std::chrono::steady_clock::now();
        if (!terminal_ || now < next_) return;
        next_ = now + std::chrono::milliseconds(100);
        shown_ = true;
        std::fputs(("\r\033[K" + text()).c_str(), stderr);
    }

private:
    bool terminal_ = isatty(STDERR_FILENO) != 0, shown_ = false;
    std::chrono::steady_clock::time_point next_;
};

}  // namespace trivet::cli
