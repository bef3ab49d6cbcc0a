// csr2csc, directly and through a plan, and csr2bsr.
#include "convert.hpp"

#include <algorithm>

#include "faces/internal.hpp"
#include "io/generate.hpp"
#include "trivet/csr2bsr.hpp"
#include "trivet/csr2csc.hpp"

namespace trivet::bench {
namespace {

io::host_array<std::int64_t> read_indices(session& s, const void* memory, std::int64_t count, types type) {
    const void* host = s.on_host(memory, count * type.index_bytes());
    io::host_array<std::int64_t> indices(count);
#pragma omp parallel for
    for (std::int64_t k = 0; k < count; ++k)
        indices[k] = type.wide_indices ? static_cast<const std::int64_t*>(host)[k] : static_cast<const int*>(host)[k];
    return indices;
}

/// A sum of hashes of the rows, columns and bits of the nonzero entries, which is the same in every format.
/// Nothing if the offsets are broken, or if a row of a transposed matrix does not ascend.
std::optional<std::uint64_t> fingerprint(session& s, const any_csr& a, int block, bool transposed) {
    const auto offsets = read_indices(s, a.offsets, a.rows + 1, a.type),
               indices = read_indices(s, a.indices, a.nnz, a.type);
    if (offsets.front() != 0 || offsets.back() != a.nnz || !std::ranges::is_sorted(offsets)) return {};
    const std::int64_t parts = a.type.scalar_bytes() / 4, words = parts * block * block,
                       piece = (std::int64_t{1} << 25) / words;
    std::uint64_t sum = 0;
    bool ascending = true;
    for (std::int64_t begin = 0; begin < a.nnz; begin += piece) {
        const std::int64_t end = std::min(begin + piece, a.nnz);
        const auto* host = static_cast<const std::uint32_t*>(
            s.on_host(static_cast<const std::uint32_t*>(a.values) + begin * words, (end - begin) * words * 4));
        const std::int64_t first_row = std::ranges::upper_bound(offsets, begin) - offsets.begin() - 1;
        const std::int64_t end_row = std::ranges::lower_bound(offsets, end) - offsets.begin();
#pragma omp parallel for schedule(dynamic, 64) reduction(+ : sum) reduction(&& : ascending)
        for (std::int64_t i = first_row; i < end_row; ++i)
            for (std::int64_t p = std::max(offsets[i], begin); p < std::min(offsets[i + 1], end); ++p) {
                ascending = ascending && (!transposed || p == offsets[i] || indices[p - 1] < indices[p]);
                for (int w = 0; w < words; ++w) {
                    const std::uint64_t bits = host[(p - begin) * words + w];
                    if (bits == 0) continue;
                    std::uint64_t row = i * block + w / parts / block, col = indices[p] * block + w / parts % block;
                    if (transposed) std::swap(row, col);
                    sum += io::random_bits(io::random_bits(row, col), bits * parts + w % parts);
                }
            }
    }
    return ascending ? std::optional(sum) : std::nullopt;
}

template <class Matrix>
converted hold(types type, std::int64_t rows, std::int64_t cols, Matrix made) {
    const auto m = std::make_shared<Matrix>(std::move(made));
    return {{type, rows, cols, m->indices.size(), m->offsets.data(), m->indices.data(), m->values.data()}, m};
}

template <class T, class I>
csr_view<T, I> writable(const any_csr& a) {
    return {a.rows, a.cols, a.nnz, static_cast<I*>(a.offsets), static_cast<I*>(a.indices), static_cast<T*>(a.values)};
}

/// `keep_pattern` spoils only the values.
judge check(session& s, const conversion& p, int block, bool transposed, bool keep_pattern = false) {
    const auto poison = [&s, p, block, keep_pattern] {
        const any_csr& out = p.result->arrays;
        if (!p.result->owner) return;
        s.ctx().fill_bytes(out.values, 0xff, out.nnz * block * block * out.type.scalar_bytes());
        if (keep_pattern) return;
        s.ctx().fill_bytes(out.offsets, 0xff, (out.rows + 1) * out.type.index_bytes());
        s.ctx().fill_bytes(out.indices, 0xff, out.nnz * out.type.index_bytes());
    };
    return {poison, [&s, p, block, transposed, expected = fingerprint(s, p.a, 1, false)] {
                return fingerprint(s, p.result->arrays, block, transposed) == expected ? "" : "the entries differ";
            }};
}

void to_csc(session& s, workload& w) {
    const context& ctx = s.ctx();
    const uploaded_csr a(ctx, w.matrix(), s.types_for(w));
    converted result;
    const csr2csc_problem p{{a, &result}};
    const auto convert_anew = [&] {
        a.type.with_scalar_and_index(
            [&]<class T, class I>() { result = hold(a.type, a.cols, a.rows, csr2csc(ctx, a.as<T, I>())); });
    };
    const auto convert_in_place = [&] {
        a.type.with_scalar_and_index(
            [&]<class T, class I>() { csr2csc(ctx, a.as<T, I>(), writable<T, I>(result.arrays)); });
    };
    convert_anew();
    if (s.wants("direct")) {
        const std::size_t scratch =
            faces::csr2csc_scratch_bytes(ctx, a.rows, a.cols, a.nnz, a.type.index_bytes(), a.type.scalar_bytes());
        s.compare({"csr2csc", "direct", w.name(), w.set(), a.type, a.bytes() + result.arrays.bytes()}, p,
                  check(s, p, 1, true),
                  ctx.is_gpu() ? contender{convert_in_place, scratch} : contender{convert_anew, 0, p.release()});
    }
    if (!s.wants("plan")) return;
    convert_anew();
    const contender planned = a.type.with_scalar_and_index([&]<class T, class I>() {
        const auto out = writable<T, I>(result.arrays);
        const auto plan = std::make_shared<csr2csc_plan>(ctx, a.as<T, I>(), out);
        return contender{[=, in = a.as<T, I>()] {
                             plan->template apply<T>({in.values, in.nnz}, {out.values, out.nnz});
                         },
                         plan->bytes()};
    });
    const auto bytes = static_cast<double>(2 * a.nnz * a.type.scalar_bytes() + planned.workspace);
    s.compare({"csr2csc", "plan", w.name(), w.set(), a.type, bytes}, p, check(s, p, 1, true, true), planned);
}

void to_bsr(session& s, workload& w) {
    const context& ctx = s.ctx();
    const uploaded_csr a(ctx, w.matrix(), s.types_for(w));
    for (const int block : {3, 4, 8}) {
        const std::string variant = "block-" + std::to_string(block);
        if (!s.wants(variant)) continue;
        converted result;
        const csr2bsr_problem p{{a, &result}, block};
        const auto convert_anew = [&] {
            a.type.with_scalar_and_index([&]<class T, class I>() {
                result = hold(a.type, (a.rows + block - 1) / block, (a.cols + block - 1) / block,
                              csr2bsr(ctx, a.as<T, I>(), block));
            });
        };
        const auto convert_in_place = [&] {
            a.type.with_scalar_and_index([&]<class T, class I>() {
                const auto out = writable<T, I>(result.arrays);
                const std::int64_t blocks = count_blocks(ctx, a.as<T, I>(), block, {out.offsets, out.rows + 1}, 0);
                csr2bsr(ctx, a.as<T, I>(),
                        {out.rows, out.cols, blocks, block, layout::row_major, out.offsets, out.indices, out.values});
            });
        };
        convert_anew();
        const double bytes = a.bytes() + result.arrays.bytes() +
                             static_cast<double>(result.arrays.nnz * (block * block - 1) * a.type.scalar_bytes());
        s.compare({"csr2bsr", variant, w.name(), w.set(), a.type, bytes}, p, check(s, p, block, false),
                  ctx.is_gpu() ? contender{convert_in_place} : contender{convert_anew, 0, p.release()});
    }
}

const std::vector<std::string> sets = {"meshes", "graphs", "real"};
const bool added = add_routine({"csr2csc", to_csc, sets}) && add_routine({"csr2bsr", to_bsr, sets});

}  // namespace
}  // namespace trivet::bench
