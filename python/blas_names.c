/* The BLAS routines that SuperLU calls, under their plain names. The wheel's OpenBLAS has them with a prefix. */
#define PARAMETERS_3 void *a, void *b, void *c
#define PARAMETERS_5 PARAMETERS_3, void *d, void *e
#define PARAMETERS_6 PARAMETERS_5, void* f
#define PARAMETERS_8 PARAMETERS_6, void *g, void *h
#define PARAMETERS_11 PARAMETERS_8, void *i, void *j, void *k
#define PARAMETERS_13 PARAMETERS_11, void *l, void *m
#define ARGUMENTS_3 a, b, c
#define ARGUMENTS_5 ARGUMENTS_3, d, e
#define ARGUMENTS_6 ARGUMENTS_5, f
#define ARGUMENTS_8 ARGUMENTS_6, g, h
#define ARGUMENTS_11 ARGUMENTS_8, i, j, k
#define ARGUMENTS_13 ARGUMENTS_11, l, m

#define FUNCTION(result, name)            \
    result scipy_##name##_(PARAMETERS_3); \
    result name##_(PARAMETERS_3) { return scipy_##name##_(ARGUMENTS_3); }
#define ROUTINE(name, count)                  \
    void scipy_##name##_(PARAMETERS_##count); \
    void name##_(PARAMETERS_##count) { scipy_##name##_(ARGUMENTS_##count); }
#define FAMILY(letter, real, norm_letters) \
    FUNCTION(int, i##letter##amax)         \
    FUNCTION(real, norm_letters##asum)     \
    FUNCTION(real, norm_letters##nrm2)     \
    ROUTINE(letter##copy, 5)               \
    ROUTINE(letter##swap, 5)               \
    ROUTINE(letter##axpy, 6)               \
    ROUTINE(letter##trsv, 8)               \
    ROUTINE(letter##gemv, 11)              \
    ROUTINE(letter##trsm, 11)              \
    ROUTINE(letter##gemm, 13)

FAMILY(s, float, s)
FAMILY(d, double, d)
FAMILY(c, float, sc)
FAMILY(z, double, dz)
