#include <algorithm>

#include "c/any_plan.hpp"
#include "trivet/itsv.hpp"
#include "trivet/trsv.hpp"

namespace trivet::c {
namespace {

template <class Plan>
Plan* triangular_plan(const arguments& args, trivet_context* ctx, const trivet_csr* a, trivet_uplo part,
                      trivet_diag diagonal, trivet_op operation) {
    return new Plan(args, ctx, a, args.option(part, uplo::upper, "trivet_uplo"),
                    args.option(diagonal, diag::unit, "trivet_diag"), args.operation(operation));
}

constexpr arguments direct{"trsv_plan"}, iterative{"itsv_plan"};

}  // namespace
}  // namespace trivet::c

struct trivet_trsv_plan : trivet::c::any_plan<trivet::trsv_plan> {
    using any_plan::any_plan;
};
struct trivet_itsv_plan : trivet::c::any_plan<trivet::itsv_plan> {
    using any_plan::any_plan;
};

namespace trivet::c {
extern "C" {

trivet_status trivet_trsv_create(trivet_context* ctx, const trivet_csr* a, trivet_uplo part, trivet_diag diagonal,
                                 trivet_op op, trivet_trsv_plan** plan) {
    return guard([&] {
        trivet_trsv_plan*& result = direct.at(plan, "plan");
        result = triangular_plan<trivet_trsv_plan>(direct, ctx, a, part, diagonal, op);
    });
}

trivet_status trivet_trsv_update(trivet_trsv_plan* plan, const void* values) {
    return guard([&] { direct.at(plan, "plan").update(values); });
}

trivet_status trivet_trsv_solve(trivet_trsv_plan* plan, const void* alpha, const void* b, void* x) {
    return guard([&] {
        direct.at(plan, "plan").visit([&]<class T>(auto& typed) {
            typed.solve(plan->input<T>(b), plan->output<T>(x), value_or<T>(alpha, 1));
        });
    });
}

trivet_status trivet_trsv_solve_many(trivet_trsv_plan* plan, const void* alpha, const trivet_dense* b,
                                     const trivet_dense* x) {
    return guard([&] {
        direct.at(plan, "plan").visit([&]<class T>(auto& typed) {
            const trivet_scalar_type type = plan->shape.scalar_type;
            typed.solve(direct.dense<const T>(b, type, "b"), direct.dense<T>(x, type, "x"), value_or<T>(alpha, 1));
        });
    });
}

trivet_status trivet_trsv_zero_pivot(trivet_trsv_plan* plan, int64_t* row) {
    return guard([&] {
        direct.at(plan, "plan").visit([&]<class T>(auto& typed) {
            direct.at(row, "row") = typed.zero_pivot().value_or(-1);
        });
    });
}

void trivet_trsv_destroy(trivet_trsv_plan* plan) { delete plan; }

trivet_status trivet_itsv_create(trivet_context* ctx, const trivet_csr* a, trivet_uplo part, trivet_diag diagonal,
                                 trivet_op op, trivet_itsv_plan** plan) {
    return guard([&] {
        trivet_itsv_plan*& result = iterative.at(plan, "plan");
        result = triangular_plan<trivet_itsv_plan>(iterative, ctx, a, part, diagonal, op);
    });
}

trivet_status trivet_itsv_update(trivet_itsv_plan* plan, const void* values) {
    return guard([&] { iterative.at(plan, "plan").update(values); });
}

static_assert(TRIVET_ITSV_CONVERGED == int(itsv_stop::converged) && TRIVET_ITSV_LIMIT == int(itsv_stop::limit));

trivet_status trivet_itsv_solve(trivet_itsv_plan* plan, const void* alpha, const void* b, void* x,
                                const trivet_itsv_options* options, trivet_itsv_result* result) {
    return guard([&] {
        const trivet_itsv_options& given = iterative.at(options, "options");
        trivet_itsv_result& outcome = iterative.at(result, "result");
        itsv_options chosen{given.tolerance, given.max_steps, given.free_sweeps};
        if (given.tolerance < 0) chosen.tolerance.reset();
        itsv_result found;
        iterative.at(plan, "plan").visit([&]<class T>(auto& typed) {
            found = typed.solve(plan->input<T>(b), plan->output<T>(x), chosen, value_or<T>(alpha, 1));
        });
        if (given.history) std::ranges::copy(found.history, given.history);
        outcome = {static_cast<trivet_itsv_stop>(found.stop), found.steps, std::ssize(found.history)};
    });
}

trivet_status trivet_itsv_sweep(trivet_itsv_plan* plan, const void* alpha, const void* b, void* x, int64_t count) {
    return guard([&] {
        iterative.at(plan, "plan").visit([&]<class T>(auto& typed) {
            typed.sweep(plan->input<T>(b), plan->output<T>(x), count, value_or<T>(alpha, 1));
        });
    });
}

void trivet_itsv_destroy(trivet_itsv_plan* plan) { delete plan; }

}  // extern "C"
}  // namespace trivet::c
