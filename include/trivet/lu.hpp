// Factors with fill and pivoting as preconditioners: the exact ones of factorize.hpp, or threshold factors, whose small
// entries are dropped. docs/lu.md has the method.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "trivet/amg.hpp"
#include "trivet/context.hpp"

namespace trivet {

enum class lu_kind { exact, threshold };

/// The order of the rows. The last two of A + A^T count on pivots from the diagonal; `row_minimum_degree`, of A A^T,
/// suits any pivots.
enum class lu_ordering { automatic, natural, row_minimum_degree, minimum_degree, nested_dissection };

struct lu_options {
    lu_ordering order = lu_ordering::automatic;
    /// From 0 to 1: the planned entry is the pivot if it has this share of its row's largest. By default that is 0.01;
    /// for threshold factors, 0.1.
    std::optional<double> pivot_threshold = {};
    /// Threshold factors drop entries below this share of both their row's largest and their pivot,
    double drop_tolerance = 1e-4;
    /// and more where they would have over so many times the entries of A.
    double fill_factor = 10;
    /// The memory that the factors may take. The default is three quarters of the machine's.
    std::optional<double> max_bytes = {};
};

/// What became of a factorisation. Rows count from 0.
struct lu_report {
    /// `automatic` if there are no factors.
    lu_ordering order = lu_ordering::automatic;
    /// In both factors together.
    std::int64_t entries = 0;
    /// Of the exact factors, from the pattern alone.
    double predicted_entries = 0, predicted_flops = 0;
    /// A row that is zero, or exactly a combination of others.
    std::optional<std::int64_t> singular_row = {};
    /// The least pivot once the rows and the columns of A are scaled to size 1, and its row.
    double least_pivot = 0;
    std::int64_t least_pivot_row = 0;
    /// Of the exact factors of a Hermitian A, unless a pivot was replaced: so many eigenvalues are negative.
    std::optional<std::int64_t> negative_pivots = {};
};

const char* name_of(lu_ordering order);

/// The members of `lu_options`.
std::vector<option_info> lu_option_names();
/// Sets one of those: `set_option(o, "ordering", "nested_dissection")`.
/// @throws error with errc::invalid_argument, which lists what there is to choose from.
void set_option(lu_options& options, std::string_view name, std::string_view value);

/// Entry (i, j) of L U is A(row_order[i], column_order[j]). It keeps no pointer to the caller's arrays. Rows need not
/// be sorted, and duplicates add up. It runs one call at a time; the same input on the same device gives the same bits.
template <scalar T, sparse_index I = std::int32_t>
class lu_factor {
public:
    /// Orders, factors and waits. That A is singular is recorded, not thrown: ask `report`.
    /// @throws error with errc::invalid_input if `a` is not finite, or with errc::out_of_memory and the bytes that the
    /// factors are predicted to need.
    lu_factor(const context& ctx, csr_view<const T, I> a, lu_kind kind = lu_kind::exact,
              const lu_options& options = {});
    lu_factor(lu_factor&&) noexcept;
    lu_factor& operator=(lu_factor&&) noexcept;
    ~lu_factor();

    /// Factors new values, in the order of the analysed matrix's `values`, and keeps the ordering if it can. Waits.
    void update(vector_view<const T> values);

    /// Queues x = op(L U)^-1 b, with the permutations and without refinement. `x` may be `b` itself. The first call
    /// with each operation analyses, and waits.
    /// @throws error with errc::zero_pivot and the row if A is singular.
    void apply(vector_view<const T> b, vector_view<T> x, op operation = op::none);
    void apply(matrix_view<const T> b, matrix_view<T> x, op operation = op::none);

    const lu_report& report() const;
    /// In the context's memory, with rows that may be unsorted. L stores the pivots, and U does not store its diagonal
    /// of ones. Exact factors are copied out by the first call, which waits. The views last until the next `update`.
    /// @throws error with errc::zero_pivot and the row if A is singular.
    csr_view<const T, std::int32_t> lower() const;
    csr_view<const T, std::int32_t> upper() const;
    vector_view<const std::int32_t> row_order() const;
    vector_view<const std::int32_t> column_order() const;

private:
    struct state;
    std::unique_ptr<state> state_;
};

}  // namespace trivet
