// Parses the command line, runs one subcommand, and turns its outcome into a report and an exit status.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <csignal>
#include <iostream>
#include <list>

#include "command.hpp"
#include "io/generate.hpp"
#include "run.hpp"

namespace trivet::cli {
namespace {

enum exit_status { done = 0, mathematics_failed = 1, bad_usage_or_input = 2 };

template <class T>
std::optional<T> parse(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    T value{};
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (status != std::errc{} || end != text.data() + text.size()) return {};
    return value;
}

template <class T>
std::pair<std::optional<T>, std::optional<T>> parse_pair(std::string_view text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) return {};
    return {parse<T>(text.substr(0, colon)), parse<T>(text.substr(colon + 1))};
}

/// `take` stores the option's value, and says whether it is what was `expected`.
CLI::Option* add(CLI::App& app, const char* names, const std::string& shape, const std::string& help,
                 const std::string& expected, const std::function<bool(const std::string&)>& take) {
    const auto store = [=](const std::string& text) {
        if (!take(text)) throw CLI::ValidationError(fmt::format("{} is '{}'; give {}", names, text, expected));
    };
    return app.add_option_function<std::string>(names, store, help)->type_name(shape);
}

/// The options that every subcommand takes.
struct common {
    std::string device = "auto", precision = "double", symmetry;
    bool json = false;

    void declare(options& o) {
        o.choice("--device", {"auto", "cpu", "gpu"}, device, "Where to work; auto takes a GPU if there is one");
        o.choice("--precision", {"single", "double"}, precision, "A complex file makes it complex");
        o.text("--symmetry", "general|symmetric|skew-symmetric|hermitian", symmetry,
               "What a file that holds one triangle of a matrix stands for");
        o.flag("--json", json, "Print the report as one JSON object");
    }

    settings open(report& out) const {
        settings s{context::cpu(), precision == "single", symmetry};
        std::string why = device == "auto" ? " (chosen by auto)" : "", no_gpu;
        try {
            if (device != "cpu") s.ctx = context::gpu();
        } catch (const error& e) {
            if (e.code() != errc::no_device) throw;
            if (device == "gpu") throw error(e.code(), fmt::format("{}; or use --device cpu", e.what()));
            s.ctx = context::automatic();  // another card may serve
            if (!s.ctx.is_gpu()) {
                why = " (chosen by auto, which found no GPU)";
                no_gpu = e.what();
            }
        }
        out.line("device", fmt::format("{}{}, {} precision", s.ctx.name(), why, precision));
        if (!no_gpu.empty()) {
            out.line("", no_gpu);
            out.field("no_gpu", no_gpu);
        }
        out.field("device", s.ctx.is_gpu() ? "gpu" : "cpu");
        out.field("device_name", s.ctx.name());
        out.field("precision", precision);
        return s;
    }
};

int complain(exit_status status, std::string_view message) {
    std::cerr << (message.starts_with("trivet") ? "" : "trivet: ") << message << '\n';
    return status;
}

int run(const action& work, const common& chosen) {
    report out;
    std::optional<std::string> cause;
    try {
        work(chosen.open(out), out);
    } catch (const failure& e) {
        cause = e.what();
    } catch (const wrong_answer& e) {
        cause = e.what();
    }
    out.field("ok", !cause);
    if (cause) out.field("error", *cause);
    if (!(std::cout << (chosen.json ? out.json() : out.text()) << std::flush))
        return complain(bad_usage_or_input, "cannot write the report to the standard output");
    return cause ? complain(mathematics_failed, *cause) : done;
}

int parse_and_run(int argc, char** argv) {
    CLI::App app("Sparse linear systems and eigenpairs, and the routines under them, on a GPU or the CPU.", "trivet");
    app.set_version_flag("--version", fmt::format("trivet {}", version()));
    app.require_subcommand(0, 1);
    app.footer(fmt::format(
        "A matrix is a Matrix Market, .npz or .npy file, rows of 'row, column, value', or a generated problem:\n  {}\n"
        "A vector may also be a plain or CSV column. A result is written as its name says: .mtx, .npy, .csv or .tsv.\n"
        "Files may be packed, as .gz or .bz2, and an input also as .tar.gz.\n"
        "Rows, columns and indices count from 1, and I:J includes both ends.\n"
        "Exit status: 0 done; 1 the mathematics failed; 2 bad usage or bad input.",
        io::generated_names()));

    common chosen;
    named_files files;
    std::list<std::pair<CLI::App*, action>> actions;
    std::ranges::sort(command::all(), {}, &command::place);
    for (const command* c : command::all()) {
        CLI::App* sub = app.add_subcommand(c->name, c->summary);
        options o(*sub, files);
        actions.emplace_back(sub, c->declare(o));
        chosen.declare(o);
    }
    // `run` computes nothing, and the words after its -- are another program's, which the parser must not read.
    bool report_calls = false;
    CLI::App* launcher = app.add_subcommand("run", "Run a program, with trivet taking over cuSPARSE's calls");
    launcher->add_flag("--report", report_calls, "As the program ends, count the calls taken and those passed on");
    launcher->allow_extras();
    launcher->footer("The program and its arguments follow --, as in\n  trivet run --report -- python solve.py");
    char** const end = argv + argc;
    const bool launches = argc > 1 && argv[1] == launcher->get_name();
    char** const dashes = launches ? std::find(argv, end, std::string_view("--")) : end;
    try {
        app.parse(static_cast<int>(dashes - argv), argv);
    } catch (const CLI::ParseError& e) {
        return app.exit(e) == 0 ? done : bad_usage_or_input;
    }
    if (launcher->parsed()) {
        const bool named = dashes != end && launcher->remaining().empty();
        run_preloaded(named ? dashes + 1 : end, report_calls);
    }
    check_outputs(files);
    for (const auto& [sub, work] : actions)
        if (sub->parsed()) return run(work, chosen);
    std::cerr << app.help();
    return bad_usage_or_input;
}

}  // namespace

