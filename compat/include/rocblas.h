/* The spelling that older programs use. */
#include "rocblas/rocblas.h"
