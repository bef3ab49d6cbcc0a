// Substitution on CPU threads. Going forward, a front adds up its children's updates of the vector, and leaves one of
// its own. Going back, it reads the unknowns of its ancestors. Subtrees go whole, and larger fronts strip by strip.
// Rounding: a strip's sums have one order, whichever thread takes it.
#include <array>

#include "cpu/front/front.hpp"
#include "cpu/front/lanes.hpp"
#include "cpu/front/tickets.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::cpu {
namespace {

using std::int32_t;
using std::int64_t;

/// The kernels, on rows of Width numbers. They conjugate the factor if Conjugate.
template <class V, int Width, bool Conjugate>
struct strip_kernel {
    /// Columns of the factor that stream together.
    static constexpr int streams = 4;

    static V entry(V value) { return Conjugate ? core::conj(value) : value; }

    /// v -= A y.
    template <int Columns>
    static void subtract(const V* __restrict a, int64_t ld, int rows, const V* __restrict y, V* __restrict v) {
        for (int i = 0; i < rows; ++i)
#pragma omp simd
            for (int r = 0; r < Width; ++r) {
                V sum = v[i * Width + r];
                for (int j = 0; j < Columns; ++j) sum -= entry(a[i + j * ld]) * y[j * Width + r];
                v[i * Width + r] = sum;
            }
    }
    template <int Columns>
    static void subtract_vector(const V* __restrict a, int64_t ld, int rows, const V* __restrict y, V* __restrict v) {
#pragma omp simd
        for (int i = 0; i < rows; ++i) {
            V sum = v[i];
            for (int j = 0; j < Columns; ++j) sum -= entry(a[i + j * ld]) * y[j];
            v[i] = sum;
        }
    }

    /// v -= A^T x. With one column, consecutive rows go to sums of their own, which fill a vector. The last vector ends
    /// with the rows, and leaves out those that it shares with the one before.
    template <int Columns>
    static void subtract_transposed(const V* __restrict a, int64_t ld, int rows, const V* __restrict x,
                                    V* __restrict v) {
        constexpr int lanes = Width == 1 ? 32 / sizeof(V) : INT32_MAX;
        if (rows < lanes) {
            V sums[Columns][Width] = {};
            for (int i = 0; i < rows; ++i)
                for (int j = 0; j < Columns; ++j)
#pragma omp simd
                    for (int r = 0; r < Width; ++r) sums[j][r] += entry(a[i + j * ld]) * x[i * Width + r];
            for (int j = 0; j < Columns; ++j)
                for (int r = 0; r < Width; ++r) v[j * Width + r] -= sums[j][r];
        } else if constexpr (Width == 1) {
            using vector = front_lanes<V, 32>;
            const int last = rows - lanes;
            typename vector::products sums[Columns] = {};
            int i = 0;
            for (; i < last; i += lanes)
                for (int j = 0; j < Columns; ++j) sums[j].add(vector::at(a + i + j * ld), vector::at(x + i));
            const vector rest = vector::at(x + last).without_first(i - last);
            for (int j = 0; j < Columns; ++j) {
                sums[j].add(vector::at(a + last + j * ld), rest);
                v[j] -= sums[j].template total<Conjugate>();
            }
        }
    }

    template <int Columns>
    static void forward_columns(const V* a, int64_t ld, int rows, const V* y, V* v) {
        if constexpr (Width == 1)
            subtract_vector<Columns>(a, ld, rows, y, v);
        else
            subtract<Columns>(a, ld, rows, y, v);
    }

    /// Asks for what comes some kilobytes after these columns, in the direction of the sweep. A processor foresees
    /// neither short runs nor columns that are taken backwards.
    template <int Direction>
    static void prefetch(const V* a, int64_t ld, int rows, int columns) {
        constexpr int line = 64 / sizeof(V), ahead = 8192 / sizeof(V);
        if (ld == rows) {
            for (int i = 0; i < rows * columns; i += line)
                __builtin_prefetch(a + i + Direction * (ahead + rows * streams));
            return;
        }
        for (int j = 0; j < columns; ++j)
            for (int i = 0; i < rows; i += line) __builtin_prefetch(a + (j + Direction * 2 * streams) * ld + i);
    }

