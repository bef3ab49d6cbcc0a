/* The spelling that older programs use. */
#include "hipsparse/hipsparse.h"
