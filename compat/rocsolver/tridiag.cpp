// stebz and stein. Their small results live on the device and count from 1; trivet's are on the host and count from 0.
#include "trivet/tridiag.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "rocsolver/handle.hpp"
#include "rocsolver/profile.hpp"

namespace trivet::compat {
namespace {

/// The least workspace that either routine accepts. It is what rocSOLVER's stein asks for, so that a size which a
/// program has fixed for rocSOLVER passes here too. Scratch that does not fit comes from trivet's pool.
template <class R>
std::size_t least_workspace(int n) {
    constexpr std::size_t granule = 64;
    return granule * (blocks_for(5 * sizeof(R) * n, granule) + blocks_for(sizeof(int) * n, granule));
}

template <class R>
tridiag_view<R> matrix_of(int n, const R* d, const R* e) {
    return {{d, n}, {e, n - 1}};
}

template <class T>
std::vector<T> fetch(const context& ctx, const T* array, int count) {
    std::vector<T> host(count);
    ctx.copy(host.data(), array, host.size() * sizeof(T));
    ctx.synchronize();
    return host;
}

template <class T>
void store(const context& ctx, T* array, const std::vector<T>& host) {
    ctx.copy(array, host.data(), host.size() * sizeof(T));
    ctx.synchronize();
}

void store(const context& ctx, int* number, std::size_t value) {
    store(ctx, number, std::vector{static_cast<int>(value)});
}

/// numbers[i] + shift, then zeros up to `length`.
std::vector<int> renumbered(const std::vector<std::int64_t>& numbers, int shift, std::size_t length) {
    std::vector<int> result(length);
    std::ranges::transform(numbers, result.begin(), [&](std::int64_t k) { return static_cast<int>(k + shift); });
    return result;
}

/// Whether `body` ran to its end. A NaN, an Inf or an overflow in the data is no error here, but is reported in `info`.
template <class Body>
bool succeeds(Body&& body) {
    try {
        body();
        return true;
    } catch (const error& e) {
        if (e.code() != errc::invalid_input && e.code() != errc::too_large) throw;
        faces::record_exception();
        return false;
    }
}

template <class R>
struct selection {
    rocblas_erange range;
    rocblas_eorder order;
    R vl, vu;
    int il, iu;
    R abstol;

