// LAPACK's three ways to tridiagonal eigenpairs, from OpenBLAS.
#include "tridiag.hpp"

#include <lapack.h>

#include <algorithm>
#include <stdexcept>

namespace trivet::bench {
namespace {

/// Copies of the matrix, since LAPACK overwrites it, and enough workspace for any of the three.
template <class R>
struct lapack {
    explicit lapack(const tridiag_problem& p)
        : problem(p),
          n(p.order),
          w(static_cast<R*>(p.values)),
          z(static_cast<R*>(p.vectors)),
          d(n),
          e(n),
          room(n * n + 18 * n),
          integer_room(10 * n + 3),
          work(room),
          integers(integer_room),
          lists(3 * n) {}

    void reset() {
        std::copy_n(static_cast<const R*>(problem.diagonal), n, d.begin());
        std::copy_n(static_cast<const R*>(problem.off_diagonal), n - 1, e.begin());
    }

    /// Calls the routine for R. The arguments after `info` are the lengths of the strings.
    static void call(auto for_float, auto for_double, auto... arguments) {
        if constexpr (std::is_same_v<R, float>)
            for_float(arguments...);
        else
            for_double(arguments...);
    }
    void check() const {
        if (info != 0) throw std::runtime_error("LAPACK's info is " + std::to_string(info));
    }
    const char* range() const { return problem.count == n ? "A" : "I"; }

    void bisection() {
        int *blocks = lists.data(), *splits = blocks + n, *failed = splits + n, split_count = 0;
        call(sstebz_, dstebz_, range(), "B", &n, &zero, &zero, &one, &problem.count, &zero, d.data(), e.data(), &found,
             &split_count, w, blocks, splits, work.data(), integers.data(), &info, 1, 1);
        check();
        call(sstein_, dstein_, &n, d.data(), e.data(), &found, w, blocks, splits, z, &n, work.data(), integers.data(),
             failed, &info);
    }
    void representations() {
        int relative_accuracy = 0;
        call(sstemr_, dstemr_, "V", range(), &n, d.data(), e.data(), &zero, &zero, &one, &problem.count, &found, w, z,
             &n, &n, lists.data(), &relative_accuracy, work.data(), &room, integers.data(), &integer_room, &info, 1, 1);
    }
    void divide_and_conquer() {
        call(sstevd_, dstevd_, "V", &n, d.data(), e.data(), z, &n, work.data(), &room, integers.data(), &integer_room,
             &info, 1);
        std::ranges::copy(d, w);
    }

    tridiag_problem problem;
    int n;
    R *w, *z;
    std::vector<R> d, e;
    int room, integer_room;
    std::vector<R> work;
    std::vector<int> integers, lists;
    const R zero = 0;
    const int one = 1;
    int found = 0, info = 0;
};

template <class R, class Method>
contender prepare(const tridiag_problem& p, Method method) {
    const auto solver = std::make_shared<lapack<R>>(p);
    return {[=] { method(*solver), solver->check(); }, 0, [=] { solver->reset(); }};
}

template <class Method>
bool add(const char* name, Method method) {
    return add_peer<tridiag_problem>(
        {name, runs_on::cpu, [=](session& /*s*/, const tridiag_problem& p) -> std::optional<contender> {
             if (p.order > 46000) return {};  // n^2 must fit LAPACK's integers
             return p.type.is_double ? prepare<double>(p, method) : prepare<float>(p, method);
         }});
}

const bool added = add("stebz+stein", [](auto& l) { l.bisection(); }) &&
                   add("stemr", [](auto& l) { l.representations(); }) &&
                   add("stevd", [](auto& l) { l.divide_and_conquer(); });

}  // namespace
}  // namespace trivet::bench
