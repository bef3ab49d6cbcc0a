// Steps that move indices and values.
#pragma once

#include "core/product/spmv.hpp"

namespace trivet::core {

/// A symmetric permutation. Both arrays are null for the natural order.
struct renumbering {
    const std::int32_t* order = nullptr;  ///< the old number of each new one
    const std::int32_t* rank = nullptr;   ///< the new number of each old one

    TRIVET_HD std::int64_t old_of(std::int64_t i) const { return order ? order[i] : i; }
    TRIVET_HD std::int64_t new_of(std::int64_t i) const { return rank ? rank[i] : i; }
};

/// to[i] = from[i] + shift; without `from`, i + shift.
template <class From, class To>
struct copy_indices {
    const From* from;
    int shift;
    To* to;

    TRIVET_HD void operator()(std::int64_t i) const { to[i] = static_cast<To>((from ? from[i] : i) + shift); }
};

/// to[i] = from[sources[i]].
template <class V, class I>
struct gather_values {
    vector_view<const V> from;
    const I* sources;
    V* to;
    bool conjugate = false;

    TRIVET_HD void operator()(std::int64_t i) const { to[i] = conjugate ? conj(from[sources[i]]) : from[sources[i]]; }
};

template <class From, class To>
struct convert_values {
    vector_view<const From> from;
    vector_view<To> to;
    bool conjugate = false;

    TRIVET_HD void operator()(std::int64_t i) const { to[i] = convert<To>(conjugate ? conj(from[i]) : from[i]); }
};

/// The dots of a product that did not take them itself. If `addend` is given, it is added to y first.
template <class V>
struct take_dots {
    static constexpr int sums = product_dots<V>::sums, blocks = is_complex<V> ? 4 : 8;
    product_request<V> request;
    const V* product;
    const V* addend = nullptr;
    V* y = nullptr;

    TRIVET_HD bool prepare() const { return !request.cancelled(); }
    TRIVET_HD void operator()(std::int64_t i, double* totals) const {
        const V w = request.w ? request.w[i] : V{0}, whole = addend ? product[i] + addend[i] : product[i];
        if (addend) y[i] = whole;
        product_dots<V>::add(totals, w, whole);
    }
    TRIVET_HD void finish(const double* totals) const {
        if (request.dots) request.dots->take(totals);
    }
};

}  // namespace trivet::core