    void check(int n) const {
        NEED_ENUM(range, rocblas_erange_all, rocblas_erange_index);
        NEED_ENUM(order, rocblas_eorder_blocks, rocblas_eorder_entire);
        NEED_SIZE(n);
        if (range == rocblas_erange_value) insist(!(vl >= vu), fault::size, "vl is not below vu");
        if (range == rocblas_erange_index)
            insist(il >= 1 && iu >= 0 && iu <= n && (n == 0 || il <= iu), fault::size,
                   "il and iu must ascend from 1 to n");
    }
    tridiag_range wanted() const {
        if (range == rocblas_erange_value) return tridiag_range::by_value(vl, vu);
        return range == rocblas_erange_index ? tridiag_range::by_index(il - 1, iu - il + 1) : tridiag_range::all();
    }
    tridiag_options options() const {
        return {order == rocblas_eorder_blocks ? tridiag_order::by_block : tridiag_order::ascending,
                abstol > 0 ? abstol : 0};
    }
};

template <class R>
rocblas_status stebz(const char* name, rocblas_handle handle, selection<R> chosen, int n, const R* d, const R* e,
                     int* nev, int* nsplit, R* w, int* iblock, int* isplit, int* info) {
    return rocblas_call([&] {
        NEED_HANDLE(handle);
        chosen.check(n);
        if (handle->queried_bytes) return record_need(*handle, least_workspace<R>(n));
        insist(n == 0 || (d && w && iblock && isplit), fault::pointer, "D, W, iblock or isplit is a null pointer");
        insist(n <= 1 || e, fault::pointer, "E is a null pointer");
        insist(nev && nsplit && info, fault::pointer, "nev, nsplit or info is a null pointer");

        const profiled_call profile(name);
        const working_context ctx(*handle, least_workspace<R>(n));
        tridiag_spectrum<R> found;
        const bool done = n == 0 || succeeds([&] {
                              found = tridiag_eigenvalues(ctx, matrix_of(n, d, e), chosen.wanted(), chosen.options());
                          });
        store(ctx, w, found.values);
        store(ctx, iblock, renumbered(found.blocks, 1, found.blocks.size()));
        store(ctx, isplit, renumbered(found.block_ends, 0, n));
        store(ctx, nev, found.values.size());
        store(ctx, nsplit, found.block_ends.size());
        store(ctx, info, done ? 0 : 1);
        return rocblas_status_success;
    });
}

/// stein is not told the number of blocks, so they end where `isplit` reaches n or stops making sense.
std::vector<std::int64_t> block_ends_of(const std::vector<int>& isplit) {
    std::vector<std::int64_t> ends;
    for (const int end : isplit) {
        if (end >= std::ssize(isplit) || end <= (ends.empty() ? 0 : ends.back())) break;
        ends.push_back(end);
    }
    ends.push_back(std::ssize(isplit));
    return ends;
}

template <class T, class R>
rocblas_status stein(const char* name, rocblas_handle handle, int n, const R* d, const R* e, const int* nev, const R* w,
                     const int* iblock, const int* isplit, T* z, int ldz, int* ifail, int* info) {
    return rocblas_call([&] {
        NEED_HANDLE(handle);
        NEED_SIZE(n);
        insist(ldz >= n, fault::size, "ldz is less than n");
        if (handle->queried_bytes) return record_need(*handle, least_workspace<R>(n));
        insist(nev && info, fault::pointer, "nev or info is a null pointer");
        insist(n == 0 || (d && e && w && iblock && isplit && z && ifail), fault::pointer,
               "D, E, W, iblock, isplit, Z or ifail is a null pointer");

        const profiled_call profile(name);
        const working_context ctx(*handle, least_workspace<R>(n));
        const int count = n > 0 ? std::clamp(read_value(ctx, nev), 0, n) : 0;
        std::vector<std::int64_t> failed;
        if (count > 0) {
            tridiag_spectrum<R> spectrum{fetch(ctx, w, count), {}, block_ends_of(fetch(ctx, isplit, n))};
            for (const std::int64_t block : fetch(ctx, iblock, count)) spectrum.blocks.push_back(block - 1);
            // W is only as good as the abstol that it was found with, which stein is not told.
            constexpr double any_distance = std::numeric_limits<double>::infinity();
            if (!succeeds([&] {
                    failed =
                        tridiag_eigenvectors<T>(ctx, matrix_of(n, d, e), spectrum, {z, n, count, ldz}, any_distance)
                            .failed;
                })) {
                failed.resize(count);
                std::iota(failed.begin(), failed.end(), 0);
            }
        }
        store(ctx, ifail, renumbered(failed, 1, count));
        store(ctx, info, failed.size());
        return rocblas_status_success;
    });
}

}  // namespace

#define DEFINE_STEBZ(p, R)                                                                                             \
    rocblas_status rocsolver_##p##stebz(rocblas_handle handle, rocblas_erange range, rocblas_eorder order, int n,      \
                                        R vl, R vu, int il, int iu, R abstol, R* d, R* e, int* nev, int* nsplit, R* w, \
                                        int* iblock, int* isplit, int* info) {                                         \
        return stebz<R>(__func__, handle, {range, order, vl, vu, il, iu, abstol}, n, d, e, nev, nsplit, w, iblock,     \
                        isplit, info);                                                                                 \
    }
#define DEFINE_STEIN(p, T, R)                                                                                  \
    rocblas_status rocsolver_##p##stein(rocblas_handle handle, int n, R* d, R* e, int* nev, R* w, int* iblock, \
                                        int* isplit, T* z, int ldz, int* ifail, int* info) {                   \
        return stein(__func__, handle, n, d, e, nev, w, iblock, isplit, to_standard(z), ldz, ifail, info);     \
    }

extern "C" {
DEFINE_STEBZ(s, float)
DEFINE_STEBZ(d, double)
DEFINE_STEIN(s, float, float)
DEFINE_STEIN(d, double, double)
DEFINE_STEIN(c, rocblas_float_complex, float)
DEFINE_STEIN(z, rocblas_double_complex, double)
}

}  // namespace trivet::compat
