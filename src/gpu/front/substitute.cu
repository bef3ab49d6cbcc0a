// Substitution on a GPU, both ways in one launch. Resident blocks draw strips by ticket, with a warp for each group of
// columns. The factor's squares are on their way to shared memory before the unknowns that they multiply are awaited,
// and each unknown is its own ready flag.
#include "gpu/front/front.hpp"
#include "gpu/front/sums.cuh"
#include "gpu/triangular/handoff.cuh"
#include "runtime/instantiate.hpp"

namespace trivet::gpu {
namespace {

using std::int32_t;
using std::int64_t;

constexpr int strip = warp_size;
/// Squares are asked into the second-level cache so far ahead.
constexpr int squares_ahead = 2;
/// So many strips after the awaited one poll for all their unknowns. The others would stand in their way.
constexpr int eager_strips = 2;

template <class V, int Width>
struct strip_memory {
    /// The padding spreads over all the banks what a warp reads at once, along rows or along columns.
    static constexpr int ld = strip + (Width == 1 ? 1 : 32 / sizeof(V));
    cell<V> squares[2][strip][ld];

    /// Negated. One for each warp follows the squares.
    using unknowns = cell<V>[strip][Width];
    __device__ unknowns& known(int warp) { return reinterpret_cast<unknowns*>(this + 1)[warp]; }
    __host__ __device__ static std::size_t bytes(int warps) { return sizeof(strip_memory) + warps * sizeof(unknowns); }
};

template <class V, int Width, bool Back>
class strip_team {
public:
    __device__ strip_team(const core::substitution_job<V>& job, const core::strip_task& task)
        : job_(job),
          task_(task),
          memory_(*dynamic_shared<strip_memory<V, Width>>()),
          first_(task.number * strip),
          own_(max(0, min(strip, task.pivots - first_))),
          y_(reinterpret_cast<place*>(job.y + group() * job.y_length() + sums_.column(0))),
          x_(reinterpret_cast<place*>(job.x + group() * job.x_length() + sums_.column(0))) {}

    /// The strip meets the squares of its rows from the left, or those of its columns from below.
    __device__ __forceinline__ void run() {
        const int32_t start = Back ? (task_.size - 1) / strip : 0;
        const int32_t last = Back ? task_.number : min(task_.number, (task_.pivots - 1) / strip);
        const auto to_come = [&](int32_t other) { return (last - other) * step; };
        fetch_square(start);
        steps now = steps_of(start), next = to_come(start) > 0 ? steps_of(start + step) : now;
        for (int k = 1; k <= min(squares_ahead, to_come(start)); ++k) prefetch_square(start + k * step);
        Back ? divide() : assemble();
        sums_.for_each([&](int /*i*/, int /*j*/, V& sum) { sum = turned(sum); });
        sighting seen = look_at(now);
        for (int32_t other = start;; other += step) {
            const int count = min(strip, (Back ? task_.size : task_.pivots) - other * strip);
            const steps awaited_steps = now;
            sighting found = seen;
            if (to_come(other) > 0) {
                fetch_square(other + step);
                seen = look_at(now = next);
                if (to_come(other) > 1) next = steps_of(other + 2 * step);
                if (to_come(other) > squares_ahead) prefetch_square(other + (squares_ahead + 1) * step);
            }
            while (__any_sync(full_warp, found.pending())) {
                if ((task_.number - other) * step > eager_strips) watch_one(found, awaited_steps);
                found = look_at(awaited_steps);
            }
            sums_.for_each([&](int i, int j, V& /*sum*/) {
                memory_.known(group())[sums_.row(i)][sums_.column(j)].in[0] = -turned(found.of[i].value().in[j]);
            });
            to_come(other) > 0 ? await_copies<1>() : await_copies<0>();
            meet();
            subtract(other, other == task_.number ? own_ : 0, count);
            if (other == last) break;
            meet();
        }
        substitute();
        finish();
    }

private:
    static constexpr int step = Back ? -1 : 1, few = product_depth;
    using sums = warp_sums<V, strip, Width>;
    /// A lane's columns of one unknown. A row of a vector is `sums::row_lanes` of them.
    using value = cell<V, sums::columns>;
    using place = awaited<value>;
    /// Of the lane's rows in another strip; negative where there is no unknown to wait for.
    struct steps {
        int32_t of[sums::rows];
    };
    struct sighting {
        place of[sums::rows];

