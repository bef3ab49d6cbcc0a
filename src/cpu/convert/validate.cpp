#include "cpu/convert/validate.hpp"

#include <algorithm>

#include "cpu/simd.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

/// It has no early exit, so that it runs in SIMD.
template <class IsBad>
TRIVET_FOR_EACH_ISA bool any_fault(std::int64_t begin, std::int64_t end, IsBad is_bad) {
    int faults = is_bad(begin) || is_bad(end - 1);
    for (std::int64_t i = begin + 1; i < end; ++i) faults |= is_bad.inner(i);
    return faults;
}

template <class IsBad>
std::int64_t first_fault(const backend& cpu, std::int64_t count, IsBad is_bad) {
    constexpr std::int64_t piece = 4096;
    std::int64_t first = core::no_fault;
#pragma omp parallel for reduction(min : first) num_threads(cpu.team_for(count, 1 << 16))
    for (std::int64_t begin = 0; begin < count; begin += piece) {
        if (begin > first || !any_fault(begin, std::min(begin + piece, count), is_bad)) continue;
        first = begin;
        while (!is_bad(first)) ++first;
    }
    return first;
}

}  // namespace

template <class A, class B>
std::array<std::int64_t, 2> first_faults(const backend& cpu, core::check<A> a, core::check<B> b) {
    return {first_fault(cpu, a.count, a.is_bad), first_fault(cpu, b.count, b.is_bad)};
}

#define INSTANTIATE(I)                                                                                     \
    template std::array<std::int64_t, 2> first_faults(const backend&, core::check<core::offset_is_bad<I>>, \
                                                      core::check<core::index_is_bad<I>>);                 \
    template std::array<std::int64_t, 2> first_faults(const backend&, core::check<core::index_is_bad<I>>,  \
                                                      core::check<core::index_is_bad<I>>);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
