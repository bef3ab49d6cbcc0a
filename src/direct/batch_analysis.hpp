#pragma once

#include "direct/analysis.hpp"

namespace trivet::direct {

struct batch_analysis {
    /// For the `copies` of its problem, down a diagonal. It must cover all entries. Waits.
    /// @throws error with errc::out_of_memory if the factors would not fit, or with errc::too_large.
    explicit batch_analysis(std::shared_ptr<const analysis> single);

    /// Of one system, and of them all.
    std::shared_ptr<const analysis> one, all;
};

}  // namespace trivet::direct
