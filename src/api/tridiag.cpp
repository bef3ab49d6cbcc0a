#include "trivet/tridiag.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/tridiag/tridiag_select.hpp"
#include "cpu/tridiag/tridiag.hpp"
#include "gpu/tridiag/tridiag.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/tridiag_solver.hpp"
#include "runtime/checks.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

namespace tri = core::tridiag;
using detail::tridiag_solver;
using indices = std::vector<std::int64_t>;

template <class T>
void copy_strided(const context& ctx, in_vector<T> from, vector_view<T> to) {
    copy_values(ctx, from, to);
}

template <class R>
std::vector<double> download(const context& ctx, vector_view<const R> v) {
    const bool strided = v.stride != 1 && v.size > 1;
    std::vector<R> host(v.size);
    buffer<R> packed(ctx, strided ? v.size : 0);
    if (strided) copy_strided<R>(ctx, v, packed);
    ctx.copy(host.data(), strided ? packed.data() : v.data, host.size() * sizeof(R));
    ctx.synchronize();
    return {host.begin(), host.end()};
}

template <class T>
void upload(const context& ctx, const std::vector<T>& host, vector_view<T> v) {
    if (v.stride == 1)
        ctx.copy(v.data, host.data(), host.size() * sizeof(T));
    else
        copy_strided<T>(ctx, buffer(ctx, host).cview(), v);
    ctx.synchronize();
}

void check_order(std::string_view routine, std::int64_t n) {
    require(n >= 0, routine, "the order is {}; sizes cannot be negative", n);
    if (n > INT32_MAX) fail(errc::too_large, routine, "the order is {}; the limit is 2^31 - 1", n);
}

void check_finite(std::string_view routine, std::string_view name, const std::vector<double>& x,
                  std::string_view whose) {
    const std::int64_t i = std::ranges::find_if(x, [](double entry) { return !std::isfinite(entry); }) - x.begin();
    if (i == std::ssize(x)) return;
    throw error(errc::invalid_input,
                fmt::format("trivet::{}: {} entry {} (from 0){} is {}; every entry must be finite", routine, name, i,
                            whose, x[i]),
                i);
}

template <class R>
tri::entries read_entries(std::string_view routine, const context& ctx, tridiag_view<R> t,
                          std::string_view whose = "") {
    const std::int64_t n = t.diagonal.size;
    check_order(routine, n);
    check_vector(routine, "the diagonal", t.diagonal, n, "rows");
    check_vector(routine, "the off-diagonal", t.off_diagonal, std::max<std::int64_t>(n - 1, 0),
                 "pairs of adjacent rows");
    tri::entries entries{download(ctx, t.diagonal), download(ctx, t.off_diagonal)};
    check_finite(routine, "diagonal", entries.d, whose);
    check_finite(routine, "off-diagonal", entries.e, whose);
    return entries;
}

void check_range(std::string_view routine, tridiag_range range, std::int64_t n) {
    if (range.by == tridiag_range::kind::index)
        require(range.first >= 0 && range.count >= 0 && range.count <= n - range.first, routine,
                "{} eigenvalues from number {} are asked for, but there are {}, numbered from 0", range.count,
                range.first, n);
    if (range.by == tridiag_range::kind::value)
        require(range.lower <= range.upper, routine, "the range is ({}, {}]; give two numbers, the lower first",
                range.lower, range.upper);
}

void check_tolerance(std::string_view routine, double tolerance) {
    require(tolerance >= 0, routine, "the tolerance is {}; use 0 or more", tolerance);
}

template <class T>
void check_room(std::string_view routine, matrix_view<T> vectors, std::int64_t n, std::int64_t count) {
    check_matrix(routine, "vectors", vectors);
    require(vectors.rows == n && vectors.cols >= count, routine, "vectors is {} x {}, but needs {} rows and {} columns",
            vectors.rows, vectors.cols, n, count);
}

/// A split matrix, and the eigenvalues wanted of it.
struct selection {
    tri::split_matrix matrix;
    std::vector<tri::target> targets;
    tridiag_range range;

    std::int64_t count() const { return std::ssize(targets); }
};

template <class R>
selection select(std::string_view routine, const tri::entries& t, tridiag_range range, bool for_vectors) {
    check_range(routine, range, std::ssize(t.d));
    using limits = std::numeric_limits<R>;
    selection s{tri::split(t, tri::find_block_ends(t, limits::epsilon(), limits::min()), for_vectors), {}, range};
    s.targets = tri::select(s.matrix, range);
    return s;
}

