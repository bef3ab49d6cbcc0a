// cuSPARSE's Csr2cscEx2 and csr2bsr, which take 32-bit indices only.
#define DISABLE_CUSPARSE_DEPRECATED
#include "convert.hpp"

#include <stdexcept>

#include "gpu/vendor.hpp"

namespace trivet::bench {
namespace {

int* ints(void* memory) { return static_cast<int*>(memory); }

std::optional<contender> to_csc(session& s, const csr2csc_problem& p) {
    if (p.a.type.wide_indices) return {};
    const auto call = [a = p.a, out = p.result->arrays](auto function, auto last) {
        check_status(function(cusparse(), a.rows, a.cols, a.nnz, a.values, ints(a.offsets), ints(a.indices), out.values,
                              ints(out.offsets), ints(out.indices), data_type(a.type), CUSPARSE_ACTION_NUMERIC,
                              CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
    };
    std::size_t bytes = 0;
    call(cusparseCsr2cscEx2_bufferSize, &bytes);
    const auto scratch = std::make_shared<buffer<std::byte>>(s.ctx(), bytes);
    return contender{[=] { call(cusparseCsr2cscEx2, scratch->data()); }, bytes};
}

std::optional<contender> to_bsr(session& /*s*/, const csr2bsr_problem& p) {
    if (p.a.type.wide_indices) return {};
    cusparseMatDescr_t made = nullptr;
    check_status(cusparseCreateMatDescr(&made));
    const std::shared_ptr<cusparseMatDescr> general(made, cusparseDestroyMatDescr);
    return contender{[general, a = p.a, out = p.result->arrays, block = p.block] {
        int blocks = 0;
        check_status(cusparseXcsr2bsrNnz(cusparse(), CUSPARSE_DIRECTION_ROW, a.rows, a.cols, general.get(),
                                         ints(a.offsets), ints(a.indices), block, general.get(), ints(out.offsets),
                                         &blocks));
        if (blocks != out.nnz) throw std::runtime_error("it counts " + std::to_string(blocks) + " blocks");
        const auto fill = [&]<class T>(auto function) {
            check_status(function(cusparse(), CUSPARSE_DIRECTION_ROW, a.rows, a.cols, general.get(),
                                  static_cast<T*>(a.values), ints(a.offsets), ints(a.indices), block, general.get(),
                                  static_cast<T*>(out.values), ints(out.offsets), ints(out.indices)));
        };
        if (a.type.is_complex)
            a.type.is_double ? fill.operator()<cuDoubleComplex>(cusparseZcsr2bsr)
                             : fill.operator()<cuComplex>(cusparseCcsr2bsr);
        else
            a.type.is_double ? fill.operator()<double>(cusparseDcsr2bsr) : fill.operator()<float>(cusparseScsr2bsr);
    }};
}

const bool added = add_peer<csr2csc_problem>({"cuSPARSE", runs_on::gpu, to_csc}) &&
                   add_peer<csr2bsr_problem>({"cuSPARSE", runs_on::gpu, to_bsr});

}  // namespace
}  // namespace trivet::bench
