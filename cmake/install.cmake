# The library, its headers and the CMake package. Other folders add their own targets to the set trivet-targets.
include(CMakePackageConfigHelpers)

install(TARGETS trivet EXPORT trivet-targets)
install(DIRECTORY include/trivet TYPE INCLUDE)
trivet_install_pkg_config(trivet "${PROJECT_DESCRIPTION}" ${CMAKE_INSTALL_INCLUDEDIR} "")
# C programs share trivet.pc, and their compilers refuse a C++ standard.
file(CONFIGURE OUTPUT pkgconfig/trivet-cxx.pc CONTENT "Name: trivet-cxx
Description: ${PROJECT_DESCRIPTION}, for C++20
Version: ${PROJECT_VERSION}
Requires: trivet
Cflags: -std=c++20
")
install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/trivet-cxx.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES LICENSE TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/trivet)
install(EXPORT trivet-targets NAMESPACE trivet:: DESTINATION ${package_folder})
write_basic_package_version_file(trivet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/trivet-config.cmake ${PROJECT_BINARY_DIR}/trivet-config-version.cmake DESTINATION ${package_folder})
