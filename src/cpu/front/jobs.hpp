// Hands the jobs of a plan to threads.
#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "core/front/plan.hpp"
#include "cpu/front/tickets.hpp"

namespace trivet::cpu {

struct reporter : backend {
    reporter(const backend& cpu, const char* name) : backend(cpu), stage(name) {}
    void operator()(std::int64_t done, std::int64_t total) {
        using namespace std::chrono_literals;
        const auto now = std::chrono::steady_clock::now();
        if (!device().listener || now - last < 20ms) return;
        last = now;
        device().listener(stage, done, total);
    }
    const char* stage;
    std::chrono::steady_clock::time_point last = {};
};

/// Calls work(the thread's worker, tasks) for each job, and reports to the monitor meanwhile.
template <class Worker, class Job, class Work>
void run_jobs(const backend& cpu, const Job& job, const char* stage, bool reversed, const Work& work) {
    const core::front_plan& plan = job.plan;
    const int threads = cpu.threads_for(plan.job_count, 1);
    tickets crew;
    reporter report(cpu, stage);
    report(0, plan.job_count);
    std::vector<std::optional<Worker>> workers(threads);
    crew.run(cpu, threads, plan.job_count, [&](std::int64_t thread, std::int64_t ticket) {
        if (!workers[thread]) workers[thread].emplace(cpu, job, crew);
        if (thread == 0) report(ticket, plan.job_count);
        const core::front_job drawn = plan.jobs[reversed ? plan.job_count - 1 - ticket : ticket];
        work(*workers[thread], std::span(plan.tasks + drawn.first, drawn.count));
    });
}

}  // namespace trivet::cpu
