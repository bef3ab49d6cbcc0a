#include "runtime/cpu.hpp"

#include <fmt/core.h>
#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <exception>

#include "trivet/error.hpp"

namespace trivet::cpu {
namespace {

/// A forked child inherits GCC's record of the OpenMP threads but not the threads, and waits for them for ever. So the
/// forking thread ends its team first. Parent and child each start a new one when they need it.
[[gnu::constructor]] void end_threads_before_fork() {
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

int team_of(int wanted, int threads) {
    thread_local int largest = 1;
    if (wanted > 1) largest = std::max(wanted, std::min(largest, threads));
    return wanted > 1 ? largest : 1;
}

class host_device final : public detail::device {
public:
    std::string name() const override { return fmt::format("CPU, {} thread{}", threads, threads == 1 ? "" : "s"); }
    void synchronize() override {}

    void* allocate(std::size_t bytes) override {
        // Large arrays ask for huge pages: a fault every 4 kB costs more than the pass that fills them.
        constexpr std::size_t huge_page = std::size_t{2} << 20;
        const bool large = bytes >= 2 * huge_page;
        void* memory = nullptr;
        if (posix_memalign(&memory, large ? huge_page : 64, bytes) != 0)
            throw error(errc::out_of_memory, fmt::format("trivet: out of host memory: {} bytes were asked for", bytes));
        if (large) madvise(memory, bytes, MADV_HUGEPAGE);
        return memory;
    }
    void deallocate(void* memory) noexcept override { std::free(memory); }
    void copy(void* to, const void* from, std::size_t bytes) override {
        in_shares(bytes, [&](std::size_t at, std::size_t length) {
            std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, length);
        });
    }
    void fill_bytes(void* to, unsigned char byte, std::size_t bytes) override {
        in_shares(bytes,
                  [&](std::size_t at, std::size_t length) { std::memset(static_cast<char*>(to) + at, byte, length); });
    }

private:
    template <class Body>
    void in_shares(std::size_t bytes, const Body& body) const {
        constexpr std::size_t bytes_for_a_thread = 256 << 10;
        const auto parts = static_cast<int>(std::min<std::size_t>(bytes / bytes_for_a_thread, threads));
        if (parts <= 1) return body(0, bytes);
#pragma omp parallel for schedule(static, 1) num_threads(team_of(parts, threads))
        for (int part = 0; part < parts; ++part) {
            const std::size_t share = bytes / parts, at = part * share;
            body(at, part + 1 < parts ? share : bytes - at);
        }
    }
};

}  // namespace

int backend::team(int wanted) const { return team_of(wanted, threads()); }

void backend::share_out(const char* stage, std::int64_t count, int threads,
                        const std::function<void(std::int64_t)>& part) const {
    const monitor& listener = device().listener;
    std::atomic<std::int64_t> next = 0, done = 0;
    std::exception_ptr thrown;
#pragma omp parallel num_threads(team(threads))
    for (std::int64_t k = 0; omp_get_thread_num() < threads && (k = next++) < count;) {
        part(k);
        if (!listener) continue;
        const std::int64_t finished = ++done;
        try {
            if (omp_get_thread_num() == 0) listener(stage, finished, count);
        } catch (...) {
            thrown = std::current_exception();
            next = count;
        }
    }
    if (thrown) std::rethrow_exception(thrown);
}

std::shared_ptr<detail::device> open_device(int threads) {
    auto host = std::make_shared<host_device>();
    host->threads = threads > 0 ? threads : omp_get_max_threads();
    return host;
}

}  // namespace trivet::cpu
