// A multifrontal elimination on the host whose fronts grow by the pivots that their children could not take. It keeps
// no factors, only the sequence of pivots, which the kernels then follow on either device.
// Sources: Duff and Reid, ACM Trans. Math. Software 9(3), 1983, for the delays and the test of 2 x 2 pivots; Gill,
// Murray and Saunders, SIAM Review 47(1), 2005, for threshold rook pivoting, which bounds growth and reveals the rank.
#include <memory>
#include <numeric>

#include "cpu/dense/gemm.hpp"
#include "cpu/simd.hpp"
#include "direct/pivots.hpp"
#include "runtime/instantiate.hpp"

namespace trivet::direct {
namespace {

/// What a front leaves: its pivots, and a square update whose first rows and columns are the delayed ones. With
/// symmetry, fronts and updates have only their lower triangles.
template <class V>
struct outcome {
    /// The labels of its candidates, of which the first `taken` became pivots.
    std::vector<int32_t> rows, columns;
    int32_t taken = 0;
    std::vector<pivot_pair> pairs;
    std::vector<int32_t> zeros;
    std::unique_ptr<V[]> update;

    int32_t delayed() const { return static_cast<int32_t>(rows.size()) - taken; }
};

struct range {
    int64_t first, end;

    int64_t size() const { return end - first; }
};

/// Candidates are tried in a window, whose columns are kept up to date, and its rows too as far as they are no mirrors.
/// The other candidates follow by products after each window, and the rest at the end.
template <class V>
class front_search {
public:
    using real = core::real<V>;

    front_search(core::symmetry kind, double threshold, int32_t size, V* entries, outcome<V>& found)
        : kind_(kind), threshold_(static_cast<real>(threshold)), size_(size), f_(entries), found_(found) {}

    /// Calls update(pivots, rows, columns) for a block to lose the products of those pivots.
    template <class Update>
    void run(const Update& update) {
        constexpr int32_t window_step = 48;
        const auto candidates = static_cast<int32_t>(found_.rows.size());
        for (bool goes_on = true; goes_on && next_ < candidates;) {
            const int32_t first = next_, untried = end_ == candidates ? next_ : end_;
            const bool was_whole = end_ == candidates;
            widen(std::min(candidates, end_ + window_step));
            for (int32_t j = untried; j < end_; j = std::max(j + 1, next_))
                kind_ == core::symmetry::general ? try_general(j) : try_symmetric(j);
            update({first, next_}, {end_, size_}, {end_, candidates});
            if (kind_ == core::symmetry::general) update({first, next_}, {end_, candidates}, {candidates, size_});
            goes_on = !was_whole || next_ > first;
        }
        update({0, next_}, {candidates, size_}, {candidates, size_});
        found_.taken = next_;
    }

private:
    V& at(int64_t i, int64_t j) const { return f_[i + j * size_]; }
    real size(int32_t i, int32_t j) const { return core::abs1(at(i, j)); }

    /// The end of the columns in which the window's rows are kept.
    int32_t width() const { return kind_ == core::symmetry::general ? size_ : end_; }
    void widen(int32_t end) {
        for (int32_t j = std::exchange(end_, end); j < end && kind_ != core::symmetry::general; ++j)
            for (int32_t i = next_; i < j; ++i) at(i, j) = mirrored(at(j, i), kind_);
    }

    TRIVET_FOR_EACH_ISA static real largest(const V* x, int64_t stride, int32_t first, int32_t end) {
        real found = 0;
#pragma omp simd reduction(max : found)
        for (int32_t i = first; i < end; ++i) found = std::max(found, core::abs1(x[i * stride]));
        return found;
    }
    real largest_in_row(int32_t i) const { return largest(&at(i, 0), size_, next_, size_); }
    /// Without the rows a and b.
    real largest_in_column(int32_t j, int32_t a, int32_t b) const {
        const auto [low, high] = std::minmax(a, b);
        return std::max({largest(&at(0, j), 1, next_, low), largest(&at(0, j), 1, low + 1, high),
                         largest(&at(0, j), 1, high + 1, size_)});
    }
    int32_t best_other_row(int32_t j) const {
        int32_t best = j;
        for (int32_t i = next_; i < end_; ++i)
            if (i != j && (best == j || size(i, j) > size(best, j))) best = i;
        return best;
    }

