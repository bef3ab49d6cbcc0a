// Finite differences on n points a side, with zero on the boundary.
#pragma once

#include "io/host_matrix.hpp"

namespace trivet::io {

/// A cube of 8^3 blocks, of which a random quarter conduct 1e6 times as well as the rest. A face takes the harmonic
/// mean.
host_csr jumping_diffusion(std::int64_t n);

/// A square that conducts 1000 times as well along its rows as across them.
host_csr anisotropic_diffusion(std::int64_t n);

/// A cube in a rising vortex, by upwind differences. The cells' Peclet number reaches 4.
host_csr convection_diffusion(std::int64_t n);

}  // namespace trivet::io