        __device__ bool pending() const {
            bool any = false;
            for (const place& each : of) any |= each.pending();
            return any;
        }
    };

    __device__ static int group() { return Width == 1 ? 0 : static_cast<int>(threadIdx.x / warp_size); }
    __device__ int groups() const { return Width == 1 ? 1 : job_.groups; }
    __device__ static void meet() { Width == 1 ? __syncwarp() : __syncthreads(); }
    __device__ static place look_at(const place* vector, int64_t row) {
        return row < 0 ? place::unchecked({}) : poll(vector + row * sums::row_lanes);
    }
    __device__ sighting look_at(const steps& at) const {
        sighting seen;
#pragma unroll
        for (int i = 0; i < sums::rows; ++i) seen.of[i] = look_at(Back ? x_ : y_, at.of[i]);
        return seen;
    }
    __device__ void watch_one(const sighting& seen, const steps& at) const {
        int32_t watched = -1;
#pragma unroll
        for (int i = 0; i < sums::rows; ++i) watched = seen.of[i].pending() ? at.of[i] : watched;
        if (lane_index() + 1 == __ffs(__ballot_sync(full_warp, watched >= 0)))
            while (look_at(Back ? x_ : y_, watched).pending()) {
            }
        __syncwarp();
    }

    /// What the strip's unknown `row` takes of the other strip's unknown k. Where the factor has no entry, it is zero
    /// on the diagonal, and elsewhere some finite number that an earlier strip left.
    __device__ V entry(int32_t other, int row, int k) const {
        return (Back ? memory_.squares[other & 1][row][k] : memory_.squares[other & 1][k][row]).in[0];
    }
    /// In place of the factor, the strip conjugates all that it takes and gives.
    __device__ V turned(V value) const {
        return core::is_complex<V> && job_.conjugates(Back) ? core::conj(value) : value;
    }

    struct square {
        const V* first;
        int32_t ld, row, column;
    };
    __device__ square square_of(int32_t other) const {
        constexpr int tile = front_tile<V>;
        const int32_t row = Back ? other * strip : first_, column = Back ? first_ : other * strip;
        return {job_.triangle(Back) + task_.factor + core::column_offset(task_.size, column, tile) + row,
                task_.size - column / tile * tile, row, column};
    }

    __device__ void fetch_square(int32_t other) const {
        const square s = square_of(other);
        const int32_t row = s.row + lane_index();
        const int count = row < task_.size ? min(strip, min(task_.pivots, row) - s.column) : 0;
        const auto* from = reinterpret_cast<const cell<V>*>(s.first + lane_index() + group() * s.ld);
        const auto take = [&, stride = groups() * s.ld](int k) {
            copy_to_shared(&memory_.squares[other & 1][k][lane_index()], from);
            from += stride;
        };
        if (Width == 1 && __all_sync(full_warp, count == strip)) {
#pragma unroll
            for (int k = 0; k < strip; ++k) take(k);
        } else {
#pragma unroll 4
            for (int k = group(); k < count; k += groups()) take(k);
        }
        end_copies();
        if (other != task_.number) return;
#pragma unroll 4
        for (int k = group(); k < core::round_up(own_, product_depth); k += groups())
            if (k >= count) memory_.squares[other & 1][k][lane_index()] = {};
    }

    __device__ void prefetch_square(int32_t other) const {
        constexpr int in_line = 128 / sizeof(V);
        const square s = square_of(other);
        if (group() > 0 || s.column + lane_index() >= task_.pivots) return;
        const int last = min(strip, task_.size - s.row) - 1;
#pragma unroll
        for (int row = 0; row <= strip; row += in_line) prefetch_to_l2(s.first + lane_index() * s.ld + min(row, last));
    }

    __device__ steps steps_of(int32_t other) const {
        steps found;
#pragma unroll
        for (int i = 0; i < sums::rows; ++i) {
            const int32_t row = other * strip + sums_.row(i);
            found.of[i] = row < task_.pivots         ? (other == task_.number ? -1 : task_.first + row)
                          : Back && row < task_.size ? job_.plan.row_steps[task_.rows + row - task_.pivots]
                                                     : -1;
        }
        return found;
    }

