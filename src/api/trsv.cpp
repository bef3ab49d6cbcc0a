#include "trivet/trsv.hpp"

#include <variant>

#include "api/zero_pivot.hpp"
#include "cpu/triangular/triangle.hpp"
#include "cpu/triangular/trsv.hpp"
#include "gpu/triangular/triangle.hpp"
#include "gpu/triangular/trsv.hpp"
#include "matrix/block_triangle.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/instantiate.hpp"
#include "runtime/square_checks.hpp"

namespace trivet {
namespace {

template <class Backend>
using schedule_on = std::conditional_t<std::is_same_v<Backend, cpu::backend>, cpu::trsv_schedule, gpu::trsv_schedule>;

template <class T>
core::column_block<core::native<T>> block_of(T* data, std::int64_t rows, std::int64_t row_stride,
                                             std::int64_t column_stride, core::triangle_choice choice) {
    return {core::to_native(data) + choice.renumber(0, rows) * row_stride, choice.backwards ? -row_stride : row_stride,
            column_stride};
}

template <class T>
core::trsv_operands<core::native<T>> operands_of(vector_view<const T> b, vector_view<T> x, multiplier<T> alpha,
                                                 core::triangle_choice choice) {
    return {block_of(b.data, b.size, b.stride, 0, choice), block_of(x.data, x.size, x.stride, 0, choice), 1,
            core::to_native(alpha)};
}

template <class T>
void check_operands(std::string_view routine, std::int64_t rows, vector_view<const T> b, vector_view<T> x) {
    check_vector(routine, "b", b, rows, "rows");
    check_vector(routine, "x", x, rows, "columns");
    require(b.data != x.data || b.stride == x.stride || rows <= 1, routine,
            "x starts where b does, but has another stride; to solve in place, pass the same view twice");
}

template <class T, class I>
core::value_gather<core::native<T>, I> gather_of(vector_view<const T> values, op operation, const core::triangle<I>& t,
                                                 core::triangle_choice choice, const std::uint32_t* slot_rows,
                                                 core::coefficients<core::native<T>>& to) {
    return {.values = core::to_native(values.data),
            .stride = values.stride,
            .conjugate = operation == op::conjugate_transpose,
            .entry_count = t.sources.size(),
            .diagonal_count = t.diagonal.size(),
            .sources = t.sources.data(),
            .diagonal = t.diagonal.data(),
            .repeats = t.repeats.data(),
            .slot_rows = slot_rows,
            .rows = t.rows,
            .choice = choice,
            .to = to.view()};
}

std::optional<std::int64_t> read_pivot(const buffer<std::uint32_t>& pivot) {
    const std::uint32_t row = detail::read_value(pivot.context(), pivot.data());
    return row == core::no_zero_pivot ? std::nullopt : std::optional<std::int64_t>(row);
}

}  // namespace

template <scalar T, sparse_index I>
struct trsv_plan<T, I>::state {
    context ctx;
    std::int64_t nnz;
    op operation;
    on_zero_pivot rule;
    core::triangle_choice choice;
    core::triangle<I> places;  ///< in the order of the schedule, which holds the pattern
    std::variant<cpu::trsv_schedule, gpu::trsv_schedule> schedule;
    core::coefficients<core::native<T>> values;
    /// With blocks, all the above but `nnz` and `choice` is of their triangle of numbers.
    std::optional<block_triangle<core::native<T>, I>> blocks = {};

