#include "rocsolver/profile.hpp"

#include <cstdio>
#include <map>
#include <mutex>
#include <string_view>

#include "rocsolver/handle.hpp"

namespace trivet::compat {
namespace {

struct log_session {
    struct tally {
        long calls;
        std::chrono::duration<double, std::milli> time;
    };

    bool profiling = false;
    std::map<std::string_view, tally> routines;

    void write() const {
        if (routines.empty()) return;
        std::fputs("------- PROFILE -------\n", stderr);
        for (const auto& [name, total] : routines)
            std::fprintf(stderr, "%s: Calls: %ld, Total Time: %.3f ms\n", name.data(), total.calls, total.time.count());
    }
};

std::mutex session_mutex;
std::optional<log_session> session;

template <class Body>
rocblas_status in_session(Body&& body) {
    return rocblas_call([&] {
        const std::scoped_lock lock(session_mutex);
        insist(session.has_value(), fault::internal, "rocsolver_log_begin has not been called");
        body();
    });
}

}  // namespace

profiled_call::~profiled_call() {
    guard([&] {
        const std::scoped_lock lock(session_mutex);
        if (!session || !session->profiling) return;
        log_session::tally& total = session->routines[routine_];
        ++total.calls;
        total.time += std::chrono::steady_clock::now() - start_;
    });
}

extern "C" {

rocblas_status rocsolver_log_begin() {
    return rocblas_call([] {
        const std::scoped_lock lock(session_mutex);
        insist(!session, fault::internal, "rocsolver_log_begin has been called already");
        session = log_session();
    });
}

rocblas_status rocsolver_log_end() {
    return in_session([] {
        session->write();
        session.reset();
    });
}

rocblas_status rocsolver_log_set_layer_mode(rocblas_layer_mode_flags layer_mode) {
    return in_session([&] { session->profiling = (layer_mode & rocblas_layer_mode_log_profile) != 0; });
}

// No routine here calls another, so there is only one level to show.
rocblas_status rocsolver_log_set_max_levels(rocblas_int max_levels) {
    return in_session([&] { insist(max_levels > 0, fault::value, "max_levels must be positive"); });
}

rocblas_status rocsolver_log_restore_defaults() { return rocsolver_log_set_layer_mode(rocblas_layer_mode_none); }

rocblas_status rocsolver_log_write_profile() {
    return in_session([] { session->write(); });
}

rocblas_status rocsolver_log_flush_profile() {
    return in_session([] {
        session->write();
        session->routines.clear();
    });
}

}  // extern "C"
}  // namespace trivet::compat