    /// With a null y the block is on the diagonal, and the first `columns` rows of v become y.
    TRIVET_FOR_EACH_ISA static void forward(const V* a, int64_t ld, int rows, int columns, const V* y, V* v) {
        int j = 0;
        for (; j + streams <= columns; j += streams) {
            const int first = y ? 0 : j + streams;
            prefetch<1>(a + j * ld, ld, rows, streams);
            for (int p = j; p + 1 < first; ++p)
                subtract<1>(a + p + 1 + p * ld, ld, first - p - 1, v + p * Width, v + (p + 1) * Width);
            forward_columns<streams>(a + first + j * ld, ld, rows - first, (y ? y : v) + j * Width, v + first * Width);
        }
        prefetch<1>(a + j * ld, ld, rows, columns - j);
        for (; j < columns; ++j) {
            const int first = y ? 0 : j + 1;
            forward_columns<1>(a + first + j * ld, ld, rows - first, (y ? y : v) + j * Width, v + first * Width);
        }
    }

    /// With a null x the block is on the diagonal, and v has all its rows, of which the later ones are known.
    TRIVET_FOR_EACH_ISA static void back(const V* a, int64_t ld, int rows, int columns, const V* x, V* v) {
        int j = columns;
        for (; j >= streams; j -= streams) {
            const int first = x ? 0 : j, start = j - streams;
            prefetch<-1>(a + start * ld, ld, rows, streams);
            subtract_transposed<streams>(a + first + start * ld, ld, rows - first, (x ? x : v) + first * Width,
                                         v + start * Width);
            for (int p = first - 2; p >= start; --p)
                subtract_transposed<1>(a + p + 1 + p * ld, ld, first - p - 1, v + (p + 1) * Width, v + p * Width);
        }
        prefetch<-1>(a, ld, rows, j);
        for (; j > 0; --j) {
            const int first = x ? 0 : j;
            subtract_transposed<1>(a + first + (j - 1) * ld, ld, rows - first, (x ? x : v) + first * Width,
                                   v + (j - 1) * Width);
        }
    }
};

/// The same for one vector and a whole front of Rows. In a network nearly all are so small, and a loop over so few rows
/// costs less than its end, which the processor does not foresee.
template <class V, bool Conjugate, int Rows>
struct small_kernel {
    static V entry(V value) { return Conjugate ? core::conj(value) : value; }

    static void forward(const V* __restrict a, int columns, V* __restrict v) {
#pragma GCC unroll 16
        for (int j = 0; j + 1 < Rows; ++j) {
            if (j == columns) break;
#pragma GCC unroll 16
            for (int i = j + 1; i < Rows; ++i) v[i] -= entry(a[i + j * Rows]) * v[j];
        }
    }
    /// The latest unknown comes last in each sum, so that the columns overlap.
    static void back(const V* __restrict a, int columns, V* __restrict v) {
#pragma GCC unroll 16
        for (int j = Rows - 2; j >= 0; --j) {
            if (j >= columns) continue;
#pragma GCC unroll 16
            for (int i = Rows - 1; i > j; --i) v[j] -= entry(a[i + j * Rows]) * v[i];
        }
    }
};

constexpr int most_small_rows = 16;

template <class V, bool Conjugate, bool Back>
constexpr auto small_kernels = []<int... Less>(std::integer_sequence<int, Less...>) {
    return std::array{Back ? &small_kernel<V, Conjugate, Less + 1>::back
                           : &small_kernel<V, Conjugate, Less + 1>::forward...};
}
(std::make_integer_sequence<int, most_small_rows>{});

template <class V, int Width>
class sweeps {
public:
    static constexpr int tile = front_tile<V>;

