// Threads that draw jobs in order, and wait for one another through counters.
#pragma once

#include <atomic>
#include <thread>

#include "cpu/shares.hpp"

namespace trivet::cpu {

class tickets {
public:
    /// Calls work(thread, ticket) for each ticket below `count`. If one throws, the others stop, and this rethrows.
    template <class Work>
    void run(const backend& cpu, int threads, std::int64_t count, const Work& work) {
        std::atomic<std::int64_t> next = 0;
        for_each_part(cpu, threads, threads, [&](std::int64_t thread) {
            try {
                for (std::int64_t ticket = 0; !failed_ && (ticket = next++) < count;) work(thread, ticket);
            } catch (const abandoned&) {  // NOLINT(bugprone-empty-catch): another thread has the cause
            } catch (...) {
                failed_ = true;
                throw;
            }
        });
    }

    /// Until a counter that only earlier tickets raise has reached `least`.
    void await(std::int32_t& counter, std::int32_t least) const {
        // Some microseconds. After that, the thread that has the job may well be off its core.
        constexpr int spins = 8192;
        for (int tries = 0; std::atomic_ref(counter).load(std::memory_order_acquire) < least; tries += tries < spins) {
            if (tries < spins) continue;
            if (failed_) throw abandoned{};
            std::this_thread::yield();
        }
    }
    static void raise(std::int32_t& counter) { std::atomic_ref(counter).fetch_add(1, std::memory_order_release); }

private:
    struct abandoned {};
    std::atomic<bool> failed_ = false;
};

}  // namespace trivet::cpu
