#include "runtime/host_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <sstream>

#include "support/backends.hpp"

namespace trivet::test {
namespace {

namespace fs = std::filesystem;

/// A folder that stands for /sys/fs/cgroup.
class Cgroups : public testing::Test {
protected:
    void TearDown() override { fs::remove_all(top_); }
    void write(const std::string& file, const std::string& text) const {
        fs::create_directories((top_ / file).parent_path());
        std::ofstream(top_ / file) << text << '\n';
    }
    double limit(const std::string& membership, const std::string& root, const std::string& type_and_options) const {
        std::istringstream groups(membership),
            mounts(fmt::format("22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 {} {} rw shared:4 - {}\n", root,
                               top_.string(), type_and_options));
        return detail::cgroup_memory_limit(groups, mounts);
    }

private:
    fs::path top_ = fs::path(testing::TempDir()) / fmt::format("trivet-cgroups-{}", getpid());
};

TEST_F(Cgroups, Version2TakesTheLeastAboveTheProcess) {
    write("job/memory.max", "3000");
    write("job/step/memory.max", "max");
    write("job/step/task/memory.max", "5000");
    write("other/memory.max", "1000");
    EXPECT_EQ(limit("0::/job/step/task\n", "/", "cgroup2 cgroup2 rw"), 3000);
    EXPECT_EQ(limit("0::/\n", "/", "cgroup2 cgroup2 rw"), INFINITY);
    write("memory.max", "2000");  // as a container with a namespace sees its own
    EXPECT_EQ(limit("0::/\n", "/", "cgroup2 cgroup2 rw"), 2000);
}

TEST_F(Cgroups, Version1MayMountOnlyTheContainersGroup) {
    write("memory.limit_in_bytes", "4096");
    const std::string groups = "5:cpu,cpuacct:/elsewhere\n4:memory:/docker/a:b\n0::/\n";
    EXPECT_EQ(limit(groups, "/docker/a:b", "cgroup cgroup rw,memory"), 4096);
    EXPECT_EQ(limit(groups, "/docker/another", "cgroup cgroup rw,memory"), INFINITY);
    EXPECT_EQ(limit(groups, "/docker/a:b", "cgroup cgroup rw,cpu,cpuacct"), INFINITY);
}

TEST(HostMemory, IsWhatAnRlimitLeaves) {
    constexpr double mebibyte = 1 << 20, room = 256 * mebibyte, taken = 100 * mebibyte;
    const double whole = host_memory_bytes();
    EXPECT_LE(whole, static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
    for (const auto& [resource, usage] : {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
        std::ifstream status("/proc/self/status");
        for (std::string word; status >> word && word != usage;) continue;
        double kibibytes = 0;
        status >> kibibytes;
        rlimit before{};
        getrlimit(resource, &before);
        const rlimit tight{static_cast<rlim_t>(1024 * kibibytes + room), before.rlim_max};
        ASSERT_EQ(setrlimit(resource, &tight), 0);
        const double at_first = host_memory_bytes();
        void* block = mmap(nullptr, taken, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        const double then = host_memory_bytes();
        munmap(block, taken);
        setrlimit(resource, &before);
        EXPECT_NEAR(at_first, room, 2 * mebibyte) << usage;
        EXPECT_NEAR(then, room - taken, 2 * mebibyte) << usage;
    }
    EXPECT_EQ(host_memory_bytes(), whole);
}

}  // namespace
}  // namespace trivet::test
