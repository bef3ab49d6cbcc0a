#include <zip.h>

#include <algorithm>
#include <memory>

#include "io/npy.hpp"

namespace trivet::io {
namespace {

using index_array = host_array<std::int64_t>;

/// A zip archive of .npy files.
class archive {
public:
    // A zip file is read from its end, so a pipe, or an archive that is packed once more, goes through memory.
    explicit archive(byte_source& in) : name(in.name), bytes_(in.take(in.is_plain_file ? 0 : std::string::npos)) {
        zip_source_t* contents = in.is_plain_file ? zip_source_file_create(name.c_str(), 0, -1, nullptr)
                                                  : zip_source_buffer_create(bytes_.data(), bytes_.size(), 0, nullptr);
        if (contents != nullptr) zip_.reset(zip_open_from_source(contents, ZIP_RDONLY, nullptr));
        if (zip_) return;
        zip_source_free(contents);
        refuse(name, "the archive is cut short or damaged; save or fetch it again");
    }

    std::int64_t size() const { return zip_get_num_entries(zip_.get(), 0); }
    std::string member(std::int64_t k) const { return zip_get_name(zip_.get(), k, ZIP_FL_ENC_RAW); }
    bool has(const char* member) const { return zip_name_locate(zip_.get(), member, 0) >= 0; }

    byte_source open(const std::string& member) const {
        zip_file_t* opened = zip_fopen(zip_.get(), member.c_str(), 0);
        if (opened == nullptr) refuse(name, "cannot open its member {}: {}", excerpt(member), zip_strerror(&*zip_));
        const auto supply = [this, file = std::shared_ptr<zip_file_t>(opened, zip_fclose)](char* bytes, auto size) {
            const zip_int64_t count = zip_fread(file.get(), bytes, size);
            if (count < 0)
                refuse(name, "the archive is damaged ({}); save or fetch it again", zip_file_strerror(&*file));
            return count;
        };
        return {fmt::format("{}, member {}", name, excerpt(member)), supply};
    }

    /// The array `key`, which must have `length` elements, if that is not negative.
    index_array indices(const std::string& key, std::int64_t length = -1) const {
        index_array found = read_npy(open(key + ".npy"), npy_use::integers).integers;
        if (length >= 0 && std::ssize(found) != length)
            refuse(name, "'{}' has {} elements, but should have {}", key, found.size(), length);
        return found;
    }

    const std::string name;

private:
    std::string bytes_;
    std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
};

/// The arrays of one of SciPy's sparse formats. A sparse vector is read as a row.
struct sparse_reader {
    const archive& file;
    npy_array data;
    entry_list a;

    /// CSC is `transposed`. CSR and CSC have blocks of 1 x 1.
    host_csr from_compressed(bool in_blocks, bool transposed) {
        expect_dimensions(in_blocks ? 3 : 1);
        data.shape.resize(3, 1);
        const std::int64_t height = data.shape[1], width = data.shape[2];
        if (height == 0 || width == 0 || a.rows % height != 0 || a.cols % width != 0)
            refuse(file.name, "blocks of {} x {} do not tile a {} x {} matrix", height, width, a.rows, a.cols);
        const std::int64_t lines = transposed ? a.cols : a.rows / height;
        index_array offsets = file.indices("indptr", lines + 1), indices = file.indices("indices", data.shape[0]);
        if (offsets.front() != 0 || !std::ranges::is_sorted(offsets) || offsets.back() > std::ssize(indices))
            refuse(file.name, "'indptr' must start at 0, never fall, and end at or before {}, the length of 'indices'",
                   indices.size());
        // SciPy allows spare room after the last entry.
        bool is_canonical = !in_blocks && !transposed && offsets.back() == std::ssize(indices);
        for (std::int64_t line = 0; line < lines; ++line)
            for (std::int64_t k = offsets[line]; k < offsets[line + 1]; ++k) {
                checked("indices", indices, k, transposed ? a.rows : a.cols / width);
                is_canonical &= k == offsets[line] || indices[k - 1] < indices[k];
            }
        if (is_canonical)
            return {a.rows,
                    a.cols,
                    std::move(offsets),
                    std::move(indices),
                    std::move(data.real),
                    std::move(data.imag),
                    data.is_complex};
        const std::int64_t next = data.stride(0), down = data.stride(1), across = data.stride(2);
        for (std::int64_t line = 0; line < lines; ++line)
            for (std::int64_t k = offsets[line]; k < offsets[line + 1]; ++k)
                for (std::int64_t p = 0; p < height; ++p)
                    for (std::int64_t q = 0; q < width; ++q)
                        add(transposed ? indices[k] : line * height + p, transposed ? line : indices[k] * width + q,
                            k * next + p * down + q * across);
        return finish();
    }

