// The two interfaces that the solvers know. Derive from them to bring an operator or a preconditioner of your own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trivet/amg.hpp"
#include "trivet/error.hpp"
#include "trivet/factor.hpp"
#include "trivet/lu.hpp"

namespace trivet {

/// A linear map that queues its work on a context. Each vector, and each column of a block, is contiguous and in that
/// context's memory, and x never overlaps y. A GPU does not wait for each test of convergence, so a few calls may
/// follow the last one that counts. An exception passes through the solver.
template <scalar T>
class basic_operator {
public:
    basic_operator() = default;
    basic_operator(const basic_operator&) = delete;
    basic_operator& operator=(const basic_operator&) = delete;
    virtual ~basic_operator() = default;

    virtual std::int64_t rows() const = 0;
    virtual std::int64_t cols() const { return rows(); }

    /// y = A x.
    virtual void apply(vector_view<const T> x, vector_view<T> y) = 0;
    /// y = A^H x.
    virtual void apply_adjoint(vector_view<const T> /*x*/, vector_view<T> /*y*/) {
        throw error(errc::invalid_argument, "trivet::basic_operator: this operator has no adjoint");
    }
    /// Y = A X or, if `adjoint`, A^H X. Override it where one pass can serve all the columns.
    virtual void apply_block(matrix_view<const T> x, matrix_view<T> y, bool adjoint) {
        for (std::int64_t j = 0; j < x.cols; ++j) {
            if (adjoint)
                apply_adjoint(x.column(j), y.column(j));
            else
                apply(x.column(j), y.column(j));
        }
    }
};

struct preconditioner_properties {
    /// Whether M is Hermitian wherever A is, as CG and MINRES need.
    bool hermitian = true;
    /// Whether every application is the same linear map, as all methods but flexible GMRES need.
    bool fixed = true;
};

/// What became of a set-up.
struct preconditioner_report {
    /// False if M does not exist. Then `factors.bad_pivot` or the notes say why.
    bool usable = true;
    /// For people. They count rows from 1.
    std::vector<std::string> notes = {};
    factor_report factors = {};
    /// Has no levels, unless M is a multigrid cycle.
    amg_report hierarchy = {};
    /// Has no order, unless M is `lu` or `ilut`.
    lu_report lu = {};
};

/// The operator M^-1, where M approximates a matrix.
template <scalar T>
class basic_preconditioner : public basic_operator<T> {
public:
    /// Takes new values of that matrix, on the same pattern and in the same order. By default M stays as it is.
    virtual void update(vector_view<const T> /*values*/) {}
    virtual preconditioner_properties properties() const { return {}; }
    virtual preconditioner_report report() const { return {}; }
};

}  // namespace trivet
