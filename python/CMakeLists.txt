# The extension trivet._core. In a build tree, python/ there is an importable copy of the package.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${binding_sources})
target_link_libraries(_core PRIVATE trivet_io)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY trivet)
if(TRIVET_PRECOMPILE)
  target_precompile_headers(_core PRIVATE <nanobind/nanobind.h> ${common_headers})
endif()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} trivet/*.py)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/trivet)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

# For _libraries.py. It is empty unless this is a wheel.
list(JOIN libraries_of_wheels "\n" listing)
file(CONFIGURE OUTPUT trivet/libraries.txt CONTENT "${listing}")

if(SKBUILD)
  # Everything lands in the package's folder. The folders of the system's or conda's libraries follow this run path.
  list(TRANSFORM libraries_of_wheels REPLACE "^(.*)/[^/]*$" "$ORIGIN/../\\1" OUTPUT_VARIABLE folders)
  set_property(TARGET trivet trivet-cli _core PROPERTY INSTALL_RPATH $ORIGIN ${folders})
  set_property(TARGET trivet PROPERTY VERSION)
  set_property(TARGET trivet PROPERTY SOVERSION)
  install(TARGETS trivet trivet-cli _core DESTINATION trivet COMPONENT wheel)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/trivet/libraries.txt DESTINATION trivet COMPONENT wheel)

  # Of the vendors' libraries a wheel has only the one that `trivet run` preloads.
  if(NOT TRIVET_COMPAT)
    add_subdirectory(../compat/common compat/common EXCLUDE_FROM_ALL)
    add_subdirectory(../compat/cusparse compat/cusparse)
  endif()
  if(TARGET trivet-cusparse)
    add_dependencies(_core trivet-cusparse)
    set_property(TARGET trivet-cusparse-calls PROPERTY INSTALL_RPATH $ORIGIN ${folders})
    install(TARGETS trivet-cusparse trivet-cusparse-calls DESTINATION trivet COMPONENT wheel)
  endif()
endif()
