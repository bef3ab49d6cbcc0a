#include "instruments.hpp"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <string>

#include "trivet/buffer.hpp"

namespace trivet::bench {

double instruments::milliseconds(const std::function<void()>& run) {
    const auto start = std::chrono::steady_clock::now();
    run();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double instruments::peak_bytes(const context& /*ctx*/, const std::function<void()>& run) {
    const auto high_water = [] {
        std::ifstream status("/proc/self/status");
        std::string word;
        double kibibytes = 0;
        while (status >> word && word != "VmHWM:") {
        }
        status >> kibibytes;
        return 1024 * kibibytes;
    };
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << 5;  // lowers the mark to what is resident
    const double before = high_water();
    run();
    return high_water() - before;
}

double instruments::copy_bandwidth(const context& ctx) {
    // Past the largest cache, and on a GPU long enough to hide the launch.
    const std::int64_t bytes = std::int64_t{ctx.is_gpu() ? 1024 : 256} << 20, part = bytes / ctx.threads();
    buffer<std::byte> from(ctx, bytes), to(ctx, bytes);
    const auto in_parts = [&](const auto& body) {
#pragma omp parallel for num_threads(ctx.threads())
        for (int t = 0; t < ctx.threads(); ++t) body(t * part);
    };
    in_parts([&](std::int64_t at) { ctx.fill_bytes(from.data() + at, 0x5a, part); });
    std::array<double, 9> times{};
    for (double& time : times)
        time = milliseconds([&] { in_parts([&](std::int64_t at) { ctx.copy(&to[at], &from[at], part); }); });
    std::ranges::sort(times);
    return 2e-6 * static_cast<double>(bytes) / times[times.size() / 2];
}

}  // namespace trivet::bench