    __device__ void assemble() {
        // Pieces whose waits overlap.
        constexpr int together = Width == 1 ? 4 : sizeof(V) <= 8 ? 2 : 1;
        const V* b = job_.b + group() * job_.x_length() + int64_t{task_.first + first_} * Width;
        sums_.for_each([&](int i, int j, V& sum) {
            if (sums_.row(i) < own_) sum = b[sums_.row(i) * Width + sums_.column(j)];
        });
        for (int32_t first = 0; first < task_.pieces; first += warp_size) {
            const int count = min(warp_size, task_.pieces - first);
            const core::strip_piece own = lane_index() < count
                                              ? job_.plan.strip_pieces[task_.first_piece + first + lane_index()]
                                              : core::strip_piece{};
            for (int p = 0; p < count; p += together) {
                sighting seen[together];
                for (;;) {
#pragma unroll
                    for (int k = 0; k < together; ++k) {
                        const unsigned rows = shuffle(own.rows, p + k);
                        const int64_t start = job_.plan.steps + shuffle(own.source, p + k);
#pragma unroll
                        for (int i = 0; i < sums::rows; ++i) {
                            const unsigned bit = 1U << sums_.row(i);
                            seen[k].of[i] = look_at(y_, rows & bit ? start + __popc(rows & (bit - 1)) : -1);
                        }
                    }
                    bool pending = false;
                    for (const sighting& each : seen) pending |= each.pending();
                    if (!__any_sync(full_warp, pending)) break;
                }
#pragma unroll
                for (int k = 0; k < together; ++k)
                    sums_.for_each([&](int i, int j, V& sum) { sum += seen[k].of[i].value().in[j]; });
            }
        }
    }

    __device__ void divide() {
        sighting seen;
        V pivots[sums::rows];
        const auto step_of = [&](int i) { return task_.first + first_ + min(sums_.row(i), own_ - 1); };
#pragma unroll
        for (int i = 0; i < sums::rows; ++i) pivots[i] = job_.factors.pivots[step_of(i)];
        for (;;) {
#pragma unroll
            for (int i = 0; i < sums::rows; ++i) seen.of[i] = look_at(y_, step_of(i));
            if (!__any_sync(full_warp, seen.pending())) break;
        }
        sums_.for_each([&](int i, int j, V& sum) { sum = seen.of[i].value().in[j] * reciprocal(pivots[i]); });
    }

    __device__ void subtract(int32_t other, int first, int end) {
        const auto take = [&](int start) {
            sums_.add_product([&](int row, int k) { return entry(other, row, start + k); },
                              [&](int column, int k) { return memory_.known(group())[start + k][column].in[0]; });
        };
        if (end - first == strip) {
#pragma unroll
            for (int k = 0; k < strip; k += product_depth) take(k);
        } else if (first < end) {
#pragma unroll 1
            for (int k = first / product_depth * product_depth; k < end; k += product_depth) take(k);
        }
    }

    /// What a few unknowns give to one another, and to the lane's own.
    struct couplings {
        V among[few][few], own[sums::rows][few];
    };
    __device__ __forceinline__ couplings couplings_from(int first) const {
        couplings found{};
#pragma unroll
        for (int m = 0; m < few; ++m) {
#pragma unroll
            for (int k = m + 1; k < few; ++k)
                found.among[k][m] = entry(task_.number, first + k * step, first + m * step);
#pragma unroll
            for (int i = 0; i < sums::rows; ++i) found.own[i][m] = entry(task_.number, sums_.row(i), first + m * step);
        }
        return found;
    }

