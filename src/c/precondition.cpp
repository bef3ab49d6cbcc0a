// A preconditioner on its own.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "c/handles.hpp"
#include "c/verdicts.hpp"
#include "precond/has_factors.hpp"
#include "trivet/buffer.hpp"

namespace trivet::c {
namespace {

constexpr arguments args{"precond"};

/// Calls body.operator()<T>(the preconditioner).
template <class Body>
void visit(const trivet_precond* m, Body body) {
    const any_preconditioner& value = args.at(m, "the preconditioner").value;
    args.with_scalar(value.type, [&]<class T>() { body.template operator()<T>(value.of<T>()); });
}

void check_usable(const preconditioner_report& report) {
    if (const auto row = report.lu.singular_row)
        fail(errc::zero_pivot, args.routine, "A is singular: row {} is zero, or a combination of other rows", *row);
    if (report.usable) return;
    if (const auto row = report.factors.bad_pivot) fail(errc::zero_pivot, args.routine, "row {} has a bad pivot", *row);
    fail(errc::zero_pivot, args.routine, "{}", fmt::join(report.notes, "; "));
}

}  // namespace

extern "C" {

trivet_status trivet_precond_create(trivet_context* ctx, const trivet_csr* a, const trivet_options* options,
                                    trivet_precond** m) {
    return guard([&] {
        trivet_precond*& result = args.at(m, "m");
        const solve_options& o = args.at(options, "options").value;
        const int sweeps = o.strategy.form == factor_form::sweeps ? o.sweeps : 0;
        args.with_types(args.at(a, "A"), [&]<class T, class I>() {
            std::shared_ptr made =
                make_preconditioner(args.on(ctx), view_of<const T, I>(*a), o.strategy.precond,
                                    {{sweeps, o.single_precision_factors, o.shift}, o.amg, o.lu, o.schur});
            check_usable(made->report());
            result = new trivet_precond{{a->scalar_type, made}, *a, args.on(ctx)};
        });
    });
}

trivet_status trivet_precond_update(trivet_precond* m, const void* values) {
    return guard([&] {
        visit(m, [&]<class T>(auto& held) {
            held.update({static_cast<const T*>(values), m->shape.nnz});
            check_usable(held.report());
        });
    });
}

trivet_status trivet_precond_apply(trivet_precond* m, int32_t adjoint, const void* x, void* y) {
    return guard([&] {
        visit(m, [&]<class T>(auto& held) {
            check_usable(held.report());
            buffer<T> copy(m->ctx, x && x == y ? held.rows() : 0);
            m->ctx.copy(copy.data(), x, copy.bytes());
            const vector_view<const T> from(x == y ? copy.data() : static_cast<const T*>(x), held.rows());
            const vector_view to(static_cast<T*>(y), held.rows());
            adjoint ? held.apply_adjoint(from, to) : held.apply(from, to);
        });
    });
}

trivet_status trivet_precond_apply_many(trivet_precond* m, int32_t adjoint, const trivet_dense* x,
                                        const trivet_dense* y) {
    return guard([&] {
        visit(m, [&]<class T>(auto& held) {
            check_usable(held.report());
            held.apply_block(args.dense<const T>(x, m->value.type, "x"), args.dense<T>(y, m->value.type, "y"),
                             adjoint != 0);
        });
    });
}

trivet_status trivet_precond_get(const trivet_precond* m, trivet_factor_report* report, trivet_csr* factors) {
    return guard([&] {
        args.with_types(args.at(m, "the preconditioner").shape, [&]<class T, class I>() {
            const basic_preconditioner<T>& held = m->value.of<T>();
            if (report) *report = translate(held.report().factors);
            if (!factors) return;
            const auto found = precond::factors_of<T, I>(held);
            require(found.has_value(), args.routine, "only ilu0 and ic0 have factors on the pattern of A");
            *factors = lend(m->shape, *found);
        });
    });
}

trivet_status trivet_precond_levels(const trivet_precond* m, int32_t* levels, int32_t room, int64_t* rows,
                                    int64_t* entries) {
    return guard([&] {
        require(room <= 0 || (rows && entries), args.routine, "rows or entries is a null pointer");
        visit(m, [&]<class T>(auto& held) {
            const std::vector<amg_level> found = held.report().hierarchy.levels;
            args.at(levels, "levels") = static_cast<int32_t>(found.size());
            for (int32_t k = 0; k < std::min(room, *levels); ++k) {
                rows[k] = found[k].rows;
                entries[k] = found[k].entries;
            }
        });
    });
}

const char* trivet_precond_report(const trivet_precond* m) {
    const trivet_status status = guard([&] {
        visit(m, [&]<class T>(auto& held) {
            const preconditioner_report report = held.report();
            std::string text = report.hierarchy.levels.empty() ? "" : to_string(report.hierarchy);
            for (const std::string& note : report.notes) text += note + "\n";
            if (text != m->report) m->report = text;
        });
    });
    return status == TRIVET_SUCCESS ? m->report.c_str() : "";
}

void trivet_precond_destroy(trivet_precond* m) { delete m; }

}  // extern "C"
}  // namespace trivet::c
