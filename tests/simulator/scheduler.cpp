// Runs the threads of one block in turns. A thread gives way at every warp or block collective, so missing barriers
// show as wrong answers, and a barrier that can never open aborts. Memory ordering and speed are not modelled.
#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "intrinsics.hpp"

thread_local constinit dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace trivet::gpu {
thread_local __align__(16) unsigned char dynamic_shared_bytes[simulator::shared_bytes + 64];
}

namespace simulator {
namespace {

using boost::context::fiber;

enum class status { ready, at_warp, at_block, done };

struct thread {
    fiber paused;
    status now = status::done;
    unsigned mask = 0;
    combiner combine = nullptr;
    std::uint64_t argument = 0, result = 0;
};

struct warp {
    std::array<std::uint64_t, 32> values{};
    unsigned waiting = 0, alive = 0;
};

struct block {
    std::vector<thread> threads;
    std::array<warp, 32> warps;
    fiber scheduler;
    const std::function<void()>* kernel = nullptr;
    unsigned alive = 0, waiting = 0;
    int votes = 0;
};

thread_local constinit block* current = nullptr;

[[noreturn]] void fail(const char* what) {
    std::fprintf(stderr, "simulated GPU, block %u: %s\n", blockIdx.x, what);
    std::abort();
}

void pause() { current->scheduler = std::move(current->scheduler).resume(); }

void open_warp_if_met(unsigned index, unsigned mask) {
    warp& w = current->warps[index];
    const unsigned members = mask & w.alive;
    if ((w.waiting & members) != members) return;
    thread* lanes = &current->threads[std::size_t{index} * 32];
    for (unsigned rest = members; rest; rest &= rest - 1)
        if (lanes[std::countr_zero(rest)].mask != mask) return;
    for (unsigned rest = members; rest; rest &= rest - 1) {
        thread& t = lanes[std::countr_zero(rest)];
        t.result = t.combine(w.values.data(), members, t.argument);
        t.now = status::ready;
    }
    w.waiting &= ~members;
}

void open_block_if_met() {
    if (current->waiting == 0 || current->waiting < current->alive) return;
    for (thread& t : current->threads)
        if (t.now == status::at_block) t.now = status::ready, t.result = current->votes;
    current->waiting = 0;
    current->votes = 0;
}

void finish_thread() {
    const unsigned index = threadIdx.x / 32;
    warp& w = current->warps[index];
    current->threads[threadIdx.x].now = status::done;
    w.alive &= ~(1U << lane());
    --current->alive;
    if (w.waiting) open_warp_if_met(index, current->threads[index * 32 + std::countr_zero(w.waiting)].mask);
    open_block_if_met();
}

fiber new_thread() {
    return fiber(std::allocator_arg, boost::context::fixedsize_stack(128 << 10), [](fiber&& scheduler) -> fiber {
        current->scheduler = std::move(scheduler);
        for (;;) {
            (*current->kernel)();
            finish_thread();
            pause();
        }
    });
}

void run_block(unsigned threads) {
    for (unsigned t = 0; t < threads; ++t) {
        current->threads[t].now = status::ready;
        current->warps[t / 32].alive |= 1U << t % 32;
    }
    for (current->alive = threads; current->alive > 0;) {
        bool ran = false;
        for (unsigned t = 0; t < threads; ++t) {
            thread& next = current->threads[t];
            if (next.now != status::ready) continue;
            threadIdx.x = t;
            next.paused = std::move(next.paused).resume();
            ran = true;
        }
        if (!ran) fail("threads wait at different barriers");
    }
}

}  // namespace

void run(unsigned blocks, unsigned threads, std::size_t dynamic_shared_bytes, const std::function<void()>& kernel) {
    if (!current) current = new block;  // never freed: its fibres are parked in their loops
    while (current->threads.size() < threads) current->threads.push_back({new_thread()});
    current->kernel = &kernel;
    gridDim.x = blocks;
    blockDim.x = threads;
    unsigned char* shared = trivet::gpu::dynamic_shared_bytes;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        std::memset(shared, 0x7b, dynamic_shared_bytes + 64);
        run_block(threads);
        if (std::count(shared + dynamic_shared_bytes, shared + dynamic_shared_bytes + 64, 0x7b) != 64)
            fail("a write past the end of shared memory");
    }
}

std::uint64_t meet_in_warp(unsigned mask, std::uint64_t value, combiner combine, std::uint64_t argument) {
    thread& self = current->threads[threadIdx.x];
    warp& w = current->warps[threadIdx.x / 32];
    self.now = status::at_warp;
    self.mask = mask;
    self.combine = combine;
    self.argument = argument;
    w.values[lane()] = value;
    w.waiting |= 1U << lane();
    open_warp_if_met(threadIdx.x / 32, mask);
    pause();
    return self.result;
}

int meet_in_block(bool vote) {
    thread& self = current->threads[threadIdx.x];
    self.now = status::at_block;
    current->votes += vote;
    ++current->waiting;
    open_block_if_met();
    pause();
    return static_cast<int>(self.result);
}

void yield() { pause(); }

}  // namespace simulator
