# Compiled once, for rocSPARSE's library and for cuSPARSE's.
add_library(trivet_generic OBJECT generic.cpp)
set_target_properties(trivet_generic PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(trivet_generic PUBLIC ..)
target_link_libraries(trivet_generic PUBLIC trivet trivet_internal)
target_compile_options(trivet_generic PUBLIC $<$<CONFIG:Release>:-O1>)
trivet_precompile(trivet_generic library)