    void try_general(int32_t j) {
        const real in_column = std::max(largest_in_column(j, j, j), size(j, j));
        const auto takes = [&](int32_t i) {
            if (size(i, j) < threshold_ * in_column || size(i, j) < threshold_ * largest_in_row(i)) return false;
            exchange(i, j);
            eliminate();
            return true;
        };
        if (takes(j) || takes(best_other_row(j)) || in_column > 0) return;
        // A column of zeros goes with a row of zeros.
        for (int32_t i = next_; i < end_; ++i)
            if (largest(&at(i, 0), size_, next_, end_) == 0 && takes(i)) return;
    }

    void try_symmetric(int32_t j) {
        if (size(j, j) >= threshold_ * largest_in_column(j, j, j)) return exchange(j, j), eliminate();
        int32_t r = best_other_row(j);
        const real across = size(r, j);
        if (r == j || across == 0) return;
        // All is over that entry, to keep the determinant in range.
        const auto over = [&](int32_t a, int32_t b) { return at(a, b) / V(across); };
        const real determinant = core::abs1(over(j, j) * over(r, r) - over(r, j) * over(j, r));
        const real in_j = largest_in_column(j, j, r) / across, in_r = largest_in_column(r, j, r) / across;
        const real bound = std::max(size(r, r) / across * in_j + in_r, in_j + size(j, j) / across * in_r);
        if (!(determinant >= threshold_ * bound)) return;
        if (size(r, r) > size(j, j)) std::swap(j, r);
        const bool needs_shear = 2 * size(j, j) < across;
        exchange(j, j);
        r = r == next_ ? j : r;
        if (needs_shear) apply_shear(r);
        eliminate();
        exchange(r, r);
        eliminate();
    }

    void apply_shear(int32_t r) {
        const int32_t p = next_;
        const std::int8_t turns = best_turns(at(p, p), at(p, r), at(r, r), kind_);
        const V t = core::shear_weight<V>(turns);
        for (int32_t i = p; i < size_; ++i) at(i, p) += t * at(i, r);
        for (int32_t j = p; j < end_; ++j) at(p, j) += mirrored(t, kind_) * at(r, j);
        found_.pairs.push_back({found_.columns[p], found_.columns[r], turns});
    }

    /// Brings row i and column j to the next pivot's place.
    void exchange(int32_t i, int32_t j) {
        for (int32_t c = next_; c < width() && i != next_; ++c) std::swap(at(next_, c), at(i, c));
        if (j != next_) std::swap_ranges(&at(next_, next_), &at(next_, next_) + (size_ - next_), &at(next_, j));
        std::swap(found_.rows[next_], found_.rows[i]);
        std::swap(found_.columns[next_], found_.columns[j]);
    }

    /// Leaves minus the multipliers in the pivot's column.
    void eliminate() {
        const int32_t p = next_++;
        if (at(p, p) == V{0}) found_.zeros.push_back(found_.columns[p]);
        rank_one(&at(p, p), size_, size_ - next_, end_ - next_, width() - next_);
    }
    TRIVET_FOR_EACH_ISA static void rank_one(V* corner, int64_t ld, int32_t rest, int32_t in_window, int32_t columns) {
        V* __restrict multipliers = corner + 1;
        // A division, so that a row which is a multiple of the pivot's leaves exact zeros.
        for (int32_t i = 0; i < rest; ++i) multipliers[i] = *corner == V{0} ? V{0} : -multipliers[i] / *corner;
        for (int32_t j = 0; j < columns; ++j) {
            V* __restrict column = corner + (j + 1) * ld + 1;
            const V weight = column[-1];
            const int32_t count = weight == V{0} ? 0 : j < in_window ? rest : in_window;
            for (int32_t i = 0; i < count; ++i) column[i] += multipliers[i] * weight;
        }
    }

    core::symmetry kind_;
    real threshold_;
    int32_t size_;
    V* f_;
    outcome<V>& found_;
    int32_t next_ = 0, end_ = 0;
};

template <class V>
class tree_search {
public:
    using T = std::conditional_t<core::is_complex<V>, std::complex<core::real<V>>, V>;

