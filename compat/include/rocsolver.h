/* The spelling that older programs use. */
#include "rocsolver/rocsolver.h"
