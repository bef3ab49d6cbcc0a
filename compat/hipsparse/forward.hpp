// Calling rocSPARSE with hipSPARSE's arguments.
#pragma once

#include <array>
#include <utility>

#include "hipsparse/bridge.hpp"

namespace trivet::compat {

/// hipSPARSE's number beside rocSPARSE's, for the enumerations in which they differ.
template <class Theirs>
inline constexpr std::array<std::pair<int, int>, 0> renumbered = {};
template <>
inline constexpr auto renumbered<rocsparse_operation> = std::to_array<std::pair<int, int>>(
    {{HIPSPARSE_OPERATION_NON_TRANSPOSE, rocsparse_operation_none},
     {HIPSPARSE_OPERATION_TRANSPOSE, rocsparse_operation_transpose},
     {HIPSPARSE_OPERATION_CONJUGATE_TRANSPOSE, rocsparse_operation_conjugate_transpose}});
template <>
inline constexpr auto renumbered<rocsparse_solve_policy> =
    std::to_array<std::pair<int, int>>({{HIPSPARSE_SOLVE_POLICY_NO_LEVEL, rocsparse_solve_policy_auto},
                                        {HIPSPARSE_SOLVE_POLICY_USE_LEVEL, rocsparse_solve_policy_auto}});
template <>
inline constexpr auto renumbered<rocsparse_order> = std::to_array<std::pair<int, int>>(
    {{HIPSPARSE_ORDER_COL, rocsparse_order_column}, {HIPSPARSE_ORDER_ROW, rocsparse_order_row}});
template <>
inline constexpr auto renumbered<rocsparse_format> = std::to_array<std::pair<int, int>>(
    {{HIPSPARSE_FORMAT_CSR, rocsparse_format_csr}, {HIPSPARSE_FORMAT_COO, rocsparse_format_coo}});
template <>
inline constexpr auto renumbered<rocsparse_datatype> =
    std::to_array<std::pair<int, int>>({{HIP_R_32F, rocsparse_datatype_f32_r},
                                        {HIP_R_64F, rocsparse_datatype_f64_r},
                                        {HIP_C_32F, rocsparse_datatype_f32_c},
                                        {HIP_C_64F, rocsparse_datatype_f64_c},
                                        {HIP_R_16F, rocsparse_datatype_f16_r},
                                        {HIP_R_16BF, rocsparse_datatype_bf16_r},
                                        {HIP_R_8I, rocsparse_datatype_i8_r},
                                        {HIP_R_8U, rocsparse_datatype_u8_r},
                                        {HIP_R_32I, rocsparse_datatype_i32_r},
                                        {HIP_R_32U, rocsparse_datatype_u32_r}});

/// An input as rocSPARSE's parameter. An unknown enumerator becomes -1, which rocSPARSE refuses in its turn.
template <class Theirs, class Ours>
struct argument {
    Ours value;

    Theirs in() const {
        if constexpr (renumbered<Theirs>.empty()) {
            return (Theirs)value;  // between numbers, or between pointers to the same thing
        } else {
            for (const auto& [ours, theirs] : renumbered<Theirs>)
                if (ours == value) return Theirs(theirs);
            return Theirs(-1);
        }
    }
    void out() const {}
};

/// The place for a result of another type: an enumerator, a descriptor or a size.
template <class Theirs, class Ours>
requires(!std::is_same_v<Theirs, Ours> && std::is_scalar_v<Theirs> && std::is_scalar_v<Ours> &&
         !std::is_const_v<Theirs>) struct argument<Theirs*, Ours*> {
    Ours* place;
    Theirs result = {};

    Theirs* in() { return place ? &result : nullptr; }
    void out() const {
        *place = (Ours)result;
        if constexpr (!renumbered<Theirs>.empty())
            for (const auto& [ours, theirs] : renumbered<Theirs>)
                if (theirs == result) *place = Ours(ours);
    }
};

template <class... Theirs, class... Ours>
hipsparseStatus_t forward(rocsparse_status (*routine)(Theirs...), Ours... ours) {
    const auto call = [&](auto... arguments) {
        const rocsparse_status status = routine(arguments.in()...);
        if (status == rocsparse_status_success) (arguments.out(), ...);
        return to_hipsparse(status);
    };
    return call(argument<Theirs, Ours>{ours}...);
}

}  // namespace trivet::compat
