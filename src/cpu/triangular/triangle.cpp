#include "cpu/triangular/triangle.hpp"

#include <algorithm>
#include <vector>

#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

constexpr std::int64_t entries_per_thread = 1 << 15;

template <class I>
void find_diagonal(const backend& cpu, core::pattern<I> a, core::triangle_choice choice, core::triangle<I>& t) {
    t.diagonal = buffer<I>(cpu, a.rows);
    std::int64_t missing = a.rows;
    bool any_repeated = false;
#pragma omp parallel for num_threads(cpu.team_for(a.nnz, entries_per_thread)) schedule(dynamic, 1024) \
    reduction(min                                                                                     \
              : missing) reduction(||                                                                 \
                                   : any_repeated)
    for (std::int64_t i = 0; i < a.rows; ++i) {
        std::int64_t found = core::no_entry;
        for (std::int64_t k = a.begin(i); k < a.end(i); ++k)
            if (a.column(k) == i) found = found == core::no_entry ? k : core::repeated(0);
        t.diagonal[choice.renumber(i, a.rows)] = static_cast<I>(found);
        if (found == core::no_entry) missing = std::min(missing, i);
        any_repeated = any_repeated || found == core::repeated(0);
    }
    if (missing < a.rows) t.missing_diagonal = missing;
    if (!any_repeated) return;

    std::vector<I> repeats;
    for (std::int64_t i = 0; i < a.rows; ++i) {
        I& diagonal = t.diagonal[choice.renumber(i, a.rows)];
        if (diagonal != core::repeated(0)) continue;
        diagonal = static_cast<I>(core::repeated(std::ssize(repeats)));
        for (std::int64_t k = a.begin(i); k < a.end(i); ++k)
            if (a.column(k) == i) repeats.push_back(static_cast<I>(k));
        repeats.push_back(core::no_entry);
    }
    t.repeats = buffer(context(cpu), repeats);
}

/// Calls visit(row, column, source) for the entries of the triangle, those of one row in order and on one thread.
template <class I, class Visit>
void for_each_entry(const backend& cpu, core::pattern<I> a, core::triangle_choice choice, Visit visit) {
    // Any row of `a` may add to any row of its transpose, so that takes one thread.
    const int threads = choice.transposed ? 1 : cpu.team_for(a.nnz, entries_per_thread);
#pragma omp parallel for num_threads(threads) schedule(monotonic : dynamic, 1024)
    for (std::int64_t r = 0; r < a.rows; ++r) {
        const std::int64_t i = choice.renumber(r, a.rows), begin = a.begin(i), length = a.end(i) - begin;
        for (std::int64_t q = 0; q < length; ++q) {
            const std::int64_t k = begin + choice.renumber(q, length);
            if (!choice.holds(i, a.column(k))) continue;
            const std::int64_t c = choice.renumber(a.column(k), a.rows);
            choice.transposed ? visit(c, r, k) : visit(r, c, k);
        }
    }
}

}  // namespace

template <class I>
core::triangle<I> extract_triangle(const backend& cpu, core::pattern<I> a, core::triangle_choice choice) {
    buffer<std::int64_t> offsets(cpu, a.rows + 1);
    cpu.fill_bytes(offsets.data(), 0, offsets.bytes());
    // offsets[row + 1] counts the row, then runs from its start to its end as the row fills.
    std::int64_t* next = offsets.data() + 1;
    for_each_entry(cpu, a, choice, [=](std::int64_t row, std::int64_t, std::int64_t) { ++next[row]; });
    std::int64_t entries = 0;
    for (std::int64_t row = 0; row < a.rows; ++row) entries += std::exchange(next[row], entries);

    core::triangle<I> t{a.rows,         std::move(offsets), buffer<std::int32_t>(cpu, entries), buffer<I>(cpu, entries),
                        buffer<I>(cpu), buffer<I>(cpu)};
    for_each_entry(cpu, a, choice, [&](std::int64_t row, std::int64_t column, std::int64_t source) {
        const std::int64_t k = next[row]++;
        t.columns[k] = static_cast<std::int32_t>(column);
        t.sources[k] = static_cast<I>(source);
    });
    if (choice.diagonal == diag::stored) find_diagonal(cpu, a, choice, t);
    return t;
}

#define INSTANTIATE(I) template decltype(extract_triangle<I>) extract_triangle<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
