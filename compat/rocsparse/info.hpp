// What a rocsparse_mat_info holds.
//
// rocSPARSE's analysis depends on the pattern alone, and serves later solves of any precision and diagonal type, and
// for csritsv of any operation. A trivet plan is specific to all of these. So an analysis here is a record of what was
// analysed, and the plans under it are made when first needed.
#pragma once

#include <map>
#include <optional>
#include <variant>

#include "rocsparse/factor.hpp"
#include "rocsparse/objects.hpp"
#include "trivet/itsv.hpp"
#include "trivet/trsv.hpp"

namespace trivet::compat {

/// The arguments that name op(M) in every call.
struct triangle_arguments {
    rocsparse_handle handle;
    rocsparse_operation trans;
    int m, nnz;
    rocsparse_mat_descr descr;
    input_arrays csr;
    rocsparse_mat_info info;
    block_arguments blocks = {};

    uplo part() const { return descr->fill_mode == rocsparse_fill_mode_lower ? uplo::lower : uplo::upper; }
    diag diagonal() const { return descr->diag_type == rocsparse_diag_type_unit ? diag::unit : diag::stored; }
    op operation() const { return static_cast<op>(trans - rocsparse_operation_none); }
};

/// The analyses and the pivot of csrsv, csrsm, csritsv, bsrsv or bsrsm.
template <template <class, class> class Plan>
class analyses {
public:
    template <class T>
    void analyse(const context& ctx, const triangle_arguments& a, rocsparse_analysis_policy policy) {
        const key wanted = key_of<T>(a);
        const auto old = analysed_.find(wanted.slot);
        const bool reused =
            policy == rocsparse_analysis_policy_reuse && old != analysed_.end() && old->second == description_of(a);
        if (reused && latest_ && latest_->slot == wanted.slot) return;
        latest_.reset();
        if (!reused) {
            analysed_.erase(wanted.slot);
            std::erase_if(plans_, [&](const auto& entry) { return entry.first.slot == wanted.slot; });
        }
        if (a.m == 0) return;
        prepare<T>(ctx, a);
        analysed_[wanted.slot] = description_of(a);
        solved_ = false;
    }

    /// The plan for a solve, with the values as they are now: the caller may have changed them without a word.
    template <class T>
    Plan<T, int>& refreshed(const context& ctx, const triangle_arguments& a) {
        insist(analysed_.contains(key_of<T>(a).slot), fault::pointer, "info holds no analysis for this solve");
        Plan<T, int>& plan = prepare<T>(ctx, a);
        plan.update({static_cast<const T*>(a.csr.val), std::int64_t{a.nnz} * a.blocks.size * a.blocks.size},
                    a.operation());
        solved_ = true;
        return plan;
    }

    /// Of the latest plan, counted from 0.
    std::optional<std::int64_t> structural_pivot() const {
        return latest_ ? plans_.at(*latest_).structural_pivot : std::nullopt;
    }

    /// As zero_pivot reports it. Waits if there has been a solve.
    int pivot() const {
        if (!latest_) return -1;
        const prepared& latest = plans_.at(*latest_);
        std::optional<std::int64_t> row = latest.structural_pivot;
        if (solved_) {
            const auto zero = std::visit([](const auto& plan) { return plan.zero_pivot(); }, latest.plan);
            if (zero && (!row || *zero < *row)) row = zero;
        }
        return row ? static_cast<int>(*row / latest.of.blocks.size) + latest.of.descr.index_base : -1;
    }

    analyses clone(const context& ctx) const {
        analyses copy;
        copy.analysed_ = analysed_;
        copy.latest_ = latest_;
        copy.solved_ = solved_;
        for (const auto& [name, entry] : plans_) {
            any_plan plan = std::visit([&](const auto& original) { return any_plan(original.clone(ctx)); }, entry.plan);
            copy.plans_.emplace(name, prepared{entry.of, entry.structural_pivot, std::move(plan)});
        }
        return copy;
    }

private:
    static constexpr bool iterative = std::is_same_v<Plan<float, int>, itsv_plan<float, int>>;

    using any_plan = std::variant<Plan<float, int>, Plan<double, int>, Plan<std::complex<float>, int>,
                                  Plan<std::complex<double>, int>>;

