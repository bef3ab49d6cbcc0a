// The preconditioner type "trivet".
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <petsc/private/pcimpl.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "device.hpp"
#include "failure.hpp"
#include "library.hpp"
#include "vectors.hpp"

namespace trivet::petsc {
namespace {

struct settings {
    preconditioner kind = preconditioner::ilu0;
    device_choice where;
    PetscInt sweeps = 0;
    PetscBool shift = PETSC_TRUE;
    /// The experts' options of multigrid, as text.
    std::map<std::string, std::string> amg;

    bool operator==(const settings&) const = default;
};

struct state {
    settings wanted, used;
    std::optional<block> m;
    failure failed;
    /// The near-null space that `m` was made with, or 0.
    PetscObjectId modes = 0;
    /// PETSc keeps this block's vectors on the GPU that holds `m`.
    bool shares_gpu = false;
    int analyses = 0, factorisations = 0;
};

state& state_of(PC pc) { return *static_cast<state*>(pc->data); }

bool has_factors(preconditioner kind) { return kind == preconditioner::ilu0 || kind == preconditioner::ic0; }

/// PETSc's block size is 1 unless the program sets it, so only a larger one says anything.
preconditioner_options options_for(const settings& s, PetscInt block_size) {
    constexpr PetscInt largest_block = 12;
    preconditioner_options options{.factors = {.sweeps = static_cast<int>(s.sweeps), .shift = s.shift == PETSC_TRUE}};
    // PETSc's methods stop on their recurrences, which hold only if M is linear to the precision of the solve.
    options.amg.single_precision = false;
    if (block_size > 1 && block_size <= largest_block) options.amg.block_size = static_cast<int>(block_size);
    for (const auto& [name, value] : s.amg) set_option(options.amg, name, value);
    return options;
}

failure failure_in(const preconditioner_report& report) {
    if (report.usable) return {};
    if (const auto row = report.factors.bad_pivot)
        return {PC_FACTOR_NUMERIC_ZEROPIVOT, fmt::format("trivet: row {} of this rank's block has a bad pivot", *row),
                PETSC_ERR_MAT_LU_ZRPVT};
    return {PC_FACTOR_OTHER, fmt::format("trivet: {}", fmt::join(report.notes, "; ")), PETSC_ERR_ARG_WRONG};
}

PetscErrorCode set_up(PC pc) {
    state& s = state_of(pc);
    const MPI_Comm comm = PetscObjectComm(object(pc));
    PetscMPIInt ranks;
    PetscInt rows, block_size;
    MatNullSpace space = nullptr;
    std::vector<PetscScalar> near_nullspace;

    PetscFunctionBegin;
    PetscCallMPI(MPI_Comm_size(comm, &ranks));
    PetscCheck(
        ranks == 1, comm, PETSC_ERR_SUP,
        "trivet works on one rank's block, and this matrix is on %d ranks; use -pc_type bjacobi -sub_pc_type trivet",
        ranks);
    PetscCall(MatGetLocalSize(pc->pmat, &rows, nullptr));
    PetscCall(MatGetBlockSize(pc->pmat, &block_size));
    if (s.wanted.kind == preconditioner::amg) PetscCall(MatGetNearNullSpace(pc->pmat, &space));
    PetscCall(read_vectors(space, rows, near_nullspace));
    const PetscObjectId modes = space != nullptr ? object(space)->id : 0;
    const bool may_keep = s.m && pc->flag == SAME_NONZERO_PATTERN && s.used == s.wanted && s.modes == modes;
    const auto prepare = [&](block_matrix a, bool petsc_on_gpu) {
        ++s.factorisations;
        if (may_keep && s.m->update(a)) return;
        s.m.reset();
        s.used = s.wanted;
        s.modes = modes;
        s.m.emplace(open_context(s.used.where, petsc_on_gpu), a, [&](const context& ctx, block_matrix there) {
            preconditioner_options options = options_for(s.used, block_size);
            const buffer columns(ctx, near_nullspace);
            if (columns.size() > 0)
                options.amg.near_nullspace =
                    matrix_view<const PetscScalar>{columns.data(), rows, columns.size() / rows, rows};
            return make_preconditioner(ctx, there, s.used.kind, options);
        });
        s.shares_gpu = petsc_on_gpu && s.m->ctx().is_gpu();
        ++s.analyses;
    };
    PetscCall(with_block(pc->pmat, s.wanted.where, [&](block_matrix a, bool petsc_on_gpu) {
        try {
            prepare(a, petsc_on_gpu);
            s.failed = failure_in(s.m->report());
        } catch (const error& thrown) {
            s.m.reset();
            s.failed = failure_of(thrown);
        }
    }));

    pc->failedreason = s.failed.reason;
    PetscCheck(s.failed.reason == PC_NOERROR || !pc->erroriffailure, PETSC_COMM_SELF, s.failed.code, "%s",
               s.failed.message.c_str());
    PetscFunctionReturn(success);
}

template <inverse Of>
PetscErrorCode apply(PC pc, Vec b, Vec x) {
    state& s = state_of(pc);
    PetscFunctionBegin;
    if (!s.m || !s.m->report().usable) {
        // The next norm carries the infinity to every rank, and they stop together.
        pc->failedreason = s.failed.reason != PC_NOERROR ? s.failed.reason : PC_FACTOR_OTHER;
        PetscCall(VecSet(x, INFINITY));
        PetscFunctionReturn(success);
    }
    PetscCall(apply_block(*s.m, s.shares_gpu, b, x, Of));
    PetscFunctionReturn(success);
}

/// Few programs take the symmetric side, so its factors are made when they are first asked for.
template <inverse Of>
PetscErrorCode apply_factor(PC pc, Vec b, Vec x) {
    state& s = state_of(pc);
    PetscFunctionBegin;
    PetscCheck(has_factors(s.used.kind), PETSC_COMM_SELF, PETSC_ERR_SUP,
               "trivet's %s has no two factors for the symmetric side; use -ksp_pc_side left or right",
               name_of(s.used.kind));
    if (s.m && s.m->report().usable && !s.m->is_split()) {
        const factor_kind kind = s.used.kind == preconditioner::ic0 ? factor_kind::ic0 : factor_kind::ilu0;
        PetscCall(with_block(pc->pmat, s.used.where,
                             [&](block_matrix a, bool) { s.m->split(a, kind, s.used.shift == PETSC_TRUE); }));
    }
    PetscCall(apply<Of>(pc, b, x));
    PetscFunctionReturn(success);
}

/// PETSc's macros need this name for the second argument, whose type depends on its release.
template <class Items>
PetscErrorCode read_options(PC pc, Items PetscOptionsObject) {  // NOLINT(readability-identifier-naming)
    settings& s = state_of(pc).wanted;
    const std::vector<preconditioner> kinds = preconditioners();
    std::vector<const char*> names(kinds.size());
    std::ranges::transform(kinds, names.begin(), [](preconditioner kind) { return name_of(kind); });
    auto kind = static_cast<PetscInt>(std::ranges::find(kinds, s.kind) - kinds.begin());

    PetscFunctionBegin;
    PetscOptionsHeadBegin(PetscOptionsObject, "trivet options");
    PetscCall(PetscOptionsEList("-pc_trivet_type", "The preconditioner", "None", names.data(), std::ssize(names),
                                names[kind], &kind, nullptr));
    PetscCall(PetscOptionsInt("-pc_trivet_sweeps", "Jacobi sweeps for each factor; 0 is substitution", "None", s.sweeps,
                              &s.sweeps, nullptr));
    PetscCall(PetscOptionsBool("-pc_trivet_shift", "After a bad pivot, factor again with a larger diagonal", "None",
                               s.shift, &s.shift, nullptr));
    PetscCall(read_device_options(PetscOptionsObject, "-pc_trivet_", s.where));
    for (const option_info& option : amg_option_names()) {
        char value[64] = "";
        PetscBool given;
        amg_options trial;
        PetscCall(PetscOptionsString(fmt::format("-pc_trivet_amg_{}", option.name).c_str(), option.meaning, "None", "",
                                     value, sizeof value, &given));
        if (!given) continue;
        // PETSc's way to say true is to give no value.
        const char* text = value[0] != '\0' ? value : "true";
        PetscCall(guarded([&] { set_option(trial, option.name, text); }));
        s.amg[option.name] = text;
    }
    PetscOptionsHeadEnd();
    constexpr int most = 1024;
    PetscCheck(s.sweeps >= 0 && s.sweeps <= most, PetscObjectComm(object(pc)), PETSC_ERR_ARG_OUTOFRANGE,
               "-pc_trivet_sweeps is %" PetscInt_FMT "; use 0 to %d", s.sweeps, most);
    s.kind = kinds[kind];
    PetscFunctionReturn(success);
}

std::string describe(const factor_report& report) {
    std::string text = report.sweeps_diverge ? "the sweeps diverge, so substitution is used\n" : "";
    if (report.bad_pivot)
        text += fmt::format("row {} has a bad pivot{}\n", *report.bad_pivot,
                            report.usable ? fmt::format("; the diagonal is shifted by {}", report.shift) : "");
    return text;
}

std::string describe(const state& s) {
    const settings& shown = s.m ? s.used : s.wanted;
    std::string text =
        !has_factors(shown.kind)
            ? fmt::format("preconditioner: {}\n", name_of(shown.kind))
            : fmt::format("factor: {}\napplied by: {}\nshift after a bad pivot: {}\n", name_of(shown.kind),
                          shown.sweeps > 0 ? fmt::format("{} Jacobi sweeps", shown.sweeps) : "substitution",
                          shown.shift ? "on" : "off");
    text += fmt::format("device: {}\n", s.m ? s.m->ctx().name() : device_names[static_cast<int>(shown.where.place)]);
    if (!s.m) return text + s.failed.message;
    const preconditioner_report& report = s.m->report();
    if (s.m->ctx().is_gpu()) text += s.shares_gpu ? "vectors: used in place\n" : "vectors: copied from the host\n";
    if (!report.hierarchy.levels.empty()) text += to_string(report.hierarchy);
    if (has_factors(shown.kind))
        text += describe(report.factors);
    else
        for (const std::string& note : report.notes) text += fmt::format("note (rows count from 1): {}\n", note);
    return text + fmt::format("analyses: {}, factorisations: {}\n", s.analyses, s.factorisations);
}

PetscErrorCode view(PC pc, PetscViewer viewer) { return print_lines(viewer, describe(state_of(pc))); }

PetscErrorCode reset(PC pc) {
    state_of(pc).m.reset();
    state_of(pc).failed = {};
    return success;
}

PetscErrorCode destroy(PC pc) {
    delete static_cast<state*>(std::exchange(pc->data, nullptr));
    return success;
}

PetscErrorCode create(PC pc) {
    pc->ops->setup = set_up;
    pc->ops->apply = apply<inverse::whole>;
    pc->ops->applytranspose = apply<inverse::adjoint>;
    pc->ops->applysymmetricleft = apply_factor<inverse::left_factor>;
    pc->ops->applysymmetricright = apply_factor<inverse::right_factor>;
    pc->ops->setfromoptions = read_options;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    return guarded([&] { pc->data = new state; });
}

}  // namespace

PetscErrorCode register_preconditioner() { return PCRegister("trivet", create); }

}  // namespace trivet::petsc
