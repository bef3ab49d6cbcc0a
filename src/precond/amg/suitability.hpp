// Which coarsening suits a matrix with one unknown a node.
#pragma once

#include "precond/amg/level.hpp"

namespace trivet::precond::amg {

/// Whether classical levels would be dense, and aggregates lose nothing beside them. May wait.
template <class W>
bool suits_aggregation(const level<W>& finest, const level_summary& summary, bool hermitian);

}  // namespace trivet::precond::amg
