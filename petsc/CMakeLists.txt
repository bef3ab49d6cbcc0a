# libtrivet_petsc, for the PETSc that pkg-config finds and the MPI that it was built with.
pkg_check_modules(petsc REQUIRED IMPORTED_TARGET PETSc>=3.18)
find_package(MPI REQUIRED COMPONENTS C)

add_library(trivet_petsc MODULE block.cpp device.cpp factor_package.cpp library.cpp matrix.cpp preconditioner.cpp
                                vectors.cpp)
set_target_properties(trivet_petsc PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_compile_definitions(trivet_petsc PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(trivet_petsc PRIVATE trivet fmt::fmt PkgConfig::petsc MPI::MPI_C)
install(TARGETS trivet_petsc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

if(TRIVET_TESTS)
  add_executable(petsc-app ${PROJECT_SOURCE_DIR}/tests/petsc/app.c)
  target_link_libraries(petsc-app PRIVATE PkgConfig::petsc MPI::MPI_C m)
endif()
