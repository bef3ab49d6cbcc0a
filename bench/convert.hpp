// The conversions as trivet and its peers are given them.
#pragma once

#include "harness.hpp"

namespace trivet::bench {

/// Where a contender has left its result: the arrays of CSC, or of BSR with `nnz` row-major blocks.
struct converted {
    any_csr arrays = {};
    std::shared_ptr<void> owner = {};
};

/// On a GPU, contenders write to the arrays of `result`. On a CPU the peers can only allocate their own, so there every
/// conversion allocates, in its time, and replaces `result`; freeing the last one is not timed.
struct conversion {
    any_csr a;
    converted* result;

    /// For `contender::reset` on a CPU.
    std::function<void()> release() const {
        return [r = result] { r->owner.reset(); };
    }
};

struct csr2csc_problem : conversion {};

struct csr2bsr_problem : conversion {
    int block;
};

}  // namespace trivet::bench