    sweeps(const backend& cpu, const core::substitution_job<V>& job)
        : cpu_(cpu), job_(job), plan_(job.plan), threads_(cpu.threads_for(plan_.job_count, 1)) {}

    void run() {
        if (threads_ > 1) finished_.resize(2 * std::size_t(plan_.fronts));
        const int64_t forward_jobs = job_.b ? plan_.subtrees + plan_.forward_count : 0;
        crew_.run(cpu_, threads_, forward_jobs, [&](int64_t /*thread*/, int64_t ticket) {
            if (ticket >= plan_.subtrees) {
                const core::strip_task& strip = plan_.forward[ticket - plan_.subtrees];
                return forward(strip.front, strip.number);
            }
            for (auto [k, last] = fronts_of(ticket); k <= last; ++k)
                for (int32_t s = 0; s * tile < plan_.front_list[k].size; ++s) forward(k, s);
        });
        if (!job_.x) return;
        std::ranges::fill(finished_, 0);
        crew_.run(cpu_, threads_, plan_.backward_count + plan_.subtrees, [&](int64_t /*thread*/, int64_t ticket) {
            if (ticket < plan_.backward_count) return back(plan_.backward[ticket].front, plan_.backward[ticket].number);
            for (auto [first, k] = fronts_of(ticket - plan_.backward_count); k >= first; --k)
                for (int32_t s = pivot_strips(plan_.front_list[k]) - 1; s >= 0; --s) back(k, s);
        });
    }

private:
    using plain = strip_kernel<V, Width, false>;
    using conjugating = strip_kernel<V, Width, core::is_complex<V>>;

    static int32_t pivot_strips(const core::front& f) { return core::ceil_div(f.pivots, tile); }
    std::pair<int32_t, int32_t> fronts_of(int64_t subtree) const {
        const core::front_job job = plan_.jobs[subtree];
        return {plan_.tasks[job.first].front, plan_.tasks[job.first + job.count - 1].front};
    }
    /// Each front counts its finished strips of pivots, and all its finished strips.
    enum counter { pivots_done, all_done };
    void await(int32_t k, counter which, int32_t least) {
        if (threads_ > 1) crew_.await(finished_[2 * std::size_t(k) + which], least);
    }
    void raise(int32_t k, counter which) {
        if (threads_ > 1) tickets::raise(finished_[2 * std::size_t(k) + which]);
    }
    const V* block(const core::front& f, bool going_back, int32_t row, int32_t panel) const {
        return job_.triangle(going_back) + f.factor + core::panel_offset(f.size, panel, tile) + (row - panel) * tile;
    }
    /// Returns false if the front is not small.
    template <bool Back>
    bool substitute_if_small(const core::front& f, V* v) const {
        if (Width > 1 || f.size > most_small_rows) return false;
        const auto& kernels =
            job_.conjugates(Back) ? small_kernels<V, core::is_complex<V>, Back> : small_kernels<V, false, Back>;
        const V* a = block(f, Back, 0, 0);
        plain::template prefetch<Back ? -1 : 1>(a, f.size, f.size, f.pivots);
        kernels[f.size - 1](a, f.pivots, v);
        return true;
    }
    V* update_of(V* y, const core::front& f) const { return y + (plan_.steps + f.rows) * Width; }

