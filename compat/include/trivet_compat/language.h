/* What lets the vendors' headers compile as C and as C++, with or without nvcc. */
#pragma once

#ifdef __cplusplus
#define TRIVET_BEGIN_C extern "C" {
#define TRIVET_END_C }
/* Any int may then be passed as an enumeration, and be refused with a status. */
#define TRIVET_INT_BASED : int
#define TRIVET_DEFAULT(value) = value
#else
#define TRIVET_BEGIN_C
#define TRIVET_END_C
#define TRIVET_INT_BASED
#define TRIVET_DEFAULT(value)
#endif

#ifdef __CUDACC__
#define TRIVET_ANYWHERE __host__ __device__
#else
#define TRIVET_ANYWHERE
#endif
