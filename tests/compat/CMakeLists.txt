set(vendors trivet::rocsparse trivet::hipsparse trivet::rocsolver trivet::magma)

trivet_add_test(compat hip_test.cpp objects_test.cpp triangular_test.cpp convert_test.cpp rocsolver_test.cpp
                magma_test.cpp factor_test.cpp generic_test.cpp typed_test.cpp block_test.cpp)
target_link_libraries(test-compat PRIVATE ${vendors})
set_target_properties(test-compat PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 7)

# A program of its own, since ThreadSanitizer runs it without the others.
trivet_add_test(threads threads_test.cpp)
target_link_libraries(test-threads PRIVATE ${vendors})

if(TARGET trivet-cusparse)
  add_executable(cusparse-solvers ${PROJECT_SOURCE_DIR}/bench/compat/cusparse/solvers.cpp)
  target_compile_options(cusparse-solvers PRIVATE -O1)
  target_link_libraries(cusparse-solvers PRIVATE CUDA::cusparse CUDA::cublas CUDA::cudart)
endif()
if(TARGET trivet-cli)
  set(variables TRIVET_PROGRAM=$<TARGET_FILE:trivet-cli>)
  trivet_add_pytest(cusparse/cpu ${TRIVET_PYTHON} ${variables} ${here}/cusparse -k "not gpu")
  trivet_add_pytest(cusparse/gpu ${TRIVET_PYTHON} ${variables} ${here}/cusparse -k gpu)
  if(TARGET trivet-cusparse)
    # The tests load CUDA's libraries by name.
    set_tests_properties(cusparse/cpu cusparse/gpu PROPERTIES
                         ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_append:${CUDAToolkit_LIBRARY_DIR})
  endif()
endif()
