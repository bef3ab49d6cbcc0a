// The benchmark's results, as a table and as JSON.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "types.hpp"

namespace trivet::bench {

using facts = std::vector<std::pair<std::string, double>>;

struct outcome {
    double ms = 0;
    std::size_t workspace = 0;
    facts details = {};
    /// Why there is no time.
    std::string fault = {};
};

/// A routine fills in the members down to `flops`, and the harness the rest.
struct row {
    std::string routine;
    /// Tells a routine's rows for one workload apart: "transposed", "block-4".
    std::string variant;
    std::string workload;
    /// Rows of one routine, variant, peer and set get a summary.
    std::string set;
    types type = {};
    /// The fewest bytes that the job must move, and the operations that it must do; 0 where that says nothing.
    double bytes = 0, flops = 0;

    /// 0 on a GPU.
    int threads = 0;
    std::string peer = {};
    outcome ours = {}, theirs = {};

    bool has_ratio() const { return ours.ms > 0 && theirs.ms > 0; }
    double ratio() const { return theirs.ms / ours.ms; }
};

class report {
public:
    /// Prints the heading.
    report(std::string device, double copy_gbs);

    /// Prints the row at once, so that an interrupted run still tells something.
    void add(const row& r);
    /// Whether trivet failed a check anywhere.
    bool failed() const;
    void print_summary() const;
    std::string json() const;

private:
    std::string device_;
    double copy_gbs_;
    std::vector<row> rows_;
};

}  // namespace trivet::bench
