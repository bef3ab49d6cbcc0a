// What comes with a system that systems.py writes.
#pragma once

#include <filesystem>
#include <map>

#include "harness.hpp"
#include "io/host_dense.hpp"
#include "io/read.hpp"
#include "trivet/amg.hpp"

namespace trivet::bench {

/// From a separate run on an H100: the better of AmgX 2.5 and hypre 3.1, each with the best of six recipes, or for the
/// last two CuPy's CG with Jacobi.
struct recorded {
    double million_rows, whole_ms, solve_ms;
};

/// Zeros, unless the device, the types and the size are those of that run.
inline recorded recorded_for(const session& s, const workload& w) {
    static const std::map<std::string, recorded> times = {
        {"2d-2000", {4.0, 80.4, 24.1}},     {"3d7-160", {4.1, 89.4, 27.4}},      {"3d27-100", {1.0, 38.2, 10.7}},
        {"islands-128", {2.1, 58.1, 18.6}}, {"aniso-1024", {1.0, 39.6, 10.2}},   {"rotated-1024", {1.0, 63.0, 37.5}},
        {"convect-128", {2.1, 88.7, 35.5}}, {"triangles-1m", {1.0, 35.3, 12.5}}, {"tetrahedra-100", {1.0, 41.5, 12.8}},
        {"beam-40", {0.8, 231, 147}},       {"heat-128", {2.1, 8.9, 0}},         {"network-1m", {1.0, 12.9, 0}}};
    const auto listed = times.find(std::filesystem::path(w.source()).stem());
    const bool comparable = listed != times.end() && s.types_for(w) == types{} &&
                            s.ctx().name().find("H100") != std::string::npos &&
                            std::abs(1e-6 * static_cast<double>(w.system().rows) - listed->second.million_rows) < 0.1;
    return comparable ? listed->second : recorded{};
}

/// A time from that run; 0 if there is none.
struct recorded_problem {
    double ms;
};

/// The coordinates in the file beside a system's, if there is one.
class node_coordinates {
public:
    node_coordinates(const context& ctx, const std::filesystem::path& system) : values_(ctx) {
        const auto file = system.parent_path() / (system.stem().string() + "-coordinates.npy");
        if (!std::filesystem::exists(file)) return;
        const io::host_dense points = io::read_dense(file);
        values_ = io::upload<double>(ctx, points);
        view = matrix_view<const double>{values_.data(), points.rows, points.cols, points.rows};
    }

    any_matrix_view view;

private:
    buffer<double> values_;
};

}  // namespace trivet::bench
