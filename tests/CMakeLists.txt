find_package(GTest REQUIRED)

add_library(trivet_test_support INTERFACE)
target_include_directories(trivet_test_support INTERFACE .)
target_link_libraries(trivet_test_support INTERFACE trivet trivet_internal GTest::gmock_main trivet::blas
                                                    $<TARGET_NAME_IF_EXISTS:trivet_io>
                                                    $<TARGET_NAME_IF_EXISTS:trivet_cuda_runtime>)
# Tests are templates over eight type pairs, and optimising them fully costs more time than it saves.
target_compile_options(trivet_test_support INTERFACE $<$<COMPILE_LANGUAGE:C,CXX>:-O1>)
# So does checking their own arithmetic. They keep the checks of memory, and the library keeps both.
target_compile_options(trivet_test_support INTERFACE $<$<CONFIG:Sanitize>:-fno-sanitize=undefined>)
trivet_add_precompiled(tests HEADERS <gmock/gmock.h> <gtest/gtest.h> LIBRARIES GTest::gmock OPTIONS -O1)
include(GoogleTest)

# One program, test-NAME, from the given sources.
function(trivet_add_test name)
  add_executable(test-${name} ${ARGN})
  target_link_libraries(test-${name} PRIVATE trivet_test_support)
  trivet_precompile(test-${name} tests)
  gtest_discover_tests(test-${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS *_test.cpp)
if(TRIVET_GPU STREQUAL "cuda")
  file(GLOB device_suites CONFIGURE_DEPENDS *_test.cu)
endif()
foreach(source IN LISTS suites device_suites)
  string(REGEX REPLACE ".*/(.*)_test[.].*" "\\1" name ${source})
  trivet_add_test(${name} ${source})
endforeach()

if(TARGET trivet_bench)
  trivet_add_test(bench bench/harness_test.cpp)
  target_link_libraries(test-bench PRIVATE trivet_bench)
endif()

if(TARGET trivet-cli)
  set(TRIVET_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest and SciPy, for the command line's tests")
  set(pytest ${TRIVET_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli_test.py)
  add_test(NAME cli/cpu COMMAND ${pytest} -k "not gpu")
  add_test(NAME cli/gpu COMMAND ${pytest} -k gpu)
  set_tests_properties(cli/cpu cli/gpu PROPERTIES ENVIRONMENT TRIVET_PROGRAM=$<TARGET_FILE:trivet-cli>
                                                  SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped")
endif()

if(TARGET _core)
  get_directory_property(python DIRECTORY ../python DEFINITION Python_EXECUTABLE)
  set(pytest ${python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_test(NAME python/cpu COMMAND ${pytest} -k "not gpu")
  add_test(NAME python/gpu COMMAND ${pytest} -k gpu)
  set_tests_properties(python/cpu python/gpu PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
                                                        SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped")
endif()

if(TRIVET_COMPAT)
  add_subdirectory(compat)
endif()

# The CPU kernels for vectors narrower than this machine's.
foreach(bytes 16 32)
  add_test(NAME Gemv.WithVectorsOf${bytes}Bytes COMMAND test-gemv --gtest_filter=*IsExact*/cpu)
  set_tests_properties(Gemv.WithVectorsOf${bytes}Bytes PROPERTIES ENVIRONMENT TRIVET_VECTOR_BYTES=${bytes})
endforeach()
