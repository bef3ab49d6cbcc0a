// SpSV and SpSM. As in cuSPARSE, the analysis takes the values, and only updateMatrix takes new ones.
#include <variant>
#include <vector>

#include "cusparse/descriptors.hpp"
#include "cusparse/streams.hpp"

namespace trivet::compat::cusparse {
namespace {

/// What the arguments of an analysis or a solve describe.
struct triangular_system {
    sparse_operand a;
    dense_operand b, x;
    op on_a, on_b;
    cudaDataType type;

    /// The arrays may have moved, since the analysis has its own copy.
    bool same_shape(const triangular_system& other) const {
        return a == other.a && b == other.b && x == other.x && on_a == other.on_a && on_b == other.on_b;
    }
};

/// The arguments that the three stages share. SpSV has no operation on B.
struct request {
    cusparseHandle_t handle;
    int on_a, on_b;
    const void* alpha;
    cusparseConstSpMatDescr_t a;
    std::variant<cusparseConstDnVecDescr_t, cusparseConstDnMatDescr_t> b, x;
    cudaDataType type;
    int alg;
    const void* descr;

    /// SpSV needs no vectors before it solves.
    triangular_system read(bool solving) const {
        NEED_ENUM(on_a, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE);
        need(on_b == CUSPARSE_OPERATION_NON_TRANSPOSE || on_b == CUSPARSE_OPERATION_TRANSPOSE,
             "B is neither plain nor transposed");
        NEED_ENUM(alg, CUSPARSE_SPSV_ALG_DEFAULT, CUSPARSE_SPSV_ALG_DEFAULT);
        NEED_POINTER(alpha);
        const sparse_operand matrix = cusparse::read(a);
        check_sparse(matrix, scalar_type_of(type));
        const auto dense = [&]<class Descr>(Descr descriptor) {
            const bool absent = !descriptor && !solving && std::is_same_v<Descr, cusparseConstDnVecDescr_t>;
            return absent ? dense_operand::vector(nullptr, matrix.rows, matrix.type) : cusparse::read(descriptor);
        };
        const triangular_system s{matrix, std::visit(dense, b), std::visit(dense, x), op(on_a), op(on_b), type};
        check_map(s.a, s.on_a, s.x, s.b.under(s.on_b));
        need(s.a.nnz > 0 && s.x.cols > 0, "an operand is empty");
        return s;
    }
};

struct solve_record {
    /// What cuSPARSE has accepted and given a size for.
    std::optional<triangular_system> sized;
    std::size_t sized_bytes = 0;

    /// Null unless the latest analysis is trivet's, of which cuSPARSE's descriptor knows nothing.
    std::shared_ptr<lodged<triangular_solver>> analysis;
    triangular_system analysed = {};
    /// The caller's, which cuSPARSE needs if it takes over. Until then it may hold the values of the latest update.
    void* buffer = nullptr;
    std::size_t buffer_bytes = 0;
    bool values_in_buffer = false;
    /// A graph holds addresses, and must see every later analysis and update, some of which only cuSPARSE can take. So
    /// from its first capture on, the descriptor is cuSPARSE's.
    bool captured = false;

    /// What cuSPARSE was given when it took over, and may still point to.
    std::vector<std::shared_ptr<void>> lent;

