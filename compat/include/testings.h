/* What MAGMA's test programs take from their own support header. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "magma_lapack.h"
#include "magma_v2.h"

/* Ends the program with status 1 unless the call returns 0. */
#define TESTING_CHECK(call)                                                                          \
    do {                                                                                             \
        const magma_int_t trivet_result = (call);                                                    \
        if (trivet_result != 0) {                                                                    \
            fprintf(stderr, "%s:%d: %s returned %d: %s\n", __FILE__, __LINE__, #call, trivet_result, \
                    magma_strerror(trivet_result));                                                  \
            exit(1);                                                                                 \
        }                                                                                            \
    } while (0)
