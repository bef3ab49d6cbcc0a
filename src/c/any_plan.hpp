#pragma once

#include <memory>

#include "c/arguments.hpp"

namespace trivet::c {

template <class T, class I, class Argument>
decltype(auto) for_types(const Argument& argument) {
    if constexpr (std::is_same_v<Argument, trivet_csr>)
        return view_of<const T, I>(argument);
    else if constexpr (requires { argument.template of<T>(); })
        return argument.template of<T>();
    else
        return argument;
}

/// A plan of whichever types its matrix has.
template <template <class, class> class Plan>
class any_plan {
public:
    /// Passes `more` on to the plan. One that is a function of T, through `of<T>()`, passes its value, and a
    /// matrix passes its view.
    template <class... More>
    any_plan(const arguments& args, trivet_context* ctx, const trivet_csr* a, const More&... more)
        : shape(args.at(a, "A")) {
        args.with_types(shape, [&]<class T, class I>() {
            plan_.reset(new Plan<T, I>(args.on(ctx), view_of<const T, I>(shape), for_types<T, I>(more)...));
        });
    }

    /// Calls body.operator()<T>(plan).
    template <class Body>
    void visit(Body&& body) {
        arguments{}.with_types(
            shape, [&]<class T, class I>() { body.template operator()<T>(*static_cast<Plan<T, I>*>(plan_.get())); });
    }
    void update(const void* values) {
        visit([&]<class T>(auto& plan) { plan.update({static_cast<const T*>(values), shape.nnz}); });
    }
    template <class T>
    vector_view<const T> input(const void* b) const {
        return {static_cast<const T*>(b), shape.rows};
    }
    template <class T>
    vector_view<T> output(void* x) const {
        return {static_cast<T*>(x), shape.rows};
    }

    /// Its pointers are not used again.
    const trivet_csr shape;

private:
    std::shared_ptr<void> plan_;
};

}  // namespace trivet::c
