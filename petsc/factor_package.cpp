// The direct solver as the package "trivet" of MatGetFactor, and so of the preconditioners lu and cholesky.
#include <fmt/format.h>
#include <petsc/private/matimpl.h>

#include <optional>
#include <utility>

#include "device.hpp"
#include "failure.hpp"
#include "library.hpp"
#include "trivet/factorize.hpp"
#include "vectors.hpp"

namespace trivet::petsc {
namespace {

constexpr const char* package_name = "trivet";

/// Under `preonly` PETSc checks nothing, so every solve is refined and checked here.
class exact_inverse : public basic_preconditioner<PetscScalar> {
public:
    exact_inverse(const context& ctx, block_matrix a, const factorize_options& options) : factors(ctx, a, options) {}

    std::int64_t rows() const override { return factors.rows(); }
    void update(vector_view<const PetscScalar> values) override { factors.update(values); }
    void apply(vector_view<const PetscScalar> b, vector_view<PetscScalar> x) override { solve(b, x, op::none); }
    void apply_adjoint(vector_view<const PetscScalar> b, vector_view<PetscScalar> x) override {
        solve(b, x, op::conjugate_transpose);
    }

    factorization<PetscScalar> factors;

private:
    void solve(vector_view<const PetscScalar> b, vector_view<PetscScalar> x, op operation) {
        if (factors.report().singular_row)
            factors.apply(b, x, operation);
        else
            factors.solve(b, x, operation);
    }
};

struct state {
    device_choice where;
    std::optional<block> m;
    /// Those that `m` holds.
    factorization<PetscScalar>* factors = nullptr;
    failure failed;
    bool shares_gpu = false, hermitian = false;
    PetscInt matrix_entries = 0;
    int analyses = 0, factorisations = 0;
};

state& state_of(Mat f) { return *static_cast<state*>(f->data); }

/// The pivots are planned from the values, so the analysis waits for them.
PetscErrorCode begin_pattern(Mat f) {
    state& s = state_of(f);
    PetscFunctionBegin;
    s.m.reset();
    PetscOptionsBegin(PETSC_COMM_SELF, object(f)->prefix, "trivet options", "Mat");
    PetscCall(read_device_options(PetscOptionsObject, "-mat_trivet_", s.where));
    PetscOptionsEnd();
    PetscFunctionReturn(success);
}

/// PETSc's own Cholesky reads the upper triangle too.
factorize_options options_for(MatFactorType type, bool hermitian) {
    if (type == MAT_FACTOR_LU) return {};
    return {.kind = factorization_kind::ldl, .triangle = uplo::upper, .complex_symmetric = !hermitian};
}

void factor_block(state& s, MatFactorType type, block_matrix a, bool petsc_on_gpu) {
    ++s.factorisations;
    s.matrix_entries = static_cast<PetscInt>(a.nnz);
    if (!s.m || !s.m->update(a)) {
        s.m.reset();
        s.m.emplace(open_context(s.where, petsc_on_gpu), a, [&](const context& ctx, block_matrix there) {
            auto made = std::make_unique<exact_inverse>(ctx, there, options_for(type, s.hermitian));
            s.factors = &made->factors;
            return made;
        });
        s.shares_gpu = petsc_on_gpu && s.m->ctx().is_gpu();
        ++s.analyses;
    }
    // This settles whether A is singular, which PETSc must know before the first solve.
    s.factors->slogdet();
}

PetscErrorCode factor(Mat f, Mat a, const MatFactorInfo* info) {
    state& s = state_of(f);
    PetscBool known = PETSC_FALSE, hermitian = PETSC_FALSE;
    MatNullSpace null_space;

    PetscFunctionBegin;
    PetscCall(MatIsHermitianKnown(a, &known, &hermitian));
    if (const bool now = !PetscDefined(USE_COMPLEX) || (known && hermitian); now != std::exchange(s.hermitian, now))
        s.m.reset();
    s.failed = {};
    PetscCall(with_block(a, s.where, [&](block_matrix entries, bool petsc_on_gpu) {
        try {
            factor_block(s, f->factortype, entries, petsc_on_gpu);
        } catch (const error& thrown) {
            s.m.reset();
            s.failed = failure_of(thrown);
        }
    }));
    // A shift, which GAMG asks for on its coarsest level, or a null space says that A may be singular.
    PetscCall(MatGetNullSpace(a, &null_space));
    const bool may_be_singular = info->shifttype != static_cast<PetscReal>(MAT_SHIFT_NONE) || null_space != nullptr;
    if (const auto row = s.m && !may_be_singular ? s.factors->report().singular_row : std::nullopt) {
        f->factorerror_zeropivot_row = static_cast<PetscInt>(*row);
        s.failed = {PC_FACTOR_NUMERIC_ZEROPIVOT,
                    fmt::format("trivet: the matrix is singular: row {} is zero, or a combination of other rows", *row),
                    PETSC_ERR_MAT_LU_ZRPVT};
    }
    f->assembled = PETSC_TRUE;
    // PETSc tries new values only after a zero pivot, so a NaN counts as one.
    f->factorerrortype = s.failed.reason == PC_NOERROR            ? MAT_FACTOR_NOERROR
                         : s.failed.reason == PC_FACTOR_OUTMEMORY ? MAT_FACTOR_OUTMEMORY
                                                                  : MAT_FACTOR_NUMERIC_ZEROPIVOT;
    PetscCheck(s.failed.reason == PC_NOERROR || !a->erroriffailure, PETSC_COMM_SELF, s.failed.code, "%s",
               s.failed.message.c_str());
    PetscFunctionReturn(success);
}

PetscErrorCode check_factored(Mat f) {
    PetscFunctionBegin;
    PetscCheck(state_of(f).m, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "trivet has no factors. %s",
               state_of(f).failed.message.c_str());
    PetscFunctionReturn(success);
}

template <inverse Of>
PetscErrorCode solve(Mat f, Vec b, Vec x) {
    state& s = state_of(f);
    PetscFunctionBegin;
    PetscCall(check_factored(f));
    PetscCall(apply_block(s.m.value(), s.shares_gpu, b, x, Of));
    PetscFunctionReturn(success);
}

PetscErrorCode get_inertia(Mat f, PetscInt* negative, PetscInt* zero, PetscInt* positive) {
    matrix_inertia found;
    PetscFunctionBegin;
    PetscCall(check_factored(f));
    PetscCall(guarded([&] { found = state_of(f).factors->inertia(); }));
    for (const auto& [to, count] :
         {std::pair{negative, found.negative}, {zero, found.zero}, {positive, found.positive}})
        if (to != nullptr) *to = static_cast<PetscInt>(count);
    PetscFunctionReturn(success);
}

PetscErrorCode get_info(Mat f, MatInfoType /*over*/, MatInfo* info) {
    const state& s = state_of(f);
    *info = {};
    info->block_size = 1;
    if (!s.m) return success;
    info->nz_used = info->nz_allocated = static_cast<PetscLogDouble>(s.factors->report().entries);
    info->memory = s.factors->report().bytes;
    info->fill_ratio_needed = info->nz_used / std::max<PetscInt>(s.matrix_entries, 1);
    return success;
}

PetscErrorCode view(Mat f, PetscViewer viewer) {
    const state& s = state_of(f);
    std::string text = s.failed.message.empty() ? "" : s.failed.message + '\n';
    if (s.m)
        text += fmt::format("trivet's factors: {}, on {}\nanalyses: {}, factorisations: {}\n",
                            name_of(s.factors->report().kind), s.m->ctx().name(), s.analyses, s.factorisations);
    return print_lines(viewer, text);
}

PetscErrorCode get_package(Mat /*f*/, MatSolverType* name) {
    *name = package_name;
    return success;
}

PetscErrorCode destroy(Mat f) {
    delete static_cast<state*>(std::exchange(f->data, nullptr));
    return PetscObjectComposeFunction(object(f), "MatFactorGetSolverType_C", nullptr);
}

PetscErrorCode create(Mat a, MatFactorType type, Mat* made) {
    const MPI_Comm comm = PetscObjectComm(object(a));
    PetscMPIInt ranks;
    VecType vectors;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_size(comm, &ranks));
    PetscCheck(ranks == 1, comm, PETSC_ERR_SUP,
               "trivet factors on one rank, and this matrix is on %d; use -pc_type redundant "
               "-redundant_pc_factor_mat_solver_type trivet, or asm",
               ranks);
    PetscCall(MatCreate(comm, made));
    Mat f = *made;
    PetscCall(MatSetSizes(f, a->rmap->n, a->cmap->n, a->rmap->N, a->cmap->N));
    PetscCall(PetscObjectChangeTypeName(object(f), package_name));
    PetscCall(MatSetUp(f));
    PetscCall(MatGetVecType(a, &vectors));
    PetscCall(MatSetVecType(f, vectors));
    PetscCall(PetscFree(f->solvertype));
    PetscCall(PetscStrallocpy(package_name, &f->solvertype));
    PetscCall(PetscObjectComposeFunction(object(f), "MatFactorGetSolverType_C", get_package));
    f->factortype = type;
    f->trivialsymbolic = PETSC_TRUE;
    f->ops->lufactorsymbolic = [](Mat own, Mat, IS, IS, const MatFactorInfo*) { return begin_pattern(own); };
    f->ops->choleskyfactorsymbolic = [](Mat own, Mat, IS, const MatFactorInfo*) { return begin_pattern(own); };
    f->ops->lufactornumeric = f->ops->choleskyfactornumeric = factor;
    f->ops->solve = solve<inverse::whole>;
    f->ops->solvetranspose = solve<inverse::adjoint>;
    f->ops->getinertia = get_inertia;
    f->ops->getinfo = get_info;
    f->ops->view = view;
    f->ops->destroy = destroy;
    PetscCall(guarded([&] { f->data = new state; }));
    PetscFunctionReturn(success);
}

}  // namespace

/// A type's name also stands for those that start with it, such as seqaijcusparse.
PetscErrorCode register_factor_package() {
    PetscFunctionBegin;
    // A package that is registered before PETSc's own would replace them all.
    PetscCall(MatInitializePackage());
    for (const MatType matrix : {MATSEQAIJ, MATSEQBAIJ, MATSEQSBAIJ, MATMPIAIJ})
        for (const MatFactorType type : {MAT_FACTOR_LU, MAT_FACTOR_CHOLESKY})
            PetscCall(MatSolverTypeRegister(package_name, matrix, type, create));
    PetscFunctionReturn(success);
}

}  // namespace trivet::petsc
