# The extension trivet._core. In a build tree, python/ there is an importable copy of the package.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${binding_sources})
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

if(SKBUILD)
  # Everything lands in the package's folder, beside the wheels of OpenBLAS and of NVIDIA's libraries.
  set_target_properties(trivet trivet-cli _core PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF
                        INSTALL_RPATH "$ORIGIN;$ORIGIN/../scipy_openblas32/lib;$ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib")
  set_property(TARGET trivet PROPERTY VERSION)
  set_property(TARGET trivet PROPERTY SOVERSION)
  install(TARGETS trivet trivet-cli _core RUNTIME_DEPENDENCY_SET needed DESTINATION trivet COMPONENT wheel)
  install(RUNTIME_DEPENDENCY_SET needed PRE_INCLUDE_REGEXES "^lib(fmt|zip)[.]" PRE_EXCLUDE_REGEXES "."
          DESTINATION trivet COMPONENT wheel)
  foreach(bundled libfmt libzip)
    install(FILES /usr/share/doc/${bundled}-dev/copyright DESTINATION ${SKBUILD_METADATA_DIR}/licenses/${bundled}
            COMPONENT wheel OPTIONAL)
  endforeach()
endif()