/// Bisection for values alone stops well inside the last place of R.
template <class R>
tri::accuracy accuracy_of(double tolerance) {
    return {tolerance, std::is_same_v<R, float> ? std::uint64_t{1} << 25 : 1};
}

template <class R>
void check_fits(std::string_view routine, double value) {
    if (std::abs(value) > std::numeric_limits<R>::max())
        fail(errc::too_large, routine, "an eigenvalue overflows {} precision; scale the matrix down",
             std::is_same_v<R, float> ? "single" : "double");
}

/// The solver's values, rounded to R without leaving the range.
template <class R>
std::vector<R> rounded_values(std::string_view routine, const tridiag_solver& solver, tridiag_range range) {
    constexpr R infinity = std::numeric_limits<R>::infinity();
    std::vector<R> values(solver.targets().size());
    for (std::int64_t j = 0; R & w : values) {
        double value = solver.value(j++);
        if (range.by == tridiag_range::kind::value) value = std::clamp(value, range.lower, range.upper);
        check_fits<R>(routine, value);
        w = static_cast<R>(value);
        if (range.by != tridiag_range::kind::value) continue;
        if (w <= range.lower) w = std::nextafter(w, infinity);
        if (w > range.upper) w = std::nextafter(w, -infinity);
    }
    return values;
}

/// The place of each target when their values ascend.
indices ascending_places(const tridiag_solver& solver) {
    std::vector<std::pair<double, std::int64_t>> order;
    for (std::int64_t j = 0; j < std::ssize(solver.targets()); ++j) order.emplace_back(solver.value(j), j);
    if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
    indices places(order.size());
    for (std::int64_t at = 0; at < std::ssize(order); ++at) places[order[at].second] = at;
    return places;
}

template <class T>
std::vector<T> placed(const std::vector<T>& items, const indices& places) {
    std::vector<T> result(items.size());
    for (std::size_t j = 0; j < items.size(); ++j) result[places[j]] = items[j];
    return result;
}

template <class R>
tridiag_report solve(std::string_view routine, const context& ctx, selection s, vector_view<R> values,
                     matrix_view<R> vectors) {
    tridiag_report report{s.count(), {}};
    tridiag_solver solver(ctx, s.matrix);
    solver.find(std::move(s.targets));
    const indices places = ascending_places(solver);
    upload(ctx, placed(rounded_values<R>(routine, solver, s.range), places), values);
    for (const std::int64_t j : write_vectors(solver.work(), places, vectors)) report.failed.push_back(places[j]);
    std::ranges::sort(report.failed);
    return report;
}

/// Stays in the context's memory, so that the host spends little on each matrix and nothing on each entry.
template <class R>
tridiag_report solve_batch(std::string_view routine, const context& ctx, const tri::batch<R>& all,
                           matrix_view<R> vectors) {
    const std::int64_t n = all.diagonals.rows, matrices = all.values.cols, each = all.values.rows;
    const bool with_vectors = vectors.cols > 0;
    detail::tridiag_work work(ctx, n, matrices);
    work.blocks = buffer<tri::block>(ctx, matrices);
    work.rows = buffer<tri::row>(ctx, n * matrices);
    work.vector_rows = buffer<tri::vector_row>(ctx, with_vectors ? n * matrices : 0);
    work.targets = buffer<tri::target>(ctx, each * matrices);
    dispatch(ctx, [&](const auto& backend) { prepare_batch(backend, work.problem(), all); });
    work.host_blocks = work.blocks.to_host();
    work.groups.reserve(matrices);
    for (std::int64_t m = 0; m < matrices; ++m) {
        if (!std::isfinite(work.host_blocks[m].norm))  // throws, with the entry
            read_entries<R>(routine, ctx, {all.diagonals.column(m), all.off_diagonals.column(m)},
                            fmt::format(" of matrix {}", m));
        work.groups.push_back({m, m * each, each});
    }
    estimate_values(work, with_vectors ? tri::accuracy{} : accuracy_of<R>(0));
    dispatch(ctx, [&](const auto& backend) { store_batch_values(backend, work.problem(), all.values); });
    for (std::int64_t m = 0; const tri::block& b : work.host_blocks) {
        if (b.exponent >= std::numeric_limits<R>::max_exponent - 2)  // an eigenvalue is under 3 times the largest entry
            for (const double value : download<R>(ctx, all.values.column(m))) check_fits<R>(routine, value);
        ++m;
    }
    ctx.synchronize();
    if (!with_vectors) return {};
    return {each * matrices, write_vectors(work, {}, vectors)};
}

