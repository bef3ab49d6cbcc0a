#include <algorithm>
#include <memory>

#include "files.hpp"
#include "io/memory.hpp"
#include "io/write.hpp"
#include "steps.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::cli {
namespace {

/// A result on the host. CSR and CSC have blocks of 1.
template <class T, class I>
struct arrays {
    std::vector<I> offsets, indices;
    std::vector<T> values;
};

/// Whether `result` holds every entry of `a` in its place, in ascending blocks of which none is needless, and zeros
/// elsewhere.
template <class T, class I>
bool holds_exactly(const arrays<T, I>& result, const io::host_csr& a, bool by_column, std::int64_t block) {
    const auto& [offsets, indices, values] = result;
    if (std::ssize(offsets) != ((by_column ? a.cols : a.rows) + block - 1) / block + 1 || offsets.front() != 0 ||
        offsets.back() != std::ssize(indices) || !std::is_sorted(offsets.begin(), offsets.end()))
        return false;
    for (std::size_t line = 1; line < offsets.size(); ++line)
        if (!std::is_sorted(indices.begin() + offsets[line - 1], indices.begin() + offsets[line])) return false;

    std::vector<bool> needed(indices.size());
    std::int64_t zeros = std::ssize(values) - a.nnz();
    for (std::int64_t row = 0; row < a.rows; ++row)
        for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
            const std::int64_t i = by_column ? a.indices[k] : row, j = by_column ? row : a.indices[k];
            const auto end = indices.begin() + offsets[i / block + 1];
            const auto found = std::lower_bound(indices.begin() + offsets[i / block], end, j / block);
            if (found == end || *found != j / block) return false;
            const std::int64_t place = found - indices.begin();
            if (values[(place * block + i % block) * block + j % block] != io::narrow<T>(a.value(k))) return false;
            needed[place] = true;
            zeros += a.value(k) == 0.0;
        }
    return std::find(needed.begin(), needed.end(), false) == needed.end() &&
           std::count(values.begin(), values.end(), T{}) == zeros;
}

template <class T, class I, class Conversion>
arrays<T, I> converted(const context& ctx, report& out, Conversion conversion) {
    std::optional<decltype(conversion())> result;
    out.time("ms",
             timed(ctx,
                   [&] {
                       result.reset();
                       result = conversion();
                   }),
             "to convert");
    return {result->offsets.to_host(), result->indices.to_host(), result->values.to_host()};
}

template <class T, class I>
arrays<T, I> in_format(const context& ctx, const io::host_csr& a, csr_view<const T, I> view, const std::string& format,
                       int block, report& out) {
    // The reader has sorted and summed, so for CSR only the change of types is left.
    if (format == "csr") return converted<T, I>(ctx, out, [&] { return io::upload<T, I>(ctx, a); });
    if (format == "csc") return converted<T, I>(ctx, out, [&] { return csr2csc(ctx, view); });

    const std::int64_t blocks = count_blocks(ctx, view, block);
    const double values = static_cast<double>(blocks) * block * block;
    // Two copies at a time: the result and its download, then that and the archive's member.
    io::require_memory(2 * values * sizeof(T), fmt::format("the result in blocks of {}", block),
                       "give a smaller --block");
    const double fill = blocks > 0 ? static_cast<double>(a.nnz()) / values : 0;
    out.line("result", fmt::format("{0} blocks of {1} x {1}, {2:.0f}% full", blocks, block, 100 * fill));
    out.field("block", block);
    out.field("blocks", blocks);
    out.field("fill", fill);
    return converted<T, I>(ctx, out, [&] { return csr2bsr(ctx, view, block); });
}

action declare(options& o) {
    struct arguments {
        std::string a, format, file;
        std::optional<std::int64_t> block;
    };
    const auto given = std::make_shared<arguments>();
    matrix_argument(o, given->a);
    o.choice("--to", {"csr", "csc", "bsr"}, given->format, "Compressed rows, columns, or rows of square blocks");
    o.integer("--block", "N", given->block, 1, std::numeric_limits<int>::max(),
              "For bsr, the side of a block [the natural one, as info reports it]");
    o.output("-o,--output", "OUT.npz", content::sparse_matrix, given->file,
             "For scipy.sparse.load_npz, or with --to csr, OUT.mtx", options::need::required);
    return [given](const settings& s, report& out) {
        if (io::format_of(given->file) == io::file_format::matrix_market && given->format != "csr")
            refuse("{}: a Matrix Market file holds no {}; end the name in .npz, or use --to csr", given->file,
                   given->format);
        const io::host_csr a = load_matrix(s, given->a, out);
        const int block = given->format != "bsr" ? 1
                          : given->block         ? static_cast<int>(*given->block)
                                                 : natural_block(s, a, out);
        convert(s, a, given->format, block, given->file, out);
    };
}

const command convert_command(30, "convert", "Convert A to CSR, CSC or BSR, in a file for SciPy", declare);

}  // namespace

void convert(const settings& s, const io::host_csr& a, const std::string& format, int block, const std::string& file,
             report& out) {
    out.field("format", format);
    s.with_matrix(a, a.is_complex, [&](auto view) {
        const auto result = in_format(s.ctx, a, view, format, block, out);
        out.check("every entry is in its place, and nothing else is", holds_exactly(result, a, format == "csc", block));
        if (file.empty()) return;
        const auto padded = [&](std::int64_t size) { return (size + block - 1) / block * block; };
        io::staged_file staged(file);
        if (io::format_of(file) == io::file_format::matrix_market)
            io::write_coordinates(staged, a);
        else
            io::write_npz(
                staged, {format, padded(a.rows), padded(a.cols), result.offsets, result.indices, result.values, block});
        staged.commit();
        out.line("wrote", file);
    });
}

}  // namespace trivet::cli
