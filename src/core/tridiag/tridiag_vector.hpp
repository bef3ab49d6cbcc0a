// One step of inverse iteration from the best coordinate vector: (T - s) z = gamma e_r, with r where z is largest.
// Above the twist r, z_i is the leading minor of order i over the product of the -e up to row i; below it, the trailing
// minor times that product. This is the twisted factorisation (Fernando, SIAM J. Matrix Anal. Appl. 18, 1997) written
// in minors, which leaves no chain of dependent operations once those are known.
#pragma once

#include "core/tridiag/tridiag_sturm.hpp"

namespace trivet::core::tridiag {

/// The minors that a walk holds before each row of one run.
struct alignas(16) minor_run {
    double minor[run_rows];
    std::int64_t exponent;
};

/// The runs of one walk of one target. Those of other targets may lie between them.
using minor_runs = vector_view<minor_run>;

/// A precise sequence that keeps its minors.
template <int Lanes>
struct recording_sequence {
    precise_sequence<Lanes> sequence;
    double run[run_rows][Lanes] = {};
    minor_runs next[Lanes];  ///< null in an idle lane

    TRIVET_HD void start(int l, estimate found, minor_runs runs) {
        sequence.start(l, found.value, found.offset);
        next[l] = runs;
    }
    TRIVET_HD void step(precise_row r, int place) {
        TRIVET_EACH_LANE(l) run[place][l] = sequence.minor[l];
        sequence.step(r, place);
    }
    TRIVET_HD void end_run() {
        for (int l = 0; l < Lanes; ++l) {
            if (!next[l].data) continue;
            minor_run& out = next[l][0];
            TRIVET_UNROLL
            for (int k = 0; k < run_rows; ++k) out.minor[k] = run[k][l];
            out.exponent = sequence.exponent[l];
            next[l].data += next[l].stride;
        }
        sequence.end_run();
    }
};

/// The minors of one target, from both walks. Rows count from the top of the block.
struct twisted_minors {
    minor_runs from_top, from_bottom;
    const vector_row* rows;
    std::int64_t size;

    /// log2 of z_i^2, up to a constant and to within 0.2, in fixed point.
    TRIVET_HD std::int64_t weight(std::int64_t i) const {
        return logarithm(at(from_top, i)) + logarithm(at(from_bottom, size - 1 - i));
    }
    /// The solutions that satisfy every row but the last, and every row but the first.
    TRIVET_HD wide downward(std::int64_t i) const {
        const wide minor = at(from_top, i), product = rows[i].product;
        return {minor.mantissa / product.mantissa, minor.exponent - product.exponent};
    }
    TRIVET_HD wide upward(std::int64_t i) const {
        const wide minor = at(from_bottom, size - 1 - i), product = rows[i].product;
        return {minor.mantissa * product.mantissa, minor.exponent + product.exponent};
    }

private:
    TRIVET_HD static wide at(minor_runs runs, std::uint64_t step) {
        const minor_run& run = runs[static_cast<std::int64_t>(step / run_rows)];
        return widen(run.minor[step % run_rows], run.exponent);
    }
    TRIVET_HD static std::int64_t logarithm(wide x) { return x.exponent * 256 + (bits_of(x.mantissa) >> 44 & 255); }
};

/// The two solutions joined at the twist, where the result is about 1.
class twisted_vector {
public:
    TRIVET_HD twisted_vector(const twisted_minors& minors, std::int64_t twist)
        : minors_(minors), twist_(twist), top_(minors.downward(twist)), bottom_(minors.upward(twist)) {
        joint_ = top_.mantissa / bottom_.mantissa;
    }
    TRIVET_HD double operator[](std::int64_t i) const {
        const bool above = i <= twist_;
        const wide x = above ? minors_.downward(i) : minors_.upward(i);
        return x.mantissa * (above ? 1 : joint_) * power_of_two(x.exponent - (above ? top_ : bottom_).exponent);
    }

private:
    twisted_minors minors_;
    std::int64_t twist_;
    wide top_, bottom_;
    double joint_;
};

/// Row i of (T - value) z, for `z` at the block's first row.
TRIVET_HD double residual_at(const problem& p, const block& b, double value, const double* z, std::int64_t i) {
    const std::int64_t at = b.begin + i;
    const double above = i > 0 ? p.vector_rows[at].e * z[i - 1] : 0;
    const double below = i + 1 < b.size ? p.vector_rows[at + 1].e * z[i + 1] : 0;
    return (p.rows[at].d - value) * z[i] + above + below;
}

/// Entry (i, j) of a tile of Z^T Z - I, given that tile of Z^T Z.
TRIVET_HD double gram_error(const double* product, gram_tile tile, int width, int i, int j) {
    return product[i + j * width] - (tile.left + i == tile.right + j);
}

/// Applies the corrections, in order, to row i of z.
TRIVET_HD void correct_row(matrix_view<double> z, std::int64_t i, const correction* list, std::int64_t count) {
    for (std::int64_t c = 0; c < count; ++c) z(i, list[c].column) -= list[c].factor * z(i, list[c].source);
}

}  // namespace trivet::core::tridiag
