// Work is dealt out by entries, not rows, so a long row costs no more than many short ones.
#include "gpu/triangular/triangle.hpp"

#include "core/search.hpp"
#include "gpu/marks.cuh"
#include "runtime/instantiate.hpp"

#include <bit>

namespace trivet::gpu {
namespace {

using std::int64_t;

struct findings {
    unsigned long long entries;
    unsigned long long repeats;  ///< diagonal entries after the first of their row
    unsigned long long listed;
    unsigned rows_from_missing;  ///< rows less the first row with no diagonal, so that 0 is none
};

template <class I>
using atomic_word = std::conditional_t<sizeof(I) == 4, unsigned, unsigned long long>;

/// Also finds one diagonal entry of each row, if `diagonal` is given, and each entry's row, if `row_of` is.
template <class I>
struct in_triangle {
    core::pattern<I> a;
    core::triangle_choice choice;
    I* diagonal;
    std::int32_t* row_of;
    findings* found;

    __device__ bool operator()(int64_t row, int64_t k) const {
        const int64_t column = a.column(k);
        if (row_of) row_of[k] = static_cast<std::int32_t>(row);
        if (diagonal && column == row) {
            auto* place = reinterpret_cast<atomic_word<I>*>(diagonal + choice.renumber(row, a.rows));
            if (static_cast<I>(atomicExch(place, static_cast<atomic_word<I>>(k))) != core::no_entry)
                atomicAdd(&found->repeats, 1ULL);
        }
        return choice.holds(row, column);
    }
};

template <class I>
struct on_diagonal {
    core::pattern<I> a;

    __device__ bool operator()(int64_t row, int64_t k) const { return a.column(k) == row; }
};

template <class I>
void list_repeats(const backend& gpu, core::pattern<I> a, core::triangle_choice choice, I* diagonal, I* repeats,
                  findings* found) {
    marked_entries entries(gpu, a, on_diagonal<I>{a});
    const marks marked = entries.view();
    for_each(gpu, a.rows, [=] __device__(int64_t i) {
        const int64_t first = marked.rank(a.begin(i)), count = marked.rank(a.end(i)) - first;
        if (count < 2) return;
        auto next = static_cast<int64_t>(atomicAdd(&found->listed, static_cast<unsigned long long>(count + 1)));
        diagonal[choice.renumber(i, a.rows)] = static_cast<I>(core::repeated(next));
        for (int64_t rank = first; rank < first + count; ++rank)
            repeats[next++] = static_cast<I>(
                core::first_not(a.begin(i), a.end(i), [&](int64_t k) { return marked.rank(k + 1) <= rank; }));
        repeats[next] = core::no_entry;
    });
}

/// Where `t` has room for all entries, those outside the triangle come last, in a column past the last.
template <class I>
void move_entries(const backend& gpu, core::pattern<I> a, core::triangle_choice choice, marks marked,
                  core::triangle<I>& t) {
    for_each(
        gpu, a.nnz,
        [=, room = t.columns.size(), columns = t.columns.data(), sources = t.sources.data()] __device__(int64_t k) {
            const bool inside = marked.has(k);
            if (!inside && room < a.nnz) return;
            const int64_t entries = marked.rank(a.nnz), rank = marked.rank(k);
            const int64_t place = inside ? choice.renumber(rank, entries) : entries + k - rank;
            columns[place] = static_cast<std::int32_t>(inside ? choice.renumber(a.column(k), a.rows) : a.rows);
            sources[place] = static_cast<I>(k);
        });
}

template <class I>
void transpose(const backend& gpu, core::triangle_choice choice, const std::int32_t* row_of, core::triangle<I>& t) {
    using place = std::make_unsigned_t<I>;
    const int64_t rows = t.rows, entries = t.columns.size();
    buffer<std::uint32_t> sorted_buffer(gpu, entries);
    buffer<I> sorted_sources(gpu, entries);
    sort_pairs(gpu, reinterpret_cast<const std::uint32_t*>(t.columns.data()), sorted_buffer.data(),
               reinterpret_cast<const place*>(t.sources.data()), reinterpret_cast<place*>(sorted_sources.data()),
               entries, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows))));
    t.sources = std::move(sorted_sources);

    const std::uint32_t* sorted = sorted_buffer.data();
    for_each(gpu, rows + 1, [=, offsets = t.offsets.data()] __device__(int64_t row) {
        offsets[row] = core::first_not(int64_t{0}, entries, [&](int64_t k) { return sorted[k] < row; });
    });
    for_each(gpu, entries, [=, columns = t.columns.data(), sources = t.sources.data()] __device__(int64_t k) {
        columns[k] = static_cast<std::int32_t>(choice.renumber(row_of[sources[k]], rows));
    });
}

