// The format of Boisvert, Pozo and Remington, "The Matrix Market Exchange Formats: Initial Design", NISTIR 5935 (1996),
// and the `vector` object that later tools added. What is unambiguous is taken, whether or not the format allows it.
#include "io/matrix_market.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "io/memory.hpp"

namespace trivet::io {
namespace {

template <class T>
T keyword(std::string_view word, std::string_view place, std::string_view what,
          std::initializer_list<std::pair<std::string_view, T>> meanings) {
    std::string known;
    for (const auto& [name, meaning] : meanings) {
        if (name == lower_case(word)) return meaning;
        known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
    }
    refuse(place, "the {} is {}; use one of {}", what, excerpt(word), known);
}

std::int64_t read_size(text_reader& in, std::string_view what) {
    const std::int64_t size = in.integer(what);
    if (size < 0) in.fail("{} is {}; it cannot be negative", what, size);
    return size;
}

/// Reads the banner and the sizes. Returns the number of entries that follow.
std::int64_t read_header(text_reader& in, entry_list& a, bool& is_vector, bool exact) {
    while (lower_case(in.word("the banner")).find("market") == std::string::npos) continue;
    is_vector =
        keyword<bool>(in.word("the banner's object"), in.place(), "object", {{"matrix", false}, {"vector", true}});
    a.is_array =
        keyword<bool>(in.word("the banner's format"), in.place(), "format", {{"coordinate", false}, {"array", true}});
    a.values = keyword<field>(in.word("the banner's field"), in.place(), "field",
                              {{"real", field::real},
                               {"double", field::real},
                               {"float", field::real},
                               {"integer", field::integer},
                               {"unsigned-integer", field::unsigned_integer},
                               {"complex", field::complex},
                               {"pattern", field::pattern}});
    a.mirror = symmetry_named(in.word("the banner's symmetry"), in.place());
    in.end_record("the banner's symmetry");
    if (a.is_array && a.values == field::pattern) in.fail("an array has values, so its field cannot be 'pattern'");

    if (!in.next_record()) in.fail("the file ends before the line of sizes");
    a.rows = read_size(in, "the number of rows");
    a.cols = is_vector ? 1 : read_size(in, "the number of columns");
    const std::int64_t records = a.is_array ? 0 : read_size(in, "the number of entries");
    in.end_record(a.is_array ? "the sizes of an array" : "the sizes");
    const bool mirrored = a.mirror != symmetry::general;
    if (mirrored && a.rows != a.cols)
        in.fail("the matrix is {} x {}, but the banner's symmetry needs it square; use 'general'", a.rows, a.cols);
    const double count = a.is_array ? 1.0 * a.rows * a.cols : records * (mirrored ? 2.0 : 1.0);
    if (!exact) require_memory_for_entries(a, count, in.place());
    require_memory(count * (sizeof(entry) + sizeof(std::int64_t)),
                   fmt::format("{}: {:.0f} entries", in.place(), count));
    if (!a.is_array) return records;
    return mirrored ? a.rows * (a.rows + (a.mirror == symmetry::skew ? -1 : 1)) / 2 : a.rows * a.cols;
}

std::int64_t read_index(text_reader& in, std::string_view what, std::int64_t size) {
    const std::int64_t index = in.integer(what);
    if (index < 1 || index > size)
        in.fail("{} is {}, outside 1 to {}; {}", what, index, size,
                index == 0 ? "Matrix Market counts from 1" : "correct it, or the line of sizes");
    return index - 1;
}

/// The bits of a T.
template <class T>
std::int64_t read_whole(text_reader& in) {
    const std::string_view word(in.rest().begin(), std::ranges::find_if(in.rest(), is_blank));
    T value = 0;
    const auto [end, status] = std::from_chars(word.data() + word.starts_with('+'), word.data() + word.size(), value);
    if (status == std::errc::result_out_of_range)
        throw error(errc::too_large,
                    fmt::format("{}: the value {} needs more than 64 bits", in.place(), excerpt(word)));
    if (status == std::errc{} && end == word.data() + word.size()) return in.word("the value"), value;
    const std::int64_t rounded = in.integer("the value");
    if (!std::in_range<T>(rounded)) in.fail("the value is {}, but the banner's field is unsigned", rounded);
    return rounded;
}

std::complex<double> read_value(text_reader& in, entry_list& a, bool exact) {
    if (a.values == field::pattern) return 1;
    if (exact && a.values == field::integer) return a.whole.emplace_back(read_whole<std::int64_t>(in));
    if (exact && a.values == field::unsigned_integer) return a.whole.emplace_back(read_whole<std::uint64_t>(in));
    return {in.real("the value", !exact), a.values == field::complex ? in.real("the imaginary part", !exact) : 0};
}

}  // namespace

symmetry symmetry_named(std::string_view word, std::string_view place) {
    using enum symmetry;
    return keyword<symmetry>(
        word, place, "symmetry",
        {{"general", general}, {"symmetric", symmetric}, {"skew-symmetric", skew}, {"hermitian", hermitian}});
}

entry_list parse_matrix_market(text_reader& in, bool exact) {
    entry_list a;
    bool is_vector = false;
    const std::int64_t records = read_header(in, a, is_vector, exact);
    const bool mirrored = a.mirror != symmetry::general, skew = a.mirror == symmetry::skew;
    // A mirrored file may store either triangle, or some of each. If it stored both (i, j) and (j, i), mirroring would
    // silently double them. These are the mirror images of the entries outside the first one's triangle, and their
    // lines.
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> strays;
    std::optional<bool> is_lower;
    entry e{skew ? 0 : -1, 0, 0};
    for (std::int64_t k = 0; k < records; ++k) {
        if (!in.next_record())
            in.fail("the file ends after {} of the {} entries that its line of sizes promises", k, records);
        if (!a.is_array) {
            e.row = read_index(in, "the row", a.rows);
            if (!is_vector) e.col = read_index(in, "the column", a.cols);
        } else if (++e.row == a.rows) {  // an array lists its columns in turn
            ++e.col;
            e.row = mirrored ? e.col + skew : 0;
        }
        e.value = read_value(in, a, exact);
        in.end_record(a.values == field::pattern ? "the indices of a 'pattern' entry" : "the value");
        if (!exact && skew && e.row == e.col && e.value != 0.0)
            in.fail("a skew-symmetric matrix has zeros on its diagonal; remove this entry, or use 'general'");
        if (mirrored && e.row != e.col && !is_lower) is_lower = e.row > e.col;
        if (mirrored && e.row != e.col && is_lower != (e.row > e.col)) strays[{e.col, e.row}] = in.line_number();
        a.entries.push_back(e);
    }
    if (in.next_record()) in.fail("there are more entries than the {} that the line of sizes promises", records);
    for (const auto& [i, j, value] : a.entries)
        if (const auto twin = strays.find({i, j}); twin != strays.end())
            refuse(in.place(twin->second),
                   "both ({0}, {1}) and ({1}, {0}) are stored, but the banner's symmetry says that only one is; use "
                   "'general', or keep one triangle",
                   j + 1, i + 1);
    add_mirror_images(a);
    return a;
}

}  // namespace trivet::io
