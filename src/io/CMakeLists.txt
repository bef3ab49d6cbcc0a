# Files and generated problems, for the programs, the Python extension and the tests. Not installed.
find_package(BZip2 REQUIRED)
find_package(ZLIB REQUIRED)
# libzip's own CMake package fails on Debian unless its programs are installed too.
find_path(libzip_INCLUDE_DIR zip.h REQUIRED)
find_library(libzip_LIBRARY zip REQUIRED)

file(GLOB io_sources CONFIGURE_DEPENDS *.cpp)
add_library(trivet_io STATIC ${io_sources})
set_target_properties(trivet_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(trivet_io PUBLIC trivet trivet_internal PRIVATE BZip2::BZip2 ZLIB::ZLIB ${libzip_LIBRARY})
target_include_directories(trivet_io SYSTEM PRIVATE ${libzip_INCLUDE_DIR})
trivet_precompile(trivet_io library)
# std::regex is slow to optimise, and reads only a few names and lines.
set_source_files_properties(foreign.cpp table_roles.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
