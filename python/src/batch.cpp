// The direct solver on batches.
#include "trivet/batch.hpp"

#include "direct.hpp"

namespace trivet::python {
namespace {

template <class... T>
using batches_of = std::variant<std::shared_ptr<batch_factorization<T>>...>;

struct held_batch {
    context ctx;
    batches_of<float, double, std::complex<float>, std::complex<double>> factors;

    template <class Body>
    decltype(auto) visit(const Body& body) const {
        return std::visit([&](const auto& held) { return body(*held); }, factors);
    }
};

held_batch analyse(const matrix& a, const input& values, const factorize_options& options,
                   const std::optional<input>& permutation, nb::handle listener) {
    const listening scope(a.ctx, listener);
    return a.visit([&]<class T, class I>(csr_view<const T, I> view) {
        return held_batch{a.ctx, std::make_shared<batch_factorization<T>>(a.ctx, view, values.shape(0),
                                                                          staged<const T>(a.ctx, values).vector(),
                                                                          ordered(options, permutation))};
    });
}

held_batch refactored(const held_batch& model, const input& values, nb::handle listener) {
    const listening scope(model.ctx, listener);
    return model.visit([&]<class T>(batch_factorization<T>& f) {
        return held_batch{model.ctx,
                          std::make_shared<batch_factorization<T>>(f, staged<const T>(model.ctx, values).vector())};
    });
}

void update(const held_batch& batch, const input& values, nb::handle listener) {
    const listening scope(batch.ctx, listener);
    batch.visit([&]<class T>(batch_factorization<T>& f) { f.update(staged<const T>(batch.ctx, values).vector()); });
}

void solve(const held_batch& batch, const input& b, const output& x, op operation) {
    batch.visit([&]<class T>(batch_factorization<T>& f) {
        const staged<T> to(batch.ctx, x);
        f.solve(staged<const T>(batch.ctx, b).matrix(), to.matrix(), operation);
        to.deliver();
    });
}

void selected_inverse(const held_batch& batch, const output& values, op operation) {
    batch.visit([&]<class T>(batch_factorization<T>& f) {
        const staged<T> to(batch.ctx, values);
        f.selected_inverse(to.vector(), operation);
        to.deliver();
    });
}

auto inertia(const held_batch& batch) {
    std::vector<decltype(tuple_of({}))> found;
    batch.visit([&](auto& f) { std::ranges::transform(f.inertia(), std::back_inserter(found), tuple_of); });
    return found;
}

auto slogdet(const held_batch& batch) {
    std::vector<std::tuple<std::complex<double>, double>> found;
    batch.visit([&](auto& f) {
        for (const auto& each : f.slogdet()) found.emplace_back(each.sign, each.log_modulus);
    });
    return found;
}

/// The number and the message of each system that failed.
auto failures(const held_batch& batch) {
    std::vector<std::tuple<std::int64_t, std::string>> found;
    batch.visit([&](auto& f) {
        for (std::int64_t k = 0; k < f.systems(); ++k)
            if (const std::optional<error>& failure = f.verdicts()[k].failure) found.emplace_back(k, failure->what());
    });
    return found;
}

auto verdicts(const held_batch& batch) {
    std::vector<std::tuple<double, int, bool>> found;
    batch.visit([&](auto& f) {
        for (const system_verdict& each : f.verdicts())
            found.emplace_back(each.backward_error, each.refinements, each.apart);
    });
    return found;
}

}  // namespace

void bind_batch(nb::module_& m) {
    nb::class_<held_batch>(m, "Batch")
        .def_static("analyse", analyse, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
                    without_gil())
        .def("refactored", refactored, nb::arg(), nb::arg().none(), without_gil())
        .def("update", update, nb::arg(), nb::arg().none(), without_gil())
        .def("solve", solve, without_gil())
        .def("selected_inverse", selected_inverse, without_gil())
        .def("inertia", inertia, without_gil())
        .def("slogdet", slogdet, without_gil())
        .def("failures", failures)
        .def("verdicts", verdicts)
        .def("prediction", [](const held_batch& batch) { return batch.visit([](auto& f) { return f.prediction(); }); });
}

}  // namespace trivet::python