/// The columns whose values can be eigenvalues of their blocks, by block and then by value.
template <class R>
indices plausible_columns(const tridiag_spectrum<R>& spectrum, std::span<const tri::block> blocks) {
    indices columns, taken(blocks.size());
    for (std::int64_t j = 0; j < std::ssize(spectrum.values); ++j) {
        const std::int64_t b = spectrum.blocks[j];
        if (b >= 0 && b < std::ssize(blocks) && std::isfinite(spectrum.values[j]) && taken[b]++ < blocks[b].size)
            columns.push_back(j);
    }
    std::ranges::stable_sort(columns, {},
                             [&](std::int64_t j) { return std::pair(spectrum.blocks[j], spectrum.values[j]); });
    return columns;
}

void check_block_ends(std::string_view routine, const indices& ends, std::int64_t n) {
    const bool rises = std::ranges::adjacent_find(ends, std::greater_equal{}) == ends.end();
    if (ends.empty() ? n != 0 : !rises || ends.front() <= 0 || ends.back() != n)
        fail(errc::invalid_input, routine, "block_ends must rise from 1 or more to the order, {}", n);
}

}  // namespace

template <real_scalar R>
std::int64_t tridiag_count(const context& ctx, tridiag_view<R> t, tridiag_range range) {
    constexpr std::string_view routine = "tridiag_count";
    return select<R>(routine, read_entries(routine, ctx, t), range, false).count();
}

template <real_scalar R>
tridiag_spectrum<R> tridiag_eigenvalues(const context& ctx, tridiag_view<R> t, tridiag_range range,
                                        tridiag_options options) {
    constexpr std::string_view routine = "tridiag_eigenvalues";
    check_tolerance(routine, options.tolerance);
    selection s = select<R>(routine, read_entries(routine, ctx, t), range, false);
    tridiag_solver solver(ctx, s.matrix);
    solver.find(std::move(s.targets), accuracy_of<R>(options.tolerance));
    tridiag_spectrum<R> spectrum{rounded_values<R>(routine, solver, range), {}, {}};
    for (const tri::target& found : solver.targets()) spectrum.blocks.push_back(found.block);
    for (const tri::block& b : s.matrix.blocks) spectrum.block_ends.push_back(b.begin + b.size);
    if (options.order == tridiag_order::ascending) {
        const indices places = ascending_places(solver);
        spectrum.values = placed(spectrum.values, places);
        spectrum.blocks = placed(spectrum.blocks, places);
    }
    return spectrum;
}

template <real_scalar R>
tridiag_pairs<R> tridiag_eigenpairs(const context& ctx, tridiag_view<R> t, tridiag_range range) {
    constexpr std::string_view routine = "tridiag_eigenpairs";
    selection s = select<R>(routine, read_entries(routine, ctx, t), range, true);
    const std::int64_t n = s.matrix.order(), count = s.count();
    buffer<R> values(ctx, count), vectors(ctx, n * count);
    tridiag_report report = solve<R>(routine, ctx, std::move(s), values, {vectors.data(), n, count, n});
    return {std::move(report), n, std::move(values), std::move(vectors)};
}

template <real_scalar R>
tridiag_report tridiag_eigenpairs(const context& ctx, tridiag_view<R> t, tridiag_range range, in<vector_view<R>> values,
                                  in<matrix_view<R>> vectors) {
    constexpr std::string_view routine = "tridiag_eigenpairs";
    selection s = select<R>(routine, read_entries(routine, ctx, t), range, true);
    require(values.size >= s.count(), routine, "values has {} entries, but the range holds {} eigenvalues", values.size,
            s.count());
    values.size = s.count();
    check_vector(routine, "values", values, s.count(), "eigenvalues in the range");
    check_room(routine, vectors, s.matrix.order(), s.count());
    return solve(routine, ctx, std::move(s), values, vectors);
}