void options::flag(const char* names, bool& target, const char* help) { app_.add_flag(names, target, help); }

void options::input(const char* names, const char* shape, std::string& target, const std::string& help, need need) {
    text(names, shape, target, help, need);
    files_.inputs.push_back(&target);
}

void options::output(const char* names, const char* shape, content holds, std::string& target, const std::string& help,
                     need need) {
    text(names, shape, target, help, need);
    files_.outputs.push_back({&target, holds});
}

void options::text(const char* names, const char* shape, std::string& target, const std::string& help, need need) {
    add(app_, names, shape, help, "a word that is not empty", [&](const std::string& text) {
        target = text;
        return !text.empty();
    })->required(need == need::required);
}

void options::choice(const char* names, const std::vector<std::string>& choices, std::string& target,
                     const char* help) {
    const std::string list = CLI::detail::join(choices, "|");
    add(app_, names, list, target.empty() ? help : fmt::format("{} [{}]", help, target), list,
        [&target, choices](const std::string& text) {
            target = CLI::detail::to_lower(text);
            return std::ranges::count(choices, target) > 0;
        })
        ->required(target.empty());
}

void options::operation(op& target) {
    add(app_, "--op", "N|T|C", "As it is, transposed, or conjugated and transposed [N]", "N, T or C",
        [&](const std::string& text) {
            const std::string letter = CLI::detail::to_lower(text);
            target = letter == "t" ? op::transpose : letter == "c" ? op::conjugate_transpose : op::none;
            return target != op::none || letter == "n";
        });
}

void options::integer(const char* names, const char* shape, std::optional<std::int64_t>& target, std::int64_t least,
                      std::int64_t most, const char* help) {
    add(app_, names, shape, help, fmt::format("a whole number from {} to {}", least, most),
        [=, &target](const std::string& text) {
            target = parse<std::int64_t>(text);
            return target && *target >= least && *target <= most;
        });
}

void options::tolerance(const char* names, std::optional<double>& target, const char* help) {
    add(app_, names, "T", help, "a finite number that is not negative", [&](const std::string& text) {
        target = parse<double>(text);
        return target && *target >= 0 && std::isfinite(*target);
    });
}

void options::range(const char* names, std::optional<index_range>& target, const char* help) {
    add(app_, names, "I:J", help, "I:J, two whole numbers with 1 <= I <= J", [&](const std::string& text) {
        const auto [first, last] = parse_pair<std::int64_t>(text);
        if (first && last && 1 <= *first && *first <= *last) target = index_range{*first - 1, *last - *first + 1};
        return target.has_value();
    });
}

void options::range(const char* names, std::optional<value_range>& target, const char* help) {
    add(app_, names, "LO:HI", help, "LO:HI, two numbers with LO < HI; either may be inf or -inf",
        [&](const std::string& text) {
            const auto [lower, upper] = parse_pair<double>(text);
            if (lower && upper && *lower < *upper) target = value_range{*lower, *upper};
            return target.has_value();
        });
}

}  // namespace trivet::cli

int main(int argc, char** argv) {
    using namespace trivet::cli;
    std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes is then an error, reported and cleaned up after
    try {
        return parse_and_run(argc, argv);
    } catch (const std::bad_alloc&) {
        return complain(bad_usage_or_input, "out of host memory; use a smaller problem, or a larger machine");
    } catch (const std::exception& e) {
        return complain(bad_usage_or_input, e.what());
    }
}
