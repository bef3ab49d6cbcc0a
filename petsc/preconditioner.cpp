// The preconditioner type "trivet", which PETSc registers when it loads this library.
#include <fmt/core.h>
#include <petsc/private/pcimpl.h>
#include <petscdevice.h>

#include <optional>
#include <sstream>

#include "block.hpp"
#include "placement.hpp"

namespace trivet::petsc {
namespace {

constexpr PetscErrorCode success{};

constexpr const char* factor_names[] = {"ilu0", "ic0"};
constexpr const char* device_names[] = {"auto", "cpu", "gpu"};
enum class device { automatic, cpu, gpu };

struct settings {
    factor_kind kind = factor_kind::ilu0;
    device place = device::automatic;
    PetscInt sweeps = 0, threads = 1;
    PetscBool shift = PETSC_TRUE;

    bool operator==(const settings&) const = default;
};

struct state {
    settings wanted, used;
    std::optional<block> factors;
    /// PETSc keeps this block's vectors on the GPU that holds the factors.
    bool shares_gpu = false;
    int analyses = 0, factorisations = 0;
};

PetscObject object(auto* handle) { return reinterpret_cast<PetscObject>(handle); }
state& state_of(PC pc) { return *static_cast<state*>(pc->data); }

/// Among the ranks that share this node. Found on loading, since only some of them may make a preconditioner.
int node_rank = 0, node_ranks = 1;

/// No exception may pass through PETSc's C frames.
template <class Body>
PetscErrorCode guarded(Body body) {
    try {
        body();
        return success;
    } catch (const error& e) {
        SETERRQ(PETSC_COMM_SELF, e.code() == errc::out_of_memory ? PETSC_ERR_MEM : PETSC_ERR_LIB, "%s", e.what());
    } catch (const std::exception& e) {
        SETERRQ(PETSC_COMM_SELF, PETSC_ERR_LIB, "trivet: %s", e.what());
    }
}

int gpus_for(const settings& s) { return s.place == device::cpu ? 0 : gpu_count(); }

context open_context(const settings& s, bool petsc_on_gpu) {
    const int gpus = gpus_for(s);
    if (gpus == 0) return s.place == device::gpu ? context::gpu() : context::cpu(static_cast<int>(s.threads));
    // A PETSc that computes on a GPU has spread the ranks already, and made that GPU the current one.
    return context::gpu(nullptr, petsc_on_gpu ? -1 : gpu_for_rank(node_rank, node_ranks, gpus));
}

/// A reference to `a`, or to a copy of it, in the format SeqAIJ.
PetscErrorCode as_csr(Mat a, Mat* csr) {
    PetscBool is_csr, is_parallel, has_rows;
    PetscFunctionBegin;
    PetscCall(PetscObjectBaseTypeCompare(object(a), MATMPIAIJ, &is_parallel));
    if (is_parallel) PetscCall(MatGetDiagonalBlock(a, &a));
    PetscCall(PetscObjectBaseTypeCompare(object(a), MATSEQAIJ, &is_csr));
    if (is_csr) {
        PetscCall(PetscObjectReference(object(*csr = a)));
        PetscFunctionReturn(success);
    }
    PetscCall(MatHasOperation(a, MATOP_GET_ROW, &has_rows));
    PetscCheck(has_rows, PETSC_COMM_SELF, PETSC_ERR_SUP,
               "trivet needs the entries of the matrix, and one of type %s has none to give", object(a)->type_name);
    PetscCall(MatConvert(a, MATSEQAIJ, MAT_INITIAL_MATRIX, csr));
    PetscFunctionReturn(success);
}

/// PETSc may queue its work on another stream than trivet does.
PetscErrorCode wait_for_petsc() {
    PetscDeviceContext queue;
    PetscFunctionBegin;
    PetscCall(PetscDeviceContextGetCurrentContext(&queue));
    PetscCall(PetscDeviceContextSynchronize(queue));
    PetscFunctionReturn(success);
}

void factor(state& s, block_matrix a, bool same_pattern, bool petsc_on_gpu) {
    if (s.factors && same_pattern && s.used == s.wanted) {
        s.factors->update(a);
    } else {
        s.factors.reset();
        s.used = s.wanted;
        const factor_options options{.sweeps = static_cast<int>(s.used.sweeps), .shift = s.used.shift == PETSC_TRUE};
        s.factors.emplace(open_context(s.used, petsc_on_gpu), a, s.used.kind, options);
        s.shares_gpu = petsc_on_gpu && s.factors->ctx().is_gpu();
        ++s.analyses;
    }
    ++s.factorisations;
}

PetscErrorCode set_up(PC pc) {
    state& s = state_of(pc);
    const MPI_Comm comm = PetscObjectComm(object(pc));
    PetscMPIInt ranks;
    PetscInt rows, columns;
    const PetscInt *offsets, *indices;
    const PetscScalar* values;
    PetscBool done;
    VecType vectors;
    Mat csr;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_size(comm, &ranks));
    PetscCheck(
        ranks == 1, comm, PETSC_ERR_SUP,
        "trivet factors one rank's block, and this matrix is on %d ranks; use -pc_type bjacobi -sub_pc_type trivet",
        ranks);
    PetscCall(MatGetVecType(pc->pmat, &vectors));
    PetscCall(as_csr(pc->pmat, &csr));
    PetscCall(MatGetSize(csr, nullptr, &columns));
    PetscCall(MatGetRowIJ(csr, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &indices, &done));
    const bool petsc_on_gpu = std::string_view(vectors).ends_with("cuda");
    const bool values_in_place = petsc_on_gpu && gpus_for(s.wanted) > 0 && offsets[rows] > 0;
    if (values_in_place) {
        PetscScalar* latest;
        PetscCall(MatSeqAIJGetCSRAndMemType(csr, nullptr, nullptr, &latest, nullptr));
        PetscCall(wait_for_petsc());
        values = latest;
    } else {
        PetscCall(MatSeqAIJGetArrayRead(csr, &values));
    }
    const PetscErrorCode outcome = guarded([&] {
        factor(s, {rows, columns, offsets[rows], offsets, indices, values}, pc->flag == SAME_NONZERO_PATTERN,
               petsc_on_gpu);
    });
    if (!values_in_place) PetscCall(MatSeqAIJRestoreArrayRead(csr, &values));
    PetscCall(MatRestoreRowIJ(csr, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &indices, &done));
    PetscCall(MatDestroy(&csr));
    PetscCall(outcome);

