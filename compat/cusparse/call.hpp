// One call of cuSPARSE's, which trivet takes or passes on.
//
// trivet takes a call only if it is sure of the outcome, which is success. Every other status, and every result that
// rests on a bad pivot, is cuSPARSE's own. The descriptors and the sizes of buffers are cuSPARSE's too, so it can take
// over at any call.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "common/generic.hpp"
#include "cusparse/library.hpp"

namespace trivet::compat::cusparse {

/// cuSPARSE's own function.
#define ORIGINAL(name)                                                                        \
    ([] {                                                                                     \
        static const auto function = reinterpret_cast<decltype(&name)>(find_original(#name)); \
        return function;                                                                      \
    }())

struct call {
    const char* name;
    /// Makes the same call of cuSPARSE.
    std::function<cusparseStatus_t()> pass;

    /// Whether `work` ran to its end. It throws to leave the call to cuSPARSE, and the report gives its reason.
    bool taken(const std::function<void()>& work) const;
    cusparseStatus_t take_or_pass(const std::function<void()>& work) const {
        return taken(work) ? CUSPARSE_STATUS_SUCCESS : pass();
    }
};

/// Adds itself to those that `trivet_cusparse_handler` knows, so define it at namespace scope.
struct handler {
    handler(const char* name, void* function);
};

/// `body` takes a `call`, and then the arguments of cuSPARSE's `name`.
#define HANDLE(name, body)                                                                                    \
    const handler handler_of_##name(/* NOLINT(readability-identifier-naming) */                               \
                                    #name, reinterpret_cast<void*>(decltype(&name){[](auto... a) {            \
                                        return body(call{#name, [&] { return ORIGINAL(name)(a...); }}, a...); \
                                    }}));

inline void need(bool holds, const char* why_not) { insist(holds, fault::unsupported, why_not); }
inline void need_success(cusparseStatus_t status) {
    need(status == CUSPARSE_STATUS_SUCCESS, "cuSPARSE refuses a descriptor");
}

scalar_type scalar_type_of(cudaDataType type);
/// The index base of a general matrix.
int base_of(cusparseMatDescr_t descr);

/// What trivet keeps beside each of cuSPARSE's descriptors.
template <class Record>
class side_table {
public:
    /// Null if there is none.
    static std::shared_ptr<Record> find(const void* descriptor) {
        const std::scoped_lock lock(table().mutex_);
        const auto found = table().records_.find(descriptor);
        return found == table().records_.end() ? nullptr : found->second;
    }
    template <class Descriptor>
    static cusparseStatus_t create(const call& c, Descriptor* descriptor) {
        const cusparseStatus_t status = c.pass();
        if (status == CUSPARSE_STATUS_SUCCESS) guard([&] { replace(*descriptor, std::make_shared<Record>()); });
        return status;
    }
    static cusparseStatus_t destroy(const call& c, const void* descriptor) {
        replace(descriptor, nullptr);
        return c.pass();
    }

private:
    static side_table& table() {
        static side_table& only = *new side_table;  // outlives the destructors of a program's globals
        return only;
    }
    static void replace(const void* descriptor, std::shared_ptr<Record> record) {
        const auto old = find(descriptor);  // ends after the lock
        const std::scoped_lock lock(table().mutex_);
        table().records_.erase(descriptor);
        if (record) table().records_.emplace(descriptor, std::move(record));
    }

    std::mutex mutex_;
    std::unordered_map<const void*, std::shared_ptr<Record>> records_;
};

}  // namespace trivet::compat::cusparse