    /// data[d, j] lies in column j of diagonal d. The format cannot tell a zero from padding.
    host_csr from_dia() {
        expect_dimensions(2);
        const index_array offsets = file.indices("offsets", data.shape[0]);
        const std::int64_t next = data.stride(0), across = data.stride(1), width = std::min(a.cols, data.shape[1]);
        for (std::int64_t d = 0; d < std::ssize(offsets); ++d)
            for (std::int64_t j = 0; j < width; ++j)
                if (offsets[d] <= j && offsets[d] > j - a.rows) add(j - offsets[d], j, d * next + j * across);
        std::erase_if(a.entries, [](const entry& e) { return e.value == 0.0; });
        return finish();
    }

    host_csr from_coo() {
        expect_dimensions(1);
        const std::int64_t count = data.shape[0];
        const bool joined = file.has("coords.npy");
        index_array rows = joined ? index_array(count, 0) : file.indices("row", count);
        index_array cols = joined ? rows : file.indices("col", count);
        if (joined) {
            const npy_array coords = read_npy(file.open("coords.npy"), npy_use::integers);
            if (coords.shape.size() != 2 || coords.shape[0] < 1 || coords.shape[0] > 2 || coords.shape[1] != count)
                refuse(file.name, "'coords' must have one or two rows of {} indices, one for each value", count);
            const std::int64_t last = coords.shape[0] - 1, next = coords.stride(1), down = coords.stride(0);
            for (std::int64_t k = 0; k < count; ++k)
                rows[k] = last * coords.integers[k * next], cols[k] = coords.integers[k * next + last * down];
        }
        for (std::int64_t k = 0; k < count; ++k)
            add(checked("row", rows, k, a.rows), checked("col", cols, k, a.cols), k);
        return finish();
    }

    void expect_dimensions(std::size_t count) const {
        if (data.shape.size() != count)
            refuse(file.name, "'data' has {} dimensions, where this format has {}", data.shape.size(), count);
    }

    std::int64_t checked(std::string_view key, const index_array& indices, std::int64_t k, std::int64_t end) const {
        if (indices[k] < 0 || indices[k] >= end)
            refuse(file.name, "{}[{}] is {}, outside 0 to {}", key, k, indices[k], end - 1);
        return indices[k];
    }

    void add(std::int64_t row, std::int64_t col, std::int64_t k) {
        if (a.entries.empty()) require_memory_for_entries(a, static_cast<double>(data.real.size()), file.name);
        a.entries.reserve(data.real.size());
        a.entries.push_back({row, col, {data.real[k], data.is_complex ? data.imag[k] : 0}});
    }

    host_csr finish() {
        if (std::exchange(data, {}).is_complex) a.values = field::complex;
        return compress(a, file.name);
    }
};

}  // namespace

contents read_npz(byte_source& source) {
    const archive file(source);
    if (file.size() == 1 && file.member(0).ends_with(".npy")) return read_dense_npy(file.open(file.member(0)));
    if (file.has("xl/workbook.xml")) refuse(file.name, "it is an Excel workbook; save its sheet as CSV");
    if (!file.has("format.npy"))
        refuse(file.name,
               "the archive holds {} files, and no 'format.npy'; save a matrix with scipy.sparse.save_npz, or an "
               "array with numpy.save, or unpack the archive",
               file.size());

    index_array shape = file.indices("shape");
    if (shape.size() == 1) shape.insert(shape.begin(), 1);
    if (shape.size() != 2) refuse(file.name, "the array has {} dimensions; save a vector or a matrix", shape.size());
    if (shape[0] < 0 || shape[1] < 0) refuse(file.name, "it is {} x {}; sizes cannot be negative", shape[0], shape[1]);
    require_memory_for_entries({shape[0], shape[1]}, 0, file.name);

    const std::string format = read_npy(file.open("format.npy"), npy_use::text).text;
    sparse_reader arrays{file, read_npy(file.open("data.npy"), npy_use::numbers), {shape[0], shape[1]}};
    if (format == "dia") return arrays.from_dia();
    if (format == "coo") return arrays.from_coo();
    if (format != "csr" && format != "csc" && format != "bsr")
        refuse(file.name, "its format is {}; use one of csr, csc, bsr, dia, coo", excerpt(format));
    return arrays.from_compressed(format == "bsr", format == "csc");
}

}  // namespace trivet::io
