// Options from text, for the faces that have no structs.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "runtime/checks.hpp"
#include "trivet/factorize.hpp"
#include "trivet/solve.hpp"

namespace trivet {
namespace {

/// The values that text may name: those from 0 to `last`.
template <class Enum>
std::vector<Enum> up_to(Enum last) {
    std::vector<Enum> all;
    for (int k = 0; k <= static_cast<int>(last); ++k) all.push_back(static_cast<Enum>(k));
    return all;
}
template <class Enum>
std::vector<Enum> joined(std::vector<Enum> first, const std::vector<Enum>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}
auto values_of(krylov /*tag*/) { return joined(up_to(krylov::automatic), krylov_methods()); }
auto values_of(preconditioner /*tag*/) { return joined(up_to(preconditioner::none), preconditioners()); }
auto values_of(ordering /*tag*/) { return up_to(ordering::multicolour); }
auto values_of(factor_form /*tag*/) { return up_to(factor_form::eisenstat); }
auto values_of(amg_coarsening /*tag*/) { return up_to(amg_coarsening::aggregation); }
auto values_of(amg_smoother /*tag*/) { return up_to(amg_smoother::ilu0); }
auto values_of(schur_approximation /*tag*/) { return up_to(schur_approximation::commutator); }
auto values_of(lu_ordering /*tag*/) { return up_to(lu_ordering::nested_dissection); }
auto values_of(factorization_kind /*tag*/) { return up_to(factorization_kind::lu); }
auto values_of(uplo /*tag*/) { return up_to(uplo::upper); }
const char* name_of(uplo part) { return part == uplo::lower ? "lower" : "upper"; }

template <class Options>
void set_in(Options& options, std::string_view name, std::string_view value);

/// Is shown every option in turn, and sets the one that has its name.
class setter {
public:
    setter(std::string_view name, std::string_view text) : name_(name), text_(text) {}

    template <class Value>
    void operator()(const char* name, Value& value, const char* meaning = "") {
        known.push_back({name, meaning});
        if (name != name_) return;
        value = parse(value);
        done_ = true;
    }
    /// A struct whose members' names follow a prefix. `pattern` is the prefix and three dots.
    template <class Options>
    void nested(const char* pattern, Options& options) {
        known.push_back({pattern, ""});
        const std::string_view prefix(pattern, std::string_view(pattern).find('.'));
        if (!name_.starts_with(prefix)) return;
        set_in(options, name_.substr(prefix.size()), text_);
        done_ = true;
    }
    void finish() const {
        std::vector<const char*> names(known.size());
        std::ranges::transform(known, names.begin(), &option_info::name);
        require(done_, "set_option", "there is no option '{}'; use {}", name_, fmt::join(names, ", "));
    }

    std::vector<option_info> known;

private:
    template <class Value>
    std::optional<Value> parse(std::optional<Value> /*tag*/) const {
        return text_ == "auto" ? std::nullopt : std::optional(parse(Value{}));
    }
    bool parse(bool /*tag*/) const {
        const bool yes = text_ == "true" || text_ == "1";
        require(yes || text_ == "false" || text_ == "0", "set_option", "{} is '{}'; use true or false", name_, text_);
        return yes;
    }
    template <class Value>
    Value parse(Value value) const {
        if constexpr (std::is_enum_v<Value>) {
            std::vector<const char*> names;
            for (const Value candidate : values_of(value))
                if (names.emplace_back(name_of(candidate)) == text_) return candidate;
            fail(errc::invalid_argument, "set_option", "{} is '{}'; use {}", name_, text_, fmt::join(names, ", "));
        } else {
            const auto [end, status] = std::from_chars(text_.begin(), text_.end(), value);
            require(status == std::errc{} && end == text_.end(), "set_option", "{} is '{}', which is not {} in range",
                    name_, text_, std::is_integral_v<Value> ? "a whole number" : "a number");
            return value;
        }
    }

