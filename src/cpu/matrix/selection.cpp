#include "cpu/matrix/selection.hpp"

#include <numeric>

#include "cpu/step.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {

using std::int64_t;

template <class I>
core::selection<I> select_entries(const backend& cpu, core::side_of<I> side) {
    const int64_t rows = side.a.rows;
    buffer<int64_t> starts(cpu, rows + 1);
    int64_t* offsets = starts.data();
    const auto for_wanted = [side](int64_t row, auto visit) {
        const int64_t old = side.numbers.old_of(row);
        for (int64_t k = side.a.begin(old), end = side.a.end(old); k < end; ++k)
            if (side(old, k)) visit(k);
    };
    const auto count = [=](int64_t row) {
        int64_t length = 0;
        for_wanted(row, [&](int64_t /*k*/) { ++length; });
        offsets[row] = length;
    };
    run_step(cpu, rows, count, {});
    offsets[rows] = 0;
    std::exclusive_scan(offsets, offsets + rows + 1, offsets, int64_t{0});

    core::selection<I> s{std::move(starts), buffer<std::int32_t>(cpu, offsets[rows]), buffer<I>(cpu, offsets[rows])};
    const auto fill = [=, columns = s.columns.data(), sources = s.sources.data()](int64_t row) {
        int64_t next = offsets[row];
        for_wanted(row, [&](int64_t k) { side.put(k, next++, columns, sources); });
    };
    run_step(cpu, rows, fill, {});
    return s;
}

#define INSTANTIATE(I) template decltype(select_entries<I>) select_entries<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
