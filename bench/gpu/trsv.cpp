// cuSPARSE's SpSV and SpSM.
#include "gpu/sparse.hpp"
#include "triangular.hpp"

namespace trivet::bench {
namespace {

struct spsm : operands {
    spsm(const context& ctx, const triangular_system& p)
        : operands(ctx, p), b(describe_matrix(p.lower.type, p.b)), x(describe_matrix(p.lower.type, p.x)) {
        std::size_t bytes = 0;
        call(cusparseSpSM_bufferSize, &bytes);
        allocate(bytes);
        call(cusparseSpSM_analysis, scratch.data());
    }

    void call(auto function, auto... rest) {
        check_status(function(cusparse(), operation, CUSPARSE_OPERATION_NON_TRANSPOSE, one.address(), lower.get(),
                              b.get(), x.get(), type, CUSPARSE_SPSM_ALG_DEFAULT, plan.get(), rest...));
    }

    std::shared_ptr<cusparseDnMatDescr> b, x;
    std::shared_ptr<cusparseSpSMDescr> plan = create(cusparseSpSM_createDescr, cusparseSpSM_destroyDescr);
};

contender planned(session& s, const trsv_problem& p) {
    const auto solver = std::make_shared<spsv>(s.ctx(), p);
    solver->analyse();
    return {[=] { solver->solve(); },
            solver->scratch.bytes(),
            {},
            [=, &s] {
                return facts{{"analysis_ms", s.time_aside([&] { solver->analyse(); })}};
            }};
}

contender once(session& s, const trsv_once_problem& p) {
    const auto solver = std::make_shared<spsv>(s.ctx(), p);
    return {[=] { solver->analyse(), solver->solve(); }, solver->scratch.bytes()};
}

contender many(session& s, const trsm_problem& p) {
    const auto solver = std::make_shared<spsm>(s.ctx(), p);
    return {[=] { solver->call(cusparseSpSM_solve); }, solver->scratch.bytes()};
}

const bool added = add_peer<trsv_problem>({"cuSPARSE", runs_on::gpu, planned}) &&
                   add_peer<trsv_once_problem>({"cuSPARSE", runs_on::gpu, once}) &&
                   add_peer<trsm_problem>({"cuSPARSE", runs_on::gpu, many});

}  // namespace
}  // namespace trivet::bench
