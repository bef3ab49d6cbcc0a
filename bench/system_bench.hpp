#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "io/host_dense.hpp"
#include "solve.hpp"

namespace trivet::bench {

inline bool is_hermitian(const io::host_csr& a) {
    bool equal = true;
#pragma omp parallel for reduction(&& : equal)
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
            equal = equal && a.value(k) == std::conj(io::element(a, a.indices[k], i));
    return equal;
}

/// A workload's system, with a standard normal right-hand side.
class system_bench {
public:
    system_bench(session& s, const workload& w)
        : session_(s),
          workload_(w),
          a_(s.ctx(), w.system(), s.types_for(w)),
          right_(a_.rows),
          b_(s.ctx(), a_.rows * a_.type.scalar_bytes()),
          x_(s.ctx(), b_.size()) {
        std::mt19937 engine(1);
        std::ranges::generate(right_,
                              [&, normal = std::normal_distribution<float>()]() mutable { return normal(engine); });
        a_.type.with_scalar(
            [&]<class T>() { s.ctx().copy(b_.data(), io::upload<T>(s.ctx(), right_).data(), b_.bytes()); });
    }

    linear_problem problem() {
        return {a_,
                {b_.data(), a_.rows, 1, layout::column_major},
                {x_.data(), a_.rows, 1, layout::column_major},
                is_hermitian(workload_.system()),
                tolerance(),
                workload_.system(),
                &slack_};
    }

    template <class Problem>
    void compare(const std::string& routine, const std::string& variant, const Problem& p, const contender& ours) {
        slack_ = 1.01;
        session_.compare({routine, variant, workload_.name(), workload_.set(), a_.type}, p,
                         {[&] { session_.ctx().fill_bytes(x_.data(), 0xff, x_.bytes()); }, [&] { return fault(); }},
                         ours);
    }

private:
    using wide = std::complex<double>;

    double tolerance() const { return a_.type.is_double ? 1e-8 : 1e-4; }

    std::string fault() {
        const io::host_csr& a = workload_.system();
        double left = 0, whole = 0;
        a_.type.with_scalar([&]<class T>() {
            const auto* x = static_cast<const T*>(session_.on_host(x_.data(), x_.bytes()));
#pragma omp parallel for reduction(+ : left, whole)
            for (std::int64_t i = 0; i < a.rows; ++i) {
                wide r = right_[i];
                for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
                    r -= wide(io::narrow<T>(a.value(k))) * wide(x[a.indices[k]]);
                left += std::norm(r), whole += right_[i] * right_[i];
            }
        });
        const double residual = std::sqrt(left / whole);
        return residual <= slack_ * tolerance() ? "" : fmt::format("the residual is {:.2g}", residual);
    }

    session& session_;
    const workload& workload_;
    uploaded_csr a_;
    std::vector<double> right_;
    buffer<std::byte> b_, x_;
    double slack_ = 1;
};

}  // namespace trivet::bench
