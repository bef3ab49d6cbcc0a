// Incomplete factorisations without fill, as preconditioners.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "trivet/csr2bsr.hpp"

namespace trivet {

/// M = L U with a unit diagonal in L, or M = L L^H from the lower triangle alone. M equals A wherever A stores an
/// entry.
enum class factor_kind { ilu0, ic0 };

struct factor_options {
    /// 0 applies the factors by substitution. More applies each by so many Jacobi sweeps from zero, which keeps IC(0)
    /// Hermitian and definite.
    int sweeps = 0;
    /// Applies factors that are rounded to single precision.
    bool single_precision = false;
    /// After a bad pivot, factors A again with a larger diagonal, until none is bad.
    bool shift = true;
};

/// What became of a factorisation. Rows count from 0.
struct factor_report {
    /// The diagonal grew by this share of itself; for ILU(0), of each row's largest entry.
    double shift = 0;
    /// The first row of A itself whose pivot is not finite, lost to rounding or, for IC(0), negative.
    std::optional<std::int64_t> bad_pivot = {};
    /// The first row that stores no diagonal entry. A zero stands in for it.
    std::optional<std::int64_t> missing_diagonal = {};
    /// False if a bad pivot remains.
    bool usable = true;
    /// Sweeps were asked for, but diverge on these factors, so substitution applies them.
    bool sweeps_diverge = false;
};

/// Holds the factors of a square matrix, and keeps no pointer to the caller's arrays. Rows need not be sorted, and
/// duplicates add up. It runs one call at a time; the same input on the same device gives the same bits.
template <scalar T, sparse_index I = std::int32_t>
class incomplete_factor {
public:
    /// Analyses and factors, and waits. A bad pivot is recorded, not thrown: ask `report`.
    /// @throws error if `a` is not square, or has 2^31 - 1 rows or more.
    incomplete_factor(const context& ctx, csr_view<const T, I> a, factor_kind kind, factor_options options = {});
    /// The same for square blocks, which are worked on whole. The factors are those of the matrix of numbers, with the
    /// zeros in its blocks stored, and rows in what follows are its rows. A GPU finds full blocks in CSR by itself.
    /// @throws error with errc::too_large also if I cannot count the values.
    template <class = void>  // so that a list in braces means CSR
    incomplete_factor(const context& ctx, bsr_view<const T, I> a, factor_kind kind, factor_options options = {});
    incomplete_factor(incomplete_factor&&) noexcept;
    incomplete_factor& operator=(incomplete_factor&&) noexcept;
    ~incomplete_factor();

    /// Factors new values, in the order of the analysed matrix's `values`, with no new analysis. Waits.
    void update(vector_view<const T> values);

    /// Queues x = op(M)^-1 b. `x` may be `b` itself. The first call, and the first transposed one, may analyse and
    /// wait.
    /// @throws error with errc::zero_pivot and the row, unless the factors are usable.
    void apply(vector_view<const T> b, vector_view<T> x, op operation = op::none);

    const factor_report& report() const;
    /// The pattern of A, sorted, from 0 and with the whole diagonal. ILU(0) holds L left of the diagonal and U in the
    /// rest. IC(0) holds L up to the diagonal, and A right of it. The view lasts until the next `update`.
    csr_view<const T, I> factors() const;

private:
    struct state;
    std::unique_ptr<state> state_;
};

}  // namespace trivet
