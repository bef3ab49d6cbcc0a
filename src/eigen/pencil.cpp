#include "eigen/pencil.hpp"

#include <numeric>

#include "core/factor/factor_steps.hpp"
#include "core/krylov/state.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/survey.hpp"
#include "matrix/vector.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::solvers {
namespace {

using std::int32_t;
using std::int64_t;

template <class T>
constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

template <class T, class I>
sorted_matrix<T, int32_t> narrowed(const context& ctx, csr_view<const T, I> a, ownership how) {
    if constexpr (std::is_same_v<I, int32_t>) {
        return {ctx, a, {}, how};
    } else {
        if (a.nnz > INT32_MAX - a.rows - 1)
            fail(errc::too_large, "eigs", "a matrix has {} entries; the limit is {}", a.nnz, INT32_MAX - a.rows - 1);
        buffer<int32_t> offsets(ctx, a.rows + 1), indices(ctx, a.nnz);
        run(ctx, offsets.size(), core::copy_indices<I, int32_t>{a.offsets, a.offsets ? -a.base : 0, offsets.data()});
        run(ctx, a.nnz, core::copy_indices<I, int32_t>{a.indices, -a.base, indices.data()});
        return {ctx, {a.rows, a.cols, a.nnz, offsets.data(), indices.data(), a.values}};
    }
}

/// The median of the sizes that are not zero, from a sample. A penalty on the diagonal may be in most rows, and yet it
/// tells nothing of the rows that hold a mode. So those with more than a diagonal count, if they are smaller.
template <class T>
double usual_of(const std::vector<double>& sizes, const buffer<double>& diagonal) {
    constexpr int64_t drawn = 1024, enough = 64;
    const double least_coupling = std::pow(epsilon<T>, 0.25);
    const auto median = [](std::vector<double>& all) {
        std::ranges::nth_element(all, all.begin() + (std::ssize(all) - 1) / 2);
        return all[(all.size() - 1) / 2];
    };
    for (int64_t stride = diagonal.size() / drawn | 1;; stride = 1) {
        buffer<double> sample(diagonal.context(), core::ceil_div(diagonal.size(), stride));
        copy_values(diagonal.context(), vector_view(diagonal.data(), sample.size(), stride), sample.view());
        std::vector<double> present, coupled;
        int64_t row = 0;
        for (const double entry : sample.to_host()) {
            const double size = sizes[std::exchange(row, row + stride)];
            if (size > 0) present.push_back(size);
            if (size - std::abs(entry) > least_coupling * size) coupled.push_back(size);
        }
        if (stride == 1 || std::ssize(coupled) >= enough)
            return present.empty() ? 1 : std::min(median(present), coupled.empty() ? HUGE_VAL : median(coupled));
    }
}

/// Nothing unless K stores an entry wherever M does, as it does for the identity.
template <class T>
std::optional<csr_matrix<T>> on_pattern_of_k(const stored_operator<T>& k, const stored_operator<T>* m, T of_k, T of_m) {
    const context& ctx = k.matrix().ctx();
    const csr_view<const T, int32_t> a = k.matrix().view(), b = m ? m->matrix().view() : a;
    if (b.nnz > a.nnz) return {};
    auto sum = csr_matrix<T>::allocate(ctx, a.rows, a.cols, a.nnz);
    ctx.copy(sum.offsets.data(), a.offsets, sum.offsets.bytes());
    ctx.copy(sum.indices.data(), a.indices, sum.indices.bytes());
    ctx.copy(sum.values.data(), a.values, sum.values.bytes());
    if (of_k != T{1}) update_vector<T>(ctx, core::update_kind::scale, of_k, {}, sum.values);
    first_rows lacking(ctx);
    const auto walk = walk_of(ctx, core::pattern_of(b));
    run(ctx, walk.indices(),
        core::add_on_pattern<core::native<T>>{walk, m ? core::to_native(b.values) : nullptr, core::to_native(of_m),
                                              core::pattern_of(a), core::to_native(sum.values.data()),
                                              lacking.place()});
    return lacking.get() ? std::nullopt : std::optional(std::move(sum));
}

/// Compares x^H A y with y^H A x, for random x and y.
template <class T>
bool seems_hermitian(const context& ctx, basic_operator<T>& a) {
    if (a.rows() < 2) return true;
    basis<T> q(ctx, a.rows(), 3);
    q.draw(0);
    q.draw(1);
    a.apply(q.view(0), q.view(2));
    const std::complex<double> one_way = q.project(2, q.view(2))[1];
    a.apply(q.view(1), q.view(2));
    const double typical = norm2<T>(ctx, q.view(2)) / std::sqrt(static_cast<double>(a.rows()));
    const std::complex<double> other_way = q.project(1, q.view(2))[0];
    return !(std::abs(one_way - std::conj(other_way)) > 10 * std::sqrt(epsilon<T>) * typical);
}

}  // namespace

