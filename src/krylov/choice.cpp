#include "krylov/choice.hpp"

#include <algorithm>
#include <array>

#include "runtime/checks.hpp"

namespace trivet {
namespace {

template <class Enum, std::size_t Count>
const char* pick(Enum value, const std::array<const char*, Count>& names) {
    const auto number = static_cast<std::size_t>(value);
    require(number < Count, "solve", "{} is not a value of its enumeration", static_cast<int>(value));
    return names[number];
}

}  // namespace

const char* name_of(krylov method) { return pick(method, std::array{"auto", "cg", "gmres", "bicgstab"}); }
const char* name_of(preconditioner precond) {
    return pick(precond, std::array{"auto", "none", "jacobi", "ilu0", "ic0", "callable"});
}
const char* name_of(ordering order) { return pick(order, std::array{"auto", "natural", "multicolour"}); }
const char* name_of(factor_form form) { return pick(form, std::array{"auto", "substitution", "sweeps", "eisenstat"}); }
const char* name_of(solve_stop stop) {
    return pick(stop, std::array{"converged", "limit", "stagnation", "breakdown", "bad pivot", "cancelled"});
}

namespace solvers {
namespace {

using survey = core::matrix_survey;

std::string describe(const solve_strategy& s) {
    const std::string pair = fmt::format("{} with {}", name_of(s.method),
                                         s.precond == preconditioner::none ? "no preconditioner" : name_of(s.precond));
    return has_factors(s) ? fmt::format("{} ({}, {})", pair, name_of(s.order), name_of(s.form)) : pair;
}

/// Each colour is a pass of its own, and on a CPU only two colours beat the natural order.
bool colours_pay(const matrix_facts& facts) {
    if (2 * facts.survey.of[survey::on_lines] > static_cast<double>(facts.rows)) return false;
    const int colours = facts.colours();
    return colours > 0 && colours <= (facts.on_gpu ? 16 : 2);
}

}  // namespace

bool has_factors(const solve_strategy& s) {
    return s.precond == preconditioner::ilu0 || s.precond == preconditioner::ic0;
}

void check_options(const solve_options& o, bool has_callable, bool has_matrix) {
    constexpr std::string_view routine = "solve";
    const solve_strategy& s = o.strategy;
    const char *precond = name_of(s.precond), *order = name_of(s.order), *form = name_of(s.form);
    name_of(s.method);
    require(o.rtol.value_or(0) >= 0 && o.atol >= 0, routine, "rtol and atol must be 0 or more");
    require(o.max_iterations.value_or(0) >= 0, routine, "the limit on iterations is negative");
    require(o.restart > 0, routine, "restart is {}; it must be positive", o.restart);
    require(o.sweeps > 0, routine, "sweeps is {}; it must be positive", o.sweeps);
    const bool open = s.precond == preconditioner::automatic;
    require(open || has_callable == (s.precond == preconditioner::callable), routine,
            "the preconditioner is {}, but {} callable is given", precond, has_callable ? "a" : "no");
    require(has_matrix || open || has_callable || s.precond == preconditioner::none, routine,
            "{} needs a stored matrix, but A is a callable", precond);
    const bool factored = has_factors(s) || (open && has_matrix && !has_callable);
    require(
        factored || (s.order == ordering::automatic && s.form == factor_form::automatic && !o.single_precision_factors),
        routine, "the ordering ({}), the form ({}) and the precision of factors apply to ilu0 and ic0 alone", order,
        form);
    require(s.form != factor_form::eisenstat || !o.single_precision_factors, routine,
            "Eisenstat's form stands in for A, so its factors cannot be in single precision");
}

std::vector<solve_strategy> strategies(const solve_options& options, bool has_callable, const matrix_facts* facts) {
    const solve_strategy& asked = options.strategy;
    const auto everywhere = [&](int count) {
        return facts && facts->survey.of[count] == static_cast<double>(facts->rows);
    };
    const bool hermitian = facts && facts->survey.hermitian(), positive = hermitian && everywhere(survey::positive);
    const bool may_be_definite = positive || (hermitian && everywhere(survey::negative));
    const bool open = asked.precond == preconditioner::automatic && facts && !has_callable;

    std::vector<solve_strategy> list;
    const auto add = [&](krylov method, preconditioner precond, bool fast = false) {
        if (asked.method != krylov::automatic && method != asked.method) return;
        if (!open) precond = has_callable ? preconditioner::callable : facts ? asked.precond : preconditioner::none;
        solve_strategy s{method, precond};
        if (has_factors(s)) {
            s.order =
                asked.order == ordering::automatic && fast && colours_pay(*facts) ? ordering::multicolour : asked.order;
            if (s.order == ordering::automatic || (s.order == ordering::multicolour && facts->colours() < 1))
                s.order = ordering::natural;
            s.form = asked.form != factor_form::automatic        ? asked.form
                     : fast && !options.single_precision_factors ? factor_form::eisenstat
                                                                 : factor_form::substitution;
        }
        if (std::ranges::count(list, s) == 0) list.push_back(s);
    };

    // A dominant diagonal all but ensures that the factorisation of the diagonal alone exists, and does well.
    const bool fast = open && everywhere(survey::dominant) && facts->rows > 0;
    const preconditioner first = positive ? preconditioner::ic0 : preconditioner::ilu0;
    const krylov leading = asked.method != krylov::automatic ? asked.method
                           : may_be_definite                 ? krylov::cg
                                                             : krylov::bicgstab;
    add(leading, first, fast);
    add(leading, first);
    if (leading != krylov::cg || asked.method == krylov::automatic) {
        add(krylov::bicgstab, preconditioner::ilu0);
        add(krylov::gmres, preconditioner::ilu0);
        add(krylov::bicgstab, preconditioner::none);
    }
    add(asked.method == krylov::cg ? krylov::cg : krylov::gmres, preconditioner::none);
    return list;
}

std::vector<std::string> notes_on(const solve_strategy& s, const factor_report& f) {
    std::vector<std::string> notes;
    const bool uses_diagonal = has_factors(s) || s.precond == preconditioner::jacobi;
    if (f.missing_diagonal && uses_diagonal)
        notes.push_back(fmt::format("row {} stores no diagonal entry", *f.missing_diagonal + 1));
    if (f.bad_pivot)
        notes.push_back(fmt::format("{} met a bad pivot in row {}{}", name_of(s.precond), *f.bad_pivot + 1,
                                    f.usable ? fmt::format(", and shifted the diagonal by {:.3g}", f.shift) : ""));
    if (f.sweeps_diverge) notes.emplace_back("sweeps diverge on these factors, so substitution applied them");
    return notes;
}

std::string note_on_change(const solve_strategy& from, solve_stop why, const solve_strategy& to) {
    return fmt::format("{} ended in {}{}, so {} took over", describe(from), why == solve_stop::bad_pivot ? "a " : "",
                       name_of(why), describe(to));
}

}  // namespace solvers
}  // namespace trivet
