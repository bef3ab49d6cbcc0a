// Sparse products, as both back ends take them.
#pragma once

#include "core/row_step.hpp"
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

/// A matrix in a caller's own arrays. CSR has blocks of 1 x 1.
template <class V, class I>
struct stored_blocks {
    pattern<I> blocks;
    const V* values;
    /// Where each block lies in `values`, counted in blocks; null if they are in order.
    const I* sources = nullptr;
    block_shape shape = 1;
    std::int64_t row_stride = 1, column_stride = 1;  ///< inside a block
    bool conjugate = false;

    TRIVET_HD V entry(std::int64_t place) const { return conjugate ? conj(values[place]) : values[place]; }
};

/// y = alpha A x + beta y.
template <class V, class I>
struct direct_product : stored_blocks<V, I> {
    bool skip_diagonal;
    native_multiplier<V> alpha, beta;
    vector_view<const V> x;
    vector_view<V> y;

    TRIVET_HD V term(std::int64_t place, std::int64_t column) const { return this->entry(place) * x[column]; }
    TRIVET_HD V plain_term(std::int64_t k) const { return term(k, this->blocks.column(k)); }
};

/// The rows of numbers in a matrix of blocks, as if they lay one after another.
template <class I>
struct scalar_rows {
    pattern<I> blocks;
    block_shape shape;
    std::int64_t nnz = blocks.nnz * shape.size();

    TRIVET_HD std::int64_t begin(std::int64_t row) const {
        if (shape.rows == 1) return blocks.begin(row) * shape.cols;
        const std::int64_t block_row = row / shape.rows, inside = row - block_row * shape.rows;
        const std::int64_t first = blocks.begin(block_row), length = inside > 0 ? blocks.end(block_row) - first : 0;
        return (first * shape.rows + inside * length) * shape.cols;
    }
    TRIVET_HD std::int64_t end(std::int64_t row) const { return begin(row + 1); }
};

/// The row step of a `direct_product`. `Rows` is its `pattern` if the blocks are 1 x 1, and else its `scalar_rows`.
template <class V, class I, class Rows>
struct multiply_rows {
    static constexpr bool has_blocks = std::is_same_v<Rows, scalar_rows<I>>;
    static constexpr int blocks = has_blocks || is_complex<V> ? 4 : 6;
    direct_product<V, I> job;
    Rows a;

    struct partial {
        V sum;

        TRIVET_HD void merge(const partial& other) { sum += other.sum; }
    };
    TRIVET_HD partial gather(std::int64_t row, entry_range range) const {
        if (job.alpha.get() == V{0}) return {};
        if constexpr (has_blocks)
            return {sum_of_blocks(row, range)};
        else
            return {sum_of_numbers(row, range)};
    }
    TRIVET_HD void operator()(std::int64_t row, partial whole) const {
        job.y[row] = job.alpha.get() * whole.sum + (job.beta.get() == V{0} ? V{0} : job.beta.get() * job.y[row]);
    }

    TRIVET_HD V sum_of_numbers(std::int64_t row, entry_range range) const {
        const int step = range.stride;
        std::int64_t k = range.first;
        V total = 0;
        // The usual case has no test inside, so that several loads are in flight.
        for (; k + 3 * step < range.end && !job.sources && !job.skip_diagonal; k += 4 * step)
            total += (job.plain_term(k) + job.plain_term(k + step)) +
                     (job.plain_term(k + 2 * step) + job.plain_term(k + 3 * step));
        for (; k < range.end; k += step)
            if (!job.skip_diagonal || job.blocks.column(k) != row)
                total += job.term(job.sources ? job.sources[k] : k, job.blocks.column(k));
        return total;
    }
    TRIVET_HD V sum_of_blocks(std::int64_t row, entry_range range) const {
        const block_shape shape = job.shape;
        const std::int64_t block_row = row / shape.rows, inside = (row - block_row * shape.rows) * job.row_stride;
        const std::int64_t skipped = range.first - a.begin(row);
        const int whole_blocks = range.stride / shape.cols, more_columns = range.stride % shape.cols;
        std::int64_t k = job.blocks.begin(block_row) + skipped / shape.cols;
        int column = static_cast<int>(skipped % shape.cols);
        V total = 0;
        for (std::int64_t place = range.first; place < range.end; place += range.stride) {
            total += job.term((job.sources ? job.sources[k] : k) * shape.size() + inside + column * job.column_stride,
                              job.blocks.column(k) * shape.cols + column);
            k += whole_blocks;
            column += more_columns;
            if (column < shape.cols) continue;
            column -= shape.cols;
            ++k;
        }
        return total;
    }
};

}  // namespace trivet::core
