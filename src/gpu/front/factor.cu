#include "gpu/front/front.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/error.hpp"

namespace trivet::gpu {

template <class V>
void factor_fronts(const backend&, const core::factor_job<V>&, std::span<const std::int32_t>) {
    throw error(errc::invalid_argument, "trivet::factorize: it has no kernels for a GPU");
}
template <class V>
void substitute_fronts(const backend&, const core::substitution_job<V>&) {
    throw error(errc::invalid_argument, "trivet::factorize: it has no kernels for a GPU");
}

#define INSTANTIATE(T)                                                                \
    template decltype(factor_fronts<core::native<T>>) factor_fronts<core::native<T>>; \
    template decltype(substitute_fronts<core::native<T>>) substitute_fronts<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::gpu
