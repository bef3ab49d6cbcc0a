# libtrivet-cusparse, and the module that it loads. Neither links cuSPARSE: they use the program's own.
if(NOT TRIVET_GPU STREQUAL "cuda")
  return()
endif()
find_file(cusparse_header cusparse.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
if(cusparse_header)
  file(STRINGS ${cusparse_header} facts REGEX "define CUSPARSE_VER_MAJOR|cusparseSpSM_updateMatrix")
endif()
if(NOT facts MATCHES "MAJOR 12;.*updateMatrix")
  message(STATUS "trivet: libtrivet-cusparse is left out: it needs the header of cuSPARSE 12, from CUDA 12.4 or later")
  return()
endif()

add_library(trivet-cusparse-calls MODULE block_triangular.cpp call.cpp convert.cpp descriptors.cpp factor.cpp infos.cpp
            streams.cpp triangular.cpp ../common/checks.cpp)
target_link_libraries(trivet-cusparse-calls PRIVATE trivet_generic CUDA::cudart ${CMAKE_DL_LIBS})
target_link_options(trivet-cusparse-calls PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/cusparse-calls.map)
trivet_precompile(trivet-cusparse-calls library)

add_library(trivet-cusparse SHARED preload.cpp)
add_library(trivet::cusparse ALIAS trivet-cusparse)
add_dependencies(trivet-cusparse trivet-cusparse-calls)
set_target_properties(trivet-cusparse PROPERTIES EXPORT_NAME cusparse INSTALL_RPATH "")
target_include_directories(trivet-cusparse SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(trivet-cusparse PRIVATE -fno-exceptions $<$<CONFIG:Release>:-O1>)
target_link_libraries(trivet-cusparse PRIVATE ${CMAKE_DL_LIBS})
target_link_options(trivet-cusparse PRIVATE LINKER:--as-needed
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/cusparse.map)

if(NOT SKBUILD)
  set_target_properties(trivet-cusparse PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${soversion})
  install(TARGETS trivet-cusparse EXPORT trivet-targets)
  install(TARGETS trivet-cusparse-calls DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
