// cuSPARSE's product and factorisations, and CG and BiCGStab as a user assembles them from cuSPARSE and cuBLAS.
#define DISABLE_CUSPARSE_DEPRECATED
#include "solve.hpp"

#include <cmath>

#include "gpu/sparse.hpp"
#include "io/host_dense.hpp"

namespace trivet::bench {
namespace {

std::optional<contender> multiply(session& s, const spmv_problem& p) {
    const auto ready = std::make_shared<product>(s.ctx(), 1, p.a, p.x, p.y, 0);
    return contender{[ready] { ready->apply(); }, ready->bytes()};
}

/// Analyses, and factors `a` in place.
void factor(const context& ctx, const any_csr& a, factor_kind kind) {
    const auto descr = create(cusparseCreateMatDescr, cusparseDestroyMatDescr);
    const auto with = [&](const auto& info, auto size, auto analyse, auto compute) {
        const auto call = [&](auto function, auto... rest) {
            check_status(function(cusparse(), static_cast<int>(a.rows), static_cast<int>(a.nnz), descr.get(),
                                  static_cast<double*>(a.values), static_cast<int*>(a.offsets),
                                  static_cast<int*>(a.indices), info.get(), rest...));
        };
        int bytes = 0;
        call(size, &bytes);
        buffer<std::byte> scratch(ctx, bytes);
        call(analyse, CUSPARSE_SOLVE_POLICY_USE_LEVEL, scratch.data());
        call(compute, CUSPARSE_SOLVE_POLICY_USE_LEVEL, scratch.data());
    };
    if (kind == factor_kind::ic0)
        with(create(cusparseCreateCsric02Info, cusparseDestroyCsric02Info), cusparseDcsric02_bufferSize,
             cusparseDcsric02_analysis, cusparseDcsric02);
    else
        with(create(cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info), cusparseDcsrilu02_bufferSize,
             cusparseDcsrilu02_analysis, cusparseDcsrilu02);
}

std::optional<contender> factors(session& s, const factor_problem& p) {
    if (p.a.type != types{}) return {};
    const auto values = std::make_shared<buffer<double>>(s.ctx(), p.a.nnz);
    any_csr copy = p.a;
    *p.result = copy.values = values->data();
    return contender{.run = [=, &s] { factor(s.ctx(), copy, p.kind); },
                     .reset = [=, &s] { s.ctx().copy(values->data(), p.a.values, values->bytes()); }};
}

enum class helped_by { nothing, jacobi, factors };

/// One solve. Its vectors have fixed places, since SpSV's analysis names them.
class assembled {
public:
    /// Finding `inverse_diagonal` is not timed.
    assembled(const context& ctx, const linear_problem& p, helped_by help, const double* inverse_diagonal)
        : ctx_(ctx),
          p_(p),
          help_(help),
          inverse_diagonal_(inverse_diagonal),
          n_(static_cast<int>(p.a.rows)),
          memory_(ctx, 6 * stride()),
          values_(ctx, help == helped_by::factors ? p.a.nnz : 0) {
        ctx.fill_bytes(x_, 0, bytes());
        ctx.copy(r_, p.b.data, bytes());
        if (help != helped_by::factors) return;
        any_csr lu = p.a;
        lu.values = values_.data();
        ctx.copy(lu.values, p.a.values, values_.bytes());
        factor(ctx, lu, p.hermitian ? factor_kind::ic0 : factor_kind::ilu0);
        forth_.emplace(ctx, triangular_system{lu, op::none, dense(r_), dense(between_)}, uplo::lower,
                       p.hermitian ? diag::stored : diag::unit);
        back_.emplace(ctx, triangular_system{lu, p.hermitian ? op::transpose : op::none, dense(between_), dense(z_)},
                      p.hermitian ? uplo::lower : uplo::upper);
        forth_->analyse();
        back_->analyse();
    }

    std::int64_t cg(const std::function<bool()>& in_time) {
        product times_d(ctx_, 1, p_.a, dense(d_), dense(q_), 0);
        const double* z = precondition(r_);
        ctx_.copy(d_, z, bytes());
        double rho = dot(r_, z);
        for (std::int64_t step = 1; in_time() && step < limit(); ++step) {
            times_d.apply();
            const double alpha = rho / dot(d_, q_);
            axpy(alpha, d_, x_), axpy(-alpha, q_, r_);
            const double squares = dot(r_, r_);
            if (!(squares > aim_)) return step;
            z = precondition(r_);
            const double next = z == r_ ? squares : dot(r_, z);
            xpay(z, next / std::exchange(rho, next), d_);
        }
        return -1;
    }

