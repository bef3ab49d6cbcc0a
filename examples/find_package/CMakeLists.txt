# cmake -S . -B build -DCMAKE_PREFIX_PATH=/where/trivet/is/installed && cmake --build build && build/solve
cmake_minimum_required(VERSION 3.25)
project(solve LANGUAGES CXX)

find_package(trivet 0.2 REQUIRED)
add_executable(solve solve.cpp)
target_link_libraries(solve PRIVATE trivet::trivet)

enable_testing()
add_test(NAME solve COMMAND solve)
