// cuSPARSE's SpGEMM with its default algorithm, which is its fastest. Its memory comes from the same pool as trivet's.
#include "spgemm.hpp"

#include "gpu/vendor.hpp"
#include "trivet/buffer.hpp"

namespace trivet::bench {
namespace {

std::optional<contender> multiply(session& s, const spgemm_problem& p) {
    if (p.a.type.wide_indices) return {};
    const auto arrays = std::make_shared<std::vector<buffer<std::byte>>>();
    const auto run = [p, arrays, ctx = s.ctx(), a = describe_csr(p.a), b = describe_csr(p.b)] {
        const types type = p.a.type;
        const auto kept = [&](std::int64_t bytes) -> void* { return arrays->emplace_back(ctx, bytes).data(); };
        any_csr& out = *p.result = {type, p.a.rows, p.b.cols, 0, kept(4 * (p.a.rows + 1)), nullptr, nullptr};
        const auto c = describe_csr(out);
        cusparseSpGEMMDescr_t made = nullptr;
        check_status(cusparseSpGEMM_createDescr(&made));
        const std::shared_ptr<cusparseSpGEMMDescr> plan(made, cusparseSpGEMM_destroyDescr);
        const any_scalar one(type, 1), zero(type, 0);
        const auto call = [&](auto function, auto... last) {
            check_status(function(cusparse(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                                  one.address(), a.get(), b.get(), zero.address(), c.get(), data_type(type),
                                  CUSPARSE_SPGEMM_DEFAULT, made, last...));
        };
        const auto with_scratch = [&](auto function) {
            std::size_t bytes = 0;
            call(function, &bytes, nullptr);
            buffer<std::byte> scratch(ctx, static_cast<std::int64_t>(bytes));
            call(function, &bytes, scratch.data());
            return scratch;
        };
        const auto estimates = with_scratch(cusparseSpGEMM_workEstimation), sums = with_scratch(cusparseSpGEMM_compute);
        check_status(cusparseSpMatGetSize(c.get(), &out.rows, &out.cols, &out.nnz));
        out.indices = kept(4 * out.nnz);
        out.values = kept(type.scalar_bytes() * out.nnz);
        check_status(cusparseCsrSetPointers(c.get(), out.offsets, out.indices, out.values));
        call(cusparseSpGEMM_copy);
    };
    return contender{.run = run, .reset = [arrays] { arrays->clear(); }};
}

const bool added = add_peer<spgemm_problem>({"cuSPARSE", runs_on::gpu, multiply});

}  // namespace
}  // namespace trivet::bench
