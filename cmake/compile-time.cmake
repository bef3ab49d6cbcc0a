# What keeps the build short.

# Parsing these takes a third of a typical file's time. They can hide a missing #include, so lint does without them.
set(common_headers algorithm array atomic bit chrono cmath complex concepts cstdint cstring filesystem functional limits
                   map memory mutex numeric optional random ranges span sstream stdexcept string string_view tuple
                   utility variant vector fmt/core.h fmt/format.h)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  list(APPEND common_headers fmt/ranges.h)  # where fmt::join moved
endif()
list(TRANSFORM common_headers REPLACE ".+" "<\\0>")

# Precompiles those and HEADERS once for a group of targets, which must agree in whether they are optimised.
function(trivet_add_precompiled group)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES;OPTIONS")
  if(TRIVET_PRECOMPILE)
    set(target trivet_precompiled_${group})
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${target} PRIVATE fmt::fmt OpenMP::OpenMP_CXX ${arg_LIBRARIES})
    target_compile_options(${target} PRIVATE -fPIC ${arg_OPTIONS})
    list(APPEND arg_HEADERS ${common_headers})
    list(TRANSFORM arg_HEADERS REPLACE "<(.+)>" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
    target_precompile_headers(${target} PRIVATE ${arg_HEADERS})
  endif()
endfunction()

function(trivet_precompile target group)
  if(TRIVET_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM trivet_precompiled_${group})
    # ccache needs the second to see which precompiled header a file used.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fPIC;-fpch-preprocess>")
  endif()
endfunction()

trivet_add_precompiled(library)
trivet_add_precompiled(programs OPTIONS $<$<CONFIG:Sanitize>:-O0>)

# Gives OpenBLAS's flags only to the sources that name its header. The others then compile alike for the system's
# OpenBLAS and for the wheel's, and a compiler cache shares them.
function(trivet_link_blas target)
  target_link_libraries(${target} PRIVATE $<LINK_ONLY:trivet::blas>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} uses REGEX "^#include \"runtime/blas.hpp\"")
    if(uses)
      list(TRANSFORM openblas_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE folders)
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS ${folders} ${openblas_CFLAGS_OTHER})
    endif()
  endforeach()
endfunction()
