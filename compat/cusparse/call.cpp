#include "cusparse/call.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

namespace trivet::compat::cusparse {
namespace {

std::map<std::string_view, void*>& handlers() {
    static auto& all = *new std::map<std::string_view, void*>;
    return all;
}

/// Counts the calls by their outcome, if TRIVET_REPORT asks, and prints them as the process ends.
class report {
public:
    static void count(const char* name, std::string_view outcome, std::string_view reason = {}) {
        static report* const only = open();
        if (!only) return;
        if (reason.starts_with(prefix)) reason.remove_prefix(prefix.size());
        const std::scoped_lock lock(only->mutex_);
        ++only->counts_[{name, std::string(outcome).append(reason)}];
    }

private:
    static constexpr std::string_view prefix = "trivet: ";

    static report* open() {
        const char* const asked = std::getenv("TRIVET_REPORT");
        if (!asked || !*asked || asked == std::string_view("0")) return nullptr;
        static report& opened = *new report;
        std::atexit([] { opened.print(); });
        return &opened;
    }
    void print() {
        if (getpid() != process_) return;  // a forked child has its parent's counts
        const std::scoped_lock lock(mutex_);
        for (const auto& [key, calls] : counts_)
            std::fprintf(stderr, "trivet: %-28s %8lld %s\n", key.first.c_str(), calls, key.second.c_str());
    }

    pid_t process_ = getpid();
    std::mutex mutex_;
    std::map<std::pair<std::string, std::string>, long long> counts_;
};

}  // namespace

handler::handler(const char* name, void* function) { handlers().emplace(name, function); }

bool call::taken(const std::function<void()>& work) const {
    const bool done = guard(work) == fault::none;
    guard([&] { done ? report::count(name, "taken") : report::count(name, "passed on: ", trivet_last_error()); });
    return done;
}

scalar_type scalar_type_of(cudaDataType type) {
    switch (type) {
        case CUDA_R_32F:
            return scalar_type::float32;
        case CUDA_R_64F:
            return scalar_type::float64;
        case CUDA_C_32F:
            return scalar_type::complex64;
        case CUDA_C_64F:
            return scalar_type::complex128;
        default:
            return scalar_type::other;
    }
}

int base_of(cusparseMatDescr_t descr) {
    NEED_POINTER(descr);
    need(ORIGINAL(cusparseGetMatType)(descr) == CUSPARSE_MATRIX_TYPE_GENERAL, "the matrix type is not general");
    return ORIGINAL(cusparseGetMatIndexBase)(descr);
}

extern "C" void* trivet_cusparse_handler(const char* name) {
    const auto found = handlers().find(name);
    return found == handlers().end() ? nullptr : found->second;
}

}  // namespace trivet::compat::cusparse
