#include "io/npz.hpp"

#include <zip.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "io/entries.hpp"
#include "io/memory.hpp"
#include "io/npy.hpp"
#include "io/text_reader.hpp"

namespace trivet::io {
namespace {

using index_array = host_array<std::int64_t>;

/// A zip archive of .npy files.
class archive {
public:
    explicit archive(byte_source& source) : name_(source.name()) {
        // A zip file is read from its end, so a pipe, or an archive that is packed once more, goes through memory.
        zip_error_t problem;
        zip_error_init(&problem);
        const bool in_place = source.is_plain_file();
        if (!in_place) bytes_ = all_of(source);
        zip_source_t* contents = in_place ? zip_source_file_create(name_.c_str(), 0, -1, &problem)
                                          : zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, &problem);
        if (contents != nullptr) zip_.reset(zip_open_from_source(contents, ZIP_RDONLY, &problem));
        if (zip_) return;
        zip_source_free(contents);
        const std::string cause = zip_error_strerror(&problem);
        zip_error_fini(&problem);
        fail("the archive is cut short or damaged ({}); save or fetch it again", cause);
    }

    std::int64_t size() const { return zip_get_num_entries(zip_.get(), 0); }
    std::string member(std::int64_t k) const { return zip_get_name(zip_.get(), k, ZIP_FL_ENC_RAW); }
    bool has(const std::string& member) const { return zip_name_locate(zip_.get(), member.c_str(), 0) >= 0; }
    const std::string& name() const { return name_; }

    npy_reader open(const std::string& member) const {
        zip_file_t* opened = zip_fopen(zip_.get(), member.c_str(), 0);
        if (opened == nullptr) fail("cannot open its member {}: {}", excerpt(member), zip_strerror(zip_.get()));
        const auto read = [this, file = std::shared_ptr<zip_file_t>(opened, zip_fclose)](char* bytes,
                                                                                         std::size_t size) {
            const zip_int64_t count = zip_fread(file.get(), bytes, size);
            if (count < 0) fail("the archive is damaged ({}); save or fetch it again", zip_file_strerror(file.get()));
            return static_cast<std::size_t>(count);
        };
        return {read, fmt::format("{}, member {}", name_, excerpt(member))};
    }

    template <class... Arguments>
    [[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) const {
        throw error(errc::invalid_input, name_ + ": " + fmt::format(message, std::forward<Arguments>(arguments)...));
    }

private:
    static std::string all_of(byte_source& source) {
        constexpr std::size_t chunk = 1 << 20;
        std::string bytes;
        for (std::size_t done = 0;;) {
            require_memory(2.0 * static_cast<double>(done), source.name() + ": the archive", "give it as a file");
            bytes.resize(done + chunk);
            done += source.read(bytes.data() + done, chunk);
            if (done < bytes.size()) return std::move(bytes.erase(done));
        }
    }

    std::string name_, bytes_;
    std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
};

/// The arrays of one of SciPy's sparse formats. A sparse vector is read as a row.
class sparse_reader {
public:
    sparse_reader(const archive& file, std::int64_t rows, std::int64_t cols)
        : file_(file), rows_(rows), cols_(cols), data_(file.open("data.npy")) {
        require_memory_for_entries(rows, cols, 0, file.name());
        data_.numbers(stored_.real, stored_.imag);
        stored_.is_complex = data_.is_complex();
    }

    host_csr from_csr() {
        read_compressed(1, rows_, cols_);
        if (!is_canonical())
            return gather(stored_.nnz(),
                          [&] { each_stored([&](std::int64_t i, std::int64_t j, std::int64_t k) { add(i, j, k); }); });
        stored_.rows = rows_;
        stored_.cols = cols_;
        stored_.real.resize(stored_.nnz());
        stored_.imag.resize(stored_.is_complex ? stored_.nnz() : 0);
        return std::move(stored_);
    }

    host_csr from_csc() {
        read_compressed(1, cols_, rows_);
        return gather(stored_.nnz(),
                      [&] { each_stored([&](std::int64_t j, std::int64_t i, std::int64_t k) { add(i, j, k); }); });
    }

    host_csr from_bsr() {
        expect_dimensions(3);
        const std::int64_t height = data_.shape()[1], width = data_.shape()[2];
        if (height == 0 || width == 0 || rows_ % height != 0 || cols_ % width != 0)
            file_.fail("blocks of {} x {} do not tile a {} x {} matrix", height, width, rows_, cols_);
        read_compressed(3, rows_ / height, cols_ / width);
        const std::int64_t next = data_.stride(0), down = data_.stride(1), across = data_.stride(2);
        return gather(stored_.nnz() * height * width, [&] {
            each_stored([&](std::int64_t i, std::int64_t j, std::int64_t k) {
                for (std::int64_t p = 0; p < height; ++p)
                    for (std::int64_t q = 0; q < width; ++q)
                        add(i * height + p, j * width + q, k * next + p * down + q * across);
            });
        });
    }

    /// data[d, j] lies in column j of diagonal d. The format cannot tell a zero from padding.
    host_csr from_dia() {
        expect_dimensions(2);
        const index_array offsets = file_.open("offsets.npy").integers();
        expect_length("offsets", offsets, data_.shape()[0]);
        const std::int64_t next = data_.stride(0), across = data_.stride(1), width = std::min(cols_, data_.shape()[1]);
        return gather(std::ssize(stored_.real), [&] {
            for (std::int64_t d = 0; d < std::ssize(offsets); ++d)
                for (std::int64_t j = 0; j < width; ++j)
                    if (offsets[d] <= j && offsets[d] > j - rows_ && stored_.value(d * next + j * across) != 0.0)
                        add(j - offsets[d], j, d * next + j * across);
        });
    }

