#pragma once

namespace trivet::precond {

/// A preconditioner of a Hermitian matrix derives from this too if it can tell whether it is positive definite itself.
class knows_signs {
public:
    /// Whether it divides by anything negative. Then the matrix is not positive definite.
    virtual bool has_negative_pivot() const = 0;

protected:
    ~knows_signs() = default;
};

}  // namespace trivet::precond
