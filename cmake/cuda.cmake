# Settles TRIVET_GPU and, for cuda, the toolkit and the architectures.
if(NOT TRIVET_GPU MATCHES "^(auto|cuda|none|simulator)$")
  message(FATAL_ERROR "TRIVET_GPU is '${TRIVET_GPU}'; use auto, cuda, none or simulator")
endif()

if(TRIVET_GPU MATCHES "auto|cuda")
  # python/requirements.py looks in the same places.
  set(nvcc_name nvcc)
  if(CMAKE_CUDA_COMPILER)
    set(nvcc_name ${CMAKE_CUDA_COMPILER})
  elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
    set(nvcc_name $ENV{CUDACXX})
  endif()
  find_program(nvcc ${nvcc_name} PATHS ENV PATH $ENV{CUDA_PATH}/bin NO_DEFAULT_PATH NO_CACHE)
  if(nvcc)
    set(TRIVET_GPU cuda)
  elseif(TRIVET_GPU STREQUAL "auto" AND nvcc_name STREQUAL "nvcc")
    set(TRIVET_GPU none)
  else()
    message(FATAL_ERROR "There is no ${nvcc_name}. Name CUDA's compiler in CUDACXX, or set TRIVET_GPU to none.")
  endif()
endif()
message(STATUS "trivet: GPU back end: ${TRIVET_GPU}")
if(NOT TRIVET_GPU STREQUAL "cuda")
  return()
endif()

# Before CMake tries it, since an old nvcc fails that with an obscure message.
execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE nvcc_banner COMMAND_ERROR_IS_FATAL ANY)
if(nvcc_banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS 12)
  message(FATAL_ERROR "${nvcc} is of CUDA ${CMAKE_MATCH_1}, which lacks C++20. "
                      "Name the nvcc of CUDA 12 or later in CUDACXX, or set TRIVET_GPU to none.")
endif()
set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA's compiler")

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
  # Machine code for the cards here that nvcc knows, or else for an H100, and PTX that any supported card can run.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE present ERROR_QUIET)
  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "." "" present "\n${present}")
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  set(cards "")
  foreach(card IN LISTS known)
    if(card GREATER_EQUAL 75 AND present MATCHES "\n${card}\n")
      list(APPEND cards ${card}-real)
    endif()
  endforeach()
  if(NOT cards)
    set(cards 90)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${cards} CACHE STRING "The GPUs to compile for")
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
  # Machine code serves a whole major version. The sources tell only 7.5, 8 and 9 or later apart, so the newer cards
  # are assembled from the PTX for 9.0, which CMake's own list cannot say.
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  string(APPEND CMAKE_CUDA_FLAGS " --generate-code=arch=compute_75,code=[compute_75,sm_75]"
                                 " --generate-code=arch=compute_80,code=sm_80"
                                 " --generate-code=arch=compute_90,code=[sm_90,sm_100,sm_120]")
else()
  message(STATUS "trivet: GPU architectures: ${CMAKE_CUDA_ARCHITECTURES}")
endif()