    struct description {
        int m, nnz;
        _rocsparse_mat_descr descr;
        block_arguments blocks;
        bool operator==(const description&) const = default;
    };
    struct key {
        /// csritsv holds one analysis; csrsv one for each triangle and its transpose.
        int slot;
        uplo part;
        diag diagonal;
        bool transposed, real;
        std::size_t scalar_bytes;
        auto operator<=>(const key&) const = default;
    };
    struct prepared {
        description of;
        std::optional<std::int64_t> structural_pivot;
        any_plan plan;
    };

    static description description_of(const triangle_arguments& a) { return {a.m, a.nnz, *a.descr, a.blocks}; }

    template <class T>
    static key key_of(const triangle_arguments& a) {
        const bool transposed = a.operation() != op::none;
        return {iterative ? 0 : 2 * a.descr->fill_mode + transposed,
                a.part(),
                a.diagonal(),
                transposed,
                real_scalar<T>,
                sizeof(T)};
    }

    /// Finds or makes the plan, which becomes the latest.
    template <class T>
    Plan<T, int>& prepare(const context& ctx, const triangle_arguments& a) {
        const key wanted = key_of<T>(a);
        auto found = plans_.find(wanted);
        if (found == plans_.end() || found->second.of != description_of(a)) {
            const auto matrix = a.csr.view<const T>(a.m, a.m, a.nnz, a.descr->index_base);
            std::optional<std::int64_t> misfit;
            if (iterative && a.descr->type == rocsparse_matrix_type_triangular)
                misfit =
                    faces::first_misfit(ctx, {a.m, a.nnz, a.csr.ptr, a.csr.ind, matrix.base}, a.part(), a.diagonal());
            insist(!misfit || a.diagonal() == diag::stored, fault::internal,
                   "a matrix of type triangular with a unit diagonal may not store that diagonal; use type general");
            auto plan = [&]() -> Plan<T, int> {
                if constexpr (iterative)
                    return {ctx, matrix, a.part(), a.diagonal(), a.operation()};
                else
                    return {ctx, a.blocks.of(matrix), a.part(), a.diagonal(), a.operation(), on_zero_pivot::take_one};
            }();
            // A row without a diagonal entry is a misfit too, so the first misfit comes no later.
            const auto structural_pivot = misfit ? misfit : plan.missing_diagonal();
            found =
                plans_.insert_or_assign(wanted, prepared{description_of(a), structural_pivot, std::move(plan)}).first;
        }
        latest_ = wanted;
        return std::get<Plan<T, int>>(found->second.plan);
    }

    std::map<int, description> analysed_;
    std::map<key, prepared> plans_;
    std::optional<key> latest_;
    bool solved_ = false;
};

}  // namespace trivet::compat

/// It has a context of its own, because it may outlive every handle and stream that it was used with.
struct _rocsparse_mat_info {  // NOLINT(bugprone-reserved-identifier): rocSPARSE's name
    std::optional<trivet::compat::lane> lane;
    trivet::compat::analyses<trivet::trsv_plan> csrsv, csrsm, bsrsv, bsrsm;
    trivet::compat::analyses<trivet::itsv_plan> csritsv;
    trivet::compat::factorisation csrilu0, csric0, bsrilu0, bsric0;

    /// Its context, on the stream of `handle`.
    const trivet::context& follow(const _rocsparse_handle& handle);
    /// Waits for its work and lets go of its latest stream, which may be gone.
    void settle() noexcept;
};

namespace trivet::compat {

template <class Analyses>
rocsparse_status zero_pivot(Analyses _rocsparse_mat_info::*routine, rocsparse_handle handle, rocsparse_mat_info info,
                            int* position) {
    int pivot = -1;
    const rocsparse_status status = rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_POINTER(info);
        NEED_POINTER(position);
        info->follow(*handle);
        pivot = (info->*routine).pivot();
        handle->store(position, pivot);
    });
    return status == rocsparse_status_success && pivot >= 0 ? rocsparse_status_zero_pivot : status;
}

template <class Analyses>
rocsparse_status clear(Analyses _rocsparse_mat_info::*routine, rocsparse_handle handle, rocsparse_mat_descr descr,
                       rocsparse_mat_info info) {
    return rocsparse_call([&] {
        NEED_HANDLE(handle);
        NEED_POINTER(descr);
        NEED_POINTER(info);
        info->settle();
        info->*routine = Analyses();
    });
}

}  // namespace trivet::compat
