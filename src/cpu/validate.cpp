#include "cpu/validate.hpp"

#include <algorithm>

#include "core/instantiate.hpp"

namespace trivet::cpu {

template <class IsBad>
std::int64_t first_fault(const backend& cpu, std::int64_t count, IsBad is_bad) {
    std::int64_t first = core::no_fault;
#pragma omp parallel for reduction(min : first) num_threads(cpu.threads_for(count, 1 << 16))
    for (std::int64_t i = 0; i < count; ++i)
        if (is_bad(i)) first = std::min(first, i);
    return first;
}

#define INSTANTIATE(I)                                                                       \
    template std::int64_t first_fault(const backend&, std::int64_t, core::offset_is_bad<I>); \
    template std::int64_t first_fault(const backend&, std::int64_t, core::index_is_bad<I>);
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::cpu