template <scalar T>
template <sparse_index I>
stored_operator<T>::stored_operator(const context& ctx, csr_view<const T, I> a, ownership how)
    : matrix_(narrowed(ctx, a, how)), product_(ctx, matrix_.view()) {}

template <scalar T>
csr_matrix<T> combination_of(const stored_operator<T>& k, const stored_operator<T>* m, T of_k, T of_m) {
    if (auto sum = on_pattern_of_k(k, m, of_k, of_m)) return std::move(*sum);
    const context& ctx = k.matrix().ctx();
    const int64_t first = k.matrix().view().nnz, second = m->matrix().view().nnz;
    if (first + second > INT32_MAX)
        fail(errc::too_large, "eigs", "K and M have {} entries; the limit is {}", first + second, INT32_MAX);
    buffer<int32_t> i(ctx, first + second), j(ctx, first + second);
    buffer<T> values(ctx, first + second);
    const auto list = [&](const stored_operator<T>* s, int64_t place, int64_t count, T factor) {
        const vector_view<T> part(values.data() + place, count);
        const csr_view<const T, int32_t> a = s->matrix().view();
        const auto walk = walk_of(ctx, core::pattern_of(a));
        run(ctx, walk.indices(), core::list_coordinates<int32_t>{walk, {}, i.data() + place, j.data() + place});
        copy_values(ctx, vector_view(a.values, count), part);
        update_vector<T>(ctx, core::update_kind::scale, factor, {}, part);
    };
    list(&k, 0, first, of_k);
    list(m, first, second, of_m);
    return coo2csr(ctx, coo_view<T, int32_t>{k.rows(), k.rows(), values.size(), i.data(), j.data(), values.data()});
}

template <scalar T>
double norm_of(const context& ctx, basic_operator<T>& a) {
    buffer<T> x(ctx, a.rows()), y(ctx, a.rows());
    run(ctx, x.size(), core::fill_with_noise<core::native<T>>{core::to_native(x.data()), 1});
    real_of<T> norm = norm2<T>(ctx, x);
    for (int step = 0; step < 4 && std::isnormal(norm); ++step) {
        update_vector<T>(ctx, core::update_kind::scale, 1 / norm, {}, x);
        a.apply(x, y);
        std::swap(x, y);
        norm = norm2<T>(ctx, x);
    }
    return std::isnormal(norm) ? norm : 1;
}

template <scalar T>
void multiply(const context& ctx, basic_operator<T>& a, matrix_view<const T> x, matrix_view<T> y) {
    if (x.cols == 0) return;
    if (dynamic_cast<takes_any_layout*>(&a)) return a.apply_block(x, y, false);
    with_contiguous_columns<T>(ctx, x, y, [&](auto from, auto to) { a.apply_block(from, to, false); });
}

template <scalar T>
void refuse_unhermitian(const char* name) {
    fail(errc::invalid_input, "eigs", "{} is not {}; use general_eigs, which in Python is eigs", name,
         real_scalar<T> ? "symmetric" : "Hermitian");
}

