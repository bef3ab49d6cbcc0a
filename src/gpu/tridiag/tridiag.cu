// A warp takes a team, and its lanes the shifts. Every sum has a fixed order, so every run gives the same bits.
#include "gpu/tridiag/tridiag.hpp"

#include "core/tridiag/tridiag_prepare.hpp"
#include "core/tridiag/tridiag_search.hpp"
#include "core/tridiag/tridiag_vector.hpp"
#include "gpu/dense/blas.hpp"
#include "gpu/tridiag/paced.cuh"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::gpu {
namespace {

using namespace core::tridiag;

constexpr std::size_t stage_bytes = sizeof(precise_row) * stage_rows;

/// Takes the sequences of a whole warp through `size` rows, which pass through shared memory a stage at a time. Returns
/// whether the pace let it reach the last.
template <class Sequence, class Pace, class Rows>
__device__ __forceinline__ bool walk(Sequence& sequence, std::int64_t size, Pace& pace, const Rows& row_at) {
    using Row = decltype(row_at(0));
    Row* stage = dynamic_shared<Row>();
    const int lane = lane_index();
    const row_span part = pace.take(size);
    const auto fetch = [&](std::int64_t i) { return row_at(std::min(i + lane, size - 1)); };
    Row front = fetch(part.first), back = fetch(part.first + warp_size);
    for (std::int64_t done = part.first; done < part.end; done += stage_rows) {
        __syncwarp();
        stage[lane] = front, stage[warp_size + lane] = back;
        __syncwarp();
        front = fetch(done + stage_rows), back = fetch(done + stage_rows + warp_size);
        const int count = size - done < stage_rows ? static_cast<int>(size - done) : stage_rows;
        advance(sequence, count, [&](int i) { return stage[i]; });
    }
    return part.end == size;
}

/// A lane's part in its team: it is number `place` of the `each` lanes of one target. Spare lanes copy the last target.
struct seat {
    std::int64_t target;
    int each, place;
    double share;
    bool reports;

    __device__ explicit seat(team t)
        : each(warp_size / t.size), place(lane_index() % each), share(share_of(place, each)) {
        const int member = lane_index() / each;
        target = t.first + min(member, t.size - 1);
        reports = member < t.size && place == 0;
        leader_ = min(member, t.size - 1) * each;
    }
    /// Ends a round in which this lane found `count` eigenvalues up to `point`. The whole warp calls it.
    template <class Search>
    __device__ tally narrow(Search& search, std::int64_t index, double point, std::int64_t count) const {
        const tally seen{votes(count < index), votes(count <= index), votes(count <= index + 1)};
        const bracket next = narrowed(search.known, seen, each, [&](int i) { return of_place(point, i); });
        if (!search.done()) search.known = next;
        return seen;
    }
    /// The whole warp calls it.
    __device__ double of_place(double value, int i) const { return shuffle(value, leader_ + i); }

private:
    __device__ int votes(bool vote) const {
        return __popc(__ballot_sync(full_warp, vote) >> leader_ & full_warp >> (warp_size - each));
    }
    int leader_;
};

/// Eigenvalues by multisection. By minors, a row costs three FP64 instructions, one of them on the critical path.
struct value_task {
    /// By pivots, a row costs a division. Each round cuts a bracket of some 85 bits in three at least, but for a
    /// dozen poor aims.
    static constexpr int row_instructions = 16, most_walks = 72;
    static constexpr std::size_t shared_bytes = stage_bytes;
    struct state {
        value_search search;
        secant_aim aim;
        minor_sequence<1> minors;
        pivot_sequence<1> pivots;
    };

    problem p;
    const team* teams;
    accuracy wanted;

    template <class Pace>
    __device__ bool operator()(std::int64_t warp, state& s, Pace& pace) const {
        const seat me(teams[warp]);
        const target mine = p.targets[me.target];
        const block b = p.blocks[mine.block];
        if (pace.starts_task()) s.search = value_search(b, mine.index, wanted), s.aim = {};
        while (!__all_sync(full_warp, s.search.done())) {
            const bool aims = s.aim.helps(b, s.search.known);
            const double shift = aims ? s.aim.point(b, s.search.known, me.place, me.each) : s.search.point(me.share);
            std::int64_t below = 0;
            const auto count_with = [&](auto& sequence) {
                if (pace.starts_walk()) sequence.start(0, shift);
                const bool ended = walk(sequence, b.size, pace, [&](std::int64_t i) { return p.rows[b.begin + i]; });
                below = sequence.count(0);
                return ended;
            };
            const bool by_minors = __all_sync(full_warp, s.search.done() || minor_sequence<1>::suits(b, shift));
            if (!(by_minors ? count_with(s.minors) : count_with(s.pivots))) return false;
            const double height = by_minors ? s.minors.height() : secant_aim::unknown;
            const tally seen = me.narrow(s.search, mine.index, shift, below);
            s.aim.learn(aims, seen.below_target, me.each, [&](int i) { return me.of_place(height, i); });
        }
        if (me.reports) p.estimates[me.target] = s.search.result();
        return true;
    }
};

/// The eigenvalues up to each estimate, with a lane for each.
struct count_task {
    static constexpr int row_instructions = value_task::row_instructions, most_walks = 1;
    static constexpr std::size_t shared_bytes = 0;
    using state = pivot_sequence<1>;

    problem p;
    std::int64_t count;
    std::int64_t* counts;

    template <class Pace>
    __device__ bool operator()(std::int64_t warp, state& sequence, Pace& pace) const {
        const std::int64_t j = warp * warp_size + lane_index();
        if (j >= count) return true;
        const block b = p.blocks[p.targets[j].block];
        const double shift = p.estimates[j].value;
        if (shift >= b.upper || shift < b.lower) {
            counts[j] = count_up_to(p.rows, b, shift);  // which needs no walk
            return true;
        }
        if (pace.starts_walk()) sequence.start(0, shift);
        const row_span part = pace.take(b.size);
        for (std::int64_t i = part.first; i < part.end; ++i) sequence.step(p.rows[b.begin + i], 0);
        counts[j] = sequence.count(0);
        return part.end == b.size;
    }
};

/// Offsets by multisection in twice the precision. In the last round, which is the only one for eigenvalues that stand
/// apart, a target's first two lanes take the ends of its bracket.
struct offset_task {
    /// The bracket has 50 bits.
    static constexpr int row_instructions = 32, most_walks = 34;
    static constexpr std::size_t shared_bytes = stage_bytes;
    struct state {
        offset_search search;
        precise_sequence<1> sequence;
    };

    problem p;
    const team* teams;

    template <class Pace>
    __device__ bool operator()(std::int64_t warp, state& s, Pace& pace) const {
        const seat me(teams[warp]);
        const target mine = p.targets[me.target];
        const block b = p.blocks[mine.block];
        const estimate found = p.estimates[me.target];
        if (pace.starts_task()) s.search = offset_search(p, me.target);
        for (;;) {
            const bool last = __all_sync(full_warp, s.search.done());
            const double end = me.place == 0 ? s.search.known.lower : s.search.known.upper;
            const double offset = last ? end : s.search.point(me.share);
            if (pace.starts_walk()) s.sequence.start(0, found.value, offset);
            if (!walk(s.sequence, b.size, pace, [&](std::int64_t i) { return precise_row_at(p, b, i, false); }))
                return false;
            if (last) break;
            me.narrow(s.search, mine.index, offset, s.sequence.count(0));
        }
        const wide at_lower = s.sequence.determinant(0);
        const wide at_upper{__shfl_down_sync(full_warp, at_lower.mantissa, 1),
                            __shfl_down_sync(full_warp, at_lower.exponent, 1)};
        if (me.reports) p.estimates[me.target].offset = s.search.result(at_lower, at_upper);
        return true;
    }
};

/// The minors of the targets from `first` on. Those of 32 neighbours are interleaved, so that a warp's stores stay
/// within a few lines and one page: that halves the time of the kernel that writes them.
struct minor_store {
    minor_run* data;
    std::int64_t first, runs;

    __device__ minor_runs of(std::int64_t target, bool from_bottom) const {
        const std::int64_t j = target - first;
        return {data + (j / warp_size * 2 + from_bottom) * runs * warp_size + j % warp_size, runs, warp_size};
    }
};

/// Two warps a team, one from each end of the block, and a lane for each target.
struct minor_task {
    static constexpr int row_instructions = offset_task::row_instructions, most_walks = 1;
    static constexpr std::size_t shared_bytes = stage_bytes;
    using state = recording_sequence<1>;

    problem p;
    const team* teams;
    minor_store store;

    template <class Pace>
    __device__ bool operator()(std::int64_t warp, state& sequence, Pace& pace) const {
        const team t = teams[warp / 2];
        const bool from_bottom = warp % 2 != 0;
        const std::int64_t j = t.first + min(lane_index(), t.size - 1);
        const block b = p.blocks[p.targets[j].block];
        if (pace.starts_task())
            sequence.start(0, p.estimates[j], lane_index() < t.size ? store.of(j, from_bottom) : minor_runs{});
        return walk(sequence, b.size, pace, [&](std::int64_t i) { return precise_row_at(p, b, i, from_bottom); });
    }
};

/// A block of threads for each column.
launch_shape blocks_for_columns(std::int64_t rows, std::int64_t columns) {
    const auto threads = std::clamp<std::int64_t>(core::round_up(rows / 4, warp_size), warp_size, 512);
    return {columns, static_cast<int>(threads), warp_size * sizeof(std::int64_t)};
}

/// Folds one value from each thread of the block, and gives the result to all.
template <class T, class Fold>
__device__ T fold_block(T value, Fold fold) {
    for (int step = warp_size / 2; step > 0; step /= 2) value = fold(value, __shfl_xor_sync(full_warp, value, step));
    T* partial = dynamic_shared<T>();
    __syncthreads();
    if (lane_index() == 0) partial[threadIdx.x / warp_size] = value;
    __syncthreads();
    value = partial[0];
    for (unsigned w = 1; w < blockDim.x / warp_size; ++w) value = fold(value, partial[w]);
    return value;
}

__device__ double sum_over_block(double value) {
    return fold_block(value, [](double a, double b) { return a + b; });
}

/// The first i below `size` with the greatest key(i), for all threads of the block.
template <class Key>
__device__ std::int64_t first_greatest(std::int64_t size, const Key& key) {
    std::int64_t best = INT64_MIN, at = size;
#pragma unroll 4
    for (std::int64_t i = threadIdx.x; i < size; i += blockDim.x)
        if (const std::int64_t k = key(i); k > best) best = k, at = i;
    const std::int64_t greatest = fold_block(best, [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
    return fold_block(best == greatest ? at : size, [](std::int64_t a, std::int64_t b) { return std::min(a, b); });
}

__global__ void assemble_kernel(problem p, minor_store store, matrix_view<double> z) {
    const std::int64_t j = store.first + blockIdx.x;
    const block b = p.blocks[p.targets[j].block];
    const twisted_minors minors{store.of(j, false), store.of(j, true), p.vector_rows + b.begin, b.size};
    const twisted_vector vector(minors, first_greatest(b.size, [&](std::int64_t i) { return minors.weight(i); }));
    const std::int64_t top = b.begin % p.order;
    double* column = z.data + j * z.ld;
    double sum = 0;
    for (std::int64_t i = threadIdx.x; i < z.rows; i += blockDim.x) {
        const double x = i >= top && i < top + b.size ? vector[i - top] : 0;
        column[i] = x;
        sum += x * x;
    }
    const double norm = std::sqrt(sum_over_block(sum));
    for (std::int64_t i = threadIdx.x; i < z.rows; i += blockDim.x) column[i] /= norm;
}

template <class V>
__global__ void deliver_kernel(problem p, matrix_view<const double> z, const std::int64_t* columns, matrix_view<V> out,
                               double* residuals) {
    using R = core::real<V>;
    const std::int64_t j = blockIdx.x;
    const block b = p.blocks[p.targets[j].block];
    const double *column = z.data + j * z.ld, *inside = column + b.begin % p.order, value = p.estimates[j].value;
    double sum = 0;
    const std::int64_t largest = first_greatest(b.size, [&](std::int64_t i) {
        const double r = residual_at(p, b, value, inside, i);
        sum += r * r;
        return bits_of(std::abs(static_cast<R>(inside[i])));
    });
    const bool flip = inside[largest] < 0;
    sum = sum_over_block(sum);  // also the barrier between the reads of z and the writes to `out`
    if (threadIdx.x == 0) residuals[j] = std::sqrt(sum);
    const vector_view<V> to = out.column(columns ? columns[j] : j);
    if (!flip && static_cast<const void*>(to.data) == column) return;
    for (std::int64_t i = threadIdx.x; i < z.rows; i += blockDim.x)
        to[i] = static_cast<R>(flip ? 0 - column[i] : column[i]);
}

/// More lanes for a target shorten its search but add to the work, so a target gets those that would otherwise idle: a
/// multiprocessor runs `on_each` warps about as fast as one. It gets two at least, for the secant step.
buffer<team> search_teams(const backend& gpu, std::span<const group> groups, int on_each) {
    const std::int64_t warps = on_each * gpu.limits().multiprocessors;
    const auto size =
        std::min<std::int64_t>(core::ceil_div(groups.back().first + groups.back().count, warps), warp_size / 2);
    return {gpu, teams_of(groups, warp_size / (warp_size / static_cast<int>(size)))};
}

}  // namespace

template <class R>
void prepare_batch(const backend& gpu, const problem& p, const batch<R>& all) {
    for_each(gpu, all.values.cols, [=] __device__(std::int64_t m) { prepare_member(p, all, m); });
}

template <class R>
void store_batch_values(const backend& gpu, const problem& p, matrix_view<R> values) {
    for_each(gpu, values.cols, [=] __device__(std::int64_t m) { store_member_values(p, values, m); });
}

void count_eigenvalues(const backend& gpu, const problem& p, std::int64_t count, std::int64_t* counts) {
    run_tasks(gpu, count_task{p, count, counts}, core::ceil_div(count, warp_size), p.order);
}

void find_values(const backend& gpu, const problem& p, std::span<const group> groups, accuracy wanted) {
    const buffer<team> teams = search_teams(gpu, groups, 8);
    run_tasks(gpu, value_task{p, teams.data(), wanted}, teams.size(), p.order);
}

void find_vectors(const backend& gpu, const problem& p, std::span<const group> groups, matrix_view<double> z) {
    const buffer<team> searching = search_teams(gpu, groups, 4);
    const std::vector<team> teams = teams_of(groups, warp_size);
    const buffer<team> recording(gpu, teams);
    run_tasks(gpu, offset_task{p, searching.data()}, searching.size(), p.order);

    // Minors take 20 bytes for each entry of Z, so many vectors come in turns.
    constexpr std::int64_t budget = (std::int64_t{2} << 30) / sizeof(minor_run);
    const std::int64_t runs = core::ceil_div(p.order, run_rows);
    const std::int64_t turn = core::round_up(std::clamp<std::int64_t>(budget / (2 * runs), 1, z.cols), warp_size);
    buffer<minor_run> minors(gpu, 2 * runs * turn);
    for (std::int64_t first = 0, end = 0; first < std::ssize(teams); first = end) {
        std::int64_t columns = 0;
        while (end < std::ssize(teams) && columns + teams[end].size <= turn) columns += teams[end++].size;
        const minor_store store{minors.data(), teams[first].first, runs};
        run_tasks(gpu, minor_task{p, recording.data() + first, store}, 2 * (end - first), p.order);
        launch(gpu, assemble_kernel, blocks_for_columns(z.rows, columns), p, store, z);
    }
}

template <class V>
void deliver_vectors(const backend& gpu, const problem& p, matrix_view<const double> z, const std::int64_t* columns,
                     matrix_view<V> out, double* residuals) {
    launch(gpu, deliver_kernel<V>, blocks_for_columns(z.rows, z.cols), p, z, columns, out, residuals);
}

void form_gram(const backend& gpu, matrix_view<const double> z, std::span<const gram_tile> tiles, int width,
               double limit, double* gram, char* stray) {
    const std::int64_t count = std::ssize(tiles);
    const buffer<gram_tile> listed(gpu, tiles);
    buffer<const double*> factors(gpu, 2 * count);
    buffer<double*> products(gpu, count);
    const gram_tile* tile = listed.data();
    const double **left = factors.data(), **right = left + count;
    double** product = products.data();
    // A tile's product may run on one multiprocessor. Long ones come in parts, and many in turns, to keep launches
    // short.
    const std::int64_t rows = launch_cycles / (core::ceil_div(width * width, warp_size) * double_cycles(gpu)) + 1;
    const std::int64_t turn = gpu.limits().multiprocessors * std::max<std::int64_t>(rows / z.rows, 1);
    for (std::int64_t top = 0; top < z.rows; top += rows) {
        for_each(gpu, count, [=] __device__(std::int64_t t) {
            left[t] = &z(top, tile[t].left);
            right[t] = &z(top, tile[t].right);
            product[t] = gram + t * width * width;
            stray[t] = 0;
        });
        for (std::int64_t t = 0; t < count; t += turn)
            inner_products(gpu, std::min(rows, z.rows - top), width, z.ld, left + t, right + t, product + t,
                           std::min(turn, count - t), top > 0);
    }
    for_each(gpu, count * width * width, [=] __device__(std::int64_t at) {
        const std::int64_t t = at / (width * width);
        const int inside = static_cast<int>(at - t * width * width);
        if (!(std::abs(gram_error(product[t], tile[t], width, inside % width, inside / width)) <= limit)) stray[t] = 1;
    });
}

void correct_vectors(const backend& gpu, matrix_view<double> z, std::span<const correction> corrections) {
    const buffer<correction> listed(gpu, corrections);
    // Each correction waits for memory, once for every time that the rows fill the GPU.
    constexpr std::int64_t memory_cycles = 2048;
    const std::int64_t resident = std::int64_t{gpu.limits().resident_threads} * gpu.limits().multiprocessors;
    const std::int64_t turn = launch_cycles / (memory_cycles * core::ceil_div(z.rows, resident)) + 1;
    for (std::int64_t first = 0; first < listed.size(); first += turn) {
        const correction* list = listed.data() + first;
        const std::int64_t count = std::min(turn, listed.size() - first);
        for_each(gpu, z.rows, [=] __device__(std::int64_t i) { correct_row(z, i, list, count); });
    }
}

#define INSTANTIATE(T)                                                                                            \
    template void deliver_vectors(const backend&, const problem&, matrix_view<const double>, const std::int64_t*, \
                                  matrix_view<core::native<T>>, double*);
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

#define INSTANTIATE_REAL(R)                                                       \
    template void prepare_batch(const backend&, const problem&, const batch<R>&); \
    template void store_batch_values(const backend&, const problem&, matrix_view<R>);
TRIVET_FOR_EACH_REAL(INSTANTIATE_REAL)

}  // namespace trivet::gpu
