// The direct solver.
#include "c/handles.hpp"

/// A `factorization` of whichever scalar type.
struct trivet_factorization {
    trivet_scalar_type type;
    std::int64_t entries;
    std::shared_ptr<void> held;
};

namespace trivet::c {
namespace {

constexpr arguments args{"factorization"};

/// Calls body.operator()<T>(the factorization).
template <class Body>
void visit(const trivet_factorization* f, Body body) {
    args.with_scalar(args.at(f, "the factorization").type,
                     [&]<class T>() { body.template operator()<T>(*static_cast<factorization<T>*>(f->held.get())); });
}

void hand_back(const refinement_report& found, trivet_refinement_report* result) {
    if (result) *result = {found.backward_error, found.refinements};
}

}  // namespace

extern "C" {

trivet_status trivet_factorization_create(trivet_context* ctx, const trivet_csr* a, const trivet_options* options,
                                          trivet_factorization** f) {
    return guard([&] {
        trivet_factorization*& result = args.at(f, "f");
        args.with_types(args.at(a, "A"), [&]<class T, class I>() {
            auto made =
                std::make_shared<factorization<T>>(args.on(ctx), view_of<const T, I>(*a), direct_options(options));
            result = new trivet_factorization{a->scalar_type, a->nnz, std::move(made)};
        });
    });
}

trivet_status trivet_factorization_update(trivet_factorization* f, const void* values) {
    return guard([&] {
        visit(f, [&]<class T>(auto& held) { held.update({static_cast<const T*>(values), f->entries}); });
    });
}

trivet_status trivet_factorization_solve(trivet_factorization* f, trivet_op op, const void* b, void* x,
                                         trivet_refinement_report* result) {
    return guard([&] {
        visit(f, [&]<class T>(auto& held) {
            const vector_view from(static_cast<const T*>(b), held.rows());
            const vector_view to(static_cast<T*>(x), held.rows());
            hand_back(held.solve(from, to, args.operation(op)), result);
        });
    });
}

trivet_status trivet_factorization_solve_many(trivet_factorization* f, trivet_op op, const trivet_dense* b,
                                              const trivet_dense* x, trivet_refinement_report* result) {
    return guard([&] {
        visit(f, [&]<class T>(auto& held) {
            const matrix_view<const T> from = args.dense<const T>(b, f->type, "b");
            hand_back(held.solve(from, args.dense<T>(x, f->type, "x"), args.operation(op)), result);
        });
    });
}

trivet_status trivet_factorization_inertia(trivet_factorization* f, trivet_inertia* inertia) {
    return guard([&] {
        trivet_inertia& result = args.at(inertia, "inertia");
        visit(f, [&]<class T>(auto& held) {
            const matrix_inertia found = held.inertia();
            result = {found.positive, found.negative, found.zero};
        });
    });
}

trivet_status trivet_factorization_slogdet(trivet_factorization* f, void* sign, double* log_modulus) {
    return guard([&] {
        visit(f, [&]<class T>(auto& held) {
            T& direction = args.at(static_cast<T*>(sign), "sign");
            double& logarithm = args.at(log_modulus, "log_modulus");
            const log_determinant<T> found = held.slogdet();
            direction = found.sign;
            logarithm = found.log_modulus;
        });
    });
}

trivet_status trivet_factorization_rcond(trivet_factorization* f, double* rcond) {
    return guard([&] {
        double& result = args.at(rcond, "rcond");
        visit(f, [&]<class T>(auto& held) { result = held.rcond(); });
    });
}

trivet_status trivet_factorization_get(const trivet_factorization* f, trivet_factorization_report* report) {
    return guard([&] {
        trivet_factorization_report& result = args.at(report, "report");
        visit(f, [&]<class T>(auto& held) {
            const factorization_report& r = held.report();
            result = {.kind = name_of(r.kind),
                      .ordering = name_of(r.order),
                      .entries = r.entries,
                      .predicted_entries = r.predicted_entries,
                      .flops = r.flops,
                      .bytes = r.bytes,
                      .two_by_two_pivots = r.two_by_two_pivots,
                      .perturbed_pivots = r.perturbed_pivots,
                      .least_pivot = r.least_pivot,
                      .singular_row = r.singular_row.value_or(-1),
                      .rank_deficiency = r.rank_deficiency,
                      .hermitian = r.hermitian,
                      .pivoted = r.pivoted,
                      .exactly_singular = r.exactly_singular};
        });
    });
}

trivet_status trivet_factorization_selected_inverse(trivet_factorization* f, trivet_op op, void* values) {
    return guard([&] {
        visit(f, [&]<class T>(auto& held) {
            held.selected_inverse({static_cast<T*>(values), f->entries}, args.operation(op));
        });
    });
}

trivet_status trivet_factorization_inverse_diagonal(trivet_factorization* f, void* diagonal) {
    return guard([&] {
        visit(f, [&]<class T>(auto& held) { held.inverse_diagonal({static_cast<T*>(diagonal), held.rows()}); });
    });
}

trivet_status trivet_factorization_sample(trivet_factorization* f, const trivet_dense* z, const trivet_dense* x) {
    return guard([&] {
        visit(f, [&]<class T>(auto& held) {
            const matrix_view<const T> from = args.dense<const T>(z, f->type, "z");
            held.sample(from, args.dense<T>(x, f->type, "x"));
        });
    });
}

void trivet_factorization_destroy(trivet_factorization* f) { delete f; }

trivet_status trivet_schur_complement(trivet_context* ctx, const trivet_csr* a, const int32_t* rows,
                                      const trivet_options* options, const trivet_dense* s) {
    return guard([&] {
        constexpr arguments own{"schur_complement"};
        own.with_types(own.at(a, "A"), [&]<class T, class I>() {
            const matrix_view<T> result = own.dense<T>(s, a->scalar_type, "S");
            const std::span<const int32_t> chosen(result.rows > 0 ? &own.at(rows, "rows") : nullptr,
                                                  std::max<std::int64_t>(result.rows, 0));
            schur_complement(own.on(ctx), view_of<const T, I>(*a), chosen, result, direct_options(options));
        });
    });
}

}  // extern "C"
}  // namespace trivet::c
