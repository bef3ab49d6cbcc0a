#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "trivet/context.hpp"
#include "trivet/error.hpp"
#include "trivet/views.hpp"

namespace trivet {

/// Owns an array in a context's memory. Allocation and release are ordered on the context's stream.
/// The host may touch the elements only if the context is a CPU.
template <class T>
class buffer {
public:
    /// Leaves the elements uninitialised.
    explicit buffer(trivet::context ctx, std::int64_t size = 0) : context_(std::move(ctx)), size_(size) {
        if (size < 0) throw error(errc::invalid_argument, "trivet::buffer: the size is " + std::to_string(size));
        if (size > std::numeric_limits<std::int64_t>::max() / std::int64_t{sizeof(T)})
            throw error(errc::out_of_memory, "trivet::buffer: no memory holds " + std::to_string(size) + " elements");
        data_ = static_cast<T*>(context_.allocate(bytes()));
    }
    /// Copies host memory, and waits.
    buffer(trivet::context ctx, std::span<const T> host) : buffer(std::move(ctx), std::ssize(host)) {
        context_.copy(data_, host.data(), bytes());
        context_.synchronize();
    }
    buffer(buffer&& other) noexcept
        : context_(other.context_),  // NOLINT(performance-move-constructor-init): `other` stays usable
          size_(std::exchange(other.size_, 0)),
          data_(std::exchange(other.data_, nullptr)) {}
    buffer& operator=(buffer&& other) noexcept {
        std::swap(context_, other.context_);
        std::swap(size_, other.size_);
        std::swap(data_, other.data_);
        return *this;
    }
    ~buffer() { context_.deallocate(data_); }

    const trivet::context& context() const { return context_; }
    std::int64_t size() const { return size_; }
    std::size_t bytes() const { return static_cast<std::size_t>(size_) * sizeof(T); }
    T* data() { return data_; }
    const T* data() const { return data_; }
    T* begin() { return data_; }
    const T* begin() const { return data_; }
    T* end() { return data_ + size_; }
    const T* end() const { return data_ + size_; }
    T& operator[](std::int64_t i) { return data_[i]; }
    const T& operator[](std::int64_t i) const { return data_[i]; }
    vector_view<T> view() { return {data_, size_}; }
    vector_view<const T> view() const { return {data_, size_}; }
    vector_view<const T> cview() const { return {data_, size_}; }

    /// A copy in the memory of `ctx`. Waits.
    buffer to(const trivet::context& ctx) const {
        buffer result(ctx, size_);
        context_.synchronize();
        const trivet::context& mover = ctx.is_gpu() ? ctx : context_;
        mover.copy(result.data_, data_, bytes());
        mover.synchronize();
        return result;
    }
    /// A copy on the host. Waits.
    std::vector<T> to_host() const {
        std::vector<T> host(static_cast<std::size_t>(size_));
        context_.copy(host.data(), data_, bytes());
        context_.synchronize();
        return host;
    }

private:
    trivet::context context_;
    std::int64_t size_ = 0;
    T* data_ = nullptr;
};

template <class T>
buffer(context, const std::vector<T>&) -> buffer<T>;

}  // namespace trivet
