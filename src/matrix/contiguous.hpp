#pragma once

#include "core/matrix/selection_steps.hpp"
#include "matrix/runner.hpp"

namespace trivet {

/// Queues a copy between vectors of one length, and of any strides and precisions.
template <class From, class To>
void copy_values(const context& ctx, vector_view<From> from, vector_view<To> to, bool conjugate = false) {
    using step = core::convert_values<core::native<std::remove_const_t<From>>, core::native<To>>;
    run(ctx, to.size, step{core::to_native(from), core::to_native(to), conjugate});
}

/// The elements of a vector side by side: its own if they are so already, else a copy.
template <class T>
class contiguous {
public:
    contiguous(const context& ctx, vector_view<T> v) : given_(v), copy_(ctx, v.stride == 1 ? 0 : v.size) {
        if (copy_.size() > 0) copy_values(ctx, v, copy_.view());
    }
    T* data() { return copy_.size() > 0 ? copy_.data() : given_.data; }
    vector_view<T> view() { return {data(), given_.size}; }
    /// Queues the copy back.
    void deliver() {
        if (copy_.size() > 0) copy_values(copy_.context(), copy_.cview(), given_);
    }

private:
    vector_view<T> given_;
    buffer<std::remove_const_t<T>> copy_;
};

}  // namespace trivet
