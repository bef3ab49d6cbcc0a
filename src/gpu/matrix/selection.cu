#include "gpu/matrix/selection.hpp"

#include "gpu/marks.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {

using std::int64_t;

template <class I>
core::selection<I> select_entries(const backend& gpu, core::side_of<I> side) {
    const core::pattern<I> a = side.a;
    marked_entries entries(gpu, a, side);
    const marks marked = entries.view();
    buffer<int64_t> starts(gpu, a.rows + 1);
    int64_t* offsets = starts.data();
    // In the natural order the ranks are the offsets. In another they give the lengths.
    const bool renumbered = side.numbers.order != nullptr;
    for_each(gpu, a.rows + 1, [=] __device__(int64_t row) {
        if (row == a.rows) {
            offsets[row] = marked.rank(a.nnz);
        } else {
            const int64_t first = marked.rank(a.begin(row));
            offsets[side.numbers.new_of(row)] = renumbered ? marked.rank(a.end(row)) - first : first;
        }
    });
    if (renumbered) exclusive_sum(gpu, offsets, offsets, a.rows + 1);

    const int64_t count = detail::read_value(gpu, offsets + a.rows);
    core::selection<I> s{std::move(starts), buffer<std::int32_t>(gpu, count), buffer<I>(gpu, count)};
    std::int32_t* columns = s.columns.data();
    I* sources = s.sources.data();
    if (!renumbered) {
        for_each(gpu, a.nnz, [=] __device__(int64_t k) {
            if (marked.has(k)) side.put(k, marked.rank(k), columns, sources);
        });
        return s;
    }
    const core::entry_walk<I> walk{a, true};
    for_each(gpu, walk.indices(), [=] __device__(int64_t i) {
        walk(i, [&](int64_t row, int64_t k) {
            const int64_t start = offsets[side.numbers.new_of(row)] - marked.rank(a.begin(row));
            if (marked.has(k)) side.put(k, start + marked.rank(k), columns, sources);
        });
    });
    return s;
}

#define INSTANTIATE(I) template core::selection<I> select_entries(const backend&, core::side_of<I>);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
