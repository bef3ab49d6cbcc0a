// What a routine's file needs to add rows to trivet-bench, and a peer's file to be timed beside it.
//
// A routine defines a struct for its problem, which holds the inputs and the outputs that trivet and its peers share.
// It registers with `add_routine` and calls `session::compare`. Peers register for that struct with `add_peer`.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "instruments.hpp"
#include "report.hpp"
#include "types.hpp"
#include "workload.hpp"

namespace trivet::bench {

/// One implementation, made ready: descriptors, buffers and analysis exist. Its closures own them.
struct contender {
    /// What is timed. On a GPU it works on the default stream.
    std::function<void()> run;
    std::size_t workspace = 0;
    /// Untimed, before every run: restores the inputs that `run` overwrites.
    std::function<void()> reset = {};
    /// More figures for the row, asked for after the timing. A peer's names get the prefix "peer_".
    std::function<facts()> details = {};
    /// For a peer that cannot run here: its time from another run, in place of `run`.
    double recorded_ms = 0;
};

/// How each contender's result is checked before it is timed.
struct judge {
    /// Spoils the outputs, so that nobody passes on an earlier result.
    std::function<void()> poison;
    /// What is wrong with the outputs; empty if nothing is.
    std::function<std::string()> fault;
};

class session;

enum class runs_on { cpu, gpu };

template <class Problem>
struct peer {
    std::string name;
    runs_on device;
    /// Nothing where the peer does not offer this type or size.
    std::function<std::optional<contender>(session&, const Problem&)> prepare;
};

template <class Problem>
std::vector<peer<Problem>>& peers() {
    static std::vector<peer<Problem>> all;
    return all;
}

/// For an initialiser at namespace scope: `const bool added = add_peer<my_problem>({"cuBLAS", runs_on::gpu, prepare});`
template <class Problem>
bool add_peer(peer<Problem> p) {
    peers<Problem>().push_back(std::move(p));
    return true;
}

/// Has one of the two functions.
struct routine {
    std::string name;
    /// Called for each sparse workload of `sets`, or for each that the user named.
    std::function<void(session&, workload&)> on_matrix = {};
    std::vector<std::string> sets = {};
    /// Called once, for a routine that has workloads of its own.
    std::function<void(session&)> on_its_own = {};
    /// Whether it runs when no routine is named.
    bool by_default = true;
};

std::vector<routine>& routines();
/// For an initialiser at namespace scope, as `add_peer`.
bool add_routine(routine r);

/// The command line's choices.
struct settings {
    types type;
    std::vector<std::string> matrices;
    /// Empty if none was given.
    std::string data;
    /// Empty for all.
    std::vector<std::string> variants, peers;
    int repeats = 9;
};

/// Measures on one context.
class session {
public:
    session(context ctx, const settings& options, instruments& tools, report& results);

    const context& ctx() const { return ctx_; }
    const settings& options() const { return options_; }
    /// The chosen types, made complex for a complex matrix.
    types types_for(const workload& w) const;
    /// Whether the user wants rows of this variant.
    bool wants(const std::string& variant) const;
    /// The context's memory as the host can read it, until the next call. Waits.
    const void* on_host(const void* memory, std::size_t bytes) { return tools_.on_host(memory, bytes); }

    /// The most memory of the context that `run` holds at once, beyond what was held before.
    double peak_bytes(const std::function<void()>& run) { return tools_.peak_bytes(ctx_, run); }
    /// Milliseconds: the median of three runs after a warm-up. For figures beside the main one, such as an analysis.
    double time_aside(const std::function<void()>& run);

    /// Checks and times trivet and then each peer of this problem, and reports a row for each peer.
    template <class Problem>
    void compare(const row& heading, const Problem& problem, const judge& check, const contender& ours) {
        std::vector<rival> rivals;
        for (const peer<Problem>& p : peers<Problem>())
            if ((p.device == runs_on::gpu) == ctx_.is_gpu())
                rivals.push_back({p.name, [&] { return p.prepare(*this, problem); }});
        compare(heading, check, ours, rivals);
    }

private:
    struct rival {
        std::string name;
        std::function<std::optional<contender>()> prepare;
    };

    void compare(row heading, const judge& check, const contender& ours, const std::vector<rival>& rivals);
    outcome measure(const std::string& who, const judge& check, const contender& c);
    double time_once(const contender& c);
    double median_time(const contender& c, int repeats);

    context ctx_;
    const settings& options_;
    instruments& tools_;
    report& results_;
    std::set<std::string> warm_;
};

}  // namespace trivet::bench
