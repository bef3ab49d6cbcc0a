// Vectors of real or complex numbers, for the kernels on fronts.
#pragma once

#include <utility>

#include "core/scalar.hpp"
#include "cpu/simd.hpp"

namespace trivet::cpu {

/// `Bytes` of consecutive numbers, at any address. A complex one takes two lanes.
template <class V, int Bytes>
struct front_lanes {
    using real = core::real<V>;
    using vector [[gnu::vector_size(Bytes), gnu::aligned(alignof(real)), gnu::may_alias]] = real;
    static constexpr int count = Bytes / sizeof(V);

    vector v;

    TRIVET_INLINE static front_lanes at(const V* p) { return {*reinterpret_cast<const vector*>(p)}; }
    TRIVET_INLINE void store(V* p) const { *reinterpret_cast<vector*>(p) = v; }

    TRIVET_INLINE front_lanes operator+(const front_lanes& other) const { return {v + other.v}; }
    TRIVET_INLINE front_lanes operator-(const front_lanes& other) const { return {v - other.v}; }
    TRIVET_INLINE front_lanes operator*(V by) const {
        if constexpr (core::is_complex<V>)
            return {v * by.re + times_i().v * by.im};
        else
            return {v * by};
    }
    TRIVET_INLINE front_lanes times_i() const { return rotated(std::make_index_sequence<Bytes / sizeof(real)>{}); }
    /// With zeros for so many numbers.
    TRIVET_INLINE front_lanes without_first(int numbers) const {
        const front_lanes places = counting(std::make_index_sequence<Bytes / sizeof(real)>{});
        return {places.v < static_cast<real>(numbers) ? vector{} : v};
    }

    /// The sum of the products a x of two rows of numbers.
    struct products {
        vector plain, turned;

        TRIVET_INLINE void add(const front_lanes& a, const front_lanes& x) {
            plain += a.v * x.v;
            if constexpr (core::is_complex<V>) turned += a.v * x.times_i().v;
        }
        /// With the conjugates of the a, if asked.
        template <bool Conjugate>
        TRIVET_INLINE V total() const {
            constexpr int sign = Conjugate ? 1 : -1;
            V sum = 0;
            for (int k = 0; k < count; ++k)
                if constexpr (core::is_complex<V>)
                    sum += V{plain[2 * k] + sign * plain[2 * k + 1], -turned[2 * k] - sign * turned[2 * k + 1]};
                else
                    sum += plain[k];
            return sum;
        }
    };

private:
    template <std::size_t... Lane>
    TRIVET_INLINE static front_lanes counting(std::index_sequence<Lane...> /*lanes*/) {
        return {vector{static_cast<real>(core::is_complex<V> ? Lane >> 1 : Lane)...}};
    }
    template <std::size_t... Lane>
    TRIVET_INLINE front_lanes rotated(std::index_sequence<Lane...> /*lanes*/) const {
        return {__builtin_shufflevector(v, v, (Lane ^ 1)...) * vector{(Lane % 2 ? real{1} : real{-1})...}};
    }
};

}  // namespace trivet::cpu
