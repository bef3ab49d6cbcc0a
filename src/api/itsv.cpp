#include "trivet/itsv.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <variant>

#include "api/zero_pivot.hpp"
#include "cpu/triangular/itsv.hpp"
#include "cpu/triangular/triangle.hpp"
#include "gpu/triangular/itsv.hpp"
#include "gpu/triangular/triangle.hpp"
#include "matrix/contiguous.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/square_checks.hpp"

namespace trivet {
namespace {

using any_layout = std::variant<cpu::sweep_layout, gpu::sweep_layout>;

template <class Backend>
using layout_on = std::conditional_t<std::is_same_v<Backend, cpu::backend>, cpu::sweep_layout, gpu::sweep_layout>;

/// The steps that may be queued before the host looks at their residuals.
constexpr std::int64_t longest_batch = 64;

/// Reading the residuals stalls a GPU, and a sweep queued past convergence still costs its launch. So a batch holds
/// the steps that the latest rate of convergence calls for.
std::int64_t next_batch(const std::vector<double>& history, const itsv_options& options) {
    if (!options.tolerance) return longest_batch;
    constexpr std::size_t span = 3;
    double steps = 8;
    if (history.size() > span) {
        const double rate = std::log(history.back() / history[history.size() - 1 - span]) / span;
        const double needed = std::log(*options.tolerance / history.back()) / rate;
        steps = needed > 0 ? std::ceil(needed) : longest_batch;
    }
    const double most = std::min(8 + static_cast<double>(history.size()),
                                 longest_batch / (1 + static_cast<double>(options.free_sweeps)));
    return std::max<std::int64_t>(1, static_cast<std::int64_t>(std::min(steps, most)));
}

/// Sets `sweeps` to the number of updates that the answer has had.
template <class Iteration>
itsv_result iterate(buffer<double>& residuals, const itsv_options& options, Iteration& queue, std::uint64_t& sweeps) {
    const context& ctx = residuals.context();
    itsv_result result;
    for (sweeps = 0; result.steps < options.max_steps;) {
        const std::int64_t batch = std::min(next_batch(result.history, options), options.max_steps - result.steps);
        ctx.fill_bytes(residuals.data(), 0, residuals.bytes());
        for (std::int64_t k = 0; k < batch; ++k) {
            for (std::int64_t f = 0; f < options.free_sweeps; ++f) queue.add();
            queue.add(residuals.data() + k);
        }
        queue.end_batch();
        const std::vector<double> found = residuals.to_host();
        for (std::int64_t k = 0; k < batch; ++k, ++sweeps, ++result.steps) {
            sweeps += options.free_sweeps;
            result.history.push_back(found[k]);
            if (options.tolerance && found[k] <= *options.tolerance) {
                result.stop = itsv_stop::converged;
                return result;
            }
        }
    }
    return result;
}

}  // namespace

template <scalar T, sparse_index I>
struct itsv_plan<T, I>::state {
    using V = core::native<T>;

    context ctx;
    std::int64_t rows, nnz;
    op operation;
    std::optional<std::int64_t> missing_diagonal;
    any_layout layout;
    buffer<I> sources, diagonal_sources, repeats;

    buffer<V> values{ctx, sources.size()};
    buffer<V> diagonal{ctx, diagonal_sources.size()};
    buffer<std::uint32_t> zero_pivot{ctx, 1};
    /// Iterates take turns in the caller's x, in this and in the scratch of a call.
    buffer<V> other{ctx, rows};
    buffer<double> residuals{ctx, longest_batch};

    /// Calls body(backend, layout).
    template <class Body>
    void visit(Body body) {
        dispatch(ctx, [&]<class Backend>(const Backend& on) { body(on, std::get<layout_on<Backend>>(layout)); });
    }
    void copy(vector_view<const V> from, vector_view<V> to) const { copy_values(ctx, from, to); }

    /// The elements of `v` side by side: its own if they are so already, else a copy in `scratch`.
    template <class Element>
    Element* contiguous(vector_view<Element> v, buffer<V>& scratch) const {
        if (v.stride == 1) return v.data;
        scratch = buffer<V>(ctx, v.size);
        copy(v, scratch.view());
        return scratch.data();
    }

