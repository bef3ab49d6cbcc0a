// Calling trivet under the vendors' names, on the session's device and arrays.
#pragma once

#include <omp.h>

#include <cstdlib>
#include <stdexcept>

#include "harness.hpp"
#include "trivet/trivet.h"

namespace trivet::bench {

inline void must(int status) {
    if (status != 0) throw std::runtime_error(trivet_last_error());
}

/// Converts to whichever pointer a routine takes.
struct untyped {
    const void* address;

    template <class T>
    operator T*() const {
        return static_cast<T*>(const_cast<void*>(address));
    }
};

/// Calls library + letter + name in the precision of `type`.
#define IN_PRECISION(type, library, name, ...)                                                             \
    ((type).is_complex  ? (type).is_double ? library##z##name(__VA_ARGS__) : library##c##name(__VA_ARGS__) \
      : (type).is_double ? library##d##name(__VA_ARGS__)                                                   \
                        : library##s##name(__VA_ARGS__))

/// While it lives, what the vendor libraries set up is on the session's device, with the session's threads.
class like_session {
public:
    explicit like_session(const session& s) {
        setenv("TRIVET_DEVICE", s.ctx().is_gpu() ? "gpu" : "cpu", 1);
        omp_set_num_threads(s.ctx().threads());
    }
    like_session(const like_session&) = delete;
    like_session& operator=(const like_session&) = delete;
    ~like_session() { omp_set_num_threads(threads_); }

private:
    int threads_ = omp_get_max_threads();
};

/// A handle, a descriptor or an info.
template <class Object, class Status>
std::shared_ptr<Object> make(const session& s, Status (*create)(Object**), Status (*destroy)(Object*)) {
    const like_session scope(s);
    Object* made = nullptr;
    must(create(&made));
    return {made, destroy};
}

/// A vendor's name for one of trivet's routines, timed beside it when --peer asks for `name`.
template <class Problem>
bool add_face(const std::string& name, std::optional<contender> (*prepare)(session&, const Problem&)) {
    const auto if_named = [=](session& s, const Problem& p) {
        return s.options().peers.empty() ? std::nullopt : prepare(s, p);
    };
    return add_peer<Problem>({name, runs_on::cpu, if_named}) && add_peer<Problem>({name, runs_on::gpu, if_named});
}

}  // namespace trivet::bench