    host_csr from_coo() {
        expect_dimensions(1);
        const std::int64_t count = data_.shape()[0];
        index_array rows, cols;
        if (file_.has("coords.npy")) {
            npy_reader coords = file_.open("coords.npy");
            if (coords.shape() != std::vector<std::int64_t>{1, count} &&
                coords.shape() != std::vector<std::int64_t>{2, count})
                coords.fail("it must have one or two rows of {} indices, one for each value", count);
            const index_array all = coords.integers();
            const std::int64_t last = coords.shape()[0] - 1, next = coords.stride(1), down = coords.stride(0);
            for (std::int64_t k = 0; k < count; ++k) {
                rows.push_back(last > 0 ? all[k * next] : 0);
                cols.push_back(all[k * next + last * down]);
            }
        } else {
            rows = file_.open("row.npy").integers();
            cols = file_.open("col.npy").integers();
        }
        expect_length("row", rows, count);
        expect_length("col", cols, count);
        expect_below("row", rows, rows_);
        expect_below("col", cols, cols_);
        return gather(count, [&] {
            for (std::int64_t k = 0; k < count; ++k) add(rows[k], cols[k], k);
        });
    }

private:
    void expect_dimensions(std::size_t count) const {
        if (data_.shape().size() != count)
            data_.fail("it has {} dimensions, where this format has {}", data_.shape().size(), count);
    }

    void expect_length(std::string_view array, const index_array& indices, std::int64_t length) const {
        if (std::ssize(indices) != length)
            file_.fail("'{}' has {} elements, but should have {}", array, indices.size(), length);
    }

    void expect_below(std::string_view array, const index_array& indices, std::int64_t end) const {
        const auto stray = std::ranges::find_if(indices, [&](std::int64_t index) { return index < 0 || index >= end; });
        if (stray != indices.end())
            file_.fail("{}[{}] is {}, outside 0 to {}", array, stray - indices.begin(), *stray, end - 1);
    }

    /// SciPy allows spare room after the last entry.
    void read_compressed(std::size_t dimensions, std::int64_t lines, std::int64_t length) {
        expect_dimensions(dimensions);
        index_array &offsets = stored_.offsets, &indices = stored_.indices;
        offsets = file_.open("indptr.npy").integers();
        indices = file_.open("indices.npy").integers();
        expect_length("indptr", offsets, lines + 1);
        expect_length("indices", indices, data_.shape()[0]);
        if (offsets.front() != 0 || !std::ranges::is_sorted(offsets) || offsets.back() > stored_.nnz())
            file_.fail("'indptr' must start at 0, never fall, and end at or before {}, the length of 'indices'",
                       stored_.nnz());
        indices.resize(offsets.back());
        expect_below("indices", indices, length);
    }

    bool is_canonical() const {
        for (std::int64_t i = 0; i < rows_; ++i) {
            const auto end = stored_.indices.begin() + stored_.offsets[i + 1];
            if (std::adjacent_find(stored_.indices.begin() + stored_.offsets[i], end, std::greater_equal()) != end)
                return false;
        }
        return true;
    }

    /// Calls visit(line, index, position).
    template <class Visit>
    void each_stored(Visit visit) const {
        for (std::int64_t line = 0; line + 1 < std::ssize(stored_.offsets); ++line)
            for (std::int64_t k = stored_.offsets[line]; k < stored_.offsets[line + 1]; ++k)
                visit(line, stored_.indices[k], k);
    }

    void add(std::int64_t row, std::int64_t col, std::int64_t position) {
        entries_.push_back({row, col, stored_.value(position)});
    }

    /// The matrix of what `add_all` adds, which is at most `count` entries.
    template <class AddAll>
    host_csr gather(std::int64_t count, AddAll add_all) {
        require_memory_for_entries(rows_, cols_, static_cast<double>(count), file_.name());
        entries_.reserve(count);
        add_all();
        stored_ = {};
        return compress(entries_, {.rows = rows_, .cols = cols_, .is_complex = data_.is_complex()}, file_.name());
    }

    const archive& file_;
    std::int64_t rows_, cols_;
    npy_reader data_;
    /// The arrays as the file has them, whatever its format.
    host_csr stored_;
    std::vector<entry> entries_;
};

}  // namespace

std::variant<host_csr, host_dense> parse_npz(byte_source& source) {
    const archive file(source);
    if (file.size() == 1 && file.member(0).ends_with(".npy")) return file.open(file.member(0)).dense();
    if (!file.has("format.npy"))
        file.fail(
            "the archive holds {} files, and no 'format.npy'; save a matrix with scipy.sparse.save_npz, or an "
            "array with numpy.save, or unpack the archive",
            file.size());

    index_array shape = file.open("shape.npy").integers();
    if (shape.size() == 1) shape.insert(shape.begin(), 1);
    if (shape.size() != 2) file.fail("the array has {} dimensions; save a vector or a matrix", shape.size());
    if (shape[0] < 0 || shape[1] < 0) file.fail("its shape is {} x {}; sizes cannot be negative", shape[0], shape[1]);

    const std::string format = file.open("format.npy").text();
    sparse_reader arrays(file, shape[0], shape[1]);
    if (format == "csr") return arrays.from_csr();
    if (format == "csc") return arrays.from_csc();
    if (format == "bsr") return arrays.from_bsr();
    if (format == "dia") return arrays.from_dia();
    if (format == "coo") return arrays.from_coo();
    file.fail("its format is {}; use one of csr, csc, bsr, dia, coo", excerpt(format));
}

}  // namespace trivet::io
