#include "direct/inverse.hpp"

#include "matrix/contiguous.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {
namespace {

/// Of a pattern that is padded.
template <class T>
buffer<T> inverse_of(solver<T>& padded) {
    buffer<T> inverse(padded.of().ctx, padded.of().pattern.entries());
    if (!padded.invert(inverse)) throw std::logic_error("trivet: the factors of a padded pattern do not cover it");
    return inverse;
}

}  // namespace

template <scalar T>
solver<T>& inverter<T>::padded(solver<T>& of) {
    const problem& given = of.of();
    of.check_regular(given.options.accept_nearly_singular);
    if (!padded_) {
        factorize_options options = given.options;
        options.triangle.reset();
        const auto wider = pose(given.ctx, options,
                                {host(given.ctx), given.pattern.on_device(), options, padding::mirrors_and_diagonal});
        buffer<T> values(given.ctx, wider->pattern.entries());
        wider->pattern.store(of.values().cview(), values);
        padded_ = std::make_unique<solver<T>>(analyse(wider, values, options.kind, coverage::all_entries));
    }
    if (std::exchange(followed_, 0) != of.updates()) padded_->update(of.values().cview());
    followed_ = of.updates();
    return *padded_;
}

template <scalar T>
void inverter<T>::entries(solver<T>& of, vector_view<T> given, op operation) {
    const stored_pattern& a = of.of().pattern;
    const bool mirrored = operation == op::none, conjugate = operation == op::conjugate_transpose;
    buffer<T> inverse(of.of().ctx, a.entries());
    if ((!mirrored || a.is_mirrored()) && of.invert(inverse)) {
        a.give_back(inverse, given, mirrored, conjugate);
    } else {
        solver<T>& wider = padded(of);
        wider.of().pattern.give_back(inverse_of(wider), inverse.view(), mirrored, conjugate);
        a.give_back(inverse, given);
    }
    of.of().ctx.synchronize();
}

template <scalar T>
void inverter<T>::diagonal(solver<T>& of, vector_view<T> entries) {
    const context& ctx = of.of().ctx;
    const stored_pattern* a = &of.of().pattern;
    buffer<T> inverse(ctx, a->entries());
    if (!a->has_whole_diagonal() || !of.invert(inverse)) {
        solver<T>& wider = padded(of);
        a = &wider.of().pattern;
        inverse = inverse_of(wider);
    }
    contiguous<T> to(ctx, entries);
    run(ctx, entries.size,
        core::gather_values<core::native<T>, int32_t>{core::to_native(inverse.cview()), a->diagonal().data(),
                                                      core::to_native(to.data())});
    to.deliver();
    ctx.synchronize();
}

template <scalar T>
void sample(solver<T>& of, matrix_view<const T> z, matrix_view<T> x) {
    constexpr std::string_view name = "factorization::sample";
    const context& ctx = of.of().ctx;
    require(of.report().hermitian, name, "a covariance is Hermitian and positive definite, but {}",
            of.of().options.kind == factorization_kind::lu ? "these are LU factors" : "A is not Hermitian");
    factors<T>& m = of.examined_factors();
    of.check_regular(false);
    if (const int64_t negative = of.inertia().negative; negative > 0)
        fail(errc::zero_pivot, name,
             "A is not positive definite, so it is no precision matrix: {} of its eigenvalues {} negative", negative,
             negative == 1 ? "is" : "are");
    for (int64_t j = 0, most = m.most_columns(); j < z.cols && z.rows > 0; j += most) {
        const int64_t count = std::min(most, z.cols - j);
        report_columns(ctx, j, z.cols);
        m.substitute_back(z.block(0, j, z.rows, count), x.block(0, j, z.rows, count));
    }
    ctx.synchronize();
}

#define INSTANTIATE(T)          \
    template class inverter<T>; \
    template decltype(sample<T>) sample<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
