#include "trivet/spmv.hpp"

#include "c/arguments.hpp"

namespace trivet::c {
namespace {

constexpr arguments args{"spmv"};

void multiply(trivet_context* ctx, trivet_op operation, const void* alpha, const trivet_bsr& a, const void* x,
              const void* beta, void* y) {
    args.with_types(a.blocks, [&]<class T, class I>() {
        const auto b = view_of<const T, I>(a.blocks);
        const bsr_view<const T, I> view{
            b.rows,    b.cols,   b.nnz, {a.block_height, a.block_width}, args.order(a.layout), b.offsets,
            b.indices, b.values, b.base};
        const std::int64_t rows = b.rows * a.block_height, cols = b.cols * a.block_width;
        const bool plain = operation == TRIVET_OP_NONE;
        spmv(args.on(ctx), args.operation(operation), value_or<T>(alpha, 1), view,
             {static_cast<const T*>(x), plain ? cols : rows}, value_or<T>(beta, 0),
             {static_cast<T*>(y), plain ? rows : cols});
    });
}

}  // namespace

extern "C" {

trivet_status trivet_csrmv(trivet_context* ctx, trivet_op op, const void* alpha, const trivet_csr* a, const void* x,
                           const void* beta, void* y) {
    return guard([&] { multiply(ctx, op, alpha, {args.at(a, "A"), 1, 1, TRIVET_ROW_MAJOR}, x, beta, y); });
}

trivet_status trivet_bsrmv(trivet_context* ctx, trivet_op op, const void* alpha, const trivet_bsr* a, const void* x,
                           const void* beta, void* y) {
    return guard([&] { multiply(ctx, op, alpha, args.at(a, "A"), x, beta, y); });
}

}  // extern "C"
}  // namespace trivet::c
