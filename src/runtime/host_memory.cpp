// The formats are those of cgroups(7) and proc(5).
#include "runtime/host_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>

namespace trivet {
namespace {

namespace fs = std::filesystem;

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// Word `position` of a file, or `otherwise` if that is no number, such as cgroup v2's "max".
double number_in(const fs::path& path, int position, double otherwise) {
    std::ifstream file(path);
    double value = 0;
    for (int word = 0; word <= position; ++word) file >> value;
    return file ? value : otherwise;
}

bool lists_memory(const std::string& controllers) {
    return ("," + controllers + ",").find(",memory,") != std::string::npos;
}

/// A mount shows the groups from `root` down: in a container, often the container's own alone.
double limit_along(fs::path folder, const fs::path& root, const fs::path& group, const char* file) {
    const fs::path below = group.lexically_relative(root);
    if (below.empty() || *below.begin() == "..") return unlimited;
    double least = number_in(folder / file, 0, unlimited);
    for (const fs::path& part : below) least = std::min(least, number_in((folder /= part) / file, 0, unlimited));
    return least;
}

double page_bytes() { return static_cast<double>(sysconf(_SC_PAGESIZE)); }

/// @param usage the word of /proc/self/statm that counts against the limit.
double left_under(int resource, int usage) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
    return std::max(0.0, static_cast<double>(limit.rlim_cur) - page_bytes() * number_in("/proc/self/statm", usage, 0));
}

}  // namespace

double detail::cgroup_memory_limit(std::istream& groups, std::istream& mounts) {
    fs::path version1, version2;
    for (std::string id, controllers, group;
         getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, group);) {
        if (controllers.empty()) version2 = group;
        if (lists_memory(controllers)) version1 = group;
    }
    double least = unlimited;
    for (std::string line; getline(mounts, line);) {
        std::istringstream words(line);
        const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
        if (fields.size() < 10) continue;
        const std::string &root = fields[3], &folder = fields[4], &type = fields.end()[-3], &options = fields.back();
        if (type == "cgroup2") least = std::min(least, limit_along(folder, root, version2, "memory.max"));
        if (type == "cgroup" && lists_memory(options))
            least = std::min(least, limit_along(folder, root, version1, "memory.limit_in_bytes"));
    }
    return least;
}

double host_memory_bytes() {
    static const double machine = [] {
        std::ifstream groups("/proc/self/cgroup"), mounts("/proc/self/mountinfo");
        return std::min(page_bytes() * static_cast<double>(sysconf(_SC_PHYS_PAGES)),
                        detail::cgroup_memory_limit(groups, mounts));
    }();
    constexpr int mapped = 0, data_and_stack = 5;
    return std::min({machine, left_under(RLIMIT_AS, mapped), left_under(RLIMIT_DATA, data_and_stack)});
}

}  // namespace trivet
