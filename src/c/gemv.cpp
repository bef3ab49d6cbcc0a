#include "trivet/gemv.hpp"

#include "c/arguments.hpp"

namespace trivet::c {

extern "C" trivet_status trivet_gemv(trivet_context* ctx, trivet_op op, const void* alpha, const trivet_dense* a,
                                     const void* x, int64_t x_stride, const void* beta, void* y, int64_t y_stride) {
    return guard([&] {
        constexpr arguments args{"gemv"};
        args.with_scalar(args.at(a, "A").scalar_type, [&]<class T>() {
            const bool plain = op == TRIVET_OP_NONE;
            gemv<T>(args.on(ctx), args.operation(op), value_or<T>(alpha, 1),
                    args.dense<const T>(a, a->scalar_type, "A"),
                    {static_cast<const T*>(x), plain ? a->cols : a->rows, x_stride}, value_or<T>(beta, 0),
                    {static_cast<T*>(y), plain ? a->rows : a->cols, y_stride});
        });
    });
}

}  // namespace trivet::c