template <class I>
core::triangle<I> extract(const backend& gpu, core::pattern<I> a, core::triangle_choice choice, bool waits) {
    const bool stored = choice.diagonal == diag::stored;
    core::triangle<I> t{a.rows,         buffer<int64_t>(gpu, a.rows + 1),    buffer<std::int32_t>(gpu),
                        buffer<I>(gpu), buffer<I>(gpu, stored ? a.rows : 0), buffer<I>(gpu)};
    if (a.rows == 0) {
        gpu.fill_bytes(t.offsets.data(), 0, t.offsets.bytes());
        return t;
    }
    buffer<std::int32_t> row_of(gpu, choice.transposed ? a.nnz : 0);
    buffer<findings> report(gpu, 1);
    findings* found = report.data();
    I* diagonal = t.diagonal.data();
    int64_t* offsets = t.offsets.data();

    for_each(gpu, stored ? a.rows : 1, [=] __device__(int64_t i) {
        if (i == 0) *found = {};
        if (diagonal) diagonal[i] = core::no_entry;
    });
    marked_entries inside(gpu, a, in_triangle<I>{a, choice, diagonal, row_of.data(), found});
    const marks marked = inside.view();
    for_each(gpu, a.rows + 1, [=] __device__(int64_t i) {
        const int64_t entries = marked.rank(a.nnz);
        offsets[choice.renumber(i, a.rows + 1)] = choice.renumber(marked.rank(a.begin(i)), entries + 1);
        if (!waits && i == 0 && found->repeats > 0) diagonal[0] = core::no_entry;
        if (!waits) return;
        if (i == a.rows)
            found->entries = entries;
        else if (diagonal && diagonal[choice.renumber(i, a.rows)] == core::no_entry)
            atomicMax(&found->rows_from_missing, static_cast<unsigned>(a.rows - i));
    });

    const findings result =
        waits ? detail::read_value(gpu, found) : findings{static_cast<unsigned long long>(a.nnz), 0, 0, 0};
    const auto entries = static_cast<int64_t>(result.entries);
    if (result.rows_from_missing > 0) t.missing_diagonal = a.rows - result.rows_from_missing;
    if (result.repeats > 0) {
        t.repeats = buffer<I>(gpu, 3 * static_cast<int64_t>(result.repeats));  // the most: pairs, each closed
        list_repeats(gpu, a, choice, diagonal, t.repeats.data(), found);
    }
    t.columns = buffer<std::int32_t>(gpu, entries);
    t.sources = buffer<I>(gpu, entries);
    move_entries(gpu, a, choice, marked, t);
    if (choice.transposed) transpose(gpu, choice, row_of.data(), t);
    return t;
}

}  // namespace

template <class I>
core::triangle<I> extract_triangle(const backend& gpu, core::pattern<I> a, core::triangle_choice choice) {
    return extract(gpu, a, choice, true);
}

template <class I>
core::triangle<I> extract_hastily(const backend& gpu, core::pattern<I> a, core::triangle_choice choice) {
    return extract(gpu, a, choice, false);
}

#define INSTANTIATE(I)                                          \
    template decltype(extract_triangle<I>) extract_triangle<I>; \
    template decltype(extract_hastily<I>) extract_hastily<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::gpu
