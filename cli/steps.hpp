// The work of the subcommands, without their files, so that the demo can do it too. Each times and checks its answer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "command.hpp"
#include "io/host_dense.hpp"
#include "trivet/solve.hpp"
#include "trivet/tridiag.hpp"

namespace trivet::cli {

/// All but `b` may be empty.
struct system_arrays {
    io::host_dense b, guess = {}, coordinates = {}, near_nullspace = {}, nullspace = {}, schur_fields = {};
    std::optional<io::host_csr> schur_matrix = {};
};

struct system_solution {
    io::host_dense x;
    /// Of the column that fared worst.
    solve_result result;
    double milliseconds = 0;
};

std::string describe(const solve_strategy& s);
/// `a` is square. Not converging is left to the caller.
system_solution solve_system(const settings& s, const io::host_csr& a, const system_arrays& given,
                             solve_options options, report& out);

/// Factors, solves and checks a saddle point of its own, on a grid with so many cells a side.
void factor_saddle_point(const settings& s, std::int64_t side, report& out);

struct trsv_request {
    bool upper = false, unit = false;
    op operation = op::none;
    std::string method = "direct";
    std::optional<double> tolerance = {};
    std::optional<std::int64_t> max_iterations = {};
};

/// `a` is square.
io::host_dense solve_triangle(const settings& s, const io::host_csr& a, const io::host_dense& b,
                              const trsv_request& request, report& out);

/// The side of the square blocks of which `a` is made, 1 if none, after describing them in `out`.
int natural_block(const settings& s, const io::host_csr& a, report& out);

/// `format` is "csr", "csc" or "bsr". Writes the result to `file`, unless that is empty.
void convert(const settings& s, const io::host_csr& a, const std::string& format, int block, const std::string& file,
             report& out);

struct eigenpairs {
    io::host_dense values, vectors;
};

eigenpairs solve_tridiagonal(const settings& s, const io::host_tridiagonal& t, tridiag_range range, bool with_vectors,
                             report& out);

io::host_dense multiply(const settings& s, const io::host_dense& a, op operation, const io::host_dense& x, report& out);

}  // namespace trivet::cli
