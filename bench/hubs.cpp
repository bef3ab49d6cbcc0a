// Every routine on matrices with a few very long rows and columns, at n and at 10 n rows. `growth` is the ratio of the
// two times, and should be about 10 at most.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "harness.hpp"
#include "io/generate.hpp"
#include "trivet/coo2csr.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/csr2csc.hpp"
#include "trivet/eigs.hpp"
#include "trivet/itsv.hpp"
#include "trivet/solve.hpp"
#include "trivet/spmv.hpp"
#include "trivet/trsv.hpp"

namespace trivet::bench {
namespace {

using std::int64_t;
using matrix = csr_matrix<double, int>;
using numbers = std::vector<double>;

/// The Laplacian of a graph, with 0.01 added to its diagonal.
class graph {
public:
    explicit graph(int nodes) : nodes_(nodes) {
        for (int i = 0; i < nodes; ++i) add(i, i, 0.01);
    }
    void join(int i, int j) {
        for (const auto& [from, to] : {std::pair(i, j), std::pair(j, i)}) {
            add(from, to, -1);
            values_[from] += 1;
        }
    }
    matrix laplacian() {
        return coo2csr(context::cpu(), coo_view<double, int>{nodes_, nodes_, std::ssize(values_), rows_.data(),
                                                             columns_.data(), values_.data()});
    }

private:
    void add(int row, int column, double value) {
        rows_.push_back(row);
        columns_.push_back(column);
        values_.push_back(value);
    }

    int nodes_;
    std::vector<int> rows_, columns_;
    numbers values_;
};

matrix arrow(int n, int hub) {
    graph g(n);
    for (int j = 0; j < n; ++j)
        if (j != hub) g.join(hub, j);
    return g.laplacian();
}

/// The distribution of `network` in systems.py, from other random numbers.
matrix network(int n) {
    std::vector<int> label(n);
    std::iota(label.begin(), label.end(), 0);
    std::ranges::sort(label, {}, [](int i) { return io::random_bits(1, i); });
    const auto end = [&](int seed, int64_t k) {
        return label[static_cast<int>(n * std::pow(io::random_unit(seed, k), 3))];
    };
    graph g(n);
    for (int64_t k = 0; k < int64_t{8} * n; ++k) g.join(end(2, k), end(3, k));
    return g.laplacian();
}

/// One matrix, and a row for each routine.
class trial {
public:
    /// `smaller` has the times at a tenth of the size, if there are any, and takes these.
    trial(session& s, std::string name, matrix host, std::map<std::string, double>& smaller)
        : s_(s), name_(std::move(name)), host_(std::move(host)), smaller_(smaller) {}

    void run() {
        products();
        triangles();
        conversions();
        solvers();
    }

private:
    void products() {
        const auto is_product = [&] { return misfit(b_, x_.to_host(), any); };
        measure("spmv", is_product, [&] { spmv(ctx_, op::none, 1, a_.cview(), on_device_, 0, x_); });
        measure("spmv-transposed", is_product, [&] { spmv(ctx_, op::transpose, 1, a_.cview(), on_device_, 0, x_); });
        measure("spmv-plan", is_product, [&] { spmv_plan(ctx_, a_.cview()).multiply(on_device_, x_); });
    }

    void triangles() {
        const auto solves = [&](auto part) { return [=, this] { return misfit(x_.to_host(), b_, part); }; };
        measure("trsv", solves(std::greater_equal()),
                [&] { trsv(ctx_, a_.cview(), uplo::lower, diag::stored, op::none, on_device_, x_); });
        measure("trsv-plan", solves(std::less_equal()), [&] {
            trsv_plan(ctx_, a_.cview(), uplo::lower, diag::stored, op::transpose).solve(on_device_.cview(), x_.view());
        });
        measure("itsv", solves(std::greater_equal()), [&] {
            ctx_.fill_bytes(x_.data(), 0, x_.bytes());
            itsv_plan(ctx_, a_.cview(), uplo::lower).sweep(on_device_, x_, 40);
        });
    }

    void conversions() {
        std::optional<matrix> result;
        const auto is_same = [&] { return result->values.to_host() == host_.values.to_host() ? "" : "A changed"; };
        measure("csr2csc", is_same, [&] { result = csr2csc(ctx_, a_.cview()); });
        measure("canonical", is_same, [&] { result = canonical(ctx_, a_.cview()); });
        std::optional<bsr_matrix<double, int>> blocks;
        const auto has_same_product = [&] {
            spmv(ctx_, op::none, 1, blocks->cview(), on_device_, 0, x_);
            return misfit(b_, x_.to_host(), any);
        };
        measure("csr2bsr", has_same_product, [&] { blocks = csr2bsr(ctx_, a_.cview(), 2); });
    }