    const factor_report& report = s.factors->report();
    pc->failedreason = report.usable ? PC_NOERROR : PC_FACTOR_NUMERIC_ZEROPIVOT;
    PetscCheck(report.usable || !pc->erroriffailure, PETSC_COMM_SELF, PETSC_ERR_MAT_LU_ZRPVT,
               "trivet: row %lld of this rank's block has a bad pivot", static_cast<long long>(*report.bad_pivot));
    PetscFunctionReturn(success);
}

PetscErrorCode is_on_gpu(Vec v, bool* on_gpu) {
    PetscBool cuda, bound_to_cpu;
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompareAny(object(v), &cuda, VECSEQCUDA, VECMPICUDA, ""));
    PetscCall(VecBoundToCPU(v, &bound_to_cpu));
    *on_gpu = cuda && !bound_to_cpu;
    PetscFunctionReturn(success);
}

template <op Operation>
PetscErrorCode apply(PC pc, Vec b, Vec x) {
    state& s = state_of(pc);
    const PetscScalar* in;
    PetscScalar* out;
    bool b_on_gpu = false, x_on_gpu = false;

    PetscFunctionBegin;
    if (!s.factors || !s.factors->report().usable) {
        // The next norm carries the infinity to every rank, and they stop together.
        pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
        PetscCall(VecSet(x, INFINITY));
        PetscFunctionReturn(success);
    }
    PetscCall(is_on_gpu(b, &b_on_gpu));
    PetscCall(is_on_gpu(x, &x_on_gpu));
    const bool in_place = s.shares_gpu && b_on_gpu && x_on_gpu;
    PetscCall(in_place ? VecGetArrayReadAndMemType(b, &in, nullptr) : VecGetArrayRead(b, &in));
    PetscCall(in_place ? VecGetArrayWriteAndMemType(x, &out, nullptr) : VecGetArrayWrite(x, &out));
    if (in_place) PetscCall(wait_for_petsc());
    const PetscErrorCode outcome = guarded([&] { s.factors->apply(in, out, in_place, Operation); });
    PetscCall(in_place ? VecRestoreArrayWriteAndMemType(x, &out) : VecRestoreArrayWrite(x, &out));
    PetscCall(in_place ? VecRestoreArrayReadAndMemType(b, &in) : VecRestoreArrayRead(b, &in));
    PetscCall(outcome);
    PetscFunctionReturn(success);
}

