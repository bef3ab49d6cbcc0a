// C = A B, for `spgemm` and for multigrid. It trusts its arguments.
#pragma once

#include <optional>

#include "core/product/spgemm_steps.hpp"
#include "matrix/team_runner.hpp"
#include "trivet/csr.hpp"

namespace trivet {

/// The offsets of a product's rows. They are not valid if there are too many entries for I.
template <class I>
struct product_rows : row_totals {
    buffer<I> offsets;
};

template <class C, class I>
struct finished_product : row_totals {
    /// Empty if there are too many entries.
    std::optional<csr_matrix<C, I>> matrix = {};
    /// If the rows are loose, the offsets are only where they begin, and the arrays have gaps.
    std::optional<buffer<I>> ends = {};
};

/// The factors, which it borrows. C counts from 0, and so does B if it has runs.
template <class A, class B, class C, class I, int Run = 1>
class sparse_product {
public:
    /// @param b_ends null unless the rows of B are loose.
    /// @param duplicates whether a row of B may name a column twice.
    sparse_product(const context& ctx, csr_view<const A, I> a, csr_view<const B, I> b, const I* b_ends = nullptr,
                   bool duplicates = false)
        : ctx_(ctx),
          step_{{core::pattern_of(a), core::pattern_of(b), b_ends || !b.offsets ? b_ends : b.offsets + 1},
                core::to_native(a.values),
                core::to_native(b.values),
                nullptr,
                {},
                nullptr,
                nullptr,
                core::column_order::any,
                duplicates} {
        const double own = rows_of(a.rows, a.nnz).width, width = rows_of(b.rows, b.nnz).width / Run;
        // On a mesh, a row has about as many columns as its two factors' rows together, and on no graph more than
        // terms.
        work_ = {a.rows, static_cast<std::int64_t>(static_cast<double>(a.nnz) * width), width, b.cols / Run + b.base,
                 std::min(own * width, 1.5 * (own / Run + width))};
    }

    /// Of one row in each `stride`. Waits.
    product_rows<I> count(std::int64_t stride = 1) const {
        core::team_work work = work_;
        work.rows /= stride;
        work.entries /= stride;
        buffer<I> offsets(ctx_, work.rows + 1);
        run_rows(ctx_, work,
                 core::count_products<I, Run>{step_.of, static_cast<std::uint32_t>(stride), offsets.data()});
        const row_totals totals = lengths_to_offsets(offsets);
        return {totals, std::move(offsets)};
    }

    /// Given the offsets, it writes the values, and the columns unless they are given too. May wait.
    void fill(csr_view<C, I> c, std::int64_t longest, core::column_order order) const {
        if (c.nnz > 0) add_up(c, {}, rows_of(c.rows, c.nnz).width, longest, order);
    }

    /// All of C, unless it has more than `most` entries, or `by_estimate` a sample suggests far more. In `any` order,
    /// its rows may be loose. Waits.
    finished_product<C, I> finish(core::column_order order, std::int64_t most, bool by_estimate = true) const {
        // Counting the rows takes half as long as filling them. A large product is rather filled at once, into the room
        // that a sample of its rows suggests. On a GPU that takes more waits, which only many terms repay.
        constexpr std::int64_t sample = 512, least_stride = 16, least_terms = 4'000'000;
        const std::int64_t rows = work_.rows, cols = step_.of.b.cols;
        if (rows < sample * least_stride || (ctx_.is_gpu() && work_.entries < least_terms))
            return fill_counted(count(), order, most);
        const product_rows<I> sampled = count(rows / sample);
        const double usual = rows_of(sampled.offsets.size() - 1, sampled.entries).width;
        const double room =
            1.15 * usual * static_cast<double>(rows) + static_cast<double>(ctx_.threads() * core::claimed_at_once);
        if (by_estimate && usual * static_cast<double>(rows) > 1.25 * static_cast<double>(most)) return {{most + 1, 0}};
        if (room > static_cast<double>(most)) return fill_counted(count(), order, most);

        auto loose = csr_matrix<C, I>::allocate(ctx_, rows, cols, static_cast<std::int64_t>(room));
        buffer<I> ends(ctx_, rows), lengths(ctx_, rows + 1);
        buffer<std::int64_t> taken(ctx_, 1);
        ctx_.fill_bytes(taken.data(), 0, taken.bytes());
        add_up(loose.view(), {taken.data(), loose.nnz(), loose.offsets.data(), ends.data(), lengths.data()}, usual, 0,
               order);
        const std::int64_t used = detail::read_value(ctx_, taken.data());
        const bool fitted = used <= loose.nnz();
        if (fitted && order == core::column_order::any) return {{used, 0}, std::move(loose), std::move(ends)};

        const row_totals totals = lengths_to_offsets(lengths);
        if (!fitted) {
            loose = csr_matrix<C, I>::allocate(ctx_, 0, 0, 0);
            return fill_counted({totals, std::move(lengths)}, order, most);
        }
        csr_matrix<C, I> c = allocate({totals, std::move(lengths)});
        core::team_work copy = rows_of(rows, totals.entries);
        copy.width *= 4;  // stores gain more from being side by side than from being many in flight
        run_rows(ctx_, copy,
                 core::close_up_rows<core::native<C>, I>{loose.offsets.data(), c.offsets.data(), loose.indices.data(),
                                                         core::to_native(loose.values.data()), c.indices.data(),
                                                         core::to_native(c.values.data())});
        return {totals, std::move(c)};
    }

private:
    csr_matrix<C, I> allocate(product_rows<I> rows) const {
        return {work_.rows, step_.of.b.cols, std::move(rows.offsets), buffer<I>(ctx_, rows.entries),
                buffer<C>(ctx_, rows.entries)};
    }

    finished_product<C, I> fill_counted(product_rows<I> rows, core::column_order order, std::int64_t most) const {
        const row_totals totals = rows;
        if (totals.entries > most) return {totals};
        csr_matrix<C, I> c = allocate(std::move(rows));
        fill(c.view(), totals.longest, order);
        return {totals, std::move(c)};
    }

    void add_up(csr_view<C, I> c, core::loose_rows<I> loose, double usual, std::int64_t longest,
                core::column_order order) const {
        core::team_work work = work_;
        work.usual = usual / Run;
        work.most = longest / Run;
        auto step = step_;
        step.offsets = loose.taken ? nullptr : c.offsets;
        step.loose = loose;
        step.columns = c.indices;
        step.values = core::to_native(c.values);
        step.order = order;
        run_rows(ctx_, work, step);
    }

    context ctx_;
    core::add_products<core::native<A>, core::native<B>, core::native<C>, I, Run> step_;
    core::team_work work_;
};

}  // namespace trivet
