#include "trivet/spmv.hpp"

#include <fmt/core.h>

#include "io/generate.hpp"
#include "solve.hpp"

namespace trivet::bench {
namespace {

double x_at(std::int64_t i) { return static_cast<float>(2 * io::random_unit(5, i) - 1); }

template <class T>
std::string fault_of(const io::host_csr& a, const T* y) {
    std::int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (std::int64_t i = 0; i < a.rows; ++i) {
        std::complex<double> sum = 0;
        double size = 0;
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            const std::complex<double> term = a.value(k) * x_at(a.indices[k]);
            sum += term, size += std::abs(term.real()) + std::abs(term.imag());
        }
        const auto terms = static_cast<double>(a.offsets[i + 1] - a.offsets[i] + 4);
        wrong +=
            !(std::abs(std::complex<double>(y[i]) - sum) <= terms * std::numeric_limits<real_of<T>>::epsilon() * size);
    }
    return wrong == 0 ? "" : fmt::format("{} rows are wrong", wrong);
}

void measure(session& s, workload& w) {
    const uploaded_csr a(s.ctx(), w.matrix(), s.types_for(w));
    a.type.with_scalar_and_index([&]<class T, class I>() {
        buffer<T> x = io::tabulate<T>(s.ctx(), a.cols, [](std::int64_t i) { return io::narrow<T>(x_at(i)); }),
                  y(s.ctx(), a.rows);
        const spmv_problem p{
            a, {x.data(), a.cols, 1, layout::column_major}, {y.data(), a.rows, 1, layout::column_major}};
        const judge check{[&] { s.ctx().fill_bytes(y.data(), 0xff, y.bytes()); },
                          [&] { return fault_of(w.matrix(), static_cast<const T*>(s.on_host(y.data(), y.bytes()))); }};
        const auto heading = [&](const char* variant) {
            return row{"spmv",
                       variant,
                       w.name(),
                       w.set(),
                       a.type,
                       a.bytes() + static_cast<double>(x.bytes() + y.bytes()),
                       static_cast<double>(a.nnz * a.type.flops_per_term())};
        };
        if (s.wants("plan")) {
            spmv_plan<T, I> plan(s.ctx(), a.as<T, I>());
            s.compare(heading("plan"), p, check, {[&] { plan.multiply(x, y); }, plan.bytes()});
        }
        if (s.wants("direct"))
            s.compare(heading("direct"), p, check, {[&] { spmv(s.ctx(), op::none, 1, a.as<T, I>(), x, 0, y); }});
    });
}

const bool added = add_routine({"spmv", measure, {"meshes", "graphs"}});

}  // namespace
}  // namespace trivet::bench