    std::string_view name_, text_;
    bool done_ = false;
};

void show(amg_options& o, setter& set) {
    set("block_size", o.block_size, "The unknowns of a node");
    set("coarsening", o.coarsening, "auto, classical or aggregation");
    set("smoother", o.smoother, "auto, jacobi, chebyshev or ilu0");
    set("sweeps", o.sweeps, "The smoother's steps before the coarse correction, and after it");
    set("strength", o.strength, "The share of a row's largest coupling that makes one strong");
    set("max_levels", o.max_levels, "The most levels, with the finest");
    set("coarse_rows", o.coarse_rows, "Coarsening ends at so many rows");
    set("single_precision", o.single_precision, "Whether the levels are stored in single precision");
}

void show(lu_options& o, setter& set) {
    set("ordering", o.order, "auto, natural, row_minimum_degree, minimum_degree or nested_dissection");
    set("pivot_threshold", o.pivot_threshold, "The share of a row's largest entry that makes the diagonal its pivot");
    set("drop_tolerance", o.drop_tolerance, "ilut drops entries below this share of their row's largest");
    set("fill_factor", o.fill_factor, "ilut keeps about so many times the entries of A at most");
    set("max_bytes", o.max_bytes, "The memory that the factors may take");
}

void show(factorize_options& o, setter& set) {
    set("kind", o.kind);
    set("triangle", o.triangle);
    set("complex_symmetric", o.complex_symmetric);
    set("one_solve", o.one_solve);
    set("tolerance", o.tolerance);
    set("accept_nearly_singular", o.accept_nearly_singular);
    show(o.lu, set);
}

void show(factor_options& o, setter& set) {
    set("sweeps", o.sweeps);
    set("single_precision", o.single_precision);
    set("shift", o.shift);
}

void show(block_options& o, setter& set) {
    set("precond", o.precond);
    set.nested("amg_...", o.amg);
    set.nested("lu_...", o.lu);
    set.nested("factors_...", o.factors);
}

void show(schur_options& o, setter& set) {
    set("split", o.split);
    set("approximation", o.approximation);
    set.nested("first_...", o.first);
    set.nested("second_...", o.second);
}

template <class Options>
std::vector<option_info> names_in(Options unused) {
    setter set("", "");
    show(unused, set);
    return set.known;
}

template <class Options>
void set_in(Options& options, std::string_view name, std::string_view value) {
    setter set(name, value);
    show(options, set);
    set.finish();
}

}  // namespace

std::vector<option_info> amg_option_names() { return names_in(amg_options{}); }
std::vector<option_info> lu_option_names() { return names_in(lu_options{}); }
void set_option(amg_options& options, std::string_view name, std::string_view value) { set_in(options, name, value); }
void set_option(lu_options& options, std::string_view name, std::string_view value) { set_in(options, name, value); }
void set_option(schur_options& options, std::string_view name, std::string_view value) { set_in(options, name, value); }
void set_option(factorize_options& options, std::string_view name, std::string_view value) {
    set_in(options, name, value);
}

void set_option(solve_options& options, std::string_view name, std::string_view value) {
    setter set(name, value);
    set("method", options.strategy.method);
    set("precond", options.strategy.precond);
    set("ordering", options.strategy.order);
    set("form", options.strategy.form);
    set("rtol", options.rtol);
    set("atol", options.atol);
    set("max_iterations", options.max_iterations);
    set("restart", options.restart);
    set("use_guess", options.use_guess);
    set("sweeps", options.sweeps);
    set("single_precision_factors", options.single_precision_factors);
    set("shift", options.shift);
    set("check_scaled_residual", options.check_scaled_residual);
    set("run_to_limit", options.run_to_limit);
    set("repeatable", options.repeatable);
    set.nested("amg_...", options.amg);
    set.nested("lu_...", options.lu);
    set.nested("schur_...", options.schur);
    set.finish();
}

}  // namespace trivet
