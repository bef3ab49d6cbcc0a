#include <algorithm>

#include "c/handles.hpp"
#include "matrix/contiguous.hpp"
#include "trivet/modes.hpp"

namespace trivet::c {
namespace {

constexpr arguments args{"eigs"};

eigs_options translate(const trivet_eigs_options* options) {
    const trivet_eigs_options given = options ? *options : trivet_eigs_options{};
    eigs_options o{args.option(given.which, spectrum_end::both_ends, "trivet_spectrum_end")};
    if (given.tolerance != 0) o.tolerance = given.tolerance;
    if (given.basis != 0) o.basis = given.basis;
    if (given.max_products != 0) o.max_products = given.max_products;
    if (given.progress)
        o.progress = [given](std::int64_t products, std::int64_t converged) {
            return given.progress(given.progress_data, products, converged) == 0;
        };
    return o;
}

struct outputs {
    trivet_eigs_pair* pairs;
    const trivet_dense* vectors;
    trivet_eigs_result* result;

    /// Checks them, and then fills them from find().
    template <class T, class Find>
    void fill(const context& ctx, trivet_scalar_type type, std::int64_t rows, std::int64_t k, Find find) const {
        trivet_eigs_result& summary = args.at(result, "result");
        require(pairs || k == 0, args.routine, "pairs is a null pointer");
        const auto z = vectors ? args.dense<T>(vectors, type, "vectors") : matrix_view<T>{};
        check_matrix(args.routine, "vectors", z);
        require(!vectors || (z.rows == rows && z.cols == k), args.routine, "vectors is {} x {}, but must be {} x {}",
                z.rows, z.cols, rows, k);
        const eigs_result<T> found = find();
        for (std::int64_t j = 0; j < std::ssize(found.values); ++j) {
            pairs[j] = {found.values[j], found.residuals[j], !std::ranges::binary_search(found.unconverged, j)};
            if (vectors) copy_values(ctx, found.matrix().column(j), z.column(j));
        }
        ctx.synchronize();
        summary = {found.converged(), found.products, std::ssize(found.values),
                   static_cast<trivet_preconditioner>(found.route), found.counted_below.value_or(-HUGE_VAL)};
    }
};

template <class T, class I>
std::optional<csr_view<const T, I>> mass_like(const trivet_csr& stiffness, const trivet_csr* mass) {
    if (!mass) return {};
    args.same_type(mass->scalar_type, stiffness.scalar_type, "M");
    args.same_type(mass->index_type, stiffness.index_type, "the indices of M");
    return view_of<const T, I>(*mass);
}

void find_modes(trivet_context* ctx, const trivet_csr* stiffness, const trivet_csr* mass,
                std::optional<std::pair<double, double>> between, int64_t k, const trivet_options* options,
                const outputs& out) {
    const solve_options given = options ? options->value : solve_options{};
    modes_options o{given.rtol, given.amg, given.lu, given.strategy.precond, {}, between};
    if (given.progress)
        o.progress = [&](int64_t products, int64_t converged) {
            return given.progress(products, static_cast<double>(converged));
        };
    args.with_types(args.at(stiffness, "K"), [&]<class T, class I>() {
        out.fill<T>(args.on(ctx), stiffness->scalar_type, stiffness->rows, k, [&] {
            return modes(args.on(ctx), view_of<const T, I>(*stiffness), mass_like<T, I>(*stiffness, mass), k, o);
        });
    });
}

}  // namespace

extern "C" {

trivet_status trivet_eigs(trivet_context* ctx, const trivet_csr* a, int64_t k, const trivet_eigs_options* options,
                          trivet_eigs_pair* pairs, const trivet_dense* vectors, trivet_eigs_result* result) {
    return guard([&] {
        args.with_types(args.at(a, "A"), [&]<class T, class I>() {
            outputs{pairs, vectors, result}.fill<T>(args.on(ctx), a->scalar_type, a->rows, k, [&] {
                return eigs(args.on(ctx), view_of<const T, I>(*a), k, translate(options));
            });
        });
    });
}

trivet_status trivet_eigs_operator(trivet_context* ctx, trivet_scalar_type type, int64_t rows, trivet_operator a,
                                   int64_t k, const trivet_eigs_options* options, trivet_eigs_pair* pairs,
                                   const trivet_dense* vectors, trivet_eigs_result* result) {
    return guard([&] {
        args.with_scalar(type, [&]<class T>() {
            outputs{pairs, vectors, result}.fill<T>(args.on(ctx), type, rows, k, [&] {
                return eigs<T>(args.on(ctx), any_operator{a}.of<T>(), rows, k, translate(options));
            });
        });
    });
}

trivet_status trivet_eigs_pencil(trivet_context* ctx, const trivet_csr* stiffness, const trivet_csr* mass,
                                 const double* sigma, int64_t k, const trivet_eigs_options* options,
                                 trivet_eigs_pair* pairs, const trivet_dense* vectors, trivet_eigs_result* result) {
    return guard([&] {
        args.with_types(args.at(stiffness, "K"), [&]<class T, class I>() {
            const context& on = args.on(ctx);
            const auto given = mass_like<T, I>(*stiffness, mass);
            const auto first = make_operator(on, view_of<const T, I>(*stiffness));
            const auto second = given ? make_operator(on, *given) : nullptr;
            const eigenproblem<T> problem{*first, second.get(), sigma ? std::optional(*sigma) : std::nullopt};
            outputs{pairs, vectors, result}.fill<T>(on, stiffness->scalar_type, stiffness->rows, k,
                                                    [&] { return eigs<T>(on, problem, k, translate(options)); });
        });
    });
}

trivet_status trivet_modes(trivet_context* ctx, const trivet_csr* stiffness, const trivet_csr* mass, int64_t k,
                           const trivet_options* options, trivet_eigs_pair* pairs, const trivet_dense* vectors,
                           trivet_eigs_result* result) {
    return guard([&] { find_modes(ctx, stiffness, mass, {}, k, options, {pairs, vectors, result}); });
}

trivet_status trivet_modes_between(trivet_context* ctx, const trivet_csr* stiffness, const trivet_csr* mass, double low,
                                   double high, int64_t k, const trivet_options* options, trivet_eigs_pair* pairs,
                                   const trivet_dense* vectors, trivet_eigs_result* result) {
    return guard([&] { find_modes(ctx, stiffness, mass, std::pair(low, high), k, options, {pairs, vectors, result}); });
}

}  // extern "C"
}  // namespace trivet::c
