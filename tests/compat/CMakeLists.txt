set(vendors trivet::rocsparse trivet::hipsparse trivet::rocsolver trivet::magma)

trivet_add_test(compat hip_test.cpp objects_test.cpp triangular_test.cpp convert_test.cpp rocsolver_test.cpp
                magma_test.cpp factor_test.cpp)
target_link_libraries(test-compat PRIVATE ${vendors})
set_target_properties(test-compat PROPERTIES UNITY_BUILD ON)

# A program of its own, since it is all that CI builds under ThreadSanitizer.
add_executable(test-threads threads_test.cpp)
target_include_directories(test-threads PRIVATE ..)
target_link_libraries(test-threads PRIVATE trivet ${vendors} GTest::gmock_main OpenMP::OpenMP_CXX)
target_compile_options(test-threads PRIVATE -O0)
gtest_discover_tests(test-threads DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