    /// The sweeps of one call.
    class iteration {
    public:
        iteration(state& s, std::string_view routine, vector_view<const T> b, vector_view<T> x, multiplier<T> alpha)
            : s_(s),
              x_(core::to_native(x)),
              alpha_(core::to_native(alpha)),
              b_copy_(s.ctx),
              x_copy_(s.ctx),
              spare_(s.ctx) {
            check_vector(routine, "b", b, s.rows, "rows");
            check_vector(routine, "x", x, s.rows, "columns");
            require(s.rows == 0 || b.data != x.data, routine, "x is b, which every sweep needs; give x its own memory");
            b_ = s.contiguous(core::to_native(b), b_copy_);
            iterates_ = {s.contiguous(x_, x_copy_), s.other.data()};
        }

        /// Takes the scratch for passes of several sweeps, where those are faster.
        void prepare_for(const itsv_options& options) {
            tolerance_ = options.tolerance;
            if (reinterpret_cast<std::uintptr_t>(iterates_[0]) % sizeof(V) != 0) return;
            const double sweeps =
                static_cast<double>(options.max_steps) * (1 + static_cast<double>(options.free_sweeps));
            int depth = 1;
            s_.visit([&](const auto& on, auto& layout) {
                depth = static_cast<int>(std::clamp<double>(sweeps, 1, sweeps_in_a_pass(on, layout, sizeof(V))));
            });
            const std::int64_t stride = core::round_up(s_.rows, 32);
            try {
                spare_ = buffer<V>(s_.ctx, (depth - 1) * stride);
            } catch (const error& failure) {
                if (failure.code() == errc::out_of_memory) return;  // single sweeps need none, and give the same bits
                throw;
            }
            depth_ = depth;
            for (int k = 1; k < depth_; ++k) iterates_[k + 1] = spare_.data() + (k - 1) * stride;
        }

        /// The next update. The residuals of a batch lie side by side.
        void add(double* residual = nullptr) {
            if (pass_.count == 0) pass_.backwards = added_ % 2 != 0;
            pass_.sweeps[pass_.count++] = {s_.values.data(), s_.diagonal.data(),  alpha_,  b_,
                                           iterate(added_),  iterate(added_ + 1), residual};
            ++added_;
            if (pass_.count == depth_) queue_pass();
        }
        void end_batch() {
            if (pass_.count > 0) queue_pass();
            pass_.earlier_count = 0;
        }

        /// Leaves in x the iterate that has had so many updates.
        void deliver(std::uint64_t updates) {
            if (const V* last = iterate(updates); last != x_.data) s_.copy({last, s_.rows}, x_);
        }

    private:
        /// One more vector than a pass has sweeps, so that the iterate which passes its test outlasts that pass.
        V* iterate(std::uint64_t updates) const { return iterates_[updates % (depth_ + 1)]; }

        void queue_pass() {
            s_.visit([&](const auto& on, auto& layout) { run_pass(on, layout, pass_); });
            const std::span queued(pass_.sweeps, std::exchange(pass_.count, 0));
            const auto tests = std::ranges::count_if(queued, &core::sweep<V>::residual);
            if (!tolerance_ || tests == 0) return;
            pass_.earlier_residuals = std::ranges::find_if(queued, &core::sweep<V>::residual)->residual;
            pass_.earlier_count = static_cast<int>(tests);
            pass_.tolerance = *tolerance_;
        }

