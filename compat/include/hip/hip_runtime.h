/* The HIP runtime, and the standard headers that programs expect to come with it. Kernels are not translated. */
#pragma once

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hip_runtime_api.h"
#include "library_types.h"
