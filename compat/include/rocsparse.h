/* The spelling that older programs use. */
#include "rocsparse/rocsparse.h"
