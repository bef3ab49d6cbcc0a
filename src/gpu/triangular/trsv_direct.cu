// The two recurrences of substitution that run with no schedule: the solution itself, and the levels.
#include "gpu/triangular/recurrence.cuh"
#include "gpu/triangular/trsv.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int64_t;

template <class V>
struct solution_rule : recurrence::subtracts_products<V> {
    core::coefficients_view<V> m;
    core::trsv_operands<V> io;

    __device__ bool cancelled() const { return *m.zero_pivot != core::no_zero_pivot; }
    __device__ V start(int row) const { return io.alpha.get() * io.b(row, 0); }
    __device__ V scale(int row) const { return m.reciprocal(row); }
    __device__ V weight_of(int64_t k, int /*row*/, int /*column*/, int64_t /*length*/) const { return m.entries[k]; }
    __device__ void prefetch(int64_t k) const { prefetch_to_l1(m.entries + k); }
    __device__ V finish(int row, V sum, V inverse) const { return m.divide(sum, inverse, row); }
    __device__ void store(int row, V result) const { io.x(row, 0) = result; }
};

struct depth_rule : recurrence::rule_defaults {
    using value = core::depth;
    using weight = bool;

    __device__ static value start(int /*row*/) { return {}; }
    __device__ static bool weight_of(int64_t /*k*/, int row, int column, int64_t length) {
        return value::leaves_line(row, column, length);
    }
    __device__ static value from_lane(value d, int lane) {
        return {shuffle(d.level, lane), shuffle(d.line_level, lane)};
    }
    __device__ static void add(value& sum, bool other_line, value earlier) { sum.follow(earlier, other_line); }
    __device__ static void merge_warp(value& sum, value part, bool owner) {
        part = {max_over_lanes(part.level), max_over_lanes(part.line_level)};
        if (owner) sum = {max(sum.level, part.level), max(sum.line_level, part.line_level)};
    }
    __device__ static value finish(int /*row*/, value sum, bool /*scale*/) { return sum; }
};

}  // namespace

template <class V>
void solve_directly(const backend& gpu, core::dependencies pattern, core::coefficients_view<V> m,
                    const core::trsv_operands<V>& io) {
    run_recurrence(gpu, pattern, solution_rule<V>{{}, m, io});
}

buffer<core::depth> find_depths(const backend& gpu, core::dependencies pattern) {
    return run_recurrence(gpu, pattern, depth_rule{});
}

#define INSTANTIATE(T)                                                                                         \
    template void solve_directly(const backend&, core::dependencies, core::coefficients_view<core::native<T>>, \
                                 const core::trsv_operands<core::native<T>>&);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
