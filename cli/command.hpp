// What a subcommand is made of. Each is one file that holds a `command`; nothing else needs to list it.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/host_matrix.hpp"
#include "named_files.hpp"
#include "report.hpp"
#include "trivet/context.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name
class App;
}

namespace trivet::cli {

/// What the options that every subcommand takes have chosen.
struct settings {
    context ctx;
    bool single;
    /// What a lone triangle in a file stands for, or nothing.
    std::string symmetry = {};

    double epsilon() const {
        return single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
    }
    /// The least positive number with all its digits.
    double tiny() const { return single ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min(); }
    double default_tolerance() const { return single ? 1e-4 : 1e-8; }

    /// Calls body.template operator()<T>() with the scalar type of the work.
    template <class Body>
    auto with_scalar(bool is_complex, Body body) const {
        if (!is_complex) return single ? body.template operator()<float>() : body.template operator()<double>();
        return single ? body.template operator()<std::complex<float>>()
                      : body.template operator()<std::complex<double>>();
    }
    /// Uploads `a`, with 32-bit indices if they can hold it, validates it, and calls `body` with its view.
    template <class Body>
    auto with_matrix(const io::host_csr& a, bool is_complex, Body body) const {
        return with_scalar(is_complex, [&]<class T>() {
            const auto run = [&](const auto& stored) {
                validate(ctx, stored.cview());
                return body(stored.cview());
            };
            return io::fits<std::int32_t>(a) ? run(io::upload<T, std::int32_t>(ctx, a))
                                             : run(io::upload<T, std::int64_t>(ctx, a));
        });
    }
};

/// "I:J" on the command line counts from 1 and includes both ends. This counts from 0.
struct index_range {
    std::int64_t first, count;
};

/// "LO:HI" on the command line: (lower, upper].
struct value_range {
    double lower, upper;
};

/// Declares options. It keeps CLI11, which is slow to compile, in one file. Targets must outlive the parsing.
/// `names` is as "-o,--output", or a word alone for a positional argument. `shape` stands for the value in the help.
class options {
public:
    enum class need { optional, required };

    options(CLI::App& app, named_files& files) : app_(app), files_(files) {}

    void flag(const char* names, bool& target, const char* help);
    void text(const char* names, const char* shape, std::string& target, const std::string& help,
              need = need::optional);
    /// A file to read, and one to write. They pass `check_outputs` before the work starts.
    void input(const char* names, const char* shape, std::string& target, const std::string& help,
               need = need::optional);
    void output(const char* names, const char* shape, content holds, std::string& target, const std::string& help,
                need = need::optional);
    /// In any letter case. The choice is required unless `target` holds a default.
    void choice(const char* names, const std::vector<std::string>& choices, std::string& target, const char* help);
    void operation(op& target);
    void integer(const char* names, const char* shape, std::optional<std::int64_t>& target, std::int64_t least,
                 std::int64_t most, const char* help);
    /// Finite, and not negative.
    void tolerance(const char* names, std::optional<double>& target, const char* help);
    void range(const char* names, std::optional<index_range>& target, const char* help);
    void range(const char* names, std::optional<value_range>& target, const char* help);

private:
    CLI::App& app_;
    named_files& files_;
};

/// Throws `failure` if the mathematics fails, and trivet::error for bad input.
using action = std::function<void(const settings&, report&)>;

/// Adds itself to `all`, so define it at namespace scope.
struct command {
    /// @param place orders the list in the help.
    /// @param declare declares the options, and returns what to do once they are parsed.
    command(int place, const char* name, const char* summary, action (*declare)(options&))
        : place(place), name(name), summary(summary), declare(declare) {
        all().push_back(this);
    }
    static std::vector<const command*>& all() {
        static std::vector<const command*> commands;
        return commands;
    }

    int place;
    const char* name;
    const char* summary;
    action (*declare)(options&);
};

}  // namespace trivet::cli