void refuse_infinite(int64_t count) {
    fail(errc::invalid_input, "eigs", "M is so singular that {} of the wanted eigenvalues are not finite", count);
}

template <scalar T>
void check_hermitian(const context& ctx, basic_operator<T>& a, const char* name) {
    const auto* stored = dynamic_cast<stored_operator<T>*>(&a);
    if (stored && stored->matrix().not_finite()) fail(errc::invalid_input, "eigs", "{} holds NaN or Inf", name);
    if (!(stored ? survey("eigs", stored->matrix()).hermitian() : seems_hermitian(ctx, a))) refuse_unhermitian<T>(name);
}

template <scalar T>
hermitian_operator<core::native<T>> for_lanczos(buffer<T>& work, linear_operator<T> a) {
    using V = core::native<T>;
    return {work.size(), 20 * work.size(), [&work, a](const core::shifted_product<V>& p) {
                a({reinterpret_cast<const T*>(p.x), work.size()}, work);
                run(work.context(), work.size(), core::combine_product<V>{p, core::to_native(work.data())});
            }};
}

template <scalar T>
pencil<T>::pencil(const context& ctx, basic_operator<T>& k, basic_operator<T>* m, const char* name_of_k)
    : ctx_(ctx), k_(measure(&k, name_of_k)), m_(measure(m, "M")) {
    require(!m || m->rows() == k.rows(), "eigs", "{0} is {1} x {1}, but M is {2} x {2}", name_of_k, k.rows(),
            m ? m->rows() : 0);
    for (std::size_t i = 0; i < std::min(k_.on_host.size(), m_.on_host.size()); ++i)
        if (k_.on_host[i] == 0 && m_.on_host[i] == 0)
            throw error(
                errc::invalid_input,
                fmt::format("trivet::eigs: the pencil is singular: row {} is zero in both {} and M", i, name_of_k), i);
}

template <scalar T>
auto pencil<T>::measure(basic_operator<T>* map, const char* name) const -> side {
    side found{map, name, dynamic_cast<stored_operator<T>*>(map), buffer<double>(ctx_), buffer<double>(ctx_)};
    if (!map) return found;
    require(map->rows() == map->cols(), "eigs", "{} is {} x {}, but must be square", name, map->rows(), map->cols());
    check_hermitian(ctx_, *map, name);
    if (!found.stored) {
        found.usual = norm_of(ctx_, *map);
        return found;
    }
    const auto& a = found.stored->matrix();
    found.sizes = buffer<double>(ctx_, a.rows());
    found.diagonal = buffer<double>(ctx_, a.rows());
    run(ctx_, a.rows(),
        core::add_moduli<core::native<T>>{a.pattern(), a.values(), found.sizes.data(), found.diagonal.data()});
    found.on_host = found.sizes.to_host();
    found.usual = usual_of<T>(found.on_host, found.diagonal);
    return found;
}

/// Gershgorin's bound is for a diagonal M. A consistent one is smaller on rough vectors, by less than the margin.
template <scalar T>
double pencil<T>::below_all() const {
    constexpr double margin = 100;
    const std::vector<double> diagonal = k_.diagonal.to_host();
    double most = scale();
    for (int64_t i = 0; i < rows(); ++i)
        if (const double mass = m_.map ? m_.on_host[i] : 1; mass > 0)
            most = std::max(most, (k_.on_host[i] - 2 * std::max(diagonal[i], 0.0)) / mass);
    return margin * most;
}

template <scalar T>
double pencil<T>::greatest() const {
    double most = scale();
    for (int64_t i = 0; i < rows(); ++i)
        if (const double mass = m_.map ? m_.on_host[i] : 1; mass > 0) most = std::max(most, k_.on_host[i] / mass);
    return most;
}

template <scalar T>
void pencil<T>::clear_massless(vector_view<T> x) const {
    if (massless_rows_ > 0)
        run(ctx_, x.size, core::clear_empty_rows<core::native<T>>{m_.sizes.data(), core::to_native(x.data)});
}