    tree_search(const host& on, graph_values<V> a, const assembly_tree& tree, double threshold, double most_bytes)
        : on_(on), a_(a), t_(tree), threshold_(threshold), most_bytes_(most_bytes), outcomes_(tree.count()) {}

    search_result run() {
        for_fronts_upward(on_, t_, a_.graph, "pivoting", [&](int32_t* place_of, bool alone) {
            return [=, this](int32_t k) { search(k, place_of, alone); };
        });
        search_result found;
        found.sequence.row_of.resize(a_.graph.nodes());
        for (int32_t k = 0; k < t_.count(); ++k) {
            const outcome<V>& own = outcomes_[k];
            // Only numbers that have overflowed leave any at a root.
            const auto count = t_.fronts[k].parent == core::no_front ? std::ssize(own.rows) : own.taken;
            for (int32_t p = 0; p < count; ++p) {
                found.sequence.nodes.push_back(own.columns[p]);
                found.sequence.row_of[own.columns[p]] = own.rows[p];
            }
            found.sequence.pairs.insert(found.sequence.pairs.end(), own.pairs.begin(), own.pairs.end());
            found.zero_pivots.insert(found.zero_pivots.end(), own.zeros.begin(), own.zeros.end());
        }
        return found;
    }

private:
    struct square {
        V* data;
        int64_t size;
        /// Whether it has all the threads to itself.
        bool alone;

        V& operator()(int64_t i, int64_t j) const { return data[i + j * size]; }
    };
    /// The first row that a column has.
    int64_t top(int64_t column) const { return a_.kind == core::symmetry::general ? 0 : column; }

    template <class Body>
    void for_blocks(square front, range columns, const Body& body) const {
        constexpr int64_t in_block = 96;
        const int64_t parts = core::ceil_div(columns.size(), in_block);
        cpu::for_each_part(on_, front.alone ? on_.threads_for(parts, 1) : 1, parts, [&](int64_t part) {
            body({columns.first + part * in_block, std::min(columns.first + (part + 1) * in_block, columns.end)});
        });
    }
    template <class Body>
    void for_columns(square front, range columns, const Body& body) const {
        for_blocks(front, columns, [&](range part) {
            for (int64_t j = part.first; j < part.end; ++j) body(j);
        });
    }

    void account(int64_t entries) {
        const double bytes = static_cast<double>(entries_ += entries) * sizeof(V);
        if (bytes > most_bytes_)
            fail(errc::out_of_memory, routine,
                 "pivoting needs {:.3g} bytes of the host's memory or more, but may take {:.3g}", bytes, most_bytes_);
    }

    /// A front has its own pivots, then its children's delayed ones, then the rows of its update.
    void search(int32_t k, int32_t* place_of, bool alone) {
        const core::front& f = t_.fronts[k];
        outcome<V>& own = outcomes_[k];
        own.rows = own.columns = {t_.nodes.data() + f.first, t_.nodes.data() + f.first + f.pivots};
        for (const int32_t child : t_.children_of(k)) {
            const outcome<V>& from = outcomes_[child];
            own.rows.insert(own.rows.end(), from.rows.begin() + from.taken, from.rows.end());
            own.columns.insert(own.columns.end(), from.columns.begin() + from.taken, from.columns.end());
        }
        const int32_t delayed = static_cast<int32_t>(own.rows.size()) - f.pivots;
        const int64_t size = f.size + delayed;
        account(size * size);
        auto entries = std::make_unique_for_overwrite<V[]>(size * size);
        const square front{entries.get(), size, alone};
        for_columns(front, {0, size}, [&](int64_t j) { std::fill(&front(top(j), j), &front(0, j) + size, V{0}); });
        assemble(k, delayed, place_of, front);
        front_search<V>(a_.kind, threshold_, size, front.data, own).run([&](range pivots, range rows, range columns) {
            // So many are work enough for a product, and little enough between two reports.
            constexpr int64_t most_pivots = 256;
            for (int64_t p = pivots.first; p < pivots.end; p += most_pivots) {
                for_blocks(front, columns, [&](range part) {
                    add_products(front, {p, std::min(p + most_pivots, pivots.end)}, rows, part);
                });
                if (alone && size > most_pivots) on_.report("pivoting", k, t_.count());
            }
        });

        const int64_t taken = own.taken, left = size - taken;
        own.update = std::make_unique_for_overwrite<V[]>(left * left);
        for_columns(front, {0, left}, [&](int64_t j) {
            std::copy(&front(taken + top(j), taken + j), &front(0, taken + j) + size, &own.update[top(j) + j * left]);
        });
        account(left * left - size * size);
    }

