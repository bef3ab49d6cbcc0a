#include "rocsparse/info.hpp"

using namespace trivet::compat;

const trivet::context& _rocsparse_mat_info::follow(const _rocsparse_handle& handle) {
    if (!lane) lane.emplace(handle.device());
    insist(lane->device() == handle.device(), fault::value, "info was first used on another device than the handle's");
    lane->set_stream(handle.stream());
    return lane->ctx();
}

void _rocsparse_mat_info::settle() noexcept {
    if (!lane) return;
    trivet::faces::wait_for_device(lane->ctx());
    lane->set_stream(nullptr);
}

extern "C" {

rocsparse_status rocsparse_create_mat_info(rocsparse_mat_info* info) {
    return rocsparse_call([&] {
        NEED_POINTER(info);
        *info = new _rocsparse_mat_info;
    });
}

rocsparse_status rocsparse_copy_mat_info(rocsparse_mat_info dest, rocsparse_mat_info src) {
    return rocsparse_call([&] {
        need_two(dest, src);
        _rocsparse_mat_info copy;
        using info = _rocsparse_mat_info;
        for (const auto routine : {&info::csrilu0, &info::csric0, &info::bsrilu0, &info::bsric0})
            (copy.*routine).record = (src->*routine).record;
        if (src->lane) {
            src->settle();
            const trivet::context& ctx = copy.lane.emplace(src->lane->device()).ctx();
            for (const auto routine : {&info::csrsv, &info::csrsm, &info::bsrsv, &info::bsrsm})
                copy.*routine = (src->*routine).clone(ctx);
            copy.csritsv = src->csritsv.clone(ctx);
        }
        dest->settle();
        *dest = std::move(copy);
    });
}

rocsparse_status rocsparse_destroy_mat_info(rocsparse_mat_info info) {
    if (info) info->settle();
    delete info;
    return rocsparse_status_success;
}

}  // extern "C"
