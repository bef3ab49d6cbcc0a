#include "precond/lu/separator.hpp"

#include <algorithm>
#include <vector>

#include "runtime/instantiate.hpp"

namespace trivet::precond::lu {

template <sparse_index I>
double level_separator(const context& ctx, const core::pattern<I>& a) {
    if (ctx.is_gpu()) return 0;
    struct level {
        /// Where it lies in the queue, and how many of its nodes have a neighbour in the next.
        std::size_t begin, end, separator;
    };
    // Each node has one of these two marks, or the number of its level in the last search that reached it.
    constexpr I unseen = -2, in_piece = -1;
    std::vector<I> marks(a.rows, unseen), queue;
    std::vector<level> levels;
    const auto search = [&](I root, I open) {
        queue = {root};
        marks[root] = 0;
        levels.clear();
        for (std::size_t next = 0; next < queue.size();) {
            level& l = levels.emplace_back(level{next, queue.size(), 0});
            const auto following = static_cast<I>(levels.size());
            for (; next < l.end; ++next) {
                bool leads_on = false;
                for (auto k = a.begin(queue[next]), last = a.end(queue[next]); k < last; ++k) {
                    const auto j = static_cast<I>(a.column(k));
                    if (marks[j] == open) marks[queue.emplace_back(j)] = following;
                    leads_on |= marks[j] == following;
                }
                l.separator += leads_on;
            }
        }
    };
    std::size_t largest = 0;
    for (I root = 0; root < a.rows; ++root) {
        if (marks[root] != unseen) continue;
        search(root, unseen);
        for (const I node : queue) marks[node] = in_piece;
        search(queue.back(), in_piece);
        // A last level separates nothing. In a small world it may hold most of the nodes.
        levels.back().separator = levels.back().end - levels.back().begin;
        std::size_t least = queue.size();
        for (const level& l : levels)
            if (4 * l.end >= queue.size() && 4 * l.begin < 3 * queue.size()) least = std::min(least, l.separator);
        largest = std::max(largest, least);
    }
    return static_cast<double>(largest);
}

#define INSTANTIATE(I) template decltype(level_separator<I>) level_separator<I>;
TRIVET_FOR_EACH_INDEX(INSTANTIATE)

}  // namespace trivet::precond::lu
