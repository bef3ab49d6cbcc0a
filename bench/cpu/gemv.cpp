#include <cblas.h>

#include "cblas_gemv.hpp"

namespace trivet::bench {
namespace {

const bool added = add_peer<gemv_problem>({"OpenBLAS", runs_on::cpu, cblas_gemv});

}  // namespace
}  // namespace trivet::bench