template <scalar T>
tridiag_report tridiag_eigenvectors(const context& ctx, in<tridiag_view<real_of<T>>> t,
                                    const in<tridiag_spectrum<real_of<T>>>& spectrum, matrix_view<T> vectors,
                                    double tolerance) {
    constexpr std::string_view routine = "tridiag_eigenvectors";
    const std::int64_t n = t.diagonal.size, count = std::ssize(spectrum.values);
    check_tolerance(routine, tolerance);
    const tri::entries entries = read_entries(routine, ctx, t);
    require(std::ssize(spectrum.blocks) == count, routine, "there are {} values, but {} block numbers", count,
            spectrum.blocks.size());
    check_room(routine, vectors, n, count);
    check_block_ends(routine, spectrum.block_ends, n);

    const tri::split_matrix matrix = tri::split(entries, spectrum.block_ends, true);
    const indices columns = plausible_columns(spectrum, matrix.blocks);
    std::vector<tridiag_solver::claim> claims;
    for (const std::int64_t j : columns) claims.push_back({spectrum.blocks[j], spectrum.values[j]});
    tridiag_solver solver(ctx, matrix);
    solver.find_nearest(claims);

    // The values may come from another solver, whose own error is a few eps |T|.
    const double rounding = (2 * static_cast<double>(n) + 4) * std::numeric_limits<real_of<T>>::epsilon();
    double slack = 0;
    for (const tri::block& b : matrix.blocks) slack = std::max(slack, b.unscaled(rounding * b.norm));
    std::vector<bool> written(count), good(count);
    for (std::int64_t j = 0; j < std::ssize(columns); ++j) {
        written[columns[j]] = true;
        good[columns[j]] = std::abs(solver.value(j) - claims[j].value) <= tolerance + slack;
    }
    for (const std::int64_t j : write_vectors(solver.work(), columns, vectors)) good[columns[j]] = false;

    tridiag_report report{count, {}};
    std::vector<T> unit(n);
    if (n > 0) unit[0] = 1;
    for (std::int64_t j = 0; j < count; ++j) {
        if (!good[j]) report.failed.push_back(j);
        if (!written[j] && n > 0) upload(ctx, unit, vectors.column(j));
    }
    return report;
}

template <real_scalar R>
tridiag_report tridiag_eigenpairs_batched(const context& ctx, in_matrix<R> diagonals, in_matrix<R> off_diagonals,
                                          matrix_view<R> values, in<matrix_view<R>> vectors, std::int64_t first) {
    constexpr std::string_view routine = "tridiag_eigenpairs_batched";
    const std::int64_t n = diagonals.rows, matrices = diagonals.cols;
    check_matrix(routine, "diagonals", diagonals);
    check_matrix(routine, "off_diagonals", off_diagonals);
    check_matrix(routine, "values", values);
    require(off_diagonals.rows == std::max<std::int64_t>(n - 1, 0) && off_diagonals.cols == matrices, routine,
            "off_diagonals is {} x {}, but needs one row fewer than diagonals, which is {} x {}", off_diagonals.rows,
            off_diagonals.cols, n, matrices);
    require(values.cols == matrices, routine, "values has {} columns, but there are {} matrices", values.cols,
            matrices);
    if (vectors.cols != 0) check_room(routine, vectors, n, values.rows * matrices);
    check_order(routine, n);
    check_range(routine, tridiag_range::by_index(first, values.rows), n);
    if (values.rows == 0 || matrices == 0) return {};
    return solve_batch<R>(routine, ctx, {diagonals, off_diagonals, values, first}, vectors);
}

#define INSTANTIATE_REAL(R)                                                                                    \
    template decltype(tridiag_count<R>) tridiag_count<R>;                                                      \
    template decltype(tridiag_eigenvalues<R>) tridiag_eigenvalues<R>;                                          \
    template decltype(tridiag_eigenpairs_batched<R>) tridiag_eigenpairs_batched<R>;                            \
    template tridiag_pairs<R> tridiag_eigenpairs(const context&, tridiag_view<R>, tridiag_range);              \
    template tridiag_report tridiag_eigenpairs(const context&, tridiag_view<R>, tridiag_range, vector_view<R>, \
                                               matrix_view<R>);
TRIVET_FOR_EACH_REAL(INSTANTIATE_REAL)

#define INSTANTIATE(T) template decltype(tridiag_eigenvectors<T>) tridiag_eigenvectors<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet
