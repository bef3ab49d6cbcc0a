// Solves a sparse system on the GPU if there is one, else on the CPU.
#include <cmath>
#include <iostream>
#include <trivet/csr.hpp>
#include <trivet/solve.hpp>
#include <vector>

int main() {
    using trivet::buffer;
    const auto ctx = trivet::context::automatic();

    // Rows (2, 1, 0), (1, 4, 0) and (0, 3, 1).
    const trivet::csr_matrix<double> a{3, 3, buffer(ctx, std::vector{0, 2, 4, 6}),
                                       buffer(ctx, std::vector{0, 1, 0, 1, 1, 2}),
                                       buffer(ctx, std::vector{2.0, 1.0, 1.0, 4.0, 3.0, 1.0})};
    const buffer b(ctx, std::vector{4.0, 9.0, 9.0});
    buffer<double> x(ctx, 3);

    const trivet::solve_result result = trivet::solve(ctx, a.cview(), b, x);

    const std::vector<double> answer = x.to_host();
    std::cout << ctx.name() << ": x = " << answer[0] << ", " << answer[1] << ", " << answer[2] << '\n';
    return result.converged() && std::hypot(answer[0] - 1, answer[1] - 2, answer[2] - 3) < 1e-6 ? 0 : 1;
}
