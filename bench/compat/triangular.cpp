// rocSPARSE's csrsv and csritsv, against the peers of trsv and itsv. Each solve reads the matrix's values anew, which
// the peers do not. Bytes and operations are counted as rocsparse-bench does: one pass, however many sweeps there are.
#include "../triangular.hpp"

#include <rocsparse/rocsparse.h>

#include "compat/shim.hpp"

namespace trivet::bench {
namespace {

constexpr auto automatic = rocsparse_solve_policy_auto;

/// A system with rocSPARSE's objects for it.
class posed {
public:
    posed(session& s, const triangular_system& system, bool iterative)
        : session_(s),
          system_(system),
          iterative_(iterative),
          handle_(make(s, rocsparse_create_handle, rocsparse_destroy_handle)),
          descr_(make(s, rocsparse_create_mat_descr, rocsparse_destroy_mat_descr)),
          info_(make(s, rocsparse_create_mat_info, rocsparse_destroy_mat_info)),
          scratch_(s.ctx()) {
        std::size_t size = 0;
#define SHAPE trans_, m_, nnz_
#define MATRIX                                                                                                   \
    descr_.get(), untyped{system_.lower.values}, untyped{system_.lower.offsets}, untyped{system_.lower.indices}, \
        info_.get()
#define CALL(name, ...) must(IN_PRECISION(system_.lower.type, rocsparse_, name, handle_.get(), __VA_ARGS__))
        iterative ? CALL(csritsv_buffer_size, SHAPE, MATRIX, &size) : CALL(csrsv_buffer_size, SHAPE, MATRIX, &size);
        scratch_ = buffer<std::byte>(s.ctx(), static_cast<std::int64_t>(size));
        analyse();
    }

    void substitute() {
        CALL(csrsv_solve, SHAPE, one(), MATRIX, untyped{system_.b.data}, untyped{system_.x.data}, automatic,
             scratch_.data());
    }

    void iterate(double tolerance, std::int64_t limit) {
        const auto single = static_cast<float>(tolerance);
        steps_ = static_cast<int>(limit);
        CALL(csritsv_solve, &steps_, system_.lower.type.is_double ? untyped{&tolerance} : untyped{&single}, nullptr,
             SHAPE, one(), MATRIX, untyped{system_.b.data}, untyped{system_.x.data}, automatic, scratch_.data());
    }

    facts details() {
        int pivot = 0;
        (iterative_ ? rocsparse_csritsv_zero_pivot : rocsparse_csrsv_zero_pivot)(handle_.get(), descr_.get(),
                                                                                 info_.get(), &pivot);
        facts all = {{"m", m_}, {"nnz", nnz_}, {"alpha", 1}, {"pivot", pivot}, {"analysis_ms", session_.time_aside([&] {
                                                                                    analyse();
                                                                                })}};
        if (iterative_) all.insert(all.end(), {{"nfreeiter", 0}, {"nmaxiter", steps_}});
        return all;
    }

private:
    void analyse() {
        const like_session scope(session_);
        constexpr auto force = rocsparse_analysis_policy_force;
        iterative_ ? CALL(csritsv_analysis, SHAPE, MATRIX, force, automatic, scratch_.data())
                   : CALL(csrsv_analysis, SHAPE, MATRIX, force, automatic, scratch_.data());
    }
    untyped one() const {
        static constexpr std::complex<double> in_double = 1;
        static constexpr std::complex<float> in_single = 1;
        return system_.lower.type.is_double ? untyped{&in_double} : untyped{&in_single};
    }

    session& session_;
    const triangular_system& system_;
    bool iterative_;
    std::shared_ptr<_rocsparse_handle> handle_;
    std::shared_ptr<_rocsparse_mat_descr> descr_;
    std::shared_ptr<_rocsparse_mat_info> info_;
    buffer<std::byte> scratch_;
    rocsparse_operation trans_ =
        system_.operation == op::none ? rocsparse_operation_none : rocsparse_operation_transpose;
    int m_ = static_cast<int>(system_.lower.rows), nnz_ = static_cast<int>(system_.lower.nnz), steps_ = 0;
};

row heading_of(const triangular_bench& bench, const char* routine, const std::string& variant,
               const triangular_system& system) {
    row heading = bench.heading(routine, variant, system);
    heading.flops = static_cast<double>(2 * (system.lower.nnz + system.lower.rows));
    return heading;
}

void csrsv(session& s, workload& w) {
    if (s.options().type.wide_indices) return;
    triangular_bench bench(s, w);
    for (const auto& [variant, operation] : {std::pair{"lower", op::none}, {"transposed", op::transpose}}) {
        if (!s.wants(variant)) continue;
        const trsv_problem p{bench.pose(operation)};
        posed solver(s, p, false);
        s.compare(heading_of(bench, "csrsv", variant, p), p, bench.check(p),
                  {[&] { solver.substitute(); }, 0, {}, [&] { return solver.details(); }});
    }
}

void csritsv(session& s, workload& w) {
    if (s.options().type.wide_indices || !s.wants("lower")) return;
    triangular_bench bench(s, w);
    const itsv_problem p = bench.pose_sweeps();
    posed solver(s, p, true);
    s.compare(heading_of(bench, "csritsv", "lower", p), p, bench.check(p, p.tolerance),
              {[&] { solver.iterate(p.tolerance, p.max_steps); }, 0, [&] { p.clear_guess(s.ctx()); },
               [&] { return solver.details(); }});
}

const bool added = add_routine({"csrsv", csrsv, {"meshes"}}) && add_routine({"csritsv", csritsv, {"meshes"}});

}  // namespace
}  // namespace trivet::bench
