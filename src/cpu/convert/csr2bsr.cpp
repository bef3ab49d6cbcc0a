// CSR to BSR, one block row at a time: a small hash table finds its distinct block columns, those are sorted, and its
// blocks are cleared and filled while they are in cache. Nothing is sized by the width of the matrix.
#include "cpu/convert/csr2bsr.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include "core/convert/divider.hpp"
#include "cpu/convert/duplicates.hpp"
#include "cpu/shares.hpp"
#include "cpu/simd.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

/// Numbers the distinct block columns of one block row after another, in the order that they first occur.
template <class I>
class block_finder {
public:
    block_finder(core::pattern<I> a, block_shape block) : a_(a), block_(block), by_width_(block.cols) {}

    /// Returns how many block row `i` has.
    template <bool KeepNumbers>
    I find(std::int64_t i) {
        const std::int64_t begin = a_.begin(i * block_.rows), end = a_.begin(std::min((i + 1) * block_.rows, a_.rows));
        const auto most = static_cast<std::size_t>(std::min(end - begin, a_.cols / block_.cols + 1));
        // An eighth full at most, as long as that fits the first-level cache: a collision is a mispredicted branch.
        const int bits = static_cast<int>(std::bit_width(most)) + (most < 512 ? 3 : 1);
        if (table_.size() < std::size_t{1} << bits) table_.resize(std::size_t{1} << bits);
        if (keys_.size() <= most) keys_.resize(2 * most + 1);
        if (KeepNumbers && std::ssize(numbers_) < end - begin) numbers_.resize(2 * (end - begin));

        const core::divider by_width = by_width_;
        const I *indices = a_.indices, base = a_.base, earlier = found_;
        const std::size_t mask = (std::size_t{1} << bits) - 1;
        I *keys = keys_.data(), *numbers = numbers_.data(), found = earlier;
        slot* table = table_.data();
        for (std::int64_t k = begin; k < end; ++k) {
            const I key = by_width(indices[k] - base);
            std::size_t at = static_cast<std::uint64_t>(key) * golden_ratio >> (64 - bits);
            while ((table[at].serial > earlier) & (table[at].key != key)) at = (at + 1) & mask;
            const bool fresh = table[at].serial <= earlier;
            keys[found - earlier] = key;
            found += fresh;
            const I serial = fresh ? found : table[at].serial;
            table[at] = {key, serial};
            if constexpr (KeepNumbers) numbers[k - begin] = serial - earlier - 1;
        }
        found_ = found;
        return found - earlier;
    }

    /// Calls place(number, key, rank) for each of the `count` block columns just found. `scratch` has room for them.
    template <class Place>
    void rank(I count, I* scratch, Place place) const {
        const I* keys = keys_.data();
        // Counting the smaller keys has no branch to mispredict, and beats a sort on up to a few hundred.
        const auto by_counting = [=]<int>() TRIVET_INLINE {
            for (I u = 0; u < count; ++u) {
                I smaller = 0;
                for (I v = 0; v < count; ++v) smaller += keys[v] < keys[u];
                place(u, keys[u], smaller);
            }
        };
        if (count < 16) return by_counting.template operator()<0>();
        if (count <= 256) return with_widest_vectors(by_counting);
        std::iota(scratch, scratch + count, 0);
        std::sort(scratch, scratch + count, [keys](I u, I v) { return keys[u] < keys[v]; });
        for (I r = 0; r < count; ++r) place(scratch[r], keys[scratch[r]], r);
    }

    /// The number of each entry's block column.
    const I* numbers() const { return numbers_.data(); }

private:
    static constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

    /// Serial numbers run on across block rows, so one from an earlier row marks a free slot and nothing is cleared.
    struct slot {
        I key = 0, serial = 0;
    };

    core::pattern<I> a_;
    block_shape block_;
    core::divider by_width_;
    I found_ = 0;
    std::vector<slot> table_;
    std::vector<I> keys_, numbers_;
};

/// Calls body(finder, i) for each block row i. Each run of rows has a finder and a copy of `body` to itself.
template <class I, class Body>
void for_each_block_row(const backend& cpu, core::pattern<I> a, block_shape block, const Body& body) {
    const int threads = cpu.threads_for(a.nnz, 1 << 12);
    const int parts = threads == 1 ? 1 : static_cast<int>(std::clamp<std::int64_t>(a.nnz >> 16, threads, 16 * threads));
    for_each_part(cpu, threads, parts, [&](std::int64_t part) {
        block_finder<I> finder(a, block);
        Body own = body;
        const std::int64_t end = core::ceil_div(first_row_of(a, part + 1, parts), block.rows);
        for (std::int64_t i = core::ceil_div(first_row_of(a, part, parts), block.rows); i < end; ++i) own(finder, i);
    });
}

}  // namespace

template <class I>
std::int64_t block_offsets(const backend& cpu, core::pattern<I> a, block_shape block, I* offsets, int base) {
    offsets[0] = base;
    for_each_block_row(cpu, a, block, [=](block_finder<I>& finder, std::int64_t i) {
        offsets[i + 1] = finder.template find<false>(i);
    });
    return std::partial_sum(offsets, offsets + core::ceil_div(a.rows, block.rows) + 1, offsets)[-1] - base;
}

template <class V, class I>
void fill_blocks(const backend& cpu, csr_view<const V, I> a, bsr_view<V, I> out, duplicates rule) {
    const core::pattern<I> pattern = core::pattern_of(a);
    const bool by_rows = out.order == layout::row_major;
    const std::int64_t size = out.block.size(), width = out.block.cols;
    const std::int64_t row_stride = by_rows ? width : 1, col_stride = by_rows ? 1 : out.block.rows;
    // For each block: where in its block row a value of column index 0 would lie, were the block to reach that far.
    std::vector<std::int64_t> origins;
    for_each_block_row(cpu, pattern, out.block, [=](block_finder<I>& finder, std::int64_t i) mutable {
        const I count = finder.template find<true>(i), first = out.offsets[i] - out.base;
        if (std::ssize(origins) < count) origins.resize(2 * std::int64_t{count});
        std::int64_t* origin = origins.data();
        I* indices = out.indices + first;
        finder.rank(count, indices, [=, from = a.base, to = out.base](I number, I key, I rank) {
            origin[number] = rank * size - (key * width + from) * col_stride;
            indices[rank] = key + to;
        });
        V* blocks = out.values + first * size;
        std::memset(static_cast<void*>(blocks), 0, count * size * sizeof(V));

        const std::int64_t top = i * out.block.rows, start = pattern.begin(top);
        const I *numbers = finder.numbers(), *columns = a.indices + start;
        const V* values = a.values + start;
        for (std::int64_t row = top, e = 0; row < std::min(top + out.block.rows, a.rows); ++row) {
            const auto place = [=, line = blocks + (row - top) * row_stride, step = col_stride](std::int64_t k) {
                return line + (origin[numbers[k]] + columns[k] * step);
            };
            const std::int64_t begin = e, end = pattern.end(row) - start;
            bool ascending = true;
            for (I previous = -1; e < end; previous = columns[e++]) {
                ascending &= previous < columns[e];
                *place(e) = values[e];
            }
            if (!ascending) combine_row(values, begin, end, rule, place);
        }
    });
}

#define INSTANTIATE_COUNT(I) template decltype(block_offsets<I>) block_offsets<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE_COUNT)
#define INSTANTIATE(T, I) template decltype(fill_blocks<core::native<T>, I>) fill_blocks<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
