#include "krylov/choice.hpp"

#include <algorithm>

#include "krylov/options.hpp"

namespace trivet::solvers {
namespace {

using survey = core::matrix_survey;

/// Each colour is a pass of its own, and on a CPU only two colours beat the natural order.
bool colours_pay(const matrix_facts& facts) {
    if (2 * facts.survey.of[survey::on_lines] > static_cast<double>(facts.rows)) return false;
    const int colours = facts.colours();
    return colours > 0 && colours <= (facts.on_gpu ? 16 : 2);
}

}  // namespace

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
    if (asked.method != krylov::cg) {
        add(krylov::bicgstab, preconditioner::ilu0);
        add(krylov::gmres, preconditioner::ilu0);
        add(krylov::bicgstab, preconditioner::none);
    }
    add(asked.method == krylov::automatic ? krylov::gmres : asked.method, preconditioner::none);
    return list;
}

}  // namespace trivet::solvers
