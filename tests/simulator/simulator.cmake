# Compiles the GPU back end as host C++ against this folder's cuda_runtime.h. A file here with the stem of one in
# src/gpu stands in for it: those wrap NVIDIA's libraries.
find_package(Boost REQUIRED COMPONENTS context)
set(here ${CMAKE_CURRENT_LIST_DIR})

add_library(trivet_cuda_runtime SHARED ${here}/runtime.cpp ${here}/scheduler.cpp)
target_include_directories(trivet_cuda_runtime PUBLIC ${here})
target_compile_options(trivet_cuda_runtime PUBLIC -Wno-unknown-pragmas -fno-strict-aliasing)
set_source_files_properties(${here}/scheduler.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
target_link_libraries(trivet_cuda_runtime PRIVATE Boost::context)

foreach(source IN LISTS gpu_sources)
  get_filename_component(stem ${source} NAME_WE)
  if(EXISTS ${here}/${stem}.cpp)
    set(source ${here}/${stem}.cpp)
  endif()
  set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
  target_sources(trivet_gpu PRIVATE ${source})
endforeach()
target_compile_options(trivet_gpu PRIVATE -O1)
