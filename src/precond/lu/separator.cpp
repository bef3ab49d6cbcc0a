#include "precond/lu/separator.hpp"

#include <algorithm>
#include <vector>

#include "runtime/instantiate.hpp"

namespace trivet::precond::lu {

template <sparse_index I>
double middle_level(const context& ctx, const core::pattern<I>& a) {
    if (ctx.is_gpu()) return 0;
    enum class mark : char { none, first_search, second_search };
    std::vector<mark> marks(a.rows);
    std::vector<I> queue;
    std::vector<std::size_t> starts;
    const auto search = [&](I root, mark from, mark to) {
        queue = {root};
        marks[root] = to;
        starts = {0};
        for (std::size_t next = 0; next < queue.size(); starts.push_back(next))
            for (const std::size_t end = queue.size(); next < end; ++next)
                for (auto k = a.begin(queue[next]), last = a.end(queue[next]); k < last; ++k)
                    if (const auto j = static_cast<I>(a.column(k)); marks[j] == from) {
                        marks[j] = to;
                        queue.push_back(j);
                    }
    };
    std::size_t widest = 0;
    for (I root = 0; root < a.rows; ++root) {
        if (marks[root] != mark::none) continue;
        search(root, mark::none, mark::first_search);
        search(queue.back(), mark::first_search, mark::second_search);
        const auto after = std::ranges::upper_bound(starts, queue.size() / 2);
        widest = std::max(widest, after[0] - after[-1]);
    }
    return static_cast<double>(widest);
}

#define INSTANTIATE(I) template decltype(middle_level<I>) middle_level<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::precond::lu