/// Scaled by its rows, a mass matrix is well conditioned, so a few steps of Lanczos reach the end of its spectrum.
template <scalar T>
void pencil<T>::check_semidefinite(bool buckling) {
    using V = core::native<T>;
    // A singular matrix that was printed with six digits or more may be so far from semidefinite.
    const double printing = std::max(1e-5, std::pow(epsilon<T>, 2.0 / 3));
    const side& s = buckling ? k_ : m_;
    if (!buckling) massless_rows_ = std::ranges::count(m_.on_host, 0);
    if (!s.map || rows() == massless_rows_) return;
    buffer<T> work(ctx_, rows()), scaled(ctx_, s.sizes.size());
    const auto divide = [&](vector_view<const T> x, vector_view<T> y) {
        run(ctx_, x.size, core::divide_by_roots<V>{core::to_native(x.data), s.sizes.data(), core::to_native(y.data)});
    };
    const auto map = for_lanczos<T>(work, [&](vector_view<const T> x, vector_view<T> y) {
        if (!s.stored) return s.map->apply(x, y);
        divide(x, scaled);
        s.map->apply(scaled, y);
        divide(y, y);
    });
    subspace<T> with_mass{.excluded = massless_rows_};
    if (massless_rows_ > 0) with_mass.confine = [&](vector_view<T> x) { clear_massless(x); };
    const eigs_result<T> least =
        lanczos<T>(ctx_, map, 1, {.which = spectrum_end::smallest, .tolerance = 1e-3, .basis = 20, .max_products = 18},
                   {}, with_mass);
    if (least.values[0] < -printing * least.norm)
        fail(errc::invalid_input, "eigs", "{} is not positive semidefinite, as {} needs", s.name,
             buckling ? "the buckling mode" : "a mass matrix");
    // Within a subspace Lanczos measures no residual.
    buffer<T> residual(ctx_, rows());
    map.multiply({core::to_native(least.vectors.data()), core::to_native(residual.data()), 1, -least.values[0]});
    hides_null_vectors_ = !buckling && least.values[0] - norm2<T>(ctx_, residual) < 1e-4 * least.norm;
}

template <scalar T>
csr_matrix<T> pencil<T>::combination(double of_k, double of_m) const {
    return combination_of<T>(*k_.stored, m_.stored, static_cast<real_of<T>>(of_k), static_cast<real_of<T>>(of_m));
}

template <scalar T>
void pencil<T>::residuals(matrix_view<const T> kx, matrix_view<const T> mx, std::span<const double> values,
                          matrix_view<T> r) const {
    const buffer<double> on_device(ctx_, values);
    run_on_block(ctx_, r.rows, r.cols,
                 core::pencil_residuals<core::native<T>>{
                     {}, core::to_native(kx), core::to_native(mx), on_device.data(), 1 / size(), core::to_native(r)});
}

template <scalar T>
std::vector<double> pencil<T>::norms_of_residuals(matrix_view<const T> r) const {
    std::vector<double> norms = column_norms(ctx_, r);
    for (double& norm : norms) norm *= size();
    return norms;
}

template <scalar T>
auto pencil<T>::allowances(matrix_view<const T> x, matrix_view<const T> mx, std::span<const double> values,
                           matrix_view<T> work) const -> std::vector<allowance> {
    const buffer<double> on_device(ctx_, values);
    run_on_block(ctx_, x.rows, x.cols,
                 core::pencil_magnitudes<core::native<T>>{{},
                                                          core::to_native(x),
                                                          {k_.sizes.data(), k_.usual},
                                                          {m_.sizes.data(), m_.usual},
                                                          on_device.data(),
                                                          1 / size(),
                                                          core::to_native(work)});
    const std::vector<double> magnitudes = norms_of_residuals(work), masses = column_norms(ctx_, mx);
    // The magnitudes count a usual row twice.
    const double share = (k_.stored ? 50 : 100) * epsilon<T>;
    std::vector<allowance> found;
    for (int64_t j = 0; j < x.cols; ++j)
        found.push_back({masses[j], std::isfinite(magnitudes[j]) ? share * magnitudes[j] : 0});
    return found;
}

