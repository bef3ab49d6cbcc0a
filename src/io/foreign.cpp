#include <regex>

#include "io/byte_source.hpp"

namespace trivet::io {
namespace {

struct foreign_format {
    /// The signature matches the start of the file, in which ? stands for each byte that is not text. The Python
    /// follows `preamble`, and holds no single quote.
    const char *signature, *advice, *python = nullptr;
    /// As columns, such a file is a table like any other.
    bool only_as_matrix = false;
};

/// `save` makes a new file beside the old one, and never replaces one.
constexpr std::string_view preamble =
    R"(import sys, numpy as np, scipy.sparse as sp; f = sys.argv[1]; save = lambda a, k="": )"
    R"((sp.save_npz(open(f + k + ".npz", "xb"), sp.csr_matrix(a)), print("wrote", ascii(f + k + ".npz"))); )";

constexpr foreign_format formats[] = {
    {R"(MATLAB 7\.3 MAT-file)", "a MATLAB file of version 7.3; save it again in MATLAB with -v7"},
    {R"(MATLAB 5\.0 MAT-file)", "a MATLAB file",
     R"(import scipy.io; d = scipy.io.loadmat(f); d |= {k + "." + m: v[m].item() for k, v in d.items() if k[0] != "_" )"
     R"(and v.shape == (1, 1) for m in v.dtype.names or ()}; [save(v, "." + k.replace("/", "_")) for k, v in )"
     R"(d.items() if k[0] != "_" and v.ndim == 2 and v.dtype.kind in "biufc"])"},
    {R"(.*\n[ 0-9]+\n[RCPIrcpi][SUHZRsuhzr][Aa] [ 0-9]+\n *\()", "a Harwell-Boeing or Rutherford-Boeing file",
     R"(import re; L = open(f, errors="replace").read().upper().split("\n"); c = [*map(int, L[1].split()), 0]; )"
     R"(t, m, n = L[2].split()[:3]; w = re.findall(r"(?<=[IEDFG])\d+", L[3]); e = np.cumsum([4 + (c[4] > 0), *c[1:4]]))"
     R"(; p, i, v = (np.array([re.sub(r"(?<=[\d.])(?=[-+DE])[DE]? ?", "E", x.strip()) for l in L[e[k]:e[k + 1]] for x )"
     R"(in re.findall(".{1,%s}" % w[k], l[:80]) if x.strip()], float) for k in range(3)); v = v.view(complex) if t[0] )"
     R"(== "C" else v if v.size else np.ones(i.size); a = sp.csc_matrix((v, i - 1, p - 1), (int(m), int(n))); )"
     R"(u = (a - sp.triu(sp.tril(a))).T; save(a + {"S": u, "H": u.conj(), "Z": -u}.get(t[1], 0)))"},
    // The class of a Mat is 1211216, and of a Vec 1211214, as a big-endian integer of 32 or 64 bits.
    {R"(\?\?(\?{4})?\{[PN])", "a PETSc binary file, which does not tell its precision; double is assumed",
     R"(b = open(f, "rb").read(); h = np.frombuffer(b, ">i4" if b[1] else ">i8", 2); mat = h[0] == 1211216; )"
     R"(m = int(h[1]); n, z = map(int, np.frombuffer(b, h.dtype, 4)[2:]) if mat else (1, m); )"
     R"(h = np.frombuffer(b, h.dtype, 4 + m + z if mat else 2); r = b[h.nbytes + 8 * z:][:8]; )"
     R"(v = np.frombuffer(b, ">c16" if r and b"\0\x12{" not in r else ">f8", z, h.nbytes) + 0; )"
     R"(save(sp.csr_matrix((v, h[4 + m:] + 0, np.r_[0, h[4:4 + m].cumsum()]), (m, n)) if mat else v[:, None]))"},
    // Abaqus writes one triangle of a symmetric matrix.
    {R"(\s*(-?\d+ *, *\d+ *, *){2}[-+.\d]+[eE][-+]\d+ *\n)", "Abaqus's rows of 'node, dof, node, dof, value'",
     R"(t = np.loadtxt(f, delimiter=",", ndmin=2); u, k = np.unique(t[:, :4].reshape(-1, 2), return_inverse=True, )"
     R"(axis=0); a = sp.csr_matrix((t[:, 4], tuple(k.reshape(-1, 2).T)), (len(u),) * 2); )"
     R"(save(a if sp.triu(a.multiply(a.T), 1).count_nonzero() else a + (a - sp.triu(sp.tril(a))).T))",
     true},
    {R"([^]*\n\*USER ELEMENT)", "Abaqus's matrices of elements; write the assembled one, by *MATRIX GENERATE"},
    {R"(\?HDF\n|\?7zXZ\?|\(\?/\?|7z\?\?'\?)", "HDF5, or packed by xz, zstd or 7-Zip; unpack the matrix first"},
};

}  // namespace

void refuse_foreign(byte_source& source, bool is_matrix) {
    constexpr std::size_t telling_bytes = 400;  // five cards of 80 columns
    std::string start = source.peek(telling_bytes), name;
    std::erase(start, '\r');
    for (char& c : start) c = c == '\n' || (c >= ' ' && c <= '~') ? c : '?';
    for (const char c : source.name) name.append(c == '\'' ? "'\\'" : "") += c;
    for (const auto& [signature, advice, python, only_as_matrix] : formats) {
        if (only_as_matrix && !is_matrix) continue;
        if (!std::regex_search(start, std::regex(signature), std::regex_constants::match_continuous)) continue;
        if (python == nullptr) refuse(source.name, "it is {}", advice);
        refuse(source.name, "it is {}. {} converts it to .npz:\npython3 -c '{}{}' '{}'", advice,
               source.is_plain_file ? "This command" : "Unpack it to a FILE, and this command", preamble, python,
               source.is_plain_file ? name : "FILE");
    }
}

}  // namespace trivet::io
