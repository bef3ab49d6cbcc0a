#include "trivet/tridiag.hpp"

#include <algorithm>

#include "c/arguments.hpp"

namespace trivet::c {
namespace {

constexpr arguments args{"tridiag"};

/// Calls body(context, tridiag_view<R>, tridiag_range), which returns a count, and stores that.
template <class Body>
trivet_status with_problem(trivet_context* ctx, const trivet_tridiag* matrix, const trivet_tridiag_range* range,
                           int64_t* count, Body&& body) {
    return guard([&] {
        const trivet_tridiag& t = args.at(matrix, "T");
        int64_t& result = args.at(count, "count");
        require(t.n >= 0, args.routine, "the order is {}; sizes cannot be negative", t.n);
        tridiag_range wanted;
        if (range)
            wanted = {args.option(range->by, tridiag_range::kind::value, "trivet_range_kind"), range->first,
                      range->count, range->lower, range->upper};
        args.with_scalar(t.scalar_type, [&]<class R>() {
            if constexpr (real_scalar<R>) {
                const tridiag_view<R> view{{static_cast<const R*>(t.diagonal), t.n},
                                           {static_cast<const R*>(t.off_diagonal), std::max<int64_t>(t.n - 1, 0)}};
                result = body(args.on(ctx), view, wanted);
            } else {
                fail(errc::invalid_argument, args.routine, "T is complex; use TRIVET_FLOAT or TRIVET_DOUBLE");
            }
        });
    });
}

}  // namespace

extern "C" {

trivet_status trivet_tridiag_count(trivet_context* ctx, const trivet_tridiag* t, const trivet_tridiag_range* range,
                                   int64_t* count) {
    return with_problem(ctx, t, range, count, [](const context& on, auto view, tridiag_range wanted) {
        return tridiag_count(on, view, wanted);
    });
}

trivet_status trivet_tridiag_eigenvalues(trivet_context* ctx, const trivet_tridiag* t,
                                         const trivet_tridiag_range* range, void* values, int64_t room,
                                         int64_t* count) {
    return with_problem(ctx, t, range, count,
                        [&]<class R>(const context& on, tridiag_view<R> view, tridiag_range wanted) {
                            const std::vector<R> found = tridiag_eigenvalues(on, view, wanted).values;
                            require(std::ssize(found) <= room, args.routine,
                                    "the range holds {} eigenvalues, but there is room for {}", found.size(), room);
                            require(values || found.empty(), args.routine, "values is a null pointer");
                            on.copy(values, found.data(), found.size() * sizeof(R));
                            on.synchronize();
                            return std::ssize(found);
                        });
}

trivet_status trivet_tridiag_eigenpairs(trivet_context* ctx, const trivet_tridiag* t, const trivet_tridiag_range* range,
                                        void* values, const trivet_dense* vectors, int64_t* count, int64_t* failed,
                                        int64_t* failed_columns) {
    return with_problem(
        ctx, t, range, count, [&]<class R>(const context& on, tridiag_view<R> view, tridiag_range wanted) {
            int64_t& failures = args.at(failed, "failed");
            const matrix_view<R> z = args.dense<R>(vectors, t->scalar_type, "vectors");
            const tridiag_report report = tridiag_eigenpairs(on, view, wanted, {static_cast<R*>(values), z.cols}, z);
            failures = std::ssize(report.failed);
            if (failed_columns) std::ranges::copy(report.failed, failed_columns);
            return report.count;
        });
}

}  // extern "C"
}  // namespace trivet::c
