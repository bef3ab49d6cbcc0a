// The readers, and the writer of arrays. SciPy judges the .npz files, in cli/.
#include <zlib.h>

#include <fstream>
#include <map>
#include <sstream>

#include "io/npy.hpp"
#include "io/read.hpp"
#include "io/text_reader.hpp"
#include "io/write.hpp"
#include "support/backends.hpp"
#include "support/sparse.hpp"

namespace trivet::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using table = std::vector<std::vector<wide>>;

const std::string general = "%%MatrixMarket matrix coordinate real general\n";
const std::string symmetric = "%%MatrixMarket matrix coordinate real symmetric\n";

std::string contents(const fs::path& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

table rows_of(const io::host_csr& a) {
    table rows(a.rows, std::vector<wide>(a.cols));
    for (std::int64_t i = 0; i < a.rows; ++i)
        for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
            EXPECT_TRUE(k == a.offsets[i] || a.indices[k - 1] < a.indices[k]) << "row " << i;
            rows[i].at(a.indices[k]) = a.value(k);
        }
    return rows;
}

class files : public testing::Test {
protected:
    files() { fs::create_directory(folder); }
    ~files() override { fs::remove_all(folder); }

    fs::path save(const std::string& text) const {
        std::ofstream(folder / "a.mtx", std::ios::binary) << text;
        return folder / "a.mtx";
    }
    std::string gzipped(const std::string& text) const {
        gzFile out = gzopen((folder / "a.gz").c_str(), "wb");
        gzwrite(out, text.data(), text.size());
        gzclose(out);
        return contents(folder / "a.gz");
    }
    table read(const std::string& text) const { return rows_of(io::read_sparse(save(text))); }
    void expect_broken(const std::string& text, const std::string& words, errc code = errc::invalid_input) const {
        EXPECT_THAT([&] { io::read_sparse(save(text)); }, fails_with(code, words)) << text.substr(0, 200);
    }

    const fs::path folder = fs::temp_directory_path() / ("trivet-io-" + std::to_string(getpid()));
};