    /// Calls body(backend, schedule).
    template <class Body>
    void visit(Body body) {
        dispatch(ctx, [&]<class Backend>(const Backend& on) { body(on, std::get<schedule_on<Backend>>(schedule)); });
    }
    void solve_columns(const core::trsv_operands<core::native<T>>& io) {
        visit([&](const auto& on, auto& steps) {
            trsv_solve(on, steps, values.view(), blocks ? blocks->divide(io) : io);
        });
    }
    auto buffers(auto& steps) {
        return std::tuple_cat(std::tie(places.sources, places.diagonal, places.repeats), steps.buffers(),
                              values.buffers());
    }
};

template <scalar T, sparse_index I>
trsv_plan<T, I>::trsv_plan(const context& ctx, csr_view<const T, I> a, uplo part, diag diagonal, op operation,
                           on_zero_pivot rule)
    : trsv_plan(ctx, as_blocks(a), part, diagonal, operation, rule) {}

template <scalar T, sparse_index I>
template <class>
trsv_plan<T, I>::trsv_plan(const context& ctx, bsr_view<const T, I> a, uplo part, diag diagonal, op operation,
                           on_zero_pivot rule) {
    const core::pattern<I> pattern = core::pattern_of(check_square("trsv_plan", a));
    const core::triangle_choice choice = core::as_lower(part, diagonal, operation);
    const bool has_blocks = a.block.rows > 1;
    dispatch(ctx, [&](const auto& on) {
        core::triangle<I> t =
            extract_triangle(on, pattern, core::as_lower(part, has_blocks ? diag::stored : diagonal, operation));
        std::optional<block_triangle<core::native<T>, I>> blocks;
        if (has_blocks) blocks.emplace(ctx, t, core::block_storage{a.block.rows, a.order});
        if (diagonal == diag::unit) t.missing_diagonal.reset();
        auto schedule = schedule_trsv(on, t, sizeof(T));
        t.offsets = buffer<std::int64_t>(ctx);
        t.columns = buffer<std::int32_t>(ctx);
        core::coefficients<core::native<T>> values(ctx, t.sources.size(), t.diagonal.size());
        state_.reset(new state{ctx, a.blocks * a.block.size(), operation, rule, choice, std::move(t),
                               std::move(schedule), std::move(values), std::move(blocks)});
    });
    update({a.values, state_->nnz});
    ctx.synchronize();
}

template <scalar T, sparse_index I>
trsv_plan<T, I>::trsv_plan(std::unique_ptr<state> s) : state_(std::move(s)) {}
template <scalar T, sparse_index I>
trsv_plan<T, I>::trsv_plan(trsv_plan&&) noexcept = default;
template <scalar T, sparse_index I>
trsv_plan<T, I>& trsv_plan<T, I>::operator=(trsv_plan&&) noexcept = default;
template <scalar T, sparse_index I>
trsv_plan<T, I>::~trsv_plan() = default;

template <scalar T, sparse_index I>
void trsv_plan<T, I>::update(vector_view<const T> values) {
    update(values, state_->operation);
}

template <scalar T, sparse_index I>
void trsv_plan<T, I>::update(vector_view<const T> values, op operation) {
    state& s = *state_;
    check_update("trsv_plan::update", values, s.nnz, s.operation, operation);
    s.operation = operation;
    const bool takes_one = s.rule == on_zero_pivot::take_one;
    buffer<core::native<T>> quotients(s.ctx);
    if (s.blocks) {
        quotients = s.blocks->take(core::to_native(values), s.choice, operation == op::conjugate_transpose, takes_one);
        values = {reinterpret_cast<const T*>(quotients.data()), quotients.size()};
    }
    s.visit([&](const auto& on, auto& steps) {
        auto gather =
            gather_of(values, s.blocks ? op::none : operation, s.places, s.choice, steps.slot_rows.data(), s.values);
        gather.zero_counts_as_one = takes_one;
        take_values(on, gather);
    });
}

template <scalar T, sparse_index I>
void trsv_plan<T, I>::solve(vector_view<const T> b, vector_view<T> x, multiplier<T> alpha) {
    check_operands("trsv_plan::solve", state_->places.rows, b, x);
    if (x.size > 0) state_->solve_columns(operands_of(b, x, alpha, state_->choice));
}

template <scalar T, sparse_index I>
void trsv_plan<T, I>::solve(matrix_view<const T> b, matrix_view<T> x, multiplier<T> alpha) {
    constexpr std::string_view routine = "trsv_plan::solve";
    const std::int64_t rows = state_->places.rows;
    check_matrix(routine, "b", b);
    check_matrix(routine, "x", x);
    require(b.rows == rows, routine, "b has {} rows, but A has {}", b.rows, rows);
    require(x.rows == rows && x.cols == b.cols, routine, "x is {} x {}, but b is {} x {}", x.rows, x.cols, rows,
            b.cols);
    if (rows == 0 || x.cols == 0) return;
    const bool same_places =
        (rows == 1 || b.row_stride() == x.row_stride()) && (x.cols == 1 || b.col_stride() == x.col_stride());
    require(b.data != x.data || same_places, routine,
            "x starts where b does, but has another layout; to solve in place, pass the same view twice");
    state_->solve_columns({block_of(b.data, rows, b.row_stride(), b.col_stride(), state_->choice),
                           block_of(x.data, rows, x.row_stride(), x.col_stride(), state_->choice), x.cols,
                           core::to_native(alpha)});
}

template <scalar T, sparse_index I>
std::optional<std::int64_t> trsv_plan<T, I>::zero_pivot() const {
    return read_pivot(state_->blocks ? state_->blocks->zero_pivot() : state_->values.zero_pivot);
}

template <scalar T, sparse_index I>
std::optional<std::int64_t> trsv_plan<T, I>::missing_diagonal() const {
    return state_->places.missing_diagonal;
}

template <scalar T, sparse_index I>
std::int64_t trsv_plan<T, I>::levels() const {
    return std::visit([](const auto& steps) { return steps.shape.levels; }, state_->schedule);
}

template <scalar T, sparse_index I>
std::size_t trsv_plan<T, I>::bytes() const {
    const auto total = [](const auto&... each) { return (each.bytes() + ...); };
    return std::visit([&](auto& steps) { return std::apply(total, state_->buffers(steps)); }, state_->schedule) +
           (state_->blocks ? state_->blocks->bytes() : 0);
}

template <scalar T, sparse_index I>
trsv_plan<T, I> trsv_plan<T, I>::clone(const context& ctx) const {
    state& s = *state_;
    require(ctx.is_gpu() == s.ctx.is_gpu(), "trsv_plan::clone", "the plan is for {}, but the context for {}",
            s.ctx.name(), ctx.name());
    return std::visit(
        [&]<class Schedule>(Schedule& steps) {
            core::triangle<I> places{
                s.places.rows,  buffer<std::int64_t>(ctx), buffer<std::int32_t>(ctx), buffer<I>(ctx), buffer<I>(ctx),
                buffer<I>(ctx), s.places.missing_diagonal};
            std::unique_ptr<state> copy(
                new state{ctx, s.nnz, s.operation, s.rule, s.choice, std::move(places), Schedule(ctx), {ctx, 0, 0}});
            auto& new_steps = std::get<Schedule>(copy->schedule);
            new_steps.shape = steps.shape;
            copy->buffers(new_steps) =
                std::apply([&](const auto&... each) { return std::tuple(each.to(ctx)...); }, s.buffers(steps));
            if (s.blocks) copy->blocks.emplace(ctx, *s.blocks);
            return trsv_plan(std::move(copy));
        },
        s.schedule);
}

template <scalar T, sparse_index I>
void trsv(const context& ctx, csr_view<const T, I> a, uplo part, diag diagonal, op operation, in_vector<T> b,
          in<vector_view<T>> x, in<multiplier<T>> alpha) {
    check_square("trsv", a);
    check_operands("trsv", a.rows, b, x);
    if (a.rows == 0) return;
    const core::triangle_choice choice = core::as_lower(part, diagonal, operation);
    dispatch(ctx, [&]<class Backend>(const Backend& on) {
        // Returns the first zero pivot, and then leaves x alone.
        const auto solve_with = [&](const core::triangle<I>& t) {
            core::coefficients<core::native<T>> values(ctx, t.sources.size(), t.diagonal.size());
            take_values(on, gather_of<T>({a.values, a.nnz}, operation, t, choice, nullptr, values));
            solve_directly(on, core::dependencies_of(t), values.view(), operands_of(b, x, alpha, choice));
            return read_pivot(values.zero_pivot);
        };
        if constexpr (std::is_same_v<Backend, gpu::backend>)
            if (a.nnz <= gpu::hasty_entries && !solve_with(extract_hastily(on, core::pattern_of(a), choice))) return;
        const core::triangle<I> t = extract_triangle(on, core::pattern_of(a), choice);
        if (const auto row = solve_with(t)) throw zero_pivot_error("trsv", *row, t.missing_diagonal);
    });
}

#define INSTANTIATE(T, I)                                                                                     \
    template class trsv_plan<T, I>;                                                                           \
    template trsv_plan<T, I>::trsv_plan(const context&, bsr_view<const T, I>, uplo, diag, op, on_zero_pivot); \
    template decltype(trsv<T, I>) trsv<T, I>;
TRIVET_FOR_EACH_SCALAR_AND_INDEX(INSTANTIATE)

}  // namespace trivet