template <scalar T>
auto pencil<T>::test(matrix_view<const T> x, std::span<const double> values) const -> tested_pairs {
    tall_block<T> kx(ctx_, x.rows, x.cols), own_mx(ctx_, x.rows, m_.map ? x.cols : 0), work(ctx_, x.rows, x.cols);
    multiply<T>(ctx_, k(), x, kx.all());
    if (m_.map) multiply<T>(ctx_, *m_.map, x, own_mx.all());
    const matrix_view<const T> mx = m_.map ? own_mx.all() : x;
    std::vector<allowance> allowed = allowances(x, mx, values, work.all());
    residuals(kx.all(), mx, values, work.all());
    return {norms_of_residuals(work.all()), std::move(allowed)};
}

/// One step of Newton's method for the nearest orthonormal block, which moves each vector least.
template <scalar T>
void deflation<T>::join(matrix_view<T> more) {
    take_off(more);
    tall_block<T> other(ctx_, more.rows, more.cols);
    if (metric_) multiply<T>(ctx_, *metric_, more, other.all());
    small_of<T> c = inner_products<T>(ctx_, more, metric_ ? other.all() : more);
    for (int64_t i = 0; i < c.rows; ++i)
        for (int64_t j = 0; j < c.cols; ++j) c(i, j) = (i == j ? 1.5 : 0.0) - 0.5 * c(i, j);
    combine_columns<T>(ctx_, more, c, 0, other.all());
    add(other.all());
}

template <scalar T>
void deflation<T>::add(matrix_view<const T> more) {
    copy_block<T>(ctx_, more, vectors_.columns(count_, more.cols));
    if (metric_) multiply<T>(ctx_, *metric_, more, measured_.columns(count_, more.cols));
    count_ += more.cols;
}

template <scalar T>
void deflation<T>::take_off(matrix_view<T> x, bool dual) {
    if (count_ == 0) return;
    const matrix_view<T> measured = metric_ ? measured_.columns(0, count_) : vectors();
    small_of<T> parts = inner_products<T>(ctx_, dual ? vectors() : measured, x);
    for (auto& part : parts.values) part = -part;
    combine_columns<T>(ctx_, dual ? measured : vectors(), parts, 1, x);
}

template <scalar T>
eigs_result<T> sorted_result(const context& ctx, matrix_view<const T> x, std::span<const double> values,
                             std::span<const double> residuals, std::span<const double> bounds) {
    std::vector<int32_t> order(x.cols);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int32_t j) { return values[j]; });
    eigs_result<T> r{x.rows, {}, buffer<T>(ctx, x.rows * x.cols)};
    for (const int32_t j : order) {
        const int64_t place = std::ssize(r.values);
        copy_values(ctx, x.column(j), vector_view(r.vectors.data() + place * x.rows, x.rows));
        r.values.push_back(static_cast<real_of<T>>(values[j]));
        r.residuals.push_back(residuals[j]);
        if (!(residuals[j] <= bounds[j])) r.unconverged.push_back(place);
    }
    ctx.synchronize();
    return r;
}

#define INSTANTIATE(T)                                                                                   \
    template decltype(combination_of<T>) combination_of<T>;                                              \
    template decltype(norm_of<T>) norm_of<T>;                                                            \
    template class pencil<T>;                                                                            \
    template class deflation<T>;                                                                         \
    template stored_operator<T>::stored_operator(const context&, csr_view<const T, int32_t>, ownership); \
    template stored_operator<T>::stored_operator(const context&, csr_view<const T, int64_t>, ownership); \
    template decltype(multiply<T>) multiply<T>;                                                          \
    template void refuse_unhermitian<T>(const char*);                                                    \
    template decltype(check_hermitian<T>) check_hermitian<T>;                                            \
    template decltype(for_lanczos<T>) for_lanczos<T>;                                                    \
    template decltype(sorted_result<T>) sorted_result<T>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::solvers
