#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "faces/internal.hpp"
#include "files.hpp"
#include "steps.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/devices.hpp"

namespace trivet::cli {
namespace {

/// As `solve` judges it, which allows for rounding.
bool is_hermitian(const settings& s, const io::host_csr& a) {
    return s.with_matrix(a, a.is_complex, [&](auto view) { return faces::is_hermitian(s.ctx, view); });
}

/// A real matrix is symmetric if it is Hermitian, and skew-symmetric if i times it is. A complex one is either if the
/// sum and the difference of its parts are.
bool is_mirrored(const settings& s, const io::host_csr& a, bool skew) {
    if (!a.is_complex && !skew) return is_hermitian(s, a);
    io::host_csr b = a;
    b.is_complex = skew;
    b.real.assign(a.nnz(), 0);
    b.imag.resize(skew ? a.nnz() : 0);
    const auto holds_for = [&](double sign) {
        for (std::int64_t k = 0; k < a.nnz(); ++k)
            (skew ? b.imag : b.real)[k] = a.real[k] / 2 + sign * a.value(k).imag() / 2;
        return is_hermitian(s, b);
    };
    return holds_for(1) && (!a.is_complex || holds_for(-1));
}

/// By the values, whatever the file's banner says.
const char* symmetry_of(const settings& s, const io::host_csr& a) {
    if (a.rows != a.cols) return "general";
    if (a.nnz() == 0 || is_mirrored(s, a, false)) return "symmetric";
    if (a.is_complex && is_hermitian(s, a)) return "hermitian";
    return is_mirrored(s, a, true) ? "skew-symmetric" : "general";
}

void describe(const settings& s, const io::host_csr& a, report& out) {
    std::int64_t longest_row = 0, empty_rows = 0, stored_zeros = 0, zero_diagonal = 0, below = 0, above = 0;
    long double squares = 0;
    for (std::int64_t i = 0; i < a.rows; ++i) {
        longest_row = std::max(longest_row, a.offsets[i + 1] - a.offsets[i]);
        empty_rows += a.offsets[i + 1] == a.offsets[i];
        zero_diagonal += i < a.cols && element(a, i, i) == 0.0;
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            below = std::max(below, i - a.indices[k]);
            above = std::max(above, a.indices[k] - i);
            stored_zeros += a.value(k) == 0.0;
            squares += std::norm(std::complex<long double>(a.value(k)));
        }
    }
    const auto frobenius = static_cast<double>(std::sqrt(squares));
    const char* symmetry = symmetry_of(s, a);

    out.line("symmetry", symmetry);
    out.line("rows", fmt::format("the longest has {} entries; {} are empty", longest_row, empty_rows));
    out.line("band", fmt::format("{} below the diagonal, {} above", below, above));
    out.line("zeros", fmt::format("{} stored; {} on the diagonal, stored or not", stored_zeros, zero_diagonal));
    out.line("norm", fmt::format("{:.7g} (Frobenius)", frobenius));
    out.field("symmetry", symmetry);
    out.field("longest_row", longest_row);
    out.field("empty_rows", empty_rows);
    out.field("lower_bandwidth", below);
    out.field("upper_bandwidth", above);
    out.field("stored_zeros", stored_zeros);
    out.field("diagonal_zeros", zero_diagonal);
    out.field("frobenius", frobenius);
}

std::string capability(int number) { return fmt::format("{}.{}", number / 10, number % 10); }

void describe_installation(report& out) {
    const device_list found = list_devices();
    std::vector<std::string> architectures;
    for (const int number : found.architectures) architectures.push_back(capability(number));
    out.line("version", version());
    out.line("back ends", fmt::format("{}{}{}", fmt::join(found.back_ends, ", "),
                                      architectures.empty() ? "" : "; kernels for compute capability ",
                                      fmt::join(architectures, ", ")));
    out.field("version", std::string(version()));
    out.field("back_ends", found.back_ends);
    out.field("architectures", architectures);
    out.field("gpus", std::vector<std::string>());
    if (found.gpus.empty()) {
        out.line("GPU", "none: " + found.problem);
        out.field("problem", found.problem);
    }
    for (const gpu_info& gpu : found.gpus) {
        out.line(fmt::format("GPU {}", gpu.ordinal),
                 fmt::format("{}, compute capability {}, {} multiprocessors, {:.1f} GiB: {}{}", gpu.name,
                             capability(gpu.compute_capability), gpu.multiprocessors,
                             static_cast<double>(gpu.memory_bytes) / 0x1p30,
                             gpu.usable() ? "usable" : "not usable: ", gpu.problem));
        report card;
        card.field("name", gpu.name);
        card.field("compute_capability", capability(gpu.compute_capability));
        card.field("multiprocessors", std::int64_t{gpu.multiprocessors});
        card.field("memory_bytes", gpu.memory_bytes);
        card.field("usable", gpu.usable());
        if (!gpu.usable()) card.field("problem", gpu.problem);
        out.item("gpus", card);
    }
}

action declare(options& o) {
    const auto name = std::make_shared<std::string>();
    o.input("A", "MATRIX", *name, "A file, or a generated problem; without one, trivet describes itself");
    return [name](const settings& s, report& out) {
        if (name->empty()) return describe_installation(out);
        const io::host_csr a = load_matrix(s, *name, out);
        describe(s, a, out);
        natural_block(s, a, out);
    };
}

const command info_command(10, "info", "Describe A, or without A the version, the back ends and the GPUs", declare);

}  // namespace

int natural_block(const settings& s, const io::host_csr& a, report& out) {
    constexpr int largest_side = 8;
    // Scalar stencils and bare diagonals fill half of their 2 x 2 blocks, so real blocks must do clearly better.
    constexpr double least_fill = 0.6;
    // The divisors of a natural size fill a little better than it does, and its multiples far worse.
    constexpr double share_of_best = 0.9;

    std::vector<double> fills(largest_side);
    s.with_matrix(a, a.is_complex, [&](auto view) {
        for (int side = 1; side <= largest_side && a.nnz() > 0; ++side)
            fills[side - 1] =
                static_cast<double>(a.nnz()) / static_cast<double>(count_blocks(s.ctx, view, side) * side * side);
    });
    const double enough = std::max(least_fill, share_of_best * *std::max_element(fills.begin() + 1, fills.end()));
    int side = largest_side;
    while (side > 1 && fills[side - 1] < enough) --side;

    out.line("blocks", side > 1
                           ? fmt::format("the natural ones are {0} x {0}, {1:.0f}% full", side, 100 * fills[side - 1])
                           : fmt::format("no natural ones; 2 x 2 would be {:.0f}% full", 100 * fills[1]));
    out.field("block_size", side);
    out.field("block_fill", fills[side - 1]);
    out.field("block_fills", fills);
    return side;
}

}  // namespace trivet::cli
