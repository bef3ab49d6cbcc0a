// Substitution on a GPU, both ways in one launch. Resident warps draw strips by ticket, with a lane for each unknown.
// The factor's blocks are on their way to shared memory before the unknowns that they multiply are awaited, and each
// unknown is its own ready flag.
#include "gpu/front/front.hpp"
#include "gpu/triangular/handoff.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int32_t;
using std::int64_t;

constexpr int strip = warp_size;

/// One unknown in all the columns of a group.
template <class V, int Width>
struct alignas(sizeof(V) * Width < 16 ? sizeof(V) : 16) unknown {
    V in[Width];
};

template <class V, int Width>
struct strip_memory {
    /// Column-major, and padded so that it can be read either way.
    unknown<V, 1> blocks[2][strip][strip + 1];
    unknown<V, Width> known[strip];
};

template <class V, int Width, bool Back>
class strip_warp {
public:
    using value = unknown<V, Width>;

    __device__ strip_warp(const core::substitution_job<V>& job, const core::strip_task& task, int group,
                          strip_memory<V, Width>& memory)
        : job_(job),
          task_(task),
          memory_(memory),
          lane_(lane_index()),
          first_(task.number * strip),
          own_(max(0, min(strip, task.pivots - first_))),
          b_(reinterpret_cast<const value*>(job.b + group * job.x_length())),
          y_(reinterpret_cast<place*>(job.y + group * job.y_length())),
          x_(reinterpret_cast<place*>(job.x + group * job.x_length())) {}

    /// The strip meets the blocks of its rows from the left, or those of its columns from below.
    __device__ __forceinline__ void run() {
        constexpr int step = Back ? -1 : 1;
        const int32_t start = Back ? (task_.size - 1) / strip : 0;
        const int32_t last = Back ? task_.number : min(task_.number, (task_.pivots - 1) / strip);
        fetch_block(start);
        const place* source = source_of(start);
        const place* next_source = start == last ? nullptr : source_of(start + step);
        Back ? divide() : assemble();
        place next = look_at(source);
        for (int32_t other = start;; other += step) {
            place seen = next;
            const place* awaited_source = source;
            if (other != last) {
                fetch_block(other + step);
                next = look_at(source = next_source);
                if (other + step != last) next_source = source_of(other + 2 * step);
            }
            while (__any_sync(full_warp, seen.pending())) seen = look_at(awaited_source);
            memory_.known[lane_] = seen.value();
            other == last ? await_copies<0>() : await_copies<1>();
            __syncwarp();
            const int count = min(strip, (Back ? task_.size : task_.pivots) - other * strip);
            subtract(other, other == task_.number ? own_ : 0, count);
            if (other == last) break;
            __syncwarp();
        }
        substitute();
        finish();
    }

private:
    using place = awaited<value>;

    __device__ static place look_at(const place* source) { return source ? poll(source) : place::unchecked({}); }

    __device__ V entry(int32_t other, int k) const {
        const V found = Back ? memory_.blocks[other % 2][lane_][k].in[0] : memory_.blocks[other % 2][k][lane_].in[0];
        return core::is_complex<V> && job_.conjugates(Back) ? core::conj(found) : found;
    }

    __device__ void fetch_block(int32_t other) const {
        constexpr int tile = front_tile<V>;
        const int32_t row = (Back ? other * strip : first_) + lane_, column = Back ? first_ : other * strip;
        const int32_t ld = task_.size - column / tile * tile;
        const int count = row < task_.size ? min(strip, min(task_.pivots, row) - column) : 0;
        const V* from = job_.triangle(Back) + task_.factor + core::column_offset(task_.size, column, tile) + row;
#pragma unroll 8
        for (int k = 0; k < count; ++k)
            copy_to_shared(&memory_.blocks[other % 2][k][lane_], reinterpret_cast<const unknown<V, 1>*>(from + k * ld));
        end_copies();
    }

    /// Where the lane finds its unknown of another strip; null if there is none, or if it is the strip's own.
    __device__ const place* source_of(int32_t other) const {
        const int32_t i = other * strip + lane_;
        if (i < task_.pivots) return other == task_.number ? nullptr : (Back ? x_ : y_) + task_.first + i;
        return Back && i < task_.size ? x_ + job_.plan.row_steps[task_.rows + i - task_.pivots] : nullptr;
    }

    __device__ void assemble() {
        // Pieces whose waits overlap.
        constexpr int together = Width == 1 ? 4 : 2;
        if (lane_ < own_) sum_ = b_[task_.first + first_ + lane_];
        for (int32_t first = 0; first < task_.pieces; first += warp_size) {
            const int count = min(warp_size, task_.pieces - first);
            const core::strip_piece own =
                lane_ < count ? job_.plan.strip_pieces[task_.first_piece + first + lane_] : core::strip_piece{};
            for (int p = 0; p < count; p += together) {
                const place* sources[together];
#pragma unroll
                for (int k = 0; k < together; ++k) {
                    const unsigned rows = shuffle(own.rows, p + k);
                    const place* start = y_ + job_.plan.steps + shuffle(own.source, p + k);
                    sources[k] = rows >> lane_ & 1 ? start + __popc(rows & ((1U << lane_) - 1)) : nullptr;
                }
                place seen[together];
                for (bool pending = true; __any_sync(full_warp, pending);) {
                    pending = false;
#pragma unroll
                    for (int k = 0; k < together; ++k) seen[k] = look_at(sources[k]);
#pragma unroll
                    for (int k = 0; k < together; ++k) pending |= seen[k].pending();
                }
#pragma unroll
                for (int k = 0; k < together; ++k)
#pragma unroll
                    for (int c = 0; c < Width; ++c) sum_.in[c] += seen[k].value().in[c];
            }
        }
    }

