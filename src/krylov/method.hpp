// What a Krylov method is, and the list of them. Each adds itself from its own file, with a `method_registration`.
// A method solves its system from zero, and nothing here waits but `read_state` and `resume`.
#pragma once

#include <memory>

#include "core/krylov/state.hpp"
#include "matrix/contiguous.hpp"
#include "matrix/fused_operator.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/instantiate.hpp"
#include "trivet/solve.hpp"

namespace trivet::solvers {

template <scalar T>
struct krylov_problem {
    const context& ctx;
    basic_operator<T>& a;
    /// May be null.
    basic_preconditioner<T>* m;
    /// Of the residual's squares in its norm; null for ones.
    const real_of<T>* weights;
    std::int64_t restart;
    /// The method stops when it meets curvatures of both signs.
    bool must_be_definite;
};

template <scalar T>
class krylov_method {
public:
    using V = core::native<T>;

    explicit krylov_method(const krylov_problem<T>& problem)
        : ctx_(problem.ctx), size_(problem.a.rows()), m_(problem.m), a_(&problem.a), weights_(problem.weights) {}
    krylov_method(const krylov_method&) = delete;
    krylov_method& operator=(const krylov_method&) = delete;
    virtual ~krylov_method() = default;

    /// Starts on the right-hand side `r`. A `seed` other than 0 asks for another path than the one that broke down.
    void start(const V* r, double unit, double aim, std::uint64_t seed) {
        seen_ = {};
        seen_.unit = unit;
        write_state(aim);
        add_(size_, core::krylov_start<V>{at(-1), r});
        begin(r, seed);
    }
    /// Queues iteration `number`, counted from the start.
    virtual void step(std::int64_t number) = 0;
    /// The state after the queued iterations.
    const core::krylov_progress& read_state() { return seen_ = detail::read_value(ctx_, state_.data()); }
    /// Goes on after an aim was reached. `unit` and the estimate change by `correction`.
    void resume(double correction, double aim) {
        seen_.unit *= correction;
        seen_.estimate *= correction;
        write_state(aim);
        go_on(seen_.steps);
    }
    /// Queues the copy of the solution after `steps` iterations.
    virtual void solution(std::int64_t steps, V* y) = 0;
    /// The iterations after which it must start again, and then it cannot resume either; 0 if there are none.
    virtual std::int64_t cycle() const { return 0; }

protected:
    using dots = core::product_dots<V> core::krylov_state<V>::*;

    virtual void begin(const V* r, std::uint64_t seed) = 0;
    /// Makes up for what the last of `steps` iterations left out, as it was to be the last.
    virtual void go_on(std::int64_t /*steps*/) {}

    core::krylov_step<V> at(std::int64_t number) { return {state_.data(), number, weights_}; }
    /// y = A x, with w^H y and y^H y in the state's member `to`. May do nothing once the iteration has ended.
    void multiply(const V* x, V* y, const V* w = nullptr, dots to = nullptr) { a_(x, y, request(w, to), add_); }
    /// M^-1 r in `z`, and likewise r^H z; or without a preconditioner, `r` itself.
    const V* preconditioned(const V* r, buffer<V>& z, dots to = nullptr) {
        if (!m_) return r;
        m_(r, z.data(), request(to ? r : nullptr, to), add_);
        return z.data();
    }
    void precondition(const V* r, V* z) { m_(r, z, request(nullptr, nullptr), add_); }
    buffer<V> vector(bool needed = true) const { return buffer<V>(ctx_, needed ? size_ : 0); }
    void copy(const V* from, V* to) const { copy_values(ctx_, vector_view(from, size_), vector_view(to, size_)); }
    void clear(buffer<V>& v) const { ctx_.fill_bytes(v.data(), 0, v.bytes()); }

    context ctx_;
    std::int64_t size_;
    operator_ref<T> m_;
    reducer add_{ctx_};

private:
    core::product_request<V> request(const V* w, dots to) {
        return {w, w ? &(state_.data()->*to) : nullptr, &state_.data()->stop};
    }
    void write_state(double aim) {
        seen_.stop = core::krylov_progress::running;
        seen_.aim = aim;
        ctx_.copy(state_.data(), &seen_, sizeof seen_);
        ctx_.synchronize();
    }

    operator_ref<T> a_;
    const real_of<T>* weights_;
    buffer<core::krylov_state<V>> state_{ctx_, 1};
    core::krylov_state<V> seen_{};
};

template <scalar T>
using method_maker = std::unique_ptr<krylov_method<T>>(const krylov_problem<T>&);

struct method_entry {
    krylov kind;
    /// For options, and for sentences.
    const char *name, *title;
    bool needs_hermitian = false;
    /// Every step lowers the error, even where the residual grows or stands still.
    bool lowers_error = false;
    /// A seed gives it another shadow vector, and so another path.
    bool has_shadow = false;
    /// It keeps a vector for each iteration since its last restart.
    bool restarts = false;
    /// M may change between applications.
    bool flexible = false;
    typed_functions functions = {};

    template <scalar T>
    std::unique_ptr<krylov_method<T>> make(const krylov_problem<T>& problem) const {
        return functions.get<method_maker<T>>()(problem);
    }
};
using method_registry = catalogue<method_entry>;

/// Adds Method<T> for all types. It is constructed from a `krylov_problem`.
template <template <class> class Method>
class method_registration {
public:
    explicit method_registration(method_entry entry) {
#define TRIVET_ADD(T) entry.functions.add<method_maker<T>>(make<T>);
        TRIVET_FOR_EACH_SCALAR(TRIVET_ADD)
#undef TRIVET_ADD
        method_registry::add(std::move(entry));
    }

private:
    template <class T>
    static std::unique_ptr<krylov_method<T>> make(const krylov_problem<T>& problem) {
        return std::make_unique<Method<T>>(problem);
    }
};

}  // namespace trivet::solvers
