// The direct solver's step of the demo.
#include <fmt/format.h>

#include "residual.hpp"
#include "steps.hpp"
#include "trivet/factorize.hpp"

namespace trivet::cli {
namespace {

/// Darcy flow through side x side cells, in mixed form: [I G; G^T 0], where G takes the cells' pressures to their
/// differences across the faces. The faces come first, those across x before those across y.
io::host_csr darcy_flow(std::int64_t side) {
    const std::int64_t across = side * (side + 1), faces = 2 * across;
    io::host_csr a{faces + side * side, faces + side * side};
    const auto add = [&](std::int64_t column, double value) { a.indices.push_back(column), a.real.push_back(value); };
    for (std::int64_t face = 0; face < faces; ++face) {
        const std::int64_t line = face % across / (side + 1), place = face % (side + 1);
        const auto cell = [&](std::int64_t k) { return faces + (face < across ? line * side + k : k * side + line); };
        add(face, 1);
        if (place > 0) add(cell(place - 1), -1);
        if (place < side) add(cell(place), 1);
        a.offsets.push_back(a.nnz());
    }
    for (std::int64_t y = 0; y < side; ++y)
        for (std::int64_t x = 0; x < side; ++x) {
            for (const std::int64_t face : {y * (side + 1) + x, across + x * (side + 1) + y})
                add(face, 1), add(face + 1, -1);
            a.offsets.push_back(a.nnz());
        }
    return a;
}

}  // namespace

void factor_saddle_point(const settings& s, std::int64_t side, report& out) {
    const io::host_csr a = darcy_flow(side);
    const io::host_dense b{a.rows, 1, std::vector<double>(a.rows, 1)};
    const std::int64_t cells = side * side;
    out.line("matrix", fmt::format("Darcy flow through {0} x {0} cells: {1} rows, of which {2} have a zero diagonal",
                                   side, a.rows, cells));
    matrix_inertia signs;
    const io::host_dense x = s.with_matrix(a, false, [&]<class T, class I>(csr_view<const T, I> view) {
        std::optional<factorization<T>> f;
        out.time("ms", timed(s.ctx, [&] { f.emplace(s.ctx, view); }), "to order and factor");
        out.time("update_ms", timed(s.ctx, [&] { f->update({view.values, view.nnz}); }), "to factor new values");
        const buffer<T> side_b = io::upload<T>(s.ctx, b);
        buffer<T> found(s.ctx, a.rows);
        out.time("solve_ms", timed(s.ctx, [&] { f->solve(side_b.cview(), found.view()); }), "to solve and refine");
        signs = f->inertia();
        const factorization_report& r = f->report();
        out.line("factors", fmt::format("{}, with {} entries and {} pivots of 2 x 2", name_of(r.kind), r.entries,
                                        r.two_by_two_pivots));
        out.field("kind", name_of(r.kind));
        out.field("entries", r.entries);
        return io::download(found, a.rows);
    });
    out.line("inertia", fmt::format("{} positive, {} negative, {} zero", signs.positive, signs.negative, signs.zero));
    out.field("inertia", std::vector{signs.positive, signs.negative, signs.zero});
    out.check("there is one negative eigenvalue for each cell", signs == matrix_inertia{a.rows - cells, cells, 0});

    residual r(s, op::none, x, b);
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) r.add(i, a.indices[k], a.value(k));
    // The library's default tolerance, and the rounding of its own residual.
    out.check("backward_error", "the backward error", r.backward_error(),
              std::pow(s.epsilon(), 0.8) + r.backward_error_bound());
}

}  // namespace trivet::cli
