#include "trivet/spmv.hpp"

#include <fmt/core.h>

#include "io/generate.hpp"
#include "solve.hpp"
#include "trivet/spmm.hpp"

namespace trivet::bench {
namespace {

double x_at(std::int64_t i) { return static_cast<float>(2 * io::random_unit(5, i) - 1); }

template <class T>
std::string fault_of(const io::host_csr& a, vector_view<const T> y, std::int64_t first_x = 0,
                     std::int64_t x_stride = 1) {
    std::int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (std::int64_t i = 0; i < a.rows; ++i) {
        std::complex<double> sum = 0;
        double size = 0;
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            const std::complex<double> term = a.value(k) * x_at(first_x + a.indices[k] * x_stride);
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
        const judge check{
            [&] { s.ctx().fill_bytes(y.data(), 0xff, y.bytes()); },
            [&] {
                return fault_of<T>(w.matrix(), {static_cast<const T*>(s.on_host(y.data(), y.bytes())), a.rows});
            }};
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

template <class T, class I>
void measure_block(session& s, workload& w, const uploaded_csr& a, std::int64_t columns, layout order) {
    const std::string variant = std::to_string(columns) + (order == layout::row_major ? "-by-row" : "-by-col");
    if (!s.wants(variant)) return;
    buffer<T> x = io::tabulate<T>(s.ctx(), a.cols * columns, [](std::int64_t i) { return io::narrow<T>(x_at(i)); }),
              y(s.ctx(), a.rows * columns);
    const spmm_problem p{{a, {x.data(), a.cols, columns, order}, {y.data(), a.rows, columns, order}}};
    const auto fault = [&] {
        matrix_view<const T> found = p.y.as<const T>();
        found.data = static_cast<const T*>(s.on_host(y.data(), y.bytes()));
        const matrix_view<const T> from = p.x.as<const T>();
        return fault_of<T>(w.matrix(), found.column(0), 0, from.row_stride()) +
               fault_of<T>(w.matrix(), found.column(columns - 1), (columns - 1) * from.col_stride(), from.row_stride());
    };
    s.compare({"spmm", variant, w.name(), w.set(), a.type, a.bytes() + static_cast<double>(x.bytes() + y.bytes()),
               static_cast<double>(a.nnz * columns * a.type.flops_per_term())},
              p, {[&] { s.ctx().fill_bytes(y.data(), 0xff, y.bytes()); }, fault},
              {[&] { spmm(s.ctx(), op::none, 1, a.as<T, I>(), p.x.as<const T>(), 0, p.y.as<T>()); }});
}

void measure_blocks(session& s, workload& w) {
    const uploaded_csr a(s.ctx(), w.matrix(), s.types_for(w));
    for (const int columns : {8, 32})
        for (const layout order : {layout::row_major, layout::column_major})
            a.type.with_scalar_and_index([&]<class T, class I>() { measure_block<T, I>(s, w, a, columns, order); });
}

const bool added =
    add_routine({"spmv", measure, {"meshes", "graphs"}}) && add_routine({"spmm", measure_blocks, {"meshes", "graphs"}});

}  // namespace
}  // namespace trivet::bench
