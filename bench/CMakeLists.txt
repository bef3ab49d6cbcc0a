# Files here are the harness and the routines. Those in gpu/, cpu/ and mkl/ are peers, which register themselves.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
set(TRIVET_MKL_ROOT "" CACHE PATH "A folder with MKL's include/ and static lib/, to build trivet-bench-mkl")

add_custom_target(trivet_bench_commit BYPRODUCTS commit.cpp
                  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/commit.cmake)

file(GLOB common CONFIGURE_DEPENDS *.cpp)
list(FILTER common EXCLUDE REGEX "/main.cpp$")
add_library(trivet_bench OBJECT ${common} commit.cpp)
target_include_directories(trivet_bench PUBLIC .)
target_link_libraries(trivet_bench PUBLIC trivet_io PRIVATE nlohmann_json::nlohmann_json)
# Nothing here is timed, and full optimisation of it is slow.
target_compile_options(trivet_bench PUBLIC $<IF:$<CONFIG:Sanitize>,-O0,-O1>)
add_library(trivet_bench_main OBJECT main.cpp)
target_link_libraries(trivet_bench_main PRIVATE trivet_bench CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
trivet_precompile(trivet_bench programs)

file(GLOB cpu_peers CONFIGURE_DEPENDS cpu/*.cpp)
add_executable(trivet-bench ${cpu_peers})
target_link_libraries(trivet-bench PRIVATE trivet_bench trivet_bench_main trivet::blas)
trivet_precompile(trivet-bench programs)
if(TRIVET_GPU STREQUAL "cuda")
  file(GLOB gpu_peers CONFIGURE_DEPENDS gpu/*.cpp)
  target_sources(trivet-bench PRIVATE ${gpu_peers})
  target_link_libraries(trivet-bench PRIVATE CUDA::cudart CUDA::cublas CUDA::cusparse CUDA::cusolver)
endif()
# The rows that go through the vendors' names.
if(TRIVET_COMPAT)
  file(GLOB faces CONFIGURE_DEPENDS compat/*.cpp)
  target_sources(trivet-bench PRIVATE ${faces})
  target_link_libraries(trivet-bench PRIVATE trivet::rocsparse trivet::hipsparse trivet::rocsolver trivet::magma)
endif()

# MKL has OpenBLAS's symbols, so it gets a program of its own and exports none of them: libtrivet keeps its own BLAS.
if(TRIVET_MKL_ROOT)
  file(GLOB mkl_peers CONFIGURE_DEPENDS mkl/*.cpp)
  add_executable(trivet-bench-mkl ${mkl_peers})
  set(mkl intel_lp64 gnu_thread core)
  list(TRANSFORM mkl REPLACE ".+" "${TRIVET_MKL_ROOT}/lib/libmkl_\\0.a")
  target_include_directories(trivet-bench-mkl SYSTEM PRIVATE ${TRIVET_MKL_ROOT}/include)
  target_link_libraries(trivet-bench-mkl PRIVATE "$<LINK_GROUP:RESCAN,${mkl}>" trivet_bench trivet_bench_main
                                                 OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
  target_link_options(trivet-bench-mkl PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
endif()
