#include "c/arguments.hpp"
#include "core/scalar.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::c {
namespace {

/// Calls body.operator()<T, I>() for the types that `a` and `out` share.
template <class Body>
void with_shared_types(const arguments& args, const trivet_csr& a, const trivet_csr& out, Body&& body) {
    args.same_type(out.scalar_type, a.scalar_type, "the output's values");
    args.same_type(out.index_type, a.index_type, "the output's indices");
    args.with_types(a, body);
}

template <class T, class I>
bsr_view<T, I> blocks_of(const arguments& args, const trivet_bsr& a) {
    const csr_view<T, I> b = view_of<T, I>(a.blocks);
    return {b.rows,    b.cols,   b.nnz, {a.block_height, a.block_width}, args.order(a.layout), b.offsets,
            b.indices, b.values, b.base};
}

}  // namespace

extern "C" {

trivet_status trivet_validate(trivet_context* ctx, const trivet_csr* a) {
    return guard([&] {
        constexpr arguments args{"validate"};
        args.with_types(args.at(a, "A"), [&]<class T, class I>() { validate(args.on(ctx), view_of<const T, I>(*a)); });
    });
}

trivet_status trivet_csr2csc(trivet_context* ctx, const trivet_csr* a, const trivet_csr* transposed) {
    return guard([&] {
        constexpr arguments args{"csr2csc"};
        with_shared_types(args, args.at(a, "A"), args.at(transposed, "the output"), [&]<class T, class I>() {
            if (transposed->values)
                csr2csc(args.on(ctx), view_of<const T, I>(*a), view_of<T, I>(*transposed));
            else
                csr2csc_pattern(args.on(ctx), view_of<const T, I>(*a), view_of<T, I>(*transposed));
        });
    });
}

trivet_status trivet_count_blocks(trivet_context* ctx, const trivet_csr* a, trivet_bsr* out) {
    return guard([&] {
        constexpr arguments args{"count_blocks"};
        trivet_csr found = args.at(out, "the output").blocks;
        const block_shape block(out->block_height, out->block_width);
        require(block.rows > 0 && block.cols > 0, args.routine, "blocks of {} x {} are empty", block.rows, block.cols);
        found.scalar_type = args.at(a, "A").scalar_type;
        found.index_type = a->index_type;
        found.rows = core::ceil_div(a->rows, block.rows);
        found.cols = core::ceil_div(a->cols, block.cols);
        args.with_types(*a, [&]<class T, class I>() {
            found.nnz = count_blocks(args.on(ctx), view_of<const T, I>(*a), block,
                                     {static_cast<I*>(found.offsets), found.rows + 1}, found.base);
        });
        out->blocks = found;
    });
}

trivet_status trivet_csr2bsr(trivet_context* ctx, const trivet_csr* a, const trivet_bsr* out) {
    return guard([&] {
        constexpr arguments args{"csr2bsr"};
        with_shared_types(args, args.at(a, "A"), args.at(out, "the output").blocks, [&]<class T, class I>() {
            csr2bsr(args.on(ctx), view_of<const T, I>(*a), blocks_of<T, I>(args, *out));
        });
    });
}

trivet_status trivet_bsr2csr(trivet_context* ctx, const trivet_bsr* a, const trivet_csr* out) {
    return guard([&] {
        constexpr arguments args{"bsr2csr"};
        with_shared_types(args, args.at(a, "A").blocks, args.at(out, "the output"), [&]<class T, class I>() {
            bsr2csr(args.on(ctx), blocks_of<const T, I>(args, *a), view_of<T, I>(*out));
        });
    });
}

}  // extern "C"
}  // namespace trivet::c
