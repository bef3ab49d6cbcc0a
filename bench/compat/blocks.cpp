// rocSPARSE's bsrilu0, which works in the caller's array as cuSPARSE's does, and so converts nothing.
#include "../blocks.hpp"

#include <rocsparse/rocsparse.h>

#include "compat/shim.hpp"

namespace trivet::bench {
namespace {

std::optional<contender> factor(session& s, const block_factor_problem& p) {
    const auto handle = make(s, rocsparse_create_handle, rocsparse_destroy_handle);
    const auto descr = make(s, rocsparse_create_mat_descr, rocsparse_destroy_mat_descr);
    const auto run = [=, &s] {
        const auto info = make(s, rocsparse_create_mat_info, rocsparse_destroy_mat_info);
        const auto call = [&](auto function, auto... rest) {
            must(function(handle.get(), rocsparse_direction_row, static_cast<int>(p.a.block_rows),
                          static_cast<int>(p.a.blocks), descr.get(), p.values, p.a.offsets, p.a.indices, p.a.block.rows,
                          info.get(), rest...));
        };
        std::size_t bytes = 0;
        call(rocsparse_dbsrilu0_buffer_size, &bytes);
        buffer<std::byte> scratch(s.ctx(), static_cast<std::int64_t>(bytes));
        call(rocsparse_dbsrilu0_analysis, rocsparse_analysis_policy_force, rocsparse_solve_policy_auto, scratch.data());
        call(rocsparse_dbsrilu0, rocsparse_solve_policy_auto, scratch.data());
    };
    return contender{.run = run, .reset = p.restore};
}

const bool added = add_face<block_factor_problem>("trivet-rocsparse", factor);

}  // namespace
}  // namespace trivet::bench
