# What a wheel builds against. libraries_of_wheels lists what it takes from other wheels, as paths from site-packages.

# The libraries that are there serve, an active conda environment's before the system's. Only the rest are installed.
list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
set(packages libfmt-dev libcli11-dev nlohmann-json3-dev zlib1g-dev libbz2-dev libzip-dev libsuitesparse-dev)
set(headers fmt/core.h CLI/CLI.hpp nlohmann/json.hpp zlib.h bzlib.h zip.h suitesparse/amd.h)
set(lacking "")
foreach(package header IN ZIP_LISTS packages headers)
  find_file(${package}_HEADER ${header} NO_CACHE)
  if(NOT ${package}_HEADER)
    list(APPEND lacking ${package})
  endif()
endforeach()
if(lacking)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-packages.sh --no-sudo ${lacking} COMMAND_ERROR_IS_FATAL ANY)
endif()

# pip's copy of OpenBLAS is gone after the build. Behind a link in the build folder it stays out of the run path.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import scipy_openblas32 as o; print(o.__path__[0], end='')"
                OUTPUT_VARIABLE openblas_folder COMMAND_ERROR_IS_FATAL ANY)
file(CREATE_LINK ${openblas_folder} ${PROJECT_BINARY_DIR}/openblas SYMBOLIC)
set(openblas_INCLUDE_DIRS ${PROJECT_BINARY_DIR}/openblas/include)
set(openblas_CFLAGS_OTHER -DBLAS_SYMBOL_PREFIX=scipy_)
set(openblas_LINK_LIBRARIES ${PROJECT_BINARY_DIR}/openblas/lib/libscipy_openblas.so)
set(libraries_of_wheels scipy_openblas32/lib/libscipy_openblas.so)

if(NOT TRIVET_GPU STREQUAL "none")
  execute_process(COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_LIST_DIR}/requirements.py OUTPUT_VARIABLE toolkit
                  COMMAND_ERROR_IS_FATAL ANY)
  if(toolkit)
    list(POP_FRONT toolkit nvcc_of_wheel)
    set(CMAKE_CUDA_COMPILER ${nvcc_of_wheel} CACHE FILEPATH "CUDA's compiler" FORCE)
    list(APPEND libraries_of_wheels ${toolkit})
  elseif(TRIVET_GPU STREQUAL "auto" AND "$ENV{CUDACXX}" STREQUAL "")
    set(TRIVET_GPU none)
  else()
    message(FATAL_ERROR "There is no nvcc. Name CUDA's compiler in CUDACXX, or set TRIVET_GPU to none.")
  endif()
endif()
