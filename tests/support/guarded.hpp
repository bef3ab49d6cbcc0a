// Arrays with guard bytes on both sides, at addresses that have only the alignment of their type.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "trivet/buffer.hpp"

namespace trivet::test {

using bytes = std::vector<std::byte>;

template <class T>
bytes bytes_of(const std::vector<T>& v) {
    const auto* first = reinterpret_cast<const std::byte*>(v.data());
    return {first, first + v.size() * sizeof(T)};
}

/// Starts as junk, which is NaN in every floating-point type, and fails the test at its end if a guard has changed.
class guarded {
public:
    static constexpr unsigned char junk = 0xff;

    /// The array starts `shift` bytes after a multiple of 64.
    guarded(const context& ctx, std::int64_t size, std::int64_t shift)
        : front_(guard + shift), size_(size), memory_(ctx, front_ + size + guard) {
        ctx.fill_bytes(memory_.data(), junk, memory_.bytes());
    }
    guarded(const context& ctx, const bytes& contents, std::int64_t shift) : guarded(ctx, std::ssize(contents), shift) {
        assign(contents);
    }
    guarded(const guarded&) = delete;
    guarded& operator=(const guarded&) = delete;
    ~guarded() {
        EXPECT_TRUE(is_junk(read(0, front_))) << "a write before the array";
        EXPECT_TRUE(is_junk(read(front_ + size_, guard))) << "a write after the array";
    }

    template <class T>
    T* as() {
        return reinterpret_cast<T*>(memory_.data() + front_);
    }
    void assign(const bytes& contents) {
        memory_.context().copy(as<std::byte>(), contents.data(), contents.size());
        memory_.context().synchronize();
    }
    bytes contents() const { return read(front_, size_); }

    static bool is_junk(const bytes& some) { return std::ranges::count(some, std::byte{junk}) == std::ssize(some); }

private:
    static constexpr std::int64_t guard = 256;

    bytes read(std::int64_t first, std::int64_t count) const {
        bytes host(count);
        memory_.context().copy(host.data(), memory_.data() + first, host.size());
        memory_.context().synchronize();
        return host;
    }

    std::int64_t front_, size_;
    buffer<std::byte> memory_;
};

}  // namespace trivet::test
