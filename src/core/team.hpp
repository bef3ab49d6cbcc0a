// A team step gives each row of a matrix to a team: a few lanes of a GPU's warp, or one CPU thread. It is a struct with
//   operator()(row, team)           the work of a row,
// or, if it collects entries by column,
//   value, operator()(row, team, table)   the type that is added up, or `no_value`, and the work.
// As in step.hpp, it may have `prepare`. A team offers, to any of its lanes alone,
//   each(begin, end, f)             f(k) for this lane's share of the range,
//   leads()                         true in one lane,
// and to all of them together,
//   sum(v), max(v)                  over the lanes, in a fixed order,
//   keep(begin, end, test, store)   store(n, k) for the n-th k that passes the test; returns how many did,
//   each_pair(begin, end, fetch, load, visit)
//                                   visit(weight, load(p)) for each p of each fetch(k), a `weighted_range`, k by k;
//                                   or for each Stride-th p, if that is given as a template argument.
// The teams of a warp move in lockstep, so no branch on a row may lead around the calls of the second kind.
//
// A table starts empty. Any lane may insert(key) and add(key, value); within one k of `each_pair` the keys of `add` are
// distinct, so every sum has a fixed order. After that it offers either value_of(key), or count = close(team) and then
// key(n) and value(n) in no fixed order, or each_sorted(team, count, f(rank, key, value)). If `overflows(team)`, the
// step stores nothing, and the row runs again with a larger table; holds(count) finds that out beforehand. With
// claim(team, taken, count), a row gets `count` consecutive places of an array of which `*taken` are given out.
#pragma once

#include "core/step.hpp"

namespace trivet::core {

struct no_value {};

/// The places that a CPU thread takes at a time, of which the last may stay unused.
inline constexpr std::int64_t claimed_at_once = 4096;

template <class Step>
concept uses_table = requires {
    typename Step::value;
};

template <class V, class I>
struct weighted_range {
    I begin, end;
    V weight;
};

template <class V>
struct keyed {
    std::int32_t key;
    V value;
};

/// What a back end sizes teams, threads and tables from.
struct team_work {
    std::int64_t rows;
    /// In all rows together.
    std::int64_t entries;
    /// The entries that a team can take side by side.
    double width;
    /// For tables: the keys lie below `keys`, and a row has about `usual` of them, and `most` at most if that is not 0.
    std::int64_t keys = 0;
    double usual = 0;
    std::int64_t most = 0;
};

/// A place that other threads may write in the same pass, where the old value serves as well as the new.
template <class T>
TRIVET_HD T load_relaxed(T* place) {
#ifdef __CUDA_ARCH__
    return *place;
#else
    return std::atomic_ref(*place).load(std::memory_order_relaxed);
#endif
}
template <class T>
TRIVET_HD void store_relaxed(T* place, std::type_identity_t<T> value) {
#ifdef __CUDA_ARCH__
    *place = value;
#else
    std::atomic_ref(*place).store(value, std::memory_order_relaxed);
#endif
}
TRIVET_HD void add_atomically(std::uint32_t* place, std::uint32_t amount) {
#ifdef __CUDA_ARCH__
    atomicAdd(place, amount);
#else
    std::atomic_ref(*place).fetch_add(amount, std::memory_order_relaxed);
#endif
}
/// Keeps the greatest of the values that any thread offers.
TRIVET_HD void raise_to(std::int32_t* place, std::int32_t value) {
#ifdef __CUDA_ARCH__
    if (value > *place) atomicMax(place, value);
#else
    const std::atomic_ref most(*place);
    for (std::int32_t seen = most.load(std::memory_order_relaxed);
         value > seen && !most.compare_exchange_weak(seen, value);) {
    }
#endif
}

/// A permutation of the 32-bit numbers that looks random. The constants are those of MurmurHash3's finaliser.
TRIVET_HD std::uint32_t scrambled(std::int64_t number) {
    auto z = static_cast<std::uint32_t>(number) + 1;
    z = (z ^ z >> 16) * 0x85ebca6bU;
    z = (z ^ z >> 13) * 0xc2b2ae35U;
    return z ^ z >> 16;
}

}  // namespace trivet::core
