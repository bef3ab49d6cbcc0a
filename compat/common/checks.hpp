// Checks of arguments under the vendors' rules. The first to fail throws, and `guard` turns that into a status.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>

#include "faces/internal.hpp"
#include "trivet/error.hpp"

namespace trivet::compat {

/// Each library has its own number for these.
enum class fault { none, handle, pointer, size, value, unsupported, unsorted, memory, host_memory, internal };

struct refusal : error {
    refusal(fault kind, const char* why) : error(errc::invalid_argument, std::string("trivet: ") + why), kind(kind) {}
    fault kind;
};

[[noreturn]] void refuse(fault kind, const char* why);

inline void insist(bool holds, fault kind, const char* why) {
    if (!holds) refuse(kind, why);
}

/// Inside a catch block: keeps the message for trivet_last_error, and says what kind of failure it was.
fault record_fault() noexcept;

template <class Body>
fault guard(Body&& body) noexcept {
    try {
        body();
        return fault::none;
    } catch (...) {
        return record_fault();
    }
}

#define NEED_HANDLE(h) insist((h) != nullptr, fault::handle, "the handle is null")
#define NEED_POINTER(p) insist((p) != nullptr, fault::pointer, #p " is a null pointer")
#define NEED_ARRAY(p, count) insist((count) <= 0 || (p) != nullptr, fault::pointer, #p " is a null pointer")
#define NEED_SIZE(k) insist((k) >= 0, fault::size, #k " is negative")
#define NEED_ENUM(e, first, last) insist((first) <= (e) && (e) <= (last), fault::value, #e " is out of range")

template <class Handle>
Handle& live(Handle* handle) {
    NEED_HANDLE(handle);
    return *handle;
}

/// Stores the result of a query on the host.
template <class T>
void answer(T* result, std::type_identity_t<T> value) {
    NEED_POINTER(result);
    *result = value;
}

template <class T>
struct standard_type : std::type_identity<T> {};
template <class T>
requires std::is_class_v<T>
struct standard_type<T> {
    using number = std::complex<decltype(T::x)>;
    using type = std::conditional_t<std::is_const_v<T>, const number, number>;
};

/// trivet's name for a vendor's scalar type, which has the same layout.
template <class T>
using standard = typename standard_type<T>::type;

template <class T>
standard<T>* to_standard(T* array) {
    return reinterpret_cast<standard<T>*>(array);
}

/// One value from the context's memory. Waits.
template <class T>
T read_value(const context& ctx, const T* address) {
    T value;
    ctx.copy(&value, address, sizeof(T));
    ctx.synchronize();
    return value;
}

/// The blocks of `size` that hold `count` things.
inline std::int64_t blocks_for(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

/// An enumerator with its spelling and its meaning.
struct status_text {
    int status;
    const char* name;
    const char* meaning;
};
#define STATUS_TEXT(status, meaning) \
    status_text { status, #status, meaning }

template <std::size_t count>
const status_text& text_of(int status, const status_text (&table)[count]) {
    static constexpr status_text unknown{0, "unknown status", "unknown status"};
    for (const status_text& text : table)
        if (text.status == status) return text;
    return unknown;
}

}  // namespace trivet::compat
