// cuSOLVER's dense symmetric eigensolvers, the only ones that CUDA 13.0 has.
#include "tridiag.hpp"

#include <cusolverDn.h>

#include <algorithm>
#include <chrono>

#include "gpu/vendor.hpp"
#include "trivet/buffer.hpp"

namespace trivet::bench {
namespace {

constexpr auto with_vectors = CUSOLVER_EIG_MODE_VECTOR;
constexpr auto lower = CUBLAS_FILL_MODE_LOWER;

cusolverDnHandle_t cusolver() {
    static auto* const handle = [] {
        cusolverDnHandle_t made = nullptr;
        check_status(cusolverDnCreate(&made));
        return made;
    }();
    return handle;
}

/// The dense form of the problem, in the place of its vectors.
template <class R>
struct dense_form {
    dense_form(const context& ctx, const tridiag_problem& p)
        : problem(p),
          n(p.order),
          a(static_cast<R*>(p.vectors)),
          w(static_cast<R*>(p.values)),
          work(ctx),
          info(ctx, 1) {}

    void fill() {
        const std::size_t pitch = (n + 1) * sizeof(R);
        check_status(cudaMemset(a, 0, sizeof(R) * n * n));
        check_status(cudaMemcpy2D(a, pitch, problem.diagonal, sizeof(R), sizeof(R), n, cudaMemcpyDefault));
        check_status(cudaMemcpy2D(a + 1, pitch, problem.off_diagonal, sizeof(R), sizeof(R), n - 1, cudaMemcpyDefault));
    }

    /// Sizes the workspace, and returns a call of the routine with these arguments.
    std::function<void()> bind(auto size_float, auto size_double, auto run_float, auto run_double, auto... arguments) {
        const auto for_type = [](auto in_float, auto in_double) {
            return std::get<std::is_same_v<R, double>>(std::pair(in_float, in_double));
        };
        int room = 0;
        check_status(for_type(size_float, size_double)(cusolver(), arguments..., &room));
        if (room > work.size()) work = buffer<R>(work.context(), room);
        return [=, this, run = for_type(run_float, run_double)] {
            check_status(run(cusolver(), arguments..., work.data(), room, info.data()));
        };
    }

    tridiag_problem problem;
    int n, found = 0;
    R *a, *w;
    buffer<R> work;
    buffer<int> info;
};

#define ROUTINE(name) \
    cusolverDnS##name##_bufferSize, cusolverDnD##name##_bufferSize, cusolverDnS##name, cusolverDnD##name

template <class R>
contender selected(session& s, const tridiag_problem& p) {
    const auto f = std::make_shared<dense_form<R>>(s.ctx(), p);
    const auto range = p.count == p.order ? CUSOLVER_EIG_RANGE_ALL : CUSOLVER_EIG_RANGE_I;
    const auto run =
        f->bind(ROUTINE(syevdx), with_vectors, range, lower, f->n, f->a, f->n, R{}, R{}, 1, p.count, &f->found, f->w);
    return {run, f->work.bytes(), [f] { f->fill(); }};
}

/// Also gives stage_ms: syevd less its reduction and its back-transformation, which a tridiagonal matrix does not need.
template <class R>
contender whole(session& s, const tridiag_problem& p) {
    const auto f = std::make_shared<dense_form<R>>(s.ctx(), p);
    const auto solve = f->bind(ROUTINE(syevd), with_vectors, lower, f->n, f->a, f->n, f->w);
    const auto times = std::make_shared<std::vector<double>>();
    const auto run = [=, &s] {
        s.ctx().synchronize();
        const auto start = std::chrono::steady_clock::now();
        solve();
        s.ctx().synchronize();
        times->push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    };
    const auto details = [=, &s] {
        const int n = f->n;
        buffer<R> e(s.ctx(), n), tau(s.ctx(), n), c(s.ctx(), std::int64_t{n} * n);
        s.ctx().copy(c.data(), f->a, c.bytes());
        f->fill();
        const double reduction = s.time_aside(f->bind(ROUTINE(sytrd), lower, n, f->a, n, f->w, e.data(), tau.data()));
        const double back = s.time_aside(
            f->bind(ROUTINE(ormtr), CUBLAS_SIDE_LEFT, lower, CUBLAS_OP_N, n, n, f->a, n, tau.data(), c.data(), n));
        std::ranges::sort(*times);
        return facts{{"sytrd_ms", reduction},
                     {"ormtr_ms", back},
                     {"stage_ms", (*times)[(times->size() - 1) / 2] - reduction - back}};
    };
    return {run, f->work.bytes(), [f] { f->fill(); }, details};
}

contender syevdx(session& s, const tridiag_problem& p) {
    return p.type.is_double ? selected<double>(s, p) : selected<float>(s, p);
}

std::optional<contender> syevd(session& s, const tridiag_problem& p) {
    if (p.count < p.order || !p.generated) return {};
    return p.type.is_double ? whole<double>(s, p) : whole<float>(s, p);
}

const bool added = add_peer<tridiag_problem>({"syevdx", runs_on::gpu, syevdx}) &&
                   add_peer<tridiag_problem>({"syevd", runs_on::gpu, syevd});

}  // namespace
}  // namespace trivet::bench
