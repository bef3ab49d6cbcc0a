#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>

#include "harness.hpp"

namespace trivet::bench {
namespace {

struct command_line {
    settings options;
    std::vector<std::string> routines;
    std::string device = "auto", scalar = "double", json;
    int index_bits = 32;
    std::vector<int> threads = {0};
};

void describe(CLI::App& app, command_line& c) {
    std::vector<std::string> names;
    for (const routine& r : routines()) names.push_back(r.name);
    const auto list = [](CLI::Option* option) { return option->delimiter(',')->allow_extra_args(false); };
    app.add_option("routines", c.routines, "What to measure; without any, the kernels")->check(CLI::IsMember(names));
    app.add_option("--device", c.device)->check(CLI::IsMember({"auto", "cpu", "gpu"}))->capture_default_str();
    app.add_option("--matrix", c.options.matrices,
                   "A file, a folder of .npz files, a generated problem, or a set: meshes, graphs, awkward, real, "
                   "generated (the first two), "
                   "irregular (the middle two), all (those four) or systems. May be repeated")
        ->allow_extra_args(false);
    app.add_option("--data", c.options.data, "The folder that holds the real set in sparse/")
        ->check(CLI::ExistingDirectory);
    app.add_option("--json", c.json, "Writes the results to this file too");
    app.add_option("--scalar", c.scalar)
        ->check(CLI::IsMember({"float", "double", "complex-float", "complex-double"}))
        ->capture_default_str();
    app.add_option("--index", c.index_bits, "Bits")->check(CLI::IsMember({32, 64}))->capture_default_str();
    list(app.add_option("--threads", c.threads, "CPU threads, or several counts: 1,4,16"))->check(CLI::Range(1, 1024));
    list(app.add_option("--variant", c.options.variants, "Only these variants, as the table names them"));
    list(app.add_option("--peer", c.options.peers, "Only these peers, or none"));
    app.add_option("--repeats", c.options.repeats, "The runs whose median is taken")
        ->check(CLI::Range(1, 10000))
        ->capture_default_str();
}

std::vector<routine> chosen_routines(const command_line& c) {
    std::vector<routine> chosen;
    for (const std::string& name : c.routines) chosen.push_back(*std::ranges::find(routines(), name, &routine::name));
    if (chosen.empty())
        std::ranges::copy_if(routines(), std::back_inserter(chosen), [&](const routine& r) {
            return r.by_default && (r.on_matrix || c.options.matrices.empty());
        });
    return chosen;
}

/// A failure costs one row, and not the rest of the run.
void attempt(report& results, row heading, const std::function<void()>& body) {
    try {
        body();
    } catch (const error& failure) {
        if (failure.code() == errc::device_failure) throw;
        heading.ours.fault = failure.what();
        results.add(heading);
    }
}

/// Workload by workload, so that each is made once and only one is held.
void run_sparse(const std::vector<routine>& chosen, const settings& options, std::vector<session>& sessions,
                report& results) {
    const bool named = !options.matrices.empty();
    for (workload& listed :
         find_workloads(named ? options.matrices : std::vector<std::string>{"all", "systems"}, options.data)) {
        workload w = std::move(listed);
        for (const routine& r : chosen) {
            if (!r.on_matrix || !(named || std::ranges::count(r.sets, w.set()) > 0)) continue;
            attempt(results, {r.name, "", w.name(), w.set()}, [&] {
                if (w.set() == "real" && w.matrix().rows != w.matrix().cols) return;
                for (session& s : sessions) r.on_matrix(s, w);
            });
        }
    }
}

int run(command_line& c) {
    c.options.type = {c.scalar.ends_with("double"), c.scalar.starts_with("complex"), c.index_bits == 64};
    const bool on_gpu = c.device == "gpu" || (c.device == "auto" && instruments::for_gpu && gpu_available());
    std::vector<context> contexts;
    if (on_gpu)
        contexts.push_back(context::gpu());
    else
        for (const int threads : c.threads) contexts.push_back(context::cpu(threads));
    if (on_gpu && !instruments::for_gpu) throw error(errc::no_device, "this program measures only CPUs");
    if (!c.json.empty() && !std::ofstream(c.json, std::ios::app)) throw error(errc::io, "cannot write " + c.json);

    const auto tools = on_gpu ? instruments::for_gpu() : std::make_unique<instruments>();
    const context& widest = *std::ranges::max_element(contexts, {}, &context::threads);
    report results(widest.name(), tools->copy_bandwidth(widest));
    std::vector<session> sessions;
    sessions.reserve(contexts.size());
    for (const context& ctx : contexts) sessions.emplace_back(ctx, c.options, *tools, results);

    const std::vector<routine> chosen = chosen_routines(c);
    run_sparse(chosen, c.options, sessions, results);
    for (const routine& r : chosen)
        for (session& s : sessions)
            if (r.on_its_own) attempt(results, {r.name, "", "", ""}, [&] { r.on_its_own(s); });

    results.print_summary();
    if (!c.json.empty() && !(std::ofstream(c.json) << results.json() << std::flush))
        throw error(errc::io, "cannot write " + c.json);
    return results.failed() ? 1 : 0;
}

}  // namespace
}  // namespace trivet::bench

int main(int argc, char** argv) try {
    CLI::App app("Times trivet beside other libraries, after checking the results of both.");
    trivet::bench::command_line choices;
    describe(app, choices);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& usage) {
        return app.exit(usage) == 0 ? 0 : 2;
    }
    return run(choices);
} catch (const std::exception& failure) {
    std::fprintf(stderr, "trivet-bench: %s\n", failure.what());
    return 2;
}
