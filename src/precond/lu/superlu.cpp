// SuperLU reads the rows of A as the columns of its transpose. So its U, column by column, is this L row by row.
#include "precond/lu/superlu.hpp"

#include <numeric>

#include "runtime/blas.hpp"
#include "runtime/instantiate.hpp"

// These define macros with common names, so they come last.
#include <superlu/slu_ddefs.h>

extern "C" decltype(dgstrf) zgstrf, zgsitrf;  // their header clashes with the real one in some releases

namespace trivet::precond::lu {
namespace {

struct supernodal_factors {
    supernodal_factors() = default;
    supernodal_factors(const supernodal_factors&) = delete;
    supernodal_factors& operator=(const supernodal_factors&) = delete;
    ~supernodal_factors() {
        if (l.Store) Destroy_SuperNode_Matrix(&l);
        if (u.Store) Destroy_CompCol_Matrix(&u);
    }

    SuperMatrix l{}, u{};
    /// The step at which each column of A is the pivot's.
    std::vector<int> steps;
    /// The first whose exact pivot is zero, or negative.
    int zero_step = -1;
};

superlu_options_t settings_for(const analysis& plan, lu_kind kind, const lu_options& options) {
    superlu_options_t settings;
    (kind == lu_kind::exact ? set_default_options : ilu_set_default_options)(&settings);
    settings.ColPerm = MY_PERMC;
    settings.RowPerm = NOROWPERM;
    settings.SymmetricMode = YES;  // which only keeps the order as it is given
    settings.DiagPivotThresh = options.pivot_threshold.value_or(kind == lu_kind::threshold ? 0.1
                                                                : plan.on_diagonal         ? least_diagonal
                                                                                           : 1);
    settings.ILU_DropTol = options.drop_tolerance;
    settings.ILU_FillFactor = options.fill_factor;
    return settings;
}

void call_superlu(const host_pattern& a, const void* values, bool complex, const analysis& plan, lu_kind kind,
                  const lu_options& options, supernodal_factors& made) {
    const int n = a.rows(), entries = a.offsets.back();
    const bool exact = kind == lu_kind::exact;
    superlu_options_t settings = settings_for(plan, kind, options);
    settings.ILU_FillFactor = std::min(settings.ILU_FillFactor, 1e9 / entries);
    NCformat arrays{entries, const_cast<void*>(values), const_cast<int*>(a.columns.data()),
                    const_cast<int*>(a.offsets.data())};
    SuperMatrix given{SLU_NC, complex ? SLU_Z : SLU_D, SLU_GE, n, n, &arrays}, ordered{};
    std::vector<int> rank = inverse_of(plan.order), tree(n);
    made.steps.resize(n);
    sp_preorder(&settings, &given, rank.data(), tree.data(), &ordered);
    if (exact) {
        // This count only sizes the first allocation, at a fixed multiple of it.
        const double room = std::min(0.75 * plan.entries + entries, 1.4e9);
        static_cast<NCPformat*>(ordered.Store)->nnz = static_cast<int>(room / sp_ienv(6)) + 1;
    } else {
        // Rows that are reserved for later leaves of the tree can leave a step without a pivot, and then SuperLU ends
        // the process. A chain has no later leaves.
        std::iota(tree.begin(), tree.end(), 1);
    }

    // A panel's columns share each pass over the factors, but each needs n numbers, which sparse factors do not repay.
    const int panel = std::min(std::clamp(static_cast<int>(plan.entries / n / 16), 1, 16), std::max(1, 80'000'000 / n));
    const auto routine = complex ? (exact ? zgstrf : zgsitrf) : (exact ? dgstrf : dgsitrf);
    SuperLUStat_t statistics;
    StatInit(&statistics);
    GlobalLU_t memory{};
    int status = 0;
#pragma omp parallel num_threads(1)
    {
        core::keep_blas_on_this_thread();
        routine(&settings, &ordered, 1, std::min(panel, sp_ienv(1)), tree.data(), nullptr, 0, rank.data(),
                made.steps.data(), &made.l, &made.u, &memory, &statistics, &status);
    }
    StatFree(&statistics);
    Destroy_CompCol_Permuted(&ordered);
    if (!made.l.Store) fail(errc::out_of_memory, "lu", "out of host memory while factoring A");
    if (exact) made.zero_step = status - 1;
}

/// Takes the scales out again, and leaves out the zeros that supernodes are padded with.
template <class T, class W = widened<T>>
bool copy_rows(const supernodal_factors& made, const sized_pattern& a, const analysis& plan, triangles<T>& to) {
    const int n = a.rows();
    const auto& nodes = *static_cast<const SCformat*>(made.l.Store);
    const auto& rest = *static_cast<const NCformat*>(made.u.Store);
    std::vector<double> shrink(n);
    for (int j = 0; j < n; ++j) shrink[j] = 1 / a.column_scales[to.column_order[j]];
    const auto append = [&](csr_matrix<T>& m, int step, int column, W value, double scale) {
        int& end = m.offsets[step + 1];
        m.indices[end] = column;
        m.values[end] = static_cast<T>(value * (scale * shrink[column]));
        end += value != W{0};
    };
    lu_report& report = to.report;
    report.least_pivot = HUGE_VAL;
    std::int64_t negative = 0;
    to.lower.offsets[0] = to.upper.offsets[0] = 0;
    for (int step = 0; step < n; ++step) {
        const int row = plan.order[step], first = nodes.sup_to_col[nodes.col_to_sup[step]], middle = step - first;
        const std::span<const int> columns(nodes.rowind + nodes.rowind_colptr[first],
                                           nodes.rowind + nodes.rowind_colptr[first + 1]);
        if (middle >= std::ssize(columns) || columns[middle] != step) return false;
        const W* values = static_cast<const W*>(nodes.nzval) + nodes.nzval_colptr[step];
        const W pivot = values[middle];
        if (const double size = core::abs1(core::to_native(pivot)); size < report.least_pivot) {
            report.least_pivot = size;
            report.least_pivot_row = row;
        }
        negative += std::real(pivot) < 0;

        const double left = 1 / a.row_scales[row], right = 1 / shrink[step];
        for (csr_matrix<T>* m : {&to.lower, &to.upper}) m->offsets[step + 1] = m->offsets[step];
        for (int k = rest.colptr[step]; k < rest.colptr[step + 1]; ++k)
            append(to.lower, step, rest.rowind[k], static_cast<const W*>(rest.nzval)[k], left);
        for (int k = 0; k < middle; ++k) append(to.lower, step, columns[k], values[k], left);
        append(to.lower, step, step, pivot == W{0} ? W{1} : pivot, left);
        for (int k = middle + 1; k < std::ssize(columns); ++k) append(to.upper, step, columns[k], values[k], right);
    }
    if (to.column_order == plan.order) report.negative_pivots = negative;
    return true;
}

}  // namespace

template <scalar T>
triangles<T> factor_on_host(const host_matrix<widened<T>>& a, const analysis& plan, lu_kind kind,
                            const lu_options& options) {
    const int n = a.rows();
    supernodal_factors made;
    call_superlu(a, a.values.data(), core::is_complex<T>, plan, kind, options, made);
    const auto& nodes = *static_cast<const SCformat*>(made.l.Store);
    std::int64_t lower = static_cast<const NCformat*>(made.u.Store)->colptr[n], upper = 0;
    for (int step = 0; step < n; ++step) {
        const int first = nodes.sup_to_col[nodes.col_to_sup[step]];
        lower += step - first + 1;
        upper += std::max(0, nodes.rowind_colptr[first + 1] - nodes.rowind_colptr[first] - (step - first + 1));
    }
    const context host = context::cpu(1);
    triangles<T> to{csr_matrix<T>::allocate(host, n, n, lower),
                    csr_matrix<T>::allocate(host, n, n, upper),
                    {},
                    {.order = plan.kind, .predicted_entries = plan.entries, .predicted_flops = plan.flops}};
    const bool all_pivoted = std::ranges::all_of(made.steps, [&](int step) { return step >= 0 && step < n; });
    if (all_pivoted) to.column_order = inverse_of(made.steps);
    if (all_pivoted && copy_rows(made, a, plan, to))
        to.report.entries = std::int64_t{to.lower.offsets[n]} + to.upper.offsets[n];
    if (made.zero_step >= 0) to.report.singular_row = plan.order[made.zero_step];
    if (a.unmatched_row) to.report.singular_row = a.unmatched_row;
    return to;
}

#define INSTANTIATE(T) template decltype(factor_on_host<T>) factor_on_host<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::precond::lu
