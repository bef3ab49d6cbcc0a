// Sparse products, as both back ends take them.
#pragma once

#include "core/step.hpp"
#include "trivet/csr2bsr.hpp"

namespace trivet::core {

/// The inner products that a Krylov method needs of a product y: conj(w) y, and conj(y) y.
template <class V>
struct product_dots {
    static constexpr int sums = dot_sums<V> + 1;
    in_precision<V, double> with_w;
    double with_y;

    TRIVET_HD static void add(double* totals, V w, V y) { add_dot(totals, w, y), totals[sums - 1] += squared(y); }
    TRIVET_HD void take(const double* totals) { with_w = dot_of<V>(totals), with_y = totals[sums - 1]; }
};

/// What an iteration asks of a product, besides the product. All three may be null, the first two only together.
template <class V>
struct product_request {
    const V* w = nullptr;
    product_dots<V>* dots = nullptr;
    /// Unless this is 0, the iteration has ended, and the product may be left out.
    const int* stop = nullptr;

    TRIVET_HD bool cancelled() const { return stop && *stop != 0; }
};

/// y = alpha A x + beta diag(d) b + gamma c. Each of b, c and d may be null, and b or c may be y. The vectors other
/// than x start at the first row that is worked on.
template <class V>
struct fused_product {
    const V* x;
    V* y;
    native_multiplier<V> alpha = {1, nullptr};
    const V* c = nullptr;
    real<V> gamma = 1;
    const V* b = nullptr;
    const V* d = nullptr;
    native_multiplier<V> beta = {1, nullptr};
    product_request<V> request = {};

    TRIVET_HD bool prepare() {
        if (request.cancelled()) return false;
        alpha.value = alpha.get(), beta.value = beta.get();
        if (beta.value == V{0}) b = nullptr;
        return true;
    }
    /// The terms that do not involve A.
    TRIVET_HD V own(std::int64_t i) const {
        const V from_c = c ? c[i] : V{0}, from_b = b ? b[i] : V{0}, from_d = d ? d[i] : V{1};
        return scaled(from_c, gamma) + beta.value * from_d * from_b;
    }
    TRIVET_HD V with(V own_terms, V product) const {
        return alpha.value == V{0} ? own_terms : own_terms + alpha.value * product;
    }
};

struct row_range {
    std::int64_t first, end;

    TRIVET_HD std::int64_t size() const { return end - first; }
};

/// y = alpha A x + beta y on a caller's own arrays. CSR has blocks of 1 x 1.
template <class V, class I>
struct direct_product {
    pattern<I> blocks;
    const V* values;
    /// Where each block lies in `values`, counted in blocks; null if they are in order.
    const I* sources;
    block_shape shape;
    std::int64_t row_stride, column_stride;  ///< inside a block
    bool conjugate, skip_diagonal;
    native_multiplier<V> alpha, beta;
    vector_view<const V> x;
    vector_view<V> y;

    TRIVET_HD V term(std::int64_t place, std::int64_t column) const {
        return (conjugate ? conj(values[place]) : values[place]) * x[column];
    }
    TRIVET_HD V plain_term(std::int64_t k) const { return term(k, blocks.column(k)); }
    TRIVET_HD std::int64_t length(std::int64_t row) const {
        const std::int64_t block_row = shape.rows == 1 ? row : row / shape.rows;
        return (blocks.end(block_row) - blocks.begin(block_row)) * shape.cols;
    }
    /// One lane's share of the row of A times x.
    TRIVET_HD V sum(std::int64_t row, int lane, int lanes) const {
        V total = 0;
        if (alpha.get() == V{0}) return total;
        if (shape.size() == 1) {
            std::int64_t k = blocks.begin(row) + lane;
            const std::int64_t end = blocks.end(row);
            // The usual case has no test inside, so that several loads are in flight.
            for (; k + 3 * lanes < end && !sources && !skip_diagonal; k += 4 * lanes)
                total +=
                    (plain_term(k) + plain_term(k + lanes)) + (plain_term(k + 2 * lanes) + plain_term(k + 3 * lanes));
            for (; k < end; k += lanes)
                if (!skip_diagonal || blocks.column(k) != row)
                    total += term(sources ? sources[k] : k, blocks.column(k));
            return total;
        }
        const std::int64_t block_row = row / shape.rows, inside = (row - block_row * shape.rows) * row_stride;
        const int whole_blocks = lanes / shape.cols, more_columns = lanes % shape.cols;
        int column = lane % shape.cols;
        for (std::int64_t k = blocks.begin(block_row) + lane / shape.cols; k < blocks.end(block_row);) {
            total += term((sources ? sources[k] : k) * shape.size() + inside + column * column_stride,
                          blocks.column(k) * shape.cols + column);
            k += whole_blocks, column += more_columns;
            if (column >= shape.cols) column -= shape.cols, ++k;
        }
        return total;
    }
    TRIVET_HD void finish(std::int64_t row, V total) const {
        y[row] = alpha.get() * total + (beta.get() == V{0} ? V{0} : beta.get() * y[row]);
    }
};

}  // namespace trivet::core
