// The automatic choice, from tables of matrices and machines. Nothing here solves a system.
#include "krylov/choice.hpp"

#include <gmock/gmock.h>

#include "precond/ageing.hpp"
#include "precond/renting.hpp"

namespace trivet::solvers {
namespace {

using count = core::matrix_survey;
using precond::fill;
using testing::HasSubstr;
using enum preconditioner;

const machine_model h100 = model_of_gpu({132, 2, 3352, 80e9}), t4 = model_of_gpu({40, 32, 320, 16e9}),
                    rtx4090 = model_of_gpu({128, 64, 1008, 24e9}), core = model_of_cpu(1);

struct problem {
    double rows, row_length;
    count survey;
    fill factors;
    double couplings_of_first = 0, separator = 0;
};

/// A Laplacian of side^dimension points, with `shift` added to its diagonal.
problem mesh(double side, int dimension, double shift, fill factors) {
    const double n = std::pow(side, dimension), diagonal = 2 * dimension + shift, boundary = 2 * dimension * n / side;
    problem p{n, 2.0 * dimension + 1, {}, factors, 0, n / side};
    double* of = p.survey.of;
    of[count::positive] = n;
    of[count::dominant] = shift >= 0 ? n : boundary;
    of[count::total] = shift * n + boundary;
    of[count::moduli] = 2 * diagonal * n;
    of[count::excess] = of[count::total] / diagonal;
    of[count::excess_squares] = (shift * shift * n + (2 * shift + 1) * boundary) / (diagonal * diagonal);
    return p;
}

/// The rows with a zero on the diagonal have `coupled` other entries each.
problem with_zeros(double rows, double zeros, double row_length, double coupled, fill factors) {
    problem p{rows, row_length, {}, factors, rows * (row_length - 1) - coupled * zeros, std::pow(rows, 2 / 3.0)};
    p.survey.of[count::positive] = rows - zeros;
    p.survey.of[count::zero] = zeros;
    return p;
}

const problem plane = mesh(1000, 2, 0, {6e7, 1e10, 5e8}), small_plane = mesh(50, 2, 0, {8e4, 1e6, 1e6}),
              space = mesh(160, 3, 0, {1e10, 6e13, 70e9}), time_step = mesh(128, 3, 2, {4e9, 2e13, 30e9}),
              waves = mesh(64, 3, -0.4, {2.6e8, 2e11, 2e9}), huge_waves = mesh(128, 3, -0.15, {4e9, 2e13, 30e9}),
              circuit = with_zeros(5e5, 2500, 4, 1, {5e6, 5e8, 1e8}),
              stokes = with_zeros(3.5e6, 8.8e5, 8.5, 6, {2e10, 3e14, 150e9}),
              control = with_zeros(3.3e5, 1.1e5, 19 / 3.0, 8, {2e8, 3e11, 2e9});

/// A chooser, and the analyses that it has asked for.
struct trial {
    solve_options options;
    int analyses = 0;
    matrix_facts facts;
    chooser choice;

