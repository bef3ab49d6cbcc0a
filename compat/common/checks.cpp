#include "common/checks.hpp"

namespace trivet::compat {

void refuse(fault kind, const char* why) { throw refusal(kind, why); }

fault record_fault() noexcept {
    const trivet_status status = faces::record_exception();
    try {
        throw;
    } catch (const refusal& refused) {
        return refused.kind;
    } catch (...) {
        switch (status) {
            case TRIVET_INVALID_ARGUMENT:
            case TRIVET_INVALID_INPUT:
                return fault::value;
            case TRIVET_TOO_LARGE:
                return fault::size;
            case TRIVET_OUT_OF_MEMORY:
                return fault::memory;
            default:
                return fault::internal;
        }
    }
}

}  // namespace trivet::compat
