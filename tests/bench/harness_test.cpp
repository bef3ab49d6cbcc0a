// The benchmark's checks must be able to fail, and its summaries must be right.
#include <cmath>
#include <nlohmann/json.hpp>

#include "support/backends.hpp"
#include "triangular.hpp"

namespace trivet::bench {
namespace {

/// Substitution by rows, or for the transpose by columns.
void substitute(const triangular_system& p) {
    const auto a = p.lower.as<double, std::int32_t>();
    const auto x = p.x.as<double>();
    std::copy_n(p.b.as<double>().data, x.rows * x.cols, x.data);
    for (std::int64_t j = 0; j < x.cols; ++j)
        for (std::int64_t step = 0; step < x.rows; ++step) {
            const std::int64_t i = p.operation == op::none ? step : x.rows - 1 - step, last = a.offsets[i + 1] - 1;
            for (auto k = a.offsets[i]; k < last && p.operation == op::none; ++k)
                x(i, j) -= a.values[k] * x(a.indices[k], j);
            x(i, j) /= a.values[last];
            for (auto k = a.offsets[i]; k < last && p.operation != op::none; ++k)
                x(a.indices[k], j) -= a.values[k] * x(i, j);
        }
}

class Bench : public testing::Test {
protected:
    settings options;
    instruments tools;
    report results{"a device", 100};
    session s{context::cpu(), options, tools, results};
    workload w{"laplace2d:40", "other"};
    triangular_bench bench{s, w};
};

TEST_F(Bench, FindsOneWrongDigit) {
    for (const op operation : {op::none, op::transpose})
        for (const layout order : {layout::row_major, layout::column_major}) {
            const triangular_system p = bench.pose(operation, 8, order);
            const judge check = bench.check(p);
            substitute(p);
            EXPECT_EQ(check.fault(), "");
            p.x.as<double>()(1234, 5) *= 1 + 1e-10;
            EXPECT_THAT(check.fault(), testing::HasSubstr("residual"));
        }
}

TEST_F(Bench, GivesNoTimeToAnIdleContender) {
    const triangular_system p = bench.pose(op::none);
    s.compare(bench.heading("busy", "", p), p, bench.check(p), {[&] { substitute(p); }});
    EXPECT_FALSE(results.failed());
    s.compare(bench.heading("idle", "", p), p, bench.check(p), {[] {}});
    EXPECT_TRUE(results.failed());
    EXPECT_TRUE(nlohmann::json::parse(results.json())["rows"][1]["ms"].is_null());
}

TEST_F(Bench, SummarisesEachSetAndTheUnionsThatAreWhole) {
    for (const auto& [name, set, peer_ms] :
         {std::tuple("a", "meshes", 16.0), std::tuple("\"b\"", "meshes", 4.0), std::tuple("c", "graphs", 1.0)})
        results.add({"trsv", "lower", name, set, {}, 1e8, 0, 0, "peer", {2}, {peer_ms}});
    const auto json = nlohmann::json::parse(results.json());
    EXPECT_EQ(json["rows"][0]["of_limit"], 0.5);
    std::map<std::string, nlohmann::json> by_set;
    for (const auto& summary : json["summaries"]) by_set[summary["set"]] = summary;
    ASSERT_EQ(by_set.size(), 3);
    EXPECT_DOUBLE_EQ(by_set["meshes"]["geometric_mean"], 4);
    EXPECT_EQ(by_set["meshes"]["least_at"], "\"b\"");
    EXPECT_DOUBLE_EQ(by_set["generated"]["geometric_mean"], 2);
    EXPECT_EQ(by_set["generated"]["least"], 0.5);
}

}  // namespace
}  // namespace trivet::bench
