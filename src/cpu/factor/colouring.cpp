#include "cpu/factor/colouring.hpp"

#include <bit>
#include <numeric>

namespace trivet::cpu {

core::colouring colour(const backend& cpu, core::dependencies earlier) {
    core::colouring c{buffer<std::int32_t>(cpu, earlier.rows), buffer<std::int32_t>(cpu, earlier.rows), {}};
    std::vector<std::uint8_t> colours(earlier.rows);
    std::vector<std::int64_t> starts(1);
    for (std::int64_t row = 0; row < earlier.rows; ++row) {
        std::uint64_t taken = 0;
        for (std::int64_t k = earlier.offsets[row]; k < earlier.offsets[row + 1]; ++k)
            taken |= std::uint64_t{1} << colours[earlier.columns[k]];
        const int own = std::countr_zero(core::first_free_colour(taken));
        if (own == core::most_colours) return c;
        if (own + 1 == std::ssize(starts)) starts.push_back(0);
        colours[row] = own;
        ++starts[own + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    c.starts = starts;
    for (std::int32_t row = 0; row < earlier.rows; ++row) {
        c.rank[row] = static_cast<std::int32_t>(starts[colours[row]]++);
        c.order[c.rank[row]] = row;
    }
    return c;
}

}  // namespace trivet::cpu