    /// A block gains its rows' multipliers times the pivots' rows.
    void add_products(square front, range pivots, range rows, range columns) const {
        // A call of BLAS costs about as much as so many products.
        constexpr int64_t least_for_blas = 8192;
        if (a_.kind != core::symmetry::general) {
            rows.first = columns.first;
            for (int64_t j = columns.first; j < columns.end; ++j) {
                for (int64_t p = pivots.first; p < pivots.end; ++p)
                    front(p, j) = -mirrored(front(j, p) * front(p, p), a_.kind);
                // The product also reads this, which nothing else does.
                std::fill(&front(columns.first, j), &front(j, j), V{0});
            }
        }
        if (pivots.size() * rows.size() * columns.size() < least_for_blas) {
            for (int64_t j = columns.first; j < columns.end; ++j)
                for (int64_t p = pivots.first; p < pivots.end; ++p)
                    for (int64_t i = rows.first; i < rows.end; ++i) front(i, j) += front(i, p) * front(p, j);
            return;
        }
        const auto at = [&](range i, range j) { return reinterpret_cast<T*>(&front(i.first, j.first)); };
        cpu::gemm<T>(one_thread_, {false, rows.size(), columns.size(), pivots.size(), at(rows, pivots), front.size,
                                   at(pivots, columns), front.size, T{1}, at(rows, columns), front.size});
    }

    void assemble(int32_t k, int32_t delayed, int32_t* place_of, square front) {
        const core::front& f = t_.fronts[k];
        const bool general = a_.kind == core::symmetry::general;
        const auto shifted = [&](int32_t place) { return place < f.pivots ? place : place + delayed; };
        t_.map_steps(f, place_of);
        for (int32_t p = 0; p < f.pivots; ++p) {
            a_.graph.view().prefetch(t_.nodes, f.first + p, t_.steps.data(), a_.graph.against.data());
            const int32_t node = t_.nodes[f.first + p];
            front(p, p) = a_.diagonal(node);
            for (int64_t e = a_.graph.offsets[node]; e < a_.graph.offsets[node + 1]; ++e)
                if (const int32_t step = t_.steps[a_.graph.neighbours[e]]; step > f.first + p) {
                    front(shifted(place_of[step]), p) = a_.at(a_.graph.against[e]);
                    if (general) front(p, shifted(place_of[step])) = a_.at(a_.graph.along[e]);
                }
        }
        std::vector<int32_t> places;
        for (int32_t next = f.pivots; const int32_t child : t_.children_of(k)) {
            places.resize(outcomes_[child].delayed());
            for (int32_t& place : places) place = next++;
            for (const int32_t place : t_.places_of(t_.fronts[child])) places.push_back(shifted(place));
            const std::unique_ptr<V[]> update = std::move(outcomes_[child].update);
            const int64_t count = std::ssize(places);
            for_columns(front, {0, count}, [&](int64_t j) {
                for (int64_t i = top(j); i < count; ++i)
                    if (general || places[i] >= places[j])
                        front(places[i], places[j]) += update[i + j * count];
                    else
                        front(places[j], places[i]) += mirrored(update[i + j * count], a_.kind);
            });
            account(-count * count);
        }
    }

    const host& on_;
    graph_values<V> a_;
    const assembly_tree& t_;
    double threshold_, most_bytes_;
    std::vector<outcome<V>> outcomes_;
    std::atomic<int64_t> entries_ = 0;
    cpu::backend one_thread_{context::cpu(1)};
};

}  // namespace

template <class V>
search_result search_pivots(const host& on, graph_values<V> a, const assembly_tree& tree, double threshold,
                            double most_bytes) {
    return tree_search<V>(on, a, tree, threshold, most_bytes).run();
}

#define INSTANTIATE(T) template decltype(search_pivots<core::native<T>>) search_pivots<core::native<T>>;
TRIVET_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace trivet::direct
