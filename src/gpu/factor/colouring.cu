// Greedy colouring as a recurrence, so that it gives the colours that a serial loop gives.
#include "gpu/factor/colouring.hpp"

#include <algorithm>

#include "gpu/primitives.hpp"
#include "gpu/triangular/recurrence.cuh"

namespace trivet::gpu {
namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

struct colour_rule : recurrence::rule_defaults {
    using value = uint64_t;
    using weight = bool;

    __device__ static value start(int /*row*/) { return 0; }
    __device__ static bool weight_of(int64_t /*k*/, int /*row*/, int /*column*/, int64_t /*length*/) { return true; }
    __device__ static value from_lane(value colour, int lane) { return shuffle(colour, lane); }
    __device__ static void add(value& taken, bool /*weight*/, value colour) { taken |= colour; }
    __device__ static void merge_warp(value& taken, value part, bool owner) {
        for (int step = warp_size / 2; step > 0; step /= 2) part |= shuffle_xor(part, step);
        if (owner) taken |= part;
    }
    __device__ static value finish(int /*row*/, value taken, bool /*scale*/) { return core::first_free_colour(taken); }
};

}  // namespace

core::colouring colour(const backend& gpu, core::dependencies earlier) {
    const int64_t n = earlier.rows;
    const buffer<uint64_t> bits = run_recurrence(gpu, earlier, colour_rule{});
    buffer<uint32_t> keys(gpu, 3 * n);
    uint32_t *colours = keys.data(), *rows = colours + n, *sorted = rows + n;
    for_each(gpu, n, [=, bit = bits.data()] __device__(int64_t i) {
        colours[i] = __popcll(bit[i] - 1);
        rows[i] = static_cast<uint32_t>(i);
    });
    core::colouring c{buffer<std::int32_t>(gpu, n), buffer<std::int32_t>(gpu, n), {}};
    sort_pairs(gpu, colours, sorted, rows, reinterpret_cast<uint32_t*>(c.order.data()), n, 7);

    buffer<int64_t> ends(gpu, core::most_colours + 1);
    gpu.fill_bytes(ends.data(), 0, ends.bytes());
    for_each(gpu, n, [=, order = c.order.data(), rank = c.rank.data(), end = ends.data()] __device__(int64_t i) {
        rank[order[i]] = static_cast<std::int32_t>(i);
        if (i + 1 == n || sorted[i + 1] != sorted[i]) end[sorted[i]] = i + 1;
    });
    const std::vector<int64_t> found = ends.to_host();
    if (found.back() > 0) return c;
    c.starts.assign(found.begin(), std::find(found.begin(), found.end(), 0));
    c.starts.insert(c.starts.begin(), 0);
    return c;
}

}  // namespace trivet::gpu