    trial(const problem& p, const machine_model& on, solve_options given = {})
        : options(std::move(given)),
          facts{on, p.rows, p.rows * p.row_length, p.survey, 8, 0x1p-52},
          choice(options, {}, facts, [this, p](matrix_facts& known, const solve_strategy& s) {
              if (s.precond == lu && !known.separator)
                  known.separator = known.on.is_gpu ? 0 : p.separator;
              else if (s.precond == lu)
                  known.factors = p.factors, ++analyses;
              else if (s.precond == schur)
                  known.couplings_of_first = p.couplings_of_first;
              else
                  known.colours = 2;
          }) {
        choice.prepared(false);
    }
    preconditioner chosen() const { return choice.current().precond; }
    /// The iterations after which a strategy that needs so many gives way, or all of them.
    std::int64_t run(std::int64_t needed, double second_solve = 0) {
        for (std::int64_t done = precond::least_for_a_rate; done < needed; ++done)
            if (choice.gives_way(done, static_cast<double>(needed - done), INT64_MAX, second_solve)) {
                note = choice.move_on({solve_stop::stagnation, done}).value();
                return done;
            }
        choice.converged(needed);
        return needed;
    }
    std::string note = {};
};

TEST(Choice, StartsWithTheCheapest) {
    struct row {
        const char* name;
        const problem& p;
        std::vector<preconditioner> on_each;
    };
    const machine_model machines[] = {h100, rtx4090, t4, core};
    for (const row& r : {row{"plane", plane, {amg, amg, amg, lu}},
                         {"small plane", small_plane, {jacobi, jacobi, jacobi, lu}},
                         {"space", space, {amg, amg, amg, amg}},
                         {"time step", time_step, {jacobi, jacobi, jacobi, jacobi}},
                         {"waves", waves, {lu, lu, lu, lu}},
                         {"circuit", circuit, {lu, lu, lu, lu}},
                         {"stokes", stokes, {schur, schur, schur, schur}},
                         {"control", control, {lu, lu, lu, lu}}})
        for (int k = 0; k < 4; ++k) {
            const trial t(r.p, machines[k]);
            EXPECT_STREQ(name_of(t.chosen()), name_of(r.on_each[k])) << r.name << " on machine " << k;
            EXPECT_EQ(t.analyses, t.chosen() == lu) << r.name << " on machine " << k;
        }
}

TEST(Choice, TakesNoFactorsThatDoNotFit) {
    trial t(huge_waves, t4);
    while (t.chosen() != lu && t.choice.move_on({solve_stop::stagnation, 1000})) {
    }
    EXPECT_NE(t.chosen(), lu);
    EXPECT_EQ(t.analyses, 1);
    EXPECT_EQ(trial(huge_waves, h100).chosen(), lu);
}

TEST(Choice, SaysWhy) {
    EXPECT_THAT(trial(waves, h100).choice.reason(), HasSubstr("lu, as A is not definite"));
    EXPECT_THAT(trial(circuit, h100).choice.reason(), HasSubstr("lu, as the diagonal has zeros"));
    EXPECT_EQ(trial(time_step, h100).choice.reason(), "");
}

TEST(Choice, RentsForAShareOfThePriceAndThenBuys) {
    EXPECT_FALSE(precond::should_buy(5, HUGE_VAL, 100));
    EXPECT_TRUE(precond::should_buy(20, 200, 100));
    EXPECT_FALSE(precond::should_buy(20, 70, 100));
    EXPECT_TRUE(precond::should_buy(100, 70, 100));

    EXPECT_EQ(trial(plane, h100).run(40), 40);
    // The slower the card's doubles are beside its memory, the longer multigrid may go on.
    const problem box = mesh(80, 3, 0, {7e8, 1.8e12, 5e9});
    std::int64_t before = 0;
    for (const machine_model& on : {h100, rtx4090}) {
        trial t(box, on);
        std::int64_t spent = 0;
        while (t.chosen() != lu && spent < 100'000) spent += t.run(1'000'000), t.choice.prepared(false);
        EXPECT_EQ(t.chosen(), lu);
        EXPECT_THAT(t.note, HasSubstr("fgmres with lu took over"));
        EXPECT_GT(spent, 4 * before);
        before = spent;
    }
}

TEST(Choice, CountsTheSecondSolveOfAPoorCycle) {
    EXPECT_EQ(trial(plane, h100).run(40, 1e6), 40);
    std::int64_t needed = 1000;
    while (trial(plane, h100).run(needed) < needed) --needed;
    EXPECT_LT(trial(plane, h100).run(needed, static_cast<double>(needed)), needed / 2);
}

TEST(Choice, NeverReplacesWhatIsNamed) {
    trial t(waves, h100, {{.precond = amg}});
    EXPECT_EQ(t.run(5000), 5000);
    std::vector<krylov> methods;
    do {
        EXPECT_EQ(t.chosen(), amg);
        methods.push_back(t.choice.current().method);
    } while (t.choice.move_on({solve_stop::breakdown, 10}));
    EXPECT_EQ(methods, (std::vector{krylov::cg, krylov::bicgstab, krylov::gmres}));
    EXPECT_EQ(trial(waves, h100, {{krylov::bicgstab}}).choice.current(), (solve_strategy{krylov::bicgstab, lu}));
}

TEST(Choice, NoOptionRemovesTheBestMethods) {
    EXPECT_EQ(trial(waves, h100, {.single_precision_factors = true}).chosen(), lu);
    trial t(waves, h100, {{.order = ordering::natural}});
    EXPECT_THAT(t.chosen(), testing::AnyOf(ic0, ilu0));
    while (t.chosen() != lu && t.choice.move_on({solve_stop::stagnation, 1000})) {
    }
    EXPECT_EQ(t.chosen(), lu);
}

TEST(Choice, BuysOnceTheSolvesRepayIt) {
    trial t(plane, h100);
    double solves = 1;
    for (; t.chosen() == amg && solves < 1e4; ++solves) t.run(12), t.choice.reconsider({solves + 1, solves + 1});
    EXPECT_EQ(t.chosen(), lu);
    EXPECT_GT(solves, 10);
}

TEST(Choice, StartsNewValuesWithWhatWorked) {
    trial t(plane, h100);
    while (t.chosen() != lu) t.run(1'000'000), t.choice.prepared(false);
    t.choice.converged(1);
    t.choice.update(t.facts, {});
    EXPECT_EQ(t.chosen(), lu);
    EXPECT_EQ(t.analyses, 1);
}

TEST(Choice, RenewsWhatHasAged) {
    trial t(plane, h100, {{.precond = amg}});
    t.run(12);
    t.choice.prepared(true);
    EXPECT_EQ(t.run(20), 20);
    EXPECT_FALSE(t.choice.wants_renewal());
    EXPECT_LT(t.run(140), 20);
    EXPECT_TRUE(t.choice.wants_renewal());
    EXPECT_EQ(t.choice.current().method, krylov::cg);
    // Old factors are worth a try only where new ones cost many substitutions.
    EXPECT_TRUE(trial(waves, rtx4090).choice.renewal());
    EXPECT_FALSE(trial(circuit, h100).choice.renewal());
    EXPECT_FALSE(trial(waves, rtx4090, {{.precond = lu}}).choice.renewal());
}

TEST(Ageing, RenewsWhenThatLowersTheMeanCost) {
    const auto renewals = [](const std::vector<double>& periods, bool fails = false) {
        precond::ageing m;
        m.may_age(15);
        std::string marks;
        for (const double applications : periods) {
            m.count_applications(applications);
            marks += m.is_due() ? 'x' : '.';
            if (fails && m.is_aged()) m.retire(), m.is_due();
        }
        return marks;
    };
    EXPECT_EQ(renewals({12, 12, 12, 12, 12, 12}), "......");
    EXPECT_EQ(renewals({12, 14, 16, 18, 20, 12}), "....x.");
    EXPECT_EQ(renewals({12, 140, 12}), ".x.");
    EXPECT_EQ(renewals(std::vector<double>(8, 1), true), "..x.xxx.");
}

}  // namespace
}  // namespace trivet::solvers
