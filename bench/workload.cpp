#include "workload.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "io/generate.hpp"
#include "io/read.hpp"

namespace trivet::bench {
namespace {

/// The file's name without its folder, .mtx and .gz.
std::string short_name(std::filesystem::path path) {
    for (const char* extension : {".gz", ".mtx"})
        if (path.extension() == extension) path.replace_extension();
    return path.filename();
}

std::vector<std::string> members(const std::string& set, const std::string& data) {
    if (set == "meshes") return {io::mesh_names.begin(), io::mesh_names.end()};
    if (set == "graphs") return {io::graph_names.begin(), io::graph_names.end()};
    if (set == "awkward") return {io::awkward_names.begin(), io::awkward_names.end()};
    if (set == "systems") return {"3d27-100", "3d7-160", "2d-2000", "jump-128", "aniso-1024", "convect-128"};
    std::vector<std::string> files;
    if (data.empty()) return files;
    for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(data) / "sparse"))
        if (short_name(file) != file.path().filename()) files.push_back(file.path());
    std::ranges::sort(files);
    return files;
}

std::string set_of(const std::string& name) {
    for (const char* set : {"meshes", "graphs", "awkward", "systems"})
        if (std::ranges::count(members(set, ""), name) > 0) return set;
    return "other";
}

}  // namespace

const std::vector<workload_group>& workload_groups() {
    static const std::vector<workload_group> groups = {{"meshes", {"meshes"}},
                                                       {"graphs", {"graphs"}},
                                                       {"awkward", {"awkward"}},
                                                       {"real", {"real"}},
                                                       {"systems", {"systems"}},
                                                       {"large", {"large"}},
                                                       {"generated", {"meshes", "graphs"}},
                                                       {"irregular", {"graphs", "awkward"}},
                                                       {"all", {"meshes", "graphs", "awkward", "real"}}};
    return groups;
}

workload::workload(std::string source, std::string set)
    : source_(std::move(source)), set_(std::move(set)), name_(short_name(source_)) {}

const io::host_csr& workload::matrix() const {
    if (!matrix_) matrix_ = io::generate_sparse(source_);
    if (!matrix_) {
        matrix_ = io::read_sparse(source_);
        from_file_ = true;
    }
    return *matrix_;
}

const io::host_csr& workload::system() const {
    if (!system_) system_ = io::generate_system(source_);
    return system_ ? *system_ : matrix();
}

const io::host_csr& workload::lower_triangle() const {
    const io::host_csr& a = matrix();
    if (!lower_ && from_file_) lower_ = io::triangle_of(io::with_dominant_diagonal(a), uplo::lower);
    if (!lower_) lower_ = io::triangle_of(a, uplo::lower);
    return *lower_;
}

std::vector<workload> find_workloads(const std::vector<std::string>& names, const std::string& data) {
    std::vector<workload> found;
    for (const std::string& name : names) {
        const auto group = std::ranges::find(workload_groups(), name, &workload_group::name);
        if (group == workload_groups().end() && std::filesystem::is_directory(name)) {
            const std::set<std::filesystem::path> files{std::filesystem::directory_iterator(name), {}};
            for (const auto& file : files)
                if (file.extension() == ".npz") found.emplace_back(file, "large");
            continue;
        }
        if (group == workload_groups().end()) {
            found.emplace_back(name, set_of(name));
            continue;
        }
        if (name == "real" && data.empty())
            throw error(errc::invalid_argument, "the real set needs --data, a folder with the matrices in sparse/");
        for (const std::string& set : group->sets)
            for (const std::string& source : members(set, data)) found.emplace_back(source, set);
    }
    return found;
}

uploaded_csr::uploaded_csr(const context& ctx, const io::host_csr& a, types type)
    : any_csr{type, a.rows, a.cols, a.nnz(), nullptr, nullptr, nullptr} {
    type.with_scalar_and_index([&]<class T, class I>() {
        const auto copy = std::make_shared<csr_matrix<T, I>>(io::upload<T, I>(ctx, a));
        offsets = copy->offsets.data();
        indices = copy->indices.data();
        values = copy->values.data();
        owner_ = copy;
    });
}

}  // namespace trivet::bench
