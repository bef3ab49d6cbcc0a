// The preconditioner for saddle points: M = [F G; 0 S], with an approximate inverse of each diagonal block. With exact
// ones GMRES would need two iterations. docs/schur.md has the method.
// Source: Murphy, Golub and Wathen, SIAM J. Sci. Comput. 21(6), 2000.
#include <array>

#include "core/schur/schur_steps.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/rounding.hpp"
#include "matrix/vector.hpp"
#include "precond/registry.hpp"
#include "precond/schur/complement.hpp"
#include "precond/schur/options.hpp"

namespace trivet::precond::schur {
namespace {

using core::to_native;
using std::int32_t;
using std::int64_t;

constexpr std::string_view routine = "schur";

/// The options, with each block's preconditioner named, and the arrays of plain multigrid as the first block's.
schur_options checked(const preconditioner_options& all) {
    schur_options o = all.schur;
    name_of(o.approximation);
    require(o.matrix.index() == 0 || o.approximation == schur_approximation::automatic, routine,
            "give approximation or matrix, not both");
    for (preconditioner* kind : {&o.first.precond, &o.second.precond}) {
        if (*kind == preconditioner::automatic) *kind = preconditioner::amg;
        require(registry::find(*kind), routine, "{} cannot be a block's preconditioner", name_of(*kind));
    }
    if (all.amg.coordinates.index() > 0) o.first.amg.coordinates = all.amg.coordinates;
    if (all.amg.near_nullspace.index() > 0) o.first.amg.near_nullspace = all.amg.near_nullspace;
    return o;
}

/// A copy of the caller's approximation of the Schur complement, if there is one.
template <class T>
std::optional<sorted_matrix<T, int32_t>> copy_of(const context& ctx, const any_csr_view& any) {
    const auto copy = [&]<class I>(csr_view<const T, I> m) {
        check_csr(routine, "matrix", m);
        require(m.rows == m.cols, routine, "matrix is {} x {}, but must be square", m.rows, m.cols);
        if (m.nnz + m.rows > INT32_MAX) fail(errc::too_large, routine, "matrix has too many entries: {}", m.nnz);
        buffer<int32_t> offsets(ctx, m.rows + 1), indices(ctx, m.nnz);
        run(ctx, offsets.size(), core::copy_indices<I, int32_t>{m.offsets, 0, offsets.data()});
        run(ctx, indices.size(), core::copy_indices<I, int32_t>{m.indices, 0, indices.data()});
        sorted_matrix<T, int32_t> sorted(ctx,
                                         {m.rows, m.cols, m.nnz, offsets.data(), indices.data(), m.values, m.base});
        if (const auto row = sorted.not_finite())
            fail(errc::invalid_input, routine, "row {} of matrix holds NaN or Inf", *row);
        return sorted;
    };
    if (const auto* narrow = std::get_if<csr_view<const T, int32_t>>(&any)) return copy(*narrow);
    if (const auto* wide = std::get_if<csr_view<const T, int64_t>>(&any)) return copy(*wide);
    require(any.index() == 0, routine, "matrix must have the scalar type of A");
    return {};
}

template <class T>
class block_triangular : public basic_preconditioner<T>, public may_round {
public:
    int64_t rows() const override { return rows_; }
    preconditioner_properties properties() const override { return {.hermitian = false}; }
    preconditioner_report report() const override { return report_; }

    /// y2 = S^-1 x2, and y1 = F^-1 (x1 - G y2).
    void apply(vector_view<const T> x, vector_view<T> y) override {
        by_fields(x, y, [this](saddle_point<T>& s, auto x1, auto x2, auto y1, auto y2) {
            chosen_->apply(x2, y2);
            update_vector<T>(ctx_, core::update_kind::scale, -1, {}, y2);
            s.g.multiply(y2, x1, false, -1, 1);
            s.f_inverse.apply(x1, y1);
        });
    }
    void apply_adjoint(vector_view<const T> x, vector_view<T> y) override {
        by_fields(x, y, [this](saddle_point<T>& s, auto x1, auto x2, auto y1, auto y2) {
            s.f_inverse.apply(x1, y1, true);
            s.g.multiply(y1, x2, true, 1, -1);
            chosen_->apply(x2, y2, true);
        });
    }

protected:
    block_triangular(const context& ctx, int64_t rows, const preconditioner_options& options)
        : ctx_(ctx), rows_(rows), options_(checked(options)), given_(copy_of<T>(ctx, options_.matrix)) {}

