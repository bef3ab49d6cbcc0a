// Triangular solves and ILU(0) on meshes with several unknowns at a node.
#include "blocks.hpp"

#include <fmt/core.h>

#include "io/generate.hpp"
#include "io/host_dense.hpp"
#include "io/patterns.hpp"
#include "trivet/trsv.hpp"

namespace trivet::bench {
namespace {

/// Each entry becomes a full block of random numbers, under a diagonal that dominates.
io::host_csr with_blocks(const io::host_csr& mesh, int size) {
    io::host_csr a{mesh.rows * size, mesh.cols * size};
    for (std::int64_t i = 0; i < a.rows; ++i) {
        const std::int64_t first = mesh.offsets[i / size], length = (mesh.offsets[i / size + 1] - first) * size;
        for (std::int64_t k = 0; k < length; ++k) {
            const std::int64_t j = mesh.indices[first + k / size] * size + k % size;
            a.real.push_back(i == j ? static_cast<double>(length) : -io::random_unit(7, a.nnz()));
            a.indices.push_back(j);
        }
        a.offsets.push_back(a.nnz());
    }
    return a;
}

double b_at(std::int64_t i) { return 2 * io::random_unit(8, i) - 1; }

std::string fault_of(const io::host_csr& a, const double* x) {
    for (std::int64_t i = 0; i < a.rows; ++i) {
        double residual = b_at(i), size = 0;
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1] && a.indices[k] <= i; ++k)
            residual -= a.real[k] * x[a.indices[k]], size += std::abs(a.real[k] * x[a.indices[k]]);
        if (!(std::abs(residual) <= 100 * std::numeric_limits<double>::epsilon() * size))
            return fmt::format("row {} is wrong", i);
    }
    return "";
}

template <class View>
contender substitution(const context& ctx, View a, const block_solve_problem& p) {
    const auto plan = std::make_shared<trsv_plan<double, int>>(ctx, a, uplo::lower);
    return {[=] { plan->solve(p.b, p.x); }, plan->bytes()};
}

void measure_solve(session& s, row heading, const io::host_csr& host, block_solve_problem p) {
    const buffer<double> b = io::tabulate<double>(s.ctx(), host.rows, b_at);
    buffer<double> x(s.ctx(), host.rows);
    p.b = b.cview(), p.x = x.view();
    heading.routine = "bsrsv";
    const judge check{[&] { s.ctx().fill_bytes(x.data(), 0xff, x.bytes()); },
                      [&] { return fault_of(host, static_cast<const double*>(s.on_host(x.data(), x.bytes()))); }};
    s.compare(heading, p, check, substitution(s.ctx(), p.a, p));
    // Under the vendors' names, the values may have changed before any solve.
    heading.routine = "bsrsv-fresh";
    trsv_plan<double, int> plan(s.ctx(), p.a, uplo::lower);
    s.compare(heading, p, check,
              {[&] {
                   plan.update({p.a.values, host.nnz()});
                   plan.solve(p.b, p.x);
               },
               plan.bytes()});
}

void measure_factor(session& s, row heading, const io::host_csr& host, bsr_view<const double, int> a) {
    buffer<double> values(s.ctx(), host.nnz());
    std::optional<incomplete_factor<double, int>> factors;
    const auto fault = [&] {
        bsr_view<const double, int> theirs = a;
        theirs.values = values.data();
        const csr_matrix<double, int> converted = bsr2csr(s.ctx(), theirs);
        const void* found = s.on_host(factors ? factors->factors().values : converted.values.data(), values.bytes());
        return fault_of_factors(host, factor_kind::ilu0, static_cast<const double*>(found));
    };
    const auto restore = [&] {
        factors.reset();
        s.ctx().copy(values.data(), a.values, values.bytes());
    };
    heading.routine = "bsrilu0";
    s.compare(heading, block_factor_problem{a, values.data(), restore}, {restore, fault},
              {.run = [&] { factors.emplace(s.ctx(), a, factor_kind::ilu0, factor_options{.shift = false}); },
               .reset = [&] { factors.reset(); }});
}

void measure(session& s) {
    const std::pair<const char*, io::host_csr> meshes[] = {{"3d7-64", io::grid_pattern(64, 64, 64, io::stencil::star)},
                                                           {"3d27-40", io::grid_pattern(40, 40, 40, io::stencil::box)}};
    for (const auto& [name, mesh] : meshes)
        for (const int size : {3, 4, 6}) {
            const row heading{"", fmt::format("block-{}", size), name, "meshes"};
            if (!s.wants(heading.variant)) continue;
            const io::host_csr host = with_blocks(mesh, size);
            const uploaded_csr numbers(s.ctx(), host, types{});
            const bsr_matrix<double, int> a = csr2bsr(s.ctx(), numbers.as<double, int>(), size);
            measure_solve(s, heading, host, {a.cview(), numbers.as<double, int>(), {}, {}});
            measure_factor(s, heading, host, a.cview());
        }
}

contender by_numbers(session& s, const block_solve_problem& p) { return substitution(s.ctx(), p.numbers, p); }

const bool added = add_routine({.name = "bsr", .on_its_own = measure, .by_default = false}) &&
                   add_peer<block_solve_problem>({"trivet on CSR", runs_on::gpu, by_numbers}) &&
                   add_peer<block_solve_problem>({"trivet on CSR", runs_on::cpu, by_numbers});

}  // namespace
}  // namespace trivet::bench
