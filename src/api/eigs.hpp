// What the entries of the eigensolvers share.
#pragma once

#include "matrix/vector.hpp"
#include "runtime/checks.hpp"
#include "trivet/eigs.hpp"

namespace trivet {

template <class T>
void check_request(const context& ctx, std::int64_t rows, std::int64_t k, const eigs_options& o,
                   vector_view<const T> start) {
    require(k >= 0 && k <= rows, "eigs", "k is {}, but A has {} eigenvalues", k, rows);
    require(o.which >= spectrum_end::largest && o.which <= spectrum_end::both_ends, "eigs", "`which` is out of range");
    require(o.tolerance.value_or(0) >= 0, "eigs", "the tolerance must be 0 or more");
    require(o.max_products.value_or(0) >= 0 && o.max_restarts.value_or(0) >= 0, "eigs", "a limit is negative");
    require(o.basis.value_or(rows) >= std::min(k + 2, rows), "eigs", "a basis of {} vectors is too small for k = {}",
            o.basis.value_or(0), k);
    if (start.size == 0) return;
    check_vector("eigs", "the start", start, rows, "rows");
    if (!std::isfinite(norm2(ctx, start))) fail(errc::invalid_input, "eigs", "the start holds NaN or Inf");
}

template <class T>
void check_order(std::string_view routine, std::string_view name, const basic_operator<T>* map, std::int64_t rows) {
    if (map)
        require(map->rows() == rows && map->cols() == rows, routine, "{0} is {1} x {2}, but must be {3} x {3}", name,
                map->rows(), map->cols(), rows);
}

template <class T>
eigs_result<T> no_pairs(const context& ctx, std::int64_t rows) {
    return {.rows = rows, .values = {}, .vectors = buffer<T>(ctx), .complete = true};
}

}  // namespace trivet