    /// The first call that finds two fields fixes them.
    template <class I>
    void take(const sorted_matrix<T, I>& a, bool known_hermitian) {
        report_ = {.usable = false, .notes = {"its set-up failed"}};
        chosen_ = nullptr;
        if (a.view().nnz > INT32_MAX)
            fail(errc::too_large, routine, "A has {} entries; the limit is {}", a.view().nnz, INT32_MAX);
        if (const auto row = a.not_finite())
            throw error(errc::invalid_input, fmt::format("trivet::schur: row {} of A holds NaN or Inf", *row), row);
        try {
            if (!saddle_) {
                std::optional<fields> named = named_fields(ctx_, rows_, options_);
                saddle_.emplace(ctx_, core::pattern_of(a.view()), admitted(named ? std::move(*named) : find_fields(a)),
                                options_.first, rounding_allowed);
            }
            saddle_->take({a.view().values, a.view().nnz}, known_hermitian);
            choose(*saddle_);
        } catch (const unsuitable& why) {
            report_.notes = {fmt::format("schur cannot serve A: {}", why.what())};
        }
        forget_arrays(options_);
    }

private:
    fields admitted(fields found) const {
        if (found.second == 0)
            throw unsuitable(
                "no diagonal entry is zero, negligible or of the other sign, so it shows no second field; name the "
                "fields, or use another preconditioner");
        if (found.first == 0) throw unsuitable("its whole diagonal is zero or negligible, so it shows no first field");
        if (given_)
            require(given_->rows() == found.second, routine, "matrix has {} rows, but the second field has {}",
                    given_->rows(), found.second);
        return found;
    }

    complement_inverse<T>& refreshed(saddle_point<T>& s, std::size_t place, schur_approximation kind) {
        std::optional<complement_inverse<T>>& made = candidates_.at(place);
        if (!made && given_) made.emplace(s, std::move(*given_), options_.second, rounding_allowed);
        if (!made) made.emplace(s, kind, options_.second, rounding_allowed);
        made->refresh();
        return *made;
    }

    /// Theory vouches for the additive approximation if F is Hermitian. Otherwise the commutator competes with it.
    void choose(saddle_point<T>& s) {
        const bool open = options_.approximation == schur_approximation::automatic;
        complement_inverse<T>* best = &refreshed(s, 0, open ? schur_approximation::additive : options_.approximation);
        if (open && !given_ && !s.f_is_hermitian) {
            complement_inverse<T>& rival = refreshed(s, 1, schur_approximation::commutator);
            if (rival.try_out() < best->try_out()) best = &rival;
        }
        chosen_ = best;
        const preconditioner_report first = s.f_inverse.report(), second = best->report();
        report_ = {.notes = {fmt::format("schur takes fields of {} and {} unknowns, and {} for the Schur complement",
                                         s.split.first, s.split.second, best->description())},
                   .hierarchy = first.hierarchy};
        for (const auto* notes : {&first.notes, &second.notes})
            report_.notes.insert(report_.notes.end(), notes->begin(), notes->end());
    }

    /// Calls body(the saddle point, x1, x2, y1, y2), which may overwrite x1 and x2.
    template <class Body>
    void by_fields(vector_view<const T> x, vector_view<T> y, Body body) {
        using V = core::native<T>;
        if (!chosen_ || !saddle_) fail(errc::zero_pivot, routine, "the last set-up failed");
        saddle_point<T>& s = *saddle_;
        const int32_t* order = s.split.order.data();
        run(ctx_, rows_, core::gather_values<V, int32_t>{to_native(x), order, to_native(x_.data())});
        body(s, s.first_of(x_), s.second_of(x_), s.first_of(y_), s.second_of(y_));
        run(ctx_, rows_, core::schur::scatter_values<V>{to_native(y_.data()), order, to_native(y.data)});
    }

    context ctx_;
    int64_t rows_;
    schur_options options_;
    /// Stays engaged once its matrix has moved to the first candidate.
    std::optional<sorted_matrix<T, int32_t>> given_;
    std::optional<saddle_point<T>> saddle_;
    std::array<std::optional<complement_inverse<T>>, 2> candidates_;
    complement_inverse<T>* chosen_ = nullptr;
    buffer<T> x_{ctx_, rows_}, y_{ctx_, rows_};
    preconditioner_report report_;
};

/// All that depends on the index type.
template <class T, class I>
class of_matrix final : public block_triangular<T> {
public:
    explicit of_matrix(const setup<T, I>& s) : block_triangular<T>(s.ctx, s.a.rows, s.options), a_(*s.sorted) {
        this->take(a_, s.hermitian.value_or(false));
    }
    void update(vector_view<const T> /*values*/) override { this->take(a_, false); }

private:
    const sorted_matrix<T, I>& a_;
};

const registration<of_matrix> listed({.kind = preconditioner::schur,
                                      .name = "schur",
                                      .borrows_matrix = true,
                                      .keeps_symmetry = false,
                                      .method = krylov::fgmres,
                                      .predict = predict_schur});

}  // namespace
}  // namespace trivet::precond::schur
