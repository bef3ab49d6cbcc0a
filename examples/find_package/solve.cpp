// Solves a sparse triangular system on the GPU if there is one, else on the CPU.
#include <iostream>
#include <trivet/csr.hpp>
#include <trivet/trsv.hpp>
#include <vector>

int main() {
    using trivet::buffer;
    const auto ctx = trivet::context::automatic();

    // Rows (2, 0, 0), (1, 4, 0) and (0, 3, 1).
    const trivet::csr_matrix<double> a{3, 3, buffer(ctx, std::vector{0, 1, 3, 5}),
                                       buffer(ctx, std::vector{0, 0, 1, 1, 2}),
                                       buffer(ctx, std::vector{2.0, 1.0, 4.0, 3.0, 1.0})};
    buffer x(ctx, std::vector{2.0, 9.0, 9.0});

    trivet::trsv_plan plan(ctx, a.cview(), trivet::uplo::lower);  // analyse once,
    plan.solve(x.cview(), x.view());                              // then solve as often as you like

    const std::vector<double> answer = x.to_host();
    std::cout << ctx.name() << ": x = " << answer[0] << ", " << answer[1] << ", " << answer[2] << '\n';
    return answer == std::vector{1.0, 2.0, 3.0} ? 0 : 1;
}