    /// Every lane finishes the same few unknowns, which is quicker than to pass them around one by one.
    __device__ __forceinline__ void substitute() {
        constexpr int band = strip / sums::rows;
        sums_.for_each([&](int i, int /*j*/, V& sum) { sum = Back && sums_.row(i) >= own_ ? V{0} : sum; });
#pragma unroll
        for (int turn = 0; turn < sums::rows; ++turn) {
            const int in = Back ? sums::rows - 1 - turn : turn, end = min(core::round_up(own_, few), (in + 1) * band);
            if (end <= in * band) continue;
            int first = Back ? end - 1 : in * band;
            couplings next = couplings_from(first);
#pragma unroll(Width == 1 ? 2 : 1)
            for (int left = end - in * band; left > 0; left -= few, first += few * step) {
                // One column has the registers to load them a turn ahead.
                const couplings now = Width == 1 ? next : couplings_from(first);
                if (Width == 1) next = couplings_from((first + few * step) & (strip - 1));
#pragma unroll
                for (int j = 0; j < sums::columns; ++j) {
                    V known[few];
#pragma unroll
                    for (int m = 0; m < few; ++m)
                        known[m] = shuffle(sums_.of[in][j], (first + m * step - in * band) * sums::row_lanes +
                                                                lane_index() % sums::row_lanes);
#pragma unroll
                    for (int m = 0; m < few; ++m) {
#pragma unroll
                        for (int k = m + 1; k < few; ++k) subtract_product(known[k], now.among[k][m], known[m]);
#pragma unroll
                        for (int i = Back ? 0 : in; i < (Back ? in + 1 : sums::rows); ++i)
                            subtract_product(sums_.of[i][j], now.own[i][m], known[m]);
                    }
                }
            }
        }
    }

    __device__ void finish() {
#pragma unroll
        for (int i = 0; i < sums::rows; ++i) {
            const int32_t row = first_ + sums_.row(i);
            value result;
#pragma unroll
            for (int j = 0; j < sums::columns; ++j) result.in[j] = awaited<V>::of(turned(sums_.of[i][j])).value();
            const int64_t at =
                row < task_.pivots ? task_.first + row : job_.plan.steps + task_.rows + row - task_.pivots;
            if (row < (Back ? task_.pivots : task_.size))
                publish((Back ? x_ : y_) + at * sums::row_lanes, place::unchecked(result));
        }
    }

    const core::substitution_job<V>& job_;
    const core::strip_task task_;
    strip_memory<V, Width>& memory_;
    /// The strip's first row in its front, and how many of its rows are pivots.
    const int32_t first_;
    const int own_;
    sums sums_;
    place *y_, *x_;
};

template <class V, int Width>
__global__ void TRIVET_LAUNCH_BOUNDS(Width == 1 ? warp_size : core::most_groups * warp_size, Width == 1       ? 16
                                                                                             : sizeof(V) <= 8 ? 4
                                                                                                              : 3)
    substitute_kernel(const core::substitution_job<V> job, unsigned* tickets) {
    const core::front_plan& plan = job.plan;
    for (std::size_t k = threadIdx.x; k < sizeof(strip_memory<V, Width>) / sizeof(V); k += blockDim.x)
        dynamic_shared<V>()[k] = V{0};
    for (;; __syncthreads()) {
        const auto ticket = static_cast<int32_t>(draw_ticket(tickets));
        if (ticket < plan.forward_count)
            strip_team<V, Width, false>(job, plan.forward[ticket]).run();
        else if (job.x && ticket - plan.forward_count < plan.backward_count)
            strip_team<V, Width, true>(job, plan.backward[ticket - plan.forward_count]).run();
        else
            return;
    }
}

template <int Width, class V>
void queue_strips(const backend& gpu, const core::substitution_job<V>& job, unsigned* tickets) {
    launch(gpu, substitute_kernel<V, Width>,
           {.blocks = int64_t{job.plan.forward_count} + job.plan.backward_count,
            .threads = job.groups * warp_size,
            .shared_bytes = strip_memory<V, Width>::bytes(job.groups),
            .on_each = gpu.limits().resident_blocks},
           job, tickets);
}

}  // namespace

template <class V>
void substitute_fronts(const backend& gpu, core::substitution_job<V> job) {
    if (!job.b) job.plan.forward_count = 0;
    V *const unknown = job.b ? job.y : job.x, *const end = job.y + job.groups * (job.y_length() + job.x_length());
    gpu.fill_bytes(unknown, not_yet_byte, (end + 1 - unknown) * sizeof(V));
    auto* tickets = reinterpret_cast<unsigned*>(end);
    job.width == 1 ? queue_strips<1>(gpu, job, tickets) : queue_strips<core::group_columns>(gpu, job, tickets);
}

#define INSTANTIATE(T) template decltype(substitute_fronts<core::native<T>>) substitute_fronts<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