    std::size_t value_bytes() const { return analysed.a.nnz * bytes_of(analysed.a.type); }
    void need_no_graph(const settings& now) {
        captured = captured || now.capturing;
        need(!captured, "the descriptor serves a graph");
    }
};
using descriptors = side_table<solve_record>;

/// The settings of a solve or an update, if trivet may take it.
settings settings_for(cusparseHandle_t handle, solve_record* r) {
    need(r && (r->analysis || handle), "the analysis is not trivet's");
    const settings now(handle);
    r->need_no_graph(now);
    need(r->analysis != nullptr, "the analysis is not trivet's");
    return now;
}

/// cuSPARSE's own size query and analysis, with descriptors made again, since the caller's may be gone.
void repeat_analysis(cusparseHandle_t handle, cusparseSpSVDescr_t descr, solve_record& r, const void* alpha,
                     cusparseSpMatDescr_t a, const triangular_system& s) {
    const auto b = describe_vector(s.b, s.type), x = describe_vector(s.x, s.type);
    r.lent.insert(r.lent.end(), {b, x});
    const auto stage = [&](auto function, auto last) {
        need_success(function(handle, cusparseOperation_t(s.on_a), alpha, a, b.get(), x.get(), s.type,
                              CUSPARSE_SPSV_ALG_DEFAULT, descr, last));
    };
    std::size_t bytes = 0;
    stage(ORIGINAL(cusparseSpSV_bufferSize), &bytes);
    stage(ORIGINAL(cusparseSpSV_analysis), r.buffer);
}

void repeat_analysis(cusparseHandle_t handle, cusparseSpSMDescr_t descr, solve_record& r, const void* alpha,
                     cusparseSpMatDescr_t a, const triangular_system& s) {
    const auto b = describe_matrix(s.b, s.type), x = describe_matrix(s.x, s.type);
    r.lent.insert(r.lent.end(), {b, x});
    const auto stage = [&](auto function, auto last) {
        need_success(function(handle, cusparseOperation_t(s.on_a), cusparseOperation_t(s.on_b), alpha, a, b.get(),
                              x.get(), s.type, CUSPARSE_SPSM_ALG_DEFAULT, descr, last));
    };
    std::size_t bytes = 0;
    stage(ORIGINAL(cusparseSpSM_bufferSize), &bytes);
    stage(ORIGINAL(cusparseSpSM_analysis), r.buffer);
}

void repeat_update(cusparseHandle_t handle, cusparseSpSVDescr_t descr, void* values) {
    need_success(ORIGINAL(cusparseSpSV_updateMatrix)(handle, descr, values, CUSPARSE_SPSV_UPDATE_GENERAL));
}

void repeat_update(cusparseHandle_t handle, cusparseSpSMDescr_t descr, void* values) {
    need_success(ORIGINAL(cusparseSpSM_updateMatrix)(handle, descr, values, CUSPARSE_SPSM_UPDATE_GENERAL));
}

/// Passes on a call that needs an analysis. If that is trivet's, cuSPARSE first makes up for what it has missed.
template <class Descr>
cusparseStatus_t hand_over(const call& c, cusparseHandle_t handle, Descr descr, solve_record* r) {
    if (!handle || !r || !r->analysis) return c.pass();
    const auto catch_up = [&] {
        const settings now(handle);
        std::shared_ptr<lodged<buffer<std::byte>>> values;
        if (r->values_in_buffer) {
            values = std::make_shared<lodged<buffer<std::byte>>>(now);
            values->plan = std::make_unique<buffer<std::byte>>(values->follow(now), r->value_bytes());
            values->follow(now).copy(values->plan->data(), r->buffer, r->value_bytes());
        }
        // An analysis wants the addresses of alpha and of the dense operands, but not their values.
        static constexpr std::complex<double> any = 1;
        triangular_system s = r->analysed;
        s.b.values = s.b.values ? s.b.values : r->buffer;
        s.x.values = s.x.values ? s.x.values : r->buffer;
        const auto a = describe(s.a, s.type);
        r->lent = {a, values};
        repeat_analysis(handle, descr, *r, now.scalars_on_device ? r->buffer : &any, a.get(), s);
        if (!values) return;
        repeat_update(handle, descr, values->plan->data());
        values->mark_use();
    };
    if (guard([&] { behind_the_scenes(handle, catch_up); }) != fault::none) return CUSPARSE_STATUS_INTERNAL_ERROR;
    r->analysis.reset();
    return c.pass();
}

cusparseStatus_t size_buffer(const call& c, const request& q, const std::size_t* bytes) {
    const cusparseStatus_t status = c.pass();
    if (const auto r = descriptors::find(q.descr); r && status == CUSPARSE_STATUS_SUCCESS) {
        r->sized.reset();
        r->sized_bytes = *bytes;
        guard([&] { r->sized = q.read(false); });
    }
    return status;
}

cusparseStatus_t analyse(const call& c, const request& q, void* buffer) {
    const auto r = descriptors::find(q.descr);
    const bool taken = c.taken([&] {
        const settings now(q.handle);
        const triangular_system s = q.read(false);
        need(r && r->sized && r->sized->same_shape(s), "the buffer was not sized for this system");
        NEED_POINTER(buffer);
        r->need_no_graph(now);
        auto made = std::make_shared<lodged<triangular_solver>>(now);
        made->plan = triangular_solver::analyse(made->follow(now), s.a, s.on_a);
        need(!made->plan->has_zero_pivot(), "a diagonal entry is missing or zero");
        r->analysis = std::move(made);
        r->analysed = s;
        r->buffer = buffer;
        r->buffer_bytes = r->sized_bytes;
        r->values_in_buffer = false;
    });
    if (taken) return CUSPARSE_STATUS_SUCCESS;
    const cusparseStatus_t status = c.pass();
    if (r && status == CUSPARSE_STATUS_SUCCESS) r->analysis.reset();
    return status;
}

template <class Descr>
cusparseStatus_t solve(const call& c, const request& q, Descr descr) {
    const auto r = descriptors::find(descr);
    const bool taken = c.taken([&] {
        const settings now = settings_for(q.handle, r.get());
        const triangular_system s = q.read(true);
        need(s.same_shape(r->analysed), "another system was analysed");
        r->analysis->follow(now);
        r->analysis->plan->solve({q.alpha, now.scalars_on_device}, s.on_b, s.b, s.x);
        r->analysis->mark_use();
    });
    return taken ? CUSPARSE_STATUS_SUCCESS : hand_over(c, q.handle, descr, r.get());
}

template <class Descr>
cusparseStatus_t update(const call& c, cusparseHandle_t handle, Descr descr, const void* values, int part) {
    const auto r = descriptors::find(descr);
    const bool taken = c.taken([&] {
        const settings now = settings_for(handle, r.get());
        NEED_POINTER(values);
        need(part == CUSPARSE_SPSV_UPDATE_GENERAL, "the update is not of all the values");
        const bool elsewhere = values != r->analysed.a.values;
        need(!elsewhere || r->value_bytes() <= r->buffer_bytes, "the buffer cannot hold the new values");
        const context& ctx = r->analysis->follow(now);
        r->analysis->plan->update(values, r->analysed.on_a);
        if (elsewhere) ctx.copy(r->buffer, values, r->value_bytes());
        r->values_in_buffer = elsewhere;
        r->analysis->mark_use();
        need(!r->analysis->plan->has_zero_pivot(), "a diagonal entry is missing or zero");
    });
    return taken ? CUSPARSE_STATUS_SUCCESS : hand_over(c, handle, descr, r.get());
}

/// The three stages of SpSM. `last` is the size, the buffer, or nothing.
template <class Dense, class Descr, class... Last>
cusparseStatus_t stage(const call& c, cusparseHandle_t handle, int on_a, int on_b, const void* alpha,
                       cusparseConstSpMatDescr_t a, const Dense* b, Dense* x, cudaDataType type, int alg, Descr descr,
                       Last... last) {
    const request q{handle, on_a, on_b, alpha, a, b, x, type, alg, descr};
    if constexpr (sizeof...(Last) == 0)
        return solve(c, q, descr);
    else if constexpr ((std::is_same_v<Last, void*> && ...))
        return analyse(c, q, last...);
    else
        return size_buffer(c, q, last...);
}

template <class... Rest>
cusparseStatus_t vector_stage(const call& c, cusparseHandle_t handle, int on_a, Rest... rest) {
    return stage(c, handle, on_a, CUSPARSE_OPERATION_NON_TRANSPOSE, rest...);
}

#define HANDLE_FAMILY(name, any_stage)                \
    HANDLE(name##_createDescr, descriptors::create)   \
    HANDLE(name##_destroyDescr, descriptors::destroy) \
    HANDLE(name##_bufferSize, any_stage)              \
    HANDLE(name##_analysis, any_stage)                \
    HANDLE(name##_solve, any_stage)                   \
    HANDLE(name##_updateMatrix, update)
HANDLE_FAMILY(cusparseSpSV, vector_stage)
HANDLE_FAMILY(cusparseSpSM, stage)

}  // namespace
}  // namespace trivet::compat::cusparse
