# What a wheel builds against, in place of the system's OpenBLAS.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-packages.sh --no-sudo wheel COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import scipy_openblas32 as o; print(o.get_lib_dir(), end='')"
                OUTPUT_VARIABLE openblas_folder COMMAND_ERROR_IS_FATAL ANY)
set(ENV{PKG_CONFIG_PATH} "${openblas_folder}/pkgconfig:$ENV{PKG_CONFIG_PATH}")
set(openblas_name scipy-openblas)