        state& s_;
        vector_view<V> x_;
        core::native_multiplier<V> alpha_;
        buffer<V> b_copy_, x_copy_, spare_;
        const V* b_;
        std::array<V*, core::sweep_pass<V>::most + 1> iterates_;
        int depth_ = 1;
        std::optional<double> tolerance_;
        std::uint64_t added_ = 0;
        core::sweep_pass<V> pass_;
    };
};

template <scalar T, sparse_index I>
itsv_plan<T, I>::itsv_plan(const context& ctx, csr_view<const T, I> a, uplo part, diag diagonal, op operation) {
    check_square("itsv_plan", a);
    const bool transposed = operation != op::none;
    dispatch(ctx, [&](const auto& backend) {
        core::triangle<I> t = extract_triangle(backend, core::pattern_of(a), {part, diagonal, transposed});
        const int side = (part == uplo::lower) != transposed ? -1 : 1;
        auto layout = lay_out_sweeps(backend, core::dependencies_of(t), side, t.sources);
        state_.reset(new state{ctx, a.rows, a.nnz, operation, t.missing_diagonal, std::move(layout),
                               std::move(t.sources), std::move(t.diagonal), std::move(t.repeats)});
    });
    update({a.values, a.nnz});
    ctx.synchronize();
}

template <scalar T, sparse_index I>
itsv_plan<T, I>::itsv_plan(std::unique_ptr<state> s) : state_(std::move(s)) {}
template <scalar T, sparse_index I>
itsv_plan<T, I>::itsv_plan(itsv_plan&&) noexcept = default;
template <scalar T, sparse_index I>
itsv_plan<T, I>& itsv_plan<T, I>::operator=(itsv_plan&&) noexcept = default;
template <scalar T, sparse_index I>
itsv_plan<T, I>::~itsv_plan() = default;

template <scalar T, sparse_index I>
void itsv_plan<T, I>::update(vector_view<const T> values) {
    update(values, state_->operation);
}

template <scalar T, sparse_index I>
void itsv_plan<T, I>::update(vector_view<const T> values, op operation) {
    using V = core::native<T>;
    state& s = *state_;
    check_update("itsv_plan::update", values, s.nnz, s.operation, operation);
    s.operation = operation;
    buffer<V> scratch(s.ctx);
    s.ctx.fill_bytes(s.zero_pivot.data(), 0xff, s.zero_pivot.bytes());
    const core::new_values<V, I> job{s.contiguous(core::to_native(values), scratch),
                                     operation == op::conjugate_transpose,
                                     s.values.size(),
                                     s.sources.data(),
                                     s.values.data(),
                                     s.diagonal.size(),
                                     s.diagonal_sources.data(),
                                     s.repeats.data(),
                                     s.diagonal.data(),
                                     s.zero_pivot.data()};
    dispatch(s.ctx, [&](const auto& backend) { take_values(backend, job); });
}

template <scalar T, sparse_index I>
itsv_result itsv_plan<T, I>::solve(vector_view<const T> b, vector_view<T> x, const itsv_options& options,
                                   multiplier<T> alpha) {
    constexpr std::string_view routine = "itsv_plan::solve";
    typename state::iteration sweeps(*state_, routine, b, x, alpha);
    require(options.max_steps >= 0 && options.free_sweeps >= 0, routine,
            "max_steps is {} and free_sweeps {}; counts cannot be negative", options.max_steps, options.free_sweeps);
    if (const auto row = zero_pivot()) throw zero_pivot_error(routine, *row, missing_diagonal());
    sweeps.prepare_for(options);
    std::uint64_t updates = 0;
    itsv_result result = iterate(state_->residuals, options, sweeps, updates);
    sweeps.deliver(updates);
    state_->ctx.synchronize();
    return result;
}

template <scalar T, sparse_index I>
void itsv_plan<T, I>::sweep(vector_view<const T> b, vector_view<T> x, std::int64_t count, multiplier<T> alpha) {
    constexpr std::string_view routine = "itsv_plan::sweep";
    typename state::iteration sweeps(*state_, routine, b, x, alpha);
    require(count >= 0, routine, "the count is {}; it cannot be negative", count);
    for (std::int64_t k = 0; k < count; ++k) sweeps.add();
    sweeps.deliver(count);
}

template <scalar T, sparse_index I>
std::optional<std::int64_t> itsv_plan<T, I>::zero_pivot() const {
    const std::uint32_t row = detail::read_value(state_->ctx, state_->zero_pivot.data());
    if (row == core::no_zero_pivot) return {};
    return row;
}

template <scalar T, sparse_index I>
std::optional<std::int64_t> itsv_plan<T, I>::missing_diagonal() const {
    return state_->missing_diagonal;
}

template <scalar T, sparse_index I>
std::size_t itsv_plan<T, I>::bytes() const {
    const state& s = *state_;
    return std::visit([](const auto& l) { return l.bytes(); }, s.layout) + s.sources.bytes() +
           s.diagonal_sources.bytes() + s.repeats.bytes() + s.values.bytes() + s.diagonal.bytes() +
           s.zero_pivot.bytes() + s.other.bytes() + s.residuals.bytes();
}

template <scalar T, sparse_index I>
itsv_plan<T, I> itsv_plan<T, I>::clone(const context& ctx) const {
    const state& s = *state_;
    require(ctx.is_gpu() == s.ctx.is_gpu(), "itsv_plan::clone", "the plan is on {}, and the context is {}",
            s.ctx.name(), ctx.name());
    return itsv_plan(std::unique_ptr<state>(new state{
        ctx, s.rows, s.nnz, s.operation, s.missing_diagonal,
        std::visit([&](const auto& l) { return any_layout(l.to(ctx)); }, s.layout), s.sources.to(ctx),
        s.diagonal_sources.to(ctx), s.repeats.to(ctx), s.values.to(ctx), s.diagonal.to(ctx), s.zero_pivot.to(ctx)}));
}

#define INSTANTIATE(T, I) template class itsv_plan<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
