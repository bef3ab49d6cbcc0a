#pragma once

#include <fmt/core.h>

#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "io/staged_file.hpp"

struct gzFile_s;

namespace trivet::io {

/// Fills a staged file, and packs it as its name says. The file is whole only after `close`.
class byte_sink {
public:
    explicit byte_sink(const staged_file& file);

    void write(std::string_view bytes);
    template <class... Arguments>
    void print(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
        fmt::format_to(std::back_inserter(pending_), text, std::forward<Arguments>(arguments)...);
        if (pending_.size() >= chunk_bytes) flush();
    }
    void close();

private:
    /// A little less than bzip2's largest block.
    static constexpr std::size_t chunk_bytes = 890'000;

    void flush();

    const staged_file& file_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> out_;
    std::string pending_;
};

}  // namespace trivet::io
