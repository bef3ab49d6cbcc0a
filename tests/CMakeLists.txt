find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

# The library's hidden symbols, for the tests of its parts. libtrivet comes before it, and supplies all that it can.
add_library(trivet_hidden STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:trivet>)
set_target_properties(trivet_hidden PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(trivet_hidden PRIVATE trivet_internal trivet::blas trivet::ordering)
if(TARGET trivet_gpu)
  target_link_libraries(trivet_hidden PRIVATE trivet_gpu)
endif()

add_library(trivet_test_main STATIC support/main.cpp)
target_link_libraries(trivet_test_main PUBLIC GTest::gmock)
target_compile_options(trivet_test_main PRIVATE -O0)

add_library(trivet_test_support INTERFACE)
target_include_directories(trivet_test_support INTERFACE .)
target_link_libraries(trivet_test_support INTERFACE $<TARGET_FILE:trivet> trivet_hidden trivet trivet_internal
                      trivet_test_main trivet::blas $<TARGET_NAME_IF_EXISTS:trivet_io>
                      $<TARGET_NAME_IF_EXISTS:trivet_cuda_runtime>)
# Tests are templates over eight type pairs, and optimising them fully costs more time than it saves.
# So does checking their own arithmetic. They keep the checks of memory, and the library keeps both.
set(options $<IF:$<CONFIG:Sanitize>,-fno-sanitize=undefined,-O1>)
target_compile_options(trivet_test_support INTERFACE $<$<COMPILE_LANGUAGE:C,CXX>:${options}>)
if(TRIVET_TEST_FEW_TYPES)
  target_compile_definitions(trivet_test_support INTERFACE TRIVET_TEST_FEW_TYPES)
endif()
trivet_add_precompiled(tests HEADERS <gmock/gmock.h> <gtest/gtest.h> LIBRARIES GTest::gmock OPTIONS ${options})

# The programs that `make test-kernels` and `make test-threads` build and run.
set(quick-kernels_suites amg batch blocks cards csr2csc devices factorize inverse lu modes solve spgemm spmv trsv)
set(threaded_suites amg blocks csr2csc factor factorize factorize_use inverse itsv solve spgemm spmv threads trsv)
add_custom_target(quick-kernel-tests)
add_custom_target(threaded-tests)

# One program, test-NAME, from the given sources.
function(trivet_add_test name)
  add_executable(test-${name} ${ARGN})
  target_link_libraries(test-${name} PRIVATE trivet_test_support)
  trivet_precompile(test-${name} tests)
  set(labels ${name})
  if(name IN_LIST quick-kernels_suites)
    add_dependencies(quick-kernel-tests test-${name})
    list(APPEND labels quick-kernels)
  endif()
  if(name IN_LIST threaded_suites)
    add_dependencies(threaded-tests test-${name})
    list(APPEND labels threaded)
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/discover-${name}.cmake)
  file(GENERATE OUTPUT ${script} CONTENT "include([[${PROJECT_SOURCE_DIR}/tests/support/discover.cmake]])
discover_tests([[$<TARGET_FILE:test-${name}>]] [[${labels}]])\n")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# The test NAME: one run of pytest, which counts as skipped if all its tests are.
function(trivet_add_pytest name python variable)
  add_test(NAME ${name} COMMAND ${python} -B ${PROJECT_SOURCE_DIR}/tests/support/run_pytest.py ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ${variable} SKIP_RETURN_CODE 77 COST 100)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS *_test.cpp)
if(TRIVET_GPU STREQUAL "cuda")
  file(GLOB device_suites CONFIGURE_DEPENDS *_test.cu)
endif()
foreach(source IN LISTS suites device_suites)
  string(REGEX REPLACE ".*/(.*)_test[.].*" "\\1" name ${source})
  trivet_add_test(${name} ${source})
endforeach()
target_link_libraries(test-eigen PRIVATE Eigen3::Eigen)

# Methods and preconditioners register themselves, so nothing would draw them from the archive.
target_sources(test-choice PRIVATE "$<FILTER:$<TARGET_OBJECTS:trivet>,INCLUDE,/src/(krylov|precond)/>")

if(TRIVET_GPU STREQUAL "simulator")
  trivet_add_test(cards simulator/cards_test.cpp)
endif()

if(TARGET trivet_bench)
  trivet_add_test(bench bench/harness_test.cpp)
  target_link_libraries(test-bench PRIVATE trivet_bench)
endif()

set(TRIVET_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest and SciPy")
set(here ${CMAKE_CURRENT_SOURCE_DIR})
trivet_add_pytest(build ${TRIVET_PYTHON} TRIVET_CMAKE=${CMAKE_COMMAND} ${here}/build_test.py)

if(TARGET trivet-cli)
  trivet_add_pytest(cli/cpu ${TRIVET_PYTHON} TRIVET_PROGRAM=$<TARGET_FILE:trivet-cli> ${here}/cli_test.py -k "not gpu")
  trivet_add_pytest(cli/gpu ${TRIVET_PYTHON} TRIVET_PROGRAM=$<TARGET_FILE:trivet-cli> ${here}/cli_test.py -k gpu)
endif()

if(TARGET _core)
  get_directory_property(python DIRECTORY ../python DEFINITION Python_EXECUTABLE)
  trivet_add_pytest(python/cpu ${python} PYTHONPATH=${PROJECT_BINARY_DIR}/python ${here}/python -k "not gpu")
  trivet_add_pytest(python/gpu ${python} PYTHONPATH=${PROJECT_BINARY_DIR}/python ${here}/python -k gpu)
endif()

if(TRIVET_COMPAT)
  add_subdirectory(compat)
endif()

# The CPU kernels for vectors narrower than this machine's.
foreach(bytes 16 32)
  add_test(NAME Gemv.WithVectorsOf${bytes}Bytes COMMAND test-gemv --gtest_filter=*IsExact*/cpu --skip-status)
  set_tests_properties(Gemv.WithVectorsOf${bytes}Bytes PROPERTIES ENVIRONMENT TRIVET_VECTOR_BYTES=${bytes})
endforeach()
