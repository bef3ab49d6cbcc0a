// The ten lowest modes, with the set-up. Its peers are in modes_peers.py.
#include "trivet/modes.hpp"

#include "large_system.hpp"

namespace trivet::bench {
namespace {

struct modes_problem {};

/// Returns the relative residual over what it may be: the tolerance, or the floor that rounding sets.
template <class T>
double excess_of(const io::host_csr& k, const io::host_csr* m, double lambda, const T* z, types type) {
    double residual = 0, mass = 0, terms = 0;
#pragma omp parallel for reduction(+ : residual, mass, terms)
    for (std::int64_t i = 0; i < k.rows; ++i) {
        std::complex<double> kz = 0, mz = m ? 0 : std::complex<double>(z[i]);
        double row = 0;
        for (std::int64_t p = k.offsets[i]; p < k.offsets[i + 1]; ++p) {
            kz += k.value(p) * std::complex<double>(z[k.indices[p]]);
            row += std::abs(k.value(p));
        }
        for (std::int64_t p = m ? m->offsets[i] : 0; m && p < m->offsets[i + 1]; ++p)
            mz += m->value(p) * std::complex<double>(z[m->indices[p]]);
        residual += std::norm(kz - lambda * mz);
        mass += std::norm(mz);
        terms += row * row * std::norm(z[i]);
    }
    return std::sqrt(residual) / ((type.is_double ? 1e-8 : 1e-4) * std::abs(lambda) * std::sqrt(mass) +
                                  110 * type.epsilon() * std::sqrt(terms));
}

void measure(session& s, const workload& w) {
    const std::filesystem::path file = w.source(), beside = file.parent_path() / "mass" / file.filename();
    const auto mass = std::filesystem::exists(beside) ? std::optional(io::read_sparse(beside)) : std::nullopt;
    const uploaded_csr k(s.ctx(), w.system(), s.types_for(w));
    const auto m = mass ? std::optional(uploaded_csr(s.ctx(), *mass, k.type)) : std::nullopt;
    const node_coordinates coordinates(s.ctx(), file);
    k.type.with_scalar_and_index([&]<class T, class I>() {
        std::optional<eigs_result<T>> r;
        const auto fault = [&]() -> std::string {
            const auto* z = static_cast<const T*>(s.on_host(r->vectors.data(), r->vectors.bytes()));
            for (std::size_t j = 0; j < r->values.size(); ++j)
                if (!(excess_of(w.system(), mass ? &*mass : nullptr, r->values[j], z + j * k.rows, k.type) <= 1))
                    return "a residual is too large";
            return r->converged() ? "" : "did not converge";
        };
        const auto run = [&] {
            r = modes(s.ctx(), k.as<T, I>(), m ? std::optional(m->as<T, I>()) : std::nullopt,
                      std::min<std::int64_t>(10, k.rows), {.amg = {.coordinates = coordinates.view}});
        };
        s.compare({"modes", "lowest", w.name(), w.set(), k.type}, modes_problem{}, {[&] { r.reset(); }, fault},
                  {.run = run, .details = [&] {
                       return facts{{"steps", static_cast<double>(r->products)}};
                   }});
    });
}

const bool added = add_routine({.name = "modes", .on_matrix = measure, .sets = {"meshes"}, .by_default = false});

}  // namespace
}  // namespace trivet::bench
