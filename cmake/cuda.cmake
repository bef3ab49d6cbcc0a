# Enables CUDA, if TRIVET_GPU comes to that.
include(${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake)
if(NOT TRIVET_GPU STREQUAL "cuda")
  return()
endif()

enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # Debian 12's CMake 3.25.1 does not know it
string(APPEND CMAKE_CUDA_FLAGS " --expt-relaxed-constexpr --extended-lambda -Xfatbin=-compress-all")

if(TRIVET_ALL_CARDS)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.8)
    message(FATAL_ERROR "TRIVET_ALL_CARDS needs CUDA 12.8 or later, and ${nvcc} is ${CMAKE_CUDA_COMPILER_VERSION}")
  endif()
  # Machine code serves a whole major version. The sources treat 9.0 and 10.0 alike, so those share one compilation,
  # which CMake's own list cannot say.
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  string(APPEND CMAKE_CUDA_FLAGS " --generate-code=arch=compute_75,code=[compute_75,sm_75]"
                                 " --generate-code=arch=compute_80,code=sm_80"
                                 " --generate-code=arch=compute_90,code=[sm_90,sm_100]"
                                 " --generate-code=arch=compute_120,code=sm_120")
endif()
