#include "trivet/gemv.hpp"

#include <algorithm>
#include <memory>

#include "files.hpp"
#include "residual.hpp"
#include "steps.hpp"

namespace trivet::cli {
namespace {

struct arguments {
    std::string a, x, y;
    op operation = op::none;
    std::optional<index_range> rows, cols;
};

io::host_dense load_submatrix(const settings& s, const arguments& given, report& out) {
    const io::host_csr a = load_matrix(s, given.a, out);
    const index_range rows = within(given.rows, a.rows, "--rows", "rows");
    const index_range cols = within(given.cols, a.cols, "--cols", "columns");
    try {
        return io::dense_block(a, given.a, rows.first, cols.first, rows.count, cols.count);
    } catch (const error& e) {
        refuse("{}; choose a part with --rows and --cols", e.what());
    }
}

action declare(options& o) {
    const auto given = std::make_shared<arguments>();
    matrix_argument(o, given->a);
    o.input("-x", "X", given->x, "A vector that fits the submatrix [all ones]");
    o.output("-o,--output", "Y", content::array, given->y, "Where to write y");
    o.operation(given->operation);
    o.range("--rows", given->rows, "The rows of A that form the submatrix [all]");
    o.range("--cols", given->cols, "Its columns [all]");
    return [given](const settings& s, report& out) {
        const io::host_dense a = load_submatrix(s, *given, out);
        const io::host_dense x = load_vector(s, given->x, given->operation == op::none ? a.cols : a.rows);
        save({{given->y, multiply(s, a, given->operation, x, out)}}, out);
    };
}

const command gemv_command(50, "gemv", "Compute y = op(S) x, where S is a submatrix of A, made dense", declare);

}  // namespace

io::host_dense multiply(const settings& s, const io::host_dense& a, op operation, const io::host_dense& x,
                        report& out) {
    io::host_dense y = s.with_scalar(a.is_complex || x.is_complex, [&]<class T>() {
        const buffer<T> matrix = io::upload<T>(s.ctx, a), vector = io::upload<T>(s.ctx, x);
        buffer<T> product(s.ctx, operation == op::none ? a.rows : a.cols);
        const matrix_view<const T> view{matrix.data(), a.rows, a.cols, std::max<std::int64_t>(a.rows, 1)};
        out.time("ms", timed(s.ctx, [&] { gemv(s.ctx, operation, 1.0F, view, vector.cview(), 0.0F, product.view()); }),
                 fmt::format("to multiply by {} x {} elements", a.rows, a.cols));
        return io::download(product, product.size());
    });

    require_finite(s, y, "the product");
    out.preview("y", y);
    residual r(s, operation, x, y);
    for (std::int64_t j = 0; j < a.cols; ++j)
        for (std::int64_t i = 0; i < a.rows; ++i)
            if (a(i, j) != 0.0) r.add(i, j, a(i, j));
    out.check("backward_error", "the backward error", r.backward_error(), r.backward_error_bound());
    return y;
}

}  // namespace trivet::cli