TEST_F(files, FillInTheOtherTriangle) {
    const io::host_csr a = io::read_sparse(save(symmetric + "2 2 2\n1 1 4\n2 1 1\n"));
    EXPECT_EQ(a.nnz(), 3);
    EXPECT_EQ(rows_of(a), (table{{4, 1}, {1, 0}}));
    EXPECT_EQ(read(symmetric + "3 3 2\n1 2 5\n3 2 6\n"), (table{{0, 5, 0}, {5, 0, 6}, {0, 6, 0}}));
    EXPECT_EQ(read("%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 6\n"), (table{{0, -6}, {6, 0}}));
    EXPECT_EQ(read("%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 1 2\n"),
              (table{{0, {1, -2}}, {{1, 2}, 0}}));
    EXPECT_EQ(read("%%MatrixMarket matrix array complex symmetric\n2 2\n1 0\n2 3\n4 0\n"),
              (table{{1, {2, 3}}, {{2, 3}, 4}}));
    EXPECT_EQ(read("%%MatrixMarket matrix array integer skew-symmetric\n3 3\n1\n2\n3\n"),
              (table{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
}

TEST_F(files, MayBeEmptyShapes) {
    EXPECT_EQ(read(general + "0 0 0\n"), table{});
    EXPECT_EQ(io::read_sparse(save(general + "0 3 0\n")).cols, 3);
    EXPECT_EQ(read("%%MatrixMarket matrix array real general\n2 0\n"), table(2));
    EXPECT_EQ(read("%%MatrixMarket matrix array real skew-symmetric\n1 1\n"), table{{0}});
}

TEST_F(files, HoldNumbersAsProgramsPrintThem) {
    const std::map<std::string, double> numbers = {
        {"+2", 2},     {".5", 0.5},           {"-5.", -5},   {"1.5D+02", 150},        {"1d-1", 0.1},
        {"1E+000", 1}, {"2.5-100", 2.5e-100}, {"1e-400", 0}, {"4.9e-324", 0x1p-1074}, {"7 % seven", 7}};
    for (const auto& [text, value] : numbers) EXPECT_EQ(read(general + "1 1 1\n1 1 " + text), table{{value}}) << text;
    EXPECT_EQ(read(general + "1 2 1\n+1 2.000e+00 3\n"), (table{{0, 3}}));
    EXPECT_EQ(read(general + "1 1 1\n1\u00a01\u00a03\n"), table{{3}});
}

// Large enough that lines, and the two bytes of a line's end, straddle the reader's chunks.
TEST_F(files, ReadAlikeHoweverTheyAreSaved) {
    for (int seed = 0; seed < 12; ++seed) {
        dice roll(seed);
        const std::string end = std::array{"\n", "\r\n", "\r"}[seed % 3];
        const std::int64_t rows = roll.between(1, 40), cols = roll.between(1, 40), count = roll.between(0, 40000);
        table expected(rows, std::vector<wide>(cols));
        std::string text =
            fmt::format("%%matrixMARKET Matrix COORDINATE Real General{0}{1} {2} {3}", end, rows, cols, count);
        std::int64_t lines = 2;
        for (std::int64_t k = 0; k < count; ++k, ++lines) {
            if (roll.one_in(9)) text += end + (roll.one_in(2) ? " " : "% a note"), ++lines;
            const std::int64_t i = roll.between(1, rows), j = roll.between(1, cols);
            const double value = roll.real();
            expected[i - 1][j - 1] += value;
            text += fmt::format("{} {}\t{}  {}", end, i, j, value);
        }
        const auto encode = [&](const std::string& plain) {
            if (seed % 4 < 2) return seed % 4 == 0 ? plain : "\xEF\xBB\xBF" + plain;
            std::string units = seed % 4 == 2 ? "\xFF\xFE" : "\xFE\xFF";
            for (const char c : plain) units += seed % 4 == 2 ? std::string{c, 0} : std::string{0, c};
            return units;
        };
        EXPECT_EQ(read(seed % 5 == 0 ? gzipped(encode(text)) : encode(text)), expected) << "seed " << seed;
        expect_broken(encode(text + end + "1 1 1"), fmt::format("line {}: there are more entries", lines + 1));
    }
}

TEST_F(files, ThatAreBrokenGiveTheLineAndTheCause) {
    expect_broken("", "a.mtx, line 1: the file is empty");
    expect_broken("\n2 2 1\n1 1 1\n", "line 2: it may be the sizes or an entry; add a banner");
    expect_broken(general + "\x1b[2J\0"s, "is '\\x1b[2J\\x00'");
    expect_broken("%%MatrixMarket matrix coordinate real\n", "line 1: the banner's symmetry is missing");
    expect_broken("%%MatrixMarket matrix sparse real general\n", "format is 'sparse'; use one of coordinate, array");
    expect_broken("%%MatrixMarket matrix array pattern general\n1 1\n", "line 1: an array has values");
    expect_broken(general + "% only this\n", "line 2: the file ends before the line of sizes");
    expect_broken(general + "2 2\n", "line 2: the number of entries is missing");
    expect_broken(general + "2 -2 0\n", "line 2: the number of columns is -2");
    expect_broken(general + "99999999999999999999 2 0\n", "line 2: the number of rows is '9999");
    expect_broken(general + "2 2 2\n1 1 1\n", "line 3: the file ends after 1 of the 2 entries");
    expect_broken(general + "2 2 1\n0 1 1\n", "line 3: the row is 0, outside 1 to 2; Matrix Market counts from 1");
    expect_broken(general + "2 2 1\n1 3 1\n", "line 3: the column is 3, outside 1 to 2");
    expect_broken(general + "2 2 1\n1.5 1 1\n", "line 3: the row is '1.5', which is not a whole number");
    expect_broken(general + "2 2 1\n1 1\n", "line 3: the value is missing");
    expect_broken(general + "2 2 1\n1 1 1,5\n", "line 3: the value is '1,5', which is not a number; write a decimal");
    expect_broken(general + "2 2 1\n1 1 1 2\n", "line 3: '2' follows the value");
    for (const char* word : {"1e", "1-2", "0x10", "+-1", "1.0.0"})
        expect_broken(general + "1 1 1\n1 1 " + word, "which is not a number");
    for (const char* word : {"nan", "-Inf", "1e999"}) expect_broken(general + "1 1 1\n1 1 " + word, "is not finite");
    expect_broken(general + "1 1 2\n1 1 1e308\n1 1 1e308\n", "the sum of the entries at (1, 1) overflows");
    expect_broken(symmetric + "2 3 0\n", "line 2: the matrix is 2 x 3, but the banner's symmetry needs it square");
    expect_broken(symmetric + "2 2 2\n2 1 1\n1 2 1\n", "line 4: both (1, 2) and (2, 1) are stored");
    expect_broken("%%MatrixMarket matrix coordinate real skew-symmetric\n1 1 1\n1 1 2\n", "line 3: a skew-symmetric");
    expect_broken(general + std::string(io::text_reader::longest_line + 1, '1'), "line 2: the line is longer than");
    expect_broken(general + "1000000000000 1 0\n", "line 2: a 1000000000000 x 1 matrix", errc::too_large);
    expect_broken(general + "9 9 9000000000000000000\n", "of memory", errc::too_large);
    expect_broken("%%MatrixMarket matrix array real general\n4294967296 4294967296\n", "of memory", errc::too_large);

    std::string packed = gzipped(general + "1 1 1\n1 1 1\n");
    expect_broken(packed.substr(0, packed.size() - 3), "the gzip data is cut short");
    packed[packed.size() - 6] ^= 1;
    expect_broken(packed, "the gzip data is damaged");
    EXPECT_THAT([&] { io::read_sparse(folder / "none"); }, fails_with(errc::io, "none: No such file"));
    EXPECT_THAT([&] { io::read_sparse(folder); }, fails_with(errc::io, "Is a directory"));
}

TEST_F(files, ThatAreMangledAreReadOrRefusedCleanly) {
    const std::string clean = symmetric + "% note\n4 4 4\n1 1 2.5\n3 1 -1D0\n4 2 7\n4 4 1e-3\n";
    const std::string alphabet = "0123456789 \n\r+-.eD%\0\xff"s;
    int refused = 0;
    for (int seed = 0; seed < 1000; ++seed) {
        dice roll(seed);
        std::string text = clean;
        for (int edit = 0; edit < 2; ++edit)
            text.replace(roll.between(40, std::ssize(text)), roll.between(0, 2), roll.between(0, 1),
                         alphabet[roll.between(0, std::ssize(alphabet) - 1)]);
        try {
            const table a = read(text);
            for (std::size_t i = 0; i < a.size(); ++i)
                for (std::size_t j = 0; j < i; ++j) EXPECT_EQ(a[i][j], a[j][i]) << text;
        } catch (const error& e) {
            EXPECT_THAT(e.what(), testing::HasSubstr("a.mtx, line ")) << text;
            ++refused;
        }
    }
    EXPECT_THAT(refused, testing::AllOf(testing::Gt(100), testing::Lt(1000)));
}

TEST_F(files, HoldTridiagonalMatricesInEitherForm) {
    for (const std::string& text : {"3\n1 4. -1\n2 5 2D0\n3 6 99\n"s, "# T\r\n3\r\n1 4 -1\r\n2 5 2\r\n3 6"s,
                                    symmetric + "3 3 6\n1 1 4\n2 2 5\n3 3 6\n2 1 -1\n3 2 2\n3 1 0\n"}) {
        const io::host_tridiagonal t = io::read_tridiagonal(save(text));
        EXPECT_THAT(t.diagonal, ElementsAre(4, 5, 6));
        EXPECT_THAT(t.off_diagonal, ElementsAre(-1, 2));
    }
    const std::map<std::string, std::string> broken = {
        {"2\n1 1 1\n", "line 2: the file ends after 1 of its 2 rows"},
        {"2\n1 1 1\n3 1 0\n", "line 3: the row is 3, but 2 comes next"},
        {"2\n1 1\n2 1 0\n", "line 2: the off-diagonal entry is missing"},
        {"1\n1 1 0\n2 1 0\n", "line 3: there are more rows"},
        {"1\n1 NaN 0\n", "line 2: the diagonal entry is 'NaN', which is not finite"},
        {general + "2 3 0\n", "it is 2 x 3"},
        {general + "2 2 1\n1 2 5\n", "entry (1, 2) is 5, but (2, 1) is 0"},
        {symmetric + "3 3 1\n3 1 5\n", "entry (1, 3) is off the three diagonals"},
        {"%%MatrixMarket matrix array complex general\n1 1\n1 1\n", "entry (1, 1) is complex"}};
    for (const auto& file : broken)
        EXPECT_THAT([&] { io::read_tridiagonal(save(file.first)); }, fails_with(errc::invalid_input, file.second));
    EXPECT_THAT([&] { io::read_tridiagonal(save("1000000000000000\n")); }, fails_with(errc::too_large, "line 1"));
}

TEST_F(files, KeepEveryBitOfAnArray) {
    dice roll(1);
    io::host_dense a{5000, 2, {-0.0, 0x1p-1074, 0x1.fffffffffffffp1023}, {0.1, 1e23, -1}, true};
    while (a.size() < a.rows * a.cols)
        for (auto* part : {&a.real, &a.imag}) part->push_back(std::ldexp(roll.real(), roll.between(-1070, 1023)));
    for (const char* name : {"x.mtx", "x.mtx.gz", "x.mtx.bz2", "x.npy", "x.NPY.gz", "x.csv", "x.tsv.bz2"}) {
        io::staged_file file(folder / name);
        io::write_array(file, a);
        file.commit();
        const io::host_dense b = io::read_dense(folder / name);
        EXPECT_TRUE(b.rows == a.rows && b.cols == a.cols && b.real == a.real && b.imag == a.imag);
        EXPECT_TRUE(std::signbit(b.real[0]));
    }
    EXPECT_TRUE(contents(folder / "x.mtx.gz").starts_with("\x1f\x8b"));

    // Parallel compressors write one stream after another.
    const io::staged_file head(folder / "head.csv.bz2"), tail(folder / "tail.csv.bz2");
    io::write_array(head, {1, 1, {1}});
    io::write_array(tail, {1, 1, {2}});
    std::string packed = contents(head.temporary()) + contents(tail.temporary());
    EXPECT_THAT(io::read_dense(save(packed)).real, ElementsAre(1, 2));
    expect_broken(packed.substr(0, packed.size() - 3), "the bzip2 data is cut short");
    packed[12] ^= 1;
    expect_broken(packed, "the bzip2 data is damaged");
}

TEST_F(files, HoldTablesAsProgramsAndSpreadsheetsSaveThem) {
    for (const char* text :
         {"1.5\n-2\n3e0", "# b\n\n1.5\n-2 # a note\n3\n", "Loads, run 7\n\nb (kN)\n1.5\n-2\n3\n",
          "1.5,,\n,,\n-2,,\n3,,\n", "\"1.5\"\r\n\"-2\"\r\n\"3\"\r\n", ",0\n0,1.5\n1,-2\n2,3\n",
          "\"\",\"x\"\n\"a\",1.5\n\"b\",-2\n\"c\",3\n", "b\n(kN)\n1.5\n\u22122\n3\n", "sep=;\nb;\n1,5;\n-2;\n3;\n",
          "%%MatrixMarket matrix array float general\n3 1\n1.5\n-2\n3\n"}) {
        const io::host_dense b = io::read_dense(save(text));
        EXPECT_EQ(b.cols, 1) << text;
        EXPECT_THAT(b.real, ElementsAre(1.5, -2, 3)) << text;
    }
    for (const char* text : {"1 2.5\n3\t4\n", "x,y\n1, 2.5\n3, 4\n", "1;2,5\n3;4\n"})
        EXPECT_THAT(io::read_dense(save(text)).real, ElementsAre(1, 3, 2.5, 4)) << text;
    const io::host_dense z = io::read_dense(save(" (1.0e+00-2.0e-01j)\n3+4i\n-5j\n6\n"));
    EXPECT_THAT(z.real, ElementsAre(1, 3, 0, 6));
    EXPECT_THAT(z.imag, ElementsAre(-0.2, 4, -5, 0));

    const std::map<std::string, std::string> broken = {
        {"b\n", "line 1: the file has no row of numbers"},
        {"1,5\n2\n", "line 2: cell 2 is '', which is not a number; if a comma"},
        {"1\n2,5\n3\n", "line 2: cell 2 is a number, but most of its column is not; if a comma"},
        {"\"1,234\"\n", "write a decimal point"},
        {"1,,2\n", "line 1: cell 2 is ''"},
        {"b\nNA\n2\n", "line 2: cell 1 is 'NA'"},
        {"1\n#DIV/0!\n2\n", "line 2: cell 1 is '#DIV/0!'"},
        {"(2.5)\n", "line 1: cell 1 is '(2.5)'"},
        {"x,y\nabout 1,2\n3,4\n", "line 2: cell 1 is 'about 1'"},
        {"> " + general + "1 1 1\n1 1 1\n", "something before its Matrix Market banner"},
        {"1.5x\n2\n", "line 1: cell 1 is '1.5x'"},
        {"nan\n2\n", "line 1: cell 1 is 'nan', which is not finite"},
        {"1\ntotal\n", "line 2: cell 1 is 'total'"}};
    for (const auto& file : broken)
        EXPECT_THAT([&] { io::read_dense(save(file.first)); }, fails_with(errc::invalid_input, file.second));
}

TEST_F(files, HoldLoadsAmongLabelsRemarksAndUnits) {
    for (const char* text :
         {"node,load\n1,1.5\n2,-2\n3,3\n", "Load;Node ID\n3;2\n1,5;0\n-2;1\n", "# dof f\n1.0 1.5\n2.0 -2\n3.0 3\n",
          "node,load\n-,kN\n3,3\n1,1.5\n2,-2\n", "node,load\n,1/s\n1,1.5\n2,-2\n3,3\n",
          "load,remark\n1.5,\"left, see 2\"\n-2,\n3,2nd floor\n",
          "```\nload,remark\n1.5,\"two\n2 lines\"\n-2,5\" nail\n3,\n```\n", "load,remark\n1.5\n-2,see a; b\n3\n",
          "remark,load\nfixed,1.5\n,-2\nfree,3\n", "name,load,note\nN1,1.5,a\nN2,-2,\nN3,3,b\n",
          "Node no.\tLoad (kN)\tNote\n1\t1.5\tleft, by node 3\n2\t-2\n3\t3\tend\n", "1.5 left end\n-2\n3 right\n",
          "Run,7\n,load\n0,1.5\n10,-2\n20,3\n", ",,b\n,,1.5\n,,-2\n,,3\n", "1,50E+00;\n-2,00E+00;\n3,00E+00;\n"}) {
        SCOPED_TRACE(text);
        EXPECT_THAT(io::read_dense(save(text), 3).real, ElementsAre(1.5, -2, 3));
    }
    EXPECT_THAT(io::read_dense(save("b1,b2\n1,5e-05\n2,7\n"), 2).real, ElementsAre(1, 2, 5e-5, 7));
    EXPECT_THAT(io::read_dense(save("b1,b2\n,kN\n1.5,3\n2,7\n"), 2).real, ElementsAre(1.5, 2, 3, 7));
    EXPECT_THAT(io::read_dense(save("id,x,y\n2,1,0\n1,0,5\n")).real, ElementsAre(0, 1, 5, 0));
    EXPECT_EQ(io::read_dense(save("0 0 0\n0 1 0\n1 0 0\n1 1 0\n")).cols, 3);
    EXPECT_THAT(io::read_dense(save("0,0\n1,0\n0,1\n")).real, ElementsAre(0, 1, 0, 0, 0, 1));
}

TEST_F(files, ThatAreAmbiguousTablesAreRefused) {
    const std::map<std::string, std::string> refused = {
        {"1,50E-03\n-2,25E-03\n3,00E+01\n", "line 1: its commas may be decimal commas"},
        {"Load, kN\n1,50E-03\n-2,25E-03\n3,00E+01\n", "line 2: its commas may be decimal commas"},
        {"1,5\n-2,25\n3,1\n", "decimal commas"},
        {"node,load\n1,7,5\n2,-2,25\n3,3,1\n", "decimal commas"},
        {"1,5e0,2,5e0\n-2,25e0,1,0e0\n3,1e0,4,0e0\n", "decimal commas"},
        {"1 1.5\n2 -2\n3 3\n", "line 1: its first numbers may be labels"},
        {"2 1.5\n0 -2\n1 3\n", "may be labels"},
        {"Knoten;Last\n101;1,5\n105;-2\n110;3\n", "line 2: its first numbers may be labels"},
        {"1 1 1.5\n1 2 -2\n2 1 3\n", "may be labels"},
        {"\"x\"\n\"1\" 1.5\n\"2\" -2\n\"3\" 3\n", "may be labels"},
        {"node,load\n1,1.5\n2,-2\n7,3\n", "the column 'node' must hold each of 1 to 3"},
        {"node,dof,load\n1,1,1.5\n1,2,-2\n2,1,3\n", "the column 'node' must hold"},
        {"node,load\n1,$1.5\n2,$2\n3,$3\n", "beside a column of numbers"},
        {"node,load\n1,1.5kN\n2,2kN\n3,3kN\n", "line 2: cell 2 is '1.5kN'"},
        {"node,load,note\n1,1.5,a\n2,oops,b\n3,3,c\n", "line 3: cell 2 is 'oops'"},
        {"name,load\nN1,1.5\nN2,oops\nN3,3\n", "line 3: cell 2 is 'oops'"},
        {"node,load\n1,\n2,2.5\n3,3\n", "line 2: cell 2 is ''"},
        {"load\noops\n-2\n3\n", "line 2: 'oops' was taken for no number"},
        {"load\n1.5\n\"\"\n3\n", "line 3: '' was taken for no number"},
        {"1,\"a\n2\n3\n", "line 1: a quotation mark is never closed"}};
    for (const auto& file : refused)
        EXPECT_THAT([&] { io::read_dense(save(file.first), 3); }, fails_with(errc::invalid_input, file.second))
            << file.first;
}

TEST_F(files, HoldTripletsAsProgramsExportThem) {
    for (int seed = 0; seed < 200; ++seed) {
        dice roll(seed);
        const std::int64_t rows = roll.between(2, 9), cols = roll.between(2, 9), base = roll.between(0, 1);
        const std::string gap = std::array{" ", "\t", ",", ", ", ";"}[roll.between(0, 4)];
        const std::int64_t heading = roll.between(0, 4);
        std::vector<entry> entries{{0, 0, 0.5}, {rows - 1, 0, 1.5}, {0, cols - 1, 2.5}, {rows - 1, cols - 1, 3.5}};
        while (!roll.one_in(9)) entries.push_back({roll.between(0, rows - 1), roll.between(0, cols - 1), roll.real()});
        roll.shuffle(entries);
        std::string text =
            std::array{""s, fmt::format("row{0}column{0}value\n", gap), fmt::format("# v{0}j{0}i\n", gap),
                       fmt::format("K from run 7\n\nI{0}J{0}K\n", gap),
                       fmt::format("{1}{0}{2}{0}{3}\n", gap, rows, cols, entries.size())}[heading];
        table expected(rows, std::vector<wide>(cols));
        for (const auto& [i, j, value] : entries) {
            expected[i][j] += value;
            text += fmt::format(fmt::runtime(heading == 2 ? "{3}{0}{2}{0}{1}\n" : "{1}{0}{2}{0}{3}\n"), gap, i + base,
                                j + base, value.real());
        }
        EXPECT_EQ(read(text), expected) << text;
    }
    EXPECT_EQ(read("# row col value\n2 2 2\n1 1 4\n2 2 5\n"), (table{{4, 0}, {0, 5}}));
    const table z{{0, {1, 2}}, {3, 0}};
    EXPECT_EQ(read("row,col,re,im\n1,2,1,2\n2,1,3,0\n"), z);
    EXPECT_EQ(read(",row,col,data\n0,0,1,(1+2j)\n1,1,0,(3+0j)\n"), z);
    EXPECT_EQ(read("%% MatrixMarket matrix array real general\n1 1\n7\n"), table{{7}});
    EXPECT_EQ(read("% by a program\n%%Matrix Market matrix array real general\n1 1\n7\n"), table{{7}});
    expect_broken("4 1 0\n1 4 1\n0 1 4\n", "line 1: it may be a dense 3 x 3 matrix");
    expect_broken("4 1\n1 4\n", "it has 2 columns of numbers");
    expect_broken("1 1 2\n1 2.5 1\n", "line 2: the column is no index");
    expect_broken("2 2 5\n1 1 1\n1 2 1\n2 2 1\n", "line 1: it may be the sizes or an entry");
    expect_broken("1 1 1\n1e15 1e15 1\n", "of memory", errc::too_large);
}

TEST_F(files, OfOneTriangleNeedASymmetry) {
    const std::string lower = "1 1 4\n2 1 1+2j\n";
    const auto as = [&](const std::string& text, const char* word) {
        return rows_of(io::read_sparse(save(text), word));
    };
    expect_broken(lower + "2 2 5\n2 2 0\n", "only the lower triangle");
    expect_broken("1 2 1\n2 2 5\n", "--symmetry symmetric or --symmetry general");
    EXPECT_EQ(as("2 1 1+2j\n2 2 4\n", "general"), (table{{0, 0}, {{1, 2}, 4}}));
    EXPECT_EQ(as("2 1 1+2j\n2 2 4\n", "hermitian"), (table{{0, {1, -2}}, {{1, 2}, 4}}));
    EXPECT_EQ(as("2 1 3\n2 2 0\n", "skew-symmetric"), (table{{0, -3}, {3, 0}}));
    for (const std::string& banner : {general, symmetric, ""s})
        EXPECT_EQ(as(banner + "2 2 3\n1 1 0\n1 2 3\n2 2 4\n", "symmetric"), (table{{0, 3}, {3, 4}}));
    EXPECT_THAT([&] { as("1 2 1\n2 1 1\n", "symmetric"); }, fails_with(errc::invalid_input, "more than one triangle"));
    EXPECT_THAT([&] { as("2 1 3\n2 2 1\n", "skew-symmetric"); }, fails_with(errc::invalid_input, "diagonal"));
    EXPECT_THAT([&] { as(lower, "lower"); }, fails_with(errc::invalid_input, "use one of general, symmetric"));
}

TEST_F(files, OfNumPyThatAreMangledAreReadOrRefusedCleanly) {
    const io::staged_file archive(folder / "a.npz");
    const std::vector<int> offsets{0, 1, 3}, indices{1, 0, 1};
    io::write_npz(archive, {"csr", 2, 2, offsets, indices, std::vector{1.0, 2.0, 3.0}});
    const std::string zipped = contents(archive.temporary()), array = io::npy_header("|i1", "2, 2") + "\0\1\2\3"s;
    const table expected{{0, 1}, {2, 3}};
    EXPECT_EQ(read(gzipped(zipped)), expected);
    for (const std::string& clean : {zipped, array}) {
        EXPECT_EQ(read(clean), expected);
        int refused = 0;
        for (std::size_t place = 0; place < clean.size(); ++place) {
            std::string bytes = clean;
            bytes[place] = static_cast<char>(bytes[place] ^ dice(place).between(1, 255));
            try {
                const table found = read(bytes);
                // An archive has checksums, and a bare array has none.
                EXPECT_TRUE(clean == array || found == expected) << "byte " << place;
            } catch (const error& e) {
                EXPECT_THAT(e.what(), testing::HasSubstr("a.mtx"));
                ++refused;
            }
        }
        EXPECT_GT(refused, 30);
        expect_broken(clean.substr(0, clean.size() - 1), "cut short");
    }
    expect_broken(array + array, "more data follows the array");
    expect_broken(io::npy_header("<f8", "4294967296, 4294967296"), "of memory", errc::too_large);
}

TEST_F(files, GiveTheirEntriesAsTheyStand) {
    const std::string integers = "%%MatrixMarket matrix coordinate integer skew-symmetric\n";
    const io::entry_list a =
        io::read_entries(save(integers + "9000000000000 9000000000000 3\n2 1 9223372036854775807\n1 1 +4\n2 1 5.0\n"));
    EXPECT_THAT(a.whole, ElementsAre(INT64_MAX, 4, 5, -INT64_MAX, -5));
    EXPECT_EQ(std::tuple(a.entries.size(), a.entries.back().row, a.entries.back().col), std::tuple(5U, 0, 1));
    EXPECT_THAT([&] { io::read_entries(save(integers + "2 2 1\n2 1 9223372036854775808\n")); },
                fails_with(errc::too_large, "line 3"));
    const std::string natural = "%%MatrixMarket matrix array unsigned-integer general\n1 1\n";
    EXPECT_THAT(io::read_entries(save(natural + "18446744073709551615")).whole, ElementsAre(-1));
    EXPECT_THAT([&] { io::read_entries(save(natural + "-1")); }, fails_with(errc::invalid_input, "unsigned"));
    EXPECT_TRUE(std::isnan(io::read_entries(save(general + "1 1 1\n1 1 nan\n")).entries[0].value.real()));
}

TEST_F(files, AreReplacedWholeOrNotAtAll) {
    const fs::path old = save("old"), link = folder / "link";
    fs::permissions(old, fs::perms{0640});
    fs::create_symlink(old, link);
    const io::host_dense one{1, 1, {1}};
    io::write_array(io::staged_file(link), one);
    EXPECT_EQ(contents(old), "old");
    {
        io::staged_file file(link);
        io::write_array(file, one);
        file.commit();
    }
    EXPECT_EQ(contents(old), "%%MatrixMarket matrix array real general\n1 1\n1\n");
    EXPECT_TRUE(fs::is_symlink(link));
    EXPECT_EQ(fs::status(old).permissions(), fs::perms{0640});
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
    EXPECT_THAT([&] { io::staged_file file(folder / "no" / "x"); }, fails_with(errc::io, "no/x: No such file"));
    EXPECT_THAT([&] { io::staged_file file(folder); }, fails_with(errc::io, "that is a folder"));
}

/// The lines of a table in the data folder, without its heading.
std::vector<std::string> records(const fs::path& path) {
    std::ifstream in(data_folder() / path);
    std::vector<std::string> lines;
    for (std::string line; std::getline(in, line);) lines.push_back(line);
    EXPECT_GT(lines.size(), 1) << path;
    return {lines.begin() + !lines.empty(), lines.end()};
}

TEST(real_files, SparseOnesAgreeWithTheirTable) {
    TRIVET_NEED_DATA();
    for (const std::string& record : records("sparse/expected.tsv")) {
        SCOPED_TRACE(record);
        std::string name;
        std::int64_t rows = 0, cols = 0, nnz = 0;
        double frobenius = 0, sum_re = 0, sum_im = 0, sum_abs = 0;
        std::istringstream(record) >> name >> rows >> cols >> nnz >> frobenius >> sum_re >> sum_im >> sum_abs;
        const io::host_csr a = io::read_sparse(data_folder() / "sparse" / name);
        EXPECT_EQ(std::tuple(a.rows, a.cols, a.nnz()), std::tuple(rows, cols, nnz));
        std::complex<long double> sum = 0;
        long double squares = 0, moduli = 0;
        for (std::int64_t k = 0; k < a.nnz(); ++k) {
            const std::complex<long double> value = a.value(k);
            sum += value, squares += std::norm(value), moduli += std::abs(value);
        }
        EXPECT_NEAR(std::sqrt(squares), frobenius, 1e-13 * frobenius);
        EXPECT_NEAR(moduli, sum_abs, 1e-13 * sum_abs);
        EXPECT_LE(std::abs(wide(sum) - wide(sum_re, sum_im)), 1e-13 * sum_abs);
    }
}

TEST(real_files, TridiagonalOnesHaveTheOrdersOfTheirTable) {
    TRIVET_NEED_DATA();
    for (const std::string& record : records("tridiagonal/lapack.tsv")) {
        std::string name;
        std::int64_t n = 0;
        std::istringstream(record) >> name >> n;
        const io::host_tridiagonal t = io::read_tridiagonal(data_folder() / "tridiagonal" / name);
        EXPECT_EQ(std::tuple(t.order(), std::ssize(t.off_diagonal)), std::tuple(n, n - 1)) << name;
    }
}

// The files that SciPy cannot read. cli/ compares the others with it.
TEST(real_files, UnusualFormsEqualTheirPlainTwins) {
    TRIVET_NEED_DATA();
    const auto read = [](const std::string& name) { return rows_of(io::read_sparse(data_folder() / (name + ".mtx"))); };
    for (const char* name : {"vector_array", "vector_coordinate", "vector_coordinate_dupes"})
        EXPECT_EQ(read("formats/"s + name), (table{{101}, {202}, {0}, {404}})) << name;
    EXPECT_EQ(read("formats/vector_coordinate_complex"), (table{{101}, {{202, 1}}, {0}, {404}}));
    for (const char* name : {"cr_only_newlines", "permissive_banner_one_percent_eye3"})
        EXPECT_EQ(read("formats/"s + name), (table{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})) << name;
    EXPECT_EQ(read("formats/russell_general"),
              (table{{2, 3, 0, 0, 0}, {3, 0, 4, 0, 6}, {0, -1, -3, 2, 0}, {0, 0, 1, 0, 0}, {0, 4, 2, 0, 1}}));
    EXPECT_EQ(read("formats/fortran_d_nos4"), read("sparse/nos4"));
}

}  // namespace
}  // namespace trivet::test
