#pragma once

#include <cmath>

namespace trivet::solvers {

/// The Chebyshev polynomial of odd degree that stays within [-1, 1] on centre +- radius, and grows outside faster than
/// any other.
struct chebyshev_filter {
    double centre = 0, radius = 1;
    int degree = 1;

    /// Inside the interval, where the polynomial has no inverse, both functions stand in for it with a straight line.
    double operator()(double lambda) const { return stretch((lambda - centre) / radius, degree); }
    double inverse(double theta) const { return centre + radius * stretch(theta, 1.0 / degree); }

private:
    double stretch(double x, double by) const {
        return degree == 1 || std::abs(x) <= 1 ? x : std::copysign(std::cosh(by * std::acosh(std::abs(x))), x);
    }
};

}  // namespace trivet::solvers
