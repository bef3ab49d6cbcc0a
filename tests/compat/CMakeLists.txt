set(vendors trivet::rocsparse trivet::hipsparse trivet::rocsolver trivet::magma)

trivet_add_test(compat hip_test.cpp objects_test.cpp triangular_test.cpp convert_test.cpp rocsolver_test.cpp
                magma_test.cpp factor_test.cpp)
target_link_libraries(test-compat PRIVATE ${vendors})
set_target_properties(test-compat PROPERTIES UNITY_BUILD ON)

# A program of its own, since ThreadSanitizer runs it without the others.
trivet_add_test(threads threads_test.cpp)
target_link_libraries(test-threads PRIVATE ${vendors})
