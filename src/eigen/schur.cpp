#include "eigen/schur.hpp"

#include "runtime/blas.hpp"
#include "runtime/checks.hpp"

namespace trivet::solvers {
namespace {

using std::int64_t;
using complex = std::complex<double>;

/// What LAPACK's routines ask for. The real ones return the two parts of each value apart.
template <class W>
struct lapack_work {
    lapack_int n, room = 64 * n, count = 0, info = 0;
    std::vector<W> work = std::vector<W>(room);
    std::vector<double> real = std::vector<double>(n), imaginary = real;

    template <class Call>
    void operator()(Call call) {
#pragma omp parallel num_threads(1)
        {
            const auto kept = core::keep_blas_on_this_thread();
            call();
        }
    }
    void join(std::vector<complex>& values) const {
        for (lapack_int j = 0; j < n && !core::is_complex<W>; ++j) values[j] = {real[j], imaginary[j]};
    }
};

}  // namespace

template <class W>
schur_form<W>::schur_form(const small_matrix<W>& h, int64_t order)
    : order_(order), t_(order * order), z_(order * order), values_(order) {
    for (int64_t i = 0; i < order; ++i)
        for (int64_t j = 0; j < order; ++j) t_[i + j * order] = h(i, j);
    lapack_work<W> w{static_cast<lapack_int>(order)};
    w([&] {
        if constexpr (core::is_complex<W>)
            LAPACK_zgees("V", "N", nullptr, &w.n, t_.data(), &w.n, &w.count, values_.data(), z_.data(), &w.n,
                         w.work.data(), &w.room, w.real.data(), nullptr, &w.info);
        else
            LAPACK_dgees("V", "N", nullptr, &w.n, t_.data(), &w.n, &w.count, w.real.data(), w.imaginary.data(),
                         z_.data(), &w.n, w.work.data(), &w.room, nullptr, &w.info);
    });
    if (w.info != 0) fail(errc::invalid_input, "eigs", "LAPACK could not solve a projected problem");
    w.join(values_);
}

/// LAPACK refuses to swap two blocks whose values are equal but for rounding. Then either serves as well as the other,
/// but the front must not end inside one.
template <class W>
int64_t schur_form<W>::bring_forward(std::span<const int64_t> places) {
    std::vector<lapack_logical> chosen(order_);
    for (const int64_t place : places) chosen[place] = 1;
    lapack_work<W> w{static_cast<lapack_int>(order_)};
    double unused = 0;
    lapack_int whole_work = 0, one = 1;
    w([&] {
        if constexpr (core::is_complex<W>)
            LAPACK_ztrsen("N", "V", chosen.data(), &w.n, t_.data(), &w.n, z_.data(), &w.n, values_.data(), &w.count,
                          &unused, &unused, w.work.data(), &w.room, &w.info);
        else
            LAPACK_dtrsen("N", "V", chosen.data(), &w.n, t_.data(), &w.n, z_.data(), &w.n, w.real.data(),
                          w.imaginary.data(), &w.count, &unused, &unused, w.work.data(), &w.room, &whole_work, &one,
                          &w.info);
    });
    w.join(values_);
    return w.count + (w.count > 0 && w.count < order_ && t(w.count, w.count - 1) != W{0});
}

template <class W>
small_matrix<complex> schur_form<W>::eigenvectors(int64_t count) const {
    std::vector<W> t = t_, y(count * count);
    lapack_work<W> w{static_cast<lapack_int>(count)};
    const auto ld = static_cast<lapack_int>(order_);
    w([&] {
        if constexpr (core::is_complex<W>)
            LAPACK_ztrevc("R", "A", nullptr, &w.n, t.data(), &ld, nullptr, &w.n, y.data(), &w.n, &w.n, &w.count,
                          w.work.data(), w.real.data(), &w.info);
        else
            LAPACK_dtrevc("R", "A", nullptr, &w.n, t.data(), &ld, nullptr, &w.n, y.data(), &w.n, &w.n, &w.count,
                          w.work.data(), &w.info);
    });
    small_matrix<complex> vectors{count, count};
    for (int64_t j = 0; j < count; ++j)
        for (int64_t i = 0; i < count; ++i) {
            const W* own = &y[i + j * count];
            vectors(i, j) = *own;
            if constexpr (!core::is_complex<W>) {
                if (values_[j].imag() > 0) vectors(i, j) = {*own, own[count]};
                if (values_[j].imag() < 0) vectors(i, j) = {own[-count], -*own};
            }
        }
    return vectors;
}

template class schur_form<double>;
template class schur_form<complex>;

}  // namespace trivet::solvers
