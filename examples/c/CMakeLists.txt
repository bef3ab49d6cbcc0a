# cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/trivet/is/installed && cmake --build build && build/solve
cmake_minimum_required(VERSION 3.25)
project(solve LANGUAGES C)
set(CMAKE_C_STANDARD 99)
enable_testing()

find_package(trivet 0.2 REQUIRED)
add_executable(solve solve.c)
target_link_libraries(solve PRIVATE trivet::trivet)
add_test(NAME solve COMMAND solve)

# The same with pkg-config's flags.
find_package(PkgConfig REQUIRED)
pkg_check_modules(flags REQUIRED QUIET trivet)
add_executable(solve-pkg-config solve.c)
target_compile_options(solve-pkg-config PRIVATE ${flags_CFLAGS})
target_link_libraries(solve-pkg-config PRIVATE ${flags_LDFLAGS})
add_test(NAME solve-pkg-config COMMAND solve-pkg-config)
