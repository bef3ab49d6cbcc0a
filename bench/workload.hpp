#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/host_matrix.hpp"
#include "types.hpp"

namespace trivet::bench {

/// The sets of workloads, and the unions of them that get a summary and that --matrix takes.
struct workload_group {
    std::string name;
    std::vector<std::string> sets;
};
const std::vector<workload_group>& workload_groups();

/// A sparse matrix, made on first use and then shared by all routines.
class workload {
public:
    /// @param source a generated problem's name or a file.
    workload(std::string source, std::string set);

    const std::string& name() const { return name_; }
    const std::string& source() const { return source_; }
    /// "meshes", "graphs", "awkward", "real", "systems", "large" (a folder's files), or "other".
    const std::string& set() const { return set_; }
    const io::host_csr& matrix() const;
    /// The same, but a mesh is its Laplacian.
    const io::host_csr& system() const;
    /// The lower triangle. A file's gets a full and dominant diagonal.
    const io::host_csr& lower_triangle() const;

private:
    std::string source_, set_, name_;
    mutable bool from_file_ = false;
    mutable std::optional<io::host_csr> matrix_, system_, lower_;
};

/// The workloads of these files, folders of .npz files, generated problems and groups. The real set is the files in
/// `data`/sparse.
std::vector<workload> find_workloads(const std::vector<std::string>& names, const std::string& data);

/// A copy of a matrix in a context's memory.
struct uploaded_csr : any_csr {
    uploaded_csr(const context& ctx, const io::host_csr& a, types type);

private:
    std::shared_ptr<void> owner_;
};

}  // namespace trivet::bench