    void solvers() {
        const auto solves = [&] { return misfit(x_.to_host(), b_, any); };
        for (const factor_kind kind : {factor_kind::ilu0, factor_kind::ic0}) {
            std::optional<incomplete_factor<double, int>> m;
            const auto preconditions = [&] {
                solve(ctx_, a_.cview(), on_device_, x_, {{krylov::cg}}, [&](auto r, auto z) { m->apply(r, z); });
                return solves();
            };
            measure(kind == factor_kind::ilu0 ? "ilu0" : "ic0", preconditions,
                    [&] { m.emplace(ctx_, a_.cview(), kind); });
        }
        measure("solve-jacobi", solves,
                [&] { solve(ctx_, a_.cview(), on_device_, x_, {{.precond = preconditioner::jacobi}}); });
        measure("solve", solves, [&] { solve(ctx_, a_.cview(), on_device_, x_); });
        std::optional<eigs_result<double>> pair;
        const auto is_pair = [&] {
            numbers stretched = pair->vectors.to_host();
            for (double& entry : stretched) entry *= pair->values[0];
            return misfit(pair->vectors.to_host(), stretched, any);
        };
        measure("eigs", is_pair, [&] { pair = eigs(ctx_, a_.cview(), 1); });
    }

    static bool any(int64_t /*row*/, int64_t /*column*/) { return true; }

    /// Empty if the entries of A that `part` picks, times x, give y.
    std::string misfit(const numbers& x, const numbers& y, const std::function<bool(int64_t, int64_t)>& part) const {
        double error = 0, size = 0;
        for (int64_t i = 0; i < host_.rows; ++i) {
            long double sum = -y[i];
            for (int k = host_.offsets[i]; k < host_.offsets[i + 1]; ++k)
                if (part(i, host_.indices[k])) sum += static_cast<long double>(host_.values[k]) * x[host_.indices[k]];
            error += static_cast<double>(sum * sum);
            size += y[i] * y[i];
        }
        const double relative = std::sqrt(error / size);
        return relative <= 1.01e-8 ? "" : fmt::format("the relative residual is {:.1e}", relative);
    }

    void measure(const std::string& variant, const std::function<std::string()>& fault,
                 const std::function<void()>& job) {
        if (!s_.wants(variant)) return;
        const auto growth = [&] {
            const double now = s_.time_aside(job), before = std::exchange(smaller_[variant], now);
            return before > 0 ? facts{{"growth", now / before}} : facts{};
        };
        s_.compare({"hubs", variant, name_, "hubs"}, *this,
                   {[&] { ctx_.fill_bytes(x_.data(), 0xff, x_.bytes()); }, fault}, {.run = job, .details = growth});
    }

    static numbers random_numbers(int64_t n) {
        numbers b(n);
        for (int64_t i = 0; i < n; ++i) b[i] = 2 * io::random_unit(4, i) - 1;
        return b;
    }

    session& s_;
    context ctx_ = s_.ctx();
    std::string name_;
    matrix host_, a_ = host_.to(ctx_);
    numbers b_ = random_numbers(a_.rows);
    buffer<double> on_device_{ctx_, b_}, x_{ctx_, a_.rows};
    std::map<std::string, double>& smaller_;
};

/// In double precision, with 32-bit indices.
void measure_all(session& s) {
    const std::pair<const char*, matrix (*)(int)> families[] = {{"arrow-first", [](int n) { return arrow(n, 0); }},
                                                                {"arrow-middle", [](int n) { return arrow(n, n / 2); }},
                                                                {"arrow-last", [](int n) { return arrow(n, n - 1); }},
                                                                {"network", network}};
    for (const auto& [name, make] : families) {
        std::map<std::string, double> smaller;
        trial(s, fmt::format("{}-100k", name), make(100'000), smaller).run();
        trial(s, fmt::format("{}-1m", name), make(1'000'000), smaller).run();
    }
}

const bool added = add_routine({.name = "hubs", .on_its_own = measure_all, .by_default = false});

}  // namespace
}  // namespace trivet::bench
