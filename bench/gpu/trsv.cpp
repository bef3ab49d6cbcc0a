// cuSPARSE's SpSV and SpSM.
#include "gpu/vendor.hpp"
#include "triangular.hpp"

namespace trivet::bench {
namespace {

template <class Descriptor>
std::shared_ptr<Descriptor> create(cusparseStatus_t (*make)(Descriptor**), cusparseStatus_t (*destroy)(Descriptor*)) {
    Descriptor* made = nullptr;
    check_status(make(&made));
    return {made, destroy};
}

/// What both take.
struct operands {
    operands(const context& ctx, const triangular_system& p)
        : operation(p.operation == op::none ? CUSPARSE_OPERATION_NON_TRANSPOSE : CUSPARSE_OPERATION_TRANSPOSE),
          type(data_type(p.lower.type)),
          one(p.lower.type, 1),
          lower(describe_csr(p.lower)),
          scratch(ctx) {
        cusparseFillMode_t part = CUSPARSE_FILL_MODE_LOWER;
        cusparseDiagType_t diagonal = CUSPARSE_DIAG_TYPE_NON_UNIT;
        check_status(cusparseSpMatSetAttribute(lower.get(), CUSPARSE_SPMAT_FILL_MODE, &part, sizeof part));
        check_status(cusparseSpMatSetAttribute(lower.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    }

    void allocate(std::size_t bytes) {
        scratch = buffer<std::byte>(scratch.context(), static_cast<std::int64_t>(bytes));
    }

    cusparseOperation_t operation;
    cudaDataType type;
    any_scalar one;
    std::shared_ptr<cusparseSpMatDescr> lower;
    buffer<std::byte> scratch;
};

struct spsv : operands {
    spsv(const context& ctx, const triangular_system& p)
        : operands(ctx, p), b(describe_vector(p.lower.type, p.b)), x(describe_vector(p.lower.type, p.x)) {
        std::size_t bytes = 0;
        call(cusparseSpSV_bufferSize, &bytes);
        allocate(bytes);
    }

    void call(auto function, auto... rest) {
        check_status(function(cusparse(), operation, one.address(), lower.get(), b.get(), x.get(), type,
                              CUSPARSE_SPSV_ALG_DEFAULT, plan.get(), rest...));
    }
    void analyse() { call(cusparseSpSV_analysis, scratch.data()); }
    void solve() { call(cusparseSpSV_solve); }

    std::shared_ptr<cusparseDnVecDescr> b, x;
    std::shared_ptr<cusparseSpSVDescr> plan = create(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr);
};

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
