#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "trivet/buffer.hpp"

namespace trivet::order {

/// Scratch arrays that are given back together. Their memory serves again, so that a host does not fault its pages in
/// anew for each.
class arena {
public:
    /// @param expected_bytes the size of the blocks that it allocates, unless one array needs more.
    arena(context ctx, std::int64_t expected_bytes) : ctx_(std::move(ctx)), block_bytes_(expected_bytes) {}

    template <class T>
    T* take(std::int64_t count) {
        constexpr std::int64_t alignment = 256;
        const std::int64_t bytes = (count * std::int64_t{sizeof(T)} / alignment + 1) * alignment;
        for (; current_ < blocks_.size() && used_ + bytes > blocks_[current_].size(); used_ = 0) ++current_;
        if (current_ == blocks_.size()) blocks_.emplace_back(ctx_, std::max(bytes, block_bytes_));
        used_ += bytes;
        return reinterpret_cast<T*>(blocks_[current_].data() + used_ - bytes);
    }
    /// Queues a copy of host memory, which must last until the next wait.
    template <class T>
    T* copy_of(std::span<const T> host) {
        T* array = take<T>(std::ssize(host));
        ctx_.copy(array, host.data(), host.size_bytes());
        return array;
    }
    void clear() { current_ = 0, used_ = 0; }

    /// Gives back, at its end, all that was taken in its lifetime.
    class scope {
    public:
        explicit scope(arena& of) : of_(of), current_(of.current_), used_(of.used_) {}
        scope(const scope&) = delete;
        scope& operator=(const scope&) = delete;
        ~scope() { of_.current_ = current_, of_.used_ = used_; }

    private:
        arena& of_;
        std::size_t current_;
        std::int64_t used_;
    };

private:
    context ctx_;
    std::int64_t block_bytes_;
    std::vector<buffer<std::byte>> blocks_;
    std::size_t current_ = 0;
    std::int64_t used_ = 0;
};

}  // namespace trivet::order
