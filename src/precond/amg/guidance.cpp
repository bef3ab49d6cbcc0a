#include "precond/amg/guidance.hpp"

#include "core/amg/aggregation_steps.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/vector.hpp"
#include "runtime/checks.hpp"

namespace trivet::precond::amg {
namespace {

using std::int64_t;

constexpr std::string_view routine = "amg";
constexpr int most_vectors = 12, most_exact_rows = 1000;

void check_numbers(const amg_options& o) {
    name_of(o.coarsening);
    name_of(o.smoother);
    const auto within = [](const char* name, auto value, auto low, auto high) {
        require(value >= low && value <= high, routine, "{} is {}; it must be from {} to {}", name, value, low, high);
    };
    within("block_size", o.block_size.value_or(1), 1, most_vectors);
    within("sweeps", o.sweeps.value_or(1), 1, 16);
    within("strength", o.strength.value_or(0), 0, 1);
    within("max_levels", o.max_levels, 1, 100);
    within("coarse_rows", o.coarse_rows.value_or(1), 1, most_exact_rows);
}

/// A row-major copy in double precision. Returns the number of columns.
template <class W>
int take(const any_matrix_view& any, const char* name, int most_columns, buffer<W>& to) {
    const auto copy = [&]<class T>(matrix_view<const T> m) {
        const context& ctx = to.context();
        check_matrix(routine, name, m);
        require(m.cols >= 1 && m.cols <= most_columns, routine, "{} has {} columns; it must have from 1 to {}", name,
                m.cols, most_columns);
        require(core::is_complex<W> || !core::is_complex<T>, routine, "{} is complex, but must be real here", name);
        to = buffer<W>(ctx, m.rows * m.cols);
        ctx.fill_bytes(to.data(), 0, to.bytes());
        // Real numbers go to the real parts.
        using target = with_precision<T, double>;
        const int64_t stride = core::is_complex<W> && !core::is_complex<target> ? 2 : 1;
        for (int64_t j = 0; j < m.cols; ++j)
            copy_values(ctx, m.column(j),
                        vector_view(reinterpret_cast<target*>(to.data() + j), m.rows, m.cols * stride));
        if (!std::isfinite(norm2(ctx, to.cview()))) fail(errc::invalid_input, routine, "{} holds NaN or Inf", name);
        return static_cast<int>(m.cols);
    };
    return std::visit(
        [&]<class View>(const View& m) {
            if constexpr (std::is_same_v<View, std::monostate>)
                return 0;
            else
                return copy(m);
        },
        any);
}

int motions_in(int dimensions) { return dimensions * (dimensions + 1) / 2; }

}  // namespace

template <class W>
guidance<W>::guidance(const context& ctx, int64_t rows, const amg_options& options)
    : rows(rows), block(options.block_size), given(ctx), coordinates(ctx) {
    check_numbers(options);
    count = take(options.near_nullspace, "near_nullspace", most_vectors, given);
    dimensions = take(options.coordinates, "coordinates", 3, coordinates);
    require(count == 0 || dimensions == 0, routine, "give near_nullspace or coordinates, not both");
    if (count > 0)
        require(given.size() == rows * count, routine,
                "near_nullspace has {} rows, but A has {}; give one vector a column", given.size() / count, rows);
    if (dimensions > 0 && rows > 0) {
        const int64_t nodes = coordinates.size() / dimensions;
        require(
            nodes > 0 && rows % nodes == 0 && rows / nodes <= most_vectors, routine,
            "coordinates has {} rows, but the {} unknowns of A are not 1 to {} for each; give one row a node, and only "
            "the nodes that A keeps",
            nodes, rows, most_vectors);
        require(block.value_or(rows / nodes) == rows / nodes, routine,
                "block_size is {}, but the coordinates make it {}", block.value_or(0), rows / nodes);
        block = static_cast<int>(rows / nodes);
        // Other nodes, such as a scalar problem's, do not turn.
        if (*block != dimensions && *block != motions_in(dimensions)) dimensions = 0;
    }
    require(rows % block.value_or(1) == 0, routine, "block_size is {}, which does not divide the {} rows of A",
            block.value_or(1), rows);
    require(options.coarsening != amg_coarsening::classical || (count <= 1 && block.value_or(1) == 1), routine,
            "classical coarsening takes one unknown a node and one near-null vector; use aggregation");
}

template <class W>
near_nullspace<W> guidance<W>::vectors(int block_size, const double* scales) const {
    using N = core::native<W>;
    const context& ctx = given.context();
    const int columns = count > 0 ? count : dimensions > 0 ? motions_in(dimensions) : block_size;
    near_nullspace<W> null{block_size, columns, buffer<N>(ctx, rows * columns)};
    if (count > 0)
        ctx.copy(null.vectors.data(), given.data(), given.bytes());
    else
        run(ctx, rows,
            rigid_motions<N>{block_size, columns, dimensions, coordinates.data(), scales, null.vectors.data()});
    return null;
}

template struct guidance<double>;
template struct guidance<std::complex<double>>;

}  // namespace trivet::precond::amg
