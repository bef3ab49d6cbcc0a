// A's pattern in the one form that the direct solver reads.
#pragma once

#include "core/front/plan.hpp"
#include "direct/host.hpp"
#include "trivet/factorize.hpp"

namespace trivet::direct {

/// Entries that the given matrix lacks, which are stored as zeros.
enum class padding : bool { none, mirrors_and_diagonal };

/// Whole, counted from 0, with sorted rows, no duplicates and 32-bit indices.
class stored_pattern {
public:
    /// Waits.
    template <sparse_index I>
    stored_pattern(const host& on, core::pattern<I> given, const factorize_options& options,
                   padding added = padding::none);
    /// So many copies of `one` down the diagonal. Their values are given one system after another. It has no `on_host`.
    stored_pattern(const stored_pattern& one, int64_t systems);

    int32_t rows() const { return rows_; }
    int32_t systems() const { return systems_; }
    int32_t system_rows() const { return rows_ / systems_; }
    core::system_finder finder() const { return {systems_ == 1 ? 0 : system_rows()}; }
    int64_t entries() const { return std::max(indices_.size(), device_indices_.size()); }
    int64_t given_entries() const { return given_entries_; }
    core::pattern<int32_t> on_host() const { return {rows_, rows_, entries(), offsets_.data(), indices_.data(), 0}; }
    /// In the caller's memory.
    core::pattern<int32_t> on_device() const {
        return device_offsets_.size() == 0
                   ? on_host()
                   : core::pattern<int32_t>{rows_, rows_, entries(), device_offsets_.data(), device_indices_.data(), 0};
    }
    template <class T>
    csr_view<const T, int32_t> with(const T* values) const {
        return {rows_, rows_, entries(), on_device().offsets, on_device().indices, values};
    }
    /// Also there: the position of each entry's mirror and of each row's diagonal entry, or `none`.
    const buffer<int32_t>& mirrors() const { return mirrors_; }
    const buffer<int32_t>& diagonal() const { return diagonal_; }
    /// Whether every entry has a mirror, and whether every row has a diagonal entry. Both wait.
    bool is_mirrored() const;
    bool has_whole_diagonal() const;
    double bytes() const {
        return static_cast<double>(offsets_.bytes() + indices_.bytes() + starts_.bytes() + sources_.bytes() +
                                   mirrors_.bytes() + diagonal_.bytes());
    }

    /// Queues the move of values from the order of the given matrix to this one.
    template <scalar T>
    void store(vector_view<const T> given, buffer<T>& stored) const;
    /// Queues the way back: each given entry gets the value of its position or, if `mirrored`, of that one's mirror.
    /// Those that are not read get zeros.
    template <scalar T>
    void give_back(const buffer<T>& stored, vector_view<T> given, bool mirrored = false, bool conjugate = false) const;

private:
    void sort_and_merge(const host& on, const factorize_options& options, padding added);

    int32_t rows_, systems_ = 1;
    std::optional<uplo> triangle_;
    int64_t given_entries_;
    buffer<int32_t> offsets_, indices_, device_offsets_, device_indices_;
    /// As `core::sum_given_entries` takes them; empty if the given form was this one.
    buffer<int32_t> starts_, sources_;
    buffer<int32_t> mirrors_, diagonal_;
};

}  // namespace trivet::direct
