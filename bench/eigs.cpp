// The ten largest eigenpairs. Its peers are in python_peers.py.
#include "trivet/eigs.hpp"

#include "harness.hpp"

namespace trivet::bench {
namespace {

struct eigs_problem {};

void measure(session& s, const workload& w) {
    const uploaded_csr a(s.ctx(), w.system(), s.types_for(w));
    a.type.with_scalar_and_index([&]<class T, class I>() {
        std::optional<eigs_result<T>> r;
        const auto fault = [&]() -> std::string {
            const io::host_csr& m = w.system();
            const auto* z = static_cast<const T*>(s.on_host(r->vectors.data(), r->vectors.bytes()));
            for (const double lambda : r->values) {
                double squares = 0, length = 0;
                for (std::int64_t i = 0; i < m.rows; ++i) {
                    std::complex<double> sum = -lambda * std::complex<double>(z[i]);
                    for (std::int64_t k = m.offsets[i]; k < m.offsets[i + 1]; ++k)
                        sum += m.value(k) * std::complex<double>(z[m.indices[k]]);
                    squares += std::norm(sum), length += std::norm(z[i]);
                }
                const double bound =
                    (a.type.is_double ? 1e-8 : 1e-4) * std::abs(lambda) + 110 * a.type.epsilon() * r->norm;
                if (!(std::sqrt(squares / length) <= bound)) return "a residual is too large";
                z += m.rows;
            }
            return r->converged() ? "" : "did not converge";
        };
        s.compare({"eigs", "largest", w.name(), w.set(), a.type}, eigs_problem{}, {[&] { r.reset(); }, fault},
                  {.run = [&] { r = eigs(s.ctx(), a.as<T, I>(), std::min<std::int64_t>(10, a.rows)); },
                   .details =
                       [&] {
                           return facts{{"steps", static_cast<double>(r->products)}};
                       }});
    });
}

void on_defaults(session& s) {
    if (s.options().matrices.empty()) measure(s, workload("laplace3d:101x100x99", "other"));
}

const bool added = add_routine({.name = "eigs", .on_matrix = measure, .on_its_own = on_defaults, .by_default = false});

}  // namespace
}  // namespace trivet::bench
