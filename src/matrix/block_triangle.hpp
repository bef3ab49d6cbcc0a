// What a plan keeps of a triangle of blocks. core/triangular/block_steps.hpp has the method.
#pragma once

#include "core/triangular/block_steps.hpp"
#include "matrix/runner.hpp"

namespace trivet {

template <class V, class I>
class block_triangle {
public:
    /// Takes a triangle of blocks with its diagonal, and leaves in its place the triangle of numbers, with a unit
    /// diagonal.
    block_triangle(const context& ctx, core::triangle<I>& t, core::block_storage storage)
        : storage_(storage),
          count_(t.rows),
          sources_(std::move(t.sources)),
          places_(std::move(t.diagonal)),
          repeats_(std::move(t.repeats)),
          block_rows_(ctx, sources_.size()),
          diagonal_(ctx, count_ * core::diagonal_blocks<V>::entries_of_each(storage.size)) {
        const int size = storage.size;
        const core::dependencies blocks = core::dependencies_of(t);
        core::triangle<I> numbers{count_ * size,
                                  buffer<std::int64_t>(ctx, count_ * size + 1),
                                  buffer<std::int32_t>(ctx, quotients()),
                                  buffer<I>(ctx, quotients()),
                                  buffer<I>(ctx),
                                  buffer<I>(ctx)};
        run(ctx, numbers.rows + 1, core::expand_block_rows{blocks, size, numbers.offsets.data()});
        const auto walk = walk_of<std::int64_t>(ctx, {count_, count_, blocks.entries, blocks.offsets, nullptr, 0});
        run(ctx, walk.indices(),
            core::expand_blocks<I>{walk, blocks.columns, size, numbers.offsets.data(), block_rows_.data(),
                                   numbers.columns.data(), numbers.sources.data()});
        if (t.missing_diagonal) numbers.missing_diagonal = *t.missing_diagonal * size;
        t = std::move(numbers);
    }
    block_triangle(const context& ctx, const block_triangle& other)
        : storage_(other.storage_),
          count_(other.count_),
          sources_(other.sources_.to(ctx)),
          places_(other.places_.to(ctx)),
          repeats_(other.repeats_.to(ctx)),
          block_rows_(other.block_rows_.to(ctx)),
          diagonal_(other.diagonal_.to(ctx)),
          zero_pivot_(other.zero_pivot_.to(ctx)) {}

    /// Queues the taking of the caller's values. Returns those of the triangle of numbers.
    buffer<V> take(vector_view<const V> values, core::triangle_choice choice, bool conjugate, bool zero_counts_as_one) {
        const core::given_blocks<V> given{values, storage_, choice, conjugate};
        ctx().fill_bytes(zero_pivot_.data(), 0xff, zero_pivot_.bytes());
        run(ctx(), count_,
            core::take_diagonal_blocks<V, I>{given, places_.data(), repeats_.data(), zero_counts_as_one, diagonal(),
                                             zero_pivot_.data()});
        buffer<V> found(ctx(), quotients());
        run(ctx(), sources_.size() * storage_.size,
            core::divide_blocks<V, I>{given, sources_.data(), block_rows_.data(), diagonal(), found.data()});
        return found;
    }

    /// Queues the division of b by the diagonal blocks. Returns the operands for the triangle of numbers.
    core::trsv_operands<V> divide(const core::trsv_operands<V>& io) {
        run(ctx(), count_ * io.columns, core::divide_sides<V>{diagonal(), io});
        return {{io.x.data, io.x.row_stride, io.x.column_stride}, io.x, io.columns, {1, nullptr}};
    }

    const buffer<std::uint32_t>& zero_pivot() const { return zero_pivot_; }
    std::size_t bytes() const {
        return sources_.bytes() + places_.bytes() + repeats_.bytes() + block_rows_.bytes() + diagonal_.bytes();
    }

private:
    const context& ctx() const { return diagonal_.context(); }
    std::int64_t quotients() const { return sources_.size() * storage_.size * storage_.size; }
    core::diagonal_blocks<V> diagonal() { return {diagonal_.data(), count_, storage_.size}; }

    core::block_storage storage_;
    std::int64_t count_;
    /// As the triangle of blocks had them.
    buffer<I> sources_, places_, repeats_;
    buffer<std::int32_t> block_rows_;
    buffer<V> diagonal_;
    buffer<std::uint32_t> zero_pivot_{ctx(), 1};
};

}  // namespace trivet
