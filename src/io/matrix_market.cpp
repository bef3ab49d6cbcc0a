// The format of Boisvert, Pozo and Remington, "The Matrix Market Exchange Formats: Initial Design", NISTIR 5935 (1996),
// and the `vector` object that later tools added. What is unambiguous is taken, whether or not the format allows it.
#include "io/matrix_market.hpp"

#include <algorithm>
#include <charconv>
#include <complex>
#include <tuple>
#include <utility>
#include <vector>

#include "io/memory.hpp"

namespace trivet::io {
namespace {

using field = market_field;
enum class symmetry { general, symmetric, skew, hermitian };

struct header {
    bool is_vector = false;
    bool is_array = false;
    field values = field::real;
    symmetry mirror = symmetry::general;
    std::int64_t rows = 0, cols = 1, records = 0;
    /// With the mirror images.
    double most_entries = 0;
};

/// The meaning of the banner's next word.
template <class T>
T keyword(text_reader& in, std::string_view what, std::initializer_list<std::pair<std::string_view, T>> meanings) {
    const std::string_view word = in.word(what);
    std::string known;
    for (const auto& [name, meaning] : meanings) {
        if (name == lower_case(word)) return meaning;
        known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
    }
    in.fail("{} is {}; use one of {}", what, excerpt(word), known);
}

header read_banner(text_reader& in) {
    constexpr std::string_view example = "%%MatrixMarket matrix coordinate real general";
    if (!at_banner(in))
        in.fail("found {} where a Matrix Market file has a banner such as '{}'; add one, or unpack an archive first",
                excerpt(in.rest()), example);
    in.word("the banner");
    header h;
    h.is_vector = keyword<bool>(in, "the banner's object", {{"matrix", false}, {"vector", true}});
    h.is_array = keyword<bool>(in, "the banner's format", {{"coordinate", false}, {"array", true}});
    h.values = keyword<field>(in, "the banner's field",
                              {{"real", field::real},
                               {"double", field::real},
                               {"float", field::real},
                               {"integer", field::integer},
                               {"unsigned-integer", field::unsigned_integer},
                               {"complex", field::complex},
                               {"pattern", field::pattern}});
    h.mirror = keyword<symmetry>(in, "the banner's symmetry",
                                 {{"general", symmetry::general},
                                  {"symmetric", symmetry::symmetric},
                                  {"skew-symmetric", symmetry::skew},
                                  {"hermitian", symmetry::hermitian}});
    in.end_record("the banner's symmetry");
    if (h.is_array && h.values == field::pattern) in.fail("an array has values, so its field cannot be 'pattern'");
    return h;
}

std::int64_t read_size(text_reader& in, std::string_view what) {
    const std::int64_t size = in.integer(what);
    if (size < 0) in.fail("{} is {}; it cannot be negative", what, size);
    return size;
}

void read_sizes(text_reader& in, header& h) {
    if (!in.next_record()) in.fail("the file ends before the line of sizes");
    h.rows = read_size(in, "the number of rows");
    if (!h.is_vector) h.cols = read_size(in, "the number of columns");
    if (!h.is_array) h.records = read_size(in, "the number of entries");
    in.end_record(h.is_array ? "the sizes of an array" : "the sizes");
    const bool mirrored = h.mirror != symmetry::general;
    if (mirrored && h.rows != h.cols)
        in.fail("the matrix is {} x {}, but the banner's symmetry needs it square; use 'general'", h.rows, h.cols);

    const double rows = h.rows, cols = h.cols;
    h.most_entries = h.is_array ? rows * cols : h.records * (mirrored ? 2.0 : 1.0);
    require_memory(h.most_entries * (sizeof(entry) + sizeof(std::int64_t)),
                   fmt::format("{}: a {} x {} matrix with {:.0f} entries", in.place(), h.rows, h.cols, h.most_entries));
    if (h.is_array)
        h.records = !mirrored ? h.rows * h.cols : h.rows * (h.rows + (h.mirror == symmetry::skew ? -1 : 1)) / 2;
}

std::int64_t read_index(text_reader& in, std::string_view what, std::int64_t size) {
    const std::int64_t index = in.integer(what);
    if (index < 1 || index > size)
        in.fail("{} is {}, outside 1 to {}; {}", what, index, size,
                index == 0 ? "Matrix Market counts from 1" : "correct it, or the line of sizes");
    return index - 1;
}

std::complex<double> read_value(text_reader& in, field values, bool finite) {
    if (values == field::pattern) {
        in.end_record("the indices of a 'pattern' entry");
        return 1;
    }
    const auto number = [&](std::string_view what) { return finite ? in.real(what) : in.number(what); };
    const double real = number("the value"), imaginary = values == field::complex ? number("the imaginary part") : 0;
    in.end_record(values == field::complex ? "the imaginary part" : "the value of a 'real' or 'integer' entry");
    return {real, imaginary};
}

/// The bits of a T.
template <class T>
std::int64_t read_whole(text_reader& in) {
    const std::string_view word = in.rest().substr(0, std::ranges::find_if(in.rest(), is_blank) - in.rest().begin());
    T value = 0;
    const auto [end, status] = std::from_chars(word.data() + word.starts_with('+'), word.data() + word.size(), value);
    if (status == std::errc::result_out_of_range)
        throw error(errc::too_large,
                    fmt::format("{}: the value {} needs more than 64 bits", in.place(), excerpt(word)));
    if (status == std::errc{} && end == word.data() + word.size()) {
        in.word("the value");
    } else {
        const std::int64_t rounded = in.integer("the value");
        if (!std::in_range<T>(rounded)) in.fail("the value is {}, but the banner's field is unsigned", rounded);
        value = rounded;
    }
    in.end_record("the value of an 'integer' entry");
    return static_cast<std::int64_t>(value);
}

/// A mirrored file may store either triangle, or some of each. If it stored both (i, j) and (j, i), mirroring would
/// silently double them.
class triangle_watch {
public:
    void see(const entry& e, std::int64_t line) {
        if (e.row == e.col) return;
        if (!std::exchange(started_, true)) lower_ = e.row > e.col;
        if ((e.row > e.col) != lower_) strays_.emplace_back(e.col, e.row, line);
    }