    std::int64_t bicgstab(const std::function<bool()>& in_time) {
        const bool helped = help_ != helped_by::nothing;
        product times_d(ctx_, 1, p_.a, dense(helped ? z_ : d_), dense(q_), 0),
            times_r(ctx_, 1, p_.a, dense(helped ? z_ : r_), dense(t_), 0);
        const auto* shadow = static_cast<const double*>(p_.b.data);
        ctx_.copy(d_, r_, bytes());
        double rho = dot(shadow, r_);
        for (std::int64_t step = 1; in_time() && step < limit(); ++step) {
            const double* z = precondition(d_);
            times_d.apply();
            const double alpha = rho / dot(shadow, q_);
            axpy(alpha, z, x_), axpy(-alpha, q_, r_);
            z = precondition(r_);
            times_r.apply();
            const double omega = dot(t_, r_) / dot(t_, t_);
            axpy(omega, z, x_), axpy(-omega, t_, r_);
            if (const double squares = dot(r_, r_); !(squares > aim_)) return std::isfinite(squares) ? step : -1;
            const double next = dot(shadow, r_);
            axpy(-omega, q_, d_);
            xpay(r_, next / std::exchange(rho, next) * alpha / omega, d_);
        }
        return -1;
    }

private:
    std::int64_t stride() const { return (p_.a.rows / 64 + 1) * 64; }
    std::size_t bytes() const { return n_ * sizeof(double); }
    std::int64_t limit() const { return 1000 + 10 * p_.a.rows; }
    any_dense dense(double* v) const { return {v, n_, 1, layout::column_major}; }
    double dot(const double* a, const double* b) const {
        double sum = 0;
        check_status(cublasDdot(cublas(), n_, a, 1, b, 1, &sum));
        return sum;
    }
    void axpy(double alpha, const double* x, double* y) const {
        check_status(cublasDaxpy(cublas(), n_, &alpha, x, 1, y, 1));
    }
    void xpay(const double* x, double alpha, double* y) const {
        const double one = 1;
        check_status(cublasDgeam(cublas(), CUBLAS_OP_N, CUBLAS_OP_N, n_, 1, &one, x, n_, &alpha, y, n_, y, n_));
    }
    const double* precondition(double* v) {
        if (help_ == helped_by::nothing) return v;
        if (forth_ && back_) {
            check_status(cusparseDnVecSetValues(forth_->b.get(), v));
            forth_->solve();
            back_->solve();
        } else {
            check_status(cublasDdgmm(cublas(), CUBLAS_SIDE_LEFT, n_, 1, v, n_, inverse_diagonal_, 1, z_, n_));
        }
        return z_;
    }

    context ctx_;
    const linear_problem& p_;
    helped_by help_;
    const double* inverse_diagonal_;
    int n_;
    buffer<double> memory_, values_;
    double *x_ = static_cast<double*>(p_.x.data), *r_ = memory_.data(), *d_ = r_ + stride(), *q_ = d_ + stride(),
           *z_ = q_ + stride(), *t_ = z_ + stride(), *between_ = t_ + stride();
    double aim_ = p_.tolerance * p_.tolerance * dot(static_cast<double*>(p_.b.data), static_cast<double*>(p_.b.data));
    std::optional<spsv> forth_, back_;
};

std::optional<contender> best_of(session& s, const linear_problem& p, const std::vector<helped_by>& helps) {
    if (p.a.type != types{}) return {};
    *p.slack = 10;
    const auto inverse = std::make_shared<buffer<double>>(io::tabulate<double>(
        s.ctx(), p.a.rows, [&](std::int64_t i) { return 1 / io::element(p.on_host, i, i).real(); }));
    std::vector<solve_candidate> candidates;
    candidates.reserve(helps.size());
    for (const helped_by help : helps)
        candidates.push_back({std::array{"none", "jacobi", "factors"}[static_cast<int>(help)],
                              [=, ctx = s.ctx()](const std::function<bool()>& in_time) {
                                  assembled solver(ctx, p, help, inverse->data());
                                  return p.hermitian ? solver.cg(in_time) : solver.bicgstab(in_time);
                              }});
    return fastest(s.ctx(), candidates);
}

std::optional<contender> factored(session& s, const factored_problem& p) { return best_of(s, p, {helped_by::factors}); }

std::optional<contender> any(session& s, const open_problem& p) {
    return best_of(s, p, {helped_by::jacobi, helped_by::nothing, helped_by::factors});
}

const bool added = add_peer<spmv_problem>({"cuSPARSE", runs_on::gpu, multiply}) &&
                   add_peer<factor_problem>({"cuSPARSE", runs_on::gpu, factors}) &&
                   add_peer<factored_problem>({"cuSPARSE", runs_on::gpu, factored}) &&
                   add_peer<open_problem>({"cuSPARSE", runs_on::gpu, any});

}  // namespace
}  // namespace trivet::bench
