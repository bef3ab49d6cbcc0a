// The list of preconditioners. Each adds itself from its own file, with a `registration`.
#pragma once

#include <memory>

#include "core/factor/colouring.hpp"
#include "matrix/sorted_matrix.hpp"
#include "precond/predictor.hpp"
#include "precond/system.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/solve.hpp"

namespace trivet::precond {
namespace lu {
struct analysis;
}

/// What a preconditioner is made from. The references last as long as its constructor runs.
template <scalar T, sparse_index I>
struct setup {
    const context& ctx;
    preconditioner kind;
    csr_view<const T, I> a;
    const preconditioner_options& options;
    /// For an entry that `borrows_matrix`: `a` itself, which outlives the preconditioner, and holds the new values
    /// when `update` is called.
    const sorted_matrix<T, I>* sorted = nullptr;
    /// Whether `a` is Hermitian, if that is known.
    std::optional<bool> hermitian = {};
    /// For exact factors: the analysis of `a`, if that is known.
    const lu::analysis* analysis = nullptr;
    /// Only a method that goes by the true residual will apply it, so it need not be linear to the last digits.
    bool for_own_solver = false;
};

/// What a solver's system is made from.
template <scalar T, sparse_index I>
struct system_recipe {
    const sorted_matrix<T, I>& a;
    /// With nothing left open.
    solve_strategy strategy;
    const preconditioner_options& options;
    /// Null for the natural order.
    const core::colouring* colours;
    /// May be null.
    const lu::analysis* analysis;
};

template <scalar T, sparse_index I>
using maker = std::unique_ptr<basic_preconditioner<T>>(const setup<T, I>&);
/// Works the preconditioner into the operator, or returns null if the strategy does not ask for that.
template <scalar T, sparse_index I>
using splitter = std::unique_ptr<matrix_system<T>>(const system_recipe<T, I>&);

struct entry {
    preconditioner kind;
    const char* name;
    /// The ordering, the form and the precision of factors apply to it.
    bool has_factors = false;
    bool divides_by_diagonal = false;
    bool needs_hermitian = false;
    bool borrows_matrix = false;
    /// Its factors have fill and pivots.
    bool pivots = false;
    /// Its `apply_block` takes any layout, and reads its matrices once for all the columns.
    bool takes_blocks = false;
    /// It is Hermitian if A is, as CG and MINRES need.
    bool keeps_symmetry = true;
    /// The method that goes with it, unless any does.
    krylov method = krylov::automatic;
    /// Without this, `auto` never chooses it.
    predictor* predict = nullptr;
    typed_functions functions = {};
};
using registry = catalogue<entry>;

/// Adds Preconditioner<T, I> for all types. It is constructed from a `setup`, and may have a `splitter` named `split`.
template <template <class, class> class Preconditioner>
class registration {
public:
    explicit registration(entry e) {
#define TRIVET_ADD(T, I) add<T, I>(e.functions);
        TRIVET_FOR_EACH_SCALAR_AND_INDEX(TRIVET_ADD)
#undef TRIVET_ADD
        registry::add(std::move(e));
    }

private:
    template <class T, class I>
    static void add(typed_functions& functions) {
        functions.add<maker<T, I>>([](const setup<T, I>& s) -> std::unique_ptr<basic_preconditioner<T>> {
            return std::make_unique<Preconditioner<T, I>>(s);
        });
        if constexpr (requires { &Preconditioner<T, I>::split; })
            functions.add<splitter<T, I>>(&Preconditioner<T, I>::split);
    }
};

/// Whether `kind` is in the list, with this trait.
inline bool has(preconditioner kind, bool entry::*trait) {
    const entry* found = registry::find(kind);
    return found && found->*trait;
}

/// `s.kind` is in the list.
template <scalar T, sparse_index I>
std::unique_ptr<basic_preconditioner<T>> make(const setup<T, I>& s) {
    return registry::find(s.kind)->functions.template get<maker<T, I>>()(s);
}

/// A with its preconditioner worked in, where that has such a form; else A, alone or with the preconditioner beside it.
template <scalar T, sparse_index I>
std::unique_ptr<matrix_system<T>> make_system(const system_recipe<T, I>& recipe);

/// The report of a preconditioner that is nothing but factors.
inline preconditioner_report report_of(const factor_report& factors) { return {factors.usable, {}, factors}; }

}  // namespace trivet::precond
