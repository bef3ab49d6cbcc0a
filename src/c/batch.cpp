// The direct solver on batches.
#include "trivet/batch.hpp"

#include "c/handles.hpp"

/// A `batch_factorization` of whichever scalar type.
struct trivet_batch {
    trivet_scalar_type type;
    /// Of all the systems.
    std::int64_t entries;
    std::shared_ptr<void> held;
};

namespace trivet::c {
namespace {

constexpr arguments args{"batch_factorization"};

/// Calls body.operator()<T>(the factorization).
template <class Body>
void visit(const trivet_batch* batch, Body body) {
    args.with_scalar(args.at(batch, "the batch").type, [&]<class T>() {
        body.template operator()<T>(*static_cast<batch_factorization<T>*>(batch->held.get()));
    });
}

}  // namespace

extern "C" {

trivet_status trivet_batch_create(trivet_context* ctx, const trivet_csr* pattern, int64_t systems,
                                  const trivet_options* options, trivet_batch** batch) {
    return guard([&] {
        trivet_batch*& result = args.at(batch, "batch");
        args.with_types(args.at(pattern, "the pattern"), [&]<class T, class I>() {
            const auto a = view_of<const T, I>(*pattern);
            // What is out of range is refused there.
            const int64_t entries =
                std::clamp<int64_t>(systems, 0, INT32_MAX) * std::clamp<int64_t>(a.nnz, 0, INT32_MAX);
            auto made = std::make_shared<batch_factorization<T>>(
                args.on(ctx), a, systems, vector_view(a.values, entries), direct_options(options));
            result = new trivet_batch{pattern->scalar_type, entries, std::move(made)};
        });
    });
}

trivet_status trivet_batch_update(trivet_batch* batch, const void* values) {
    return guard([&] {
        visit(batch, [&]<class T>(auto& held) { held.update({static_cast<const T*>(values), batch->entries}); });
    });
}

trivet_status trivet_batch_solve(trivet_batch* batch, trivet_op op, const trivet_dense* b, const trivet_dense* x) {
    return guard([&] {
        visit(batch, [&]<class T>(auto& held) {
            const matrix_view<const T> from = args.dense<const T>(b, batch->type, "b");
            held.solve(from, args.dense<T>(x, batch->type, "x"), args.operation(op));
        });
    });
}

trivet_status trivet_batch_selected_inverse(trivet_batch* batch, trivet_op op, void* values) {
    return guard([&] {
        visit(batch, [&]<class T>(auto& held) {
            held.selected_inverse({static_cast<T*>(values), batch->entries}, args.operation(op));
        });
    });
}

trivet_status trivet_batch_inertia(trivet_batch* batch, trivet_inertia* inertias) {
    return guard([&] {
        trivet_inertia* next = &args.at(inertias, "inertias");
        visit(batch, [&]<class T>(auto& held) {
            for (const matrix_inertia& found : held.inertia()) *next++ = {found.positive, found.negative, found.zero};
        });
    });
}

trivet_status trivet_batch_slogdet(trivet_batch* batch, void* signs, double* log_moduli) {
    return guard([&] {
        visit(batch, [&]<class T>(auto& held) {
            T* sign = &args.at(static_cast<T*>(signs), "signs");
            double* logarithm = &args.at(log_moduli, "log_moduli");
            for (const log_determinant<T>& found : held.slogdet())
                *sign++ = found.sign, *logarithm++ = found.log_modulus;
        });
    });
}

trivet_status trivet_batch_verdicts(const trivet_batch* batch, trivet_system_verdict* verdicts) {
    return guard([&] {
        trivet_system_verdict* next = &args.at(verdicts, "verdicts");
        visit(batch, [&]<class T>(auto& held) {
            for (const system_verdict& found : held.verdicts())
                *next++ = {found.failure ? static_cast<trivet_status>(found.failure->code()) : TRIVET_SUCCESS,
                           found.failure ? found.failure->what() : "", found.backward_error, found.refinements,
                           found.apart};
        });
    });
}

void trivet_batch_destroy(trivet_batch* batch) { delete batch; }

}  // extern "C"
}  // namespace trivet::c
