#include "krylov/notes.hpp"

#include "krylov/method.hpp"
#include "krylov/options.hpp"
#include "precond/registry.hpp"

namespace trivet::solvers {

std::string describe(const solve_strategy& s) {
    const std::string pair = fmt::format("{} with {}", name_of(s.method),
                                         s.precond == preconditioner::none ? "no preconditioner" : name_of(s.precond));
    return has_factors(s) ? fmt::format("{} ({}, {})", pair, name_of(s.order), name_of(s.form)) : pair;
}

std::vector<std::string> notes_on(const solve_strategy& s, const preconditioner_report& report) {
    const factor_report& f = report.factors;
    std::vector<std::string> notes = report.notes;
    const bool uses_diagonal = precond::has(s.precond, &precond::entry::divides_by_diagonal);
    if (f.missing_diagonal && uses_diagonal)
        notes.push_back(fmt::format("row {} stores no diagonal entry", *f.missing_diagonal + 1));
    if (f.bad_pivot)
        notes.push_back(fmt::format("{} met a bad pivot in row {}{}", name_of(s.precond), *f.bad_pivot + 1,
                                    f.usable ? fmt::format(", and shifted the diagonal by {:.3g}", f.shift) : ""));
    if (f.sweeps_diverge) notes.emplace_back("sweeps diverge on these factors, so substitution applied them");
    return notes;
}

std::optional<std::string> note_on_unsuitable(const solve_strategy& s, bool hermitian, preconditioner_properties m) {
    const method_entry& method = *method_registry::find(s.method);
    if (!hermitian && (method.needs_hermitian || precond::has(s.precond, &precond::entry::needs_hermitian)))
        return fmt::format("A is not symmetric or Hermitian, as {} and ic0 need",
                           method.needs_hermitian ? method.name : "cg");
    if (method.needs_hermitian && !m.hermitian) return fmt::format("M is not Hermitian, as {} needs", method.name);
    if (!m.fixed && !method.flexible)
        return fmt::format("M changes between applications, which {} does not allow for", method.name);
    return {};
}

std::string note_on_change(const solve_strategy& from, solve_stop why, const solve_strategy& to) {
    if (why == solve_stop::inaccurate)
        return fmt::format("{} met the tolerance with an x that may be wrong, so {} took over", describe(from),
                           describe(to));
    return fmt::format("{} ended in {}{}, so {} took over", describe(from), why == solve_stop::bad_pivot ? "a " : "",
                       name_of(why), describe(to));
}

std::string note_on_new_shadow(krylov method) {
    return fmt::format("{} broke down, and went on with another shadow vector", method_registry::find(method)->title);
}

std::string note_on_indefinite(krylov method) {
    return fmt::format("{} found that A is not definite", method_registry::find(method)->title);
}

std::string note_on_inaccurate(const quality& x, const tolerances& t) {
    const std::string start = "the residual meets the tolerance, but ";
    if (goal_of(x, t) == goal::scaled_residual)
        return start + fmt::format(
                           "with the rows scaled to equal size it is {:.2g}: large rows hide small ones, where x may "
                           "be wrong",
                           x.scaled);
    if (std::isfinite(x.error)) return start + fmt::format("the relative error in x may be {:.2g}", x.error);
    return start + "A is too ill-conditioned for this strategy to bound the error in x";
}

}  // namespace trivet::solvers