    void check(const std::vector<entry>& entries, const std::string& file) {
        if (strays_.empty()) return;
        std::sort(strays_.begin(), strays_.end());
        for (const entry& e : entries) {
            const auto twin = std::lower_bound(strays_.begin(), strays_.end(), stray{e.row, e.col, 0});
            if (twin == strays_.end() || std::get<0>(*twin) != e.row || std::get<1>(*twin) != e.col) continue;
            throw error(errc::invalid_input,
                        fmt::format("{0}, line {1}: both ({2}, {3}) and ({3}, {2}) are stored, but the banner's "
                                    "symmetry says that only one is; use 'general', or keep one triangle",
                                    file, std::get<2>(*twin), e.col + 1, e.row + 1));
        }
    }

private:
    using stray = std::tuple<std::int64_t, std::int64_t, std::int64_t>;  // the mirror image's row and column; the line
    std::vector<stray> strays_;
    bool started_ = false, lower_ = false;
};

void add_mirror_images(std::vector<entry>& entries, symmetry mirror) {
    const std::size_t stored = entries.size();
    entries.reserve(2 * stored);
    for (std::size_t k = 0; k < stored; ++k) {
        const auto [row, col, value] = entries[k];
        if (row == col) continue;
        entries.push_back({col, row,
                           mirror == symmetry::skew        ? -value
                           : mirror == symmetry::hermitian ? std::conj(value)
                                                           : value});
    }
}

/// With the mirror images at the end. value_at(row, col) reads the rest of an entry's line.
template <class Value>
std::vector<entry> read_entries(text_reader& in, const header& h, Value value_at) {
    // An array lists its columns in turn, each from this row down.
    const auto top = [&](std::int64_t col) {
        return h.mirror == symmetry::general ? 0 : col + (h.mirror == symmetry::skew);
    };
    std::vector<entry> entries;
    triangle_watch watch;
    entry e{top(0) - 1, 0, 0};
    for (std::int64_t k = 0; k < h.records; ++k) {
        if (!in.next_record())
            in.fail("the file ends after {} of the {} entries that its line of sizes promises", k, h.records);
        if (!h.is_array) {
            e.row = read_index(in, "the row", h.rows);
            if (!h.is_vector) e.col = read_index(in, "the column", h.cols);
        } else if (++e.row == h.rows) {
            e.row = top(++e.col);
        }
        e.value = value_at(e.row, e.col);
        if (h.mirror != symmetry::general) watch.see(e, in.line_number());
        entries.push_back(e);
    }
    if (in.next_record()) in.fail("there are more entries than the {} that the line of sizes promises", h.records);
    watch.check(entries, in.name());
    if (h.mirror != symmetry::general) add_mirror_images(entries, h.mirror);
    return entries;
}

}  // namespace

bool at_banner(const text_reader& in) {
    const std::string start = lower_case(in.rest().substr(0, 14));
    return start.starts_with("%%matrixmarket") || start.starts_with("%matrixmarket");
}

host_csr parse_matrix_market(text_reader& in) {
    header h = read_banner(in);
    read_sizes(in, h);
    require_memory_for_entries(h.rows, h.cols, h.most_entries, in.place());
    const std::vector<entry> entries = read_entries(in, h, [&](std::int64_t row, std::int64_t col) {
        const std::complex<double> value = read_value(in, h.values, true);
        if (h.mirror == symmetry::skew && row == col && value != 0.0)
            in.fail("a skew-symmetric matrix has zeros on its diagonal; remove this entry, or use 'general'");
        return value;
    });
    return compress(
        entries, {.rows = h.rows, .cols = h.cols, .is_complex = h.values == field::complex, .from_array = h.is_array},
        in.name());
}

market_entries read_market_entries(const std::filesystem::path& path) {
    text_reader in{byte_source(path)};
    if (!in.next_line()) in.fail("the file is empty");
    header h = read_banner(in);
    read_sizes(in, h);
    market_entries found{h.rows, h.cols, h.is_array, h.values};
    found.entries = read_entries(in, h, [&](std::int64_t, std::int64_t) -> std::complex<double> {
        if (h.values != field::integer && h.values != field::unsigned_integer) return read_value(in, h.values, false);
        found.whole.push_back(h.values == field::integer ? read_whole<std::int64_t>(in)
                                                         : read_whole<std::uint64_t>(in));
        return 0;
    });
    if (h.mirror == symmetry::general) return found;
    for (std::size_t k = 0, stored = found.whole.size(); k < stored; ++k) {
        const auto bits = static_cast<std::uint64_t>(found.whole[k]);
        if (found.entries[k].row != found.entries[k].col)
            found.whole.push_back(static_cast<std::int64_t>(h.mirror == symmetry::skew ? 0 - bits : bits));
    }
    return found;
}

}  // namespace trivet::io
