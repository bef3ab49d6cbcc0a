#include "matrix/block_product.hpp"

#include "cpu/simd.hpp"
#include "gpu/product/spmm.hpp"
#include "gpu/product/spmv.hpp"
#include "matrix/runner.hpp"
#include "runtime/instantiate.hpp"

namespace trivet {
namespace {

using std::int64_t;

/// Whether some rows may be far longer than the others. A GPU then takes them in pieces, which costs a launch.
enum class row_lengths { even, any };

/// The columns that are taken together, which bounds the pieces' scratch and what x asks of the caches.
constexpr int panel = 32;
/// A block of a GPU's threads is through so many packets of terms in the time of some ten launches.
constexpr int64_t few_terms = 1 << 17;

/// Takes as many packets of Width as remain from `column` on, and the rest in narrower ones.
template <int Width, class V, class I>
void take_adjacent(const core::block_product<V, I>& product, int64_t row, int column) {
    for (; column + Width <= product.columns; column += Width) product.template take_row<Width, true>(row, column);
    if constexpr (Width > 1) take_adjacent<Width / 2>(product, row, column);
}

template <class V, class I>
TRIVET_FOR_EACH_ISA void take_rows(core::block_product<V, I> product, int64_t first, int64_t end) {
    constexpr int widest = 128 / sizeof(V), streams = 4;
    if (product.in_x.column == 1 && product.in_y.column == 1) {
        for (int64_t row = first; row < end; ++row) take_adjacent<widest>(product, row, 0);
        return;
    }
    // A processor follows only a few columns at a time, so the rows are read again from the cache.
    constexpr int64_t cached_rows = 512;
    for (; first < end; first += cached_rows)
        for (int column = 0; column < product.columns; column += streams)
            for (int64_t row = first; row < std::min(end, first + cached_rows); ++row)
                product.template take_row<streams, false>(row, column);
}

template <class V, class I>
void multiply_on_cpu(const cpu::backend& host, core::block_product<V, I> product) {
    constexpr int64_t terms_for_a_thread = 1 << 16;
    if (!product.job.prepare()) return;
    const core::stored_blocks<V, I>& a = product.a;
    const int parts =
        host.threads_for((a.blocks.nnz + a.blocks.rows) * a.shape.size() * product.columns, terms_for_a_thread);
    cpu::for_each_part(host, parts, parts, [&](int part) {
        take_rows(product, cpu::first_row_of(a.blocks, part, parts) * a.shape.rows,
                  cpu::first_row_of(a.blocks, part + 1, parts) * a.shape.rows);
    });
}

template <bool Adjacent, class V, class I>
void queue_steps(const context& ctx, core::block_product<V, I> product, row_lengths rows, bool adjacent_in_y) {
    const core::stored_blocks<V, I>& a = product.a;
    using step = core::multiply_block<V, I, Adjacent>;
    const int64_t terms_of_block = a.shape.size() * core::ceil_div(product.columns, step::width);
    const bool cuts = rows == row_lengths::any && std::min(a.blocks.nnz, a.blocks.cols) * terms_of_block > few_terms;
    const int64_t lines = cuts ? core::ceil_div(a.blocks.nnz, product.piece_length) * a.shape.rows : 0;
    buffer<V> pieces(ctx, lines * product.columns);
    const auto queue = [&](const step& work) {
        dispatch(ctx, [&]<class Backend>(const Backend& on) {
            if constexpr (std::is_same_v<Backend, gpu::backend>) multiply_lines(on, work);
        });
    };
    if (lines > 0) {
        product.pieces = pieces.data();
        queue({product, true, false, lines});
    }
    queue({product, false, adjacent_in_y, a.blocks.rows * a.shape.rows});
}

/// A scattered read of one number costs as much as that of a packet. So an x without adjacent packets is copied, unless
/// the product is shorter than the copy, with its launch.
template <class V, class I>
void multiply_on_gpu(const context& ctx, core::block_product<V, I> p, row_lengths rows) {
    constexpr int width = core::multiply_block<V, I, true>::width;
    constexpr int64_t terms_for_a_launch = 1 << 21;
    const auto fits = [&](const V* block, core::strides in) {
        return in.column == 1 && in.row % width == 0 && p.columns % width == 0 &&
               reinterpret_cast<std::uintptr_t>(block) % alignof(core::packet<V, width>) == 0;
    };
    const bool adjacent_in_y = fits(p.job.y, p.in_y) && fits(p.job.b, p.in_y) && fits(p.job.c, p.in_y);
    if (fits(p.job.x, p.in_x)) return queue_steps<true>(ctx, p, rows, adjacent_in_y);
    const int64_t x_rows = p.a.blocks.cols * p.a.shape.cols, padded = core::round_up(p.columns, width);
    if (p.columns == 1 || p.a.blocks.nnz * p.a.shape.size() * p.columns < terms_for_a_launch + 2 * x_rows * padded)
        return queue_steps<false>(ctx, p, rows, false);
    buffer<V> x(ctx, x_rows * padded);
    run(ctx, x.size() / width, core::make_packets<V, width>{p.job.x, p.in_x, p.columns, x.data()});
    p.job.x = x.data(), p.in_x = {padded, 1};
    queue_steps<true>(ctx, p, rows, adjacent_in_y);
}

template <class V, class I>
void multiply_panels(const context& ctx, core::block_product<V, I> product, row_lengths rows) {
    for (int left = product.a.blocks.rows > 0 ? product.columns : 0; left > 0; left -= panel) {
        product.columns = std::min(left, panel);
        if (!ctx.is_gpu())
            multiply_on_cpu(cpu::backend(ctx), product);
        else
            multiply_on_gpu(ctx, product, rows);
        if (left <= panel) break;
        core::fused_product<V>& job = product.job;
        const auto advance = [](auto*& block, core::strides in) { block += block ? panel * in.column : 0; };
        advance(job.x, product.in_x);
        advance(job.y, product.in_y), advance(job.b, product.in_y), advance(job.c, product.in_y);
    }
}

}  // namespace

template <class V, class I>
void multiply_block(const context& ctx, core::block_product<V, I> product) {
    multiply_panels(ctx, product, row_lengths::any);
}

template <class V>
void multiply_even(const context& ctx, core::pattern<std::int32_t> a, const V* values,
                   const core::fused_product<V>& job, std::int32_t columns) {
    dispatch(ctx, [&]<class Backend>(const Backend& on) {
        if constexpr (std::is_same_v<Backend, gpu::backend>)
            if (columns == 1) return gpu::multiply_plain(on, a, values, job);
        multiply_panels<V, std::int32_t>(on, {{a, values}, job, columns, {columns, 1}, {columns, 1}},
                                         row_lengths::even);
    });
}

#define INSTANTIATE_SCALAR(T) template decltype(multiply_even<core::native<T>>) multiply_even<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE_SCALAR)
#define INSTANTIATE(T, I) template decltype(multiply_block<core::native<T>, I>) multiply_block<core::native<T>, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
