#include "trivet/nested_dissection.hpp"

#include "c/arguments.hpp"

namespace trivet::c {

extern "C" trivet_status trivet_nested_dissection(trivet_context* ctx, const trivet_csr* a,
                                                  trivet_dissection_effort effort, void* order) {
    return guard([&] {
        constexpr arguments args{"nested_dissection"};
        args.with_types(args.at(a, "A"), [&]<class T, class I>() {
            nested_dissection(args.on(ctx), view_of<const T, I>(*a), {static_cast<I*>(order), a->rows},
                              args.option(effort, dissection_effort::quick, "trivet_dissection_effort"));
        });
    });
}

}  // namespace trivet::c
