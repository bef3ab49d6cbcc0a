#include "runtime/blas.hpp"

#include <pthread.h>

#include <mutex>
#include <utility>

namespace trivet::core {
namespace {

/// What an OpenBLAS with threads of its own has for the whole process.
struct shared_setting {
    std::mutex mutex;
    int holders = 0, callers_threads = 1;

    void restore() const {
        // Anything but 1 is a choice that the caller has made since.
        if (callers_threads > 1 && openblas_get_num_threads() == 1) openblas_set_num_threads(callers_threads);
    }
};
constinit shared_setting setting;

/// The threads that hold the setting do not follow into a child.
[[gnu::constructor]] void restore_after_fork() {
    pthread_atfork([] { setting.mutex.lock(); }, [] { setting.mutex.unlock(); },
                   [] {
                       if (std::exchange(setting.holders, 0) > 0) setting.restore();
                       setting.mutex.unlock();
                   });
}

// Which build is loaded shows only at run time, since they share a soname.
bool has_own_threads() { return openblas_get_parallel() == OPENBLAS_THREAD; }

}  // namespace

single_threaded_blas::single_threaded_blas() {
    omp_set_num_threads(1);  // until the region ends
    if (!has_own_threads()) return;
    const std::scoped_lock lock(setting.mutex);
    if (setting.holders++ > 0) return;
    setting.callers_threads = openblas_get_num_threads();
    if (setting.callers_threads > 1) openblas_set_num_threads(1);
}

single_threaded_blas::~single_threaded_blas() {
#ifndef BLAS_SYMBOL_PREFIX  // the wheel's copy is trivet's alone: NumPy and SciPy each have another
    if (!has_own_threads()) return;
    const std::scoped_lock lock(setting.mutex);
    if (--setting.holders == 0) setting.restore();
#endif
}

}  // namespace trivet::core
