// The Galerkin product P^H A P, which is the next level's matrix. Both wait.
#pragma once

#include "precond/amg/level.hpp"

namespace trivet::precond::amg {

/// Nothing if a product would have over `most` entries.
template <class W>
std::optional<level<W>> galerkin_product(level<W>& fine, std::int64_t most);

/// The same for new values, on a level that exists. It keeps the patterns for the next time.
template <class W>
void renew_galerkin_product(level<W>& fine, level<W>& coarse);

}  // namespace trivet::precond::amg