    __device__ void divide() {
        const int32_t step = task_.first + first_ + min(lane_, own_ - 1);
        place seen = poll(y_ + step);
        const V inverse = V{1} / job_.factors.pivots[step];
        while (__any_sync(full_warp, seen.pending())) seen = poll(y_ + step);
#pragma unroll
        for (int c = 0; c < Width; ++c) sum_.in[c] = seen.value().in[c] * inverse;
    }

    /// Lanes without an unknown read what earlier strips left, and nobody reads their sums.
    __device__ void subtract(int32_t other, int first, int end) {
        // Independent sums, so that one column does not wait for each product in turn.
        constexpr int chains = Width == 1 ? 4 : 1;
        value parts[chains] = {sum_};
        const auto take = [&](int k, value& part) {
            const V factor = entry(other, k);
            const value known = memory_.known[k];
#pragma unroll
            for (int c = 0; c < Width; ++c) part.in[c] -= factor * known.in[c];
        };
        if (end - first == strip) {
#pragma unroll(8 * chains)
            for (int k = 0; k < strip; ++k) take(k, parts[k % chains]);
        } else {
#pragma unroll 4
            for (int k = first; k < end; ++k) take(k, parts[0]);
        }
        sum_ = parts[0];
        if constexpr (chains == 4) sum_.in[0] = (parts[0].in[0] + parts[1].in[0]) + (parts[2].in[0] + parts[3].in[0]);
    }

    __device__ void substitute() {
#pragma unroll 8
        for (int turn = 0; turn < own_; ++turn) {
            const int k = Back ? own_ - 1 - turn : turn;
            const V factor = entry(task_.number, k);
#pragma unroll
            for (int c = 0; c < Width; ++c) {
                const V known = shuffle(sum_.in[c], k);
                if (Back ? lane_ < k : lane_ > k) sum_.in[c] -= factor * known;
            }
        }
    }

    __device__ void finish() {
        const int32_t i = first_ + lane_;
        if (i >= (Back ? task_.pivots : task_.size)) return;
#pragma unroll
        for (int c = 0; c < Width; ++c) sum_.in[c] = awaited<V>::of(sum_.in[c]).value();
        publish(
            (Back ? x_ : y_) + (i < task_.pivots ? task_.first + i : job_.plan.steps + task_.rows + i - task_.pivots),
            place::unchecked(sum_));
    }

    const core::substitution_job<V>& job_;
    const core::strip_task task_;
    strip_memory<V, Width>& memory_;
    const int lane_;
    /// The strip's first row in its front, and how many of its rows are pivots.
    const int32_t first_;
    const int own_;
    const value* b_;
    place *y_, *x_;
    value sum_{};
};

template <class V, int Width>
__global__ void __launch_bounds__(warp_size) substitute_kernel(const core::substitution_job<V> job, unsigned* tickets) {
    __shared__ strip_memory<V, Width> memory;
    const core::front_plan& plan = job.plan;
    for (;;) {
        const unsigned ticket = shuffle(lane_index() == 0 ? atomicAdd(tickets, 1U) + 1 : 0, 0);
        const auto number = static_cast<int32_t>(Width == 1 ? ticket : ticket / job.groups);
        const int group = static_cast<int>(ticket - number * job.groups);
        if (number < plan.forward_count)
            strip_warp<V, Width, false>(job, plan.forward[number], group, memory).run();
        else if (job.x && number - plan.forward_count < plan.backward_count)
            strip_warp<V, Width, true>(job, plan.backward[number - plan.forward_count], group, memory).run();
        else
            return;
    }
}

}  // namespace

template <class V>
void substitute_fronts(const backend& gpu, const core::substitution_job<V>& job) {
    constexpr int most_resident = 32;
    const int64_t numbers = job.groups * (job.y_length() + job.x_length());
    gpu.fill_bytes(job.y, not_yet_byte, (numbers + 1) * sizeof(V));
    launch(gpu, job.width == 1 ? substitute_kernel<V, 1> : substitute_kernel<V, core::group_columns>,
           {.blocks = int64_t{job.groups} * (job.plan.forward_count + job.plan.backward_count),
            .threads = warp_size,
            .on_each = most_resident},
           job, reinterpret_cast<unsigned*>(job.y + numbers));
}

#define INSTANTIATE(T) template decltype(substitute_fronts<core::native<T>>) substitute_fronts<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
