// Factors of double precision, applied in single precision.
#pragma once

#include "core/factor/rounding_steps.hpp"
#include "precond/factor_applier.hpp"

namespace trivet::precond {

template <class T, class I>
class rounded_factors {
public:
    using V = core::native<T>;
    using single = std::conditional_t<core::is_complex<T>, std::complex<float>, float>;

    rounded_factors(const context& ctx, factor_kind kind, std::int64_t rows)
        : ctx_(ctx),
          kind_(kind),
          values_(ctx),
          vector_(ctx, rows),
          scales_(ctx, 2),
          add_(ctx),
          applier_(ctx, kind, rows) {}

    /// Returns false if no scale fits the factors into single precision. Waits.
    bool round(csr_view<const T, I> factors, const I* middles) {
        // This leaves a factor of 2^75 at each end for the entries of the vectors.
        constexpr int widest_span = 102;
        if (factors.rows == 0) return false;
        const V* given = core::to_native(factors.values);
        buffer<V> diagonal(ctx_, factors.rows);
        first_rows span(ctx_, 2), overflow(ctx_);
        run(ctx_, factors.rows, core::gather_values<V, I>{{given, factors.nnz}, middles, diagonal.data()});
        run(ctx_, factors.rows, core::span_exponents<V>{diagonal.data(), span.place(0), span.place(1)});
        constexpr int bias = core::span_exponents<V>::bias;
        const int least = static_cast<int>(span.get(0).value_or(0)) - bias;
        const int greatest = bias - static_cast<int>(span.get(1).value_or(0));
        // IC(0) has its diagonal in both factors.
        const int power = kind_ == factor_kind::ic0 ? 2 : 1, centre = (least + greatest) / 2;
        if (power * (greatest - least) > widest_span) return false;
        exponent_ = power * centre;

        if (values_.size() == 0) values_ = buffer<single>(ctx_, factors.nnz);
        const auto walk = walk_of(ctx_, core::pattern_of(factors));
        run(ctx_, walk.indices(),
            core::round_factors<V, I>{walk, given, kind_, std::ldexp(1.0, -centre), core::to_native(values_.data()),
                                      overflow.place()});
        return !overflow.get();
    }

    /// As `applier::take`, after `round`.
    bool take(csr_view<const T, I> factors, const I* middles, int sweeps) {
        return applier_.take(
            {factors.rows, factors.cols, factors.nnz, factors.offsets, factors.indices, values_.data()}, middles,
            sweeps);
    }

    void apply(vector_view<const T> b, vector_view<T> x, op operation) {
        using S = core::native<single>;
        // M^T is the conjugate of M^H.
        const bool conjugate = operation == op::transpose;
        add_(b.size, core::find_vector_scales<V>{core::to_native(b), 1 / static_cast<double>(b.size), exponent_,
                                                 scales_.data()});
        run(ctx_, b.size,
            core::convert_scaled<V, S>{core::to_native(b), core::to_native(vector_.view()), conjugate, scales_.data()});
        applier_.apply(vector_, vector_, conjugate ? op::conjugate_transpose : operation);
        run(ctx_, b.size,
            core::convert_scaled<S, V>{core::to_native(vector_.cview()), core::to_native(x), conjugate,
                                       scales_.data() + 1});
    }

private:
    context ctx_;
    factor_kind kind_;
    /// M is 2^exponent_ times the product of the rounded factors.
    int exponent_ = 0;
    buffer<single> values_, vector_;
    buffer<double> scales_;
    reducer add_;
    applier<single, I> applier_;
};

}  // namespace trivet::precond
