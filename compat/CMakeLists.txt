# The vendors' headers get a folder of their own, so that they shadow a real ROCm or MAGMA only for who asks.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/trivet/compat)
install(DIRECTORY include/ DESTINATION ${header_folder})

# libtrivet-NAME and the target trivet::NAME, from the folder NAME. Its users get the libraries of REQUIRES too.
function(trivet_add_vendor name description)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" REQUIRES)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  set(target trivet-${name})
  add_library(${target} SHARED ${sources})
  add_library(trivet::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                                             SOVERSION ${soversion})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${header_folder}> PRIVATE .)
  target_link_libraries(${target} PUBLIC ${arg_REQUIRES} PRIVATE trivet $<BUILD_INTERFACE:trivet_internal>)
  # These only translate, and full optimisation of them is slow.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  install(TARGETS ${target} EXPORT trivet-targets)
  trivet_install_pkg_config(${target} "${description}" ${header_folder} "${arg_REQUIRES}")
endfunction()

trivet_add_vendor(hip "A subset of the HIP runtime, over CUDA or host memory")
target_sources(trivet-hip PRIVATE common/checks.cpp)
# The simulator's device memory is the host's, so there the host's runtime serves.
if(TRIVET_GPU STREQUAL "cuda")
  target_compile_definitions(trivet-hip PRIVATE TRIVET_HAS_CUDA)
  target_link_libraries(trivet-hip PRIVATE CUDA::cudart)
endif()

add_subdirectory(common)
add_subdirectory(cusparse)

trivet_add_vendor(rocsparse "rocSPARSE's triangular solves, products and conversions, over trivet" REQUIRES trivet-hip)
target_sources(trivet-rocsparse PRIVATE $<TARGET_OBJECTS:trivet_generic>)

trivet_add_vendor(hipsparse "hipSPARSE's triangular solves, products and conversions, over trivet" REQUIRES trivet-hip)
target_link_libraries(trivet-hipsparse PRIVATE trivet-rocsparse)

trivet_add_vendor(rocsolver "rocSOLVER's stebz and stein and the rocBLAS handle, over trivet" REQUIRES trivet-hip)

trivet_add_vendor(magma "MAGMA's gemv, queues and transfers, over trivet")
target_link_libraries(trivet-magma PRIVATE trivet-hip trivet::blas PUBLIC m)
