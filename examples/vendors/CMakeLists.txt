# Programs that know nothing of trivet. Each is built twice: with the CMake target, and with pkg-config's flags.
# cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/trivet/is/installed && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(vendors LANGUAGES C CXX)
set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)

find_package(trivet 0.2 REQUIRED)
find_package(PkgConfig REQUIRED)
enable_testing()

foreach(source rocsparse.c hipsparse.cpp rocsolver.cpp magma.c)
  get_filename_component(vendor ${source} NAME_WE)

  add_executable(${vendor} ${source})
  target_link_libraries(${vendor} PRIVATE trivet::${vendor})
  add_test(NAME ${vendor} COMMAND ${vendor})

  pkg_check_modules(${vendor} REQUIRED QUIET trivet-${vendor})
  add_executable(${vendor}-pkg-config ${source})
  target_compile_options(${vendor}-pkg-config PRIVATE ${${vendor}_CFLAGS})
  target_link_libraries(${vendor}-pkg-config PRIVATE ${${vendor}_LDFLAGS})
  add_test(NAME ${vendor}-pkg-config COMMAND ${vendor}-pkg-config)
endforeach()
