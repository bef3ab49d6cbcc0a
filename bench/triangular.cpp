#include "triangular.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>

#include "io/generate.hpp"

namespace trivet::bench {
namespace {

/// B repeats these values in the order of its memory, so that a few copies fill a large one.
const std::vector<std::complex<double>>& b_values() {
    static const auto values = [] {
        std::vector<std::complex<double>> v(4093);
        for (std::size_t k = 0; k < v.size(); ++k) v[k] = {0.5 + io::random_unit(7, k), io::random_unit(8, k) - 0.5};
        return v;
    }();
    return values;
}

/// A sum, with the sum of its terms' sizes and their number, which bound its rounding error.
struct tally {
    double re, im, size, terms;

    void add(std::complex<double> factor, const tally& t) {
        re += factor.real() * t.re - factor.imag() * t.im;
        im += factor.real() * t.im + factor.imag() * t.re;
        size += (std::abs(factor.real()) + std::abs(factor.imag())) * t.size;
        terms += 1;
    }
    static tally of(std::complex<double> z) { return {z.real(), z.imag(), std::abs(z.real()) + std::abs(z.imag()), 1}; }
};

/// Combines the columns of B, and alike of X, with random weights: one product then checks all of them (Freivalds).
template <class T>
void combine_columns(matrix_view<const T> x, io::host_array<tally>& b_sums, io::host_array<tally>& x_sums) {
    const auto& values = b_values();
    const auto period = static_cast<std::uint32_t>(values.size());
#pragma omp parallel for schedule(static)
    for (std::int64_t i = 0; i < x.rows; ++i) {
        tally b_sum{}, x_sum{};
        for (std::int64_t j = 0; j < x.cols; ++j) {
            const double weight = j == 0 ? 1 : 0.5 + io::random_unit(9, j);
            b_sum.add(weight, tally::of(io::narrow<T>(values[(&x(i, j) - x.data) % period])));
            x_sum.add(weight, tally::of(x(i, j)));
        }
        b_sums[i] = b_sum;
        x_sums[i] = x_sum;
    }
}

/// y -= op(a) x. Each thread owns a range of y.
void subtract_product(const io::host_csr& a, op operation, const io::host_array<tally>& x, io::host_array<tally>& y) {
#pragma omp parallel
    {
        const std::int64_t first = a.rows * omp_get_thread_num() / omp_get_num_threads();
        const std::int64_t last = a.rows * (omp_get_thread_num() + 1) / omp_get_num_threads();
        for (std::int64_t i = first; i < (operation == op::none ? last : a.rows); ++i)
            for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1] && a.indices[k] < last; ++k) {
                if (operation == op::none)
                    y[i].add(-a.value(k), x[a.indices[k]]);
                else if (a.indices[k] >= first)
                    y[a.indices[k]].add(-a.value(k), x[i]);
            }
    }
}

}  // namespace

contender itsv_problem::compose(const context& ctx, std::size_t workspace, const std::function<double()>& residual,
                                const std::function<void()>& correct) const {
    const auto steps = std::make_shared<std::int64_t>();
    const auto run = [=, this] {
        for (*steps = 0; *steps < max_steps && !(residual() <= tolerance); ++*steps) correct();
    };
    return {run, workspace, [=, this] { clear_guess(ctx); },
            [=] {
                return facts{{"steps", static_cast<double>(*steps)}};
            }};
}

triangular_bench::triangular_bench(session& s, const workload& w)
    : session_(s), workload_(w), lower_(s.ctx(), w.lower_triangle(), s.types_for(w)), b_(s.ctx()), x_(s.ctx()) {}

triangular_system triangular_bench::pose(op operation, std::int64_t columns, layout order) {
    const context& ctx = session_.ctx();
    const std::int64_t bytes = lower_.rows * columns * lower_.type.scalar_bytes();
    if (bytes != b_.size()) {
        b_ = buffer<std::byte>(ctx, bytes);
        x_ = buffer<std::byte>(ctx, bytes);
        std::int64_t filled = lower_.type.with_scalar([&]<class T>() {
            const auto period = io::tabulate<T>(ctx, std::min(std::ssize(b_values()), lower_.rows * columns),
                                                [](std::int64_t k) { return io::narrow<T>(b_values()[k]); });
            ctx.copy(b_.data(), period.data(), period.bytes());
            return static_cast<std::int64_t>(period.bytes());
        });
        for (; filled < bytes; filled *= 2) ctx.copy(&b_[filled], b_.data(), std::min(filled, bytes - filled));
    }
    return {lower_, operation, {b_.data(), lower_.rows, columns, order}, {x_.data(), lower_.rows, columns, order}};
}

itsv_problem triangular_bench::pose_sweeps() {
    const io::host_csr& lower = workload_.lower_triangle();
    io::host_csr inverse{.rows = lower.rows, .cols = lower.rows, .is_complex = lower.is_complex};
    for (std::int64_t i = 0; i < lower.rows; ++i) {
        const std::complex<double> reciprocal = 1.0 / lower.value(lower.offsets[i + 1] - 1);
        inverse.offsets.push_back(i + 1);
        inverse.indices.push_back(i);
        inverse.real.push_back(reciprocal.real());
        if (lower.is_complex) inverse.imag.push_back(reciprocal.imag());
    }
    inverse_diagonal_.emplace(session_.ctx(), inverse, lower_.type);
    // In single precision, rounding alone leaves residuals near 1e-4 in the longest rows.
    return {pose(op::none), lower_.type.is_double ? 1e-10 : 1e-3, 5000, *inverse_diagonal_};
}

row triangular_bench::heading(const std::string& routine, const std::string& variant,
                              const triangular_system& system) const {
    return {routine,
            variant,
            workload_.name(),
            workload_.set(),
            lower_.type,
            lower_.bytes() + static_cast<double>(b_.size() + x_.size()),
            static_cast<double>(lower_.nnz * system.x.cols * lower_.type.flops_per_term())};
}

judge triangular_bench::check(const triangular_system& system, double tolerance) const {
    const auto poison = [this, system] { session_.ctx().fill_bytes(system.x.data, 0x7f, x_.bytes()); };
    const auto fault = [this, system, tolerance]() -> std::string {
        io::host_array<tally> residual(lower_.rows), x(lower_.rows);
        any_dense solution = system.x;
        solution.data = const_cast<void*>(session_.on_host(system.x.data, x_.bytes()));
        lower_.type.with_scalar([&]<class T>() { combine_columns(solution.as<const T>(), residual, x); });
        subtract_product(workload_.lower_triangle(), system.operation, x, residual);
        const auto wrong = std::ranges::find_if(residual, [&](const tally& r) {
            const double bound = tolerance + 4 * (r.terms + 2) * lower_.type.epsilon() * r.size;
            return !(std::max(std::abs(r.re), std::abs(r.im)) <= bound && std::isfinite(bound));
        });
        if (wrong == residual.end()) return "";
        return fmt::format("row {} has a residual of {:.3g} among terms of size {:.3g}", wrong - residual.begin(),
                           std::hypot(wrong->re, wrong->im), wrong->size);
    };
    return {poison, fault};
}

}  // namespace trivet::bench