    void forward(int32_t k, int32_t s) {
        const core::front& f = plan_.front_list[k];
        const int32_t first = s * tile, rows = std::min(tile, f.size - first);
        const int own = std::clamp(f.pivots - first, 0, rows);
        const auto kernel = job_.conjugates(false) ? conjugating::forward : plain::forward;
        for (int group = 0; group < job_.groups; ++group) {
            V* y = job_.y + group * job_.y_length();
            V v[tile * Width];
            const V* b = job_.b + group * job_.x_length() + int64_t{f.first} * Width;
            for (int i = 0; i < rows * Width; ++i) v[i] = i < own * Width ? b[first * Width + i] : V{0};
            for (int32_t c = plan_.child_starts[k]; c < plan_.child_starts[k + 1]; ++c) {
                const core::front& child = plan_.front_list[plan_.children[c]];
                if (f.level >= 0) await(plan_.children[c], all_done, core::ceil_div(child.size, tile));
                const int32_t *places = plan_.places + child.rows, count = child.update_rows();
                const V* update = update_of(y, child);
                for (int64_t i = s == 0 ? 0 : std::lower_bound(places, places + count, first) - places;
                     i < count && places[i] < first + rows; ++i)
                    for (int r = 0; r < Width; ++r) v[(places[i] - first) * Width + r] += update[i * Width + r];
            }
            for (int32_t p = 0; p <= s && p * tile < f.pivots; ++p) {
                if (f.level >= 0 && p < s) await(k, pivots_done, p + 1);
                if (substitute_if_small<false>(f, v)) break;
                kernel(block(f, false, s, p), f.size - p * tile, rows, std::min(tile, f.pivots - p * tile),
                       p < s ? y + int64_t{f.first + p * tile} * Width : nullptr, v);
            }
            for (int i = 0; i < own * Width; ++i) y[int64_t{f.first + first} * Width + i] = v[i];
            for (int i = own * Width; i < rows * Width; ++i) update_of(y, f)[(first - f.pivots) * Width + i] = v[i];
        }
        if (f.level >= 0 && own > 0) raise(k, pivots_done);
        if (f.update >= 0) raise(k, all_done);
    }

    void back(int32_t k, int32_t s) {
        const core::front& f = plan_.front_list[k];
        const int32_t first = s * tile, own = std::min(tile, f.pivots - first);
        const auto kernel = job_.conjugates(true) ? conjugating::back : plain::back;
        if (f.update >= 0 && f.parent != core::no_front)
            await(f.parent, pivots_done, pivot_strips(plan_.front_list[f.parent]));
        for (int group = 0; group < job_.groups; ++group) {
            V* x = job_.x + group * job_.x_length();
            const V* y = job_.y + group * job_.y_length() + int64_t{f.first + first} * Width;
            const auto gather = [&](int32_t from, int32_t end, V* to) {
                for (int32_t i = from; i < end; ++i, to += Width) {
                    const int64_t step = i < f.pivots ? f.first + i : plan_.row_steps[f.rows + i - f.pivots];
                    for (int r = 0; r < Width; ++r) to[r] = x[step * Width + r];
                }
            };
            V v[tile * Width], known[tile * Width];
            for (int i = 0; i < own; ++i) {
                const V inverse = V{1} / job_.factors.pivots[f.first + first + i];
                for (int r = 0; r < Width; ++r) v[i * Width + r] = y[i * Width + r] * inverse;
            }
            for (int32_t t = (f.size - 1) / tile; t >= s; --t) {
                const int32_t end = std::min(f.size, (t + 1) * tile);
                if (f.level >= 0 && t > s) await(k, pivots_done, pivot_strips(f) - t);
                t > s ? gather(t * tile, end, known) : gather(first + own, end, v + own * Width);
                if (substitute_if_small<true>(f, v)) break;
                kernel(block(f, true, t, s), f.size - first, end - t * tile, own, t > s ? known : nullptr, v);
            }
            for (int i = 0; i < own * Width; ++i) x[int64_t{f.first + first} * Width + i] = v[i];
        }
        if (f.level >= 0) raise(k, pivots_done);
    }

    const backend& cpu_;
    const core::substitution_job<V>& job_;
    const core::front_plan& plan_;
    int threads_;
    tickets crew_;
    std::vector<int32_t> finished_;
};

}  // namespace

template <class V>
void substitute_fronts(const backend& cpu, const core::substitution_job<V>& job) {
    job.width == 1 ? sweeps<V, 1>(cpu, job).run() : sweeps<V, core::group_columns>(cpu, job).run();
}

#define INSTANTIATE(T) template decltype(substitute_fronts<core::native<T>>) substitute_fronts<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::cpu