/// PETSc's macros need this name for the second argument, whose type depends on its release.
template <class Items>
PetscErrorCode read_options(PC pc, Items PetscOptionsObject) {  // NOLINT(readability-identifier-naming)
    settings& s = state_of(pc).wanted;
    auto kind = static_cast<PetscInt>(s.kind), place = static_cast<PetscInt>(s.place);

    PetscFunctionBegin;
    PetscOptionsHeadBegin(PetscOptionsObject, "trivet options");
    PetscCall(PetscOptionsEList("-pc_trivet_factor", "Incomplete LU or Cholesky, without fill", "None", factor_names,
                                std::size(factor_names), factor_names[kind], &kind, nullptr));
    PetscCall(PetscOptionsInt("-pc_trivet_sweeps", "Jacobi sweeps for each factor; 0 is substitution", "None", s.sweeps,
                              &s.sweeps, nullptr));
    PetscCall(PetscOptionsBool("-pc_trivet_shift", "After a bad pivot, factor again with a larger diagonal", "None",
                               s.shift, &s.shift, nullptr));
    PetscCall(PetscOptionsEList("-pc_trivet_device", "Where the factors are made and applied", "None", device_names,
                                std::size(device_names), device_names[place], &place, nullptr));
    PetscCall(
        PetscOptionsInt("-pc_trivet_threads", "CPU threads for each rank", "None", s.threads, &s.threads, nullptr));
    PetscOptionsHeadEnd();
    constexpr int most = 1024;
    PetscCheck(s.sweeps >= 0 && s.sweeps <= most, PetscObjectComm(object(pc)), PETSC_ERR_ARG_OUTOFRANGE,
               "-pc_trivet_sweeps is %" PetscInt_FMT "; use 0 to %d", s.sweeps, most);
    PetscCheck(s.threads >= 1 && s.threads <= most, PetscObjectComm(object(pc)), PETSC_ERR_ARG_OUTOFRANGE,
               "-pc_trivet_threads is %" PetscInt_FMT "; use 1 to %d", s.threads, most);
    s.kind = static_cast<factor_kind>(kind);
    s.place = static_cast<device>(place);
    PetscFunctionReturn(success);
}

std::string describe(const state& s) {
    const settings& shown = s.factors ? s.used : s.wanted;
    std::string text = fmt::format(
        "factor: {}\napplied by: {}\nshift after a bad pivot: {}\ndevice: {}\n", factor_names[int(shown.kind)],
        shown.sweeps > 0 ? fmt::format("{} Jacobi sweeps", shown.sweeps) : "substitution", shown.shift ? "on" : "off",
        s.factors ? s.factors->ctx().name() : device_names[int(shown.place)]);
    if (!s.factors) return text;
    const factor_report& report = s.factors->report();
    if (s.factors->ctx().is_gpu())
        text += s.shares_gpu ? "vectors: used in place\n" : "vectors: copied from the host\n";
    if (report.sweeps_diverge) text += "the sweeps diverge, so substitution is used\n";
    if (report.bad_pivot)
        text += fmt::format("row {} has a bad pivot{}\n", *report.bad_pivot,
                            report.usable ? fmt::format("; the diagonal is shifted by {}", report.shift) : "");
    return text + fmt::format("analyses: {}, factorisations: {}\n", s.analyses, s.factorisations);
}

PetscErrorCode view(PC pc, PetscViewer viewer) {
    PetscBool ascii;
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompare(object(viewer), PETSCVIEWERASCII, &ascii));
    // PETSc indents only the start of what it is given.
    std::istringstream lines(describe(state_of(pc)));
    for (std::string line; ascii && std::getline(lines, line);)
        PetscCall(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
    PetscFunctionReturn(success);
}

PetscErrorCode reset(PC pc) {
    state_of(pc).factors.reset();
    return success;
}

PetscErrorCode destroy(PC pc) {
    delete static_cast<state*>(std::exchange(pc->data, nullptr));
    return success;
}

PetscErrorCode create(PC pc) {
    pc->ops->setup = set_up;
    pc->ops->apply = apply<op::none>;
    pc->ops->applytranspose = apply<op::transpose>;
    pc->ops->setfromoptions = read_options;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    return guarded([&] { pc->data = new state; });
}

}  // namespace

/// PETSc makes this name from that of the library's file.
extern "C" [[gnu::visibility("default")]] PetscErrorCode PetscDLLibraryRegister_trivet_petsc() {
    MPI_Comm node;
    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    PetscCallMPI(MPI_Comm_rank(node, &node_rank));
    PetscCallMPI(MPI_Comm_size(node, &node_ranks));
    PetscCallMPI(MPI_Comm_free(&node));
    PetscCall(PCRegister("trivet", create));
    PetscFunctionReturn(success);
}

}  // namespace trivet::petsc
