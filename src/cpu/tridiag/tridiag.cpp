// Threads take teams, and SIMD lanes the shifts of a team. Teams do not depend on the thread count, so no result does.
#include "cpu/tridiag/tridiag.hpp"

#include <omp.h>

#include <array>

#include "core/tridiag/tridiag_prepare.hpp"
#include "core/tridiag/tridiag_search.hpp"
#include "core/tridiag/tridiag_vector.hpp"
#include "cpu/simd.hpp"
#include "runtime/blas.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/buffer.hpp"

namespace trivet::cpu {
namespace {

using namespace core::tridiag;

/// Two AVX-512 registers or four of AVX2: enough independent chains to hide most of a multiply-add's latency.
constexpr int lanes = 16;
/// Entries of Z worth a thread, in the steps that spend some hundred operations on each, and in those that spend a few.
constexpr std::int64_t search_grain = 1 << 10, pass_grain = 1 << 14;
/// A search of fewer entries takes a few tenths of a millisecond. Threads could save part of that, but lose a whole
/// time slice of the system's scheduler if one of them finds no free core.
constexpr std::int64_t least_shared_search = 1 << 13;

using lane_values = std::array<double, lanes>;
using lane_counts = std::array<std::int64_t, lanes>;

template <class Sequence>
lane_counts counts_of(const Sequence& sequence) {
    lane_counts counts;
    for (int l = 0; l < lanes; ++l) counts[l] = sequence.count(l);
    return counts;
}

template <class Sequence>
lane_counts count_with(const problem& p, const block& b, const lane_values& shifts) {
    Sequence sequence;
    for (int l = 0; l < lanes; ++l) sequence.start(l, shifts[l]);
    advance(sequence, b.size, [rows = p.rows + b.begin](std::int64_t i) { return rows[i]; });
    return counts_of(sequence);
}

template <class Sequence>
void walk_precisely(Sequence& sequence, const problem& p, const block& b, bool from_bottom = false) {
    advance(sequence, b.size, [&](std::int64_t i) { return precise_row_at(p, b, i, from_bottom); });
}

/// Narrows the searches of a team until all are done. count_at(members, points) serves one round.
template <class Search, class Counter>
void multisect(const problem& p, team t, std::array<Search, lanes>& searches, const Counter& count_at) {
    lane_values shares, points{};
    std::array<int, lanes> members{};
    for (int each = 0;;) {
        std::array<int, lanes> open;
        int opened = 0;
        for (int m = 0; m < t.size; ++m)
            if (!searches[m].done()) open[opened++] = m;
        if (opened == 0) return;
        if (each != lanes / opened) {  // those that are done pass their lanes on
            each = lanes / opened;
            for (int i = 0; i < each; ++i) shares[i] = share_of(i, each);
        }
        for (int o = 0, l = 0; o < opened; ++o)
            for (int i = 0; i < each; ++i, ++l) members[l] = open[o], points[l] = searches[open[o]].point(shares[i]);
        std::fill(points.begin() + opened * each, points.end(), points[0]);
        const lane_counts counts = count_at(members, points);
        for (int o = 0; o < opened; ++o) {
            const std::int64_t index = p.targets[t.first + open[o]].index;
            tally seen{};
            for (int l = o * each; l < (o + 1) * each; ++l) {
                seen.below_previous += counts[l] < index;
                seen.below_target += counts[l] <= index;
                seen.below_next += counts[l] <= index + 1;
            }
            bracket& known = searches[open[o]].known;
            known = narrowed(known, seen, each, [&](int i) { return points[o * each + i]; });
        }
    }
}

TRIVET_FOR_EACH_ISA void find_team_values(const problem& p, team t, accuracy wanted) {
    const block& b = p.blocks[p.targets[t.first].block];
    std::array<value_search, lanes> searches;
    for (int m = 0; m < t.size; ++m) searches[m] = {b, p.targets[t.first + m].index, wanted};
    multisect(p, t, searches, [&](const auto& /*members*/, const lane_values& shifts) {
        const bool by_minors =
            std::ranges::all_of(shifts, [&](double s) { return minor_sequence<lanes>::suits(b, s); });
        return by_minors ? count_with<minor_sequence<lanes>>(p, b, shifts)
                         : count_with<pivot_sequence<lanes>>(p, b, shifts);
    });
    for (int m = 0; m < t.size; ++m) p.estimates[t.first + m] = searches[m].result();
}

TRIVET_FOR_EACH_ISA void run_precisely(precise_sequence<lanes>& started, const problem& p, const block& b) {
    precise_sequence<lanes> sequence = started;  // a local, which can live in registers
    walk_precisely(sequence, p, b);
    started = sequence;
}

void find_team_offsets(const problem& p, const block& b, team t) {
    estimate* found = p.estimates + t.first;
    std::array<offset_search, lanes> searches;
    for (int m = 0; m < t.size; ++m) searches[m] = {p, t.first + m};
    precise_sequence<lanes> lower, upper;
    multisect(p, t, searches, [&](const auto& members, const lane_values& offsets) {
        for (int l = 0; l < lanes; ++l) lower.start(l, found[members[l]].value, offsets[l]);
        run_precisely(lower, p, b);
        return counts_of(lower);
    });
    for (int l = 0; l < lanes; ++l) {
        const int m = std::min(l, t.size - 1);
        lower.start(l, found[m].value, searches[m].known.lower);
        upper.start(l, found[m].value, searches[m].known.upper);
    }
    run_precisely(lower, p, b);
    run_precisely(upper, p, b);
    for (int m = 0; m < t.size; ++m) found[m].offset = searches[m].result(lower.determinant(m), upper.determinant(m));
}

void assemble(const twisted_minors& minors, double* z) {
    std::int64_t twist = 0, heaviest = INT64_MIN;
    for (std::int64_t i = 0; i < minors.size; ++i)
        if (const std::int64_t weight = minors.weight(i); weight > heaviest) heaviest = weight, twist = i;
    const twisted_vector vector(minors, twist);
    double sum = 0;
    for (std::int64_t i = 0; i < minors.size; ++i) {
        z[i] = vector[i];
        sum += z[i] * z[i];
    }
    const double norm = std::sqrt(sum);
#pragma omp simd
    for (std::int64_t i = 0; i < minors.size; ++i) z[i] /= norm;
}

TRIVET_FOR_EACH_ISA void find_team_vectors(const problem& p, const block& b, team t, minor_run* scratch,
                                           matrix_view<double> z) {
    const std::int64_t runs = core::ceil_div(b.size, run_rows), top = b.begin % p.order;
    const auto runs_of = [&](int member, int from_bottom) {
        return minor_runs{scratch + (2 * member + from_bottom) * runs, runs};
    };
    for (int from_bottom = 0; from_bottom < 2; ++from_bottom) {
        recording_sequence<lanes> sequence;
        for (int l = 0; l < lanes; ++l)
            sequence.start(l, p.estimates[t.first + std::min(l, t.size - 1)],
                           l < t.size ? runs_of(l, from_bottom) : minor_runs{});
        walk_precisely(sequence, p, b, from_bottom);
    }
    for (int m = 0; m < t.size; ++m) {
        double* column = &z(0, t.first + m);
        std::fill(column, column + top, 0);
        assemble({runs_of(m, 0), runs_of(m, 1), p.vector_rows + b.begin, b.size}, column + top);
        std::fill(column + top + b.size, column + z.rows, 0);
    }
}

int threads_for_teams(const backend& cpu, std::int64_t order, std::int64_t teams) {
    if (teams * order * lanes < least_shared_search) return 1;
    return cpu.threads_for(teams * std::min(order * lanes, search_grain), search_grain);
}

/// As many as found the vectors: when one parallel region is smaller than the last, OpenMP ends the spare threads.
int threads_for_vectors(const backend& cpu, matrix_view<const double> z) {
    return threads_for_teams(cpu, z.rows, core::ceil_div(z.cols, lanes));
}

}  // namespace

template <class R>
void prepare_batch(const backend& cpu, const problem& p, const batch<R>& all) {
#pragma omp parallel for num_threads(cpu.team(threads_for_teams(cpu, p.order, core::ceil_div(all.values.cols, lanes))))
    for (std::int64_t m = 0; m < all.values.cols; ++m) prepare_member(p, all, m);
}

template <class R>
void store_batch_values(const backend& cpu, const problem& p, matrix_view<R> values) {
#pragma omp parallel for num_threads(cpu.team_for(values.rows* values.cols, pass_grain))
    for (std::int64_t m = 0; m < values.cols; ++m) store_member_values(p, values, m);
}

void count_eigenvalues(const backend& cpu, const problem& p, std::int64_t count, std::int64_t* counts) {
#pragma omp parallel for num_threads(cpu.team_for(count* p.order, pass_grain))
    for (std::int64_t j = 0; j < count; ++j)
        counts[j] = count_up_to(p.rows, p.blocks[p.targets[j].block], p.estimates[j].value);
}

void find_values(const backend& cpu, const problem& p, std::span<const group> groups, accuracy wanted) {
    const std::vector<team> teams = teams_of(groups, lanes);
    cpu.share_out("eigenvalues", std::ssize(teams), threads_for_teams(cpu, p.order, std::ssize(teams)),
                  [&](std::int64_t t) { find_team_values(p, teams[t], wanted); });
}

void find_vectors(const backend& cpu, const problem& p, std::span<const group> groups, matrix_view<double> z) {
    const std::vector<team> teams = teams_of(groups, lanes);
    const int threads = threads_for_teams(cpu, p.order, std::ssize(teams));
    const std::int64_t share = 2 * std::min<std::int64_t>(lanes, z.cols) * core::ceil_div(p.order, run_rows);
    buffer<minor_run> scratch(cpu, threads * share);
    cpu.share_out("eigenvectors", std::ssize(teams), threads, [&](std::int64_t t) {
        const block& b = p.blocks[p.targets[teams[t].first].block];
        find_team_offsets(p, b, teams[t]);
        find_team_vectors(p, b, teams[t], &scratch[omp_get_thread_num() * share], z);
    });
}

template <class V>
void deliver_vectors(const backend& cpu, const problem& p, matrix_view<const double> z, const std::int64_t* columns,
                     matrix_view<V> out, double* residuals) {
    using R = core::real<V>;
#pragma omp parallel for num_threads(cpu.team(threads_for_vectors(cpu, z)))
    for (std::int64_t j = 0; j < z.cols; ++j) {
        const block& b = p.blocks[p.targets[j].block];
        const double *column = &z(0, j), *inside = column + b.begin % p.order;
        double sum = 0;
        R largest = 0;
        for (std::int64_t i = 0; i < b.size; ++i) {
            const double r = residual_at(p, b, p.estimates[j].value, inside, i);
            sum += r * r;
            if (std::abs(static_cast<R>(inside[i])) > std::abs(largest)) largest = static_cast<R>(inside[i]);
        }
        residuals[j] = std::sqrt(sum);
        const vector_view<V> to = out.column(columns ? columns[j] : j);
        for (std::int64_t i = 0; i < z.rows; ++i) to[i] = static_cast<R>(largest < 0 ? 0 - column[i] : column[i]);
    }
}

void form_gram(const backend& cpu, matrix_view<const double> z, std::span<const gram_tile> tiles, int width,
               double limit, double* gram, char* stray) {
    cpu.share_out("orthogonality", std::ssize(tiles), threads_for_vectors(cpu, z), [&](std::int64_t t) {
        const auto kept = core::keep_blas_on_this_thread();
        double* product = gram + t * width * width;
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, width, width, z.rows, 1, &z(0, tiles[t].left), z.ld,
                    &z(0, tiles[t].right), z.ld, 0, product, width);
        bool found = false;
        for (int j = 0; j < width; ++j)
            for (int i = 0; i < width; ++i) found |= !(std::abs(gram_error(product, tiles[t], width, i, j)) <= limit);
        stray[t] = found;
    });
}

void correct_vectors(const backend& cpu, matrix_view<double> z, std::span<const correction> corrections) {
#pragma omp parallel for num_threads(cpu.team(threads_for_vectors(cpu, z)))
    for (std::int64_t i = 0; i < z.rows; ++i) correct_row(z, i, corrections.data(), std::ssize(corrections));
}

#define INSTANTIATE(T) template decltype(deliver_vectors<core::native<T>>) deliver_vectors<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

#define INSTANTIATE_REAL(R)                                                       \
    template void prepare_batch(const backend&, const problem&, const batch<R>&); \
    template void store_batch_values(const backend&, const problem&, matrix_view<R>);
TRIVET_FOR_EACH_REAL(INSTANTIATE_REAL)

}  // namespace trivet::cpu
