# Files and generated problems, for the programs, the Python extension and the tests. Not installed.
find_package(BZip2 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

file(GLOB io_sources CONFIGURE_DEPENDS *.cpp)
add_library(trivet_io STATIC ${io_sources})
set_target_properties(trivet_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(trivet_io PUBLIC trivet trivet_internal PRIVATE BZip2::BZip2 ZLIB::ZLIB PkgConfig::libzip)
trivet_precompile(trivet_io library)
