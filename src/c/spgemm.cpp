#include "trivet/spgemm.hpp"

#include "c/any_plan.hpp"

struct trivet_spgemm_plan : trivet::c::any_plan<trivet::spgemm_plan> {
    using any_plan::any_plan;
    std::int64_t b_entries = 0;
};

namespace trivet::c {
namespace {

constexpr arguments args{"spgemm"};

}  // namespace

extern "C" {

trivet_status trivet_spgemm_create(trivet_context* ctx, const trivet_csr* a, const trivet_csr* b,
                                   trivet_spgemm_plan** plan) {
    return guard([&] {
        trivet_spgemm_plan*& result = args.at(plan, "plan");
        args.same_type(args.at(b, "B").scalar_type, args.at(a, "A").scalar_type, "B");
        args.same_type(b->index_type, a->index_type, "B's indices");
        result = new trivet_spgemm_plan(args, ctx, a, *b);
        result->b_entries = b->nnz;
    });
}

trivet_status trivet_spgemm_update(trivet_spgemm_plan* plan, const void* a_values, const void* b_values) {
    return guard([&] {
        args.at(plan, "plan").visit([&]<class T>(auto& held) {
            held.update({static_cast<const T*>(a_values), plan->shape.nnz},
                        {static_cast<const T*>(b_values), plan->b_entries});
        });
    });
}

trivet_status trivet_spgemm_get(trivet_spgemm_plan* plan, trivet_csr* c) {
    return guard([&] {
        args.at(plan, "plan").visit([&]<class T>(auto& held) { args.at(c, "c") = lend(plan->shape, held.product()); });
    });
}

void trivet_spgemm_destroy(trivet_spgemm_plan* plan) { delete plan; }

}  // extern "C"
}  // namespace trivet::c
