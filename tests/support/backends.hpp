// One test, every back end and every type.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <complex>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <string>

#include "trivet/context.hpp"
#include "trivet/error.hpp"
#include "trivet/types.hpp"

namespace trivet::test {

/// Runs as NAME/cpu and NAME/gpu. An absent GPU is a skip, or a failure if TRIVET_REQUIRE_GPU is set.
class on_each_backend : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (GetParam() == "cpu") return;
        if (!gpu_available() && !std::getenv("TRIVET_REQUIRE_GPU")) GTEST_SKIP() << "no GPU";
        ctx = context::gpu();
    }
    /// On a CPU, one thread for an even `turn` and five for an odd one, whatever the machine has.
    context context_for(unsigned turn) const { return ctx.is_gpu() ? ctx : context::cpu(turn % 2 ? 5 : 1); }

    context ctx = context::cpu();
};

#define TRIVET_SUITE(name)                                  \
    class name : public ::trivet::test::on_each_backend {}; \
    INSTANTIATE_TEST_SUITE_P(, name, testing::Values("cpu", "gpu"), [](const auto& backend) { return backend.param; })

/// The folder TRIVET_DATA. Without it the test is skipped, or fails if CI is set.
#define TRIVET_NEED_DATA()                                                \
    if (!std::getenv("TRIVET_DATA")) {                                    \
        ASSERT_FALSE(std::getenv("CI")) << "CI needs TRIVET_DATA";        \
        GTEST_SKIP() << "set TRIVET_DATA to the folder of test matrices"; \
    }

/// For a test that takes tens of gigabytes.
#define TRIVET_NEED_HUGE() \
    if (!std::getenv("TRIVET_TEST_HUGE")) GTEST_SKIP() << "set TRIVET_TEST_HUGE on a machine with 64 GB to spare"

inline std::filesystem::path data_folder() {
    const char* folder = std::getenv("TRIVET_DATA");
    return folder ? folder : "";
}

/// Set TRIVET_TEST_QUICK where kernels run a hundred times slower: under compute-sanitizer or the simulator. Tests then
/// take fewer and smaller cases, with the same bounds.
inline bool quick() { return std::getenv("TRIVET_TEST_QUICK") != nullptr; }

template <class T>
inline constexpr double epsilon = std::numeric_limits<real_of<T>>::epsilon();

/// The slow builds test double with 32-bit indices and complex float with 64-bit ones, which differ in every way.
#ifdef TRIVET_TEST_FEW_TYPES
inline constexpr bool few_types = true;
#else
inline constexpr bool few_types = false;
#endif

/// Calls body.template operator()<T>() for the four scalar types.
template <class Body>
void for_each_scalar(Body&& body) {
    const auto run = [&]<class T>(const char* name) {
        SCOPED_TRACE(name);
        body.template operator()<T>();
    };
    run.template operator()<double>("double");
    run.template operator()<std::complex<float>>("complex float");
#ifndef TRIVET_TEST_FEW_TYPES
    run.template operator()<float>("float");
    run.template operator()<std::complex<double>>("complex double");
#endif
}

/// Calls body.template operator()<T, I>() for the four scalar types and the two index types.
template <class Body>
void for_each_scalar_and_index(Body&& body) {
    for_each_scalar([&]<class T>() {
        if constexpr (!few_types || real_scalar<T>) {
            SCOPED_TRACE("32-bit indices");
            body.template operator()<T, std::int32_t>();
        }
        if constexpr (!few_types || !real_scalar<T>) {
            SCOPED_TRACE("64-bit indices");
            body.template operator()<T, std::int64_t>();
        }
    });
}

/// Matches a callable that throws a trivet::error with this code and these words.
inline auto fails_with(errc code, const std::string& words) {
    return testing::Throws<error>(testing::AllOf(testing::Property(&error::code, code),
                                                 testing::Property(&error::what, testing::HasSubstr(words))));
}

}  // namespace trivet::test
